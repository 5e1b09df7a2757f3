//! Where and in what form a compiler's makers take bug reports, and how they would reproduce one.

use super::spec::Target;
use crate::artifact::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Upstream {
    /// `OWNER/REPO` on GitHub.
    pub repository: &'static str,
    /// False if the project takes no more reports about HLSL.
    pub takes_reports: bool,
}

/// What a report's form depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub effect: Effect,
    /// None if it is not known.
    pub stage: Option<Stage>,
    /// None if the fault is the same for both.
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Crash,
    Hang,
    Rejection,
    InvalidOutput,
    WrongOutput,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportForm {
    /// None if the project asks for none.
    pub title_prefix: Option<&'static str>,
    pub labels: Vec<&'static str>,
    /// Of the description, the reproducer, what happened and the environment.
    pub headings: [&'static str; 4],
    /// The compiler's id on Compiler Explorer.
    pub explorer: Option<&'static str>,
    /// Whether a report is to say if the build had assertions.
    pub asks_about_assertions: bool,
}

impl ReportForm {
    /// For a project that has no form of its own.
    pub const GENERAL: Self = Self {
        title_prefix: None,
        labels: Vec::new(),
        headings: ["Description", "Reproducer", "Expected and actual behavior", "Environment"],
        explorer: None,
        asks_about_assertions: false,
    };
}

/// What a report's commands need besides the compile itself.
#[derive(Clone, Copy, Debug)]
pub struct Reproduction {
    /// Whether one front end serves both targets.
    pub shares_front_end: bool,
    /// Whether its optimiser for SPIR-V is spirv-opt, which is another project's.
    pub embeds_spirv_opt: bool,
    /// For a shader's source, the header that some builds lack.
    pub stand_in: fn(&str) -> Option<StandIn>,
    /// The arguments with which the compiler verifies the LLVM IR in the file that follows them.
    pub verify_ir: &'static [&'static str],
    /// Keeps it from handing LLVM IR to a validator of modules that it finds on `PATH`.
    pub skip_validation: &'static [&'static str],
    /// Those that every compile to SPIR-V has, besides the target's.
    pub spirv_flags: &'static [&'static str],
    /// Those that old releases need and current ones refuse.
    pub retired_flags: &'static [&'static str],
}

impl Reproduction {
    pub const PLAIN: Self = Self {
        shares_front_end: false,
        embeds_spirv_opt: false,
        stand_in: |_| None,
        verify_ir: &[],
        skip_validation: &[],
        spirv_flags: &[],
        retired_flags: &[],
    };
}

/// A header that the compiler finds beside the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandIn {
    pub name: &'static str,
    pub text: String,
    /// A shell command that succeeds if the build has its own.
    pub is_needless: &'static str,
}
