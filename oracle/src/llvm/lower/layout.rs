//! The scalars of a type: how wide each is in a register, and where it lies in memory.

use super::Lowering;
use crate::llvm::ir::Type;
use crate::vm::fault::{Fault, Result};
use crate::vm::value::Width;

/// The index of a resource's buffer fits the smallest struct that can stand for one.
pub const RESOURCE_WIDTH: Width = 16;

#[derive(Clone, Copy)]
pub struct Leaf {
    /// In bytes.
    pub offset: u64,
    pub width: Width,
    pub kind: LeafKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeafKind {
    Integer,
    Float,
    /// A pointer or a handle, of this many bytes in memory.
    Pointer(u64),
    /// A vector whose lanes are not whole bytes, and lie bit by bit.
    Packed(u32),
}

/// Of a scalar, or of each lane of a vector.
pub fn width(ty: &Type) -> Result<Width> {
    match (ty.scalar(), ty.scalar().bits()) {
        (Type::Pointer(_) | Type::Target(_), _) => Ok(64),
        (_, Some(bits @ 1..=64)) => Ok(bits as Width),
        _ => Err(Fault::unsupported(format!("an operation on {ty}"))),
    }
}

pub fn widths(l: &mut Lowering, ty: &Type) -> Result<Vec<Width>> {
    let lanes = |leaf: Leaf| match leaf.kind {
        LeafKind::Packed(lanes) => std::iter::repeat_n(leaf.width, lanes as usize),
        _ => std::iter::repeat_n(leaf.width, 1),
    };
    Ok(leaves(l, ty)?.into_iter().flat_map(lanes).collect())
}

pub fn leaves(l: &mut Lowering, ty: &Type) -> Result<Vec<Leaf>> {
    let mut leaves = Vec::new();
    collect(l, ty, 0, &mut leaves)?;
    Ok(leaves)
}

/// The bytes from one lane of a vector to the next. Only DXC pads lanes as it pads elements.
pub fn lane_stride(l: &Lowering, lane: &Type) -> u64 {
    if l.is_dxil { l.module.layout.size(lane) } else { l.module.layout.store_size(lane) }
}

pub fn is_resource(l: &Lowering, ty: &Type) -> bool {
    matches!(ty, Type::Struct(it) if it.name.as_deref().is_some_and(|it| l.resource_types.contains(it)))
}

/// Pays for asking the data layout about a type, which walks its tree once for each level.
pub fn charge(l: &mut Lowering, ty: &Type) -> Result<()> {
    fn cost(ty: &Type, depth: u64) -> u64 {
        depth
            + match ty {
                Type::Array(_, element) => cost(element, depth + 1),
                Type::Struct(it) => it.fields.iter().map(|field| cost(field, depth + 1)).sum(),
                _ => 0,
            }
    }
    l.spend(1 + cost(ty, 1) / 128)
}

fn collect(l: &mut Lowering, ty: &Type, offset: u64, leaves: &mut Vec<Leaf>) -> Result<()> {
    charge(l, ty)?;
    let layout = &l.module.layout;
    let mut leaf = |width, kind| leaves.push(Leaf { offset, width, kind });
    match ty {
        Type::Void | Type::Token | Type::Metadata => {}
        Type::Target(it) if it.padding().is_some() => {}
        &Type::Int(bits @ 65..) => {
            l.spend(u64::from(bits) / 8)?;
            leaves.extend((0..bits).step_by(64).map(|first| Leaf {
                offset: offset.saturating_add(u64::from(first) / 8),
                width: (bits - first).min(64) as Width,
                kind: LeafKind::Integer,
            }));
        }
        Type::Int(_) => leaf(width(ty)?, LeafKind::Integer),
        Type::Half | Type::Float | Type::Double => leaf(width(ty)?, LeafKind::Float),
        Type::Pointer(_) | Type::Target(_) => leaf(64, LeafKind::Pointer(layout.store_size(ty))),
        Type::Vector(lanes, _) if !l.is_dxil && width(ty)? % 8 != 0 => {
            l.spend((*lanes).into())?;
            leaf(width(ty)?, LeafKind::Packed(*lanes));
        }
        Type::Vector(_, element) | Type::Array(_, element) => {
            let is_vector = matches!(ty, Type::Vector(..));
            let stride = if is_vector { lane_stride(l, element) } else { layout.size(element) };
            for index in 0..ty.member_count().unwrap_or(0) {
                collect(l, element, offset.saturating_add(stride.saturating_mul(index)), leaves)?;
            }
        }
        Type::Struct(_) if is_resource(l, ty) => {
            leaf(RESOURCE_WIDTH, LeafKind::Integer);
        }
        Type::Struct(it) => {
            for (field, at) in it.fields.iter().zip(layout.offsets(it)) {
                collect(l, field, offset.saturating_add(at), leaves)?;
            }
        }
    }
    Ok(())
}
