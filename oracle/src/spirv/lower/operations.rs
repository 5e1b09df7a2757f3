//! The machine's operation for each instruction that works on each component alone.

use rspirv::spirv::{GlslStd450Op, Op};

use crate::vm::arithmetic::{Operation, float as f, integer as i};

#[rustfmt::skip]
pub fn core(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        IAdd => i::ADD, ISub => i::SUBTRACT, SNegate => i::NEGATE, IMul => i::MULTIPLY,
        UDiv => i::U_DIVIDE, UMod => i::U_REMAINDER, SDiv => i::S_DIVIDE,
        SRem | SMod => i::NATURAL_REMAINDER, ShiftLeftLogical => i::SHIFT_LEFT,
        ShiftRightLogical => i::U_SHIFT_RIGHT, ShiftRightArithmetic => i::S_SHIFT_RIGHT,
        BitwiseAnd | LogicalAnd => i::AND, BitwiseOr | LogicalOr => i::OR,
        BitwiseXor | LogicalNotEqual => i::XOR, Not | LogicalNot => i::NOT,
        BitReverse => i::REVERSE, BitCount => i::COUNT_ONES, BitFieldUExtract => i::U_FIELD,
        BitFieldSExtract => i::S_FIELD, UConvert => i::U_CONVERT, SConvert => i::S_CONVERT,
        IEqual | LogicalEqual => i::EQUAL, INotEqual => i::NOT_EQUAL, ULessThan => i::U_LESS,
        ULessThanEqual => i::U_LESS_EQUAL, UGreaterThan => i::U_GREATER,
        UGreaterThanEqual => i::U_GREATER_EQUAL, SLessThan => i::S_LESS,
        SLessThanEqual => i::S_LESS_EQUAL, SGreaterThan => i::S_GREATER,
        SGreaterThanEqual => i::S_GREATER_EQUAL, FNegate => f::NEGATE, FAdd => f::ADD,
        FSub => f::SUBTRACT, FMul | VectorTimesScalar | MatrixTimesScalar => f::MULTIPLY,
        FmaKHR => f::MULTIPLY_ADD, FDiv => f::DIVIDE, FRem => f::REMAINDER, FMod => f::MODULO,
        FConvert => f::CONVERT, QuantizeToF16 => f::QUANTIZE, ConvertUToF => f::FROM_UNSIGNED,
        ConvertSToF => f::FROM_SIGNED, ConvertFToU => f::TO_UNSIGNED, ConvertFToS => f::TO_SIGNED,
        IsNan => f::IS_NAN, IsInf => f::IS_INF, IsFinite => f::IS_FINITE, Ordered => f::ORDERED,
        Unordered => f::UNORDERED, FOrdEqual => f::EQUAL, FOrdNotEqual => f::NOT_EQUAL,
        FOrdLessThan => f::LESS, FOrdLessThanEqual => f::LESS_EQUAL, FOrdGreaterThan => f::GREATER,
        FOrdGreaterThanEqual => f::GREATER_EQUAL, FUnordEqual => f::U_EQUAL,
        FUnordNotEqual => f::U_NOT_EQUAL, FUnordLessThan => f::U_LESS,
        FUnordLessThanEqual => f::U_LESS_EQUAL, FUnordGreaterThan => f::U_GREATER,
        FUnordGreaterThanEqual => f::U_GREATER_EQUAL,
        _ => return None,
    })
}

#[rustfmt::skip]
pub fn glsl(op: GlslStd450Op) -> Option<Operation> {
    use GlslStd450Op::*;
    Some(match op {
        SAbs => i::ABS, SSign => i::SIGN, UMin => i::U_MIN, UMax => i::U_MAX, SMin => i::S_MIN,
        SMax => i::S_MAX, UClamp => i::U_CLAMP, SClamp => i::S_CLAMP, FindILsb => i::LOWEST_BIT,
        FindUMsb => i::U_HIGHEST_BIT, FindSMsb => i::S_HIGHEST_BIT, FAbs => f::ABS,
        FSign => f::SIGN, Floor => f::FLOOR, Ceil => f::CEIL, Trunc => f::TRUNC,
        RoundEven => f::ROUND_EVEN, Round => f::ROUND, Fract => f::FRACT, FMin | NMin => f::MIN,
        FMax | NMax => f::MAX, FClamp | NClamp => f::CLAMP, Step => f::STEP, Fma => f::MULTIPLY_ADD,
        SmoothStep => f::SMOOTH_STEP, Ldexp => f::LDEXP, Radians => f::RADIANS,
        Degrees => f::DEGREES, Sin => f::SIN, Cos => f::COS, Tan => f::TAN, Asin => f::ASIN,
        Acos => f::ACOS, Atan => f::ATAN, Atan2 => f::ATAN2, Sinh => f::SINH, Cosh => f::COSH,
        Tanh => f::TANH, Asinh => f::ASINH, Acosh => f::ACOSH, Atanh => f::ATANH, Pow => f::POW,
        Exp => f::EXP, Exp2 => f::EXP2, Log => f::LOG, Log2 => f::LOG2, Sqrt => f::SQRT,
        InverseSqrt => f::INVERSE_SQRT,
        _ => return None,
    })
}

/// For opcodes written in the lowering itself. One from a module goes to [`core`].
impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        core(op).expect("the table has every opcode that the lowering names")
    }
}

impl From<GlslStd450Op> for Operation {
    fn from(op: GlslStd450Op) -> Self {
        glsl(op).expect("the table has every function that the lowering names")
    }
}
