//! Types, and where their parts lie in registers and in buffers.

use std::rc::Rc;

use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::{Lowering, shape_mismatch};
use crate::spirv::binary::Instruction;
use crate::vm::fault::{Fault, Result};
use crate::vm::program::Space;
use crate::vm::value::Width;

/// Bounds every recursion over a type.
const MAX_DEPTH: u32 = 64;

pub struct Type {
    pub kind: Kind,
    /// How many registers a value takes.
    pub scalars: u64,
    depth: u32,
}

pub enum Kind {
    Void,
    /// A bool or an integer.
    Integer(Width),
    Float(Width),
    Vector(Rc<Type>, u32),
    /// The column type and the number of columns.
    Matrix(Rc<Type>, u32),
    Array {
        element: Rc<Type>,
        length: Option<u32>,
        stride: Option<u32>,
    },
    Struct {
        members: Vec<Member>,
        is_block: bool,
    },
    Pointer {
        class: StorageClass,
        pointee: Rc<Type>,
        stride: Option<u32>,
    },
    TexelBuffer,
}

pub struct Member {
    ty: Rc<Type>,
    first_scalar: u64,
    offset: Option<u32>,
    layout: MatrixLayout,
}

#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    stride: Option<u32>,
    row_major: bool,
}

/// A member, element, column or component, and its distance from the start of the whole: in bytes
/// in a buffer, and otherwise in scalars.
pub struct Part {
    pub ty: Rc<Type>,
    pub distance: u64,
    pub layout: MatrixLayout,
}

impl Type {
    fn new(kind: Kind) -> Result<Self> {
        let repeated = |ty: &Type, count: u32| (ty.scalars.saturating_mul(count.into()), ty.depth);
        let (scalars, inner_depth) = match &kind {
            Kind::Void => (0, 0),
            Kind::Integer(_) | Kind::Float(_) | Kind::TexelBuffer => (1, 0),
            Kind::Pointer { pointee, .. } => (1, pointee.depth),
            Kind::Vector(element, count) | Kind::Matrix(element, count) => {
                repeated(element, *count)
            }
            Kind::Array { element, length, .. } => repeated(element, length.unwrap_or(0)),
            Kind::Struct { members, .. } => (
                members.last().map_or(0, |last| last.first_scalar.saturating_add(last.ty.scalars)),
                members.iter().map(|member| member.ty.depth).max().unwrap_or(0),
            ),
        };
        if inner_depth >= MAX_DEPTH {
            return Err(Fault::unsupported(format!("types nested over {MAX_DEPTH} deep")));
        }
        Ok(Self { kind, scalars, depth: inner_depth + 1 })
    }

    /// The width of a scalar, or of the components of a vector or matrix.
    pub fn width(&self) -> Result<Width> {
        match &self.kind {
            Kind::Integer(width) | Kind::Float(width) => Ok(*width),
            Kind::Vector(element, _) | Kind::Matrix(element, _) => element.width(),
            Kind::Pointer { .. } | Kind::TexelBuffer => Ok(64),
            _ => Err(shape_mismatch()),
        }
    }

    pub fn is_float(&self) -> bool {
        match &self.kind {
            Kind::Vector(element, _) | Kind::Matrix(element, _) => element.is_float(),
            kind => matches!(kind, Kind::Float(_)),
        }
    }

