//! Each outcome, from the real compilers.

use std::time::Duration;

use hlslsmith_harness::{
    artifact::{Artifact, Code},
    compiler::{Compilation, CompileFailure, CompileOptions, Compiler, Kind, Shader},
};
use hlslsmith_hlsl::case::Flags;

use crate::project::{Project, compilation, compiler, open, outcome, outcome_with, source};

const COPY: &str = "Out[0] = In[0] + 1u;";
pub const WIDE_BOOL_MATRIX: &str = "uint4 v = uint4(In[0], In[1], In[2], In[3]);
    bool3x4 m = (bool3x4)uint3x4(v, v.yzwx, v.zwxy);
    Out[0] = m[In[4]][2] != m[In[5]][3];";
const RUN_TIME_LANE: &str = "uint3 v = In[0]; v[In[1]] = 7u; Out[0] = v.x + v.y * v.z;";

fn fresh() -> CompileOptions {
    CompileOptions { fresh_process: true, ..CompileOptions::default() }
}

fn impatient() -> CompileOptions {
    CompileOptions { time_limit: Some(Duration::from_millis(500)), ..CompileOptions::default() }
}

fn assert_works(compiler: &Compiler) {
    let outcome = outcome(compiler, &source("", COPY));
    assert!(matches!(&outcome, Ok(Code::Spirv(words)) if words[0] == 0x0723_0203), "{outcome:?}");
}

