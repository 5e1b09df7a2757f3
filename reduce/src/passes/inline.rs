//! Puts the body of a function in place of a call.
//!
//! The meaning may change, as when an early `return` falls through: expected values are computed
//! afresh, and the judge decides.

use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::*;

use super::copy::Copier;
use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::plain::Source;
use crate::specimen::Specimen;

/// With more calls than this, copies of the body would be longer than the function.
const MAX_CALLS: usize = 2;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let edit = |call: &&Expr| {
        let function = specimen.callee(&all, call)?;
        let stmt = specimen.statement_around(&all, call)?;
        let ExprKind::Call { arguments, .. } = &call.kind else { return None };
        let (mut block, result) = expand(specimen, function, call, arguments)?;
        let is_discarded = matches!(&stmt.kind, StmtKind::Expr(it) if it.node.id == call.node.id);
        let replacement = match result.filter(|_| !is_discarded) {
            Some(result) => Change::Expr(call.node.id, result),
            None => Change::Stmt(stmt.node.id, std::mem::take(&mut block)),
        };
        let changes = vec![Change::Before(stmt.node.id, block), replacement];
        let is_rare = specimen.uses(&all, function.node).len() <= MAX_CALLS;
        is_rare.then(|| Edit::at(stmt.node.id, specimen.lineage(call.node.id).0, changes))
    };
    all.exprs.iter().filter_map(edit).collect()
}

/// The statements that do what the call did, and the name of its result.
fn expand(
    specimen: &Specimen,
    function: &Function,
    call: &Expr,
    arguments: &[Expr],
) -> Option<(Block, Option<Expr>)> {
    let variables = Nodes::of(|all| all.function(function)).variables;
    let mut copier = Copier::new(specimen, &variables, call.node, |_| true);
    let mut block = Block::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        let argument = arguments.get(index).or(parameter.initializer.as_ref())?.clone();
        if nodes::is_output(parameter) {
            copier.substitutes.insert(parameter.node.id, argument);
        } else {
            let name = copier.substitutes.get(&parameter.node.id)?.to_string();
            block.push(Variable::new(parameter.ty.clone(), name, Some(argument)).into());
        }
    }
    let mut body = function.body.clone()?;
    copier.block(&mut body);
    let name = format!("r{}", specimen.lineage(call.node.id).0);
    let result = (function.result != Type::Void).then(|| Expr::name(&name));
    if result.is_some() {
        let initial = specimen.plain(specimen.type_of(call.node)?, &[], Source::Inputs);
        block.push(Variable::new(function.result.clone(), name, initial).into());
    }
    Returns(result.as_ref()).block(&mut body);
    block.extend(body);
    Some((block, result))
}

/// Turns `return x;` into an assignment.
struct Returns<'a>(Option<&'a Expr>);

impl VisitMut<'_> for Returns<'_> {
    fn block(&mut self, block: &mut Block) {
        block.retain(|stmt| stmt.kind != StmtKind::Return(None));
        for stmt in block {
            match (&stmt.kind, self.0) {
                (StmtKind::Return(Some(value)), Some(result)) => {
                    *stmt = Expr::assign(None, result.clone(), value.clone()).into();
                }
                _ => self.stmt(stmt),
            }
        }
    }
}
