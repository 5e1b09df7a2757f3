//! Findings as tests for the lit of llvm/offload-test-suite, which runs them on DirectX and Vulkan.

use std::fs;
use std::path::Path;

use hlslsmith_difftest::{TestCase, Verdict, front_end, shader};
use hlslsmith_harness::compiler::is_only_for_vulkan;
use hlslsmith_hlsl::case::{Case, Condition, Flags};
use hlslsmith_hlsl::feature::{Construct, Feature};

use super::disk::{Result, writing};
use super::{Finding, Folder, Status};

/// Every device that runs the suite has the shader models before this one.
const FIRST_OPTIONAL_MODEL: u8 = 6;

/// How the tuning flags begin that clang refuses as unknown.
const ONLY_FOR_DXC: [&str; 6] = [
    "-Gfa",
    "-Gfp",
    "-fspv-debug=vulkan",
    "-fspv-reduce-load-size",
    "-fspv-preserve-bindings",
    Flags::SPIRV_OPT_PASSES,
];

/// Leaves out the cases whose expected values may be wrong.
pub fn export(folder: &Folder, findings: &[Finding], target: &Path) -> Result<()> {
    fs::create_dir_all(target).map_err(writing(target))?;
    for finding in findings.iter().filter(|finding| finding.verdict != Verdict::OracleSuspect) {
        let mut case = exported(finding.with_configured_flags(folder.case(&finding.id)?));
        // lit counts a pass that was not expected as a failure.
        if finding.status == Status::Fixed {
            case.annotations.xfail.clear();
        }
        fs::write(target.join(format!("{}.test", finding.id)), case.to_test_file())
            .map_err(writing(target))?;
    }
    Ok(())
}

/// The case, so that it means the same on DirectX as on Vulkan, or says where it cannot run.
pub fn exported(mut case: Case) -> Case {
    let test = TestCase::of(case.clone());
    let mut on_directx = case.clone();
    on_directx.flags = case.flags.for_directx();
    if let Ok((_, checked)) = front_end(&on_directx) {
        on_directx.fit_strides(&checked);
    }
    let is_portable = !is_only_for_vulkan(&shader(&case))
        && (test.reference_run().is_none()
            || TestCase::of(on_directx.clone()).reference_run().is_some());
    if is_portable {
        case = Case { flags: case.flags, ..on_directx };
        fill_last_elements(&mut case);
    } else if let Ok((_, checked)) = front_end(&case) {
        case.fit_strides(&checked);
    }
    let needs = requirements(&case, &test.features);
    for line in needs.into_iter().chain((!is_portable).then(|| "Vulkan".into())) {
        let is_stated = |stated: &Condition| stated.conjuncts().any(|it| it == line);
        if !case.annotations.requires.iter().any(is_stated) {
            case.annotations.requires.push(Condition::parse(&line).expect("it is well formed"));
        }
    }
    let clang = Condition::parse("Clang").expect("it is one word");
    let is_only_for_dxc =
        case.flags.tuning().iter().any(|flag| ONLY_FOR_DXC.iter().any(|it| flag.starts_with(it)));
    if is_only_for_dxc && !case.annotations.unsupported.contains(&clang) {
        case.annotations.unsupported.push(clang);
    }
    case
}

/// DirectX has no part of an element: it rounds a buffer's length down.
fn fill_last_elements(case: &mut Case) {
    let bound = case.pipeline.resources.iter_mut().map(|resource| &mut resource.buffer);
    for buffer in bound.chain(case.expectation.results.iter_mut().map(|it| &mut it.expected)) {
        let Some(stride) = buffer.stride.filter(|&stride| stride > 0) else { continue };
        for bytes in &mut buffer.data {
            bytes.resize(bytes.len().next_multiple_of(stride as usize), 0);
        }
    }
}

/// The `REQUIRES` lines that follow from the profile and from atomics. The writer adds those of types.
fn requirements(case: &Case, features: &[Feature]) -> Vec<String> {
    let model = case.flags.minor_version().filter(|&minor| minor >= FIRST_OPTIONAL_MODEL);
    let has_wide = |is_it: fn(Construct) -> bool| {
        features
            .iter()
            .any(|it| is_it(it.construct) && it.element.is_some_and(|it| it.bits() == 64))
    };
    let has_atomics = has_wide(|construct| matches!(construct, Construct::Atomic(_)));
    let is_shared = has_wide(|construct| construct == Construct::Groupshared);
    let of_atomics =
        if is_shared { "Int64GroupSharedAtomics" } else { "(!Vulkan || VulkanInt64BufferAtomics)" };
    let model = model.map(|minor| format!("(Vulkan || SM_6_{minor})"));
    model.into_iter().chain(has_atomics.then(|| of_atomics.into())).collect()
}
