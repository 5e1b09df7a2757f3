//! The functions and blocks in which one build of a compiler differs from another.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use super::{
    Uncoverable,
    fingerprint::{Fingerprint, fingerprints},
    image::Image,
    names::Name,
};

/// In the order of their addresses. Blocks are numbered as the new build's tracer numbers them.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub functions: Vec<ChangedFunction>,
}

#[derive(Clone, Debug)]
pub struct ChangedFunction {
    pub name: String,
    pub entry: u32,
    /// Those that the old function lacks. Only the entry if they are all there, joined in another way.
    pub blocks: Vec<u32>,
}

impl Patch {
    pub(crate) fn between(old: &[PathBuf], new: &[PathBuf]) -> Result<Self, Uncoverable> {
        let mut before: HashMap<u64, Vec<Fingerprint>> = HashMap::new();
        for path in old {
            for function in fingerprints(path)? {
                before.entry(function.name).or_default().push(function);
            }
        }
        let (mut patch, mut next_block) = (Self::default(), 0);
        for path in new {
            let mut changed = Vec::new();
            for (position, function) in fingerprints(path)?.iter().enumerate() {
                let entry = next_block;
                next_block += function.blocks.len() as u32;
                let namesakes = before.get(&function.name).map_or(&[][..], Vec::as_slice);
                if function.blocks.is_empty()
                    || namesakes.iter().any(|it| it.whole == function.whole)
                {
                    continue;
                }
                changed.push((position, entry, new_blocks(function, namesakes, entry)));
            }
            if !changed.is_empty() {
                Image::read(path, |image| {
                    patch.functions.extend(changed.into_iter().map(|(position, entry, blocks)| {
                        ChangedFunction {
                            name: Name::of(&image.functions[position]).function,
                            entry,
                            blocks,
                        }
                    }));
                })?;
            }
        }
        Ok(patch)
    }

    /// Of all its functions, with their entries.
    pub fn blocks(&self) -> HashSet<u32> {
        self.functions.iter().flat_map(|it| it.blocks.iter().chain([&it.entry])).copied().collect()
    }
}

fn new_blocks(function: &Fingerprint, namesakes: &[Fingerprint], entry: u32) -> Vec<u32> {
    let mut old: HashMap<u32, usize> = HashMap::new();
    namesakes.iter().flat_map(|it| &it.blocks).for_each(|&hash| *old.entry(hash).or_default() += 1);
    let mut own: HashMap<u32, usize> = HashMap::new();
    function.blocks.iter().for_each(|&hash| *own.entry(hash).or_default() += 1);
    // A changed block may have come to equal another, and there is then no telling which it is.
    let is_new = |hash: &u32| own[hash] > old.get(hash).copied().unwrap_or(0);
    let new: Vec<_> =
        (entry..).zip(&function.blocks).filter(|(_, hash)| is_new(hash)).map(|it| it.0).collect();
    if new.is_empty() { vec![entry] } else { new }
}
