//! The compilers and devices that a command uses, and the ways to put a test case through them.

use std::slice;

use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::device::Device;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_hlsl::case::Case;

use crate::baseline::Baseline;
use crate::compile::{compile, shader};
use crate::devices::{Devices, Drivers};
use crate::effort::Effort;
use crate::locate::{EarlierStages, locate};
use crate::test_case::TestCase;
use crate::trial::Trial;
use crate::witness::Witnesses;
use crate::{Result, blame, flaky};

pub struct Runner {
    pub toolchain: Toolchain,
    /// With one, only what differs between its two builds is a finding.
    pub baseline: Option<Baseline>,
    shows_cpu: bool,
    witnesses: Witnesses,
}

impl Runner {
    pub fn open(options: &toolchain::Options) -> std::result::Result<Self, toolchain::Error> {
        let toolchain = Toolchain::open(options)?;
        let witnesses = Witnesses::besides(&toolchain, options);
        Ok(Self { toolchain, baseline: None, shows_cpu: options.has_cpu(), witnesses })
    }

    pub fn devices(&self) -> Devices<'_> {
        let Toolchain { devices, translator, validator, .. } = &self.toolchain;
        let translation = translator.as_ref().map(|translator| (translator, validator));
        Devices { drivers: devices, shows_cpu: self.shows_cpu, translation }
    }

    pub fn compiler(&self, name: &str) -> Option<&Compiler> {
        self.toolchain.compilers.iter().find(|compiler| compiler.name() == name)
    }

    /// The old and the new, if there is a baseline.
    pub fn builds(&self) -> Option<[&Compiler; 2]> {
        let Baseline { old, new } = self.baseline.as_ref()?;
        Some([self.compiler(old)?, self.compiler(new)?])
    }

    pub fn driver(&self, name: &str) -> Option<&Device> {
        self.toolchain.devices.iter().find(|device| device.name() == name)
    }

    /// Compiles and validates. The trial has no observation if that gave a valid artifact.
    pub fn compile(&self, compiler: &Compiler, case: &Case, effort: Effort) -> Result<Trial> {
        compile(&self.toolchain, compiler, case, compiler.last_stage(), effort)
    }

    /// One compiler, the interpreter and `drivers`, with blame as far as that can tell.
    pub fn trial(
        &self,
        compiler: &Compiler,
        test: &TestCase,
        drivers: Drivers,
        earlier_stages: EarlierStages,
        effort: Effort,
    ) -> Result<Trial> {
        let mut trial = self.compile(compiler, &test.case, effort)?;
        self.devices().execute(&mut trial, test, drivers, effort)?;
        self.locate(compiler, &mut trial, test, earlier_stages, effort)?;
        blame::assign(slice::from_mut(&mut trial), test);
        Ok(trial)
    }

    /// Judges the artifacts before the one that `trial` has run.
    pub fn locate(
        &self,
        compiler: &Compiler,
        trial: &mut Trial,
        test: &TestCase,
        earlier_stages: EarlierStages,
        effort: Effort,
    ) -> Result<()> {
        locate(&self.toolchain, compiler, trial, test, earlier_stages, effort)
    }

    /// Every compiler, artifact and device. A fault counts only if it shows again in fresh processes.
    pub fn examine(&self, test: &TestCase) -> Result<Vec<Trial>> {
        let trial = |compiler| self.confirmed_trial(compiler, test);
        let mut trials = self.toolchain.compilers.iter().map(trial).collect::<Result<Vec<_>>>()?;
        self.settle_blame(&mut trials, test)?;
        Ok(trials)
    }

    /// Gives the final blame, for which compilers that were not chosen may have to be asked.
    pub fn settle_blame(&self, trials: &mut [Trial], test: &TestCase) -> Result<()> {
        let witnesses = self.witnesses.ask(&self.toolchain, trials, test)?;
        blame::settle(trials, &witnesses, test);
        Ok(())
    }

    fn confirmed_trial(&self, compiler: &Compiler, test: &TestCase) -> Result<Trial> {
        let unsupported = |reason| {
            let mut trial = Trial::new(compiler.into());
            trial.give_up(reason);
            Ok(trial)
        };
        if let Some(reason) = self.devices().rule_out(&compiler.into(), &test.case) {
            return unsupported(reason);
        }
        let quick =
            self.trial(compiler, test, Drivers::All, EarlierStages::Always, Effort::Quick)?;
        if quick.faults().next().is_none() {
            return Ok(quick);
        }
        if quick.faults().any(|seen| seen.run.verdict.needs_execution())
            && let Some(warning) = compiler.silent_truncation(&shader(&test.case))?
        {
            return unsupported(format!("the stand-in hlsl.h lacks an overload: {warning}"));
        }
        let thorough =
            || self.trial(compiler, test, Drivers::All, EarlierStages::Always, Effort::Thorough);
        let failing =
            flaky::ever(|| Ok(Some(thorough()?).filter(|trial| trial.faults().next().is_some())))?;
        failing.map_or_else(thorough, Ok)
    }
}
