mod buffers;
mod numbers;
mod threads;

use std::collections::BTreeMap;

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};

use crate::llvm::execute;
use crate::vm::{Execution, Fault, FaultKind, Options};

const TARGETS: [&str; 2] = ["dx", "spv"];

/// A module for one target, in terse IR: `;` ends a line, `@.` is the target's prefix for intrinsics,
/// which need no declaration, `WORDS` is the type of a buffer of words, `%i` is the invocation's
/// index, and `put INDEX VALUE` stores a word to the buffer in slot 0.
#[derive(Clone, Copy)]
struct Shader<'a> {
    target: &'a str,
    threads: u32,
    globals: &'a str,
    body: &'a str,
}

fn shader<'a>(target: &'a str, body: &'a str) -> Shader<'a> {
    Shader { target, threads: 1, globals: "", body }
}

impl Shader<'_> {
    fn text(self) -> String {
        let Self { target, threads, globals, body } = self;
        let (triple, layout, words) = match target {
            "dx" => ("dxilv1.6-unknown-shadermodel6.6", "p:32:32", r#""dx.RawBuffer", i32, 1, 0"#),
            _ => ("spirv1.6-unknown-vulkan1.3", "G10", r#""spirv.VulkanBuffer", [0 x i32], 12, 1"#),
        };
        let terse = format!(
            r#"target triple = "{triple}-compute"; target datalayout = "e-ve-i64:64-{layout}"
            {globals}
            define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="{threads},1,1" {{
            %i = call i32 @.flattened.thread.id.in.group()
            %out = call WORDS @.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
            {body}; ret void; }}"#
        );
        let line =
            |(number, line): (usize, &str)| match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["put", index, value] => format!(
                    "%at{number} = call ptr @.resource.getpointer(WORDS %out, i32 {index})
                store i32 {value}, ptr %at{number}\n"
                ),
                _ => format!("{line}\n"),
            };
        let text: String = terse.split([';', '\n']).enumerate().map(line).collect();
        let text = text.replace("@.", &format!("@llvm.{target}."));
        let text = text.replace("WORDS", &format!("target({words})"));
        let calls = text.lines().filter_map(|line| line.split_once("call ")?.1.split_once(" @"));
        let mut callees: BTreeMap<_, _> =
            calls.filter_map(|(ty, rest)| Some((rest.split_once('(')?.0, ty))).collect();
        callees.retain(|name, _| name.starts_with("llvm.") || name.starts_with('_'));
        let declarations = callees.iter().map(|(name, ty)| format!("declare {ty} @{name}(...)\n"));
        declarations.chain([text.clone()]).collect()
    }

    fn run(self, pipeline: &Pipeline) -> Result<Execution, Fault> {
        execute(&self.text(), pipeline, &Options::default())
    }

    /// `others` are bound besides a buffer of zeros in slot 0.
    #[track_caller]
    fn gives(self, others: &[Resource], expected: &[u32]) -> Execution {
        let execution = self.run(&pipeline(expected.len(), others));
        let execution = execution.unwrap_or_else(|fault| panic!("{}: {fault}", self.body));
        assert_eq!(output(&execution), expected, "{}: {}", self.target, self.body);
        execution
    }

    #[track_caller]
    fn faults(self, others: &[Resource], kind: FaultKind) {
        let fault = self.run(&pipeline(8, others)).expect_err(self.body);
        assert_eq!(fault.kind, kind, "{}: {}: {fault}", self.target, self.body);
    }
}

fn resource(kind: ResourceKind, slot: u32, words: &[u32]) -> Resource {
    let buffer = Buffer::of_words(format!("Buffer{slot}"), Format::UInt32, words);
    Resource { kind, binding: Binding::slot(slot), buffer }
}

fn pipeline(words: usize, others: &[Resource]) -> Pipeline {
    let out = resource(ResourceKind::RWStructuredBuffer, 0, &vec![0; words]);
    Pipeline::new([&[out], others].concat())
}

fn output(execution: &Execution) -> Vec<u32> {
    let bytes = execution.outputs.resources[0].data[0].as_chunks().0;
    bytes.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn an_intrinsic_is_known_by_its_whole_name() {
    shader("dx", "%r = call i32 @.wave.readlane.i32(i32 7, i32 0); put 0 %r").gives(&[], &[7]);
    for name in [".wave.readlane.later.i32", "llvm.umin.sat.i32", "_Z5other"] {
        shader("dx", &format!("%r = call i32 @{name}(i32 7, i32 0)"))
            .faults(&[], FaultKind::Unsupported);
    }
    shader("spv", "%r = call i32 @__cxa_guard_acquire(ptr null)")
        .faults(&[], FaultKind::MissingFunction);
}
