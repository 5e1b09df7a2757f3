//! Verdicts, blame, signatures, reduction and the findings folder.

mod account;
pub mod filing;
pub mod findings;
pub mod report;
#[cfg(test)]
mod samples;
pub mod signature;
pub mod verdict;
