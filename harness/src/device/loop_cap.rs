//! Finds out whether a device silently stops long loops, by running one.

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};
use rspirv::{binary::Assemble, dr, spirv::*};

use super::{Device, DispatchResult};
use crate::{
    process::Error,
    spirv::{BoundModule, ValidModule},
};

/// Either takes some milliseconds.
const STEPS_IN_SOFTWARE: u32 = 1 << 22;
const STEPS_ON_HARDWARE: u32 = 1 << 17;

/// How often the loop went round again, if it stopped too soon. Its first step is not a repeat.
pub(super) fn probe(device: &Device) -> Result<Option<u64>, Error> {
    let steps = if device.is_hardware() { STEPS_ON_HARDWARE } else { STEPS_IN_SOFTWARE };
    let buffer = Buffer::of_words("Steps", Format::UInt32, &[steps]);
    let (kind, binding) = (ResourceKind::RWStructuredBuffer, Binding::slot(0));
    let pipeline = Pipeline::new(vec![Resource { kind, binding, buffer }]);
    let module = ValidModule::already_validated(counting_loop().expect("the probe is well formed"));
    let mut module = BoundModule::new(&module.expect("the probe is valid"), &pipeline)
        .expect("the probe fits its pipeline");
    // It ends by construction, and its one access is at a fixed place.
    let _ = module.run_on_cpu(|_, _| Ok::<(), ()>(()));
    match device.run(&module, device.run_options())? {
        DispatchResult::Ran(outputs) => {
            let taken = outputs.resources[0].data[0].first_chunk().map(|&b| u32::from_le_bytes(b));
            Ok(taken.filter(|&taken| taken < steps).map(|taken| taken.saturating_sub(1).into()))
        }
        // A retired device runs no loops at all.
        _ if device.retirement().is_some() => Ok(None),
        result => {
            let cause = format!("it cannot run a simple loop: {result:?}");
            Err(Error::Start { what: format!("device {}", device.name()), cause })
        }
    }
}

/// ```hlsl
/// uint limit = Steps[0], count = 0, state = 1;
/// do { count += 1; state *= limit + 1; } while (count < limit && state != 0);
/// Steps[0] = count;
/// ```
/// The limit is even, so the state never becomes zero, but no optimiser can know that.
fn counting_loop() -> Result<Vec<u32>, dr::Error> {
    let mut b = dr::Builder::new();
    b.set_version(1, 3);
    b.capability(Capability::Shader);
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, bool, uint) = (b.type_void(), b.type_bool(), b.type_int(32, 0));
    let (zero, one) = (b.constant_bit32(uint, 0), b.constant_bit32(uint, 1));
    let (buffer, uint_pointer) = declare_buffer(&mut b, uint);
    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.entry_point(ExecutionModel::GLCompute, main, "main", []);
    b.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
    let [body, exit, next_count, next_state] = [(); 4].map(|()| b.id());

    let start = b.begin_block(None)?;
    let slot = b.access_chain(uint_pointer, None, buffer, [zero])?;
    let limit = b.load(uint, None, slot, None, [])?;
    let factor = b.i_add(uint, None, limit, one)?;
    b.branch(body)?;

    b.begin_block(Some(body))?;
    let count = b.phi(uint, None, [(zero, start), (next_count, body)])?;
    let state = b.phi(uint, None, [(one, start), (next_state, body)])?;
    b.i_add(uint, Some(next_count), count, one)?;
    b.i_mul(uint, Some(next_state), state, factor)?;
    let below = b.u_less_than(bool, None, next_count, limit)?;
    let alive = b.i_not_equal(bool, None, next_state, zero)?;
    let again = b.logical_and(bool, None, below, alive)?;
    b.loop_merge(exit, body, LoopControl::NONE, [])?;
    b.branch_conditional(again, body, exit, [])?;

    b.begin_block(Some(exit))?;
    b.store(slot, next_count, None, [])?;
    b.ret()?;
    b.end_function()?;
    Ok(b.module().assemble())
}

/// Gives the variable, and the type of a pointer to its one member.
fn declare_buffer(b: &mut dr::Builder, uint: Word) -> (Word, Word) {
    let (class, zero) = (StorageClass::StorageBuffer, || [dr::Operand::LiteralBit32(0)]);
    let block = b.type_struct([uint]);
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, zero());
    let pointer = b.type_pointer(None, class, block);
    let buffer = b.variable(pointer, None, class, None);
    b.decorate(buffer, Decoration::DescriptorSet, zero());
    b.decorate(buffer, Decoration::Binding, zero());
    (buffer, b.type_pointer(None, class, uint))
}
