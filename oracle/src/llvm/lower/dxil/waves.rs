//! Wave and quad operations, and the derivatives that quads give.

use super::choice;
use crate::llvm::dxil::{Opcode, metadata};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::Result;
use crate::vm::program::{Builtin, Exchange, Slot, Span};
use crate::vm::subgroup::*;

pub fn lower(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    let is_float = it.argument(1).is_ok_and(|value| value.ty.scalar().is_float());
    let [sum, product] = if is_float { [F_SUM, F_PRODUCT] } else { [SUM, PRODUCT] };
    let folded = |l: &mut Lowering, monoid, span| {
        l.elementwise(it.arguments(1)?, |l, [x]| fold(l, monoid, span, x))
    };
    let counted = |l: &mut Lowering, span| {
        l.elementwise(it.arguments(1)?, |l, [vote]| {
            let one = l.compute(integer::U_CONVERT, 32, &[vote]);
            fold(l, SUM, span, one)
        })
    };
    Ok(Some(match opcode {
        WaveIsFirstLane => vec![elect(l)],
        WaveGetLaneIndex => vec![lane(l)],
        WaveGetLaneCount => vec![l.builtin(Builtin::SubgroupSize, 0)],
        WaveAnyTrue => folded(l, OR, WHOLE)?,
        WaveAllTrue => folded(l, AND, WHOLE)?,
        WaveActiveAllEqual => {
            let equal = if is_float { float::EQUAL } else { integer::EQUAL };
            l.elementwise(it.arguments(1)?, |l, [x]| all_equal(l, equal, x))?
        }
        WaveActiveBallot => l.scalar(it.argument(1)?).map(|vote| ballot(l, vote))?,
        WaveReadLaneAt => l.elementwise(it.arguments(1)?, |l, [x, lane]| read(l, x, lane))?,
        WaveReadLaneFirst => {
            l.elementwise(it.arguments(1)?, |l, [x]| exchange(l, x, Exchange::First))?
        }
        WaveActiveOp | WavePrefixOp => {
            let [min, max] = if is_float {
                [F_MIN, F_MAX]
            } else {
                choice(it, 3, &[[S_MIN, S_MAX], [U_MIN, U_MAX]])?
            };
            let span = if opcode == WavePrefixOp { Span::Exclusive } else { WHOLE };
            folded(l, choice(it, 2, &[sum, product, min, max])?, span)?
        }
        WaveActiveBit => folded(l, choice(it, 2, &[AND, OR, XOR])?, WHOLE)?,
        WaveAllBitCount => counted(l, WHOLE)?,
        WavePrefixBitCount => counted(l, Span::Exclusive)?,
        WaveMatch => {
            let lanes = l.value(it.argument(1)?)?;
            let word = |word| {
                let each: Slots = lanes
                    .iter()
                    .map(|&x| Slot { width: 32, ..exchange(l, x, Exchange::Matches(word)) })
                    .collect();
                l.fold(integer::AND, &each)
            };
            (0..4).map(word).collect::<Result<_>>()?
        }
        WaveMultiPrefixOp | WaveMultiPrefixBitCount => {
            let words = l.concatenation(it.call.arguments.get(2..6).ok_or_else(shape_mismatch)?)?;
            let words = words.first_chunk().ok_or_else(shape_mismatch)?;
            let span = Span::ExclusiveAmong(words.map(|word| word.register));
            match opcode {
                WaveMultiPrefixOp => {
                    folded(l, choice(it, 6, &[sum, AND, OR, XOR, product])?, span)?
                }
                _ => counted(l, span)?,
            }
        }
        _ => return quads(l, opcode, it),
    }))
}

fn read(l: &mut Lowering, value: Slot, lane: Slot) -> Slot {
    exchange(l, value, Exchange::Lane(lane.register))
}

/// The value of the lane whose index has the bits `cleared` and then `flipped`.
fn neighbour(l: &mut Lowering, value: Slot, cleared: u64, flipped: u64) -> Slot {
    let own = lane(l);
    let base = l.op_constant(integer::AND, own, !cleared);
    let other = l.op_constant(integer::XOR, base, flipped);
    read(l, value, other)
}

fn quads(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    let derivative = |l: &mut Lowering, cleared, axis| {
        l.elementwise(it.arguments(1)?, |l, [x]| {
            let pair = [axis, 0].map(|flipped| neighbour(l, x, cleared, flipped));
            let difference = l.op(float::SUBTRACT, &pair);
            // A coarse derivative may be of either row or column.
            if cleared == axis { difference } else { l.op(float::APPROXIMATED, &[difference]) }
        })
    };
    let slots = match opcode {
        QuadReadLaneAt => l.elementwise(it.arguments(1)?, |l, [x, position]| {
            let lane = quad_lane(l, position);
            read(l, x, lane)
        })?,
        QuadOp => {
            let flipped = choice(it, 2, &[1, 2, 3])?;
            l.elementwise(it.arguments(1)?, |l, [x]| neighbour(l, x, 0, flipped))?
        }
        QuadVote => {
            let monoid = choice(it, 2, &[OR, AND])?;
            l.elementwise(it.arguments(1)?, |l, [x]| fold(l, monoid, Span::Cluster(4), x))?
        }
        DerivCoarseX => derivative(l, 3, 1)?,
        DerivCoarseY => derivative(l, 3, 2)?,
        DerivFineX => derivative(l, 1, 1)?,
        DerivFineY => derivative(l, 2, 2)?,
        _ => return Ok(None),
    };
    // From Shader Model 6.6 on, the quads of a group with even sides are its squares.
    let [width, height, _] = l.program.group_size;
    l.program.square_quads = (width | height) % 2 == 0
        && metadata::shader_model(l.module).is_some_and(|(_, model)| model >= [6, 6]);
    Ok(Some(slots))
}
