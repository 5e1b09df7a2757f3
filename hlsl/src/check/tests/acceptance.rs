//! What is HLSL, what is not, and what is beyond the checker.

use super::{Flags, check, checked_with, lines, parsed, rows};
use crate::diagnostic::DiagnosticKind;

const VALID: &str = "
    int a[] = {1, 2, {3}}; int2 b[] = {a, 4}; int c = b[1].y + a[2];
    float2x3 m = (float2x3)1; m[1].zx = m._m00_m12; m._11 = m[0][2]; float2x2 n = (float2x2)m;
    float2x2 m = float2x2(float3(1, 2, 3), 4); float4 v = (float4)m; int x = 1; int3 s = x.xxx;
    struct S { int a; float2 b; }; @ S s = (S)0; int3 v = (int3)s; S t[2] = {s, v}; s = t[1];
    struct A { int a; int get() { return a; } }; struct B : A { int b; }; int f(A a) { return a.a; } @ B b = {1, 2}; b.a = b.get() + f(b); A a = (A)b;
    struct S { int first() { return second() + x; } int second() { return this.x; } int x; }; @ S s = {1}; s.first();
    struct S { int x; int get(); static int n; static int make() { return n; } }; int S::n = 2; int S::get() { return x; } @ S s = {S::make()}; s.n = s.get();
    struct S { int x; S operator+(S o) { S r = {x + o.x}; return r; } int operator[](int i) { return i; } int operator()(int i) { return x; } }; @ S s = {1}; s = s + s; int y = s[1] + s(2);
    struct S { uint a : 3; int b : 4; }; @ S s = {1, 2}; s.a += 1; s.b++;
    enum E { A, B = A + 2 }; enum class F : uint { X }; @ E e = B; int a[B]; int i = e + E::A; F f = F::X; bool b = f == F::X; e = (E)1; e = e | B; switch (f) { case F::X: break; }
    typedef int2 Pair[2]; typedef const int C; @ Pair p = {1, 2, 3, 4}; C n = 2; int a[n * 2 - 1]; a[2] = p[1].x;
    namespace N { static int x = 1; namespace M { int f() { return x; } } } namespace N { int g() { return M::f(); } } @ int x = N::g() + ::N::x;
    int f(int a, int b = 2); int g() { return f(1); } int f(int a, int b) { return a + b; } @ g();
    int f(int a) { return 1; } int f(float2 a) { return 2; } @ f(1u); f(float2(1, 2));
    void f(out int a, inout float2 b) { a = 1; } @ float x; int3 v = 0; f(x, v.zx);
    template <typename T> T twice(T x) { return x + x; } @ int a = twice(1u); float2 b = twice<float2>(1);
    template <typename T, int N> T last(vector<T, N> v) { return v[N - 1]; } @ int a = last(int3(1, 2, 3));
    template <typename T, int N> struct Box { T items[N]; T first() { return items[0]; } }; @ Box<int, 2> b = {1, 2}; int x = b.first();
    template <typename T> struct Box { T x; int unused() { return x.field; } }; @ Box<int> b = {1};
    int f(int x) { for (;;) { if (x > 0) return 1; } } @ f(1);
    int f(int x) { switch (x) { case 0: case 1: return 1; default: return 2; } } @ f(1);
    int f(int x) { do { return x; } while (x > 0); } @ f(1);
    int x = 0; switch (x) { case 0: { int y = 1; } case 1: int z; break; default: int w = 2; }
    for (int i = 0; i < 2; i++) { switch (i) { case 0: continue; } } int i = 0;
    int x = 1; { float x = 2; } static int y = 3; bool b = x; b &= true; x = -b;
    groupshared uint g[4]; @ uint old; InterlockedAdd(g[1], 1, old); InterlockedCompareStore(g[0], 1, 2); GroupMemoryBarrierWithGroupSync();
    RWByteAddressBuffer b; @ b.Store2(0, b.Load3(4).xy); b.Store<float>(0, b.Load<float2>(8).y); uint n; b.GetDimensions(n); b.InterlockedMax(0, n);
    RWStructuredBuffer<int> b[2][3]; void f(RWStructuredBuffer<int> x[3]) { x[2][0] = 1; } @ f(b[1]); RWStructuredBuffer<int> c = b[0][1]; c[0] = c.Load(1);
    struct S { int a; }; ConstantBuffer<S> c; cbuffer B { float2 v; S s; } int loose; @ S t = c; int x = c.a + s.a + v.y + loose;
    float s, c; sincos(1.0f, s, c); uint low, high; asuint(1.0l, low, high); float3 v = lerp(float3(1, 2, 3), 0, 0.5);
