//! The globals that a pipeline supplies: buffers, constant buffers and push constants.

use std::sync::Arc;

use super::access::{contents, field_of};
use super::binding::Request;
use super::types::Qualified;
use super::{Checker, Result, attribute, typed};
use crate::case::ResourceKind;
use crate::layout::Usage;
use crate::syntax::{self, Declaration, Modifier, Node};
use crate::typed::*;

const MAX_RESOURCES: usize = 4096;

impl<'a> Checker<'a> {
    /// A global that is neither `static` nor `groupshared`.
    pub(super) fn external(&mut self, syntax: &'a syntax::Variable) -> Result<()> {
        let (node, name) = (syntax.node, &syntax.name.name);
        let declared = self.qualified(&syntax.ty, &syntax.modifiers, node)?;
        self.facts(node).ty = Some(declared.ty.clone());
        if attribute(&syntax.attributes, "push_constant").is_some() {
            let block = self.push_constants(name, declared.ty, node)?;
            return self.declare_value(name, block);
        }
        if let Some(other) =
            syntax.attributes.iter().find(|a| a.name.starts_with("ext_") || a.name == "builtin")
        {
            unsupported!(node, "the attribute {}", other.name);
        }
        if !self.extent(&declared.ty).has_resources {
            return self.loose_global(syntax);
        }
        if syntax.initializer.is_some() {
            invalid!(node, "a global resource cannot have an initialiser");
        }
        let mut request = self.request(&syntax.attributes, &syntax.annotations, node)?;
        request.is_field = matches!(declared.ty.innermost(), Type::Struct(_));
        let handles = self.handles(name, &declared.ty, &mut request, node)?;
        if let ExprKind::Resource(_) = handles.kind {
            return self.declare_value(name, handles);
        }
        // A struct of resources is a constant that holds their handles.
        let slot =
            self.allocate(syntax, &Qualified { is_const: true, ..declared }, Storage::Static)?;
        self.out.globals.push(Global { slot, initializer: Some(handles), specialization: None });
        self.declare_variable(syntax, slot)
    }

    /// Adds the resources within a type, and gives the value that holds their handles.
    fn handles(
        &mut self,
        name: &str,
        ty: &Type,
        request: &mut Request,
        node: Node,
    ) -> Result<Expr> {
        let parts = match (ty.innermost(), ty) {
            (Type::Resource(resource), _) => {
                let count = Some(ty.components() as u32).filter(|&count| count > 0);
                let id = self.add_resource(name, resource.clone(), count, request.clone(), node)?;
                request.advance(resource.kind, count.unwrap_or(1));
                return Ok(typed(node, ty.clone(), ExprKind::Resource(id)));
            }
            (_, Type::Struct(structure)) => (structure.fields.iter())
                .map(|field| {
                    let name =
                        if field.is_base { name.into() } else { format!("{name}.{}", field.name) };
                    self.handles(&name, &field.ty, request, node)
                })
                .collect::<Result<_>>(),
            (Type::Struct(_), Type::Array(array)) if array.length.is_some() => {
                (0..array.length.unwrap_or(0))
                    .map(|index| {
                        self.handles(&format!("{name}[{index}]"), &array.element, request, node)
                    })
                    .collect()
            }
            _ => unsupported!(node, "a global struct with both resources and {ty}"),
        };
        Ok(typed(node, ty.clone(), ExprKind::Construct(parts?)))
    }

    fn add_resource(
        &mut self,
        name: &str,
        ty: Arc<ResourceType>,
        count: Option<u32>,
        request: Request,
        node: Node,
    ) -> Result<ResourceId> {
        if self.requests.len() == MAX_RESOURCES {
            unsupported!(node, "more than {MAX_RESOURCES} resources");
        }
        self.spend(count.unwrap_or(1) as usize, node)?;
        request.check_class(ty.kind, node)?;
        self.requests.push(request);
        let (name, binding) = (name.into(), None);
        self.out.resources.push(Resource {
            node,
            name,
            ty,
            count,
            binding,
            is_bound_explicitly: false,
            has_register: false,
        });
        Ok(ResourceId(self.requests.len() - 1))
    }

