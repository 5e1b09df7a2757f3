//! Makes types smaller throughout a program, and mends the constructors, indices and swizzles.

use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use super::edit::{Change, Draft};
use super::plain::Source;
use super::specimen::Specimen;
use super::{frame, nodes};

const LETTERS: [char; 4] = ['x', 'y', 'z', 'w'];

/// What is kept of each type is its leading part.
#[derive(Clone, Copy)]
pub(super) struct Narrowing<'a> {
    specimen: &'a Specimen,
    pub shape: fn(Shape) -> Shape,
    /// At 1, each array becomes its first element.
    pub max_length: u32,
    pub dropped_field: Option<NodeId>,
}

impl<'a> Narrowing<'a> {
    /// One that changes nothing.
    pub fn of(specimen: &'a Specimen) -> Self {
        Self { specimen, shape: |shape| shape, max_length: u32::MAX, dropped_field: None }
    }

    /// `None` if it changes nothing.
    pub fn apply(mut self) -> Option<Draft> {
        let mut draft = self.specimen.draft();
        self.program(&mut draft.program);
        draft.apply(&self.dropped_field.map(Change::Remove));
        (draft.program != self.specimen.program).then_some(draft)
    }

    /// Whether each component of a type is kept.
    fn kept(&self, ty: &typed::Type) -> Vec<bool> {
        let part = |ty, stays: bool| self.kept(ty).into_iter().map(move |kept| kept && stays);
        match ty {
            typed::Type::Numeric(numeric) => {
                let (old, new) = (numeric.shape, (self.shape)(numeric.shape));
                let stays =
                    |at| at / old.columns() < new.rows() && at % old.columns() < new.columns();
                (0..old.rows() * old.columns()).map(stays).collect()
            }
            typed::Type::Array(array) => (0..array.length.unwrap_or(0))
                .flat_map(|index| part(&array.element, index < self.max_length))
                .collect(),
            typed::Type::Struct(structure) => (structure.fields.iter())
                .flat_map(|field| part(&field.ty, Some(field.declaration) != self.dropped_field))
                .collect(),
            other => vec![true; other.components()],
        }
    }

    /// The number of components that a type comes to have.
    fn size(&self, ty: &typed::Type) -> usize {
        match ty {
            typed::Type::Numeric(numeric) => (self.shape)(numeric.shape).components(),
            typed::Type::Array(array) => {
                array.length.unwrap_or(0).min(self.max_length) as usize * self.size(&array.element)
            }
            typed::Type::Struct(structure) => (structure.fields.iter())
                .filter(|field| Some(field.declaration) != self.dropped_field)
                .map(|field| self.size(&field.ty))
                .sum(),
            other => other.components(),
        }
    }

    /// Mends the arguments of a constructor, or the elements of a list, of type `ty`.
    fn refill(&self, ty: &typed::Type, parts: &mut Vec<Expr>) {
        let kept = self.kept(ty);
        let (mut offset, mut room) = (0, self.size(ty));
        if room == kept.len() && parts.len() == room {
            return;
        }
        let mut leaves = Vec::new();
        flatten(std::mem::take(parts), &mut leaves);
        for leaf in leaves {
            let own = self.specimen.type_of(leaf.node);
            let (old, new) = own.map_or((1, 1), |ty| (ty.components(), self.size(ty)));
            let is_wanted = kept.iter().skip(offset).take(old).any(|&kept| kept);
            offset += old;
            if is_wanted && new <= room {
                room -= new;
                parts.push(leaf);
            }
        }
        let element = ty.innermost().numeric().map_or(self.specimen.frame.word(), |it| it.scalar);
        let filler = |value| self.specimen.plain(&element.into(), &[value], Source::Inputs);
        parts.extend((1..=room as i64).filter_map(filler));
    }

