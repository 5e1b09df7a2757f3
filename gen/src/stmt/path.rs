//! Control flow first: a nest of loops, switches and jumps, each of whose blocks folds its number
//! into a hash. Any block that runs out of turn then shows in the output.
//!
//! Decisions are bits of the hash, which starts from the inputs, or conditions that several branches
//! share. A loop may thus not end, and the caller replaces the inputs for which one does not.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, Literal, Stmt, StmtKind};

use crate::frame::UINT;
use crate::generator::{Generator, Production, productions, require};
use crate::goal::{ANY, Goal};
use crate::profile::Switch;
use crate::variables::Binding;

/// The lines that a nest may have, however long the program already is.
const LINES: u32 = 26;
/// On average, of a loop that a bit of the hash ends.
const TRIPS: u32 = 2;

const FLOW: &[Production<(), Block>] = productions! {
    14 => |g, ()| g.branch(),
    5 => |g, ()| g.switch(),
    10 => |g, ()| g.open_loop(),
    7 => |g, ()| g.some_loop(),
    16 => |g, ()| g.loop_exit(),
    7 => |g, ()| g.early_return(),
    3 => |g, ()| Some(vec![g.mark()?]),
    2 if DeadCode => |g, ()| g.dead_block(),
    4 if DivergentWaves => |g, ()| g.waterfall(),
};

impl Generator<'_> {
    pub fn path(&mut self) -> Option<Block> {
        require(self.function.path.is_none() && self.function.repeats <= 4)?;
        require(self.function.nesting.depth() < 2 && self.ledger.lines < 2 * LINES)?;
        let mut block = Block::new();
        for _ in 0..self.choices.below(3) {
            let shared = self.condition(1)?;
            block.push(self.declare(Scalar::Bool.into(), 1, &[], Some(shared))?.into());
        }
        let start = self.expr(Goal::any(UINT), 1)?;
        block.push(self.declare(UINT.into(), ANY, &[], Some(start))?.into());
        let path = self.variables.len() - 1;
        self.variables[path].is_writable = false;
        self.function.path = Some(path);
        let length = self.frame.length;
        self.frame.length = self.ledger.lines + self.choices.between(LINES / 2, LINES);
        block.extend(self.attempt(Self::mark));
        for _ in 0..3 {
            if self.has_room() {
                block.extend(self.statement().into_iter().flatten());
            }
        }
        self.frame.length = length.max(self.ledger.lines + 4);
        self.function.path = None;
        self.wrote(path);
        Some(block)
    }

    /// Mostly the next statement, within a path. The rest are of any kind.
    pub(super) fn step_of_path(&mut self) -> Option<Block> {
        self.function.path.filter(|_| self.choices.percent(80))?;
        self.produce(FLOW, ())
    }

    pub(super) fn path_so_far(&self) -> Option<Expr> {
        Some(self.variables[self.function.path?].root.clone())
    }

    /// Folds the number of the current block into the hash, and perhaps who else is in the block.
    pub(super) fn mark(&mut self) -> Option<Stmt> {
        let hash = self.root(self.function.path?, Access::Write)?.expr;
        self.permit(Construct::Assign, UINT)?;
        let factor = Expr::uint(self.choices.one_of([31, 33, 1021, 40503]));
        let scaled = self.operate(BinaryOp::Multiply, (hash.clone(), UINT), (factor, UINT))?;
        self.ledger.names += 1;
        let mut value =
            self.operate(BinaryOp::Add, (scaled, UINT), (Expr::uint(self.ledger.names), UINT))?;
        if self.sometimes(Switch::DivergentWaves, 60)
            && let Some(census) = self.attempt(Self::census)
        {
            value = Expr::binary(BinaryOp::Add, value, census);
        }
        self.ledger.lines += 1;
        Some(Expr::assign(None, hash, value).into())
    }

    fn hash_bit(&mut self) -> Option<Expr> {
        let bit = Expr::uint(1 << self.choices.between(3, 12));
        let masked = self.operate(BinaryOp::BitAnd, (self.path_so_far()?, UINT), (bit, UINT))?;
        let op = self.choices.one_of([BinaryOp::Equal, BinaryOp::NotEqual]);
        self.operate(op, (masked, UINT), (Expr::uint(0), UINT))
    }

    /// Mostly the condition of a branch, within a path.
    pub fn decision(&mut self) -> Option<Expr> {
        self.function.path.filter(|_| !self.function.is_folding)?;
        match self.choices.below(10) {
            0..5 => self.hash_bit(),
            5..8 => {
                let is_bool = |_, it: &Binding| u32::from(it.ty == Scalar::Bool.into());
                let shared = self.some_variable(Access::Read, is_bool)?;
                Some(self.root(shared, Access::Read)?.expr)
            }
            _ => None,
        }
    }

    /// A loop with no counter. Its body changes the hash first, so that no `continue` can stall it.
    fn open_loop(&mut self) -> Option<Block> {
        self.may_nest()?;
        self.enter_loop(TRIPS)?;
        let form = self.choices.one_of([Construct::While, Construct::DoWhile, Construct::For]);
        self.permit(form, Subject::NONE)?;
        let is_unconditional = form == Construct::For || self.choices.percent(40);
        let kind = self.within(Region::Loop, |g| {
            g.function.repeats *= TRIPS;
            require(g.could(Self::mark))?;
            let mut body = g.block(2, 4)?;
            let mut condition = g.hash_bit()?;
            if is_unconditional {
                let exit =
                    g.break_if(std::mem::replace(&mut condition, Literal::Bool(true).into()))?;
                body.insert(g.choices.between(1, body.len() as u32) as usize, exit);
            }
            Some(match form {
                Construct::While => StmtKind::While { condition, body },
                Construct::DoWhile => StmtKind::DoWhile { body, condition },
                _ => StmtKind::For { init: Block::new(), condition: None, step: None, body },
            })
        })?;
        Some(vec![self.hinted_loop(kind, false)?])
    }
}
