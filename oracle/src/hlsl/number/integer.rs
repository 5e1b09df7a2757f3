//! Integer and bool operators. Results are computed exactly in 128 bits and then fitted to the type.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp;

use super::{Cell, Computed, Reason, Reliance, Rules, compare};

/// Unsigned types wrap; signed types must hold the value.
#[inline]
pub fn checked(scalar: Scalar, value: i128) -> Computed {
    let cell = Cell::wrapped(scalar, value as u64, scalar.bits());
    let overflows = scalar.is_signed_integer() && cell.integer(scalar) != value;
    if overflows { Err(Reason::SignedOverflow) } else { Ok(cell) }
}

impl Rules {
    #[inline]
    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        left: Cell,
        right: Cell,
    ) -> Computed {
        use BinaryOp::*;
        let (a, b) = (left.integer(scalar), right.integer(scalar));
        match op {
            Add => checked(scalar, a + b),
            Subtract => checked(scalar, a - b),
            Multiply => checked(scalar, a.wrapping_mul(b)),
            Divide | Remainder if b == 0 => Err(Reason::DivisionByZero),
            Divide => checked(scalar, a / b),
            Remainder if a < 0 || b < 0 => Err(Reason::NegativeRemainder),
            Remainder => Ok(Cell::raw(left.bits % right.bits)),
            ShiftLeft => Ok(Cell::from_bits(scalar, left.bits << self.shift_count(scalar, right))),
            ShiftRight => checked(scalar, a >> self.shift_count(scalar, right)),
            BitAnd | LogicalAnd => Ok(Cell::raw(left.bits & right.bits)),
            BitOr | LogicalOr => Ok(Cell::raw(left.bits | right.bits)),
            BitXor => Ok(Cell::raw(left.bits ^ right.bits)),
            Comma => Ok(right),
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => Ok(compare(op, a, b)),
        }
    }

    fn shift_count(&mut self, scalar: Scalar, count: Cell) -> u64 {
        let masked = count.bits & u64::from(scalar.bits() - 1);
        if masked != count.bits {
            self.rely_on(Reliance::ShiftCountMasked);
        }
        masked
    }
}
