//! Statements: the table of productions, and blocks that leave no value unused.

mod assign;
mod branch;
mod copy;
mod declare;
mod induction;
mod loops;
mod path;
mod switch;

use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{Attribute, BinaryOp, Block, Expr, Stmt};

pub use self::loops::MAX_TRIPS;
use crate::expr::Spelling;
use crate::generator::{Generator, Production, productions, require};
use crate::goal::Goal;
use crate::profile::Switch;
use crate::variables::Residence;

/// How deeply branches and loops may nest within one function.
const MAX_NESTING: usize = 4;
const MAX_NESTING_OF_PATHS: usize = 7;

/// Every kind of statement. One production may give several, such as a counter and its loop.
const STATEMENTS: &[Production<(), Block>] = productions! {
    22 => |g, ()| g.assignment(),
    30 => |g, ()| g.compound_assignment(),
    3 => |g, ()| g.step(),
    10 => |g, ()| g.local(),
    4 if Folding => |g, ()| g.constant_local(),
    22 if Idioms => |g, ()| g.idiom_statement(),
    16 if Copies => |g, ()| g.copy_statement(),
    6 if Copies => |g, ()| g.round_trip(),
    5 if Copies => |g, ()| g.twin(),
    6 if Doubles => |g, ()| g.split_double(),
    3 if Branches => |g, ()| g.local_set_by_branch(),
    5 if StaticLocals => |g, ()| g.static_local(),
    4 if FlatCasts => |g, ()| g.flattened_local(),
    9 if Helpers => |g, ()| g.call_statement(),
    7 if SideEffects => |g, ()| g.with_side_effect(),
    3 if ScatteredAccess => |g, ()| g.store(),
    14 if Branches => |g, ()| g.branch(),
    6 if Switches => |g, ()| g.switch(),
    5 if WideSwitches => |g, ()| g.switch(),
    6 if WideSwitches => |g, ()| g.table(),
    3 if Paths => |g, ()| g.path(),
    4 if DeadCode => |g, ()| g.dead_block(),
    11 if Loops => |g, ()| g.some_loop(),
    16 if Jumps => |g, ()| g.loop_exit(),
    7 if EarlyReturns => |g, ()| g.early_return(),
    16 if Methods => |g, ()| g.retry(4, Generator::object_with_method),
    2 if Inheritance => |g, ()| g.object_with_two_bases(),
    6 if TypedBuffers => |g, ()| g.typed_buffer_access(),
    6 if ByteBuffers => |g, ()| g.byte_buffer_access(),
    3 if ByteBuffers => |g, ()| g.byte_atomic(),
    9 if ResourceValues => |g, ()| g.access_through_parameter(),
    8 if Counters => |g, ()| g.counting(),
    9 if Groupshared => |g, ()| g.exchange(),
    9 if Groupshared => |g, ()| g.broadcast(),
    12 if Atomics => |g, ()| g.atomic(),
    12 if Waves => |g, ()| g.wave_operation(),
    14 if DivergentWaves => |g, ()| g.divergent_wave_operation(),
    7 if DivergentWaves => |g, ()| g.waterfall(),
};

