use super::*;

#[test]
fn integer_operators_and_intrinsics() {
    for (text, value) in [
        ("0xFFFFFFFFu + 3u", 2),
        ("-7 / 2", -3),
        ("7 % 3", 1),
        ("0xFFFFFFFFu / 2u", i32::MAX),
        ("-8 >> 1", -4),
        ("0x80000000u >> 31", 1),
        ("1 << 31", i32::MIN),
        ("1 << 33", 2),
        ("(1ull << 33) >> 32", 2),
        ("uint16_t(1) << uint16_t(17)", 2),
        ("uint16_t(65535) + uint16_t(2)", 1),
        ("0xFFFFFFFFFFFFFFFFull * 0xFFFFFFFFFFFFFFFFull", 1),
        ("(int16_t)0x18000", -32768),
        ("(uint64_t)-1 >> 60", 15),
        ("-1 < 1u", 0),
        ("true + true", 2),
        ("abs(0xFFFFFFFFu)", -1),
        ("min(-1, 1) + max(0xFFFFFFFFu, 1u)", -2),
        ("sign(-5) + 10 * sign(0x80000000u)", 9),
        ("clamp(9, -2, 4)", 4),
        ("mad(3, 4, 5)", 17),
        ("countbits(0xF0F0u)", 8),
        ("reversebits(2u)", 1 << 30),
        ("firstbitlow(24u)", 3),
        ("firstbitlow(0u)", -1),
        ("firstbithigh(24u)", 4),
        ("firstbithigh(-7)", 2),
        ("firstbithigh(-1)", -1),
        ("firstbithigh(1ull << 40)", 40),
        ("dot4add_i8packed(0x01FF0203u, 0x05040302u, 100)", 113),
    ] {
        expression(text).gives(&[value]);
    }
}

#[test]
fn undefined_integer_operations() {
    for (text, reason) in [
        ("2147483647 + In[1]", Reason::SignedOverflow),
        ("65536 * 32768", Reason::SignedOverflow),
        ("int16_t(32767) + int16_t(1)", Reason::SignedOverflow),
        ("-(int)0x80000000u", Reason::SignedOverflow),
        ("abs((int)0x80000000u)", Reason::SignedOverflow),
        ("(int)0x80000000u / -1", Reason::SignedOverflow),
        ("dot(int2(2147483647, 1), int2(1, 1))", Reason::SignedOverflow),
        ("1u / (uint)In[0]", Reason::DivisionByZero),
        ("select(true, 1, 1 % In[0])", Reason::DivisionByZero),
        ("-7 % 3", Reason::NegativeRemainder),
        ("7 % -3", Reason::NegativeRemainder),
        ("clamp(1, 3, 2)", Reason::ReversedClamp),
    ] {
        expression(text).is_undefined(reason);
    }
}

#[test]
fn minimum_precision_is_defined_where_every_width_agrees() {
    let narrow = |text| expression(text).flags(&[]);
    narrow("(min16int)In[2] * (min16int)-9").gives(&[-18]);
    narrow("(int)((min16float)In[3] * (min16float)0.5f + (min16float)0.5f)").gives(&[2]);
    for text in [
        "(min16uint)In[1] - (min16uint)2",
        "(min16int)(In[2] * 20000)",
        "~(min16uint)In[1]",
        "(min16uint)0 << (min16uint)(In[1] + 16)",
        "(int)(min16float)(In[1] + 2048)",
    ] {
        narrow(text).is_undefined(Reason::MinimumPrecision);
    }
}

#[test]
fn dot2add_sums_in_float_what_half_cannot_hold() {
    let dot = |text| expression(text).flags(&["-enable-16bit-types"]);
    dot("(int)dot2add(half2(16384, 16384), half2(3, 3), 0.0f)").gives(&[98304]);
    dot("(int)dot2add(half2(47, 0), half2(47, 0), 0.0f)").is_undefined(Reason::InexactFloat);
    expression("(int)dot2add(half2(47, 0), half2(47, 0), 0.0f)").is_undefined(Reason::InexactFloat);
}

#[test]
fn exact_floats() {
    for (text, value) in [
        ("1.5f * 3.0f * 2.0f", 9),
        ("-2.75f", -2),
        ("(uint)-0.5f", 0),
        ("16777215.0f + 1.0f", 1 << 24),
        ("(float)In[255] * 65536.0f * 64.0f", 255 << 22),
        ("floor(-1.5f) * 10.0f + ceil(1.25f)", -18),
        ("round(2.5f) * 10.0f + round(3.5f)", 24),
        ("frac(-0.25f) * 4.0f", 3),
        ("step(2.0f, 2.0f) + 2.0f * step(3.0f, 2.0f)", 1),
        ("lerp(2.0f, 10.0f, 0.25f)", 4),
        ("saturate(7.0f) + saturate(-7.0f)", 1),
        ("cross(float3(1, 2, 3), float3(4, 5, 7)).y", 5),
        ("asint(1.0f)", 0x3F80_0000),
        ("asuint16(half(-2.0))", 0xC000),
        ("asdouble(0u, 0x40080000u)", 3),
        ("f16tof32(0x4200u) + f32tof16(1.0f)", 0x3C03),
        ("0.1f < 0.2f", 1),
    ] {
        expression(text).gives(&[value]);
    }
}

