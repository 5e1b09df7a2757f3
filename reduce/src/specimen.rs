//! A case with all that the checker and the interpreter can tell about it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use hlslsmith_hlsl::case::{Case, Expectation, Mismatch, Pipeline};
use hlslsmith_hlsl::numeric::Numeric;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::{self, Checked};
use hlslsmith_hlsl::{bare, check, parse, print};
use hlslsmith_oracle::hlsl::{self as oracle, Trace};

use super::edit::{Draft, Edit};
use super::frame::{self, Frame};
use super::nodes::{self, Nodes};
use super::{Goal, plain, sweep};

/// Below the count at which some devices silently cut loops short.
const SAFE_LOOP_ITERATIONS: u64 = 10_000;
/// Of one loop in one invocation of a program that has no expected values.
const MAX_TRIPS: u64 = 500;

/// Names a node for as long as it survives, which a [`NodeId`] does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lineage(pub u32);

pub(super) struct Specimen {
    pub case: Case,
    pub program: Program,
    pub checked: Checked,
    /// `None` if the original is well typed and no more.
    pub trace: Option<Trace>,
    /// What the judge saw, once it has been asked.
    pub mismatches: Vec<Mismatch>,
    pub frame: Frame,
    lineages: Vec<Lineage>,
    next_lineage: u32,
    subtree_ends: Vec<NodeId>,
    useless: OnceCell<HashSet<Lineage>>,
    /// What a candidate may spend, so that one with an endless loop is soon given up.
    budget: oracle::Options,
    /// Whether the original's loops end, as far as it is defined. A candidate's must then end too.
    must_end: bool,
}

fn is_endless(checked: &Checked, pipeline: &Pipeline) -> bool {
    let options = oracle::Options { max_trips: MAX_TRIPS, ..oracle::Options::default() };
    match oracle::evaluate(checked, pipeline, &options).outcome {
        Err(oracle::Stop::Undefined(faults)) => {
            faults.iter().any(|it| it.reason == oracle::Reason::EndlessLoop)
        }
        Err(stop) => stop == oracle::Stop::OverBudget,
        Ok(_) => false,
    }
}

impl Specimen {
    /// The error says why the case cannot be reduced as a tree.
    pub fn read(case: &Case, goal: Goal) -> Result<Self, String> {
        let program = hlslsmith_harness::preprocessor::parse(&case.source, &case.flags.defines())
            .map_err(|e| e.to_string())?;
        let checked = check(&program, case.flags.dialect()).map_err(|e| e.to_string())?;
        if !checked.has_entry(&case.pipeline.entry) {
            return Err("the entry point is missing".into());
        }
        let mut pipeline = case.pipeline.clone();
        if case.is_compile_only() {
            // Edits find the frame's buffers, and the bindings that are free, in the pipeline.
            let buffers =
                bare::pipeline_of(&checked, &pipeline.entry, 0).map_err(|e| e.to_string())?;
            pipeline.resources = buffers.resources;
        }
        let mut budget =
            oracle::Options { trace: oracle::Tracing::Full, ..oracle::Options::default() };
        if goal == Goal::Execution {
            budget.max_steps = oracle::Options::for_a_file().max_steps;
        }
        let evaluation = oracle::evaluate(&checked, &pipeline, &budget);
        budget.max_steps = 2 * evaluation.steps + SAFE_LOOP_ITERATIONS;
        budget.max_loop_iterations = evaluation.loop_iterations.max(SAFE_LOOP_ITERATIONS);
        let mut case = Case::new(print(&program), case.flags.clone(), pipeline);
        let trace = match evaluation.outcome {
            Ok(_) if case.is_compile_only() => None,
            Ok(outputs) => {
                case.expectation = Expectation::exact(&case.pipeline, &outputs);
                evaluation.trace
            }
            Err(stop) if goal == Goal::Execution => return Err(stop.to_string()),
            Err(_) => None,
        };
        let must_end = trace.is_some() || !is_endless(&checked, &case.pipeline);
        Ok(Self { must_end, ..Self::new(case, program, checked, trace, budget) })
    }

    /// As it is to be kept. An edit of an element's type leaves the buffer's stride as it was.
    pub fn into_case(mut self) -> Case {
        self.case.fit_strides(&self.checked);
        self.case
    }

    fn new(
        case: Case,
        program: Program,
        checked: Checked,
        trace: Option<Trace>,
        budget: oracle::Options,
    ) -> Self {
        let subtree_ends = nodes::subtree_ends(&program);
        let count = subtree_ends.len() as u32;
        let mut specimen = Self {
            case,
            program,
            checked,
            trace,
            mismatches: Vec::new(),
            frame: Frame::default(),
            lineages: (0..count).map(Lineage).collect(),
            next_lineage: count,
            subtree_ends,
            useless: OnceCell::new(),
            budget,
            must_end: true,
        };
        specimen.frame = Frame::of(&specimen);
        specimen
    }

