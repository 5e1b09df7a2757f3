use hlslsmith_hlsl::case::{DenormMode, Expectation, Rule};

use super::*;

/// Whether a shader that stores `%r`, with 5/3 in `%x`, cannot give `expected`.
fn contradicts(body: &str, expected: f32, format: Format, rule: Rule) -> bool {
    let body = format!("%x = FDiv %f32 #5.0 #3.0; {body}; %bits = Bitcast %u32 %r; put #0 %bits");
    let [actual, mut wanted] = [0, expected.to_bits()].map(|word| pipeline(&[word, 0]));
    wanted.resources[0].buffer.format = format;
    let mut expectation = Expectation::exact(&wanted, &wanted.initial_contents());
    expectation.results[0].rule = rule;
    let execution = shader(&body).run(&[0; 2]).unwrap();
    assert!(execution.latitude.inexact_floats, "{body}");
    execution.contradicts(&actual, &expectation)
}

#[test]
fn only_a_mismatch_far_beyond_any_rounding_contradicts() {
    let cancelled = "%big = FAdd %f32 %x #100000000.0; %r = FSub %f32 %big #100000000.0";
    let stored = "%w = Bitcast %u32 %x; put #0 %w; %p = AccessChain %*word %buffer #0 #0
        %l = Load %u32 %p; %y = Bitcast %f32 %l; %z = FSub %f32 %y #1.6666; %r = FMul %f32 %z #1000.0";
    for (body, near, far) in [
        ("%r = FSub %f32 %x #1.0", 0.66667, 2.66667),
        ("%r = FMul %f32 %x %x", 2.778, 2.79),
        ("%r = ExtInst %f32 %glsl Sin %x", 0.9964, 0.9),
        ("%r = ExtInst %f32 %glsl Pow %x #20.0", 27352.0, 27500.0),
        ("%s = ExtInst %f32 %glsl Sqrt %x; %r = ExtInst %f32 %glsl Log %s", 0.2555, 0.26),
        (cancelled, 1.66667, 1e6),
        (stored, 0.068, 1.0),
    ] {
        for format in [Format::Float32, Format::Hex32, Format::Hex8] {
            assert!(!contradicts(body, near, format, Rule::BufferExact), "{body}");
            assert!(contradicts(body, far, format, Rule::BufferExact), "{body}");
        }
    }
}

#[test]
fn an_error_that_meets_a_jump_has_no_bound() {
    let branch = "%c = FOrdLessThan %bool %x #9.0; SelectionMerge %join 0
        BranchConditional %c %then %join; %then = Label; Branch %join; %join = Label
        %r = CopyObject %f32 #1.0";
    for body in [
        branch,
        "%r = ExtInst %f32 %glsl Floor %x",
        "%c = FOrdLessThan %bool %x #9.0; %r = Select %f32 %c %x #1.0",
        "%d = FSub %f32 %x #1.6666665; %r = FDiv %f32 #1.0 %d",
        "%far = FMul %f32 %x #1000.0; %r = ExtInst %f32 %glsl Sin %far",
        "%n = ConvertFToU %u32 %x; %r = ConvertUToF %f32 %n",
        "%w = Bitcast %u32 %x; %v = ShiftLeftLogical %u32 %w #1; %r = Bitcast %f32 %v",
    ] {
        assert!(!contradicts(body, 1e20, Format::Float32, Rule::BufferExact), "{body}");
    }
}

#[test]
fn the_tolerance_of_the_rule_adds_to_that_of_the_value() {
    let rule = Rule::BufferFloatEpsilon { epsilon: 0.5, denormals: DenormMode::Any };
    assert!(!contradicts("%r = FNegate %f32 %x", -2.167, Format::Float32, rule));
    assert!(contradicts("%r = FNegate %f32 %x", -2.2, Format::Float32, rule));
}

#[test]
fn an_inexact_value_does_not_excuse_its_neighbour() {
    assert!(contradicts(
        "put #1 #3; %r = FNegate %f32 %x",
        -1.66667,
        Format::UInt32,
        Rule::BufferExact
    ));
}
