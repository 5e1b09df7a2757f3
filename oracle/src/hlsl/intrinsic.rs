//! Intrinsic functions: the dispatch, and those that work on each component alone.

use std::f64::consts::PI;

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, Node};
use hlslsmith_hlsl::typed::{Argument, Direction, Expr, Intrinsic};

use super::geometry::{self, Operand};
use super::inspect::{scalar, shape};
use super::machine::{Machine, Run};
use super::number::{self, Cell, Computed};
use super::rules::Rules;
use super::stack::Value;
use super::{Reason, Reliance};

impl<'a> Machine<'a> {
    pub fn intrinsic(
        &mut self,
        expr: &Expr,
        intrinsic: Intrinsic,
        arguments: &'a [Argument],
    ) -> Run<Value> {
        let node = expr.node;
        let (inputs, outputs) =
            arguments.split_at(arguments.partition_point(|a| a.direction == Direction::In));
        let mut values = [Value::default(); 3];
        let outputs = self.unsequenced(|machine| {
            for (value, input) in values.iter_mut().zip(inputs) {
                *value = machine.value(&input.expr)?;
                machine.sequencing.next_operand();
            }
            machine.outputs(outputs.iter().map(|output| &output.expr))
        })?;
        if self.active.is_empty() || self.barrier(node, intrinsic)? {
            return self.allocate_for(expr.ty.components(), 1);
        }
        if intrinsic.is_wave() {
            return self.wave(expr, intrinsic, inputs.first().map(|input| &input.expr), values);
        }
        let values = &values[..inputs.len()];
        let uniform = values.iter().all(|value| value.is_uniform());
        let element = scalar(&inputs[inputs.len() - 1].expr);
        if let Some(function) = geometry::function(intrinsic) {
            let element = scalar(&inputs[0].expr);
            let input = |index: usize| index.min(inputs.len() - 1);
            let shapes = [0, 1, 2].map(|index| shape(&inputs[input(index)].expr));
            return self.build(node, expr.ty.components(), uniform, |machine, lane, index| {
                let operand = |n| Operand {
                    cells: machine.stack.run(values[input(n)], lane),
                    shape: shapes[n],
                };
                function(&mut machine.rules, element, [0, 1, 2].map(operand), index)
            });
        }
        // Operands that an intrinsic lacks repeat its last.
        let operands = [0, 1, 2].map(|index| values[index.min(values.len() - 1)]);
        let like = inputs[0].expr.ty.numeric().expect("an intrinsic with outputs takes a number");
        let mut written = Vec::new();
        for (index, pattern) in intrinsic.signature().outputs.iter().enumerate() {
            let value = self.elementwise(node, operands, |rules, [a, ..]| {
                output(rules, intrinsic, element, a, index)
            })?;
            written.push((value, pattern.apply(like).into()));
        }
        self.deliver(&outputs, written)?;
        let Some(result) = expr.ty.numeric() else { return Ok(Value::default()) };
        self.elementwise(node, operands, |rules, cells| {
            component(rules, intrinsic, element, result.scalar, cells)
        })
    }

