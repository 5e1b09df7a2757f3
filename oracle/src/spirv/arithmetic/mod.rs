//! Operations on scalars. Each is a row of a table: a function of defined bits, and a rule for
//! what becomes of undefined ones.

pub mod float;
mod integer;
mod spread;

use rspirv::spirv::{GlslStd450Op, Op};

use super::value::{Value, Width, mask};
use spread::Spread;

pub use integer::{signed_high_product, unsigned_high_product};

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
}

impl Operation {
    fn new(spread: Spread, function: fn(&Inputs) -> Answer) -> Self {
        Self { function, spread }
    }

    /// The operation of an instruction that works on each component alone.
    pub fn core(op: Op) -> Option<Self> {
        integer::core(op).or_else(|| Some(Self::new(Spread::Everywhere, float::core(op)?)))
    }

    pub fn glsl(op: GlslStd450Op) -> Option<Self> {
        integer::glsl(op).or_else(|| Some(Self::new(Spread::Everywhere, float::glsl(op)?)))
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
        let [a, b, c] = operands;
        let Self { operation, width, result_width } = *self;
        let inputs = Inputs { a: a.bits, b: b.bits, c: c.bits, width, result_width };
        let (bits, inexact) = match (operation.function)(&inputs) {
            Answer::Exact(bits) => (bits, a.inexact | b.inexact | c.inexact),
            Answer::Inexact(bits) => (bits, true),
            Answer::Undefined => return Value::undefined(origin(operands).unwrap_or(instruction)),
        };
        let mut result = Value { inexact, ..Value::exact(bits & mask(result_width)) };
        if a.undefined | b.undefined | c.undefined != 0 {
            result.undefined =
                spread::undefined_bits(operation, &inputs, operands) & mask(result_width);
            result.origin = origin(operands).unwrap_or(instruction);
        }
        result
    }
}

fn origin(operands: [&Value; 3]) -> Option<u32> {
    operands.iter().find(|operand| !operand.is_defined()).map(|operand| operand.origin)
}

/// For opcodes written in the interpreter itself. One from a module goes to [`Operation::core`].
impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        Self::core(op).expect("the tables have every opcode that the interpreter names")
    }
}

impl From<GlslStd450Op> for Operation {
    fn from(op: GlslStd450Op) -> Self {
        Self::glsl(op).expect("the tables have every function that the interpreter names")
    }
}
