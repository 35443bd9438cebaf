//! `fit`: trains a classifier from samples and labels, and chooses every setting from the data.
//!
//! A perceptron is an averaged margin perceptron behind a robust scaler. A cascade's hidden layer has two kinds of
//! neuron: rules from gradient boosting, and random features with such a perceptron behind them. Cross-validation
//! selects the margin, the number of rules, and the coefficients that blend and calibrate the logits.
//!
//! | file | contents |
//! | --- | --- |
//! | [`builder`] | the public API |
//! | [`perceptron`], [`cascade`] | the procedure for each model |
//! | `scores` | out-of-fold class scores for a table's text and categories |
//! | [`boosting`], [`rules`] | gradient-boosted trees, and the rules that they become |
//! | [`random_features`], [`hidden_layer`] | the random layer, its outputs, and the importance of its neurons |
//! | [`sampler`], [`correlation`] | random neurons that are anchored at samples |
//! | [`output_layer`] | training an output layer, and selecting its margin |
//! | [`labeled_data`] | validated labels, sample weights and folds |
//! | [`progress`] | the progress callback |

mod boosting;
mod builder;
mod cascade;
mod correlation;
mod hidden_layer;
mod labeled_data;
mod output_layer;
mod perceptron;
mod progress;
mod random_features;
mod rules;
mod sampler;
#[cfg(feature = "csv")]
mod scores;

pub use builder::Fit;
#[cfg(feature = "csv")]
pub use {
    cascade::{CascadeInputs, fit_cascade},
    labeled_data::LabeledData,
    perceptron::fit_perceptron,
    scores::{SCORE_FOLD_COUNT, fit_category_scores, fit_text_scores},
};
