use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::case::{
    Binding, Buffer, Expectation, Flags, Format, Pipeline, Resource, ResourceKind, Rule,
};

const TEST: &str = "\
#--- tally.hlsl

RWStructuredBuffer<float> Sums[2] : register(u3);
[numthreads(1, 1, 1)] void run() {}

//--- tally.yaml
---
Shaders:
  - Stage: Compute
    Entry: run
    DispatchSize: [2, 1, 3]
    SpecializationConstants:
      - { ConstantID: 7, Type: Int16, Value: -2 }
Buffers:
  - Name: Want
    Format: Float32
    ArraySize: 2
    Data:
      - [ 0.5, 0x1p1 ]
      - [ nan,, # spare commas are skipped
  -0 ]
  - { Name: Sums, Format: Float32, ArraySize: 2, FillSize: 8, FillValue: 1.5 }
PushConstants:
  - Stage: Compute
    Values:
      - { Format: UInt16, Offset: 2, Data: [ 258 ] }
Results:
  - { Result: Close, Rule: BufferFloatULP, ULPT: 2, Actual: Sums, Expected: Want }
DescriptorSets:
  - Resources: []
  - Resources:
    - Name: Sums
      Kind: RWStructuredBuffer
      HasCounter: true
      DirectXBinding: { Register: 3, Space: 1 }
      VulkanBinding: { Binding: 4, CounterBinding: 5 }
...
#--- end

# Bug https://example.org/bugs/1
# XFAIL: Clang && Vulkan
# REQUIRES: Half, Int16
# RUN: split-file %s %t
# RUN: %dxc_target -T cs_6_2 -E run %if Vulkan %{ -Zpr %} %else %{ -Zpc %} \\
# RUN:   -Fo %t.o %t/tally.hlsl
# RUN: %offloader %t/tally.yaml %t.o | FileCheck %s --check-prefixes=ALL,VK
# ALL: Name: Sums
# VK: Counters: [ 0, 9 ]
# DX: never
";

fn edited(from: &str, to: &str) -> String {
    assert!(TEST.contains(from), "{from}");
    TEST.replacen(from, to, 1)
}

#[test]
fn every_section_is_read() {
    let ReadCase { case, source_line, .. } = read(TEST).unwrap().remove(0);
    assert_eq!((source_line, case.source.lines().count()), (3, 2));
    assert_eq!(case.flags, Flags::new("cs_6_2", &["-Zpr"]));
    let pipeline = &case.pipeline;
    assert_eq!((pipeline.entry.as_str(), pipeline.group_count), ("run", [2, 1, 3]));
    assert_eq!((pipeline.specialization[0].id, pipeline.specialization[0].bits), (7, 0xfffe));
    assert_eq!(pipeline.push_constants, [0, 0, 2, 1]);
    let Resource { binding, buffer, .. } = &pipeline.resources[0];
    assert_eq!(*binding, Binding { set: 1, binding: 4, counter: Some(5), register: 3, space: 1 });
    assert_eq!(buffer.data, vec![1.5f32.to_le_bytes().repeat(2); 2]);
    assert!(matches!(case.expectation.results[0].rule, Rule::BufferFloatULP { tolerance: 2, .. }));
    let on_clang = |feature: &str| ["Clang", "Vulkan", "Half"].contains(&feature);
    assert_eq!(
        case.annotations.expected_failure(on_clang).unwrap().links,
        ["https://example.org/bugs/1"]
    );
    assert_eq!(case.annotations.excludes(on_clang).unwrap(), "REQUIRES: Int16");
}

