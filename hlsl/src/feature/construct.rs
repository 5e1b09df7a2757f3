//! The constructs of the language, told apart as finely as compiler bugs tell them apart.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use strum::{Display, EnumIter, IntoEnumIterator, IntoStaticStr};

use super::{ShapeClass, UnknownFeature};
use crate::case::{ResourceKind, ShaderStage};
use crate::numeric::Scalar;
use crate::syntax::{BinaryOp, StepOp, UnaryOp};
use crate::typed::{AtomicOp, Direction, Intrinsic};

/// Unless a variant says otherwise, its subject is the type that it declares or yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    Local,
    ConstLocal,
    StaticLocal,
    StaticConstLocal,
    StaticGlobal,
    StaticConstGlobal,
    Groupshared,
    Uninitialised,
    /// Of anything but a scalar, as is the next.
    ZeroInitialiser,
    ConstantInitialiser,
    InitialiserList,
    RowMajor,
    ColumnMajor,
    Precise,
    Field,
    BitField,
    StaticMember,
    /// A static member or a method that is defined outside its struct.
    OutOfLine,
    Base,
    SeveralBases,
    Enum,
    Typedef,
    Namespace,
    EmptyArray,
    UnboundedArray,

    StaticHelper,
    /// A helper that is not `static`, of which a compiler may keep a copy after inlining it.
    ExportedHelper,
    Method,
    Template,
    Prototype,
    EntryPrototype,
    DefaultArgument,
    /// A function with the name of an earlier one, and other parameters.
    Overload,
    #[strum(disabled)]
    Parameter(Direction),
    #[strum(disabled)]
    ExportedParameter(Direction),
    Call,

    /// The subject of this, of loads and of stores is the buffer's element.
    #[strum(disabled)]
    Resource(ResourceKind),
    ResourceArray,
    /// A `cbuffer` block's member, or a global without `static`.
    Uniform,
    /// A `static` among the members of a `cbuffer` block.
    StaticInCbuffer,
    #[strum(disabled)]
    Load(ResourceKind),
    #[strum(disabled)]
    Store(ResourceKind),
    /// Goes with a load by `Load` where `[]` would do.
    LoadMethod,
    ResourceInExportedHelper,
    ResourceLocal,
    ResourceParameter,
    ResourceResult,
    /// `IncrementCounter` or `DecrementCounter`.
    Counter,
    #[strum(disabled)]
    Atomic(AtomicOp),

    /// The subject of an operator is its operand, the larger one if they differ.
    #[strum(disabled)]
    Unary(UnaryOp),
    #[strum(disabled)]
    Step(StepOp),
    #[strum(disabled)]
    Binary(BinaryOp),
    /// Between a scalar and a vector or matrix.
    #[strum(disabled)]
    BinaryWithScalar(BinaryOp),
    #[strum(disabled)]
    Compound(BinaryOp),
    #[strum(disabled)]
    CompoundWithScalar(BinaryOp),
    Assign,
    /// Goes with an assignment whose two sides are the same.
    SelfAssignment,
    /// An assignment, `++` or `--` whose value is used.
    SideEffect,
    Conditional,
    /// Its subject is its first argument, or for `select` its second.
    #[strum(disabled)]
    Intrinsic(Intrinsic),
    /// Goes with an intrinsic whose arguments are all constants.
    ConstantCall,
    Constructor,
    /// A part of a constructor or initialiser list that is no scalar.
    #[strum(disabled)]
    ConstructFrom(ShapeClass),

    /// From this element type to another.
    #[strum(disabled)]
    ConvertFrom(Scalar),
    Splat,
    /// From this shape to another: a truncation or a flat cast.
    #[strum(disabled)]
    ReshapeFrom(ShapeClass),
    /// Goes with any of the last three where no cast is written.
    ImplicitConversion,
    /// The result of a comparison operator, converted directly.
    ComparisonAsNumber,
    CastToVoid,

    /// The subject of an access is the whole, not the part.
    #[strum(disabled)]
    Read(Part),
    #[strum(disabled)]
    Write(Part),
    /// As an `out` or `inout` argument.
    #[strum(disabled)]
    Pass(Part),
    /// A local or parameter that is written in a loop and declared outside it.
    Carried,
    /// A local or parameter that is written in a branch and declared outside it.
    Merged,

    If,
    IfElse,
    Switch,
    Fallthrough,
    /// More than four labels.
    ManyArms,
    NegativeLabel,
    /// Labels that cover less than half of their range.
    SparseLabels,
    /// A label with no statement of its own.
    StackedLabels,
    For,
    While,
    DoWhile,
    /// `while (true)` or `for (;;)`.
    UnconditionalLoop,
    /// One of those with no way out.
    EndlessLoop,
    EmptyLoop,
    UnrollHint,
    /// Goes with `[unroll]` on a loop that has no constant bound.
    RunTimeUnroll,
    LoopHint,
    BranchHint,
    FlattenHint,
    #[strum(disabled)]
    Break(Enclosure),
    #[strum(disabled)]
    Continue(Enclosure),
    /// One that is not the last statement of its function's own block.
    #[strum(disabled)]
    Return(Enclosure),

    /// The entry point of a shader that is no compute shader.
    #[strum(disabled)]
    Stage(ShaderStage),
    /// A value that such a shader is given or hands on, other than a system value.
    StageInput,
    StageOutput,
    /// `ddx`, `fwidth` and their kin.
    Derivative,
    /// `clip` too.
    Discard,
}

