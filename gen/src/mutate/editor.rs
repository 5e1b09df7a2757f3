//! What an edit reads, and the copy that it changes.

use hlslsmith_hlsl::case::Pipeline;
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::{Block, Expr, Program, Stmt};

use super::Seed;
use super::sites::{Sites, Statement, Value};
use crate::choices::Choices;

pub struct Editor<'a, 'bytes> {
    pub seed: &'a Seed,
    pub sites: Sites<'a>,
    /// The seed that spliced code comes from.
    pub donor: &'a Seed,
    pub choices: &'a mut Choices<'bytes>,
    /// Its nodes keep the seed's ids until the edit is over.
    pub program: Program,
    pub pipeline: Pipeline,
    names_made: u32,
}

impl<'a, 'bytes> Editor<'a, 'bytes> {
    pub fn new(seed: &'a Seed, donor: &'a Seed, choices: &'a mut Choices<'bytes>) -> Self {
        let (program, pipeline) = (seed.program.clone(), seed.pipeline.clone());
        Self { seed, sites: Sites::of(seed), donor, choices, program, pipeline, names_made: 0 }
    }

    pub fn value(&mut self, suits: impl Fn(&Value) -> bool) -> Option<Value<'a>> {
        pick(self.choices, &self.sites.values, suits)
    }

    pub fn expression(&mut self, suits: impl Fn(&Expr) -> bool) -> Option<&'a Expr> {
        pick(self.choices, &self.sites.expressions, |expr| suits(expr))
    }

    pub fn statement(&mut self, suits: impl Fn(&Statement) -> bool) -> Option<Statement<'a>> {
        pick(self.choices, &self.sites.statements, suits)
    }

    /// A name that the program does not use.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        let source = hlslsmith_hlsl::print(&self.seed.program);
        loop {
            self.names_made += 1;
            let name = format!("{stem}{}", self.names_made);
            if !source.contains(&name) {
                return name;
            }
        }
    }

    pub fn replace(&mut self, old: &Expr, new: Expr) -> Option<()> {
        let mut new = Some(new);
        self.rewrite(|expr| new.take_if(|_| expr.node.id == old.node.id));
        new.is_none().then_some(())
    }

    /// Replaces each outermost expression for which `replacement` gives another.
    pub fn rewrite(&mut self, replacement: impl FnMut(&Expr) -> Option<Expr>) {
        Rewriter(replacement).program(&mut self.program);
    }

    pub fn replace_statement(&mut self, old: &Stmt, new: Block) -> Option<()> {
        struct Replacer<'a>(&'a Stmt, Option<Block>);
        impl VisitMut<'_> for Replacer<'_> {
            fn block(&mut self, block: &mut Block) {
                match block.iter().position(|stmt| stmt.node.id == self.0.node.id) {
                    Some(index) if let Some(new) = self.1.take() => {
                        drop(block.splice(index..=index, new))
                    }
                    _ => self.walk_block(block),
                }
            }
        }
        let mut replacer = Replacer(old, Some(new));
        replacer.program(&mut self.program);
        replacer.1.is_none().then_some(())
    }

    pub fn insert_before(&mut self, next: &Stmt, new: Stmt) -> Option<()> {
        self.replace_statement(next, vec![new, next.clone()])
    }
}

/// The visitor behind [`Editor::rewrite`], for code that is not yet in the program.
pub struct Rewriter<F>(pub F);

impl<F: FnMut(&Expr) -> Option<Expr>> VisitMut<'_> for Rewriter<F> {
    fn expr(&mut self, expr: &mut Expr) {
        match self.0(expr) {
            Some(new) => *expr = new,
            None => self.walk_expr(expr),
        }
    }
}

pub fn pick<T: Clone>(choices: &mut Choices, items: &[T], suits: impl Fn(&T) -> bool) -> Option<T> {
    let suitable: Vec<&T> = items.iter().filter(|item| suits(item)).collect();
    let word = u64::from(choices.below(1 << 16));
    suitable.get(((word * suitable.len() as u64) >> 16) as usize).map(|&item| item.clone())
}
