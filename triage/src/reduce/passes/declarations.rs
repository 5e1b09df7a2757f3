//! Deletes declarations one by one, spells out typedefs and dissolves namespaces.

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use crate::reduce::edit::{Change, Edit};
use crate::reduce::nodes;
use crate::reduce::specimen::Specimen;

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

/// Rids a program of the name of a typedef for `ty`, or else of a namespace.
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
