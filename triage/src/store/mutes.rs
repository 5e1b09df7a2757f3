//! The file in which a team lists the bugs that it knows of.

use std::io;
use std::path::{Path, PathBuf};

use hlslsmith_hlsl::feature::Pattern;
use serde::{Deserialize, Serialize};

use super::{Finding, Status};
use crate::signature::trigger::Trigger;
use crate::signature::{Keys, Signature, SignatureIndex, accounts_for, in_0_2_wording};
use hlslsmith_difftest::Contrast;
use hlslsmith_difftest::Verdict;

const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("mute file {}: {cause}", path.display())]
pub struct MuteError {
    path: PathBuf,
    cause: String,
}

#[derive(Debug, Default)]
pub struct Mutes {
    entries: Vec<Mute>,
    /// Positions in `entries`.
    index: SignatureIndex<usize>,
}

/// What became of one finding that was to be muted.
#[derive(Debug, PartialEq, Eq)]
pub enum Muting {
    /// So many entries: one for it, and one for each variant with another signature.
    Written(usize),
    /// The file already has these entries with this link.
    AlreadyListed,
    /// An entry would match every failure with its message.
    Unreduced,
}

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
    /// A person may leave it out, and the keys too, to mute every failure with the symptom.
    trigger: Option<Vec<String>>,
    contrast: Option<Contrast>,
    keys: Option<Keys>,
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

    /// Adds entries at the end of the file, which keeps the comments in it. Says what became of
    /// each finding.
    pub fn add(path: &Path, findings: &[&Finding], link: &str) -> Result<Vec<Muting>, MuteError> {
        let add = || {
            check_link(link)?;
            let old = match hlslsmith_hlsl::text::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    format!("format = {FORMAT}\n")
                }
                text => text.map_err(|error| error.to_string())?,
            };
            let mut mutes = Self::parse(&old)?;
            let listed = mutes.entries.len();
            let mutings = findings.iter().map(|finding| mutes.cover(finding, link)).collect();
            let mute = mutes.entries.split_off(listed);
            if !mute.is_empty() {
                let entries = toml::to_string_pretty(&Contents { _format: FORMAT, mute });
                let new =
                    format!("{}\n\n{}", old.trim_end(), entries.expect("entries are plain data"));
                Self::parse(&new)?;
                let staged = path.with_added_extension("new");
                super::disk::replace(&staged, path, new.as_bytes())
                    .map_err(|error| error.to_string())?;
            }
            Ok(mutings)
        };
        add().map_err(|cause| MuteError { path: path.into(), cause })
    }

    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.index.signatures()
    }

    /// Mutes a finding that needs attention, and unmutes one whose entry has gone.
    pub(super) fn apply(&self, finding: &mut Finding) {
        if finding.status == Status::Muted && finding.turned.is_none() {
            (finding.status, finding.link) = (Status::New, None);
        } else if finding.status == Status::Muted {
            finding.status = Status::BackAgain;
        }
        if matches!(finding.status, Status::New | Status::BackAgain)
            && let Some(mute) = self.entry_for(finding)
        {
            (finding.status, finding.link) = (Status::Muted, Some(mute.link.clone()));
        }
    }

    /// The latest, if there are several.
    fn entry_for(&self, finding: &Finding) -> Option<&Mute> {
        let signature = &finding.signature();
        let exact = self.index.same_bugs(signature).max().map(|&position| &self.entries[position]);
        exact.or_else(|| {
            let carriers = Trigger::from_names(&finding.carriers);
            let is_cause = |known| finding.reduced && accounts_for(known, signature, &carriers);
            let entries = self.entries.iter().zip(self.index.signatures());
            let mut covering =
                entries.filter(|(mute, known)| mute.is_for_every(signature) || is_cause(known));
            covering.next_back().map(|(mute, _)| mute)
        })
    }

    fn cover(&mut self, finding: &Finding, link: &str) -> Muting {
        if !finding.reduced && !finding.signature().is_located() {
            return Muting::Unreduced;
        }
        let before = self.entries.len();
        for signature in finding.signatures() {
            if self.index.same_bugs(&signature).all(|&position| self.entries[position].link != link)
            {
                let Signature { contrast, culprit, verdict, symptom, trigger, keys } = signature;
                let trigger = trigger.map(|trigger| trigger.names());
                self.push(Mute {
                    link: link.into(),
                    culprit,
                    verdict,
                    symptom,
                    trigger,
                    contrast,
                    keys,
                });
            }
        }
        match self.entries.len() - before {
            0 => Muting::AlreadyListed,
            written => Muting::Written(written),
        }
    }

    fn push(&mut self, mute: Mute) {
        self.index.insert(mute.signature(), self.entries.len());
        self.entries.push(mute);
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
        let mut mutes = Self::default();
        contents.mute.into_iter().for_each(|mute| mutes.push(mute));
        Ok(mutes)
    }
}

impl Mute {
    fn signature(&self) -> Signature {
        Signature {
            contrast: self.contrast.clone(),
            culprit: self.culprit.clone(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: self.trigger.as_deref().map(Trigger::from_names),
            keys: self.keys.clone(),
        }
    }

    /// Whether a person has muted every failure of the class that `signature` is of.
    fn is_for_every(&self, signature: &Signature) -> bool {
        let as_stored =
            || Signature { symptom: in_0_2_wording(&signature.symptom), ..signature.clone() };
        (&self.trigger, &self.keys) == (&None, &None)
            && [signature.class(), as_stored().class()].contains(&self.signature().class())
    }

    fn check(&self) -> Result<(), String> {
        let link = &self.link;
        check_link(link)?;
        match self.trigger.iter().flatten().find(|name| name.parse::<Pattern>().is_err()) {
            Some(name) => Err(format!("the trigger of {link} has {name:?}, which is no feature")),
            None => Ok(()),
        }
    }
}

fn check_link(link: &str) -> Result<(), String> {
    let address = link.strip_prefix("https://").or(link.strip_prefix("http://"));
    match address.is_none_or(|address| address.is_empty() || address.contains(char::is_whitespace))
    {
        true => Err(format!("the link {link:?} is not the web address of a bug report")),
        false => Ok(()),
    }
}
