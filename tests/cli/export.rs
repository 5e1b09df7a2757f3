//! Exported tests and the corpus mean the same on DirectX as on Vulkan, or say where they cannot run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hlslsmith_difftest::{Effort, Runner};
use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::toolchain;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::store::exported;
use regex::Regex;

use crate::support::*;

fn cases_in(folder: &Path) -> BTreeMap<String, Case> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        (
            path.display().to_string(),
            Case::from_test_file(&fs::read_to_string(&path).unwrap()).unwrap(),
        )
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "test")).map(read).collect()
}

fn runs_on(case: &Case, features: [&str; 2]) -> bool {
    let others = ["DXC", "Clang", "DirectX", "Vulkan"];
    case.annotations.excludes(|it| features.contains(&it) || !others.contains(&it)).is_none()
}

/// The strides are DXC's own, from its listing of the DXIL. Gives how many were compared.
fn assert_portable(cases: &BTreeMap<String, Case>) -> usize {
    let runner = Runner::open(&toolchain::Options {
        worker: env!("CARGO_BIN_EXE_hlslsmith").into(),
        config: None,
        llvm_build: None,
        dxc_dir: Some(installed("dxc")),
        compilers: vec!["dxc-dxil".into()],
        devices: vec!["cpu".into()],
    })
    .unwrap();
    let sizes =
        Regex::new(r"(?s); Resource bind info for (\w+).*?\$Element;\s*; Offset: +0 Size: +(\d+)")
            .unwrap();
    let mut compared = 0;
    for (name, case) in cases {
        if case.flags.has("-fvk-use-scalar-layout") || case.flags.has("-fvk-use-gl-layout") {
            assert!(
                !runs_on(case, ["DXC", "DirectX"]) && !runs_on(case, ["Clang", "Vulkan"]),
                "{name}"
            );
        }
        assert!(runs_on(case, ["DXC", "Vulkan"]), "{name}");
        if !runs_on(case, ["DXC", "DirectX"]) || !case.source.contains("StructuredBuffer") {
            continue;
        }
        let trial = runner.compile(&runner.toolchain.compilers[0], case, Effort::Quick).unwrap();
        let Some(Code::Dxil(dxil)) = trial.code() else { continue };
        for (_, [resource, size]) in sizes.captures_iter(&dxil.text).map(|it| it.extract()) {
            let mut buffers = case.pipeline.resources.iter().map(|it| &it.buffer);
            let Some(buffer) = buffers.find(|it| it.name == resource) else { continue };
            let stride = buffer.stride.unwrap_or(buffer.format.size() as u32 * buffer.channels);
            assert_eq!(stride.to_string(), size, "{resource} in {name}");
            assert!(
                buffer.data.iter().all(|it| it.len() % stride as usize == 0),
                "{resource} in {name}"
            );
            compared += 1;
        }
    }
    compared
}

#[test]
fn every_case_of_the_corpus_is_as_it_would_be_exported() {
    let cases = cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus"));
    for (name, case) in &cases {
        assert_eq!(
            Case::from_test_file(&exported(case.clone()).to_test_file()).unwrap(),
            *case,
            "{name}"
        );
    }
    assert!(assert_portable(&cases) > cases.len());
}

#[test]
fn every_exported_test_has_the_strides_and_guards_that_its_shader_needs() {
    let project = Project::new();
    let corpus = cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus"));
    let has_layout = |case: &&Case| {
        case.pipeline.resources.iter().any(|it| it.buffer.stride.is_some_and(|stride| stride != 4))
            || case
                .flags
                .arguments
                .iter()
                .any(|flag| flag.starts_with("-fvk-") && flag != "-fvk-use-dx-layout")
    };
    project.old_folder("old");
    let guards = Regex::new("# (REQUIRES|UNSUPPORTED).*\n").unwrap();
    let mut count = 0;
    // As the reducer of release 0.2 could leave them.
    for mut case in corpus.values().filter(has_layout).cloned() {
        case.annotations = Default::default();
        case.pipeline
            .resources
            .iter_mut()
            .for_each(|it| it.buffer.stride = it.buffer.stride.map(|_| 52));
        let id = format!("case{count}");
        project.copy_finding("old", MISCOMPILE, "out", &id);
        project.write(
            &format!("out/bugs/{id}/case.test"),
            &*guards.replace_all(&case.to_test_file(), ""),
        );
        count += 1;
    }
    project.run("findings out --export lit").exits(0);
    let cases = cases_in(&project.path("lit"));
    assert!(cases.len() == count && assert_portable(&cases) >= 2, "{count}");
}

#[test]
fn values_that_hold_only_in_vulkans_own_layout_say_so() {
    let project = Project::new();
    let source = "RWByteAddressBuffer Out : register(u0);\n\
        [numthreads(1, 1, 1)] void main() { Out.Store<uint2x2>(0, uint2x2(1, 2, 3, 4)); }";
    for (flags, is_portable) in
        [(&[][..], true), (&["-fspv-use-legacy-buffer-matrix-order"], false)]
    {
        let mut case = Case::from_test_file(
            &project.old_folder("old").read(&format!("old/bugs/{MISCOMPILE}/case.test")),
        )
        .unwrap();
        case.pipeline.resources.truncate(1);
        let out = &mut case.pipeline.resources[0];
        (out.kind, out.buffer.data) =
            (hlslsmith_hlsl::case::ResourceKind::RWByteAddressBuffer, vec![vec![0; 16]]);
        let case =
            Case::new(source, hlslsmith_hlsl::case::Flags::new("cs_6_2", flags), case.pipeline);
        let test = hlslsmith_difftest::TestCase::of(case);
        assert!(test.reference_run().is_some(), "{:?}", test.reference);
        let case = Case::from_test_file(&exported(test.case).to_test_file()).unwrap();
        assert_eq!(
            [["DXC", "DirectX"], ["Clang", "Vulkan"]].map(|it| runs_on(&case, it)),
            [is_portable; 2]
        );
    }
}
