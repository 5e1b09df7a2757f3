//! Operations on integers, and on bools, which are integers of one bit.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::Answer::{self, Exact, Undefined};
use super::spread::Spread::*;
use super::{Inputs, Operation};
use crate::spirv::value::{mask, sign_extend};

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

/// A divisor of zero is a fault, which a step of its own raises before these run.
pub fn core(op: Op) -> Option<Operation> {
    let row = Operation::new;
    let (signed, unsigned) = (Order { signed: true }, Order { signed: false });
    Some(match op {
        Op::IAdd => row(Upward, |i| Exact(i.a.wrapping_add(i.b))),
        Op::ISub => row(Upward, |i| Exact(i.a.wrapping_sub(i.b))),
        Op::SNegate => row(Upward, |i| Exact(i.a.wrapping_neg())),
        Op::IMul => row(Product, |i| Exact(i.a.wrapping_mul(i.b))),
        Op::UDiv => row(Everywhere, |i| i.a.checked_div(i.b).map_or(Undefined, Exact)),
        Op::UMod => row(Everywhere, |i| i.a.checked_rem(i.b).map_or(Undefined, Exact)),
        Op::SDiv => row(Everywhere, |i| {
            i.signed_a().checked_div(i.signed_b()).map_or(Undefined, |q| Exact(q as u64))
        }),
        // They differ only for negative operands, whose result Vulkan leaves undefined.
        Op::SRem | Op::SMod => row(Everywhere, |i| match (i.signed_a(), i.signed_b()) {
            (a @ 0.., b @ 1..) => Exact((a % b) as u64),
            _ => Undefined,
        }),

        Op::ShiftLeftLogical => row(Moved, |i| i.shifted(|by| i.a << by)),
        Op::ShiftRightLogical => row(Moved, |i| i.shifted(|by| i.a >> by)),
        Op::ShiftRightArithmetic => row(Moved, |i| i.shifted(|by| (i.signed_a() >> by) as u64)),
        Op::BitwiseAnd | Op::LogicalAnd => row(And, |i| Exact(i.a & i.b)),
        Op::BitwiseOr | Op::LogicalOr => row(Or, |i| Exact(i.a | i.b)),
        Op::BitwiseXor | Op::LogicalNotEqual => row(InPlace, |i| Exact(i.a ^ i.b)),
        Op::Not | Op::LogicalNot => row(InPlace, |i| Exact(!i.a)),
        Op::BitReverse => row(Moved, |i| Exact(i.a.reverse_bits() >> (64 - i.width))),
        Op::BitCount => row(Everywhere, |i| Exact(i.a.count_ones().into())),
        Op::BitFieldUExtract => row(Moved, |i| i.field(false)),
        Op::BitFieldSExtract => row(Moved, |i| i.field(true)),
        Op::UConvert => row(Moved, |i| Exact(i.a)),
        Op::SConvert => row(Moved, |i| Exact(i.signed_a() as u64)),

        Op::IEqual | Op::LogicalEqual => row(Equality, |i| truth(i.a == i.b)),
        Op::INotEqual => row(Equality, |i| truth(i.a != i.b)),
        Op::ULessThan => row(unsigned, |i| truth(i.a < i.b)),
        Op::ULessThanEqual => row(unsigned, |i| truth(i.a <= i.b)),
        Op::UGreaterThan => row(unsigned, |i| truth(i.a > i.b)),
        Op::UGreaterThanEqual => row(unsigned, |i| truth(i.a >= i.b)),
        Op::SLessThan => row(signed, |i| truth(i.signed_a() < i.signed_b())),
        Op::SLessThanEqual => row(signed, |i| truth(i.signed_a() <= i.signed_b())),
        Op::SGreaterThan => row(signed, |i| truth(i.signed_a() > i.signed_b())),
        Op::SGreaterThanEqual => row(signed, |i| truth(i.signed_a() >= i.signed_b())),
        _ => return None,
    })
}

pub fn glsl(op: Glsl) -> Option<Operation> {
    let function: fn(&Inputs) -> Answer = match op {
        Glsl::SAbs => |i| Exact(i.signed_a().unsigned_abs()),
        Glsl::SSign => |i| Exact(i.signed_a().signum() as u64),
        Glsl::UMin => |i| Exact(i.a.min(i.b)),
        Glsl::UMax => |i| Exact(i.a.max(i.b)),
        Glsl::SMin => |i| Exact(i.signed_a().min(i.signed_b()) as u64),
        Glsl::SMax => |i| Exact(i.signed_a().max(i.signed_b()) as u64),
        Glsl::UClamp => |i| clamp(i.a, i.b, i.c, |bits| bits),
        Glsl::SClamp => |i| clamp(i.signed_a(), i.signed_b(), i.signed_c(), i64::cast_unsigned),
        Glsl::FindILsb => |i| highest_bit(i.a & i.a.wrapping_neg()),
        Glsl::FindUMsb => |i| highest_bit(i.a),
        Glsl::FindSMsb => |i| highest_bit((i.signed_a() ^ i.signed_a() >> 63) as u64),
        _ => return None,
    };
    Some(Operation::new(Everywhere, function))
}

pub fn unsigned_high_product() -> Operation {
    Operation::new(Everywhere, |i| Exact(((u128::from(i.a) * u128::from(i.b)) >> i.width) as u64))
}

pub fn signed_high_product() -> Operation {
    Operation::new(Everywhere, |i| {
        Exact(((i128::from(i.signed_a()) * i128::from(i.signed_b())) >> i.width) as u64)
    })
}
