use super::*;

#[test]
fn matrices_are_held_row_by_row() {
    let read = |text: &str| {
        let body = format!(
            "int2x3 m = {{ 1, 2, 3, 4, 5, 6 }}; int2 v = {text}; Out[0] = v.x; Out[1] = v.y;"
        );
        shader(&body)
    };
    read("m[1].zx").gives(&[6, 4]);
    read("m._m01_m12").gives(&[2, 6]);
    read("m._21_13").gives(&[4, 3]);
    read("((int2x2)m)[In[1]]").gives(&[4, 5]);
    read("transpose(m)[2]").gives(&[3, 6]);
    read("(m * m)[1].xy").gives(&[16, 25]);
    read("mul(m, int3(1, 10, 100))").gives(&[321, 654]);
    read("mul(int2(1, 10), m).yz").gives(&[52, 63]);
    read("mul(m, transpose(m))[1]").gives(&[32, 77]);
}

#[test]
fn swizzles_and_indices_compose_as_targets() {
    shader(
        "int4 v = int4(1, 2, 3, 4); v.wx = v.xw; v.zyx[In[1]] = 9; v.wz.y += 5;
         for (int i = 0; i < 4; i++) Out[i] = v[i];",
    )
    .gives(&[4, 9, 8, 1]);
}

#[test]
fn aggregates_flatten_and_convert() {
    shader(
        "S s = { 1.5f, int2(2, 3), 7, true }; T u = (T)s; S z = (S)2;
         Out[0] = u.a; Out[1] = u.b[1]; Out[2] = s.c[0] + s.c[1]; Out[3] = z.b.y + z.c[1];",
    )
    .with("struct S { float a; int2 b; bool c[2]; }; struct T { int a; float b[2]; };")
    .gives(&[1, 3, 2, 3]);
}

#[test]
fn a_bit_field_keeps_its_low_bits() {
    shader("S s = { 9, 9 }; Out[0] = s.a; Out[1] = s.b; Out[2] = s.b += 7; Out[3] = s.a = 6;")
        .with("struct S { int a : 3; uint b : 3; };")
        .gives(&[1, 1, 0, -2]);
}

#[test]
fn lanes_take_their_own_paths() {
    shader(
        "int sum = 0;
         for (int i = 0; i < 5; i++) {
           switch (t) {
             case 0: sum += 1;
             default: sum += 10; break;
             case 2: if (i == 1) continue; sum += 100; break;
             case 3: if (i == 2) { Out[t] = -sum; return; }
           }
           sum += 1000;
           if (i > (int)t) break;
         }
         do sum++; while (false);
         Out[t] = sum;",
    )
    .threads(4)
    .gives(&[2023, 3031, 3301, -2000]);
}

#[test]
fn an_operand_that_is_not_needed_is_not_evaluated() {
    shader("Out[t] = (t == 0 || 6 / t > 3) + (t != 0 && 6 / t == 3 ? 10 : 20);")
        .threads(3)
        .gives(&[21, 21, 10]);
}

#[test]
fn arguments_are_copied_and_converted_both_ways() {
    shader("float x = 2.75f; int2 v = 0; int a[2] = { 1, 2 }; f(x, v.y, a); Out[0] = x * 4; Out[1] = v.y; Out[2] = a[0];")
        .with("void f(inout int n, out float r, int a[2]) { n++; r = 7.5f; a[0] = 5; }")
        .gives(&[12, 7, 1]);
}

#[test]
fn each_invocation_has_its_own_statics() {
    shader("if (t == 1) next(); Out[t] = next();")
        .with("static int step = In[2]; int next() { static int n = 10; return n += step; }")
        .threads(3)
        .gives(&[12, 14, 12]);
}

#[test]
fn a_method_changes_its_object() {
    shader("S s[2] = { 1, 2 }; s[t].add(10); Out[t] = s[0].n * 100 + s[1].n;")
        .with("struct S { int n; void add(int k) { n += k; } };")
        .threads(2)
        .gives(&[1102, 112]);
}

#[test]
fn each_component_knows_whether_it_is_initialised() {
    shader("int2 v; v.x = 3; Out[0] = v.x;").gives(&[3]);
    for body in [
        "int2 v; v.x = 3; int2 w = v;",
        "int x; x += 1;",
        "int x = x;",
        "int x = 1; half_out(x);",
        "for (int i = 0; i < 2; i++) { int x; if (i == 0) x = 1; Out[i] = x; }",
        "for (int i = 0; i < 2; i++) switch (i) { case 0: int x; x = 1; case 1: Out[i] = x; }",
    ] {
        shader(body)
            .with("void half_out(out int x) { if (In[0]) x = 1; }")
            .is_undefined(Reason::Uninitialised);
    }
}

#[test]
fn indices_are_checked_in_each_dimension() {
    for access in ["a[0][In[2]]", "a[-In[1]][0]", "m[In[2]][0]", "m[0][In[3]]", "m[0].xy[In[2]]"] {
        shader(&format!("int a[2][2] = {{ 1, 2, 3, 4 }}; int2x3 m = 0; Out[0] = {access};"))
            .is_undefined(Reason::IndexOutOfRange);
    }
}

#[test]
fn the_sign_of_an_unsigned_bit_field_or_enum_must_not_matter() {
    let with_x = |x: i32, text: &str| {
        shader(&format!("S s = {{ 2 }}; E e = A; int x = {x}; Out[0] = {text};"))
            .with("struct S { uint f : 3; }; enum E : uint { A = 2 };")
    };
    for (text, if_positive) in [
        ("x /= s.f", 2),
        ("x %= e", 0),
        ("s.f /= x", 0),
        ("(x == 0 ? s.f : x) < 0", 0),
        ("(x == 0 ? e : x) < 0", 0),
        ("(s.f + 1) / x", 0),
        ("(s.f = 2u) < x", 1),
        ("(s.f += 1u) < x", 1),
        ("++s.f < x", 1),
        ("(x, s.f) < x", 1),
    ] {
        with_x(4, text).gives(&[if_positive]);
        with_x(-4, text).is_disputed();
    }
    with_x(0, "-e < 0").is_disputed();
    with_x(0, "~e < 0").is_disputed();
    for (text, value) in
        [("x += s.f", -2), ("x ? -1 : s.f", -1), ("s.f++ < x", 1), ("(x ? s.f : s.f) < x", 1)]
    {
        with_x(-4, text).gives(&[value]);
    }
}
