//! Barriers, and subgroup operations in terms of three exchanges and ordinary arithmetic.

use rspirv::spirv::{GlslStd450Op as Glsl, GroupOperation, Op, Scope};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::Instruction;
use crate::vm::arithmetic::{Kernel, Operation, float};
use crate::vm::fault::Result;
use crate::vm::program::{Builtin, Exchange, Slot, Span, Step};
use crate::vm::value::{Width, mask, sign_bit};

const WHOLE_SUBGROUP: Span = Span::Cluster(128);

/// An operation that folds the lanes, and its identity at a width.
type Monoid = (Operation, fn(Width) -> u64);

fn monoid(op: Op) -> Option<Monoid> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd => (IAdd.into(), |_| 0),
        GroupNonUniformFAdd => (FAdd.into(), |_| 0),
        GroupNonUniformIMul => (IMul.into(), |_| 1),
        GroupNonUniformFMul => (FMul.into(), |width| float::encode(1.0, width)),
        GroupNonUniformUMin => (Glsl::UMin.into(), mask),
        GroupNonUniformUMax => (Glsl::UMax.into(), |_| 0),
        GroupNonUniformSMin => (Glsl::SMin.into(), |width| sign_bit(width) - 1),
        GroupNonUniformSMax => (Glsl::SMax.into(), sign_bit),
        GroupNonUniformFMin => (Glsl::FMin.into(), |width| float::encode(f64::INFINITY, width)),
        GroupNonUniformFMax => (Glsl::FMax.into(), |width| float::encode(-f64::INFINITY, width)),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => (BitwiseAnd.into(), mask),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => (BitwiseOr.into(), |_| 0),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => (BitwiseXor.into(), |_| 0),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Operand 0 of each of these instructions is a scope.
    pub(super) fn subgroup(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        if let Some(monoid) = monoid(instruction.op) {
            let span = self.span(instruction)?;
            let value = self.operand(instruction, 2)?;
            return Ok(Some(
                value.slots.iter().map(|&s| self.fold_lanes(monoid, span, s)).collect(),
            ));
        }
        if let Some(source) = self.source_lane(instruction)? {
            let value = self.operand(instruction, 1)?;
            let read = |&slot: &Slot| self.exchange(slot, Exchange::Lane(source.register));
            return Ok(Some(value.slots.iter().map(read).collect()));
        }
        Ok(Some(match instruction.op {
            Op::ControlBarrier => {
                if self.constant_word(instruction.word(0)?)? == Scope::Subgroup as u32 {
                    self.elect();
                } else {
                    self.emit(Step::Barrier);
                }
                Vec::new()
            }
            Op::GroupNonUniformElect => vec![self.elect()],
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => {
                let all = instruction.op == Op::GroupNonUniformAll;
                let vote = self.scalar(instruction, 1)?;
                vec![self.reduce(if all { Op::LogicalAnd } else { Op::LogicalOr }, vote)]
            }
            Op::GroupNonUniformAllEqual => vec![self.all_equal(instruction)?],
            Op::GroupNonUniformBroadcastFirst => {
                let value = self.operand(instruction, 1)?;
                value.slots.iter().map(|&slot| self.exchange(slot, Exchange::First)).collect()
            }
            Op::GroupNonUniformBallot => self.ballot(instruction)?,
            _ => return Ok(self.read_ballot(instruction)?.map(|slot| vec![slot])),
        }))
    }

    fn exchange(&mut self, from: Slot, exchange: Exchange) -> Slot {
        self.program.uses_subgroups = true;
        let exchange = Box::new(exchange);
        self.produce(from.width, |to| Step::Subgroup { to, from: from.register, exchange })
    }

    fn fold_lanes(&mut self, (operation, identity): Monoid, span: Span, value: Slot) -> Slot {
        let kernel = Kernel { operation, width: value.width, result_width: value.width };
        self.exchange(value, Exchange::Fold { kernel, identity: identity(value.width), span })
    }

    /// A reduction, which never needs its identity.
    fn reduce(&mut self, op: Op, value: Slot) -> Slot {
        self.fold_lanes((op.into(), |_| 0), WHOLE_SUBGROUP, value)
    }

    fn span(&mut self, instruction: &Instruction) -> Result<Span> {
        Ok(match GroupOperation::from_u32(instruction.word(1)?) {
            Some(GroupOperation::Reduce) => WHOLE_SUBGROUP,
            Some(GroupOperation::InclusiveScan) => Span::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Span::Exclusive,
            Some(GroupOperation::ClusteredReduce) => {
                Span::Cluster(self.constant_word(instruction.word(3)?)?.max(1))
            }
            _ => return Err(instruction.unsupported()),
        })
    }

    fn lane(&mut self) -> Slot {
        self.builtin(Builtin::SubgroupLocalInvocationId, 0)
    }

    fn elect(&mut self) -> Slot {
        let lane = self.lane();
        let first = self.exchange(lane, Exchange::First);
        self.compare(Op::IEqual, lane, first)
    }

    /// The lane that a broadcast or shuffle reads, if the instruction is one.
    fn source_lane(&mut self, instruction: &Instruction) -> Result<Option<Slot>> {
        let lower: fn(&mut Self, Slot, Slot) -> Slot = match instruction.op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => |_, _, index| index,
            Op::GroupNonUniformShuffleXor => |this, lane, by| this.op(Op::BitwiseXor, &[lane, by]),
            Op::GroupNonUniformShuffleUp => |this, lane, by| this.op(Op::ISub, &[lane, by]),
            Op::GroupNonUniformShuffleDown => |this, lane, by| this.op(Op::IAdd, &[lane, by]),
            Op::GroupNonUniformQuadBroadcast => |this, lane, index| {
                let quad = this.op_constant(Op::BitwiseAnd, lane, !3);
                this.op(Op::IAdd, &[quad, index])
            },
            Op::GroupNonUniformQuadSwap => |this, lane, direction| {
                let flipped = this.op_constant(Op::IAdd, direction, 1);
                this.op(Op::BitwiseXor, &[lane, flipped])
            },
            _ => return Ok(None),
        };
        let (lane, argument) = (self.lane(), self.scalar(instruction, 2)?);
        Ok(Some(lower(self, lane, argument)))
    }

    fn all_equal(&mut self, instruction: &Instruction) -> Result<Slot> {
        let value = self.operand(instruction, 1)?;
        let equal = if value.ty.is_float() { Op::FOrdEqual } else { Op::IEqual };
        let like_first = |&slot: &Slot| {
            let first = self.exchange(slot, Exchange::First);
            self.compare(equal, slot, first)
        };
        let alike: Slots = value.slots.iter().map(like_first).collect();
        let vote = self.fold(Op::LogicalAnd, &alike)?;
        Ok(self.reduce(Op::LogicalAnd, vote))
    }

    fn ballot(&mut self, instruction: &Instruction) -> Result<Slots> {
        let (vote, zero) = (self.scalar(instruction, 1)?, self.constant(0, 32));
        let word = |index| {
            let own_bit = self.builtin(Builtin::SubgroupEqMask, index);
            let cast = self.select(vote, own_bit, zero);
            self.reduce(Op::BitwiseOr, cast)
        };
        Ok((0..4).map(word).collect())
    }

    /// The instructions that look at a ballot, each in its own lane.
    fn read_ballot(&mut self, instruction: &Instruction) -> Result<Option<Slot>> {
        const EVERY_LANE: &[Builtin] = &[Builtin::SubgroupLtMask, Builtin::SubgroupGeMask];
        Ok(Some(match instruction.op {
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let words = self.masked_ballot(instruction, 1, EVERY_LANE)?;
                let lane = match instruction.op {
                    Op::GroupNonUniformInverseBallot => self.lane(),
                    _ => self.scalar(instruction, 2)?,
                };
                let index = self.op_constant(Op::ShiftRightLogical, lane, 5);
                let bit = self.op_constant(Op::BitwiseAnd, lane, 31);
                let undefined = self.undefined_scalar(32);
                let word = self.pick(&words, index, undefined);
                self.compute(Op::ShiftRightLogical, 1, &[word, bit])
            }
            Op::GroupNonUniformBallotBitCount => {
                let lanes = match self.span(instruction)? {
                    Span::Inclusive => &[Builtin::SubgroupLeMask],
                    Span::Exclusive => &[Builtin::SubgroupLtMask],
                    Span::Cluster(_) => EVERY_LANE,
                };
                let words = self.masked_ballot(instruction, 2, lanes)?;
                let counts: Slots =
                    words.iter().map(|&word| self.op(Op::BitCount, &[word])).collect();
                self.fold(Op::IAdd, &counts)?
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let words = self.masked_ballot(instruction, 1, EVERY_LANE)?;
                self.find_lane(&words, instruction.op == Op::GroupNonUniformBallotFindLSB)
            }
            _ => return Ok(None),
        }))
    }

    /// The bits of a ballot operand that are in any of the masks `lanes`.
    fn masked_ballot(
        &mut self,
        instruction: &Instruction,
        operand: usize,
        lanes: &[Builtin],
    ) -> Result<Slots> {
        let ballot = self.operand(instruction, operand)?;
        let word = |index: u32| {
            let masks: Slots = lanes.iter().map(|&lanes| self.builtin(lanes, index)).collect();
            let mask = self.fold(Op::BitwiseOr, &masks)?;
            let word = *ballot.slots.get(index as usize).ok_or_else(shape_mismatch)?;
            Ok(self.op(Op::BitwiseAnd, &[word, mask]))
        };
        (0..4).map(word).collect()
    }

    fn find_lane(&mut self, words: &[Slot], lowest: bool) -> Slot {
        // The last word in the order that has a bit set wins.
        let (order, find) =
            if lowest { ([3, 2, 1, 0], Glsl::FindILsb) } else { ([0, 1, 2, 3], Glsl::FindUMsb) };
        let none = self.undefined_scalar(32);
        order.into_iter().fold(none, |found, index| {
            let bit = self.op(find, &[words[index]]);
            let lane = self.op_constant(Op::IAdd, bit, 32 * index as u64);
            let any = self.compare_constant(Op::INotEqual, words[index], 0);
            self.select(any, lane, found)
        })
    }
}
