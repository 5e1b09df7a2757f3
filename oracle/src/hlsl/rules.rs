//! The rules that a run can break, rely on, or be excused from.

use std::collections::BTreeSet;

use strum::{Display, EnumIter, IntoEnumIterator};

use super::Mode;

/// Why a program has no single right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
pub enum Reason {
    #[strum(to_string = "signed integer overflow")]
    SignedOverflow,
    #[strum(to_string = "integer division by zero")]
    DivisionByZero,
    #[strum(to_string = "`%` with a negative operand")]
    NegativeRemainder,
    #[strum(to_string = "a float is converted to an integer type that cannot hold it")]
    FloatOutOfRange,
    #[strum(to_string = "`clamp` with its lower bound above its upper bound")]
    ReversedClamp,
    #[strum(to_string = "an uninitialised value is read")]
    Uninitialised,
    #[strum(to_string = "a function ends without returning a value")]
    MissingReturn,
    #[strum(to_string = "an index is out of range")]
    IndexOutOfRange,
    #[strum(to_string = "a buffer is accessed out of bounds")]
    BufferOutOfBounds,
    #[strum(to_string = "a byte address is not aligned")]
    Misaligned,
    #[strum(to_string = "a bool in a buffer is neither 0 nor 1")]
    BoolRepresentation,
    #[strum(to_string = "a resource index differs within a group without NonUniformResourceIndex")]
    NonUniformResource,

    #[strum(to_string = "unsequenced side effects: the result depends on the order of evaluation")]
    Unsequenced,
    #[strum(to_string = "aliased out or inout arguments: the order of write-back is not fixed")]
    AliasedArguments,
    #[strum(to_string = "a callee touches its out or inout argument by another name")]
    CalleeTouchesArgument,

    #[strum(to_string = "data race: two invocations use one location with no barrier between")]
    DataRace,
    #[strum(to_string = "data race: two invocations write the same value to one location")]
    RedundantRace,
    #[strum(to_string = "data race: two invocations write parts of one vector or matrix")]
    SharedVector,
    #[strum(to_string = "the result depends on the order of atomic operations")]
    AtomicOrder,
    #[strum(to_string = "a barrier is not reached by the whole group")]
    DivergentBarrier,
    #[strum(to_string = "a wave operation is not reached by the whole group")]
    DivergentWave,
    #[strum(to_string = "a wave operation is in a switch whose lanes need not stay together")]
    WaveInSwitch,
    #[strum(to_string = "the result depends on the wave size or the order of lanes")]
    WaveDependent,
    #[strum(to_string = "a wave operation reads a lane that is not active")]
    InactiveLane,

    #[strum(to_string = "a loop does not end")]
    EndlessLoop,

    #[strum(to_string = "a float result depends on rounding or on regrouping")]
    InexactFloat,
    #[strum(to_string = "a float operation that has only an error bound")]
    ApproximateOperation,
    #[strum(to_string = "`f32tof16` has to round, which devices do in different directions")]
    InexactPacking,
    #[strum(to_string = "a float is NaN, infinite or denormal")]
    SpecialFloat,
    #[strum(to_string = "the bits of a float zero are observed, and it may have either sign")]
    SignOfZero,
    #[strum(to_string = "the device picks the width of a minimum-precision type")]
    MinimumPrecision,

    #[strum(to_string = "compilers differ by design: {0}")]
    Disputed(&'static str),
    #[strum(to_string = "compilers lay this buffer out differently, under these flags")]
    DisputedLayout,
    #[strum(to_string = "`[unroll(n)]` on a loop that runs more than n times")]
    UnrollLimit,
}

impl Reason {
    /// What [`Mode::Approximate`] assumes in order to go on, if it can.
    fn excuse(self) -> Option<Assumption> {
        use Reason::*;
        match self {
            InexactFloat | ApproximateOperation | SpecialFloat | SignOfZero => {
                Some(Assumption::InexactFloats)
            }
            InexactPacking => Some(Assumption::PackingToNearest),
            MinimumPrecision => Some(Assumption::FullPrecision),
            DivergentWave | WaveInSwitch | WaveDependent | NonUniformResource => {
                Some(Assumption::NaturalWaves)
            }
            RedundantRace | SharedVector => Some(Assumption::HarmlessRaces),
            AtomicOrder => Some(Assumption::AtomicsInOrder),
            DisputedLayout => Some(Assumption::LayoutOfDxc),
            _ => None,
        }
    }
}

/// A choice among several right results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter)]
pub enum Assumption {
    #[strum(to_string = "inexact floats are rounded to nearest")]
    InexactFloats,
    #[strum(to_string = "`f32tof16` rounds to nearest")]
    PackingToNearest,
    #[strum(to_string = "minimum-precision types have 32 bits")]
    FullPrecision,
    #[strum(to_string = "waves are filled in order of SV_GroupIndex and reconverge")]
    NaturalWaves,
    #[strum(to_string = "writes of one value, or to different components, do not race")]
    HarmlessRaces,
    #[strum(to_string = "atomic operations happen in order of invocation")]
    AtomicsInOrder,
    #[strum(to_string = "buffers are laid out as by DXC")]
    LayoutOfDxc,
}

/// A rule that gives one answer, but on less authority than the specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter)]
pub enum Reliance {
    #[strum(to_string = "an out-of-range conversion to a signed integer keeps the low bits")]
    SignedConversionWraps,
    #[strum(to_string = "the left operand of a shift decides its signedness")]
    MixedShift,
    #[strum(to_string = "arithmetic on bools is done in int")]
    BoolArithmetic,
    #[strum(to_string = "a vector or matrix comparison used as a number is 0 or 1")]
    ComparisonAsNumber,
    #[strum(to_string = "a switch falls through, and can be left by continue, as in C")]
    SwitchAsInC,
    #[strum(to_string = "operators on matrices are elementwise, `*` included")]
    ElementwiseMatrixOperator,
    #[strum(to_string = "bit-fields in a buffer fill their word from its lowest bit")]
    BitFieldOrder,

