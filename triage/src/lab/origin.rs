//! What judging a module takes of the compiler that made it, which need not be on this machine.

use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_hlsl::case::Case;

use super::shader;
use crate::findings::CompilerBuild;

pub trait Origin {
    fn name(&self) -> &str;
    fn kind(&self) -> Kind;
    fn target(&self) -> Target;
    fn is_old_release(&self) -> bool;
    /// Whether the case calls a function of the stand-in for clang's header.
    fn calls_stand_in(&self, case: &Case) -> bool;
    fn build(&self, case: &Case) -> CompilerBuild;
}

impl Origin for Compiler {
    fn name(&self) -> &str {
        self.name()
    }

    fn kind(&self) -> Kind {
        self.kind()
    }

    fn target(&self) -> Target {
        self.target()
    }

    fn is_old_release(&self) -> bool {
        self.is_old_release()
    }

    fn calls_stand_in(&self, case: &Case) -> bool {
        !self.stand_in_calls(&case.source).is_empty()
    }

    fn build(&self, case: &Case) -> CompilerBuild {
        CompilerBuild {
            name: self.name().into(),
            kind: self.kind().to_string(),
            version: self.version().into(),
            identity: self.identity().into(),
            command: self.command_line(&shader(case)),
        }
    }
}
