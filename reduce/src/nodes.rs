//! Flat views of a tree, so that a pass is a loop and not a visitor.

use std::collections::HashSet;

use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::*;

/// Everything in a piece of syntax, each kind in source order and parents first.
#[derive(Default)]
pub(super) struct Nodes<'a> {
    pub declarations: Vec<&'a Declaration>,
    pub functions: Vec<&'a Function>,
    pub variables: Vec<&'a Variable>,
    pub blocks: Vec<&'a Block>,
    pub stmts: Vec<&'a Stmt>,
    pub exprs: Vec<&'a Expr>,
    pub paths: Vec<&'a Path>,
}

impl<'a> Nodes<'a> {
    /// For example `Nodes::of(|all| all.stmt(stmt))`.
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut nodes = Self::default();
        visit(&mut nodes);
        nodes
    }

    pub fn in_block(block: &'a Block) -> Self {
        Self::of(|all| all.block(block))
    }

    /// Every name that is used, whatever it stands for. An attribute names a function in a string.
    pub fn mentions(&self) -> HashSet<&'a str> {
        let paths = self.paths.iter().flat_map(|path| path.scopes.iter().chain([&path.name]));
        let others = self.exprs.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Member { name, .. } | ExprKind::String(name) => Some(name),
            _ => None,
        });
        paths.chain(others).map(String::as_str).collect()
    }
}

macro_rules! collect {
    ($($method:ident $walk:ident $list:ident $ty:ty),*) => {$(
        fn $method(&mut self, item: &'a $ty) {
            self.$list.push(item);
            self.$walk(item);
        }
    )*};
}

impl<'a> Visit<'a> for Nodes<'a> {
    collect!(
        declaration walk_declaration declarations Declaration,
        function walk_function functions Function,
        variable walk_variable variables Variable,
        block walk_block blocks Block,
        stmt walk_stmt stmts Stmt,
        expr walk_expr exprs Expr,
        path walk_path paths Path
    );
}

/// Calls a closure on each expression, children first.
pub(super) struct EachExpr<F>(pub F);

impl<F: FnMut(&mut Expr)> VisitMut<'_> for EachExpr<F> {
    fn expr(&mut self, expr: &mut Expr) {
        self.walk_expr(expr);
        self.0(expr);
    }
}

pub(super) fn operands(expr: &Expr) -> Vec<&Expr> {
    struct Operands<'a>(Vec<&'a Expr>);
    impl<'a> Visit<'a> for Operands<'a> {
        fn expr(&mut self, expr: &'a Expr) {
            self.0.push(expr);
        }
        fn ty(&mut self, _: &Type) {}
        fn path(&mut self, _: &Path) {}
    }
    let mut operands = Operands(Vec::new());
    operands.walk_expr(expr);
    operands.0
}

/// The expressions and the blocks directly under a statement, without labels and attributes.
pub(super) fn parts(stmt: &Stmt) -> (Vec<&Expr>, Vec<&Block>) {
    match &stmt.kind {
        StmtKind::Variable(variable) => (variable.initializer.iter().collect(), vec![]),
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => (vec![expr], vec![]),
        StmtKind::Block(block) => (vec![], vec![block]),
        StmtKind::If { condition, then, otherwise } => (vec![condition], vec![then, otherwise]),
        StmtKind::Switch { selector, arms } => {
            (vec![selector], arms.iter().map(|arm| &arm.body).collect())
        }
        StmtKind::For { init, condition, step, body } => {
            (condition.iter().chain(step).collect(), vec![init, body])
        }
        StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
            (vec![condition], vec![body])
        }
        _ => (vec![], vec![]),
    }
}

pub(super) fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. })
}

pub(super) fn is_control(stmt: &Stmt) -> bool {
    is_loop(stmt) || matches!(stmt.kind, StmtKind::If { .. } | StmtKind::Switch { .. })
}

/// `a` in `a.b` and in `a[i]`.
pub(super) fn object(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Member { object, .. } | ExprKind::Index { object, .. } => Some(object),
        _ => None,
    }
}

/// `a` in `a.b[i].c`.
pub(super) fn root(expr: &Expr) -> &Expr {
    object(expr).map_or(expr, root)
}

/// Whether it is a variable or a part of one.
pub(super) fn is_place(expr: &Expr) -> bool {
    matches!(root(expr).kind, ExprKind::Name(_))
}

pub(super) fn integer(expr: &Expr) -> Option<u32> {
    match expr.kind {
        ExprKind::Literal(Literal::Integer { value, .. }) => value.try_into().ok(),
        _ => None,
    }
}

pub(super) fn is_output(parameter: &Variable) -> bool {
    parameter.has(Modifier::Out) || parameter.has(Modifier::Inout)
}

/// The id and the name of a declaration.
pub(super) fn identify(declaration: &Declaration) -> (NodeId, &str) {
    let (node, name) = node_and_name(declaration);
    (node.id, name)
}

pub(super) fn node_and_name(declaration: &Declaration) -> (Node, &str) {
    match declaration {
        Declaration::Variable(Variable { node, name, .. })
        | Declaration::Function(Function { node, name, .. }) => (*node, &name.name),
        Declaration::Struct(Struct { node, name, .. })
        | Declaration::Enum(Enum { node, name, .. })
        | Declaration::Typedef(Typedef { node, name, .. })
        | Declaration::Namespace(Namespace { node, name, .. })
        | Declaration::ConstantBuffer(ConstantBuffer { node, name, .. }) => (*node, name),
    }
}

/// The id of each node, in the order in which [`Program::renumber`] counts.
pub(super) fn ids(visit: impl FnOnce(&mut Ids)) -> Vec<NodeId> {
    let mut ids = Ids(Vec::new());
    visit(&mut ids);
    ids.0
}

pub(super) struct Ids(Vec<NodeId>);

impl Visit<'_> for Ids {
    fn node(&mut self, node: &Node) {
        self.0.push(node.id);
    }
}

/// For each node of a renumbered program, the first id after its descendants.
pub(super) fn subtree_ends(program: &Program) -> Vec<NodeId> {
    struct Ends(Vec<NodeId>);
    macro_rules! measure {
        ($($method:ident $walk:ident $ty:ty),*) => {$(
            fn $method(&mut self, item: &$ty) {
                let own = self.0.len();
                self.$walk(item);
                self.0[own] = NodeId(self.0.len() as u32);
            }
        )*};
    }
    impl Visit<'_> for Ends {
        fn node(&mut self, node: &Node) {
            self.0.push(node.id);
        }
        measure!(
            declaration walk_declaration Declaration,
            variable walk_variable Variable,
            stmt walk_stmt Stmt,
            expr walk_expr Expr
        );
    }
    let mut ends = Ends(Vec::new());
    ends.program(program);
    ends.0
}
