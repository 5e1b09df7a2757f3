//! Copies statements for use in another scope.

use std::collections::HashMap;

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use crate::nodes::Nodes;
use crate::specimen::Specimen;

pub struct Copier<'a> {
    specimen: &'a Specimen,
    /// What stands for each variable in the copy.
    pub substitutes: HashMap<NodeId, Expr>,
}

impl<'a> Copier<'a> {
    /// Renames those of `variables` for which `clashes` holds, with a suffix made from `site`.
    pub fn new(
        specimen: &'a Specimen,
        variables: &[&Variable],
        site: Node,
        clashes: impl Fn(&str) -> bool,
    ) -> Self {
        let rename = |variable: &&Variable| {
            let name = format!("{}_{}", variable.name.name, specimen.lineage(site.id).0);
            clashes(&variable.name.name).then(|| (variable.node.id, Expr::name(name)))
        };
        Self { specimen, substitutes: variables.iter().filter_map(rename).collect() }
    }

    /// A copy of a part of `stmt` that can stand in its place.
    pub fn lift(specimen: &Specimen, all: &Nodes, stmt: &Stmt, mut block: Block) -> Block {
        let is_shared =
            |name: &str| all.variables.iter().filter(|it| it.name.name == name).count() > 1;
        let variables = Nodes::in_block(&block).variables;
        Copier::new(specimen, &variables, stmt.node, is_shared).block(&mut block);
        block
    }
}

impl VisitMut<'_> for Copier<'_> {
    fn variable(&mut self, variable: &mut Variable) {
        self.walk_variable(variable);
        if let Some(Expr { kind: ExprKind::Name(name), .. }) =
            self.substitutes.get(&variable.node.id)
        {
            variable.name = name.clone();
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        let declaration = self.specimen.checked.declaration_of(expr.node.id);
        match declaration.and_then(|declaration| self.substitutes.get(&declaration)) {
            Some(substitute) => expr.clone_from(substitute),
            None => self.walk_expr(expr),
        }
    }
}
