//! The file in which a team lists the bugs that it knows of.

use std::io;
use std::path::{Path, PathBuf};

use hlslsmith_hlsl::feature::Pattern;
use serde::{Deserialize, Serialize};

use super::{Finding, Status};
use crate::signature::Signature;
use crate::signature::trigger::Trigger;
use hlslsmith_difftest::Contrast;
use hlslsmith_difftest::Verdict;

const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("mute file {}: {cause}", path.display())]
pub struct MuteError {
    path: PathBuf,
    cause: String,
}

#[derive(Debug)]
pub struct Mutes(Vec<Mute>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(skip_serializing, rename = "format")]
    _format: u32,
    #[serde(default)]
    mute: Vec<Mute>,
}

/// It holds no id, since those differ from machine to machine.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Mute {
    link: String,
    culprit: String,
    verdict: Verdict,
    symptom: String,
    /// Without one, every failure of the class is muted.
    trigger: Option<Vec<String>>,
    contrast: Option<Contrast>,
}

impl Mutes {
    /// The file that is read from the current folder, if it is there and no other is named.
    pub const DEFAULT_PATH: &str = "hlslsmith-mutes.toml";

    pub fn load_default() -> Result<Option<Self>, MuteError> {
        let path = Path::new(Self::DEFAULT_PATH);
        path.exists().then(|| Self::load(path)).transpose()
    }

    pub fn load(path: &Path) -> Result<Self, MuteError> {
        let text = hlslsmith_hlsl::text::read(path).map_err(|error| error.to_string());
        text.and_then(|text| Self::parse(&text))
            .map_err(|cause| MuteError { path: path.into(), cause })
    }

    /// Adds an entry at the end of the file, which keeps the comments in it, unless it has one.
    pub fn add(path: &Path, finding: &Finding, link: &str) -> Result<(), MuteError> {
        let add = || {
            let old = match hlslsmith_hlsl::text::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    format!("format = {FORMAT}\n")
                }
                text => text.map_err(|error| error.to_string())?,
            };
            let mute = Mute::of(finding, link)?;
            if Self::parse(&old)?.0.iter().any(|earlier| earlier.matches(finding)) {
                return Ok(());
            }
            let entry = toml::to_string_pretty(&Contents { _format: FORMAT, mute: vec![mute] });
            let new = format!("{}\n\n{}", old.trim_end(), entry.expect("an entry is plain data"));
            Self::parse(&new)?;
            let staged = path.with_added_extension("new");
            super::disk::replace(&staged, path, new.as_bytes()).map_err(|error| error.to_string())
        };
        add().map_err(|cause| MuteError { path: path.into(), cause })
    }

    /// Mutes a finding that needs attention, and unmutes one whose entry has gone.
    pub(super) fn apply(&self, finding: &mut Finding) {
        if finding.status == Status::Muted && finding.turned.is_none() {
            (finding.status, finding.link) = (Status::New, None);
        } else if finding.status == Status::Muted {
            finding.status = Status::BackAgain;
        }
        if matches!(finding.status, Status::New | Status::BackAgain)
            && let Some(mute) = self.0.iter().find(|mute| mute.matches(finding))
        {
            (finding.status, finding.link) = (Status::Muted, Some(mute.link.clone()));
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let table: toml::Table = toml::from_str(text).map_err(|error| error.to_string())?;
        match table.get("format").and_then(toml::Value::as_integer) {
            None => return Err(format!("it must start with `format = {FORMAT}`")),
            Some(format) if format > FORMAT.into() => {
                return Err(format!(
                    "it has format {format}, and this hlslsmith reads up to {FORMAT}; upgrade hlslsmith"
                ));
            }
            Some(_) => {}
        }
        let contents: Contents = toml::from_str(text).map_err(|error| error.to_string())?;
        contents.mute.iter().try_for_each(Mute::check)?;
        Ok(Self(contents.mute))
    }
}

impl Mute {
    fn of(finding: &Finding, link: &str) -> Result<Self, String> {
        if !finding.reduced && finding.verdict.needs_execution() {
            return Err(format!(
                "until {} is reduced, muting it would hide every other {}; hunt on in its folder",
                finding.id, finding.verdict
            ));
        }
        Ok(Self {
            link: link.into(),
            culprit: finding.culprit().into(),
            verdict: finding.verdict,
            symptom: finding.symptom.clone(),
            trigger: finding.reduced.then(|| finding.trigger.clone()),
            contrast: finding.contrast.clone(),
        })
    }

    fn matches(&self, finding: &Finding) -> bool {
        let muted = Signature {
            contrast: self.contrast.clone(),
            culprit: self.culprit.clone(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: Trigger::from_names(self.trigger.as_deref().unwrap_or_default()),
            niche: None,
        };
        match &self.trigger {
            Some(_) if finding.reduced => finding.answers_to(&muted),
            // Wrong results all look alike until they are reduced.
            Some(_) if finding.verdict.needs_execution() => false,
            _ => finding.class() == muted.class(),
        }
    }

    fn check(&self) -> Result<(), String> {
        let link = &self.link;
        let address = link.strip_prefix("https://").or(link.strip_prefix("http://"));
        if address.is_none_or(|address| address.is_empty() || address.contains(char::is_whitespace))
        {
            return Err(format!("the link {link:?} is not the web address of a bug report"));
        }
        match self.trigger.iter().flatten().find(|name| name.parse::<Pattern>().is_err()) {
            Some(name) => Err(format!("the trigger of {link} has {name:?}, which is no feature")),
            None => Ok(()),
        }
    }
}
