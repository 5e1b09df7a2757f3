//! Verdicts, blame, signatures, reduction and the findings folder.

mod account;
pub mod baseline;
pub mod casebook;
mod configurations;
pub mod diagnosed;
pub mod dossier;
pub mod failure;
pub mod filing;
pub mod findings;
mod kinship;
pub mod lab;
pub mod pack;
pub mod recheck;
pub mod reduce;
pub mod report;
#[cfg(test)]
mod samples;
pub mod signature;
pub mod subject;
pub mod symptom;
pub mod trigger;
pub mod verdict;
