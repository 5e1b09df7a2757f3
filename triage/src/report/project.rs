//! The project that a finding belongs to, where it takes reports, and in what form.

use hlslsmith_difftest::{Blame, Component, Verdict};
use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::compiler::{Effect, Fault, Kind, ReportForm};

use crate::store::Finding;

pub(super) const SPIRV_TOOLS: &str = "KhronosGroup/SPIRV-Tools";

/// Mesa's, which suits any driver.
const DRIVER_HEADINGS: [&str; 4] =
    ["Describe the issue", "Steps to reproduce", "Actual behavior", "System information"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Project {
    Compiler(Kind),
    SpirvTools,
    Mesa,
    SwiftShader,
    Vkd3d,
    /// Another driver's maker, or nobody that the runs show.
    Unknown,
}

impl Project {
    pub fn of(finding: &Finding) -> Self {
        let is_driver = |word: &str| {
            finding.device.as_ref().is_some_and(|it| {
                format!("{} {}", it.name, it.version).to_lowercase().contains(word)
            })
        };
        match finding.blame {
            Blame::Compiler if finding.spirv_opt_flags().is_some() => Self::SpirvTools,
            Blame::Compiler => finding.compiler.kind().map_or(Self::Unknown, Self::Compiler),
            Blame::Translator => Self::Vkd3d,
            Blame::Device if is_driver("swiftshader") => Self::SwiftShader,
            Blame::Device if is_driver("mesa") => Self::Mesa,
            _ => Self::Unknown,
        }
    }

    /// `OWNER/REPO`, if its reports go to GitHub.
    pub fn repository(self) -> Option<&'static str> {
        match self {
            Self::Compiler(kind) => kind.tracker().map(|tracker| tracker.repository),
            Self::SpirvTools => Some(SPIRV_TOOLS),
            _ => None,
        }
    }

    pub fn address(self) -> Option<String> {
        Some(match self {
            Self::Mesa => "https://gitlab.freedesktop.org/mesa/mesa/-/issues".into(),
            Self::SwiftShader => "https://g.co/swiftshaderbugs".into(),
            Self::Vkd3d => "https://bugs.winehq.org".into(),
            _ => format!("https://github.com/{}/issues", self.repository()?),
        })
    }

    pub fn form(self, finding: &Finding) -> ReportForm {
        let of_compiler = finding.compiler.kind().map(|kind| kind.report_form(fault(finding)));
        let of_compiler = of_compiler.unwrap_or(ReportForm::GENERAL);
        let general = ReportForm { explorer: of_compiler.explorer, ..ReportForm::GENERAL };
        match self {
            Self::Compiler(_) => of_compiler,
            Self::SpirvTools => ReportForm { title_prefix: Some("spirv-opt: "), ..general },
            _ if finding.blame == Blame::Device => {
                ReportForm { headings: DRIVER_HEADINGS, ..general }
            }
            _ => general,
        }
    }
}

fn fault(finding: &Finding) -> Fault {
    let effect = match finding.verdict {
        Verdict::CompilerCrash => Effect::Crash,
        Verdict::CompilerHang => Effect::Hang,
        Verdict::Rejected => Effect::Rejection,
        Verdict::InvalidIr | Verdict::InvalidSpirv => Effect::InvalidOutput,
        _ => Effect::WrongOutput,
    };
    let stage = match finding.component() {
        Some(Component::FrontEnd) => Some(Stage::FrontEnd),
        Some(Component::Optimiser) => Some(Stage::Optimiser),
        Some(Component::BackEnd) => Some(Stage::BackEnd),
        _ => None,
    };
    Fault { effect, stage, target: Some(finding.target).filter(|_| !finding.is_of_both_targets()) }
}
