//! Typed expressions.
//!
//! Some are *places*, which name storage (see [`Expr::is_place`]); a place that stands where a
//! value is needed is read. `Field`, `Swizzle` and `Index` are places if their object is one, and
//! otherwise pick from its value.

use std::sync::Arc;

use strum::{Display, EnumIter, EnumString};

use super::{FunctionId, Intrinsic, Layout, ResourceId, Type, VariableId};
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, BinaryOp, Modifier, Node, StepOp, UnaryOp};

#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A literal, an enumerator or a `sizeof`. Arithmetic on constants is left to be evaluated.
    Constant(Constant),
    Variable(Slot),
    /// The object of the running method, which is passed by reference.
    This,
    /// A global resource or array of them. Component `k` is the handle of its `k`th buffer.
    Resource(ResourceId),
    /// A place in a buffer, laid out by the handle's type. A constant buffer has no `index`.
    Element {
        buffer: Box<Expr>,
        index: Option<Box<Expr>>,
    },
    /// The place at a `uint` address of a byte-address buffer: a `Load` reads it, a `Store` is an
    /// assignment to it.
    Bytes {
        buffer: Box<Expr>,
        address: Box<Expr>,
        layout: Arc<Layout>,
    },
    /// The components from `offset` on. What is stored in a bit-field is cut to its `bits`.
    Field {
        object: Box<Expr>,
        offset: usize,
        bits: Option<u8>,
    },
    /// The given components of a scalar, vector or matrix.
    Swizzle {
        object: Box<Expr>,
        components: Vec<u8>,
    },
    /// Item `index` (a scalar of any integer type) of an array, a matrix's rows or a vector.
    /// An unbounded array has no `length`. Each item has `stride` components.
    Index {
        object: Box<Expr>,
        index: Box<Expr>,
        length: Option<u32>,
        stride: usize,
    },
    /// `written` tells a cast from an implicit conversion.
    Convert {
        operand: Box<Expr>,
        conversion: Conversion,
        written: bool,
    },
    /// A constructor or initialiser list: the components of all parts in order, each converted to
    /// the component of the result that it fills.
    Construct(Vec<Expr>),
    /// The operand has the type of the result.
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Step {
        op: StepOp,
        target: Box<Expr>,
    },
    /// Both operands have one numeric type, except that a shift count keeps its element type and
    /// a comma takes anything. `&&` and `||` take `bool` and short-circuit.
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `value` has the target's type. The result is the value stored, and no place.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// The target's value is converted to `operation`, combined with `value` as by `Binary`, and
    /// converted back. `operation` has the target's shape.
    Compound {
        op: BinaryOp,
        target: Box<Expr>,
        value: Box<Expr>,
        operation: Numeric,
        /// The compilers differ, for this reason, unless the target holds a value of this type.
        target_fits: Option<(Scalar, &'static str)>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `object` is a method's `this`: a place, or else a value to hold in a temporary.
    /// There is one argument for each parameter, default arguments included.
    Call {
        function: FunctionId,
        object: Option<Box<Expr>>,
        arguments: Vec<Argument>,
    },
    /// The arguments have the types of the intrinsic's [`Signature`](super::Signature).
    Intrinsic {
        intrinsic: Intrinsic,
        arguments: Vec<Argument>,
    },
    /// `compare` and `value` have the target's type; `original` is a place of any scalar type.
    Atomic {
        op: AtomicOp,
        target: Box<Expr>,
        compare: Option<Box<Expr>>,
        value: Box<Expr>,
        original: Option<Box<Expr>>,
    },
    /// A method of a buffer that is no access to its contents. Outputs are written as `uint`.
    BufferQuery {
        query: BufferQuery,
        buffer: Box<Expr>,
        outputs: Vec<Expr>,
    },
    /// The value of `operand`, on which compilers differ by design for the given `reason`, unless
    /// every component is a value of the type `unless_fits`.
    Disputed {
        operand: Box<Expr>,
        reason: &'static str,
        unless_fits: Option<Scalar>,
    },
}

/// A scalar in the range of its type. A `bool` is 0 or 1; a float is rounded to its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Integer(i128),
    Float(f64),
}

/// Where a variable lives: the components from `offset` on in its storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub variable: VariableId,
    pub storage: Storage,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The frame of the running function.
    Local,
    /// One copy for each invocation.
    Static,
    /// One copy for each group.
    Shared,
}

/// Which component of the source each component of the result is converted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// The only one.
    Splat,
    /// The one with the same index; any further ones are dropped.
    Leading,
    /// The one in the same row and column, between matrices of these widths.
    Block { from_columns: u8, to_columns: u8 },
}

impl Conversion {
    pub fn between(from: &Type, to: &Type) -> Self {
        let shape = |ty: &Type| ty.numeric().map(|numeric| numeric.shape);
        match (shape(from), shape(to)) {
            _ if from.components() == 1 && to.components() > 1 => Self::Splat,
            (
                Some(Shape::Matrix { columns: from_columns, .. }),
                Some(Shape::Matrix { columns: to_columns, .. }),
            ) if to_columns < from_columns => Self::Block { from_columns, to_columns },
            _ => Self::Leading,
        }
    }

    pub fn source(self, component: usize) -> usize {
        match self {
            Self::Splat => 0,
            Self::Leading => component,
            Self::Block { from_columns, to_columns } => {
                let (from, to) = (usize::from(from_columns), usize::from(to_columns));
                component / to * from + component % to
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub direction: Direction,
    /// For `In`, a value of the parameter's type. Otherwise a place with as many components as the
    /// parameter, whose element type may differ: it is converted on the way in and out.
    pub expr: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
pub enum Direction {
    In,
    Out,
    Inout,
}

impl Direction {
    pub(crate) fn of(parameter: &syntax::Variable) -> Self {
        match (parameter.has(Modifier::In), parameter.has(Modifier::Out)) {
            _ if parameter.has(Modifier::Inout) => Self::Inout,
            (true, true) => Self::Inout,
            (false, true) => Self::Out,
            (_, false) => Self::In,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
pub enum AtomicOp {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    Exchange,
    /// Also `InterlockedCompareStore`, which has no `original`.
    CompareExchange,
}

impl AtomicOp {
    /// What a function such as `InterlockedAdd` does.
    pub fn of_function(name: &str) -> Option<Self> {
        match name.strip_prefix("Interlocked")? {
            "CompareStore" => Some(Self::CompareExchange),
            op => op.parse().ok(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferQuery {
    /// Writes the number of elements (of bytes, for a byte-address buffer), and to the second
    /// output of a structured buffer the stride.
    Dimensions,
    /// Gives the counter's old value.
    IncrementCounter,
    /// Gives the counter's new value.
    DecrementCounter,
}

impl Expr {
    pub fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(self.root().kind, Variable(_) | This | Resource(_) | Element { .. } | Bytes { .. })
    }

    /// What is left below all fields, swizzles and indices.
    pub fn root(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field { object, .. }
            | ExprKind::Swizzle { object, .. }
            | ExprKind::Index { object, .. } => object.root(),
            _ => self,
        }
    }
}
