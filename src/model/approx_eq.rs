//! Approximate equality of models, for the macros of the `approx` crate.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

use super::any_model::AsAnyModel;
use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::kernel::PiecewiseLinear;

/// Whether two models have equal shapes and transfer functions, and `is_close` holds for all their coefficients.
fn compare_models<M: AsAnyModel>(a: &M, b: &M, is_close: impl Fn(&f64, &f64) -> bool) -> bool {
    let collect_coefficients = |function: &PiecewiseLinear| -> Vec<f64> {
        function.segments().flat_map(|segment| segment.to_array()).chain(function.clip_range).collect()
    };
    let compare_functions = |(a, b): (&PiecewiseLinear, &PiecewiseLinear)| {
        // Infinite clipping bounds are equal but not close.
        a.later_segments.len() == b.later_segments.len()
            && collect_coefficients(a)
                .iter()
                .zip(&collect_coefficients(b))
                .all(|(a, b)| a == b || is_close(a, b))
    };
    let compare_layers = |(a, b): (&Perceptron, &Perceptron)| {
        let scalers_match = match (&a.scaler, &b.scaler) {
            (Some(a), Some(b)) => {
                a.scaling().functions().iter().zip(b.scaling().functions()).all(compare_functions)
            }
            (a, b) => a.is_none() && b.is_none(),
        };
        a.transfer_fcn == b.transfer_fcn
            && a.layer().shape() == b.layer().shape()
            && scalers_match
            && a.iw().iter().zip(&b.iw()).all(|(a, b)| is_close(a, b))
            && a.b().iter().zip(&b.b()).all(|(a, b)| is_close(a, b))
    };
    let a = a.as_model_ref();
    let b = b.as_model_ref();
    a.hidden_layer().zip(b.hidden_layer()).is_none_or(compare_layers)
        && compare_layers((a.output_layer(), b.output_layer()))
}

macro_rules! impl_approx_eq {
    ($($model:ty),*) => {$(
        /// Compares the transfer functions, the weights, the biases and the scaler coefficients. It ignores
        /// training settings, ranges and names.
        impl AbsDiffEq for $model {
            type Epsilon = f64;

            fn default_epsilon() -> f64 {
                f64::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
                compare_models(self, other, |a, b| a.abs_diff_eq(b, epsilon))
            }
        }

        impl RelativeEq for $model {
            fn default_max_relative() -> f64 {
                f64::default_max_relative()
            }

            fn relative_eq(&self, other: &Self, epsilon: f64, max_relative: f64) -> bool {
                compare_models(self, other, |a, b| a.relative_eq(b, epsilon, max_relative))
            }
        }

        impl UlpsEq for $model {
            fn default_max_ulps() -> u32 {
                f64::default_max_ulps()
            }

            fn ulps_eq(&self, other: &Self, epsilon: f64, max_ulps: u32) -> bool {
                compare_models(self, other, |a, b| a.ulps_eq(b, epsilon, max_ulps))
            }
        }
    )*};
}
impl_approx_eq!(Perceptron, Cascade);
