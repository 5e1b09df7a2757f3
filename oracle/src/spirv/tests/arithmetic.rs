use super::*;

fn stored(body: &str) -> String {
    format!("{body}; put #0 %r")
}

#[test]
fn integer_results() {
    for (body, expected) in [
        ("%r = SDiv %u32 #-7 #2", -3),
        ("%r = ShiftRightArithmetic %u32 #-8 #1", -4),
        ("%r = BitFieldSExtract %u32 #240 #4 #4", -1),
        ("%r = BitFieldInsert %u32 #255 #18 #4 #4", 0x2f),
        ("%r = BitFieldInsert %u32 #255 #0 #32 #0", 255),
        ("%r = ExtInst %u32 %glsl FindSMsb #-7", 2),
        ("%r = ExtInst %u32 %glsl FindILsb #0", -1),
        ("%b = UConvert %u8 #384; %r = SConvert %u32 %b", -128),
        ("%r = SDot %u32 #511 #770 0", 1),
        (
            "%v = CompositeConstruct %u32x2 #1 #2; %w = Bitcast %u64 %v
             %s = ShiftRightLogical %u64 %w #31; %r = UConvert %u32 %s",
            4,
        ),
    ] {
        shader(&stored(body)).gives(&[expected as u32]);
    }
}

#[test]
fn undefined_results_are_faults_only_when_stored() {
    for body in [
        "%r = ShiftLeftLogical %u32 #1 #32",
        "%r = SRem %u32 #-7 #3",
        "%r = SMod %u32 #7 #-3",
        "%r = ConvertFToU %u32 #-1.0",
        "%r = ConvertFToS %u32 #2147483648.0",
        "%r = ExtInst %u32 %glsl UClamp #1 #3 #2",
        "%r = BitwiseAnd %u32 %undef #1",
        "%r = IMul %u32 %undef #2",
        "%c = ULessThan %bool %undef #5; %r = Select %u32 %c #1 #2",
        "%v = Variable %*local Function; %r = Load %u32 %v",
        "%v = CompositeConstruct %u32x2 #1 #2; %r = VectorExtractDynamic %u32 %v #2",
    ] {
        shader(&stored(body)).faults(FaultKind::UndefinedOutput);
        let unselected = "%no = INotEqual %bool %i #0; %s = Select %u32 %no %r #9; put #0 %s";
        shader(&format!("{body}; {unselected}")).gives(&[9]);
        shader(&format!("{body}; put #0 %r; put #0 #9")).gives(&[9]);
    }
}

#[test]
fn an_undefined_output_names_its_origin() {
    let fault = shader("%s = ShiftLeftLogical %u32 %i #40; %r = IAdd %u32 %s #1; put #2 %r")
        .faults(FaultKind::UndefinedOutput);
    assert!(fault.detail.starts_with("byte 8 of Out"), "{fault}");
    assert!(fault.detail.contains("OpShiftLeftLogical"), "{fault}");
    assert!(fault.instruction.unwrap().starts_with("OpStore"));
}

#[test]
fn undefined_bits_that_cannot_matter_do_not() {
    let as_number = "%r = Select %u32 %c #1 #0";
    for (body, expected) in [
        ("%r = BitwiseAnd %u32 %undef #0".into(), 0),
        ("%r = BitwiseOr %u32 %undef #-1".into(), u32::MAX),
        ("%r = IMul %u32 %undef #0".into(), 0),
        (
            "%s = ShiftLeftLogical %u32 %undef #8; %b = UConvert %u8 %s; %r = UConvert %u32 %b"
                .into(),
            0,
        ),
        (
            "%a = BitwiseAnd %u32 %undef #-2; %b = BitwiseOr %u32 %a #1
             %c = BitwiseAnd %u32 %b #-3; %r = BitwiseAnd %u32 %c #3"
                .into(),
            1,
        ),
        (format!("%u = Undef %bool; %c = LogicalAnd %bool %false %u; {as_number}"), 0),
        (format!("%o = BitwiseOr %u32 %undef #1; %c = INotEqual %bool %o #0; {as_number}"), 1),
        (format!("%m = BitwiseAnd %u32 %undef #3; %c = SLessThan %bool %m #4; {as_number}"), 1),
    ] {
        let body: String = body;
        shader(&stored(&body)).gives(&[expected]);
    }
}

#[test]
fn bad_division_is_a_fault_even_if_unused() {
    shader("%r = UMod %u32 #1 %i").faults(FaultKind::DivisionByZero);
    shader("%r = SDiv %u32 #-2147483648 #-1").faults(FaultKind::DivisionOverflow);
    shader("%r = UDiv %u32 #-2147483648 #-1; put #0 %r").gives(&[0]);
}

#[test]
fn floats_know_whether_they_are_exact() {
    for (body, expected, exact) in [
        ("%f = FAdd %f32 #1.5 #2.25", 3.75, true),
        ("%f = FAdd %f32 #16777216.0 #1.0", 16777216.0, false),
        ("%f = FAdd %f32 #1.0e30 #1.0", 1.0e30, false),
        ("%f = FDiv %f32 #4.0 #2.0", 2.0, false),
        ("%f = FMul %f32 #-1.0 #0.0", -0.0, false),
        ("%f = ConvertUToF %f32 #16777217", 16777216.0, false),
        ("%h = FConvert %f16 #2049.0; %f = FConvert %f32 %h", 2048.0, false),
        ("%f = ExtInst %f32 %glsl RoundEven #2.5", 2.0, true),
        ("%f = ExtInst %f32 %glsl Round #2.5", 2.0, false),
        ("%f = ExtInst %f32 %glsl Fract #-0.25", 0.75, true),
        ("%f = ExtInst %f32 %glsl FMix #2.0 #6.0 #0.25", 3.0, true),
        ("%q = FDiv %f32 #1.0 #3.0; %f = Select %f32 %false %q #1.0", 1.0f32, true),
    ] {
        let body = stored(&format!("{body}; %r = Bitcast %u32 %f"));
        let execution = shader(&body).gives(&[expected.to_bits()]);
        assert_eq!(execution.latitude.is_none(), exact, "{body}");
    }
}

#[test]
fn matrices_are_columns() {
    let globals = "%m2 = TypeMatrix %f32x2 2; %a = ConstantComposite %f32x2 #1.0 #2.0
        %b = ConstantComposite %f32x2 #3.0 #4.0; %m = ConstantComposite %m2 %a %b";
    for (product, expected) in [
        ("%v = MatrixTimesVector %f32x2 %m %a", [7, 10]),
        ("%v = VectorTimesMatrix %f32x2 %a %m", [5, 11]),
        ("%p = MatrixTimesMatrix %m2 %m %m; %v = CompositeExtract %f32x2 %p 1", [15, 22]),
        ("%p = OuterProduct %m2 %a %b; %v = CompositeExtract %f32x2 %p 1", [4, 8]),
        ("%p = Transpose %m2 %m; %v = CompositeExtract %f32x2 %p 0", [1, 3]),
    ] {
        let body = format!(
            "{product}; %u = ConvertFToU %u32x2 %v; %x = CompositeExtract %u32 %u 0
             %y = CompositeExtract %u32 %u 1; put #0 %x; put #1 %y"
        );
        Shader { globals, ..shader(&body) }.gives(&expected);
    }
}
