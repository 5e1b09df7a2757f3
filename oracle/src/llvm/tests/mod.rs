//! Tests on modules written by hand. Those on real compilers' output are among the CLI's tests.

mod control;
mod dxil;
mod hostile;
mod memory;
mod rules;
mod values;

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};

use crate::vm::{Execution, Fault, FaultKind, Options};

const DXIL: &str = r#"
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64"
target triple = "dxil-ms-dx"
"#;

/// In `body`, `%i` is the invocation, `%x` is word `%i` of the buffer `%u0`, which has words, and the
/// last value of `%r` replaces it. Lines are parted by `;`, and `dx N T (ARGUMENTS)` calls operation N.
#[derive(Clone, Copy)]
struct Shader<'a> {
    target: &'a str,
    globals: &'a str,
    body: &'a str,
    group_size: [u32; 2],
    /// Further records of UAVs, and further properties of the entry point, each after a comma.
    resources: &'a str,
    properties: &'a str,
}

/// With the rules of current LLVM.
fn shader(body: &str) -> Shader<'_> {
    Shader { target: "", globals: "", body, group_size: [1, 1], resources: "", properties: "" }
}

fn dxil(body: &str) -> Shader<'_> {
    Shader { target: DXIL, ..shader(body) }
}

impl Shader<'_> {
    fn text(&self) -> String {
        let Self { target, globals, body, group_size: [x, y], resources, properties } = self;
        let code = format!(
            "{globals}; define void @main() {{; entry:; %i = dx 96 i32 ()
            %u0 = dx 57 %H (i8 1, i32 0, i32 0, i1 false)
            %loaded = dx 68 %R (%H %u0, i32 %i, i32 0); %x = extractvalue %R %loaded, 0
            {body}
            dx 69 void (%H %u0, i32 %i, i32 0, i32 %r, i32 undef, i32 undef, i32 undef, i8 1)
            ret void; }}"
        );
        let (mut lines, mut declarations) = (String::new(), String::new());
        for (n, line) in code.split([';', '\n']).enumerate() {
            let Some((result, call)) = line.split_once("dx ") else {
                lines += &format!("{line}\n");
                continue;
            };
            let (opcode, call) = call.split_once(' ').unwrap();
            let (ty, arguments) = call.split_once(" (").unwrap();
            let comma = if arguments.starts_with(')') { "" } else { ", " };
            lines += &format!("{result}call {ty} @dx.op.n{n}(i32 {opcode}{comma}{arguments}\n");
            declarations += &format!("declare {ty} @dx.op.n{n}(i32)\n");
        }
        format!(
            "{target}%H = type {{ i8* }}\n%R = type {{ i32, i32, i32, i32, i32 }}\n{lines}{declarations}
            !dx.shaderModel = !{{!0}}\n!dx.resources = !{{!1}}\n!dx.entryPoints = !{{!2}}
            !0 = !{{!\"cs\", i32 6, i32 6}}
            !1 = !{{null, !{{!3{resources}}}, null, null}}
            !2 = !{{void ()* @main, !\"main\", null, !1, !{{i32 4, !4{properties}}}}}
            !3 = !{{i32 0, i8* undef, !\"\", i32 0, i32 0, i32 1, i32 12, !{{i32 1, i32 4}}}}
            !4 = !{{i32 {x}, i32 {y}, i32 1}}\n"
        )
    }

    fn run_with(&self, words: &[u32], more: Vec<Resource>) -> Result<Execution, Fault> {
        super::execute(&self.text(), &pipeline(words, more), &Options::default())
    }

    /// One invocation for each word.
    fn run(&self, words: &[u32]) -> Result<Execution, Fault> {
        Self { group_size: [words.len() as u32, 1], ..*self }.run_with(words, Vec::new())
    }

    #[track_caller]
    fn gives(&self, words: &[u32]) -> Vec<u32> {
        contents(&self.run(words).unwrap_or_else(|fault| panic!("{fault}")), 0)
    }

    #[track_caller]
    fn fault(&self, words: &[u32]) -> FaultKind {
        self.run(words).expect_err(self.body).kind
    }
}

fn resource(kind: ResourceKind, register: u32, format: Format, words: &[u32]) -> Resource {
    Resource {
        kind,
        binding: Binding::slot(register),
        buffer: Buffer::of_words("B", format, words),
    }
}

fn pipeline(words: &[u32], more: Vec<Resource>) -> Pipeline {
    let first = resource(ResourceKind::RWStructuredBuffer, 0, Format::UInt32, words);
    Pipeline::new([vec![first], more].concat())
}

fn contents(execution: &Execution, resource: usize) -> Vec<u32> {
    let bytes = execution.outputs.resources[resource].data.concat();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
