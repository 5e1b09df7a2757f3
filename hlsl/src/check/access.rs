//! Parts of values: fields, swizzles and indices, and whether they may be written.

use super::convert::is_scoped_enum;
use super::operator::promoted;
use super::scope::{ScopeId, Symbol};
use super::{Checker, Result, typed};
use crate::case::ResourceKind;
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, Node};
use crate::typed::*;

impl<'a> Checker<'a> {
    pub(super) fn member(&mut self, object: Expr, name: &str, node: Node) -> Result<Expr> {
        if let Type::Numeric(numeric) = object.ty {
            return swizzle(object, numeric, name, node);
        }
        match self.struct_member(&object.ty, name, node)? {
            (Symbol::Value(member, declaration), _) => {
                self.facts(node).declaration = declaration;
                Ok(Expr { node, ..Expr::clone(&member) })
            }
            (Symbol::Field, scope) => {
                let object = self.as_owner(object, scope)?;
                let Type::Struct(owner) = object.ty.clone() else {
                    unreachable!("only structs have fields")
                };
                let field =
                    owner.fields.iter().find(|field| field.name == name).expect("it is declared");
                self.facts(node).declaration = Some(field.declaration);
                Ok(field_of(object, field, node))
            }
            _ => invalid!(node, "`{name}` is not a field of {}", object.ty),
        }
    }

    pub(super) fn struct_member(
        &self,
        ty: &Type,
        name: &str,
        node: Node,
    ) -> Result<(Symbol<'a>, ScopeId)> {
        let found = match ty {
            Type::Struct(structure) => self.member_symbol(self.structs[structure.id].scope, name),
            Type::Array(_) if name == "Length" => unsupported!(node, "the Length of an array"),
            _ => None,
        };
        let Some((symbol, scope)) = found else { invalid!(node, "{ty} has no member `{name}`") };
        if self.is_inherited_twice(ty, name, scope) {
            invalid!(node, "several bases of {ty} have a member `{name}`");
        }
        Ok((symbol.clone(), scope))
    }

    /// Whether a base has the name too, besides the struct of `found` and the bases that it hides.
    fn is_inherited_twice(&self, ty: &Type, name: &str, found: ScopeId) -> bool {
        let hidden = self.bases(found);
        self.scope_of(ty).is_some_and(|scope| {
            (self.bases(scope).iter()).any(|base| {
                *base != found && !hidden.contains(base) && self.own_symbol(*base, name).is_some()
            })
        })
    }

    /// The part of an object that is the struct, perhaps a base, whose members `scope` holds.
    pub(super) fn as_owner(&mut self, object: Expr, scope: ScopeId) -> Result<Expr> {
        match self.owner(scope).cloned() {
            Some(owner) => self.coerce(object, &owner),
            None => invalid!(object.node, "the struct is not complete here"),
        }
    }

    pub(super) fn index(
        &mut self,
        object: &'a syntax::Expr,
        index: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let (object, index) = (self.value(object)?, self.expr(index)?);
        self.subscript(object, index, node)
    }

    pub(super) fn subscript(&mut self, object: Expr, index: Expr, node: Node) -> Result<Expr> {
        let (ty, length): (Type, _) = match &object.ty {
            Type::Array(array) => (array.element.clone(), array.length),
            &Type::Numeric(Numeric { scalar, shape: Shape::Vector(length) }) => {
                (scalar.into(), Some(length.into()))
            }
            &Type::Numeric(Numeric { scalar, shape: Shape::Matrix { rows, columns } }) => {
                (Numeric::new(scalar, Shape::Vector(columns)).into(), Some(rows.into()))
            }
            Type::Resource(buffer) if !buffer.is_byte_addressed() => {
                let (ty, index) = (buffer.element.clone(), self.buffer_position(index)?);
                let element =
                    ExprKind::Element { buffer: object.into(), index: Some(index.into()) };
                return Ok(typed(node, ty, element));
            }
            Type::Struct(_) => return self.overloaded("[]", object, vec![index], node),
            other => invalid!(node, "{other} cannot be indexed"),
        };
        let index = self.position(index)?;
        if let Some(Constant::Integer(position)) = self.fold(&index)
            && (position < 0 || length.is_some_and(|length| position >= length.into()))
        {
            invalid!(node, "the index {position} is out of range for {}", object.ty);
        }
        let stride = ty.components();
        Ok(typed(
            node,
            ty,
            ExprKind::Index { object: object.into(), index: index.into(), length, stride },
        ))
    }