impl Generator<'_> {
    pub fn statement(&mut self) -> Option<Block> {
        let outer = self.function.family;
        self.function.family = outer.or_else(|| self.some_family());
        let block = self.step_of_path().or_else(|| self.produce(STATEMENTS, ()));
        self.function.family = outer;
        let block = block?;
        self.ledger.lines += block.len() as u32;
        Some(block)
    }

    /// How many levels of operations the expression of a statement has.
    pub fn some_depth(&mut self) -> u32 {
        self.choices.one_of([1, 1, 2, 2, 2, 3]).max(2 * u32::from(self.function.family.is_some()))
    }

    /// From `least` to `most` statements, fewer once the program is long enough, and then whatever
    /// it takes to use the variables from `first` on.
    pub fn block_from(&mut self, first: usize, least: u32, most: u32) -> Option<Block> {
        let mut block = Block::from_iter(self.attempt(Self::mark));
        let least = least.saturating_sub(block.len() as u32);
        for position in 0..self.choices.between(least, most) {
            if position < least || self.has_room() {
                block.extend(self.statement()?);
            }
        }
        block.extend(self.use_up(first)?);
        Some(block)
    }

    /// Whatever it takes to use the variables from `first` on.
    pub fn use_up(&mut self, first: usize) -> Option<Block> {
        let mut block = Block::new();
        for variable in (first..self.variables.len()).rev() {
            if self.is_unread(variable) && self.variables[variable].residence != Residence::Output {
                block.push(self.retry(6, |g| g.fold_away(variable, first))?);
                self.ledger.lines += 1;
            }
        }
        Some(block)
    }

    /// The body of a branch or loop.
    pub fn block(&mut self, least: u32, most: u32) -> Option<Block> {
        let first = self.variables.len();
        let block = self.block_from(first, least, most)?;
        self.variables.truncate(first);
        self.ledger.lines += 1;
        Some(block)
    }

    /// Adds a variable that is about to end into one that outlives it.
    fn fold_away(&mut self, variable: usize, first: usize) -> Option<Stmt> {
        let own = self.variables[variable].ty.innermost().numeric();
        let target =
            self.some_variable(Access::Write, |position, target| match target.ty.numeric() {
                _ if position >= first && target.residence != Residence::Output => 0,
                Some(ty) if own.is_some_and(|own| own.shape == ty.shape) => 12,
                _ => 1,
            })?;
        let (place, ty) = self.writable_part(target, Access::Write)?;
        require(!place.is_bit_field && !self.holds_floats_in_buffer(target, ty))?;
        let goal = self.grow(target, ty, false).1;
        let source = self.descend(variable, Access::Read, |_| false)?;
        let (expr, own) = self.number_in(source)?;
        require(own.is_bool() || !goal.is_bool())?;
        let value = self.coerce(expr, own, goal.less(1), Spelling::Cast)?;
        let uses_bits = goal.is_bool() || goal.is_any() && !goal.wraps();
        require(!uses_bits || !ty.shape.is_matrix())?;
        let op = if uses_bits { BinaryOp::BitXor } else { BinaryOp::Add };
        self.permit_operator(op, true, ty, ty)?;
        self.wrote(target);
        Some(Expr::assign(Some(op), place.expr, value).into())
    }

    /// Whether a branch or loop may begin here.
    fn may_nest(&mut self) -> Option<()> {
        let depth = self.function.nesting.depth();
        let most = if self.function.path.is_some() { MAX_NESTING_OF_PATHS } else { MAX_NESTING };
        let chance = 100 - 80 * depth.min(most) / most;
        require(depth < most && self.has_room() && self.choices.percent(chance as u32))
    }

    /// Whether this is the outermost block of `main`, which every invocation runs in step.
    pub fn is_outermost(&self) -> bool {
        self.function.call_depth == 0 && self.function.nesting.depth() == 0
    }

    /// Sometimes one of the hints.
    fn hint(&mut self, hints: &[(&str, Construct)]) -> Vec<Attribute> {
        let hint = self.choices.pick(hints).filter(|_| self.sometimes(Switch::Hints, 50));
        let permitted =
            hint.filter(|&(_, construct)| self.permit(construct, Subject::NONE).is_some());
        Vec::from_iter(permitted.map(|(name, _)| Attribute::new(name, Vec::new())))
    }

    /// `Out[..] += value`, so that every time it runs counts.
    fn store(&mut self) -> Option<Block> {
        require(self.function.call_depth == 0)?;
        let value = self.expr(Goal::any(Scalar::Uint), 1)?;
        let op = (self.function.repeats > 1).then_some(BinaryOp::Add);
        Some(vec![self.output(op, value)?])
    }
}
