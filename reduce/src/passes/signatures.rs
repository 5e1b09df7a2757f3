//! Drops the parameters that a function does not use, and a result that no caller does.

use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::nodes::Nodes;
use crate::probe::probe;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    // The sweep sees to a compute shader's own parameters.
    let is_open =
        |function: &&&Function| !specimen.is_entry(function) || specimen.case.is_compile_only();
    for function in all.functions.iter().filter(is_open) {
        let calls = specimen.uses(&all, function.node);
        for (index, parameter) in function.parameters.iter().enumerate() {
            if specimen.uses(&all, parameter.node).is_empty() {
                let removed = calls.iter().filter_map(|call| argument(call, index));
                let changes = removed.chain([parameter.node.id]).map(Change::Remove).collect();
                edits.push(Edit::at(parameter.node.id, "", changes));
            }
        }
        let is_discarded = |call: &&Expr| {
            let is_call = |it: &Expr| it.node.id == call.node.id;
            all.stmts.iter().any(|stmt| matches!(&stmt.kind, StmtKind::Expr(it) if is_call(it)))
        };
        if function.result != Type::Void && calls.iter().all(is_discarded) {
            edits.push(without_result(function, "drop", |_| None));
            edits.push(without_result(function, "store", |value| probe(specimen, value)));
        }
    }
    edits
}

fn argument(call: &Expr, index: usize) -> Option<NodeId> {
    match &call.kind {
        ExprKind::Call { arguments, .. } | ExprKind::MethodCall { arguments, .. } => {
            arguments.get(index).map(|argument| argument.node.id)
        }
        _ => None,
    }
}

/// `instead` gives the statements that take over a returned value.
pub fn without_result(
    function: &Function,
    label: &str,
    instead: impl Fn(&Expr) -> Option<Block>,
) -> Edit {
    let id = function.node.id;
    let void = Function { result: Type::Void, semantic: None, ..function.clone() };
    let mut changes = vec![Change::Function(id, Box::new(void))];
    for stmt in function.body.iter().flat_map(|body| Nodes::in_block(body).stmts) {
        if let StmtKind::Return(Some(value)) = &stmt.kind {
            let mut block = instead(value).unwrap_or_default();
            block.push(StmtKind::Return(None).into());
            changes.push(Change::Stmt(stmt.node.id, block));
        }
    }
    Edit::at(id, label, changes)
}
