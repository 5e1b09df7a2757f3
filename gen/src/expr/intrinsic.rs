//! Calls of intrinsic functions, on every type and shape that the checker's signatures allow.

use hlslsmith_hlsl::feature::{Construct, rules};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Expr};
use hlslsmith_hlsl::typed::Intrinsic::{self, *};
use hlslsmith_hlsl::typed::Pattern;

use super::{Request, Spelling, literal_of};
use crate::generator::{Generator, require};
use crate::goal::{Goal, SMALL};
use crate::profile::Switch::{self, BitCasts, Inexact, MoreIntrinsics};

/// How the size of an intrinsic's result depends on its operands.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// It is no larger than they are.
    Keeps,
    /// The same, of an operand that should have a fraction.
    Rounds,
    /// The same, with the last two operands in order.
    Clamps,
    /// It is tiny whatever they are.
    Tests,
    /// The same, of an operand that should often be zero.
    TestsZero,
    /// It can be any integer, and they are any integers.
    Scrambles,
    /// It is a sum of products of them.
    Multiplies,
    /// It has no single right value.
    Approximates,
}

/// Weight, switch, rule and the intrinsics that share them.
const INTRINSICS: &[(u32, Option<Switch>, Rule, &[Intrinsic])] = &[
    (6, None, Rule::Keeps, &[Min, Max, Select]),
    (2, None, Rule::Keeps, &[Abs]),
    (14, None, Rule::Keeps, &[Transpose, And, Or]),
    (4, None, Rule::Clamps, &[Clamp]),
    (8, None, Rule::TestsZero, &[Any, All]),
    (5, None, Rule::Multiplies, &[Dot]),
    (3, Some(MoreIntrinsics), Rule::Multiplies, &[Mad, Lerp, Cross, Fma]),
    (2, Some(MoreIntrinsics), Rule::Rounds, &[Floor, Ceil, Trunc, Round, Frac, Saturate]),
    (3, Some(MoreIntrinsics), Rule::Tests, &[Sign, Step]),
    (4, Some(MoreIntrinsics), Rule::Tests, &[IsNan, IsInf, IsFinite]),
    (
        3,
        Some(MoreIntrinsics),
        Rule::Scrambles,
        &[CountBits, FirstBitHigh, FirstBitLow, ReverseBits],
    ),
    (6, Some(BitCasts), Rule::Scrambles, &[AsInt, AsUint, AsInt16, AsUint16]),
    (
        2,
        Some(Inexact),
        Rule::Approximates,
        &[
            Sqrt,
            Rsqrt,
            Rcp,
            Exp,
            Exp2,
            Log,
            Log2,
            Log10,
            Sin,
            Cos,
            Tan,
            Asin,
            Acos,
            Atan,
            Atan2,
            Sinh,
            Cosh,
            Tanh,
            Degrees,
            Radians,
            Fmod,
            Pow,
            Ldexp,
            SmoothStep,
            Length,
            Distance,
            Normalize,
            Reflect,
            Refract,
            FaceForward,
            Determinant,
            Dst,
            Lit,
            F16ToF32,
            F32ToF16,
        ],
    ),
];

/// A quick test that rules out most of the table.
fn may_yield(intrinsic: Intrinsic, wanted: Numeric) -> bool {
    let signature = intrinsic.signature();
    match signature.result {
        Some(Pattern::Each(scalar) | Pattern::Fixed(scalar, _)) => scalar == wanted.scalar,
        _ => signature.elements.contains(wanted.scalar),
    }
}

/// Whether every compiler applies an intrinsic on bits to the bits of this very type.
fn has_one_bit_pattern(intrinsic: Intrinsic, scalar: Scalar) -> bool {
    match (intrinsic, scalar) {
        _ if !scalar.is_integer() || scalar.is_min_precision() => false,
        // Slang extends it to 32 bits.
        (CountBits, Scalar::Int16) => false,
        _ => true,
    }
}

