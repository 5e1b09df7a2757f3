//! Variables, pointers and the data layout.

use super::*;

#[test]
fn a_variable_is_bytes_whatever_its_type() {
    // The vector is the bytes 0x11, 0x22 and so on.
    let body = "%p = alloca { i8, i32, [2 x i16] }
        %second = getelementptr inbounds { i8, i32, [2 x i16] }, ptr %p, i32 0, i32 1
        store <2 x i32> <i32 1144201745, i32 -2005440939>, ptr %second
        %at = getelementptr inbounds i8, ptr %p, i32 %x
        %half = load i16, ptr %at; %r = zext i16 %half to i32";
    assert_eq!(shader(body).gives(&[4, 7, 10]), [0x2211, 0x5544, 0x8877]);
    assert_eq!(shader(body).fault(&[3]), FaultKind::UndefinedOutput);
    assert_eq!(shader(body).fault(&[11]), FaultKind::OutOfRange);
}

#[test]
fn only_an_inbounds_pointer_must_stay_in_its_variable() {
    let body = "%p = alloca i32; store i32 9, ptr %p; %back = sub i32 0, %x
        %away = getelementptr inbounds i32, ptr %p, i32 %x
        %home = getelementptr i32, ptr %away, i32 %back; %r = load i32, ptr %home";
    assert_eq!(shader(body).gives(&[1]), [9]);
    assert_eq!(shader(body).fault(&[2]), FaultKind::OutOfRange);
    assert_eq!(shader(&body.replace("inbounds", "")).gives(&[2, u32::MAX]), [9, 9]);
}

#[test]
fn each_invocation_finds_the_globals_as_they_were_initialised() {
    let globals = "@table = constant [3 x i32] [i32 10, i32 20, i32 30]; @total = global i32 1
        @last = global i32* getelementptr inbounds ([3 x i32], [3 x i32]* @table, i32 0, i32 2)";
    let body = "%last = load i32*, i32** @last; %back = sub i32 0, %x
        %p = getelementptr i32, i32* %last, i32 %back; %a = load i32, i32* %p
        %b = load i32, i32* @total; %r = add i32 %a, %b; store i32 %r, i32* @total";
    for shader in [shader(body), dxil(body)] {
        assert_eq!(Shader { globals, ..shader }.gives(&[0, 2, 1]), [31, 11, 21]);
    }
}

#[test]
fn memory_is_filled_and_copied() {
    let globals = "declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
        declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)";
    let body = "%a = alloca i32; %b = alloca i32; store i32 67305985, ptr %b
        call void @llvm.memset.p0.i32(ptr %a, i8 -1, i32 4, i1 false)
        call void @llvm.memcpy.p0.p0.i32(ptr %a, ptr %b, i32 %x, i1 false); %r = load i32, ptr %a";
    assert_eq!(Shader { globals, ..shader(body) }.gives(&[0, 3]), [u32::MAX, 0xff03_0201]);
}

#[test]
fn a_vector_of_bools_is_bits_and_in_dxil_words() {
    let body = "%p = alloca <3 x i1>; store <3 x i1> <i1 false, i1 true, i1 true>, <3 x i1>* %p";
    let bits = format!("{body}; %b = load i3, ptr %p; %r = zext i3 %b to i32");
    assert_eq!(shader(&bits).gives(&[0]), [6]);
    let words = format!(
        "{body}; %q = getelementptr <3 x i1>, <3 x i1>* %p, i32 0, i32 %i
        %b = load i1, i1* %q; %r = zext i1 %b to i32"
    );
    assert_eq!(dxil(&words).gives(&[0; 3]), [0, 1, 1]);
}

#[test]
fn groupshared_is_ordered_by_a_barrier_that_names_it() {
    let globals = "@s = addrspace(3) global [2 x i32] undef";
    let body = "%own = getelementptr [2 x i32], [2 x i32] addrspace(3)* @s, i32 0, i32 %i
        store i32 %x, i32 addrspace(3)* %own; dx 80 void (i32 9); %j = xor i32 %i, 1
        %other = getelementptr [2 x i32], [2 x i32] addrspace(3)* @s, i32 0, i32 %j
        %r = load i32, i32 addrspace(3)* %other";
    let run = |body, words| Shader { globals, ..dxil(body) }.run(words);
    let ordered = run(body, &[5, 6]).unwrap();
    assert_eq!((contents(&ordered, 0), ordered.race), (vec![6, 5], None));
    let (device_only, inbounds) =
        (body.replace("i32 9", "i32 3"), body.replace("ptr [", "ptr inbounds ["));
    assert!(run(&device_only, &[5, 6]).unwrap().race.is_some());
    assert_eq!(contents(&run(body, &[5, 6, 7]).unwrap(), 0), [6, 5, 0]);
    assert_eq!(run(&inbounds, &[5, 6, 7]).unwrap_err().kind, FaultKind::OutOfRange);
}

#[test]
fn the_order_of_atomics_matters_only_if_their_results_are_used() {
    let globals = "@s = addrspace(3) global i32 0";
    let body = "%old = atomicrmw add i32 addrspace(3)* @s, i32 %x seq_cst; dx 80 void (i32 9)
        %total = load i32, i32 addrspace(3)* @s; %r = add i32 %total, 0";
    let run = |body| Shader { globals, ..dxil(body) }.run(&[1, 2, 4]).unwrap();
    assert_eq!((contents(&run(body), 0), run(body).latitude.scheduling), (vec![7; 3], false));
    assert!(run(&body.replace("%total, 0", "%total, %old")).latitude.scheduling);
}
