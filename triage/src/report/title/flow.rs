//! Control flow in words, such as "`break` in an `if` in a `[branch] switch`".

use hlslsmith_hlsl::syntax::{Stmt, StmtKind};

use super::nouns::with_article;

const MAX_LEVELS: usize = 3;

/// The statements around the one that is being read, the outermost first.
#[derive(Default)]
pub(super) struct Nest(Vec<Level>);

struct Level {
    /// `None` unless it is control flow.
    name: Option<String>,
    rank: u8,
    is_for: bool,
    is_plain_if: bool,
}

impl Nest {
    pub fn enter(&mut self, stmt: &Stmt, rank: u8) {
        let hints: String = stmt.attributes.iter().map(|it| format!("[{}] ", it.name)).collect();
        let named =
            |keyword: &str, noun: &str| Some(with_article(&format!("`{hints}{keyword}`{noun}")));
        let name = match stmt.kind {
            StmtKind::If { .. } => named("if", ""),
            StmtKind::Switch { .. } => named("switch", ""),
            StmtKind::For { .. } => named("for", " loop"),
            StmtKind::While { .. } => named("while", " loop"),
            StmtKind::DoWhile { .. } => named("do", " loop"),
            StmtKind::Break => Some("`break`".into()),
            StmtKind::Continue => Some("`continue`".into()),
            StmtKind::Discard => Some("`discard`".into()),
            StmtKind::Return(_) => Some("`return`".into()),
            _ => None,
        };
        let is_for = matches!(stmt.kind, StmtKind::For { .. });
        let is_plain_if = matches!(stmt.kind, StmtKind::If { .. }) && hints.is_empty();
        self.0.push(Level { name, rank, is_for, is_plain_if });
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    /// Whether an expression met now is the condition or the step of a `for` loop.
    pub fn is_in_header(&self) -> bool {
        self.0.last().is_some_and(|level| level.is_for)
    }

    /// The innermost statement in its place, the best rank of those named, and how much they are.
    pub fn innermost(&self) -> Option<(String, u8, usize)> {
        self.0.last()?.name.as_ref()?;
        let mut levels: Vec<_> = self.0.iter().rev().filter(|it| it.name.is_some()).collect();
        let weight = levels.iter().map(|level| if level.is_plain_if { 2 } else { 3 }).sum();
        while levels.len() > MAX_LEVELS {
            levels.remove(levels.iter().position(|it| it.is_plain_if).unwrap_or(MAX_LEVELS));
        }
        let names: Vec<_> = levels.iter().filter_map(|level| level.name.as_deref()).collect();
        Some((names.join(" in "), levels.iter().map(|level| level.rank).max()?, weight))
    }
}