";

const INVALID: &str = "
    double a = 1, b = a % 2.0f; => no `%` for double
    int x = y; => `y` is not declared
    f(); => `f` is not declared
    { int x; } x = 1; => `x` is not declared
    int x; float x; => declared twice
    void f(int x) { int x; } @ f(1); => declared twice
    for (int i = 0; i < 2; i++) { int i; } => declared twice
    struct S { int a; int a; }; @ S s; => declared twice
    void f() {} void f() {} @ f(); => defined twice
    int f(); float f() { return 1; } @ f(); => does not match
    int f(); @ f(); => never defined
    int f(int x) { return f(x); } @ f(1); => recursive
    void g(); void f() { g(); } void g() { f(); } @ f(); => recursive
    int f(int x) { if (x > 0) return 1; } @ f(1); => without returning
    int f(int x) { for (;;) { if (x > 0) break; } } @ f(1); => without returning
    int f(int x) { switch (x) { case 0: return 1; } } @ f(1); => without returning
    int f() { return; } @ f(); => needs a value
    return 1; => cannot be converted
    break; => outside a loop
    switch (1) { case 0: continue; } => outside a loop
    switch (1) { case 1: case 2 - 1: break; } => appears twice
    switch (1) { default: default: break; } => appears twice
    switch (1) { case 0: int x = 1; case 1: break; } => skips an initialiser
    int x = 1; switch (1) { case x: break; } => constant integer
    switch (1u) { case -1: break; } => not a value of uint
    switch (1.0f) { default: break; } => needs an integer
    int a[2] = {1, 2}; int x = a[2]; => out of range
    int2 v = 0; const int i = 1; v[i + 1] = 1; => out of range
    int2x3 m = 0; m[int(-1)] = 1; => out of range
    int x = 0; x[0] = 1; => cannot be indexed
    RWBuffer<int> b; @ uint2 i = 0; b[i] = 1; => must be a scalar
    RWByteAddressBuffer b; @ uint2 i = 0; b.Store(i, 1); => must be a scalar
    int a[0]; => must not be zero
    int a[]; => has no size
    int n = 2; int a[n]; => constant integer
    const int x = 1; x = 2; => is const
    const int2 v = 1; v.x++; => is const
    const int x; => needs an initialiser
    int x = 0; (x + 1) = 2; => cannot be written
    void f(out int x) { x = 1; } @ f(1); => cannot be written
    StructuredBuffer<int> b; @ b[0] = 1; => read-only
    cbuffer B { int x; } @ x = 1; => read-only
    ByteAddressBuffer b; @ b.Store(0, 1); => read-only
    RWBuffer<int> b; @ b.Load(0) = 1; => cannot be written
    int2 v = 0; v.xx = 1; => repeats a component
    int2 v = 0; int x = v.z; => no member
    int4 v = 0; int2 x = v.xg; => no member
    int2x2 m = 0; int2 x = m._m00_11; => no member
    int2x2 m = 0; int x = m._m20; => no member
    bool2 b = true; int2 x = b ? 1 : 2; => must be a scalar
    bool2 b = true; bool2 c = b && b; => must be a scalar
    bool2 b = true; if (b) {} => must be a scalar
    struct S { int a; }; @ S s = {1}; s = s.a > 0 ? s : s; => cannot choose
    int3 v = int3(1, 2); => 3 components, but 2
    int x = 1; int3 v = int3(x); => 3 components, but 1
    int a[2] = {1, 2, 3}; => 2 components, but 3
    int2 v = 0; int3 w = v; => cannot be converted
    int2 v = 0; int3 w = (int3)v; => cannot be cast
    struct S { int a; }; @ S s = 0; => cannot be converted
    struct S { int a; }; @ S s = S(1, 2); => no constructor
    struct S { int a; }; @ S s = {1}; s = s + s; => no member
    struct S { int a; static int f() { return a; } }; @ S::f(); => no object
    struct S { int a; static int n; }; @ int x = S::n; => never defined
    enum E { A }; @ E e = 0; => cannot be converted
    enum class E { A }; @ int x = E::A; => cannot be converted
    float x = 1; x = x & 1; => needs integers
    bool b = true; b++; => cannot be incremented
    void f(int a) {} @ f(1, 2); => no `f` takes
    void f() {} @ int x = f(); => cannot be converted
    template <typename T> void f(T a, T b) {} @ f(1u, 1.0f); => no `f` takes
    int x = min(1); => no `min` takes
    float2x3 m = 0; mul(m, m); => no `mul` takes
    uint x = asuint(1ull); => no `asuint` takes
    uint x = 0; InterlockedAdd(x, 1); => needs a place in a buffer
    groupshared int g; @ InterlockedExchange(g, 1); => wrong number
    RWBuffer<int> b : register(t0); @ b[0] = 1; => needs a `u` register
    row_major int x = 0; => needs a matrix
    [unroll] [loop] for (int i = 0; i < 2; i++) {} => exclude each other
    [unroll] if (true) {} => does not apply
    [branch] for (;;) {} => does not apply
    bool1 b = true; int x = b ? 1 : 2; => must be a scalar
    void f(inout int x) {} @ int1 v = 0; f(v); => no `f` takes
    int a[max(1, 2)]; a[2] = 0; => out of range
