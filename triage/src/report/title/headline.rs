//! The sentence of a title, which the verdict and the measured keys decide.

use std::fmt;

use hlslsmith_difftest::{Blame, Verdict, instruction, qualify};
use hlslsmith_harness::compiler::Target;
use hlslsmith_hlsl::case::Case;

use super::message::{assertion, code, function, gist, quoted_spirv};
use super::subject::Topic;
use crate::report::text::clipped;
use crate::store::{Attachment, Finding, Folder};

/// A message that would make a title longer is left out, unless it tells two titles apart.
const COMFORTABLE: usize = 125;
const MAX_NAME: usize = 40;
/// Leaves room within GitHub's 256 characters for the details and a tracker's prefix.
const MAX_SENTENCE: usize = 165;

/// What may be added to tell two titles apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Culprit,
    NextNeed,
    Message,
    Id,
}

impl Detail {
    pub const IN_ORDER: [Self; 5] =
        [Self::Culprit, Self::NextNeed, Self::Message, Self::NextNeed, Self::Id];
}

#[derive(Clone)]
pub(super) struct Headline<'a> {
    finding: &'a Finding,
    subject: Topic,
    /// The one that the validator refuses, as it quotes it.
    instruction: Option<String>,
    details: Vec<Detail>,
}

impl<'a> Headline<'a> {
    pub fn of(folder: &Folder, finding: &'a Finding, case: Option<&Case>) -> Self {
        let has_complaint = matches!(finding.verdict, Verdict::Rejected | Verdict::InvalidSpirv);
        let log = has_complaint.then(|| folder.attachment(&finding.id, Attachment::Log).ok());
        let log = log.flatten().unwrap_or_default();
        let instruction = [&finding.message, &log].into_iter().find_map(|it| quoted_spirv(it));
        let (subject, instruction) =
            (Topic::of(folder, finding, case, &log), instruction.map(String::from));
        Self { finding, subject, instruction, details: Vec::new() }
    }

    pub fn with(&self, detail: Detail) -> Self {
        let mut detailed = self.clone();
        detailed.details.push(detail);
        if detail == Detail::NextNeed {
            detailed.subject.widen();
        }
        detailed
    }

    /// It starts in lower case. The second part is a message that says more.
    fn sentence(&self) -> (String, Option<String>) {
        let Self { finding, subject, .. } = self;
        let message = gist(&finding.message);
        let sentence = match finding.verdict {
            Verdict::WrongResult if subject.is_lost() => {
                return (format!("{subject} is lost"), None);
            }
            Verdict::WrongResult => {
                let undefined = finding.message.split_once(" at `").and_then(|it| gist(it.0));
                let what = undefined.unwrap_or("wrong result".into());
                return (format!("{what} for {subject}"), None);
            }
            Verdict::ShaderHang if finding.blame == Blame::Device => {
                return (format!("hang with {subject}"), None);
            }
            Verdict::ShaderHang => return (format!("endless loop for {subject}"), None),
            Verdict::CompilerCrash | Verdict::DeviceCrash => return (self.crash(), None),
            Verdict::CompilerHang => {
                let pass = self.place().first().map(|pass| format!(" in {}", code(pass)));
                return (format!("hang{} compiling {subject}", pass.unwrap_or_default()), None);
            }
            Verdict::OracleSuspect => {
                return (format!("the compilers agree against hlslsmith on {subject}"), None);
            }
            Verdict::InvalidSpirv => return self.invalid_spirv(message),
            Verdict::InvalidIr
                if finding.ir_command.is_none() && finding.target == Target::Dxil =>
            {
                format!("invalid DXIL for {subject}")
            }
            Verdict::InvalidIr => format!("invalid LLVM IR for {subject}"),
            Verdict::Rejected => format!("error compiling {subject}"),
            Verdict::Unsupported | Verdict::Ok => format!("no fault in {subject}"),
        };
        // LLVM's parser says only what it expected to read, which is no help without the line.
        (sentence, message.filter(|message| !message.starts_with("expected ")))
    }

