//! Which constructs a piece of syntax counts as. The generator asks before it builds the piece and
//! [`features`](super::features) afterwards, so the two cannot drift apart.

pub use super::control::traits;
use super::{Construct, Context, Enclosure, ShapeClass, Subject};
use crate::syntax::visit::Visit;
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Literal, Modifier, TemplateArgument, Type, Variable,
};

/// A statement that holds others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    If,
    Switch,
    Loop,
}

/// The regions around a point in a function, outermost first.
#[derive(Clone, Debug, Default)]
pub struct Nesting(pub Vec<Region>);

impl Nesting {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn context(&self) -> Context {
        self.context_since(0)
    }

    fn context_since(&self, depth: usize) -> Context {
        match self.0.get(depth..).unwrap_or_default() {
            [] => Context::Straight,
            regions if regions.contains(&Region::Loop) => Context::Loop,
            _ => Context::Branch,
        }
    }

    pub fn enclosure(&self) -> Enclosure {
        let count = |wanted| self.0.iter().filter(|&&region| region == wanted).count();
        let innermost = self.0.iter().rfind(|&&region| region != Region::If);
        match (innermost, count(Region::Loop), count(Region::Switch)) {
            (None, ..) => Enclosure::Branch,
            (_, 0, _) => Enclosure::Switch,
            (Some(Region::Switch), ..) => Enclosure::SwitchInLoop,
            (_, 1, 0) => Enclosure::Loop,
            (_, 1, _) => Enclosure::LoopInSwitch,
            _ => Enclosure::NestedLoop,
        }
    }

    /// What writing here does to a local that was declared at `depth`.
    pub fn flow_since(&self, depth: usize) -> Option<Construct> {
        match self.context_since(depth) {
            Context::Straight => None,
            Context::Branch => Some(Construct::Merged),
            Context::Loop => Some(Construct::Carried),
        }
    }
}

/// What `operand` undergoes on its way between two different types. The subject is `to`.
pub fn conversion(operand: &Expr, from: Subject, to: Subject, reshaped: bool) -> Vec<Construct> {
    let mut constructs = Vec::new();
    if let (Some(source), Some(target)) = (from.element, to.element)
        && source != target
    {
        constructs.push(Construct::ConvertFrom(source));
        if matches!(operand.kind, ExprKind::Binary { op, .. } if op.is_comparison()) {
            constructs.push(Construct::ComparisonAsNumber);
        }
    }
    if reshaped {
        let is_splat = from.shape == ShapeClass::Scalar && to.shape != ShapeClass::Enum;
        constructs.push(if is_splat {
            Construct::Splat
        } else {
            Construct::ReshapeFrom(from.shape)
        });
    }
    constructs
}

/// A binary operator or compound assignment, and its subject.
pub fn operator(
    op: BinaryOp,
    assigns: bool,
    left: Subject,
    right: Subject,
) -> (Construct, Subject) {
    let is_scalar =
        |operand: Subject| matches!(operand.shape, ShapeClass::Scalar | ShapeClass::Enum);
    let construct = match (assigns, is_scalar(left) == is_scalar(right)) {
        (false, true) => Construct::Binary(op),
        (false, false) => Construct::BinaryWithScalar(op),
        (true, true) => Construct::Compound(op),
        (true, false) => Construct::CompoundWithScalar(op),
    };
    (construct, if is_scalar(left) && !is_scalar(right) { right } else { left })
}

/// What the declaration of a local, or of a global that is no uniform, counts as.
pub fn declaration(variable: &Variable, subject: Subject, is_local: bool) -> Vec<Construct> {
    let storage = match (is_local, variable.has(Modifier::Static), variable.has(Modifier::Const)) {
        _ if variable.has(Modifier::Groupshared) => return vec![Construct::Groupshared],
        (true, false, false) => Construct::Local,
        (true, false, true) => Construct::ConstLocal,
        (true, true, false) => Construct::StaticLocal,
        (true, true, true) => Construct::StaticConstLocal,
        (false, _, false) => Construct::StaticGlobal,
        (false, _, true) => Construct::StaticConstGlobal,
    };
    let initialiser = match variable.initializer.as_ref().map(Operands::of) {
        None => Some(Construct::Uninitialised),
        Some(operands) if operands.variable || subject.shape == ShapeClass::Scalar => None,
        Some(Operands { non_zero: false, .. }) => Some(Construct::ZeroInitialiser),
        Some(_) => Some(Construct::ConstantInitialiser),
    };
    let precise = variable.has(Modifier::Precise).then_some(Construct::Precise);
    [Some(storage), initialiser, orientation(variable), precise].into_iter().flatten().collect()
}

pub fn orientation(variable: &Variable) -> Option<Construct> {
    variable.modifiers.iter().find_map(oriented_by)
}

/// Of the element of a resource, or of an array of resources.
pub fn element_orientation(resource: &Type) -> Option<Construct> {
    match resource {
        Type::Array { element, .. } => element_orientation(element),
        Type::Named(path) => match path.arguments.first()? {
            TemplateArgument::Oriented(modifier, _) => oriented_by(modifier),
            _ => None,
        },
        _ => None,
    }
}

fn oriented_by(modifier: &Modifier) -> Option<Construct> {
    match modifier {
        Modifier::RowMajor => Some(Construct::RowMajor),
        Modifier::ColumnMajor => Some(Construct::ColumnMajor),
        _ => None,
    }
}

pub fn is_constant_call(arguments: &[Expr]) -> bool {
    !arguments.is_empty() && arguments.iter().all(is_constant)
}

/// Whether an expression is made of literals alone.
pub fn is_constant(expr: &Expr) -> bool {
    !Operands::of(expr).variable
}

/// What the leaves of an expression include.
#[derive(Default)]
struct Operands {
    variable: bool,
    non_zero: bool,
}

impl Operands {
    fn of(expr: &Expr) -> Self {
        let mut operands = Self::default();
        operands.expr(expr);
        operands
    }
}

impl Visit<'_> for Operands {
    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Name(_) => self.variable = true,
            ExprKind::Call { arguments, .. } if arguments.is_empty() => self.variable = true,
            ExprKind::Literal(
                Literal::Bool(false)
                | Literal::Integer { value: 0, .. }
                | Literal::Float { bits: 0, .. },
            ) => {}
            ExprKind::Literal(_) => self.non_zero = true,
            _ if self.variable => {}
            _ => self.walk_expr(expr),
        }
    }
}
