//! Toolchains and shaders for the tests of the compilers.

use std::{fmt::Debug, fs, os::unix::fs::PermissionsExt, path::PathBuf};

use hlslsmith_harness::{
    artifact::Code,
    compiler::{Compilation, CompileFailure, CompileOptions, Compiler, Shader, Target},
    device,
    spirv::BoundModule,
    toolchain::{Options, Toolchain},
    translator::{Translation, Translator},
    worker::Warmth,
};
use hlslsmith_hlsl::case::{Binding, Buffer, Flags, Format, Pipeline, Resource, ResourceKind};
use tempfile::TempDir;

pub fn options(compiler: &str) -> Options {
    Options { worker: crate::WORKER.into(), compilers: vec![compiler.into()], ..Options::default() }
}

pub fn open(options: &Options) -> Compiler {
    Toolchain::open_compilers(options).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

/// Some tests need the bugs of the installed DXC, so none on `PATH` takes its place.
pub fn compiler(name: &str) -> Compiler {
    open(&Options { dxc_dir: hlslsmith_harness::installed("dxc"), ..options(name) })
}

/// A shader that reads `In` and writes `Out`.
pub fn source(declarations: &str, body: &str) -> String {
    format!(
        "RWStructuredBuffer<uint> In : register(u0);\nRWStructuredBuffer<uint> Out : register(u1);\n\
        {declarations}\n[numthreads(1, 1, 1)]\nvoid main() {{\n{body}\n}}\n"
    )
}

pub type Compiled = Result<Code, CompileFailure>;

pub fn compilation(compiler: &Compiler, source: &str, options: &CompileOptions) -> Compilation {
    compiler.compile(&Shader { source, flags: &Flags::default(), entry: "main" }, options).unwrap()
}

pub fn outcome_with(
    compiler: &Compiler,
    source: &str,
    flags: &Flags,
    options: &CompileOptions,
) -> Compiled {
    let compilation = compiler.compile(&Shader { source, flags, entry: "main" }, options).unwrap();
    compilation.result().cloned().map_err(Clone::clone)
}

pub fn outcome(compiler: &Compiler, source: &str) -> Compiled {
    outcome_with(compiler, source, &Flags::default(), &CompileOptions::default())
}

/// Compiles `source`, runs it on the first device, and gives the words of `Out`.
pub fn run(
    toolchain: &Toolchain,
    compiler: &Compiler,
    source: &str,
    flags: &Flags,
    inputs: &[u32],
    outputs: usize,
) -> Vec<u32> {
    let fail = |cause: &dyn Debug| -> ! { panic!("{}: {cause:?}\n{source}", compiler.name()) };
    let outcome = outcome_with(compiler, source, flags, &CompileOptions::default());
    let words = &match outcome {
        Ok(Code::Spirv(words)) => words,
        Ok(Code::Dxil(dxil)) => {
            match toolchain.translator.as_ref().unwrap().translate(&dxil).unwrap() {
                Translation::Module(words) => words,
                failure => fail(&failure),
            }
        }
        _ => fail(&outcome),
    };
    let module =
        toolchain.validator.validate(words, Warmth::Warm).unwrap().unwrap_or_else(|e| fail(&e));
    let resource = |slot, words: &[u32]| Resource {
        kind: ResourceKind::RWStructuredBuffer,
        binding: Binding::slot(slot),
        buffer: Buffer::of_words(format!("u{slot}"), Format::UInt32, words),
    };
    let mut pipeline = Pipeline::new(vec![resource(0, inputs), resource(1, &vec![0; outputs])]);
    if compiler.target() == Target::Dxil {
        pipeline = Translator::pipeline(&pipeline).unwrap();
    }
    let module = BoundModule::new(&module, &pipeline).unwrap_or_else(|mismatch| fail(&mismatch));
    let outcome = toolchain.devices[0].run(&module, Default::default()).unwrap();
    let device::DispatchResult::Ran(contents) = &outcome else { fail(&outcome) };
    contents.resources[1].data[0].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// A user's folder, with a config file and whatever that names.
pub struct Project(pub TempDir);

impl Project {
    pub fn new(config: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("hlslsmith.toml", config);
        project
    }

    /// With a compiler called `wrapped`, which is a shell script.
    pub fn with_wrapper(kind: &str, script: &str) -> Self {
        let project = Self::new(&format!("[compilers.wrapped]\nkind = '{kind}'\npath = 'wrapper'"));
        project.script("wrapper", script);
        project
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Copied into place by another process: a file that this one had open for writing could be
    /// held by another test's fork, and then could not be run.
    pub fn script(&self, name: &str, script: &str) {
        let text = self.write(&format!("{name}.txt"), &format!("#!/bin/sh\n{script}\n"));
        let path = self.0.path().join(name);
        assert!(std::process::Command::new("cp").args([&text, &path]).status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn options(&self, compiler: &str) -> Options {
        Options { config: Some(self.0.path().join("hlslsmith.toml")), ..options(compiler) }
    }
}
