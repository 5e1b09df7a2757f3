//! Splits a module into instructions that borrow its words.
//!
//! This uses rspirv's grammar but not its parser, which allocates for every instruction and panics
//! on some malformed modules. Under libFuzzer a panic cannot be caught.

use std::fmt;
use std::sync::LazyLock;

use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{GlslStd450Op, MAGIC_NUMBER, Op};

use crate::vm::fault::{Fault, Result};

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const MAX_WORDS: usize = 1 << 22;

type Grammar = &'static grammar::Instruction<'static>;

/// The grammar by opcode; rspirv's own lookup is a linear search.
static GRAMMAR: LazyLock<Vec<Option<Grammar>>> = LazyLock::new(|| {
    let mut table = Vec::new();
    for entry in INSTRUCTION_TABLE.iter() {
        let opcode = entry.opcode as usize;
        table.resize(table.len().max(opcode + 1), None);
        table[opcode].get_or_insert(entry);
    }
    table
});

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The index of the first word in the module.
    pub offset: u32,
    /// Zero, which is no id, if the instruction has none.
    pub result_type: Id,
    pub result: Id,
    /// The words after the result.
    pub operands: &'a [u32],
    grammar: Grammar,
}

pub struct Module<'a> {
    pub instructions: Vec<Instruction<'a>>,
    imports: Vec<(Id, String)>,
}

/// What an `OpExtInst` calls.
pub enum Extended {
    Glsl(GlslStd450Op),
    /// Debug information and the like.
    NonSemantic,
    Unknown,
}

/// An instruction whose opcode need not be one that we know.
pub struct Encoded<'a> {
    /// The index of its first word in the module.
    pub offset: usize,
    pub opcode: u32,
    /// All its other words.
    pub operands: &'a [u32],
}

/// The error says why `words` are no module.
pub fn split(words: &[u32]) -> std::result::Result<Vec<Encoded<'_>>, String> {
    if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
        return Err("it does not begin with a SPIR-V header".into());
    }
    let (mut offset, mut instructions) = (HEADER_WORDS, Vec::with_capacity(words.len() / 4));
    while let Some(first) = words.get(offset) {
        let end = offset + (first >> 16) as usize;
        let Some(operands) = words.get(offset + 1..end) else {
            return Err(format!("the instruction at word {offset} is cut short"));
        };
        instructions.push(Encoded { offset, opcode: first & 0xffff, operands });
        offset = end;
    }
    Ok(instructions)
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self> {
        if words.len() > MAX_WORDS {
            return Err(Fault::unsupported(format!("a module of over {MAX_WORDS} words")));
        }
        let encoded = split(words).map_err(Fault::malformed)?.into_iter();
        let instructions: Vec<_> = encoded
            .map(|it| Instruction::parse(it.opcode, it.operands, it.offset as u32))
            .collect::<Result<_>>()?;
        let imports = instructions.iter().filter(|instruction| instruction.op == Op::ExtInstImport);
        let mut imports: Vec<_> = imports.map(|import| (import.result, import.string(0))).collect();
        imports.sort();
        Ok(Self { instructions, imports })
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> &[Instruction<'a>] {
        self.instructions.split(|instruction| instruction.op == Op::Function).next().unwrap_or(&[])
    }

    /// Each function, from its `OpFunction` to its `OpFunctionEnd`.
    pub fn functions(&self) -> impl Iterator<Item = &[Instruction<'a>]> {
        self.instructions[self.globals().len()..].chunk_by(|_, next| next.op != Op::Function)
    }

    pub fn extended(&self, call: &Instruction) -> Extended {
        let [set, number, ..] = *call.operands else { return Extended::Unknown };
        let import = self.imports.binary_search_by_key(&set, |import| import.0);
        match import.map_or("", |index| &self.imports[index].1) {
            "GLSL.std.450" => {
                GlslStd450Op::from_u32(number).map_or(Extended::Unknown, Extended::Glsl)
            }
            name if name.starts_with("NonSemantic.") || name.contains("DebugInfo") => {
                Extended::NonSemantic
            }
            _ => Extended::Unknown,
        }
    }

    /// Disassembles the instruction that starts at word `offset`.
    pub fn describe(&self, offset: u32) -> String {
        let found = self.instructions.binary_search_by_key(&offset, |found| found.offset);
        found.map(|index| self.instructions[index].to_string()).unwrap_or_default()
    }
}

impl<'a> Instruction<'a> {
    fn parse(opcode: u32, mut operands: &'a [u32], offset: u32) -> Result<Self> {
        let grammar = GRAMMAR.get(opcode as usize).copied().flatten();
        let grammar = grammar.ok_or_else(|| Fault::unsupported(format!("opcode {opcode}")))?;
        let mut take = |kind| {
            if !grammar.operands.iter().take(2).any(|operand| operand.kind == kind) {
                return Ok(0);
            }
            operands.split_off_first().copied().filter(|&id| id != 0).ok_or_else(|| {
                Fault::malformed(format!("Op{} at word {offset} lacks an id", grammar.opname))
            })
        };
        let result_type = take(OperandKind::IdResultType)?;
        let result = take(OperandKind::IdResult)?;
        Ok(Self { op: grammar.opcode, offset, result_type, result, operands, grammar })
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| Fault::malformed("an operand is missing"))
    }

    /// The operands from `index` on.
    pub fn tail(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or(&[])
    }

    pub fn string(&self, index: usize) -> String {
        let bytes = self.tail(index).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    /// The operation inside an `OpSpecConstantOp`, as an instruction of its own.
    pub fn embedded(&self) -> Result<Self> {
        let words = [self.result_type, self.result];
        let Instruction { op, grammar, .. } = Instruction::parse(self.word(0)?, &words, 0)?;
        Ok(Self { op, grammar, operands: self.tail(1), ..*self })
    }

    /// Each operand word, and whether it is an id. Right up to the first operand of several words.
    pub fn classified_operands(&self) -> impl Iterator<Item = (u32, bool)> {
        use OperandKind::*;
        let declared = self.grammar.operands;
        let repeated = declared.last().filter(|o| o.quantifier == OperandQuantifier::ZeroOrMore);
        let kinds = declared.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
        let is_id = kinds
            .filter(|kind| !matches!(kind, IdResultType | IdResult))
            .map(|kind| matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef));
        self.operands.iter().copied().zip(is_id.chain(std::iter::repeat(false)))
    }

    /// The fault for an instruction that the interpreter lacks.
    pub fn unsupported(&self) -> Fault {
        Fault::unsupported(format!("Op{}", self.grammar.opname))
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN_OPERANDS: usize = 12;
        if self.result != 0 {
            write!(f, "%{} = ", self.result)?;
        }
        write!(f, "Op{}", self.grammar.opname)?;
        if self.result_type != 0 {
            write!(f, " %{}", self.result_type)?;
        }
        for (word, is_id) in self.classified_operands().take(SHOWN_OPERANDS) {
            write!(f, " {}{word}", if is_id { "%" } else { "" })?;
        }
        f.write_str(if self.operands.len() > SHOWN_OPERANDS { " ..." } else { "" })
    }
}
