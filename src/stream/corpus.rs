//! The programs that reached new code in one compiler, as `.test` files in the findings folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use hlslsmith_gen::Profile;
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::text;
use hlslsmith_triage::store::Folder;
use rand::Rng;
use rand::seq::IndexedRandom;

const MOST_PROGRAMS: usize = 500;
/// What is left of an entry's promise after each mutant of it, beside what that gained.
const WEAR: f64 = 0.6;
/// What is left of it after each entry that is added. The first programs reach much, but nothing rare.
const AGEING: f64 = 0.99;

pub struct Corpus {
    folder: Folder,
    home: PathBuf,
    entries: Mutex<Vec<Entry>>,
}

struct Entry {
    path: PathBuf,
    /// What a mutant of it is expected to gain.
    promise: f64,
}

impl Corpus {
    pub fn open(folder: &Folder, profile: Profile, compiler: &str) -> Self {
        let name = compiler.replace(|c: char| !c.is_alphanumeric(), "-");
        let home = folder.root().join("corpus").join(profile.to_string()).join(name);
        let files = fs::read_dir(&home).into_iter().flatten().flatten().map(|file| file.path());
        let mut paths: Vec<_> =
            files.filter(|path| path.extension().is_some_and(|it| it == "test")).collect();
        paths.sort();
        let entries = paths.into_iter().map(|path| Entry { path, promise: 1.0 }).collect();
        Self { folder: folder.clone(), home, entries: Mutex::new(entries) }
    }

    /// The least promising programs make room for it.
    pub fn add(&self, case: &Case, promise: f64) -> Result<()> {
        let path = self.home.join(format!("{:016x}.test", rand::random::<u64>()));
        let writer = self.folder.writer()?;
        writer.write(&path, case.to_test_file())?;
        let mut entries = self.entries.lock().unwrap();
        entries.iter_mut().for_each(|entry| entry.promise *= AGEING);
        entries.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let kept = entries.len().min(MOST_PROGRAMS - 1);
        entries.drain(kept..).try_for_each(|entry| writer.remove_file(&entry.path))?;
        entries.push(Entry { path, promise });
        Ok(())
    }

    /// A promising program. A file that another hunt has removed, or that is damaged, is forgotten.
    pub fn draw(&self, random: &mut impl Rng) -> Option<(PathBuf, Case)> {
        let entries = self.entries.lock().unwrap();
        let path = entries.choose_weighted(random, |entry| entry.promise).ok()?.path.clone();
        drop(entries);
        let case = text::read(&path).ok().and_then(|text| Case::from_test_file(&text).ok());
        if case.is_none() {
            self.entries.lock().unwrap().retain(|entry| entry.path != path);
        }
        Some((path, case?))
    }

    pub fn credit(&self, parent: &Path, gain: f64) {
        let mut entries = self.entries.lock().unwrap();
        if let Some(entry) = entries.iter_mut().find(|entry| entry.path == parent) {
            entry.promise = entry.promise * WEAR + gain * (1.0 - WEAR);
        }
    }
}

#[cfg(test)]
mod tests {
    use hlslsmith_hlsl::case::{Flags, Pipeline};
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn a_full_corpus_drops_its_least_promising_program_and_is_there_after_a_restart() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::open_or_create(root.path()).unwrap();
        let open = || Corpus::open(&folder, Profile::All, "../dxc");
        let case = |source| Case::new(source, Flags::default(), Pipeline::new(Vec::new()));
        let corpus = open();
        corpus.add(&case("// rare\n"), 1e6).unwrap();
        corpus.add(&case("// common\n"), 1e-6).unwrap();
        (1..MOST_PROGRAMS).for_each(|_| corpus.add(&case("// usual\n"), 1.0).unwrap());
        let drawn = corpus.draw(&mut Xoshiro256PlusPlus::seed_from_u64(1)).unwrap();
        assert_eq!(drawn.1.source.trim(), "// rare");
        assert!(drawn.0.starts_with(root.path().join("corpus/all/---dxc")));

        let entries = open().entries.into_inner().unwrap();
        assert_eq!(entries.len(), MOST_PROGRAMS);
        assert!(entries.iter().all(|it| !text::read(&it.path).unwrap().contains("// common")));
    }
}
