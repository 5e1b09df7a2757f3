//! Functions, calls, blocks and the edges between them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rspirv::spirv::Op;

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::flow::{Block, structured_order, switch_cases};
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Label, Loop, LoopIndex, Step};
use crate::vm::value::mask;

pub struct Signature<'a> {
    pub label: Label,
    body: &'a [Instruction<'a>],
    parameters: Slots,
    result: Slots,
}

/// A block as the target of branches.
struct Target<'a> {
    order: usize,
    label: Label,
    heads: Option<LoopIndex>,
    phis: Vec<&'a Instruction<'a>>,
}

/// The block whose branches are being lowered.
struct Source<'a> {
    id: Id,
    order: usize,
    targets: &'a HashMap<Id, Target<'a>>,
}

impl<'a> Lowering<'a> {
    /// The registers of a function's parameters and result. Asking queues it for lowering.
    pub(super) fn signature(&mut self, id: Id) -> Result<Rc<Signature<'a>>> {
        if let Some(signature) = self.signatures.get(&id) {
            return Ok(signature.clone());
        }
        let body = *self.bodies.get(&id).ok_or_else(|| self.missing(id, "a function"))?;
        let mut parameters = Vec::new();
        for parameter in body.iter().filter(|i| i.op == Op::FunctionParameter) {
            parameters.extend(self.define_fresh(parameter)?);
        }
        let result = self.fresh(&self.ty(body[0].result_type)?)?;
        let signature = Rc::new(Signature { label: self.new_label(), body, parameters, result });
        self.signatures.insert(id, signature.clone());
        self.pending.push(signature.clone());
        Ok(signature)
    }

    fn define_fresh(&mut self, instruction: &Instruction) -> Result<Slots> {
        let slots = self.fresh(&self.ty(instruction.result_type)?)?;
        self.define(instruction, slots.clone())?;
        Ok(slots)
    }

    pub(super) fn call(&mut self, instruction: &Instruction) -> Result<Slots> {
        let callee = self.signature(instruction.word(0)?)?;
        let arguments = self.concatenation(instruction.tail(1))?;
        self.assign(&callee.parameters, &arguments)?;
        self.emit(Step::Call(callee.label));
        Ok(callee.result.iter().map(|&slot| self.copy(slot)).collect())
    }

    pub(super) fn function(&mut self, function: &Signature) -> Result<()> {
        let has_64_bits = |ty| self.types.get(&ty).is_some_and(|ty| ty.width() == Ok(64));
        let wide: HashSet<_> =
            function.body.iter().filter(|i| has_64_bits(i.result_type)).map(|i| i.result).collect();
        let blocks = structured_order(function.body, |id| {
            wide.contains(&id) || self.values.get(&id).is_some_and(|v| v.ty.width() == Ok(64))
        })?;
        let targets = self.targets(&blocks)?;
        self.place(function.label);
        let mut open_loops = Vec::new();
        for (order, block) in blocks.iter().enumerate() {
            let target = &targets[&block.label];
            open_loops.truncate(block.loops - usize::from(block.heads_loop()));
            if let Some(index) = target.heads {
                let (start, parent) = (self.program.steps.len() as u32, open_loops.last().copied());
                self.program.loops[index as usize] = Loop { start, parent };
                open_loops.push(index);
            }
            self.site.innermost_loop = open_loops.last().copied();
            self.place(target.label);
            if block.reachable {
                self.block(block, function, &Source { id: block.label, order, targets: &targets })?;
            }
        }
        Ok(())
    }

    fn targets<'b>(&mut self, blocks: &[Block<'b>]) -> Result<HashMap<Id, Target<'b>>> {
        let mut targets = HashMap::new();
        for (order, block) in blocks.iter().enumerate() {
            let phis: Vec<_> = block.instructions.iter().filter(|i| i.op == Op::Phi).collect();
            for phi in &phis {
                self.define_fresh(phi).map_err(|fault| fault.at(phi))?;
            }
            let heads = block.heads_loop().then(|| {
                self.program.loops.push(Loop { start: 0, parent: None });
                self.program.loops.len() as LoopIndex - 1
            });
            targets.insert(block.label, Target { order, label: self.new_label(), heads, phis });
        }
        Ok(targets)
    }

    fn block(&mut self, block: &Block, function: &Signature, source: &Source) -> Result<()> {
        for instruction in block.instructions {
            self.site.instruction = instruction.offset;
            let lowered = match instruction.op {
                Op::Phi | Op::LoopMerge | Op::SelectionMerge => Ok(()),
                Op::Branch => self.edge(source, block.successors[0], true),
                Op::BranchConditional | Op::Switch => self.fork(instruction, source),
                Op::Return | Op::ReturnValue => self.leave(instruction, function),
                Op::Unreachable => {
                    self.emit(Step::Unreachable);
                    Ok(())
                }
                _ => self.instruction(instruction),
            };
            lowered.and_then(|()| self.spend(1)).map_err(|fault| fault.at(instruction))?;
        }
        Ok(())
    }

    fn leave(&mut self, instruction: &Instruction, function: &Signature) -> Result<()> {
        let result = self.concatenation(instruction.operands)?;
        self.assign(&function.result, &result)?;
        self.emit(Step::Return);
        Ok(())
    }

    /// A branch with several targets. Each edge that has work to do gets steps of its own.
    fn fork(&mut self, instruction: &Instruction, source: &Source) -> Result<()> {
        let choice = self.scalar(instruction, 0)?;
        let mut edges = Vec::new();
        let mut label = |this: &mut Self, id: Id| {
            let target = source.targets.get(&id).ok_or_else(shape_mismatch)?;
            if target.phis.is_empty() && target.heads.is_none() && target.order > source.order {
                return Ok::<_, Fault>(target.label);
            }
            let label = this.new_label();
            edges.push((label, id));
            Ok(label)
        };
        let first = label(self, instruction.word(1)?)?;
        let step = if instruction.op == Op::Switch {
            let mut cases = switch_cases(instruction, choice.width == 64)
                .map(|(bits, id)| Ok((bits & mask(choice.width), label(self, id)?)))
                .collect::<Result<Box<[_]>>>()?;
            cases.sort_unstable();
            Step::Switch { selector: choice.register, cases, default: first }
        } else {
            let when_false = label(self, instruction.word(2)?)?;
            Step::Branch { condition: choice.register, when_true: first, when_false }
        };
        self.emit(step);
        for (label, id) in edges {
            self.place(label);
            self.edge(source, id, false)?;
        }
        Ok(())
    }

    /// `is_last` says that the next block's steps follow these.
    fn edge(&mut self, source: &Source, id: Id, is_last: bool) -> Result<()> {
        let target = source.targets.get(&id).ok_or_else(shape_mismatch)?;
        self.assign_phis(source.id, &target.phis)?;
        match (target.heads, target.order > source.order) {
            (Some(index), true) => self.emit(Step::EnterLoop(index)),
            (Some(index), false) => self.emit(Step::RepeatLoop(index)),
            (None, true) => {}
            (None, false) => {
                return Err(Fault::malformed("a back edge to a block that heads no loop"));
            }
        }
        if !is_last || target.order != source.order + 1 {
            self.emit(Step::Jump(target.label));
        }
        Ok(())
    }

    fn assign_phis(&mut self, from_block: Id, phis: &[&Instruction]) -> Result<()> {
        let (mut to, mut from) = (Vec::new(), Vec::new());
        for phi in phis {
            self.spend(phi.operands.len() as u64)?;
            let incoming = phi.operands.chunks_exact(2).find(|pair| pair[1] == from_block);
            let incoming =
                incoming.ok_or_else(|| Fault::malformed("a phi lacks an edge").at(phi))?;
            to.extend_from_slice(&self.value(phi.result)?.slots);
            from.extend_from_slice(&self.value(incoming[0])?.slots);
        }
        self.assign_at_once(&to, from)
    }
}
