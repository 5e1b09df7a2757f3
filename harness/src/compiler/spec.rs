//! Which compiler to run, and in what way.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

/// Decides how flags are spelt and how messages are read.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Dxc,
    Clang,
    Glslang,
    Slang,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Spirv,
    /// DXIL, translated to SPIR-V by a program that has bugs of its own.
    Dxil,
}

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub name: String,
    pub kind: Kind,
    pub target: Target,
    /// A program, or DXC's shared library.
    pub path: PathBuf,
    /// In the compiler's own spelling.
    pub flags: Vec<String>,
    pub time_limit: Option<Duration>,
}

impl Kind {
    /// As in the config file. It is also the name of the kind's default compiler.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The program's usual name.
    pub(crate) fn program(self) -> &'static str {
        if self == Self::Slang { "slangc" } else { self.name() }
    }

    /// Bugs in earlier versions may well have been fixed.
    pub(super) fn oldest_current_version(self) -> [u32; 2] {
        match self {
            Self::Dxc => [1, 9],
            Self::Clang => [23, 0],
            Self::Glslang => [16, 0],
            Self::Slang => [2026, 0],
        }
    }
}

impl Spec {
    pub fn is_library(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.kind == Kind::Dxc && (name.ends_with(".so") || name.contains(".so."))
    }
}
