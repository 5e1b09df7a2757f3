//! Checks a module against a pipeline, and works out its descriptors.

use std::collections::BTreeMap;

use hlslsmith_hlsl::case::{Outputs, Pipeline, Resource, ResourceKind};

use super::{
    Declarations, Descriptor, DescriptorType, Dispatch, Reflection, ShaderResource, Texel,
    ValidModule,
};

/// Why a module and a pipeline do not go together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    /// The pipeline does not give what the shader declares.
    #[error("{0}")]
    Pipeline(String),
    /// The compiler's fault if the source gives the resource a register that the pipeline has.
    #[error(
        "`{name}` (set {set}, binding {binding}) is a {kind} in the shader, but the pipeline binds nothing there"
    )]
    UnboundDescriptor { name: String, kind: ResourceKind, set: u32, binding: u32 },
    /// The compiler's fault if it was asked for that entry point.
    #[error("the module has no compute entry point `{wanted}`")]
    NoEntryPoint { wanted: String, found: Vec<String> },
}

/// A valid module with a pipeline that fits it: the only thing that a device accepts.
#[derive(Clone, Debug)]
pub struct BoundModule<'a> {
    pipeline: &'a Pipeline,
    dispatch: Dispatch,
    /// For each of the dispatch's descriptors.
    sources: Vec<Source>,
    ended_on_cpu: bool,
}

/// What the pipeline has at a binding, by index into its resources.
#[derive(Clone, Copy, Debug)]
enum Source {
    Data(usize),
    Counter(usize),
}

impl<'a> BoundModule<'a> {
    pub fn new(module: &ValidModule, pipeline: &'a Pipeline) -> Result<Self, Mismatch> {
        let reflection = specialized(module, pipeline)?;
        let Some(entry) = reflection.entry_points.iter().find(|e| e.name == pipeline.entry) else {
            let found = reflection.entry_points.into_iter().map(|entry| entry.name).collect();
            return Err(Mismatch::NoEntryPoint { wanted: pipeline.entry.clone(), found });
        };
        if reflection.push_constant_bytes > 0 && pipeline.push_constants.is_empty() {
            return Err(Mismatch::Pipeline(
                "the shader has push constants, but the pipeline gives none".into(),
            ));
        }
        let offered = sources(pipeline)?;
        // Several variables may share a binding.
        let mut bound = BTreeMap::new();
        for wanted in &reflection.resources {
            bound.insert((wanted.set, wanted.binding), bind(wanted, &offered, pipeline)?);
        }
        let (sources, descriptors) = bound.into_values().unzip();
        let dispatch = Dispatch {
            words: module.words.clone(),
            entry: entry.clone(),
            group_count: pipeline.group_count,
            subgroup_size: None,
            descriptors,
            push_constants: pipeline.push_constants.clone(),
            specialization: pipeline.specialization.clone(),
            reflection,
        };
        Ok(Self { pipeline, dispatch, sources, ended_on_cpu: false })
    }

    /// Gives this module and these inputs to `interpreter`, which must answer `Ok` only if the
    /// dispatch ended and stayed in bounds. That is what a hardware device asks for.
    pub fn run_on_cpu<T, E>(
        &mut self,
        interpreter: impl FnOnce(&[u32], &Pipeline) -> Result<T, E>,
    ) -> Result<T, E> {
        let result = interpreter(&self.dispatch.words, self.pipeline);
        self.ended_on_cpu = result.is_ok();
        result
    }

    /// A device that cannot run it at this size answers that it is unsupported.
    pub fn with_subgroup_size(mut self, size: Option<u32>) -> Self {
        self.dispatch.subgroup_size = size;
        self
    }

    pub(crate) fn ended_on_cpu(&self) -> bool {
        self.ended_on_cpu
    }

    pub(crate) fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    /// From the contents of the dispatch's descriptors. What the shader does not use stays as it was.
    pub(crate) fn outputs(&self, contents: Vec<Vec<Vec<u8>>>) -> Outputs {
        let mut outputs = self.pipeline.initial_contents();
        for (source, buffers) in self.sources.iter().zip(contents) {
            match *source {
                Source::Data(index) => outputs.resources[index].data = buffers,
                Source::Counter(index) => {
                    let words = buffers.iter().filter_map(|bytes| bytes.first_chunk().copied());
                    outputs.resources[index].counters = words.map(u32::from_le_bytes).collect();
                }
            }
        }
        outputs
    }
}

