//! Finds the code on which no output depends. One compile then tries a cut and all that it frees.

use std::collections::{HashMap, HashSet};

use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use super::edit::{Change, Draft, Edit};
use super::nodes::{self, Nodes};
use super::specimen::Specimen;

type Spared<'a> = &'a dyn Fn(NodeId) -> bool;

/// The statements and declarations that neither an output nor anything `spared` depends on.
pub(super) fn useless(specimen: &Specimen, spared: Spared) -> Vec<NodeId> {
    let mut useless = Slice::new(specimen, spared).unneeded();
    let mut draft = specimen.draft();
    draft.apply(&edit(useless.clone()).changes);
    useless.extend(drop_unmentioned(&mut draft, spared));
    useless
}

/// Deletes the declarations that nothing left mentions, and returns them.
pub(super) fn drop_unmentioned(draft: &mut Draft, spared: Spared) -> Vec<NodeId> {
    let mut dropped = Vec::new();
    loop {
        let found: Vec<_> = unmentioned(draft).into_iter().filter(|&id| !spared(id)).collect();
        if found.is_empty() {
            return dropped;
        }
        dropped.extend(&found);
        draft.apply(&edit(found).changes);
    }
}

pub(super) fn edit(useless: Vec<NodeId>) -> Edit {
    Edit::alone("useless", useless.into_iter().map(Change::Remove).collect())
}

/// The global declarations and parameters of the entry point whose names are never used.
fn unmentioned(Draft { program, pipeline }: &Draft) -> Vec<NodeId> {
    let all = Nodes::of(|all| all.program(program));
    let names = all.paths.iter().flat_map(|path| path.scopes.iter().chain([&path.name]));
    let strings = all.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::String(name) => Some(name),
        _ => None,
    });
    let names: HashSet<&str> = names.chain(strings).map(String::as_str).collect();
    // What is defined outside its struct goes when the struct does.
    let is_member = |name: &Path| {
        let mut declared = program.declarations.iter().map(|it| nodes::identify(it).1);
        name.scopes.first().is_some_and(|scope| declared.any(|it| it == scope))
    };
    let mut found = Vec::new();
    for declaration in &program.declarations {
        let (id, name) = nodes::identify(declaration);
        let is_named = |members: &[Declaration]| {
            members.iter().any(|member| names.contains(nodes::identify(member).1))
        };
        let is_used = match declaration {
            Declaration::Function(entry) if name == pipeline.entry => {
                // The other stages cannot do without some of theirs.
                let is_spare =
                    |it: &&Variable| pipeline.is_dispatched() && !names.contains(&*it.name.name);
                found.extend(entry.parameters.iter().filter(is_spare).map(|it| it.node.id));
                true
            }
            Declaration::Enum(it) => it.enumerators.iter().any(|it| names.contains(&*it.name)),
            Declaration::Namespace(it) => is_named(&it.declarations),
            Declaration::ConstantBuffer(it) => is_named(&it.members),
            Declaration::Variable(it) => is_member(&it.name),
            Declaration::Function(it) => {
                let is_exported =
                    !it.attributes.is_empty() || it.modifiers.contains(&Modifier::Export);
                is_member(&it.name) || pipeline.entry.is_empty() && is_exported
            }
            _ => false,
        };
        found.extend((!is_used && !names.contains(name)).then_some(id));
    }
    found
}

/// The variables that something writes. `None` is anything else: a buffer, a barrier, `this`.
type Writes = HashSet<Option<NodeId>>;

/// A backward slice that ignores the order of statements.
struct Slice<'a> {
    specimen: &'a Specimen,
    all: Nodes<'a>,
    spared: Spared<'a>,
    /// The variables for which a write matters only if there is a read.
    private: HashSet<NodeId>,
    /// What each function writes outside itself.
    summaries: HashMap<NodeId, Writes>,
    /// Statements, and the declarations that they refer to.
    needed: HashSet<NodeId>,
}

impl<'a> Slice<'a> {
    fn new(specimen: &'a Specimen, spared: Spared<'a>) -> Self {
        let all = specimen.nodes();
        let is_private = |variable: &&typed::Variable| {
            !matches!(variable.ty.innermost(), typed::Type::Resource(_))
        };
        let variables = specimen.checked.variables.iter().filter(is_private);
        let private = variables.map(|variable| variable.node.id).collect();
        let outputs = all.variables.iter().filter(|variable| nodes::is_output(variable));
        let needed = outputs.map(|variable| variable.node.id).collect();
        let mut slice = Self { specimen, all, spared, private, summaries: HashMap::new(), needed };
        for function in slice.all.functions.clone() {
            let inside = specimen.subtree(function.node.id);
            let mut writes = slice.writes(&Nodes::of(|all| all.function(function)).exprs);
            writes.retain(|written| !written.is_some_and(|id| inside.contains(&id)));
            slice.summaries.insert(function.node.id, writes);
        }
        slice
    }

