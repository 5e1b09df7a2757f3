//! The state of one program under construction, and the rules that every production obeys.
//!
//! A production returns `None` when it cannot be built here or would use a banned feature. What it
//! had done is then undone, and another production is tried in its place.

use std::cell::Cell;

use hlslsmith_hlsl::feature::rules::{self, Nesting, Region};
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Subject};
use hlslsmith_hlsl::syntax::{Declaration, Expr, Stmt};
use strum::IntoEnumIterator;

use crate::choices::Choices;
use crate::expr::{Family, Subexpression};
use crate::frame::Frame;
use crate::goal::Goal;
use crate::helper::{Helper, Returned};
use crate::inputs::Domain;
use crate::mask::Rules;
use crate::memory::Storage;
use crate::profile::Switch;
use crate::types::{NamedType, Palette};
use crate::variables::Binding;

/// How many productions one program may try. It bounds the time taken under any bans.
pub const FUEL: u32 = 12_000;

pub struct Generator<'a> {
    pub choices: Choices<'a>,
    pub rules: Rules,
    pub palette: Palette,
    pub function: FunctionState,
    pub ledger: Ledger,
    /// The variables in scope, and those of the functions whose generation is suspended.
    pub variables: Vec<Binding>,
    pub types: Vec<NamedType>,
    pub helpers: Vec<Helper>,
    /// What comes before `main`, and what comes after it.
    pub declarations: Vec<Declaration>,
    pub late_declarations: Vec<Declaration>,
    /// The words that each invocation reads from `In`.
    pub inputs: Vec<Domain>,
    /// The resources besides `In` and `Out`.
    pub buffers: Vec<Storage>,
    /// The numbers that literals have had, to which later ones are related.
    pub constants: Vec<i128>,
    pub subexpressions: Vec<Subexpression>,
    /// A bit for each wanted pattern that some construct so far has matched.
    pub met: Cell<u64>,
    pub frame: Frame,
    pub fuel: u32,
}

/// What a helper does not share with its caller.
#[derive(Clone, Default)]
pub struct FunctionState {
    pub nesting: Nesting,
    /// How often the current statement can run in one invocation.
    pub repeats: u32,
    /// Where this function's own variables begin.
    pub first_variable: usize,
    /// How many calls away from `main` it is.
    pub call_depth: u32,
    /// What a `return` gives, in a helper that has a result.
    pub result: Option<Returned>,
    pub is_exported: bool,
    /// The parameter of a template, and the type that its one instance has.
    pub generic: Option<NamedType>,
    /// It writes nothing that its caller can see, so a call of it may stand in any expression.
    pub is_pure: bool,
    pub sees_globals: bool,
    /// The variable that expressions should read if they can.
    pub favourite: Option<usize>,
    /// An operand with a side effect, waiting for a place in the current statement.
    pub effect: Option<(Expr, Goal)>,
    /// Expressions are made of literals alone.
    pub is_folding: bool,
    /// An index is being built, which holds no run-time index of its own.
    pub is_indexing: bool,
    /// The operators that the current statement keeps to.
    pub family: Option<Family>,
    /// The variable into which each block folds its number.
    pub path: Option<usize>,
    /// It is called from within a switch.
    pub is_under_switch: bool,
}

/// The running totals of a program.
#[derive(Clone, Copy, Default)]
pub struct Ledger {
    /// A bit for each variable whose latest value nothing has used yet.
    pub unread: u128,
    /// A bit for each variable that has been assigned to.
    pub written: u128,
    /// A bit for each variable that the current statement must leave alone.
    pub reserved: u128,
    pub last_read: Option<usize>,
    /// How many of the first variables every function can see.
    pub globals: usize,
    pub names: u32,
    pub lines: u32,
    /// The most that one invocation can run.
    pub iterations: u32,
    /// The words that each invocation writes to `Out`.
    pub outputs: u32,
    pub shared_components: usize,
    pub main_may_return: bool,
    /// How many wave operations stand where lanes may have diverged.
    pub divergent_waves: u32,
}

/// One row of a table: a way to build an `Output` for a `Request`.
pub struct Production<Request, Output> {
    pub weight: u32,
    /// All must be on.
    pub switches: &'static [Switch],
    pub build: fn(&mut Generator, Request) -> Option<Output>,
}

/// `weight [if Switch] => function` for each row.
macro_rules! productions {
    ($($weight:literal $(if $switch:ident)? => $build:expr,)+) => {
        &[$($crate::generator::Production {
            weight: $weight,
            switches: &[$($crate::profile::Switch::$switch)?],
            build: $build,
        },)+]
    };
}
pub(crate) use productions;

