//! What the user asks for on the command line, in DXC's spelling.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use hlslsmith_hlsl::case::{Flags, ShaderStage};

const LANGUAGE_VERSIONS: [&str; 5] = ["2016", "2017", "2018", "2021", "202x"];

/// The default asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Chooses the inputs of a bare shader.
    pub seed: u64,
    pub profile: Option<String>,
    pub entry: Option<String>,
    pub language_version: Option<String>,
    /// Each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
}

impl Request {
    pub fn validate(&self) -> Result<()> {
        if let Some(profile) = &self.profile {
            ShaderStage::of_profile(profile).map_err(|why| anyhow!("-T: {why}"))?;
        }
        if let Some(version) = &self.language_version {
            let known = LANGUAGE_VERSIONS.join(", ");
            ensure!(
                LANGUAGE_VERSIONS.contains(&version.as_str()),
                "-HV {version}: give one of {known}"
            );
        }
        for folder in &self.include_folders {
            ensure!(folder.is_dir(), "-I {}: there is no such folder", folder.display());
        }
        let form = regex::Regex::new(r"\A[A-Za-z_]\w*(\([\w, .]*\))?(=([^\r\n]*[^\r\n\\])?)?\z")?;
        for define in &self.defines {
            ensure!(form.is_match(define), "-D {define}: write NAME or NAME=VALUE, on one line");
        }
        Ok(())
    }

    pub(super) fn stage(&self) -> Option<ShaderStage> {
        ShaderStage::of_profile(self.profile.as_ref()?).ok()
    }

    pub(super) fn apply(&self, flags: &mut Flags) {
        self.profile.iter().for_each(|profile| flags.profile.clone_from(profile));
        self.language_version.iter().for_each(|version| flags.set_language_version(version));
    }

    /// The macros as lines of the source, which unlike a file's flags may hold any value. They
    /// take the place of those that `flags` define.
    pub(super) fn prelude(&self, flags: &Flags) -> String {
        let mut defined = flags.defines();
        let lines = |define: &String| {
            let (head, value) = define.split_once('=').unwrap_or((define, "1"));
            let name = |define: &str| define.split(['=', '(']).next().map(String::from);
            let earlier =
                name(head).filter(|own| defined.iter().any(|it| name(it).as_ref() == Some(own)));
            defined.push(define.clone());
            let undefine = earlier.map(|name| format!("#undef {name}\n")).unwrap_or_default();
            format!("{undefine}#define {head} {value}\n")
        };
        self.defines.iter().map(lines).collect()
    }
}
