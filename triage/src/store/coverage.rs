//! What the hunts in a folder have reached of one build of a compiler.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::coverage::{Summary, Tracer};
use serde::{Deserialize, Serialize};

use super::disk::Result;
use super::folder::COVERAGE;
use super::{Folder, Listing, Writer, now};

/// It is complete without the build, so that a folder can be read on any machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    /// The build's identity, and how its blocks are numbered.
    build: String,
    /// The configurations that have added to it.
    pub compilers: BTreeSet<String>,
    pub version: String,
    /// In seconds since 1970.
    pub updated: u64,
    #[serde(flatten)]
    pub summary: Summary,
    /// A bit for each block, in Base64.
    reached: String,
}

impl Coverage {
    /// Of each build. The latest comes first.
    pub fn all_in(folder: &Folder) -> Result<Listing<Self>> {
        let mut listing: Listing<Self> = folder.records(COVERAGE)?;
        listing.sound.sort_by_key(|coverage| std::cmp::Reverse(coverage.updated));
        Ok(listing)
    }

    /// `None` also if it is damaged: it is then made anew.
    pub fn of(folder: &Folder, compiler: &Compiler) -> Option<Self> {
        folder.record(COVERAGE, &build_of(compiler)).ok()
    }

    pub fn bitmap(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.reached).unwrap_or_default()
    }

    /// Adds what a tracer has seen of `compilers`, which are of its build, to what the folder has.
    pub fn add(writer: &Writer, compilers: &[&Compiler], tracer: &Tracer) -> Result<()> {
        let (stored, mut bitmap) = (Self::of(writer, compilers[0]), tracer.bitmap());
        let earlier = stored.as_ref().map(Self::bitmap).unwrap_or_default();
        bitmap.iter_mut().zip(&earlier).for_each(|(own, earlier)| *own |= earlier);
        let count: u64 = bitmap.iter().map(|byte| u64::from(byte.count_ones())).sum();
        if stored.as_ref().is_some_and(|it| it.summary.total.blocks_reached == count) {
            return Ok(());
        }
        let names = compilers.iter().map(|compiler| compiler.name().into());
        let coverage = Self {
            build: build_of(compilers[0]),
            compilers: names.chain(stored.into_iter().flat_map(|it| it.compilers)).collect(),
            version: compilers[0].version().into(),
            updated: now(),
            summary: tracer.summarise(&bitmap),
            reached: BASE64_STANDARD.encode(bitmap),
        };
        writer.save_record(COVERAGE, &coverage.build, &coverage)
    }

    /// The counts of a union can only be made beside the build. Until a hunt has, they are the greater ones.
    pub(super) fn merge_into(&self, writer: &Writer) -> Result<()> {
        let Ok(mut merged) = writer.record::<Self>(COVERAGE, &self.build) else {
            return writer.save_record(COVERAGE, &self.build, self);
        };
        let mut bitmap = merged.bitmap();
        bitmap.iter_mut().zip(self.bitmap()).for_each(|(own, other)| *own |= other);
        merged.reached = BASE64_STANDARD.encode(bitmap);
        merged.compilers.extend(self.compilers.iter().cloned());
        merged.summary.include(&self.summary);
        writer.save_record(COVERAGE, &self.build, &merged)
    }
}

fn build_of(compiler: &Compiler) -> String {
    format!("{}-{}-{}", compiler.kind(), compiler.identity(), Tracer::REVISION)
}
