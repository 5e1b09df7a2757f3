//! Reduces a program that parses and that our checker refuses. There are no types to go by, only
//! the tree and its names.
//!
//! Candidates come smallest first. Most of them pass, which is quick, and the first that fails is
//! taken, so that a hang is paid for once or twice.

use hlslsmith_harness::preprocessor::parse;
use hlslsmith_hlsl::case::{Case, ShaderStage};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::{check, print};

use super::edit::{Change, Draft};
use super::judging::Judging;
use super::nodes::{self, Nodes};
use super::passes::names::Renamer;
use super::specimen::Specimen;
use super::{Error, Goal, Judgement, sweep, untyped};

pub(super) enum Reduced {
    /// The fault does not need what the checker refuses, and this is the case without it.
    Mended(Box<Specimen>),
    IllFormed(Box<Case>),
}

/// `None` if the program is not of that kind, or if its tree does not have the fault.
pub(super) fn reduce(case: &Case, judging: &mut Judging) -> Result<Option<Reduced>, Error> {
    let Ok(program) = parse(&case.source, &case.flags.defines()) else { return Ok(None) };
    let refusal = check(&program, case.flags.dialect()).err();
    let whole = Draft { program, pipeline: case.pipeline.clone() };
    let mut search = Search { original: case, judging };
    let is_unread = || Specimen::read(case, Goal::Compilation).is_err();
    let refusal = match refusal {
        Some(refusal) if refusal.is_invalid() && case.flags.stage() == ShaderStage::Compute => {
            refusal
        }
        _ if is_unread() => return search.beyond_the_checker(whole),
        _ => return Ok(None),
    };
    let culprit = refusal.span.and_then(|span| innermost(&whole.program, span));
    let mut best = culprit.and_then(|it| search.first_failing(plainer(alone(&whole, it))));
    if best.is_none() {
        let mended = culprit.map(|it| search.case(&changed(&whole, &[Change::Remove(it)])));
        if let Some(Ok(specimen)) = mended.map(|it| Specimen::read(&it, Goal::Compilation))
            && matches!(search.judging.judge(&specimen.case), Judgement::Same(_))
        {
            return Ok(Some(Reduced::Mended(Box::new(specimen))));
        }
        best = search.first_failing(vec![whole]).map(|whole| search.shrink(whole));
    }
    let Some(best) = best else { return Ok(None) };
    search.judging.rule_out_empty_shader(case)?;
    Ok(Some(Reduced::IllFormed(Box::new(search.case(&best)))))
}

struct Search<'a, 'b> {
    original: &'a Case,
    judging: &'a mut Judging<'b>,
}

impl Search<'_, '_> {
    fn case(&self, draft: &Draft) -> Case {
        let mut pipeline = draft.pipeline.clone();
        // Which global is bound to which buffer takes the checker to tell.
        if draft.program.declarations.iter().all(|it| matches!(it, Declaration::Function(_))) {
            pipeline.resources.clear();
        }
        Case::new(print(&draft.program), self.original.flags.clone(), pipeline)
    }

    fn first_failing(&mut self, drafts: Vec<Draft>) -> Option<Draft> {
        for mut draft in drafts {
            if self.judging.must_stop() {
                break;
            }
            if self.judging.first_failing(&[&self.case(&draft)]).is_some() {
                draft.program.renumber();
                return Some(draft);
            }
        }
        None
    }

    fn beyond_the_checker(&mut self, whole: Draft) -> Result<Option<Reduced>, Error> {
        let Some(whole) = self.first_failing(vec![whole]) else { return Ok(None) };
        self.judging.rule_out_empty_shader(self.original)?;
        let least = untyped::shrink(whole, self.original, self.judging);
        let case = self.case(&least);
        Ok(Some(match Specimen::read(&case, Goal::Compilation) {
            Ok(specimen) => Reduced::Mended(Box::new(specimen)),
            Err(_) => Reduced::IllFormed(Box::new(case)),
        }))
    }

    /// For a fault that needs more than the refused statement.
    fn shrink(&mut self, mut best: Draft) -> Draft {
        best = untyped::shrink(best, self.original, self.judging);
        self.first_failing(plainer(best.clone())).unwrap_or(best)
    }
}

