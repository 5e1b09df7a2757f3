//! A quick look or a thorough one.

use std::time::Duration;

use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::compiler::{CompileOptions, Compiler};
use hlslsmith_harness::device::{Device, RunOptions};
use hlslsmith_harness::worker::Warmth;

/// The part of the full time limit after which a quick look suspects a hang.
const QUICK_SHARE: u32 = 10;
const GLANCE_SHARE: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// As `Quick`, and only long enough to see whether a compile is stuck in a known place.
    Glance,
    /// Warm workers and short time limits: a hang is only a suspicion.
    Quick,
    /// Fresh processes, the plain commands and the full time limits.
    Thorough,
}

impl Effort {
    pub fn compile_options(self, compiler: &Compiler, stage: Stage) -> CompileOptions {
        CompileOptions {
            stage: Some(stage),
            time_limit: Some(self.limit(compiler.time_limit())),
            fresh_process: self == Self::Thorough,
        }
    }

    /// Hardware that is taken to have hung is lost to us, so it always gets the full time.
    pub fn run_options(self, device: &Device) -> RunOptions {
        let full = device.run_options().time_limit;
        let time_limit = if device.is_hardware() { full } else { self.limit(full) };
        RunOptions { time_limit, warmth: self.warmth() }
    }

    pub fn warmth(self) -> Warmth {
        if self == Self::Thorough { Warmth::Fresh } else { Warmth::Warm }
    }

    fn limit(self, full: Duration) -> Duration {
        match self {
            Self::Glance => full / GLANCE_SHARE,
            Self::Quick => full / QUICK_SHARE,
            Self::Thorough => full,
        }
    }
}
