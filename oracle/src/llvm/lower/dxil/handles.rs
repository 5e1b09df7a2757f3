//! Binds resources by register and space. A handle is the address of its buffer.

use crate::llvm::dxil::Opcode;
use crate::llvm::dxil::metadata::{self, CLASSES, Range, Shape};
use crate::llvm::ir::{GlobalId, Type};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::layout::RESOURCE_WIDTH;
use crate::llvm::lower::{Lowering, Slots, globals, memory};
use crate::vm::arithmetic::integer;
use crate::vm::bindings::Bindings;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Slot, Space};
use crate::vm::value::Value;
use crate::vm::value::address::{BUFFER_STRIDE, STRAY};

#[derive(Default)]
pub struct Resources {
    ranges: Vec<Range>,
    views: Vec<View>,
}

/// Consecutive buffers of the pipeline, as one range of the shader sees them.
#[derive(Clone, Copy)]
pub struct View {
    /// An index into `Resources::ranges`.
    range: usize,
    register: u64,
    address: u64,
    count: u64,
    pub shape: Shape,
    /// The bytes that one step of the first coordinate covers.
    pub stride: u64,
    /// Texels are converted from their format. Those of 64 bits are read as pairs of words.
    pub converts: bool,
    /// From a buffer to its counter, or 0.
    pub counter_distance: u64,
    /// In bytes, if every buffer has the same.
    pub size: Option<u64>,
}

/// Reads the module's resources, and gives a value to the globals that stand for them.
pub fn declare(l: &mut Lowering) -> Result<()> {
    l.resources.ranges = metadata::ranges(l.module);
    for (index, range) in l.resources.ranges.clone().into_iter().enumerate() {
        let work = l.pipeline.resources.len();
        l.spend(work as u64)?;
        let views = views(l, index, &range);
        if let Some(global) = range.global {
            fill_global(l, global, &range, &views)?;
        }
        l.resources.views.extend(views);
    }
    Ok(())
}

fn views(l: &Lowering, index: usize, range: &Range) -> Vec<View> {
    let mut views = Vec::new();
    for (resource, address) in Bindings(l.pipeline).addresses() {
        let (binding, buffer) = (resource.binding, &resource.buffer);
        let (first, buffers) = (u64::from(binding.register), buffer.data.len() as u64);
        let (register, end) =
            (first.max(range.first), (first + buffers).min(range.first + range.count));
        let is_there =
            (resource.kind.register_class(), binding.space.into()) == (range.class, range.space);
        let stride = match range.shape {
            _ if !is_there || register >= end => continue,
            Shape::Typed => u64::from(buffer.channels.max(1)) * buffer.format.size() as u64,
            Shape::Raw => 1,
            Shape::Structured(stride) => stride,
            Shape::Rows => 16,
            Shape::Other => continue,
        };
        let size = buffer.data[0].len();
        views.push(View {
            range: index,
            register,
            address: address + (register - first) * BUFFER_STRIDE,
            count: end - register,
            shape: range.shape,
            stride,
            converts: range.shape == Shape::Typed && buffer.format.size() < 8,
            counter_distance: binding.counter.map_or(0, |_| buffers * BUFFER_STRIDE),
            size: buffer.data.iter().all(|it| it.len() == size).then_some(size as u64),
        });
    }
    views
}

/// Each element holds the index of its buffer, or 0 if it has none.
fn fill_global(l: &mut Lowering, id: GlobalId, range: &Range, views: &[View]) -> Result<()> {
    let mut element = &l.module.globals[id].ty;
    while let Type::Array(_, inner) = element {
        element = inner;
    }
    let Type::Struct(it) = element else { return Ok(()) };
    let Some(name) = it.name.as_deref().filter(|&name| name != "dx.types.Handle") else {
        return Ok(());
    };
    l.resource_types.insert(name);
    let stride = l.module.layout.size(element).max(2);
    let bound = views.iter().map(|view| view.register + view.count - range.first).max();
    let count = if range.count < u32::MAX.into() { range.count } else { bound.unwrap_or(1) };
    let size = stride.saturating_mul(count.saturating_sub(1)).saturating_add(2);
    let variable = memory::allocate(l, Space::Registers, size, true)?;
    l.globals.insert(id, variable);
    let unbound = (0..count).map(|element| (element, 0));
    let bound = views.iter().flat_map(|view| {
        (0..view.count).map(|n| (view.register - range.first + n, view.address / BUFFER_STRIDE + n))
    });
    for (element, buffer) in unbound.chain(bound) {
        if buffer >> RESOURCE_WIDTH != 0 {
            return Err(Fault::unsupported("a pipeline of so many buffers"));
        }
        let buffer = l.constant(buffer, RESOURCE_WIDTH);
        globals::preset(l, variable, element * stride, buffer)?;
    }
    Ok(())
}

