//! The values of constant scalar expressions, for where the language needs one.

use super::{Checker, Result};
use crate::numeric::{Scalar, Shape};
use crate::syntax::{self, BinaryOp, UnaryOp};
use crate::typed::{Constant, Expr, ExprKind, Intrinsic};

use Constant::{Float, Integer};

impl Constant {
    pub(super) fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    fn as_float(self) -> f64 {
        match self {
            Integer(value) => value as f64,
            Float(value) => value,
        }
    }

    /// Integers wrap and floats round.
    pub(super) fn cast(self, to: Scalar) -> Self {
        match to {
            Scalar::Bool => Integer(self.is_true().into()),
            _ if to.is_float() => Float(to.decode_float(to.encode_float(self.as_float()))),
            _ => {
                let unused = 128 - to.bits();
                let high = match self {
                    Integer(value) => value << unused,
                    Float(value) => (value as i128) << unused,
                };
                Integer(if to.is_signed_integer() {
                    high >> unused
                } else {
                    (high as u128 >> unused) as i128
                })
            }
        }
    }

    pub(super) fn fits(self, scalar: Scalar) -> bool {
        match (self, self.cast(scalar)) {
            (Integer(before), Integer(after)) => before == after,
            (before, after) => before.as_float() == after.as_float(),
        }
    }

    /// The result is not yet wrapped or rounded.
    pub(super) fn unary(self, op: UnaryOp) -> Option<Self> {
        match (op, self) {
            (UnaryOp::Plus, _) => Some(self),
            (UnaryOp::Not, _) => Some(Integer((!self.is_true()).into())),
            (UnaryOp::Negate, Integer(value)) => Some(Integer(-value)),
            (UnaryOp::Negate, Float(value)) => Some(Float(-value)),
            (UnaryOp::Complement, Integer(value)) => Some(Integer(!value)),
            (UnaryOp::Complement, Float(_)) => None,
        }
    }

    /// The result is not yet wrapped or rounded. Shift counts are taken modulo `bits`.
    pub(super) fn binary(self, op: BinaryOp, other: Self, bits: u32) -> Option<Self> {
        use BinaryOp::*;
        let order = match (self, other) {
            (Integer(a), Integer(b)) => a.cmp(&b),
            _ => self.as_float().partial_cmp(&other.as_float())?,
        };
        let truth = |holds: bool| Integer(holds.into());
        Some(match (op, self, other) {
            (Equal, ..) => truth(order.is_eq()),
            (NotEqual, ..) => truth(order.is_ne()),
            (Less, ..) => truth(order.is_lt()),
            (LessEqual, ..) => truth(order.is_le()),
            (Greater, ..) => truth(order.is_gt()),
            (GreaterEqual, ..) => truth(order.is_ge()),
            (LogicalAnd, ..) => truth(self.is_true() && other.is_true()),
            (LogicalOr, ..) => truth(self.is_true() || other.is_true()),
            (Add, Integer(a), Integer(b)) => Integer(a + b),
            (Subtract, Integer(a), Integer(b)) => Integer(a - b),
            (Multiply, Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
            (Divide, Integer(a), Integer(b)) => Integer(a.checked_div(b)?),
            (Remainder, Integer(a), Integer(b)) => Integer(a.checked_rem(b)?),
            (ShiftLeft, Integer(a), Integer(b)) => Integer(a << (b as u32 % bits)),
            (ShiftRight, Integer(a), Integer(b)) => Integer(a >> (b as u32 % bits)),
            (BitAnd, Integer(a), Integer(b)) => Integer(a & b),
            (BitOr, Integer(a), Integer(b)) => Integer(a | b),
            (BitXor, Integer(a), Integer(b)) => Integer(a ^ b),
            (Add, a, b) => Float(a.as_float() + b.as_float()),
            (Subtract, a, b) => Float(a.as_float() - b.as_float()),
            (Multiply, a, b) => Float(a.as_float() * b.as_float()),
            (Divide, a, b) => Float(a.as_float() / b.as_float()),
            _ => return None,
        })
    }
}

/// A constant, and why some compiler gives it another value, if one does.
#[derive(Clone, Copy)]
pub struct Folded {
    pub value: Constant,
    pub dispute: Option<&'static str>,
}

impl<'a> Checker<'a> {
    /// Our own value, for where a dispute over it is kept in the tree or does not matter.
    pub(super) fn fold(&self, expr: &Expr) -> Option<Constant> {
        Some(self.folded(expr)?.value)
    }

    pub(super) fn folded(&self, expr: &Expr) -> Option<Folded> {
        let scalar = expr.ty.numeric().filter(|numeric| numeric.shape == Shape::Scalar)?.scalar;
        let mut dispute = None;
        let mut take = |folded: Folded| {
            dispute = dispute.or(folded.dispute);
            folded.value
        };
        let mut fold = |part: &Expr| self.folded(part).map(&mut take);
        let value = match &expr.kind {
            ExprKind::Constant(value) => *value,
            ExprKind::Variable(slot) => take(self.variables[slot.variable.0].value?),
            ExprKind::Convert { operand, .. } => fold(operand)?,
            ExprKind::Disputed { operand, reason, unless_fits } => {
                let value = fold(operand)?;
                let agreed = unless_fits.is_some_and(|other| value.fits(other));
                take(Folded { value, dispute: (!agreed).then_some(*reason) })
            }
            ExprKind::Construct(parts) => fold(parts.first()?)?,
            ExprKind::Unary { op, operand } => fold(operand)?.unary(*op)?,
            ExprKind::Binary { op, left, right } => {
                fold(left)?.binary(*op, fold(right)?, scalar.bits())?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let chosen = if fold(condition)?.is_true() { then } else { otherwise };
                fold(chosen)?
            }
            ExprKind::Intrinsic {
                intrinsic: intrinsic @ (Intrinsic::Min | Intrinsic::Max),
                arguments,
            } => {
                let (a, b) = (fold(&arguments[0].expr)?, fold(&arguments[1].expr)?);
                let is_less = a.binary(BinaryOp::Less, b, scalar.bits())?.is_true();
                if is_less == (*intrinsic == Intrinsic::Min) { a } else { b }
            }
            _ => return None,
        };
        Some(Folded { value: value.cast(scalar), dispute })
    }

    /// The value of an integer that is used as a `scalar`. A dispute cannot wait for the program
    /// to run, since the value goes into a type or a label.
    pub(super) fn integer_value(&self, expr: &Expr, scalar: Scalar, what: &str) -> Result<i128> {
        match self.folded(&self.settle_literal(expr.clone(), scalar)) {
            Some(Folded { value: Integer(value), dispute: None }) => Ok(value),
            Some(Folded { value: Integer(_), dispute: Some(reason) }) => {
                unsupported!(expr.node, "{what} with no one value: {reason}")
            }
            _ => invalid!(expr.node, "{what} must be a constant integer"),
        }
    }

    pub(super) fn integer(
        &mut self,
        expr: &'a syntax::Expr,
        scalar: Scalar,
        what: &str,
    ) -> Result<i128> {
        let expr = self.expr(expr)?;
        self.integer_value(&expr, scalar, what)
    }

    pub(super) fn count(&mut self, expr: &'a syntax::Expr, what: &str) -> Result<u32> {
        let value = self.integer(expr, Scalar::Int64, what)?;
        u32::try_from(value).or_else(|_| invalid!(expr.node, "{what} cannot be {value}"))
    }
}
