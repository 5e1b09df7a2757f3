//! Which overload a call means. clang ranks the candidates as C++ does, and DXC gives each a score,
//! so a call has a meaning only if both ways lead to one function.

use super::convert::{Distance, common_scalar, distance};
use crate::numeric::{Numeric, Scalar, Shape};
use crate::typed::{Direction, FunctionId, Parameter, Type};

/// An argument, as far as it bears on the choice.
#[derive(Clone)]
pub struct Given {
    pub ty: Type,
    /// Made only of unsuffixed literals, which in DXC before HLSL 202x fit any width.
    pub is_untyped: bool,
}

pub struct Candidate {
    pub function: FunctionId,
    is_template: bool,
    distances: Vec<Distance>,
    is_viable_in_clang: bool,
    /// `None` where we cannot tell how it ranks.
    score: Option<Score>,
}

/// DXC counts the arguments that need each kind of conversion, the dearest kind first.
type Score = [usize; 8];

impl Candidate {
    /// `None` if some argument cannot be converted.
    pub fn new(
        function: FunctionId,
        is_template: bool,
        parameters: &[Parameter],
        arguments: &[Given],
    ) -> Option<Self> {
        let pairs = || parameters.iter().zip(arguments);
        let distances =
            pairs().map(|(to, from)| distance(&from.ty, &to.ty)).collect::<Option<_>>()?;
        let ways = pairs().flat_map(|(to, from)| {
            let back = (to.direction != Direction::In).then(|| needs(&to.ty, false, &from.ty));
            [Some(needs(&from.ty, from.is_untyped, &to.ty)), back].into_iter().flatten()
        });
        let score = ways.into_iter().try_fold(Score::default(), |sum, needs| {
            needs.map(|needs| std::array::from_fn(|kind| sum[kind] + usize::from(needs[kind])))
        });
        let is_viable_in_clang = pairs().all(|(to, from)| clang_reshapes(&from.ty, &to.ty));
        Some(Self { function, is_template, distances, is_viable_in_clang, score })
    }

    pub fn is_exact(&self) -> bool {
        self.distances.iter().all(|&distance| distance == Distance::EXACT)
    }

    /// No argument fits worse, and one fits better or only the other is a template.
    fn beats_in_clang(&self, other: &Self) -> bool {
        self.distances.iter().zip(&other.distances).all(|(mine, theirs)| mine <= theirs)
            && (self.distances != other.distances || (other.is_template && !self.is_template))
    }

    fn beats_in_dxc(&self, other: &Self) -> bool {
        self.score.zip(other.score).is_some_and(|(mine, theirs)| mine < theirs)
    }
}

/// The place of the candidate that both compilers prefer to every other.
pub fn agreed(candidates: &[Candidate]) -> Option<usize> {
    let beats_all = |one: &Candidate| {
        let mut others = candidates.iter().filter(|other| other.function != one.function);
        one.is_viable_in_clang
            && others.all(|other| one.beats_in_clang(other) && one.beats_in_dxc(other))
    };
    candidates.iter().position(beats_all)
}

/// It splats only scalars, and turns no vector into a matrix or back.
fn clang_reshapes(from: &Type, to: &Type) -> bool {
    let (Some(Numeric { shape: from, .. }), Some(Numeric { shape: to, .. })) =
        (from.numeric(), to.numeric())
    else {
        return true;
    };
    [from, to].contains(&Shape::Scalar)
        || from.is_matrix() == to.is_matrix() && from.components() >= to.components()
}

/// Which of the kinds in a [`Score`] a conversion needs. DXC goes by way of the type in which it
/// would combine the two, and counts each half.
fn needs(from: &Type, is_untyped: bool, to: &Type) -> Option<[bool; 8]> {
    if from == to && !is_untyped {
        return Some([false; 8]);
    }
    let (Some(source), Type::Numeric(target)) = (from.numeric(), to) else {
        // To a base. DXC compares only the structs' own fields.
        let differs = own_components(from) != own_components(to);
        return differs.then_some([true, false, false, false, false, false, false, false]);
    };
    let (Numeric { scalar: a, .. }, Numeric { scalar: b, .. }) = (source, *target);
    // clang ranks this as a promotion in some shapes and not in others.
    if b == Scalar::Bool && a.bits() == 16 {
        return None;
    }
    let is_enum = matches!(from, Type::Enum(_));
    let adapts = (is_untyped || is_enum) && b != Scalar::Bool && (b.is_float() || !a.is_float());
    let common = match (a, b) {
        _ if adapts => b,
        _ if a.is_unsigned_integer() && b.is_signed_integer() => unsigned(common_scalar(a, b)),
        _ if a.is_signed_integer() && b.is_unsigned_integer() => unsigned(common_scalar(a, b)),
        _ if is_enum && b == Scalar::Bool => Scalar::Int,
        _ => common_scalar(a, b),
    };
    let first = match () {
        _ if is_enum => Step::Cast,
        _ if is_untyped && a.is_float() == common.is_float() => Step::None,
        _ => Step::between(a, common),
    };
    let second = Step::between(common, b);
    let (have, want) = (source.shape.components(), target.shape.components());
    Some([
        want < have,
        first == Step::Cast,
        second == Step::Cast,
        first == Step::Sign,
        second == Step::Sign,
        first == Step::Promotion,
        second == Step::Promotion,
        want > have,
    ])
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    None,
    Promotion,
    Sign,
    Cast,
}

impl Step {
    fn between(from: Scalar, to: Scalar) -> Self {
        let are_integers = from.is_integer() && to.is_integer();
        match (from, to) {
            _ if from == to => Self::None,
            (Scalar::Min16Int, Scalar::Int | Scalar::Int64)
            | (Scalar::Min16Uint, Scalar::Uint | Scalar::Uint64)
            | (Scalar::Min16Float, Scalar::Float | Scalar::Double) => Self::Promotion,
            _ if from.is_min_precision() || to.is_min_precision() => Self::Cast,
            _ if (are_integers || from.is_float() && to.is_float()) && from.bits() < to.bits() => {
                Self::Promotion
            }
            _ if are_integers && from.bits() == to.bits() => Self::Sign,
            _ => Self::Cast,
        }
    }
}

fn unsigned(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Int16 => Scalar::Uint16,
        Scalar::Int => Scalar::Uint,
        Scalar::Int64 => Scalar::Uint64,
        Scalar::Min16Int => Scalar::Min16Uint,
        _ => scalar,
    }
}

fn own_components(ty: &Type) -> usize {
    let Type::Struct(structure) = ty else { return 1 };
    structure.fields.iter().filter(|it| !it.is_base).map(|it| it.ty.components()).sum()
}
