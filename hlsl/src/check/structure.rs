//! Structs and enums.

use std::sync::Arc;

use super::scope::{ScopeId, Symbol};
use super::template::Bound;
use super::types::{Extent, require_complete, require_modest};
use super::{Checker, Result, attribute, typed};
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, Annotation, Declaration, Modifier, Node};
use crate::typed::*;

pub struct StructInfo<'a> {
    pub syntax: &'a syntax::Struct,
    /// The scope of its members.
    pub scope: ScopeId,
    /// The scope in which it is declared.
    pub home: ScopeId,
    pub arguments: Vec<Bound>,
    pub extent: Extent,
}

/// Stands for the declaration of a struct that the checker makes up.
static IMPLICIT: std::sync::LazyLock<syntax::Struct> =
    std::sync::LazyLock::new(|| syntax::Struct {
        node: Node::default(),
        template: Vec::new(),
        class: false,
        name: "cbuffer".into(),
        bases: Vec::new(),
        members: Vec::new(),
    });

impl<'a> Checker<'a> {
    pub(super) fn structure(&mut self, syntax: &'a syntax::Struct) -> Result<()> {
        let symbol = if syntax.template.is_empty() {
            Symbol::Type(self.define_struct(syntax, self.scope, Vec::new())?.into())
        } else {
            self.require_2021("a template", syntax.node)?;
            Symbol::StructTemplate(syntax, self.scope)
        };
        self.declare(&syntax.name, symbol, syntax.node)
    }

    /// Fields come first, because the methods may use the complete type.
    pub(super) fn define_struct(
        &mut self,
        syntax: &'a syntax::Struct,
        home: ScopeId,
        arguments: Vec<Bound>,
    ) -> Result<Type> {
        let node = syntax.node;
        let parameters = self.bind_template(&syntax.template, &arguments, home, node)?;
        let scope = self.new_scope(parameters);
        let fields = self.nested(node, |this| this.within(scope, |this| this.fields(syntax)))?;
        let info = StructInfo { syntax, scope, home, arguments, extent: Extent::default() };
        let ty = self.finish_struct(info, fields, node)?;
        self.scope_mut(scope).owner = Some(ty.clone());
        self.remember_instance(&ty, self.structs.len() - 1);
        self.within(parameters, |this| {
            this.declare(&syntax.name, Symbol::Type(ty.clone().into()), node)
        })?;
        for member in &syntax.members {
            if let Declaration::Function(method) = member {
                self.within(scope, |this| this.function(method))?;
            }
        }
        Ok(ty)
    }

