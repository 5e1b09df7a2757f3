//! Whether DXC may refuse to unroll a program's loops. It has to work out how often each runs, and
//! nothing says how hard it must try.

use hlslsmith_hlsl::syntax::{
    BinaryOp, Expr, ExprKind, Literal, StepOp, Stmt, StmtKind, visit::Visit,
};

pub(super) const NO_BOUND: &str = "Loop bound could not be deduced";

/// Well below the 1,024 iterations after which it gives up.
const MOST_TRIPS: u64 = 256;

/// Whether every `[unroll]` is on a loop of the form `for (int i = 0; i < 8; i++)`, whose body
/// leaves the counter alone. A compiler that cannot count those is at fault.
pub(super) fn are_all_counted(source: &str) -> bool {
    struct Loops(bool);
    impl Visit<'_> for Loops {
        fn stmt(&mut self, stmt: &Stmt) {
            let is_unrolled =
                stmt.attributes.iter().any(|it| it.name.eq_ignore_ascii_case("unroll"));
            self.0 &= !is_unrolled || is_counted(stmt);
            self.walk_stmt(stmt);
        }
    }
    hlslsmith_hlsl::parse(source).is_ok_and(|program| {
        let mut loops = Loops(true);
        loops.program(&program);
        loops.0
    })
}

fn is_counted(stmt: &Stmt) -> bool {
    let StmtKind::For { init, condition: Some(condition), step: Some(step), body } = &stmt.kind
    else {
        return false;
    };
    let [Stmt { kind: StmtKind::Variable(counter), .. }] = &init[..] else { return false };
    let name = &counter.name.name;
    let is_bounded = matches!(&condition.kind, ExprKind::Binary { op: BinaryOp::Less, left, right }
        if names(left, name) && is_small(right));
    let counts_up = matches!(&step.kind,
        ExprKind::Step { op: StepOp::PreIncrement | StepOp::PostIncrement, target } if names(target, name));
    let is_integer =
        matches!(&counter.ty, hlslsmith_hlsl::syntax::Type::Numeric(ty) if ty.scalar.is_integer());
    let mut writes = Writes { name, any: false };
    writes.block(body);
    is_integer
        && counter.modifiers.is_empty()
        && counter.initializer.as_ref().is_some_and(is_small)
        && is_bounded
        && counts_up
        && !writes.any
}

fn is_small(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Literal(Literal::Integer { value: ..=MOST_TRIPS, .. }))
}

fn names(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(path) if path.name == name)
}

/// Any argument may be an output.
struct Writes<'a> {
    name: &'a str,
    any: bool,
}

impl Writes<'_> {
    fn may_be_counter(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Member { object: part, .. }
            | ExprKind::Index { object: part, .. }
            | ExprKind::Cast { operand: part, .. }
            | ExprKind::Binary { op: BinaryOp::Comma, right: part, .. } => {
                self.may_be_counter(part)
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                self.may_be_counter(then) || self.may_be_counter(otherwise)
            }
            _ => names(place, self.name),
        }
    }
}

impl Visit<'_> for Writes<'_> {
    fn expr(&mut self, expr: &Expr) {
        self.any |= match &expr.kind {
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
                self.may_be_counter(target)
            }
            ExprKind::Call { arguments, .. } | ExprKind::MethodCall { arguments, .. } => {
                arguments.iter().any(|it| self.may_be_counter(it))
            }
            _ => false,
        };
        self.walk_expr(expr);
    }
}

#[test]
fn only_a_plain_count_leaves_no_excuse() {
    for (body, is_counted) in [
        (
            "[unroll] for (uint i = 0; i < 4u; i++) { a[i] += i; if (n) break; } while (n) n--;",
            true,
        ),
        ("[unroll] for (uint i = 0; i < n; i++) a[i] = 1;", false),
        ("[unroll] for (uint i = n; i < 4; i++) a[i] = 1;", false),
        ("[unroll] for (uint i = 0; i < 4000; i++) a[i] = 1;", false),
        ("[unroll] for (bool i = 0; i < 4; i++) a[i] = 1;", false),
        ("[unroll] for (uint i = 0; i < 4; i++) i.x += n;", false),
        ("[unroll] for (uint i = 0; i < 4; i++) f(i);", false),
        ("[unroll] for (uint i = 0; i < 4; i++) { [unroll] while (n) n--; }", false),
    ] {
        assert_eq!(are_all_counted(&format!("void main() {{ {body} }}")), is_counted, "{body}");
    }
}
