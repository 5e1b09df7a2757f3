//! A bug report in the form that the culprit's project asks for.

mod behaviour;
mod builds;
mod description;
mod part;
mod reproducer;
mod saved;

use hlslsmith_harness::compiler::ReportForm;
use serde::Serialize;

pub(super) use self::behaviour::{complaint, died};
pub(super) use self::part::Part;
use self::part::fact;
pub use self::saved::{DraftError, Saved};
use super::fingerprint::Fingerprints;
use super::project::Project;
use super::text::{ReportText, clipped};
use crate::store::Finding;

/// GitHub's limits, in characters.
const MAX_BODY: usize = 65_536;
const MAX_TITLE: usize = 256;

/// Serialises as GitHub's request to create an issue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Draft {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
}

impl Draft {
    pub(super) fn of(text: &ReportText, title: &str, project: Project) -> Self {
        let finding = text.finding;
        let form = project.form(finding);
        let mut sections = sections(text, project, &form);
        let body = loop {
            let body = joined(&form, &sections, "### ", |part| Some(part.to_markdown()));
            let body = format!("{body}\n\n{}\n", signature(finding));
            if body.chars().count() <= MAX_BODY {
                break body;
            }
            let parts = sections.iter_mut().flatten();
            parts.max_by_key(|part| part.len()).expect("it is too long to be empty").leave_out();
        };
        let prefix = match form.title_prefix {
            Some(prefix) => prefix.into(),
            // The project's own tracker needs no name, and a driver's is in the title.
            None if project != Project::Unknown || title.contains(finding.culprit()) => {
                String::new()
            }
            None => format!("{}: ", clipped(finding.culprit(), 20).replace(char::is_control, " ")),
        };
        let labels = form.labels.iter().map(|&label| label.into()).collect();
        Self { title: clipped(&(prefix + title), MAX_TITLE - 1), body, labels }
    }
}

/// The same report for a terminal, without what a tracker would fold away.
pub fn in_plain_text(text: &ReportText) -> String {
    let (project, form) = (Project::of(text.finding), ReportForm::GENERAL);
    joined(&form, &sections(text, project, &form), "== ", Part::to_plain_text)
}

/// What a report quotes of the twin and of the modules. `complaint` is the finding's own.
pub(super) fn excerpts(text: &ReportText, complaint: &str) -> Vec<Part> {
    description::twin(text).into_iter().flatten().chain(behaviour::code(text, complaint)).collect()
}

fn sections(text: &ReportText, project: Project, form: &ReportForm) -> [Vec<Part>; 4] {
    [
        description::of(text),
        reproducer::of(text, project, form),
        behaviour::of(text),
        builds::of(text.finding, form),
    ]
}

fn joined(
    form: &ReportForm,
    sections: &[Vec<Part>; 4],
    mark: &str,
    write: impl Fn(&Part) -> Option<String>,
) -> String {
    let section = |(heading, parts): (&&str, &Vec<Part>)| {
        [format!("{mark}{heading}")]
            .into_iter()
            .chain(parts.iter().filter_map(&write))
            .collect::<Vec<_>>()
    };
    form.headings.iter().zip(sections).flat_map(section).collect::<Vec<_>>().join("\n\n")
}

fn signature(finding: &Finding) -> String {
    // A file that a user brought has no hits.
    let deed = if finding.hits.is_empty() { "tested" } else { "found and reduced" };
    format!(
        "The fuzzer hlslsmith {} {deed} this case, and wrote this report. {}",
        env!("CARGO_PKG_VERSION"),
        Fingerprints::of(finding)
    )
}

fn named(name: &str, version: &str) -> String {
    format!("{} {}", fact(name), fact(version))
}
