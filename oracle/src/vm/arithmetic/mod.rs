//! Operations on scalars. Each is a row of a table: a function of defined bits, and a rule for
//! what becomes of undefined ones.

mod accuracy;
pub mod float;
pub mod integer;
pub mod promise;
mod spread;

use super::value::{Value, Width, mask};
use accuracy::Accuracy;
use spread::Spread;

/// The bits of up to three operands. Those that the operation lacks repeat the first.
#[derive(Clone, Copy)]
pub struct Inputs {
    a: u64,
    b: u64,
    c: u64,
    /// Of the first operand.
    width: Width,
    result_width: Width,
}

/// The bits of a result; those above its width are ignored.
pub enum Answer {
    Exact(u64),
    /// A device may give other bits.
    Inexact(u64),
    Undefined,
}

#[derive(Clone, Copy)]
pub struct Operation {
    function: fn(&Inputs) -> Answer,
    spread: Spread,
    /// Where it has no result it gives poison, and not just undefined bits.
    poisons: bool,
    /// It takes a denormal of 32 bits for a zero, in its operands and in its result.
    flushes: bool,
    accuracy: Accuracy,
}

impl Operation {
    const fn new(spread: Spread, function: fn(&Inputs) -> Answer) -> Self {
        Self { function, spread, poisons: false, flushes: false, accuracy: Accuracy::Unbounded }
    }

    pub fn poisoning(self) -> Self {
        Self { poisons: true, ..self }
    }

    pub fn flushing(self) -> Self {
        Self { flushes: true, ..self }
    }

    const fn within(self, accuracy: Accuracy) -> Self {
        Self { accuracy, ..self }
    }
}

/// An operation at particular widths.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub operation: Operation,
    pub width: Width,
    pub result_width: Width,
}

impl Kernel {
    /// `instruction` is recorded as the origin of a result that is newly undefined.
    #[inline]
    pub fn apply(&self, operands: [&Value; 3], instruction: u32) -> Value {
        if !self.operation.flushes || self.width != 32 {
            return self.evaluate(operands, instruction);
        }
        let result = self.evaluate(operands.map(flushed).each_ref(), instruction);
        if self.result_width == 32 { flushed(&result) } else { result }
    }

    #[inline]
    fn evaluate(&self, operands: [&Value; 3], instruction: u32) -> Value {
        let [a, b, c] = operands;
        let Self { operation, width, result_width } = *self;
        if a.poison | b.poison | c.poison {
            return Value::poison(origin(operands).unwrap_or(instruction));
        }
        let inputs = Inputs { a: a.bits, b: b.bits, c: c.bits, width, result_width };
        let (bits, inexact) = match (operation.function)(&inputs) {
            Answer::Exact(bits) => (bits, a.inexact | b.inexact | c.inexact),
            Answer::Inexact(bits) => (bits, true),
            Answer::Undefined => match origin(operands) {
                None if operation.poisons => return Value::poison(instruction),
                origin => return Value::undefined(origin.unwrap_or(instruction)),
            },
        };
        let mut result = Value { inexact, ..Value::exact(bits & mask(result_width)) };
        if inexact && operation.accuracy != Accuracy::Unbounded {
            result.bound = accuracy::bound(operation.accuracy, &inputs, operands, result.bits);
        }
        if a.undefined | b.undefined | c.undefined != 0 {
            result.undefined =
                spread::undefined_bits(operation, &inputs, operands) & mask(result_width);
            result.origin = origin(operands).unwrap_or(instruction);
        }
        result
    }
}

fn flushed(value: &Value) -> Value {
    if !f32::from_bits(value.bits as u32).is_subnormal() {
        return *value;
    }
    Value { bits: value.bits & 1 << 31, inexact: true, bound: Default::default(), ..*value }
}

fn origin(operands: [&Value; 3]) -> Option<u32> {
    operands.iter().find(|operand| !operand.is_defined()).map(|operand| operand.origin)
}
