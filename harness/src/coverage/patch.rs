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
use crate::text::pattern;

/// In the order of their addresses. Blocks are numbered as the new build's tracer numbers them.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub functions: Vec<ChangedFunction>,
}

#[derive(Clone, Debug)]
pub struct ChangedFunction {
    pub name: String,
    pub entry: u32,
    /// Those that the old function lacks. If it has them all, those that jump elsewhere, or else the entry.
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
        // Any two commits differ in these, and every compile runs them.
        let tells_version = pattern!(r"^clang::get(?:GitCommit|Clang|LLVM)\w*$");
        patch.functions.retain(|function| !tells_version.is_match(&function.name));
        Ok(patch)
    }

    /// Of all its functions, with their entries.
    pub fn blocks(&self) -> HashSet<u32> {
        self.functions.iter().flat_map(|it| it.blocks.iter().chain([&it.entry])).copied().collect()
    }
}

fn new_blocks(function: &Fingerprint, namesakes: &[Fingerprint], entry: u32) -> Vec<u32> {
    let new_by = |hashes: fn(&Fingerprint) -> &Vec<u32>| {
        let mut surplus: HashMap<u32, isize> = HashMap::new();
        namesakes.iter().flat_map(hashes).for_each(|&hash| *surplus.entry(hash).or_default() -= 1);
        hashes(function).iter().for_each(|&hash| *surplus.entry(hash).or_default() += 1);
        // A changed block may have come to equal another, and there is then no telling which it is.
        let new = (entry..).zip(hashes(function)).filter(|(_, hash)| surplus[hash] > 0);
        Some(Vec::from_iter(new.map(|it| it.0))).filter(|new| !new.is_empty())
    };
    new_by(|it| &it.blocks).or_else(|| new_by(|it| &it.edges)).unwrap_or(vec![entry])
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path, process::Command};

    use super::*;

    const SOURCE: &str = r#"
        #include <assert.h>
        #include <stdio.h>
        #include <stdlib.h>
        /* room */
        static const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
        int counter;
        int looks_up(int i) { return table[i & 7]; }
        int scales(int x) { return x > 5 ? x * 77 : counter++; }
        int prints(void) { return puts("hello"); }
        long parses(const char *text) { return strtol(text, 0, 9) + 1; }
        double halves(double x) { return x * 0.375; }
        int checks(int x) { assert(x != 3); return scales(x) + 1; }
        int chooses(int x) {
            switch (x) { case 0: return prints(); case 1: return looks_up(counter); case 2: return checks(counter);
                         case 3: return counter--; case 4: return rand(); default: return -1; }
        }
    "#;

    fn build(folder: &Path, name: &str, source: &str, flags: &str) -> Vec<PathBuf> {
        fs::write(folder.join("source.c"), source).unwrap();
        let arguments = format!("{flags} -shared -fPIC source.c -o {name}");
        assert!(
            Command::new("cc")
                .args(arguments.split(' '))
                .current_dir(folder)
                .status()
                .unwrap()
                .success()
        );
        vec![folder.join(name)]
    }

    #[test]
    fn only_the_function_that_was_edited_differs_however_far_the_rest_has_moved() {
        let folder = tempfile::tempdir().unwrap();
        let added = "\n\nint moved[999] = {1}; int added(int x) { return printf(\"%d %f\", moved[x], x * 1.5); }\n";
        for level in ["-O0", "-O2"] {
            let old = build(folder.path(), "old.so", SOURCE, level);
            for (from, to, changed) in [
                ("x * 77", "x * 78", "scales"),
                ("9, 2, 6", "9, 2, 7", "looks_up"),
                ("hello", "hullo", "prints"),
                ("strtol", "strtoul", "parses"),
                ("0.375", "0.625", "halves"),
                ("x != 3", "x != 4", "checks"),
                ("case 3", "case 5", "chooses"),
            ] {
                let source = SOURCE.replace("/* room */", added).replace(from, to);
                let patch =
                    Patch::between(&old, &build(folder.path(), "new.so", &source, level)).unwrap();
                let mut names: Vec<_> = patch.functions.iter().map(|it| it.name.as_str()).collect();
                names.sort();
                assert_eq!(names, ["added", changed], "{level}");
            }
        }
    }

    #[test]
    fn a_stripped_or_sanitised_build_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        for (flags, reason) in [("-s", "is stripped"), ("-fsanitize=address", "sanitiser")] {
            let files = build(folder.path(), "lib.so", SOURCE, flags);
            let refusal = Patch::between(&files, &files).unwrap_err().to_string();
            assert!(refusal.contains(reason), "{refusal}");
        }
    }
}
