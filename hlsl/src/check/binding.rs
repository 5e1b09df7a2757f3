//! Where resources are bound: as the source asks, and otherwise as DXC would choose.

use std::collections::{BTreeMap, BTreeSet};

use super::{Checker, Result, attribute};
use crate::case::{Binding, ResourceKind};
use crate::syntax::{Annotation, Attribute, Node};
use crate::typed::{Expr, ExprKind, Type};

/// What the source says about the binding of one resource.
#[derive(Clone, Default)]
pub struct Request {
    pub is_push_constant: bool,
    /// The set and binding of `vk::binding`.
    vulkan: Option<(u32, u32)>,
    /// A struct of resources may have one for each class.
    registers: Vec<Register>,
    /// Of a resource that has no register.
    space: u32,
    counter_binding: Option<u32>,
    uses_counter: bool,
    /// Whether the resource is in a struct, where an array takes a binding for each buffer.
    pub is_field: bool,
}

#[derive(Clone, Copy)]
struct Register {
    class: char,
    slot: u32,
    space: u32,
}

impl Request {
    pub fn push_constant() -> Self {
        Self { is_push_constant: true, ..Self::default() }
    }

    /// Moves on to the next resource of a struct, past `count` buffers of this kind.
    pub fn advance(&mut self, kind: ResourceKind, count: u32) {
        if let Some((_, binding)) = &mut self.vulkan {
            *binding = binding.saturating_add(count);
        }
        for register in self.registers.iter_mut().filter(|r| r.class == kind.register_class()) {
            register.slot = register.slot.saturating_add(count);
        }
    }

    pub fn check_class(&self, kind: ResourceKind, node: Node) -> Result<()> {
        if !self.is_field && !self.registers.is_empty() && self.register(kind).is_none() {
            invalid!(node, "a {kind} needs a `{}` register", kind.register_class());
        }
        Ok(())
    }

    fn register(&self, kind: ResourceKind) -> Option<Register> {
        self.registers.iter().copied().find(|register| register.class == kind.register_class())
    }

    fn descriptor(&self, kind: ResourceKind) -> Option<(u32, u32)> {
        self.vulkan.or(self.register(kind).map(|register| (register.space, register.slot)))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn request(
        &mut self,
        attributes: &'a [Attribute],
        annotations: &[Annotation],
        node: Node,
    ) -> Result<Request> {
        let mut request = Request::default();
        if let Some(binding) = attribute(attributes, "binding") {
            let numbers = self.attribute_counts(binding, 1..=2, node)?;
            request.vulkan = Some((numbers.get(1).copied().unwrap_or(0), numbers[0]));
        }
        if let Some(binding) = attribute(attributes, "counter_binding") {
            request.counter_binding = self.attribute_counts(binding, 1..=1, node)?.pop();
        }
        for annotation in annotations {
            if let Annotation::Space(space) = *annotation {
                request.space = space;
            }
            if let Annotation::Register { class, slot, space } = *annotation {
                request.registers.push(Register { class: class.to_ascii_lowercase(), slot, space });
            }
        }
        Ok(request)
    }

    /// A handle in a variable could be that of any buffer of its type.
    pub(super) fn note_counter(&mut self, buffer: &Expr) {
        for (index, resource) in self.out.resources.iter().enumerate() {
            self.requests[index].uses_counter |= match buffer.root().kind {
                ExprKind::Resource(id) => id.0 == index,
                _ => matches!(&buffer.ty, Type::Resource(ty) if *ty == resource.ty),
            };
        }
    }

    /// What has no binding of its own takes the lowest free one, in order and counters last.
    pub(super) fn assign_bindings(&mut self) {
        let mut taken = BTreeSet::new();
        for (resource, request) in self.out.resources.iter().zip(&self.requests) {
            let descriptor = request.descriptor(resource.ty.kind);
            taken.extend(descriptor);
            taken.extend(request.counter_binding.map(|n| (descriptor.unwrap_or_default().0, n)));
        }
        let mut lowest = BTreeMap::new();
        let mut next_free = |set| {
            let binding = lowest.entry(set).or_insert(0);
            while !taken.insert((set, *binding)) {
                *binding += 1;
            }
            *binding
        };
        for (resource, request) in self.out.resources.iter_mut().zip(&self.requests) {
            if !request.is_push_constant {
                let kind = resource.ty.kind;
                let space = request.space;
                let (set, binding) =
                    request.descriptor(kind).unwrap_or_else(|| (space, next_free(space)));
                if request.is_field && request.descriptor(kind).is_none() {
                    (1..resource.count.unwrap_or(1)).for_each(|_| _ = next_free(space));
                }
                resource.is_bound_explicitly = request.descriptor(kind).is_some()
                    && (!request.uses_counter || request.counter_binding.is_some());
                resource.has_register = request.register(kind).is_some();
                let (register, space) =
                    request.register(kind).map_or((binding, set), |r| (r.slot, r.space));
                resource.binding = Some(Binding {
                    set,
                    binding,
                    counter: request.counter_binding,
                    register,
                    space,
                });
            }
        }
        for (resource, request) in self.out.resources.iter_mut().zip(&self.requests) {
            if let Some(binding) = resource.binding.as_mut().filter(|_| request.uses_counter) {
                binding.counter.get_or_insert_with(|| next_free(binding.set));
            }
        }
    }
}
