//! Types, blurred to the differences that make compilers take different paths.

use strum::{Display, EnumIter, EnumString};

use crate::numeric::{Numeric, Scalar, Shape};
use crate::typed::Type;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ShapeClass {
    /// For constructs that have no type.
    None,
    Scalar,
    /// `int1`.
    Vector1,
    Vector,
    #[strum(serialize = "matrix1x1")]
    Matrix1x1,
    #[strum(serialize = "matrix1xN")]
    Matrix1xN,
    #[strum(serialize = "matrixNx1")]
    MatrixNx1,
    #[strum(serialize = "matrix2x2")]
    Matrix2x2,
    /// 3x3 and 4x4: more elements than a SPIR-V vector holds.
    WideSquare,
    /// The other matrices of more than four elements.
    WideOblong,
    /// Of scalars.
    Array,
    /// Of anything else.
    CompositeArray,
    Struct,
    Enum,
}

impl ShapeClass {
    /// A vector or matrix with an extent of one.
    pub fn is_thin(self) -> bool {
        (Self::Matrix1x1..=Self::MatrixNx1).contains(&self) || self == Self::Vector1
    }

    pub fn is_matrix(self) -> bool {
        (Self::Matrix1x1..=Self::WideOblong).contains(&self)
    }
}

impl From<Shape> for ShapeClass {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Scalar => Self::Scalar,
            Shape::Vector(1) => Self::Vector1,
            Shape::Vector(_) => Self::Vector,
            Shape::Matrix { rows: 1, columns: 1 } => Self::Matrix1x1,
            Shape::Matrix { rows: 1, .. } => Self::Matrix1xN,
            Shape::Matrix { columns: 1, .. } => Self::MatrixNx1,
            Shape::Matrix { rows: 2, columns: 2 } => Self::Matrix2x2,
            Shape::Matrix { rows, columns } if rows == columns => Self::WideSquare,
            Shape::Matrix { .. } => Self::WideOblong,
        }
    }
}

/// The type that a construct applies to, as far as a feature records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject {
    pub element: Option<Scalar>,
    pub shape: ShapeClass,
}

impl Subject {
    pub const NONE: Self = Self { element: None, shape: ShapeClass::None };
    pub const STRUCT: Self = Self { element: None, shape: ShapeClass::Struct };
    pub const ENUM: Self = Self { element: None, shape: ShapeClass::Enum };

    /// An array of this.
    pub fn array(self) -> Self {
        let of_scalars = self.shape == ShapeClass::Scalar;
        let shape = if of_scalars { ShapeClass::Array } else { ShapeClass::CompositeArray };
        Self { shape, ..self }
    }
}

impl From<Numeric> for Subject {
    fn from(numeric: Numeric) -> Self {
        Self { element: Some(numeric.scalar), shape: numeric.shape.into() }
    }
}

impl From<Scalar> for Subject {
    fn from(scalar: Scalar) -> Self {
        Numeric::from(scalar).into()
    }
}

impl From<&Type> for Subject {
    fn from(ty: &Type) -> Self {
        match ty {
            Type::Void | Type::Resource(_) => Self::NONE,
            Type::Numeric(numeric) => (*numeric).into(),
            Type::Enum(_) => Self::ENUM,
            Type::Array(array) => Self::from(&array.element).array(),
            Type::Struct(_) => Self::STRUCT,
        }
    }
}
