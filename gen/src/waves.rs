//! Wave operations where lanes have diverged.
//!
//! A group is one wave, and no result depends on the order of its lanes. So a result says only which
//! invocations are active, and maximal reconvergence fixes that everywhere but in a switch.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Construct, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, Literal, StmtKind};
use hlslsmith_hlsl::typed::Intrinsic::*;

use crate::expr::Spelling;
use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, SMALL};
use crate::profile::Switch;

/// How many groups of lanes a waterfall loop serves at most.
const KEYS: u32 = 3;

impl Generator<'_> {
    pub fn is_in_switch(&self) -> bool {
        self.function.is_under_switch || self.function.nesting.0.contains(&Region::Switch)
    }

    fn may_use_wave(&mut self) -> Option<()> {
        self.needs(Switch::DivergentWaves)?;
        self.ledger.divergent_waves += 1;
        require(!self.is_in_switch() && !self.function.is_pure)
    }

    /// A `uint` that tells of the active lanes.
    pub fn census(&mut self) -> Option<Expr> {
        self.may_use_wave()?;
        let (bool, words) = (Scalar::Bool.into(), Numeric::new(Scalar::Uint, Shape::Vector(4)));
        let vote = |g: &mut Self| match g.choices.percent(50) {
            true => Some(Literal::Bool(true).into()),
            false => g.expr(Goal::new(bool, 1), 1),
        };
        self.first_success(vec![4, 5, 2, 2, 1], |g, way| match way {
            0 => vote(g).and_then(|vote| g.call_intrinsic(WaveActiveCountBits, bool, vec![vote])),
            1 => {
                let reductions = [
                    WaveActiveSum,
                    WaveActiveSum,
                    WaveActiveBitXor,
                    WaveActiveBitOr,
                    WaveActiveBitAnd,
                    WaveActiveMin,
                    WaveActiveMax,
                ];
                let (reduction, value) =
                    (g.choices.one_of(reductions), g.operand(Goal::any(UINT), 1)?);
                g.call_intrinsic(reduction, UINT, vec![value])
            }
            2 => {
                let poll =
                    g.choices.one_of([WaveActiveAnyTrue, WaveActiveAllTrue, WaveActiveAllEqual]);
                let vote = g.expr(Goal::new(bool, 1), 1)?;
                let outcome = g.call_intrinsic(poll, bool, vec![vote])?;
                g.cast(outcome, bool, UINT, Spelling::Cast)
            }
            3 => {
                let ballot = vote(g)
                    .and_then(|vote| g.call_intrinsic(WaveActiveBallot, bool, vec![vote]))?;
                let counts = g.call_intrinsic(CountBits, words, vec![ballot])?;
                let ones = g.splat(Expr::uint(1), words)?;
                g.call_intrinsic(Dot, words, vec![counts, ones])
            }
            _ => {
                let place =
                    g.call_intrinsic(WavePrefixCountBits, bool, vec![Literal::Bool(true).into()])?;
                g.call_intrinsic(WaveActiveSum, UINT, vec![place])
            }
        })
    }

    pub fn divergent_wave_operation(&mut self) -> Option<Block> {
        let census = self.census()?;
        Some(vec![self.declare(UINT.into(), ANY, &[], Some(census))?.into()])
    }

    /// A loop that lanes leave in groups of one key, each group doing its work on the way out.
    pub fn waterfall(&mut self) -> Option<Block> {
        let returns = self.returns_a_word() && self.function.nesting.depth() > 0;
        self.waterfall_of(|g| {
            if returns {
                return g.return_census(None);
            }
            g.permit(Construct::Break(g.function.nesting.enclosure()), Subject::NONE)?;
            let first = g.variables.len();
            let mut block = g.divergent_wave_operation()?;
            block.extend(g.use_up(first)?);
            block.push(StmtKind::Break.into());
            Some(block)
        })
    }

    /// The end of a function, in place of `return result`.
    pub fn returning_waterfall(&mut self, result: Expr) -> Option<Block> {
        require(self.returns_a_word() && self.choices.percent(50))?;
        self.waterfall_of(|g| g.return_census(Some(result)))
    }

    fn returns_a_word(&self) -> bool {
        self.function.result.as_ref().is_some_and(|it| it.ty == UINT.into() && it.bits == ANY)
    }

    fn return_census(&mut self, beside: Option<Expr>) -> Option<Block> {
        self.permit(Construct::Return(self.function.nesting.enclosure()), Subject::NONE)?;
        let mut value = self.census()?;
        if let Some(other) = beside {
            value = self.operate(BinaryOp::Add, (other, UINT), (value, UINT))?;
        }
        Some(vec![StmtKind::Return(Some(value)).into()])
    }

    fn waterfall_of(&mut self, leave: impl FnOnce(&mut Self) -> Option<Block>) -> Option<Block> {
        self.may_use_wave()?;
        self.spend_iterations(KEYS)?;
        self.permit_all(vec![Construct::While, Construct::UnconditionalLoop], Subject::NONE)?;
        let value = self.below(KEYS, 1)?;
        let declaration = self.declare(UINT.into(), SMALL, &[], Some(value))?;
        let key = Expr::name(&declaration.name.name);
        self.variables.last_mut()?.is_writable = false;
        let body = self.within(Region::Loop, |g| {
            let leader = g.choices.one_of([WaveReadLaneFirst, WaveReadLaneFirst, WaveActiveMin]);
            let leader = g.call_intrinsic(leader, UINT, vec![key.clone()])?;
            let is_served = g.operate(BinaryOp::Equal, (key, UINT), (leader, UINT))?;
            g.guarded(is_served, leave)
        })?;
        let (condition, body) = (Literal::Bool(true).into(), vec![body]);
        self.ledger.lines += 4;
        Some(vec![declaration.into(), StmtKind::While { condition, body }.into()])
    }
}
