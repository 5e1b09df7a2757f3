//! Literals, and where the two ways of typing them part.
//!
//! Literals get the types of C, as in clang and HLSL 202x. Before 202x DXC instead folds unsuffixed
//! literals at 64 bits and lets the result adapt to its context. Those values are tracked beside
//! the tree, and whatever they could change is marked as disputed.

use super::convert::common_scalar;
use super::dispute::{Agreement, disputed};
use super::{Checker, Result, typed};
use crate::numeric::Scalar;
use crate::syntax::{BinaryOp, FloatSuffix, IntegerSuffix, Literal, Node};
use crate::typed::*;

const UNTYPED: &str = "DXC and clang give an unsuffixed literal different types before HLSL 202x";
const LONG: &str = "the suffix `l` is 32 bits in DXC before HLSL 202x, and 64 bits in clang";

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: Literal, node: Node) -> Result<Expr> {
        use Scalar::*;
        let (value, scalar) = match literal {
            Literal::Bool(value) => (Constant::Integer(value.into()), Bool),
            Literal::Float { bits, suffix } => {
                let scalar = match suffix {
                    FloatSuffix::H => self.scalar(Half, node)?,
                    FloatSuffix::None | FloatSuffix::F => Float,
                    FloatSuffix::L => Double,
                };
                (Constant::Float(f64::from_bits(bits)), scalar)
            }
            Literal::Integer { value, suffix, hex } => {
                let candidates: &[Scalar] = match suffix {
                    IntegerSuffix::None if hex => &[Int, Uint, Int64],
                    IntegerSuffix::None => &[Int, Int64],
                    IntegerSuffix::U => &[Uint],
                    IntegerSuffix::L | IntegerSuffix::Ll => &[Int64],
                    IntegerSuffix::Ul | IntegerSuffix::Ull => &[],
                };
                let value = Constant::Integer(value.into());
                (
                    value,
                    candidates.iter().copied().find(|&scalar| value.fits(scalar)).unwrap_or(Uint64),
                )
            }
        };
        let expr = typed(node, scalar, ExprKind::Constant(value.cast(scalar)));
        self.out.has_widened_literal |= match literal {
            Literal::Integer { suffix: IntegerSuffix::None, .. } => scalar != Int,
            Literal::Integer { suffix: IntegerSuffix::U, .. } => scalar != Uint,
            Literal::Integer { suffix: IntegerSuffix::L | IntegerSuffix::Ul, .. } => true,
            _ => false,
        };
        if self.out.dialect.conforming_literals {
            return Ok(expr);
        }
        Ok(match literal {
            Literal::Integer { suffix: IntegerSuffix::None, .. }
            | Literal::Float { suffix: FloatSuffix::None, .. } => {
                self.note_untyped(node, Some(value));
                expr
            }
            Literal::Integer { suffix: IntegerSuffix::L, .. } if value.fits(Int) => {
                disputed(expr, LONG, Some(Int))
            }
            Literal::Integer { suffix: IntegerSuffix::Ul, .. } if value.fits(Uint) => {
                disputed(expr, LONG, Some(Uint))
            }
            _ => expr,
        })
    }

    pub(super) fn note_untyped(&mut self, node: Node, value: Option<Constant>) {
        let wrapped = value.map(|value| match value {
            Constant::Integer(_) => value.cast(Scalar::Int64),
            Constant::Float(_) => value,
        });
        self.untyped.extend(wrapped.map(|value| (node.id, value)));
    }

    /// DXC's value for an expression made only of unsuffixed literals, before HLSL 202x.
    pub(super) fn untyped_value(&self, expr: &Expr) -> Option<Constant> {
        match expr.kind {
            ExprKind::Constant(_) | ExprKind::Unary { .. } | ExprKind::Binary { .. } => {
                self.untyped.get(&expr.node.id).copied()
            }
            _ => None,
        }
    }

    /// Disputes the conversion of unsuffixed literals to `to` if DXC gets another value.
    pub(super) fn settle_literal(&self, expr: Expr, to: Scalar) -> Expr {
        let differs =
            |value: Constant| self.fold(&expr).is_some_and(|ours| ours.cast(to) != value.cast(to));
        if self.untyped_value(&expr).is_some_and(differs) {
            disputed(expr, UNTYPED, None)
        } else {
            expr
        }
    }

    /// The element type in which DXC combines operands, of which literals adapt to the others.
    pub(super) fn adapted_scalar<'e>(
        &self,
        operands: impl IntoIterator<Item = &'e Expr>,
    ) -> Scalar {
        let (mut fixed, mut literal) = (Scalar::Bool, Scalar::Bool);
        for operand in operands {
            let own = operand.ty.numeric().map_or(Scalar::Bool, |numeric| numeric.scalar);
            match operand.kind {
                _ if self.untyped_value(operand).is_some() => literal = common_scalar(literal, own),
                ExprKind::Disputed { unless_fits: Some(narrow), .. } => {
                    fixed = common_scalar(fixed, narrow)
                }
                _ => fixed = common_scalar(fixed, own),
            }
        }
        let adapts = fixed != Scalar::Bool && (fixed.is_float() || !literal.is_float());
        if adapts { fixed } else { common_scalar(fixed, literal) }
    }

    /// How far the compilers agree on `op` (`None` for `?:`), which clang does in `conforming`.
    pub(super) fn literal_dispute(
        &self,
        op: Option<BinaryOp>,
        operands: [&Expr; 2],
        conforming: Scalar,
    ) -> Agreement {
        use BinaryOp::*;
        let adapted = self.adapted_scalar(operands);
        if adapted == conforming || adapted == Scalar::Bool {
            return Agreement::Always;
        }
        let survives =
            |operand| self.untyped_value(operand).is_none_or(|value| value.fits(adapted));
        match (op, operands.into_iter().all(survives)) {
            (None | Some(Add | Subtract | Multiply | BitAnd | BitOr | BitXor), _) => {
                Agreement::IfFits(adapted, UNTYPED)
            }
            (Some(ShiftLeft | ShiftRight), _) if adapted.bits() != conforming.bits() => {
                Agreement::Never(UNTYPED)
            }
            (Some(Equal | NotEqual), _) if adapted.bits() == conforming.bits() => Agreement::Always,
            (Some(op), true) if op.is_comparison() => Agreement::Always,
            (_, true) => Agreement::IfFits(adapted, UNTYPED),
            (_, false) => Agreement::Never(UNTYPED),
        }
    }
}
