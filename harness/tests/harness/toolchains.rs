//! Finding compilers and devices, and the config file.

use std::time::Duration;

use hlslsmith_harness::{
    artifact::Code,
    compiler::{CompileOptions, Kind, Shader},
    toolchain::{Options, Toolchain},
};
use hlslsmith_hlsl::case::Flags;

use crate::project::{Project, compiler, open, options, outcome, source};

fn refusal(options: &Options) -> String {
    Toolchain::open(options).err().expect("it was accepted").to_string()
}

#[test]
fn the_defaults_are_dxc_and_clang_for_both_targets_and_the_installed_devices() {
    let toolchain = Toolchain::open(&Options { compilers: Vec::new(), ..options("") }).unwrap();
    let compilers: Vec<_> = toolchain.compilers.iter().map(|compiler| compiler.name()).collect();
    assert_eq!(compilers, ["dxc", "dxc-dxil", "clang", "clang-dxil"]);
    assert_eq!(toolchain.devices[0].name(), "lavapipe");
}

#[test]
fn names_narrow_the_choice_and_cpu_needs_no_device() {
    let devices = |names: &[&str]| {
        let devices = names.iter().map(|&name| name.into()).collect();
        Toolchain::open_devices(&Options { devices, ..options("dxc") }).unwrap().len()
    };
    assert_eq!(devices(&["cpu"]), 0);
    assert_eq!(devices(&["lavapipe", "cpu", "lavapipe"]), 1);
}

#[test]
fn the_inventory_says_what_is_missing_and_what_to_distrust() {
    let entries = Toolchain::inventory(&options("dxc")).unwrap();
    let state = |name| &entries.iter().find(|entry| entry.name == name).unwrap().state;
    assert!(state("clang").as_ref().unwrap().notes.concat().contains("stand-in"));
    assert!(state("clang-dxil").as_ref().unwrap().notes.concat().contains("no DirectX back end"));
    assert!(state("lavapipe").as_ref().unwrap().version.contains("26.2"));
    assert!(entries.iter().all(|entry| entry.state.is_ok() || !entry.required), "{entries:#?}");
}

#[test]
fn a_config_adds_compilers_and_devices() {
    let lavapipe = Options { devices: vec!["lavapipe".into()], ..options("dxc") };
    let icd = Toolchain::open_devices(&lavapipe).unwrap()[0].spec().icd.clone().unwrap();
    let project = Project::new(
        "\u{feff}version = 1\r\n[time_limits]\r\ncompile = '3s'\r\ndispatch = '1m'\r\n\
        [compilers.small]\r\nkind = 'clang'\r\nflags = ['-O1']\r\ndefault = true\r\n\
        [devices.mine]\r\nicd = 'drivers/icd.json'\r\nhardware = true\r\n",
    );
    project.write("drivers/icd.json", &std::fs::read_to_string(icd).unwrap());
    let options =
        Options { compilers: Vec::new(), devices: vec!["mine".into()], ..project.options("") };
    let Toolchain { compilers, devices, .. } = Toolchain::open(&options).unwrap();
    let [_, _, clang, _, small] = &compilers[..] else { panic!("not five compilers") };
    assert_eq!(
        (small.name(), small.kind(), small.flags()),
        ("small", Kind::Clang, &["-O1".into()][..])
    );
    assert_eq!((small.identity(), small.time_limit()), (clang.identity(), Duration::from_secs(3)));
    assert!(devices[0].is_hardware());
    assert_eq!(devices[0].run_options().time_limit, Duration::from_secs(60));
}

