//! The intrinsic functions and their signatures, in one table.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::numeric::{Numeric, Scalar, Shape};

/// The overloads of an intrinsic: one for each numeric type `T` of the given elements and shapes.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub elements: Elements,
    pub shapes: Shapes,
    pub parameters: &'static [Pattern],
    /// The types of the `out` parameters, which come last.
    pub outputs: &'static [Pattern],
    pub result: Option<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elements {
    All,
    /// All but `bool`.
    Numbers,
    Integers,
    Unsigned,
    Floats,
    /// Floats but `double`.
    Singles,
    /// Integers and floats of this many bits, which are never converted to fit.
    Bits(u32),
    Only(Scalar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    Any,
    /// Vectors and scalars.
    Vectors,
    Matrices,
    Square,
    Exactly(Shape),
}

/// The type of a parameter or result in terms of `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Same,
    /// The shape of `T` with these elements.
    Each(Scalar),
    /// The element type of `T`.
    Element,
    Fixed(Scalar, Shape),
    Transposed,
    /// In `mul` the operands share only their elements: each keeps its own shape, and the result
    /// has the [`product_shape`].
    Product,
}

impl Elements {
    pub fn contains(self, scalar: Scalar) -> bool {
        match self {
            Self::All => true,
            Self::Numbers => scalar != Scalar::Bool,
            Self::Integers => scalar.is_integer(),
            Self::Unsigned => scalar.is_unsigned_integer(),
            Self::Floats => scalar.is_float(),
            Self::Singles => scalar.is_float() && scalar != Scalar::Double,
            Self::Bits(bits) => scalar != Scalar::Bool && scalar.bits() == bits,
            Self::Only(only) => scalar == only,
        }
    }
}

impl Shapes {
    pub fn contains(self, shape: Shape) -> bool {
        match self {
            Self::Any => true,
            Self::Vectors => !shape.is_matrix(),
            Self::Matrices => shape.is_matrix(),
            Self::Square => shape.is_matrix() && shape.rows() == shape.columns(),
            Self::Exactly(only) => shape == only,
        }
    }
}

impl Pattern {
    pub fn apply(self, t: Numeric) -> Numeric {
        match self {
            Self::Same | Self::Product => t,
            Self::Each(scalar) => t.with_scalar(scalar),
            Self::Element => t.scalar.into(),
            Self::Fixed(scalar, shape) => Numeric::new(scalar, shape),
            Self::Transposed => {
                t.with_shape(Shape::Matrix { rows: t.shape.columns(), columns: t.shape.rows() })
            }
        }
    }
}

/// The shape of `mul(left, right)`, if the inner extents agree. A scalar scales the other operand;
/// a vector is a row on the left and a column on the right.
pub fn product_shape(left: Shape, right: Shape) -> Option<Shape> {
    use Shape::{Matrix, Vector};
    match (left, right) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        (Vector(n), Vector(m)) => (n == m).then_some(Shape::Scalar),
        (Vector(n), Matrix { rows, columns }) => (n == rows).then_some(Vector(columns)),
        (Matrix { rows, columns }, Vector(n)) => (columns == n).then_some(Vector(rows)),
        (Matrix { rows, columns: n }, Matrix { rows: m, columns }) => {
            (n == m).then_some(Matrix { rows, columns })
        }
    }
}

