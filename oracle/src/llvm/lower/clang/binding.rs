//! Handles, which are the addresses of buffers, and the globals that lie in buffers.
//!
//! The front end makes a handle for every resource, used or not, from arguments that are known only
//! when it runs. So a handle is looked up then, and a lookup that fails is a fault only on use.

use std::collections::{BTreeMap, HashSet};

use hlslsmith_hlsl::case::{Binding, Pipeline, Resource};

use super::{BackEnd, split, tracing};
use crate::llvm::ir::{GlobalId, Metadata, Op, Type, ValueKind};
use crate::llvm::lower::intrinsic::{self, Intrinsic};
use crate::llvm::lower::{Lowering, Slots, globals, memory};
use crate::vm::arithmetic::integer;
use crate::vm::bindings::Bindings;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::Slot;
use crate::vm::value::address::BUFFER_STRIDE;

/// The handles that name no buffer.
const UNBOUND: u64 = 0;
const PAST_THE_ARRAY: u64 = 1;

const PUSH_CONSTANT_SPACE: u32 = 13;

/// The registers of one class in one space, or with no class the bindings of one set.
type Table = (Option<char>, u64);

/// The binding that a back end gives each resource that has none, by its place in the source's order.
pub type Implicit = BTreeMap<u64, u64>;

pub fn lower(
    l: &mut Lowering,
    it: &Intrinsic,
    back_end: BackEnd,
    name: &str,
) -> Result<Option<Slots>> {
    Ok(Some(vec![match name {
        "resource.handlefrombinding" => {
            let [space, first, length, index] = scalars(l, it)?;
            handle(l, it, [space, first, length, index])?
        }
        "resource.handlefromimplicitbinding" => {
            let [order, space, length, index] = scalars(l, it)?;
            if l.implicit_bindings.is_none() && !l.pipeline.resources.iter().any(is_unassigned) {
                l.implicit_bindings = Some(assign_implicit(l)?);
            }
            let mut first = l.constant(u64::MAX, 32);
            for (place, binding) in l.implicit_bindings.clone().unwrap_or_default() {
                let is_it = l.compare_constant(integer::EQUAL, order, place);
                let binding = l.constant(binding, 32);
                first = l.select(is_it, binding, first);
            }
            handle(l, it, [space, first, length, index])?
        }
        // The pipeline says whose counter each is. Whether its binding is right shows in the SPIR-V.
        "resource.counterhandlefrombinding" | "resource.counterhandlefromimplicitbinding"
            if back_end == BackEnd::Spirv =>
        {
            let owner = l.scalar(it.argument(0)?)?;
            counter(l, owner)?
        }
        "resource.nonuniformindex" => l.scalar(it.argument(0)?)?,
        _ => return Ok(None),
    }]))
}

fn scalars(l: &mut Lowering, it: &Intrinsic) -> Result<[Slot; 4]> {
    let slots = l.concatenation(it.call.arguments.get(..4).ok_or_else(shape_mismatch)?)?;
    slots.try_into().map_err(|_| shape_mismatch())
}

/// The class of a DirectX handle's register. A SPIR-V handle has none.
fn class(ty: &Type) -> Result<Option<char>> {
    let Type::Target(handle) = ty else { return Err(shape_mismatch()) };
    Ok(match (handle.name.as_str(), handle.integers.first()) {
        ("dx.CBuffer", _) => Some('b'),
        ("dx.Sampler", _) => Some('s'),
        (name, Some(0)) if name.starts_with("dx.") => Some('t'),
        (name, _) if name.starts_with("dx.") => Some('u'),
        _ => None,
    })
}

/// Where a resource is bound, in the terms of the back end that has such a class.
fn position(Resource { kind, binding, .. }: &Resource, class: Option<char>) -> (Table, u64) {
    match class {
        Some(_) => ((Some(kind.register_class()), binding.space.into()), binding.register.into()),
        None => ((None, binding.set.into()), binding.binding.into()),
    }
}

fn is_unassigned(resource: &Resource) -> bool {
    resource.binding.set == Binding::UNASSIGNED
}

/// Whether the call that makes a handle is given the address of this string.
fn is_named(l: &mut Lowering, it: &Intrinsic, name: &str) -> Result<Slot> {
    let (given, module) = (l.scalar(it.argument(4)?)?, l.module);
    let mut is_it = l.constant(0, 1);
    l.spend(module.globals.len() as u64 / 8)?;
    for (id, global) in module.globals.iter().enumerate() {
        if let Some(ValueKind::Bytes(bytes)) = global.initializer.as_ref().map(|it| &it.kind)
            && bytes.strip_suffix(&[0]) == Some(name.as_bytes())
        {
            let address = globals::address(l, id)?;
            let is_this = l.compare(integer::EQUAL, given, address);
            is_it = l.op(integer::OR, &[is_it, is_this]);
        }
    }
    Ok(is_it)
}

