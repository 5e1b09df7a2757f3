//! Which build of a compiler to run, and in what way.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use crate::process::Activity;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    #[strum(to_string = "SPIR-V")]
    Spirv,
    #[strum(to_string = "DXIL")]
    Dxil,
}

impl Target {
    /// The API that takes it, as `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines name that.
    pub fn lit_feature(self) -> &'static str {
        if self == Self::Spirv { "Vulkan" } else { "DirectX" }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub name: String,
    pub target: Target,
    /// A program, or a shared library.
    pub path: PathBuf,
    /// In the compiler's own spelling.
    pub flags: Vec<String>,
    pub time_limit: Option<Duration>,
}

impl Spec {
    pub fn activity(&self) -> Activity {
        Activity::Compile(self.name.clone())
    }

    pub fn is_library(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".so") || name.contains(".so.")
    }
}