    fn writes(&self, exprs: &[&Expr]) -> Writes {
        let mut writes = Writes::new();
        for expr in exprs {
            let variable =
                |it| self.specimen.variable_of(it).filter(|id| self.private.contains(id));
            writes.extend(self.specimen.targets(&self.all, expr).into_iter().map(variable));
            let callee = self.specimen.checked.declaration_of(expr.node.id);
            match (&expr.kind, callee.map(|callee| self.summaries.get(&callee))) {
                (ExprKind::Call { .. } | ExprKind::MethodCall { .. }, Some(Some(summary))) => {
                    writes.extend(summary);
                }
                (ExprKind::Call { .. }, None)
                    if self.specimen.type_of(expr.node) != Some(&typed::Type::Void) => {}
                (ExprKind::MethodCall { method, .. }, None) if method.name.starts_with("Load") => {}
                (ExprKind::Call { .. } | ExprKind::MethodCall { .. }, _) => writes.extend([None]),
                _ => {}
            }
        }
        writes
    }

    fn unneeded(mut self) -> Vec<NodeId> {
        let mut known = None;
        while known.replace(self.needed.len()) != Some(self.needed.len()) {
            for declaration in self.all.declarations.clone().into_iter().rev() {
                self.mark_declaration(declaration);
            }
        }
        let in_use = self.all.functions.iter().filter(|function| self.is_in_use(function));
        let stmts = in_use.flat_map(|function| Nodes::of(|all| all.function(function)).stmts);
        stmts.map(|stmt| stmt.node.id).filter(|id| !self.needed.contains(id)).collect()
    }

    fn is_in_use(&self, function: &Function) -> bool {
        let id = function.node.id;
        self.specimen.is_entry(function)
            || self.needed.contains(&id)
            || (self.spared)(id)
            || function.name.name.starts_with("operator")
    }

    fn mark_declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Function(function) if self.is_in_use(function) => {
                if let Some(body) = &function.body {
                    self.mark_block(body, false);
                }
            }
            Declaration::Variable(global) if self.needed.contains(&global.node.id) => {
                self.refer(&Nodes::of(|all| all.variable(global)).exprs);
            }
            _ => {}
        }
    }

    fn refer(&mut self, exprs: &[&Expr]) {
        let checked = &self.specimen.checked;
        self.needed.extend(exprs.iter().filter_map(|expr| checked.declaration_of(expr.node.id)));
    }

    /// Whether any statement is needed. `jumps` says that the enclosing loop or switch is.
    fn mark_block(&mut self, block: &Block, jumps: bool) -> bool {
        block.iter().rev().fold(false, |any, stmt| self.mark_stmt(stmt, jumps) | any)
    }

    fn mark_stmt(&mut self, stmt: &Stmt, jumps: bool) -> bool {
        let id = stmt.node.id;
        let (exprs, blocks) = nodes::parts(stmt);
        let exprs = Nodes::of(|all| match &stmt.kind {
            StmtKind::Variable(variable) => all.variable(variable),
            _ => exprs.iter().for_each(|expr| all.expr(expr)),
        })
        .exprs;
        let mut is_needed = self.needed.contains(&id) || (self.spared)(id);
        let is_target = nodes::is_loop(stmt) || matches!(stmt.kind, StmtKind::Switch { .. });
        let inner_jumps = jumps && !nodes::is_loop(stmt) || (is_target && is_needed);
        for block in blocks {
            is_needed |= self.mark_block(block, inner_jumps);
        }
        is_needed = is_needed
            || match &stmt.kind {
                StmtKind::Break | StmtKind::Continue => jumps,
                StmtKind::Return(_) | StmtKind::Discard | StmtKind::Declaration(_) => true,
                StmtKind::Variable(variable) => self.needed.contains(&variable.node.id),
                _ => false,
            }
            || self.writes(&exprs).iter().any(|it| it.is_none_or(|id| self.needed.contains(&id)));
        if is_needed {
            self.needed.insert(id);
            self.refer(&exprs);
        }
        is_needed
    }
}
