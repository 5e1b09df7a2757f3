//! The pipeline description: the schema of the YAML part.

use super::buffers::{self, Buffers};
use super::yaml::{Map, Node};
use super::{ReadError, Result};
use crate::case::{
    Binding, Buffer, Comparison, Format, Pipeline, Resource, ResourceKind, Rule,
    SpecializationConstant,
};

const MAX_GROUPS_PER_DIMENSION: u32 = 65_535;
const MAX_GROUPS: u64 = 1 << 20;
const MAX_PUSH_CONSTANT_BYTES: usize = 4096;
/// Of resources in all, of results, and of specialisation constants.
const MAX_ENTRIES: usize = 1024;
const MAX_SETS: u32 = 32;

pub struct Description {
    pub pipeline: Pipeline,
    pub buffers: Vec<Buffer>,
    pub results: Vec<Comparison>,
}

/// A test that `must_fail` may have bad specialisation constants on purpose, so they are not read.
pub fn read(root: &Node, must_fail: bool, room: &mut usize) -> Result<Description> {
    // A graphics pipeline has keys of its own, and its stage is the better thing to report.
    let shader = compute_shader(root.any_map()?.required("Shaders")?)?;
    let map = root.map(&[
        "Shaders",
        "DispatchParameters",
        "Buffers",
        "PushConstants",
        "Results",
        "DescriptorSets",
        "RuntimeSettings",
        "Samplers",
    ])?;
    let mut buffers = Buffers::read(map.required("Buffers")?.items()?, *room)?;
    let constants = if must_fail { &[] } else { shader.list("SpecializationConstants")? };
    let pipeline = Pipeline {
        entry: entry_point(shader.required("Entry")?)?,
        group_count: group_count(&map, &shader)?,
        resources: resources(map.required("DescriptorSets")?, &mut buffers)?,
        push_constants: push_constants(map.list("PushConstants")?)?,
        specialization: specialization(bounded(constants)?)?,
    };
    let results =
        bounded(map.list("Results")?)?.iter().map(|node| comparison(node, &pipeline, &mut buffers));
    let results = results.collect::<Result<_>>()?;
    *room = buffers.room;
    Ok(Description { pipeline, buffers: buffers.all, results })
}

fn bounded(nodes: &[Node]) -> Result<&[Node]> {
    match nodes.get(MAX_ENTRIES) {
        Some(excess) => {
            Err(excess.error(format!("the list is longer than the limit of {MAX_ENTRIES}")))
        }
        None => Ok(nodes),
    }
}

fn require_compute(map: &Map) -> Result<()> {
    let stage = map.required("Stage")?;
    match stage.text()? {
        "Compute" => Ok(()),
        other => Err(ReadError::unsupported(
            stage.line,
            format!("the `{other}` stage is not supported: only Compute is"),
        )),
    }
}

fn compute_shader(shaders: &Node) -> Result<Map<'_>> {
    shaders.items()?.iter().try_for_each(|shader| require_compute(&shader.any_map()?))?;
    match shaders.items()? {
        [shader] => shader.map(&["Stage", "Entry", "DispatchSize", "SpecializationConstants"]),
        _ => Err(shaders.error("`Shaders` must have exactly one compute shader")),
    }
}

fn entry_point(node: &Node) -> Result<String> {
    let name = node.text()?;
    let is_identifier =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_identifier
        .then(|| name.into())
        .ok_or_else(|| node.error(format!("`{name}` is not the name of a function")))
}

fn group_count(pipeline: &Map, shader: &Map) -> Result<[u32; 3]> {
    let parameters =
        pipeline.optional("DispatchParameters", |node| node.map(&["DispatchGroupCount"]))?;
    let node = match (
        parameters.and_then(|map| map.get("DispatchGroupCount")),
        shader.get("DispatchSize"),
    ) {
        (None, None) => return Ok([1; 3]),
        (Some(node), None) | (None, Some(node)) => node,
        (Some(_), Some(older)) => {
            return Err(older.error("give either `DispatchSize` or `DispatchGroupCount`, not both"));
        }
    };
    let [x, y, z] = node.items()? else {
        return Err(node.error("a dispatch takes three numbers, as in [1, 1, 1]"));
    };
    let [x, y, z] =
        [x, y, z].map(|node| node.count("a dispatch's group count", MAX_GROUPS_PER_DIMENSION));
    let counts = [x?, y?, z?];
    match counts.into_iter().map(u64::from).product() {
        ..=MAX_GROUPS => Ok(counts),
        total => {
            Err(node
                .error(format!("a dispatch of {total} groups is past the limit of {MAX_GROUPS}")))
        }
    }
}

fn resources(sets: &Node, buffers: &mut Buffers) -> Result<Vec<Resource>> {
    let mut resources: Vec<Resource> = Vec::new();
    for (set, number) in sets.items()?.iter().zip(0..) {
        for node in set.map(&["Resources"])?.list("Resources")? {
            let resource = resource(node, number, buffers)?;
            let name = &resource.buffer.name;
            if resource.binding.set >= MAX_SETS || resources.len() == MAX_ENTRIES {
                return Err(
                    node.error(format!("the limit is {MAX_ENTRIES} resources in {MAX_SETS} sets"))
                );
            }
            let aliases = |other: &Resource| {
                other.buffer.name == *name
                    && (other.kind.is_writable() || resource.kind.is_writable())
            };
            if resources.iter().any(aliases) {
                return Err(ReadError::unsupported(
                    node.line,
                    format!("the writable buffer `{name}` is bound twice"),
                ));
            }
            resources.push(resource);
        }
    }
    Ok(resources)
}