    fn block_type(&mut self, element: Type, usage: Usage, node: Node) -> Result<Arc<ResourceType>> {
        let layout = self.layout(&element.clone().into(), usage, node)?;
        Ok(Arc::new(ResourceType { kind: ResourceKind::ConstantBuffer, element, layout }))
    }

    /// The struct in a constant buffer.
    fn block(&self, id: ResourceId) -> Expr {
        let Resource { node, ty, .. } = &self.out[id];
        contents(typed(*node, Type::Resource(ty.clone()), ExprKind::Resource(id)))
    }

    fn push_constants(&mut self, name: &str, ty: Type, node: Node) -> Result<Expr> {
        let element = match ty {
            Type::Resource(buffer) if buffer.kind == ResourceKind::ConstantBuffer => {
                buffer.element.clone()
            }
            Type::Struct(_) => ty,
            _ => invalid!(node, "push constants must be a struct, not {ty}"),
        };
        if self.requests.iter().any(|request| request.is_push_constant) {
            invalid!(node, "there can be only one block of push constants");
        }
        let ty = self.block_type(element, Usage::PushConstant, node)?;
        let id = self.add_resource(name, ty, Some(1), Request::push_constant(), node)?;
        Ok(self.block(id))
    }

    pub(super) fn constant_buffer(&mut self, syntax: &'a syntax::ConstantBuffer) -> Result<()> {
        let node = syntax.node;
        let (mut fields, mut members) = (Vec::new(), Vec::new());
        for member in &syntax.members {
            match member {
                Declaration::Variable(member) if self.is_buffer_member(member)? => {
                    fields.push(self.field(member)?);
                    members.push(member);
                }
                Declaration::ConstantBuffer(_) => unsupported!(node, "a cbuffer within a cbuffer"),
                Declaration::Namespace(_) => invalid!(node, "a cbuffer cannot hold a namespace"),
                _ => self.declaration(member)?,
            }
        }
        let element = self.implicit_struct(fields, node)?;
        let ty = self.block_type(element, Usage::Constant, node)?;
        let request = self.request(&syntax.attributes, &syntax.annotations, node)?;
        let id = self.add_resource(&syntax.name, ty, Some(1), request, node)?;
        members
            .into_iter()
            .enumerate()
            .try_for_each(|(index, member)| self.declare_member(member, id, index))
    }

    fn is_buffer_member(&mut self, member: &'a syntax::Variable) -> Result<bool> {
        let ty = self.ty(&member.ty, member.node)?;
        let elsewhere = member.has(Modifier::Static) || member.has(Modifier::Groupshared);
        Ok(!elsewhere && !self.extent(&ty).has_resources)
    }

    /// Adds a member to `$Globals`. Earlier members keep the shorter type, which lays them out alike.
    fn loose_global(&mut self, syntax: &'a syntax::Variable) -> Result<()> {
        let node = syntax.node;
        let mut fields = self.loose_globals.map_or(Vec::new(), |id| self.members(id).to_vec());
        let index = fields.len();
        fields.push(self.field(syntax)?);
        let element = self.implicit_struct(fields, node)?;
        let ty = self.block_type(element, Usage::Constant, node)?;
        let id = match self.loose_globals {
            Some(id) => id,
            None => self.add_resource("$Globals", ty.clone(), Some(1), Request::default(), node)?,
        };
        self.loose_globals = Some(id);
        self.out.resources[id.0].ty = ty;
        self.declare_member(syntax, id, index)
    }

    fn members(&self, buffer: ResourceId) -> &[Field] {
        match &self.out[buffer].ty.element {
            Type::Struct(structure) => &structure.fields,
            _ => &[],
        }
    }

    fn declare_member(
        &mut self,
        syntax: &'a syntax::Variable,
        buffer: ResourceId,
        index: usize,
    ) -> Result<()> {
        let member = field_of(self.block(buffer), &self.members(buffer)[index], syntax.node);
        self.declare_value(&syntax.name.name, member)
    }
}
