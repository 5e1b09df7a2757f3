//! The types of expressions, what names refer to, and where the compilers differ by design.

use super::{accepted, parsed, rows};
use crate::syntax::visit::Visit;
use crate::syntax::{self, NodeId};
use crate::typed::{Expr, ExprKind, StmtKind};

const OPERANDS: &str = "struct B { uint x : 3; }; enum E { A }; RWByteAddressBuffer raw; @ B bits; bool b; int i; uint u; \
    uint16_t w; int64_t l; half h; float f; double d; int2 i2; float3 f3; float2x3 m23; \
    float3x2 m32; float3x3 m33;";

/// The checked form of an expression over [`OPERANDS`].
fn expression(text: &str, flags: &[&str]) -> Expr {
    let mut checked = accepted(&format!("{OPERANDS} {text};"), flags);
    match checked.functions.remove(0).body.pop().map(|stmt| stmt.kind) {
        Some(StmtKind::Expr(expr)) => expr,
        other => panic!("{text} is {other:?}"),
    }
}

const TYPES: &str = "
    i + u => uint
    u + l => int64_t
    w + w => uint16_t
    l * h => half
    f * d => double
    b + b => int
    b & b => bool
    -b => int
    !f3 => bool3
    i2 + f3 => float2
    m23 * i => float2x3
    m23 < f => bool2x3
    i << u => int
    w >> i2 => uint16_t2
    A + 1 => int
    b ? i : f3 => float3
    2147483648 => int64_t
    0x80000000 => uint
    4294967296u => uint64_t
    m23[1] => float3
    m23._11_23 => float2
    mul(m23, m32) => float2x2
    mul(i2, m23) => float3
    mul(m23, f3) => float2
    mul(f3, f3) => float
    transpose(m23) => float3x2
    sign(f3) => int3
    countbits(l) => uint
    sqrt(i2) => float2
    max(w, 1) => uint16_t
    clamp(h, 0, 1.0) => half
    select(i2, f, 0) => float2
";

#[test]
fn expressions_have_the_usual_types() {
    for (text, expected) in rows(TYPES) {
        assert_eq!(expression(text, &[]).ty.to_string(), expected, "{text}");
    }
}

/// The outermost dispute in an operator, a cast or what either takes.
fn dispute(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Disputed { unless_fits, .. } => {
            Some(unless_fits.map_or("always".into(), |scalar| format!("unless {scalar}")))
        }
        ExprKind::Binary { left, right, .. } => dispute(left).or_else(|| dispute(right)),
        ExprKind::Intrinsic { arguments, .. } => {
            arguments.iter().find_map(|argument| dispute(&argument.expr))
        }
        ExprKind::Convert { operand, .. }
        | ExprKind::Assign { value: operand, .. }
        | ExprKind::Atomic { value: operand, .. }
        | ExprKind::Compound { value: operand, .. } => dispute(operand),
        _ => None,
    }
}

/// The answers are those for HLSL 2021 and for 202x.
const DISPUTES: &str = "
    i = (1 << 31) >> 31 => always, never
    u = 1 << 31 => never, never
    0xFFFFFFFF > i => always, never
    0xFFFFFFFF == i => never, never
    (i & 0xFFFFFFFF) > 0 => unless int, never
    -2147483648 / u => always, never
    f = (16777216.0 + 1.0) - 16777216.0 => always, never
    d = 0.1 => always, never
    d = 0.5 => never, never
    i = w + 1 => unless uint16_t, never
    w = w + 1 => never, never
    f = h * 2.0 => unless half, never
    l = i + 1l => unless int, never
    l = 1 << l => always, never
    u |= 1 << u => never, never
    i * 2 + u * 3 + f * 0.1 => never, never
    i *= 1.5f => never, never
    i2 *= 1.5f => unless int, unless int
    i2 /= u => always, always
    i2 += u => never, never
    (float3x2)m23 => always, always
    (float2)m33 => always, always
    m33 + m23 => always, always
    (float2x3)m33 => never, never
    f = bits.x - 2 => unless int, unless int
    u = bits.x - 2 => never, never
    bits.x - u => never, never
    min(u, -3ll) => unless int64_t, unless int64_t
    min(u, 3) => never, never
    min(true, false) => always, always
    min(true, i) => never, never
    raw.InterlockedMax(0, w) => always, always
    raw.InterlockedMax(0, 3) => always, never
    raw.InterlockedMax(0, u) => never, never
    raw.InterlockedAdd(0, w) => never, never
";

#[test]
fn differences_by_design_are_disputed() {
    for (text, expected) in rows(DISPUTES) {
        let answer = |flags| dispute(&expression(text, flags)).unwrap_or("never".into());
        assert_eq!(format!("{}, {}", answer(&[]), answer(&["-HV", "202x"])), expected, "{text}");
    }
}

#[test]
fn nodes_know_their_types_and_declarations() {
    #[derive(Default)]
    struct Nodes {
        declarations: Vec<NodeId>,
        uses: Vec<NodeId>,
    }
    impl Visit<'_> for Nodes {
        fn function(&mut self, function: &syntax::Function) {
            self.declarations.push(function.node.id);
            self.walk_function(function);
        }
        fn variable(&mut self, variable: &syntax::Variable) {
            self.declarations.push(variable.node.id);
        }
        fn expr(&mut self, expr: &syntax::Expr) {
            if matches!(expr.kind, syntax::ExprKind::Name(_) | syntax::ExprKind::Call { .. }) {
                self.uses.push(expr.node.id);
            }
            self.walk_expr(expr);
        }
    }
    // In order: f, its parameter, f, its parameter, main, the outer x, the inner x.
    let line =
        "int f(int) { return 1; } bool f(float) { return true; } @ int x; { float x; f(x); } f(x);";
    let (mut nodes, checked) = (Nodes::default(), accepted(line, &[]));
    nodes.program(&parsed(line));
    let facts = nodes.uses.iter().map(|&id| {
        let declaration =
            nodes.declarations.iter().position(|&d| Some(d) == checked.declaration_of(id));
        format!("{} {}", declaration.unwrap(), checked.type_of(id).unwrap())
    });
    assert_eq!(facts.collect::<Vec<_>>(), ["2 bool", "6 float", "0 int", "5 int"]);
}
