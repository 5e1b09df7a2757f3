//! Literals, spelled so that every compiler gives them the same type.

use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::{Expr, FloatSuffix, IntegerSuffix, Literal, UnaryOp};

use crate::generator::Generator;
use crate::goal::Goal;
use crate::profile::Switch;

/// An integer as a constant of any type. It is cut to the width of an integer type.
pub fn literal_of(scalar: Scalar, value: i128) -> Expr {
    let width = if scalar.is_min_precision() { 15 } else { scalar.bits() };
    let pattern = (value & ((1 << width) - 1)) as u64;
    let integer =
        |value: u64, suffix| Expr::from(Literal::Integer { value, suffix, hex: value > 0xFFFF });
    let signed = |suffix| negated_if(value < 0, integer(value.unsigned_abs() as u64, suffix));
    let is_long = width == 64;
    let unsigned = integer(pattern, if is_long { IntegerSuffix::Ull } else { IntegerSuffix::U });
    match scalar {
        Scalar::Bool => Literal::Bool(value != 0).into(),
        Scalar::Uint | Scalar::Uint64 => unsigned,
        _ if scalar.is_float() => float_literal(scalar, value as f64),
        _ if scalar.is_unsigned_integer() => Expr::construct(scalar, vec![unsigned]),
        // The least value has no literal, since a minus sign is an operator.
        _ if value.unsigned_abs() >> (width - 1) > 0 => unsigned.cast(scalar),
        Scalar::Int64 => signed(IntegerSuffix::Ll),
        _ => Expr::construct(scalar, vec![signed(IntegerSuffix::None)]),
    }
}

pub fn float_literal(scalar: Scalar, value: f64) -> Expr {
    let suffix = match scalar {
        Scalar::Half => FloatSuffix::H,
        Scalar::Double => FloatSuffix::L,
        _ => FloatSuffix::F,
    };
    let literal =
        negated_if(value < 0.0, Literal::Float { bits: value.abs().to_bits(), suffix }.into());
    if scalar.is_min_precision() { literal.cast(scalar) } else { literal }
}

fn negated_if(negate: bool, expr: Expr) -> Expr {
    if negate { Expr::unary(UnaryOp::Negate, expr) } else { expr }
}

impl Generator<'_> {
    pub fn literal(&mut self, goal: Goal) -> Option<Expr> {
        self.literal_with(goal, |g| match goal.scalar() {
            scalar if scalar.is_float() && goal.bits > 1 && g.sometimes(Switch::Fractions, 40) => {
                float_literal(scalar, g.number(goal.less(1)) as f64 + 0.5)
            }
            Scalar::Bool => Literal::Bool(g.choices.percent(50)).into(),
            scalar if g.choices.percent(3) => literal_of(scalar, 0),
            scalar => literal_of(scalar, g.number(goal)),
        })
    }

    /// A constant whose components `component` makes one by one.
    pub fn literal_with(
        &mut self,
        goal: Goal,
        mut component: impl FnMut(&mut Self) -> Expr,
    ) -> Option<Expr> {
        if goal.shape() == Shape::Scalar {
            return Some(component(self));
        }
        self.permit(Construct::Constructor, goal.ty)?;
        let components = (0..goal.shape().components()).map(|_| component(self)).collect();
        Some(Expr::construct(goal.ty, components))
    }

    /// An integer other than zero that meets the goal: small, near a power of two, or at an edge.
    pub fn number(&mut self, goal: Goal) -> i128 {
        let scalar = goal.scalar();
        let width = if scalar.is_min_precision() { 15 } else { scalar.bits() };
        let bits = goal.bits.min(width - u32::from(scalar.is_signed_integer()));
        let greatest = (1_i128 << bits) - 1;
        if let Some(related) = self.related_number(goal, greatest) {
            return related;
        }
        let magnitude = match self.choices.below(10) {
            0..2 if goal.is_any() => greatest - i128::from(self.choices.below(3)),
            2 if goal.is_any() => (greatest >> 1) + i128::from(self.choices.below(3)),
            3 if goal.is_any() => i128::from(self.choices.word()) & greatest,
            4 | 5 if !scalar.is_float() => {
                (1 << self.choices.below(bits)) + i128::from(self.choices.below(3)) - 1
            }
            _ => self.choices.between(1, 9).into(),
        };
        let magnitude = magnitude.clamp(1, greatest);
        self.constants.push(magnitude);
        match goal.may_be_negative() && self.choices.percent(35) {
            true if goal.is_any() && magnitude == greatest => -greatest - 1,
            true => -magnitude,
            false => magnitude,
        }
    }
}
