//! Findings and features for this crate's tests.

use hlslsmith_hlsl::case::{Case, Flags, Pipeline};
use hlslsmith_hlsl::feature::Feature;

use crate::signature::Keys;
use crate::store::{Attachment, CompilerBuild, DeviceBuild, Finding, Folder, Status, WrongValue};
use hlslsmith_difftest::TestCase;
use hlslsmith_difftest::{Blame, BlameReason, DeviceId, Run, Verdict};

/// Breaks out of HTML and Markdown wherever it is not kept as text.
pub const HOSTILE: &str =
    "</script><img src=x onerror=\"document.title='hacked'\"> ``` @octocat | é\n```\n# @team";

/// A reduced miscompile by `compiler`.
pub fn finding(id: &str, compiler: &str) -> Finding {
    let run = |compiler: &str, verdict, blame| Run {
        compiler: compiler.into(),
        device: Some(DeviceId::Driver("lavapipe".into())),
        verdict,
        blame,
        reason: None,
        component: None,
        early_stage: None,
        place: Vec::new(),
        instruction: None,
        symptom: String::new(),
        message: String::new(),
    };
    Finding {
        carriers: Vec::new(),
        id: id.into(),
        compiler: CompilerBuild {
            name: compiler.into(),
            kind: compiler.into(),
            version: "23.1.0".into(),
            identity: "5d41402a".into(),
            command: format!("{compiler} -spirv -T cs_6_0 -Fo output.bin source.hlsl"),
        },
        device: Some(DeviceBuild { name: "lavapipe".into(), version: "Mesa 26.0".into() }),
        target: Default::default(),
        arguments: ["-spirv", "-T", "cs_6_0"].map(String::from).into(),
        ir_command: None,
        setup: Default::default(),
        spirv_opt: None,
        verdict: Verdict::WrongResult,
        blame: Blame::Compiler,
        reason: Some(BlameReason::WrongOnCpu),
        symptom: format!("symptom {id}"),
        message: "Out[0]: expected 7, got 9".into(),
        contrast: None,
        stack: Vec::new(),
        trigger: vec!["intrinsic(abs) uint scalar *".into()],
        other_triggers: Vec::new(),
        other_classes: Default::default(),
        niche: None,
        variants: Vec::new(),
        keys: Some(Keys { instructions: [id.into()].into(), ..Keys::default() }),
        stage: None,
        caveats: Vec::new(),
        reduced: true,
        twin: None,
        wrong_values: vec![WrongValue {
            place: "Out[0]".into(),
            expected: "7".into(),
            actual: "9".into(),
        }],
        runs: vec![
            run(compiler, Verdict::WrongResult, Some(Blame::Compiler)),
            run("slang", Verdict::Ok, None),
        ],
        hits: [("hunt".into(), 3)].into(),
        found: 1_700_000_000,
        status: Status::New,
        turned: None,
        link: None,
        also_known_as: Default::default(),
    }
}

/// A folder in which each finding's shader has its message in a comment.
pub fn folder(findings: &[Finding]) -> (tempfile::TempDir, Folder) {
    let directory = tempfile::tempdir().unwrap();
    let folder = Folder::open_or_create(directory.path()).unwrap();
    for finding in findings {
        let source = format!(
            "/* {} */\n[numthreads(1, 1, 1)]\nvoid main() {{\n  uint x = abs(7u);\n}}\n",
            finding.message
        );
        let test = Case::new(source, Flags::default(), Pipeline::new(Vec::new())).to_test_file();
        folder.writer().unwrap().save(finding, &[(Attachment::Case, test)].into()).unwrap();
    }
    (directory, folder)
}

/// Of a program with this as the body of `main`.
pub fn features(body: &str) -> Vec<Feature> {
    let source = format!(
        "RWStructuredBuffer<uint> In : register(u0);\nRWStructuredBuffer<uint> Out : register(u1);\n\
             [numthreads(1, 1, 1)] void main() {{ {body} }}"
    );
    let features =
        TestCase::of(Case::new(source, Flags::default(), Pipeline::new(Vec::new()))).features;
    assert!(!features.is_empty(), "{body} does not check");
    features
}
