//! Builds and devices other than the default ones, and getting them.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use hlslsmith_hlsl::case::{self, Format};

use crate::support::*;

/// Serves `body` on loopback for as long as the tests run, and gives the address.
fn serve(body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            client.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn a_release_of_dxc_becomes_the_default_if_it_has_the_pinned_hash_and_loads() {
    let project = Project::new();
    project.tool("mkdir", "cache lib");
    project.tool(
        "ln",
        &format!("-s {} {} cache", installed("conda").display(), installed("dxc").display()),
    );
    let run = |mut command: std::process::Command, server: &str| {
        command.env("HLSLSMITH_CACHE", project.path("cache")).env_remove("HLSLSMITH_DXC_DIR");
        Ran::of(command.env("HLSLSMITH_DXC_RELEASES", server).env("no_proxy", "127.0.0.1"))
    };
    // Gives the server of a release with this library, and the script with its hash for the pinned one.
    let release = |library: &[u8]| {
        project.write("lib/libdxcompiler.so", library).tool("tar", "cf release.tar ./lib");
        let hash = Ran::of(project.program("sha256sum").arg("release.tar")).stdout;
        let script = include_str!("../../scripts/setup");
        let pinned = script.split("DXC_RELEASE_SHA256 = \"").nth(1).unwrap();
        project.write("setup.py", script.replace(&pinned[..64], &hash[..64]));
        let mut command = project.program("python3");
        command.args(["setup.py", "dxc-release"]);
        (command, serve(std::fs::read(project.path("release.tar")).unwrap()))
    };
    let is_default = || {
        let doctor = run(project.command("doctor --compiler dxc --device cpu"), "").exits(0);
        doctor.stdout.contains("cache/dxc-release/lib/libdxcompiler.so")
    };

    let (setup, server) = release(b"for another system");
    let wrong_hash = run(project.command("setup dxc-release"), &server).exits(2);
    assert_mentions(&wrong_hash.stderr, &["has SHA-256", "--dxc-dir"]);
    assert_mentions(&run(setup, &server).exits(2).stderr, &["does not load", "--dxc-dir"]);
    assert!(!is_default());

    let (setup, server) = release(&std::fs::read(installed("dxc/libdxcompiler.so")).unwrap());
    run(setup, &server).exits(0);
    assert!(is_default());
}

#[test]
fn doctor_and_a_hunt_on_an_old_dxc_suggest_the_current_release() {
    let project = Project::new();
    let doctor = project.run("doctor --compiler dxc --device cpu");
    let hunt = project.run("hunt --compiler dxc --device cpu --programs 1 --no-reduce --seed 1");
    for text in [doctor.stdout, hunt.stderr] {
        assert_mentions(&text, &["hlslsmith setup dxc-release"]);
    }
}

#[test]
fn output_past_the_limit_is_refused_unread() {
    let project = Project::new();
    project.wrapper("x", "glslang", "truncate -s 3G output.bin").write("a.test", product());
    let ran = project.run("check a.test --compiler x --device cpu").exits(2);
    assert_mentions(&ran.stdout, &["limit of 64 MiB"]);
}

#[test]
fn a_page_that_is_not_ours_is_left_alone() {
    let project = Project::new();
    project.write("site/report.html", "mine");
    project
        .run("hunt --out site --programs 1 --compiler dxc --device cpu")
        .refuses(&["report.html", "--out"]);
    assert_eq!(project.read("site/report.html"), "mine");
}

#[test]
fn every_device_has_the_shader_models_and_the_system() {
    let project = Project::new();
    project.write("a.test", product() + "# REQUIRES: SM_6_2 && SM_6_9 && Linux && !Windows\n");
    let ran = project.run("--json check a.test --compiler dxc --device cpu --device lavapipe");
    assert_eq!(ran.runs(), ["dxc cpu ok", "dxc lavapipe ok"]);
}

#[test]
fn a_zero_tolerance_applies_near_zero_and_is_written_back() {
    let project = Project::new();
    for (actual, expected, verdict) in
        [(0.0f32, 0.0009f32, "ok"), (0.0, 0.002, "wrong-result"), (1.0, 1.0009, "wrong-result")]
    {
        let mut case = case("Out[0] = In[0];", &[actual.to_bits()], &[expected.to_bits()]);
        case.pipeline.resources[1].buffer.format = Format::Float32;
        case.expectation.results.retain(|result| result.actual == "Out");
        case.expectation.results[0].expected.format = Format::Float32;
        let rule = "BufferFloatULP\n    ULPT: 1\n    ZeroTolerance: 0.001";
        let text = case.to_test_file().replace("BufferExact", rule);
        assert_mentions(&case::read(&text).unwrap()[0].case.to_test_file(), &[rule]);
        let ran =
            project.write("a.test", text).run("--json check a.test --compiler dxc --device cpu");
        assert_eq!(ran.record()["runs"][0]["verdict"], verdict, "{actual} for {expected}");
    }
}

#[test]
fn each_of_two_devices_of_one_model_can_be_chosen() {
    let project = Project::new();
    project.driver("a", "SOUND").driver("b", "MISCOMPILES").write("a.test", product());
    // The system's software devices count only where there are no others.
    let absent = ["lavapipe", "lavapipe-22", "swiftshader"]
        .map(|name| format!("[devices.{name}]\nicd = 'none'\n"));
    project.write("hlslsmith.toml", absent.concat());
    let mut command =
        project.command("--json check a.test --compiler dxc --device llvmpipe --device llvmpipe-2");
    let manifests =
        std::env::join_paths(["a.json", "b.json"].map(|name| project.path(name))).unwrap();
    command.env("VK_DRIVER_FILES", manifests).env("MODULE_LOG", project.path("log"));
    let record =
        Ran::of(command.env("REAL_DRIVER", installed("conda/lib/libvulkan_lvp.so"))).record();
    let mut verdicts = [0, 1].map(|run| record["runs"][run]["verdict"].to_string());
    verdicts.sort();
    assert_eq!(verdicts, [r#""ok""#, r#""wrong-result""#], "{record}");
}

#[test]
fn an_intended_refusal_that_names_a_configured_flag_is_no_fault_of_the_configuration() {
    let project = Project::new();
    let refusal =
        "source.hlsl:1:1: error: Could not unroll loop. Use '-HV 2016' to treat this as warning.";
    project.wrapper(
        "x",
        "dxc",
        &format!("multiplies && echo \"{refusal}\" >&2 && exit 1; compile"),
    );
    project.configure("flags = ['-HV', '2021']").write("a.test", product());
    let checked = project.run("--json check a.test --device cpu --compiler x").record();
    assert_eq!(checked["runs"][0]["verdict"], "unsupported", "{checked}");
}

#[test]
fn a_configured_flag_that_dxc_refuses_is_named_and_no_finding() {
    for flags in ["'-fvk-b-shift', 'x', '0'", "'-HV', '2030'", "'-Gfa', '-Gfp'"] {
        let project = Project::new();
        project.configure(&format!("[compilers.x]\nkind = 'dxc'\nflags = [{flags}]"));
        let checked =
            project.write("a.test", product()).run("check a.test --compiler x --device cpu");
        checked.refuses(&["correct its `flags`"]);
    }
}