#[test]
fn every_kind_compiles_and_rejects() {
    for name in ["dxc", "dxc-Od", "dxc-202x", "clang", "clang-O1", "glslang", "slang"] {
        let compiler = compiler(name);
        assert!(compiler.version().starts_with(char::is_numeric), "{name}: {}", compiler.version());
        assert_works(&compiler);
        let outcome = outcome(&compiler, &source("", "Out[0] = nowhere;"));
        let names_cause =
            |message: &str| message.contains("nowhere") || message.contains("identifier");
        assert!(
            matches!(&outcome, Err(CompileFailure::Rejected { message }) if names_cause(message)),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_flag_that_a_compiler_lacks_is_unsupported() {
    let flags = Flags::new("cs_6_0", &["-fno-such-flag"]);
    for name in ["dxc", "clang", "glslang", "slang"] {
        let outcome =
            outcome_with(&compiler(name), &source("", COPY), &flags, &CompileOptions::default());
        assert!(
            matches!(&outcome, Err(CompileFailure::Unsupported { reason }) if reason.contains("-fno-such-flag")),
            "{outcome:?}"
        );
    }
}

#[test]
fn dxc_gives_the_module_that_it_found_invalid() {
    let body = "bool2x2 m = (bool2x2)In[0]; Out[0] = or(m, m)[0][1];";
    let Compilation { artifacts, failure, .. } =
        compilation(&compiler("dxc"), &source("", body), &CompileOptions::default());
    assert!(
        matches!(&failure, Some(CompileFailure::Invalid { message }) if message.ends_with("LogicalOr")),
        "{failure:?}"
    );
    assert!(matches!(artifacts[..], [Artifact { code: Code::Spirv(_), .. }]));
}

#[test]
fn dxc_goes_on_after_a_crash_and_a_hang() {
    let dxc = compiler("dxc");
    let Err(CompileFailure::Crash(crash)) = outcome(&dxc, &source("void main();", COPY)) else {
        panic!("no crash")
    };
    assert_eq!(crash.message, "SIGSEGV");
    assert_eq!(crash.functions[0], "clang::spirv::SpirvEmitter::HandleTranslationUnit");
    assert_works(&dxc);
    let endless = source("", "uint none[3][0] = { {}, {}, {} };");
    assert_eq!(
        outcome_with(&dxc, &endless, &Flags::default(), &impatient()),
        Err(CompileFailure::Hang { pass: None, function: None })
    );
    assert_works(&dxc);
}

#[test]
fn a_syntax_dump_from_dxc_is_a_rejection_without_addresses() {
    let message = "CStyleCastExpr 0x 'void' <ToVoid>".into();
    assert_eq!(
        outcome(&compiler("dxc"), &source("", "(void)In[0];")),
        Err(CompileFailure::Rejected { message })
    );
}

#[test]
fn clang_goes_on_after_a_hang() {
    let clang = compiler("clang");
    let doubling = "constexpr uint f(uint n) { return n == 0 ? 1 : f(n - 1) + f(n - 1); }";
    let endless = source(doubling, "uint vast[f(60)];");
    let flags = Flags::new("cs_6_0", &["-Xclang", "-fconstexpr-steps=2000000000"]);
    assert_eq!(
        outcome_with(&clang, &endless, &flags, &impatient()),
        Err(CompileFailure::Hang { pass: None, function: None })
    );
    assert_works(&clang);
}

#[test]
fn warm_and_plain_runs_give_the_same_bytes_and_crashes() {
    let bodies = [
        COPY,
        "float2x3 m = (float2x3)(float)In[0]; Out[0] = (uint)mul(transpose(m), float2(1, 2)).z;",
        "for (uint i = 0; i < In[0]; ++i) Out[i] = countbits(max(In[i], asuint((half)1 + 1.0f)));",
        WIDE_BOOL_MATRIX,
        RUN_TIME_LANE,
        "Out[0] = nowhere;",
        "uint size; Bytes.GetDimensions(size); Out[0] = size;",
        "Out[0] = (uint)Matrices[0][0][1];",
    ];
    let flag_sets =
        [Flags::default(), Flags::new("cs_6_2", &["-enable-16bit-types", "-O1", "-Zpr"])];
    for compiler in ["clang", "dxc", "slang"].map(compiler) {
        for (body, flags) in
            bodies.iter().flat_map(|body| flag_sets.iter().map(move |flags| (body, flags)))
        {
            let source = source(
                "ByteAddressBuffer Bytes : register(t2); StructuredBuffer<float2x3> Matrices : register(t3);",
                body,
            );
            let run = |options| outcome_with(&compiler, &source, flags, &options);
            assert_eq!(run(CompileOptions::default()), run(fresh()), "{}: {body}", compiler.name());
        }
    }
}

#[test]
fn the_warm_route_is_really_taken() {
    let (clang, source) = (compiler("clang"), source("", RUN_TIME_LANE));
    let shader = Shader { source: &source, flags: &Flags::default(), entry: "main" };
    // A crash prints the command line, and a frame for each library on the stack.
    let log = |options| clang.compile(&shader, &options).unwrap().log;
    let [_, warm, plain] = [CompileOptions::default(), CompileOptions::default(), fresh()].map(log);
    for mark in ["-include-pch", "fork_server.so"] {
        assert!(warm.contains(mark) && !plain.contains(mark), "{mark}\n{warm}\n{plain}");
    }
}

#[test]
fn the_command_in_a_report_gives_the_same_module() {
    let glslang = compiler("glslang");
    let source = source("", "Out[0] = VALUE;");
    let flags = Flags::new("cs_6_0", &["-DVALUE=(1 + 2)"]);
    let command = glslang.command_line(&Shader { source: &source, flags: &flags, entry: "main" });
    let script = format!("PATH={}\n{command}", glslang.path().with_file_name("").display());
    let project = Project::with_wrapper("glslang", &script);
    let by_hand = open(&project.options("wrapped"));
    let module = outcome_with(&glslang, &source, &flags, &CompileOptions::default());
    assert!(matches!(module, Ok(Code::Spirv(_))));
    assert_eq!(outcome(&by_hand, &source), module);
}

#[test]
fn a_wrapper_script_is_run_as_it_is() {
    let clang = compiler("clang");
    let project =
        Project::with_wrapper("clang", &format!("exec '{}' \"$@\"", clang.path().display()));
    let wrapped = open(&project.options("wrapped"));
    assert_eq!(wrapped.version(), clang.version());
    assert_ne!(wrapped.identity(), clang.identity());
    assert_eq!(outcome(&wrapped, &source("", COPY)), outcome(&clang, &source("", COPY)));
}

#[test]
fn faults_of_a_wrapper_are_outcomes() {
    let run = |script| {
        let project =
            Project::new("[compilers.wrapped]\nkind = 'dxc'\npath = 'wrapper'\ntime_limit = '1s'");
        project.script("wrapper", script);
        outcome_with(&open(&project.options("wrapped")), "", &Flags::default(), &impatient())
    };
    assert!(
        matches!(run("kill -SEGV $$"), Err(CompileFailure::Crash(crash)) if crash.message == "SIGSEGV")
    );
    assert!(
        matches!(run("exit 0"), Err(CompileFailure::Crash(crash)) if crash.message.starts_with("no module"))
    );
    assert_eq!(
        run("[ $1 = --version ] || while :; do :; done"),
        Err(CompileFailure::Hang { pass: None, function: None })
    );
    assert!(matches!(run("printf odd > output.bin"), Err(CompileFailure::Invalid { .. })));
}

#[test]
fn a_wrapper_that_cannot_start_its_compiler_is_an_error_and_no_outcome() {
    let project = Project::with_wrapper("dxc", "exec ./gone \"$@\"");
    let shader = Shader { source: "", flags: &Flags::default(), entry: "main" };
    let error = open(&project.options("wrapped")).compile(&shader, &fresh()).unwrap_err();
    assert!(error.to_string().contains("gone"), "{error}");
}

#[test]
fn a_slow_build_gets_a_longer_time_limit() {
    let limit = |work| {
        let script = format!("[ -f source.hlsl ] || exit; {work} printf word > output.bin");
        open(&Project::with_wrapper("dxc", &script).options("wrapped")).time_limit()
    };
    assert_eq!(limit(""), Duration::from_secs(10));
    let one_second_of_cpu = "(ulimit -t 1; while :; do :; done);";
    assert!(limit(one_second_of_cpu) > Duration::from_secs(60));
}

#[test]
fn a_rebuild_is_noticed_and_changes_the_identity() {
    let project = Project::with_wrapper("dxc", "exit 1");
    let before = open(&project.options("wrapped"));
    assert!(!before.changed_on_disk());
    project.script("wrapper", "exit 12");
    assert!(before.changed_on_disk());
    assert_ne!(open(&project.options("wrapped")).identity(), before.identity());
}

#[test]
fn a_kind_keeps_its_stored_forms() {
    for (place, name) in [(0, "dxc"), (1, "clang"), (2, "glslang"), (3, "slang")] {
        let kind: Kind = name.parse().unwrap();
        assert_eq!(postcard::to_stdvec(&kind).unwrap(), [place]);
        assert_eq!(serde_json::to_value(kind).unwrap(), name);
    }
}

#[test]
fn every_kind_says_where_its_error_is() {
    let source = source("", "Out[0] = nowhere;");
    for kind in Kind::all() {
        let log = compilation(&compiler(kind.name()), &source, &CompileOptions::default()).log;
        assert_eq!(kind.error_offsets(&source, &log), [source.find("nowhere").unwrap()], "{log}");
    }
}