#[test]
fn each_mistake_in_a_config_is_named() {
    let not_clang = format!(
        "[compilers.clang]\nkind = 'clang'\npath = '{}'",
        compiler("glslang").path().display()
    );
    for (config, message) in [
        ("version = 2\nnew_key = 1", "format version 2"),
        ("[compiler.a]\nkind = 'dxc'", "unknown field `compiler`"),
        ("[compilers.a]\nkind = 'dxc'\nflag = []", "unknown field `flag`"),
        ("[compilers.a]\nkind = 'fxc'", "unknown variant `fxc`"),
        ("[compilers.a]\nkind = 'slang'\ntarget = 'dxil'", "only dxc and clang"),
        ("[compilers.'../a']\nkind = 'dxc'", "a name starts with"),
        ("[devices.cpu]\nicd = 'a'", "choose another name"),
        ("[time_limits]\ncompile = 5", "has a unit"),
        ("[compilers.clang]\nkind = 'clang'\npath = 'absent'", "check its `path`"),
        ("[devices.a]\nicd = 'absent'", "check its `icd`"),
        (&not_clang, "is not clang"),
    ] {
        let refusal = refusal(&Project::new(config).options("clang"));
        assert!(refusal.contains(message), "{config}\n{refusal}");
    }
}

#[test]
fn each_mistake_in_the_options_is_named() {
    let empty = Project::new("");
    let folder = Some(empty.0.path().to_owned());
    for (options, message) in [
        (options("gcc"), "no compiler is called `gcc`; choose from dxc, dxc-dxil, clang"),
        (Options { devices: vec!["warp".into()], ..options("dxc") }, "choose from lavapipe"),
        (Options { llvm_build: folder.clone(), ..options("clang") }, "none of bin/clang"),
        (Options { dxc_dir: folder, ..options("dxc") }, "none of lib/libdxcompiler.so"),
        (Options { config: Some("absent.toml".into()), ..options("dxc") }, "absent.toml"),
    ] {
        assert!(refusal(&options).contains(message), "{}", refusal(&options));
    }
}

#[test]
fn a_bad_flag_in_the_config_is_an_error_and_no_outcome() {
    let project = Project::new("[compilers.a]\nkind = 'dxc'\nflags = ['-Ofastest']");
    let shader = Shader { source: &source("", ""), flags: &Flags::default(), entry: "main" };
    let error =
        open(&project.options("a")).compile(&shader, &CompileOptions::default()).unwrap_err();
    assert!(error.to_string().contains("-Ofastest"), "{error}");
}

#[test]
fn a_build_tree_with_its_own_header_needs_no_stand_in() {
    let project = Project::new("");
    project.write("resources/include/hlsl.h", "typedef unsigned uint;\nstatic const uint OWN = 1;");
    let (clang, tree) = (compiler("clang"), project.0.path().display());
    let script = format!(
        "[ $1 = -print-resource-dir ] && exec echo '{tree}/resources'\n\
        exec '{}' \"$@\" -Xclang -isystem -Xclang '{tree}/resources/include'",
        clang.path().display()
    );
    project.script("bin/clang", &script);
    let built = open(&Options { llvm_build: Some(project.0.path().into()), ..options("clang") });
    let source = source("", "Out[0] = OWN;");
    assert!(matches!(outcome(&built, &source), Ok(Code::Spirv(_))));
    assert!(!built.has_stand_in_header() && built.stand_in_calls("abs(1)").is_empty());
    project.write("resources/include/hlsl.h", "");
    assert!(built.changed_on_disk());
}

#[test]
fn all_configurations_of_one_build_use_the_same_workers() {
    let project = Project::new("");
    let library = project.0.path().join("libdxcompiler.so");
    std::os::unix::fs::symlink(compiler("dxc").path(), &library).unwrap();
    let options = Options {
        compilers: ["dxc", "dxc-dxil", "dxc-Od"].map(String::from).into(),
        dxc_dir: Some(project.0.path().into()),
        ..options("")
    };
    let [first, others @ ..] = &Toolchain::open_compilers(&options).unwrap()[..] else {
        panic!("none")
    };
    assert!(outcome(first, &source("", "")).is_ok());
    // No worker can start any more.
    std::fs::remove_file(library).unwrap();
    for compiler in others {
        assert!(outcome(compiler, &source("", "")).is_ok(), "{}", compiler.name());
    }
}