/// A way to reach into a value. Those named `RunTime` have an index that is no constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Part {
    Field,
    /// `v.x` or `m._m01`.
    Component,
    /// `v.zx` or `m._m01_m10`.
    Swizzle,
    /// `a[1]`, `v[1]` or, for a row, `m[1]`.
    Index,
    RunTimeIndex,
    /// `m[1][0]`.
    Element,
    RunTimeElement,
    /// `m[1].yx`.
    RowSwizzle,
    RunTimeRowSwizzle,
}

impl Part {
    /// This part, with an index that is known only at run time if `run_time`.
    pub fn at_run_time_if(self, run_time: bool) -> Self {
        match self {
            Self::Index if run_time => Self::RunTimeIndex,
            Self::Element if run_time => Self::RunTimeElement,
            Self::RowSwizzle if run_time => Self::RunTimeRowSwizzle,
            other => other,
        }
    }
}

/// What is done to a variable or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Pass,
}

impl Access {
    pub fn to_part(self, part: Part) -> Construct {
        match self {
            Self::Read => Construct::Read(part),
            Self::Write => Construct::Write(part),
            Self::Pass => Construct::Pass(part),
        }
    }

    pub fn to_buffer(self, kind: ResourceKind) -> Construct {
        if self == Self::Read { Construct::Load(kind) } else { Construct::Store(kind) }
    }
}

/// The loops and switches around a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Enclosure {
    /// None.
    Branch,
    Switch,
    Loop,
    SwitchInLoop,
    LoopInSwitch,
    NestedLoop,
}

impl Construct {
    /// Whether it only says what form another construct has, which reduction may change by the way.
    pub fn is_incidental(self) -> bool {
        use Construct::*;
        matches!(
            self,
            ConstantCall | EmptyLoop | RunTimeUnroll | NegativeLabel | SparseLabels | StackedLabels
        )
    }

    /// The minor number of the first shader model that has it, for a subject of this element type.
    pub fn least_shader_model(self, element: Option<Scalar>) -> u8 {
        use Intrinsic::*;
        match (self, element) {
            (Self::Intrinsic(QuadAny | QuadAll), _) => 7,
            (Self::Atomic(_), Some(scalar)) if scalar.bits() == 64 || scalar.is_float() => 6,
            (Self::Intrinsic(Dot2Add | Dot4AddI8 | Dot4AddU8), _) => 4,
            _ => 0,
        }
    }

    fn can_be_written(self) -> bool {
        use BinaryOp::*;
        match self {
            Self::Compound(op) | Self::CompoundWithScalar(op) => {
                !op.is_comparison() && !matches!(op, LogicalAnd | LogicalOr | Comma)
            }
            Self::BinaryWithScalar(op) => op != Comma,
            Self::Store(kind) => kind.is_writable(),
            Self::ConstructFrom(shape) => shape != ShapeClass::Scalar,
            Self::Stage(stage) => {
                use ShaderStage::*;
                matches!(stage, Vertex | Pixel | Hull | Domain)
            }
            _ => true,
        }
    }