/// Specialisation constants can set the group's size and the lengths of arrays.
fn specialized(module: &ValidModule, pipeline: &Pipeline) -> Result<Reflection, Mismatch> {
    if pipeline.specialization.is_empty() {
        return Ok(module.reflection.clone());
    }
    for (index, constant) in pipeline.specialization.iter().enumerate() {
        let (id, format) = (constant.id, constant.format);
        if pipeline.specialization[..index].iter().any(|earlier| earlier.id == id) {
            return Err(Mismatch::Pipeline(format!("specialisation constant {id} is given twice")));
        }
        if let Some(&bytes) = module.reflection.specialization_bytes.get(&id)
            && bytes != format.size() as u64
        {
            return Err(Mismatch::Pipeline(format!(
                "specialisation constant {id} is {format} in the pipeline, \
                 but has {bytes} bytes in the shader"
            )));
        }
    }
    let declarations = Declarations::read(&module.words, &pipeline.specialization);
    Ok(Reflection::of(&declarations.expect("a valid module has been read before")))
}

fn sources(pipeline: &Pipeline) -> Result<BTreeMap<(u32, u32), Source>, Mismatch> {
    let mut sources = BTreeMap::new();
    for (index, resource) in pipeline.resources.iter().enumerate() {
        let set = resource.binding.set;
        let data = (resource.binding.binding, Source::Data(index));
        let counter = resource.binding.counter.map(|binding| (binding, Source::Counter(index)));
        for (binding, source) in std::iter::once(data).chain(counter) {
            if sources.insert((set, binding), source).is_some() {
                let name = &resource.buffer.name;
                return Err(Mismatch::Pipeline(format!(
                    "`{name}` takes set {set}, binding {binding}, which the pipeline has already used"
                )));
            }
        }
    }
    Ok(sources)
}

fn bind(
    wanted: &ShaderResource,
    offered: &BTreeMap<(u32, u32), Source>,
    pipeline: &Pipeline,
) -> Result<(Source, Descriptor), Mismatch> {
    let &ShaderResource { set, binding, .. } = wanted;
    let mismatch = |name: &str, fault: String| {
        Mismatch::Pipeline(format!("`{name}` (set {set}, binding {binding}) {fault}"))
    };
    let Some(kind) = wanted.kind else {
        return Err(mismatch(&wanted.name, "is not a buffer; only buffers are supported".into()));
    };
    let Some(&source) = offered.get(&(set, binding)) else {
        return Err(Mismatch::UnboundDescriptor { name: wanted.name.clone(), kind, set, binding });
    };
    let (Source::Data(index) | Source::Counter(index)) = source;
    let resource = &pipeline.resources[index];
    let descriptor = describe(wanted, kind, source, resource);
    Ok((source, descriptor.map_err(|fault| mismatch(&resource.buffer.name, fault))?))
}

/// An error continues a sentence that begins with the resource's name.
fn describe(
    wanted: &ShaderResource,
    kind: ResourceKind,
    source: Source,
    resource: &Resource,
) -> Result<Descriptor, String> {
    let differs = |given: String, declared: String| {
        Err(format!("is {given} in the pipeline, but {declared} in the shader"))
    };
    let data = &resource.buffer.data;
    let (given, ty, buffers) = match source {
        Source::Data(_) => (resource.kind.to_string(), resource.kind.into(), data.clone()),
        Source::Counter(_) => {
            ("counter".into(), DescriptorType::Storage, vec![vec![0; 4]; data.len()])
        }
    };
    if ty != kind.into() {
        return differs(format!("a {given}"), format!("a {kind}"));
    }
    let count = wanted.count.unwrap_or(1);
    if buffers.len() < count as usize {
        return differs(format!("an array of {}", buffers.len()), format!("of {count}"));
    }
    let texel = wanted.number.map(|number| Texel::of_buffer(&resource.buffer, number));
    match (texel, wanted.texel, wanted.number) {
        (Some(given), Some(fixed), _) if given != fixed => {
            return differs(format!("a {kind} of {given}"), format!("of {fixed}"));
        }
        (Some(given), _, Some(number)) if given.number != number => {
            return differs(format!("a {kind} of {given}"), format!("of {number}"));
        }
        _ => {}
    }
    if buffers.iter().any(|bytes| (bytes.len() as u64) < texel.map_or(1, Texel::size)) {
        return Err("has no elements".into());
    }
    Ok(Descriptor { set: wanted.set, binding: wanted.binding, ty, texel, buffers })
}
