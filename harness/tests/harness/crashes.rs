//! What is known of a crash, from real ones.

use std::process::Command;

use hlslsmith_harness::{
    compiler::{CompileFailure, CompileOptions, Compiler, Crash},
    toolchain::Options,
};

use crate::{
    compilers::WIDE_BOOL_MATRIX,
    project::{Project, compilation, compiler, open, options, source},
};

/// It must be the same with a precompiled header, which the second compile has, and in a new process.
fn crash(compiler: &Compiler, source: &str) -> Crash {
    let [first, warm, fresh] = [false, false, true].map(|fresh_process| {
        let compilation =
            compilation(compiler, source, &CompileOptions { fresh_process, ..Default::default() });
        let Some(CompileFailure::Crash(crash)) = compilation.failure else {
            panic!("{compilation:?}")
        };
        crash
    });
    assert_eq!([&first, &warm], [&fresh, &fresh]);
    fresh
}

fn nested(depth: usize) -> String {
    source("", &format!("Out[0] = {}1u;", "~".repeat(depth)))
}

#[test]
fn a_fatal_error_of_clang_has_its_pass_and_functions_that_are_not_exported() {
    let (clang, source) = (compiler("clang"), source("", WIDE_BOOL_MATRIX));
    let project =
        Project::with_wrapper("clang", &format!("exec '{}' \"$@\"", clang.path().display()));
    let found = crash(&clang, &source);
    assert_eq!(found.pass.as_deref(), Some("Legalizer"));
    assert!(found.message.starts_with("unable to legalize") && !found.message.contains("main"));
    assert_eq!(
        found.functions[..2],
        ["llvm::Legalizer::runOnMachineFunction", "llvm::MachineFunctionPass::runOnFunction"]
    );
    assert_eq!(crash(&open(&project.options("wrapped")), &source), found);
}

#[test]
fn a_signal_in_clang_has_the_function_that_it_came_from() {
    let found = crash(&compiler("clang"), "#pragma clang __debug crash\n");
    assert_eq!(
        (&*found.functions[0], found.is_stack_overflow),
        ("PragmaDebugHandler::HandlePragma", false)
    );
}

#[test]
fn a_signal_in_dxc_has_the_function_that_it_came_from() {
    let found = crash(&compiler("dxc"), &source("void main();", ""));
    assert_eq!(
        (&*found.message, &*found.functions[0]),
        ("SIGSEGV", "clang::spirv::SpirvEmitter::HandleTranslationUnit")
    );
}

#[test]
fn an_internal_error_that_dxc_catches_has_the_function_that_threw_it() {
    let dxc = compiler("dxc-dxil");
    let [base, array] = [
        ("struct A { uint f() { return 1; } }; struct B : A { uint x; }; RWStructuredBuffer<B> R;", "Out[0] = ((A)R[0]).f();"),
        ("struct S { uint a; }; ConstantBuffer<S> C[2];", "ConstantBuffer<S> d[2] = C; Out[0] = d[In[0]].a;"),
    ].map(|(declarations, body)| crash(&dxc, &source(declarations, body)));
    assert_eq!(base.message, array.message);
    assert_eq!(
        [&base.functions[0], &array.functions[0]],
        ["llvm::Type::getStructElementType", "CreateCBufferVariable"]
    );
}

#[test]
fn a_stack_overflow_has_the_functions_of_its_recursion() {
    for compiler in ["clang", "dxc"].map(compiler) {
        let found = crash(&compiler, &nested(200_000));
        assert!(found.is_stack_overflow && found.functions.is_sorted(), "{found:?}");
        assert!(
            found.functions.contains(&"clang::Parser::ParseCastExpression".into()),
            "{found:?}"
        );
        let deeper = nested(200_000).replace("= ~", "= (~").replace("1u;", "1u);");
        assert_eq!(crash(&compiler, &deeper), found);
    }
}

/// The one function of a library, and a program that passes for DXC and calls it to compile.
const USES_FREED_MEMORY: [&str; 2] = [
    "namespace fold { int first(int *operands) { delete[] operands; return *operands; } }",
    r#"#include <cstdio>
    namespace fold { int first(int *); }
    int lower() { return fold::first(new int[2]); }
    int main(int count, char **) {
      new int;
      return count == 2 ? std::puts("libdxcompiler.so: 1.9(dev;1-abc)") < 0 : lower();
    }"#,
];

#[test]
fn a_build_with_address_sanitizer_starts_and_its_report_is_a_crash_with_its_stack() {
    let project = Project::with_wrapper("dxc", r#"exec "${0%/*}/bin/dxc" "$@""#);
    project.write("lib/fold.cpp", USES_FREED_MEMORY[0]);
    project.write("bin/dxc.cpp", USES_FREED_MEMORY[1]);
    for arguments in [
        "-shared -fPIC lib/fold.cpp -o lib/libdxcompiler.so",
        "bin/dxc.cpp -o bin/dxc -Llib -ldxcompiler -Wl,-rpath,$ORIGIN/../lib",
    ] {
        let mut build = Command::new("c++");
        build.arg("-fsanitize=address").args(arguments.split(' ')).current_dir(&project.0);
        assert!(build.status().unwrap().success());
    }
    let in_tree = Options { dxc_dir: Some(project.0.path().into()), ..options("dxc") };
    for options in [in_tree, project.options("wrapped")] {
        let found = crash(&open(&options), &source("", ""));
        assert_eq!(found.message, "AddressSanitizer: heap-use-after-free");
        assert_eq!(found.functions, ["fold::first", "lower", "main"]);
    }
}
