//! From the YAML part to a pipeline and its expected results, within the limits.

use super::buffers::Buffers;
use super::parts::Part;
use super::schema::{self, Text};
use super::yaml::{self, At};
use super::{ReadError, Result};
use crate::case::{
    Binding, Buffer, Comparison, Format, Pipeline, Resource, Rule, ShaderStage,
    SpecializationConstant,
};

const MAX_GROUPS_PER_DIMENSION: u32 = 65_535;
const MAX_GROUPS: u64 = 1 << 20;
const MAX_PUSH_CONSTANT_BYTES: usize = 4096;
/// Of buffers, of resources in all, of results, and of specialisation constants.
const MAX_ENTRIES: usize = 1024;
const MAX_SETS: u32 = 32;
/// Parts of the names of the kinds of resource that are no buffers.
const OBJECTS: [&str; 3] = ["Texture", "Sampler", "AccelerationStructure"];

pub struct Description {
    pub pipeline: Pipeline,
    pub buffers: Vec<Buffer>,
    pub results: Vec<Comparison>,
}

/// A test that `must_fail` may have bad specialisation constants on purpose, so they are not read.
pub fn read(part: Part, must_fail: bool, room: &mut usize) -> Result<Description> {
    let document = yaml::document(part);
    let root: schema::Pipeline = yaml::parse(&document)?;
    let [shader] = &root.shaders[..] else {
        return Err(root.shaders.error("`Shaders` must have exactly one compute shader"));
    };
    let mut buffers = Buffers::read(bounded(&root.buffers)?, &document, *room)?;
    let constants = shader.specialization_constants.as_deref().filter(|_| !must_fail);
    let pipeline = Pipeline {
        entry: entry_point(&shader.entry)?,
        group_count: group_count(&root, shader)?,
        resources: resources(&root.descriptor_sets, &mut buffers)?,
        push_constants: push_constants(root.push_constants.as_deref().unwrap_or_default())?,
        specialization: specialization(bounded(constants.unwrap_or_default())?)?,
    };
    let results = bounded(root.results.as_deref().unwrap_or_default())?.iter();
    let results = results.map(|result| comparison(result, &pipeline, &mut buffers));
    let results = results.collect::<Result<_>>()?;
    *room = buffers.room;
    Ok(Description { pipeline, buffers: buffers.all, results })
}

/// As much of a pipeline as tells whether we can run it.
pub struct Survey {
    pub why_not_run: Option<String>,
    shaders: Vec<schema::AnyShader>,
    /// The textures, samplers and acceleration structures.
    objects: Vec<schema::AnyResource>,
}

impl Survey {
    /// `None` for a library, which has several.
    pub fn entry(&self, stage: ShaderStage) -> Result<Option<String>> {
        let is_it = |it: &&schema::AnyShader| it.stage.to_lowercase().parse() == Ok(stage);
        match (self.shaders.iter().find(is_it), self.shaders.first()) {
            (None, Some(other)) if stage != ShaderStage::Library => Err(other.stage.error(format!(
                "the pipeline has a {} stage and none for the {stage} shader that is compiled: correct `Stage` or `-T`",
                other.stage.value
            ))),
            (shader, _) => shader.map(|it| entry_point(&it.entry)).transpose(),
        }
    }

    /// Refuses a texture or the like that the source declares as something else.
    pub fn check_kinds(&self, source: &str) -> Result<()> {
        let has_objects = OBJECTS.iter().chain(&["#include"]).any(|word| source.contains(word));
        let is_named = |it: &&schema::AnyResource| source.contains(&format!(" {} ", it.name));
        match self.objects.iter().find(is_named).filter(|_| !has_objects) {
            Some(it) => Err(it.kind.error(format!(
                "`{}` is a {} in the pipeline, but not in the shader",
                it.name, it.kind.value
            ))),
            None => Ok(()),
        }
    }
}

