//! From failures to findings: signatures, known bugs, the findings folder and its reports.

pub mod evidence;
pub mod known_bugs;
pub mod recheck;
pub mod report;
#[cfg(test)]
mod samples;
pub mod signature;
pub mod store;
