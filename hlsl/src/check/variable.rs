//! Variables and their initialisers.

use super::constant::Folded;
use super::dispute::narrowed;
use super::scope::Symbol;
use super::structure::require_single_bases;
use super::types::{MAX_COMPONENTS, Qualified, is_unsized, require_complete, require_modest};
use super::{Checker, Result, attribute, typed};
use crate::case::ShaderStage;
use crate::numeric::Shape;
use crate::syntax::{self, Modifier, Node};
use crate::typed::*;

pub struct VariableInfo {
    pub is_const: bool,
    /// The value of a `const` scalar with a constant initialiser.
    pub value: Option<Folded>,
    /// The function in whose body it is declared.
    pub function: Option<FunctionId>,
}

impl<'a> Checker<'a> {
    pub(super) fn global(&mut self, syntax: &'a syntax::Variable) -> Result<()> {
        let node = syntax.node;
        if !syntax.name.scopes.is_empty() {
            return self.define_static_member(syntax);
        }
        let mut specialization = None;
        let storage = if let Some(id) = attribute(&syntax.attributes, "constant_id") {
            specialization = self.attribute_counts(id, 1..=1, node)?.pop();
            Storage::Static
        } else if syntax.has(Modifier::Groupshared) {
            self.require_stage(ShaderStage::Compute, "`groupshared`", node)?;
            if syntax.initializer.is_some() {
                invalid!(node, "a groupshared variable cannot have an initialiser");
            }
            Storage::Shared
        } else if syntax.has(Modifier::Static) {
            Storage::Static
        } else {
            return self.external(syntax);
        };
        let (slot, initializer) = self.variable(syntax, storage)?;
        if specialization.is_some() {
            // The pipeline may replace the value, so it is no constant to the language.
            if self.variables[slot.variable.0].value.take().is_none() {
                invalid!(node, "a specialisation constant is a const scalar with a constant value");
            }
        }
        self.out.globals.push(Global { slot, initializer, specialization });
        Ok(())
    }

    pub(super) fn static_member(&mut self, syntax: &'a syntax::Variable) -> Result<()> {
        if syntax.initializer.is_some() {
            return self.global(syntax);
        }
        let declared = self.qualified(&syntax.ty, &syntax.modifiers, syntax.node)?;
        let slot = self.allocate(syntax, &declared, Storage::Static)?;
        self.out.globals.push(Global { slot, initializer: None, specialization: None });
        self.undefined_members.push(syntax);
        self.declare_variable(syntax, slot)
    }

    pub(super) fn check_static_members_are_defined(&self) -> Result<()> {
        for member in &self.undefined_members {
            if self.out.facts.iter().any(|facts| facts.declaration == Some(member.node.id)) {
                invalid!(
                    member.node,
                    "the static member `{}` is used and never defined",
                    member.name
                );
            }
        }
        Ok(())
    }

    fn define_static_member(&mut self, syntax: &'a syntax::Variable) -> Result<()> {
        let (node, name) = (syntax.node, &syntax.name.name);
        let ty = self.ty(&syntax.ty, node)?;
        let Some((Symbol::Value(member, declaration), scope)) = self.lookup(&syntax.name, node)?
        else {
            invalid!(node, "`{name}` is not a static member")
        };
        let (ExprKind::Variable(slot), true) = (&member.kind, member.ty == ty) else {
            invalid!(node, "`{name}` does not match its declaration")
        };
        self.facts(node).ty = Some(ty.clone());
        self.undefined_members.retain(|member| Some(member.node.id) != declaration);
        let Some(value) = &syntax.initializer else { return Ok(()) };
        let value = self.within(scope, |this| this.initializer(value, &ty))?;
        if self
            .out
            .globals
            .iter()
            .any(|global| global.slot == *slot && global.initializer.is_some())
        {
            invalid!(node, "`{name}` is defined twice");
        }
        self.remember_value(*slot, &value);
        self.out.globals.retain(|global| global.slot != *slot);
        self.out.globals.push(Global {
            slot: *slot,
            initializer: Some(value),
            specialization: None,
        });
        Ok(())
    }

    pub(super) fn local(&mut self, syntax: &'a syntax::Variable) -> Result<StmtKind> {
        use Modifier::*;
        let misplaced = [Groupshared, Extern, Uniform, Export, In, Out, Inout];
        if let Some(modifier) = misplaced.into_iter().find(|&modifier| syntax.has(modifier)) {
            invalid!(syntax.node, "a local variable cannot be `{modifier}`");
        }
        let storage = if syntax.has(Static) { Storage::Static } else { Storage::Local };
        let (slot, initializer) = self.variable(syntax, storage)?;
        Ok(StmtKind::Declare {
            slot,
            components: self.out[slot.variable].ty.components(),
            initializer,
        })
    }

