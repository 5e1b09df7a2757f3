//! Reduces a program that may well be valid, and has something that our checker lacks, such as a
//! texture. Its tree and its names say which cuts are worth a compile, and the judge the rest.

use std::collections::HashSet;

use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::print;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;

use super::edit::{Change, Draft};
use super::judging::Judging;
use super::nodes::{self, Nodes};
use super::sweep;

type Cut = Vec<Change>;

/// In the order of most code removed for each compile.
const PASSES: [fn(&Nodes) -> Vec<Cut>; 7] =
    [bodies, statements, values, blocks, declarations, parameters, operands];

/// The least that `whole`, which has the fault, can be cut down to.
pub(super) fn shrink(whole: Draft, original: &Case, judging: &mut Judging) -> Draft {
    let mut best = whole;
    loop {
        let before = size(&best);
        let sweep_alone: fn(&Nodes) -> Vec<Cut> = |_| vec![Vec::new()];
        for pass in [sweep_alone].into_iter().chain(PASSES) {
            let mut next = 0;
            while let Some((tried, smaller)) = first_success(&best, pass, next, original, judging) {
                (next, best) = (tried, smaller);
            }
        }
        if size(&best) == before {
            return best;
        }
    }
}

/// The place of the first cut from `start` on that keeps the fault, and what it leaves.
fn first_success(
    best: &Draft,
    pass: fn(&Nodes) -> Vec<Cut>,
    start: usize,
    original: &Case,
    judging: &mut Judging,
) -> Option<(usize, Draft)> {
    let all = Nodes::of(|all| all.program(&best.program));
    let (declared, limit) = (declared(&all), size(best));
    let is_worth_a_try = |draft: &Draft| {
        let left = Nodes::of(|all| all.program(&draft.program));
        let lost = &declared - &self::declared(&left);
        let entry = original.pipeline.entry.as_str();
        size(draft) < limit && !lost.contains(entry) && lost.is_disjoint(&left.mentions())
    };
    // What nothing mentions has outlasted the empty cut, so the fault may need it.
    let idle = sweep::drop_unmentioned(&mut best.clone(), &|_| false);
    for (index, cut) in pass(&all).iter().enumerate().skip(start) {
        if judging.must_stop() {
            break;
        }
        let mut draft = best.clone();
        draft.apply(cut);
        sweep::drop_unmentioned(&mut draft, &|id| !cut.is_empty() && idle.contains(&id));
        draft.program.renumber();
        let case =
            || Case::new(print(&draft.program), original.flags.clone(), draft.pipeline.clone());
        if is_worth_a_try(&draft) && judging.first_failing(&[&case()]).is_some() {
            return Some((index, draft));
        }
    }
    None
}

/// A name counts for more than a literal, so that one can take its place.
fn size(draft: &Draft) -> usize {
    let all = Nodes::of(|all| all.program(&draft.program));
    let weight = |expr: &&Expr| match expr.kind {
        ExprKind::Literal(_) | ExprKind::Cast { .. } => 1,
        _ => 3,
    };
    let attributes: usize = all.stmts.iter().map(|it| it.attributes.len()).sum();
    let others = all.declarations.len() + all.variables.len() + all.stmts.len() + attributes;
    4 * others + all.exprs.iter().map(weight).sum::<usize>()
}

fn declared<'a>(all: &Nodes<'a>) -> HashSet<&'a str> {
    let variables = all.variables.iter().map(|it| &*it.name.name);
    all.declarations.iter().map(|it| nodes::identify(it).1).chain(variables).collect()
}

fn zero(ty: &Type) -> Expr {
    Expr::count(0).cast(ty.clone())
}

/// Deletes runs of a list, from all of it down to single items, and from the end.
fn runs(list: &[NodeId]) -> Vec<Cut> {
    let halved = |length: &usize| (*length > 1).then(|| length.div_ceil(2));
    let lengths = std::iter::successors(Some(list.len().max(1)), halved);
    let runs = lengths.flat_map(|length| list.rchunks(length));
    runs.map(|run| run.iter().map(|&it| Change::Remove(it)).collect()).collect()
}

