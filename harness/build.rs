//! Builds the libraries that are loaded into compilers, for the crate to embed.

use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=hook");
    ["fork_server", "exceptions", "breakpoints"].into_iter().for_each(build);
}

fn build(hook: &str) {
    let source = format!("hook/{hook}.rs");
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([&source, "--edition=2024", "--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.args(["-Cpanic=abort", "-Copt-level=2", "-Cstrip=symbols"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join(format!("{hook}.so")));
    assert!(rustc.status().expect("cannot run rustc").success(), "cannot build {source}");
}
