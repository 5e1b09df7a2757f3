use super::*;

/// Stores the result of `call`, which has the type `ty`, at the start of the buffer.
fn storing(ty: &str, call: &str) -> String {
    format!(
        "%r = call {ty} @{call}; %p = call ptr @.resource.getpointer(WORDS %out, i32 0); store {ty} %r, ptr %p"
    )
}

fn floats(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn integer_intrinsics_agree_with_rusts() {
    type Reference = fn(u8, u8) -> u8;
    fn signed(bits: u8) -> i8 {
        bits.cast_signed()
    }
    let rows: [(&str, Reference); 20] = [
        ("smin(A, B)", |a, b| signed(a).min(signed(b)) as u8),
        ("umax(A, B)", |a, b| a.max(b)),
        ("abs(A, i1 false)", |a, _| signed(a).unsigned_abs()),
        ("ctlz(A, i1 false)", |a, _| a.leading_zeros() as u8),
        ("cttz(A, i1 false)", |a, _| a.trailing_zeros() as u8),
        ("fshl(A, B, B)", |a, b| (u16::from_be_bytes([a, b]) << (b % 8) >> 8) as u8),
        ("fshr(A, B, B)", |a, b| (u16::from_be_bytes([a, b]) >> (b % 8)) as u8),
        ("scmp(A, B)", |a, b| signed(a).cmp(&signed(b)) as u8),
        ("ucmp(A, B)", |a, b| a.cmp(&b) as u8),
        ("sadd.sat(A, B)", |a, b| signed(a).saturating_add(signed(b)) as u8),
        ("ssub.sat(A, B)", |a, b| signed(a).saturating_sub(signed(b)) as u8),
        ("uadd.sat(A, B)", u8::saturating_add),
        ("usub.sat(A, B)", u8::saturating_sub),
        ("sshl.sat(A, i8 3)", |a, _| signed(a).saturating_mul(8) as u8),
        ("ushl.sat(A, i8 3)", |a, _| a.saturating_mul(8)),
        ("sadd.with.overflow(A, B)", |a, b| signed(a).overflowing_add(signed(b)).1.into()),
        ("ssub.with.overflow(A, B)", |a, b| signed(a).overflowing_sub(signed(b)).1.into()),
        ("usub.with.overflow(A, B)", |a, b| (a < b).into()),
        ("smul.with.overflow(A, B)", |a, b| signed(a).overflowing_mul(signed(b)).1.into()),
        ("umul.with.overflow(A, B)", |a, b| a.overflowing_mul(b).1.into()),
    ];
    // The operands are every pair of the multiples of 17, and of their neighbours.
    for ((call, reference), nudge) in
        rows.into_iter().flat_map(|row| [0, 0x7f, 0x80].map(|it| (row, it)))
    {
        let call = call.replace('A', "i8 %a").replace('B', "i8 %b");
        let result = match call.contains("overflow") {
            true => format!(
                "%s = call {{i8, i1}} @llvm.{call}; %r = extractvalue {{i8, i1}} %s, 1; %w = zext i1 %r to i32"
            ),
            false => format!("%r = call i8 @llvm.{call}; %w = zext i8 %r to i32"),
        };
        let body = format!(
            "%n = trunc i32 %i to i8; %h = lshr i8 %n, 4; %l = and i8 %n, 15; %x = mul i8 %h, 17
             %y = mul i8 %l, 17; %a = xor i8 %x, {nudge}; %b = xor i8 %y, {nudge}; {result}; put %i %w"
        );
        let expected =
            (0..=255).map(|n| reference((n / 16 * 17) ^ nudge, (n % 16 * 17) ^ nudge).into());
        Shader { threads: 256, ..shader("spv", &body) }.gives(&[], &expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_flag_makes_the_special_case_poison() {
    for call in ["abs(i32 -2147483648, i1 true)", "ctlz(i32 0, i1 true)", "cttz(i32 0, i1 true)"] {
        shader("spv", &storing("i32", &format!("llvm.{call}")))
            .faults(&[], FaultKind::UndefinedOutput);
    }
}

#[test]
fn intrinsics_of_both_targets() {
    let [pair, matrix] = ["<2 x i32>", "<6 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>"];
    let rows = [
        ("i32", "llvm.bswap(i32 305419896)".into(), vec![0x7856_3412]),
        ("i32", format!("llvm.vector.reduce.mul({matrix})"), vec![720]),
        (
            "<6 x i32>",
            format!("llvm.matrix.transpose({matrix}, i32 2, i32 3)"),
            vec![1, 3, 5, 2, 4, 6],
        ),
        (
            "<4 x i32>",
            format!("llvm.matrix.multiply({matrix}, {matrix}, i32 2, i32 3, i32 2)"),
            vec![22, 28, 49, 64],
        ),
        (
            "float",
            "llvm.vector.reduce.fadd(float 1.0, <2 x float> splat (float 2.0))".into(),
            floats(&[5.0]),
        ),
        ("float", "llvm.round(float -2.5)".into(), floats(&[-3.0])),
        ("float", "llvm.roundeven(float 2.5)".into(), floats(&[2.0])),
        ("float", "llvm.copysign(float 2.0, float -1.0)".into(), floats(&[-2.0])),
        ("float", "llvm.minnum(float +qnan, float 1.0)".into(), floats(&[1.0])),
        ("float", "llvm.minimum(float +qnan, float 1.0)".into(), floats(&[f32::NAN])),
        ("float", "llvm.powi(float 2.0, i32 -2)".into(), floats(&[0.25])),
        ("{float, float}", "llvm.modf(float -2.25)".into(), floats(&[-0.25, -2.0])),
        ("{float, i32}", "llvm.frexp(float 12.0)".into(), vec![0.75f32.to_bits(), 4]),
        (
            pair,
            "llvm.fptosi.sat(<2 x float> <float 1e10, float +qnan>)".into(),
            vec![0x7fff_ffff, 0],
        ),
        (pair, ".sign(<2 x half> <half -3.0, half 0.0>)".into(), vec![u32::MAX, 0]),
        (pair, ".firstbitlow(<2 x i64> <i64 4294967296, i64 0>)".into(), vec![32, u32::MAX]),
        ("i32", ".dot4add.i8packed(i32 10, i32 511, i32 773)".into(), vec![8]),
        ("float", ".step(float 2.0, float 1.0)".into(), floats(&[0.0])),
        ("float", ".lerp(float 2.0, float 10.0, float 0.25)".into(), floats(&[4.0])),
    ];
    for (target, (ty, call, expected)) in
        TARGETS.into_iter().flat_map(|it| rows.iter().map(move |row| (it, row)))
    {
        shader(target, &storing(ty, call)).gives(&[], expected);
    }
}

#[test]
fn each_float_is_of_one_class() {
    let values = "+snan(0x1) -qnan -inf -1.0 f0x80000001 -0.0 0.0 f0x007FFFFF 1.0 +inf";
    for (class, value) in values.split(' ').enumerate() {
        let test = |bit| {
            let call = format!("call i1 @llvm.is.fpclass(float {value}, i32 {})", 1 << bit);
            format!("%c{bit} = {call}; %w{bit} = zext i1 %c{bit} to i32; put {bit} %w{bit}\n")
        };
        let expected: Vec<_> = (0..10).map(|bit| u32::from(bit == class)).collect();
        shader("spv", &(0..10).map(test).collect::<String>()).gives(&[], &expected);
    }
}

#[test]
fn where_the_back_ends_differ() {
    let highest = storing("<2 x i32>", ".firstbituhigh(<2 x i64> <i64 4, i64 0>)");
    shader("dx", &highest).gives(&[], &[61, u32::MAX]);
    shader("spv", &highest).gives(&[], &[2, u32::MAX]);
    let crossed = storing("i32", ".sclamp(i32 0, i32 5, i32 3)");
    shader("dx", &crossed).gives(&[], &[3]);
    shader("spv", &crossed).faults(&[], FaultKind::UndefinedOutput);
    let split = storing(
        "{<2 x i32>, <2 x i32>}",
        ".splitdouble(<2 x double> <double 0x4000000000000001, double 1.0>)",
    );
    shader("dx", &split).gives(&[], &[1, 0, 0x4000_0000, 0x3ff0_0000]);
    let packed = storing("i32", ".packhalf2x16(<2 x float> <float 1.0, float 2.0>)");
    shader("spv", &packed).gives(&[], &[0x4000_3c00]);
}

#[test]
fn an_error_bound_survives_a_variable_but_not_a_part_of_it() {
    use hlslsmith_hlsl::case::Expectation;
    let far = Pipeline::new(vec![resource(ResourceKind::RWStructuredBuffer, 0, &floats(&[9.0]))]);
    let expectation = Expectation::exact(&far, &far.initial_contents());
    for (offset, is_bounded) in [(0, true), (2, false)] {
        let body = format!(
            "%v = alloca [2 x float]; %x = fdiv float 5.0, 3.0; store i64 0, ptr %v; store float %x, ptr %v
             %p = getelementptr i8, ptr %v, i32 {offset}; %w = load i32, ptr %p; put 0 %w"
        );
        let execution = shader("spv", &body).run(&far).unwrap();
        assert_eq!(execution.contradicts(&far, &expectation), is_bounded, "{offset}");
    }
}