    fn place(&self) -> &[String] {
        self.finding.keys.as_ref().map_or(&[], |keys| &keys.place)
    }

    fn crash(&self) -> String {
        let Self { finding, subject, .. } = self;
        let inside = |frame: &String| Some(format!(" in {}", function(frame)?));
        let place = finding.stack.iter().find_map(inside).unwrap_or_default();
        let is_signal = finding.symptom.starts_with("fatal signal");
        let what = match (self.place(), gist(&finding.message).filter(|_| !is_signal)) {
            // An assertion stands before the frames.
            ([function, condition, ..], _) if !finding.stack.starts_with(self.place()) => {
                assertion(condition) + &inside(function).unwrap_or(place)
            }
            (_, Some(message)) if message.contains(" in ") => message + ",",
            (_, Some(message)) => format!("{message}{place},"),
            (_, None) => match finding.symptom.strip_prefix("fatal signal in ") {
                Some(pass) if place.is_empty() => format!("crash in {}", code(pass)),
                _ => format!("crash{place}"),
            },
        };
        format!("{what} compiling {subject}")
    }

    fn invalid_spirv(&self, message: Option<String>) -> (String, Option<String>) {
        let Self { subject, instruction: line, .. } = self;
        let what = match line.as_ref().and_then(|line| Some((line, instruction::name(line)?))) {
            Some((_, name)) if instruction::is_control_flow(&name) => {
                "unstructured control flow".into()
            }
            Some((line, name)) if name == "OpCapability" => format!("invalid {}", code(line)),
            Some((_, name)) if name.starts_with("Op") => format!("invalid {}", code(&name)),
            Some((_, name)) => format!("invalid {}", code(&format!("OpExtInst {name}"))),
            None => return (format!("invalid SPIR-V for {subject}"), message),
        };
        // The instruction says as much in fewer words.
        (
            format!("{what} for {subject}"),
            message.filter(|_| self.details.contains(&Detail::Message)),
        )
    }

    /// What stands before a colon at the start.
    fn scopes(&self) -> Vec<String> {
        let finding = self.finding;
        let is_foreign = matches!(finding.blame, Blame::Device | Blame::Translator);
        let passes = finding.passes().iter().map(|pass| pass.strip_suffix("Pass").unwrap_or(pass));
        let scopes = is_foreign.then(|| finding.culprit()).into_iter().chain(passes);
        scopes.map(|scope| clipped(scope, MAX_NAME)).collect()
    }
}

impl fmt::Display for Headline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut line, message) = self.sentence();
        match self.scopes() {
            scopes if !scopes.is_empty() => line = format!("{}: {line}", scopes.join(": ")),
            // Such as `cast<X>()`, which is code.
            _ if line.split(' ').next().is_some_and(|word| word.contains(['<', '(', '_'])) => {}
            _ => line.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase),
        }
        // Only the reduction of a well-formed program finds out which flags the fault needs.
        let keys =
            self.finding.keys.as_ref().filter(|it| self.finding.reduced && it.ill_formed.is_none());
        if let Some(keys) = keys.filter(|keys| !keys.flags.is_empty()) {
            line +=
                &format!(" under {}", code(&Vec::from_iter(keys.flags.iter().cloned()).join(" ")));
        }
        let has = |detail| self.details.contains(&detail);
        let fits = |message: &String| line.len() + message.len() <= COMFORTABLE;
        if let Some(message) = message.filter(|message| has(Detail::Message) || fits(message)) {
            line += &format!(": {message}");
        }
        let mut line = clipped(&qualify(self.finding.contrast.as_ref(), line), MAX_SENTENCE);
        for (detail, name) in
            [(Detail::Culprit, self.finding.culprit()), (Detail::Id, &self.finding.id)]
        {
            if has(detail) {
                line += &format!(" ({})", clipped(name, MAX_NAME / 2));
            }
        }
        let words = line.split(|c: char| c.is_whitespace() || c.is_control());
        f.write_str(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }
}