    /// Runs the intrinsic if it is a barrier. One without a sync orders nothing between lanes.
    fn barrier(&mut self, node: Node, intrinsic: Intrinsic) -> Run<bool> {
        let (shared, device) = match intrinsic {
            Intrinsic::GroupBarrierWithSync => (1, 0),
            Intrinsic::DeviceBarrierWithSync => (0, 1),
            Intrinsic::AllBarrierWithSync => (1, 1),
            Intrinsic::GroupBarrier | Intrinsic::DeviceBarrier | Intrinsic::AllBarrier => {
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.gather(node, Reason::DivergentBarrier)?;
        self.phases.shared += shared;
        self.phases.device += device;
        Ok(true)
    }
}

/// One component of the result, of type `to`, from operands of type `t`.
fn component(
    rules: &mut Rules,
    intrinsic: Intrinsic,
    t: Scalar,
    to: Scalar,
    cells: [Cell; 3],
) -> Computed {
    use BinaryOp::{Add, BitAnd, BitOr, GreaterEqual, Multiply, Subtract};
    use Intrinsic::*;
    let [a, b, c] = cells;
    let one = || Cell::small(t, 1);
    match intrinsic {
        NonUniformResourceIndex => Ok(a),
        And => rules.binary(BitAnd, t, a, b),
        Or => rules.binary(BitOr, t, a, b),
        Select => Ok(if a.is_true() { b.selected_over(c) } else { c.selected_over(b) }),
        Abs => number::abs(t, a),
        Sign => {
            let value = a.approximately(t);
            Ok(Cell::from_bits(
                to,
                (i64::from(value > 0.0) - i64::from(value < 0.0)).cast_unsigned(),
            ))
        }
        Min => Ok(number::min(t, a, b)),
        Max => Ok(number::max(t, a, b)),
        Clamp if b.exceeds(t, c) => Err(Reason::ReversedClamp),
        Clamp => Ok(number::min(t, number::max(t, a, b), c)),
        Saturate => Ok(number::min(t, number::max(t, a, Cell::ZERO), one())),
        Mad | Fma => rules.multiply_add(t, a, b, c),
        Lerp => {
            // Compilers use either formula, so both must be exact.
            let rest = rules.binary(Subtract, t, one(), c)?;
            let weighted = rules.binary(Multiply, t, b, c)?;
            let other = rules.multiply_add(t, a, rest, weighted)?;
            let distance = rules.binary(Subtract, t, b, a)?;
            Ok(rules.multiply_add(t, c, distance, a)?.selected_over(other))
        }
        Step => {
            let reached = rules.binary(GreaterEqual, t, b, a)?;
            rules.convert(Scalar::Bool, t, reached)
        }
        Floor => rules.rounded(t, a, f64::floor),
        Ceil => rules.rounded(t, a, f64::ceil),
        Trunc => rules.rounded(t, a, f64::trunc),
        Round => {
            if a.float(t).fract().abs() == 0.5 {
                rules.rely_on(Reliance::RoundTiesToEven);
            }
            rules.rounded(t, a, f64::round_ties_even)
        }
        Frac => rules.fraction(t, a, f64::floor),
        Modf => rules.fraction(t, a, f64::trunc),
        IsNan => Ok(Cell::from_bool(a.float(t).is_nan())),
        IsInf => Ok(Cell::from_bool(a.float(t).is_infinite())),
        IsFinite => Ok(Cell::from_bool(a.float(t).is_finite())),
        CountBits if t == Scalar::Int16 && a.integer(t) < 0 => {
            Err(Reason::Disputed("`countbits` of a negative int16_t may count 16 bits or 32"))
        }
        CountBits | FirstBitHigh | FirstBitLow | ReverseBits => {
            rules.require(!t.is_min_precision(), Reason::MinimumPrecision)?;
            Ok(bit_function(intrinsic, t, to, a))
        }
        AsInt | AsUint | AsFloat | AsInt16 | AsUint16 | AsFloat16 if t == to => Ok(a),
        AsInt | AsUint | AsFloat | AsInt16 | AsUint16 | AsFloat16 => {
            let bits = rules.bits_of(t, a)?;
            rules.value_of(to, bits)
        }
        AsDouble => rules.value_of(to, a.bits(t) | b.bits(t) << 32),
        F16ToF32 => {
            let half = rules.value_of(Scalar::Half, a.bits(Scalar::Half))?;
            rules.convert(Scalar::Half, to, half)
        }
        F32ToF16 => {
            rules.require(a.is_value_of(t, Scalar::Half), Reason::InexactPacking)?;
            let half = rules.convert(t, Scalar::Half, a)?;
            rules.bits_of(Scalar::Half, half).map(Cell::raw)
        }
        Dot4AddI8 | Dot4AddU8 => (0..4).try_fold(c, |sum, byte| {
            let [a, b] = [a, b].map(|packed| Cell::wrapped(t, packed.bits(t) >> (8 * byte), 8));
            let product = rules.binary(Multiply, t, a, b)?;
            rules.binary(Add, t, sum, product)
        }),
        _ => rules.approximate(t, transcendental(intrinsic, cells.map(|cell| cell.flushed(t)))),
    }
}

fn bit_function(intrinsic: Intrinsic, t: Scalar, to: Scalar, cell: Cell) -> Cell {
    let bits = cell.bits(t);
    let result = match intrinsic {
        Intrinsic::CountBits => bits.count_ones().into(),
        Intrinsic::ReverseBits => bits.reverse_bits() >> (64 - t.bits()),
        Intrinsic::FirstBitLow if bits == 0 => u64::MAX,
        Intrinsic::FirstBitLow => bits.trailing_zeros().into(),
        _ => {
            // In a negative number, the highest bit that differs from the sign.
            let value = cell.integer(t);
            value.max(!value).checked_ilog2().map_or(u64::MAX, u64::from)
        }
    };
    Cell::from_bits(to, result)
}

fn transcendental(intrinsic: Intrinsic, [x, y, z]: [f64; 3]) -> f64 {
    use Intrinsic::*;
    match intrinsic {
        Sqrt => x.sqrt(),
        Rsqrt => x.sqrt().recip(),
        Rcp => x.recip(),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Pow => x.powf(y),
        Ldexp => x * y.exp2(),
        Frexp => x / exponent(x).exp2(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Atan2 => x.atan2(y),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Degrees => x * 180.0 / PI,
        Radians => x * PI / 180.0,
        Fmod => x % y,
        SmoothStep => {
            // As in `saturate`, NaN becomes 0.
            let t = (z - x) / (y - x);
            let t = if t > 0.0 { t.min(1.0) } else { 0.0 };
            t * t * (3.0 - 2.0 * t)
        }
        _ => unreachable!("{intrinsic} is not computed component by component"),
    }
}

/// The power of two that brings a number into [0.5, 1).
fn exponent(x: f64) -> f64 {
    if x.is_normal() { x.abs().log2().floor() + 1.0 } else { 0.0 }
}

/// One component of the `index`th `out` argument.
fn output(rules: &mut Rules, intrinsic: Intrinsic, t: Scalar, a: Cell, index: usize) -> Computed {
    match intrinsic {
        Intrinsic::SplitDouble => {
            Ok(Cell::from_bits(Scalar::Uint, rules.bits_of(t, a)? >> (32 * index)))
        }
        Intrinsic::Modf => rules.rounded(t, a, f64::trunc),
        Intrinsic::Frexp => rules.approximate(t, exponent(a.float(t))),
        _ => rules.approximate(t, [f64::sin, f64::cos][index](a.float(t))),
    }
}
