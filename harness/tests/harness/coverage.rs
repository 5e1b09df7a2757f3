//! Breakpoints in the real compilers.

use std::collections::HashSet;

use hlslsmith_harness::compiler::{Compilation, CompileFailure, CompileOptions};

use crate::{
    compilers::WIDE_BOOL_MATRIX,
    project::{Project, compilation, compiler, open, source},
};

const LOOP: &str = "for (uint i = 0; i < In[0]; i++) Out[i] = In[i] * 3;";
const SWITCH: &str = "switch (In[0]) { case 1: Out[0] = 5; break; case 7: Out[1] = 2; }";

/// Of a build, only one tracer can be alive in a process, so each has one test.
fn is_covered([spirv, dxil]: [&str; 2], crashing: &str, optimiser: &str) {
    let [mut for_dxil, mut compiler] = [dxil, spirv].map(compiler);
    for each in [&mut for_dxil, &mut compiler] {
        each.cover(HashSet::new()).unwrap();
    }
    let compile = |source: &str, fresh_process| {
        compilation(&compiler, source, &CompileOptions { fresh_process, ..Default::default() })
    };
    for source in [source("", LOOP), source("", SWITCH), crashing.into()] {
        let (traced, plain) = (compile(&source, false), compile(&source, true));
        assert_eq!((&traced.artifacts, &traced.failure), (&plain.artifacts, &plain.failure));
        assert!(!traced.reach.new.is_empty() && plain.reach.traps == 0, "{source}");
    }
    let Compilation { failure, .. } = compile(crashing, false);
    assert!(matches!(failure, Some(CompileFailure::Crash(_))), "{failure:?}");
    // Hash tables of addresses take other paths at times.
    let again = [(); 3].map(|()| compile(&source("", LOOP), false).reach.traps);
    assert!(again[2] < 500, "{again:?}");

    // A worker that a breakpoint killed would be stood in for, and leave no trace of the optimiser.
    compilation(&for_dxil, &source("", LOOP), &CompileOptions::default());
    let tracer = compiler.tracer().unwrap();
    let summary = tracer.summarise(&tracer.bitmap());
    assert_eq!(summary.total.blocks_reached, tracer.blocks_reached());
    assert!(summary.components[optimiser].functions_reached > 10);
    let parser = summary.components["clang::Parser"];
    assert!((1..parser.blocks).contains(&parser.blocks_reached), "{parser:?}");
    assert!(summary.never_reached.values().flatten().any(|name| name.contains("RootSignature")));
}

#[test]
fn dxc_gives_the_same_bytes_and_crashes_with_breakpoints_and_pays_for_each_once() {
    is_covered(
        ["dxc", "dxc-dxil"],
        &source("", &format!("Out[0] = {}1u;", "~".repeat(100_000))),
        "llvm::InstCombiner",
    );
}

#[test]
fn clang_gives_the_same_bytes_and_crashes_with_breakpoints_and_pays_for_each_once() {
    is_covered(["clang", "clang-dxil"], &source("", WIDE_BOOL_MATRIX), "llvm::InstCombinerImpl");
}

#[test]
fn a_wrapper_script_cannot_be_covered() {
    let project = Project::with_wrapper(
        "clang",
        &format!("exec '{}' \"$@\"", compiler("clang").path().display()),
    );
    let refusal = open(&project.options("wrapped")).cover(HashSet::new()).unwrap_err();
    assert_eq!(refusal.to_string(), "it is a wrapper script");
}
