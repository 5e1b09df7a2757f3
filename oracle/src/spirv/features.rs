//! A coarse fingerprint of what a module does, for telling whether it shows anything new.

use std::collections::{BTreeSet, HashMap};

use rspirv::spirv::Op;

use super::binary::{Id, Instruction, Module};
use super::flow::structured_order;

/// Deeper nesting than this counts as no different.
const DEEPEST: usize = 3;
/// Later operands, such as the rest of a long constructor, are left out.
const OPERANDS: usize = 3;

/// FNV-1a over words with a fold of the high bits, so that the low bits alone can index a table.
/// It does not change between runs or versions of Rust.
fn hash(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(0x811c_9dc5, |state, word| {
        let mixed = (state ^ word).wrapping_mul(0x0100_0193);
        mixed ^ mixed >> 15
    })
}

/// The shape of every type and value, by id.
#[derive(Default)]
struct Shapes(HashMap<Id, u32>);

impl Shapes {
    fn of(&self, id: Id) -> u32 {
        self.0.get(&id).copied().unwrap_or(0)
    }

    /// Array lengths and struct members are left out: every program has its own.
    fn add(&mut self, instruction: &Instruction) {
        let op = instruction.op as u32;
        let shape = match (instruction.op, instruction.operands) {
            (Op::TypeInt | Op::TypeFloat, &[width, ..]) => hash([op, width]),
            (Op::TypeVector | Op::TypeMatrix, &[inner, count])
            | (Op::TypePointer, &[count, inner]) => hash([op, self.of(inner), count]),
            (Op::TypeArray | Op::TypeRuntimeArray, &[inner, ..]) => hash([op, self.of(inner)]),
            _ if instruction.result_type == 0 => op,
            _ => self.of(instruction.result_type),
        };
        if instruction.result != 0 {
            self.0.insert(instruction.result, shape);
        }
    }
}

/// Two hashes for each instruction: its opcode with the shapes of its result and operands, and its
/// opcode with its result's shape and the loops and selections around it. Ids, names and the values
/// of constants make no difference. What cannot be parsed has no features.
pub fn features(words: &[u32]) -> BTreeSet<u32> {
    let Ok(module) = Module::parse(words) else { return BTreeSet::new() };
    let mut shapes = Shapes::default();
    module.instructions.iter().for_each(|instruction| shapes.add(instruction));
    let is_wide = |id| shapes.of(id) == hash([Op::TypeInt as u32, 64]);
    let blocks = module.functions().flat_map(|f| structured_order(f, is_wide).unwrap_or_default());
    let mut features = BTreeSet::new();
    for block in blocks {
        let nesting = [block.loops, block.selections].map(|depth| depth.min(DEEPEST) as u32);
        for instruction in block.instructions {
            let function = instruction.operands.get(1).filter(|_| instruction.op == Op::ExtInst);
            let result = shapes.of(instruction.result_type);
            let what = hash([instruction.op as u32, *function.unwrap_or(&0), result]);
            let ids = instruction.classified_operands().filter(|&(_, is_id)| is_id);
            let operands = ids.take(OPERANDS).map(|(id, _)| shapes.of(id));
            features.insert(hash([what].into_iter().chain(operands)));
            features.insert(hash([!what].into_iter().chain(nesting)));
        }
    }
    features
}