";

const UNSUPPORTED: &str = "
    Texture2D<float> t; @ ; => Texture2D
    AppendStructuredBuffer<int> b; @ b.Append(1); => AppendStructuredBuffer
    struct A { int a; }; struct B { int b; }; struct C : A, B {}; @ C c = {1, 2}; => several bases
    struct A { int a; }; struct B { int b; }; struct C : A, B {}; @ C c = (C)0; => several bases
    float x = ddx(1.0f); => ddx
    Barrier(UAV_MEMORY, GROUP_SYNC); => UAV_MEMORY
    vector<int, 8> v; => long vectors
    int a[2] = {1, 2}; int x = a[1.0f]; => an index of type float
    struct S { int a; void f() { a = 1; } }; StructuredBuffer<S> b; @ b[0].f(); => read-only object
    void f(uint a) {} void f(float a) {} @ int x = 1; f(x); => ambiguous
";

/// With 16-bit types enabled, as in the tables, `min16int` is another name for `int16_t`.
#[test]
fn min16int_cannot_be_divided() {
    for line in ["min16int2 a = 1; a %= a;", "min16int a = 1, b = a / a;"] {
        let error = check(&parsed(line), Flags::default().dialect()).expect_err(line);
        assert!(error.message.ends_with("for min16int"), "{error}");
    }
}

#[test]
fn valid_programs_are_accepted() {
    let refused = |line| Some(format!("{line}\n  {}", checked_with(line, &[]).err()?));
    let failures: Vec<_> = lines(VALID).filter_map(refused).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn assert_refused(table: &str, kind: DiagnosticKind) {
    let wrong = |(line, cause)| match checked_with(line, &[]) {
        Err(error)
            if error.kind == kind && error.message.contains(cause) && error.span.is_some() =>
        {
            None
        }
        other => Some(format!("{line}\n  {:?}", other.err())),
    };
    let failures: Vec<_> = rows(table).filter_map(wrong).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn invalid_programs_are_refused_with_the_cause() {
    assert_refused(INVALID, DiagnosticKind::Invalid);
}

#[test]
fn what_we_lack_is_named() {
    assert_refused(UNSUPPORTED, DiagnosticKind::Unsupported);
}

/// Each is accepted under `-HV 202x`, and unsupported under the version after ` => `.
const OF_ONE_VERSION: &str = "
    enum E { A = (1 << 31) >> 31 }; @ ; => 2021
    int a[((1 << 31) >> 31) + 2]; => 2021
    const int n = (1 << 31) >> 31; int a[n + 2]; => 2021
    switch (1) { case (1 << 31) >> 31: break; } => 2021
    vector<int, ((1 << 31) >> 31) + 2> v; => 2021
    int i = 7; for (int i = 0; i < 2; i++) {} i++; => 2018
    struct S { uint a : 3; }; @ ; => 2018
    template <typename T> T f(T x) { return x; } @ ; => 2018
    struct S { int x; int operator+(int y) { return y; } }; @ ; => 2018
";

#[test]
fn what_another_version_reads_differently_is_unsupported() {
    let kind = |line, version| checked_with(line, &["-HV", version]).err().map(|error| error.kind);
    for (line, version) in rows(OF_ONE_VERSION) {
        assert_eq!(kind(line, "202x"), None, "{line}");
        assert_eq!(kind(line, version), Some(DiagnosticKind::Unsupported), "{line}");
    }
    assert_eq!(kind("bool2 b = true; b = b && b;", "2018"), Some(DiagnosticKind::Unsupported));
    let alike =
        "enum E { A = 1 << 31 }; @ for (int i = 0; i < 2; i++) {} for (int i = 0; i < 2;) i++;";
    assert_eq!(kind(alike, "2018"), None);
}
