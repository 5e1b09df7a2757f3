//! Declarations of locals and statics.

use hlslsmith_hlsl::feature::rules::{self, Region};
use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::syntax::{Block, Declaration, Expr, Modifier, StmtKind, Variable};
use hlslsmith_hlsl::typed::Type;

use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::goal::{Goal, ROOMY, SMALL};
use crate::profile::Switch;
use crate::types::{Home, MAX_COMPONENTS, is_aggregate, prefix, scalars};
use crate::variables::{Binding, Residence};

/// Past this many components in scope, new variables are scalars: each may cost a line of output.
const CROWDED: usize = 64;

impl Generator<'_> {
    /// Declares a variable of the current function and brings it into scope.
    pub fn declare(
        &mut self,
        ty: Type,
        bits: u32,
        modifiers: &[Modifier],
        value: Option<Expr>,
    ) -> Option<Variable> {
        let name = self.fresh_name(prefix(&ty));
        let mut variable = Variable::new(self.spell_here(&ty), &name, value);
        variable.modifiers.extend(modifiers);
        self.orient(&mut variable, &ty);
        // A minimum precision leaves the rounding open, which `precise` contradicts.
        let can_be_precise =
            ty.numeric().is_some_and(|ty| ty.scalar.is_float() && !ty.scalar.is_min_precision());
        if can_be_precise && modifiers.is_empty() && self.sometimes(Switch::Precise, 50) {
            variable.modifiers.insert(0, Modifier::Precise);
        }
        self.permit_all(rules::declaration(&variable, (&ty).into(), true), (&ty).into())?;
        let residence = if variable.has(Modifier::Static) {
            Residence::Lasting
        } else {
            self.local_residence()
        };
        let is_writable = !variable.has(Modifier::Const);
        let bound =
            self.bind(Binding { is_writable, ..Binding::new(&name, ty, bits, residence) })?;
        require(!self.is_outermost() || self.could(|g| g.observe(bound)))?;
        Some(variable)
    }

    /// A type for a new local, and its size.
    pub fn some_local_type(&mut self) -> Option<(Type, u32)> {
        let ty = self.some_type(Home::Private)?;
        let own = &self.variables[self.function.first_variable..];
        let components: usize = own.iter().map(|variable| variable.ty.components()).sum();
        require(components < CROWDED || ty.components() == 1)?;
        let limited = self.choices.between(2 * SMALL, ROOMY);
        Some((ty.clone(), self.some_bits(&ty, limited)))
    }

    pub fn local(&mut self) -> Option<Block> {
        let (ty, bits) = self.some_local_type()?;
        let depth = self.some_depth();
        let is_table = matches!(ty, Type::Array(_) | Type::Struct(_)) && self.choices.percent(25);
        let value = if is_table {
            self.constant_initialiser(&ty, bits)?
        } else {
            self.initialiser(&ty, bits, depth)?
        };
        let is_const = !is_table && self.sometimes(Switch::Constants, 30);
        let local =
            self.declare(ty, bits, if is_const { &[Modifier::Const] } else { &[] }, Some(value))?;
        if is_table { self.and_then_change(local) } else { Some(vec![local.into()]) }
    }

    /// An array of scalars that starts as the components of an aggregate.
    pub(super) fn flattened_local(&mut self) -> Option<Block> {
        let is_deep = |ty: &Type| match ty {
            Type::Array(array) => array.element.components() > 1,
            other => is_aggregate(other),
        };
        let source = self.some_variable(Access::Read, |_, it| is_deep(&it.ty).into())?;
        let Binding { ty, bits, .. } = self.variables[source].clone();
        let length = ty.components().min(MAX_COMPONENTS) as u32;
        let flat = Type::array((*scalars(&ty).first()?).into(), Some(length));
        let value = self.flat_cast(&flat, bits)?;
        let is_static = !self.function.is_pure && self.sometimes(Switch::StaticLocals, 70);
        let modifiers =
            [(is_static, Modifier::Static), (self.choices.percent(60), Modifier::Const)];
        let modifiers: Vec<_> = modifiers.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        Some(vec![self.declare(flat, bits, &modifiers, Some(value))?.into()])
    }

    /// A local that holds a constant, which only the optimiser sees. A small one serves as an index.
    pub(super) fn constant_local(&mut self) -> Option<Block> {
        let index = self.choices.percent(40).then(|| self.choices.below(3));
        let goal = match index {
            Some(_) => Goal::new(UINT, SMALL),
            None => {
                let ty = self.some_numeric();
                Goal::new(ty, self.some_bits(&ty.into(), 2 * SMALL))
            }
        };
        let value = index.map(Expr::uint).or_else(|| self.constant(goal))?;
        let local = self.declare(goal.ty.into(), goal.bits, &[], Some(value))?;
        let binding = self.variables.last_mut()?;
        (binding.is_writable, binding.below) = (false, index.map(|index| index + 1));
        Some(vec![local.into()])
    }

    /// Follows the declaration of the newest variable with a change that depends on the inputs.
    fn and_then_change(&mut self, declaration: Variable) -> Option<Block> {
        let variable = self.variables.len() - 1;
        Some(vec![declaration.into(), self.change(variable)?.into()])
    }

    pub fn change(&mut self, variable: usize) -> Option<Expr> {
        self.retry(6, |g| {
            if g.choices.percent(50) {
                g.assign_to(variable)
            } else {
                Some(g.compound(variable, 1)?.0)
            }
        })
    }

    /// A local with no initialiser, which both arms of a branch then assign.
    pub(super) fn local_set_by_branch(&mut self) -> Option<Block> {
        self.permit(Construct::IfElse, Subject::NONE)?;
        let (ty, bits) = self.some_local_type()?;
        let condition = self.condition(1)?;
        let depth = self.choices.below(3);
        let values = self.within(Region::If, |g| {
            g.permit_all(vec![Construct::Assign, Construct::Merged], (&ty).into())?;
            let loads = g.sometimes(Switch::ScatteredAccess, 60);
            let value = |g: &mut Self| {
                let goal = ty.numeric().filter(|_| loads && matches!(ty, Type::Numeric(_)));
                let loaded = goal.and_then(|ty| g.attempt(|g| g.bare_load(Goal::new(ty, bits))));
                loaded.or_else(|| g.value(&ty, bits, depth))
            };
            Some([value(g)?, value(g)?])
        })?;
        require(values[0] != values[1])?;
        let local = self.declare(ty, bits, &[], None)?;
        let [then, otherwise] = values
            .map(|value| vec![Expr::assign(None, Expr::name(&local.name.name), value).into()]);
        self.ledger.lines += 4;
        Some(vec![local.into(), StmtKind::If { condition, then, otherwise }.into()])
    }

    /// One that is initialised once, by constants or by the first values to reach it.
    pub(super) fn static_local(&mut self) -> Option<Block> {
        let is_reached_again = self.function.repeats > 1 || self.function.call_depth > 0;
        require(!self.function.is_pure && (is_reached_again || self.choices.percent(40)))?;
        let ty = self.some_local_type()?.0;
        let bits = self.some_bits(&ty, ROOMY);
        let is_const = self.sometimes(Switch::Constants, 60);
        if is_const || self.choices.percent(35) {
            let value = self.initialiser(&ty, bits, 1)?;
            let modifiers = &[Modifier::Static, Modifier::Const][..1 + usize::from(is_const)];
            return Some(vec![self.declare(ty, bits, modifiers, Some(value))?.into()]);
        }
        let value = self.constant_initialiser(&ty, SMALL)?;
        let local = self.declare(ty, bits, &[Modifier::Static], Some(value))?;
        self.and_then_change(local)
    }

    /// Declared before any local is in scope.
    pub fn static_global(&mut self) -> Option<()> {
        let ty = self.some_local_type()?.0;
        let is_const = self.sometimes(Switch::Constants, 35);
        let bits = if is_const { SMALL } else { self.some_bits(&ty, ROOMY) };
        let value = self.constant_initialiser(&ty, SMALL)?;
        self.declare_global(ty, bits, is_const, Some(value))
    }

    /// Two aggregates of one type, for copies between them.
    pub fn zeroed_statics(&mut self) -> Option<()> {
        let ty = if self.sometimes(Switch::Structs, 40) {
            self.struct_type(Home::Private)?
        } else {
            self.array_type(Home::Private)?
        };
        require(ty.components() <= MAX_COMPONENTS / 2)?;
        let bits = self.some_bits(&ty, ROOMY);
        (0..2).try_for_each(|_| {
            let value = if self.choices.percent(75) { Some(self.zeros(&ty)?) } else { None };
            self.declare_global(ty.clone(), bits, false, value)
        })
    }

    fn declare_global(
        &mut self,
        ty: Type,
        bits: u32,
        is_const: bool,
        value: Option<Expr>,
    ) -> Option<()> {
        let name = self.fresh_name("global");
        let mut global = Variable::new(self.spell(&ty), &name, value);
        global.modifiers =
            [Modifier::Static, Modifier::Const][..1 + usize::from(is_const)].to_vec();
        self.permit_all(rules::declaration(&global, (&ty).into(), false), (&ty).into())?;
        self.declarations.push(Declaration::Variable(global));
        let bound = self.bind(Binding {
            is_writable: !is_const,
            ..Binding::new(&name, ty, bits, Residence::Lasting)
        })?;
        require(self.could(|g| g.observe(bound)))
    }
}
