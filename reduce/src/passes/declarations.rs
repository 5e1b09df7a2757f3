//! Deletes declarations one by one, spells out typedefs and templates, and dissolves namespaces.

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::specimen::Specimen;
use crate::{nodes, plain};

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for declaration in &all.declarations {
        let (id, name) = nodes::identify(declaration);
        let is_prototype =
            matches!(declaration, Declaration::Function(Function { body: None, .. }));
        let is_used =
            name == specimen.case.pipeline.entry || all.paths.iter().any(|it| it.name == name);
        if is_prototype || !is_used {
            edits.push(Edit::remove(id));
        }
        if let Declaration::Function(function) = declaration {
            edits.extend(instantiate(specimen, function));
            edits.extend(own_name(specimen, function));
        }
        let ty = match declaration {
            Declaration::Typedef(typedef) => Some(typedef.ty.clone()),
            Declaration::Namespace(_) => None,
            _ => continue,
        };
        let mut draft = specimen.draft();
        Dissolver { name, ty }.program(&mut draft.program);
        draft.apply(&[Change::Remove(id)]);
        edits.push(Edit::rewrite(name, draft));
    }
    edits
}

/// Gives an overload a name of its own, after which it can go if nothing calls it.
fn own_name(specimen: &Specimen, function: &Function) -> Option<Edit> {
    let (all, id) = (specimen.nodes(), function.node.id);
    let is_namesake = |other: &&Function| other.node.id != id && other.name == function.name;
    all.functions.iter().copied().filter(is_namesake).find(|it| it.body.is_some())?;
    let name = Path::new(format!("{}_{}", function.name.name, specimen.lineage(id).0));
    let renamed = Function { name: name.clone(), ..function.clone() };
    let mut changes = vec![Change::Function(id, Box::new(renamed))];
    for call in specimen.uses(&all, function.node) {
        let ExprKind::Call { arguments, .. } = call.kind.clone() else { return None };
        let kind = ExprKind::Call { function: name.clone(), arguments };
        changes.push(Change::Expr(call.node.id, Expr { node: call.node, kind }));
    }
    function.body.is_some().then(|| Edit::at(id, "without an overload", changes))
}

/// Makes a function template into its last instance.
fn instantiate(specimen: &Specimen, function: &Function) -> Option<Edit> {
    function.template.first()?;
    let mut instance = Function { template: Vec::new(), ..function.clone() };
    if specimen.program.declarations.iter().any(|it| nodes::identify(it).0 == function.node.id) {
        instance.modifiers = vec![Modifier::Static];
    }
    for TemplateParameter { name, .. } in &function.template {
        let typed = function.parameters.iter().map(|it| (&it.ty, it.node));
        let (_, node) = typed
            .chain([(&function.result, function.node)])
            .find(|it| *it.0 == Type::named(name))?;
        let ty = Some(plain::spelled(specimen.type_of(node)?));
        Dissolver { name, ty }.function(&mut instance);
    }
    let mut changes = vec![Change::Function(function.node.id, Box::new(instance))];
    for call in specimen.uses(&specimen.nodes(), function.node) {
        let mut bare = call.clone();
        if let ExprKind::Call { function: path, .. } | ExprKind::MethodCall { method: path, .. } =
            &mut bare.kind
        {
            path.arguments.clear();
        }
        changes.push(Change::Expr(call.node.id, bare));
    }
    Some(Edit::at(function.node.id, "instance", changes))
}

/// Rids a program of a name that stands for `ty`, or else of a namespace.
struct Dissolver<'a> {
    name: &'a str,
    ty: Option<Type>,
}

impl VisitMut<'_> for Dissolver<'_> {
    fn declarations(&mut self, declarations: &mut Vec<Declaration>) {
        for mut declaration in std::mem::take(declarations) {
            self.declaration(&mut declaration);
            match declaration {
                Declaration::Namespace(it) if it.name == self.name => {
                    declarations.extend(it.declarations)
                }
                other => declarations.push(other),
            }
        }
    }

    fn path(&mut self, path: &mut Path) {
        path.scopes.retain(|scope| scope != self.name);
        self.walk_path(path);
    }

    fn ty(&mut self, ty: &mut Type) {
        match (&*ty, &self.ty) {
            (Type::Named(path), Some(meaning)) if path.name == self.name => *ty = meaning.clone(),
            _ => self.walk_ty(ty),
        }
    }
}
