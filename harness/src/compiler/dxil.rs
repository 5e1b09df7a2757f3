//! DXIL made runnable on Vulkan, by way of vkd3d's translator.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::PathBuf,
    process::Command,
};

use rspirv::{
    binary::Assemble,
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op},
};

use super::{Error, Outcome, Spec, arguments::OUTPUT_FILE, log::tidy};
use crate::{
    cache,
    process::{self, Limits, Stage},
    scratch::Scratch,
};

pub(super) struct Translator {
    program: PathBuf,
    stage: Stage,
}

/// The space and register of each resource, under the name that the translator gives its variable.
type Registers = HashMap<String, [u32; 2]>;

impl Translator {
    pub fn find(spec: &Spec) -> Result<Self, Error> {
        let installed = cache::installed("vkd3d").map(|folder| folder.join("vkd3d-compiler"));
        let program =
            installed.or_else(|| which::which("vkd3d-compiler").ok()).ok_or_else(|| {
                let remedy = "run `hlslsmith setup` on Debian, or put vkd3d-compiler 2 on PATH";
                Error::Unusable(format!("there is no translator from DXIL to SPIR-V; {remedy}"))
            })?;
        Ok(Self { program, stage: Stage::Compile(spec.name.clone()) })
    }

    /// Whatever goes wrong here is no fault of the compiler.
    pub fn translate(&self, mut container: Vec<u8>) -> Result<Outcome, Error> {
        const CONTAINER_FILE: &str = "shader.dxil";
        let unsupported =
            |cause: &str| Outcome::Unsupported { reason: format!("DXIL translator: {cause}") };
        let Some(registers) = registers(&container) else {
            return Ok(unsupported(
                "only single constant and raw or structured RW buffers can be bound",
            ));
        };
        write_checksum(&mut container);
        let scratch = Scratch::holding(&[(CONTAINER_FILE, &container)])?;
        let mut command = Command::new(&self.program);
        command.args(["-x", "dxbc-dxil", "-b", "spirv-binary", "--buffer-uav=storage-buffer"]);
        command.args(["-o", OUTPUT_FILE, CONTAINER_FILE]).current_dir(scratch.path());
        let finished = process::run(command, Limits::default(), &self.stage)?;
        // It goes on after some things that it does not implement, and only says so.
        let complaint = finished.stderr.lines().find(|line| !line.contains(":warn:"));
        if !finished.succeeded() || complaint.is_some() {
            return Ok(unsupported(&complaint.map_or_else(|| finished.ending.to_string(), tidy)));
        }
        let module = rspirv::dr::load_bytes(fs::read(scratch.path().join(OUTPUT_FILE))?).ok();
        let Some(mut module) = module.and_then(|module| rebind(module, &registers)) else {
            return Ok(unsupported("its module cannot be bound"));
        };
        drop_spare_loads(&mut module);
        Ok(Outcome::Module(module.assemble()))
    }
}

/// Without Microsoft's signing library the checksum is zero, which the translator refuses. It is
/// MD5 with a last block of its own, which holds the length at both ends.
fn write_checksum(container: &mut [u8]) {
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

/// Reads the container's pipeline state validation part, `PSV0`.
fn registers(container: &[u8]) -> Option<Registers> {
    const PART_COUNT: usize = 28;
    const CONSTANT_BUFFER: u32 = 2;
    const RAW_RW_BUFFER: u32 = 7;
    const STRUCTURED_RW_BUFFER: u32 = 8;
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
        let class = match kind? {
            CONSTANT_BUFFER if first == last => "cb",
            RAW_RW_BUFFER | STRUCTURED_RW_BUFFER if first == last => "u",
            _ => return None,
        };
        let id = registers.keys().filter(|name| name.starts_with(class)).count();
        registers.insert(format!("{class}{id}"), [space?, first?]);
    }
    Some(registers)
}

/// The translator numbers the bindings as it goes. DXC's rule for SPIR-V, which cases are written
/// for, makes the space the set and the register the binding.
fn rebind(mut module: Module, registers: &Registers) -> Option<Module> {
    let mut by_id = HashMap::new();
    for name in &module.debug_names {
        if let [Operand::IdRef(id), Operand::LiteralString(name)] = &name.operands[..] {
            by_id.extend(
                name.split('_').next().and_then(|name| registers.get(name)).map(|r| (*id, r)),
            );
        }
    }
    for annotation in module.annotations.iter_mut().filter(|a| a.class.opcode == Op::Decorate) {
        if let [Operand::IdRef(id), Operand::Decoration(decoration), Operand::LiteralBit32(value)] =
            &mut annotation.operands[..]
        {
            match decoration {
                Decoration::DescriptorSet => *value = by_id.get(id)?[0],
                Decoration::Binding => *value = by_id.get(id)?[1],
                _ => {}
            }
        }
    }
    // It repeats the stride of an array that two buffers share, which is invalid.
    let mut seen = HashSet::new();
    module.annotations.retain(|annotation| seen.insert(annotation.assemble()));
    Some(module)
}

/// DXIL reads a buffer four words at a time, and takes those that it wants. Past the end of the
/// buffer that is harmless on DirectX and undefined on Vulkan, so the others must not be loaded.
fn drop_spare_loads(module: &mut Module) {
    let mut users: HashMap<u32, Vec<&Instruction>> = HashMap::new();
    for user in module.all_inst_iter() {
        for id in user.operands.iter().filter_map(Operand::id_ref_any) {
            users.entry(id).or_default().push(user);
        }
    }
    let users_of = |value: &Instruction| {
        value.result_id.and_then(|id| users.get(&id)).map_or(&[][..], Vec::as_slice)
    };
    let has_four_components = |value: &Instruction| {
        let ty = module.types_global_values.iter().find(|ty| ty.result_id == value.result_type);
        ty.is_some_and(|ty| {
            matches!(ty.operands[..], [Operand::IdRef(_), Operand::LiteralBit32(4)])
        })
    };
    let is_spare = |load: &&Instruction| {
        let [vector] = users_of(load) else { return false };
        let extracts_another = |user: &&Instruction| match (user.class.opcode, &user.operands[..]) {
            (Op::CompositeExtract, [_, Operand::LiteralBit32(index)]) => {
                vector.operands[*index as usize].id_ref_any() != load.result_id
            }
            _ => false,
        };
        let takes_another = |user: &&Instruction| match user.class.opcode {
            Op::Bitcast => has_four_components(user) && users_of(user).iter().all(extracts_another),
            _ => extracts_another(user),
        };
        let is_four_words =
            vector.class.opcode == Op::CompositeConstruct && vector.operands.len() == 4;
        is_four_words && users_of(vector).iter().all(takes_another)
    };
    let loads = module.all_inst_iter().filter(|load| load.class.opcode == Op::Load);
    let spare: HashSet<u32> = loads.filter(is_spare).filter_map(|load| load.result_id).collect();
    for load in module.all_inst_iter_mut() {
        if load.result_id.is_some_and(|id| spare.contains(&id)) {
            *load = Instruction::new(Op::Undef, load.result_type, load.result_id, Vec::new());
        }
    }
}
