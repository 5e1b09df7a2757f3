//! The artifact of each stage, and the module after each pass.

use hlslsmith_harness::{
    artifact::{
        Artifact, Code, Snapshot,
        Stage::{self, *},
    },
    compiler::{Compilation, CompileFailure, CompileOptions, Compiler, Shader},
    worker::Warmth,
};
use hlslsmith_hlsl::case::Flags;
use rspirv::spirv::Op;

use crate::{
    compilers::WIDE_BOOL_MATRIX,
    project::{Project, compilation, compiler, open, outcome, source},
    stack::STACK,
};

const HELPER: &str = "static uint times8(uint x) { return x * 8u; }";
const SHORT_LOOP: &str = "for (uint i = 0; i < 3; ++i) Out[i] = times8(In[i]);";

fn compile(compiler: &Compiler, source: &str, stage: Stage) -> Compilation {
    compilation(compiler, source, &CompileOptions { stage: Some(stage), ..Default::default() })
}

/// Of each stage that compiles.
fn artifacts(compiler: &Compiler, source: &str, fresh_process: bool) -> Vec<Artifact> {
    let options = |&stage| CompileOptions { stage: Some(stage), fresh_process, time_limit: None };
    let compile = |options| compilation(compiler, source, &options).artifacts;
    compiler.stages().iter().map(options).flat_map(compile).collect()
}

fn stages_of(artifacts: &[Artifact]) -> Vec<Stage> {
    artifacts.iter().map(|artifact| artifact.stage).collect()
}

fn snapshots(compiler: &Compiler, source: &str) -> Vec<Snapshot> {
    compiler.pass_snapshots(&Shader { source, flags: &Flags::default(), entry: "main" }).unwrap()
}

fn text(code: &Code) -> &str {
    match code {
        Code::LlvmIr(text) => text,
        Code::Dxil(dxil) => &dxil.text,
        Code::Spirv(_) => panic!("not text"),
    }
}

/// The pass that first makes `has_changed` true, which it must not be at the start.
fn pass_that(snapshots: &[Snapshot], has_changed: impl Fn(&Code) -> bool) -> &str {
    assert!(snapshots[0].pass.is_empty() && !has_changed(&snapshots[0].code));
    assert!(
        snapshots.windows(2).all(|pair| pair[0].code != pair[1].code && !pair[1].pass.is_empty())
    );
    &snapshots.iter().find(|snapshot| has_changed(&snapshot.code)).unwrap().pass
}

fn wrapped(name: &str, keys: &str, script: &str) -> (Project, Compiler) {
    let real = compiler(name);
    let project = Project::new(&format!(
        "[compilers.wrapped]\nkind = '{}'\npath = 'wrapper'\n{keys}",
        real.kind()
    ));
    project.script("wrapper", &format!("real='{}'\n{script}", real.path().display()));
    let wrapped = open(&project.options("wrapped"));
    (project, wrapped)
}

#[test]
fn each_configuration_gives_its_stages_in_order_whether_warm_or_fresh() {
    let source = source(HELPER, SHORT_LOOP);
    for (name, stages, kinds) in [
        ("clang", &[FrontEnd, Optimiser, BackEnd][..], "IR IR SPIR-V"),
        ("clang-dxil", &[FrontEnd, Optimiser], "IR IR"),
        ("dxc", &[FrontEnd, Optimiser], "SPIR-V SPIR-V"),
        ("dxc-Od", &[FrontEnd, BackEnd], "SPIR-V SPIR-V"),
        ("dxc-dxil", &[FrontEnd, Optimiser], "DXIL DXIL"),
        ("glslang", &[BackEnd], "SPIR-V"),
        ("slang", &[BackEnd], "SPIR-V"),
    ] {
        let compiler = compiler(name);
        let all = artifacts(&compiler, &source, true);
        assert_eq!((compiler.stages(), &stages_of(&all)[..]), (stages, stages), "{name}");
        let kind = |code: &Code| match code {
            Code::LlvmIr(_) => "IR",
            Code::Dxil(_) => "DXIL",
            Code::Spirv(_) => "SPIR-V",
        };
        assert_eq!(Vec::from_iter(all.iter().map(|it| kind(&it.code))).join(" "), kinds);
        assert!(all.windows(2).all(|pair| pair[0].code != pair[1].code), "{name}");
        assert_eq!(outcome(&compiler, &source).unwrap(), all.last().unwrap().code, "{name}");
        assert_eq!(artifacts(&compiler, &source, false), all, "{name}");
    }
}

#[test]
fn the_stages_before_a_crash_give_their_artifacts() {
    let (clang, crashing) = (compiler("clang"), source("", WIDE_BOOL_MATRIX));
    assert!(matches!(outcome(&clang, &crashing), Err(CompileFailure::Crash(_))));
    assert_eq!(stages_of(&artifacts(&clang, &crashing, false)), [FrontEnd, Optimiser]);
    let absent = compile(&compiler("dxc-Od"), &crashing, Optimiser);
    assert!(matches!(absent.failure, Some(CompileFailure::Unsupported { .. })));
}

#[test]
fn all_of_clangs_stages_use_one_precompiled_header() {
    let (clang, source) = (compiler("clang"), source("", ""));
    artifacts(&clang, &source, false);
    for &stage in clang.stages() {
        let crashing = format!("{source}\n#pragma clang __debug crash\n");
        assert!(compile(&clang, &crashing, stage).log.contains("-include-pch"), "{stage}");
    }
}

