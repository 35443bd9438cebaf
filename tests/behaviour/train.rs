//! Batch training and `adapt`.

mod callbacks;
mod learning_functions;
mod linear;
mod overflow;
mod peers;
mod published;
mod rules;
mod smooth;
mod stopping;