/// Leaves a function nothing to do but return.
fn bodies(all: &Nodes) -> Vec<Cut> {
    let emptied = |function: &&Function| {
        let result = (function.result != Type::Void).then(|| zero(&function.result));
        let body = result.map(|it| StmtKind::Return(Some(it)).into()).into_iter().collect();
        let emptied = Function { body: Some(body), ..(*function).clone() };
        vec![Change::Function(function.node.id, Box::new(emptied))]
    };
    all.functions.iter().rev().map(emptied).collect()
}

/// A function's last `return` stays.
fn statements(all: &Nodes) -> Vec<Cut> {
    let last = all.functions.iter().filter_map(|it| it.body.as_ref()?.last());
    let kept: HashSet<_> = last
        .filter(|it| matches!(it.kind, StmtKind::Return(Some(_))))
        .map(|it| it.node.id)
        .collect();
    let ids = |block: &Block| {
        block.iter().map(|it| it.node.id).filter(|it| !kept.contains(it)).collect::<Vec<_>>()
    };
    all.blocks.iter().flat_map(|block| runs(&ids(block))).collect()
}

/// Puts a zero where the type that is wanted is written down, and else keeps only the value.
fn values(all: &Nodes) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for function in all.functions.iter().rev() {
        for stmt in Nodes::of(|all| all.function(function)).stmts.into_iter().rev() {
            let (value, ty) = match &stmt.kind {
                StmtKind::Return(Some(value)) => (value, &function.result),
                StmtKind::Variable(local) if let Some(value) = &local.initializer => {
                    (value, &local.ty)
                }
                _ => continue,
            };
            cuts.push(vec![Change::Expr(value.node.id, zero(ty))]);
        }
    }
    cuts
}

/// Puts a block in place of the statement that holds it, or takes off a statement's attributes.
fn blocks(all: &Nodes) -> Vec<Cut> {
    let plainer = |stmt: &&Stmt| {
        let bare = vec![Stmt { attributes: Vec::new(), ..(*stmt).clone() }];
        let blocks = nodes::parts(stmt).1.into_iter().cloned().chain([bare]);
        blocks.map(|block| vec![Change::Stmt(stmt.node.id, block)]).collect::<Vec<_>>()
    };
    all.stmts.iter().flat_map(plainer).collect()
}

/// Globals, fields and methods that nothing mentions.
fn declarations(all: &Nodes) -> Vec<Cut> {
    let mentions = all.mentions();
    let named = all.declarations.iter().map(|it| nodes::identify(it));
    runs(&named.filter(|(_, name)| !mentions.contains(name)).map(|it| it.0).collect::<Vec<_>>())
}

/// Each goes with the arguments for it.
fn parameters(all: &Nodes) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for function in &all.functions {
        let mentions = Nodes::of(|all| all.function(function)).mentions();
        for (position, parameter) in function.parameters.iter().enumerate().rev() {
            let arguments = all.exprs.iter().filter_map(|expr| match &expr.kind {
                ExprKind::Call { function: called, arguments }
                    if called.name == function.name.name =>
                {
                    Some(arguments.get(position)?.node.id)
                }
                _ => None,
            });
            if !mentions.contains(&*parameter.name.name) {
                cuts.push(arguments.chain([parameter.node.id]).map(Change::Remove).collect());
            }
        }
    }
    cuts
}

/// Puts an operand, or a constant, in place of an expression of some statement.
fn operands(all: &Nodes) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let mut pending: Vec<_> = all.stmts.iter().flat_map(|stmt| nodes::parts(stmt).0).collect();
    while let Some(expr) = pending.pop() {
        let mut operands = nodes::operands(expr);
        match &expr.kind {
            ExprKind::Assign { .. } | ExprKind::MethodCall { .. } | ExprKind::Index { .. } => {
                let object = operands.remove(0);
                pending.extend(nodes::operands(object).into_iter().skip(1));
            }
            _ if nodes::is_place(expr) => operands.clear(),
            _ => {}
        }
        let constant = match &expr.kind {
            ExprKind::Construct { ty, .. } => zero(ty),
            _ => Expr::count(1),
        };
        let replacements = [constant].into_iter().chain(operands.iter().map(|&it| it.clone()));
        cuts.extend(replacements.map(|it| vec![Change::Expr(expr.node.id, it)]));
        pending.extend(operands);
    }
    cuts
}
