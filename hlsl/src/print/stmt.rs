//! Statements.

use super::decl::declarator;
use super::expr::Grouped;
use super::{Lines, join, prefix};
use crate::syntax::*;

impl Lines {
    pub(super) fn body(&mut self, block: &Block) {
        self.indented(|lines| block.iter().for_each(|stmt| lines.stmt(stmt)));
    }

    pub(super) fn braced(&mut self, head: &str, block: &Block, tail: &str) {
        if block.is_empty() {
            return self.line(format!("{head} {{}}{tail}").trim_start());
        }
        self.line(format!("{head} {{").trim_start());
        self.body(block);
        self.line(&format!("}}{tail}"));
    }

    /// A branch or loop, on one line if its body is one short statement.
    fn governed(&mut self, head: &str, block: &Block) {
        let only = if let [only] = &block[..] { simple(only) } else { None };
        match only.map(|only| format!("{head} {only}")).filter(|line| self.fits(line)) {
            Some(line) => self.line(&line),
            None => self.braced(head, block, ""),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let attributes = prefix(&stmt.attributes);
        match &stmt.kind {
            StmtKind::Variable(variable) => self.line(&format!("{attributes}{variable};")),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Block(block) => self.braced(attributes.trim_end(), block, ""),
            StmtKind::If { condition, then, otherwise } => {
                let head = format!("{attributes}if ({})", test(condition));
                if otherwise.is_empty() {
                    self.governed(&head, then);
                } else {
                    self.branches(&head, then, otherwise);
                }
            }
            StmtKind::Switch { selector, arms } => {
                self.line(&format!("{attributes}switch ({selector}) {{"));
                arms.iter().for_each(|arm| self.arm(arm));
                self.line("}");
            }
            StmtKind::For { init, condition, step, body } => {
                let condition = join(condition.iter().map(|it| format!(" {}", test(it))), "");
                let step = join(step.iter().map(|it| format!(" {it}")), "");
                let init = for_init(init);
                self.governed(&format!("{attributes}for ({init};{condition};{step})"), body);
            }
            StmtKind::While { condition, body } => {
                self.governed(&format!("{attributes}while ({})", test(condition)), body);
            }
            StmtKind::DoWhile { body, condition } => {
                let tail = format!(" while ({});", test(condition));
                self.braced(&format!("{attributes}do"), body, &tail);
            }
            StmtKind::Expr(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Discard
            | StmtKind::Return(_) => {
                self.line(&simple(stmt).unwrap_or_default());
            }
        }
    }

    fn branches(&mut self, head: &str, then: &Block, otherwise: &Block) {
        self.line(&format!("{head} {{"));
        self.body(then);
        match &otherwise[..] {
            [] => self.line("}"),
            [Stmt { attributes, kind: StmtKind::If { condition, then, otherwise }, .. }]
                if attributes.is_empty() =>
            {
                self.branches(&format!("}} else if ({})", test(condition)), then, otherwise);
            }
            _ => self.braced("} else", otherwise, ""),
        }
    }

    fn arm(&mut self, SwitchArm { label, body }: &SwitchArm) {
        let label = label.as_ref().map_or("default:".into(), |label| format!("case {label}:"));
        match &body[..] {
            [Stmt { attributes, kind: StmtKind::Block(block), .. }] if attributes.is_empty() => {
                self.braced(&label, block, "");
            }
            _ => {
                self.line(&label);
                self.body(body);
            }
        }
    }
}

/// The text of a statement that declares nothing and holds no other.
fn simple(stmt: &Stmt) -> Option<String> {
    let text = match &stmt.kind {
        StmtKind::Expr(expr) => discarded(expr).to_string(),
        StmtKind::Break => "break".into(),
        StmtKind::Continue => "continue".into(),
        StmtKind::Discard => "discard".into(),
        StmtKind::Return(None) => "return".into(),
        StmtKind::Return(Some(value)) => format!("return {value}"),
        _ => return None,
    };
    Some(format!("{}{text};", prefix(&stmt.attributes)))
}

/// A condition. Compilers warn of a bare assignment there.
fn test(expr: &Expr) -> Grouped<'_> {
    Grouped(expr, matches!(expr.kind, ExprKind::Assign { .. }))
}

/// An expression where a declaration could stand: `int(x);` would declare `x`.
fn discarded(expr: &Expr) -> Grouped<'_> {
    let mut first = expr;
    while let ExprKind::Binary { left, .. } | ExprKind::Index { object: left, .. } = &first.kind {
        first = left;
    }
    Grouped(expr, matches!(first.kind, ExprKind::Construct { .. }))
}

fn for_init(init: &Block) -> String {
    let parts = init.iter().enumerate().filter_map(|(index, stmt)| match &stmt.kind {
        StmtKind::Variable(variable) if index == 0 => Some(variable.to_string()),
        StmtKind::Variable(variable) => Some(declarator(variable)),
        StmtKind::Expr(expr) => Some(discarded(expr).to_string()),
        _ => None,
    });
    join(parts, ", ")
}
