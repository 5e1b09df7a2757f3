//! Float arithmetic, and the rule that decides whether it has one right answer.
//!
//! Devices round as they like and optimisers regroup, so it is not enough that each operation as
//! written is exact. Every float lies on a [`Grid`] that holds the result of any regrouping of
//! the operations that made it. While the type can represent the whole grid, nothing rounds.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp;

use super::{Cell, Computed, Origin, Reason, Rules, compare};

/// The multiples of `2^step` whose magnitude is at most `bound`.
#[derive(Clone, Copy)]
pub struct Grid {
    step: i32,
    bound: f64,
}

impl Grid {
    pub fn of(value: f64) -> Self {
        let step = if value.is_normal() { lowest_bit(value).min(0) } else { 0 };
        Self { step, bound: value.abs().max(1.0) }
    }

    fn sum(self, other: Self) -> Self {
        Self { step: self.step.min(other.step), bound: self.bound + other.bound }
    }

    fn product(self, other: Self) -> Self {
        Self { step: self.step + other.step, bound: self.bound * other.bound }
    }

    fn union(self, other: Self) -> Self {
        Self { step: self.step.min(other.step), bound: self.bound.max(other.bound) }
    }

    /// A double gets the limits of a float: Vulkan promises no more precision for it.
    fn fits(self, scalar: Scalar) -> bool {
        let (precision, steps, largest) = match scalar {
            Scalar::Half | Scalar::Min16Float => (11, -14..=15, 65504.0),
            _ => (24, -126..=127, f32::MAX.into()),
        };
        steps.contains(&self.step) && self.bound <= power_of_two(self.step + precision).min(largest)
    }
}