pub fn survey(part: Part) -> Survey {
    #[rustfmt::skip]
    const OTHER_STAGES: [&str; 13] = [
        "Vertex", "Hull", "Domain", "Geometry", "Pixel", "Amplification", "Mesh", "RayGeneration",
        "Miss", "ClosestHit", "AnyHit", "Intersection", "Callable",
    ];
    const KEYS: [&str; 3] = ["IsReserved", "TilesMapped", "HeapIndex"];
    let document = yaml::document(part);
    // Parsing is most of the cost of reading a file, and few pipelines have any of these words.
    let is_of_note =
        OTHER_STAGES.iter().chain(&OBJECTS).chain(&KEYS).any(|it| document.contains(it));
    // The reading proper says what is wrong with a pipeline, in the order of its lines.
    let schema::AnyPipeline { shaders, descriptor_sets } =
        is_of_note.then(|| yaml::parse(&document).ok()).flatten().unwrap_or_default();
    let stage = shaders.iter().find(|it| OTHER_STAGES.contains(&it.stage.as_str()));
    let resources = descriptor_sets.into_iter().flat_map(|set| set.resources).flatten();
    let (objects, buffers): (Vec<_>, Vec<_>) =
        resources.partition(|it| OBJECTS.iter().any(|word| it.kind.contains(word)));
    let is_sparse = buffers.iter().any(|it| it.is_reserved || it.tiles_mapped.is_some());
    let why_not_run = match (stage, objects.first()) {
        (Some(_), _) => Some("only compute pipelines are run".into()),
        (_, Some(object)) => Some(format!("no {} can be bound", object.kind.value)),
        _ if buffers.iter().any(|it| it.heap_index.is_some()) => {
            Some("no descriptor heap can be bound".into())
        }
        _ => is_sparse.then(|| "no sparse resource can be bound".into()),
    };
    Survey { why_not_run, shaders, objects }
}

fn bounded<T>(entries: &[At<T>]) -> Result<&[At<T>]> {
    match entries.get(MAX_ENTRIES) {
        Some(excess) => {
            Err(excess.error(format!("the list is longer than the limit of {MAX_ENTRIES}")))
        }
        None => Ok(entries),
    }
}

fn entry_point(entry: &Text) -> Result<String> {
    let name = &entry.value;
    let is_identifier =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_identifier
        .then(|| name.into())
        .ok_or_else(|| entry.error(format!("`{name}` is not the name of a function")))
}

fn group_count(root: &schema::Pipeline, shader: &schema::Shader) -> Result<[u32; 3]> {
    let newer = root.dispatch_parameters.as_ref().and_then(|it| it.dispatch_group_count.as_ref());
    let list = match (newer, &shader.dispatch_size) {
        (None, None) => return Ok([1; 3]),
        (Some(list), None) | (None, Some(list)) => list,
        (Some(_), Some(older)) => {
            return Err(older.error("give either `DispatchSize` or `DispatchGroupCount`, not both"));
        }
    };
    let [x, y, z] = &list[..] else {
        return Err(list.error("a dispatch takes three numbers, as in [1, 1, 1]"));
    };
    let [x, y, z] =
        [x, y, z].map(|count| count.count("a dispatch's group count", MAX_GROUPS_PER_DIMENSION));
    let counts = [x?, y?, z?];
    match counts.into_iter().map(u64::from).product() {
        ..=MAX_GROUPS => Ok(counts),
        total => {
            Err(list
                .error(format!("a dispatch of {total} groups is past the limit of {MAX_GROUPS}")))
        }
    }
}

fn resources(sets: &[schema::DescriptorSet], buffers: &mut Buffers) -> Result<Vec<Resource>> {
    let mut resources: Vec<Resource> = Vec::new();
    for (set, number) in sets.iter().zip(0..) {
        for entry in set.resources.iter().flatten() {
            let (kind, buffer) = (entry.kind, buffers.copy(&entry.name)?);
            let (name, binding) = (&buffer.name, binding(entry, number)?);
            if binding.set >= MAX_SETS || resources.len() == MAX_ENTRIES {
                return Err(
                    entry.error(format!("the limit is {MAX_ENTRIES} resources in {MAX_SETS} sets"))
                );
            }
            let aliases = |other: &Resource| {
                other.buffer.name == *name && (other.kind.is_writable() || kind.is_writable())
            };
            if resources.iter().any(aliases) {
                let message = format!("the writable buffer `{name}` is bound twice");
                return Err(ReadError::unsupported(entry.line, message));
            }
            resources.push(Resource { kind, binding, buffer });
        }
    }
    Ok(resources)
}

