//! Takes all control flow out of a function at once, and stores whatever a statement computes.
//!
//! Step by step that can be impossible: a loop or a branch may be all that keeps the faulty
//! statement alive, or all that keeps the compiler from folding its operands.

use hlslsmith_hlsl::syntax::*;

use super::copy::Copier;
use super::inputs;
use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::probe::{self, probe};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for function in &all.functions {
        let Some(body) = function.body.as_ref().filter(|it| it.iter().any(nodes::is_control))
        else {
            continue;
        };
        let mut straight = Block::new();
        body.iter().for_each(|stmt| emit(specimen, &all, stmt, &mut straight));
        straight.extend(body.last().filter(|it| matches!(it.kind, StmtKind::Return(_))).cloned());
        let id = function.node.id;
        let body = Some(Copier::lift(specimen, &all, &body[0], straight));
        let change = || {
            Change::Function(id, Box::new(Function { body: body.clone(), ..(*function).clone() }))
        };
        let mut unfoldable = inputs::edits(specimen);
        unfoldable.retain(|it| it.target.is_some_and(|it| specimen.subtree(id).contains(&it)));
        let inputs = unfoldable.into_iter().flat_map(|edit| edit.changes);
        edits.push(Edit::at(id, "inputs", inputs.chain([change()]).collect()));
        edits.push(Edit::at(id, "constants", vec![change()]));
    }
    edits
}

fn emit(specimen: &Specimen, all: &Nodes, stmt: &Stmt, into: &mut Block) {
    // Code that did not run had no part in a wrong result, and may have a bug of its own.
    if !specimen.mismatches.is_empty() && !specimen.reached(stmt.node) {
        return;
    }
    let is_computed = |expr: &Expr| !specimen.is_plain(expr);
    match &stmt.kind {
        StmtKind::Declaration(_) => into.push(stmt.clone()),
        StmtKind::Variable(variable) => {
            into.push(stmt.clone());
            if variable.initializer.as_ref().is_some_and(|it| !specimen.is_plain(it))
                && let Some(ty) = specimen.type_of(variable.node)
            {
                let name = Expr::name(&variable.name.name);
                into.extend(probe::stores(&name, ty).unwrap_or_default());
            }
        }
        StmtKind::Expr(expr) => {
            into.push(stmt.clone());
            for target in specimen.targets(all, expr).into_iter().map(nodes::root) {
                into.extend(probe(specimen, target).unwrap_or_default());
            }
        }
        _ => {
            let (exprs, mut blocks) = nodes::parts(stmt);
            if let StmtKind::For { init, .. } = &stmt.kind {
                init.iter().for_each(|stmt| emit(specimen, all, stmt, into));
                blocks.remove(0);
            }
            for stmt in blocks.into_iter().flatten() {
                emit(specimen, all, stmt, into);
            }
            if let Some(tested) = exprs.first().filter(|it| is_computed(it)) {
                into.extend(probe(specimen, tested).unwrap_or_default());
            }
        }
    }
}
