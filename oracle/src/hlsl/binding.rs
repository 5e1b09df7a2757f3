//! Pairs the resources that a shader declares with those that a pipeline supplies.

use hlslsmith_hlsl::case::{self, Outputs, Pipeline};
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::typed::Resource;

use super::buffer::Buffer;
use super::machine::{Machine, Run};
use super::number::Cell;
use super::stack::Value;

impl Machine<'_> {
    /// A resource that cannot be bound is an error only if the shader comes to use it.
    pub fn bind(&mut self, pipeline: &Pipeline) -> Run {
        let program = self.program;
        let several_groups = pipeline.group_count != [1; 3];
        self.buffers.push(Buffer::push_constants(&pipeline.push_constants));
        let mut starts = vec![self.buffers.len()];
        for (index, resource) in pipeline.resources.iter().enumerate() {
            let buffer =
                |element| Buffer::new(resource, (index, element), program.dialect, several_groups);
            self.buffers.extend((0..resource.buffer.data.len()).map(buffer));
            starts.push(self.buffers.len());
        }
        for resource in &program.resources {
            let Resource { name, node, count, .. } = resource;
            let (supplied, complaint) = match supplier(resource, pipeline) {
                Ok(index) => {
                    let message = format!("the pipeline has too few buffers for `{name}`");
                    (
                        index.map_or(0..1, |index| starts[index]..starts[index + 1]),
                        Diagnostic::invalid(message, node.span),
                    )
                }
                Err(diagnostic) => (0..0, diagnostic),
            };
            let missing = self.buffers.len();
            self.buffers.push(Buffer::missing(complaint));
            let handles =
                self.allocate_for(count.map_or(supplied.len().max(1), |n| n as usize), 1)?;
            let buffers = supplied.chain(std::iter::repeat(missing));
            for (element, buffer) in buffers.take(handles.width).enumerate() {
                self.stack.set(handles, 0, element, Cell::raw(buffer as u64));
            }
            self.handles.push(handles);
        }
        Ok(())
    }

    /// Comes before any use of the buffers that `handle` names.
    pub fn check_bound(&self, handle: Value) -> Run {
        let buffer = |lane| &self.buffers[self.stack.get(handle, lane, 0).index()];
        match self.active.iter().find_map(|lane| buffer(lane).missing.clone()) {
            Some(diagnostic) => Err(diagnostic.into()),
            None => Ok(()),
        }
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

/// The index of the pipeline's resource, or `None` for the push constants.
fn supplier(resource: &Resource, pipeline: &Pipeline) -> Result<Option<usize>, Diagnostic> {
    let Some(wanted) = resource.binding else { return Ok(None) };
    let Resource { name, node, ty, .. } = resource;
    let at_binding =
        |r: &case::Resource| (r.binding.set, r.binding.binding) == (wanted.set, wanted.binding);
    resource.supplier(pipeline).map(Some).ok_or_else(|| {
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
