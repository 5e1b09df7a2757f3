//! Expressions: one case for each kind of syntax, and names.

use super::access::contents;
use super::constant::Folded;
use super::dispute::{Agreement, disputed, narrowed};
use super::scope::{Symbol, undeclared};
use super::{Checker, Result, typed};
use crate::layout::Usage;
use crate::numeric::{Scalar, Shape};
use crate::syntax::{self, Node, Path};
use crate::typed::*;

impl<'a> Checker<'a> {
    pub(super) fn expr(&mut self, expr: &'a syntax::Expr) -> Result<Expr> {
        let checked = self.nested(expr.node, |this| this.dispatch(expr))?;
        self.facts(expr.node).ty = Some(checked.ty.clone());
        Ok(checked)
    }

    /// As [`Self::expr`], but a `ConstantBuffer<T>` stands for its `T`.
    pub(super) fn value(&mut self, expr: &'a syntax::Expr) -> Result<Expr> {
        self.expr(expr).map(contents)
    }

    pub(super) fn exprs(&mut self, exprs: &'a [syntax::Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr_as(&mut self, expr: &'a syntax::Expr, ty: &Type) -> Result<Expr> {
        let expr = self.expr(expr)?;
        self.coerce(narrowed(expr, ty), ty)
    }

    /// The condition of a statement, which may also be a vector or matrix of one component.
    pub(super) fn condition(&mut self, expr: &'a syntax::Expr) -> Result<Expr> {
        let expr = self.expr(expr)?;
        if expr.ty.components() == 1 {
            self.coerce(expr, &Scalar::Bool.into())
        } else {
            self.truth(expr)
        }
    }

    /// An operand that decides whether another is evaluated.
    pub(super) fn truth(&mut self, expr: Expr) -> Result<Expr> {
        if expr.ty.numeric().is_none_or(|numeric| numeric.shape != Shape::Scalar) {
            self.require_2021("a condition that is no scalar", expr.node)?;
            invalid!(expr.node, "a condition must be a scalar, not {}", expr.ty);
        }
        self.coerce(expr, &Scalar::Bool.into())
    }

    fn dispatch(&mut self, expr: &'a syntax::Expr) -> Result<Expr> {
        use syntax::ExprKind as Written;
        let node = expr.node;
        match &expr.kind {
            Written::Literal(literal) => self.literal(*literal, node),
            Written::String(_) => unsupported!(node, "a string"),
            Written::Name(path) => self.name(path, node),
            Written::Unary { op, operand } => self.unary(*op, operand, node),
            Written::Step { op, target } => self.step(*op, target, node),
            Written::Binary { op, left, right } => self.binary(*op, left, right, node),
            Written::Assign { op, target, value } => self.assign(*op, target, value, node),
            Written::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise, node)
            }
            Written::Cast { ty, operand } => self.written_cast(ty, operand, node),
            Written::Construct { ty, arguments } => {
                self.ty(ty, node).and_then(|ty| self.construct(ty, arguments, node))
            }
            Written::Call { function, arguments } => self.call(function, arguments, node),
            Written::MethodCall { object, method, arguments } => {
                self.method_call(object, method, arguments, node)
            }
            Written::Member { object, name } => {
                self.value(object).and_then(|object| self.member(object, name, node))
            }
            Written::Index { object, index } => self.index(object, index, node),
            Written::List(_) => invalid!(node, "a list can only initialise a variable"),
            Written::SizeOfType(ty) => self.ty(ty, node).and_then(|ty| self.size_of(ty, node)),
            Written::SizeOf(operand) => self.size_of_value(operand, node),
        }
    }

    fn name(&mut self, path: &'a Path, node: Node) -> Result<Expr> {
        let name = path.name.as_str();
        if name == "this" {
            return self.this(node);
        }
        match self.lookup(path, node)? {
            Some((Symbol::Value(value, declaration), _)) => {
                if let ExprKind::Variable(slot @ Slot { storage: Storage::Local, .. }) = value.kind
                    && self.variables[slot.variable.0].function != self.body.function
                {
                    return self.foreign_local(&value, name, node);
                }
                self.facts(node).declaration = declaration;
                Ok(Expr { node, ..Expr::clone(&value) })
            }
            Some((Symbol::Field, scope)) => {
                let this = self.this(node)?;
                let object = self.as_owner(this, scope)?;
                self.member(object, name, node)
            }
            Some(_) => invalid!(node, "`{name}` is not a value"),
            None => undeclared(name, node),
        }
    }

    /// A struct declared in a function may use that function's constants, but not its frame.
    fn foreign_local(&self, local: &Expr, name: &str, node: Node) -> Result<Expr> {
        match self.folded(local) {
            Some(Folded { value, dispute }) => {
                let constant = typed(node, local.ty.clone(), ExprKind::Constant(value));
                Ok(dispute.map_or(Agreement::Always, Agreement::Never).mark(constant))
            }
            None => invalid!(node, "`{name}` belongs to an enclosing function"),
        }
    }

    pub(super) fn this(&self, node: Node) -> Result<Expr> {
        match self.body.function.and_then(|id| self.functions[id.0].object.clone()) {
            Some(ty) => Ok(typed(node, ty, ExprKind::This)),
            None => invalid!(node, "there is no object here: this is not a method"),
        }
    }

    fn size_of_value(&mut self, operand: &'a syntax::Expr, node: Node) -> Result<Expr> {
        let operand = self.expr(operand)?;
        if self.untyped_value(&operand).is_some() {
            invalid!(node, "a literal without a suffix has no size before HLSL 202x");
        }
        let size = self.size_of(operand.ty, node)?;
        Ok(match operand.kind {
            ExprKind::Disputed { reason, .. } => disputed(size, reason, None),
            _ => size,
        })
    }

    fn size_of(&mut self, ty: Type, node: Node) -> Result<Expr> {
        let layout = self.layout(&ty.into(), Usage::Bytes, node)?;
        let size =
            typed(node, Scalar::Uint, ExprKind::Constant(Constant::Integer(layout.stride.into())));
        Ok(match layout.disputed {
            Some(other) if other.stride != layout.stride => {
                disputed(size, "the compilers pad this type differently", None)
            }
            _ => size,
        })
    }
}
