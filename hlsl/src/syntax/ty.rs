//! Types and names as they are written.

use super::{Expr, Modifier};
use crate::numeric::{Numeric, Scalar};

/// A name such as `x`, `Outer::Inner` or `RWStructuredBuffer<uint>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    /// The namespaces, structs and enums before the last `::`. A leading `::` is an empty scope.
    pub scopes: Vec<String>,
    pub name: String,
    pub arguments: Vec<TemplateArgument>,
}

impl Path {
    pub fn new(name: impl Into<String>) -> Self {
        Self { scopes: Vec::new(), name: name.into(), arguments: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TemplateArgument {
    Type(Type),
    /// A matrix type after `row_major` or `column_major`.
    Oriented(Modifier, Type),
    Value(Expr),
}

/// In a declaration, the outer `Array`s are printed after the name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Numeric(Numeric),
    /// A struct, enum, typedef, template parameter or resource, or `vector<..>` or `matrix<..>`.
    Named(Path),
    /// `T a[2][3]` is an array of 2 arrays of 3. `T a[]` has no length.
    Array {
        element: Box<Type>,
        length: Option<Box<Expr>>,
    },
}

impl Type {
    pub fn named(name: impl Into<String>) -> Self {
        Self::Named(Path::new(name))
    }

    pub fn array(element: Type, length: u32) -> Self {
        Self::Array { element: Box::new(element), length: Some(Box::new(Expr::count(length))) }
    }
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Numeric(scalar.into())
    }
}