    /// Every construct, in order.
    pub fn all() -> &'static [Self] {
        fn each<T: IntoEnumIterator>(constructs: &[fn(T) -> Construct]) -> Vec<Construct> {
            constructs.iter().flat_map(|construct| T::iter().map(construct)).collect()
        }
        static ALL: LazyLock<Vec<Construct>> = LazyLock::new(|| {
            use Construct::*;
            let mut all = [
                Construct::iter().collect(),
                each(&[Parameter, ExportedParameter]),
                each(&[Resource, Load, Store]),
                each(&[Atomic]),
                each(&[Unary]),
                each(&[Step]),
                each(&[Binary, BinaryWithScalar, Compound, CompoundWithScalar]),
                each(&[Intrinsic]),
                each(&[ConstructFrom, ReshapeFrom]),
                each(&[ConvertFrom]),
                each(&[Read, Write, Pass]),
                each(&[Break, Continue, Return]),
                each(&[Stage]),
            ]
            .concat();
            all.retain(|construct| construct.can_be_written());
            all.sort();
            all
        });
        &ALL
    }
}

impl fmt::Display for Construct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lowercase = |value: &dyn fmt::Debug| format!("{value:?}").to_lowercase();
        let (name, detail): (&str, String) = match *self {
            Self::Parameter(direction) => ("parameter", lowercase(&direction)),
            Self::ExportedParameter(direction) => ("exported-parameter", lowercase(&direction)),
            Self::Resource(kind) => ("resource", kind.to_string()),
            Self::Load(kind) => ("load", kind.to_string()),
            Self::Store(kind) => ("store", kind.to_string()),
            Self::Atomic(op) => ("atomic", lowercase(&op)),
            Self::Unary(op) => ("unary", <&str>::from(op).into()),
            Self::Step(StepOp::PreIncrement) => ("step", "++x".into()),
            Self::Step(StepOp::PreDecrement) => ("step", "--x".into()),
            Self::Step(StepOp::PostIncrement) => ("step", "x++".into()),
            Self::Step(StepOp::PostDecrement) => ("step", "x--".into()),
            Self::Binary(op) => ("binary", <&str>::from(op).into()),
            Self::BinaryWithScalar(op) => ("binary-with-scalar", <&str>::from(op).into()),
            Self::Compound(op) => ("compound", <&str>::from(op).into()),
            Self::CompoundWithScalar(op) => ("compound-with-scalar", <&str>::from(op).into()),
            Self::Intrinsic(intrinsic) => ("intrinsic", intrinsic.to_string()),
            Self::ConstructFrom(shape) => ("construct-from", shape.to_string()),
            Self::ConvertFrom(scalar) => ("convert-from", scalar.to_string()),
            Self::ReshapeFrom(shape) => ("reshape-from", shape.to_string()),
            Self::Read(part) => ("read", part.to_string()),
            Self::Write(part) => ("write", part.to_string()),
            Self::Pass(part) => ("pass", part.to_string()),
            Self::Break(enclosure) => ("break-in", enclosure.to_string()),
            Self::Continue(enclosure) => ("continue-in", enclosure.to_string()),
            Self::Return(enclosure) => ("return-in", enclosure.to_string()),
            Self::Stage(stage) => ("stage", stage.to_string()),
            plain => return f.write_str(plain.into()),
        };
        write!(f, "{name}({detail})")
    }
}

impl FromStr for Construct {
    type Err = UnknownFeature;

    fn from_str(text: &str) -> Result<Self, UnknownFeature> {
        static NAMES: LazyLock<Vec<String>> =
            LazyLock::new(|| Construct::all().iter().map(Construct::to_string).collect());
        let position = NAMES.iter().position(|name| name == text);
        position.map(|position| Self::all()[position]).ok_or_else(|| UnknownFeature(text.into()))
    }
}
