//! Unary, binary and comparison operators, with the operands that keep each defined.

use hlslsmith_hlsl::feature::{Construct, rules};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::{self, *};
use hlslsmith_hlsl::syntax::{Expr, ExprKind, UnaryOp};
use hlslsmith_hlsl::typed::Intrinsic;

use super::{Request, Spelling, float_literal, literal_of};
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, SMALL};
use crate::profile::Switch;

pub type Operand = (Expr, Numeric);

/// The right operand of an operator, and what the left one must meet.
pub struct RightSide {
    pub operand: Operand,
    pub left: Goal,
}

impl Generator<'_> {
    /// A binary operation on operands that are known to keep it defined.
    pub fn operate(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Option<Expr> {
        self.permit_operator(op, false, left.1, right.1)?;
        Some(Expr::binary(op, left.0, right.0))
    }

    pub fn permit_operator(
        &self,
        op: BinaryOp,
        assigns: bool,
        left: Numeric,
        right: Numeric,
    ) -> Option<()> {
        let (construct, subject) = rules::operator(op, assigns, left.into(), right.into());
        let scales = op == Multiply && left.shape != right.shape;
        if matches!(op, Multiply | Divide | Remainder) && !scales {
            self.has_all_operators(left)?;
        }
        if left.scalar != right.scalar {
            self.permit(Construct::ImplicitConversion, subject)?;
        }
        self.permit(construct, subject)
    }

    pub fn has_all_operators(&self, ty: Numeric) -> Option<()> {
        require(!ty.shape.is_matrix() || self.is_on(Switch::MatrixOperators))
    }

    /// Whether `op` can yield a value that meets the goal.
    fn applies(&self, op: BinaryOp, goal: Goal) -> bool {
        let has_bits = !goal.scalar().is_float()
            && (!goal.shape().is_matrix() || self.is_on(Switch::MatrixLogic));
        match op {
            BitAnd | BitOr | BitXor => has_bits,
            _ if goal.is_bool() => false,
            Subtract => goal.wraps() || goal.may_be_negative(),
            // The language has neither.
            Divide | Remainder if goal.scalar() == Scalar::Min16Int => false,
            Remainder if goal.scalar() == Scalar::Double => false,
            Divide | Remainder => goal.scalar().is_integer() || self.is_on(Switch::Inexact),
            ShiftLeft => has_bits && goal.is_any(),
            ShiftRight => has_bits,
            _ => true,
        }
    }

    /// `spare` is how many bits a factor may add.
    pub fn right_side(
        &mut self,
        op: BinaryOp,
        goal: Goal,
        spare: u32,
        depth: u32,
    ) -> Option<RightSide> {
        require(self.applies(op, goal))?;
        let scalar_chance = if goal.shape().is_matrix() { 45 } else { 25 };
        let is_scalar = !goal.is_bool() && self.choices.percent(scalar_chance);
        let mut right = if is_scalar { goal.with_shape(Shape::Scalar) } else { goal };
        let mut left = goal;
        let expr = match op {
            Add | Subtract | Multiply => {
                if op == Multiply {
                    require(goal.wraps() || spare > 0)?;
                    left = goal.less(spare);
                    right = if goal.wraps() { right } else { right.at_most(spare) };
                } else {
                    // A sum may exceed its goal, by less than its repeats can add up to a bit.
                    left = goal.safe();
                    let least = right.at_most(SMALL);
                    right = right.less(1 + self.function.repeats.ilog2());
                    right.bits = right.bits.max(least.bits);
                }
                self.other_operand(right, depth)?
            }
            Divide | Remainder if goal.scalar().is_float() => self.other_operand(right, depth)?,
            Divide | Remainder => {
                left = if op == Remainder && !goal.may_be_negative() {
                    Goal::any(goal.ty)
                } else {
                    goal.safe()
                };
                self.divisor(right, op == Remainder, depth)?
            }
            ShiftLeft | ShiftRight => self.shift_count(right, depth)?,
            _ => self.other_operand(right, depth)?,
        };
        Some(RightSide { operand: (expr, right.ty), left })
    }

    fn divisor(&mut self, goal: Goal, is_positive: bool, depth: u32) -> Option<Expr> {
        let scalar = goal.scalar();
        if self.function.is_folding || self.choices.percent(50) {
            let range = if self.choices.percent(25) { goal } else { goal.at_most(SMALL + 1) };
            return self.literal_with(goal, |g| match g.number(range) {
                // Dividing by 1 leaves nothing to compile.
                -1 | 1 => literal_of(scalar, 2),
                value => literal_of(scalar, if is_positive { (!value).max(value) } else { value }),
            });
        }
        let small =
            if goal.wraps() && self.choices.percent(50) { goal } else { goal.at_most(SMALL + 3) };
        let value = self.operand(small, depth)?;
        let must_be_positive = is_positive && goal.may_be_negative();
        if !must_be_positive && !goal.shape().is_matrix() && self.choices.percent(70) {
            return self.operate(BitOr, (value, goal.ty), (literal_of(scalar, 1), scalar.into()));
        }
        let one = self.splat(literal_of(scalar, 1), goal.ty)?;
        self.elementwise(Intrinsic::Max, goal.ty, vec![value, one])
    }

    pub fn splat(&mut self, scalar: Expr, ty: Numeric) -> Option<Expr> {
        self.cast(scalar, ty.scalar.into(), ty, Spelling::Cast)
    }

    fn shift_count(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        let scalar = goal.scalar();
        require(!scalar.is_min_precision())?;
        let limit = if goal.is_any() { scalar.bits() } else { 4 };
        if self.function.is_folding || self.choices.percent(45) {
            return self.literal_with(goal, |g| {
                let count = if g.choices.percent(60) {
                    g.choices.between(1, 3)
                } else {
                    g.choices.below(limit)
                };
                literal_of(scalar, count.into())
            });
        }
        let count = self.operand(Goal::any(goal.ty), depth)?;
        if goal.is_any() && self.sometimes(Switch::UnmaskedShifts, 60) {
            return Some(count);
        }
        self.operate(
            BitAnd,
            (count, goal.ty),
            (literal_of(scalar, (limit - 1).into()), scalar.into()),
        )
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        Request { goal, depth }: Request,
    ) -> Option<Expr> {
        self.binary_with(op, goal, Some(depth), |g, left| g.operand(left, depth))
    }

    /// Without a `depth`, the right operand is a literal.
    fn binary_with(
        &mut self,
        op: BinaryOp,
        goal: Goal,
        depth: Option<u32>,
        left_operand: impl FnOnce(&mut Self, Goal) -> Option<Expr>,
    ) -> Option<Expr> {
        let spare = self.choices.between(goal.safe().bits.min(2 * SMALL) / 2, goal.safe().bits / 2);
        let was_folding = self.function.is_folding;
        self.function.is_folding |= depth.is_none();
        let RightSide { operand: right, left } =
            self.right_side(op, goal, spare, depth.unwrap_or(0))?;
        self.function.is_folding = was_folding;
        self.permit_operator(op, false, goal.ty, right.1)?;
        let mixes =
            matches!(op, Add | Subtract | Multiply) && self.sometimes(Switch::ImplicitCasts, 20);
        let own = if mixes { self.lower_rank(left) } else { left };
        let mut left = (left_operand(self, own)?, own.ty);
        require(left.0 != right.0 || op == Multiply)?;
        if op == Remainder && goal.scalar().is_signed_integer() {
            left.0 = self.elementwise(Intrinsic::Abs, left.1, vec![left.0])?;
        }
        let may_swap = matches!(op, Add | Subtract | Multiply | BitAnd | BitOr | BitXor);
        let (left, right) =
            if may_swap && self.choices.percent(50) { (right, left) } else { (left, right) };
        let expr = self.operate(op, left, right)?;
        if goal.is_bool() { self.back_to_bool(expr, goal.ty) } else { Some(expr) }
    }

    /// Operators widen bools to `int`.
    fn back_to_bool(&mut self, expr: Expr, ty: Numeric) -> Option<Expr> {
        self.cast(expr, ty.with_scalar(Scalar::Int), ty, Spelling::Cast)
    }

    /// A goal in a type that the usual arithmetic conversions turn into this goal's, if any.
    fn lower_rank(&mut self, goal: Goal) -> Goal {
        let lower = goal.with_scalar(self.some_scalar());
        let is_lower = lower.scalar() != Scalar::Bool && lower.scalar() < goal.scalar();
        let is_plain = !goal.shape().is_matrix() && !goal.scalar().is_min_precision();
        if is_lower && is_plain && lower.casts_to(goal) { lower } else { goal }
    }

    /// Two related operations in a row, on constants or on a repeated operand, which an optimiser
    /// would like to merge.
    pub(super) fn chain(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        let families: [&[BinaryOp]; 6] = [
            &[Add, Subtract],
            &[Add, Subtract, Multiply],
            &[Multiply, Divide],
            &[Divide, Remainder],
            &[ShiftLeft, ShiftRight, BitAnd],
            &[BitAnd, BitOr, BitXor],
        ];
        let family = self.choices.one_of(families);
        let (outer, inner) = (self.choices.pick(family)?, self.choices.pick(family)?);
        require(!goal.is_bool() && self.function.effect.is_none())?;
        if matches!(outer, Add | Subtract | BitXor) && inner != Multiply && self.choices.percent(30)
        {
            require(self.applies(outer, goal) && self.applies(inner, goal))?;
            let [repeated, other] = [(); 2].map(|()| self.expr(goal.less(1), 0));
            let first = self.operate(inner, (repeated.clone()?, goal.ty), (other?, goal.ty))?;
            return self.operate(outer, (first, goal.ty), (repeated?, goal.ty));
        }
        self.binary_with(outer, goal, None, |g, goal| match g.choices.below(4) {
            0 => g.unary(UnaryOp::Negate, Request { goal, depth }),
            _ => g.binary_with(inner, goal, None, |g, goal| g.operand(goal, depth)),
        })
    }

    pub(super) fn unary(&mut self, op: UnaryOp, Request { goal, depth }: Request) -> Option<Expr> {
        let may_go_negative = goal.wraps() || goal.may_be_negative();
        require(match op {
            UnaryOp::Not => goal.is_bool(),
            UnaryOp::Plus => !goal.is_bool(),
            UnaryOp::Negate => may_go_negative,
            UnaryOp::Complement => may_go_negative && goal.scalar().is_integer(),
        })?;
        self.has_all_operators(goal.ty)?;
        self.permit(Construct::Unary(op), goal.ty)?;
        let operand =
            self.operand(if op == UnaryOp::Negate { goal.safe() } else { goal }, depth)?;
        // DXC folds a sign into a literal's own type.
        require(!matches!(operand.kind, ExprKind::Literal(_)) || goal.scalar().bits() == 32)?;
        Some(Expr::unary(op, operand))
    }

    pub(super) fn comparison(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(goal.is_bool() && (!goal.shape().is_matrix() || self.is_on(Switch::MatrixLogic)))?;
        let mut own = self.some_subject(goal.shape());
        let mut op = self.choices.one_of([
            Less,
            Less,
            LessEqual,
            Greater,
            Greater,
            GreaterEqual,
            Equal,
            NotEqual,
        ]);
        if own.is_bool() && depth == 0 {
            own = Goal::any(goal.ty.with_scalar(Scalar::Uint));
        } else if own.is_bool() {
            op = self.choices.one_of([Equal, NotEqual]);
        }
        let is_equality = matches!(op, Equal | NotEqual);
        // Large numbers are seldom equal, and small ones need no guard to be compared with any.
        own = match own.scalar().is_float() {
            _ if !is_equality && own.is_any() => own,
            _ if !is_equality => Goal::new(own.ty, ANY - 1),
            true if own.bits > 2 * SMALL && depth > 0 => return None,
            true => own,
            false => own.at_most(SMALL),
        };
        self.permit_operator(op, false, own.ty, own.ty)?;
        let left = self.operand(own, depth)?;
        let mut other = if self.choices.percent(20) && !own.is_bool() {
            own.with_shape(Shape::Scalar)
        } else {
            own
        };
        if self.sometimes(Switch::ImplicitCasts, 20) {
            other = self.lower_rank(other);
        }
        let right = if !own.is_bool() && self.choices.percent(25) {
            // Most values are either small or of either sign, so this splits them.
            self.literal_with(other, |g| {
                literal_of(other.scalar(), g.choices.between(1, 4).into())
            })?
        } else {
            self.operand(other, depth)?
        };
        require(left != right)?;
        let compared = self.operate(op, (left, own.ty), (right, other.ty))?;
        let may_be_bare = self.is_on(Switch::BareComparisons)
            && self.rules.allows_everywhere(Construct::ComparisonAsNumber);
        Some(if goal.shape() == Shape::Scalar || may_be_bare {
            compared
        } else {
            compared.cast(goal.ty)
        })
    }

    pub(super) fn short_circuit(
        &mut self,
        op: BinaryOp,
        Request { goal, depth }: Request,
    ) -> Option<Expr> {
        require(goal.ty == Scalar::Bool.into())?;
        let (left, right) = (self.expr(goal, depth)?, self.expr(goal, depth)?);
        require(left != right)?;
        self.operate(op, (left, goal.ty), (right, goal.ty))
    }

    /// Arithmetic on bools, which are widened to `int` first.
    pub(super) fn bool_arithmetic(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(goal.scalar() == Scalar::Int && !goal.shape().is_matrix())?;
        let bools = goal.with_scalar(Scalar::Bool);
        let [left, right] = [(); 2].map(|()| self.operand(bools, depth));
        let op = self.choices.one_of([Add, Subtract, Multiply]);
        let expr = self.operate(op, (left?, bools.ty), (right?, bools.ty))?;
        Some(expr.cast(goal.ty))
    }

    /// A float that often has a fraction, for the functions that round.
    pub(super) fn fractional(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        let whole = self.operand(goal.less(2), depth)?;
        let factor = float_literal(goal.scalar(), self.choices.one_of([0.25, 0.5]));
        self.operate(Multiply, (whole, goal.ty), (factor, goal.scalar().into()))
    }
}
