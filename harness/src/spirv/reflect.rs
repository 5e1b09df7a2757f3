//! What a module needs of a pipeline and of a device.

use std::collections::{BTreeMap, BTreeSet};

use hlslsmith_hlsl::case::ResourceKind;
use rspirv::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass,
};
use serde::{Deserialize, Serialize};

use super::{
    Number, Texel,
    declarations::{Declarations, Id, Variable, string},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reflection {
    /// Those of the compute stage.
    pub entry_points: Vec<EntryPoint>,
    /// Those that the code uses.
    pub resources: Vec<ShaderResource>,
    /// By their numbers in the SPIR-V specification.
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    /// The sizes of the floats that it loads or exchanges atomically.
    pub atomic_float_bytes: BTreeSet<u64>,
    /// Zero if the code uses none.
    pub push_constant_bytes: u64,
    pub groupshared_bytes: u64,
    /// The size in bytes of each specialisation constant, by its id.
    pub specialization_bytes: BTreeMap<u32, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: String,
    pub local_size: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShaderResource {
    /// Of its variable.
    pub id: u32,
    pub name: String,
    pub set: u32,
    pub binding: u32,
    /// None for what is not a buffer, such as a texture. A counter is a `RWStructuredBuffer`.
    pub kind: Option<ResourceKind>,
    /// Buffers in the array: one if it is no array, none if it is unbounded.
    pub count: Option<u32>,
    /// What a typed buffer's channels are read as.
    pub number: Option<Number>,
    /// A typed buffer's format, if the module fixes it.
    pub texel: Option<Texel>,
}

impl Reflection {
    pub(super) fn of(module: &Declarations) -> Self {
        let used: Vec<&Variable> = module.used_variables().collect();
        let bytes_in = |class| {
            let variables = used.iter().filter(|variable| variable.class == Some(class));
            variables.map(|variable| module.size(variable.ty)).fold(0, u64::saturating_add)
        };
        Self {
            entry_points: module
                .all(Op::EntryPoint)
                .filter_map(|e| entry_point(module, e))
                .collect(),
            resources: used.iter().filter_map(|variable| resource(module, variable)).collect(),
            capabilities: module.all(Op::Capability).flatten().copied().collect(),
            extensions: module.all(Op::Extension).map(string).collect(),
            atomic_float_bytes: (module.all(Op::AtomicExchange).chain(module.all(Op::AtomicLoad)))
                .filter_map(|operands| operands.first().copied())
                .filter(|&ty| matches!(module.ty(ty), Some((Op::TypeFloat, _))))
                .map(|ty| module.size(ty))
                .collect(),
            push_constant_bytes: bytes_in(StorageClass::PushConstant),
            groupshared_bytes: bytes_in(StorageClass::Workgroup),
            specialization_bytes: specialization_bytes(module),
        }
    }
}

fn entry_point(module: &Declarations, operands: &[u32]) -> Option<EntryPoint> {
    const COMPUTE: u32 = ExecutionModel::GLCompute as u32;
    let [COMPUTE, function, name @ ..] = operands else { return None };
    Some(EntryPoint { name: string(name), local_size: local_size(module, *function)? })
}

fn local_size(module: &Declarations, function: Id) -> Option<[u32; 3]> {
    const LITERALS: u32 = ExecutionMode::LocalSize as u32;
    const CONSTANTS: u32 = ExecutionMode::LocalSizeId as u32;
    let values = |ids: [Id; 3]| ids.map(|id| module.constant(id).unwrap_or(1));
    let is_size =
        |id| module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    // A `WorkgroupSize` constant comes after the execution modes, and overrides them.
    module.instructions.iter().rev().find_map(|instruction| match *instruction {
        (Op::ExecutionMode, &[of, LITERALS, x, y, z]) if of == function => Some([x, y, z]),
        (Op::ExecutionModeId, &[of, CONSTANTS, x, y, z]) if of == function => {
            Some(values([x, y, z]))
        }
        (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, x, y, z]) if is_size(id) => {
            Some(values([x, y, z]))
        }
        _ => None,
    })
}

fn specialization_bytes(module: &Declarations) -> BTreeMap<u32, u64> {
    let size = |instruction: &(Op, &[u32])| match *instruction {
        (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
            Some((module.decoration(id, Decoration::SpecId)?, module.size(ty)))
        }
        _ => None,
    };
    module.instructions.iter().filter_map(size).collect()
}

fn resource(module: &Declarations, variable: &Variable) -> Option<ShaderResource> {
    let (ty, count) = match module.ty(variable.ty)? {
        (Op::TypeArray, &[element, length]) => (element, module.constant(length)),
        (Op::TypeRuntimeArray, &[element]) => (element, None),
        _ => (variable.ty, Some(1)),
    };
    let mut resource = ShaderResource {
        id: variable.id,
        binding: module.decoration(variable.id, Decoration::Binding)?,
        set: module.decoration(variable.id, Decoration::DescriptorSet).unwrap_or(0),
        // glslang names only the type of a `cbuffer`.
        name: Some(module.name(variable.id))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| module.name(ty)),
        kind: None,
        count,
        number: None,
        texel: None,
    };
    const BUFFER: u32 = Dim::DimBuffer as u32;
    match module.ty(ty) {
        Some((Op::TypeStruct, _)) => resource.kind = Some(block_kind(module, variable, ty)),
        Some((Op::TypeImage, &[channel, BUFFER, _, _, _, sampled, format, ..])) => {
            let number = match module.ty(channel) {
                Some((Op::TypeInt, [_, 0])) => Number::Unsigned,
                Some((Op::TypeInt, _)) => Number::Signed,
                _ => Number::Float,
            };
            let is_sampled = sampled == 1;
            resource.kind =
                Some(if is_sampled { ResourceKind::Buffer } else { ResourceKind::RWBuffer });
            resource.number = Some(number);
            // Vulkan ignores the format of what is only sampled.
            let format = ImageFormat::from_u32(format).filter(|_| !is_sampled);
            resource.texel = format.and_then(|format| Texel::of_image(format, number));
        }
        _ => {}
    }
    Some(resource)
}

/// Byte-address buffers differ from structured ones only in a name, which not all compilers give.
fn block_kind(module: &Declarations, variable: &Variable, block: Id) -> ResourceKind {
    let is_storage = variable.class == Some(StorageClass::StorageBuffer)
        || module.decoration(block, Decoration::BufferBlock).is_some();
    let read_only = module.decoration(variable.id, Decoration::NonWritable).is_some()
        || module.member_decoration(block, 0, Decoration::NonWritable).is_some();
    match (module.name(block).contains("ByteAddressBuffer"), read_only) {
        _ if !is_storage => ResourceKind::ConstantBuffer,
        (true, true) => ResourceKind::ByteAddressBuffer,
        (true, false) => ResourceKind::RWByteAddressBuffer,
        (false, true) => ResourceKind::StructuredBuffer,
        (false, false) => ResourceKind::RWStructuredBuffer,
    }
}
