//! An index of what a module declares, safe to build from any words.
//!
//! rspirv's parser panics on some malformed modules and refuses enumerants newer than itself,
//! so only its names are used here.

use std::collections::{HashMap, HashSet};

use hlslsmith_hlsl::case::SpecializationConstant;
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::{Invalid, bytes_of};

pub(super) type Id = u32;
pub(super) type Instruction<'a> = (Op, &'a [u32]);

pub(super) struct Variable {
    pub id: Id,
    pub class: Option<StorageClass>,
    /// What it points to.
    pub ty: Id,
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// All instructions, in order.
    pub instructions: Vec<Instruction<'a>>,
    pub variables: Vec<Variable>,
    /// Each with the operands after its id.
    types: HashMap<Id, Instruction<'a>>,
    /// The low word of each.
    constants: HashMap<Id, u32>,
    sizes: HashMap<Id, u64>,
    names: HashMap<Id, &'a [u32]>,
    /// By target, member and decoration: the first argument, or zero.
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
}

impl<'a> Declarations<'a> {
    pub fn read(
        words: &'a [u32],
        specialization: &[SpecializationConstant],
    ) -> Result<Self, Invalid> {
        let mut declarations = Self::default();
        for instruction in split(words)? {
            declarations.add(instruction, specialization);
            declarations.instructions.push(instruction);
        }
        Ok(declarations)
    }

    fn add(&mut self, (op, operands): Instruction<'a>, specialization: &[SpecializationConstant]) {
        let first = |arguments: &[u32]| arguments.first().copied().unwrap_or(0);
        match (op, operands) {
            (Op::Name, [id, name @ ..]) => {
                self.names.insert(*id, name);
            }
            (Op::Decorate, [id, decoration, arguments @ ..]) => {
                self.decorations.insert((*id, None, *decoration), first(arguments));
            }
            (Op::MemberDecorate, [id, member, decoration, arguments @ ..]) => {
                self.decorations.insert((*id, Some(*member), *decoration), first(arguments));
            }
            (Op::Constant | Op::SpecConstant, &[_, id, default, ..]) => {
                let slot = self.decoration(id, Decoration::SpecId);
                let given = specialization.iter().find(|constant| Some(constant.id) == slot);
                self.constants.insert(id, given.map_or(default, |given| given.bits as u32));
            }
            (Op::Variable, &[pointer, id, class, ..]) => {
                if let Some((Op::TypePointer, &[_, ty])) = self.ty(pointer) {
                    self.variables.push(Variable { id, class: StorageClass::from_u32(class), ty });
                }
            }
            (_, [id, rest @ ..]) if op.is_type() => {
                self.types.insert(*id, (op, rest));
                self.sizes.insert(*id, self.measure(*id, (op, rest)));
            }
            _ => {}
        }
    }

    /// Types follow their parts, so this needs no recursion.
    fn measure(&self, id: Id, ty: Instruction) -> u64 {
        match ty {
            (Op::TypeBool, _) => 4,
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => u64::from(bits / 8),
            (Op::TypeVector | Op::TypeMatrix, &[part, count]) => {
                self.size(part).saturating_mul(count.into())
            }
            (Op::TypeArray, &[element, length]) => {
                let stride = self.decoration(id, Decoration::ArrayStride);
                let stride = stride.map_or(self.size(element), u64::from);
                let last = self.constant(length).unwrap_or(1).saturating_sub(1);
                stride.saturating_mul(last.into()).saturating_add(self.size(element))
            }
            (Op::TypeStruct, members) => (0..).zip(members).fold(0, |end, (index, &member)| {
                let offset = self.member_decoration(id, index, Decoration::Offset);
                offset.map_or(end, u64::from).saturating_add(self.size(member)).max(end)
            }),
            _ => 0,
        }
    }

    pub fn ty(&self, id: Id) -> Option<Instruction<'a>> {
        self.types.get(&id).copied()
    }

    /// The bytes that a type needs at least.
    pub fn size(&self, ty: Id) -> u64 {
        self.sizes.get(&ty).copied().unwrap_or(0)
    }

    pub fn constant(&self, id: Id) -> Option<u32> {
        self.constants.get(&id).copied()
    }

    pub fn name(&self, id: Id) -> String {
        self.names.get(&id).map_or_else(|| format!("%{id}"), |name| string(name))
    }

    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, decoration as u32)).copied()
    }

    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, Some(member), decoration as u32)).copied()
    }

    /// The operands of each instruction with this opcode.
    pub fn all(&self, wanted: Op) -> impl Iterator<Item = &'a [u32]> {
        self.instructions.iter().filter(move |(op, _)| *op == wanted).map(|&(_, operands)| operands)
    }

    /// The variables that functions mention. A literal can pass for an id, which errs on the safe side.
    pub fn used_variables(&self) -> impl Iterator<Item = &Variable> {
        let code = self.instructions.iter().skip_while(|(op, _)| *op != Op::Function);
        let mentioned: HashSet<Id> = code.flat_map(|(_, operands)| *operands).copied().collect();
        self.variables.iter().filter(move |variable| mentioned.contains(&variable.id))
    }
}

/// Opcodes that we have no name for are left out.
pub(super) fn split(words: &[u32]) -> Result<Vec<Instruction<'_>>, Invalid> {
    let encoded = hlslsmith_oracle::spirv::split(words).map_err(Invalid::Malformed)?.into_iter();
    Ok(encoded.filter_map(|it| Some((Op::from_u32(it.opcode)?, it.operands))).collect())
}

/// The literal string at the start of `words`.
pub(super) fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = bytes_of(words).into_iter().take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
