//! Whether a compiler has put its module's entry point and resources where the source says.

use std::collections::HashSet;

use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::spirv::{ShaderResource, ValidModule};
use hlslsmith_hlsl::case::{Binding, Case, Pipeline};
use hlslsmith_hlsl::typed::Checked;

use crate::test_case::front_end;

/// What is out of place. Where the source leaves a binding open, a misfit is the pipeline's.
pub(crate) fn fault(compiler: &Compiler, case: &Case, module: &ValidModule) -> Option<String> {
    if case.is_compile_only() {
        return None;
    }
    let (reflection, entry) = (module.reflection(), &case.pipeline.entry);
    let has_entry = reflection.entry_points.iter().any(|it| it.name == *entry);
    let stray = |bindings: Vec<Binding>| {
        reflection.resources.iter().find(|resource| !bindings.iter().any(|it| holds(it, resource)))
    };
    if has_entry && stray(case.pipeline.resources.iter().map(|it| it.binding).collect()).is_none() {
        return None;
    }
    let flags = || case.flags.arguments.iter().chain(compiler.flags());
    let (_, checked) =
        front_end(case).ok().filter(|_| !flags().any(|flag| moves_names_or_bindings(flag)))?;
    if !has_entry {
        return checked
            .entry_point(entry)
            .map(|_| format!("the module has no compute entry point `{entry}`"));
    }
    let bindings = checked.resources.iter().filter_map(|it| it.binding).collect();
    let ShaderResource { set, binding, .. } =
        stray(bindings).filter(|_| are_all_written(&checked))?;
    Some(format!(
        "the module uses set {set}, binding {binding}, which the source gives to no resource"
    ))
}

/// Whether the source gives each resource a register, and the pipeline binds that register.
pub(crate) fn are_registers_given(case: &Case) -> bool {
    let is_bound = |written: Binding| {
        let mut bound = case.pipeline.resources.iter().map(|it| it.binding);
        bound.any(|it| (it.register, it.space) == (written.register, written.space))
    };
    front_end(case).is_ok_and(|(_, checked)| {
        checked.resources.iter().all(|it| it.has_register && it.binding.is_some_and(is_bound))
    })
}

pub(crate) fn are_aliased(pipeline: &Pipeline) -> bool {
    let mut seen = HashSet::new();
    !pipeline.resources.iter().all(|it| seen.insert((it.binding.set, it.binding.binding)))
}

/// DirectX allows it if the entry point uses only one of them, and its code does not say which.
pub(crate) fn share_a_register(pipeline: &Pipeline) -> bool {
    let mut seen = HashSet::new();
    !pipeline.resources.iter().all(|it| {
        let first = u64::from(it.binding.register);
        (first..first + it.buffer.data.len() as u64)
            .all(|register| seen.insert((it.kind.register_class(), it.binding.space, register)))
    })
}

fn are_all_written(checked: &Checked) -> bool {
    checked.resources.iter().all(|it| it.is_bound_explicitly || it.binding.is_none())
}

fn holds(binding: &Binding, resource: &ShaderResource) -> bool {
    binding.set == resource.set
        && [Some(binding.binding), binding.counter].contains(&Some(resource.binding))
}

pub(crate) fn moves_names_or_bindings(flag: &str) -> bool {
    flag.starts_with('-')
        && ["shift", "bind", "flatten", "entrypoint"].iter().any(|word| flag.contains(word))
}
