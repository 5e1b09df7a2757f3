//! Finds the entry point, the size of its groups and the sizes of subgroup that it allows.

use super::Lowering;
use crate::llvm::dxil::metadata::{self, EntryPoint};
use crate::llvm::ir::FunctionId;
use crate::vm::fault::{Fault, Result};

pub fn find(l: &mut Lowering) -> Result<FunctionId> {
    let entry = match metadata::shader_model(l.module) {
        Some(("cs" | "lib", _)) => {
            let entry = metadata::entry_point(l.module, &l.pipeline.entry);
            entry
                .ok_or_else(|| Fault::malformed(format!("no entry point `{}`", l.pipeline.entry)))?
        }
        Some(_) => return Err(Fault::unsupported("a stage other than compute")),
        None => from_attributes(l)?,
    };
    let [x, y, z] = entry.group_size[..] else {
        return Err(Fault::malformed("the entry point has no group size"));
    };
    l.program.group_size = [x, y, z].map(|side| side.min(u32::MAX.into()) as u32);
    l.check_group_size()?;
    if let Some(&least) = entry.wave_size.first() {
        let sizes = [least, entry.wave_size.get(1).map_or(least, |&most| most.max(least))];
        if sizes.iter().any(|&size| !size.is_power_of_two() || size > 128) {
            return Err(Fault::malformed(format!("a wave size of {sizes:?}")));
        }
        l.program.subgroup_sizes = Some(sizes.map(|size| size as u32));
    }
    Ok(entry.function)
}

fn from_attributes(l: &Lowering) -> Result<EntryPoint> {
    let name = &l.pipeline.entry;
    let function = l.module.functions.iter().position(|function| function.name == *name);
    let function = function.ok_or_else(|| Fault::malformed(format!("no entry point `{name}`")))?;
    let attributes = &l.module.functions[function].attributes;
    if attributes.text("hlsl.shader").is_some_and(|stage| stage != "compute") {
        return Err(Fault::unsupported("a stage other than compute"));
    }
    let numbers = |key| {
        attributes.text(key).unwrap_or("").split(',').map_while(|it| it.parse().ok()).collect()
    };
    Ok(EntryPoint {
        function,
        group_size: numbers("hlsl.numthreads"),
        wave_size: numbers("hlsl.wavesize"),
    })
}
