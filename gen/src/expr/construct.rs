//! Constructors of vectors and matrices.

use hlslsmith_hlsl::feature::{Construct, Subject};
use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::Expr;

use super::{Request, Spelling};
use crate::generator::{Generator, require};
use crate::goal::Goal;
use crate::profile::Switch;

impl Generator<'_> {
    pub(super) fn constructor(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        require(goal.shape() != Shape::Scalar)?;
        self.permit(Construct::Constructor, goal.ty)?;
        Some(Expr::construct(goal.ty, self.parts(goal, goal.ty.into(), depth)?))
    }

    /// Scalars, vectors and matrices that together have the components of the goal, as parts of
    /// a constructor or list for a `whole`.
    pub(super) fn parts(&mut self, goal: Goal, whole: Subject, depth: u32) -> Option<Vec<Expr>> {
        let total = goal.shape().components();
        let depth = if total > 4 { 0 } else { depth };
        let (mut parts, mut filled) = (Vec::new(), 0);
        while filled < total {
            let (part, shape) = self.retry(3, |g| {
                let shape = g.part_shape(goal.shape(), total - filled, depth);
                if shape != Shape::Scalar {
                    g.permit(Construct::ConstructFrom(shape.into()), whole)?;
                }
                let own = goal.with_shape(shape);
                let part = if whole.element.is_some()
                    && depth > 0
                    && g.sometimes(Switch::ImplicitCasts, 30)
                {
                    g.converted(own, 0, Spelling::Implicit)?
                } else if parts.is_empty() {
                    g.operand(own, depth)?
                } else {
                    g.other_operand(own, depth)?
                };
                Some((part, shape))
            })?;
            parts.push(part);
            filled += shape.components();
        }
        Some(parts)
    }

    /// Unless there is `depth` to spend it is smaller than the whole, so that nesting ends.
    fn part_shape(&mut self, whole: Shape, room: usize, depth: u32) -> Shape {
        let square = Shape::Matrix { rows: 2, columns: 2 };
        let has_square = self.palette.shapes.contains(&square) && self.is_on(Switch::FlatCasts);
        let shape = match self.choices.below(10) {
            0..4 if whole == Shape::Vector(4) && depth > 0 && has_square => square,
            0..8 if whole.is_matrix() && whole.rows() > 1 => Shape::Vector(whole.columns()),
            4.. => {
                Shape::Vector(self.choices.between(2, whole.components().min(5) as u32 - 1) as u8)
            }
            _ => Shape::Scalar,
        };
        let is_smaller = shape == square || shape.components() < whole.components();
        let fits = is_smaller && (2..=room).contains(&shape.components());
        if fits && self.is_on(Switch::Vectors) { shape } else { Shape::Scalar }
    }
}
