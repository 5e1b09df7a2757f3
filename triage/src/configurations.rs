//! One build under several sets of flags, whose bugs are mostly those of the build.

use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_hlsl::case::Case;

use crate::failure::{Failure, Inquiry};
use crate::lab;
use crate::reduce::Judgement;

impl Inquiry<'_> {
    /// The same failure of the plainest configuration of this build in the lab, if that is another
    /// one and `case` fails there too.
    pub fn without_its_flags(&self, case: &Case) -> lab::Result<Option<Failure>> {
        let Self { lab, compiler: own, failure } = *self;
        if lab.baseline.is_some() || failure.drivers_fault {
            return Ok(None);
        }
        // Wrong results all look alike, and those of two back ends need have nothing in common.
        let is_comparable = |other: &&Compiler| {
            other.identity() == own.identity()
                && (other.target() == own.target() || !failure.verdict.needs_execution())
        };
        let others = lab.toolchain.compilers.iter().filter(is_comparable);
        let plainer = others.filter(|other| departures(other) < departures(own));
        let Some(compiler) = plainer.min_by_key(|other| departures(other)) else { return Ok(None) };
        let failure = Failure { compiler: compiler.name().into(), ..failure.clone() };
        let judgement = Inquiry { lab, compiler, failure: &failure }.judge(case)?;
        let is_shared = match &judgement {
            // A program can hold two bugs, of which only one takes the flags.
            Judgement::Same(wrong) if !wrong.is_empty() => self.judge(case)? == judgement,
            Judgement::Same(_) => true,
            _ => false,
        };
        Ok(is_shared.then_some(failure))
    }
}

fn departures(compiler: &Compiler) -> (bool, usize) {
    (compiler.target() != Target::Spirv, compiler.flags().len())
}
