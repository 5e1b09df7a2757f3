//! Untidy files, broken files, and mistakes in flags and configuration.

use crate::support::*;

const CHECK: &str = "--json check --compiler dxc --device cpu";

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let (project, clean) = (Project::new(), product());
    let variants = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("\n  Out[", "\n\tOut["),
        clean.trim_end().into(),
        format!("Hello, this fails for me:\n\n```\n{clean}```\n\nAny ideas? Thanks.\n"),
    ];
    for (index, text) in variants.iter().enumerate() {
        project.write(&format!("saved/{index}.test"), text);
    }
    let checked = project.run(&format!("{CHECK} saved")).exits(0).records();
    let evaluated = project.run("--json eval saved").exits(0).records();
    assert_eq!((checked.len(), evaluated.len()), (variants.len(), variants.len()));
    assert!(checked.iter().all(|record| record["runs"][0]["verdict"] == "ok"), "{checked:?}");
    assert!(evaluated.iter().all(|record| record["status"] == "agrees"), "{evaluated:?}");
}

#[test]
fn every_kind_of_file_that_a_user_writes_may_be_utf_16() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let project = Project::new();
        let save = |name, text: &str| {
            let units = format!("\u{feff}{text}").encode_utf16().collect::<Vec<_>>();
            project.write(name, units.into_iter().flat_map(bytes_of).collect::<Vec<_>>());
        };
        save("a.test", &product());
        save("b.hlsl", &shader("Out[0] = In[0]; // é"));
        save("hlslsmith.toml", "[compilers.mine]\nkind = 'dxc'\n");
        for file in ["a.test", "b.hlsl"] {
            let ran = project.run(&format!("--json check --compiler mine --device cpu {file}"));
            assert_eq!(ran.exits(0).runs(), ["mine cpu ok"]);
        }

        let mutes = std::fs::read_to_string(data("release-0.2.0/mutes.toml")).unwrap();
        save("hlslsmith-mutes.toml", &mutes);
        project.copy_data("release-0.2.0/findings", "out");
        project.run("findings out --mute ac5a8bd1b0 --link https://example.com/bugs/5").exits(0);
        let findings = project.findings("out");
        assert_eq!(findings.values().filter(|it| it["status"] == "muted").count(), 5);
    }
}

#[test]
fn a_broken_file_names_its_cause_and_the_others_are_still_checked() {
    let (project, clean) = (Project::new(), product());
    let changed = |from, to| clean.replacen(from, to, 1).into_bytes();
    let nested = format!("Out[0] = {}1{};", "(".repeat(100_000), ")".repeat(100_000));
    let broken: [(&str, Vec<u8>, &[&str]); 12] = [
        ("yaml.test", changed("Data: [", "Data: [["), &["line "]),
        ("key.test", changed("Format:", "Fromat:"), &["line ", "Fromat"]),
        ("name.test", changed("Actual: Out", "Actual: Output"), &["line ", "Output"]),
        ("stage.test", changed("Stage: Compute", "Stage: Pixel"), &["line ", "Pixel"]),
        (
            "texture.test",
            changed("Kind: RWStructuredBuffer", "Kind: Texture2D"),
            &["line ", "Texture2D"],
        ),
        (
            "kind.test",
            changed("Kind: RWStructuredBuffer", "Kind: RWBuffer"),
            &["`In`", "RWBuffer", "RWStructuredBuffer"],
        ),
        ("huge.test", changed("Data: [ 2, 3, 7 ]", "FillSize: 4000000000"), &["line ", "limit"]),
        ("empty.test", Vec::new(), &[]),
        ("binary.test", vec![0xC3, 0x28, 0, 1], &[]),
        ("typo.hlsl", shader("Out[0] = missing;").into(), &["line 5", "missing"]),
        ("no-entry.hlsl", b"float f() { return 1; }".into(), &["numthreads"]),
        ("nested.hlsl", shader(&nested).into(), &["line 5", "128"]),
    ];
    let mut files = String::new();
    for (name, contents, _) in &broken {
        project.write(name, contents);
        files += &format!("{name} ");
    }
    files += "absent.test clean.test";
    project.write("clean.test", &clean);
    let checked = project.run(&format!("{CHECK} {files}")).exits(2).records();
    let evaluated = project.run(&format!("--json eval {files}")).exits(2).records();
    for (((_, _, words), checked), evaluated) in broken.iter().zip(&checked).zip(&evaluated) {
        assert_mentions(checked["error"].as_str().unwrap_or_else(|| panic!("{checked}")), words);
        assert_mentions(evaluated["message"].as_str().unwrap(), words);
    }
    let [absent, last] = &checked[broken.len()..] else { panic!("{checked:?}") };
    assert!(absent["error"].is_string());
    assert_eq!(last["runs"][0]["verdict"], "ok");
}