    /// How many parts a composite has. A runtime array claims as many as can be.
    pub fn length(&self) -> Option<u32> {
        match &self.kind {
            Kind::Vector(_, count) | Kind::Matrix(_, count) => Some(*count),
            Kind::Array { length, .. } => Some(length.unwrap_or(u32::MAX)),
            Kind::Struct { members, .. } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// Whether this is an array of resources rather than of data.
    pub fn is_descriptor_array(&self) -> bool {
        let Kind::Array { element, .. } = &self.kind else { return false };
        matches!(element.kind, Kind::TexelBuffer | Kind::Struct { is_block: true, .. })
    }

    pub fn pointee(&self) -> Result<(Space, &Rc<Type>)> {
        use StorageClass::*;
        let Kind::Pointer { class, pointee, .. } = &self.kind else { return Err(shape_mismatch()) };
        let space = match class {
            Function | Private | Input => Space::Registers,
            Workgroup => Space::Workgroup,
            StorageBuffer | Uniform | UniformConstant | PushConstant | Image => Space::Buffer,
            _ => return Err(Fault::unsupported(format!("the storage class {class:?}"))),
        };
        Ok((space, pointee))
    }

    /// Part `index`. Outside a struct it is not checked against the length, so the distance of part
    /// 1 is always the stride.
    pub fn part(&self, index: u32, space: Space, layout: MatrixLayout) -> Result<Part> {
        let component_size = || Ok::<_, Fault>(Some(u32::from(self.width()?.div_ceil(8))));
        let (ty, bytes) = match &self.kind {
            Kind::Struct { members, .. } => {
                let member = members.get(index as usize).ok_or_else(shape_mismatch)?;
                let distance = distance(space, member.offset, member.first_scalar)?;
                return Ok(Part { ty: member.ty.clone(), distance, layout: member.layout });
            }
            Kind::Array { element, stride, .. } => (element, *stride),
            Kind::Matrix(column, _) if layout.row_major => (column, component_size()?),
            Kind::Matrix(column, _) => (column, layout.stride),
            Kind::Vector(component, _) if layout.row_major => (component, layout.stride),
            Kind::Vector(component, _) => (component, component_size()?),
            _ => return Err(shape_mismatch()),
        };
        let distance = distance(space, bytes, ty.scalars)?.saturating_mul(index.into());
        Ok(Part { ty: ty.clone(), distance, layout })
    }

    fn holds_matrices(&self) -> bool {
        match &self.kind {
            Kind::Array { element, .. } => element.holds_matrices(),
            kind => matches!(kind, Kind::Matrix(..)),
        }
    }
}

/// The distance that counts in `space`, kept below 2^32.
pub fn distance(space: Space, bytes: Option<u32>, scalars: u64) -> Result<u64> {
    match space {
        Space::Buffer | Space::Any => bytes
            .map(u64::from)
            .ok_or_else(|| Fault::malformed("a type in a buffer has no offset or stride")),
        Space::Registers | Space::Workgroup => Ok(scalars.min(u32::MAX.into())),
    }
}

impl Lowering<'_> {
    pub(super) fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let inner = |index| self.ty(instruction.word(index)?);
        let stride = self.decorations.get(instruction.result, Decoration::ArrayStride);
        let kind = match (instruction.op, instruction.operands) {
            (Op::TypeVoid, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::Integer(1),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), _]) => Kind::Integer(width as Width),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Kind::Float(width as Width),
            (Op::TypeVector, &[_, count @ 1..=16]) if inner(0)?.length().is_none() => {
                Kind::Vector(inner(0)?, count)
            }
            (Op::TypeMatrix, &[_, count @ 1..=4])
                if matches!(inner(0)?.kind, Kind::Vector(_, 1..=4)) =>
            {
                Kind::Matrix(inner(0)?, count)
            }
            (Op::TypeArray, &[_, length]) => {
                let element = inner(0)?;
                Kind::Array { element, length: Some(self.constant_word(length)?), stride }
            }
            (Op::TypeRuntimeArray, _) => Kind::Array { element: inner(0)?, length: None, stride },
            (Op::TypeStruct, _) => self.structure(instruction)?,
            (Op::TypePointer, &[class, _]) => {
                let class = StorageClass::from_u32(class).ok_or_else(shape_mismatch)?;
                Kind::Pointer { class, pointee: inner(1)?, stride }
            }
            (Op::TypeImage, &[_, dim, ..]) if dim == Dim::DimBuffer as u32 => Kind::TexelBuffer,
            _ => return Err(instruction.unsupported()),
        };
        self.types.insert(instruction.result, Rc::new(Type::new(kind)?));
        Ok(())
    }

    fn structure(&self, instruction: &Instruction) -> Result<Kind> {
        let (mut members, mut first_scalar) = (Vec::new(), 0u64);
        for (&id, index) in instruction.operands.iter().zip(0..) {
            let decoration = |kind| self.decorations.member(instruction.result, index, kind);
            let ty = self.ty(id)?;
            let layout = MatrixLayout {
                stride: decoration(Decoration::MatrixStride),
                row_major: ty.holds_matrices() && decoration(Decoration::RowMajor).is_some(),
            };
            let next = first_scalar.saturating_add(ty.scalars);
            members.push(Member {
                ty,
                first_scalar,
                offset: decoration(Decoration::Offset),
                layout,
            });
            first_scalar = next;
        }
        let is_block = [Decoration::Block, Decoration::BufferBlock]
            .into_iter()
            .any(|kind| self.decorations.get(instruction.result, kind).is_some());
        Ok(Kind::Struct { members, is_block })
    }

    /// The scalars of a value of type `ty` that lies in `space`.
    pub(super) fn leaves(
        &mut self,
        ty: &Rc<Type>,
        space: Space,
        layout: MatrixLayout,
    ) -> Result<Vec<Part>> {
        let mut leaves = Vec::new();
        self.add_leaves(Part { ty: ty.clone(), distance: 0, layout }, space, &mut leaves)?;
        Ok(leaves)
    }

    fn add_leaves(&mut self, whole: Part, space: Space, leaves: &mut Vec<Part>) -> Result<()> {
        self.spend(1)?;
        match whole.ty.length() {
            _ if whole.ty.scalars == 0 => {}
            None => leaves.push(whole),
            Some(length) => {
                for index in 0..length {
                    let mut part = whole.ty.part(index, space, whole.layout)?;
                    part.distance = part.distance.saturating_add(whole.distance);
                    self.add_leaves(part, space, leaves)?;
                }
            }
        }
        Ok(())
    }
}
