//! Modules that are compiled on one machine and run on another. See `docs/packs.md`.

mod causes;
mod entry;
mod format;
mod loaded;
mod narrow;
pub(crate) mod packer;
pub(crate) mod replay;
mod run;
mod unreduced;

pub use format::{PackWriter, Reader};
pub(crate) use run::{DISAGREEMENTS, ReplayCounts};
