//! From types as they are written to resolved types.

use std::sync::Arc;

use super::scope::{Symbol, undeclared};
use super::template::Bound;
use super::{Checker, Result};
use crate::case::ResourceKind;
use crate::layout::Usage;
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, Modifier, Node, Path};
use crate::typed::{Layout, ResourceType, Type};

/// The most components in a type, and in all variables of one storage together.
pub const MAX_COMPONENTS: usize = 1 << 20;
const MAX_TYPE_DEPTH: usize = 64;

/// A type with the modifiers that a typedef can carry.
#[derive(Clone, PartialEq)]
pub struct Qualified {
    pub ty: Type,
    pub is_const: bool,
    pub row_major: Option<bool>,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, is_const: false, row_major: None }
    }
}

/// What a walk over a type would find, kept so that none is needed.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Components, with each empty struct counting as one.
    pub size: usize,
    pub depth: usize,
    pub has_resources: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn typedef(&mut self, typedef: &'a syntax::Typedef) -> Result<()> {
        let named = self.qualified(&typedef.ty, &typedef.modifiers, typedef.node)?;
        match self.own_symbol(self.scope, &typedef.name) {
            Some(Symbol::Type(earlier)) if *earlier == named => Ok(()),
            _ => self.declare(&typedef.name, Symbol::Type(named), typedef.node),
        }
    }

    pub(super) fn ty(&mut self, ty: &'a syntax::Type, node: Node) -> Result<Type> {
        Ok(self.qualified(ty, &[], node)?.ty)
    }

    pub(super) fn qualified(
        &mut self,
        ty: &'a syntax::Type,
        modifiers: &[Modifier],
        node: Node,
    ) -> Result<Qualified> {
        let mut resolved = match ty {
            syntax::Type::Void => Type::Void.into(),
            syntax::Type::Numeric(numeric) => {
                Type::from(numeric.with_scalar(self.scalar(numeric.scalar, node)?)).into()
            }
            syntax::Type::Named(path) => self.nested(node, |this| this.named_type(path, node))?,
            syntax::Type::Array { element, length } => {
                self.nested(node, |this| this.array_type(element, length.as_deref(), node))?
            }
        };
        for modifier in modifiers {
            match modifier {
                Modifier::Const => resolved.is_const = true,
                Modifier::RowMajor | Modifier::ColumnMajor => {
                    if !resolved.ty.innermost().numeric().is_some_and(|n| n.shape.is_matrix()) {
                        invalid!(node, "`{modifier}` needs a matrix, not {}", resolved.ty);
                    }
                    resolved.row_major = Some(*modifier == Modifier::RowMajor);
                }
                _ => {}
            }
        }
        Ok(resolved)
    }

    /// What an element type means in the dialect.
    pub(super) fn scalar(&self, scalar: Scalar, node: Node) -> Result<Scalar> {
        Ok(match (scalar, self.out.dialect.native_16_bit) {
            (Scalar::Half, false) => {
                self.has_wide_half.set(true);
                Scalar::Float
            }
            (Scalar::Int16 | Scalar::Uint16, false) => {
                invalid!(node, "{scalar} needs -enable-16bit-types")
            }
            (Scalar::Min16Float, true) => Scalar::Half,
            (Scalar::Min16Int, true) => Scalar::Int16,
            (Scalar::Min16Uint, true) => Scalar::Uint16,
            _ => scalar,
        })
    }

    fn array_type(
        &mut self,
        element: &'a syntax::Type,
        length: Option<&'a syntax::Expr>,
        node: Node,
    ) -> Result<Qualified> {
        let element = self.qualified(element, &[], node)?;
        require_complete(&element.ty, node)?;
        let length = length.map(|length| self.count(length, "an array's length")).transpose()?;
        if length == Some(0) {
            invalid!(node, "an array's length must not be zero");
        }
        let ty = Type::array(element.ty, length);
        require_modest(self.extent(&ty), node)?;
        Ok(Qualified { ty, ..element })
    }

    pub(super) fn named_type(&mut self, path: &'a Path, node: Node) -> Result<Qualified> {
        let symbol = self.lookup(path, node)?;
        let arguments = self.template_arguments(path, node)?;
        let name = path.name.as_str();
        Ok(match symbol {
            Some((Symbol::Type(named), _)) if arguments.is_empty() => named,
            // Within an instance of a template, its name is also that of the instance.
            Some((Symbol::Type(Qualified { ty: Type::Struct(instance), .. }), _))
                if !self.structs[instance.id].arguments.is_empty() =>
            {
                let info = &self.structs[instance.id];
                self.struct_instance(info.syntax, info.home, arguments, node)?.into()
            }
            Some((Symbol::StructTemplate(template, home), _)) => {
                self.struct_instance(template, home, arguments, node)?.into()
            }
            Some(_) => invalid!(node, "`{name}` is not a type"),
            None if name == "vector" || name == "matrix" => shaped(name, &arguments, node)?.into(),
            None if name == "InputPatch" || name == "OutputPatch" => match &arguments[..] {
                [Bound::Type(point), Bound::Value(count @ 1..=32)] => {
                    let ty = Type::array(point.ty.clone(), Some(*count as u32));
                    Qualified { is_const: true, ..ty.into() }
                }
                _ => invalid!(node, "{name} needs a type, and a count from 1 to 32"),
            },
            None => match name.parse() {
                Ok(kind) => Type::Resource(self.resource_type(kind, &arguments, node)?).into(),
                Err(_) => return undeclared(name, node),
            },
        })
    }

    fn resource_type(
        &mut self,
        kind: ResourceKind,
        arguments: &[Bound],
        node: Node,
    ) -> Result<Arc<ResourceType>> {
        use ResourceKind::*;
        let element: Qualified = match (kind, arguments) {
            (ByteAddressBuffer | RWByteAddressBuffer, []) => Type::from(Scalar::Uint).into(),
            (Buffer | RWBuffer, []) => shaped("vector", &[], node)?.into(),
            (ByteAddressBuffer | RWByteAddressBuffer, _) => invalid!(node, "{kind} is no template"),
            (_, [Bound::Type(element)]) => element.clone(),
            _ => invalid!(node, "{kind} needs one element type"),
        };
        let fits = match (kind, &element.ty) {
            (Buffer | RWBuffer, Type::Numeric(Numeric { scalar, shape })) => {
                !shape.is_matrix() && shape.components() as u32 * scalar.bits() <= 128
            }
            (Buffer | RWBuffer, _) => false,
            (ConstantBuffer, ty) => matches!(ty, Type::Struct(_)),
            _ => true,
        };
        if !fits {
            invalid!(node, "a {kind} cannot hold {}", element.ty);
        }
        let usage = if kind == ConstantBuffer { Usage::Constant } else { Usage::Structured };
        let layout = self.layout(&element, usage, node)?;
        Ok(Arc::new(ResourceType { kind, element: element.ty, layout }))
    }

    pub(super) fn layout(&mut self, of: &Qualified, usage: Usage, node: Node) -> Result<Layout> {
        require_complete(&of.ty, node)?;
        let extent = self.extent(&of.ty);
        if extent.has_resources {
            unsupported!(node, "a resource within a buffer");
        }
        self.spend(extent.size, node)?;
        super::structure::require_single_bases(&of.ty, node)?;
        Ok(Layout::of(&of.ty, of.row_major, usage, self.out.dialect))
    }

    pub(super) fn extent(&self, ty: &Type) -> Extent {
        match ty {
            Type::Struct(structure) => self.structs[structure.id].extent,
            Type::Array(array) => {
                let element = self.extent(&array.element);
                let size = element.size.saturating_mul(array.length.unwrap_or(1) as usize);
                Extent { size, depth: element.depth + 1, ..element }
            }
            Type::Resource(_) => Extent { size: 1, depth: 0, has_resources: true },
            _ => Extent { size: ty.components(), ..Extent::default() },
        }
    }
}

