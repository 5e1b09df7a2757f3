//! Moves a module's descriptors, and changes nothing else in it.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op};

use super::{Declarations, Reflection, ShaderResource};

/// Those that the code uses. None if the words are no module.
pub fn resources_of(words: &[u32]) -> Vec<ShaderResource> {
    Declarations::read(words, &[]).map(|it| Reflection::of(&it).resources).unwrap_or_default()
}

/// `places` has the set and the binding for the ids of some variables.
pub fn rebound(words: &[u32], places: &HashMap<u32, [u32; 2]>) -> Vec<u32> {
    const SET: u32 = Decoration::DescriptorSet as u32;
    const BINDING: u32 = Decoration::Binding as u32;
    let mut moved = words.to_vec();
    for instruction in super::declarations::split(words).unwrap_or_default() {
        if let (Op::Decorate, [id, decoration @ (SET | BINDING), value]) = instruction
            && let Some((place, at)) = places.get(id).zip(words.element_offset(value))
        {
            moved[at] = place[usize::from(*decoration == BINDING)];
        }
    }
    moved
}
