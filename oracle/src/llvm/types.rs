//! LLVM's types, and where the data layout puts their bytes.

use std::{fmt, sync::Arc};

/// The reader bounds the depth of a type and the size of its tree, so plain recursion is safe. The
/// length of an array is not bounded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    /// In this address space. What a typed pointer of LLVM 3.7 points to is not kept: each
    /// instruction says it again.
    Pointer(u32),
    /// Of one or more integers, floats or pointers.
    Vector(u32, Arc<Type>),
    Array(u64, Arc<Type>),
    Struct(Arc<StructType>),
    Target(Arc<TargetType>),
    Token,
    Metadata,
}

#[derive(Debug, PartialEq, Eq)]
pub struct StructType {
    /// Without the `%`, quotes and escapes. None for a literal struct.
    pub name: Option<String>,
    pub is_packed: bool,
    /// An opaque struct has none.
    pub fields: Vec<Type>,
}

/// `target("name", types.., integers..)`
#[derive(Debug, PartialEq, Eq)]
pub struct TargetType {
    pub name: String,
    pub types: Vec<Type>,
    pub integers: Vec<u32>,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// The width of an integer or a float.
    pub fn bits(&self) -> Option<u32> {
        match self {
            Self::Int(bits) => Some(*bits),
            Self::Half => Some(16),
            Self::Float => Some(32),
            Self::Double => Some(64),
            _ => None,
        }
    }

    /// The element of a vector, and any other type itself.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Vector(_, element) => element,
            other => other,
        }
    }

    /// The length of a vector, and 1 for any other type.
    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector(lanes, _) => *lanes,
            _ => 1,
        }
    }

    /// `scalar`, or a vector of it if this is a vector.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        match self {
            Self::Vector(lanes, _) => Self::Vector(*lanes, Arc::new(scalar)),
            _ => scalar,
        }
    }

    /// The number of elements or fields of a vector, an array or a struct.
    pub fn member_count(&self) -> Option<u64> {
        match self {
            Self::Vector(lanes, _) => Some(u64::from(*lanes)),
            Self::Array(length, _) => Some(*length),
            Self::Struct(it) => Some(it.fields.len() as u64),
            _ => None,
        }
    }

    /// The type of an element or a field that is in range.
    pub fn member(&self, index: u64) -> Option<&Self> {
        match self {
            _ if index >= self.member_count()? => None,
            Self::Vector(_, element) | Self::Array(_, element) => Some(element),
            Self::Struct(it) => it.fields.get(index as usize),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(f, "void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => write!(f, "half"),
            Self::Float => write!(f, "float"),
            Self::Double => write!(f, "double"),
            Self::Pointer(0) => write!(f, "ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(lanes, element) => write!(f, "<{lanes} x {element}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct(it) => {
                if let Some(name) = &it.name {
                    return write!(f, "%{name}");
                }
                let fields = it.fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if it.is_packed {
                    write!(f, "<{{ {fields} }}>")
                } else {
                    write!(f, "{{ {fields} }}")
                }
            }
            Self::Target(it) => {
                write!(f, "target({:?}", it.name)?;
                it.types.iter().try_for_each(|ty| write!(f, ", {ty}"))?;
                it.integers.iter().try_for_each(|integer| write!(f, ", {integer}"))?;
                write!(f, ")")
            }
            Self::Token => write!(f, "token"),
            Self::Metadata => write!(f, "metadata"),
        }
    }
}

/// Sizes and alignments in bytes, as LLVM's `DataLayout` has them. A size saturates at `u64::MAX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// For each of these, a width in bits and its alignment. A later entry overrides an earlier.
    integers: Vec<(u64, u64)>,
    floats: Vec<(u64, u64)>,
    vectors: Vec<(u64, u64)>,
    /// An address space, the width of its pointers in bits, and their alignment.
    pointers: Vec<(u64, u64, u64)>,
    aggregate_align: u64,
    vectors_align_as_elements: bool,
    vectors_pad_lanes: bool,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            integers: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            floats: vec![(16, 2), (32, 4), (64, 8)],
            vectors: vec![(64, 8), (128, 16)],
            pointers: vec![(0, 64, 8)],
            aggregate_align: 1,
            vectors_align_as_elements: false,
            vectors_pad_lanes: false,
        }
    }
}