#[test]
fn results_and_check_lines_both_judge_the_outputs() {
    let Case { pipeline, expectation, .. } = Case::from_test_file(TEST).unwrap();
    let mut outputs = pipeline.initial_contents();
    assert_eq!(expectation.compare(&pipeline, &outputs).len(), 4 + 1);
    let floats = |values: [f32; 2]| values.map(f32::to_le_bytes).concat();
    outputs.resources[0].data = vec![floats([0.5, 2.000_000_2]), floats([-f32::NAN, 0.0])];
    assert_eq!(expectation.compare(&pipeline, &outputs)[0].expected, "`CHECK: Counters: [ 0, 9 ]`");
    outputs.resources[0].counters = vec![0, 9];
    assert_eq!(expectation.compare(&pipeline, &outputs), []);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let clean = Case::from_test_file(TEST).unwrap();
    let quoted: String = TEST.lines().map(|line| format!("> {line}\n")).collect();
    for text in [
        TEST.replace('\n', "\r\n"),
        TEST.trim_end().into(),
        TEST.replace("\n    ", "\n\t"),
        TEST.replace("\n  ", "\n\u{a0} "),
        edited("Entry: run", "Entry:\t\"run\"  # it's in [0, 1), {so"),
        edited("[ 0.5, 0x1p1 ]", "[#é\n, '0.5',#a, b\n0x1p1,, ]#c"),
        format!(
            "It fails (XFAIL: see below):\n1\n2\n```\n{TEST}```\n# RUN: at line 2\n# | CHECK: log"
        ),
        quoted,
        clean.to_test_file(),
    ] {
        assert_eq!(Case::from_test_file(&text).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let deep = format!("Data: {}", "[".repeat(100));
    for (from, to, line, cause) in [
        ("Entry: run", "Entry: run\n    Colour: red", 11, "`Colour`"),
        ("Entry: run", "Entry: run\n    Entry: run", 11, "duplicate"),
        ("    Entry: run\n", "", 9, "missing field `Entry`"),
        ("Format: Float32", "Format: Float", 16, "`Float`"),
        ("0.5,", "[ 0.5 ],", 19, "not a list"),
        ("Entry: run", "Entry: run: now", 10, "not valid YAML"),
        ("Stage: Compute", "Stage: Pixle", 9, "`Pixle`"),
        ("Kind: RWStructuredBuffer", "Kind: Bufer", 33, "`Bufer`"),
        ("cs_6_2", "ps_6_2", 44, "no profile for the pipeline's Compute stage"),
        ("cs_6_2", "cs6", 44, "not a profile"),
        ("- Name: Sums", "- Name: Sum", 32, "no buffer is named `Sum`"),
        ("0.5,", "0.5f,", 19, "`0.5f` is not a value of format Float32"),
        ("ArraySize: 2\n", "ArraySize: 3\n", 19, "`ArraySize` is 3"),
        ("FillSize: 8", "FillSize: 4000000000", 22, "limit"),
        ("ArraySize: 2, FillSize: 8", "ArraySize: 999, FillSize: 8000000", 22, "limit"),
        ("[2, 1, 3]", "[65535, 65535, 1]", 11, "limit"),
        ("[2, 1, 3]", "[&a 2, *a, *a]", 11, "aliases"),
        ("Data: [ 258 ]", &deep, 26, "nests deeper"),
        ("Clang && Vulkan", "Clang &&", 41, "not a condition"),
        ("-E run", "-E walk", 44, "entry point"),
        ("-E run", "-Xclang -load", 44, "`-Xclang`"),
        ("-E run", "-Fc notes.txt", 44, "`-Fc`"),
        ("-E run", "-Wp,-MD,notes.txt", 44, "`-Wp,"),
        ("-E run", "-D @more", 44, "plain value"),
        ("%t/tally.yaml", "%t/other.yaml", 46, "no `#--- other.yaml` part"),
        ("ALL,VK", "NONE", 46, "no `NONE:` line"),
        ("# DX: never", "# hlslsmith-format: 2", 49, "newer hlslsmith"),
    ] {
        let error = read(&edited(from, to)).unwrap_err();
        assert!(error.message.contains(cause) && error.line == Some(line), "{to}: {error}");
    }
    assert!(read(&" ".repeat(MAX_FILE_BYTES + 1)).unwrap_err().message.contains("limit of 8 MiB"));
}

#[test]
fn a_pipeline_that_we_cannot_run_gives_a_case_to_compile_that_reads_back() {
    for (text, note) in [
        (edited("Stage: Compute", "Stage: Vertex").replace("cs_6_2 -E run", "vs_6_2"), "compute"),
        (TEST.replace("RWStructuredBuffer", "RWTexture2D"), "RWTexture2D"),
        (edited("HasCounter", "IsReserved"), "sparse"),
    ] {
        let ReadCase { case, notes, .. } = read(&text).unwrap().remove(0);
        assert!(case.is_compile_only() && case.expectation.is_none(), "{text}");
        assert!(case.pipeline.entry == "run" && notes[0].contains(note), "{notes:?}");
        assert_eq!(Case::from_test_file(&case.to_test_file()), Ok(case));
    }
}

#[test]
fn a_fence_in_a_comment_of_the_shader_does_not_end_it() {
    let comment = "/* as in\n```\nrun()\n```\n*/\n";
    let text = edited("[numthreads", &format!("{comment}[numthreads"));
    assert!(Case::from_test_file(&text).unwrap().source.contains(comment));
}

#[test]
fn the_run_lines_of_a_bare_shader_keep_only_the_flags_that_are_safe() {
    let source =
        "// RUN: %dxc /Tps_6_0 -E shade -D A=1 -Fc out.txt -D B=../b -Zpr %s | FileCheck %s
                  // RUN: not %dxc -T vs_6_0 %s";
    let words = |text: &str| text.split(',').map(String::from).collect();
    let expected = RunLine {
        profile: Some("ps_6_0".into()),
        entry: Some("shade".into()),
        arguments: words("-D,A=1,-Zpr"),
        left_out: words("-Fc,out.txt,-D B=../b"),
    };
    assert_eq!(run_lines(source), Ok(vec![expected]));
}

#[test]
fn numbers_are_read_from_their_text_and_not_by_yamls_rules() {
    let want = |format: &str, list: &str| {
        let buffer = format!("Buffers:\n  - {{ Name: X, Format: {format}, Data: [ {list} ] }}");
        let case = Case::from_test_file(&edited("Buffers:", &buffer)).unwrap();
        let buffer = &case.expectation.checks.unwrap().buffers[0];
        buffer.format.values(&buffer.data[0]).collect::<Vec<_>>()
    };
    assert_eq!(want("UInt64", "010, 0b11, 18446744073709551615"), [8, 3, u64::MAX]);
    // By way of a double, the second would be rounded twice and give 1.
    let floats = want("Float32", "-0, 1.00000005960464478, 0x3f800000, 1e999");
    assert_eq!(floats, [0x8000_0000, 0x3f80_0001, 0x4e7e_0000, 0x7f80_0000]);
}

#[test]
fn each_run_pair_and_each_compilers_branch_is_a_case() {
    let second = "# RUN: %dxc_target -T cs_6_5 %if Clang %{ -O1 %} -Fo %t.2 %t/tally.hlsl\n\
                  # RUN: %offloader %t/tally.yaml %t.2";
    let cases = read(&edited("# DX: never", second)).unwrap();
    let summary = cases.iter().map(|ReadCase { case, .. }| {
        let requires = case.annotations.requires.last().unwrap();
        format!(
            "{} {:?} {requires} {}",
            case.flags.profile,
            case.flags.arguments,
            case.expectation.checks.is_some()
        )
    });
    let expected =
        [r#"cs_6_2 ["-Zpr"] Int16 true"#, "cs_6_5 [] DXC false", r#"cs_6_5 ["-O1"] Clang false"#];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
}

#[test]
fn a_test_of_the_runners_own_errors_expects_nothing() {
    let text = edited("RUN: %offloader", "RUN: not %offloader").replace("Value: -2", "Value: two");
    let ReadCase { case, notes, .. } = read(&text).unwrap().remove(0);
    assert!(case.expectation.is_none() && case.pipeline.specialization.is_empty());
    assert_eq!(notes.len(), 1);
}

#[test]
fn included_parts_are_pasted_in_and_cycles_are_refused() {
    let with_header = |header| {
        edited(
            "#--- tally.hlsl\n",
            &format!("#--- a.h\n{header}\n#--- tally.hlsl\n#include \"a.h\""),
        )
    };
    assert!(Case::from_test_file(&with_header("int a;")).unwrap().source.starts_with("int a;\nRW"));
    assert!(read(&with_header("#include \"a.h\"")).unwrap_err().message.contains("includes"));
}

#[test]
fn keywords_in_a_source_are_hidden_from_lit_and_restored() {
    let mut case = Case::from_test_file(TEST).unwrap();
    case.source =
        "// RUN: false\n//--- end\n/*\n```\n# XFAIL: *\n# CHECK-NOT: Sums\n# END.\n*/\n".into();
    let text = case.to_test_file();
    let source_part = text.split("//--- pipeline.yaml").next().unwrap();
    for keyword in ["RUN:", "//--- ", "```", "XFAIL:", "CHECK-NOT:", "END."] {
        assert!(!source_part.contains(keyword), "{keyword} in {text}");
    }
    assert_eq!(Case::from_test_file(&text), Ok(case));
}

#[test]
fn wide_and_narrow_types_are_required() {
    let flags = Flags::new("cs_6_2", &["-enable-16bit-types"]);
    let text = Case::new("uint64_t2 a; half b; // double", flags, Pipeline::new(Vec::new()))
        .to_test_file();
    let required: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("# REQUIRES: ")).collect();
    assert_eq!(required, ["Half", "Int64"]);
}

#[test]
fn any_bytes_under_any_name_survive_writing() {
    use Format::*;
    for seed in 0..200 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let format =
            [Hex8, Int16, UInt32, Int64, Float16, Float32, Float64, Bool][seed as usize % 8];
        let name = ["Out", "$Globals", "a: \"b\" # RUN: [", "null"][rng.random_range(0..4)].into();
        let (length, count) = (4 * rng.random_range(1..40), rng.random_range(1..3));
        let mut byte = || [0xff, 0, rng.random()][rng.random_range(0..3)];
        let data = (0..count).map(|_| (0..length).map(|_| byte()).collect()).collect();
        let buffer = Buffer { name, format, channels: 1, stride: None, data };
        let kind = ResourceKind::RWByteAddressBuffer;
        let pipeline = Pipeline::new(vec![Resource { kind, binding: Binding::slot(1), buffer }]);
        let outputs = pipeline.initial_contents();
        let mut case = Case::new("void main() {}\n", Flags::default(), pipeline);
        case.expectation = Expectation::exact(&case.pipeline, &outputs);

        let back = Case::from_test_file(&case.to_test_file())
            .unwrap_or_else(|e| panic!("seed {seed}: {e}"));
        assert_eq!(back.pipeline.initial_contents(), outputs, "seed {seed}");
        assert_eq!(back.expectation.compare(&case.pipeline, &outputs), [], "seed {seed}");
        assert_eq!(back.to_test_file(), case.to_test_file(), "seed {seed}");
    }
}

#[test]
fn damaged_files_never_panic() {
    for seed in 0..500 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut text = TEST.to_string();
        let start = rng.random_range(0..text.len() - 9);
        let noise = ["", "é", "[", "\"", "\n", "%if ", "{{", ":", "\t"][rng.random_range(0..9)];
        text.replace_range(start..start + rng.random_range(0..9), noise);
        match std::panic::catch_unwind(|| Case::from_test_file(&text)) {
            Ok(Ok(case)) => assert!(read(&case.to_test_file()).is_ok(), "seed {seed}"),
            Ok(Err(error)) => assert!(error.line <= Some(text.lines().count() + 1), "seed {seed}"),
            Err(_) => panic!("seed {seed}"),
        }
    }
}