    /// An index or a byte offset. DXC does not truncate a vector here, as it does elsewhere.
    pub(super) fn buffer_position(&mut self, index: Expr) -> Result<Expr> {
        if index.ty.components() > 1 {
            invalid!(index.node, "an index must be a scalar, not {}", index.ty);
        }
        self.coerce(index, &Scalar::Uint.into())
    }

    fn position(&mut self, index: Expr) -> Result<Expr> {
        match index
            .ty
            .numeric()
            .filter(|_| index.ty.components() == 1 && !is_scoped_enum(&index.ty))
        {
            Some(Numeric { scalar, shape: Shape::Scalar }) if !scalar.is_float() => {
                self.coerce(index, &promoted(scalar).into())
            }
            Some(_) => {
                unsupported!(index.node, "an index of type {}, which only DXC accepts", index.ty)
            }
            None => invalid!(index.node, "an index must be a scalar, not {}", index.ty),
        }
    }

    pub(super) fn require_writable(&self, place: &Expr) -> Result<()> {
        let node = place.node;
        match &place.kind {
            ExprKind::Variable(slot) if self.variables[slot.variable.0].is_const => {
                invalid!(node, "`{}` is const", self.out[slot.variable].name)
            }
            ExprKind::Variable(_) | ExprKind::This => Ok(()),
            ExprKind::Element { buffer, .. } | ExprKind::Bytes { buffer, .. } => match &buffer.ty {
                Type::Resource(buffer) if buffer.kind.is_writable() => Ok(()),
                ty => invalid!(node, "a {ty} is read-only"),
            },
            ExprKind::Swizzle { components, .. }
                if (1..components.len()).any(|i| components[..i].contains(&components[i])) =>
            {
                invalid!(node, "a swizzle that repeats a component cannot be written")
            }
            ExprKind::Field { object, .. }
            | ExprKind::Swizzle { object, .. }
            | ExprKind::Index { object, .. } => self.require_writable(object),
            ExprKind::Assign { .. } | ExprKind::Compound { .. } | ExprKind::Step { .. } => {
                unsupported!(node, "writing to the result of an assignment")
            }
            _ => invalid!(node, "this expression cannot be written"),
        }
    }
}

pub fn field_of(object: Expr, field: &Field, node: Node) -> Expr {
    let kind = ExprKind::Field { object: object.into(), offset: field.offset, bits: field.bits };
    typed(node, field.ty.clone(), kind)
}

/// The struct in a constant buffer; anything else stays as it is.
pub fn contents(expr: Expr) -> Expr {
    match constant_buffer_element(&expr.ty).cloned() {
        Some(ty) => typed(expr.node, ty, ExprKind::Element { buffer: expr.into(), index: None }),
        None => expr,
    }
}

pub fn constant_buffer_element(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Resource(buffer) if buffer.kind == ResourceKind::ConstantBuffer => {
            Some(&buffer.element)
        }
        _ => None,
    }
}

fn swizzle(object: Expr, numeric: Numeric, name: &str, node: Node) -> Result<Expr> {
    let Some(components) = numeric.shape.swizzle(name) else {
        invalid!(node, "{numeric} has no member `{name}`")
    };
    let shape =
        if components.len() == 1 { Shape::Scalar } else { Shape::Vector(components.len() as u8) };
    Ok(typed(
        node,
        numeric.with_shape(shape),
        ExprKind::Swizzle { object: object.into(), components },
    ))
}
