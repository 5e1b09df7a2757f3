//! Barriers and subgroup operations.

use rspirv::spirv::{GlslStd450Op as Glsl, GroupOperation, Op};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::Instruction;
use crate::vm::fault::Result;
use crate::vm::program::{Builtin, Exchange, Scope, Slot, Span, Step};
use crate::vm::subgroup::{self, Monoid};

fn monoid(op: Op) -> Option<Monoid> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd => subgroup::SUM,
        GroupNonUniformFAdd => subgroup::F_SUM,
        GroupNonUniformIMul => subgroup::PRODUCT,
        GroupNonUniformFMul => subgroup::F_PRODUCT,
        GroupNonUniformUMin => subgroup::U_MIN,
        GroupNonUniformUMax => subgroup::U_MAX,
        GroupNonUniformSMin => subgroup::S_MIN,
        GroupNonUniformSMax => subgroup::S_MAX,
        GroupNonUniformFMin => subgroup::F_MIN,
        GroupNonUniformFMax => subgroup::F_MAX,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => subgroup::AND,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => subgroup::OR,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => subgroup::XOR,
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
                value.slots.iter().map(|&s| subgroup::fold(self, monoid, span, s)).collect(),
            ));
        }
        if let Some(source) = self.source_lane(instruction)? {
            let value = self.operand(instruction, 1)?;
            let read =
                |&slot: &Slot| subgroup::exchange(self, slot, Exchange::Lane(source.register));
            return Ok(Some(value.slots.iter().map(read).collect()));
        }
        Ok(Some(match instruction.op {
            Op::ControlBarrier => {
                let (scope, semantics) = (instruction.word(1)?, instruction.word(2)?);
                if self.scope(instruction.word(0)?)? == Scope::Invocation {
                    subgroup::elect(self);
                    self.fence(scope, semantics)?;
                } else {
                    let memories = self.ordered_memories(scope, semantics)?;
                    self.emit(Step::Barrier(memories));
                }
                Vec::new()
            }
            Op::GroupNonUniformElect => vec![subgroup::elect(self)],
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => {
                let all = instruction.op == Op::GroupNonUniformAll;
                let vote = self.scalar(instruction, 1)?;
                vec![subgroup::fold(
                    self,
                    if all { subgroup::AND } else { subgroup::OR },
                    subgroup::WHOLE,
                    vote,
                )]
            }
            Op::GroupNonUniformAllEqual => vec![self.all_equal(instruction)?],
            Op::GroupNonUniformBroadcastFirst => {
                let value = self.operand(instruction, 1)?;
                value
                    .slots
                    .iter()
                    .map(|&slot| subgroup::exchange(self, slot, Exchange::First))
                    .collect()
            }
            Op::GroupNonUniformBallot => {
                self.scalar(instruction, 1).map(|vote| subgroup::ballot(self, vote))?
            }
            _ => return Ok(self.read_ballot(instruction)?.map(|slot| vec![slot])),
        }))
    }

    fn span(&mut self, instruction: &Instruction) -> Result<Span> {
        Ok(match GroupOperation::from_u32(instruction.word(1)?) {
            Some(GroupOperation::Reduce) => subgroup::WHOLE,
            Some(GroupOperation::InclusiveScan) => Span::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Span::Exclusive,
            Some(GroupOperation::ClusteredReduce) => {
                Span::Cluster(self.constant_word(instruction.word(3)?)?.max(1))
            }
            _ => return Err(instruction.unsupported()),
        })
    }

    /// The lane that a broadcast or shuffle reads, if the instruction is one.
    fn source_lane(&mut self, instruction: &Instruction) -> Result<Option<Slot>> {
        let lower: fn(&mut Self, Slot, Slot) -> Slot = match instruction.op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => |_, _, index| index,
            Op::GroupNonUniformShuffleXor => |this, lane, by| this.op(Op::BitwiseXor, &[lane, by]),
            Op::GroupNonUniformShuffleUp => |this, lane, by| this.op(Op::ISub, &[lane, by]),
            Op::GroupNonUniformShuffleDown => |this, lane, by| this.op(Op::IAdd, &[lane, by]),
            Op::GroupNonUniformQuadBroadcast => |this, _, index| subgroup::quad_lane(this, index),
            Op::GroupNonUniformQuadSwap => |this, lane, direction| {
                let flipped = this.op_constant(Op::IAdd, direction, 1);
                this.op(Op::BitwiseXor, &[lane, flipped])
            },
            _ => return Ok(None),
        };
        let (lane, argument) = (subgroup::lane(self), self.scalar(instruction, 2)?);
        Ok(Some(lower(self, lane, argument)))
    }

    fn all_equal(&mut self, instruction: &Instruction) -> Result<Slot> {
        let value = self.operand(instruction, 1)?;
        let equal = if value.ty.is_float() { Op::FOrdEqual } else { Op::IEqual };
        let votes: Slots =
            value.slots.iter().map(|&s| subgroup::all_equal(self, equal.into(), s)).collect();
        self.fold(Op::LogicalAnd, &votes)
    }

    /// The instructions that look at a ballot, each in its own lane.
    fn read_ballot(&mut self, instruction: &Instruction) -> Result<Option<Slot>> {
        const EVERY_LANE: &[Builtin] = &[Builtin::SubgroupLtMask, Builtin::SubgroupGeMask];
        Ok(Some(match instruction.op {
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let words = self.masked_ballot(instruction, 1, EVERY_LANE)?;
                let lane = match instruction.op {
                    Op::GroupNonUniformInverseBallot => subgroup::lane(self),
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
                    _ => EVERY_LANE,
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
