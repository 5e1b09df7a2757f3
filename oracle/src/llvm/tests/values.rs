//! Arithmetic, poison and undefined values.

use super::*;

#[test]
fn a_broken_promise_gives_poison_and_a_kept_one_the_result() {
    const MIN: u32 = 1 << 31;
    for (instruction, kept, result, broken) in [
        ("add nsw i32 %x, 1", u32::MAX, 0, MIN - 1),
        ("add nuw i32 %x, 1", MIN - 1, MIN, u32::MAX),
        ("sub nsw i32 %x, 1", 0, u32::MAX, MIN),
        ("sub nuw i32 %x, 1", MIN, MIN - 1, 0),
        ("mul nsw i32 %x, 2", u32::MAX, u32::MAX - 1, MIN / 2),
        ("mul nuw i32 %x, 2", MIN / 2, MIN, MIN),
        ("shl nsw i32 %x, 1", u32::MAX, u32::MAX - 1, MIN / 2),
        ("shl nuw i32 %x, 1", MIN / 2, MIN, MIN),
        ("shl i32 1, %x", 31, MIN, 32),
        ("lshr exact i32 %x, 2", 12, 3, 14),
        ("sdiv exact i32 %x, -3", 6, u32::MAX - 1, 7),
        ("udiv exact i32 %x, 3", 6, 2, 7),
        ("or disjoint i32 %x, 1", 2, 3, 3),
        ("trunc nuw i32 %x to i3; %v = zext i3 %v0 to i32", 7, 7, 8),
        ("trunc nsw i32 %x to i3; %v = sext i3 %v0 to i32", u32::MAX, u32::MAX, 4),
        ("zext nneg i32 %x to i64; %v = trunc i64 %v0 to i32", 5, 5, MIN),
        ("icmp samesign ult i32 %x, 9; %v = zext i1 %v0 to i32", 5, 1, MIN),
        ("uitofp i32 %x to float; %v = fptosi float %v0 to i32", 5, 5, MIN),
        ("extractelement <2 x i32> <i32 7, i32 8>, i32 %x", 1, 8, 2),
        ("call range(i32 -1, 3) i32 @same(i32 %x)", 2, 2, 3),
    ] {
        let globals = "define i32 @same(i32 %a) {; ret i32 %a; }";
        let first = if instruction.contains(';') { "%v0" } else { "%v" };
        let body = format!("{first} = {instruction}; %r = and i32 %v, -1");
        assert_eq!(Shader { globals, ..shader(&body) }.gives(&[kept]), [result], "{instruction}");
        let body = body.replace("%v, -1", "%v, 0");
        assert_eq!(
            Shader { globals, ..shader(&body) }.fault(&[broken]),
            FaultKind::UndefinedOutput
        );
        // LLVM 3.7 makes an `and` of a `select`, so its poison is no worse than undefined bits.
        assert_eq!(Shader { globals, ..dxil(&body) }.gives(&[broken]), [0], "{instruction}");
    }
}

#[test]
fn what_an_optimiser_may_leave_behind_is_no_fault() {
    for (body, result) in [
        ("%c = icmp eq i32 %x, 6; %r = select i1 %c, i32 1, i32 poison", 1),
        ("%r = and i32 undef, 0", 0),
        ("%high = shl i32 undef, 8; %both = or disjoint i32 %high, %x; %r = and i32 %both, 255", 6),
        ("%f = freeze i32 poison; %r = xor i32 %f, %f", 0),
        (
            "%c = freeze i1 poison; br i1 %c, label %a, label %b; a:; br label %b; b:; %r = add i32 %x, 0",
            6,
        ),
        ("%p = alloca i32; %unused = load i32, ptr %p; %r = add i32 %x, 1", 7),
        (
            "%v = insertelement <4 x i32> poison, i32 %x, i64 2; %w = add nsw <4 x i32> %v, %v
            %p = alloca <4 x i32>; store <4 x i32> %w, ptr %p; %back = load <4 x i32>, ptr %p
            %r = extractelement <4 x i32> %back, i64 2",
            12,
        ),
    ] {
        assert_eq!(shader(body).gives(&[6]), [result], "{body}");
    }
}

#[test]
fn undefined_behaviour_is_a_fault() {
    use FaultKind::*;
    let globals = "define i32 @f(i32 noundef %a) {; ret i32 0; }; declare void @llvm.assume(i1)";
    for (body, kind) in [
        ("%r = select i1 poison, i32 1, i32 1", UndefinedOutput),
        ("%r = udiv i32 1, %x", DivisionByZero),
        ("%r = udiv i32 1, poison", DivisionByZero),
        ("%r = srem i32 -2147483648, -1", DivisionOverflow),
        ("br i1 undef, label %a, label %a; a:; %r = add i32 0, 0", UndefinedBranch),
        ("%r = call i32 @f(i32 poison)", FalseAssumption),
        (
            "%c = icmp ne i32 %x, 0; call void @llvm.assume(i1 %c); %r = add i32 0, 0",
            FalseAssumption,
        ),
        ("unreachable; a:; %r = add i32 0, 0", Unreachable),
    ] {
        assert_eq!(Shader { globals, ..shader(body) }.fault(&[0]), kind, "{body}");
    }
}

#[test]
fn a_fault_names_the_instruction_that_made_the_poison() {
    let fault = shader("%a = sub nuw i32 %x, 1; %r = mul i32 %a, 3").run(&[0]).unwrap_err();
    assert!(fault.detail.ends_with("comes from `%a = sub nuw i32 %x, 1`"), "{fault}");
}

#[test]
fn integers_of_odd_widths_and_their_bitcasts() {
    for (body, input, result) in [
        ("%n = trunc i32 %x to i9; %s = add i9 %n, 1; %r = sext i9 %s to i32", 255, -256i32 as u32),
        ("%r = srem i32 %x, 3", -7i32 as u32, u32::MAX),
        (
            "%n = trunc i32 %x to i24; %v = bitcast i24 %n to <4 x i6>
            %w = bitcast <4 x i6> %v to <3 x i8>; %b = extractelement <3 x i8> %w, i32 1
            %r = zext i8 %b to i32",
            0x12_3456,
            0x34,
        ),
    ] {
        assert_eq!(shader(body).gives(&[input]), [result], "{body}");
    }
}

#[test]
fn wide_integers_compute_as_u128_does() {
    let (a, b) =
        (0xfedc_ba98_7654_3210_f1e2_d3c4_b5a6_9788u128, 0x1357_9bdf_0246_8ace_ffff_ffff_ffff_fff1);
    let words: Vec<_> = (0..4).map(|n| format!("i32 {}", (a >> (32 * n)) as i32)).collect();
    for (op, right, exact) in [
        ("add", b, a.wrapping_add(b)),
        ("sub", b, a.wrapping_sub(b)),
        ("mul", b, a.wrapping_mul(b)),
        ("xor", b, a ^ b),
        ("shl", 5, a << 5),
        ("shl", 64, a << 64),
        ("lshr", 70, a >> 70),
        ("ashr", 70, (a as i128 >> 70) as u128),
    ] {
        let body = format!(
            "%a = bitcast <4 x i32> <{}> to i128; %w = {op} i128 %a, {right}
            %v = bitcast i128 %w to <4 x i32>; %r = extractelement <4 x i32> %v, i32 %i",
            words.join(", ")
        );
        assert_eq!(
            shader(&body).gives(&[0; 4]),
            [0, 32, 64, 96].map(|by| (exact >> by) as u32),
            "{op}"
        );
    }
}
