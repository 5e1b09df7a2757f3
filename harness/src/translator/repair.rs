//! What the translator's module needs before it can run on Vulkan as a case expects.

use std::collections::{HashMap, HashSet};

use rspirv::{
    binary::Assemble,
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op},
};

use super::container::Registers;

/// The translator numbers the bindings as it goes. DXC's rule for SPIR-V, which cases are written
/// for, makes the space the set and the register the binding.
pub(super) fn rebind(mut module: Module, registers: &Registers) -> Option<Module> {
    let mut by_id = HashMap::new();
    for name in &module.debug_names {
        if let [Operand::IdRef(id), Operand::LiteralString(name)] = &name.operands[..] {
            by_id.extend(
                name.split('_').next().and_then(|name| registers.get(name)).map(|r| (*id, r)),
            );
        }
    }
    for annotation in module.annotations.iter_mut().filter(|a| a.class.opcode == Op::Decorate) {
        if let [Operand::IdRef(id), Operand::Decoration(decoration), Operand::LiteralBit32(value)] =
            &mut annotation.operands[..]
        {
            match decoration {
                Decoration::DescriptorSet => *value = by_id.get(id)?[0],
                Decoration::Binding => *value = by_id.get(id)?[1],
                _ => {}
            }
        }
    }
    // It repeats the stride of an array that two buffers share, which is invalid.
    let mut seen = HashSet::new();
    module.annotations.retain(|annotation| seen.insert(annotation.assemble()));
    Some(module)
}

/// DXIL reads a buffer four words at a time, and takes those that it wants. Past the end of the
/// buffer that is harmless on DirectX and undefined on Vulkan, so the others must not be loaded.
pub(super) fn drop_spare_loads(module: &mut Module) {
    let mut users: HashMap<u32, Vec<&Instruction>> = HashMap::new();
    for user in module.all_inst_iter() {
        for id in user.operands.iter().filter_map(Operand::id_ref_any) {
            users.entry(id).or_default().push(user);
        }
    }
    let users_of = |value: &Instruction| {
        value.result_id.and_then(|id| users.get(&id)).map_or(&[][..], Vec::as_slice)
    };
    let has_four_components = |value: &Instruction| {
        let ty = module.types_global_values.iter().find(|ty| ty.result_id == value.result_type);
        ty.is_some_and(|ty| {
            matches!(ty.operands[..], [Operand::IdRef(_), Operand::LiteralBit32(4)])
        })
    };
    let is_spare = |load: &&Instruction| {
        let [vector] = users_of(load) else { return false };
        let extracts_another = |user: &&Instruction| match (user.class.opcode, &user.operands[..]) {
            (Op::CompositeExtract, [_, Operand::LiteralBit32(index)]) => {
                vector.operands[*index as usize].id_ref_any() != load.result_id
            }
            _ => false,
        };
        let takes_another = |user: &&Instruction| match user.class.opcode {
            Op::Bitcast => has_four_components(user) && users_of(user).iter().all(extracts_another),
            _ => extracts_another(user),
        };
        let is_four_words =
            vector.class.opcode == Op::CompositeConstruct && vector.operands.len() == 4;
        is_four_words && users_of(vector).iter().all(takes_another)
    };
    let loads = module.all_inst_iter().filter(|load| load.class.opcode == Op::Load);
    let spare: HashSet<u32> = loads.filter(is_spare).filter_map(|load| load.result_id).collect();
    for load in module.all_inst_iter_mut() {
        if load.result_id.is_some_and(|id| spare.contains(&id)) {
            *load = Instruction::new(Op::Undef, load.result_type, load.result_id, Vec::new());
        }
    }
}
