//! Casts, and the guards that bring a value into the range where a cast or a sum is defined.

use hlslsmith_hlsl::feature::{Access, Construct, rules};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Expr, ExprKind};
use hlslsmith_hlsl::typed::Intrinsic;

use super::{Request, literal_of};
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, ceiling};
use crate::profile::Switch;

/// Whether the last step of a conversion is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Cast,
    /// The expression goes where the language converts it: the result has its old type.
    Implicit,
}

impl Generator<'_> {
    /// One conversion, which the caller knows to be defined.
    pub fn cast(
        &mut self,
        expr: Expr,
        from: Numeric,
        to: Numeric,
        spelling: Spelling,
    ) -> Option<Expr> {
        if from == to {
            return Some(expr);
        }
        let constructs = rules::conversion(&expr, from.into(), to.into(), from.shape != to.shape);
        self.permit_all(constructs, to.into())?;
        if spelling == Spelling::Implicit {
            return self.permit(Construct::ImplicitConversion, to).map(|()| expr);
        }
        let as_call =
            to.shape == Shape::Scalar && from.shape == to.shape && self.choices.percent(15);
        Some(if as_call { Expr::construct(to, vec![expr]) } else { expr.cast(to) })
    }

    /// Makes a value that meets `own` meet `goal`.
    pub fn coerce(
        &mut self,
        expr: Expr,
        own: Goal,
        goal: Goal,
        spelling: Spelling,
    ) -> Option<Expr> {
        let (from, to) = (own.shape(), goal.shape());
        if from == to {
            return self.convert(expr, own, goal, spelling);
        }
        if from == Shape::Scalar {
            let at_once = own.casts_to(goal) && self.choices.percent(50);
            let element = if at_once { own } else { goal.with_shape(from) };
            let expr = self.convert(expr, own, element, Spelling::Cast)?;
            return self.cast(expr, element.ty, goal.ty, spelling);
        }
        let is_flat = [[from, to], [to, from]]
            .contains(&[Shape::Vector(4), Shape::Matrix { rows: 2, columns: 2 }]);
        let truncates = to == Shape::Scalar
            || from.is_matrix() == to.is_matrix()
                && to.rows() <= from.rows()
                && to.columns() <= from.columns();
        let chance = if to.is_matrix() { 100 } else { 20 };
        if is_flat && self.sometimes(Switch::FlatCasts, 70)
            || truncates && self.sometimes(Switch::Truncation, chance)
        {
            if own.casts_to(goal) {
                return self.cast(
                    expr,
                    own.ty,
                    goal.ty,
                    if is_flat { Spelling::Cast } else { spelling },
                );
            }
            let expr = self.cast(expr, own.ty, own.ty.with_shape(to), Spelling::Cast)?;
            return self.convert(expr, own.with_shape(to), goal, spelling);
        }
        let expr = self.part(expr, own.ty, to, Access::Read)?;
        self.convert(expr, own.with_shape(to), goal, spelling)
    }

    /// As `coerce`, between values of one shape.
    fn convert(&mut self, expr: Expr, own: Goal, goal: Goal, spelling: Spelling) -> Option<Expr> {
        if own.casts_to(goal) {
            return self.cast(expr, own.ty, goal.ty, spelling);
        }
        // Only through an integer can a float be made small: its error bound never shrinks.
        let step = match own.scalar() {
            scalar if scalar.is_float() => Some(own.with_scalar(Scalar::Int)),
            Scalar::Uint => None,
            _ if own.shape().is_matrix() => Some(Goal::any(own.ty.with_scalar(Scalar::Uint))),
            _ => None,
        };
        let (expr, own) = match step {
            Some(step) => (self.cast(expr, own.ty, step.ty, Spelling::Cast)?, step),
            None => self.shrink(expr, own, goal)?,
        };
        self.convert(expr, own, goal, spelling)
    }

    /// An integer of the same type that is small enough to be cast to meet `goal`.
    fn shrink(&mut self, expr: Expr, own: Goal, goal: Goal) -> Option<(Expr, Goal)> {
        let scalar = own.scalar();
        let bits = goal.bits.min(ceiling(scalar)).min(self.choices.between(3, 8));
        let is_unsigned = scalar.is_unsigned_integer();
        let keeps_sign = !is_unsigned && goal.may_be_negative();
        let has_bit_operators = !own.shape().is_matrix();
        let guards = [
            (BinaryOp::BitAnd, (1 << bits) - 1, 4 * u32::from(has_bit_operators)),
            (BinaryOp::Remainder, (1 << bits) - 1, 3 * u32::from(is_unsigned)),
            (
                BinaryOp::ShiftRight,
                i128::from(scalar.bits() - bits),
                u32::from(
                    has_bit_operators
                        && own.is_any()
                        && (is_unsigned || keeps_sign)
                        && !scalar.is_min_precision(),
                ),
            ),
        ];
        let guarded = self.first_success(guards.map(|guard| guard.2).into(), |g, position| {
            let (op, constant, _) = guards[position];
            let constant = literal_of(scalar, constant.max(2));
            g.operate(op, (expr.clone(), own.ty), (constant, scalar.into()))
        })?;
        // No guard leaves a negative value where one is not wanted, so the cast can follow now.
        Some((self.cast(guarded, own.ty, goal.ty, Spelling::Cast)?, goal))
    }

    pub(super) fn element_cast(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        self.converted(goal, depth, Spelling::Cast)
    }

    /// A value of another element type, converted.
    pub fn converted(&mut self, goal: Goal, depth: u32, spelling: Spelling) -> Option<Expr> {
        let ty = self.some_numeric_of(goal.shape());
        require(
            ty != goal.ty && !(goal.is_bool() && ty.scalar.is_float() && self.choices.percent(70)),
        )?;
        // Only the smallest numbers are often zero.
        let bits =
            if goal.is_bool() { 1 } else { goal.bits.min(self.some_bits(&ty.into(), ANY - 1)) };
        let mut own = Goal::new(ty, bits);
        if goal.is_any() && ty.scalar.is_float() {
            own = own.at_most(ceiling(goal.scalar()));
        }
        let operand = self.operand(own, depth)?;
        if ty.scalar.is_float() && goal.scalar().is_unsigned_integer() && self.choices.percent(50) {
            let magnitude = self.call_intrinsic(Intrinsic::Abs, ty, vec![operand])?;
            return self.cast(magnitude, ty, goal.ty, spelling);
        }
        self.convert(operand, own, goal, spelling)
    }

    /// A computed value of another shape: splatted, truncated, swizzled or indexed.
    pub(super) fn reshaped(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        let own = goal.with_shape(self.some_shape());
        require(own != goal && self.has_type(own.ty))?;
        let operand = self.expr(own, depth)?;
        // A part of a row is another feature than a part of a vector.
        require(!matches!(operand.kind, ExprKind::Index { .. }))?;
        self.coerce(operand, own, goal, Spelling::Cast)
    }

    pub fn has_type(&self, ty: Numeric) -> bool {
        ty.scalar.is_float() || !ty.shape.is_matrix() || self.is_on(Switch::NonFloatMatrices)
    }

    /// An expression for an initialiser, an assignment, an argument or a `return`.
    pub fn assignable(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        let implicit = |g: &mut Self| {
            require(g.sometimes(Switch::ImplicitCasts, 25))?;
            if g.choices.percent(60) {
                return g.converted(goal, depth, Spelling::Implicit);
            }
            let variable = g.some_source(goal)?;
            let place = g.descend(variable, Access::Read, |_| false)?;
            let (expr, own) = g.number_in(place)?;
            require(own.ty != goal.ty && (own.is_bool() || !goal.is_bool()))?;
            g.coerce(expr, own, goal, Spelling::Implicit)
        };
        self.attempt(implicit).or_else(|| self.expr(goal, depth))
    }
}