fn binding(resource: &schema::Resource, set: u32) -> Result<Binding> {
    let register = resource.direct_x_binding.register.number()?;
    let space = resource.direct_x_binding.space.number()?;
    let Some(vulkan) = &resource.vulkan_binding else {
        // Where the compilers put a resource that has only a register.
        return Ok(Binding { set: space, binding: register, counter: None, register, space });
    };
    let counter = match (resource.has_counter, &vulkan.counter_binding) {
        (true, Some(counter)) => Some(counter.number()?),
        (true, None) => return Err(vulkan.error("`HasCounter` needs a `CounterBinding`")),
        (false, _) => None,
    };
    Ok(Binding { set, binding: vulkan.binding.number()?, counter, register, space })
}

fn push_constants(blocks: &[schema::PushConstants]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for constant in blocks.iter().flat_map(|block| &block.values) {
        let values = constant.data.iter().map(|value| value.bits(constant.format));
        let data = constant.format.bytes(values.collect::<Result<Vec<_>>>()?);
        let start = constant.offset.number()? as usize;
        let end = start + data.len();
        if end > MAX_PUSH_CONSTANT_BYTES {
            return Err(constant.error(format!(
                "push constants end past the limit of {MAX_PUSH_CONSTANT_BYTES} bytes"
            )));
        }
        bytes.resize(end.max(bytes.len()), 0);
        bytes[start..end].copy_from_slice(&data);
    }
    Ok(bytes)
}

fn specialization(
    entries: &[At<schema::SpecializationConstant>],
) -> Result<Vec<SpecializationConstant>> {
    let mut constants: Vec<SpecializationConstant> = Vec::new();
    for entry in entries {
        let (id, format) = (entry.id.number()?, entry.r#type);
        if constants.iter().any(|earlier| earlier.id == id) {
            return Err(entry.error(format!("specialisation constant {id} is given twice")));
        }
        constants.push(SpecializationConstant { id, format, bits: entry.text.bits(format)? });
    }
    Ok(constants)
}

fn comparison(
    result: &At<schema::Comparison>,
    pipeline: &Pipeline,
    buffers: &mut Buffers,
) -> Result<Comparison> {
    let (mut actual, mut expected) = (&result.actual, &result.expected);
    let formats = [buffers.find(actual)?.format, buffers.find(expected)?.format];
    let is_bound =
        |name: &Text| pipeline.resources.iter().any(|resource| name.value == resource.buffer.name);
    // Upstream compares any two buffers, so some tests have them the wrong way round.
    if !is_bound(actual) {
        (actual, expected) = (expected, actual);
    }
    if !is_bound(actual) {
        return Err(result.error(
            "neither buffer of this result is in `DescriptorSets`, so the shader cannot change it",
        ));
    }
    let rule = rule(result)?;
    if rule != Rule::BufferExact && (formats[0] != formats[1] || !formats[0].is_float()) {
        return Err(result.error(format!("{rule} needs two buffers of one floating-point format")));
    }
    let (name, actual) = (result.result.clone(), actual.value.clone());
    Ok(Comparison { name, rule, actual, expected: buffers.copy(expected)? })
}

fn rule(result: &At<schema::Comparison>) -> Result<Rule> {
    let denormals = result.denorm_mode;
    match (&result.rule, &result.tolerance, &result.epsilon) {
        (schema::Rule::Exact, ..) => Ok(Rule::BufferExact),
        (schema::Rule::Ulp, Some(tolerance), _) => {
            let tolerance = tolerance.number()?;
            let bits = result.zero_tolerance.as_ref().map(|text| text.bits(Format::Float64));
            match bits.transpose()?.map_or(0.0, f64::from_bits) {
                it if !it.is_finite() => Err(result.error("`ZeroTolerance` must be finite")),
                ..=0.0 => Ok(Rule::BufferFloatULP { tolerance, denormals }),
                zero_tolerance => {
                    Ok(Rule::BufferFloatULPNearZero { tolerance, denormals, zero_tolerance })
                }
            }
        }
        (schema::Rule::Epsilon, _, Some(text)) => {
            match f64::from_bits(text.bits(Format::Float64)?) {
                epsilon if epsilon.is_finite() => {
                    Ok(Rule::BufferFloatEpsilon { epsilon, denormals })
                }
                _ => Err(text.error("`Epsilon` must be finite")),
            }
        }
        (schema::Rule::Ulp, ..) => Err(result.error("BufferFloatULP needs `ULPT`")),
        (schema::Rule::Epsilon, ..) => Err(result.error("BufferFloatEpsilon needs `Epsilon`")),
    }
}
