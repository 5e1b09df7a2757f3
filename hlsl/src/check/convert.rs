//! Implicit conversions, casts and constructors.

use super::access::{constant_buffer_element, contents};
use super::dispute::{disputed, narrowed};
use super::structure::{base_offset, require_single_bases};
use super::types::require_complete;
use super::{Checker, Result, typed};
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::{self, Node};
use crate::typed::*;

/// How far an implicit conversion goes, in the order in which clang ranks them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    truncates: bool,
    retyping: Retyping,
    splats: bool,
}

impl Distance {
    pub const EXACT: Self = Self { truncates: false, retyping: Retyping::None, splats: false };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reshaping {
    None,
    /// The same components in another shape, such as a 4-vector as a 2x2 matrix.
    Regroup,
    Splat,
    Truncate,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Retyping {
    None,
    Promote,
    Convert,
}

/// `None` if there is no implicit conversion.
pub fn distance(from: &Type, to: &Type) -> Option<Distance> {
    match (from.numeric(), to) {
        _ if from == to => Some(Distance::EXACT),
        (Some(source), Type::Numeric(target)) if !is_scoped_enum(from) => {
            let (a, b) = (source.scalar, target.scalar);
            let widens = a.is_float() == b.is_float() && b != Scalar::Bool && b.bits() > a.bits();
            let retyping = match from {
                Type::Numeric(_) if a == b => Retyping::None,
                Type::Numeric(_) if widens || (a, b) == (Scalar::Bool, Scalar::Int) => {
                    Retyping::Promote
                }
                _ if a == b => Retyping::Promote,
                _ => Retyping::Convert,
            };
            // To clang a vector or matrix of one element is longer than a scalar.
            let (truncates, splats) = match reshaping(source.shape, target.shape)? {
                Reshaping::None => (false, false),
                Reshaping::Regroup if source.shape == Shape::Scalar => (false, true),
                Reshaping::Splat => (false, true),
                Reshaping::Regroup | Reshaping::Truncate => (true, false),
            };
            Some(Distance { truncates, retyping, splats })
        }
        _ => base_offset(constant_buffer_element(from).unwrap_or(from), to)
            .map(|_| Distance { retyping: Retyping::Convert, ..Distance::EXACT }),
    }
}

fn reshaping(from: Shape, to: Shape) -> Option<Reshaping> {
    let is_line = |shape: Shape| shape.rows() == 1 || shape.columns() == 1;
    match (from.components(), to.components()) {
        _ if from == to => Some(Reshaping::None),
        (1, 1) => Some(Reshaping::Regroup),
        (1, _) => Some(Reshaping::Splat),
        _ if from.is_matrix() && to.is_matrix() => (to.rows() <= from.rows()
            && to.columns() <= from.columns())
        .then_some(Reshaping::Truncate),
        (have, want) if have == want => Some(Reshaping::Regroup),
        (have, want) => (want == 1 || (want < have && is_line(from) && is_line(to)))
            .then_some(Reshaping::Truncate),
    }
}

pub fn is_scoped_enum(ty: &Type) -> bool {
    matches!(ty, Type::Enum(enumeration) if enumeration.scoped)
}

/// A conversion with no regard to how the compilers type literals.
pub fn converted(operand: Expr, to: &Type, written: bool) -> Expr {
    if operand.ty == *to && !written {
        return operand;
    }
    let conversion = Conversion::between(&operand.ty, to);
    typed(
        operand.node,
        to.clone(),
        ExprKind::Convert { operand: operand.into(), conversion, written },
    )
}

const RESHAPED: &str = "the compilers convert between these matrix shapes differently";

impl<'a> Checker<'a> {
    /// The implicit conversion of an initialiser, argument or assigned value.
    pub(super) fn coerce(&mut self, expr: Expr, to: &Type) -> Result<Expr> {
        if distance(&expr.ty, to).is_none() {
            invalid!(expr.node, "{} cannot be converted to {to}", expr.ty);
        }
        Ok(self.convert(expr, to, false))
    }

    /// A conversion that is known to be allowed.
    pub(super) fn convert(&self, expr: Expr, to: &Type, written: bool) -> Expr {
        let expr = match to.numeric() {
            Some(to) => self.settle_literal(expr, to.scalar),
            None if expr.ty == *to => expr,
            None => contents(expr),
        };
        if expr.ty != *to
            && let Some(offset) = base_offset(&expr.ty, to)
        {
            // A base stays a place, so that its methods and fields can be reached through it.
            let (node, object) = (expr.node, expr.into());
            return typed(node, to.clone(), ExprKind::Field { object, offset, bits: None });
        }
        converted(expr, to, written)
    }

    pub(super) fn written_cast(
        &mut self,
        ty: &'a syntax::Type,
        operand: &'a syntax::Expr,
        node: Node,
    ) -> Result<Expr> {
        let (ty, operand) = (self.ty(ty, node)?, self.expr(operand)?);
        self.cast(operand, ty, node)
    }

    fn cast(&mut self, operand: Expr, to: Type, node: Node) -> Result<Expr> {
        require_single_bases(&operand.ty, node)?;
        require_single_bases(&to, node)?;
        if to == Type::Void || distance(&operand.ty, &to).is_some() {
            return Ok(Expr { node, ..self.convert(narrowed(operand, &to), &to, true) });
        }
        require_complete(&to, node)?;
        let operand = contents(operand);
        let from = &operand.ty;
        let is_splat = from.numeric().is_some() && from.components() == 1;
        let has_resources = self.extent(from).has_resources || self.extent(&to).has_resources;
        if has_resources || !(is_splat || from.components() >= to.components().max(1)) {
            invalid!(node, "{from} cannot be cast to {to}");
        }
        if let (Type::Numeric(source), Type::Numeric(target)) = (from, &to) {
            if target.shape.is_matrix() && source.shape.components() != target.shape.components() {
                invalid!(node, "{from} cannot be cast to {to}");
            }
            let kind = ExprKind::Convert {
                operand: operand.into(),
                conversion: Conversion::Leading,
                written: true,
            };
            return Ok(disputed(typed(node, to, kind), RESHAPED, None));
        }
        Ok(Expr { node, ..self.convert(operand, &to, true) })
    }

    pub(super) fn construct(
        &mut self,
        ty: Type,
        arguments: &'a [syntax::Expr],
        node: Node,
    ) -> Result<Expr> {
        if let (Type::Struct(_), [only]) = (&ty, arguments) {
            return self.expr(only).and_then(|operand| self.cast(operand, ty, node));
        }
        let parts = self.exprs(arguments)?;
        let Some(Numeric { shape, .. }) = ty.numeric() else {
            invalid!(node, "{ty} has no constructor: use a list or a cast")
        };
        if let Some(part) = parts.iter().find(|part| part.ty.numeric().is_none()) {
            invalid!(
                part.node,
                "a constructor takes scalars, vectors and matrices, not {}",
                part.ty
            );
        }
        let only = match &parts[..] {
            [only] => only.ty.numeric().map(|numeric| numeric.shape),
            _ => None,
        };
        match only {
            Some(source) if source == shape => {
                self.cast(parts.into_iter().next().expect("there is one"), ty, node)
            }
            Some(source) if source.is_matrix() && shape.is_matrix() => {
                Ok(disputed(self.assemble(parts, ty, node)?, RESHAPED, None))
            }
            _ => self.assemble(parts, ty, node),
        }
    }
}

/// The usual arithmetic conversions, which never widen a 16-bit operand by itself.
pub fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    use Scalar::*;
    let rank = |scalar| {
        [
            Bool, Min16Int, Min16Uint, Int16, Uint16, Int, Uint, Int64, Uint64, Min16Float, Half,
            Float, Double,
        ]
        .iter()
        .position(|&ranked| ranked == scalar)
    };
    if rank(a) < rank(b) { b } else { a }
}

/// One component is splatted and the longer operand truncated.
pub fn common_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        _ if b.components() == 1 => Some(a),
        _ if a.components() == 1 => Some(b),
        _ if reshaping(b, a).is_some() => Some(a),
        _ => reshaping(a, b).map(|_| b),
    }
}
