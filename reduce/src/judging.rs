//! The only way to the judge: it counts, remembers, retries and stops.

use std::collections::HashMap;
use std::thread;

use hlslsmith_hlsl::case::{Case, Flags, Mismatch, Pipeline, ShaderStage};

use super::{Error, Goal, Judge, Judgement, Options};

type Key = (String, Flags, Option<Pipeline>);

pub(super) struct Judging<'a> {
    pub goal: Goal,
    judge: Judge<'a>,
    pub options: &'a Options<'a>,
    answers: HashMap<Key, Judgement>,
    compiles: usize,
    cut_short: bool,
    /// How many of the allowed compiles are held back for later.
    pub reserve: usize,
}

impl<'a> Judging<'a> {
    pub fn new(goal: Goal, judge: Judge<'a>, options: &'a Options<'a>) -> Self {
        Self {
            goal,
            judge,
            options,
            answers: HashMap::new(),
            compiles: 0,
            cut_short: false,
            reserve: 0,
        }
    }

    pub fn compiles(&self) -> usize {
        self.compiles
    }

    pub fn was_cut_short(&self) -> bool {
        self.cut_short
    }

    pub fn width(&self) -> usize {
        self.options.width.max(1)
    }

    pub fn must_stop(&mut self) -> bool {
        let is_spent = self.compiles + self.reserve >= self.options.max_compiles;
        let stops = is_spent || (self.options.should_stop)();
        self.cut_short |= stops;
        stops
    }

    pub fn judge(&mut self, case: &Case) -> Judgement {
        self.learn(&[case]);
        self.answers[&self.key(case)].clone()
    }

    /// A fault that needs no code is one of the set-up.
    pub fn rule_out_empty_shader(&mut self, case: &Case) -> Result<(), Error> {
        let source = match (case.flags.stage(), &case.pipeline.entry) {
            (ShaderStage::Library, _) => String::new(),
            (ShaderStage::Compute, entry) => {
                format!("[numthreads(1, 1, 1)]\nvoid {entry}() {{}}\n")
            }
            (_, entry) => format!("void {entry}() {{}}\n"),
        };
        match self.judge(&Case::new(source, case.flags.clone(), case.pipeline.clone())) {
            Judgement::Same(_) => Err(Error::EmptyShaderFails),
            _ => Ok(()),
        }
    }

    /// Judges all at once, and gives the position and mismatches of the first that has the fault.
    pub fn first_failing(&mut self, cases: &[&Case]) -> Option<(usize, Vec<Mismatch>)> {
        self.learn(cases);
        cases.iter().enumerate().find_map(|(index, case)| match &self.answers[&self.key(case)] {
            Judgement::Same(mismatches) => {
                (self.options.on_improvement)(case);
                Some((index, mismatches.clone()))
            }
            _ => None,
        })
    }

    fn key(&self, case: &Case) -> Key {
        (
            case.source.clone(),
            case.flags.clone(),
            (self.goal == Goal::Execution).then(|| case.pipeline.clone()),
        )
    }

    fn learn(&mut self, cases: &[&Case]) {
        let mut unknown = cases.to_vec();
        unknown.retain(|case| !self.answers.contains_key(&self.key(case)));
        let Some((first, rest)) = unknown.split_first() else { return };
        let this = &*self;
        let answers: Vec<_> = thread::scope(|scope| {
            let rest: Vec<_> = rest.iter().map(|case| scope.spawn(|| this.ask(case))).collect();
            let rest = rest.into_iter().map(|asking| asking.join().expect("the judge panicked"));
            [this.ask(first)].into_iter().chain(rest).collect()
        });
        for (case, (judgement, compiles)) in unknown.iter().zip(answers) {
            self.compiles += compiles;
            self.answers.insert(self.key(case), judgement);
        }
    }

    /// A case passes only if it passes every time. Also returns the number of tries taken.
    fn ask(&self, case: &Case) -> (Judgement, usize) {
        let tries = self.options.tries.max(1) as usize;
        let mut worst = Judgement::Passes;
        for taken in 1..=tries {
            match (self.judge)(case) {
                same @ Judgement::Same(_) => return (same, taken),
                Judgement::Other => worst = Judgement::Other,
                Judgement::Passes => {}
            }
        }
        (worst, tries)
    }
}
