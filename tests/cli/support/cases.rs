//! Tiny shaders that read `In` and write `Out`.

use hlslsmith_hlsl::case::{
    Binding, Buffer, Case, Expectation, Flags, Format, Pipeline, Resource, ResourceKind,
};

/// One invocation of `body`.
pub fn shader(body: &str) -> String {
    format!(
        "RWStructuredBuffer<uint> In : register(u0);\nRWStructuredBuffer<uint> Out : register(u1);\n\
        [numthreads(1, 1, 1)]\nvoid main() {{\n  {body}\n}}\n"
    )
}

/// A case that expects `outputs`.
pub fn case(body: &str, inputs: &[u32], outputs: &[u32]) -> Case {
    let pipeline = |outputs: &[u32]| {
        let resource = |name, slot, words| Resource {
            kind: ResourceKind::RWStructuredBuffer,
            binding: Binding::slot(slot),
            buffer: Buffer::of_words(name, Format::UInt32, words),
        };
        Pipeline::new(vec![resource("In", 0, inputs), resource("Out", 1, outputs)])
    };
    let mut case = Case::new(shader(body), Flags::default(), pipeline(&vec![0; outputs.len()]));
    case.expectation = Expectation::exact(&case.pipeline, &pipeline(outputs).initial_contents());
    case
}

/// [`case`] as a `.test` file.
pub fn test_file(body: &str, inputs: &[u32], outputs: &[u32]) -> String {
    case(body, inputs, outputs).to_test_file()
}

/// A right `.test` file with one multiplication, which is what the injected faults wait for.
pub fn product() -> String {
    let body = "uint sum = In[0] + In[1];\n  Out[0] = sum ^ 1u;\n  Out[1] = sum * In[2];";
    test_file(body, &[2, 3, 7], &[4, 35])
}

/// A declaration that every compiler takes and our front end does not.
pub const BEYOND_OUR_PARSER: &str =
    "float4 first(Texture2D<float4> t) { return t[uint2(0, 0)]; }\n";
