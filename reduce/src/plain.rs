//! Plain values, to which everything else is reduced: `3`, `(float)In[0]`, `int2(In[1], In[2])`.

use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::{self, Component};

use super::frame;
use super::nodes;
use super::specimen::Specimen;

/// A longer list of values would be no simplification.
const MAX_COMPONENTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Literals,
    /// The input buffer, which no compiler can fold.
    Inputs,
}

impl Specimen {
    pub fn is_plain(&self, expr: &Expr) -> bool {
        let is_scalar = |expr: &Expr| self.numeric(expr.node).is_some_and(is_scalar);
        match &expr.kind {
            ExprKind::Literal(_) => true,
            ExprKind::Unary { op: UnaryOp::Negate, operand } => {
                matches!(operand.kind, ExprKind::Literal(_))
            }
            ExprKind::Cast { operand, .. } => {
                is_scalar(expr) && is_scalar(operand) && self.is_plain(operand)
            }
            ExprKind::Construct { arguments, .. } => {
                arguments.iter().all(|argument| is_scalar(argument) && self.is_plain(argument))
            }
            ExprKind::List(elements) => elements.iter().all(|element| self.is_plain(element)),
            _ => self.frame.is_input(expr),
        }
    }

    /// The components that an expression first had, as whole numbers.
    pub fn seen(&self, expr: &Expr) -> Option<Vec<i64>> {
        let seen = self.trace.as_ref()?.value(expr.node.id)?;
        Some(seen.components.iter().map(|&(scalar, bits)| whole_number(scalar, bits)).collect())
    }

    /// An index, if it is the same every time.
    pub fn fixed_index(&self, index: &Expr) -> Option<u32> {
        nodes::integer(index).or_else(|| {
            self.trace.as_ref()?.value(index.node.id).filter(|seen| seen.constant)?;
            (*self.seen(index)?.first()?).try_into().ok()
        })
    }

    /// A plain value of type `ty`: a list for an array or a struct. Components beyond the end
    /// of `values` count up from 1.
    pub fn plain(&self, ty: &typed::Type, values: &[i64], source: Source) -> Option<Expr> {
        if !(1..=MAX_COMPONENTS).contains(&ty.components()) {
            return None;
        }
        let component = |(index, component)| {
            let (Component::Scalar(scalar) | Component::BitField(scalar, _)) = component else {
                return None;
            };
            let value = values.get(index).copied().unwrap_or(index as i64 + 1);
            let (value, has_type) = match source {
                Source::Literals => (literal(scalar, value), is_word(scalar)),
                Source::Inputs => (self.input(scalar, value), scalar == self.frame.word()),
            };
            // A constructor or a list that converts its parts is an operation of its own.
            Some(if has_type { value } else { value.cast(scalar) })
        };
        let mut parts: Vec<_> =
            ty.flatten().into_iter().enumerate().map(component).collect::<Option<_>>()?;
        match ty.numeric() {
            None => Some(ExprKind::List(parts).into()),
            Some(numeric) if !is_scalar(numeric) => Some(Expr::construct(numeric, parts)),
            Some(_) => parts.pop(),
        }
    }

    /// An input that converts to `value` of type `scalar`.
    fn input(&self, scalar: Scalar, value: i64) -> Expr {
        let word =
            frame::input(if scalar == Scalar::Bool { (value != 0).into() } else { value as u32 });
        let needs_sign = value < 0 && scalar != Scalar::Int && self.frame.word() == Scalar::Uint;
        if needs_sign { word.cast(Scalar::Int) } else { word }
    }
}

pub(super) fn is_scalar(numeric: Numeric) -> bool {
    numeric.shape == Shape::Scalar
}

fn is_word(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Bool | Scalar::Int | Scalar::Uint | Scalar::Float)
}

/// The literal nearest in type and value. Its magnitude fits in 32 bits.
pub(super) fn literal(scalar: Scalar, value: i64) -> Expr {
    let magnitude = match scalar {
        Scalar::Bool => return Literal::Bool(value != 0).into(),
        _ if scalar.is_unsigned_integer() => return Expr::uint(value as u32),
        _ if scalar.is_float() => {
            let bits = (value.unsigned_abs() as f64).to_bits();
            Literal::Float { bits, suffix: FloatSuffix::F }.into()
        }
        _ => Expr::count(value.unsigned_abs().min(i32::MAX as u64) as u32),
    };
    if value < 0 { Expr::unary(UnaryOp::Negate, magnitude) } else { magnitude }
}

fn whole_number(scalar: Scalar, bits: u64) -> i64 {
    let away_from_zero = |value: f64| (value.abs().ceil().copysign(value) as i32).into();
    let unused = 64 - scalar.bits();
    match scalar {
        Scalar::Half => away_from_zero(half::f16::from_bits(bits as u16).to_f64()),
        Scalar::Double => away_from_zero(f64::from_bits(bits)),
        _ if scalar.is_float() => away_from_zero(f32::from_bits(bits as u32).into()),
        _ if scalar.is_signed_integer() => (bits << unused) as i64 >> unused,
        _ => bits as i64,
    }
}

/// How a checked type is written. A struct in a namespace or a template comes out wrong, and the
/// checker then refuses the candidate.
pub(super) fn spelled(ty: &typed::Type) -> Type {
    match ty {
        typed::Type::Numeric(numeric) => (*numeric).into(),
        typed::Type::Array(array) => {
            Type::array(spelled(&array.element), array.length.unwrap_or(0))
        }
        other => Type::named(other.to_string()),
    }
}
