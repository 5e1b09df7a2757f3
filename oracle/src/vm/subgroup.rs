//! Subgroup operations, built from the machine's exchanges and ordinary arithmetic.

use super::arithmetic::{Kernel, Operation, float, integer};
use super::builder::Builder;
use super::program::{Builtin, Exchange, Slot, Span, Step};
use super::value::{Width, mask, sign_bit};

pub const WHOLE: Span = Span::Cluster(128);

/// An operation that folds the lanes, and its identity at a width.
pub type Monoid = (Operation, fn(Width) -> u64);

pub const SUM: Monoid = (integer::ADD, |_| 0);
pub const PRODUCT: Monoid = (integer::MULTIPLY, |_| 1);
pub const U_MIN: Monoid = (integer::U_MIN, mask);
pub const U_MAX: Monoid = (integer::U_MAX, |_| 0);
pub const S_MIN: Monoid = (integer::S_MIN, |width| sign_bit(width) - 1);
pub const S_MAX: Monoid = (integer::S_MAX, sign_bit);
pub const AND: Monoid = (integer::AND, mask);
pub const OR: Monoid = (integer::OR, |_| 0);
pub const XOR: Monoid = (integer::XOR, |_| 0);
pub const F_SUM: Monoid = (float::ADD, |_| 0);
pub const F_PRODUCT: Monoid = (float::MULTIPLY, |width| float::encode(1.0, width));
pub const F_MIN: Monoid = (float::MIN, |width| float::encode(f64::INFINITY, width));
pub const F_MAX: Monoid = (float::MAX, |width| float::encode(-f64::INFINITY, width));

pub fn exchange(code: &mut Builder, from: Slot, exchange: Exchange) -> Slot {
    code.program.uses_subgroups = true;
    let exchange = Box::new(exchange);
    code.produce(from.width, |to| Step::Subgroup { to, from: from.register, exchange })
}

pub fn fold(code: &mut Builder, (operation, identity): Monoid, span: Span, value: Slot) -> Slot {
    let kernel = Kernel { operation, width: value.width, result_width: value.width };
    exchange(code, value, Exchange::Fold { kernel, identity: identity(value.width), span })
}

pub fn lane(code: &mut Builder) -> Slot {
    code.builtin(Builtin::SubgroupLocalInvocationId, 0)
}

/// Whether this is the first active lane.
pub fn elect(code: &mut Builder) -> Slot {
    let lane = lane(code);
    let first = exchange(code, lane, Exchange::First);
    code.compare(integer::EQUAL, lane, first)
}

/// Whether every active lane has the same value, as `equal` compares them.
pub fn all_equal(code: &mut Builder, equal: Operation, value: Slot) -> Slot {
    let first = exchange(code, value, Exchange::First);
    let alike = code.compare(equal, value, first);
    fold(code, AND, WHOLE, alike)
}

/// Four words with a bit for each lane that votes true.
pub fn ballot(code: &mut Builder, vote: Slot) -> Vec<Slot> {
    let zero = code.constant(0, 32);
    let word = |index| {
        let own_bit = code.builtin(Builtin::SubgroupEqMask, index);
        let cast = code.select(vote, own_bit, zero);
        fold(code, OR, WHOLE, cast)
    };
    (0..4).map(word).collect()
}

/// The lane at a position in this lane's quad.
pub fn quad_lane(code: &mut Builder, position: Slot) -> Slot {
    let lane = lane(code);
    let quad = code.op_constant(integer::AND, lane, !3);
    code.op(integer::ADD, &[quad, position])
}