#[test]
fn a_wrapper_script_gives_the_same_stages_and_passes() {
    let ((_project, wrapped), clang) =
        (wrapped("clang", "", r#"exec "$real" "$@""#), compiler("clang"));
    let source = source(HELPER, SHORT_LOOP);
    assert_eq!(artifacts(&wrapped, &source, false), artifacts(&clang, &source, false));
    assert_eq!(snapshots(&wrapped, &source), snapshots(&clang, &source));
    assert!(wrapped.verify_ir("nonsense").unwrap().is_some());
}

/// No package has the DirectX back end, so the SPIR-V one plays its part.
#[test]
fn a_back_end_for_directx_gives_its_container_and_its_text() {
    let script = r#"[ $1 = -print-targets ] && exec echo 'dxil - DirectX'
        case "$*" in *source.hlsl) exec "$real" "$@" -spirv;; *) exec "$real" "$@";; esac"#;
    let (_project, clang) = wrapped("clang", "target = 'dxil'", script);
    assert_eq!(clang.stages(), [FrontEnd, Optimiser, BackEnd]);
    let Ok(Code::Dxil(dxil)) = outcome(&clang, &source("", "Out[0] = 1;")) else {
        panic!("no DXIL")
    };
    assert!(
        dxil.text.contains("OpStore") && dxil.container.starts_with(&0x0723_0203_u32.to_le_bytes())
    );
}

#[test]
fn the_emitters_module_is_valid_only_as_one_that_is_yet_to_be_legalised() {
    let source =
        source("uint first(RWStructuredBuffer<uint> b) { return b[0]; }", "Out[0] = first(In);");
    let front_end = compile(&compiler("dxc"), &source, FrontEnd);
    let Ok(Code::Spirv(words)) = front_end.result() else { panic!("{front_end:?}") };
    let mut broken = words.clone();
    let load = words.iter().rposition(|&word| word == 4 << 16 | Op::Load as u32).unwrap();
    broken[load] = 4 << 16 | Op::FNegate as u32;
    for warmth in [Warmth::Warm, Warmth::Fresh] {
        assert!(STACK.validator.validate(words, warmth).unwrap().is_err());
        assert_eq!(STACK.validator.validate_before_legalisation(words, warmth).unwrap(), Ok(()));
        assert!(STACK.validator.validate_before_legalisation(&broken, warmth).unwrap().is_err());
    }
}

#[test]
fn llvms_parser_and_verifier_judge_ir() {
    let clang = compiler("clang");
    let verdict =
        |body| clang.verify_ir(&format!("define i32 @f(i32 %a) {{\n{body}\n}}\n")).unwrap();
    assert_eq!(verdict("ret i32 %a"), None);
    assert_eq!(verdict("ret i32 %b").unwrap(), "use of undefined value '%b'\n  ret i32 %b");
    let late = verdict("%b = add i32 %c, 1\n%c = add i32 %a, 1\nret i32 %b");
    assert_eq!(late.unwrap(), "Instruction does not dominate all uses!\n  %c = add i32 %a, 1");
}

#[test]
fn clangs_snapshots_are_whole_modules_and_show_the_pass_that_made_a_change() {
    for clang in ["clang", "clang-dxil"].map(compiler) {
        let source = source(HELPER, SHORT_LOOP);
        let snapshots = snapshots(&clang, &source);
        assert_eq!(pass_that(&snapshots, |code| text(code).contains(" = shl ")), "InstCombinePass");
        let all = artifacts(&clang, &source, false);
        assert_eq!(
            [&snapshots[0].code, &snapshots.last().unwrap().code],
            [&all[0].code, &all[1].code]
        );
        for Snapshot { pass, code } in &snapshots {
            assert_eq!(clang.verify_ir(text(code)).unwrap(), None, "{pass}");
        }
    }
}

#[test]
fn spirv_opts_snapshots_follow_the_recipe_of_the_build() {
    let source = source(HELPER, &format!("[unroll] {SHORT_LOOP}"));
    let lacks = |op| {
        move |code: &Code| {
            let Code::Spirv(words) = code else { panic!("not SPIR-V") };
            assert_eq!(
                STACK.validator.validate_before_legalisation(words, Warmth::Warm).unwrap(),
                Ok(())
            );
            rspirv::dr::load_words(words).unwrap().all_inst_iter().all(|it| it.class.opcode != op)
        }
    };
    let usual = snapshots(&compiler("dxc"), &source);
    assert_eq!(pass_that(&usual, lacks(Op::LoopMerge)), "loop-unroll");
    assert_eq!(pass_that(&usual, lacks(Op::FunctionCall)), "eliminate-dead-functions");
    let project = Project::new("[compilers.own]\nkind = 'dxc'\nflags = ['-Oconfig=--strip-debug']");
    let own = snapshots(&open(&project.options("own")), &source);
    assert_eq!(pass_that(&own, lacks(Op::Name)), "strip-debug");
}

#[test]
fn dxils_snapshots_start_at_its_lowering_and_have_their_resources() {
    let snapshots = snapshots(&compiler("dxc-dxil"), &source(HELPER, SHORT_LOOP));
    assert_eq!(pass_that(&snapshots, |code| text(code).contains(" = shl ")), "instcombine");
    assert_eq!(pass_that(&snapshots, |code| !text(code).contains(" = phi ")), "loop-unroll");
    for Snapshot { pass, code } in &snapshots {
        assert!(
            ["!dx.resources", "!dx.entryPoints"].iter().all(|it| text(code).contains(it)),
            "{pass}"
        );
    }
}

#[test]
fn there_are_no_snapshots_where_they_cannot_be_had() {
    assert_eq!(snapshots(&compiler("glslang"), &source("", "")), []);
    for name in ["dxc", "dxc-dxil", "clang"] {
        assert_eq!(snapshots(&compiler(name), &source("", "nowhere;")), []);
    }
}
