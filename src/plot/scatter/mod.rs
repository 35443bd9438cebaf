//! 2D and 3D scatter plots of samples, with the decision boundaries or regions of nets.

mod builder;
pub(super) mod content;
mod draw;
mod draw_2d;
mod draw_3d;
pub(super) mod series;

pub use builder::{Classifier, plotpv, plotpv_inputs};
pub use content::Scatter;