    pub fn draft(&self) -> Draft {
        Draft { program: self.program.clone(), pipeline: self.case.pipeline.clone() }
    }

    /// The result of some edits, if it is as valid as this is.
    pub fn edited(&self, edits: &[&Edit]) -> Option<Self> {
        self.typed(edits)?.evaluated(self.trace.is_some())
    }

    /// The same, less whatever the edits have made useless.
    pub fn edited_and_swept(&self, edits: &[&Edit]) -> Option<Self> {
        let edited = self.typed(edits)?;
        self.sweep(&edited).unwrap_or(edited).evaluated(self.trace.is_some())
    }

    /// `None` if there is nothing to sweep, or if the sweep broke the program.
    fn sweep(&self, edited: &Self) -> Option<Self> {
        // What is useless already is there because the fault needs it.
        let spared = self.useless.get_or_init(|| {
            let outer = sweep::useless(self, &|_| false);
            // A function that is spared has useless statements of its own.
            let inner = sweep::useless(self, &|id| outer.contains(&id));
            outer.into_iter().chain(inner).map(|id| self.lineage(id)).collect()
        });
        let useless = sweep::useless(edited, &|id| spared.contains(&edited.lineage(id)));
        if useless.is_empty() { None } else { edited.typed(&[&sweep::edit(useless)]) }
    }

    /// The operations and statements other than plain values and their way to the output.
    pub fn size(&self) -> usize {
        let all = self.nodes();
        let stores = all.stmts.iter().filter(|stmt| self.is_store(stmt)).count();
        let is_scalar = |expr: &Expr| self.numeric(expr.node).is_some_and(plain::is_scalar);
        let is_operation = |expr: &&&Expr| match &expr.kind {
            ExprKind::Cast { operand, .. } if is_scalar(expr) && is_scalar(operand) => false,
            _ => !self.is_plain(expr) && !nodes::is_place(expr),
        };
        let operations = all.exprs.iter().filter(is_operation).count();
        (all.declarations.len() + all.stmts.len() + operations).saturating_sub(2 * stores)
    }

    /// The size after an edit and a sweep, found without running the program.
    pub fn size_after(&self, edit: &Edit) -> Option<usize> {
        let edited = self.typed(&[edit])?;
        Some(self.sweep(&edited).unwrap_or(edited).size())
    }

    /// As many of `edits` as `attempt` accepts together, and what it made of them.
    pub fn most_of<'e>(
        edits: &[&'e Edit],
        attempt: &dyn Fn(&[&Edit]) -> Option<Self>,
    ) -> (Vec<&'e Edit>, Option<Self>) {
        let (mut accepted, mut result) = (Vec::new(), None);
        let mut pending = vec![edits];
        while let Some(group) = pending.pop() {
            if let Some(specimen) = attempt(&[&accepted, group].concat()) {
                accepted.extend(group);
                result = Some(specimen);
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                pending.extend([second, first]);
            }
        }
        (accepted, result)
    }

    fn typed(&self, edits: &[&Edit]) -> Option<Self> {
        let mut draft = self.draft();
        draft.apply(edits.iter().flat_map(|edit| &edit.changes));
        self.frame.allocate(&mut draft);
        let Draft { mut program, mut pipeline } = draft;
        let old_ids = nodes::ids(|ids| ids.program(&program));
        program.renumber();
        let checked = check(&program, self.checked.dialect).ok()?;
        checked.has_entry(&pipeline.entry).then_some(())?;
        frame::drop_unused_buffers(&checked, &mut pipeline);
        let case = Case::new(String::new(), self.case.flags.clone(), pipeline);
        let mut child = Self::new(case, program, checked, None, self.budget);
        child.must_end = self.must_end;
        child.inherit(self, &old_ids);
        Some(child)
    }

    /// New nodes all have id 0, and copies share an id: only its first bearer inherits.
    fn inherit(&mut self, parent: &Self, old_ids: &[NodeId]) {
        let mut unclaimed: Vec<_> = parent.lineages.iter().copied().map(Some).collect();
        self.next_lineage = parent.next_lineage;
        for (lineage, old) in self.lineages.iter_mut().zip(old_ids) {
            *lineage = unclaimed[old.0 as usize].take().unwrap_or_else(|| {
                self.next_lineage += 1;
                Lineage(self.next_lineage)
            });
        }
    }

