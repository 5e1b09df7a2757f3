//! Findings told to people: the report page, drafts of bug reports, and their filing.

mod draft;
pub mod feature_map;
pub mod filing;
mod fingerprint;
mod markdown;
pub mod page;
mod text;
mod title;
mod tracker;
mod values;

pub use title::titles;
pub use tracker::Tracker;