/// The exponent of the lowest set bit of a normal double.
fn lowest_bit(value: f64) -> i32 {
    let bits = value.to_bits();
    let exponent = ((bits >> 52) & 0x7ff) as i32 - 1023;
    exponent - 52 + (bits | 1 << 52).trailing_zeros() as i32
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Cell {
    fn grid(self) -> Grid {
        Grid { step: self.step.into(), bound: self.bound.into() }
    }

    pub(super) fn on(self, grid: Grid) -> Self {
        let step = grid.step.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        Self { step, bound: grid.bound as f32, ..self }
    }

    fn result(scalar: Scalar, value: f64, grid: Grid) -> Self {
        Self { origin: Origin::FloatOperation, ..Self::raw(scalar.encode_float(value)).on(grid) }
    }

    /// Multiplying by a constant power of two only moves the other factor's grid.
    fn grid_as_factor(self, value: f64) -> Grid {
        let scales =
            self.origin == Origin::Constant && value.is_normal() && value.to_bits() << 12 == 0;
        if scales { Grid { step: lowest_bit(value), bound: value.abs() } } else { self.grid() }
    }

    pub(super) fn negated(self, scalar: Scalar) -> Self {
        let origin = match self.origin {
            Origin::Constant => Origin::Constant,
            _ => Origin::FloatOperation,
        };
        Self { bits: self.bits ^ 1 << (scalar.bits() - 1), origin, ..self }
    }

    pub(super) fn chosen_float(
        self,
        scalar: Scalar,
        other: Self,
        choose: fn(f64, f64) -> f64,
    ) -> Self {
        let value = choose(self.float(scalar), other.float(scalar));
        Self::result(scalar, value, self.grid().union(other.grid()))
    }

    /// This float as the result of a `select` that might have given `other`.
    pub fn selected_over(self, other: Self) -> Self {
        self.on(self.grid().union(other.grid()))
    }

    pub(super) fn is_zero_of_open_sign(self, scalar: Scalar) -> bool {
        self.float(scalar) == 0.0 && (self.origin == Origin::FloatOperation || self.bits != 0)
    }

    /// The value with a 32-bit denormal taken for zero, as Direct3D asks of its functions.
    pub fn flushed(self, scalar: Scalar) -> f64 {
        let value = self.float(scalar);
        let denormal = scalar.bits() == 32 && (value as f32).is_subnormal();
        if denormal { 0f64.copysign(value) } else { value }
    }

    /// Whether storing the bits alone would forget how the value was made.
    pub fn has_history(self) -> bool {
        self.origin == Origin::FloatOperation
    }
}

impl Rules {
    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        left: Cell,
        right: Cell,
    ) -> Computed {
        let (a, b) = (left.float(scalar), right.float(scalar));
        let sum = left.grid().sum(right.grid());
        match op {
            BinaryOp::Add => self.exact(scalar, a + b, sum),
            BinaryOp::Subtract => self.exact(scalar, a - b, sum),
            BinaryOp::Multiply => {
                self.exact(scalar, a * b, left.grid_as_factor(a).product(right.grid_as_factor(b)))
            }
            BinaryOp::Divide => self.approximate(scalar, a / b),
            BinaryOp::Remainder => self.approximate(scalar, a % b),
            _ => {
                // Terms may be moved across a comparison, if there are any.
                if left.has_history() || right.has_history() || scalar == Scalar::Double {
                    self.require(sum.fits(scalar), Reason::InexactFloat)?;
                }
                Ok(compare(op, a, b))
            }
        }
    }

    fn exact(&mut self, scalar: Scalar, value: f64, grid: Grid) -> Computed {
        self.require(grid.fits(scalar), Reason::InexactFloat)?;
        Ok(Cell::result(scalar, value, grid))
    }

    /// The result of an operation for which devices promise only an error bound.
    pub fn approximate(&mut self, scalar: Scalar, value: f64) -> Computed {
        self.tolerate(Reason::ApproximateOperation)?;
        Ok(Cell::result(scalar, value, Grid::of(value)))
    }

    /// `floor`, `ceil`, `trunc` or `round`.
    pub fn rounded(&mut self, scalar: Scalar, cell: Cell, round: fn(f64) -> f64) -> Computed {
        let grid = Grid { step: cell.grid().step.min(0), bound: cell.grid().bound + 1.0 };
        if scalar == Scalar::Double {
            self.require(grid.fits(scalar), Reason::InexactFloat)?;
        }
        Ok(Cell::result(scalar, round(cell.float(scalar)), grid))
    }

    /// What rounding takes away.
    pub fn fraction(&mut self, scalar: Scalar, cell: Cell, round: fn(f64) -> f64) -> Computed {
        let whole = self.rounded(scalar, cell, round)?;
        self.exact(scalar, cell.float(scalar) - whole.float(scalar), whole.grid())
    }

    /// Refuses NaN, infinity and denormals, which a device may assume absent.
    pub fn ordinary(&mut self, scalar: Scalar, cell: Cell) -> Computed {
        let smallest = match scalar {
            Scalar::Half => power_of_two(-14),
            Scalar::Double => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let magnitude = cell.float(scalar).abs();
        let ordinary = magnitude == 0.0 || (smallest..f64::INFINITY).contains(&magnitude);
        self.require(ordinary, Reason::SpecialFloat)?;
        Ok(cell)
    }

    pub(super) fn convert_float(&mut self, from: Scalar, to: Scalar, cell: Cell) -> Computed {
        let value = cell.float(from);
        if to == Scalar::Bool {
            return Ok(Cell::from_bool(value != 0.0));
        }
        if to.is_integer() {
            let integer = Cell::from_bits(to, value as i128 as u64);
            let fits = value.is_finite() && integer.integer(to) == value as i128;
            return if fits { Ok(integer) } else { Err(Reason::FloatOutOfRange) };
        }
        let converted = Cell { bits: to.encode_float(value), ..cell };
        let narrows = to.bits() < from.bits() || to.is_min_precision();
        // An optimiser may do the operations that made the value in the narrower type.
        let regroups = cell.has_history() && narrows && !cell.grid().fits(to);
        self.require(converted.float(to) == value && !regroups, Reason::InexactFloat)?;
        self.ordinary(to, converted)
    }
}
