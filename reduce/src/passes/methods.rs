//! Makes a method into a function that takes its object as a parameter, which other passes can then
//! drop or inline.

use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::specimen::Specimen;

const OBJECT: &str = "object";

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = Vec::new();
    for declaration in &specimen.program.declarations {
        let Declaration::Struct(owner) = declaration else { continue };
        for member in &owner.members {
            if let Declaration::Function(method) = member {
                edits.extend(as_function(specimen, owner, method));
            }
        }
    }
    edits
}

fn as_function(specimen: &Specimen, owner: &Struct, method: &Function) -> Option<Edit> {
    let all = specimen.nodes();
    let scoped = |name: &Path| Path { scopes: vec![owner.name.clone()], ..name.clone() };
    let outside = all.functions.iter().find(|it| it.name == scoped(&method.name));
    let definition = outside.copied().unwrap_or(method);
    let inside = Nodes::of(|all| all.function(definition));
    let written = specimen.written(&inside);

    let mut object = Variable::new(Type::named(&owner.name), OBJECT, None);
    let mut changes = Vec::new();
    for member in &owner.members {
        let Declaration::Variable(field) = member else { continue };
        let spelling = match field.has(Modifier::Static) {
            true => ExprKind::Name(scoped(&field.name)).into(),
            false => Expr::name(OBJECT).member(&field.name.name),
        };
        let uses = specimen.uses(&inside, field.node).into_iter();
        let names = uses.filter(|it| matches!(it.kind, ExprKind::Name(_)));
        changes.extend(names.map(|name| Change::Expr(name.node.id, spelling.clone())));
        if written.contains(&field.node.id) {
            object.modifiers = vec![Modifier::Inout];
        }
    }
    for call in [method, definition].into_iter().flat_map(|it| specimen.uses(&all, it.node)) {
        let ExprKind::MethodCall { object, method, arguments } = call.kind.clone() else {
            return None;
        };
        let arguments = [vec![*object], arguments].concat();
        let kind = ExprKind::Call { function: method, arguments };
        changes.push(Change::Expr(call.node.id, kind.into()));
    }

    let mut draft = specimen.draft();
    draft.apply(&changes);
    let functions = Nodes::of(|all| all.program(&draft.program)).functions;
    let mut function = functions.into_iter().find(|it| it.node.id == definition.node.id)?.clone();
    (function.node, function.name) = (Node::default(), method.name.clone());
    function.modifiers = vec![Modifier::Static];
    function.parameters.insert(0, object);
    let holds_it =
        |it: &Declaration| specimen.subtree(nodes::identify(it).0).contains(&definition.node.id);
    let position = specimen.program.declarations.iter().position(holds_it)?;
    draft.program.declarations.insert(position + 1, Declaration::Function(function));
    draft.apply(&[method, definition].map(|it| Change::Remove(it.node.id)));
    Some(Edit::rewrite(format!("{} {}", owner.name, method.name.name), draft))
}
