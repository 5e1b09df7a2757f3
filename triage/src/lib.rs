//! From failures to findings: signatures, known bugs, the findings folder and its reports.

mod catalogue;
pub mod evidence;
pub mod explain;
pub mod known_bugs;
pub mod measure;
pub mod recheck;
pub mod report;
#[cfg(test)]
mod samples;
pub mod signature;
pub mod store;
