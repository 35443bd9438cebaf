//! SVG figures. Generating them requires no installed fonts.
//!
//! Classes differ in marker shape as well as color, and the colors are the Okabe-Ito palette, so figures
//! are readable with color blindness and in monochrome print. Samples and epochs that overlap are drawn
//! only once, which keeps the files small.
//!
//! # Examples
//!
//! ```
//! use newp::nalgebra::{self, dmatrix};
//! use newp::plot::{plotperf, plotpv};
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("and.svg");
//! let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
//! let t = dmatrix![0., 0., 0., 1.];
//! let mut net = newp::Perceptron::from_data(&p, &t)?;
//! let tr = net.train(&p, &t)?;
//! plotpv(&p, &t)?.plotpc(&net)?.title("AND").save(path)?;
//! assert!(plotperf(&tr).to_svg()?.starts_with("<svg"));
//! # Ok::<(), newp::Error>(())
//! ```

mod animation;
mod canvas;
mod chart;
mod confusion;
mod figure;
mod fit;
mod images;
mod line;
mod perf;
mod plane;
mod regions;
mod roc;
mod scatter;
mod style;

pub use confusion::{Counts, plotconfusion};
pub use figure::Figure;
pub use fit::{FitCurves, Regressor, plotfit};
pub use images::{Images, plotimages, plotweights};
pub use perf::{Curves, plotperf};
pub use roc::{Roc, plotroc};
pub use scatter::{Classifier, Scatter, plotpv, plotpv_inputs};
