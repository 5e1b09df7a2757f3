//! Makes an expression of an idiom. Each predicate, operator, constant, signedness and order of
//! operands is drawn anew, since a near miss is where an optimiser's pattern goes wrong.
//!
//! The result is defined for any values: arithmetic that might overflow is done unsigned.

use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::{self, *};
use hlslsmith_hlsl::syntax::{Expr, ExprKind, Literal, UnaryOp};
use hlslsmith_hlsl::typed::Intrinsic;
use rustc_hash::FxHashMap;

use super::idioms::{TESTS, VALUES};
use super::{Request, Spelling, literal_of};
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal};
use crate::profile::Switch;

/// The chances, in percent, that one node is not as the idiom has it.
const OTHER_PREDICATE: u32 = 35;
const OTHER_DETAIL: u32 = 8;

const COMPARISONS: [BinaryOp; 6] = [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual];

#[derive(Clone)]
enum Term {
    /// It takes the type of what it meets.
    Constant(i128),
    Value(Expr, Goal),
}

struct Instance<'g, 'a> {
    g: &'g mut Generator<'a>,
    width: u32,
    shape: Shape,
    depth: u32,
    /// `K`, from which other constants follow.
    count: u32,
    names: FxHashMap<String, Term>,
}

fn integer(width: u32, is_signed: bool) -> Scalar {
    match (width, is_signed) {
        (16, false) => Scalar::Uint16,
        (16, true) => Scalar::Int16,
        (32, false) => Scalar::Uint,
        (32, true) => Scalar::Int,
        (_, false) => Scalar::Uint64,
        (_, true) => Scalar::Int64,
    }
}

impl Generator<'_> {
    pub(super) fn idiom(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        // An operand stands more than once.
        require(self.function.effect.is_none() && !goal.shape().is_matrix())?;
        require(goal.is_bool() || goal.is_any() || self.choices.percent(15))?;
        let like = if goal.is_any() { goal.scalar() } else { self.some_scalar() };
        let width = if like.is_integer() { like.bits() } else { 32 };
        let idioms = if goal.is_bool() { &TESTS } else { &VALUES };
        let idiom = &idioms[self.choices.below(idioms.len() as u32) as usize];
        let most = if self.choices.percent(60) { 8 } else { width - 1 };
        let (count, shape, names) =
            (self.choices.between(1, most), goal.shape(), FxHashMap::default());
        let mut instance = Instance { g: self, width, shape, depth: depth.min(1), count, names };
        let Term::Value(expr, own) = instance.term(idiom)? else { return None };
        self.coerce(expr, own, goal, Spelling::Cast)
    }
}

impl Term {
    fn goal(&self) -> Option<Goal> {
        if let Self::Value(_, goal) = self { Some(*goal) } else { None }
    }

    fn is_signed(&self) -> bool {
        self.goal().is_some_and(|goal| goal.scalar().is_signed_integer())
    }

    /// Its size, were it signed.
    fn bits(&self) -> u32 {
        match self {
            Self::Constant(value) => i128::BITS - value.unsigned_abs().leading_zeros(),
            Self::Value(_, goal) => goal.bits,
        }
    }
}

impl Instance<'_, '_> {
    fn strays(&mut self) -> bool {
        self.g.choices.percent(OTHER_DETAIL)
    }

    fn ty(&self, width: u32, is_signed: bool) -> Numeric {
        Numeric::new(integer(width, is_signed), self.shape)
    }

