//! The container in which DXIL comes.

use std::collections::HashMap;

/// The register of each resource, under the name that the translator gives its variable.
pub(super) type Registers = HashMap<String, Register>;

#[derive(Clone, Copy)]
pub(super) struct Register {
    pub class: Class,
    pub space: u32,
    pub number: u32,
}

/// The letter of a register: `b`, `t` or `u`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Cbv,
    Srv,
    Uav,
}

/// Without Microsoft's signing library the checksum is zero, which the translator refuses. It is
/// MD5 with a last block of its own, which holds the length at both ends.
pub(super) fn write_checksum(container: &mut [u8]) {
    let (header, data) = container.split_at_mut(20);
    let bits = (data.len() as u32).wrapping_mul(8);
    let (blocks, rest) = data.as_chunks();
    let mut end = [rest, &[0x80]].concat();
    let last_block = if rest.len() < 56 { 0 } else { 64 };
    end.resize(last_block + 56, 0);
    end.splice(last_block..last_block, bits.to_le_bytes());
    end.extend((bits >> 2 | 1).to_le_bytes());
    let mut state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, end.as_chunks().0);
    header[4..].copy_from_slice(state.map(u32::to_le_bytes).as_flattened());
}

/// Reads the container's pipeline state validation part, `PSV0`. None if it has a sampler, or an
/// array of resources, which the translator's command takes for a single one.
pub(super) fn registers(container: &[u8]) -> Option<Registers> {
    const PART_COUNT: usize = 28;
    let word = |offset: usize| Some(u32::from_le_bytes(*container.get(offset..)?.first_chunk()?));
    let size = |offset: usize| word(offset).map(|word| word as usize);
    let mut parts = (1..=size(PART_COUNT)?).map_while(|index| size(PART_COUNT + 4 * index));
    let part = parts.find(|&start| word(start) == Some(u32::from_le_bytes(*b"PSV0")))?;
    // The part's tag and size, then the run-time information behind its size, then the resources.
    let table = part + 12 + size(part + 8)?;
    let mut registers = Registers::new();
    for index in 0..size(table)? {
        let record = table + 8 + index * size(table + 4)?;
        let [kind, space, first, last] = [0, 4, 8, 12].map(|field| word(record + field));
        // The numbers are those of `PSVResourceType`.
        let (class, prefix) = match kind? {
            _ if first != last => return None,
            2 => (Class::Cbv, "cb"),
            3..=5 => (Class::Srv, "t"),
            6..=9 => (Class::Uav, "u"),
            _ => return None,
        };
        let id = registers.values().filter(|register| register.class == class).count();
        registers
            .insert(format!("{prefix}{id}"), Register { class, space: space?, number: first? });
    }
    Some(registers)
}
