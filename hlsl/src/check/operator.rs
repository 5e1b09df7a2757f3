//! Unary, binary, assignment and conditional operators.

use super::convert::{common_scalar, common_shape, converted, is_scoped_enum};
use super::dispute::{
    Agreement, choice_sign_dispute, compound_sign_dispute, disputed, mark_mixed_shapes, narrowed,
    sign_dispute,
};
use super::{Checker, Result, typed};
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, BinaryOp, Node, StepOp, UnaryOp};
use crate::typed::*;

use BinaryOp::*;

const MIXED_COMPOUND: &str =
    "in a compound assignment to a vector or matrix, only clang first converts the right side";

impl<'a> Checker<'a> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let operand = self.expr(operand)?;
        let spelling: &str = op.into();
        if let Type::Struct(_) = operand.ty {
            return self.overloaded(spelling, operand, Vec::new(), node);
        }
        let numeric = arithmetic(&operand)?;
        let ty = Type::from(numeric.with_scalar(match op {
            UnaryOp::Not => Scalar::Bool,
            UnaryOp::Complement if numeric.scalar.is_float() => {
                invalid!(node, "`~` needs integers")
            }
            _ => promoted(numeric.scalar),
        }));
        let (agreement, operand) = if op == UnaryOp::Not {
            (Agreement::Always, self.convert(operand, &ty, false))
        } else {
            self.note_untyped(node, self.untyped_value(&operand).and_then(|value| value.unary(op)));
            (Agreement::following(&operand), converted(operand, &ty, false))
        };
        Ok(agreement.mark(typed(node, ty, ExprKind::Unary { op, operand: operand.into() })))
    }

    pub(super) fn step(
        &mut self,
        op: StepOp,
        target: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let target = self.expr(target)?;
        if !matches!(target.ty, Type::Numeric(numeric) if numeric.scalar != Scalar::Bool) {
            invalid!(node, "{} cannot be incremented or decremented", target.ty);
        }
        self.require_writable(&target)?;
        Ok(typed(node, target.ty.clone(), ExprKind::Step { op, target: target.into() }))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &'a syntax::Expr,
        right: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        self.combine(op, left, right, node)
    }

    fn combine(&mut self, op: BinaryOp, left: Expr, right: Expr, node: Node) -> Result<Expr> {
        let build = |ty: Type, left: Expr, right: Expr| {
            typed(node, ty, ExprKind::Binary { op, left: left.into(), right: right.into() })
        };
        match (op, &left.ty) {
            (Comma, _) => return Ok(build(right.ty.clone(), left, right)),
            (_, Type::Struct(_)) => return self.overloaded(op.into(), left, vec![right], node),
            (LogicalAnd | LogicalOr, _) => {
                return Ok(build(Scalar::Bool.into(), self.truth(left)?, self.truth(right)?));
            }
            _ => {}
        }
        let (a, b) = match left.ty.numeric() {
            Some(numeric) if op.is_comparison() && left.ty == right.ty => (numeric, numeric),
            _ => (arithmetic(&left)?, arithmetic(&right)?),
        };
        let (first, second) = operand_types(op, a, b, node)?;
        let ty = match (op, &left.ty) {
            (BitAnd | BitOr | BitXor, Type::Enum(_)) if left.ty == right.ty => left.ty.clone(),
            _ if op.is_comparison() => first.with_scalar(Scalar::Bool).into(),
            _ => first.into(),
        };
        let (first_type, second_type) = (first.into(), second.into());
        if let Some((x, y)) = self.untyped_value(&left).zip(self.untyped_value(&right)) {
            self.note_untyped(node, x.binary(op, y, 64));
            return Ok(build(
                ty,
                converted(left, &first_type, false),
                converted(right, &second_type, false),
            ));
        }
        let agreement = match op {
            ShiftLeft | ShiftRight if self.untyped_value(&left).is_none() => {
                Agreement::following(&left)
            }
            _ => self.literal_dispute(Some(op), [&left, &right], first.scalar),
        };
        let (agreement, [left, right]) = sign_dispute(op, [left, right], agreement);
        let result = build(
            ty,
            self.convert(left, &first_type, false),
            self.convert(right, &second_type, false),
        );
        Ok(mark_mixed_shapes(agreement.mark(result), a.shape, b.shape))
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &'a syntax::Expr,
        value: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let (target, value) = (self.expr(target)?, self.expr(value)?);
        self.require_writable(&target)?;
        match op {
            Some(op) => self.compound(op, target, value, node),
            None => self.store(target, value, node),
        }
    }

    pub(super) fn store(&mut self, target: Expr, value: Expr, node: Node) -> Result<Expr> {
        let value = self.coerce(narrowed(value, &target.ty), &target.ty)?.into();
        Ok(typed(node, target.ty.clone(), ExprKind::Assign { target: target.into(), value }))
    }

    fn compound(&mut self, op: BinaryOp, target: Expr, value: Expr, node: Node) -> Result<Expr> {
        let Type::Numeric(stored) = target.ty else {
            invalid!(node, "a compound assignment cannot change {}", target.ty)
        };
        let is_bitwise = matches!(op, BitAnd | BitOr | BitXor);
        if op.is_comparison()
            || matches!(op, LogicalAnd | LogicalOr | Comma)
            || (stored.scalar == Scalar::Bool && !is_bitwise)
        {
            invalid!(node, "there is no `{}=` for {stored}", <&str>::from(op));
        }
        let given = arithmetic(&value)?;
        let (operation, second) = operand_types(op, stored, given.with_shape(stored.shape), node)?;
        let is_shift = matches!(op, ShiftLeft | ShiftRight);
        let agreement = match self.literal_dispute(Some(op), [&target, &value], operation.scalar) {
            never @ Agreement::Never(_) if !is_shift => never,
            _ => Agreement::Always,
        };
        let wraps_alike = stored.scalar.is_integer()
            && operation.scalar.is_integer()
            && !matches!(op, Divide | Remainder);
        let value = if wraps_alike { narrowed(value, &target.ty) } else { value };
        let (target_fits, value) = compound_sign_dispute(op, &target, value);
        let mut value = agreement.mark(self.coerce(value, &second.into())?);
        if stored.shape != Shape::Scalar && operation != stored && !wraps_alike {
            let loses_sign =
                stored.scalar.is_signed_integer() && operation.scalar.is_unsigned_integer();
            value = disputed(value, MIXED_COMPOUND, Some(stored.scalar).filter(|_| !loses_sign));
        }
        let compound = ExprKind::Compound {
            op,
            target: target.into(),
            value: value.into(),
            operation,
            target_fits,
        };
        Ok(mark_mixed_shapes(typed(node, stored, compound), stored.shape, given.shape))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a syntax::Expr,
        then: &'a syntax::Expr,
        otherwise: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let condition = self.expr(condition).and_then(|condition| self.truth(condition))?;
        let (then, otherwise) = (self.expr(then)?, self.expr(otherwise)?);
        self.choose(condition, then, otherwise, node)
    }

    fn choose(&mut self, condition: Expr, then: Expr, otherwise: Expr, node: Node) -> Result<Expr> {
        let (ty, agreement) = match &then.ty {
            Type::Struct(_) | Type::Array(_) | Type::Void => {
                invalid!(node, "DXC's `?:` cannot choose between values of type {}", then.ty)
            }
            Type::Enum(_) | Type::Resource(_) if then.ty == otherwise.ty => {
                (then.ty.clone(), Agreement::Always)
            }
            _ => {
                let common = common(arithmetic(&then)?, arithmetic(&otherwise)?, node)?;
                let arms = [&then, &otherwise];
                let agreement = self.literal_dispute(None, arms, common.scalar);
                (common.into(), choice_sign_dispute(arms, agreement))
            }
        };
        let (then, otherwise) =
            (self.convert(then, &ty, false).into(), self.convert(otherwise, &ty, false).into());
        Ok(agreement.mark(typed(
            node,
            ty,
            ExprKind::Conditional { condition: condition.into(), then, otherwise },
        )))
    }
}

