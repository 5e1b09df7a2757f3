//! The compilers that were not chosen, which are asked where blame would rest on our word alone.

use std::sync::OnceLock;

use hlslsmith_harness::compiler::{Compiler, Kind};
use hlslsmith_harness::toolchain::{Options, Toolchain};

use crate::compile::shader;
use crate::effort::Effort;
use crate::locate::judge_stage;
use crate::test_case::TestCase;
use crate::trial::Trial;
use crate::{Result, blame};

/// In the order in which they are asked.
pub(crate) struct Witnesses(Vec<Witness>);

struct Witness {
    kind: Kind,
    options: Options,
    /// Opened when it is first needed. `None` if it is missing.
    compiler: OnceLock<Option<Compiler>>,
}

impl Witnesses {
    pub fn besides(chosen: &Toolchain, options: &Options) -> Self {
        let names = Kind::all().flat_map(|kind| kind.plain_names().map(move |name| (kind, name)));
        let others = names.filter(|(_, name)| chosen.compilers.iter().all(|it| it.name() != *name));
        let witness = |(kind, name): (Kind, &str)| Witness {
            kind,
            options: Options { compilers: vec![name.into()], ..options.clone() },
            compiler: OnceLock::new(),
        };
        Self(others.map(witness).collect())
    }

    /// The trials of as many as it takes, on the interpreter alone.
    pub fn ask(
        &self,
        toolchain: &Toolchain,
        trials: &[Trial],
        test: &TestCase,
    ) -> Result<Vec<Trial>> {
        let mut answers: Vec<Trial> = Vec::new();
        for witness in &self.0 {
            let heard: Vec<_> = trials.iter().chain(&answers).collect();
            if blame::needs_witness(witness.kind, &heard, test) {
                answers.extend(witness.answer(toolchain, test)?);
            }
        }
        Ok(answers)
    }
}

impl Witness {
    fn answer(&self, toolchain: &Toolchain, test: &TestCase) -> Result<Option<Trial>> {
        let open = || Toolchain::open_compilers(&self.options).ok()?.pop();
        let Some(compiler) = self.compiler.get_or_init(open) else { return Ok(None) };
        // A compiler whose later stages fail can still say what the source means.
        let first = Some(compiler.stages()[0]).filter(|&stage| compiler.yields_llvm_ir(stage));
        let stage = first.unwrap_or(compiler.last_stage());
        let trial = judge_stage(toolchain, compiler, test, stage, Effort::Quick)?;
        let is_misled = trial.faults().any(|seen| seen.run.verdict.needs_execution())
            && compiler.silent_truncation(&shader(&test.case))?.is_some();
        Ok((!is_misled).then_some(trial))
    }
}
