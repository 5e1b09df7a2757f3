//! Intrinsics that put two values in the place of one: the words of a double, and pairs of halves.

use hlslsmith_hlsl::feature::{Access, Construct};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr};
use hlslsmith_hlsl::typed::Intrinsic::{AsDouble, AsUint, Dot2Add, SplitDouble};

use super::{Request, Spelling};
use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, ROOMY, SMALL};

/// The product of two numbers below this is a `half`, and the sum of two products need not be.
const HALF_FACTOR_BOUND: u32 = 46;

impl Generator<'_> {
    /// From 2 to 3.75 in quarters, of either sign.
    pub(super) fn double_from_words(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(goal.scalar() == Scalar::Double && goal.bits > SMALL && !goal.shape().is_matrix())?;
        let words = goal.ty.with_scalar(Scalar::Uint);
        let high = self.operand(Goal::any(words), depth)?;
        let high =
            self.operate(BinaryOp::BitAnd, (high, words), (Expr::uint(0x800E_0000), UINT))?;
        let high = self.operate(BinaryOp::BitOr, (high, words), (Expr::uint(0x4000_0000), UINT))?;
        let low = self.splat(Expr::uint(0), words)?;
        self.call_intrinsic(AsDouble, words, vec![low, high])
    }

    /// `asuint` of a double, into new variables or parts of them.
    pub fn split_double(&mut self) -> Option<Block> {
        let ty = Numeric::new(Scalar::Double, self.some_shape());
        self.permit(Construct::Intrinsic(SplitDouble), ty)?;
        let (mut block, mut arguments) = (Block::new(), vec![self.non_zero_float(ty, 1)?]);
        for _ in 0..2 {
            let is_part = !ty.shape.is_matrix() && self.choices.percent(50);
            let whole =
                Numeric::new(Scalar::Uint, if is_part { Shape::Vector(4) } else { ty.shape });
            let value = if is_part { Some(self.zeros(&whole.into())?) } else { None };
            let local = self.declare(whole.into(), ANY, &[], value)?;
            let name = Expr::name(&local.name.name);
            arguments.push(if is_part {
                self.part(name, whole, ty.shape, Access::Pass)?
            } else {
                name
            });
            block.push(local.into());
        }
        block.push(Expr::call(AsUint.to_string(), arguments).into());
        Some(block)
    }

    pub(super) fn half_dot_product(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(goal.ty == Scalar::Float.into() && goal.bits >= ROOMY)?;
        let [words, halves] =
            [Scalar::Uint, Scalar::Half].map(|it| Numeric::new(it, Shape::Vector(2)));
        self.permit(Construct::Intrinsic(Dot2Add), halves)?;
        let mut arguments = Vec::new();
        for _ in 0..2 {
            let (value, bound) =
                (self.operand(Goal::any(words), depth)?, Expr::uint(HALF_FACTOR_BOUND));
            let factor = self.operate(BinaryOp::Remainder, (value, words), (bound, UINT))?;
            arguments.push(self.cast(factor, words, halves, Spelling::Cast)?);
        }
        arguments.push(self.other_operand(goal.less(1), depth)?);
        self.call_intrinsic(Dot2Add, halves, arguments)
    }
}