/// The type of an operand of arithmetic.
pub fn arithmetic(operand: &Expr) -> Result<Numeric> {
    match operand.ty.numeric().filter(|_| !is_scoped_enum(&operand.ty)) {
        Some(numeric) => Ok(numeric),
        None => invalid!(operand.node, "expected a scalar, vector or matrix, not {}", operand.ty),
    }
}

pub fn promoted(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

fn common(a: Numeric, b: Numeric, node: Node) -> Result<Numeric> {
    match common_shape(a.shape, b.shape) {
        Some(shape) => Ok(Numeric::new(common_scalar(a.scalar, b.scalar), shape)),
        None => invalid!(node, "{a} and {b} cannot be combined"),
    }
}

/// What the two operands of an arithmetic, bitwise or comparison operator are converted to.
fn operand_types(op: BinaryOp, a: Numeric, b: Numeric, node: Node) -> Result<(Numeric, Numeric)> {
    let common = common(a, b, node)?;
    if common.scalar.is_float() && matches!(op, ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor) {
        invalid!(node, "`{}` needs integers", <&str>::from(op));
    }
    if let (Remainder, Scalar::Double) | (Divide | Remainder, Scalar::Min16Int) =
        (op, common.scalar)
    {
        invalid!(node, "DXC has no `{}` for {}", <&str>::from(op), common.scalar);
    }
    let promote = |scalar| common.with_scalar(promoted(scalar));
    Ok(match op {
        ShiftLeft | ShiftRight => (promote(a.scalar), promote(b.scalar)),
        BitAnd | BitOr | BitXor | Equal | NotEqual => (common, common),
        _ => (promote(common.scalar), promote(common.scalar)),
    })
}
