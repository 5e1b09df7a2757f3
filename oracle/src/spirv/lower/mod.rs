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
mod emit;
mod extended;
mod function;
mod globals;
mod subgroup;
mod types;

use std::collections::HashMap;
use std::rc::Rc;

use hlslsmith_hlsl::case::Pipeline;
use rspirv::spirv::Op;

use super::binary::{Id, Instruction, Module};
use super::fault::{Fault, Result};
use super::program::{Program, Site, Slot};
use decorations::Decorations;
use function::Signature;
use types::{MatrixLayout, Type};

/// The scalars that lowering may handle in all, which bounds its time and memory.
const MAX_WORK: u64 = 1 << 21;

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

fn shape_mismatch() -> Fault {
    Fault::malformed("an operand or the result has the wrong type")
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    pipeline: &'a Pipeline,
    decorations: Decorations,
    program: Program,
    /// Where the steps being emitted come from.
    site: Site,
    work: u64,
    types: HashMap<Id, Rc<Type>>,
    values: HashMap<Id, Operand>,
    /// Global declarations that failed. They matter only if something uses them.
    failures: HashMap<Id, Fault>,
    constants: HashMap<u64, u32>,
    /// By register.
    is_constant: Vec<bool>,
    bodies: HashMap<Id, &'a [Instruction<'a>]>,
    signatures: HashMap<Id, Rc<Signature<'a>>>,
    /// Functions that are called and not yet lowered.
    pending: Vec<Rc<Signature<'a>>>,
    /// For each atomic whose result nothing has used so far, its `Store` step.
    unread_atomics: HashMap<Id, usize>,
}

pub fn lower(module: &Module, pipeline: &Pipeline) -> Result<Program> {
    let mut lowering = Lowering {
        module,
        pipeline,
        decorations: Decorations::collect(module.globals()),
        program: Program::default(),
        site: Site::default(),
        work: 0,
        types: HashMap::new(),
        values: HashMap::with_capacity(module.instructions.len()),
        failures: HashMap::new(),
        constants: HashMap::new(),
        is_constant: Vec::new(),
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
    Ok(lowering.program)
}

impl Lowering<'_> {
    fn spend(&mut self, work: u64) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return Err(Fault::unsupported(format!("a module of over {MAX_WORK} scalars")));
        }
        Ok(())
    }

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

    /// Lowers any instruction but those that shape functions and blocks.
    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let slots = match instruction.op {
            Nop | Line | NoLine | MemoryBarrier | LifetimeStart | LifetimeStop | AssumeTrueKHR => {
                return Ok(());
            }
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
