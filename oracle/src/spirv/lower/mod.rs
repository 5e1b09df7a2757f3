//! Turns a module into a [`Program`].
//!
//! A composite value is a list of registers, so building, picking apart and shuffling composites
//! costs nothing when the program runs. Everything else becomes steps on single scalars.

mod access;
mod algebra;
mod arithmetic;
mod atomic;
mod composite;
mod decorations;
mod extended;
mod function;
mod globals;
mod operations;
mod subgroup;
mod types;

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use hlslsmith_hlsl::case::Pipeline;
use rspirv::spirv::Op;

use super::binary::{Id, Instruction, Module};
use crate::vm::builder::{Builder, shape_mismatch};
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Program, Slot, Space};
use crate::vm::value::Width;
use decorations::Decorations;
use function::Signature;
use types::{MatrixLayout, Type};

/// The scalars of a value, depth first, with matrices column by column.
type Slots = Vec<Slot>;

#[derive(Clone)]
struct Operand {
    ty: Rc<Type>,
    slots: Rc<[Slot]>,
    /// For a pointer into a buffer: the layout that the enclosing member gives its matrices.
    layout: MatrixLayout,
}

impl Operand {
    /// Component `index`, where a scalar stands for a vector of itself.
    fn component(&self, index: usize) -> Result<Slot> {
        let index = if self.slots.len() == 1 { 0 } else { index };
        self.slots.get(index).copied().ok_or_else(shape_mismatch)
    }
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    pipeline: &'a Pipeline,
    decorations: Decorations,
    builder: Builder,
    types: HashMap<Id, Rc<Type>>,
    values: HashMap<Id, Operand>,
    /// Global declarations that failed. They matter only if something uses them.
    failures: HashMap<Id, Fault>,
    bodies: HashMap<Id, &'a [Instruction<'a>]>,
    signatures: HashMap<Id, Rc<Signature<'a>>>,
    /// Functions that are called and not yet lowered.
    pending: Vec<Rc<Signature<'a>>>,
    /// For each atomic whose result nothing has used so far, its `Store` step.
    unread_atomics: HashMap<Id, usize>,
}

impl Deref for Lowering<'_> {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Lowering<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

pub fn lower(module: &Module, pipeline: &Pipeline) -> Result<Program> {
    let mut lowering = Lowering {
        module,
        pipeline,
        decorations: Decorations::collect(module.globals()),
        builder: Builder::default(),
        types: HashMap::new(),
        values: HashMap::with_capacity(module.instructions.len()),
        failures: HashMap::new(),
        bodies: module.functions().map(|body| (body[0].result, body)).collect(),
        signatures: HashMap::new(),
        pending: Vec::new(),
        unread_atomics: HashMap::new(),
    };
    lowering.prologue()?;
    while let Some(function) = lowering.pending.pop() {
        lowering.function(&function)?;
    }
    lowering.program.function_count = lowering.signatures.len();
    Ok(lowering.builder.program)
}

impl Lowering<'_> {
    fn missing(&self, id: Id, what: &str) -> Fault {
        let failure = self.failures.get(&id).cloned();
        failure.unwrap_or_else(|| Fault::malformed(format!("%{id} is not {what} defined before")))
    }

    fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(&id).cloned().ok_or_else(|| self.missing(id, "a type"))
    }

    fn value(&mut self, id: Id) -> Result<Operand> {
        let value = self.values.get(&id).cloned().ok_or_else(|| self.missing(id, "a value"))?;
        self.spend(value.slots.len() as u64 + 1)?;
        self.note_use(id);
        Ok(value)
    }

    fn operand(&mut self, instruction: &Instruction, index: usize) -> Result<Operand> {
        self.value(instruction.word(index)?)
    }

    fn scalar(&mut self, instruction: &Instruction, index: usize) -> Result<Slot> {
        self.operand(instruction, index)?.component(0)
    }

    fn define(&mut self, instruction: &Instruction, slots: Slots) -> Result<()> {
        let ty = self.ty(instruction.result_type)?;
        if ty.scalars != slots.len() as u64 {
            return Err(shape_mismatch());
        }
        let value = Operand { ty, slots: slots.into(), layout: MatrixLayout::default() };
        self.values.insert(instruction.result, value);
        Ok(())
    }

    /// A slot for each scalar of `ty`, made from the scalar's width.
    fn slots_of(
        &mut self,
        ty: &Rc<Type>,
        mut make: impl FnMut(&mut Self, Width) -> Slot,
    ) -> Result<Slots> {
        let leaves = self.leaves(ty, Space::Registers, MatrixLayout::default())?;
        leaves.iter().map(|leaf| Ok(make(self, leaf.ty.width()?))).collect()
    }

    fn fresh(&mut self, ty: &Rc<Type>) -> Result<Slots> {
        self.slots_of(ty, |this, width| Slot { register: this.reserve(1), width })
    }

    fn undefined(&mut self, ty: &Rc<Type>) -> Result<Slots> {
        let Slot { register, .. } = self.undefined_scalar(1);
        self.slots_of(ty, |_, width| Slot { register, width })
    }

    fn constant_word(&mut self, id: Id) -> Result<u32> {
        let slot = self.value(id)?.component(0)?;
        let word = self.known(slot).and_then(|value| u32::try_from(value.bits).ok());
        word.ok_or_else(|| Fault::malformed(format!("%{id} is not a constant of 32 bits")))
    }

    /// Lowers any instruction but those that shape functions and blocks.
    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let slots = match instruction.op {
            Nop | Line | NoLine | LifetimeStart | LifetimeStop | AssumeTrueKHR => {
                return Ok(());
            }
            MemoryBarrier => return self.fence(instruction.word(0)?, instruction.word(1)?),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                return self.access_chain(instruction);
            }
            CopyObject | ExpectKHR => {
                let copy = self.operand(instruction, 0)?;
                self.values.insert(instruction.result, copy);
                return Ok(());
            }
            ExtInst | ExtInstWithForwardRefsKHR => return self.extended(instruction),
            Variable => self.variable(instruction)?,
            Undef => self.undefined(&self.ty(instruction.result_type)?)?,
            FunctionCall => self.call(instruction)?,
            _ => {
                let families = [
                    Self::arithmetic,
                    Self::composite,
                    Self::memory,
                    Self::algebra,
                    Self::atomic,
                    Self::subgroup,
                ];
                let lowered =
                    families.iter().find_map(|lower| lower(self, instruction).transpose());
                lowered.ok_or_else(|| instruction.unsupported())??
            }
        };
        if instruction.result == 0 { Ok(()) } else { self.define(instruction, slots) }
    }
}