/// `vector<T, N>` or `matrix<T, R, C>`, whose arguments default to `float` and 4.
fn shaped(name: &str, arguments: &[Bound], node: Node) -> Result<Type> {
    let scalar = match arguments.first() {
        None => Scalar::Float,
        Some(Bound::Type(Qualified { ty: Type::Numeric(n), .. })) if n.shape == Shape::Scalar => {
            n.scalar
        }
        _ => invalid!(node, "the elements of a {name} must be scalars"),
    };
    let extent = |index| match arguments.get(index) {
        None => Ok(4),
        Some(&Bound::Value(extent @ 1..=4)) => Ok(extent as u8),
        Some(Bound::Value(5..)) if name == "vector" => unsupported!(node, "long vectors"),
        _ => invalid!(node, "the extents of a {name} must be from 1 to 4"),
    };
    let shape = match (name, arguments.len()) {
        ("vector", ..=2) => Shape::Vector(extent(1)?),
        ("matrix", ..=3) => Shape::Matrix { rows: extent(1)?, columns: extent(2)? },
        _ => invalid!(node, "too many arguments for `{name}`"),
    };
    Ok(Numeric::new(scalar, shape).into())
}

pub fn is_unsized(ty: &Type) -> bool {
    matches!(ty, Type::Array(array) if array.length.is_none())
}

pub fn require_complete(ty: &Type, node: Node) -> Result<()> {
    if *ty == Type::Void || is_unsized(ty) {
        invalid!(node, "{ty} has no size");
    }
    Ok(())
}

pub fn require_modest(extent: Extent, node: Node) -> Result<()> {
    if extent.size > MAX_COMPONENTS {
        unsupported!(node, "a type of more than {MAX_COMPONENTS} components");
    }
    if extent.depth > MAX_TYPE_DEPTH {
        unsupported!(node, "a type nested deeper than {MAX_TYPE_DEPTH} levels");
    }
    Ok(())
}