impl DataLayout {
    /// None if the string is malformed or big-endian.
    pub fn parse(text: &str) -> Option<Self> {
        let mut layout = Self::default();
        for part in text.split('-').filter(|part| !part.is_empty()) {
            let (letter, rest) = part.split_at_checked(1)?;
            // A pointer's flags stand before its address space.
            let mut fields = rest.trim_start_matches(char::is_alphabetic).split(':');
            let mut number = || match fields.next()? {
                "" => Some(0),
                digits => digits.parse::<u32>().ok().map(u64::from),
            };
            let bytes = |bits: u64| Some((bits / 8).max(1)).filter(|it| it.is_power_of_two());
            match letter {
                "E" => return None,
                "v" if rest == "e" => layout.vectors_align_as_elements = true,
                "i" => layout.integers.push((number()?, bytes(number()?)?)),
                "f" => layout.floats.push((number()?, bytes(number()?)?)),
                "v" => layout.vectors.push((number()?, bytes(number()?)?)),
                "p" => layout.pointers.push((number()?, number()?, bytes(number()?)?)),
                "a" => layout.aggregate_align = bytes(number().and_then(|_| number())?)?,
                _ => {}
            }
        }
        let entries = [&layout.integers, &layout.floats, &layout.vectors].map(Vec::len);
        (entries.iter().sum::<usize>() + layout.pointers.len() <= 256).then_some(layout)
    }

    /// DXC lays out a vector as an array, which its layout string does not say.
    pub fn lay_vectors_as_arrays(&mut self) {
        (self.vectors_align_as_elements, self.vectors_pad_lanes) = (true, true);
    }

    pub fn pointer_bits(&self, address_space: u32) -> u64 {
        self.pointer(address_space).0
    }

    /// The bytes that a load or a store touches.
    pub fn store_size(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(length, element) => self.size(element).saturating_mul(*length),
            Type::Struct(it) => self.place(it, |_| {}),
            Type::Target(it) => it.padding().unwrap_or_else(|| self.bits(ty).div_ceil(8)),
            _ => self.bits(ty).div_ceil(8),
        }
    }

    /// The distance between the elements of an array: LLVM's "alloc size".
    pub fn size(&self, ty: &Type) -> u64 {
        round_up(self.store_size(ty), self.align(ty))
    }

    pub fn align(&self, ty: &Type) -> u64 {
        let exactly = |table: &[(u64, u64)], bits: u64| {
            let entry = table.iter().rfind(|entry| entry.0 == bits);
            entry.map_or_else(|| bits.div_ceil(8).next_power_of_two(), |entry| entry.1)
        };
        match ty {
            Type::Void | Type::Token | Type::Metadata => 1,
            Type::Int(bits) => {
                let widths = || self.integers.iter().map(|entry| entry.0);
                let next = widths().filter(|&width| width >= u64::from(*bits)).min();
                exactly(&self.integers, next.or_else(|| widths().max()).unwrap_or(8))
            }
            Type::Half | Type::Float | Type::Double => exactly(&self.floats, self.bits(ty)),
            Type::Pointer(space) => self.pointer(*space).1,
            Type::Vector(_, element) if self.vectors_align_as_elements => self.align(element),
            Type::Vector(..) => exactly(&self.vectors, self.bits(ty)),
            Type::Array(_, element) => self.align(element),
            Type::Struct(it) if it.is_packed => 1,
            Type::Struct(it) => {
                it.fields.iter().map(|field| self.align(field)).fold(self.aggregate_align, u64::max)
            }
            Type::Target(it) if it.padding().is_some() => 1,
            Type::Target(_) => self.pointer(0).1,
        }
    }

    /// The offset of each field.
    pub fn offsets(&self, ty: &StructType) -> Vec<u64> {
        let mut offsets = Vec::with_capacity(ty.fields.len());
        self.place(ty, |offset| offsets.push(offset));
        offsets
    }

    /// Reports the offset of each field, and gives the size of the struct.
    fn place(&self, ty: &StructType, mut report: impl FnMut(u64)) -> u64 {
        let (mut end, mut widest) = (0, 1);
        for field in &ty.fields {
            let align = if ty.is_packed { 1 } else { self.align(field) };
            let offset = round_up(end, align);
            report(offset);
            (end, widest) = (offset.saturating_add(self.size(field)), widest.max(align));
        }
        round_up(end, widest)
    }

    /// The width of what is no array or struct. A resource's handle is laid out as a pointer.
    fn bits(&self, ty: &Type) -> u64 {
        match ty {
            Type::Vector(lanes, element) if self.vectors_pad_lanes => {
                u64::from(*lanes).saturating_mul(self.size(element)).saturating_mul(8)
            }
            Type::Vector(lanes, element) => u64::from(*lanes) * self.bits(element),
            Type::Pointer(space) => self.pointer_bits(*space),
            Type::Target(_) => self.pointer_bits(0),
            _ => ty.bits().map_or(0, u64::from),
        }
    }

    fn pointer(&self, address_space: u32) -> (u64, u64) {
        let of = |space: u64| self.pointers.iter().rfind(|entry| entry.0 == space);
        of(address_space.into()).or_else(|| of(0)).map_or((64, 8), |entry| (entry.1, entry.2))
    }
}

impl TargetType {
    /// The bytes of the explicit padding in a constant buffer's layout.
    pub fn padding(&self) -> Option<u64> {
        let is_padding = matches!(self.name.as_str(), "dx.Padding" | "spirv.Padding");
        self.integers.first().filter(|_| is_padding).map(|&bytes| bytes.into())
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
