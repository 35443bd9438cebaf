//! From the net inputs of threshold neurons to their outputs and errors.
//!
//! The outputs of a sample are packed into words: one bit per independent neuron, or one word with the index
//! of the winner if the neurons compete. Targets have the same form, so a mistake is a difference in a word.

mod rule;
mod tile;

pub use rule::DecisionRule;