macro_rules! intrinsics {
    ($(
        $($variant:ident $name:literal)|+ : $elements:expr, $shapes:expr,
        ($($parameter:expr),* $(; $($output:expr),+)?) $(-> $result:expr)?;
    )+) => {
        /// Converts to and from its name. Atomics are [`ExprKind::Atomic`](super::ExprKind::Atomic).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Display, EnumIter, EnumString, IntoStaticStr)]
        pub enum Intrinsic {
            $($(#[strum(serialize = $name)] $variant,)+)+
        }

        impl Intrinsic {
            pub fn signature(self) -> Signature {
                use {Elements::*, Pattern::*, Scalar::*, Shapes::*};
                match self {
                    $($(Self::$variant)|+ => Signature {
                        elements: $elements,
                        shapes: $shapes,
                        parameters: &[$($parameter),*],
                        outputs: &[$($($output),+)?],
                        result: None$(.or(Some($result)))?,
                    },)+
                }
            }
        }
    };
}

impl Intrinsic {
    /// Whether it works on the lanes of a wave, or of a quad within one.
    pub fn is_wave(self) -> bool {
        let name: &str = self.into();
        name.starts_with("Wave") || name.starts_with("Quad")
    }
}

/// The functions that take a difference across a quad of pixels.
pub const DERIVATIVES: [&str; 7] =
    ["ddx", "ddy", "ddx_coarse", "ddy_coarse", "ddx_fine", "ddy_fine", "fwidth"];

const BOOL: Pattern = Pattern::Fixed(Scalar::Bool, Shape::Scalar);
const UINT: Pattern = Pattern::Fixed(Scalar::Uint, Shape::Scalar);
const UINT4: Pattern = Pattern::Fixed(Scalar::Uint, Shape::Vector(4));
const FLOAT: Pattern = Pattern::Fixed(Scalar::Float, Shape::Scalar);
const SCALAR: Shapes = Shapes::Exactly(Shape::Scalar);
const TWO: Shapes = Shapes::Exactly(Shape::Vector(2));
const THREE: Shapes = Shapes::Exactly(Shape::Vector(3));
const FOUR: Shapes = Shapes::Exactly(Shape::Vector(4));

intrinsics! {
    Abs "abs": Numbers, Any, (Same) -> Same;
    Sign "sign": Numbers, Any, (Same) -> Each(Int);
    Min "min" | Max "max": Numbers, Any, (Same, Same) -> Same;
    Clamp "clamp" | Mad "mad": Numbers, Any, (Same, Same, Same) -> Same;
    Dot "dot": Numbers, Vectors, (Same, Same) -> Element;
    Mul "mul": Numbers, Any, (Product, Product) -> Product;
    Transpose "transpose": All, Matrices, (Same) -> Transposed;
    Any "any" | All "all": All, Any, (Same) -> BOOL;
    And "and" | Or "or": Only(Bool), Any, (Same, Same) -> Same;
    Select "select": All, Any, (Each(Bool), Same, Same) -> Same;

    CountBits "countbits" | FirstBitHigh "firstbithigh" | FirstBitLow "firstbitlow":
        Integers, Any, (Same) -> Each(Uint);
    ReverseBits "reversebits": Integers, Any, (Same) -> Same;
    AsInt "asint": Bits(32), Any, (Same) -> Each(Int);
    AsUint "asuint": Bits(32), Any, (Same) -> Each(Uint);
    AsFloat "asfloat": Bits(32), Any, (Same) -> Each(Float);
    AsInt16 "asint16": Bits(16), Any, (Same) -> Each(Int16);
    AsUint16 "asuint16": Bits(16), Any, (Same) -> Each(Uint16);
    AsFloat16 "asfloat16": Bits(16), Any, (Same) -> Each(Half);
    AsDouble "asdouble": Only(Uint), Any, (Same, Same) -> Each(Double);
    SplitDouble "asuint(double)": Only(Double), Any, (Same; Each(Uint), Each(Uint));
    F16ToF32 "f16tof32": Only(Uint), Any, (Same) -> Each(Float);
    F32ToF16 "f32tof16": Only(Float), Any, (Same) -> Each(Uint);
    AddUint64 "AddUint64": Only(Uint), Vectors, (Same, Same) -> Same;
    Dot4AddI8 "dot4add_i8packed": Only(Int), SCALAR, (UINT, UINT, Same) -> Same;
    Dot4AddU8 "dot4add_u8packed": Only(Uint), SCALAR, (UINT, UINT, Same) -> Same;
    Dot2Add "dot2add": Singles, TWO, (Same, Same, FLOAT) -> FLOAT;
    ColorToBytes "D3DCOLORtoUBYTE4": Only(Float), FOUR, (Same) -> Each(Int);

    Floor "floor" | Ceil "ceil" | Trunc "trunc" | Round "round" | Frac "frac" | Sqrt "sqrt"
        | Rsqrt "rsqrt" | Exp "exp" | Exp2 "exp2" | Log "log" | Log2 "log2" | Log10 "log10"
        | Sin "sin" | Cos "cos" | Tan "tan" | Asin "asin" | Acos "acos" | Atan "atan"
        | Sinh "sinh" | Cosh "cosh" | Tanh "tanh" | Degrees "degrees" | Radians "radians":
        Singles, Any, (Same) -> Same;
    Saturate "saturate" | Rcp "rcp": Floats, Any, (Same) -> Same;
    IsNan "isnan" | IsInf "isinf" | IsFinite "isfinite": Singles, Any, (Same) -> Each(Bool);
    Step "step" | Fmod "fmod" | Pow "pow" | Atan2 "atan2" | Ldexp "ldexp":
        Singles, Any, (Same, Same) -> Same;
    Lerp "lerp" | SmoothStep "smoothstep": Singles, Any, (Same, Same, Same) -> Same;
    Fma "fma": Only(Double), Any, (Same, Same, Same) -> Same;
    Modf "modf" | Frexp "frexp": Singles, Any, (Same; Same) -> Same;
    SinCos "sincos": Singles, Any, (Same; Same, Same);
    Length "length": Singles, Vectors, (Same) -> Element;
    Distance "distance": Singles, Vectors, (Same, Same) -> Element;
    Normalize "normalize": Singles, Vectors, (Same) -> Same;
    Reflect "reflect": Singles, Vectors, (Same, Same) -> Same;
    Refract "refract": Singles, Vectors, (Same, Same, Element) -> Same;
    FaceForward "faceforward": Singles, Vectors, (Same, Same, Same) -> Same;
    Cross "cross": Singles, THREE, (Same, Same) -> Same;
    Dst "dst": Floats, FOUR, (Same, Same) -> Same;
    Lit "lit": Singles, FOUR, (Element, Element, Element) -> Same;
    Determinant "determinant": Singles, Square, (Same) -> Element;

    NonUniformResourceIndex "NonUniformResourceIndex": Only(Uint), SCALAR, (Same) -> Same;
    GroupBarrier "GroupMemoryBarrier" | GroupBarrierWithSync "GroupMemoryBarrierWithGroupSync"
        | DeviceBarrier "DeviceMemoryBarrier"
        | DeviceBarrierWithSync "DeviceMemoryBarrierWithGroupSync"
        | AllBarrier "AllMemoryBarrier" | AllBarrierWithSync "AllMemoryBarrierWithGroupSync":
        All, Any, ();

    WaveIsFirstLane "WaveIsFirstLane": All, Any, () -> BOOL;
    WaveGetLaneIndex "WaveGetLaneIndex" | WaveGetLaneCount "WaveGetLaneCount": All, Any, () -> UINT;
    WaveActiveAnyTrue "WaveActiveAnyTrue" | WaveActiveAllTrue "WaveActiveAllTrue"
        | QuadAny "QuadAny" | QuadAll "QuadAll": All, Any, (BOOL) -> BOOL;
    WaveActiveBallot "WaveActiveBallot": All, Any, (BOOL) -> UINT4;
    WaveActiveCountBits "WaveActiveCountBits" | WavePrefixCountBits "WavePrefixCountBits":
        All, Any, (BOOL) -> UINT;
    WaveActiveAllEqual "WaveActiveAllEqual": All, Any, (Same) -> Each(Bool);
    WaveActiveSum "WaveActiveSum" | WaveActiveProduct "WaveActiveProduct"
        | WaveActiveMin "WaveActiveMin" | WaveActiveMax "WaveActiveMax"
        | WavePrefixSum "WavePrefixSum" | WavePrefixProduct "WavePrefixProduct":
        Numbers, Any, (Same) -> Same;
    WaveActiveBitAnd "WaveActiveBitAnd" | WaveActiveBitOr "WaveActiveBitOr"
        | WaveActiveBitXor "WaveActiveBitXor": Unsigned, Any, (Same) -> Same;
    WaveReadLaneFirst "WaveReadLaneFirst" | QuadReadAcrossX "QuadReadAcrossX"
        | QuadReadAcrossY "QuadReadAcrossY" | QuadReadAcrossDiagonal "QuadReadAcrossDiagonal":
        All, Any, (Same) -> Same;
    WaveReadLaneAt "WaveReadLaneAt" | QuadReadLaneAt "QuadReadLaneAt":
        All, Any, (Same, UINT) -> Same;
}