/// An array takes a register for each element, but only one binding. A length of 0 is no limit.
fn handle(
    l: &mut Lowering,
    it: &Intrinsic,
    [space, first, length, index]: [Slot; 4],
) -> Result<Slot> {
    let class = class(it.ty())?;
    let [unbound, past] = [UNBOUND, PAST_THE_ARRAY].map(|handle| l.constant(handle, 64));
    let register = l.op(integer::ADD, &[first, index]);
    let mut handle = unbound;
    for (resource, address) in Bindings(l.pipeline).addresses() {
        l.spend(1)?;
        let ((own_class, own_space), own_first) = position(resource, class);
        if own_class != class {
            continue;
        }
        let element = match class {
            Some(_) if !is_unassigned(resource) => {
                l.op_constant(integer::SUBTRACT, register, own_first)
            }
            _ => index,
        };
        let exists =
            l.compare_constant(integer::U_LESS, element, resource.buffer.data.len() as u64);
        let is_here = match class {
            Some(_) => exists,
            None => l.compare_constant(integer::EQUAL, first, own_first),
        };
        let in_space = l.compare_constant(integer::EQUAL, space, own_space);
        let is_it = match is_unassigned(resource) {
            true => is_named(l, it, &resource.buffer.name)?,
            false => l.op(integer::AND, &[is_here, in_space]),
        };
        let element = l.compute(integer::U_CONVERT, 64, &[element]);
        let distance = l.op_constant(integer::MULTIPLY, element, BUFFER_STRIDE);
        let own = l.op_constant(integer::ADD, distance, address);
        let own = l.select(exists, own, past);
        handle = l.select(is_it, own, handle);
    }
    let last = l.op_constant(integer::SUBTRACT, length, 1);
    let is_declared = l.compare(integer::U_LESS_EQUAL, index, last);
    Ok(l.select(is_declared, handle, past))
}

/// Whether a handle is that of one of a resource's buffers, of which the first is at `address`.
pub fn is_of(l: &mut Lowering, handle: Slot, resource: &Resource, address: u64) -> Slot {
    let distance = l.op_constant(integer::SUBTRACT, handle, address);
    l.compare_constant(integer::U_LESS, distance, resource.buffer.data.len() as u64 * BUFFER_STRIDE)
}

pub fn counter(l: &mut Lowering, owner: Slot) -> Result<Slot> {
    let mut counter = l.constant(UNBOUND, 64);
    for (resource, address) in Bindings(l.pipeline).addresses() {
        l.spend(1)?;
        if resource.binding.counter.is_some() {
            let distance = resource.buffer.data.len() as u64 * BUFFER_STRIDE;
            let (is_it, own) =
                (is_of(l, owner, resource, address), l.op_constant(integer::ADD, owner, distance));
            counter = l.select(is_it, own, counter);
        }
    }
    Ok(counter)
}

/// Faults if the handle names no buffer. One that is undefined faults where it becomes an address.
pub fn require_bound(l: &mut Lowering, handle: Slot) {
    let handle = l.freeze(handle, u64::MAX);
    for (bad, kind) in [(UNBOUND, FaultKind::Unbound), (PAST_THE_ARRAY, FaultKind::OutOfRange)] {
        let is_other = l.compare_constant(integer::NOT_EQUAL, handle, bad);
        l.require(is_other, kind);
    }
}

