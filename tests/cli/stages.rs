//! A fault in each link from the source to the device gets that link's blame.

use serde_json::{Value, json};

use crate::support::*;

const DIVISION: &str = "Out[0] = -(In[0] / 4u);";

impl Project {
    /// Adds the default clang behind a script, which gives sed's `edit` the text of each artifact
    /// from `stage` on. Later stages are compiled from the source, so each needs the edit anew.
    fn altered_clang(&self, name: &str, stage: &str, of_ir: &str, of_spirv: &str) -> &Self {
        let script = format!(
            r#"#!/bin/sh
tools='{}'
PATH=$tools:$PATH
"$tools"/clang-[0-9]* "$@" || exit
[ -f output.bin ] || exit 0
case "$*" in
*"-x ir"*) ;;
*-disable-llvm-passes*) [ {stage} != front-end ] || sed -i -E '{of_ir}' output.bin ;;
*-emit-llvm*) [ {stage} = back-end ] || sed -i -E '{of_ir}' output.bin ;;
*) spirv-dis output.bin | sed -E '{of_spirv}' >edited && spirv-as --target-env vulkan1.3 -o output.bin edited ;;
esac
"#,
            installed("conda/bin").display()
        );
        self.write(&format!("{name}.txt"), script)
            .tool("install", &format!("{name}.txt {name}.sh"));
        self.configure(&format!("[compilers.{name}]\nkind = 'clang'\npath = '{name}.sh'"))
    }

    /// The verdict, blame and component of the first run of `a.test`.
    fn first_run(&self, flags: &str) -> Value {
        let record = self.run(&format!("--json check a.test {flags}")).record();
        json!(["verdict", "blame", "component"].map(|key| &record["runs"][0][key]))
    }
}

#[test]
fn a_wrong_or_invalid_artifact_is_blamed_on_the_first_stage_that_has_it() {
    let wrong = ("s/= mul /= sub /", "s/OpIMul/OpISub/");
    let invalid = ("s/= mul /= fmul /", "s/OpIMul/OpFMul/");
    for (stage, (of_ir, of_spirv), verdict) in [
        ("front-end", wrong, "wrong-result"),
        ("optimiser", wrong, "wrong-result"),
        ("back-end", wrong, "wrong-result"),
        ("front-end", invalid, "invalid-ir"),
        ("optimiser", invalid, "invalid-ir"),
        ("back-end", invalid, "invalid-spirv"),
        // Later stages may hide a fault, and it is one all the same.
        ("front-end", (wrong.0, ""), "wrong-result"),
    ] {
        let project = Project::new();
        project.write("a.test", product()).altered_clang("x", stage, of_ir, of_spirv);
        assert_eq!(
            project.first_run("--compiler x --device cpu"),
            json!([verdict, "compiler", stage]),
            "{of_ir}"
        );
    }
}

#[test]
fn a_hunt_reduces_against_the_earliest_artifact_and_keeps_the_ir() {
    let project = Project::new();
    project.write("a.test", product()).altered_clang(
        "x",
        "front-end",
        "s/= mul /= sub /",
        "s/OpIMul/OpFMul/",
    );
    project.run("hunt --like a.test --programs 1 --compiler x --device cpu").exits(0);
    let finding = project.run("--json findings").record();
    let fields = ["verdict", "component", "passes", "reduced"].map(|key| &finding[key]);
    assert_eq!(json!(fields), json!(["wrong-result", "front-end", [], true]));
    let home = format!("findings/bugs/{}", finding["id"].as_str().unwrap());
    assert_mentions(&project.read(&format!("{home}/front-end.ll")), &["= sub "]);
}

#[test]
fn a_pass_is_named_with_the_code_on_both_sides_of_it() {
    let project = Project::new();
    project.write("a.test", test_file(DIVISION, &[5], &[u32::MAX]));
    project.run("hunt --like a.test --programs 1 --compiler dxc --device cpu").exits(0);
    let finding = project.run("--json findings").record();
    assert_eq!(
        json!([finding["component"], finding["passes"]]),
        json!(["optimiser", ["simplify-instructions"]])
    );
    let file = |name| {
        project.read(&format!("findings/bugs/{}/{name}.spvasm", finding["id"].as_str().unwrap()))
    };
    assert!(file("before-pass").contains("OpSNegate") && !file("after-pass").contains("OpSNegate"));
}

/// DXC 1.8's front end gives the list the wrong type, and its optimiser then drops the array.
#[test]
fn invalid_code_that_is_optimised_away_does_not_take_the_blame_for_a_wrong_value() {
    let project = Project::new();
    let list =
        "uint b[4][4] = {4u, 0u, 4u, 1u, 0u, 1u, 1u, 1u, In[0], 1u, 0u, 1u, In[0], 1u, 1u, 1u};";
    let body = format!("{list}\n  Out[0] = b[1][0];\n  {DIVISION}");
    project.write("a.test", test_file(&body, &[5], &[u32::MAX]));
    let toolchain = "--compiler dxc --device cpu";
    assert_eq!(project.first_run(toolchain), json!(["wrong-result", "compiler", null]));
    let reduced = project.run(&format!("--json reduce a.test -o b.test {toolchain}")).record();
    assert_eq!(reduced["component"], "optimiser");
}

