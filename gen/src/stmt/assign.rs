//! Statements that change a variable.

use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::*;
use hlslsmith_hlsl::syntax::{self, Block, Expr, ExprKind, StepOp};
use hlslsmith_hlsl::typed::Type;

use crate::generator::{Generator, require};
use crate::goal::Goal;
use crate::types::scalars;
use crate::variables::Residence;

impl Generator<'_> {
    /// Floats in a buffer are compared bit for bit, so only some values may be stored there.
    pub fn holds_floats_in_buffer(&self, variable: usize, ty: impl Into<Type>) -> bool {
        matches!(self.variables[variable].residence, Residence::Buffer(_))
            && scalars(&ty.into()).iter().any(|scalar| scalar.is_float())
    }

    pub(super) fn assignment(&mut self) -> Option<Block> {
        let variable = self.some_target()?;
        Some(vec![self.assign_to(variable)?.into()])
    }

    pub fn assign_to(&mut self, variable: usize) -> Option<Expr> {
        let (whole, bits) = (self.variables[variable].ty.clone(), self.variables[variable].bits);
        let depth = self.some_depth();
        let is_conditional = matches!(self.variables[variable].residence,
            Residence::Local { depth } if depth < self.function.nesting.depth());
        if self.choices.percent(70) {
            self.function.favourite = Some(variable);
        }
        let is_whole =
            matches!(whole, Type::Enum(_)) || whole.numeric().is_none() && self.choices.percent(25);
        let (place, value) = if is_whole {
            require(!self.holds_floats_in_buffer(variable, whole.clone()))?;
            (self.root(variable, Access::Write)?, self.value(&whole, bits, depth)?)
        } else {
            let (place, ty) = self.writable_part(variable, Access::Write)?;
            if self.holds_floats_in_buffer(variable, ty) {
                (place, self.non_zero_float(ty, depth)?)
            } else {
                let grows = self.choices.percent(60);
                let goal = self.grow(variable, ty, grows).1;
                (place, self.assignable(goal, depth)?)
            }
        };
        self.function.favourite = None;
        self.permit(Construct::Assign, &place.ty)?;
        let kills_a_value = place.ty == whole && self.is_unread(variable) && !is_conditional;
        require(!kills_a_value && place.expr != value)?;
        self.wrote(variable);
        Some(Expr::assign(None, place.expr, value))
    }

    pub(super) fn compound_assignment(&mut self) -> Option<Block> {
        let variable = self.some_target()?;
        let depth = self.some_depth();
        Some(vec![self.retry(3, |g| g.compound(variable, depth))?.0.into()])
    }

    /// The expression, and the goal that its value meets.
    pub fn compound(&mut self, variable: usize, depth: u32) -> Option<(Expr, Goal)> {
        // Those that keep the old value's information are the likeliest.
        let ops = [
            Add, Subtract, BitXor, Multiply, Divide, Remainder, BitAnd, BitOr, ShiftLeft,
            ShiftRight,
        ];
        let op = ops[self.choices.weighted(&[14, 9, 7, 6, 2, 1, 1, 1, 1, 1])?];
        let (place, ty) = self.writable_part(variable, Access::Write)?;
        require(!place.is_bit_field && !self.holds_floats_in_buffer(variable, ty))?;
        let (before, goal) = self.grow(variable, ty, op == Multiply);
        require(op != Remainder || !goal.scalar().is_signed_integer())?;
        self.ledger.last_read = Some(variable);
        let right = self.right_side(op, goal, goal.bits - before.bits, depth)?;
        require(before.bits <= right.left.bits && place.expr != right.operand.0)?;
        self.permit_operator(op, true, ty, right.operand.1)?;
        self.wrote(variable);
        Some((Expr::assign(Some(op), place.expr, right.operand.0), goal))
    }

    /// A new variable that holds an idiom whole, so that no other operation absorbs its result.
    pub(super) fn idiom_statement(&mut self) -> Option<Block> {
        let (scalar, shape) = (self.some_scalar(), self.some_shape());
        let scalar = if self.choices.percent(35) { Scalar::Bool } else { scalar };
        let goal =
            Goal::any(Numeric::new(scalar, if shape.is_matrix() { Shape::Scalar } else { shape }));
        require(goal.is_any() || goal.is_bool())?;
        let value = self.retry(3, |g| g.some_idiom(goal))?;
        Some(vec![self.declare(goal.ty.into(), goal.bits, &[], Some(value))?.into()])
    }

    pub(super) fn step(&mut self) -> Option<Block> {
        let variable = self.some_target()?;
        Some(vec![self.step_of(variable)?.0.into()])
    }

    fn step_of(&mut self, variable: usize) -> Option<(Expr, Goal)> {
        use StepOp::*;
        let (place, ty) = self.writable_part(variable, Access::Write)?;
        let goal = self.grow(variable, ty, false).1;
        require(!goal.is_bool() && goal == goal.safe())?;
        require(!place.is_bit_field && !self.holds_floats_in_buffer(variable, ty))?;
        let op = self.choices.one_of([PreIncrement, PostIncrement, PreDecrement, PostDecrement]);
        require(
            matches!(op, PreIncrement | PostIncrement) || goal.wraps() || goal.may_be_negative(),
        )?;
        self.wrote(variable);
        Some((self.stepped(op, place.expr, ty)?, goal))
    }

    pub fn stepped(&self, op: StepOp, target: Expr, ty: Numeric) -> Option<Expr> {
        self.has_all_operators(ty)?;
        self.permit(Construct::Step(op), ty)?;
        Some(ExprKind::Step { op, target: Box::new(target) }.into())
    }

    /// A statement with a second effect, on a local that the rest of it does not touch.
    pub(super) fn with_side_effect(&mut self) -> Option<Block> {
        let variable = self.some_variable(Access::Pass, |_, local| match local.ty.numeric() {
            Some(ty) if ty.shape == Shape::Scalar => 4,
            _ => 1,
        })?;
        let effect = if self.choices.percent(60) {
            self.step_of(variable)?
        } else {
            self.compound(variable, 0)?
        };
        if self.choices.percent(8) {
            self.permit(Construct::CastToVoid, Subject::NONE)?;
            return Some(vec![effect.0.cast(syntax::Type::Void).into()]);
        }
        self.ledger.reserved |= 1 << variable;
        self.function.effect = Some(effect);
        let block = self.compound_assignment()?;
        self.ledger.reserved &= !(1 << variable);
        self.function.effect.is_none().then_some(block)
    }
}
