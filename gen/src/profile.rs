//! The coarse switches of swarm testing, and how often each profile turns each on.

use strum::{Display, EnumCount, EnumIter, EnumString};

/// A part of the language to concentrate on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Profile {
    MatrixOps,
    ControlFlow,
    Memory,
    Threads,
    All,
}

macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident $chances:expr,)+) => {
        /// A family of productions that one program either may use or may not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter)]
        pub enum Switch {
            $($(#[$doc])* $name,)+
        }

        impl Switch {
            /// The percentage of a profile's programs, at average density, that have this on.
            pub fn chance(self, profile: Profile) -> u32 {
                let chances: [u32; 5] = match self {
                    $(Self::$name => $chances,)+
                };
                chances[profile as usize]
            }
        }
    };
}

// The columns are in the order of `Profile`.
switches! {
    Bools [60, 50, 45, 40, 55],
    Signed [70, 70, 70, 70, 70],
    Floats [85, 40, 70, 45, 80],
    Fractions [35, 20, 20, 20, 30],
    SixteenBits [0, 8, 15, 10, 14],
    LongIntegers [0, 8, 15, 10, 14],
    Doubles [0, 4, 10, 5, 8],
    /// With values that are exact at any width.
    MinimumPrecision [0, 5, 5, 3, 7],
    Vectors [90, 60, 80, 70, 90],
    Matrices [97, 30, 60, 25, 90],
    /// `int1`, 1xN and Nx1.
    ThinShapes [30, 10, 15, 5, 22],
    WideMatrices [65, 40, 60, 40, 60],
    NonFloatMatrices [65, 40, 40, 40, 60],
    Arrays [40, 50, 50, 40, 40],
    NestedArrays [25, 25, 30, 20, 25],
    Structs [35, 25, 80, 30, 35],
    Orientation [0, 0, 60, 10, 20],
    Enums [0, 25, 5, 5, 12],
    BitFields [0, 15, 30, 5, 25],
    Typedefs [0, 10, 10, 5, 10],
    Inheritance [0, 20, 20, 5, 20],

    Bitwise [70, 80, 70, 70, 70],
    UnmaskedShifts [20, 20, 10, 10, 20],
    Division [50, 50, 30, 30, 50],
    BoolArithmetic [15, 15, 5, 5, 15],
    /// Operators on matrices besides `+`, `-` and scaling.
    MatrixOperators [40, 25, 25, 25, 30],
    /// Comparisons, bitwise operators and shifts on matrices.
    MatrixLogic [10, 3, 3, 3, 7],
    /// Vector comparisons with no cast to `boolN` around them.
    BareComparisons [35, 30, 20, 20, 35],
    ImplicitCasts [45, 40, 40, 30, 45],
    FlatCasts [45, 25, 45, 20, 45],
    Truncation [45, 25, 30, 20, 40],
    MatrixSwizzles [50, 30, 40, 30, 45],
    RunTimeReads [65, 65, 65, 60, 65],
    RunTimeWrites [45, 55, 50, 45, 45],
    /// Operations on constants, and chains that an optimiser can merge.
    Folding [50, 50, 25, 25, 50],
    /// Regions with one family of operators, related constants, and reused subexpressions.
    Policies [50, 50, 30, 30, 55],
    /// What optimisers look for, and near misses of it.
    Idioms [0, 45, 15, 15, 50],
    Conditionals [60, 75, 40, 40, 60],
    /// Those that `matrix_ops` leaves out.
    MoreIntrinsics [0, 40, 35, 35, 65],
    /// Intrinsics that work element by element, applied to matrices.
    MatrixIntrinsics [45, 20, 20, 15, 35],
    BitCasts [0, 20, 45, 20, 30],
    SideEffects [0, 50, 25, 15, 30],
    ConformingLiterals [0, 10, 10, 10, 10],

    Branches [85, 100, 70, 70, 85],
    Switches [35, 75, 20, 20, 35],
    /// Many arms, any labels, and arms that are empty, alike or constant.
    WideSwitches [30, 60, 10, 10, 35],
    Loops [95, 100, 60, 60, 95],
    NestedLoops [50, 85, 25, 25, 50],
    /// Any counter type, start, step and test, further counters, and exits in the body alone.
    RichLoops [75, 80, 40, 40, 75],
    /// Up to hundreds of trips.
    LongLoops [20, 30, 10, 5, 25],
    /// Nests of control flow whose path is hashed into the output.
    Paths [30, 70, 10, 30, 35],
    /// Blocks and loops that no input reaches.
    DeadCode [20, 40, 10, 10, 25],
    Jumps [55, 90, 25, 25, 55],
    EarlyReturns [35, 70, 15, 15, 35],
    Hints [35, 50, 20, 20, 35],
    Statics [35, 50, 25, 25, 35],
    StaticLocals [20, 25, 10, 10, 20],
    /// Copies among aggregates and their parts, zeroed statics, and arrays as results.
    Copies [35, 30, 55, 20, 35],
    Precise [0, 5, 5, 5, 8],
    Constants [0, 30, 25, 20, 30],
    Helpers [60, 70, 50, 40, 60],
    ExportedHelpers [35, 35, 35, 25, 35],
    OutParameters [60, 60, 60, 50, 60],
    Overloads [0, 20, 10, 5, 20],
    Methods [0, 25, 15, 5, 18],
    Templates [0, 20, 10, 5, 18],
    /// Namespaces, prototypes and default arguments.
    Declarations [0, 30, 10, 10, 22],

    /// Loads of inputs and stores of outputs anywhere in the program.
    ScatteredAccess [20, 35, 60, 30, 30],
    StructuredBuffers [0, 10, 85, 20, 25],
    ConstantBuffers [0, 0, 50, 10, 14],
    TypedBuffers [0, 0, 35, 10, 10],
    ByteBuffers [0, 0, 35, 10, 10],
    ResourceArrays [0, 0, 30, 5, 20],
    /// Resources as locals, parameters and results.
    ResourceValues [0, 0, 40, 5, 14],
    Counters [0, 0, 20, 15, 7],

    Groups [0, 0, 10, 60, 12],
    Groupshared [0, 0, 0, 85, 10],
    Atomics [0, 0, 0, 60, 8],
    Waves [0, 0, 0, 50, 8],
    /// Wave operations in any control flow, in groups that are one wave.
    DivergentWaves [0, 10, 0, 35, 10],

    /// Valid code that has no single right answer.
    Inexact [0, 2, 3, 2, 5],
    IllFormed [0, 1, 1, 1, 2],
}
