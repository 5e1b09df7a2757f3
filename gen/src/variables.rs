//! The variables in scope, and the places within them that can be read or written.

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Access, Construct, Part, Subject};
use hlslsmith_hlsl::numeric::Numeric;
use hlslsmith_hlsl::syntax::{Expr, ExprKind};
use hlslsmith_hlsl::typed::Type;

use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, SMALL, ceiling};
use crate::resource::method_call;
use crate::types::{is_matrix, named_fields, unpromoted};

/// Anything with a value that the program can name.
#[derive(Clone)]
pub struct Binding {
    pub root: Expr,
    pub ty: Type,
    /// The size of its components, as in a [`Goal`].
    pub bits: u32,
    pub residence: Residence,
    pub is_writable: bool,
    /// Of a loop counter or a constant: it is certainly from 0 up to but excluding this.
    pub below: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Residence {
    /// Declared inside `depth` branches and loops. Its `bits` grow as the program writes to it.
    Local { depth: usize },
    /// An `out` or `inout` parameter, whose size the caller relies on.
    Output,
    /// A static, a uniform, a field in a method, or a part of `groupshared` memory.
    Lasting,
    /// The element of a buffer that belongs to this invocation.
    Buffer(ResourceKind),
}

pub struct Place {
    pub expr: Expr,
    pub ty: Type,
    pub variable: usize,
    pub is_bit_field: bool,
}

impl Binding {
    pub fn new(name: &str, ty: Type, bits: u32, residence: Residence) -> Self {
        Self { root: Expr::name(name), ty, bits, residence, is_writable: true, below: None }
    }

    pub fn read_only(self) -> Self {
        Self { is_writable: false, ..self }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.residence, Residence::Local { .. } | Residence::Output)
    }

    /// How well it suits a request for a `wanted`, as a weight.
    fn likeness(&self, wanted: Goal) -> u32 {
        let Some(own) = self.ty.innermost().numeric() else { return 30 };
        let shape = match (own.shape, wanted.shape()) {
            (own, wanted) if own == wanted => 6,
            (own, wanted) if own.components() > wanted.components() => 2,
            _ => 1,
        };
        let element = if own.scalar == wanted.scalar() { 5 } else { 1 };
        shape
            * element
            * if Goal::new(own, self.bits).likely_within(wanted).casts_to(wanted) { 6 } else { 1 }
    }
}

