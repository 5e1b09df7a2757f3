//! `hlslsmith.toml`: more compilers and devices, time limits, and what to generate.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;

use crate::compiler::{Kind, Target};

const DEFAULT_FILE: &str = "hlslsmith.toml";
const FORMAT_VERSION: u32 = 1;

/// The name of the SPIR-V interpreter, which stands among the devices and is none of ours.
pub(crate) const INTERPRETER: &str = "cpu";

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct Error {
    file: PathBuf,
    cause: String,
}

/// After [`Config::load`], every path is absolute.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// Checked by [`Header`].
    #[serde(rename = "version")]
    _version: Option<u32>,
    focus: Vec<String>,
    without: Vec<String>,
    pub time_limits: TimeLimits,
    pub compilers: BTreeMap<Name, CompilerConfig>,
    pub devices: BTreeMap<Name, DeviceConfig>,
}

/// The feature patterns that generated programs should have and lack, as the user wrote them.
#[derive(Default)]
pub struct Generation {
    pub focus: Vec<String>,
    pub without: Vec<String>,
}

impl Generation {
    /// As the toolchain finds its file.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        let Config { focus, without, .. } = Config::load(file)?;
        Ok(Self { focus, without })
    }
}

/// Read first and alone, so that a later format is not refused for its new keys.
#[derive(Deserialize)]
struct Header {
    version: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TimeLimits {
    pub compile: Option<TimeLimit>,
    pub dispatch: Option<TimeLimit>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompilerConfig {
    pub kind: Kind,
    /// None for the default build of its kind.
    pub path: Option<PathBuf>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub target: Target,
    pub time_limit: Option<TimeLimit>,
    /// Whether it is used without being named.
    pub default: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceConfig {
    pub icd: PathBuf,
    #[serde(default)]
    pub hardware: bool,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    pub time_limit: Option<TimeLimit>,
    pub default: Option<bool>,
}

/// Names end up in file names and on command lines.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_allowed = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
        if name == INTERPRETER {
            Err(format!("`{name}` is the SPIR-V interpreter; choose another name"))
        } else if name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed) {
            Ok(Self(name))
        } else {
            Err("a name starts with a letter or digit, and goes on with those and - _ . +".into())
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct TimeLimit(pub Duration);

impl TryFrom<toml::Value> for TimeLimit {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let duration = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let duration = duration.filter(|duration| !duration.is_zero());
        duration
            .map(Self)
            .ok_or(r#"a time limit is above zero and has a unit, as in "30s" or "2m""#)
    }
}

impl Config {
    /// Reads `file`, and otherwise `hlslsmith.toml` in the current folder if there is one.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        let default = Some(Path::new(DEFAULT_FILE)).filter(|file| file.exists());
        let Some(file) = file.or(default) else { return Ok(Self::default()) };
        Self::read(file).map_err(|cause| Error {
            file: file.into(),
            cause: cause.to_string().trim_end().into(),
        })
    }

    fn read(file: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let text = hlslsmith_hlsl::text::read(file)?;
        let version = toml::from_str::<Header>(&text)?.version.unwrap_or(FORMAT_VERSION);
        if version != FORMAT_VERSION {
            let known = format!("this hlslsmith reads version {FORMAT_VERSION}");
            return Err(format!("the file has format version {version}, and {known}").into());
        }
        let mut config: Self = toml::from_str(&text)?;
        let folder = std::path::absolute(file)?.with_file_name("");
        for (Name(name), compiler) in &config.compilers {
            if !compiler.kind.facts().can_target(compiler.target) {
                let able = Kind::all().filter(|kind| kind.facts().can_target(compiler.target));
                let able = able.map(Kind::name).collect::<Vec<_>>().join(" and ");
                return Err(
                    format!("compiler {name}: only {able} can target {}", compiler.target).into()
                );
            }
        }
        let programs = config.compilers.values_mut().filter_map(|compiler| compiler.path.as_mut());
        for path in programs.chain(config.devices.values_mut().map(|device| &mut device.icd)) {
            *path = match (path.strip_prefix("~"), env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => folder.join(&path),
            };
        }
        Ok(config)
    }
}