/// Both back ends give each resource in turn the lowest binding that is free. They count only those
/// that optimisation leaves, so the answer is taken only if it accounts for just the pipeline's.
fn assign_implicit(l: &mut Lowering) -> Result<Implicit> {
    let (mut taken, mut waiting) = (Vec::new(), BTreeMap::new());
    for (id, function) in l.module.functions.iter().enumerate() {
        let is_implicit = match split(intrinsic::stem(&function.name)) {
            Some((_, "resource.handlefrombinding")) => false,
            Some((_, "resource.handlefromimplicitbinding")) => true,
            _ => continue,
        };
        let class = class(&function.result)?;
        for [a, b, length] in tracing::constant_arguments(l, id)? {
            let length =
                if class.is_some() { u64::from((length as u32).wrapping_sub(1)) + 1 } else { 1 };
            match is_implicit {
                true => drop(waiting.insert(a, ((class, b), length))),
                false => taken.push(((class, a), b..b.saturating_add(length))),
            }
        }
    }
    let Pipeline { resources, .. } = l.pipeline;
    for binding in resources.iter().map(|resource| resource.binding) {
        let counter = binding.counter.map(u64::from);
        taken.extend(counter.map(|at| ((None, binding.set.into()), at..at + 1)));
    }
    let (mut assigned, mut tables, mut fits) = (Implicit::new(), HashSet::new(), true);
    for (order, (table, length)) in waiting {
        l.spend((taken.len() + resources.len()) as u64)?;
        taken.sort_by_key(|(_, range)| range.start);
        let others = taken.iter().filter(|(other, _)| *other == table);
        let first = others.fold(0, |first: u64, (_, range)| {
            if range.start < first.saturating_add(length) { first.max(range.end) } else { first }
        });
        taken.push((table, first..first.saturating_add(length)));
        fits &= resources.iter().any(|resource| position(resource, table.0) == (table, first));
        assigned.insert(order, first);
        tables.insert(table);
    }
    for table in tables {
        l.spend((taken.len() * resources.len()) as u64)?;
        let positions = resources.iter().map(|resource| position(resource, table.0));
        let is_taken =
            |at| taken.iter().any(|(other, range)| *other == table && range.contains(&at));
        fits &= positions.filter(|(own, _)| *own == table).all(|(_, at)| is_taken(at));
    }
    let doubt = "implicit bindings, where the module and the pipeline have different resources";
    if fits { Ok(assigned) } else { Err(Fault::unsupported(doubt)) }
}

/// The address of a global that is the push constants, or a member of a `cbuffer`.
pub fn global_in_buffer(l: &mut Lowering, id: GlobalId) -> Result<Option<Slot>> {
    let module = l.module;
    if module.globals[id].address_space == PUSH_CONSTANT_SPACE {
        return Ok(Some(l.constant(Bindings::PUSH_CONSTANTS, 64)));
    }
    let global = |metadata: &Metadata| match metadata.as_value()?.kind {
        ValueKind::Global(id) => Some(id),
        _ => None,
    };
    for listed in module.named("hlsl.cbs").iter().filter_map(|node| module.tuple(node)) {
        l.spend(listed.len() as u64)?;
        if let [holder, members @ ..] = listed
            && let Some(index) = members.iter().position(|member| global(member) == Some(id))
        {
            let holder =
                global(holder).ok_or_else(|| Fault::unsupported("a cbuffer with no handle"))?;
            let (buffer, offset) = (stored_handle(l, holder)?, member_offset(l, holder, index)?);
            let offset = l.constant(offset, 64);
            return Ok(Some(memory::offset(l, buffer, offset, false)));
        }
    }
    Ok(None)
}

/// The members are the fields of the handle's struct, without the padding.
fn member_offset(l: &Lowering, holder: GlobalId, index: usize) -> Result<u64> {
    let unknown = || Fault::unsupported("this layout of a cbuffer");
    let Type::Target(handle) = &l.module.globals[holder].ty else { return Err(unknown()) };
    let Some(Type::Struct(block)) = handle.types.first() else { return Err(unknown()) };
    let is_padding = |field: &Type| matches!(field, Type::Target(it) if it.padding().is_some());
    let fields = block.fields.iter().zip(l.module.layout.offsets(block));
    fields.filter(|(field, _)| !is_padding(field)).nth(index).map(|it| it.1).ok_or_else(unknown)
}

/// The handle that the module stores to a global. The optimiser may move a member's load above that
/// store, so the back ends do not wait for it either.
fn stored_handle(l: &mut Lowering, holder: GlobalId) -> Result<Slot> {
    let module = l.module;
    for function in &module.functions {
        l.spend(1 + function.instructions().count() as u64 / 16)?;
        let stored = function.instructions().find_map(|instruction| match &instruction.op {
            Op::Store { value, pointer, .. } if pointer.kind == ValueKind::Global(holder) => {
                Some(&value.kind)
            }
            _ => None,
        });
        if let Some(&ValueKind::Local(local)) = stored
            && let Some(instruction) = function.instructions().find(|it| it.result == Some(local))
            && let Op::Call(call) = &instruction.op
            && call.arguments.iter().take(4).all(|argument| argument.as_u64().is_some())
            && let Some(name) = call.function().map(|id| &module.functions[id].name)
            && let Some((back_end, short)) = split(intrinsic::stem(name))
            && let Some(handle) = lower(l, &Intrinsic { name, call, instruction }, back_end, short)?
            && let Some(bits) = l.known_bits(handle[0])
        {
            let name = &module.globals[holder].name;
            return (bits > PAST_THE_ARRAY)
                .then_some(handle[0])
                .ok_or_else(|| Fault::new(FaultKind::Unbound, format!("@{name}")));
        }
    }
    Err(Fault::unsupported("a cbuffer whose binding is not constant"))
}