/// The statement, or else the declaration, that holds `place`.
fn innermost(program: &Program, place: Span) -> Option<NodeId> {
    let all = Nodes::of(|all| all.program(program));
    let holds = |node: &Node| node.span.is_some_and(|it| it.range().contains(&place.range().start));
    let stmt = all.stmts.iter().map(|stmt| stmt.node).rfind(holds);
    let declaration = || all.declarations.iter().map(|it| nodes::node_and_name(it).0).rfind(holds);
    stmt.or_else(declaration).map(|node| node.id)
}

fn changed(draft: &Draft, changes: &[Change]) -> Draft {
    let mut draft = draft.clone();
    draft.apply(changes);
    draft
}

/// The program with no statement but `culprit` and the declarations that it mentions.
fn alone(whole: &Draft, culprit: NodeId) -> Draft {
    let all = Nodes::of(|all| all.program(&whole.program));
    let mut changes = Vec::new();
    for function in &all.functions {
        let stmts = Nodes::of(|all| all.function(function)).stmts;
        let mut body = Block::new();
        for stmt in stmts.into_iter().rev() {
            let is_mentioned = |name| Nodes::in_block(&body).mentions().contains(name);
            match &stmt.kind {
                _ if stmt.node.id == culprit => body.insert(0, stmt.clone()),
                StmtKind::Variable(local) if is_mentioned(&*local.name.name) => {
                    body.insert(0, Variable::new(local.ty.clone(), &local.name.name, None).into());
                }
                _ => {}
            }
        }
        if !body.is_empty() || function.name.name == whole.pipeline.entry {
            let mut bare = Function { body: Some(body), ..(*function).clone() };
            let sizes = bare.attributes.iter_mut().filter(|it| it.name == "numthreads");
            sizes.for_each(|size| size.arguments = vec![Expr::count(1); 3]);
            changes.push(Change::Function(function.node.id, Box::new(bare)));
        }
    }
    let mut draft = changed(whole, &changes);
    draft.pipeline.group_count = draft.pipeline.group_count.map(|count| count.min(1));
    let holders: Vec<_> = (whole.program.declarations.iter())
        .filter(|it| nodes::ids(|ids| ids.declaration(it)).contains(&culprit))
        .map(|it| nodes::identify(it).0)
        .collect();
    sweep::drop_unmentioned(&mut draft, &|id| holders.contains(&id));
    draft
}

/// The program with each choice of simplifications to its variables, the most thorough first.
fn plainer(mut draft: Draft) -> Vec<Draft> {
    let all = Nodes::of(|all| all.program(&draft.program));
    let names: Vec<_> = all.variables.iter().map(|it| it.name.name.clone()).collect();
    Renamer::new(names.iter().map(|name| (&**name, "abcdepqrxyz"))).program(&mut draft.program);
    let steps: [fn(&mut Variable); 4] = [of_words, without_initialiser, first_row, one_row];
    let mut choices: Vec<u32> = (0..1 << steps.len()).collect();
    choices.sort_by_key(|choice| choice.count_zeros());
    let simplified = |choice: u32| {
        let mut draft = draft.clone();
        for (_, &step) in steps.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1) {
            EachLocal(step).program(&mut draft.program);
        }
        draft
    };
    choices.into_iter().map(simplified).collect()
}

struct EachLocal(fn(&mut Variable));

impl VisitMut<'_> for EachLocal {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Variable(local) => self.0(local),
            _ => self.walk_stmt(stmt),
        }
    }
}

fn of_words(variable: &mut Variable) {
    let mut ty = &mut variable.ty;
    while let Type::Array { element, .. } = ty {
        ty = element;
    }
    *ty = Scalar::Uint.into();
}

fn without_initialiser(variable: &mut Variable) {
    variable.initializer = None;
}

/// `T a[3][n] = {x, y, z}` becomes `T a[n] = x`.
fn first_row(variable: &mut Variable) {
    if let Type::Array { element, .. } = &variable.ty
        && matches!(**element, Type::Array { .. })
    {
        variable.ty = (**element).clone();
        if let Some(Expr { kind: ExprKind::List(rows), .. }) = &variable.initializer {
            variable.initializer = rows.first().cloned();
        }
    }
}

/// `T a[3] = {x, y, z}` becomes `T a[1] = {x}`.
fn one_row(variable: &mut Variable) {
    if let Type::Array { length: Some(length), .. } = &mut variable.ty
        && nodes::integer(length).is_some_and(|length| length > 1)
    {
        **length = Expr::count(1);
        if let Some(Expr { kind: ExprKind::List(rows), .. }) = &mut variable.initializer {
            rows.truncate(1);
        }
    }
}
