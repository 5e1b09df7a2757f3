//! The decorations of a module, by target.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op};

use crate::spirv::binary::{Id, Instruction};

/// The first argument of each, or zero if it has none, by target, member and decoration.
pub struct Decorations(HashMap<(Id, Option<u32>, u32), u32>);

impl Decorations {
    pub fn collect(globals: &[Instruction]) -> Self {
        let entry = |instruction: &Instruction| {
            let (key, arguments) = match (instruction.op, instruction.operands) {
                (Op::Decorate, [id, kind, rest @ ..]) => ((*id, None, *kind), rest),
                (Op::MemberDecorate, [id, member, kind, rest @ ..]) => {
                    ((*id, Some(*member), *kind), rest)
                }
                _ => return None,
            };
            Some((key, arguments.first().copied().unwrap_or(0)))
        };
        Self(globals.iter().filter_map(entry).collect())
    }

    pub fn get(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.0.get(&(id, None, decoration as u32)).copied()
    }

    pub fn member(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.0.get(&(id, Some(member), decoration as u32)).copied()
    }

    pub fn anywhere(&self, decoration: Decoration) -> bool {
        self.0.keys().any(|&(_, _, kind)| kind == decoration as u32)
    }
}
