//! Components, swizzles, rows and elements of vectors and matrices.

use hlslsmith_hlsl::feature::{Access, Part};
use hlslsmith_hlsl::numeric::{Numeric, Shape};
use hlslsmith_hlsl::syntax::Expr;

use crate::generator::{Generator, require};
use crate::profile::Switch;

impl Generator<'_> {
    /// An index below `length`, and whether it is known only at run time.
    pub fn index(&mut self, length: u32, access: Access) -> Option<(Expr, bool)> {
        let switch =
            if access == Access::Read { Switch::RunTimeReads } else { Switch::RunTimeWrites };
        if self.function.is_folding || self.function.is_indexing || !self.sometimes(switch, 50) {
            return Some((Expr::count(self.choices.below(length)), false));
        }
        if let Some(counter) = self.counter_below(length).filter(|_| self.choices.percent(75)) {
            return Some((counter, true));
        }
        self.function.is_indexing = true;
        let index = self.below(length, 0)?;
        self.function.is_indexing = false;
        Some((index, true))
    }

    /// A shape that a part of a `whole` can have.
    pub fn some_part_shape(&mut self, whole: Shape) -> Shape {
        let longest = whole.components().min(4) as u32;
        match self.choices.below(10) {
            0..3 if whole.is_matrix() => Shape::Vector(whole.columns()),
            3..6 if longest > 1 => Shape::Vector(self.choices.between(2, longest) as u8),
            _ => Shape::Scalar,
        }
    }

    /// A scalar or vector made of components of `object`.
    pub fn part(
        &mut self,
        object: Expr,
        whole: Numeric,
        shape: Shape,
        access: Access,
    ) -> Option<Expr> {
        let is_scalar = shape == Shape::Scalar;
        let (is_matrix, is_row) =
            (whole.shape.is_matrix(), shape == Shape::Vector(whole.shape.columns()));
        // A swizzle of one component is a scalar, never a vector of one.
        let swizzles = is_scalar || matches!(shape, Shape::Vector(2..));
        let by_name = swizzles && (!is_matrix || self.is_on(Switch::MatrixSwizzles));
        let ways = [
            (if is_scalar { Part::Component } else { Part::Swizzle }, 3 * u32::from(by_name)),
            (Part::Index, if is_matrix { 9 * u32::from(is_row) } else { 2 * u32::from(is_scalar) }),
            (Part::Element, 5 * u32::from(is_matrix && is_scalar)),
            (Part::RowSwizzle, 2 * u32::from(is_matrix && swizzles)),
        ];
        require(whole.shape != Shape::Scalar)?;
        self.first_success(ways.map(|(_, weight)| weight).into(), |g, way| {
            let (part, object) = (ways[way].0, object.clone());
            let (rows, columns) = (whole.shape.rows().into(), whole.shape.columns().into());
            let (expr, run_time) = match part {
                Part::Index => {
                    let (index, run_time) =
                        g.index(if is_matrix { rows } else { columns }, access)?;
                    (object.at(index), run_time)
                }
                Part::Element => {
                    let (row, column) = (g.index(rows, access)?, g.index(columns, access)?);
                    (object.at(row.0).at(column.0), row.1 || column.1)
                }
                Part::RowSwizzle => {
                    let (row, run_time) = g.index(rows, access)?;
                    let name = g.swizzle(Shape::Vector(columns as u8), shape, access)?;
                    (object.at(row).member(name), run_time)
                }
                _ => (object.member(g.swizzle(whole.shape, shape, access)?), false),
            };
            g.permit(access.to_part(part.at_run_time_if(run_time)), whole)?;
            Some(expr)
        })
    }

    /// A swizzle that is written repeats no component.
    fn swizzle(&mut self, whole: Shape, part: Shape, access: Access) -> Option<String> {
        let mut components: Vec<usize> = (0..whole.components()).collect();
        if access == Access::Read
            && (part.components() > components.len() || self.choices.percent(25))
        {
            components = components.repeat(part.components());
        }
        self.choices.shuffle(&mut components);
        let is_unusual = self.choices.percent(20);
        let chosen = components.get(..part.components())?;
        Some(chosen.iter().map(|&component| component_name(whole, component, is_unusual)).collect())
    }
}

/// `x` or `_m00`, or if `is_unusual` `r` or `_11`.
pub fn component_name(whole: Shape, component: usize, is_unusual: bool) -> String {
    let columns = usize::from(whole.columns());
    let (row, column) = (component / columns, component % columns);
    match (whole.is_matrix(), is_unusual) {
        (true, false) => format!("_m{row}{column}"),
        (true, true) => format!("_{}{}", row + 1, column + 1),
        (false, false) => "xyzw"[column..=column].into(),
        (false, true) => "rgba"[column..=column].into(),
    }
}
