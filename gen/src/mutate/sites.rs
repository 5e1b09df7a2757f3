//! The places in function bodies where an edit can be made, and the variables in scope at each.

use std::rc::Rc;

use hlslsmith_hlsl::numeric::Numeric;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use super::Seed;

/// Only the latest variables are offered, which keeps the survey linear in the program's size.
const MAX_SCOPE: usize = 24;

/// A numeric variable or parameter that starts with a value.
#[derive(Clone, Copy)]
pub struct Local<'a> {
    pub variable: &'a Variable,
    pub ty: Numeric,
}

impl Local<'_> {
    pub fn expr(self) -> Expr {
        Expr::name(&self.variable.name.name)
    }

    pub fn is_writable(self) -> bool {
        !self.variable.has(Modifier::Const)
    }
}

/// A numeric expression that is read.
#[derive(Clone)]
pub struct Value<'a> {
    pub expr: &'a Expr,
    pub ty: Numeric,
    pub scope: Rc<[Local<'a>]>,
    /// The index of the top-level declaration that it lies in.
    pub owner: usize,
}

#[derive(Clone)]
pub struct Statement<'a> {
    pub stmt: &'a Stmt,
    pub scope: Rc<[Local<'a>]>,
    pub owner: usize,
}

#[derive(Default)]
pub struct Sites<'a> {
    pub values: Vec<Value<'a>>,
    /// Values, and also the parts of what is assigned to.
    pub expressions: Vec<&'a Expr>,
    pub statements: Vec<Statement<'a>>,
    pub locals: Vec<Local<'a>>,
}

impl<'a> Sites<'a> {
    pub fn of(seed: &'a Seed) -> Self {
        let mut survey = Survey { seed, sites: Self::default(), scope: Rc::new([]), owner: 0 };
        for (index, declaration) in seed.program.declarations.iter().enumerate() {
            survey.owner = index;
            survey.declaration(declaration);
        }
        survey.sites
    }
}

impl Seed {
    /// Enums do not count: few edits would keep them well typed.
    pub(super) fn numeric_type(&self, node: Node) -> Option<Numeric> {
        match self.checked.type_of(node.id)? {
            typed::Type::Numeric(numeric) => Some(*numeric),
            _ => None,
        }
    }
}

struct Survey<'a> {
    seed: &'a Seed,
    sites: Sites<'a>,
    scope: Rc<[Local<'a>]>,
    owner: usize,
}

impl<'a> Survey<'a> {
    fn declare(&mut self, variable: &'a Variable) {
        let Some(ty) = self.seed.numeric_type(variable.node) else { return };
        let local = Local { variable, ty };
        let kept = &self.scope[self.scope.len().saturating_sub(MAX_SCOPE - 1)..];
        self.scope = kept.iter().copied().chain([local]).collect();
        self.sites.locals.push(local);
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        visit(self);
        self.scope = outer;
    }

    /// What is written to must stay a place, so only its subscripts are values.
    fn place(&mut self, place: &'a Expr) {
        self.sites.expressions.push(place);
        match &place.kind {
            ExprKind::Member { object, .. } => self.place(object),
            ExprKind::Index { object, index } => {
                self.place(object);
                self.expr(index);
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Survey<'a> {
    // Globals, attributes and types hold the constants that the pipeline was written for.
    fn declaration(&mut self, declaration: &'a Declaration) {
        if matches!(
            declaration,
            Declaration::Function(_) | Declaration::Struct(_) | Declaration::Namespace(_)
        ) {
            self.walk_declaration(declaration);
        }
    }

    fn attribute(&mut self, _: &'a Attribute) {}

    fn ty(&mut self, _: &'a Type) {}

    fn path(&mut self, _: &'a Path) {}

    fn function(&mut self, function: &'a Function) {
        let Some(body) = &function.body else { return };
        self.scoped(|survey| {
            let inputs =
                function.parameters.iter().filter(|parameter| !parameter.has(Modifier::Out));
            inputs
                .filter(|input| !input.name.name.is_empty())
                .for_each(|input| survey.declare(input));
            survey.block(body);
        });
    }

    fn variable(&mut self, variable: &'a Variable) {
        if let Some(initializer) = &variable.initializer {
            self.expr(initializer);
            self.declare(variable);
        }
    }

    fn block(&mut self, block: &'a Block) {
        self.scoped(|survey| survey.walk_block(block));
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.sites.statements.push(Statement {
            stmt,
            scope: self.scope.clone(),
            owner: self.owner,
        });
        // A compiler may refuse to unroll a loop whose count it cannot work out.
        let unrolled = stmt.attributes.iter().any(|attribute| attribute.name == "unroll");
        match &stmt.kind {
            StmtKind::For { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. }
                if unrolled =>
            {
                self.block(body)
            }
            StmtKind::For { init, condition, step, body } => self.scoped(|survey| {
                init.iter().for_each(|stmt| survey.walk_stmt(stmt));
                [condition, step].into_iter().flatten().for_each(|expr| survey.expr(expr));
                survey.block(body);
            }),
            _ => self.walk_stmt(stmt),
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.sites.expressions.push(expr);
        match &expr.kind {
            ExprKind::Assign { target, value, .. } => {
                self.place(target);
                self.expr(value);
            }
            ExprKind::Step { target, .. } => self.place(target),
            ExprKind::List(elements) => self.walk_exprs(elements),
            _ => {
                if let Some(ty) = self.seed.numeric_type(expr.node) {
                    self.sites.values.push(Value {
                        expr,
                        ty,
                        scope: self.scope.clone(),
                        owner: self.owner,
                    });
                }
                self.walk_expr(expr);
            }
        }
    }
}
