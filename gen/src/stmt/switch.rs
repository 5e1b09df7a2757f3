//! Switches: their selectors, labels and arms.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Construct, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, Stmt, StmtKind, SwitchArm, UnaryOp};

use super::branch::HINTS;
use crate::expr::{Spelling, literal_of};
use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::goal::{Goal, ceiling};
use crate::inputs::Domain;
use crate::profile::Switch;

/// The values of a selector: `first`, and `count` in all at equal distances.
struct Range {
    ty: Numeric,
    first: i128,
    stride: i128,
    count: u32,
}

fn label(scalar: Scalar, value: i128) -> Expr {
    match scalar {
        Scalar::Int if value < 0 => Expr::unary(UnaryOp::Negate, label(scalar, -value)),
        Scalar::Int => Expr::count(value as u32),
        _ => literal_of(scalar, value),
    }
}

impl Generator<'_> {
    pub(super) fn switch(&mut self) -> Option<Block> {
        self.may_nest()?;
        let is_wide = self.sometimes(Switch::WideSwitches, 80);
        let count = self.choices.between(2, if is_wide { 9 } else { 4 });
        let most = if count > 4 { 1 } else { 2 };
        let switch = self.switch_of(count, is_wide, |g, earlier| {
            let (mut body, may_fall) = match g.choices.below(10) {
                0 | 1 if is_wide => return Some(Block::new()),
                2 if is_wide => return Some(vec![StmtKind::Break.into()]),
                3 if is_wide && !earlier.is_empty() => return Some(g.choices.pick(earlier)?.body),
                _ => (g.block(1, most)?, g.choices.percent(30)),
            };
            // A label may not be followed by a declaration, nor jump over one.
            if body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Variable(_))) {
                body = vec![StmtKind::Block(body).into()];
            }
            if !may_fall {
                body.push(StmtKind::Break.into());
            }
            Some(body)
        })?;
        Some(vec![switch])
    }

    /// A switch whose arms only assign or return a constant, of which an optimiser makes a table.
    pub(super) fn table(&mut self) -> Option<Block> {
        self.may_nest()?;
        let result = self.function.result.clone().filter(|_| self.choices.percent(50));
        let returned = result.and_then(|it| Some(Goal::new(it.ty.numeric()?, it.bits)));
        let goal = returned.unwrap_or_else(|| {
            let ty = if self.choices.percent(80) {
                self.some_scalar().into()
            } else {
                self.some_numeric()
            };
            Goal::new(ty, self.some_bits(&ty.into(), 8))
        });
        require(goal.shape().components() <= 4)?;
        let mut block = Block::new();
        let mut name = None;
        if returned.is_none() {
            let value = self.literal(goal)?;
            let local = self.declare(goal.ty.into(), goal.bits, &[], Some(value))?;
            name = Some(Expr::name(&local.name.name));
            block.push(local.into());
        }
        let count = self.choices.between(3, 14);
        block.push(self.switch_of(count, true, |g, _| {
            let value = g.literal(goal)?;
            Some(match &name {
                _ if g.choices.percent(12) => Block::new(),
                Some(name) => {
                    g.permit_all(vec![Construct::Assign, Construct::Merged], goal.ty.into())?;
                    vec![Expr::assign(None, name.clone(), value).into(), StmtKind::Break.into()]
                }
                None => {
                    g.permit(Construct::Return(g.function.nesting.enclosure()), Subject::NONE)?;
                    vec![StmtKind::Return(Some(value)).into()]
                }
            })
        })?);
        if name.is_some() {
            self.wrote(self.variables.len() - 1);
        } else if let StmtKind::Switch { arms, .. } = &mut block.last_mut()?.kind {
            // The rest of the function must stay alive.
            arms.retain(|arm| arm.label.is_some());
            arms.last_mut().filter(|arm| !arm.body.is_empty())?;
        }
        Some(block)
    }

    /// `arm` is given the arms before its own.
    fn switch_of(
        &mut self,
        count: u32,
        is_wide: bool,
        arm: impl Fn(&mut Self, &[SwitchArm]) -> Option<Block>,
    ) -> Option<Stmt> {
        self.permit(Construct::Switch, Subject::NONE)?;
        let range = self.some_range(count, is_wide);
        let selector = self.selector(&range)?;
        let mut positions: Vec<u32> = (0..range.count).collect();
        self.choices.shuffle(&mut positions);
        positions.truncate(count as usize);
        if self.choices.percent(50) {
            positions.sort_unstable();
        }
        let value = |position| range.first + range.stride * i128::from(position);
        let mut labels: Vec<_> =
            positions.into_iter().map(|it| Some(label(range.ty.scalar, value(it)))).collect();
        if self.choices.percent(70) {
            let position =
                if self.choices.percent(60) { count - 1 } else { self.choices.below(count) };
            labels[position as usize] = None;
        }
        let mut arms: Vec<SwitchArm> = Vec::new();
        for label in labels {
            let body = self.within(Region::Switch, |g| arm(g, &arms))?;
            arms.push(SwitchArm { label, body });
        }
        let last = &mut arms.last_mut()?.body;
        if !last.last().is_some_and(|it| matches!(it.kind, StmtKind::Break | StmtKind::Return(_))) {
            last.push(StmtKind::Break.into());
        }
        self.ledger.lines += count;
        let switch =
            Stmt { attributes: self.hint(HINTS), ..StmtKind::Switch { selector, arms }.into() };
        self.permit_traits(&switch).map(|()| switch)
    }

    /// It has more values than there are labels.
    fn some_range(&mut self, labels: u32, is_wide: bool) -> Range {
        let is_signed = self.choices.percent(40);
        let scalar = match (is_wide && self.sometimes(Switch::LongIntegers, 40), is_signed) {
            (false, false) => Scalar::Uint,
            (false, true) => Scalar::Int,
            (true, false) => Scalar::Uint64,
            (true, true) => Scalar::Int64,
        };
        let mut range = Range { ty: scalar.into(), first: 0, stride: 1, count: labels + 1 };
        if is_wide {
            range.count += self.choices.one_of([0, 0, 1, 2, 2 * labels]);
            if self.choices.percent(20) {
                range.stride = self.choices.one_of([2, 3, 4, 8, 100, 1 << 16]);
            }
            range.first = match self.choices.below(4) {
                0 => self.number(Goal::new(scalar, ceiling(scalar))),
                1 if is_signed => -range.stride * i128::from(self.choices.between(1, range.count)),
                _ => self.choices.below(2).into(),
            };
        }
        range
    }

    fn selector(&mut self, range: &Range) -> Option<Expr> {
        let Range { ty, first, stride, count } = *range;
        // A compiler can tell the range of the others, and so drops some of its own tests.
        if stride == 1
            && ty.scalar.bits() == 32
            && self.choices.percent(35)
            && let Some(word) =
                self.input(Domain::Between(first as i64, first as i64 + i64::from(count) - 1))
        {
            return self.cast(word, UINT, ty, Spelling::Cast);
        }
        let outer = std::mem::replace(&mut self.function.favourite, self.function.path);
        let position = self.below(count, 1)?;
        self.function.favourite = outer;
        let mut value = self.cast(position, UINT, ty, Spelling::Cast)?;
        for (op, constant, neutral) in [(BinaryOp::Multiply, stride, 1), (BinaryOp::Add, first, 0)]
        {
            if constant != neutral {
                value = self.operate(op, (value, ty), (literal_of(ty.scalar, constant), ty))?;
            }
        }
        Some(value)
    }
}
