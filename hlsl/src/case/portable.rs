//! What DirectX needs of a case's buffers, and Vulkan does not.

use super::{Buffer, Case, ResourceKind};
use crate::typed::Checked;

impl Case {
    /// Gives each structured buffer the stride of its element in `checked`, which is of the case's
    /// own source. Vulkan takes the stride from the shader, and DirectX from the pipeline.
    pub fn fit_strides(&mut self, checked: &Checked) {
        for resource in &mut self.pipeline.resources {
            let binding = resource.binding;
            let declared = checked.resources.iter().find(|declared| {
                declared
                    .binding
                    .is_some_and(|it| (it.set, it.binding) == (binding.set, binding.binding))
            });
            let Some(declared) = declared.filter(|it| is_structured(it.ty.kind)) else { continue };
            let stride = declared.ty.layout.stride;
            let results = self.expectation.results.iter_mut();
            let expected =
                results.filter(|it| it.actual == resource.buffer.name).map(|it| &mut it.expected);
            let buffers: Vec<_> = expected.collect();
            buffers.into_iter().chain([&mut resource.buffer]).for_each(|it| fit(it, stride));
        }
    }
}

fn is_structured(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::StructuredBuffer | ResourceKind::RWStructuredBuffer)
}

fn fit(buffer: &mut Buffer, stride: u32) {
    let implied = buffer.format.size() as u32 * buffer.channels;
    if stride > 0 && buffer.stride.unwrap_or(implied) != stride {
        (buffer.channels, buffer.stride) = (1, Some(stride));
    }
}