#[test]
fn no_pass_is_named_for_a_fault_of_the_front_end() {
    let project = Project::new();
    project.write("a.test", test_file("Out[0] = abs(In[0]);", &[u32::MAX], &[u32::MAX]));
    let reduced =
        project.run("--json reduce a.test -o b.test --compiler dxc --device cpu").exits(0).record();
    assert_eq!(json!([reduced["component"], reduced["passes"]]), json!(["front-end", []]));
}

#[test]
fn the_defaults_judge_both_targets_of_both_compilers() {
    let project = Project::new();
    let runs =
        project.write("a.test", product()).run("--json check a.test --device cpu").exits(0).runs();
    let mut runs: Vec<_> = runs.iter().map(String::as_str).collect();
    runs.sort();
    assert_eq!(runs, ["clang cpu ok", "clang-dxil cpu ok", "dxc cpu ok", "dxc-dxil cpu ok"]);
}

#[test]
fn dxil_that_is_wrong_or_invalid_is_dxcs_fault() {
    for (name, verdict) in
        [("split_double_matrix", "wrong-result"), ("switch_to_bool_table", "invalid-ir")]
    {
        let project = Project::new();
        let check = format!(
            "--json check {} --compiler dxc-dxil --device cpu",
            data(&format!("{name}.hlsl")).display()
        );
        let run = &project.run(&check).exits(1).record()["runs"][0];
        assert_eq!(json!([run["verdict"], run["blame"]]), json!([verdict, "compiler"]));
    }
}

#[test]
fn past_right_dxil_the_translator_and_the_driver_are_told_apart() {
    let edit = |change| {
        format!(
            "spirv-dis shader.spv | sed '{change}' >edited && spirv-as --target-env spv1.3 -o shader.spv edited"
        )
    };
    for (script, device, expected) in [
        ("true".to_owned(), "lavapipe", json!(["ok", null, null])),
        (
            edit("s/OpBitwiseXor/OpBitwiseOr/"),
            "lavapipe",
            json!(["wrong-result", "translator", "translator"]),
        ),
        (
            edit("s/OpIMul/OpFMul/"),
            "lavapipe",
            json!(["invalid-spirv", "translator", "translator"]),
        ),
        ("kill -SEGV $$".into(), "lavapipe", json!(["compiler-crash", "translator", "translator"])),
        ("true".into(), "x", json!(["wrong-result", "device", "driver"])),
    ] {
        let project = Project::new();
        project.write("a.test", product()).driver("x", "MISCOMPILES");
        let mut check =
            project.command(&format!("--json check a.test --compiler dxc-dxil --device {device}"));
        let record =
            Ran::of(check.env("HLSLSMITH_CACHE", project.cache_with_translator(&script))).record();
        assert_eq!(
            json!(["verdict", "blame", "component"].map(|key| &record["runs"][0][key])),
            expected,
            "{record}"
        );
    }
}

#[test]
fn a_bug_of_the_translator_is_not_fixed_by_its_absence() {
    let project = Project::new();
    let cache = project.write("a.test", product()).cache_with_translator("kill -SEGV $$");
    let run = |words: &str| {
        let mut command =
            project.command(&format!("{words} --compiler dxc-dxil --device lavapipe"));
        Ran::of(command.env("HLSLSMITH_CACHE", &cache)).exits(0);
        Vec::from_iter(
            project.findings("findings").values().map(|it| json!([it["blame"], it["status"]])),
        )
    };
    assert_eq!(run("hunt --like a.test --programs 1 --no-reduce"), [json!(["translator", "new"])]);
    std::fs::remove_dir_all(cache.join("vkd3d")).unwrap();
    assert_eq!(run("recheck findings"), [json!(["translator", "new"])]);
}

/// DXC 1.8 does not legalise a module with that extension, whatever the layout of its counters.
#[test]
fn an_invalid_type_from_the_front_end_does_not_explain_other_invalid_code() {
    let mut case = case("Out[0] = f(Data[0]);", &[0], &[1]);
    let declarations = "RWStructuredBuffer<uint> Data[2] : register(u6);
        static uint f(RWStructuredBuffer<uint> buffer) { return 1u; }\n";
    case.source.insert_str(0, declarations);
    case.flags.arguments.push("-fspv-enable-maximal-reconvergence".into());
    let project = Project::new();
    project.write("a.test", case.to_test_file());
    let run = project.first_run("--compiler dxc --device cpu");
    assert_eq!(run, json!(["invalid-spirv", "compiler", null]));
}