    #[strum(to_string = "a shift count is taken modulo the width")]
    ShiftCountMasked,
    #[strum(to_string = "a static variable without an initialiser is zero")]
    StaticsStartAtZero,
    #[strum(to_string = "`&&`, `||` and `?:` skip an operand that has side effects or could fault")]
    ShortCircuit,
    #[strum(to_string = "a cast of a scalar to a struct or array fills every element")]
    AggregateSplat,
    #[strum(to_string = "`round` takes ties to even")]
    RoundTiesToEven,
    #[strum(to_string = "a compound assignment is computed in the wider of its two types")]
    MixedCompoundAssignment,
    #[strum(
        to_string = "an integer literal beyond `int`, or with the suffix `l`, is typed as in C"
    )]
    WidenedLiteral,
    #[strum(to_string = "an integer or bool matrix in a buffer is stored by columns")]
    NonFloatColumns,
    #[strum(to_string = "the lanes of a wave reconverge wherever the source's control flow joins")]
    Reconvergence,
    #[strum(to_string = "of overloads that all need a conversion, the nearest is called")]
    InexactOverload,
}

impl Reliance {
    /// DXC does this and the draft specification does not spell it out.
    pub fn specification_is_silent(self) -> bool {
        use Reliance::*;
        match self {
            SignedConversionWraps
            | MixedShift
            | BoolArithmetic
            | ComparisonAsNumber
            | SwitchAsInC
            | ElementwiseMatrixOperator
            | BitFieldOrder => true,
            ShiftCountMasked
            | StaticsStartAtZero
            | ShortCircuit
            | AggregateSplat
            | RoundTiesToEven
            | MixedCompoundAssignment
            | WidenedLiteral
            | NonFloatColumns
            | InexactOverload
            | Reconvergence => false,
        }
    }

    /// DXC and clang do this; glslang or Slang differs by design.
    pub fn only_dxc_and_clang(self) -> bool {
        !self.specification_is_silent()
    }
}

/// Applies the mode, and remembers what the run has leant on. The sets are bit masks because
/// they are updated in the innermost loops.
pub(super) struct Rules {
    pub mode: Mode,
    reliances: u32,
    assumptions: u32,
}

impl Rules {
    pub fn new(mode: Mode) -> Self {
        Self { mode, reliances: 0, assumptions: 0 }
    }

    pub fn rely_on(&mut self, reliance: Reliance) {
        self.reliances |= 1 << reliance as u32;
    }

    /// Fails with `reason` unless the mode excuses it.
    pub fn tolerate(&mut self, reason: Reason) -> Result<(), Reason> {
        let assumption =
            reason.excuse().filter(|_| self.mode == Mode::Approximate).ok_or(reason)?;
        self.assumptions |= 1 << assumption as u32;
        Ok(())
    }

    pub fn require(&mut self, holds: bool, otherwise: Reason) -> Result<(), Reason> {
        if holds { Ok(()) } else { self.tolerate(otherwise) }
    }

    pub fn reliances(&self) -> BTreeSet<Reliance> {
        Reliance::iter().filter(|&r| self.reliances & (1 << r as u32) != 0).collect()
    }

    pub fn assumptions(&self) -> BTreeSet<Assumption> {
        Assumption::iter().filter(|&a| self.assumptions & (1 << a as u32) != 0).collect()
    }
}
