//! What is done with a handle. An element is reached by a pointer, and lies as the module's data
//! layout has it: both back ends take their strides and offsets from there.

use hlslsmith_hlsl::case::ResourceKind;

use super::{BackEnd, binding};
use crate::llvm::ir::{Op, RmwOp, Type, Value, ValueKind};
use crate::llvm::lower::atomic::{self, Change};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, layout, memory};
use crate::vm::arithmetic::integer;
use crate::vm::bindings::Bindings;
use crate::vm::builder::Builder;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Scope, Slot, Space, Step};

/// `Dim` of an image that is a buffer.
const BUFFER_DIMENSION: u32 = 5;
/// The widest vector that a byte address buffer is asked for.
const WIDEST_ACCESS: u64 = 32;

struct Buffer<'a> {
    handle: Slot,
    /// `i8` in a byte address buffer.
    element: &'a Type,
    is_typed: bool,
    /// Out of range, Direct3D loads zeros and drops stores.
    is_robust: bool,
}

pub fn lower(
    l: &mut Lowering,
    it: &Intrinsic,
    back_end: BackEnd,
    name: &str,
) -> Result<Option<Slots>> {
    let Some(name) = name.strip_prefix("resource.") else { return Ok(None) };
    Ok(Some(match name {
        "getbasepointer" => vec![bound_handle(l, it)?],
        "getpointer" => vec![element(l, it)?.0],
        "getdimensions.x" => {
            let buffer = buffer(l, it)?;
            vec![length(l, &buffer)?]
        }
        "load.rawbuffer" | "load.typedbuffer" => {
            let (pointer, is_inside) = element_at_offset(l, it, name)?;
            if back_end == BackEnd::Spirv {
                return memory::load(l, pointer, it.ty()).map(Some);
            }
            let mut slots =
                memory::load(l, pointer, it.ty().member(0).ok_or_else(|| it.unsupported())?)?;
            let unknown = l.undefined_scalar(1);
            slots.push(l.select(is_inside, is_inside, unknown));
            slots
        }
        "store.rawbuffer" | "store.typedbuffer" => {
            let value = it.argument(if name == "store.rawbuffer" { 3 } else { 2 })?;
            let (slots, (pointer, _)) = (l.value(value)?, element_at_offset(l, it, name)?);
            memory::store(l, pointer, &value.ty, &slots)?;
            Vec::new()
        }
        "updatecounter" => vec![update_counter(l, it, back_end)?],
        _ => return Ok(None),
    }))
}

fn bound_handle(l: &mut Lowering, it: &Intrinsic) -> Result<Slot> {
    let handle = l.scalar(it.argument(0)?)?;
    binding::require_bound(l, handle);
    Ok(handle)
}

fn buffer<'a>(l: &mut Lowering, it: &Intrinsic<'a>) -> Result<Buffer<'a>> {
    let ty = &it.argument(0)?.ty;
    let unknown = || Fault::unsupported(format!("a resource of the type {ty}"));
    let Type::Target(target) = ty else { return Err(unknown()) };
    let (element, is_typed) = match (target.name.as_str(), &target.types[..], &target.integers[..])
    {
        ("dx.RawBuffer", [element], _) => (element, false),
        ("spirv.VulkanBuffer", [Type::Array(0, element)], _) => (&**element, false),
        ("dx.TypedBuffer", [element], _)
        | ("spirv.Image" | "spirv.SignedImage", [element], [BUFFER_DIMENSION, ..]) => {
            (element, true)
        }
        _ => return Err(unknown()),
    };
    let is_robust = target.name.starts_with("dx.");
    Ok(Buffer { handle: bound_handle(l, it)?, element, is_typed, is_robust })
}

fn stride(l: &Lowering, buffer: &Buffer) -> Result<u32> {
    let stride = u32::try_from(l.module.layout.size(buffer.element)).ok().filter(|&it| it > 0);
    stride.ok_or_else(|| Fault::unsupported(format!("a buffer of {}", buffer.element)))
}

fn length(l: &mut Lowering, buffer: &Buffer) -> Result<Slot> {
    let (handle, stride) = (buffer.handle.register, stride(l, buffer)?);
    Ok(l.produce(32, |to| match buffer.is_typed {
        true => Step::TexelCount { to, image: handle },
        false => Step::ArrayLength { to, pointer: handle, stride },
    }))
}

