//! The kinds of compiler. Each has a folder of its own, and one line here.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    adapter::{Adapter, Facts},
    compilation::{Error, Shader},
    flags,
    installation::Installation,
    reporting::{Fault, ReportForm, Reproduction, Upstream},
    spec::{Spec, Target},
};

macro_rules! kinds {
    ($($folder:ident :: $kind:ident,)*) => {
        /// Decides how flags are spelt and how messages are read.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$kind,)*].into_iter()
            }

            pub(crate) fn facts(self) -> &'static Facts {
                match self {
                    $(Self::$kind => super::$folder::$kind::facts(),)*
                }
            }

            pub(super) fn open(
                self,
                spec: &Spec,
                installation: &mut Installation,
                worker: &Path,
            ) -> Result<Box<dyn Adapter>, Error> {
                Ok(match self {
                    $(Self::$kind => Box::new(super::$folder::$kind::open(spec, installation, worker)?),)*
                })
            }

            pub(crate) fn serve_if_asked() {
                $(super::$folder::$kind::serve_if_asked();)*
            }
        }
    };
}

// A pack stores a kind as its place in this list, so a new one goes last.
kinds! {
    dxc::Dxc,
    clang::Clang,
    glslang::Glslang,
    slang::Slang,
}

impl Kind {
    /// As in the config file. It is also the name of the kind's plainest configuration.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The built-in names that add no flags: one for each target.
    pub fn plain_names(self) -> impl Iterator<Item = &'static str> {
        self.facts().configurations.iter().filter(|it| it.flags.is_empty()).map(|it| it.name)
    }

    /// Its name in `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines.
    pub fn lit_feature(self) -> Option<&'static str> {
        self.facts().lit_feature
    }

    /// Whether it is one of the compilers that define the language.
    pub fn is_reference(self) -> bool {
        self.facts().is_reference
    }

    /// Whether it has the last word on what is valid HLSL. It checks the most when it makes DXIL.
    pub fn is_arbiter(self) -> bool {
        self.facts().is_arbiter
    }

    /// Whether its reason for a refusal is a rule of the stage or of a semantic.
    pub fn is_rule_of_the_stage(self, reason: &str) -> bool {
        self.facts().messages.is_rule_of_the_stage(reason)
    }

    /// The byte of `source` at which each error in `log` points.
    pub fn error_offsets(self, source: &str, log: &str) -> Vec<usize> {
        self.facts().messages.error_offsets(source, log)
    }

    pub fn tracker(self) -> Option<Upstream> {
        self.facts().tracker
    }

    pub fn report_form(self, fault: Fault) -> ReportForm {
        (self.facts().report_form)(fault)
    }

    pub fn reproduction(self) -> Reproduction {
        self.facts().reproduction
    }

    /// The arguments of a plain compile, for a kind that spells them as DXC does. No build is needed.
    pub fn in_dxc_spelling<'a>(self, shader: &Shader<'a>, target: Target) -> Option<Vec<&'a str>> {
        flags::in_dxc_spelling(shader, target, self.reproduction().spirv_flags).ok()
    }

    /// The program's usual name.
    pub fn program(self) -> &'static str {
        self.facts().program
    }

    /// The name of the built-in configuration that adds no flags.
    pub fn plain_configuration(self, target: Target) -> Option<&'static str> {
        let mut all = self.facts().configurations.iter();
        all.find(|it| it.target == target && it.flags.is_empty()).map(|it| it.name)
    }

    /// None unless `configuration` is built in.
    pub fn flags_of(self, configuration: &str) -> Option<&'static [&'static str]> {
        self.facts().configurations.iter().find(|it| it.name == configuration).map(|it| it.flags)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{compiler::CompileFailure, process::Ending};

    /// What stands before the line `---` in a file of `logs/`. The log itself follows.
    #[derive(Deserialize)]
    struct Header {
        ending: Ending,
        reading: CompileFailure,
    }

    #[test]
    fn each_kind_reads_its_logs() {
        for kind in Kind::all() {
            let folder = format!("{}/src/compiler/{kind}/logs", env!("CARGO_MANIFEST_DIR"));
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let text = fs::read_to_string(&path).unwrap();
                let (header, log) = text.split_once("\n---\n").unwrap();
                let Header { ending, reading } = toml::from_str(header).unwrap();
                assert_eq!(kind.facts().messages.failure(ending, log), reading, "{path:?}");
            }
        }
    }
}
