//! What a pass proposes, and how proposals are applied together.

use std::collections::{HashMap, HashSet};

use hlslsmith_hlsl::case::Pipeline;
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use super::nodes;

/// A case that has been edited and not yet checked. Old nodes still have their old ids.
#[derive(Clone)]
pub(super) struct Draft {
    pub program: Program,
    pub pipeline: Pipeline,
}

/// One simplification, which stands or falls as a whole.
pub(super) struct Edit {
    /// Edits whose targets overlap are tried in turn. `None` overlaps everything.
    pub target: Option<NodeId>,
    /// Tells apart a pass's edits of one target, from one candidate to the next.
    pub label: String,
    pub changes: Vec<Change>,
}

pub(super) enum Change {
    Expr(NodeId, Expr),
    Stmt(NodeId, Block),
    /// Inserts before a statement.
    Before(NodeId, Block),
    Variable(NodeId, Box<Variable>),
    Function(NodeId, Box<Function>),
    /// A statement, declaration, parameter or argument.
    Remove(NodeId),
    Everything(Box<Draft>),
}

impl Edit {
    pub fn at(target: NodeId, label: impl ToString, changes: Vec<Change>) -> Self {
        Self { target: Some(target), label: label.to_string(), changes }
    }

    /// An edit that is never tried together with another.
    pub fn alone(label: impl ToString, changes: Vec<Change>) -> Self {
        Self { target: None, label: label.to_string(), changes }
    }

    pub fn rewrite(label: impl ToString, draft: Draft) -> Self {
        Self::alone(label, vec![Change::Everything(Box::new(draft))])
    }

    pub fn remove(target: NodeId) -> Self {
        Self::at(target, "remove", vec![Change::Remove(target)])
    }

    pub fn expr(old: &Expr, label: impl ToString, new: Expr) -> Self {
        Self::at(old.node.id, label, vec![Change::Expr(old.node.id, new)])
    }

    pub fn stmt(old: &Stmt, label: impl ToString, new: Block) -> Self {
        Self::at(old.node.id, label, vec![Change::Stmt(old.node.id, new)])
    }
}

impl Draft {
    pub fn apply<'a>(&mut self, changes: impl IntoIterator<Item = &'a Change>) {
        let mut editor = Editor::default();
        for change in changes {
            match change {
                Change::Expr(id, expr) => editor.exprs.extend([(*id, expr)]),
                Change::Stmt(id, block) => editor.stmts.extend([(*id, block)]),
                Change::Before(id, block) => editor.before.entry(*id).or_default().extend(block),
                Change::Variable(id, variable) => editor.variables.extend([(*id, &**variable)]),
                Change::Function(id, function) => editor.functions.extend([(*id, &**function)]),
                Change::Remove(id) => editor.removed.extend([*id]),
                Change::Everything(draft) => self.clone_from(draft),
            }
        }
        editor.program(&mut self.program);
    }
}

/// Applies each change once, to the first node with its id, even inside another's replacement.
#[derive(Default)]
struct Editor<'a> {
    exprs: HashMap<NodeId, &'a Expr>,
    stmts: HashMap<NodeId, &'a Block>,
    before: HashMap<NodeId, Vec<&'a Stmt>>,
    variables: HashMap<NodeId, &'a Variable>,
    functions: HashMap<NodeId, &'a Function>,
    removed: HashSet<NodeId>,
}

impl Editor<'_> {
    fn emit(&mut self, mut stmt: Stmt, into: &mut Block) {
        let id = stmt.node.id;
        for earlier in self.before.remove(&id).unwrap_or_default() {
            self.emit(earlier.clone(), into);
        }
        let declared = match &stmt.kind {
            StmtKind::Variable(variable) => variable.node.id,
            StmtKind::Declaration(declaration) => nodes::identify(declaration).0,
            _ => id,
        };
        if self.removed.remove(&id) || self.removed.remove(&declared) {
            return;
        }
        if let Some(replacement) = self.stmts.remove(&id) {
            replacement.iter().for_each(|stmt| self.emit(stmt.clone(), into));
        } else {
            self.walk_stmt(&mut stmt);
            into.push(stmt);
        }
    }
}

impl VisitMut<'_> for Editor<'_> {
    fn declarations(&mut self, declarations: &mut Vec<Declaration>) {
        declarations.retain(|declaration| !self.removed.remove(&nodes::identify(declaration).0));
        declarations.iter_mut().for_each(|declaration| self.declaration(declaration));
    }

    fn function(&mut self, function: &mut Function) {
        if let Some(replacement) = self.functions.remove(&function.node.id) {
            function.clone_from(replacement);
        }
        function.parameters.retain(|parameter| !self.removed.remove(&parameter.node.id));
        self.walk_function(function);
    }

    fn variable(&mut self, variable: &mut Variable) {
        if let Some(replacement) = self.variables.remove(&variable.node.id) {
            variable.clone_from(replacement);
        }
        self.walk_variable(variable);
    }

    fn block(&mut self, block: &mut Block) {
        for stmt in std::mem::take(block) {
            self.emit(stmt, block);
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        while let Some(replacement) = self.exprs.remove(&expr.node.id) {
            expr.clone_from(replacement);
        }
        if let ExprKind::Call { arguments, .. } | ExprKind::MethodCall { arguments, .. } =
            &mut expr.kind
        {
            arguments.retain(|argument| !self.removed.remove(&argument.node.id));
        }
        self.walk_expr(expr);
    }
}
