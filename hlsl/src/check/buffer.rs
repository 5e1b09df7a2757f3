//! The methods of buffers, and atomic operations.

use std::sync::Arc;

use super::call::no_overload;
use super::dispute::{SIGN_OF_ATOMIC, disputed};
use super::structure::integer_scalar;
use super::template::Bound;
use super::types::Qualified;
use super::{Checker, Result, typed};
use crate::case::ResourceKind;
use crate::layout::Usage;
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::Node;
use crate::typed::*;

/// An `Interlocked` function or method.
#[derive(Clone, Copy)]
pub struct Interlocked {
    op: AtomicOp,
    /// Whether it takes a place for the original value; `None` if that is optional.
    returns: Option<bool>,
}

impl Interlocked {
    pub fn named(name: &str) -> Option<Self> {
        let op = AtomicOp::of_function(name)?;
        let exchanges = matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
        let returns = exchanges.then(|| name.ends_with("Exchange"));
        Some(Self { op, returns })
    }
}

impl Checker<'_> {
    pub(super) fn buffer_method(
        &mut self,
        ty: &ResourceType,
        buffer: Expr,
        name: &str,
        explicit: &[Bound],
        mut arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        use ResourceKind::{RWStructuredBuffer, StructuredBuffer};
        let dimensions =
            if matches!(ty.kind, StructuredBuffer | RWStructuredBuffer) { 2 } else { 1 };
        let query = match (name, arguments.len()) {
            ("GetDimensions", count) if count == dimensions => BufferQuery::Dimensions,
            ("IncrementCounter", 0) if ty.kind == RWStructuredBuffer => {
                BufferQuery::IncrementCounter
            }
            ("DecrementCounter", 0) if ty.kind == RWStructuredBuffer => {
                BufferQuery::DecrementCounter
            }
            (_, 2) if name.starts_with("Load") => unsupported!(node, "{name} with a status"),
            (_, 1..) if ty.is_byte_addressed() => {
                return self.byte_method(buffer, name, explicit, arguments, node);
            }
            ("Load", 1) => return Ok(loaded(self.subscript(buffer, arguments.remove(0), node)?)),
            _ => return no_overload(&format!("{}::{name}", ty.kind), &arguments, node),
        };
        let mut outputs = Vec::new();
        for output in arguments {
            outputs.push(self.argument(output, &Scalar::Uint.into(), Direction::Out)?.expr);
        }
        let mut result = Type::Void;
        if query != BufferQuery::Dimensions {
            self.note_counter(&buffer);
            result = Scalar::Uint.into();
        }
        Ok(typed(node, result, ExprKind::BufferQuery { query, buffer: buffer.into(), outputs }))
    }

    /// A method of a byte-address buffer whose first argument is an address.
    fn byte_method(
        &mut self,
        buffer: Expr,
        name: &str,
        explicit: &[Bound],
        mut arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        let address = self.buffer_position(arguments.remove(0))?;
        let narrow = name.strip_suffix("64");
        if let Some(interlocked) = Interlocked::named(narrow.unwrap_or(name)) {
            let compares = matches!(interlocked.op, AtomicOp::Min | AtomicOp::Max);
            let is_signed = compares && self.adapted_scalar(arguments.first()).is_signed_integer();
            let scalar = match (narrow.is_some(), is_signed) {
                (false, false) => Scalar::Uint,
                (false, true) => Scalar::Int,
                (true, false) => Scalar::Uint64,
                (true, true) => Scalar::Int64,
            };
            let is_converted =
                |value: &Expr| value.ty != scalar.into() || self.untyped_value(value).is_some();
            if compares && arguments.first().is_some_and(is_converted) {
                let value = arguments.remove(0);
                arguments.insert(0, disputed(value, SIGN_OF_ATOMIC, None));
            }
            let target = self.bytes(buffer, address, Type::from(scalar).into(), node)?;
            return self.atomic(interlocked, target, arguments, node);
        }
        let operation = name.trim_end_matches(['2', '3', '4']);
        let words = |shape| Type::from(Numeric::new(Scalar::Uint, shape)).into();
        let ty: Qualified = match (&name.as_bytes()[operation.len()..], explicit, arguments.first())
        {
            ([], [Bound::Type(ty)], _) => ty.clone(),
            ([], [], Some(value)) => value.ty.clone().into(),
            ([], [], None) => words(Shape::Scalar),
            ([digit], [], _) => words(Shape::Vector(digit - b'0')),
            _ => invalid!(node, "wrong template arguments for `{name}`"),
        };
        let place = self.bytes(buffer, address, ty, node)?;
        match (operation, arguments.pop()) {
            ("Load", None) => Ok(loaded(place)),
            ("Store", Some(value)) if arguments.is_empty() => {
                self.require_writable(&place)?;
                Ok(super::convert::converted(self.store(place, value, node)?, &Type::Void, false))
            }
            _ if name.starts_with("Interlocked") => unsupported!(node, "{name}"),
            _ => invalid!(node, "a byte-address buffer has no such `{name}`"),
        }
    }

    fn bytes(&mut self, buffer: Expr, address: Expr, ty: Qualified, node: Node) -> Result<Expr> {
        let layout = Arc::new(self.layout(&ty, Usage::Bytes, node)?);
        Ok(typed(
            node,
            ty.ty,
            ExprKind::Bytes { buffer: buffer.into(), address: address.into(), layout },
        ))
    }

    pub(super) fn atomic(
        &mut self,
        interlocked: Interlocked,
        target: Expr,
        arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        let Interlocked { op, returns } = interlocked;
        self.require_atomic_target(&target, op)?;
        let mut arguments = arguments.into_iter();
        let mut input = || {
            arguments.next().map(|value| self.coerce(value, &target.ty).map(Box::new)).transpose()
        };
        let compare = if op == AtomicOp::CompareExchange { input()? } else { None };
        let (value, original) = (input()?, arguments.next());
        let is_complete =
            arguments.len() == 0 && returns.is_none_or(|returns| returns == original.is_some());
        let Some(value) = value.filter(|_| is_complete) else {
            invalid!(node, "wrong number of arguments for an atomic operation")
        };
        let original = match original {
            Some(place) => Some(self.argument(place, &target.ty, Direction::Out)?.expr.into()),
            None => None,
        };
        Ok(typed(
            node,
            Type::Void,
            ExprKind::Atomic { op, target: target.into(), compare, value, original },
        ))
    }

    fn require_atomic_target(&self, target: &Expr, op: AtomicOp) -> Result<()> {
        self.require_writable(target)?;
        if !matches!(
            target.root().kind,
            ExprKind::Element { .. }
                | ExprKind::Bytes { .. }
                | ExprKind::Variable(Slot { storage: Storage::Shared, .. })
        ) || matches!(target.kind, ExprKind::Field { bits: Some(_), .. })
        {
            invalid!(
                target.node,
                "an atomic operation needs a place in a buffer or in groupshared memory"
            );
        }
        let is_word = integer_scalar(&target.ty).is_some_and(|scalar| scalar.bits() >= 32);
        if !(is_word || (op == AtomicOp::Exchange && target.ty == Scalar::Float.into())) {
            invalid!(target.node, "this atomic operation cannot change {}", target.ty);
        }
        Ok(())
    }
}

/// The value in a place, which unlike the place cannot be written.
pub(super) fn loaded(place: Expr) -> Expr {
    let (node, ty) = (place.node, place.ty.clone());
    typed(
        node,
        ty,
        ExprKind::Convert {
            operand: place.into(),
            conversion: Conversion::Leading,
            written: false,
        },
    )
}
