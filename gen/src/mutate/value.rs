//! New expressions of a wanted type, made of what is in scope.

use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Expr, ExprKind};
use hlslsmith_hlsl::typed::Intrinsic;

use super::editor::{Editor, pick};
use super::sites::Local;

pub const COMPARISONS: [BinaryOp; 6] = {
    use BinaryOp::*;
    [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual]
};

/// The intrinsics that any seed's shader model has, and whose results are often exact.
pub const PORTABLE: &[Intrinsic] = {
    use Intrinsic::*;
    &[
        Abs,
        Sign,
        Min,
        Max,
        Clamp,
        Mad,
        Dot,
        Mul,
        Transpose,
        Any,
        All,
        And,
        Or,
        Select,
        CountBits,
        FirstBitHigh,
        FirstBitLow,
        ReverseBits,
        AsInt,
        AsUint,
        Floor,
        Ceil,
        Trunc,
        Round,
        Frac,
        Saturate,
        Step,
        IsNan,
        IsInf,
    ]
};

impl Editor<'_, '_> {
    /// Variables come first, since a compiler cannot fold them.
    pub fn new_value(&mut self, ty: Numeric, scope: &[Local]) -> Expr {
        let exact =
            self.choices.percent(75).then(|| pick(self.choices, scope, |local| local.ty == ty));
        match exact
            .flatten()
            .or_else(|| self.choices.pick(scope).filter(|_| self.choices.percent(80)))
        {
            Some(local) => convert(local.expr(), local.ty, ty),
            None => self.constant(ty),
        }
    }

    pub fn constant(&mut self, ty: Numeric) -> Expr {
        let small = |_| Expr::count(self.choices.below(8));
        Expr::construct(ty, (0..ty.shape.components()).map(small).collect())
    }

    /// Of `bool` elements in this shape.
    pub fn condition(&mut self, shape: Shape, scope: &[Local]) -> Expr {
        let local = pick(self.choices, scope, |local| local.ty.scalar != Scalar::Bool);
        let ty = Numeric::new(local.map_or(Scalar::Int, |local| local.ty.scalar), shape);
        let left = self.new_value(ty, scope);
        let right =
            if self.choices.percent(60) { self.constant(ty) } else { self.new_value(ty, scope) };
        Expr::binary(self.choices.one_of(COMPARISONS), left, right)
    }

    /// One that takes two operands of this element type and is seldom undefined.
    pub fn arithmetic(&mut self, scalar: Scalar) -> BinaryOp {
        use BinaryOp::*;
        match scalar {
            Scalar::Bool => self.choices.one_of([BitAnd, BitOr, BitXor]),
            _ if scalar.is_float() => self.choices.one_of([Add, Subtract, Multiply]),
            _ => self.choices.one_of([
                Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, ShiftLeft,
                ShiftRight,
            ]),
        }
    }

    pub fn other_scalar(&mut self, than: Scalar) -> Option<Scalar> {
        use Scalar::*;
        let narrow = self.seed.dialect().native_16_bit;
        let scalars =
            [Bool, Int, Int, Uint, Uint, Float, Float, Int64, Uint64, Double, Int16, Uint16, Half];
        pick(self.choices, &scalars, |&scalar| scalar != than && (narrow || scalar.bits() > 16))
    }
}

/// Drops or repeats components where the shapes differ.
pub fn convert(expr: Expr, from: Numeric, to: Numeric) -> Expr {
    let truncates = from.shape.is_matrix() == to.shape.is_matrix()
        && from.shape.rows() >= to.shape.rows()
        && from.shape.columns() >= to.shape.columns();
    if from == to {
        expr
    } else if truncates || from.shape == Shape::Scalar || to.shape == Shape::Scalar {
        expr.cast(to)
    } else if matches!(expr.kind, ExprKind::Name(_)) {
        let component =
            |index| component(expr.clone(), from.shape, index % from.shape.components());
        Expr::construct(to, (0..to.shape.components()).map(component).collect())
    } else {
        expr.cast(to.scalar).cast(to)
    }
}

fn component(expr: Expr, shape: Shape, index: usize) -> Expr {
    let (index, columns) = (index as u32, u32::from(shape.columns()));
    let row = if shape.is_matrix() { expr.at(Expr::count(index / columns)) } else { expr };
    row.at(Expr::count(index % columns))
}
