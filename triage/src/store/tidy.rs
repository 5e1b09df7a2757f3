//! Keeps a folder that is hunted in night after night from growing with the nights.

use std::cmp::Reverse;
use std::fs;

use super::Folder;
use super::disk::{self, Result, writing};
use super::folder::{COVERAGE, STEERING};

/// Older logs keep only their totals.
const DETAILED_HUNTS: usize = 64;
/// Steering and coverage are kept for so many builds. A hunt can do without them.
const REMEMBERED_BUILDS: usize = 16;

pub fn tidy(folder: &Folder) -> Result<()> {
    let writer = folder.writer()?;
    for hunt in writer.hunts()?.sound.iter().rev().skip(DETAILED_HUNTS) {
        let totals = hunt.totals();
        if totals != *hunt {
            writer.save_hunt(&totals)?;
        }
    }
    for kind in [STEERING, COVERAGE] {
        let mut paths = disk::entries(&folder.root().join(kind))?;
        paths.sort_by_cached_key(|path| {
            Reverse(fs::metadata(path).and_then(|file| file.modified()).ok())
        });
        for path in paths.iter().skip(REMEMBERED_BUILDS).filter(|path| disk::is_record(path)) {
            fs::remove_file(path).map_err(writing(path))?;
        }
    }
    Ok(())
}