    fn fields(&mut self, syntax: &'a syntax::Struct) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for base in &syntax.bases {
            fields.push(self.base(base, syntax.node)?);
        }
        for member in &syntax.members {
            match member {
                Declaration::Variable(member) if member.has(Modifier::Static) => {
                    self.static_member(member)?;
                }
                Declaration::Variable(member) => {
                    if member.initializer.is_some() {
                        invalid!(member.node, "a field cannot have an initialiser");
                    }
                    fields.push(self.field(member)?);
                    self.declare(&member.name.name, Symbol::Field, member.node)?;
                }
                Declaration::Function(_) => {}
                Declaration::Namespace(_) | Declaration::ConstantBuffer(_) => {
                    invalid!(syntax.node, "a struct cannot hold a namespace or a cbuffer")
                }
                _ => self.declaration(member)?,
            }
        }
        Ok(fields)
    }

    fn base(&mut self, base: &'a syntax::Type, node: Node) -> Result<Field> {
        let ty = self.ty(base, node)?;
        let Type::Struct(base) = &ty else { invalid!(node, "the base {ty} is not a struct") };
        let scope = self.structs[base.id].scope;
        let inherited = [&[scope][..], &self.scope_mut(scope).bases].concat();
        let bases = &mut self.scope_mut(self.scope).bases;
        if inherited.iter().any(|scope| bases.contains(scope)) {
            unsupported!(node, "a struct that inherits twice from one base");
        }
        bases.extend(inherited);
        Ok(Field {
            declaration: base.declaration,
            name: String::new(),
            ty,
            offset: 0,
            is_base: true,
            bits: None,
            row_major: false,
            placement: None,
        })
    }

    /// A member of a struct or of a constant buffer. Its offset is set with the struct's size.
    pub(super) fn field(&mut self, syntax: &'a syntax::Variable) -> Result<Field> {
        let node = syntax.node;
        let declared = self.qualified(&syntax.ty, &syntax.modifiers, node)?;
        require_complete(&declared.ty, node)?;
        self.facts(node).ty = Some(declared.ty.clone());
        let (mut bits, mut placement) = (None, None);
        for annotation in &syntax.annotations {
            match *annotation {
                Annotation::Bits(ref width) => bits = Some(self.bit_width(width, &declared.ty)?),
                Annotation::PackOffset { register, component } => {
                    placement = Some(register.saturating_mul(16) | u32::from(component * 4));
                }
                Annotation::Register { class: 'c', slot, .. } => {
                    placement = Some(slot.saturating_mul(16));
                }
                _ => {}
            }
        }
        if let Some(offset) = attribute(&syntax.attributes, "offset") {
            placement = self.attribute_counts(offset, 1..=1, node)?.pop();
        }
        if placement.is_some_and(|offset| offset > 1 << 16) {
            invalid!(node, "the offset of `{}` is beyond 64 KiB", syntax.name.name);
        }
        Ok(Field {
            declaration: node.id,
            name: syntax.name.name.clone(),
            ty: declared.ty,
            offset: 0,
            is_base: false,
            bits,
            row_major: declared.row_major.unwrap_or(self.out.dialect.row_major),
            placement,
        })
    }

    fn bit_width(&mut self, width: &'a syntax::Expr, ty: &Type) -> Result<u8> {
        self.require_2021("a bit-field", width.node)?;
        let Some(scalar) =
            integer_scalar(ty).or((*ty == Scalar::Bool.into()).then_some(Scalar::Bool))
        else {
            invalid!(width.node, "a bit-field must be an integer, not {ty}")
        };
        match self.count(width, "the width of a bit-field")? {
            0 => unsupported!(width.node, "a bit-field of width zero"),
            bits if bits > scalar.bits() => invalid!(width.node, "{ty} has no {bits} bits"),
            bits => Ok(bits as u8),
        }
    }

    /// The struct of the members of a constant buffer.
    pub(super) fn implicit_struct(&mut self, fields: Vec<Field>, node: Node) -> Result<Type> {
        let (home, scope) = (self.scope, self.new_scope(self.scope));
        let extent = Extent::default();
        let info = StructInfo { syntax: &IMPLICIT, scope, home, arguments: Vec::new(), extent };
        self.finish_struct(info, fields, node)
    }

    fn finish_struct(
        &mut self,
        mut info: StructInfo<'a>,
        mut fields: Vec<Field>,
        node: Node,
    ) -> Result<Type> {
        let mut components = 0;
        for field in &mut fields {
            field.offset = components;
            components += field.ty.components();
            let extent = self.extent(&field.ty);
            info.extent.size += extent.size;
            info.extent.depth = info.extent.depth.max(extent.depth + 1);
            info.extent.has_resources |= extent.has_resources;
        }
        info.extent.size = info.extent.size.max(1);
        require_modest(info.extent, node)?;
        let (id, name) = (self.structs.len(), info.syntax.name.clone());
        self.structs.push(info);
        Ok(Type::Struct(Arc::new(StructType {
            id,
            declaration: node.id,
            name,
            fields,
            components,
        })))
    }

    pub(super) fn enumeration(&mut self, syntax: &'a syntax::Enum) -> Result<()> {
        let &syntax::Enum { node, scoped, ref name, .. } = syntax;
        let written = syntax.underlying.as_ref().map(|ty| self.ty(ty, node)).transpose()?;
        let Some(underlying) = written.as_ref().map_or(Some(Scalar::Int), integer_scalar) else {
            invalid!(node, "the underlying type of an enum must be an integer")
        };
        let declaration = node.id;
        let ty =
            Type::Enum(Arc::new(EnumType { declaration, name: name.clone(), scoped, underlying }));
        self.declare(name, Symbol::Type(ty.clone().into()), node)?;
        let scope = self.new_scope(self.scope);
        self.enum_scopes.push((ty.clone(), scope));
        // Until the enum is complete, its enumerators are plain integers.
        let so_far = self.new_scope(self.scope);
        let mut value = -1;
        for enumerator in &syntax.enumerators {
            value = match &enumerator.value {
                Some(given) => {
                    self.within(so_far, |this| this.integer(given, underlying, "an enumerator"))?
                }
                None => value + 1,
            };
            let constant = Constant::Integer(value);
            match (constant.fits(underlying), &written) {
                (true, _) => {}
                (false, Some(_)) => invalid!(node, "{value} is not a value of {underlying}"),
                (false, None) => unsupported!(node, "an enumerator beyond the range of int"),
            }
            let mut declare = |scope, ty: Type| {
                let value = typed(node, ty, ExprKind::Constant(constant));
                self.within(scope, |this| this.declare_value(&enumerator.name, value))
            };
            declare(so_far, underlying.into())?;
            declare(scope, ty.clone())?;
            if !scoped {
                let value = typed(node, ty.clone(), ExprKind::Constant(constant));
                self.declare_value(&enumerator.name, value)?;
            }
        }
        Ok(())
    }
}

pub fn integer_scalar(ty: &Type) -> Option<Scalar> {
    match ty.numeric()? {
        Numeric { scalar, shape: Shape::Scalar } if scalar.is_integer() => Some(scalar),
        _ => None,
    }
}

/// Refuses to see a struct with several bases as a run of components. The one compiler that takes
/// such a struct then follows only its first base.
pub fn require_single_bases(ty: &Type, node: Node) -> Result<()> {
    let Type::Struct(structure) = ty.innermost() else { return Ok(()) };
    if structure.fields.iter().filter(|field| field.is_base).count() > 1 {
        unsupported!(node, "a list, a cast or a buffer of a struct with several bases");
    }
    structure.fields.iter().try_for_each(|field| require_single_bases(&field.ty, node))
}

/// Where the components of `base` start in a value of `ty`, which may be `base` itself.
pub fn base_offset(ty: &Type, base: &Type) -> Option<usize> {
    match ty {
        _ if ty == base => Some(0),
        Type::Struct(structure) => (structure.fields.iter())
            .filter(|field| field.is_base)
            .find_map(|field| Some(field.offset + base_offset(&field.ty, base)?)),
        _ => None,
    }
}
