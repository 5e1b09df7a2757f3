//! One scalar, and the arithmetic on it.

mod float;
mod integer;

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, UnaryOp};

use self::float::Grid;
use super::rules::Rules;
use super::{Mode, Reason, Reliance};

/// A scalar, or the reason why it has no value.
pub type Computed = Result<Cell, Reason>;

/// One component of a value. Its type is known from the program, not stored.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// An integer extended to 64 bits according to its signedness, or the encoding of a float.
    bits: u64,
    /// For floats only, as are the next: see [`Grid`].
    bound: f32,
    step: i16,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Uninitialised,
    /// A literal, perhaps negated or converted.
    Constant,
    /// An input, or the result of an operation on integers.
    Plain,
    /// The result of an operation on floats, which an optimiser may regroup with the next.
    FloatOperation,
}

impl Cell {
    pub const UNINITIALISED: Self = Self { origin: Origin::Uninitialised, ..Self::ZERO };
    /// Zero, or false, in every type.
    pub const ZERO: Self = Self::raw(0);

    /// An unsigned integer, an address or a resource handle.
    pub const fn raw(bits: u64) -> Self {
        Self { bits, bound: 1.0, step: 0, origin: Origin::Plain }
    }

    pub fn from_bool(value: bool) -> Self {
        Self::raw(value.into())
    }

    /// Reads the low `scalar.bits()` bits as a `scalar`.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Self {
        if !scalar.is_float() {
            return Self::wrapped(scalar, bits, scalar.bits());
        }
        let cell = Self::raw(bits & low_bits(scalar.bits()));
        cell.on(Grid::of(cell.float(scalar)))
    }

    /// The low `width` bits, extended as `scalar` asks.
    pub fn wrapped(scalar: Scalar, bits: u64, width: u32) -> Self {
        let unused = 64 - width.max(1);
        Self::raw(match scalar.is_signed_integer() {
            true => ((bits << unused).cast_signed() >> unused).cast_unsigned(),
            false => bits & low_bits(width),
        })
    }

    /// The float of type `scalar` that is nearest to `value`.
    pub fn from_float(scalar: Scalar, value: f64) -> Self {
        Self::from_bits(scalar, scalar.encode_float(value))
    }

    /// A small whole number, in any type.
    pub fn small(scalar: Scalar, value: u8) -> Self {
        if scalar.is_float() {
            Self::from_float(scalar, value.into())
        } else {
            Self::raw(value.into())
        }
    }

    pub fn constant(self) -> Self {
        Self { origin: Origin::Constant, ..self }
    }

    pub fn is_initialised(self) -> bool {
        self.origin != Origin::Uninitialised
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// Whether two cells of one type have the same bits.
    pub fn is_same(self, other: Self) -> bool {
        self.bits == other.bits && self.is_initialised() == other.is_initialised()
    }

    pub fn exceeds(self, scalar: Scalar, other: Self) -> bool {
        match scalar.is_float() {
            true => self.float(scalar) > other.float(scalar),
            false => self.integer(scalar) > other.integer(scalar),
        }
    }

    /// Whether this value of type `from` is also a value of type `to`.
    pub fn is_value_of(self, from: Scalar, to: Scalar) -> bool {
        // Without its history, which could make an exact conversion count as inexact.
        let converted = Rules::new(Mode::Exact).convert(from, to, self.constant());
        converted.is_ok_and(|cell| match from.is_float() || to.is_float() {
            true => cell.approximately(to) == self.approximately(from),
            false => cell.integer(to) == self.integer(from),
        })
    }

    /// The nearest double to a value of any type.
    pub fn approximately(self, scalar: Scalar) -> f64 {
        if scalar.is_float() { self.float(scalar) } else { self.integer(scalar) as f64 }
    }

    /// A negative index becomes a huge one.
    pub fn index(self) -> usize {
        self.bits as usize
    }

    /// Zero-extended from the width of `scalar`.
    pub fn bits(self, scalar: Scalar) -> u64 {
        self.bits & low_bits(scalar.bits())
    }

    pub fn integer(self, scalar: Scalar) -> i128 {
        if scalar.is_signed_integer() { self.bits.cast_signed().into() } else { self.bits.into() }
    }

    pub fn float(self, scalar: Scalar) -> f64 {
        scalar.decode_float(self.bits)
    }
}

fn low_bits(width: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - width)
}

fn compare<T: PartialOrd>(op: BinaryOp, left: T, right: T) -> Cell {
    Cell::from_bool(match op {
        BinaryOp::Equal => left == right,
        BinaryOp::NotEqual => left != right,
        BinaryOp::Less => left < right,
        BinaryOp::LessEqual => left <= right,
        BinaryOp::Greater => left > right,
        _ => left >= right,
    })
}