/// For use with `?`.
pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<'a> Generator<'a> {
    pub fn new(mut choices: Choices<'a>, rules: Rules) -> Self {
        choices.begin_section();
        Self {
            frame: Frame::choose(&mut choices, &rules),
            palette: Palette::choose(&mut choices, &rules),
            choices,
            rules,
            function: FunctionState { repeats: 1, sees_globals: true, ..Default::default() },
            ledger: Ledger::default(),
            variables: Vec::new(),
            types: Vec::new(),
            helpers: Vec::new(),
            declarations: Vec::new(),
            late_declarations: Vec::new(),
            inputs: Vec::new(),
            buffers: Vec::new(),
            constants: Vec::new(),
            subexpressions: Vec::new(),
            met: Cell::new(0),
            fuel: FUEL,
        }
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        self.rules.is_on(switch)
    }

    pub fn needs(&self, switch: Switch) -> Option<()> {
        require(self.is_on(switch))
    }

    /// Whether the switch is on and, with this chance, takes effect here.
    pub fn sometimes(&mut self, switch: Switch, chance: u32) -> bool {
        self.choices.percent(chance) && self.is_on(switch)
    }

    /// The one ban check, for a construct at the current point of the program.
    pub fn permit(&self, construct: Construct, subject: impl Into<Subject>) -> Option<()> {
        self.permit_feature(Feature::new(construct, subject, self.function.nesting.context()))
    }

    /// The same check, for a declaration that will stand outside the current function.
    pub fn permit_global(&self, construct: Construct, subject: impl Into<Subject>) -> Option<()> {
        self.permit_feature(Feature::new(construct, subject, Context::Straight))
    }

    /// The same check, for what a finished loop or switch counts as besides its kind.
    pub fn permit_traits(&self, stmt: &Stmt) -> Option<()> {
        self.permit_all(rules::traits(stmt), Subject::NONE)
    }

    fn permit_feature(&self, feature: Feature) -> Option<()> {
        let least_model = feature.construct.least_shader_model(feature.element);
        require(least_model <= self.frame.shader_model && self.rules.allows(feature))?;
        for (position, pattern) in self.rules.wanted.iter().enumerate() {
            self.met.set(self.met.get() | u64::from(pattern.matches(feature)) << position);
        }
        Some(())
    }

    /// The same check, for an expression that will be repeated wherever it is needed.
    pub fn permit_anywhere(&self, construct: Construct, subject: impl Into<Subject>) -> Option<()> {
        let subject = subject.into();
        require(Context::iter().all(|it| self.rules.allows(Feature::new(construct, subject, it))))
    }

    pub fn permit_all(&self, constructs: Vec<Construct>, subject: Subject) -> Option<()> {
        constructs.into_iter().try_for_each(|construct| self.permit(construct, subject))
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.ledger.names += 1;
        format!("{prefix}{}", self.ledger.names)
    }

    /// Runs `build`, and undoes what it did if it fails.
    pub fn attempt<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.fuel = self.fuel.saturating_sub(1);
        let (ledger, function) = (self.ledger, self.function.clone());
        let (variables, types, helpers) =
            (self.variables.len(), self.types.len(), self.helpers.len());
        let (early, late) = (self.declarations.len(), self.late_declarations.len());
        let (inputs, buffers) = (self.inputs.len(), self.buffers.len());
        let (subexpressions, met) = (self.subexpressions.len(), self.met.get());
        let built = build(self);
        if built.is_none() {
            (self.ledger, self.function) = (ledger, function);
            self.variables.truncate(variables);
            self.types.truncate(types);
            self.helpers.truncate(helpers);
            self.declarations.truncate(early);
            self.late_declarations.truncate(late);
            self.inputs.truncate(inputs);
            self.buffers.truncate(buffers);
            self.subexpressions.truncate(subexpressions);
            self.met.set(met);
        }
        built
    }

    /// Whether `build` would succeed. It leaves no trace.
    pub fn could<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        let mut succeeded = false;
        self.attempt(|g| {
            succeeded = build(g).is_some();
            None::<()>
        });
        succeeded
    }

    /// The first of up to `tries` attempts that succeeds.
    pub fn retry<T>(&mut self, tries: u32, build: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        (0..if self.fuel == 0 { 1 } else { tries }).find_map(|_| self.attempt(&build))
    }

    /// Tries positions in a random order, the heavier ones sooner, until `build` succeeds.
    pub fn first_success<T>(
        &mut self,
        mut weights: Vec<u32>,
        mut build: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<T> {
        loop {
            let position = self.choices.weighted(&weights)?;
            if let Some(built) = self.attempt(|g| build(g, position)) {
                return Some(built);
            }
            weights[position] = 0;
        }
    }

    pub fn produce<Request: Copy, Output>(
        &mut self,
        table: &[Production<Request, Output>],
        request: Request,
    ) -> Option<Output> {
        let is_on = |row: &Production<_, _>| row.switches.iter().all(|&switch| self.is_on(switch));
        let weights = table.iter().map(|row| if is_on(row) { row.weight } else { 0 }).collect();
        self.first_success(weights, |g, position| (table[position].build)(g, request))
    }

    /// Runs `build` inside a branch or loop, whose variables end with it.
    pub fn within<T>(
        &mut self,
        region: Region,
        build: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (variables, repeats) = (self.variables.len(), self.function.repeats);
        self.function.nesting.0.push(region);
        let built = build(self)?;
        self.function.nesting.0.pop();
        self.function.repeats = repeats;
        self.variables.truncate(variables);
        Some(built)
    }
}