    fn evaluated(mut self, must_be_defined: bool) -> Option<Self> {
        if must_be_defined {
            let evaluation = oracle::evaluate(&self.checked, &self.case.pipeline, &self.budget);
            let outputs = evaluation.outcome.ok()?;
            self.case.expectation = Expectation::exact(&self.case.pipeline, &outputs);
            self.trace = evaluation.trace;
        } else if self.must_end && is_endless(&self.checked, &self.case.pipeline) {
            return None;
        }
        self.case.source = print(&self.program);
        // Compilers get the text and the interpreter got the tree, so the two must be one program.
        (parse(&self.case.source).ok()? == self.program).then_some(self)
    }

    pub fn nodes(&self) -> Nodes<'_> {
        Nodes::of(|all| all.program(&self.program))
    }

    pub fn lineage(&self, id: NodeId) -> Lineage {
        self.lineages[id.0 as usize]
    }

    /// A node and its descendants.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self.subtree_ends[id.0 as usize]
    }

    /// A hull shader has two.
    pub fn is_entry(&self, function: &Function) -> bool {
        let entry = self.checked.stage_entry(&self.case.pipeline.entry);
        let patch_function = entry.and_then(|it| it.patch_function);
        function.name.name == self.case.pipeline.entry
            || patch_function.is_some_and(|it| self.checked[it].name == function.name.name)
    }

    pub fn is_empty(&self) -> bool {
        matches!(&self.program.declarations[..], [Declaration::Function(entry)]
            if entry.parameters.is_empty() && entry.body.iter().all(Vec::is_empty))
    }

    /// False for everything if there is no trace.
    pub fn reached(&self, node: Node) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.reached(node.id))
    }

    pub fn type_of(&self, node: Node) -> Option<&typed::Type> {
        self.checked.type_of(node.id)
    }

    pub fn numeric(&self, node: Node) -> Option<Numeric> {
        self.type_of(node)?.numeric()
    }

    /// The declaration of `a` in `a.b[i]`.
    pub fn variable_of(&self, place: &Expr) -> Option<NodeId> {
        self.checked.declaration_of(nodes::root(place).node.id)
    }

    /// The names, members and calls that refer to a declaration.
    pub fn uses<'a>(&self, all: &Nodes<'a>, declaration: Node) -> Vec<&'a Expr> {
        let refers =
            |expr: &&Expr| self.checked.declaration_of(expr.node.id) == Some(declaration.id);
        all.exprs.iter().copied().filter(refers).collect()
    }

    /// The innermost statement that holds an expression.
    pub fn statement_around<'a>(&self, all: &Nodes<'a>, expr: &Expr) -> Option<&'a Stmt> {
        all.stmts.iter().copied().rfind(|stmt| self.subtree(stmt.node.id).contains(&expr.node.id))
    }

    /// The variables and buffers that are written after their initialisation.
    pub fn written(&self, all: &Nodes) -> HashSet<NodeId> {
        let targets = all.exprs.iter().flat_map(|expr| self.targets(all, expr));
        targets.filter_map(|target| self.variable_of(target)).collect()
    }

    pub fn callee<'a>(&self, all: &Nodes<'a>, call: &Expr) -> Option<&'a Function> {
        let declaration = self.checked.declaration_of(call.node.id)?;
        all.functions.iter().copied().find(|function| function.node.id == declaration)
    }

    /// The operands that an expression itself writes.
    pub fn targets<'a>(&self, all: &Nodes, expr: &'a Expr) -> Vec<&'a Expr> {
        match &expr.kind {
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => vec![target],
            ExprKind::Call { function, arguments } if function.name.starts_with("Interlocked") => {
                arguments.iter().take(1).collect()
            }
            ExprKind::Call { arguments, .. } | ExprKind::MethodCall { arguments, .. } => {
                let parameters = self.callee(all, expr).into_iter().flat_map(|f| &f.parameters);
                let outputs = parameters.zip(arguments).filter(|pair| nodes::is_output(pair.0));
                outputs.map(|(_, argument)| argument).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a statement writes a buffer: an assignment, a `Store` or an atomic.
    pub fn is_store(&self, stmt: &Stmt) -> bool {
        let StmtKind::Expr(expr) = &stmt.kind else { return false };
        let writes = match &expr.kind {
            ExprKind::Call { function: path, .. } | ExprKind::MethodCall { method: path, .. } => {
                path.name.starts_with("Store") || path.name.starts_with("Interlocked")
            }
            other => matches!(other, ExprKind::Assign { .. }),
        };
        let is_in_buffer = |place: &&Expr| {
            let ty = self.type_of(nodes::root(place).node);
            matches!(ty.map(typed::Type::innermost), Some(typed::Type::Resource(_)))
        };
        writes && nodes::operands(expr).first().is_some_and(is_in_buffer)
    }
}