    fn variable(
        &mut self,
        syntax: &'a syntax::Variable,
        storage: Storage,
    ) -> Result<(Slot, Option<Expr>)> {
        let node = syntax.node;
        let mut declared = self.qualified(&syntax.ty, &syntax.modifiers, node)?;
        if declared.is_const && syntax.initializer.is_none() {
            invalid!(node, "the constant `{}` needs an initialiser", syntax.name.name);
        }
        // A name is in scope in its own initialiser, unless that is needed to complete its type.
        let mut value = None;
        if let Some(written) = syntax.initializer.as_ref().filter(|_| is_unsized(&declared.ty)) {
            declared.ty = value.insert(self.initializer(written, &declared.ty)?).ty.clone();
        }
        let slot = self.allocate(syntax, &declared, storage)?;
        self.declare_variable(syntax, slot)?;
        if let (None, Some(written)) = (&value, &syntax.initializer) {
            let value = value.insert(self.initializer(written, &declared.ty)?);
            self.remember_value(slot, value);
        }
        Ok((slot, value))
    }

    fn remember_value(&mut self, slot: Slot, value: &Expr) {
        if self.variables[slot.variable.0].is_const {
            self.variables[slot.variable.0].value = self.folded(value);
        }
    }

    pub(super) fn allocate(
        &mut self,
        syntax: &syntax::Variable,
        declared: &Qualified,
        storage: Storage,
    ) -> Result<Slot> {
        let (node, ty) = (syntax.node, declared.ty.clone());
        require_complete(&ty, node)?;
        let used = match storage {
            Storage::Local => &mut self.body.frame_components,
            Storage::Static => &mut self.out.static_components,
            Storage::Shared => &mut self.out.shared_components,
        };
        let slot = Slot { variable: VariableId(self.variables.len()), storage, offset: *used };
        *used += ty.components();
        if *used > MAX_COMPONENTS {
            unsupported!(node, "variables of more than {MAX_COMPONENTS} components");
        }
        self.facts(node).ty = Some(ty.clone());
        self.variables.push(VariableInfo {
            is_const: declared.is_const,
            value: None,
            function: None,
        });
        self.out.variables.push(Variable { node, name: syntax.name.name.clone(), ty });
        Ok(slot)
    }

    pub(super) fn declare_variable(
        &mut self,
        syntax: &'a syntax::Variable,
        slot: Slot,
    ) -> Result<()> {
        self.variables[slot.variable.0].function = self.body.function;
        let ty = self.out[slot.variable].ty.clone();
        self.declare_value(&syntax.name.name, typed(syntax.node, ty, ExprKind::Variable(slot)))
    }

    /// A value of `ty`; if that is an array without a length, of the array that a list fills.
    pub(super) fn initializer(&mut self, value: &'a syntax::Expr, ty: &Type) -> Result<Expr> {
        let syntax::ExprKind::List(elements) = &value.kind else { return self.expr_as(value, ty) };
        let node = value.node;
        let mut parts = Vec::new();
        self.list_parts(elements, &mut parts)?;
        let mut ty = ty.clone();
        if let Type::Array(array) = &ty
            && array.length.is_none()
        {
            let given: usize = parts.iter().map(|part| part.ty.components()).sum();
            let length = given.div_ceil(array.element.components().max(1)).max(1);
            ty =
                Type::array(array.element.clone(), Some(u32::try_from(length).unwrap_or(u32::MAX)));
            require_modest(self.extent(&ty), node)?;
        }
        self.facts(node).ty = Some(ty.clone());
        self.assemble(parts, ty, node)
    }

    /// Inner braces mean nothing.
    fn list_parts(&mut self, elements: &'a [syntax::Expr], parts: &mut Vec<Expr>) -> Result<()> {
        for element in elements {
            match &element.kind {
                syntax::ExprKind::List(inner) => {
                    self.nested(element.node, |this| this.list_parts(inner, parts))?;
                }
                _ => parts.push(self.value(element)?),
            }
        }
        Ok(())
    }

    /// A value of `ty` made of all the components of `parts`.
    pub(super) fn assemble(&mut self, parts: Vec<Expr>, ty: Type, node: Node) -> Result<Expr> {
        let given: usize = parts.iter().map(|part| part.ty.components()).sum();
        if given != ty.components() {
            invalid!(node, "{ty} has {} components, but {given} are given", ty.components());
        }
        self.spend(given, node)?;
        require_single_bases(&ty, node)?;
        let wanted = ty.flatten();
        let mut rest = &wanted[..];
        let mut checked = Vec::with_capacity(parts.len());
        for part in parts {
            require_complete(&part.ty, part.node)?;
            require_single_bases(&part.ty, part.node)?;
            let filled;
            (filled, rest) = rest.split_at(part.ty.components());
            let is_handle = |component: &Component| *component == Component::Handle;
            let agrees = match part.ty {
                Type::Numeric(_) => !filled.iter().any(is_handle),
                _ => part.ty.flatten().iter().map(is_handle).eq(filled.iter().map(is_handle)),
            };
            if !agrees {
                invalid!(part.node, "{} cannot initialise this part of {ty}", part.ty);
            }
            checked.push(match (filled, part.ty.numeric().map(|numeric| numeric.shape)) {
                (&[Component::Scalar(scalar)], Some(Shape::Scalar)) => {
                    self.settle_literal(narrowed(part, &scalar.into()), scalar)
                }
                _ => part,
            });
        }
        Ok(typed(node, ty, ExprKind::Construct(checked)))
    }
}
