//! Where the resources of a translated module are bound, and as what.
//!
//! The translator numbers the bindings as it goes. We make the space the set, and work out the
//! binding from the register, so that module and pipeline agree without seeing each other.

use std::collections::{HashMap, HashSet};

use hlslsmith_hlsl::case::{Binding, Format, Pipeline, ResourceKind};
use rspirv::{
    binary::Assemble,
    dr::{Module, Operand},
    spirv::{Decoration, Op},
};

use super::container::{Class, Register, Registers};

/// `u0`, its counter, `t0` and `b0` are four descriptors.
fn binding(register: Register, is_counter: bool) -> Option<u32> {
    let place = match register.class {
        Class::Uav => is_counter.into(),
        Class::Srv => 2,
        Class::Cbv => 3,
    };
    register.number.checked_mul(4)?.checked_add(place)
}

pub(super) fn rebind(mut module: Module, registers: &Registers) -> Option<Module> {
    let (mut slots, mut named) = (HashMap::new(), HashSet::new());
    for name in &module.debug_names {
        if let [Operand::IdRef(id), Operand::LiteralString(name)] = &name.operands[..]
            && let Some(&register) = name.split('_').next().and_then(|name| registers.get(name))
        {
            // A counter has the name of its buffer, and is declared after it.
            let is_counter = !named.insert(name);
            slots.insert(*id, [register.space, binding(register, is_counter)?]);
        }
    }
    for annotation in module.annotations.iter_mut().filter(|a| a.class.opcode == Op::Decorate) {
        if let [Operand::IdRef(id), Operand::Decoration(decoration), Operand::LiteralBit32(value)] =
            &mut annotation.operands[..]
        {
            match decoration {
                Decoration::DescriptorSet => *value = slots.get(id)?[0],
                Decoration::Binding => *value = slots.get(id)?[1],
                _ => {}
            }
        }
    }
    // The stride of an array type is repeated for each buffer that has it. Drivers take that, and
    // spirv-val does not, so no module with two buffers could be run.
    let mut seen = HashSet::new();
    module.annotations.retain(|annotation| seen.insert(annotation.assemble()));
    Some(module)
}

/// The translator makes every SRV a texel buffer, and every UAV a storage buffer of words. Its
/// entry point has one name, whatever the source's.
pub(super) fn adapt(mut pipeline: Pipeline) -> Result<Pipeline, String> {
    use ResourceKind::*;
    pipeline.entry = "main".into();
    for resource in &mut pipeline.resources {
        let buffer = &mut resource.buffer;
        let lack = |what| format!("DXIL translator: `{}` cannot be bound, as {what}", buffer.name);
        let (class, kind) = match resource.kind {
            ConstantBuffer => (Class::Cbv, ConstantBuffer),
            Buffer | StructuredBuffer | ByteAddressBuffer => (Class::Srv, Buffer),
            RWBuffer if buffer.channels != 1 || buffer.format.size() != 4 => {
                return Err(lack("it is an RWBuffer whose elements are not single words"));
            }
            RWBuffer | RWStructuredBuffer | RWByteAddressBuffer => (Class::Uav, RWStructuredBuffer),
        };
        let Binding { register: number, space, counter, .. } = resource.binding;
        let slot = |is_counter| {
            binding(Register { class, space, number }, is_counter)
                .ok_or_else(|| lack("its register is too high"))
        };
        let counter = counter.filter(|_| class == Class::Uav).map(|_| slot(true)).transpose()?;
        resource.binding =
            Binding { set: space, binding: slot(false)?, counter, ..resource.binding };
        if class == Class::Srv && resource.kind != Buffer {
            if buffer.data.iter().any(|bytes| bytes.len() % 4 != 0) {
                return Err(lack("it ends in part of a word"));
            }
            (buffer.format, buffer.channels, buffer.stride) = (Format::UInt32, 1, None);
        }
        resource.kind = kind;
    }
    Ok(pipeline)
}
