//! Builds the library that turns clang into a fork server, for the crate to embed.

use std::{env, path::Path, process::Command};

const SOURCE: &str = "hook/fork_server.rs";

fn main() {
    println!("cargo::rerun-if-changed=hook");
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.args(["-Cpanic=abort", "-Copt-level=1", "-Cstrip=symbols"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("fork_server.so"));
    assert!(rustc.status().expect("cannot run rustc").success(), "cannot build {SOURCE}");
}
