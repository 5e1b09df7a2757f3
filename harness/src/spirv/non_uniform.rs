//! Whether a module tells a driver where an index into an array of resources differs among invocations.

use std::collections::HashSet;

use rspirv::{
    dr::{self, Instruction, Module, Operand},
    spirv::{Capability, Decoration, Op},
};

pub(super) fn is_declared(words: &[u32]) -> bool {
    dr::load_words(words).is_ok_and(|module| has_capability(&module) && decorates_pointers(&module))
}

fn has_capability(module: &Module) -> bool {
    use Capability::*;
    let declared =
        |wanted| module.capabilities.iter().any(|it| it.operands == [Operand::Capability(wanted)]);
    [
        StorageBufferArrayNonUniformIndexing,
        UniformBufferArrayNonUniformIndexing,
        StorageTexelBufferArrayNonUniformIndexing,
        UniformTexelBufferArrayNonUniformIndexing,
    ]
    .into_iter()
    .any(declared)
}

/// Whether something is decorated, and so is every pointer that is made from such a thing.
fn decorates_pointers(module: &Module) -> bool {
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

#[test]
fn a_decorated_index_is_not_enough() {
    let [ty, array, index, pointer] = [1, 2, 3, 4];
    for (decorated, expected) in [(&[][..], false), (&[index], false), (&[index, pointer], true)] {
        let mut builder = dr::Builder::new();
        builder.begin_function(ty, None, rspirv::spirv::FunctionControl::NONE, ty).unwrap();
        builder.begin_block(None).unwrap();
        builder.access_chain(ty, Some(pointer), array, [index]).unwrap();
        decorated.iter().for_each(|&id| builder.decorate(id, Decoration::NonUniform, []));
        assert_eq!(decorates_pointers(&builder.module()), expected);
    }
}