    fn term(&mut self, idiom: &Expr) -> Option<Term> {
        let term = match &idiom.kind {
            ExprKind::Literal(Literal::Integer { value, .. }) => Term::Constant((*value).into()),
            ExprKind::Name(path) => self.named(&path.name)?,
            ExprKind::Unary { op, operand } => {
                self.term(operand).and_then(|it| self.unary(*op, it))?
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.term(left)?, self.term(right)?);
                self.binary(*op, left, right)?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.term(condition)?;
                let (then, otherwise) = (self.term(then)?, self.term(otherwise)?);
                self.choice(condition, [then, otherwise])?
            }
            ExprKind::Call { function, arguments } => {
                let arguments = arguments.iter().map(|it| self.term(it)).collect::<Option<_>>()?;
                self.call(&function.name, arguments)?
            }
            _ => unreachable!("no idiom has {idiom}"),
        };
        Some(match term {
            Term::Constant(value) if self.strays() => {
                Term::Constant(value + self.g.choices.one_of([-1, 1]))
            }
            term => term,
        })
    }

    fn named(&mut self, name: &str) -> Option<Term> {
        if let Some(term) = self.names.get(name) {
            return Some(term.clone());
        }
        let (width, signed) = (self.width, self.ty(self.width, true));
        let term = Term::Constant(match name {
            "C" | "D" => {
                let bits = self.g.choices.one_of([4, 8, ANY]);
                self.g.number(Goal::new(signed, bits))
            }
            "K" => self.count.into(),
            "L" if self.g.choices.percent(40) => self.count.into(),
            "L" => self.g.choices.between(1, (2 * self.count).min(width - 1)).into(),
            "W" => width.into(),
            "S" => (width - 1).into(),
            "P" => 1 << self.count,
            "M" => (1 << self.count) - 1,
            "H" => 1 << (width - 1),
            "A" => (1 << width) - 1,
            _ => {
                // Small signed operands keep signed arithmetic, of which an optimiser assumes more.
                let is_small = self.g.sometimes(Switch::Signed, 25);
                let goal = if is_small {
                    Goal::new(signed, width / 4)
                } else {
                    Goal::any(self.ty(width, false))
                };
                let value = Term::Value(self.g.operand(goal, self.depth)?, goal);
                return Some(self.names.entry(name.into()).or_insert(value).clone());
            }
        });
        self.names.insert(name.into(), term.clone());
        Some(term)
    }

    /// A constant stays a scalar.
    fn operand(&mut self, term: Term, ty: Numeric) -> Option<(Expr, Numeric)> {
        match term {
            Term::Constant(value) => Some((literal_of(ty.scalar, value), ty.scalar.into())),
            Term::Value(expr, own) => Some((self.g.cast(expr, own.ty, ty, Spelling::Cast)?, ty)),
        }
    }

    fn whole(&mut self, term: Term, ty: Numeric) -> Option<Expr> {
        let (expr, own) = self.operand(term, ty)?;
        self.g.cast(expr, own, ty, Spelling::Cast)
    }

    fn converted(&mut self, term: Term, width: u32, is_signed: bool) -> Option<Term> {
        let is_enabled = match width {
            16 => self.g.is_on(Switch::SixteenBits),
            64 => self.g.is_on(Switch::LongIntegers),
            _ => width == 32,
        };
        let ty = self.ty(width, is_signed);
        require(is_enabled)?;
        Some(Term::Value(self.whole(term, ty)?, Goal::any(ty)))
    }

    /// The type in which the terms meet.
    fn common(&self, terms: &[Term], is_signed: bool) -> Numeric {
        let widths = terms.iter().filter_map(Term::goal).map(|goal| goal.scalar().bits());
        self.ty(widths.max().unwrap_or(self.width), is_signed)
    }

    fn unary(&mut self, op: UnaryOp, term: Term) -> Option<Term> {
        let own = match term {
            Term::Constant(value) if op == UnaryOp::Negate => return Some(Term::Constant(-value)),
            Term::Constant(value) => return Some(Term::Constant(!value)),
            Term::Value(_, own) => own,
        };
        let may_overflow = op == UnaryOp::Negate && own.is_any();
        let goal = if may_overflow { Goal::any(self.ty(own.scalar().bits(), false)) } else { own };
        self.g.permit(Construct::Unary(op), goal.ty)?;
        Some(Term::Value(Expr::unary(op, self.whole(term, goal.ty)?), goal))
    }

    fn vary(&mut self, op: BinaryOp) -> BinaryOp {
        match op {
            _ if op.is_comparison() && self.g.choices.percent(OTHER_PREDICATE) => {
                self.g.choices.one_of(COMPARISONS)
            }
            _ if !self.strays() => op,
            Add | Subtract => self.g.choices.one_of([Add, Subtract, BitXor, BitOr]),
            BitAnd | BitOr | BitXor => self.g.choices.one_of([BitAnd, BitOr, BitXor, Add]),
            ShiftLeft | ShiftRight => self.g.choices.one_of([ShiftLeft, ShiftRight]),
            Divide | Remainder => self.g.choices.one_of([Divide, Remainder]),
            LogicalAnd | LogicalOr => self.g.choices.one_of([LogicalAnd, LogicalOr]),
            _ => op,
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Term, right: Term) -> Option<Term> {
        if let (&Term::Constant(left), &Term::Constant(right)) = (&left, &right) {
            return fold(op, left, right).map(Term::Constant);
        }
        let mut op = self.vary(op);
        let commutes = matches!(op, Add | Multiply | BitAnd | BitOr | BitXor | Equal | NotEqual);
        let mut terms = [left, right];
        if if commutes { self.g.choices.percent(35) } else { op.is_comparison() && self.strays() } {
            terms.reverse();
        }
        if let [Term::Value(left, own), Term::Value(right, _)] = &terms
            && own.is_bool()
        {
            op = if op.is_comparison() && op != Equal { NotEqual } else { op };
            return self.logic(op, [left.clone(), right.clone()], *own);
        }
        let sizes = terms.each_ref().map(Term::bits);
        let bits = match op {
            Add | Subtract | BitAnd | BitOr | BitXor => sizes[0].max(sizes[1]) + 1,
            Multiply => sizes[0] + sizes[1],
            Divide | ShiftRight => sizes[0],
            _ => ANY,
        };
        let width = self.common(&terms, false).scalar.bits();
        let is_small = bits < width * 2 / 3;
        let is_signed = match op {
            Add | Subtract | Multiply => is_small && terms.iter().any(Term::is_signed),
            // The least value may be divided by -1 at run time, and `%` takes nothing negative.
            Remainder => false,
            Divide if terms[1].goal().is_some() => false,
            ShiftLeft | ShiftRight => terms[0].is_signed() != self.strays(),
            _ => terms.iter().any(Term::is_signed) != self.strays(),
        };
        let ty = self.ty(width, is_signed);
        let [left, right] = terms;
        let left = self.operand(left, ty)?;
        let right = match (op, right) {
            (ShiftLeft | ShiftRight, Term::Constant(count)) => {
                self.operand(Term::Constant(count.rem_euclid(width.into())), ty)?
            }
            (Divide | Remainder, Term::Constant(divisor)) => {
                require(!matches!((divisor + 1).rem_euclid(1 << width), 0 | 1))?;
                self.operand(Term::Constant(divisor), ty)?
            }
            (Divide | Remainder, divisor) => {
                let (divisor, one) =
                    (self.operand(divisor, ty)?, self.operand(Term::Constant(1), ty)?);
                (self.g.operate(BitOr, divisor, one)?, ty)
            }
            (_, right) => self.operand(right, ty)?,
        };
        // The result of a shift has the shape of its left operand.
        let left = match op {
            ShiftLeft | ShiftRight => (self.g.cast(left.0, left.1, ty, Spelling::Cast)?, ty),
            _ => left,
        };
        let expr = self.g.operate(op, left, right)?;
        Some(match op.is_comparison() {
            true => self.test(expr),
            false if is_signed && is_small => Term::Value(expr, Goal::new(ty, bits)),
            false => Term::Value(expr, Goal::any(ty)),
        })
    }

    /// Not every compiler gives a comparison of vectors the type `boolN`.
    fn test(&self, comparison: Expr) -> Term {
        let ty = Numeric::new(Scalar::Bool, self.shape);
        let expr = if self.shape == Shape::Scalar { comparison } else { comparison.cast(ty) };
        Term::Value(expr, Goal::new(ty, 1))
    }

    fn logic(&mut self, op: BinaryOp, [left, right]: [Expr; 2], goal: Goal) -> Option<Term> {
        if op.is_comparison() {
            let compared = self.g.operate(op, (left, goal.ty), (right, goal.ty))?;
            return Some(self.test(compared));
        }
        let expr = if self.shape == Shape::Scalar && self.g.choices.percent(60) {
            self.g.operate(op, (left, goal.ty), (right, goal.ty))?
        } else {
            let intrinsic = if op == LogicalAnd { Intrinsic::And } else { Intrinsic::Or };
            self.g.call_intrinsic(intrinsic, goal.ty, vec![left, right])?
        };
        Some(Term::Value(expr, goal))
    }

    fn choice(&mut self, condition: Term, mut arms: [Term; 2]) -> Option<Term> {
        let Term::Value(condition, _) = condition else { return None };
        if self.strays() {
            arms.reverse();
        }
        let ty = self.common(&arms, arms.iter().any(Term::is_signed));
        let [then, otherwise] = arms;
        let (then, otherwise) = (self.whole(then, ty)?, self.whole(otherwise, ty)?);
        let expr = if self.shape == Shape::Scalar && self.g.choices.percent(65) {
            self.g.permit(Construct::Conditional, ty)?;
            let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
            ExprKind::Conditional { condition, then, otherwise }.into()
        } else {
            self.g.call_intrinsic(Intrinsic::Select, ty, vec![condition, then, otherwise])?
        };
        Some(Term::Value(expr, Goal::any(ty)))
    }

    fn call(&mut self, name: &str, arguments: Vec<Term>) -> Option<Term> {
        let (first, width) = (arguments[0].clone(), self.width);
        let is_signed = arguments.iter().any(Term::is_signed);
        match name {
            "s" if is_signed => Some(first),
            "s" | "u" => {
                self.converted(first, self.common(&arguments, false).scalar.bits(), name == "s")
            }
            "b" | "n" => self.converted(first, width, false),
            "w" => self.converted(first, 2 * width, is_signed),
            "h" => {
                let half = self.converted(first, width / 2, is_signed)?;
                self.converted(half, width, is_signed)
            }
            _ => {
                let intrinsic = name.parse().expect("an idiom calls only intrinsics");
                let counts = !matches!(intrinsic, Intrinsic::Min | Intrinsic::Max);
                let is_signed = !counts && is_signed != self.strays();
                let ty = self.common(&arguments, is_signed);
                let arguments =
                    arguments.into_iter().map(|it| self.whole(it, ty)).collect::<Option<_>>()?;
                let call = self.g.call_intrinsic(intrinsic, ty, arguments)?;
                // Compilers disagree on the type of a count, though not on its value.
                let word = self.ty(32, false);
                match counts {
                    true => {
                        self.converted(Term::Value(call.cast(word), Goal::any(word)), width, false)
                    }
                    false => Some(Term::Value(call, Goal::any(ty))),
                }
            }
        }
    }
}

fn fold(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    Some(match op {
        Add => left + right,
        Subtract => left - right,
        Divide => left.checked_div(right)?,
        BitXor => left ^ right,
        ShiftLeft => left.checked_mul(1 << right.rem_euclid(64))?,
        _ => return None,
    })
}