/// DXC 1.8 emits invalid code for that `or`, and its loop peeling crashes on a decorated value.
#[test]
fn invalid_code_that_a_crash_does_not_need_is_not_its_explanation() {
    let body =
        "for (uint i = 0u; i < 3u; i++) Out[0] = mad(1u, In[0], 1u);\n  Out[1] = or(1u, In[0]);";
    let mut case = case(body, &[1], &[2, 1]);
    case.flags.arguments.push("-Oconfig=-O,--loop-peeling".into());
    let project = Project::new();
    project.write("a.test", case.to_test_file());
    let flags = "--compiler dxc --device cpu";
    assert_eq!(project.first_run(flags), json!(["compiler-crash", "compiler", "front-end"]));
    let reduced = project.run(&format!("--json reduce a.test -o b.test {flags}")).record();
    assert_eq!(reduced["component"], "optimiser", "{reduced}");
}

#[test]
fn a_module_that_strays_from_the_sources_bindings_is_the_compilers_fault() {
    for edit in [
        "s/Binding 1$/Binding 5/",
        "s/DescriptorSet 0/DescriptorSet 2/",
        r#"/OpEntryPoint/ s/"main"/"_Z4main"/"#,
    ] {
        let project = Project::new();
        project.write("a.test", product()).altered_clang("x", "back-end", "", edit);
        assert_eq!(
            project.first_run("--compiler x --device cpu"),
            json!(["invalid-spirv", "compiler", "back-end"]),
            "{edit}"
        );
    }
}

#[test]
fn a_race_that_only_the_module_has_is_a_wrong_result() {
    let no_semantics = r"s/(OpControlBarrier \S+ \S+) \S+/\1 %uint_0/";
    for (edit, verdict) in
        [("", "ok"), ("/OpControlBarrier/d", "wrong-result"), (no_semantics, "wrong-result")]
    {
        let project = Project::new();
        project.altered_clang("x", "back-end", "", edit);
        let check =
            format!("--json check {} --compiler x --device cpu", data("barrier.hlsl").display());
        assert_eq!(project.run(&check).record()["runs"][0]["verdict"], verdict, "{edit}");
    }
}

#[test]
fn an_inexact_value_is_wrong_when_no_rounding_could_give_it() {
    for (edit, expected) in [
        ("", json!(["ok", null, null])),
        ("s/OpFAdd/OpFSub/", json!(["wrong-result", "compiler", "back-end"])),
    ] {
        let project = Project::new();
        project
            .write("a.test", include_str!("data/inexact.test"))
            .altered_clang("x", "back-end", "", edit);
        assert_eq!(project.first_run("--compiler x --device cpu"), expected);
    }
}

#[test]
fn a_driver_that_runs_out_of_time_says_where() {
    let project = Project::impatient();
    project.write("a.test", product()).driver("x", "NEVER_SIGNALS");
    assert_mentions(
        &project.run("check a.test --compiler dxc --device x").exits(1).stdout,
        &["the dispatch ran out of time"],
    );
}

#[test]
fn an_inexact_float_excuses_no_other_fault() {
    for (stage, of_ir, of_spirv) in [
        ("front-end", "s/= fadd /= fsub /", "s/OpFAdd/OpFSub/"),
        ("back-end", "", r"s/OpFAdd (\S+) .*/OpUndef \1/"),
    ] {
        let project = Project::new();
        project.write("a.test", include_str!("data/inexact.test"));
        project.altered_clang("x", stage, of_ir, of_spirv);
        assert_eq!(
            project.first_run("--compiler x --device cpu"),
            json!(["wrong-result", "compiler", stage])
        );
    }
}

#[test]
fn ir_for_directx_is_held_to_the_sources_values_and_registers() {
    let other_register = r"/handlefrombinding/ s/\(i32 0, i32 1,/(i32 0, i32 5,/";
    for (case, edit, verdict) in [
        (include_str!("data/inexact.test").to_owned(), "s/= fadd /= fsub /", "wrong-result"),
        (product(), other_register, "invalid-ir"),
    ] {
        let project = Project::new();
        project
            .write("a.test", case)
            .altered_clang("x", "optimiser", edit, "")
            .configure("target = 'dxil'");
        assert_eq!(
            project.first_run("--compiler x --device cpu"),
            json!([verdict, "compiler", "optimiser"])
        );
    }
}

#[test]
fn two_resources_with_one_vulkan_binding_are_bound_apart() {
    let project = Project::new();
    project.write(
        "a.hlsl",
        "StructuredBuffer<uint> In : register(t0);\nRWStructuredBuffer<uint> Out : register(u0);\n\
         [numthreads(1, 1, 1)] void main() { Out[0] = In[1]; }\n",
    );
    let runs =
        project.run("--json check a.hlsl --compiler clang --device cpu").record()["runs"].clone();
    assert_eq!(json!([runs[0]["verdict"], runs[0]["blame"], runs[1]]), json!(["ok", null, null]));
}
