//! Small miscompilations: one instruction replaced by another that takes the same types.

use std::collections::HashSet;
use std::fmt;

use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::binary::{Extended, Id, Instruction, Module};
use crate::vm::fault::Fault;

/// Each of a pair replaces the other. A comparison becomes its negation.
const SWAPS: &[[Op; 2]] = &[
    [Op::IAdd, Op::ISub],
    [Op::UDiv, Op::UMod],
    [Op::SDiv, Op::SRem],
    [Op::SNegate, Op::Not],
    [Op::BitwiseAnd, Op::BitwiseOr],
    [Op::ShiftLeftLogical, Op::ShiftRightLogical],
    [Op::FAdd, Op::FSub],
    [Op::LogicalAnd, Op::LogicalOr],
    [Op::LogicalEqual, Op::LogicalNotEqual],
    [Op::Any, Op::All],
    [Op::IEqual, Op::INotEqual],
    [Op::ULessThan, Op::UGreaterThanEqual],
    [Op::UGreaterThan, Op::ULessThanEqual],
    [Op::SLessThan, Op::SGreaterThanEqual],
    [Op::SGreaterThan, Op::SLessThanEqual],
    [Op::FOrdEqual, Op::FUnordNotEqual],
    [Op::FOrdNotEqual, Op::FUnordEqual],
    [Op::FOrdLessThan, Op::FUnordGreaterThanEqual],
    [Op::FOrdLessThanEqual, Op::FUnordGreaterThan],
    [Op::FOrdGreaterThan, Op::FUnordLessThanEqual],
    [Op::FOrdGreaterThanEqual, Op::FUnordLessThan],
];

/// The second replaces the first.
const REPLACEMENTS: &[[Op; 2]] = &[
    [Op::IMul, Op::IAdd],
    [Op::SMod, Op::SDiv],
    [Op::BitwiseXor, Op::BitwiseAnd],
    [Op::ShiftRightArithmetic, Op::ShiftLeftLogical],
    [Op::FMul, Op::FAdd],
    [Op::FDiv, Op::FMul],
    [Op::FNegate, Op::CopyObject],
    [Op::LogicalNot, Op::CopyObject],
];

const GLSL_SWAPS: &[[Glsl; 2]] = &[
    [Glsl::UMin, Glsl::UMax],
    [Glsl::SMin, Glsl::SMax],
    [Glsl::FMin, Glsl::FMax],
    [Glsl::NMin, Glsl::NMax],
    [Glsl::SAbs, Glsl::SSign],
    [Glsl::FAbs, Glsl::FSign],
];

/// A change of one word that keeps a valid module valid. The result may hang or be undefined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    offset: usize,
    word: u32,
    result: Id,
    change: String,
}

impl Mutant {
    /// Such as `OpIAdd -> OpISub`.
    pub fn change(&self) -> &str {
        &self.change
    }

    /// The altered module. `words` is the module that the mutant was found in.
    pub fn apply(&self, words: &[u32]) -> Vec<u32> {
        let alter = |(offset, &word)| if offset == self.offset { self.word } else { word };
        words.iter().enumerate().map(alter).collect()
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}: {}", self.result, self.change)
    }
}

/// One mutant for each arithmetic, logic or comparison instruction, in the module's order.
pub fn mutants(words: &[u32]) -> Result<Vec<Mutant>, Fault> {
    let module = Module::parse(words)?;
    let pinned: HashSet<_> = module.globals().iter().filter_map(promises_no_wrap).collect();
    let free = module.functions().flatten().filter(|i| !pinned.contains(&i.result));
    Ok(free.filter_map(|instruction| mutant(&module, instruction, words)).collect())
}

/// The target of a decoration that only some opcodes may carry.
fn promises_no_wrap(instruction: &Instruction) -> Option<Id> {
    let (Op::Decorate, &[target, decoration]) = (instruction.op, instruction.operands) else {
        return None;
    };
    let decoration = Decoration::from_u32(decoration)?;
    matches!(decoration, Decoration::NoSignedWrap | Decoration::NoUnsignedWrap).then_some(target)
}

fn partner<T: Copy + PartialEq>(pairs: &[[T; 2]], of: T) -> Option<T> {
    pairs.iter().find(|pair| pair.contains(&of)).map(|&[a, b]| if a == of { b } else { a })
}

fn mutant(module: &Module, instruction: &Instruction, words: &[u32]) -> Option<Mutant> {
    let Instruction { op, result, .. } = *instruction;
    let offset = instruction.offset as usize;
    if op == Op::ExtInst {
        let Extended::Glsl(old) = module.extended(instruction) else { return None };
        let new = partner(GLSL_SWAPS, old)?;
        let change = format!("{old:?} -> {new:?}");
        // The function's number follows the opcode, the type, the result and the set.
        return Some(Mutant { offset: offset + 4, word: new as u32, result, change });
    }
    let replacement = || REPLACEMENTS.iter().find(|pair| pair[0] == op).map(|pair| pair[1]);
    let new = partner(SWAPS, op).or_else(replacement)?;
    let change = format!("Op{op:?} -> Op{new:?}");
    Some(Mutant { offset, word: words[offset] & !0xffff | new as u32, result, change })
}
