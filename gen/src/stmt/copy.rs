//! Copies among aggregates and their parts, which an optimiser splits, forwards or drops.

use hlslsmith_hlsl::feature::{Access, Construct};
use hlslsmith_hlsl::syntax::{Block, Expr};
use hlslsmith_hlsl::typed::Type;

use crate::generator::{Generator, require};
use crate::goal::ANY;
use crate::types::{is_aggregate, named_fields};
use crate::variables::{Binding, Place};

/// A type, and those of its parts that are no scalars.
fn composites(ty: &Type) -> Vec<Type> {
    let parts = match ty {
        Type::Array(array) => composites(&array.element),
        Type::Struct(it) => {
            named_fields(it).iter().flat_map(|field| composites(&field.ty)).collect()
        }
        _ => Vec::new(),
    };
    (is_aggregate(ty) || ty.components() > 1).then(|| ty.clone()).into_iter().chain(parts).collect()
}

fn copy_weight(_: usize, binding: &Binding) -> u32 {
    if is_aggregate(&binding.ty) { 6 } else { u32::from(binding.ty.components() > 1) }
}

impl Generator<'_> {
    fn composite_place(&mut self, access: Access) -> Option<Place> {
        let variable = self.some_variable(access, copy_weight)?;
        let wanted = self.choices.pick(&composites(&self.variables[variable].ty))?;
        let place = self.descend(variable, access, |ty| *ty == wanted)?;
        let is_storable =
            access == Access::Read || !self.holds_floats_in_buffer(variable, wanted.clone());
        (place.ty == wanted && is_storable).then_some(place)
    }

    fn copy_to(&mut self, target: Place, source: Expr) -> Option<Expr> {
        self.permit(Construct::Assign, &target.ty)?;
        if target.expr == source {
            self.permit(Construct::SelfAssignment, &target.ty)?;
        }
        self.wrote(target.variable);
        Some(Expr::assign(None, target.expr, source))
    }

    /// The two places may overlap, or be one.
    pub(super) fn copy_statement(&mut self) -> Option<Block> {
        let target = self.composite_place(Access::Write)?;
        let bits = self.variables[target.variable].bits;
        let source =
            self.place_of(&target.ty, Access::Read, |from| from.bits <= bits || bits == ANY)?;
        require(source.expr != target.expr || self.choices.percent(20))?;
        // What is about to be overwritten is read first, so that the order of the two matters.
        let mut block = Block::new();
        if self.is_unread(target.variable) || self.choices.percent(40) {
            let part = self.descend(target.variable, Access::Read, |_| false)?;
            let (mut value, mut goal) = self.number_in(part)?;
            if goal.shape().components() > 1 {
                let shape = self.some_part_shape(goal.shape());
                (value, goal) =
                    (self.part(value, goal.ty, shape, Access::Read)?, goal.with_shape(shape));
            }
            block.push(self.declare(goal.ty.into(), goal.bits, &[], Some(value))?.into());
        }
        block.push(self.copy_to(target, source.expr)?.into());
        Some(block)
    }

    /// Into a local and back, mostly with a change between.
    pub(super) fn round_trip(&mut self) -> Option<Block> {
        let target = self.composite_place(Access::Write)?;
        self.root(target.variable, Access::Read)?;
        let bits = self.variables[target.variable].bits;
        let local = self.declare(target.ty.clone(), bits, &[], Some(target.expr.clone()))?;
        let (copy, name) = (self.variables.len() - 1, Expr::name(&local.name.name));
        let mut block = vec![local.into()];
        if self.choices.percent(75) {
            block.push(self.change(copy)?.into());
            require(self.variables[copy].bits <= bits + 2)?;
        }
        self.root(copy, Access::Read)?;
        block.push(self.copy_to(target, name)?.into());
        Some(block)
    }

    /// A local that starts as a copy, and is then a partner for further ones.
    pub(super) fn twin(&mut self) -> Option<Block> {
        let source = self.composite_place(Access::Read)?;
        require(is_aggregate(&source.ty) && self.has_room())?;
        let bits = self.variables[source.variable].bits;
        let local = self.declare(source.ty, bits, &[], Some(source.expr))?;
        Some(vec![local.into(), self.change(self.variables.len() - 1)?.into()])
    }
}
