//! An expression as an engineer would write it in a title: `mul(float2x1, float1x1)`, `-(x / 4u)`.

use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::{self, Expr, ExprKind};
use hlslsmith_hlsl::typed::{Checked, Type};

use super::message::code;
use super::nouns::{Nouns, PLAIN, of_type};

/// Deeper operands give way to their types until the code is this short.
const COMFORTABLE: usize = 48;
const MAX_DEPTH: usize = 6;
const INPUTS: [&str; 4] = ["x", "y", "z", "w"];
/// The buffer from which a reduced case reads its plain inputs.
const INPUT_BUFFER: &str = "In";

/// The code, and what its names stand for.
pub(super) fn sketch(expr: &Expr, checked: &Checked, nouns: &Nouns) -> (String, Vec<String>) {
    let to_depth = |depth| {
        let (inputs, named) = Default::default();
        let mut sketcher = Sketcher { checked, nouns, depth, inputs, named, shows_a_type: false };
        let mut expr = expr.clone();
        sketcher.expr(&mut expr);
        let Sketcher { mut named, shows_a_type, .. } = sketcher;
        if shows_a_type || named.iter().any(|noun| noun != PLAIN) {
            named.retain(|noun| noun != PLAIN);
        }
        (expr.to_string(), named)
    };
    let short = (2..=MAX_DEPTH).rev().map(to_depth).find(|(text, _)| text.len() <= COMFORTABLE);
    let (text, named) = short.unwrap_or_else(|| to_depth(1));
    (code(&text), named)
}

pub(super) fn operands(expr: &Expr) -> Vec<&Expr> {
    struct Operands<'a>(Vec<&'a Expr>);
    impl<'a> Visit<'a> for Operands<'a> {
        fn expr(&mut self, expr: &'a Expr) {
            self.0.push(expr);
        }

        fn ty(&mut self, _: &'a syntax::Type) {}
    }
    let mut operands = Operands(Vec::new());
    operands.walk_expr(expr);
    operands.0
}

struct Sketcher<'a> {
    checked: &'a Checked,
    nouns: &'a Nouns<'a>,
    /// How many more levels of operations are written out.
    depth: usize,
    inputs: Vec<Expr>,
    named: Vec<String>,
    shows_a_type: bool,
}

impl Sketcher<'_> {
    fn type_of(&self, expr: &Expr) -> Option<&Type> {
        self.checked.type_of(expr.node.id)
    }

    /// Whether it only brings in a value that is not known until run time.
    fn is_input(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Index { object, .. } => {
                matches!(&object.kind, ExprKind::Name(path) if path.name == INPUT_BUFFER)
            }
            ExprKind::Cast { .. } | ExprKind::Construct { .. } => {
                let is_scalar = matches!(self.type_of(expr), Some(Type::Numeric(it)) if it.shape == Shape::Scalar);
                is_scalar && matches!(operands(expr)[..], [only] if self.is_input(only))
            }
            _ => false,
        }
    }

    /// Whether it builds a vector or a matrix from scalars that are of no interest.
    fn is_filler(&self, expr: &Expr) -> bool {
        fn is_literal(expr: &Expr) -> bool {
            match (&expr.kind, &operands(expr)[..]) {
                (ExprKind::Literal(_), _) => true,
                (ExprKind::Cast { .. } | ExprKind::Unary { .. }, [only]) => is_literal(only),
                _ => false,
            }
        }
        let is_composite =
            self.type_of(expr).and_then(Type::numeric).is_some_and(|it| it.shape != Shape::Scalar);
        matches!(&expr.kind, ExprKind::Construct { arguments, .. }
            if is_composite && arguments.iter().all(|it| is_literal(it) || self.is_input(it)))
    }

    fn input(&mut self, expr: &Expr) -> Expr {
        self.named.extend(self.type_of(expr).map(|ty| of_type(ty, "")));
        let position = self.inputs.iter().position(|it| it == expr).unwrap_or_else(|| {
            self.inputs.push(expr.clone());
            self.inputs.len() - 1
        });
        Expr::name(INPUTS.get(position).map_or(format!("x{position}"), |&name| name.into()))
    }
}

impl VisitMut<'_> for Sketcher<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        let ty = self.type_of(expr).cloned();
        let is_leaf = self.nouns.is_place(expr) || matches!(expr.kind, ExprKind::Literal(_));
        if self.is_input(expr) {
            *expr = self.input(expr);
        } else if let Some(ty) =
            ty.as_ref().filter(|_| self.is_filler(expr) || self.depth == 0 && !is_leaf)
        {
            self.shows_a_type = true;
            *expr = Expr::name(ty.to_string());
        } else {
            let noun = self.nouns.place(expr);
            match (&expr.kind, &ty) {
                (ExprKind::Cast { .. }, Some(ty)) if matches!(ty.innermost(), Type::Struct(_)) => {
                    self.named.push(of_type(ty, ""));
                }
                (ExprKind::Cast { .. } | ExprKind::Literal(_), _) => self.shows_a_type = true,
                (ExprKind::Name(_), Some(ty)) if matches!(ty.innermost(), Type::Resource(_)) => {
                    *expr = Expr::name("buf");
                }
                _ => {}
            }
            let (depth, known) = (self.depth, self.named.len());
            self.depth -= usize::from(!is_leaf && depth > 0);
            self.walk_expr(expr);
            self.depth = depth;
            // A field says more than the struct that it is in.
            if let Some(noun) = noun {
                self.named.truncate(known);
                self.named.push(noun);
            }
        }
    }

    fn ty(&mut self, _: &mut syntax::Type) {}
}
