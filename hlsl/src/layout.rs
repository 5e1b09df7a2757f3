//! The rules by which each compiler lays a type out in a buffer.

use crate::case::{Dialect, LayoutRule};
use crate::numeric::{Numeric, Scalar};
use crate::typed::{ArrayType, Layout, Placement, StructType, Type};

/// The bytes in one register of a constant buffer.
const REGISTER: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Structured,
    Constant,
    PushConstant,
    /// `Load<T>` and `Store<T>` of a byte-address buffer, and `sizeof`.
    Bytes,
}

impl Layout {
    /// Of the `T` in `Load<T>` and `Store<T>` of a byte-address buffer.
    pub fn in_bytes(ty: &Type, dialect: Dialect) -> Self {
        Self::of(ty, None, Usage::Bytes, dialect)
    }

    /// `row_major` is the orientation written on the type itself, if any. Fields have their own.
    pub(crate) fn of(ty: &Type, row_major: Option<bool>, usage: Usage, dialect: Dialect) -> Self {
        let is_constant = usage == Usage::Constant;
        let aligned = |relaxed| Packing::Aligned { std140: is_constant, relaxed };
        let (direct_x, clang) = match is_constant {
            true => (
                Packing::Registers { thin_matrices: false },
                Packing::Registers { thin_matrices: true },
            ),
            false => (Packing::Natural, Packing::Packed),
        };
        let (dxc, clang) = match dialect.layout {
            _ if usage == Usage::Bytes => {
                (Packing::Bytes { row_major: dialect.legacy_matrix_order }, clang)
            }
            LayoutRule::CompilerDefault => (aligned(true), clang),
            LayoutRule::DirectX => (direct_x, clang),
            // clang refuses these two flags, but DXC's own releases differ on the first.
            LayoutRule::Scalar => (Packing::Scalar, Packing::Natural),
            LayoutRule::OpenGl => (aligned(false), aligned(false)),
        };
        let row_major = row_major.unwrap_or(dialect.row_major);
        let mut layout = dxc.layout(ty, row_major);
        let mut other = clang.layout(ty, row_major);
        if usage == Usage::PushConstant && dialect.layout == LayoutRule::DirectX && other == layout
        {
            // DirectX has no push constants. DXC packs them, and Slang takes them for a constant buffer.
            other = Packing::Registers { thin_matrices: false }.layout(ty, row_major);
        }
        if matches!(usage, Usage::Constant | Usage::PushConstant) {
            // There is only one element.
            other.stride = layout.stride;
        }
        // The legacy order is DXC's alone as well.
        let is_shared = usage != Usage::Bytes || !dialect.legacy_matrix_order;
        layout.disputed = (is_shared && other != layout).then(|| other.into());
        layout
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// As in C: everything is aligned like its scalars.
    Natural,
    /// As `Natural`, with one orientation for all matrices.
    Bytes { row_major: bool },
    /// As `Natural`, without padding at the end of a struct that is a field.
    Scalar,
    /// No padding at all, and bit-fields take only the bytes that they need.
    Packed,
    /// Direct3D's constant buffers: aggregates start a register and vectors do not straddle one.
    /// A matrix stored as one vector is such an aggregate only with `thin_matrices`.
    Registers { thin_matrices: bool },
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
    /// With the padding that follows an element of an array.
    fn padded(self) -> Self {
        Self { size: self.size.next_multiple_of(self.alignment), ..self }
    }

    fn shifted(&self, by: u32) -> impl Iterator<Item = Placement> {
        self.components.iter().map(move |&part| Placement { offset: part.offset + by, ..part })
    }
}

impl Packing {
    fn layout(self, ty: &Type, row_major: bool) -> Layout {
        let Block { components, size, .. } = self.block(ty, row_major).padded();
        Layout { components, stride: size, disputed: None }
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
        let alignment = match self {
            Self::Aligned { .. } => length.next_power_of_two() * lane,
            Self::Packed => 1,
            _ => lane,
        };
        Block { components, size: length * lane, alignment, lane: Some(lane) }
    }