impl Generator<'_> {
    /// A call whose arguments are known to keep it defined.
    pub fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Numeric,
        arguments: Vec<Expr>,
    ) -> Option<Expr> {
        self.permit(Construct::Intrinsic(intrinsic), ty)?;
        if rules::is_constant_call(&arguments) {
            self.permit(Construct::ConstantCall, ty)?;
        }
        Some(Expr::call(intrinsic.to_string(), arguments))
    }

    /// The same, of an intrinsic that not every compiler has for matrices.
    pub fn elementwise(
        &mut self,
        intrinsic: Intrinsic,
        ty: Numeric,
        arguments: Vec<Expr>,
    ) -> Option<Expr> {
        require(self.takes_shape(intrinsic, ty.shape))?;
        self.call_intrinsic(intrinsic, ty, arguments)
    }

    fn takes_shape(&self, intrinsic: Intrinsic, shape: Shape) -> bool {
        let is_made_for_matrices = matches!(intrinsic, Transpose | And | Or | Determinant);
        intrinsic.signature().shapes.contains(shape)
            && (!shape.is_matrix() || is_made_for_matrices || self.is_on(Switch::MatrixIntrinsics))
    }

    pub(super) fn intrinsic(&mut self, request: Request) -> Option<Expr> {
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        for &(weight, switch, rule, intrinsics) in INTRINSICS {
            if switch.is_none_or(|switch| self.is_on(switch)) {
                let suited =
                    intrinsics.iter().filter(|&&intrinsic| may_yield(intrinsic, request.goal.ty));
                rows.extend(suited.map(|&intrinsic| (intrinsic, rule)));
                weights.resize(rows.len(), weight);
            }
        }
        self.first_success(weights, |g, row| g.intrinsic_by(rows[row].0, rows[row].1, request))
    }

    /// The overload of `intrinsic` that gives a `wanted`, named by the type of its operands.
    fn overload(&mut self, intrinsic: Intrinsic, wanted: Numeric) -> Option<Numeric> {
        let signature = intrinsic.signature();
        let result = signature.result?;
        let ty = match result {
            Pattern::Same | Pattern::Product | Pattern::Transposed => result.apply(wanted),
            Pattern::Each(_) => self.some_numeric_of(wanted.shape),
            Pattern::Element => wanted.with_shape(self.some_compound_shape()?),
            Pattern::Fixed(..) => {
                let shape = self.some_compound_shape()?;
                let ty = self.some_numeric_of(shape);
                if self.choices.percent(70) { ty.with_scalar(Scalar::Bool) } else { ty }
            }
        };
        require(result.apply(ty) == wanted && signature.elements.contains(ty.scalar))?;
        require(self.takes_shape(intrinsic, ty.shape) && self.has_type(ty))?;
        Some(ty)
    }

    fn some_compound_shape(&mut self) -> Option<Shape> {
        let compound = self.palette.shapes.iter().copied().filter(|&shape| shape != Shape::Scalar);
        self.choices.pick(&compound.collect::<Vec<_>>())
    }

    fn intrinsic_by(
        &mut self,
        intrinsic: Intrinsic,
        rule: Rule,
        Request { goal, depth }: Request,
    ) -> Option<Expr> {
        let ty = self.overload(intrinsic, goal.ty)?;
        self.permit(Construct::Intrinsic(intrinsic), ty)?;
        let same = Goal::new(ty, goal.bits);
        let own = match rule {
            Rule::Keeps if intrinsic == Abs => same.safe(),
            Rule::Keeps | Rule::Rounds | Rule::Clamps | Rule::Approximates => same,
            Rule::Tests if ty.scalar.is_unsigned_integer() => Goal::any(ty),
            Rule::Tests => Goal::new(ty, 12),
            Rule::TestsZero => Goal::new(ty, 1),
            Rule::Scrambles => {
                require(goal.is_any() && has_one_bit_pattern(intrinsic, ty.scalar))?;
                Goal::any(ty)
            }
            Rule::Multiplies if same.wraps() => same,
            Rule::Multiplies => same.at_most(same.less(2).bits / 2),
        };
        let mut arguments: Vec<Expr> = Vec::new();
        for (position, parameter) in intrinsic.signature().parameters.iter().enumerate() {
            let goal = Goal::new(parameter.apply(ty), own.bits);
            let argument = match (rule, position) {
                (Rule::Rounds, _) => self.fractional(goal, depth)?,
                (Rule::Clamps, 1) => {
                    arguments.extend(self.ordered_bounds(goal, depth)?);
                    break;
                }
                (_, 0) => {
                    let is_stored = self.sometimes(Switch::StructuredBuffers, 50);
                    let stored = is_stored.then(|| self.attempt(|g| g.stored_value(goal)));
                    stored.flatten().or_else(|| self.operand(goal, depth))?
                }
                _ => self.other_operand(goal, depth)?,
            };
            require(rule == Rule::Multiplies || !arguments.contains(&argument))?;
            arguments.push(argument);
        }
        let call = self.call_intrinsic(intrinsic, ty, arguments)?;
        // Compilers disagree on the type of these, though not on their value.
        let needs_cast = matches!(intrinsic, Sign | FirstBitHigh | FirstBitLow | CountBits);
        Some(if needs_cast { call.cast(goal.ty) } else { call })
    }

    fn ordered_bounds(&mut self, goal: Goal, depth: u32) -> Option<[Expr; 2]> {
        let small = goal.at_most(SMALL);
        let low = if goal.may_be_negative() {
            -self.number(small).abs()
        } else {
            self.choices.below(3).into()
        };
        let high = self.number(goal).abs().clamp(2, (1 << (goal.scalar().bits() - 1)) - 1);
        let [low, high] =
            [low, high].map(|bound| self.splat(literal_of(goal.scalar(), bound), goal.ty));
        if self.choices.percent(60) {
            return Some([low?, high?]);
        }
        let value = self.operand(goal, depth)?;
        Some([low?, self.call_intrinsic(Max, goal.ty, vec![value, high?])?])
    }

    /// `mul`, in whichever of its forms gives the goal's shape.
    pub(super) fn product(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(!goal.is_bool())?;
        let known = self.some_compound_shape()?;
        let inner = self.choices.one_of([known.columns(), known.rows().max(2)]);
        let matrix = |rows, columns| Shape::Matrix { rows, columns };
        let shapes = match (goal.shape(), self.choices.below(8)) {
            (Shape::Scalar, 0) => [Shape::Vector(inner); 2],
            (Shape::Scalar, _) => return None,
            (shape, 0) => self.choices.one_of([[Shape::Scalar, shape], [shape, Shape::Scalar]]),
            (Shape::Vector(length), ..4) => [Shape::Vector(inner), matrix(inner, length)],
            (Shape::Vector(length), _) => [matrix(length, inner), Shape::Vector(inner)],
            (Shape::Matrix { rows, columns }, _) => [matrix(rows, inner), matrix(inner, columns)],
        };
        let factor = if goal.wraps() { goal } else { goal.at_most(goal.less(2).bits / 2) };
        let mut arguments = Vec::new();
        for own in shapes.map(|shape| factor.with_shape(shape)) {
            require(
                self.has_type(own.ty) && (!own.shape().is_matrix() || self.is_on(Switch::Matrices)),
            )?;
            self.permit(Construct::Intrinsic(Mul), own.ty)?;
            let stored = self
                .sometimes(Switch::StructuredBuffers, 40)
                .then(|| self.attempt(|g| g.stored_value(own)));
            arguments.push(stored.flatten().or_else(|| self.operand(own, depth))?);
        }
        if rules::is_constant_call(&arguments) {
            self.permit(Construct::ConstantCall, factor.with_shape(shapes[0]).ty)?;
        }
        Some(Expr::call(Mul.to_string(), arguments))
    }

    /// A float made from bits or bits made from a float, which is never zero, huge or a NaN.
    pub(super) fn through_bits(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        let [ints, uints, floats] =
            [Scalar::Int, Scalar::Uint, Scalar::Float].map(|s| goal.ty.with_scalar(s));
        let uint = |value| (literal_of(Scalar::Uint, value), Numeric::from(Scalar::Uint));
        if goal.ty == floats && goal.bits > SMALL && !goal.shape().is_matrix() {
            // From 2 to 3.75 in quarters, of either sign.
            let bits = self.operand(Goal::any(uints), depth)?;
            let bits = self.operate(BinaryOp::BitAnd, (bits, uints), uint(0x8070_0000))?;
            let bits = self.operate(BinaryOp::BitOr, (bits, uints), uint(0x4000_0000))?;
            return self.call_intrinsic(AsFloat, uints, vec![bits]);
        }
        require(goal.is_any() && (goal.ty == ints || goal.ty == uints))?;
        let value = self.non_zero_float(floats, depth)?;
        self.elementwise(if goal.ty == ints { AsInt } else { AsUint }, floats, vec![value])
    }

    /// A float whose bits are certain, as those of a computed zero are not.
    pub fn non_zero_float(&mut self, ty: Numeric, depth: u32) -> Option<Expr> {
        let ints = Goal::new(ty, 12).with_scalar(Scalar::Int);
        let whole = self.operand(ints, depth)?;
        let whole = self.cast(whole, ints.ty, ty, Spelling::Cast)?;
        self.operate(
            BinaryOp::Add,
            (whole, ty),
            (super::float_literal(ty.scalar, 0.5), ty.scalar.into()),
        )
    }
}
