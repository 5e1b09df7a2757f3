//! The findings folder, which is the database: see `docs/formats.md`.

mod attachment;
mod disk;
mod finding;
mod folder;
mod hunt_log;
mod identity;
mod life;
mod merge;
mod mutes;
mod tidy;

pub use attachment::{Attachment, Attachments};
pub use disk::FolderError;
pub use finding::{CompilerBuild, DeviceBuild, Finding, Variant, WrongValue, now};
pub use folder::{Folder, Listing, PENDING, STEERING, Writer};
pub use hunt_log::{CompilerTally, HuntLog, Measures, Sample, Tally};
pub(crate) use identity::{Likeness, likest, same_bug};
pub use life::Status;
pub use merge::Merged;
pub use mutes::{MuteError, Mutes};
