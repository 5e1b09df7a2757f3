//! Hashes of an image's code that stay the same when the linker moves things.

use std::{
    collections::HashMap,
    hash::{BuildHasher, Hash, Hasher},
    path::Path,
};

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};
use rustc_hash::{FxBuildHasher, FxHasher};
use serde::{Deserialize, Serialize};

use super::{
    Uncoverable,
    blocks::{Disassembly, direct_target},
    image::{Image, Memory, Slot, Symbol},
    table::cached,
};

const LONGEST_TEXT: u64 = 4096;
/// Parts of the names of functions that are told the source line of their call.
const GET_A_LINE: [&[u8]; 2] = [b"assert", b"llvm_unreachable"];

/// Of one function.
#[derive(Serialize, Deserialize)]
pub(super) struct Fingerprint {
    pub name: u64,
    /// Of its blocks, and of where they jump to.
    pub whole: u64,
    pub blocks: Vec<u32>,
    /// Of each block together with those that it jumps to.
    pub edges: Vec<u32>,
}

/// One for each of [`Image::functions`].
pub(super) fn fingerprints(path: &Path) -> Result<Vec<Fingerprint>, Uncoverable> {
    cached(path, "fingerprints", |image| {
        let referents = Referents { image, memory: image.memory(), slots: image.slots() };
        let mut code = Disassembly::default();
        let of_function = |symbol: &Symbol| {
            code.read(referents.memory.bytes(symbol.address, symbol.size), symbol.address);
            referents.fingerprint(symbol, &code)
        };
        image.functions.iter().map(of_function).collect()
    })
}

/// Says what lies at an address, in terms that do not depend on the address.
struct Referents<'a> {
    image: &'a Image<'a>,
    memory: Memory<'a>,
    slots: HashMap<u64, Slot<'a>>,
}