#[test]
fn a_mismatched_pipeline_is_named_whatever_the_compiler_does_and_reaches_no_device() {
    let project = Project::new();
    project.write("a.test", product().replacen("Kind: RWStructuredBuffer", "Kind: RWBuffer", 1));
    project.wrapper("crashes", "glslang", CRASHES).driver("x", "SOUND");
    for compiler in ["dxc", "clang", "crashes"] {
        let ran = project.run(&format!("--json check --compiler {compiler} --device x a.test"));
        let record = ran.exits(2).record();
        assert_mentions(
            record["error"].as_str().unwrap(),
            &["`In`", "RWBuffer", "RWStructuredBuffer"],
        );
        project.run(&format!("reduce --compiler {compiler} --device x a.test -o b.test"));
    }
    assert_eq!(project.modules_sent_to("x"), 0);
}

#[test]
fn run_lines_are_never_executed() {
    let project = Project::new();
    project.write("a.test", product() + "# RUN: touch touched\n").run(&format!("{CHECK} a.test"));
    assert!(!project.path("touched").exists());
}

#[test]
fn a_bad_flag_or_toolchain_gives_one_message_with_the_remedy() {
    let project = Project::new();
    project.write("a.test", product()).write("nothing/readme", "");
    project.write("key.toml", "[compilers.x]\nkind = 'clang'\npth = 'x'");
    project.write("path.toml", "[compilers.x]\nkind = 'clang'\npath = 'gone'");
    project.write("icd.toml", "[devices.x]\nicd = 'gone.json'");
    for (arguments, words) in [
        ("check --compiler fxc a.test", &["fxc", "dxc", "clang"][..]),
        ("check --compiler dxc --device warp a.test", &["warp", "lavapipe"]),
        ("doctor --compiler fxc", &["fxc", "dxc"]),
        ("check --jobs 0 a.test", &["--jobs"]),
        ("check --llvm-build nothing a.test", &["nothing", "clang"]),
        ("check --dxc-dir nothing a.test", &["nothing", "dxc"]),
        ("check --config gone.toml a.test", &["gone.toml"]),
        ("check --config key.toml a.test", &["key.toml", "pth", "path"]),
        ("check --config path.toml --compiler x a.test", &["gone", "`path`"]),
        ("check --config icd.toml --compiler dxc --device x a.test", &["gone.json"]),
        ("check nothing", &["nothing holds no .test"]),
        ("gen --seed 1 --profile matrix", &["matrix_ops"]),
        ("gen --seed 1 --out a.test/cases", &["a.test/cases", "--out"]),
        ("reduce a.test -o a.test", &["overwritten", "--out"]),
        ("reduce --compiler dxc --device cpu a.test -o b.test", &["does not fail", "check"]),
    ] {
        project.run(arguments).refuses(words);
    }
    let mut unequipped = project.command("check --compiler clang a.test");
    Ran::of(unequipped.env("HLSLSMITH_CACHE", project.path("nothing")))
        .refuses(&["hlslsmith setup"]);
}
