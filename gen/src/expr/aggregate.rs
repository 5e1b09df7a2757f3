//! Values of any type, arrays, structs and enums among them.

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Access, Construct, Subject, rules};
use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::{Expr, ExprKind, Path};
use hlslsmith_hlsl::typed::{EnumType, Type};

use super::literal_of;
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal};
use crate::helper::Returned;
use crate::profile::Switch;
use crate::types::{ENUMERATORS, is_aggregate, scalars};
use crate::variables::{Binding, Residence};

/// Whether each leading component of a variable can be cast to that of a `to` of size `bits`.
fn flattens_to(from: &Binding, to: &Type, bits: u32) -> bool {
    let mut pairs = scalars(&from.ty).into_iter().zip(scalars(to));
    from.ty.components() >= to.components()
        && pairs.all(|(own, wanted)| Goal::new(own, from.bits).casts_to(Goal::new(wanted, bits)))
}

impl Generator<'_> {
    /// What can be assigned to a `ty` of size `bits`, or passed as one.
    pub fn value(&mut self, ty: &Type, bits: u32, depth: u32) -> Option<Expr> {
        match ty {
            Type::Numeric(numeric) => self.assignable(Goal::new(*numeric, bits), depth),
            Type::Enum(enumeration) => self.enumerator(ty, enumeration),
            _ => {
                let casts = u32::from(self.is_on(Switch::FlatCasts));
                let may_be_result = matches!(ty, Type::Struct(_)) || self.is_on(Switch::Copies);
                let calls = u32::from(self.is_on(Switch::Helpers) && may_be_result);
                self.first_success(vec![4, 4 * casts, 3 * calls, casts], |g, way| match way {
                    0 => g.copy(ty, bits),
                    1 => g.flat_cast(ty, bits),
                    2 => g.pure_call(Returned { ty: ty.clone(), bits }),
                    _ => {
                        let element = g.below(4, 0)?;
                        g.recast(element, &Scalar::Uint.into(), ty)
                    }
                })
            }
        }
    }

    /// The same, where a list may stand too.
    pub fn initialiser(&mut self, ty: &Type, bits: u32, depth: u32) -> Option<Expr> {
        let is_compound = ty.numeric().is_none_or(|numeric| numeric.shape != Shape::Scalar);
        let list_chance = if is_aggregate(ty) { 60 } else { 8 };
        if is_compound && self.choices.percent(list_chance) {
            return self.list(ty, bits);
        }
        self.attempt(|g| g.value(ty, bits, depth))
            .or_else(|| self.list(ty, bits).filter(|_| is_compound))
    }

    /// An initialiser of literals alone, which is sometimes all zeros.
    pub fn constant_initialiser(&mut self, ty: &Type, bits: u32) -> Option<Expr> {
        if self.choices.percent(if is_aggregate(ty) { 45 } else { 15 }) {
            return self.zeros(ty);
        }
        let was_folding = std::mem::replace(&mut self.function.is_folding, true);
        let initialiser = match ty {
            Type::Numeric(numeric) => self.literal(Goal::new(*numeric, bits))?,
            Type::Enum(_) => return None,
            _ => self.list(ty, bits)?,
        };
        self.function.is_folding = was_folding;
        Some(initialiser)
    }

    pub fn zeros(&mut self, ty: &Type) -> Option<Expr> {
        if matches!(ty, Type::Array(_)) && self.choices.percent(50) {
            self.permit(Construct::InitialiserList, ty)?;
            let zeros = scalars(ty).into_iter().map(|scalar| literal_of(scalar, 0));
            return Some(ExprKind::List(zeros.collect()).into());
        }
        self.recast(literal_of(Scalar::Int, 0), &Scalar::Int.into(), ty)
    }

    fn list(&mut self, ty: &Type, bits: u32) -> Option<Expr> {
        self.permit(Construct::InitialiserList, ty)?;
        let is_nested = self.choices.percent(60);
        Some(ExprKind::List(self.items(ty, bits, ty.into(), is_nested)?).into())
    }

    fn items(
        &mut self,
        ty: &Type,
        bits: u32,
        whole: Subject,
        is_nested: bool,
    ) -> Option<Vec<Expr>> {
        let members: Vec<&Type> = match ty {
            Type::Array(array) => vec![&array.element; array.length? as usize],
            Type::Struct(structure) => structure.fields.iter().map(|field| &field.ty).collect(),
            _ => return self.parts(Goal::new(ty.numeric()?, bits), whole, 0),
        };
        let mut items = Vec::new();
        for member in members {
            match self.items(member, bits, whole, is_nested)? {
                inner if is_nested && inner.len() > 1 => items.push(ExprKind::List(inner).into()),
                inner => items.extend(inner),
            }
        }
        Some(items)
    }

    fn copy(&mut self, ty: &Type, bits: u32) -> Option<Expr> {
        let fits = |from: &Binding| from.bits <= bits || bits == ANY;
        Some(self.place_of(ty, Access::Read, fits)?.expr)
    }

    /// A cast, component by component, from or to an array or a struct.
    pub fn flat_cast(&mut self, ty: &Type, bits: u32) -> Option<Expr> {
        require(!self.function.is_folding)?;
        let variable = self.some_variable(Access::Read, |_, from| {
            let is_flat = is_aggregate(&from.ty) || is_aggregate(ty) && from.ty.components() > 1;
            // DXC has no cast from a `ConstantBuffer<T>`, which is not a `T`.
            let is_value = from.residence != Residence::Buffer(ResourceKind::ConstantBuffer);
            u32::from(is_flat && is_value && from.ty != *ty && flattens_to(from, ty, bits))
        })?;
        let place = self.root(variable, Access::Read)?;
        self.recast(place.expr, &place.ty, ty)
    }

    fn recast(&mut self, expr: Expr, from: &Type, to: &Type) -> Option<Expr> {
        self.permit_all(rules::conversion(&expr, from.into(), to.into(), true), to.into())?;
        Some(expr.cast(self.spell(to)))
    }

    fn enumerator(&mut self, ty: &Type, enumeration: &EnumType) -> Option<Expr> {
        if self.choices.percent(50) {
            let value = self.below(ENUMERATORS, 1)?;
            return self.recast(value, &Scalar::Uint.into(), ty);
        }
        self.permit(Construct::Conditional, ty)?;
        let first = self.choices.below(ENUMERATORS - 1);
        let [then, otherwise] =
            [first, self.choices.between(first + 1, ENUMERATORS - 1)].map(|value| {
                let scopes = Vec::from_iter(enumeration.scoped.then(|| enumeration.name.clone()));
                let path = Path { scopes, ..Path::new(format!("{}_{value}", enumeration.name)) };
                Box::new(ExprKind::Name(path).into())
            });
        Some(
            ExprKind::Conditional { condition: Box::new(self.condition(1)?), then, otherwise }
                .into(),
        )
    }
}