impl Generator<'_> {
    /// Brings a variable into scope, with a value that nothing has used yet.
    pub fn bind(&mut self, binding: Binding) -> Option<usize> {
        let variable = self.variables.len();
        let bit = 1_u128.checked_shl(variable as u32)?;
        self.variables.push(binding);
        self.ledger.unread |= bit;
        self.ledger.written &= !bit;
        self.ledger.reserved &= !bit;
        Some(variable)
    }

    pub fn local_residence(&self) -> Residence {
        Residence::Local { depth: self.function.nesting.depth() }
    }

    pub fn is_unread(&self, variable: usize) -> bool {
        self.ledger.unread >> variable & 1 == 1
    }

    /// The size for a new variable: often the whole range, where the type allows it.
    pub fn some_bits(&mut self, ty: &Type, limited: u32) -> u32 {
        let chance = match ty.innermost() {
            Type::Numeric(numeric) if numeric.scalar.is_min_precision() => 0,
            Type::Numeric(numeric) if numeric.scalar.is_unsigned_integer() => 80,
            Type::Numeric(numeric) if numeric.scalar.is_signed_integer() => 30,
            _ => 0,
        };
        if self.choices.percent(chance) { ANY } else { limited }
    }

    fn may_access(&self, variable: usize, access: Access) -> bool {
        let binding = &self.variables[variable];
        let is_own = variable >= self.function.first_variable;
        let is_visible = is_own || self.function.sees_globals && variable < self.ledger.globals;
        let is_allowed = match access {
            Access::Read => true,
            Access::Write => binding.is_writable && (is_own || !self.function.is_pure),
            // Compilers disagree when a callee can also reach its argument by name.
            Access::Pass => binding.is_writable && binding.is_local(),
        };
        is_visible && is_allowed && self.ledger.reserved >> variable & 1 == 0
    }

    /// A variable that allows `access`, in proportion to `weight`.
    pub fn some_variable(
        &mut self,
        access: Access,
        weight: impl Fn(usize, &Binding) -> u32,
    ) -> Option<usize> {
        let weigh = |(variable, binding)| {
            if self.may_access(variable, access) { weight(variable, binding) } else { 0 }
        };
        let weights: Vec<u32> = self.variables.iter().enumerate().map(weigh).collect();
        self.choices.weighted(&weights)
    }

    /// A variable to read a `wanted` from. Values that nothing has used yet come first.
    pub fn some_source(&mut self, wanted: Goal) -> Option<usize> {
        let (ledger, favourite) = (self.ledger, self.function.favourite);
        self.some_variable(Access::Read, |variable, binding| {
            let urge = match ledger.unread >> variable & 1 {
                // `x - x` and its kin would fold away.
                _ if ledger.last_read == Some(variable) => 1,
                _ if favourite == Some(variable) => 200,
                1 => 36,
                _ => 12,
            };
            urge * binding.likeness(wanted)
        })
    }

    /// A variable to assign to. Loops should carry matrices, and lasting variables change.
    pub fn some_target(&mut self) -> Option<usize> {
        let (in_loop, written) = (self.function.repeats > 1, self.ledger.written);
        self.some_variable(Access::Write, |variable, binding| {
            let is_neglected = !binding.is_local() && written >> variable & 1 == 0;
            1 + 2 * u32::from(in_loop && is_matrix(&binding.ty)) + 3 * u32::from(is_neglected)
        })
    }

    /// The whole of a variable.
    pub fn root(&mut self, variable: usize, access: Access) -> Option<Place> {
        let Binding { mut root, ty, residence, .. } = self.variables[variable].clone();
        let depth = match residence {
            Residence::Local { depth } => Some(depth),
            Residence::Output => Some(0),
            Residence::Lasting => None,
            Residence::Buffer(kind) => {
                self.permit_buffer(access.to_buffer(kind), (&ty).into())?;
                if let ExprKind::Index { object, index } = root.kind.clone()
                    && kind != ResourceKind::ConstantBuffer
                    && access == Access::Read
                    && self.choices.percent(20)
                    && self.permit(Construct::LoadMethod, &ty).is_some()
                {
                    root = method_call(*object, "Load", vec![*index]);
                }
                None
            }
        };
        if access == Access::Read {
            self.ledger.unread &= !(1 << variable);
            self.ledger.last_read = Some(variable);
        } else if let Some(flow) = depth.and_then(|depth| self.function.nesting.flow_since(depth)) {
            self.permit(flow, &ty)?;
        }
        Some(Place { expr: root, ty, variable, is_bit_field: false })
    }

    /// Records that a statement has given the variable a new value.
    pub fn wrote(&mut self, variable: usize) {
        self.ledger.unread |= 1 << variable;
        self.ledger.written |= 1 << variable;
    }

    /// A part of a variable, through fields and items, that `is_wanted` or is no aggregate.
    pub fn descend(
        &mut self,
        variable: usize,
        access: Access,
        is_wanted: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        let mut place = self.root(variable, access)?;
        while !is_wanted(&place.ty) {
            let whole = Subject::from(&place.ty);
            match &place.ty.clone() {
                Type::Array(array) => {
                    let (index, run_time) = self.index(array.length?, access)?;
                    self.permit(access.to_part(Part::Index.at_run_time_if(run_time)), whole)?;
                    (place.expr, place.ty) = (place.expr.at(index), array.element.clone());
                }
                Type::Struct(structure) => {
                    let field = self.choices.pick(&named_fields(structure))?;
                    self.permit(access.to_part(Part::Field), whole)?;
                    (place.expr, place.ty) = (place.expr.member(&field.name), field.ty.clone());
                    place.is_bit_field = field.bits.is_some();
                }
                _ => break,
            }
        }
        Some(place)
    }

    /// A scalar, vector or matrix that a statement can write: a variable, or any part of one.
    pub fn writable_part(&mut self, variable: usize, access: Access) -> Option<(Place, Numeric)> {
        let mut place = self.descend(variable, access, |_| false)?;
        let Type::Numeric(whole) = place.ty else { return None };
        let mut ty = whole;
        if whole != whole.scalar.into() && self.choices.percent(40) {
            ty.shape = self.some_part_shape(whole.shape);
            place.expr = self.part(place.expr, whole, ty.shape, access)?;
            place.ty = ty.into();
        }
        Some((place, ty))
    }

    /// The goals that a part of a variable meets before and after a statement stores to it. If
    /// the statement `grows` it and there is room, the second is larger.
    pub fn grow(&mut self, variable: usize, ty: Numeric, grows: bool) -> (Goal, Goal) {
        let repeats = self.function.repeats;
        let binding = &mut self.variables[variable];
        if binding.bits == ANY || !matches!(binding.residence, Residence::Local { .. }) {
            return (Goal::new(ty, binding.bits), Goal::new(ty, binding.bits));
        }
        let before = binding.bits.max(SMALL + 1 + repeats.ilog2());
        let room = if grows { ceiling(ty.scalar).saturating_sub(before) / repeats } else { 0 };
        let growth = room.min(self.choices.between(2, SMALL + 1));
        binding.bits = before + growth * repeats;
        (Goal::new(ty, before), Goal::new(ty, before + growth))
    }

    /// A loop counter that can index `length` items as it is.
    pub fn counter_below(&mut self, length: u32) -> Option<Expr> {
        let fits = |_, binding: &Binding| u32::from(binding.below.is_some_and(|n| n <= length));
        let counter = self.some_variable(Access::Read, fits)?;
        Some(self.root(counter, Access::Read)?.expr)
    }

    /// The value of a place that holds a number or an enum, and the goal that it meets.
    pub fn number_in(&mut self, place: Place) -> Option<(Expr, Goal)> {
        let ty = place.ty.numeric()?;
        if let Type::Enum(_) = place.ty {
            self.permit(Construct::ReshapeFrom(Subject::ENUM.shape), ty)?;
            return Some((place.expr.cast(ty), Goal::new(ty, 2)));
        }
        let expr = if place.is_bit_field { unpromoted(place.expr, &place.ty) } else { place.expr };
        Some((expr, Goal::new(ty, self.variables[place.variable].bits)))
    }

    /// A place of exactly this type, in a variable whose size `suits`.
    pub fn place_of(
        &mut self,
        ty: &Type,
        access: Access,
        suits: impl Fn(&Binding) -> bool,
    ) -> Option<Place> {
        self.retry(4, |g| {
            let variable = g.some_variable(access, |_, binding| match binding.ty.numeric() {
                _ if !suits(binding) => 0,
                _ if binding.ty == *ty => 4,
                Some(own) => u32::from(ty.numeric().is_some_and(|n| n.scalar == own.scalar)),
                None => 1,
            })?;
            let mut place = g.descend(variable, access, |part| part == ty)?;
            if let (Type::Numeric(whole), Type::Numeric(part)) = (&place.ty, ty)
                && whole.scalar == part.scalar
                && whole.shape != part.shape
            {
                place.expr = g.part(place.expr, *whole, part.shape, access)?;
                place.ty = ty.clone();
            }
            require(place.ty == *ty && !place.is_bit_field)?;
            Some(place)
        })
    }
}
