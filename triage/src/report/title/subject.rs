//! The part of a title that names the code: the few needs of the fault that tell most.

use std::fmt;

use hlslsmith_difftest::{Blame, TestCase, Verdict, front_end, instruction};
use hlslsmith_hlsl::case::{Case, ShaderStage};
use hlslsmith_hlsl::syntax::Span;

use super::needs::{Clues, Kind, Need, needs};
use super::nouns::with_article;
use crate::report::values::expected_at;
use crate::store::{Attachment, Finding, Folder};

/// A second need is named only if the subject stays this short.
const COMFORTABLE: usize = 80;
const MAX_NOUNS: usize = 2;

#[derive(Clone)]
pub(super) struct Topic {
    named: Vec<Need>,
    /// The most telling comes first.
    others: Vec<Need>,
    /// For when there are no needs to name.
    whole: String,
    /// Unless it is a compute shader.
    stage: Option<String>,
    is_lost: bool,
}

impl Topic {
    /// `log` is the compiler's, if it says what it refuses.
    pub fn of(folder: &Folder, finding: &Finding, case: Option<&Case>, log: &str) -> Self {
        let case = case.filter(|_| finding.reduced);
        let others = case.and_then(|case| needs_of(folder, finding, case, log));
        let stage = case.map(|case| case.flags.stage()).filter(|&it| it != ShaderStage::Compute);
        let stage = stage.map(|stage| with_article(&format!("{stage} shader")));
        let whole = match (&case, finding.keys.as_ref().and_then(|it| it.ill_formed.as_ref())) {
            (_, Some(_)) => "an ill-formed shader".into(),
            (Some(_), _) => stage.clone().unwrap_or("a compute shader".into()),
            (None, _) => "an unreduced shader".into(),
        };
        let (named, others) = (Vec::new(), others.unwrap_or_default());
        let mut subject = Self { named, others, whole, stage, is_lost: false };
        subject.widen();
        let write = subject.named.first().and_then(|need| need.write);
        subject.is_lost = case.zip(write).is_some_and(|(case, it)| is_lost(finding, case, it));
        let mut wider = subject.clone();
        wider.widen();
        let is_better = matches!(&wider.named[..], [first, second] if second.adds_to(first));
        if is_better && !subject.is_lost && wider.to_string().len() <= COMFORTABLE {
            wider
        } else {
            subject
        }
    }

    /// Names the next need that says something new.
    pub fn widen(&mut self) {
        let said = if self.named.is_empty() { String::new() } else { self.to_string() };
        self.others.retain(|need| !said.contains(&need.text));
        if !self.others.is_empty() {
            self.named.push(self.others.remove(0));
        }
    }

    /// Whether it is one write, and the wrong values are those of the program without it.
    pub fn is_lost(&self) -> bool {
        self.is_lost && self.named.len() == 1
    }
}

fn needs_of(folder: &Folder, finding: &Finding, case: &Case, log: &str) -> Option<Vec<Need>> {
    let (program, checked) = front_end(case).ok()?;
    let twin = folder.case_in(&finding.id, Attachment::Twin).ok();
    let kind = finding.compiler.kind().filter(|_| finding.verdict == Verdict::Rejected);
    let mut instructions = finding.keys.iter().flat_map(|keys| &keys.instructions);
    let clues = Clues {
        twin: twin.and_then(|twin| front_end(&twin).ok()),
        error: kind.and_then(|kind| kind.error_offsets(&case.source, log).first().copied()),
        // A driver sees none of HLSL's other constructs.
        is_of_flow: finding.blame == Blame::Device
            || instructions.any(|name| instruction::is_control_flow(name)),
    };
    Some(needs(&program, &checked, &clues))
}

fn is_lost(finding: &Finding, case: &Case, write: Span) -> bool {
    if finding.wrong_values.is_empty() || case.source.get(write.range()).is_none() {
        return false;
    }
    let mut case = case.clone();
    case.source.replace_range(write.range(), "0");
    let without = TestCase::recomputed(case).case;
    finding
        .wrong_values
        .iter()
        .all(|it| expected_at(&without, &it.place).as_ref() == Some(&it.actual))
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holds = |other: &Need, text: &str| {
            other.text != text && other.text.contains(text)
                || other.nouns.iter().any(|it| it.contains(text))
        };
        let named =
            self.named.iter().filter(|it| !self.named.iter().any(|other| holds(other, &it.text)));
        let Some(first) = named.clone().next() else { return f.write_str(&self.whole) };
        let (code, prose): (Vec<_>, Vec<_>) = named.partition(|it| it.kind == Kind::Code);
        let list = |needs: &[&Need]| Vec::from_iter(needs.iter().map(|it| &*it.text)).join(" and ");
        let (prose, mut nouns) = (list(&prose), Vec::new());
        for noun in code.iter().flat_map(|need| &need.nouns).map(String::as_str) {
            if nouns.len() < MAX_NOUNS && !nouns.contains(&noun) && !prose.contains(noun) {
                nouns.push(noun);
            }
        }
        let on = if nouns.is_empty() { "" } else { " on " };
        let mut parts = vec![format!("{}{on}{}", list(&code), nouns.join(" and ")), prose];
        if first.kind != Kind::Code {
            parts.reverse();
        }
        parts.retain(|part| !part.is_empty());
        let has_with = parts.iter().any(|part| part.contains(" with "));
        f.write_str(&parts.join(if has_with { " and " } else { " with " }))?;
        self.stage.iter().try_for_each(|stage| write!(f, " in {stage}"))
    }
}
