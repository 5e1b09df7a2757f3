//! Pairs the resources that a shader declares with those that a pipeline supplies.

use hlslsmith_hlsl::case::{self, Outputs, Pipeline, ResourceKind};
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::typed::Resource;

use super::buffer::Buffer;
use super::machine::{Machine, Run};
use super::number::Cell;

impl Machine<'_> {
    /// A resource that cannot be bound is an error only if the shader comes to use it.
    pub fn bind(&mut self, pipeline: &Pipeline) -> Run {
        let program = self.program;
        let several_groups = pipeline.group_count != [1; 3];
        self.buffers.push(Buffer::push_constants(&pipeline.push_constants));
        for (index, resource) in pipeline.resources.iter().enumerate() {
            let buffer =
                |element| Buffer::new(resource, (index, element), program.dialect, several_groups);
            self.buffers.extend((0..resource.buffer.data.len()).map(buffer));
        }
        for resource in &program.resources {
            let handles = match supplier(resource, pipeline) {
                Ok(supplier) => {
                    let supplied =
                        |buffer: &Buffer| buffer.source.map(|(index, _)| index) == supplier;
                    let first = self.buffers.iter().position(supplied).unwrap_or_default();
                    let count = self.buffers.iter().filter(|buffer| supplied(buffer)).count();
                    let handles =
                        self.allocate_for(resource.count.map_or(count, |n| n as usize), 1)?;
                    self.stack.fill(handles, 0, Cell::UNINITIALISED);
                    for element in 0..count.min(handles.width) {
                        self.stack.set(handles, 0, element, Cell::raw((first + element) as u64));
                    }
                    Ok(handles)
                }
                Err(diagnostic) => Err(diagnostic),
            };
            self.handles.push(handles);
        }
        Ok(())
    }

    pub fn take_outputs(&mut self, pipeline: &Pipeline) -> Outputs {
        let mut outputs = pipeline.initial_contents();
        for buffer in self.buffers.drain(..) {
            let Some((resource, element)) = buffer.source else { continue };
            let contents = &mut outputs.resources[resource];
            if let Some(counter) = contents.counters.get_mut(element) {
                *counter = buffer.counter;
            }
            contents.data[element] = buffer.bytes;
        }
        outputs
    }
}

/// The index of the pipeline's resource, or `None` for the push constants. The Vulkan binding
/// decides; the register serves for files that were written for DirectX alone.
fn supplier(resource: &Resource, pipeline: &Pipeline) -> Result<Option<usize>, Diagnostic> {
    let Some(wanted) = resource.binding else { return Ok(None) };
    let Resource { name, node, ty, .. } = resource;
    let at_binding =
        |r: &case::Resource| (r.binding.set, r.binding.binding) == (wanted.set, wanted.binding);
    let at_register = |r: &case::Resource| {
        (r.binding.space, r.binding.register) == (wanted.space, wanted.register)
    };
    let find = |place: &dyn Fn(&case::Resource) -> bool| {
        pipeline.resources.iter().position(|r| place(r) && serves(r.kind, ty.kind))
    };
    find(&at_binding).or_else(|| find(&at_register)).map(Some).ok_or_else(|| {
        let supplied = match pipeline.resources.iter().find(|r| at_binding(r)) {
            Some(other) => format!("a {}", other.kind),
            None => "nothing".into(),
        };
        let message = format!(
            "`{name}` is a {} at set {}, binding {}, where the pipeline has {supplied}",
            ty.kind, wanted.set, wanted.binding
        );
        Diagnostic::invalid(message, node.span)
    })
}

/// Structured and byte-address buffers are all storage buffers to Vulkan.
fn serves(supplied: ResourceKind, declared: ResourceKind) -> bool {
    use ResourceKind::*;
    let class = |kind| match kind {
        ByteAddressBuffer => StructuredBuffer,
        RWByteAddressBuffer => RWStructuredBuffer,
        other => other,
    };
    class(supplied) == class(declared)
}
