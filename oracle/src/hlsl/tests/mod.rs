//! Shaders whose answers were worked out by hand.

mod answers;
mod memory;
mod numbers;
mod order;
mod threads;
mod values;

use hlslsmith_hlsl::case::{
    Binding, Buffer, Case, Flags, Format, Pipeline, Resource, ResourceKind,
};
use hlslsmith_hlsl::syntax::Program;
use hlslsmith_hlsl::{check, parse};

use super::*;

/// What an output word holds until it is written.
const UNWRITTEN: i32 = 0x5555_5555;

/// A `main` with `t` for its dispatch thread, `In` holding 0, 1, 2, ... and `Out` to write to.
struct Shader {
    declarations: String,
    body: String,
    threads: u32,
    flags: Flags,
    pipeline: Pipeline,
    options: Options,
}

fn resource(kind: ResourceKind, slot: u32, words: impl IntoIterator<Item = u32>) -> Resource {
    let words: Vec<_> = words.into_iter().collect();
    let buffer = Buffer::of_words(format!("B{slot}"), Format::Int32, &words);
    Resource { kind, binding: Binding::slot(slot), buffer }
}

fn shader(body: &str) -> Shader {
    let output = resource(ResourceKind::RWStructuredBuffer, 0, [UNWRITTEN as u32; 256]);
    Shader {
        declarations: String::new(),
        body: body.into(),
        threads: 1,
        flags: Flags::new("cs_6_6", &["-HV", "202x", "-enable-16bit-types", "-fvk-use-dx-layout"]),
        pipeline: Pipeline::new(vec![output, resource(ResourceKind::StructuredBuffer, 1, 0..256)]),
        options: Options::default(),
    }
}

impl Shader {
    fn with(self, declarations: &str) -> Self {
        Self { declarations: declarations.into(), ..self }
    }

    fn threads(self, threads: u32) -> Self {
        Self { threads, ..self }
    }

    fn groups(mut self, groups: u32) -> Self {
        self.pipeline.group_count[0] = groups;
        self
    }

    fn flags(self, flags: &[&str]) -> Self {
        Self { flags: Flags::new("cs_6_6", flags), ..self }
    }

    /// Binds at slot 2 a buffer that holds 0, 1, 2, ...
    fn binding(mut self, kind: ResourceKind) -> Self {
        self.pipeline.resources.push(resource(kind, 2, 0..64));
        self
    }

    fn approximate(mut self) -> Self {
        self.options.mode = Mode::Approximate;
        self
    }

    fn source(&self) -> String {
        format!(
            "RWStructuredBuffer<int> Out : register(u0); StructuredBuffer<int> In : register(t1);
             {}
             [numthreads({}, 1, 1)] void main(uint t : SV_DispatchThreadID) {{\n{}\n}}",
            self.declarations, self.threads, self.body
        )
    }

    fn case(&self) -> Case {
        Case::new(self.source(), self.flags.clone(), self.pipeline.clone())
    }

    fn program(&self) -> Program {
        parse(&self.source()).unwrap_or_else(|error| panic!("{error}\n{}", self.source()))
    }

    fn evaluate(&self) -> Evaluation {
        let checked = check(&self.program(), self.flags.dialect());
        let checked = checked.unwrap_or_else(|error| panic!("{error}\n{}", self.source()));
        evaluate(&checked, &self.pipeline, &self.options)
    }

    /// The words of `Out` up to the last one written, or the first fault.
    fn result(&self) -> Result<Vec<i32>, Reason> {
        match self.evaluate().outcome {
            Ok(outputs) => {
                let (words, _) = outputs.resources[0].data[0].as_chunks();
                let mut words: Vec<_> =
                    words.iter().map(|&word| i32::from_le_bytes(word)).collect();
                while words.pop_if(|word| *word == UNWRITTEN).is_some() {}
                Ok(words)
            }
            Err(Stop::Undefined(faults)) => Err(faults[0].reason),
            Err(stop) => panic!("{stop}\n{}", self.source()),
        }
    }

    #[track_caller]
    fn gives(&self, words: &[i32]) {
        assert_eq!(self.result().as_deref(), Ok(words), "{}", self.body);
    }

    #[track_caller]
    fn is_undefined(&self, reason: Reason) {
        assert_eq!(self.result(), Err(reason), "{}", self.body);
    }

    #[track_caller]
    fn is_disputed(&self) {
        let result = self.result();
        assert!(matches!(result, Err(Reason::Disputed(_))), "{}: {result:?}", self.body);
    }
}

/// Writes one expression, converted to `int`.
fn expression(text: &str) -> Shader {
    shader(&format!("Out[0] = (int)({text});"))
}
