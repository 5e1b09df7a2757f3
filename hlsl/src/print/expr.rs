//! Expressions, types and names.

use std::fmt::{Display, Formatter, Result};

use super::join;
use crate::syntax::*;

/// An expression, in parentheses if the flag says so.
pub(super) struct Grouped<'a>(pub &'a Expr, pub bool);

impl Display for Grouped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self(expr, parentheses) = self;
        if *parentheses { write!(f, "({expr})") } else { expr.fmt(f) }
    }
}

pub(super) fn at_least(precedence: Precedence, expr: &Expr) -> Grouped<'_> {
    Grouped(expr, expr.precedence() < precedence)
}

pub(super) fn list(exprs: &[Expr]) -> String {
    join(exprs.iter().map(|expr| at_least(Precedence::Assignment, expr)), ", ")
}

/// Whether `operand` under `op` draws a warning, or misleads a reader, without parentheses.
fn is_confusing(op: BinaryOp, operand: &Expr) -> bool {
    use Precedence::*;
    match (&operand.kind, op.precedence()) {
        (ExprKind::Binary { op: inner, .. }, BitOr | BitXor | BitAnd | Shift) => *inner != op,
        (ExprKind::Binary { op: inner, .. }, Equality | Relation) => inner.is_comparison(),
        (ExprKind::Binary { op: inner, .. }, LogicalOr) => *inner == BinaryOp::LogicalAnd,
        (ExprKind::Unary { op: UnaryOp::Not, .. }, BitOr | BitAnd | Equality | Relation) => true,
        _ => false,
    }
}

fn operand(op: BinaryOp, precedence: Precedence, expr: &Expr) -> Grouped<'_> {
    Grouped(expr, expr.precedence() < precedence || is_confusing(op, expr))
}

/// What stands before `.` or `[`. A literal there would take the dot for its own.
fn object(expr: &Expr) -> Grouped<'_> {
    let literal = matches!(expr.kind, ExprKind::Literal(_));
    Grouped(expr, literal || expr.precedence() < Precedence::Postfix)
}

/// What follows a prefix operator. Two signs in a row would read as `--` or `++`.
fn prefixed(expr: &Expr) -> Grouped<'_> {
    let signed = matches!(
        expr.kind,
        ExprKind::Unary { op: UnaryOp::Plus | UnaryOp::Negate, .. }
            | ExprKind::Step { op: StepOp::PreIncrement | StepOp::PreDecrement, .. }
    );
    Grouped(expr, signed || expr.precedence() < Precedence::Prefix)
}

/// What stands before `?`. Compilers warn of `a + b ? c : d`.
fn chooser(expr: &Expr) -> Grouped<'_> {
    use Precedence::*;
    Grouped(
        expr,
        !matches!(
            expr.precedence(),
            LogicalOr | LogicalAnd | Equality | Relation | Prefix | Postfix
        ),
    )
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let value = |expr| at_least(Precedence::Assignment, expr);
        match &self.kind {
            ExprKind::Literal(literal) => literal.fmt(f),
            ExprKind::String(text) => write!(f, "\"{text}\""),
            ExprKind::Name(path) => path.fmt(f),
            ExprKind::Unary { op, operand } => {
                write!(f, "{}{}", <&str>::from(op), prefixed(operand))
            }
            ExprKind::Step { op, target } => match op {
                StepOp::PreIncrement => write!(f, "++{}", prefixed(target)),
                StepOp::PreDecrement => write!(f, "--{}", prefixed(target)),
                StepOp::PostIncrement => write!(f, "{}++", object(target)),
                StepOp::PostDecrement => write!(f, "{}--", object(target)),
            },
            ExprKind::Binary { op, left, right } => {
                let left = operand(*op, op.precedence(), left);
                let right = operand(*op, op.precedence().tighter(), right);
                let space = if *op == BinaryOp::Comma { "" } else { " " };
                write!(f, "{left}{space}{} {right}", <&str>::from(op))
            }
            ExprKind::Assign { op, target, value: source } => {
                let target = at_least(Precedence::Prefix, target);
                write!(f, "{target} {}= {}", op.map_or("", <&str>::from), value(source))
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let arm = |expr| at_least(Precedence::LogicalOr, expr);
                write!(f, "{} ? {} : {}", chooser(condition), arm(then), arm(otherwise))
            }
            ExprKind::Cast { ty, operand } => {
                write!(f, "({ty}){}", at_least(Precedence::Prefix, operand))
            }
            ExprKind::Construct { ty, arguments } => write!(f, "{ty}({})", list(arguments)),
            ExprKind::Call { function, arguments } => write!(f, "{function}({})", list(arguments)),
            ExprKind::MethodCall { object: this, method, arguments } => {
                write!(f, "{}.{method}({})", object(this), list(arguments))
            }
            ExprKind::Member { object: this, name } => write!(f, "{}.{name}", object(this)),
            ExprKind::Index { object: this, index } => {
                write!(f, "{}[{}]", object(this), value(index))
            }
            ExprKind::List(elements) => write!(f, "{{{}}}", list(elements)),
            ExprKind::SizeOfType(ty) => write!(f, "sizeof({ty})"),
            ExprKind::SizeOf(operand) => write!(f, "sizeof({operand})"),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer { value, suffix, hex: true } => write!(f, "0x{value:X}{suffix}"),
            Self::Integer { value, suffix, hex: false } => write!(f, "{value}{suffix}"),
            Self::Float { bits, suffix } => write!(f, "{:?}{suffix}", f64::from_bits(bits)),
        }
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for scope in &self.scopes {
            write!(f, "{scope}::")?;
        }
        f.write_str(&self.name)?;
        if self.arguments.is_empty() {
            return Ok(());
        }
        let arguments = join(&self.arguments, ", ");
        // Some releases of DXC read `>>` as a shift even here.
        let space = if arguments.ends_with('>') { " " } else { "" };
        write!(f, "<{arguments}{space}>")
    }
}

impl Display for TemplateArgument {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Type(ty) => ty.fmt(f),
            Self::Oriented(modifier, ty) => write!(f, "{modifier} {ty}"),
            Self::Value(value) => at_least(Precedence::Sum, value).fmt(f),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numeric(numeric) => numeric.fmt(f),
            Self::Named(path) => path.fmt(f),
            Self::Array { .. } => {
                let (element, lengths) = split_lengths(self);
                write!(f, "{element}{lengths}")
            }
        }
    }
}

/// The innermost element type, and the `[2][3]` that follows a declared name.
pub(super) fn split_lengths(mut ty: &Type) -> (&Type, String) {
    let mut lengths = String::new();
    while let Type::Array { element, length } = ty {
        lengths += &format!("[{}]", join(length, ""));
        ty = element;
    }
    (ty, lengths)
}