    /// A matrix is an array of its rows or of its columns.
    fn numeric(self, Numeric { scalar, shape }: Numeric, row_major: bool) -> Block {
        let (rows, columns) = (u32::from(shape.rows()), u32::from(shape.columns()));
        let row_major = if let Self::Bytes { row_major } = self { row_major } else { row_major };
        let is_vector = match self {
            _ if !shape.is_matrix() => true,
            Self::Registers { thin_matrices } => {
                !thin_matrices && 1 == if row_major { rows } else { columns }
            }
            _ => rows == 1 || columns == 1,
        };
        if is_vector {
            return self.vector(scalar, rows * columns);
        }
        if row_major {
            return self.repeat(self.vector(scalar, columns), rows);
        }
        let stored = self.repeat(self.vector(scalar, rows), columns);
        let by_rows = (0..rows * columns).map(|i| (i % columns * rows + i / columns) as usize);
        Block { components: by_rows.map(|i| stored.components[i]).collect(), ..stored }
    }

    fn array(self, array: &ArrayType, row_major: bool) -> Block {
        self.repeat(self.block(&array.element, row_major), array.length.unwrap_or(0))
    }

    fn repeat(self, element: Block, length: u32) -> Block {
        let (size, alignment) = (element.size, self.aggregate_alignment(element.alignment));
        let element = Block { alignment, ..element }.padded();
        let stride = element.size;
        let unused = if let Self::Registers { .. } = self { stride - size } else { 0 };
        let components = (0..length).flat_map(|i| element.shifted(i * stride)).collect();
        Block { components, size: length * stride - unused, alignment, lane: None }
    }

    fn aggregate_alignment(self, of_parts: u32) -> u32 {
        match self {
            Self::Registers { .. } | Self::Aligned { std140: true, .. } => of_parts.max(REGISTER),
            _ => of_parts,
        }
    }

    fn structure(self, structure: &StructType) -> Block {
        let mut components: Vec<Placement> = Vec::with_capacity(structure.components);
        let (mut end, mut size, mut alignment) = (0, 0, 1);
        // The offset, size and used bits of the word that holds the latest bit-field.
        let mut open_word = None;
        for field in &structure.fields {
            let mut block = self.block(&field.ty, field.row_major);
            let mut offset = field.placement.unwrap_or_else(|| self.field_offset(end, &block));
            if let Some(width) = field.bits {
                let (word, start) = open_word
                    .filter(|&(_, size, used)| {
                        size == block.size && u32::from(used + width) <= size * 8
                    })
                    .map_or((offset, 0), |(word, _, used)| (word, used));
                open_word = Some((word, block.size, start + width));
                (offset, block.components[0].bits) = (word, Some((start, width)));
                if self == Self::Packed {
                    block.size = (start + width).div_ceil(8).into();
                }
            } else {
                open_word = None;
            }
            components.extend(block.shifted(offset));
            end = offset + block.size;
            (size, alignment) = (size.max(end), alignment.max(block.alignment));
        }
        let block =
            Block { components, size, alignment: self.aggregate_alignment(alignment), lane: None };
        if let Self::Registers { .. } | Self::Scalar = self { block } else { block.padded() }
    }

    fn field_offset(self, end: u32, field: &Block) -> u32 {
        let (Self::Registers { .. } | Self::Aligned { relaxed: true, .. }, Some(lane)) =
            (self, field.lane)
        else {
            return end.next_multiple_of(field.alignment);
        };
        if field.alignment > REGISTER {
            return end.next_multiple_of(field.alignment);
        }
        let offset = end.next_multiple_of(lane);
        let straddles = offset % REGISTER + field.size > REGISTER;
        if straddles { offset.next_multiple_of(REGISTER) } else { offset }
    }
}
