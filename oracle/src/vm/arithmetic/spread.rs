//! Which bits of a result are undefined when some bits of its operands are.

use super::{Answer, Inputs, Operation};
use crate::vm::value::{Value, mask, sign_bit};

#[derive(Clone, Copy)]
pub enum Spread {
    Everywhere,
    /// Each bit depends on the same bit of the operands.
    InPlace,
    And,
    Or,
    /// The operation moves or copies the first operand's bits, as the others direct.
    Moved,
    /// Carries run from the lowest undefined bit to the top.
    Upward,
    Product,
    Equality,
    /// The result is the third operand.
    Third,
    /// The result is monotonic in both operands.
    Order {
        signed: bool,
    },
}

#[cold]
pub fn undefined_bits(operation: Operation, inputs: &Inputs, [a, b, c]: [&Value; 3]) -> u64 {
    let all = mask(inputs.width);
    let (in_a, in_b) = (a.undefined & all, b.undefined & all);
    let either = in_a | in_b;
    // The bits that may be 1, and those that must be.
    let (may_a, may_b) = (a.bits | in_a, b.bits | in_b);
    let (must_a, must_b) = (a.bits & !in_a, b.bits & !in_b);
    let evaluate = |a, b| match (operation.function)(&Inputs { a, b, ..*inputs }) {
        Answer::Exact(bits) | Answer::Inexact(bits) => bits,
        Answer::Undefined => u64::MAX,
    };
    let upward = |bits: u64| bits | bits.wrapping_neg();
    match operation.spread {
        Spread::InPlace => either,
        Spread::Third => c.undefined,
        Spread::And => either & may_a & may_b,
        Spread::Or => either & !must_a & !must_b,
        // An operand that the operation lacks repeats the first.
        Spread::Moved if [b, c].iter().all(|&o| o.is_defined() || o == a) => evaluate(in_a, b.bits),
        Spread::Upward => upward(either),
        Spread::Product => {
            let scaled = |bits: u64, by: u64| upward(bits).unbounded_shl(by.trailing_zeros());
            scaled(in_a, may_b) | scaled(in_b, may_a)
        }
        Spread::Equality if (a.bits ^ b.bits) & !either != 0 => 0,
        Spread::Order { signed } => {
            let sign = if signed { sign_bit(inputs.width) } else { 0 };
            let (sign_a, sign_b) = (in_a & sign, in_b & sign);
            evaluate(must_a ^ sign_a, may_b ^ sign_b) ^ evaluate(may_a ^ sign_a, must_b ^ sign_b)
        }
        Spread::Everywhere | Spread::Moved | Spread::Equality => u64::MAX,
    }
}
