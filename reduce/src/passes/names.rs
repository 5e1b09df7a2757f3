//! Gives short names in place of made-up ones, which end in a number. A person's names stay.

use std::collections::HashMap;

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use crate::edit::Edit;
use crate::nodes;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut declared: Vec<(&str, &str)> = Vec::new();
    for stmt in &all.stmts {
        if let StmtKind::For { init, .. } = &stmt.kind {
            let counters = nodes::Nodes::in_block(init).variables;
            declared.extend(counters.iter().map(|counter| (&*counter.name.name, "ijkl")));
        }
    }
    for declaration in &all.declarations {
        match declaration {
            Declaration::Function(it) if !specimen.is_entry(it) => {
                declared.push((&it.name.name, "fgh"))
            }
            Declaration::Struct(it) => declared.push((&it.name, "STUV")),
            _ => {}
        }
    }
    for variable in &all.variables {
        let letters = match specimen.type_of(variable.node) {
            Some(ty) if matches!(ty.innermost(), typed::Type::Resource(_)) => "",
            Some(typed::Type::Struct(_)) => "stabcde",
            Some(typed::Type::Numeric(it)) if it.shape.is_matrix() => "mnabcde",
            Some(typed::Type::Numeric(it)) if it.shape.components() > 1 => "vwuabcde",
            _ => "abcdepqrxyz",
        };
        declared.push((&variable.name.name, letters));
    }
    let mut renamer = Renamer::new(declared.into_iter());
    let mut draft = specimen.draft();
    renamer.program(&mut draft.program);
    vec![Edit::rewrite("", draft)]
}

/// No two names become one, so scopes need no attention.
pub struct Renamer<'a>(HashMap<&'a str, String>);

impl<'a> Renamer<'a> {
    /// Takes each declared name with the letters that may stand for it.
    pub fn new(declared: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Self {
        let mut taken: Vec<String> = declared.clone().map(|(name, _)| name.to_string()).collect();
        let mut renamer = Renamer(HashMap::new());
        for (name, letters) in declared {
            let is_made_up = name.ends_with(|last: char| last.is_ascii_digit());
            if let Some(short) = letters.chars().map(String::from).find(|it| !taken.contains(it))
                && is_made_up
                && !renamer.0.contains_key(name)
            {
                taken.push(short.clone());
                renamer.0.insert(name, short);
            }
        }
        renamer
    }

    fn rename(&self, name: &mut String) {
        if let Some(new) = self.0.get(name.as_str()) {
            name.clone_from(new);
        }
    }
}

impl VisitMut<'_> for Renamer<'_> {
    fn declaration(&mut self, declaration: &mut Declaration) {
        match declaration {
            Declaration::Function(function) => self.path(&mut function.name),
            Declaration::Struct(structure) => self.rename(&mut structure.name),
            _ => {}
        }
        self.walk_declaration(declaration);
    }

    fn variable(&mut self, variable: &mut Variable) {
        self.path(&mut variable.name);
        self.walk_variable(variable);
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let ExprKind::Member { name, .. } = &mut expr.kind {
            self.rename(name);
        }
        self.walk_expr(expr);
    }

    fn path(&mut self, path: &mut Path) {
        path.scopes.iter_mut().chain([&mut path.name]).for_each(|name| self.rename(name));
        self.walk_path(path);
    }
}
