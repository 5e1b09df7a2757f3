//! Wave operations where lanes have diverged.

use crate::support::*;

/// A test without expected values, in which the lanes below 3 count themselves.
fn census(attributes: &str, lanes: usize, flags: &str) -> String {
    let body = "if (t < 3) Out[t] = WaveActiveCountBits(true);";
    format!(
        "#--- source.hlsl\nRWStructuredBuffer<uint> Out : register(u0);\n\
         {attributes}\n[numthreads({lanes}, 1, 1)] void main(uint t : SV_GroupIndex) {{ {body} }}\n\
         //--- pipeline.yaml\n---\nShaders: [{{ Stage: Compute, Entry: main }}]\n\
         Buffers: [{{ Name: Out, Format: UInt32, Data: [0, 0, 0] }}]\n\
         DescriptorSets: [{{ Resources: [{{ Name: Out, Kind: RWStructuredBuffer, \
         DirectXBinding: {{ Register: 0, Space: 0 }}, VulkanBinding: {{ Binding: 0 }} }}] }}]\n...\n#--- end\n\
         # RUN: split-file %s %t\n# RUN: %dxc_target -T cs_6_8 {flags} -Fo %t.o %t/source.hlsl\n\
         # RUN: %offloader %t/pipeline.yaml %t.o\n"
    )
}

#[test]
fn they_are_compared_only_at_a_certain_size_and_with_a_promise_to_reconverge() {
    const PROMISE: &str = "-fspv-enable-maximal-reconvergence";
    let project = Project::new();
    for (attributes, lanes, flags, verdicts) in [
        ("", 4, PROMISE, vec!["ok", "ok"]),
        ("[WaveSize(8)]", 8, PROMISE, vec!["ok", "ok"]),
        ("[WaveSize(128)]", 128, PROMISE, vec!["ok", "unsupported"]),
        ("[WaveSize(8, 32)]", 8, PROMISE, vec!["unsupported"]),
        ("", 8, PROMISE, vec!["unsupported"]),
        ("", 4, "", vec!["unsupported"]),
    ] {
        project.write("wave.test", census(attributes, lanes, flags));
        let ran = project
            .run("--json check wave.test --compiler dxc --device cpu --device lavapipe")
            .exits(0);
        let runs = ran.runs();
        let seen: Vec<_> = runs.iter().map(|run| run.rsplit(' ').next().unwrap()).collect();
        assert_eq!(seen, verdicts, "{attributes} {lanes} {flags}");
    }
}

/// DXC 1.8 joins the exits of the inner loops, so that other lanes meet at the sum.
#[test]
fn dxil_is_not_blamed_for_a_hang_that_turns_on_reconvergence() {
    let project = Project::new();
    project.copy_data("waves", "cases");
    let record = project.run("--json check cases --compiler dxc-dxil --device cpu").record();
    let run = &record["runs"][0];
    assert_eq!([&run["verdict"], &run["blame"]], ["shader-hang", "unknown"]);
}

#[test]
fn an_exported_test_says_what_it_requires() {
    let project = Project::new();
    project.run("gen --seed 1 --count 60 --out cases --focus intrinsic(WaveActiveBallot)").exits(0);
    let mut fixed = 0;
    for test in (1..=60).map(|seed| project.read(&format!("cases/{seed}.test"))) {
        assert_mentions(&test, &["# UNSUPPORTED: Vulkan && !VK_KHR_shader_maximal_reconvergence"]);
        assert_eq!(test.contains("[WaveSize(8)]"), test.contains("# REQUIRES: WaveSize_8"));
        fixed += usize::from(test.contains("[WaveSize(8)]"));
    }
    assert!(fixed > 0);
}
