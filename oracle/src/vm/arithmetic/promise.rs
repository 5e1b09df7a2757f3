//! What an instruction's flags promise. Each takes the instruction's two operands and its result,
//! and gives that result if the promise was kept.

use super::spread::Spread;
use super::{Answer, Inputs, Operation};
use crate::vm::value::sign_extend;

const fn row(function: fn(&Inputs) -> Answer) -> Operation {
    Operation::new(Spread::Third, function)
}

impl Inputs {
    fn kept(&self, holds: bool) -> Answer {
        if holds { Answer::Exact(self.c) } else { Answer::Undefined }
    }

    /// Whether the result is what the operation gives on unbounded integers.
    fn signed(&self, exact: fn(i128, i128) -> i128) -> Answer {
        let [a, b] = [self.a, self.b].map(|bits| sign_extend(bits, self.width).into());
        self.kept(exact(a, b) == sign_extend(self.c, self.result_width).into())
    }

    fn unsigned(&self, exact: fn(i128, i128) -> i128) -> Answer {
        self.kept(exact(self.a.into(), self.b.into()) == self.c.into())
    }
}

pub const S_ADD: Operation = row(|i| i.signed(|a, b| a + b));
pub const U_ADD: Operation = row(|i| i.unsigned(|a, b| a + b));
pub const S_SUBTRACT: Operation = row(|i| i.signed(|a, b| a - b));
pub const U_SUBTRACT: Operation = row(|i| i.unsigned(|a, b| a - b));
pub const S_MULTIPLY: Operation = row(|i| i.signed(|a, b| a * b));
pub const U_MULTIPLY: Operation = row(|i| i.unsigned(i128::saturating_mul));
pub const S_SHIFT_LEFT: Operation = row(|i| i.signed(|a, b| a << (b & 63)));
pub const U_SHIFT_LEFT: Operation = row(|i| i.unsigned(|a, b| a << (b & 63)));
pub const S_CONVERT: Operation = row(|i| i.signed(|a, _| a));
pub const U_CONVERT: Operation = row(|i| i.unsigned(|a, _| a));
pub const S_DIVIDES: Operation =
    row(|i| i.kept(i.signed_a().checked_rem(sign_extend(i.b, i.width)) == Some(0)));
pub const U_DIVIDES: Operation = row(|i| i.kept(i.a.is_multiple_of(i.b)));
pub const SHIFTS_OUT_ZEROS: Operation = row(|i| i.kept(u64::from(i.a.trailing_zeros()) >= i.b));
pub const DISJOINT: Operation = row(|i| i.kept(i.a & i.b == 0));
pub const NOT_NEGATIVE: Operation = row(|i| i.kept(i.signed_a() >= 0));
pub const SAME_SIGN: Operation = row(|i| i.kept(sign_extend(i.a ^ i.b, i.width) >= 0));
/// The first operand is true.
pub const HOLDS: Operation = row(|i| i.kept(i.a != 0));
