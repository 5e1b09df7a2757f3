//! A miscompile by the translator, which must not pass for one by the compiler.
//!
//! It turns each phi into a variable `rN`, and stores the next value before the branch that chooses
//! whether to take that edge. Whatever then reads the phi on the other edge, or in a further copy
//! for the same edge, gets the next value and not the current one.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::Op,
};

use crate::text::pattern;

type Variables = HashSet<u32>;

struct Loop {
    merge: u32,
    stored_on_entry: Variables,
    /// Loaded inside it, or stored in a block that leads only to it. The phis of its exit are neither.
    needed: Variables,
    stored_before_a_choice: Variables,
}

/// It relies on the translator's order of blocks, in which a loop's come between its header and merge.
pub(super) fn has_lost_copy(module: &Module) -> bool {
    let mut phi_behind: HashMap<u32, u32> =
        module.debug_names.iter().filter_map(phi_variable).map(|id| (id, id)).collect();
    let mut loops: Vec<Loop> = Vec::new();
    let [mut stored, mut stored_in_block, mut stored_in_last_block, mut spoilt]: [Variables; 4] =
        Default::default();
    for instruction in module.functions.iter().flat_map(|function| function.all_inst_iter()) {
        let first = instruction.operands.first().and_then(Operand::id_ref_any);
        let phi = first.and_then(|id| phi_behind.get(&id).copied());
        match (instruction.class.opcode, phi) {
            (Op::AccessChain | Op::InBoundsAccessChain, Some(phi)) => {
                phi_behind.extend(instruction.result_id.map(|pointer| (pointer, phi)));
            }
            (Op::Store, Some(phi)) => {
                stored.insert(phi);
                stored_in_block.insert(phi);
            }
            (Op::Load, Some(phi)) if stored_in_block.contains(&phi) || spoilt.contains(&phi) => {
                return true;
            }
            (Op::Load, Some(phi)) => loops.iter_mut().for_each(|it| it.needed.extend([phi])),
            (Op::BranchConditional | Op::Switch, _) => {
                loops.iter_mut().for_each(|it| it.stored_before_a_choice.extend(&stored_in_block));
            }
            (Op::LoopMerge, _) => loops.extend(first.map(|merge| Loop {
                merge,
                stored_on_entry: stored.clone(),
                needed: stored_in_last_block.clone(),
                stored_before_a_choice: Variables::new(),
            })),
            (Op::Label, _) => {
                stored_in_last_block = std::mem::take(&mut stored_in_block);
                if let Some(ended) = loops.pop_if(|it| Some(it.merge) == instruction.result_id) {
                    let carried = &ended.stored_on_entry & &ended.needed;
                    spoilt.extend(&carried & &ended.stored_before_a_choice);
                }
            }
            _ => {}
        }
    }
    false
}

fn phi_variable(name: &Instruction) -> Option<u32> {
    match &name.operands[..] {
        [Operand::IdRef(id), Operand::LiteralString(name)] => {
            pattern!(r"^r\d+$").is_match(name).then_some(*id)
        }
        _ => None,
    }
}
