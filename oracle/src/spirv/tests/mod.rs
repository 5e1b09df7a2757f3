//! Tests on modules written by hand. Those on real compilers' output are among the CLI's tests.

mod analyses;
mod arithmetic;
mod control;
mod hostile;
mod memory;
mod races;
mod threads;
mod tolerance;

use std::collections::HashMap;

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{BuiltIn, Decoration, GlslStd450Op, MAGIC_NUMBER, StorageClass};

use super::execute;
use crate::vm::{Execution, Fault, FaultKind, Options};

const DECLARATIONS: &str = "
    Capability 1; %glsl = ExtInstImport 'GLSL.std.450; MemoryModel 0 1; EntryPoint 5 %main 'main
    Decorate %words ArrayStride 4; Decorate %Block Block; MemberDecorate %Block 0 Offset 0
    Decorate %buffer Binding 0; Decorate %index BuiltIn LocalInvocationIndex
    %void = TypeVoid; %action = TypeFunction %void; %bool = TypeBool; %f32 = TypeFloat 32
    %u8 = TypeInt 8 0; %u32 = TypeInt 32 0; %u64 = TypeInt 64 0; %f16 = TypeFloat 16
    %u32x2 = TypeVector %u32 2; %u32x4 = TypeVector %u32 4; %f32x2 = TypeVector %f32 2
    %words = TypeRuntimeArray %u32; %Block = TypeStruct %words
    %*Block = TypePointer StorageBuffer %Block; %*word = TypePointer StorageBuffer %u32
    %*input = TypePointer Input %u32; %*local = TypePointer Function %u32
    %buffer = Variable %*Block StorageBuffer; %index = Variable %*input Input
    %true = ConstantTrue %bool; %false = ConstantFalse %bool; %undef = Undef %u32";

/// A compute shader with one buffer of words, in a terse assembly language: no `Op` prefix, `;` or
/// a line break between instructions, `#5` and `#0.5` for constants, `put INDEX VALUE` for a store
/// to the buffer, and `%i` for the invocation's index.
#[derive(Clone, Copy)]
struct Shader<'a> {
    threads: u32,
    globals: &'a str,
    body: &'a str,
    functions: &'a str,
}

fn shader(body: &str) -> Shader<'_> {
    Shader { threads: 1, globals: "", body, functions: "" }
}

impl Shader<'_> {
    fn words(self) -> Vec<u32> {
        let Self { threads, globals, body, functions } = self;
        let code = format!(
            "{globals}; %main = Function %void 0 %action; %entry = Label; %i = Load %u32 %index
             {body}; Return; FunctionEnd; {functions}"
        );
        let mut text = format!("{DECLARATIONS}; ExecutionMode %main 17 {threads} 1 1;");
        for constant in code.split([' ', ';', '\n']).filter_map(|token| token.strip_prefix('#')) {
            let ty = if constant.contains('.') { "%f32" } else { "%u32" };
            text += &format!("#{constant} = Constant {ty} {constant};");
        }
        let mut assembler =
            Assembler { ids: HashMap::new(), words: vec![MAGIC_NUMBER, 0, 0, 0, 0] };
        format!("{text} #0 = Constant %u32 0; {code}")
            .split([';', '\n'])
            .for_each(|l| assembler.line(l));
        assembler.words
    }

    fn run(self, buffer: &[u32]) -> Result<Execution, Fault> {
        execute(&self.words(), &pipeline(buffer), &Options::default())
    }

    #[track_caller]
    fn gives(self, expected: &[u32]) -> Execution {
        let execution = self.run(&vec![0; expected.len()]).unwrap();
        assert_eq!(output(&execution), expected, "{}", self.body);
        execution
    }

    #[track_caller]
    fn faults(self, kind: FaultKind) -> Fault {
        let fault = self.run(&[0; 8]).expect_err(self.body);
        assert_eq!(fault.kind, kind, "{}: {fault}", self.body);
        fault
    }
}

fn pipeline(words: &[u32]) -> Pipeline {
    let buffer = Buffer::of_words("Out", Format::UInt32, words);
    let kind = ResourceKind::RWStructuredBuffer;
    Pipeline::new(vec![Resource { kind, binding: Binding::slot(0), buffer }])
}

fn output(execution: &Execution) -> Vec<u32> {
    let bytes = execution.outputs.resources[0].data[0].as_chunks().0;
    bytes.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

struct Assembler {
    ids: HashMap<String, u32>,
    words: Vec<u32>,
}

impl Assembler {
    fn line(&mut self, line: &str) {
        let (result, name, mut operands) = match *line.split_whitespace().collect::<Vec<_>>() {
            [] => return,
            ["put", index, value] => {
                let pointer = format!("%{}", self.words.len());
                self.line(&format!("{pointer} = AccessChain %*word %buffer #0 {index}"));
                return self.line(&format!("Store {pointer} {value}"));
            }
            [result, "=", name, ref operands @ ..] => (Some(result), name, operands.to_vec()),
            [name, ref operands @ ..] => (None, name, operands.to_vec()),
        };
        let grammar = INSTRUCTION_TABLE.iter().find(|entry| entry.opname == name).expect(name);
        if let Some(result) = result {
            operands.insert((grammar.operands[0].kind == OperandKind::IdResultType).into(), result);
        }
        let words: Vec<_> = operands.iter().flat_map(|token| self.operand(token)).collect();
        self.words.push((words.len() as u32 + 1) << 16 | grammar.opcode as u32);
        self.words.extend(words);
    }

    fn operand(&mut self, token: &str) -> Vec<u32> {
        if let Some(text) = token.strip_prefix('\'') {
            let padded = format!("{text}\0\0\0\0").into_bytes();
            return padded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        }
        if token.starts_with(['%', '#']) {
            let next = self.ids.len() as u32 + 1;
            return vec![*self.ids.entry(token.into()).or_insert(next)];
        }
        let named =
            |name: fn(u32) -> String| (0..100).find(|&n| name(n) == format!("Some({token})"));
        let word = (token.parse::<i64>().map(|integer| integer as u32).ok())
            .or_else(|| token.parse().map(f32::to_bits).ok())
            .or_else(|| named(|n| format!("{:?}", StorageClass::from_u32(n))))
            .or_else(|| named(|n| format!("{:?}", Decoration::from_u32(n))))
            .or_else(|| named(|n| format!("{:?}", BuiltIn::from_u32(n))))
            .or_else(|| named(|n| format!("{:?}", GlslStd450Op::from_u32(n))));
        vec![word.expect(token)]
    }
}