impl Rules {
    pub fn unary(&mut self, op: UnaryOp, scalar: Scalar, operand: Cell) -> Computed {
        match op {
            UnaryOp::Plus => Ok(operand),
            UnaryOp::Not => {
                Ok(Cell::from_bool(!self.convert(scalar, Scalar::Bool, operand)?.is_true()))
            }
            UnaryOp::Complement => {
                self.at_any_width(scalar, Cell::from_bits(scalar, !operand.bits))
            }
            UnaryOp::Negate if scalar.is_float() => Ok(operand.negated(scalar)),
            UnaryOp::Negate => {
                let negated = integer::checked(scalar, -operand.integer(scalar))?;
                self.at_any_width(scalar, Cell { origin: operand.origin, ..negated })
            }
        }
    }

    /// Both operands have type `scalar`, except that a shift count may be any integer.
    #[inline]
    pub fn binary(&mut self, op: BinaryOp, scalar: Scalar, left: Cell, right: Cell) -> Computed {
        if scalar.is_float() {
            self.float_binary(op, scalar, left, right)
        } else if scalar.is_min_precision() {
            // The width decides how a count is masked.
            let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
            self.require(!is_shift || right.bits < 16, Reason::MinimumPrecision)?;
            let result = self.integer_binary(op, scalar, left, right)?;
            self.at_any_width(scalar, result)
        } else {
            self.integer_binary(op, scalar, left, right)
        }
    }

    #[inline]
    pub fn convert(&mut self, from: Scalar, to: Scalar, cell: Cell) -> Computed {
        let converted = self.convert_at_full_width(from, to, cell)?;
        self.at_any_width(to, converted)
    }

    /// A value of minimum precision has one meaning only if 16 bits hold it too.
    #[inline]
    fn at_any_width(&mut self, scalar: Scalar, cell: Cell) -> Computed {
        let fits = match scalar {
            Scalar::Min16Int => cell.integer(scalar).abs() <= i16::MAX.into(),
            Scalar::Min16Uint => cell.integer(scalar) <= u16::MAX.into(),
            Scalar::Min16Float => cell.is_value_of(Scalar::Float, Scalar::Half),
            _ => true,
        };
        self.require(fits, Reason::MinimumPrecision).map(|()| cell)
    }

    #[inline]
    fn convert_at_full_width(&mut self, from: Scalar, to: Scalar, cell: Cell) -> Computed {
        if from.is_float() {
            return self.convert_float(from, to, cell);
        }
        let value = cell.integer(from);
        let converted = if to == Scalar::Bool {
            Cell::from_bool(value != 0)
        } else if to.is_float() {
            let float = Cell::from_float(to, value as f64);
            self.require(float.float(to) as i128 == value, Reason::InexactFloat)?;
            float
        } else {
            let integer = Cell::from_bits(to, cell.bits);
            if to.is_signed_integer() && integer.integer(to) != value {
                self.rely_on(Reliance::SignedConversionWraps);
            }
            integer
        };
        Ok(Cell { origin: cell.origin, ..converted })
    }

    /// The bits of a value, for a buffer or a bit cast.
    pub fn bits_of(&mut self, scalar: Scalar, cell: Cell) -> Result<u64, Reason> {
        self.require(!scalar.is_min_precision(), Reason::MinimumPrecision)?;
        if scalar.is_float() {
            self.require(!cell.is_zero_of_open_sign(scalar), Reason::SignOfZero)?;
        }
        Ok(cell.bits(scalar))
    }

    /// The value of some bits, from a buffer or a bit cast.
    pub fn value_of(&mut self, scalar: Scalar, bits: u64) -> Computed {
        self.require(!scalar.is_min_precision(), Reason::MinimumPrecision)?;
        self.require(scalar != Scalar::Bool || bits <= 1, Reason::BoolRepresentation)?;
        let cell = Cell::from_bits(scalar, bits);
        if scalar.is_float() { self.ordinary(scalar, cell) } else { Ok(cell) }
    }

    /// `a * b + c`.
    pub fn multiply_add(&mut self, scalar: Scalar, a: Cell, b: Cell, c: Cell) -> Computed {
        let product = self.binary(BinaryOp::Multiply, scalar, a, b)?;
        self.binary(BinaryOp::Add, scalar, product, c)
    }

    /// What a bit-field keeps of an integer.
    pub fn cut(&mut self, scalar: Scalar, bits: u8, cell: Cell) -> Cell {
        let kept = Cell::wrapped(scalar, cell.bits, bits.into());
        if scalar.is_signed_integer() && !kept.is_same(cell) {
            self.rely_on(Reliance::SignedConversionWraps);
        }
        kept
    }
}

pub fn min(scalar: Scalar, a: Cell, b: Cell) -> Cell {
    match scalar.is_float() {
        true => a.chosen_float(scalar, b, f64::min),
        false => std::cmp::min_by_key(a, b, |cell| cell.integer(scalar)),
    }
}

pub fn max(scalar: Scalar, a: Cell, b: Cell) -> Cell {
    match scalar.is_float() {
        true => a.chosen_float(scalar, b, f64::max),
        false => std::cmp::max_by_key(a, b, |cell| cell.integer(scalar)),
    }
}

pub fn abs(scalar: Scalar, cell: Cell) -> Computed {
    match scalar.is_float() {
        true => Ok(cell.chosen_float(scalar, cell, |value, _| value.abs())),
        false => integer::checked(scalar, cell.integer(scalar).abs()),
    }
}
