//! A function's machine code, cut into basic blocks.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};

/// It is used for one function after another, to keep its memory.
#[derive(Default)]
pub(super) struct Disassembly {
    /// Without padding.
    instructions: Vec<Instruction>,
    begins_block: Vec<bool>,
}

impl Disassembly {
    /// Code that does not decode to its end may hold data, and is given no blocks.
    pub fn read(&mut self, code: &[u8], address: u64) {
        self.instructions.clear();
        let decoded = Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter();
        self.instructions.extend(decoded.filter(|instruction| !is_padding(instruction)));
        if self.instructions.iter().any(Instruction::is_invalid) {
            self.instructions.clear();
        }
        self.begins_block.clear();
        self.begins_block.resize(self.instructions.len() + 1, false);
        self.begins_block[0] = true;
        for (position, instruction) in self.instructions.iter().enumerate() {
            use FlowControl::{Call, IndirectCall, Next};
            // What follows a jump or a return is the target of a table, or a landing pad.
            if !matches!(instruction.flow_control(), Next | Call | IndirectCall) {
                self.begins_block[position + 1] = true;
                if let Some(target) = direct_target(instruction).and_then(|it| self.position_of(it))
                {
                    self.begins_block[target] = true;
                }
            }
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &[Instruction]> {
        let mut begins = self.begins_block.iter().skip(1);
        self.instructions.chunk_by(move |_, _| begins.next() == Some(&false))
    }

    /// Of the instruction at exactly that address.
    pub fn position_at(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::ip).ok()
    }

    /// Of the instruction that runs after a jump to `address`, if that is within the function.
    pub fn position_of(&self, address: u64) -> Option<usize> {
        let position = self.instructions.partition_point(|it| it.ip() < address);
        (position < self.instructions.len() && self.instructions[0].ip() <= address)
            .then_some(position)
    }
}

pub(super) fn direct_target(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch64())
}

/// A breakpoint of the compiler's own must never be taken for one of ours.
fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(code: &[u8]) -> Vec<u64> {
        let mut disassembly = Disassembly::default();
        disassembly.read(code, 0x100);
        disassembly.blocks().map(|block| block[0].ip() - 0x100).collect()
    }

    #[test]
    fn blocks_begin_at_targets_and_after_jumps_but_not_in_padding() {
        let code: [&[u8]; 8] = [
            &[0x85, 0xff],          // 0: test edi, edi
            &[0x74, 0x07],          // 2: je 11
            &[0xe8, 0, 0, 0, 0x10], // 4: call
            &[0xff, 0xc0],          // 9: inc eax
            &[0xc3],                // 11: ret
            &[0x66, 0x90, 0xcc],    // 12: nop; int3
            &[0x31, 0xc0],          // 15: xor eax, eax
            &[0xc3],                // 17: ret
        ];
        assert_eq!(starts(&code.concat()), [0, 4, 11, 15]);
    }

    #[test]
    fn code_that_ends_within_an_instruction_has_no_blocks() {
        assert_eq!(starts(&[0x31, 0xc0, 0xe8, 0]), [0; 0]);
    }
}