#[test]
fn floats_without_one_answer() {
    for (text, reason) in [
        ("16777216.0f + 1.0f", Reason::InexactFloat),
        // Each step is exact as written, but not if the first and last terms are added first.
        ("(16777216.0f - 16777216.0f) + 1.0f", Reason::InexactFloat),
        ("(4097.0f * 0.0f) * 4097.0f", Reason::InexactFloat),
        ("0.1f * 10.0f", Reason::InexactFloat),
        ("half(2048.0) + half(1.0)", Reason::InexactFloat),
        ("double(16777216) + double(1)", Reason::InexactFloat),
        ("(float)16777217", Reason::InexactFloat),
        ("(half)2049.0f", Reason::InexactFloat),
        ("f32tof16(0.1f)", Reason::InexactPacking),
        ("41.0f / 41.0f", Reason::ApproximateOperation),
        ("sqrt(4.0f)", Reason::ApproximateOperation),
        ("2147483648.0f", Reason::FloatOutOfRange),
        ("(uint)-1.0f", Reason::FloatOutOfRange),
        ("asfloat(0x7FC00000u) > 0.0f", Reason::SpecialFloat),
        ("asfloat(In[1]) > 0.0f", Reason::SpecialFloat),
        ("asint(-1.0f * (float)In[0])", Reason::SignOfZero),
    ] {
        expression(text).is_undefined(reason);
    }
}

#[test]
fn a_float_keeps_its_bound_through_calls_loops_and_buffers() {
    shader("float x = 1.0f; for (int i = 0; i < 30; i++) x = f(x); Out[0] = x;")
        .with("float f(float x) { return x + x - x; }")
        .is_undefined(Reason::InexactFloat);
    shader("F[0] = 8388608.0f - 8388607.0f; Out[0] = F[0] + 2.0f;")
        .with("RWStructuredBuffer<float> F : register(u2);")
        .binding(ResourceKind::RWStructuredBuffer)
        .is_undefined(Reason::InexactFloat);
}

#[test]
fn approximate_mode_computes_floats_but_still_refuses_undefined_behaviour() {
    let inexact = expression("1000.0f * sin(1.0f) / 3.0f").approximate();
    inexact.gives(&[280]);
    assert_eq!(inexact.evaluate().assumptions, [Assumption::InexactFloats].into());
    expression("determinant(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4))").approximate().gives(&[18]);
    expression("isinf(log(asfloat(In[1])))").approximate().gives(&[1]);
    expression("smoothstep(0.0f, 0.0f, 0.0f)").approximate().gives(&[0]);
    expression("isnan(sqrt(-1.0f))").approximate().gives(&[1]);
    expression("1.0f / 0.0f").approximate().is_undefined(Reason::FloatOutOfRange);
}

#[test]
fn approximate_functions() {
    for (text, thousandths) in [
        ("length(float2(3, 4)) + distance(float2(1, 1), float2(4, 5))", 10_000),
        ("normalize(float2(3, 4)).y", 800),
        ("reflect(float2(1, -2), float2(0, 1)).y", 2000),
        ("refract(float2(0.6, -0.8), float2(0, 1), 0.5).y", -954),
        ("faceforward(float2(1, 2), float2(1, 0), float2(1, 0)).y", -2000),
        ("lit(0.5, 0.5, 2.0).z + dst(float4(1, 2, 3, 4), float4(5, 6, 7, 8)).y", 12_250),
        ("pow(2.0, 0.5) + ldexp(3.0, 2.0)", 13_414),
        ("atan2(1.0, 0.0) + fmod(-7.0, 4.0)", -1429),
        ("smoothstep(0.0, 4.0, 1.0)", 156),
        ("(a = modf(-2.25, b), a + 10 * b)", -20_250),
        ("(a = frexp(12.0, b), a + 10 * b)", 40_750),
        ("(sincos(1.0, a, b), a - b)", 301),
    ] {
        shader(&format!("float a, b; Out[0] = round(1000 * ({text}));"))
            .approximate()
            .gives(&[thousandths]);
    }
}

#[test]
fn differences_by_design_count_only_where_they_change_a_value() {
    expression("(1 << 31) >> 31").flags(&[]).is_disputed();
    expression("(1 << 31) >> 31").gives(&[-1]);
    expression("(1 << 3) + In[2]").flags(&[]).gives(&[10]);
    shader("int2 v = 7; v *= 1.5f; Out[0] = v.x;").is_disputed();
    shader("int2 v = 7; v *= 2.0f; Out[0] = v.x;").gives(&[14]);
    let unrolled = |n| shader(&format!("[unroll({n})] for (int i = 0; i < 2; i++) Out[i] = i;"));
    unrolled(1).is_undefined(Reason::UnrollLimit);
    unrolled(2).gives(&[0, 1]);
}
