//! Operations on integers, and on bools, which are integers of one bit. `U_` and `S_` read the
//! operands as unsigned and signed.

use super::Answer::{self, Exact, Undefined};
use super::spread::Spread::{self, *};
use super::{Inputs, Operation};
use crate::vm::object;
use crate::vm::value::{mask, sign_extend};

impl Inputs {
    pub(super) fn signed_a(&self) -> i64 {
        sign_extend(self.a, self.width)
    }

    fn signed_b(&self) -> i64 {
        sign_extend(self.b, self.width)
    }

    fn signed_c(&self) -> i64 {
        sign_extend(self.c, self.width)
    }

    fn shifted(&self, shift: impl Fn(u64) -> u64) -> Answer {
        if self.b < self.width.into() { Exact(shift(self.b)) } else { Undefined }
    }

    /// The `c` bits of `a` from bit `b` on.
    fn field(&self, signed: bool) -> Answer {
        match self.c as u8 {
            _ if self.b.saturating_add(self.c) > self.width.into() => Undefined,
            0 => Exact(0),
            count if signed => Exact(sign_extend(self.a >> self.b, count) as u64),
            count => Exact(self.a >> self.b & mask(count)),
        }
    }
}

fn truth(condition: bool) -> Answer {
    Exact(condition.into())
}

fn highest_bit(bits: u64) -> Answer {
    Exact(bits.checked_ilog2().map_or(u64::MAX, u64::from))
}

fn clamp<T: Ord>(value: T, low: T, high: T, bits: fn(T) -> u64) -> Answer {
    if low > high { Undefined } else { Exact(bits(value.clamp(low, high))) }
}

const fn row(spread: Spread, function: fn(&Inputs) -> Answer) -> Operation {
    Operation::new(spread, function)
}

const SIGNED: Spread = Order { signed: true };
const UNSIGNED: Spread = Order { signed: false };

pub const ADD: Operation = row(Upward, |i| Exact(i.a.wrapping_add(i.b)));
pub const SUBTRACT: Operation = row(Upward, |i| Exact(i.a.wrapping_sub(i.b)));
pub const NEGATE: Operation = row(Upward, |i| Exact(i.a.wrapping_neg()));
pub const MULTIPLY: Operation = row(Product, |i| Exact(i.a.wrapping_mul(i.b)));
/// A divisor of zero is a fault, which a step of its own raises before a division runs.
pub const U_DIVIDE: Operation = row(Everywhere, |i| i.a.checked_div(i.b).map_or(Undefined, Exact));
pub const U_REMAINDER: Operation =
    row(Everywhere, |i| i.a.checked_rem(i.b).map_or(Undefined, Exact));
pub const S_DIVIDE: Operation = row(Everywhere, |i| {
    i.signed_a().checked_div(i.signed_b()).map_or(Undefined, |q| Exact(q as u64))
});
pub const S_REMAINDER: Operation = row(Everywhere, |i| {
    i.signed_a().checked_rem(i.signed_b()).map_or(Undefined, |r| Exact(r as u64))
});
/// Undefined for negative operands, as in Vulkan.
pub const NATURAL_REMAINDER: Operation = row(Everywhere, |i| match (i.signed_a(), i.signed_b()) {
    (a @ 0.., b @ 1..) => Exact((a % b) as u64),
    _ => Undefined,
});

pub const SHIFT_LEFT: Operation = row(Moved, |i| i.shifted(|by| i.a << by));
pub const U_SHIFT_RIGHT: Operation = row(Moved, |i| i.shifted(|by| i.a >> by));
pub const S_SHIFT_RIGHT: Operation = row(Moved, |i| i.shifted(|by| (i.signed_a() >> by) as u64));
pub const AND: Operation = row(And, |i| Exact(i.a & i.b));
pub const OR: Operation = row(Or, |i| Exact(i.a | i.b));
pub const XOR: Operation = row(InPlace, |i| Exact(i.a ^ i.b));
pub const NOT: Operation = row(InPlace, |i| Exact(!i.a));
pub const REVERSE: Operation = row(Moved, |i| Exact(i.a.reverse_bits() >> (64 - i.width)));
pub const COUNT_ONES: Operation = row(Everywhere, |i| Exact(i.a.count_ones().into()));
pub const U_FIELD: Operation = row(Moved, |i| i.field(false));
pub const S_FIELD: Operation = row(Moved, |i| i.field(true));
pub const U_CONVERT: Operation = row(Moved, |i| Exact(i.a));
pub const S_CONVERT: Operation = row(Moved, |i| Exact(i.signed_a() as u64));

pub const EQUAL: Operation = row(Equality, |i| truth(i.a == i.b));
pub const NOT_EQUAL: Operation = row(Equality, |i| truth(i.a != i.b));
pub const U_LESS: Operation = row(UNSIGNED, |i| truth(i.a < i.b));
pub const U_LESS_EQUAL: Operation = row(UNSIGNED, |i| truth(i.a <= i.b));
pub const U_GREATER: Operation = row(UNSIGNED, |i| truth(i.a > i.b));
pub const U_GREATER_EQUAL: Operation = row(UNSIGNED, |i| truth(i.a >= i.b));
pub const S_LESS: Operation = row(SIGNED, |i| truth(i.signed_a() < i.signed_b()));
pub const S_LESS_EQUAL: Operation = row(SIGNED, |i| truth(i.signed_a() <= i.signed_b()));
pub const S_GREATER: Operation = row(SIGNED, |i| truth(i.signed_a() > i.signed_b()));
pub const S_GREATER_EQUAL: Operation = row(SIGNED, |i| truth(i.signed_a() >= i.signed_b()));

pub const ABS: Operation = row(Everywhere, |i| Exact(i.signed_a().unsigned_abs()));
pub const SIGN: Operation = row(Everywhere, |i| Exact(i.signed_a().signum() as u64));
pub const U_MIN: Operation = row(Everywhere, |i| Exact(i.a.min(i.b)));
pub const U_MAX: Operation = row(Everywhere, |i| Exact(i.a.max(i.b)));
pub const S_MIN: Operation = row(Everywhere, |i| Exact(i.signed_a().min(i.signed_b()) as u64));
pub const S_MAX: Operation = row(Everywhere, |i| Exact(i.signed_a().max(i.signed_b()) as u64));
pub const U_CLAMP: Operation = row(Everywhere, |i| clamp(i.a, i.b, i.c, |bits| bits));
pub const S_CLAMP: Operation =
    row(Everywhere, |i| clamp(i.signed_a(), i.signed_b(), i.signed_c(), i64::cast_unsigned));
pub const LOWEST_BIT: Operation = row(Everywhere, |i| highest_bit(i.a & i.a.wrapping_neg()));
pub const U_HIGHEST_BIT: Operation = row(Everywhere, |i| highest_bit(i.a));
pub const S_HIGHEST_BIT: Operation =
    row(Everywhere, |i| highest_bit((i.signed_a() ^ i.signed_a() >> 63) as u64));
pub const U_HIGH_PRODUCT: Operation =
    row(Everywhere, |i| Exact(((u128::from(i.a) * u128::from(i.b)) >> i.width) as u64));
pub const S_HIGH_PRODUCT: Operation = row(Everywhere, |i| {
    Exact(((i128::from(i.signed_a()) * i128::from(i.signed_b())) >> i.width) as u64)
});

/// Between a pointer and the 32 bits that memory may hold of it.
pub const PACK_POINTER: Operation = row(Everywhere, |i| Exact(object::pack(i.a)));
pub const UNPACK_POINTER: Operation = row(Everywhere, |i| Exact(object::unpack(i.a)));
