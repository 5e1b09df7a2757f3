//! The buffers that a program runs on.

use hlslsmith_hlsl::case::ResourceKind::{self, *};
use hlslsmith_hlsl::case::{self, Binding, Flags, Format, Pipeline, Resource};
use hlslsmith_hlsl::check;
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{
    Annotation, Declaration, Path, Program, TemplateArgument, Type, Variable,
};

use hlslsmith_hlsl::typed::{Checked, Placement};

use crate::frame::{INPUT, INVOCATIONS, OUTPUT, domain};
use crate::generator::Generator;
use crate::goal::Goal;
use crate::inputs::{Inputs, Slot};
use crate::memory::{Storage, raw_layout};

/// The layout that every compiler has.
pub const SHARED_LAYOUT: &str = "-fvk-use-dx-layout";
pub const SCALAR_LAYOUT: &str = "-fvk-use-scalar-layout";

/// The binding of the buffer at a position among those besides the frame's. The gaps leave room
/// for arrays, which take a register for each of their buffers.
pub fn slot_of(position: usize) -> u32 {
    2 + 4 * position as u32
}

pub fn register(kind: ResourceKind, slot: u32) -> Annotation {
    Annotation::Register { class: kind.register_class(), slot, space: 0 }
}

pub fn resource_declaration(
    kind: ResourceKind,
    element: Option<TemplateArgument>,
    name: &str,
    slot: u32,
) -> Variable {
    let arguments = Vec::from_iter(element);
    let ty = Type::Named(Path { arguments, ..Path::new(kind.to_string()) });
    Variable { annotations: vec![register(kind, slot)], ..Variable::new(ty, name, None) }
}

pub fn frame_declarations() -> Vec<Declaration> {
    let declare = |(slot, name)| {
        resource_declaration(
            RWStructuredBuffer,
            Some(TemplateArgument::Type(Scalar::Uint.into())),
            name,
            slot,
        )
    };
    (0..).zip([INPUT, OUTPUT]).map(declare).map(Declaration::Variable).collect()
}

impl Generator<'_> {
    pub fn pipeline(&mut self, program: &Program, flags: &mut Flags) -> (Pipeline, Inputs) {
        let words = self.inputs.len() as u32;
        let frame_buffer = |slot, name, words: u32| {
            let buffer = case::Buffer::of_words(
                name,
                Format::UInt32,
                &vec![0; (words * INVOCATIONS) as usize],
            );
            Resource { kind: RWStructuredBuffer, binding: Binding::slot(slot), buffer }
        };
        let mut pipeline = Pipeline::new(vec![
            frame_buffer(0, INPUT, words),
            frame_buffer(1, OUTPUT, self.ledger.outputs.max(1)),
        ]);
        pipeline.group_count[0] = INVOCATIONS / self.frame.group_size;
        let word = |(word, &domain): (u32, _)| Slot {
            resource: 0,
            buffer: 0,
            offset: 4 * word,
            stride: 4 * words,
            scalar: Scalar::Uint,
            bits: None,
            domain,
        };
        let mut slots: Vec<Slot> = (0..).zip(&self.inputs).map(word).collect();

        // Only the checker knows layouts. Should it refuse the program, so will whoever runs it.
        if !self.buffers.is_empty()
            && let Some(checked) = lay_out(program, flags)
        {
            for (position, storage) in self.buffers.iter().enumerate() {
                let Some(declared) = checked.resources.iter().find(|r| r.name == storage.name)
                else {
                    continue;
                };
                let layout = &declared.ty.layout;
                let (placements, stride) =
                    packed(storage).unwrap_or_else(|| (layout.components.clone(), layout.stride));
                slots.extend(slots_of(storage, pipeline.resources.len(), &placements, stride));
                let mut bound = resource(storage, slot_of(position), stride);
                bound.binding.counter = declared.binding.and_then(|binding| binding.counter);
                pipeline.resources.push(bound);
            }
        }
        let inputs = Inputs::fill(&mut pipeline, slots, INVOCATIONS, self.choices.word());
        (pipeline, inputs)
    }
}

/// Checks the program, under a layout that only DXC has if DXC and clang disagree on the shared one.
fn lay_out(program: &Program, flags: &mut Flags) -> Option<Checked> {
    let checked = check(program, flags.dialect()).ok()?;
    let is_disputed =
        checked.resources.iter().any(|resource| resource.ty.layout.disputed.is_some());
    match flags.arguments.iter_mut().find(|flag| *flag == SHARED_LAYOUT) {
        Some(flag) if is_disputed => *flag = SCALAR_LAYOUT.into(),
        _ => return Some(checked),
    }
    check(program, flags.dialect()).ok()
}

/// The components and stride of an element of a typed or byte-address buffer.
fn packed(storage: &Storage) -> Option<(Vec<Placement>, u32)> {
    let is_packed =
        matches!(storage.kind, Buffer | RWBuffer | ByteAddressBuffer | RWByteAddressBuffer);
    is_packed.then(|| raw_layout(&storage.element)).map(|raw| (raw.components, raw.stride))
}

fn slots_of(
    storage: &Storage,
    resource: usize,
    placements: &[Placement],
    stride: u32,
) -> Vec<Slot> {
    let stride = if storage.is_common { 0 } else { stride };
    let of_buffer = |buffer| {
        placements.iter().map(move |&Placement { offset, scalar, bits }| Slot {
            resource,
            buffer,
            offset,
            stride,
            scalar,
            bits,
            domain: domain(Goal::new(scalar, storage.bits)),
        })
    };
    (0..storage.count.unwrap_or(1) as usize).flat_map(of_buffer).collect()
}

fn resource(storage: &Storage, slot: u32, stride: u32) -> Resource {
    let elements = if storage.is_common { 1 } else { INVOCATIONS };
    let alignment = if storage.kind == ConstantBuffer { 16 } else { 4 };
    let bytes = vec![0; (elements * stride).next_multiple_of(alignment) as usize];
    let mut buffer = case::Buffer::of_words(&storage.name, Format::Hex32, &[]);
    buffer.data = vec![bytes; storage.count.unwrap_or(1) as usize];
    match (storage.kind, storage.element.numeric()) {
        (Buffer | RWBuffer, Some(texel)) => {
            buffer.channels = texel.shape.columns().into();
            buffer.format = match texel.scalar {
                Scalar::Float => Format::Float32,
                Scalar::Int => Format::Int32,
                _ => Format::UInt32,
            };
        }
        (StructuredBuffer | RWStructuredBuffer, _) => buffer.stride = Some(stride),
        _ => {}
    }
    Resource { kind: storage.kind, binding: Binding::slot(slot), buffer }
}
