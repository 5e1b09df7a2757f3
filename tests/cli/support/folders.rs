//! Findings folders to start from, and a look at what a command left in one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Project;

/// The findings of `data/format-1`, by the wrappers `wrong`, `crashy` and `invalid`.
pub const MISCOMPILE: &str = "d16dcb54ba";
pub const CRASH: &str = "06493f658b";
pub const UNREDUCED: &str = "649ba2e9c7";

impl Project {
    /// Copies in a folder that the first release wrote. Never regenerate that: it stands for users' data.
    pub fn old_folder(&self, name: &str) -> &Self {
        self.copy_data("format-1", name)
    }

    /// Copies in a folder of `tests/cli/data` that holds only text.
    pub fn copy_data(&self, folder: &str, name: &str) -> &Self {
        for (path, contents) in files_in(&data(folder)) {
            self.write(&format!("{name}/{}", path.display()), contents);
        }
        self
    }

    /// Copies a finding under another id, as a hunt elsewhere might have found it.
    pub fn copy_finding(&self, from: &str, id: &str, to: &str, new_id: &str) -> &Self {
        let read = |file| self.read(&format!("{from}/bugs/{id}/{file}"));
        self.write(&format!("{to}/folder.json"), r#"{"format": 1}"#);
        self.write(&format!("{to}/bugs/{new_id}/case.test"), read("case.test"));
        self.write(
            &format!("{to}/bugs/{new_id}/finding.json"),
            read("finding.json").replace(id, new_id),
        )
    }

    pub fn edit_finding(&self, folder: &str, id: &str, edit: impl FnOnce(&mut Value)) -> &Self {
        let path = format!("{folder}/bugs/{id}/finding.json");
        let mut record = serde_json::from_str(&self.read(&path)).unwrap();
        edit(&mut record);
        self.write(&path, record.to_string())
    }

    /// What `findings` lists, by id. Nothing may be damaged.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> BTreeMap<String, Value> {
        let ran = self.run(&format!("--json findings {arguments}")).exits(0);
        assert_eq!(ran.stderr, "");
        let by_id = |record: Value| (record["id"].as_str().unwrap().to_owned(), record);
        ran.records().into_iter().map(by_id).collect()
    }

    /// The contents of every file under a folder.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        files_in(&self.path(folder))
    }
}

/// A path under `tests/cli/data`.
pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/data").join(name)
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        (path.strip_prefix(folder).unwrap().to_owned(), fs::read_to_string(&path).unwrap())
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}
