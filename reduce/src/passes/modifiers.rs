//! Drops attributes, modifiers and widths, makes helpers `static` and initialises locals.
//! Labels describe a twin.

use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::plain::Source;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for declaration in &specimen.program.declarations {
        if let Declaration::Function(function) = declaration
            && !specimen.is_entry(function)
            && (function.modifiers != [Modifier::Static] || !function.attributes.is_empty())
        {
            let (id, modifiers) = (function.node.id, vec![Modifier::Static]);
            let plain = Function { modifiers, attributes: Vec::new(), ..function.clone() };
            let change = Change::Function(id, Box::new(plain));
            edits.push(Edit::at(id, "with a plain `static` helper", vec![change]));
        }
    }
    for variable in &all.variables {
        let id = variable.node.id;
        let is_global = all
            .declarations
            .iter()
            .any(|it| matches!(it, Declaration::Variable(it) if it.node.id == id));
        if let [Annotation::Bits(_)] = variable.annotations[..] {
            let whole = Variable { annotations: Vec::new(), ..(*variable).clone() };
            let change = Change::Variable(id, Box::new(whole));
            edits.push(Edit::at(id, "without a bit-field", vec![change]));
        }
        if let Type::Named(resource) = &variable.ty
            && let [TemplateArgument::Oriented(modifier, element)] = &resource.arguments[..]
        {
            let arguments = vec![TemplateArgument::Type(element.clone())];
            let ty = Type::Named(Path { arguments, ..resource.clone() });
            let change = Change::Variable(id, Box::new(Variable { ty, ..(*variable).clone() }));
            edits.push(Edit::at(id, format!("without `{modifier}`"), vec![change]));
        }
        for &modifier in &variable.modifiers {
            let mut plain = (*variable).clone();
            plain.modifiers.retain(|&other| other != modifier);
            // A global without `static` is not a variable but a uniform.
            match modifier {
                Modifier::Static if is_global => continue,
                Modifier::Groupshared => plain.modifiers.push(Modifier::Static),
                _ => {}
            }
            let change = Change::Variable(id, Box::new(plain));
            edits.push(Edit::at(id, format!("without `{modifier}`"), vec![change]));
        }
    }
    for stmt in &all.stmts {
        if let StmtKind::Variable(local) = &stmt.kind
            && local.initializer.is_none()
            && let Some(ty) = specimen.type_of(local.node)
            && let initializer @ Some(_) = specimen.plain(ty, &[], Source::Literals)
        {
            let (id, whole) = (local.node.id, Variable { initializer, ..(**local).clone() });
            let change = Change::Variable(id, Box::new(whole));
            edits.push(Edit::at(id, "with an initialiser", vec![change]));
        }
        if let Some(first) = stmt.attributes.first() {
            let plain = Stmt { attributes: Vec::new(), ..(*stmt).clone() };
            edits.push(Edit::stmt(stmt, format!("without `{first}`"), vec![plain]));
        }
    }
    edits
}
