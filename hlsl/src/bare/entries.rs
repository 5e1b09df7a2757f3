//! The entry points of a source, and the stage that each shows itself to be of.

use std::collections::HashSet;

use super::outline::{self, Function, Outline};
use crate::case::ShaderStage::{self, *};

/// A function that may be asked for with `-E`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub name: String,
    /// `None` if nothing shows it. `Library` is for whatever only a library can hold.
    pub stage: Option<ShaderStage>,
    /// Whether it is meant as an entry point, and not as a helper.
    pub is_entry: bool,
}

/// Every function of a source whose macros have been expanded.
pub fn candidates(source: &str) -> Vec<Candidate> {
    let tokens = outline::tokens(source);
    let outline = Outline::of(&tokens);
    let helpers: HashSet<&str> = (outline.functions.iter())
        .flat_map(|function| {
            let calls = function.body.windows(2).filter(|pair| pair[1] == "(");
            calls.map(|pair| pair[0]).chain(function.string_of("patchconstantfunc"))
        })
        .collect();
    let candidate = |function: &Function| {
        let declared = by_attributes(&outline, function);
        let has_interface =
            || has_interface(&outline, function) && !helpers.contains(function.name);
        let is_entry = declared.is_some() || function.name == "main" || has_interface();
        let stage = declared.or_else(|| by_interface(&outline, function));
        Candidate { name: function.name.into(), stage, is_entry }
    };
    outline.functions.iter().map(candidate).collect()
}

fn by_attributes(outline: &Outline, function: &Function) -> Option<ShaderStage> {
    let has = |name| function.attribute(name).is_some();
    Some(match function.string_of("shader") {
        Some(stage) => stage.parse().unwrap_or(Library),
        None if has("numthreads") && has("outputtopology") => Mesh,
        None if has("numthreads") && outline.reaches(function, &["DispatchMesh"]) => Amplification,
        None if has("numthreads") && function.head.last() == Some(&"void") => Compute,
        None if has("maxvertexcount") => Geometry,
        None if has("patchconstantfunc") || has("outputcontrolpoints") => Hull,
        None if has("domain") => Domain,
        None if has("earlydepthstencil") => Pixel,
        None if function.head.contains(&"export") => Library,
        None => return None,
    })
}

/// Whether all that goes in and out has a semantic, and something does.
fn has_interface(outline: &Outline, function: &Function) -> bool {
    let is_void = function.head.last() == Some(&"void");
    let is_bound = |declaration: &[&str]| {
        !outline.semantics(declaration).is_empty() || declaration.contains(&"vk")
    };
    let (_, outputs) = interface(outline, function);
    let is_for_a_patch = outputs.iter().any(|it| it == "SV_TESSFACTOR");
    function.parameters.iter().all(|parameter| is_bound(parameter))
        && (if is_void { !function.parameters.is_empty() } else { !outputs.is_empty() })
        && !function.head.contains(&"static")
        && !is_for_a_patch
}

/// The semantics of the inputs and of the outputs, without their numbers.
fn interface(outline: &Outline, function: &Function) -> (Vec<String>, Vec<String>) {
    let result = &function.head[function.head.len().saturating_sub(1)..];
    let mut outputs = [outline.semantics(result), outline.semantics(function.tail)].concat();
    let mut inputs = Vec::new();
    for parameter in &function.parameters {
        let is_output = parameter.contains(&"out") || parameter.contains(&"inout");
        if is_output { &mut outputs } else { &mut inputs }.extend(outline.semantics(parameter));
    }
    let unnumbered = |semantics: Vec<String>| {
        semantics.iter().map(|it| it.trim_end_matches(char::is_numeric).into()).collect()
    };
    (unnumbered(inputs), unnumbered(outputs))
}

#[rustfmt::skip]
const NOT_FOR_VERTICES: [&str; 19] = [
    "Sample", "SampleBias", "SampleCmp", "CalculateLevelOfDetail", "CalculateLevelOfDetailUnclamped",
    "tex1D", "tex2D", "tex3D", "texCUBE", "tex2Dproj", "ddx", "ddy", "ddx_coarse", "ddy_coarse",
    "ddx_fine", "ddy_fine", "fwidth", "discard", "clip",
];

