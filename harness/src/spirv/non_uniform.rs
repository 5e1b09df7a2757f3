//! Whether a module tells a driver where an index into an array of resources differs among invocations.

use std::collections::HashSet;

use rspirv::{
    dr::{self, Instruction, Operand},
    spirv::{Decoration, Op},
};

use super::ValidModule;

impl ValidModule {
    /// Whether something is decorated `NonUniform`, and so is every pointer that is made from such
    /// a thing. Vulkan wants the decoration on the pointer that is accessed, not only on the index.
    pub fn declares_non_uniform_accesses(&self) -> bool {
        let Ok(module) = dr::load_words(self.words()) else { return false };
        let target = |annotation: &Instruction| match annotation.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(Decoration::NonUniform)] => Some(id),
            _ => None,
        };
        let decorated: HashSet<u32> = module.annotations.iter().filter_map(target).collect();
        let loses_it = |chain: &Instruction| {
            matches!(chain.class.opcode, Op::AccessChain | Op::InBoundsAccessChain)
                && chain.result_id.is_some_and(|id| !decorated.contains(&id))
                && chain
                    .operands
                    .iter()
                    .filter_map(Operand::id_ref_any)
                    .any(|id| decorated.contains(&id))
        };
        !decorated.is_empty() && !module.all_inst_iter().any(loses_it)
    }
}
