//! The findings folder, which is the database: see `docs/formats.md`.

mod attachment;
mod caveat;
mod coverage;
mod disk;
mod export;
mod finding;
mod folder;
mod hunt_log;
mod life;
mod merge;
mod mutes;
mod pending;
mod tidy;

pub use attachment::{Attachment, Attachments};
pub use caveat::Caveat;
pub use coverage::Coverage;
pub use disk::FolderError;
pub(crate) use disk::writing;
pub use export::{export, exported};
pub use finding::{
    CompilerBuild, DeviceBuild, Finding, Setup, SpirvOptRun, Variant, WrongValue, now, related,
};
pub use folder::{Folder, Listing, PENDING, STEERING, Writer};
pub use hunt_log::{
    Comparison, CompilerTally, FunctionTally, HuntLog, ProgramSizes, Sample, Tally,
};
pub use life::Status;
pub use merge::{Merged, merge};
pub use mutes::{MuteError, Mutes, Muting};
pub use pending::{PendingFailure, Purpose};
pub use tidy::tidy;