fn by_interface(outline: &Outline, function: &Function) -> Option<ShaderStage> {
    let (inputs, outputs) = interface(outline, function);
    let any = |semantics: &[String], starts: &[&str]| {
        semantics.iter().any(|it| starts.iter().any(|start| it.starts_with(start)))
    };
    #[rustfmt::skip]
    let of_pixels = [
        "SV_ISFRONTFACE", "SV_SAMPLEINDEX", "SV_COVERAGE", "SV_INNERCOVERAGE", "SV_BARYCENTRICS",
    ];
    Some(if any(&outputs, &["SV_TARGET", "SV_DEPTH", "SV_COVERAGE", "SV_STENCILREF"]) {
        Pixel
    } else if any(&inputs, &["SV_DISPATCHTHREADID", "SV_GROUP"])
        || function.attribute("numthreads").is_some()
    {
        Compute
    } else if any(&inputs, &["SV_DOMAINLOCATION"]) {
        Domain
    } else if any(&outputs, &["SV_POSITION"]) || any(&inputs, &["SV_VERTEXID"]) {
        Vertex
    } else if any(&inputs, &of_pixels)
        || outputs.is_empty()
            && (any(&inputs, &["SV_POSITION"]) || outline.reaches(function, &["discard", "clip"]))
    {
        Pixel
    } else if !outputs.is_empty() && !outline.reaches(function, &NOT_FOR_VERTICES) {
        // The other stages have attributes, and since Direct3D 10 a pixel shader's outputs are all
        // system values.
        Vertex
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(source: &str) -> Vec<String> {
        let brief = |it: Candidate| {
            format!("{} {}", it.name, it.stage.map_or("?".into(), |it| it.to_string()))
        };
        candidates(source).into_iter().filter(|it| it.is_entry).map(brief).collect()
    }

    #[test]
    fn each_stage_is_told_by_its_attributes_or_its_semantics() {
        let source = r#"
            struct Base { float4 at : SV_POSITION; };
            struct V : Base { float2 uv : TEXCOORD0; };
            typedef V Varyings;
            struct Factors { float edges[3] : SV_TessFactor; };
            cbuffer Frame : register(b0) { float4 Tint; }
            static const float2 Corners[1] = { float2(0, 1) };
            V helper(V v) { return v; }
            V unused(float scale) { return (V)scale; }
            namespace pass { Varyings VS(uint n : SV_VertexID) { return helper((V)n); } }
            float4 PS(V v) : SV_Target1 { return Tint; }
            void Depth(V v) { clip(v.uv.x); }
            void Out(out float4 colour : SV_TARGET) { colour = 0; }
            Factors patch(InputPatch<V, 3> p) { return (Factors)1; }
            [domain("tri")] [patchconstantfunc("patch")] V HS(InputPatch<V, 3> p) { return p[0]; }
            [domain("tri")] V DS(const OutputPatch<V, 3> p) { return p[0]; }
            [maxvertexcount(3)] void GS(point V v[1], inout PointStream<V> s) {}
            [NumThreads(1, 1, 1), OutputTopology("line")] void MS() {}
            void launch() { DispatchMesh(1, 1, 1, payload); }
            [numthreads(1, 1, 1)] void AS() { launch(); }
            [RootSignature("")] [numthreads(1, 1, 1)] void CS() {}
            [shader("miss")] void Miss(inout Payload p) {}
            void main(float x : X) {}"#;
        let expected = "VS vertex, PS pixel, Depth pixel, Out pixel, HS hull, DS domain, \
            GS geometry, MS mesh, AS amplification, CS compute, Miss library, main ?";
        assert_eq!(entries(source).join(", "), expected);
    }

    #[test]
    fn any_part_of_a_source_can_be_read() {
        let source = "struct S { S s : A; }; [a(\"b\")] S f(S s, vector<int, 2> v) : B { g(); } }";
        for (start, end) in (0..source.len()).flat_map(|a| (a..=source.len()).map(move |b| (a, b)))
        {
            assert!(candidates(&source[start..end]).len() <= 2, "{}", &source[start..end]);
        }
    }
}
