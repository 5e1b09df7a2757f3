//! How a loop's counter moves: its type, its start, its step and the test that ends it.
//!
//! The values are worked out here, so the number of trips is known whatever the parts.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp::{self, *};

use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, SMALL, ceiling};

pub struct Induction {
    pub scalar: Scalar,
    /// One for each trip, and then the one that fails the test.
    pub values: Vec<i128>,
    pub step: (BinaryOp, i128),
    /// The counter is on its left.
    pub test: (BinaryOp, i128),
}

/// The least and the greatest value of a counter. Sums of floats must stay exact.
fn limits(scalar: Scalar) -> (i128, i128) {
    match scalar {
        _ if scalar.is_float() => (-400, 400),
        Scalar::Min16Int => (-32767, 32767),
        Scalar::Min16Uint => (0, 32767),
        _ if scalar.is_signed_integer() => {
            (-1 << (scalar.bits() - 1), (1 << (scalar.bits() - 1)) - 1)
        }
        _ => (0, (1 << scalar.bits()) - 1),
    }
}

fn holds(op: BinaryOp, left: i128, right: i128) -> bool {
    match op {
        Less => left < right,
        LessEqual => left <= right,
        Greater => left > right,
        GreaterEqual => left >= right,
        Equal => left == right,
        _ => left != right,
    }
}

impl Induction {
    /// From 0 by 1.
    pub fn plain(scalar: Scalar, trips: u32) -> Self {
        Self {
            scalar,
            values: (0..=trips.into()).collect(),
            step: (Add, 1),
            test: (Less, trips.into()),
        }
    }

    pub fn trips(&self) -> u32 {
        self.values.len() as u32 - 1
    }

    /// What each step adds, if it is always the same and never wraps.
    pub fn stride(&self) -> Option<i128> {
        let (op, amount) = self.step;
        let stride = if op == Add { amount } else { -amount };
        let is_even = self.values.windows(2).all(|pair| pair[1] - pair[0] == stride);
        let fits = amount * self.values.len() as i128 <= limits(self.scalar).1;
        (matches!(op, Add | Subtract) && is_even && fits).then_some(stride)
    }

    pub fn can_hold(&self, value: i128) -> bool {
        let (least, greatest) = limits(self.scalar);
        (least..=greatest).contains(&value)
    }

    /// The size of the counter, as in a [`Goal`].
    pub fn bits(&self) -> u32 {
        let greatest = self.values.iter().map(|value| value.unsigned_abs()).max().unwrap_or(0);
        let bits = (u128::BITS - greatest.leading_zeros()).max(SMALL);
        if bits > ceiling(self.scalar) && Goal::any(self.scalar).is_any() { ANY } else { bits }
    }

    /// A bound for the counter as an index, in the body or also `at_exit`.
    pub fn below(&self, at_exit: bool) -> Option<u32> {
        let seen = &self.values[..self.values.len() - usize::from(!at_exit)];
        require(self.scalar.is_integer() && seen.iter().all(|&value| value >= 0))?;
        u32::try_from(seen.iter().max()? + 1).ok()
    }
}

impl Generator<'_> {
    /// `None` if no test ends the values that were drawn after just so many trips.
    pub(super) fn some_induction(&mut self, trips: u32) -> Option<Induction> {
        let scalar = match self.some_scalar() {
            Scalar::Bool => Scalar::Int,
            scalar if scalar.is_float() && self.choices.percent(70) => Scalar::Uint,
            scalar => scalar,
        };
        let (least, greatest) = limits(scalar);
        let may_wrap = Goal::any(scalar).wraps();
        let is_geometric = Goal::any(scalar).is_any() && trips <= 8 && self.choices.percent(15);
        let step = match self.choices.below(10) {
            _ if is_geometric => self.choices.one_of([
                (Multiply, 2),
                (Multiply, 3),
                (ShiftLeft, 1),
                (ShiftLeft, 3),
                (ShiftRight, 1),
                (ShiftRight, 4),
                (Divide, 2),
                (Divide, 10),
            ]),
            draw => {
                let amount = match draw {
                    0..4 => 1,
                    4..9 => self.choices.between(2, 9).into(),
                    _ => self.number(Goal::any(scalar)).abs().min(greatest),
                };
                (self.choices.one_of([Add, Add, Add, Subtract, Subtract]), amount)
            }
        };
        let near = i128::from(self.choices.below(4));
        let landmark = match self.choices.below(10) {
            0..4 => 0,
            4..7 => self.number(Goal::new(scalar, 2 * SMALL)),
            7 => self.number(Goal::any(scalar)),
            _ => self.choices.one_of([least + near, greatest - near, greatest / 2 + near]),
        };
        // The landmark is where the counter starts, where it ends, or on its way.
        let before = i128::from(self.choices.one_of([0, 0, trips, trips, trips / 2]));
        let start = match step {
            (Add, amount) => landmark - before * amount,
            (Subtract, amount) => landmark + before * amount,
            (ShiftRight | Divide, _) => {
                self.number(Goal::any(scalar)).abs() | 1 << (2 * trips).min(14)
            }
            _ => 1 + near,
        };
        let fit = |value: i128| match may_wrap {
            true => Some(value & greatest),
            false => (least..=greatest).contains(&value).then_some(value),
        };
        let mut values = vec![fit(start)?];
        for _ in 0..trips {
            let (value, amount) = (*values.last()?, step.1);
            values.push(fit(match step.0 {
                Add => value + amount,
                Subtract => value - amount,
                Multiply => value * amount,
                ShiftLeft => value << amount,
                ShiftRight => value >> amount,
                _ => value / amount,
            })?);
        }
        let (&exit, passing) = values.split_last()?;
        let last = passing.last().copied().unwrap_or(exit);
        let bounds = [exit - 1, exit, exit + 1, last - 1, last, last + 1, exit.midpoint(last)];
        let tests = [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual]
            .into_iter()
            .flat_map(|op| bounds.map(|bound| (op, bound)));
        let ends_it = |&(op, bound): &(BinaryOp, i128)| {
            (least..=greatest).contains(&bound)
                && !holds(op, exit, bound)
                && passing.iter().all(|&value| holds(op, value, bound))
        };
        let test = self.choices.pick(&tests.filter(ends_it).collect::<Vec<_>>())?;
        Some(Induction { scalar, values, step, test })
    }
}