impl Referents<'_> {
    fn fingerprint(&self, symbol: &Symbol, code: &Disassembly) -> Fingerprint {
        let (mut blocks, mut jumps, mut block_at) = (Vec::new(), Vec::new(), Vec::new());
        for block in code.blocks() {
            let (mut own, mut targets) = (FxHasher::default(), Vec::new());
            // A line that is added above an assertion does not change what the function does.
            let takes_line = |it: &Instruction| {
                let name = self.callee(it).unwrap_or_default();
                GET_A_LINE.iter().any(|part| name.windows(part.len()).any(|it| it == *part))
            };
            let failure = block.iter().rposition(takes_line).map_or(0, |call| call + 1);
            let arguments =
                block[..failure.saturating_sub(1)].iter().rposition(|it| self.callee(it).is_some());
            let with_line = arguments.unwrap_or(0)..failure;
            for (position, instruction) in block.iter().enumerate() {
                self.add(instruction, code, !with_line.contains(&position), &mut own, &mut targets);
            }
            block_at.resize(block_at.len() + block.len(), blocks.len());
            blocks.push(own.finish() as u32);
            jumps.push(targets);
        }
        let edge = |(own, targets): (&u32, &Vec<usize>)| {
            FxBuildHasher
                .hash_one((own, Vec::from_iter(targets.iter().map(|&it| blocks[block_at[it]]))))
                as u32
        };
        let edges = blocks.iter().zip(&jumps).map(edge).collect();
        Fingerprint {
            name: FxBuildHasher.hash_one(symbol.name),
            whole: FxBuildHasher.hash_one((&blocks, &jumps)),
            blocks,
            edges,
        }
    }

    /// Jumps within the function go to `flow`, so that a block is not changed by one that is added.
    fn add(
        &self,
        instruction: &Instruction,
        code: &Disassembly,
        with_numbers: bool,
        own: &mut FxHasher,
        flow: &mut Vec<usize>,
    ) {
        instruction.mnemonic().hash(own);
        let mut add_address =
            |address, size: usize, own: &mut FxHasher| match code.position_of(address) {
                Some(position) => flow.push(position),
                None => match self.jump_table(address, code) {
                    targets if size == 0 && !targets.is_empty() => flow.extend(targets),
                    _ => self.referent(address, size as u64).hash(own),
                },
            };
        let may_be_address = |number| {
            self.image.is_at_fixed_address()
                && (Symbol::at(&self.image.objects, number).is_some()
                    || !self.memory.bytes(number, 1).is_empty())
        };
        for operand in 0..instruction.op_count() {
            match instruction.op_kind(operand) {
                OpKind::Register => instruction.op_register(operand).hash(own),
                OpKind::NearBranch64 => add_address(instruction.near_branch64(), 1, own),
                OpKind::Memory => {
                    let (size, at) =
                        (instruction.memory_size().size(), instruction.memory_displacement64());
                    (
                        size,
                        instruction.memory_base(),
                        instruction.memory_index(),
                        instruction.memory_index_scale(),
                    )
                        .hash(own);
                    match instruction.is_ip_rel_memory_operand() || may_be_address(at) {
                        true => add_address(at, size, own),
                        false => at.hash(own),
                    }
                }
                _ => match instruction.try_immediate(operand) {
                    Ok(number) if may_be_address(number) => add_address(number, 0, own),
                    Ok(number) if with_numbers => number.hash(own),
                    _ => {}
                },
            }
        }
    }

    fn callee(&self, instruction: &Instruction) -> Option<&[u8]> {
        let slot =
            || instruction.is_ip_rel_memory_operand().then(|| instruction.memory_displacement64());
        let is_call = instruction.mnemonic() == Mnemonic::Call;
        is_call.then(|| {
            direct_target(instruction).or_else(slot).map_or(&[][..], |it| self.referent(it, 1))
        })
    }

    /// A name, or the contents of a constant. `size` is how much is read there, or 0 if the address is taken.
    fn referent(&self, address: u64, size: u64) -> &[u8] {
        if let Some(function) = Symbol::at(&self.image.functions, address) {
            return function.name;
        }
        if let Some(object) = Symbol::at(&self.image.objects, address) {
            // The compiler numbers the tables that it makes, so their names say nothing.
            let contents = self.memory.bytes(object.address, object.size.min(LONGEST_TEXT));
            return if contents.is_empty() { object.name } else { contents };
        }
        match self.slots.get(&address).or_else(|| self.slots.get(&self.slot_of_stub(address)?)) {
            Some(Slot::Symbol(name)) => name,
            Some(&Slot::Address(address)) => {
                let symbol = |sorted| Symbol::at(sorted, address);
                symbol(&self.image.functions)
                    .or(symbol(&self.image.objects))
                    .map_or(&[], |it| it.name)
            }
            None if size > 1 => self.memory.bytes(address, size),
            None => {
                let text = self.memory.bytes(address, LONGEST_TEXT).split(|&byte| byte == 0).next();
                // The path of a source file is that of the build tree.
                let is_path = |text: &[u8]| {
                    [&b".cpp"[..], b".h", b".inc"].iter().any(|end| text.ends_with(end))
                };
                text.filter(|text| text.is_ascii() && !is_path(text)).unwrap_or_default()
            }
        }
    }

    /// A call to another library goes through a stub in the procedure linkage table.
    fn slot_of_stub(&self, address: u64) -> Option<u64> {
        let stub =
            Decoder::with_ip(64, self.memory.bytes(address, 16), address, DecoderOptions::NONE);
        let jump = stub.into_iter().find(|it| it.mnemonic() != Mnemonic::Endbr64)?;
        (jump.mnemonic() == Mnemonic::Jmp && jump.is_ip_rel_memory_operand())
            .then(|| jump.memory_displacement64())
    }

    /// The positions that a table of offsets from its own start leads to.
    fn jump_table(&self, address: u64, code: &Disassembly) -> Vec<usize> {
        let entries = self.memory.bytes(address, LONGEST_TEXT).as_chunks().0.iter();
        let target = |&entry| address.wrapping_add_signed(i32::from_le_bytes(entry).into());
        entries.map_while(|entry| code.position_at(target(entry))).collect()
    }
}