pub fn lower(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    Ok(Some(match opcode {
        Opcode::CreateHandle => {
            let (class, id) = (super::choice(it, 1, &CLASSES)?, it.literal(2)?);
            let register = l.scalar(it.argument(3)?)?;
            vec![handle(l, register, |range| (range.class, range.id) == (class, id))?]
        }
        Opcode::CreateHandleFromBinding => {
            let (binding, register) = (l.value(it.argument(1)?)?, l.scalar(it.argument(2)?)?);
            let binding: Option<Vec<_>> = binding.iter().map(|&it| l.known_bits(it)).collect();
            let Some(&[first, _, space, class]) = binding.as_deref() else {
                return Err(shape_mismatch());
            };
            let class = *CLASSES.get(class as usize).ok_or_else(shape_mismatch)?;
            vec![handle(l, register, |it| (it.class, it.space, it.first) == (class, space, first))?]
        }
        Opcode::CreateHandleForLib => match l.value(it.argument(1)?)?[..] {
            [buffer @ Slot { width: RESOURCE_WIDTH, .. }] => {
                let buffer = l.compute(integer::U_CONVERT, 64, &[buffer]);
                vec![l.op_constant(integer::MULTIPLY, buffer, BUFFER_STRIDE)]
            }
            _ => return Err(Fault::unsupported("a resource that the module does not declare")),
        },
        Opcode::AnnotateHandle => l.value(it.argument(1)?)?,
        _ => return Ok(None),
    }))
}

/// The buffer at a register of a range. A register outside it gives a stray handle.
fn handle(l: &mut Lowering, register: Slot, is_meant: impl Fn(&Range) -> bool) -> Result<Slot> {
    let Resources { ranges, views } = &l.resources;
    let index = ranges.iter().position(is_meant);
    let index = index.ok_or_else(|| Fault::malformed("the module declares no such resource"))?;
    let (Range { class, first, space, shape, .. }, work) =
        (ranges[index], ranges.len() + views.len());
    let views: Vec<_> = views.iter().copied().filter(|view| view.range == index).collect();
    l.spend(work as u64 / 8)?;
    if shape == Shape::Other {
        return Err(Fault::unsupported("a resource that is no buffer"));
    } else if views.is_empty() {
        let detail = format!("nothing is at register {class}{first}, space {space}");
        return Err(Fault::new(FaultKind::Unbound, detail));
    }
    let stray = Value { origin: l.site.instruction, ..Value::exact(STRAY) };
    let (register, stray) = (l.compute(integer::U_CONVERT, 64, &[register]), l.fixed(stray, 64));
    Ok(views.iter().fold(stray, |rest, view| {
        let element = l.op_constant(integer::SUBTRACT, register, view.register);
        let is_in = l.compare_constant(integer::U_LESS, element, view.count);
        let distance = l.op_constant(integer::MULTIPLY, element, BUFFER_STRIDE);
        let address = l.op_constant(integer::ADD, distance, view.address);
        l.select(is_in, address, rest)
    }))
}

/// The views that a handle may be of.
pub struct Handle {
    pub address: Slot,
    pub views: Vec<View>,
}

impl Handle {
    /// Argument 1, which the operation is about to use.
    pub fn of(l: &mut Lowering, it: &Intrinsic) -> Result<Self> {
        let address = l.scalar(it.argument(1)?)?;
        let Resources { ranges, views } = &l.resources;
        let is_early = ranges.iter().any(|range| range.global.is_some());
        let is_known = |range: &Range| range.has_registers() && range.shape != Shape::Other;
        let (kind, detail) = if ranges.iter().all(is_known) {
            (FaultKind::Unbound, "")
        } else {
            (FaultKind::Unsupported, "a resource that is no buffer, or has no register yet")
        };
        let (known, work) = (l.known_bits(address), ranges.len() + views.len());
        let may_be = |view: &&View| {
            known.is_none_or(|it| it.wrapping_sub(view.address) < view.count * BUFFER_STRIDE)
        };
        let views = views.iter().filter(may_be).copied().collect();
        l.spend(work as u64 / 8)?;
        if is_early {
            let is_bound = l.compare_constant(integer::NOT_EQUAL, address, 0);
            l.require_or(is_bound, kind, detail);
        }
        Ok(Self { address, views })
    }

    /// Something about the view, chosen while the program runs if it has to be.
    pub fn property(&self, l: &mut Lowering, width: u8, of: impl Fn(&View) -> u64) -> Slot {
        let usual = self.views.first().map_or(0, &of);
        let mut chosen = l.constant(usual, width);
        for view in self.views.iter().filter(|view| of(view) != usual) {
            let distance = l.op_constant(integer::SUBTRACT, self.address, view.address);
            let is_it = l.compare_constant(integer::U_LESS, distance, view.count * BUFFER_STRIDE);
            let own = l.constant(of(view), width);
            chosen = l.select(is_it, own, chosen);
        }
        chosen
    }
}
