//! The HLSL interpreter. It answers with outputs, or with "undefined, here, because".
//!
//! It walks the checked tree once for a whole group: each node is evaluated for all the
//! invocations (*lanes*) that are active there, and the others are suspended until control flow
//! joins again. So the cost of walking is shared, a barrier has only to check that nobody is
//! missing, and a wave operation sees its active mask. That order of execution is just one of
//! many, so [`race`] and [`sequencing`] refuse every program that could tell.

mod answer;
mod atomic;
mod binding;
mod buffer;
mod call;
mod comparison;
mod dispatch;
mod expression;
mod geometry;
mod inspect;
mod intrinsic;
mod lanes;
mod machine;
mod number;
mod place;
mod query;
mod race;
mod rules;
mod sequencing;
mod stack;
mod statement;
mod trace;
mod transfer;
mod wave;

pub use answer::*;
pub use comparison::{CaseResult, Status, evaluate_case, evaluate_parsed};
pub use dispatch::evaluate;
pub use rules::{Assumption, Reason, Reliance};
pub use trace::*;

#[cfg(test)]
mod tests;
