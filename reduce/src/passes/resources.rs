//! Replaces an array of resources by the one buffer that its first use picks.

use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use crate::edit::{Change, Edit};
use crate::frame;
use crate::nodes::Nodes;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    specimen.checked.resources.iter().filter_map(|it| single(specimen, &all, it)).collect()
}

fn single(specimen: &Specimen, all: &Nodes, resource: &typed::Resource) -> Option<Edit> {
    let array = all.variables.iter().find(|it| it.node.id == resource.node.id)?;
    let Type::Array { element, .. } = &array.ty else { return None };
    let declaration = Variable { ty: (**element).clone(), ..(*array).clone() };
    let mut changes = vec![Change::Variable(array.node.id, Box::new(declaration))];
    let mut picked = None;
    for expr in &all.exprs {
        if let ExprKind::Index { object, index } = &expr.kind
            && specimen.checked.declaration_of(object.node.id) == Some(array.node.id)
        {
            picked = picked.or_else(|| specimen.fixed_index(index));
            changes.push(Change::Expr(expr.node.id, (**object).clone()));
        }
    }
    let mut draft = specimen.draft();
    draft.apply(&changes);
    let position = frame::position(&draft.pipeline, resource)?;
    let buffers = &mut draft.pipeline.resources[position].buffer.data;
    *buffers = vec![buffers.get(picked.unwrap_or(0) as usize)?.clone()];
    Some(Edit::rewrite(&resource.name, draft))
}
