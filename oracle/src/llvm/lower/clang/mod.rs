//! What clang's IR for HLSL has beyond LLVM's own: the intrinsics `llvm.dx.*` and `llvm.spv.*`, and
//! the globals that its back ends turn into buffers. Most intrinsics have one name and meaning in
//! both back ends.

mod binding;
mod buffer;
mod math;
#[cfg(test)]
mod tests;
mod threads;
mod tracing;

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots, layout};
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::Builtin;
pub use binding::{Implicit, global_in_buffer};

#[derive(Clone, Copy, PartialEq, Eq)]
enum BackEnd {
    DirectX,
    Spirv,
}

/// The name of an intrinsic without `llvm.dx.` or `llvm.spv.`.
fn split(stem: &str) -> Option<(BackEnd, &str)> {
    let of = |back_end, prefix| Some(back_end).zip(stem.strip_prefix(prefix));
    of(BackEnd::DirectX, "llvm.dx.").or_else(|| of(BackEnd::Spirv, "llvm.spv."))
}

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    let Some((back_end, name)) = split(it.stem()) else { return external(l, it) };
    let families = [binding::lower, buffer::lower, threads::lower, math::lower];
    families.iter().find_map(|family| family(l, it, back_end, name).transpose()).transpose()
}

/// The ordinary functions that clang declares and does not define.
fn external(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    Ok(Some(vec![match it.name {
        "__hlsl_wave_get_lane_index" => l.builtin(Builtin::SubgroupLocalInvocationId, 0),
        name if name.starts_with("_Z20__spirv_SpecConstant") => {
            let (id, width) = (it.literal(0)?, layout::width(it.ty())?);
            match l.pipeline.specialization.iter().find(|given| u64::from(given.id) == id) {
                Some(given) if width == 1 => l.constant((given.bits != 0).into(), 1),
                Some(given) => l.constant(given.bits, width),
                None => l.scalar(it.argument(1)?)?,
            }
        }
        name if name.starts_with("__cxa_") => {
            return Err(Fault::new(FaultKind::MissingFunction, "a shader has no C++ runtime"));
        }
        _ => return Ok(None),
    }]))
}
