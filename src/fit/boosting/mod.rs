//! Selects rules by gradient boosting: each split of a tree becomes one rule.

mod booster;
mod ensemble;
mod features;
mod interactions;
mod tree;

pub use ensemble::{BoostedRules, RuleLimits, boost_rules};
