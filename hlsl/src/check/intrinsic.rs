//! Calls of intrinsics: finding the `T` of a [`Signature`].

use super::buffer::Interlocked;
use super::call::no_overload;
use super::convert::{common_scalar, common_shape};
use super::dispute::{OF_BOOLS, disputed};
use super::operator::arithmetic;
use super::scope::undeclared;
use super::{Checker, Result, typed};
use crate::case::ShaderStage;
use crate::numeric::{Numeric, Scalar, Shape};
use crate::syntax::Node;
use crate::typed::*;

impl Checker<'_> {
    /// A call of a function that the program does not declare.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        mut arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        if let Some(interlocked) = Interlocked::named(name).filter(|_| !arguments.is_empty()) {
            let target = arguments.remove(0);
            return self.atomic(interlocked, target, arguments, node);
        }
        match name.parse() {
            Ok(Intrinsic::AsUint) if arguments.len() == 3 => {
                self.intrinsic(Intrinsic::SplitDouble, arguments, node)
            }
            Ok(intrinsic) => self.intrinsic(intrinsic, arguments, node),
            Err(_) if Self::is_pixel_function(name) => self.pixel_function(name, &arguments, node),
            Err(_) => undeclared(name, node),
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, given: Vec<Expr>, node: Node) -> Result<Expr> {
        if intrinsic == Intrinsic::Select
            && given.iter().any(|value| matches!(value.ty, Type::Struct(_)))
        {
            unsupported!(node, "select on structs");
        }
        if <&str>::from(intrinsic).contains("Barrier") {
            self.require_stage(ShaderStage::Compute, "a barrier", node)?;
        }
        if <&str>::from(intrinsic).starts_with("Quad")
            && self.out.dialect.stage != ShaderStage::Compute
        {
            self.require_stage(ShaderStage::Pixel, "a quad operation", node)?;
        }
        let signature = intrinsic.signature();
        let types = given.iter().map(arithmetic).collect::<Result<Vec<_>>>()?;
        let arity = signature.parameters.len() + signature.outputs.len();
        let t = (types.len() == arity).then(|| self.overload(signature, &given, &types)).flatten();
        let Some(t) = t else { return no_overload(intrinsic.into(), &given, node) };
        let is_of_bools = signature.elements == Elements::Numbers
            && intrinsic != Intrinsic::Sign
            && types.iter().all(|ty| ty.scalar == Scalar::Bool);
        let t = if is_of_bools { t.with_scalar(Scalar::Float) } else { t };
        let given = super::dispute::mark_mixed_integers(given, signature.parameters);
        let inputs = signature.parameters.iter().map(|pattern| (pattern, Direction::In));
        let outputs = signature.outputs.iter().map(|pattern| (pattern, Direction::Out));
        let mut arguments = Vec::with_capacity(arity);
        for (((pattern, direction), argument), own) in inputs.chain(outputs).zip(given).zip(types) {
            let ty = if *pattern == Pattern::Product {
                own.with_scalar(t.scalar)
            } else {
                pattern.apply(t)
            };
            arguments.push(self.argument(argument, &ty.into(), direction)?);
        }
        let ty = signature.result.map_or(Type::Void, |result| result.apply(t).into());
        let call = typed(node, ty, ExprKind::Intrinsic { intrinsic, arguments });
        Ok(if is_of_bools { disputed(call, OF_BOOLS, None) } else { call })
    }

    fn overload(
        &self,
        signature: Signature,
        arguments: &[Expr],
        types: &[Numeric],
    ) -> Option<Numeric> {
        let inputs = || signature.parameters.iter().zip(arguments.iter().zip(types));
        let deciding = || {
            inputs().filter_map(|(pattern, argument)| match pattern {
                Pattern::Fixed(..) | Pattern::Each(_) => None,
                _ => Some(argument),
            })
        };
        let scalar = if self.out.dialect.conforming_literals {
            deciding().fold(Scalar::Bool, |scalar, (_, ty)| common_scalar(scalar, ty.scalar))
        } else {
            self.adapted_scalar(deciding().map(|(argument, _)| argument))
        };
        let shape = match (signature.shapes, signature.result) {
            (Shapes::Exactly(shape), _) => shape,
            (_, Some(Pattern::Product)) => product_shape(types[0].shape, types[1].shape)?,
            _ => inputs()
                .filter(|(pattern, _)| matches!(pattern, Pattern::Same | Pattern::Each(_)))
                .try_fold(Shape::Scalar, |shape, (_, (_, ty))| common_shape(shape, ty.shape))?,
        };
        let scalar = nearest(signature.elements, scalar)?;
        signature.shapes.contains(shape).then_some(Numeric::new(scalar, shape))
    }
}

/// The element type of the overload that arguments of type `scalar` are converted to.
fn nearest(elements: Elements, scalar: Scalar) -> Option<Scalar> {
    match elements {
        _ if elements.contains(scalar) => Some(scalar),
        Elements::Only(only) => Some(only),
        Elements::Floats | Elements::Singles => Some(Scalar::Float),
        Elements::Numbers => Some(Scalar::Int),
        Elements::Unsigned | Elements::Integers => match scalar {
            Scalar::Int16 => Some(Scalar::Uint16),
            Scalar::Int64 => Some(Scalar::Uint64),
            _ => (!scalar.is_float()).then_some(Scalar::Uint),
        },
        Elements::All | Elements::Bits(_) => None,
    }
}