fn resource(node: &Node, set: u32, buffers: &mut Buffers) -> Result<Resource> {
    let kind = resource_kind(node.any_map()?.required("Kind")?)?;
    let map = node.map(&[
        "Name",
        "Kind",
        "HasCounter",
        "DirectXBinding",
        "VulkanBinding",
        "IsReserved",
        "TilesMapped",
    ])?;
    let buffer = buffers.copy(map.required("Name")?)?;
    if map.get("TilesMapped").is_some() || map.optional("IsReserved", Node::boolean)? == Some(true)
    {
        let message =
            format!("`{}` is a sparse (reserved) resource, which is not supported", buffer.name);
        return Err(ReadError::unsupported(node.line, message));
    }
    Ok(Resource { kind, binding: binding(&map, set)?, buffer })
}

fn resource_kind(node: &Node) -> Result<ResourceKind> {
    let text = node.text()?;
    if ["Texture", "Sampler", "AccelerationStructure"].iter().any(|family| text.contains(family)) {
        let message =
            format!("`{text}` is not supported: only buffers are, not textures or samplers");
        return Err(ReadError::unsupported(node.line, message));
    }
    node.choice("resource kind")
}

fn binding(resource: &Map, set: u32) -> Result<Binding> {
    let directx = resource.required("DirectXBinding")?.map(&["Register", "Space"])?;
    let register = directx.required("Register")?.number()?;
    let space = directx.required("Space")?.number()?;
    let Some(node) = resource.get("VulkanBinding") else {
        // Where the compilers put a resource that has only a register.
        return Ok(Binding { set: space, binding: register, counter: None, register, space });
    };
    let vulkan = node.map(&["Binding", "CounterBinding"])?;
    let counter = match resource.optional("HasCounter", Node::boolean)? {
        Some(true) => Some(vulkan.required("CounterBinding")?.number()?),
        _ => None,
    };
    Ok(Binding { set, binding: vulkan.required("Binding")?.number()?, counter, register, space })
}

fn push_constants(blocks: &[Node]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for block in blocks {
        let block = block.map(&["Stage", "Values"])?;
        require_compute(&block)?;
        for node in block.required("Values")?.items()? {
            let map = node.map(&["Format", "Offset", "Data"])?;
            let data =
                buffers::values(map.required("Data")?, map.required("Format")?.choice("format")?)?;
            let start = map.required("Offset")?.number()? as usize;
            let end = start + data.len();
            if end > MAX_PUSH_CONSTANT_BYTES {
                return Err(node.error(format!(
                    "push constants end past the limit of {MAX_PUSH_CONSTANT_BYTES} bytes"
                )));
            }
            bytes.resize(end.max(bytes.len()), 0);
            bytes[start..end].copy_from_slice(&data);
        }
    }
    Ok(bytes)
}

fn specialization(nodes: &[Node]) -> Result<Vec<SpecializationConstant>> {
    let mut constants: Vec<SpecializationConstant> = Vec::new();
    for node in nodes {
        let map = node.map(&["ConstantID", "Type", "Value"])?;
        let id = map.required("ConstantID")?.number()?;
        if constants.iter().any(|earlier| earlier.id == id) {
            return Err(node.error(format!("specialisation constant {id} is given twice")));
        }
        let format = map.required("Type")?.choice("format")?;
        constants.push(SpecializationConstant {
            id,
            format,
            bits: map.required("Value")?.bits(format)?,
        });
    }
    Ok(constants)
}

fn comparison(node: &Node, pipeline: &Pipeline, buffers: &mut Buffers) -> Result<Comparison> {
    let map =
        node.map(&["Result", "Rule", "Actual", "Expected", "ULPT", "Epsilon", "DenormMode"])?;
    let (mut actual, mut expected) = (map.required("Actual")?, map.required("Expected")?);
    let formats = [buffers.find(actual)?.format, buffers.find(expected)?.format];
    let is_bound = |name: &Node| {
        pipeline.resources.iter().any(|resource| name.text() == Ok(&resource.buffer.name))
    };
    // Upstream compares any two buffers, so some tests have them the wrong way round.
    if !is_bound(actual) {
        (actual, expected) = (expected, actual);
    }
    if !is_bound(actual) {
        return Err(node.error(
            "neither buffer of this result is in `DescriptorSets`, so the shader cannot change it",
        ));
    }
    let rule = rule(&map)?;
    if rule != Rule::BufferExact && (formats[0] != formats[1] || !formats[0].is_float()) {
        return Err(node.error(format!("{rule} needs two buffers of one floating-point format")));
    }
    let name = map.required("Result")?.text()?.into();
    Ok(Comparison { name, rule, actual: actual.text()?.into(), expected: buffers.copy(expected)? })
}

fn rule(result: &Map) -> Result<Rule> {
    let denormals =
        result.optional("DenormMode", |node| node.choice("DenormMode"))?.unwrap_or_default();
    let node = result.required("Rule")?;
    match node.text()? {
        "BufferExact" => Ok(Rule::BufferExact),
        "BufferFloatULP" => {
            Ok(Rule::BufferFloatULP { tolerance: result.required("ULPT")?.number()?, denormals })
        }
        "BufferFloatEpsilon" => {
            let epsilon = f64::from_bits(result.required("Epsilon")?.bits(Format::Float64)?);
            match epsilon.is_finite() {
                true => Ok(Rule::BufferFloatEpsilon { epsilon, denormals }),
                false => Err(node.error("`Epsilon` must be finite")),
            }
        }
        other => Err(node.error(format!(
            "unknown rule `{other}`: expected BufferExact, BufferFloatULP or BufferFloatEpsilon"
        ))),
    }
}
