//! One build under several sets of flags, whose bugs are mostly those of the build.

use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_hlsl::case::Case;

use crate::failure::{Failure, Inquiry};
use crate::lab;
use crate::reduce::Judgement;

impl Inquiry<'_> {
    /// This failure as one of the plainest configuration of its build in the lab, if that is another.
    pub fn of_plain_build(&self) -> Option<Failure> {
        let Self { lab, compiler: own, failure } = *self;
        if lab.baseline.is_some() || failure.drivers_fault {
            return None;
        }
        // Wrong results all look alike, and those of two back ends need have nothing in common.
        let is_comparable = |other: &&Compiler| {
            other.identity() == own.identity()
                && (other.target() == own.target() || !failure.verdict.needs_execution())
        };
        let others = lab.toolchain.compilers.iter().filter(is_comparable);
        let plainer = others.filter(|other| departures(other) < departures(own));
        let plainest = plainer.min_by_key(|other| departures(other))?;
        Some(Failure { compiler: plainest.name().into(), ..failure.clone() })
    }

    /// [`Self::of_plain_build`], if `case` fails there too.
    pub fn without_its_flags(&self, case: &Case) -> lab::Result<Option<Failure>> {
        let failure = self.of_plain_build();
        let Some(plain) = failure.as_ref().and_then(|it| Inquiry::new(self.lab, it)) else {
            return Ok(None);
        };
        let judgement = plain.judge(case)?;
        let is_shared = match &judgement {
            // A program can hold two bugs, of which only one takes the flags.
            Judgement::Same(wrong) if !wrong.is_empty() => self.judge(case)? == judgement,
            Judgement::Same(_) => true,
            _ => false,
        };
        Ok(failure.filter(|_| is_shared))
    }
}

fn departures(compiler: &Compiler) -> (bool, usize) {
    (compiler.target() != Target::Spirv, compiler.flags().len())
}
