//! Where and in what form a compiler's makers take bug reports.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Upstream {
    /// `OWNER/REPO` on GitHub.
    pub repository: &'static str,
    /// False if the project takes no more reports about HLSL.
    pub takes_reports: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReportForm {
    /// None if the project asks for none.
    pub title_prefix: Option<&'static str>,
    pub labels: &'static [&'static str],
    /// One more label, for a crash.
    pub crash_label: Option<&'static str>,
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
        labels: &[],
        crash_label: None,
        headings: ["Description", "Reproducer", "Expected and actual behavior", "Environment"],
        explorer: None,
        asks_about_assertions: false,
    };
}
