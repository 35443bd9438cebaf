//! [`AnyModel`]: a [`Perceptron`] or a [`Cascade`], for code that works with either.

use super::cascade::Cascade;
use super::perceptron::{Perceptron, check_names};
use crate::error::Result;
use crate::kernel::Scaling;
use crate::toolbox::scaler::Scaler;

/// Either model. The default type parameters own it; [`ModelRef`] and [`ModelMut`] borrow it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename = "Fitted"))]
pub enum AnyModel<P = Box<Perceptron>, C = Box<Cascade>> {
    Perceptron(P),
    Cascade(C),
}

pub type ModelRef<'a> = AnyModel<&'a Perceptron, &'a Cascade>;
pub type ModelMut<'a> = AnyModel<&'a mut Perceptron, &'a mut Cascade>;

/// Borrows a model as an [`AnyModel`]. It is the supertrait of [`Model`](crate::Model), and seals it because it is
/// not exported.
pub trait AsAnyModel: Clone + Send + Sync {
    fn as_model_ref(&self) -> ModelRef<'_>;

    fn as_model_mut(&mut self) -> ModelMut<'_>;
}

impl AsAnyModel for Perceptron {
    #[inline]
    fn as_model_ref(&self) -> ModelRef<'_> {
        AnyModel::Perceptron(self)
    }

    #[inline]
    fn as_model_mut(&mut self) -> ModelMut<'_> {
        AnyModel::Perceptron(self)
    }
}

impl AsAnyModel for Cascade {
    #[inline]
    fn as_model_ref(&self) -> ModelRef<'_> {
        AnyModel::Cascade(self)
    }

    #[inline]
    fn as_model_mut(&mut self) -> ModelMut<'_> {
        AnyModel::Cascade(self)
    }
}

#[cfg(any(feature = "csv", feature = "plot"))]
impl AnyModel {
    pub(crate) fn as_model_ref(&self) -> ModelRef<'_> {
        match self {
            Self::Perceptron(net) => AnyModel::Perceptron(net),
            Self::Cascade(net) => AnyModel::Cascade(net),
        }
    }
}

impl<'a> ModelRef<'a> {
    #[cfg(feature = "plot")]
    pub(crate) fn to_owned_model(self) -> AnyModel {
        match self {
            Self::Perceptron(net) => AnyModel::Perceptron(Box::new(net.clone())),
            Self::Cascade(net) => AnyModel::Cascade(Box::new(net.clone())),
        }
    }

    /// The frozen layer of a cascade.
    #[inline]
    pub(crate) fn hidden_layer(self) -> Option<&'a Perceptron> {
        match self {
            Self::Perceptron(_) => None,
            Self::Cascade(net) => Some(&net.hidden),
        }
    }

    /// The layer that is trained.
    #[inline]
    pub(crate) fn output_layer(self) -> &'a Perceptron {
        match self {
            Self::Perceptron(net) => net,
            Self::Cascade(net) => &net.output,
        }
    }

    /// The layer that receives the samples, and so holds the scaler.
    #[inline]
    pub(crate) fn first_layer(self) -> &'a Perceptron {
        self.hidden_layer().unwrap_or(self.output_layer())
    }

    #[inline]
    pub(crate) fn input_count(self) -> usize {
        self.first_layer().inputs()
    }

    pub(crate) fn input_names(self) -> &'a [String] {
        match self {
            Self::Perceptron(net) => &net.input_names,
            Self::Cascade(net) => &net.input_names,
        }
    }

    #[inline]
    pub(crate) fn scaling(self) -> Option<&'a Scaling> {
        self.first_layer().scaler.as_ref().map(Scaler::scaling)
    }

    /// The number of stored weights in all layers.
    pub(crate) fn weight_count(self) -> usize {
        self.hidden_layer().map_or(0, |hidden| hidden.layer().weight_count())
            + self.output_layer().layer().weight_count()
    }

    /// Checks that the layers are compatible, which inference requires.
    #[inline]
    pub(crate) fn check_layers(self) -> Result<()> {
        match self {
            Self::Perceptron(_) => Ok(()),
            Self::Cascade(net) => net.check_layers(),
        }
    }

    /// Checks every public field, which training and saving require.
    pub(crate) fn check_settings(self) -> Result<()> {
        self.check_layers()?;
        check_names("input_names", self.input_names(), self.input_count())?;
        self.output_layer().check_settings()
    }
}

impl<'a> ModelMut<'a> {
    /// The layer that is trained.
    #[inline]
    pub(crate) fn into_output_layer(self) -> &'a mut Perceptron {
        match self {
            Self::Perceptron(net) => net,
            Self::Cascade(net) => &mut net.output,
        }
    }
}
