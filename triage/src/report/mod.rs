//! Findings told to people: the report page, drafts of bug reports, and their filing.

mod commands;
mod draft;
pub mod feature_map;
pub mod filing;
mod fingerprint;
mod listing;
mod markdown;
pub mod page;
mod project;
mod text;
mod title;
mod tracker;
mod values;

pub use commands::Commands;
pub use draft::in_plain_text;
pub use text::ReportText;
pub use title::titles;
pub use tracker::Tracker;