/// A pointer to the element that the first two arguments name, and whether it is in range.
fn element(l: &mut Lowering, it: &Intrinsic) -> Result<(Slot, Slot)> {
    let (buffer, index) = (buffer(l, it)?, l.scalar(it.argument(1)?)?);
    let (stride, index) =
        (u64::from(stride(l, &buffer)?), l.compute(integer::U_CONVERT, 64, &[index]));
    let pointer = if buffer.is_typed {
        require_plain_texels(l, it, &buffer)?;
        l.produce(64, |to| Step::TexelAddress { to, image: buffer.handle.register, index })
    } else {
        let distance = l.op_constant(integer::MULTIPLY, index, stride);
        memory::offset(l, buffer.handle, distance, false)
    };
    if !buffer.is_robust {
        return Ok((pointer, l.constant(1, 1)));
    }
    let length = length(l, &buffer)?;
    let length = l.compute(integer::U_CONVERT, 64, &[length]);
    let is_outside = l.compare(integer::U_LESS_EQUAL, length, index);
    let size = if stride == 1 { WIDEST_ACCESS } else { stride };
    let zeros = memory::allocate(l, Space::Registers, size, false)?;
    let pointer = Builder::when(l, is_outside, &[pointer], |code| {
        let zero = code.constant(0, 8);
        (0..size).try_for_each(|at| memory::write(code, zeros, at, zero))?;
        Ok(vec![zeros])
    })?;
    Ok((pointer[0], l.op(integer::NOT, &[is_outside])))
}

/// In a structured buffer, the third argument is an offset into the element.
fn element_at_offset(l: &mut Lowering, it: &Intrinsic, name: &str) -> Result<(Slot, Slot)> {
    let (pointer, is_inside) = element(l, it)?;
    if !name.ends_with("rawbuffer") || *buffer(l, it)?.element == Type::Int(8) {
        return Ok((pointer, is_inside));
    }
    let offset = l.scalar(it.argument(2)?)?;
    let offset = l.compute(integer::U_CONVERT, 64, &[offset]);
    Ok((memory::offset(l, pointer, offset, false), is_inside))
}

/// A pointer cannot convert a texel, so the format must be the shader's type.
fn require_plain_texels(l: &mut Lowering, it: &Intrinsic, buffer: &Buffer) -> Result<()> {
    let (width, size) = (layout::width(buffer.element)?, texel_size(l, it, buffer)?);
    for (resource, address) in Bindings(l.pipeline).addresses() {
        l.spend(1)?;
        let is_typed = matches!(resource.kind, ResourceKind::Buffer | ResourceKind::RWBuffer);
        let channel = resource.buffer.format.size() as u64;
        let is_plain = channel * 8 == width.into()
            && channel * u64::from(resource.buffer.channels.max(1)) >= size;
        if is_typed && !is_plain {
            let is_it = binding::is_of(l, buffer.handle, resource, address);
            let is_other = l.op(integer::NOT, &[is_it]);
            l.require(is_other, FaultKind::Unsupported);
        }
    }
    Ok(())
}

/// The type of a SPIR-V image names only one channel. How many the shader has shows in the accesses
/// through the pointer, or in what is said of it where it is returned.
fn texel_size(l: &mut Lowering, it: &Intrinsic, buffer: &Buffer) -> Result<u64> {
    let (layout, function) = (&l.module.layout, &l.module.functions[l.functions.current()]);
    l.spend(function.instructions().count() as u64 / 64)?;
    let is_result =
        |value: &Value| Some(&value.kind) == it.instruction.result.map(ValueKind::Local).as_ref();
    let accessed = function.instructions().filter_map(|instruction| match &instruction.op {
        Op::Load { pointer, .. } if is_result(pointer) => Some(layout.store_size(&instruction.ty)),
        Op::Store { pointer, value, .. } if is_result(pointer) => {
            Some(layout.store_size(&value.ty))
        }
        Op::Ret(Some(pointer)) if is_result(pointer) => {
            function.result_attributes.dereferenceable()
        }
        _ => None,
    });
    let operands = it.call.arguments.iter().map(|argument| &argument.ty).chain([it.ty()]);
    let texels = operands.filter(|ty| ty.lanes() > 1).chain([buffer.element]);
    let sizes = accessed.chain(texels.map(|ty| layout.store_size(ty)));
    Ok(sizes.chain(it.call.result_attributes.dereferenceable()).max().unwrap_or(0))
}

/// Gives the value before an increment, and after a decrement.
fn update_counter(l: &mut Lowering, it: &Intrinsic, back_end: BackEnd) -> Result<Slot> {
    let mut counter = bound_handle(l, it)?;
    if back_end == BackEnd::DirectX {
        counter = binding::counter(l, counter)?;
        binding::require_bound(l, counter);
    }
    let (step, is_read) = (l.scalar(it.argument(1)?)?, l.functions.is_used(it.instruction, 0));
    let step = l.compute(integer::S_CONVERT, 32, &[step]);
    let old = atomic::update(l, counter, Change::With(RmwOp::Add, step), Scope::Device, is_read)?;
    let fall = l.op_constant(integer::S_MIN, step, 0);
    Ok(l.op(integer::ADD, &[old, fall]))
}
