//! Resolved types. They are cheap to clone.

use std::fmt;
use std::sync::Arc;

use super::Layout;
use crate::case::ResourceKind;
use crate::numeric::{Numeric, Scalar};
use crate::syntax::NodeId;

/// Typedefs are gone, and `half` is `float` unless the dialect has 16-bit types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Numeric(Numeric),
    Enum(Arc<EnumType>),
    Array(Arc<ArrayType>),
    Struct(Arc<StructType>),
    /// A handle, which is one component.
    Resource(Arc<ResourceType>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct EnumType {
    pub declaration: NodeId,
    pub name: String,
    pub scoped: bool,
    pub underlying: Scalar,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ArrayType {
    pub element: Type,
    /// `None` only in a global array of resources, which then counts as having no components.
    pub length: Option<u32>,
}

#[derive(Debug)]
pub struct StructType {
    /// Tells apart the structs of one program, the instances of a template among them.
    pub id: usize,
    pub declaration: NodeId,
    pub name: String,
    /// The base structs and then the fields.
    pub fields: Vec<Field>,
    pub components: usize,
}

impl PartialEq for StructType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for StructType {}

#[derive(Clone, Debug)]
pub struct Field {
    pub declaration: NodeId,
    /// Empty for a base and for padding bits.
    pub name: String,
    pub ty: Type,
    /// The index of its first component in the struct.
    pub offset: usize,
    pub is_base: bool,
    /// The width of a bit-field, which is a component of its own.
    pub bits: Option<u8>,
    /// How a matrix, or an array of them, lies in a buffer.
    pub row_major: bool,
    /// The byte offset that `packoffset` or `vk::offset` gives.
    pub placement: Option<u32>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ResourceType {
    pub kind: ResourceKind,
    /// `uint` for a byte-address buffer.
    pub element: Type,
    /// Of one element. The texels of a typed buffer follow the bound buffer's format instead.
    pub layout: Layout,
}

impl ResourceType {
    pub fn is_byte_addressed(&self) -> bool {
        matches!(self.kind, ResourceKind::ByteAddressBuffer | ResourceKind::RWByteAddressBuffer)
    }
}

/// One component of a flattened value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Scalar(Scalar),
    BitField(Scalar, u8),
    Handle,
}

impl Component {
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::BitField(scalar, _) => Some(scalar),
            Self::Handle => None,
        }
    }
}

impl Type {
    pub fn array(element: Type, length: Option<u32>) -> Self {
        Self::Array(Arc::new(ArrayType { element, length }))
    }

    /// The type that arithmetic sees: for an enum, its underlying type.
    pub fn numeric(&self) -> Option<Numeric> {
        match self {
            Self::Numeric(numeric) => Some(*numeric),
            Self::Enum(enumeration) => Some(enumeration.underlying.into()),
            _ => None,
        }
    }

    /// What is left below all array dimensions.
    pub fn innermost(&self) -> &Type {
        match self {
            Self::Array(array) => array.element.innermost(),
            other => other,
        }
    }

    pub fn components(&self) -> usize {
        match self {
            Self::Void => 0,
            Self::Numeric(numeric) => numeric.shape.components(),
            Self::Enum(_) | Self::Resource(_) => 1,
            Self::Array(array) => array.element.components() * array.length.unwrap_or(0) as usize,
            Self::Struct(structure) => structure.components,
        }
    }

    /// What each component is, in order.
    pub fn flatten(&self) -> Vec<Component> {
        let mut components = Vec::with_capacity(self.components());
        self.flatten_into(&mut components);
        components
    }

    fn flatten_into(&self, out: &mut Vec<Component>) {
        match self {
            _ if self.components() == 0 => {}
            Self::Array(array) => {
                (0..array.length.unwrap_or(0)).for_each(|_| array.element.flatten_into(out));
            }
            Self::Struct(structure) => {
                for field in &structure.fields {
                    match field.bits.zip(field.ty.numeric()) {
                        Some((bits, ty)) => out.push(Component::BitField(ty.scalar, bits)),
                        None => field.ty.flatten_into(out),
                    }
                }
            }
            _ => {
                let each =
                    self.numeric().map_or(Component::Handle, |n| Component::Scalar(n.scalar));
                out.extend(std::iter::repeat_n(each, self.components()));
            }
        }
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

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numeric(numeric) => numeric.fmt(f),
            Self::Enum(enumeration) => f.write_str(&enumeration.name),
            Self::Struct(structure) => f.write_str(&structure.name),
            Self::Resource(resource) if resource.is_byte_addressed() => resource.kind.fmt(f),
            Self::Resource(resource) => write!(f, "{}<{}>", resource.kind, resource.element),
            Self::Array(_) => {
                self.innermost().fmt(f)?;
                let mut ty = self;
                while let Self::Array(array) = ty {
                    write!(f, "[{}]", array.length.map(|n| n.to_string()).unwrap_or_default())?;
                    ty = &array.element;
                }
                Ok(())
            }
        }
    }
}
