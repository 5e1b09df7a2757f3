//! Verdicts, blame, signatures, reduction and the findings folder.

pub mod findings;
pub mod signature;
pub mod verdict;
