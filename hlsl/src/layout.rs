//! Where the components of a type lie in a buffer.

use crate::case::{Dialect, LayoutRule};
use crate::numeric::{Numeric, Scalar};
use crate::typed::{ArrayType, StructType, Type};

/// The bytes in one register of a constant buffer.
const REGISTER: u32 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One for each component of the type, in order.
    pub components: Vec<Placement>,
    /// Bytes from one element of a buffer to the next.
    pub stride: u32,
    /// Where clang's layout is not this one, which is DXC's.
    pub disputed: Option<Box<Layout>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub offset: u32,
    pub scalar: Scalar,
    /// The lowest bit and the width of a bit-field within the scalar at `offset`.
    pub bits: Option<(u8, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Structured,
    Constant,
    PushConstant,
    /// `Load<T>` and `Store<T>` of a byte-address buffer, and `sizeof`.
    Bytes,
}

impl Layout {
    /// `row_major` is the orientation written on the type itself, if any. Fields have their own.
    pub(crate) fn of(ty: &Type, row_major: Option<bool>, usage: Usage, dialect: Dialect) -> Self {
        let is_constant = usage == Usage::Constant;
        let direct_x = if is_constant { Packing::Registers } else { Packing::Tight };
        let aligned = |relaxed| Packing::Aligned { std140: is_constant, relaxed };
        let (dxc, clang) = match dialect.layout {
            _ if usage == Usage::Bytes => (Packing::Tight, Packing::Tight),
            LayoutRule::CompilerDefault => (aligned(true), direct_x),
            LayoutRule::DirectX => (direct_x, direct_x),
            // clang refuses these two flags, so it has no opinion.
            LayoutRule::Scalar => (Packing::Tight, Packing::Tight),
            LayoutRule::OpenGl => (aligned(false), aligned(false)),
        };
        let row_major = row_major.unwrap_or(dialect.row_major);
        let mut layout = dxc.layout(ty, row_major);
        if clang != dxc {
            let mut other = clang.layout(ty, row_major);
            if usage != Usage::Structured {
                // There is only one element.
                other.stride = layout.stride;
            }
            layout.disputed = (other != layout).then(|| other.into());
        }
        layout
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// Everything is aligned like its scalars.
    Tight,
    /// Direct3D's constant buffers: aggregates start a register and vectors do not straddle one.
    Registers,
    /// GLSL's std430 or std140. A `relaxed` vector field is placed as in `Registers`.
    Aligned { std140: bool, relaxed: bool },
}

/// A type laid out from offset 0.
struct Block {
    components: Vec<Placement>,
    size: u32,
    alignment: u32,
    /// For a scalar or vector, the size of one component.
    lane: Option<u32>,
}

impl Block {
    fn shifted(&self, by: u32) -> impl Iterator<Item = Placement> {
        self.components.iter().map(move |&part| Placement { offset: part.offset + by, ..part })
    }
}

impl Packing {
    fn layout(self, ty: &Type, row_major: bool) -> Layout {
        let Block { components, size, alignment, .. } = self.block(ty, row_major);
        Layout { components, stride: size.next_multiple_of(alignment), disputed: None }
    }

    fn block(self, ty: &Type, row_major: bool) -> Block {
        match (ty, ty.numeric()) {
            (_, Some(numeric)) => self.numeric(numeric, row_major),
            (Type::Array(array), _) => self.array(array, row_major),
            (Type::Struct(structure), _) => self.structure(structure),
            _ => unreachable!("{ty} cannot be in a buffer"),
        }
    }

    fn vector(self, scalar: Scalar, length: u32) -> Block {
        let lane = scalar.bits() / 8;
        let components =
            (0..length).map(|i| Placement { offset: i * lane, scalar, bits: None }).collect();
        let lanes = if let Self::Aligned { .. } = self { length.next_power_of_two() } else { 1 };
        Block { components, size: length * lane, alignment: lanes * lane, lane: Some(lane) }
    }

    /// A matrix is an array of its rows or of its columns.
    fn numeric(self, Numeric { scalar, shape }: Numeric, row_major: bool) -> Block {
        let (rows, columns) = (u32::from(shape.rows()), u32::from(shape.columns()));
        let is_spread = self == Self::Registers && shape.is_matrix() && !row_major;
        if columns == 1 || (rows == 1 && !is_spread) {
            return self.vector(scalar, rows * columns);
        }
        if row_major {
            return self.repeat(&self.vector(scalar, columns), rows);
        }
        let stored = self.repeat(&self.vector(scalar, rows), columns);
        let by_rows = (0..rows * columns).map(|i| (i % columns * rows + i / columns) as usize);
        Block { components: by_rows.map(|i| stored.components[i]).collect(), ..stored }
    }

    fn array(self, array: &ArrayType, row_major: bool) -> Block {
        self.repeat(&self.block(&array.element, row_major), array.length.unwrap_or(0))
    }

    fn repeat(self, element: &Block, length: u32) -> Block {
        let alignment = self.aggregate_alignment(element.alignment);
        let stride = element.size.next_multiple_of(alignment);
        let unused = if self == Self::Registers { stride - element.size } else { 0 };
        let components = (0..length).flat_map(|i| element.shifted(i * stride)).collect();
        Block { components, size: length * stride - unused, alignment, lane: None }
    }

    fn aggregate_alignment(self, of_parts: u32) -> u32 {
        match self {
            Self::Registers | Self::Aligned { std140: true, .. } => of_parts.max(REGISTER),
            _ => of_parts,
        }
    }

    fn structure(self, structure: &StructType) -> Block {
        let mut components: Vec<Placement> = Vec::with_capacity(structure.components);
        let (mut end, mut size, mut alignment) = (0, 0, 1);
        let mut open_word = None;
        for field in &structure.fields {
            let mut block = self.block(&field.ty, field.row_major);
            if let Some(width) = field.bits {
                let scalar = block.components[0].scalar;
                if let Some(shared) = open_word.and_then(|word| next_bit_field(word, scalar, width))
                {
                    components.push(shared);
                    open_word = Some(shared);
                    continue;
                }
                block.components[0].bits = Some((0, width));
            }
            let offset = field.placement.unwrap_or_else(|| self.field_offset(end, &block));
            components.extend(block.shifted(offset));
            open_word = field.bits.and(components.last().copied());
            end = offset + block.size;
            (size, alignment) = (size.max(end), alignment.max(block.alignment));
        }
        let alignment = self.aggregate_alignment(alignment);
        if self != Self::Registers {
            size = size.next_multiple_of(alignment);
        }
        Block { components, size, alignment, lane: None }
    }

    fn field_offset(self, end: u32, field: &Block) -> u32 {
        let (Self::Registers | Self::Aligned { relaxed: true, .. }, Some(lane)) =
            (self, field.lane)
        else {
            return end.next_multiple_of(field.alignment);
        };
        let offset = end.next_multiple_of(lane);
        let straddles = offset % REGISTER + field.size > REGISTER;
        if straddles { offset.next_multiple_of(REGISTER) } else { offset }
    }
}

/// The place of a bit-field in the word of the one before it, if there is room.
fn next_bit_field(previous: Placement, scalar: Scalar, width: u8) -> Option<Placement> {
    let start = previous.bits.map(|(start, width)| start + width)?;
    let fits = previous.scalar.bits() == scalar.bits() && u32::from(start + width) <= scalar.bits();
    fits.then_some(Placement { offset: previous.offset, scalar, bits: Some((start, width)) })
}