    /// The new form of `object[index]`, if it needs one.
    fn index(&self, object: &Expr, index: &Expr) -> Option<Expr> {
        let length = match self.specimen.type_of(object.node)? {
            typed::Type::Array(_) if self.max_length == 1 => return Some(object.clone()),
            typed::Type::Array(_) => self.max_length,
            typed::Type::Numeric(numeric) => match (numeric.shape, (self.shape)(numeric.shape)) {
                (Shape::Matrix { .. }, Shape::Matrix { rows: length, .. })
                | (Shape::Vector(_), Shape::Vector(length)) => length.into(),
                _ => return Some(object.clone()),
            },
            _ => return None,
        };
        let last = length - 1;
        let index = match (nodes::integer(index), self.specimen.fixed_index(index)) {
            (Some(index), _) => Expr::count(index.min(last)),
            (None, Some(index)) if index > last => frame::input(last),
            _ => return None,
        };
        Some(object.clone().at(index))
    }

    /// The new form of `object.name`, if that is a swizzle.
    fn swizzle(&self, object: &Expr, name: &str) -> Option<Expr> {
        let old = self.specimen.numeric(object.node)?.shape;
        let new = (self.shape)(old);
        let mut picks = picks(name);
        let length = (self.shape)(Shape::Vector(picks.len() as u8)).components().min(picks.len());
        if new == old && length == picks.len() {
            return None;
        }
        picks.truncate(length);
        let spell = |&(row, column): &(u8, u8)| match (row % new.rows(), column % new.columns()) {
            (row, column) if new.is_matrix() => format!("_m{row}{column}"),
            (_, column) => LETTERS[usize::from(column)].into(),
        };
        let is_whole = new == Shape::Scalar && length == 1;
        let name: String = picks.iter().map(spell).collect();
        Some(if is_whole { object.clone() } else { object.clone().member(name) })
    }
}

/// The row and column of each component of a swizzle that the checker has accepted.
fn picks(swizzle: &str) -> Vec<(u8, u8)> {
    if !swizzle.starts_with('_') {
        let column = |letter| "xyzwrgba".find(letter).unwrap_or(0) as u8 % 4;
        return swizzle.chars().map(|letter| (0, column(letter))).collect();
    }
    let pick = |part: &str| match *part.as_bytes() {
        [b'm', row, column] => Some((row - b'0', column - b'0')),
        [row, column] => Some((row - b'1', column - b'1')),
        _ => None,
    };
    swizzle.split('_').filter_map(pick).collect()
}

pub(super) fn flatten(elements: Vec<Expr>, leaves: &mut Vec<Expr>) {
    for element in elements {
        match element.kind {
            ExprKind::List(inner) => flatten(inner, leaves),
            _ => leaves.push(element),
        }
    }
}

impl VisitMut<'_> for Narrowing<'_> {
    /// The elements of buffers stay as they are, as their data does.
    fn path(&mut self, _: &mut Path) {}

    fn ty(&mut self, ty: &mut Type) {
        self.walk_ty(ty);
        match ty {
            Type::Numeric(numeric) => numeric.shape = (self.shape)(numeric.shape),
            Type::Array { element, .. } if self.max_length == 1 => *ty = (**element).clone(),
            Type::Array { length: Some(length), .. }
                if nodes::integer(length).is_some_and(|length| length > self.max_length) =>
            {
                **length = Expr::count(self.max_length);
            }
            _ => {}
        }
    }

    fn variable(&mut self, variable: &mut Variable) {
        self.walk_variable(variable);
        if let Some(Expr { kind: ExprKind::List(elements), .. }) = &mut variable.initializer
            && let Some(ty) = self.specimen.type_of(variable.node)
        {
            self.refill(ty, elements);
            // A scalar in braces is a construct of its own.
            if let Type::Numeric(numeric) = variable.ty
                && ty.numeric() != Some(numeric)
            {
                variable.initializer = Some(Expr::construct(numeric, std::mem::take(elements)));
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        self.walk_expr(expr);
        let replacement = match (&mut expr.kind, self.specimen.type_of(expr.node)) {
            (ExprKind::Construct { arguments, .. }, Some(ty)) => {
                self.refill(ty, arguments);
                None
            }
            (ExprKind::Index { object, index }, _) => self.index(object, index),
            (ExprKind::Member { object, name }, _) => self.swizzle(object, name),
            _ => None,
        };
        // The node stays, since its parent looks up its old type.
        if let Some(replacement) = replacement {
            expr.kind = replacement.kind;
        }
    }
}
