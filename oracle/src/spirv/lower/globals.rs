//! What comes before the functions: the entry point, constants and variables.

use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass,
};

use super::types::Kind;
use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::bindings::Bindings;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Slot, Step};
use crate::vm::value::Value;

impl Lowering<'_> {
    /// Emits the steps that every invocation starts with: initialisers, then a call of the entry.
    pub(super) fn prologue(&mut self) -> Result<()> {
        let entry = self.entry_point()?;
        for instruction in self.module.globals() {
            self.site.instruction = instruction.offset;
            if instruction.op == Op::Capability
                && instruction.operands == [Capability::WorkgroupMemoryExplicitLayoutKHR as u32]
            {
                return Err(Fault::unsupported("workgroup memory with an explicit layout"));
            }
            if let Err(fault) = self.global(instruction) {
                self.failures.insert(instruction.result, fault.at(instruction));
            }
            self.spend(0)?;
        }
        self.execution_modes(entry)?;
        self.program.relaxed_precision = self.decorations.anywhere(Decoration::RelaxedPrecision);
        let main = self.signature(entry)?;
        self.emit(Step::Call(main.label));
        self.emit(Step::Return);
        Ok(())
    }

    fn entry_point(&self) -> Result<Id> {
        let name = &self.pipeline.entry;
        let entry =
            self.module.globals().iter().find(|instruction| {
                instruction.op == Op::EntryPoint && instruction.string(2) == *name
            });
        let entry = entry.ok_or_else(|| Fault::malformed(format!("no entry point `{name}`")))?;
        if entry.word(0)? != ExecutionModel::GLCompute as u32 {
            return Err(Fault::unsupported("a stage other than compute").at(entry));
        }
        entry.word(1)
    }

    fn execution_modes(&mut self, entry: Id) -> Result<()> {
        let mut size = [0; 3];
        for instruction in self.module.globals() {
            let (Op::ExecutionMode | Op::ExecutionModeId, [target, mode, arguments @ ..]) =
                (instruction.op, instruction.operands)
            else {
                continue;
            };
            match (ExecutionMode::from_u32(*mode).filter(|_| *target == entry), arguments) {
                (Some(ExecutionMode::LocalSize), &[x, y, z]) => size = [x, y, z],
                (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => {
                    size = [self.constant_word(x)?, self.constant_word(y)?, self.constant_word(z)?];
                }
                (Some(ExecutionMode::MaximallyReconvergesKHR), _) => {
                    self.program.maximal_reconvergence = true;
                }
                _ => {}
            }
        }
        // A constant decorated as the built-in has set the size already, and takes precedence.
        if self.program.group_size == [0; 3] {
            self.program.group_size = size;
        }
        self.check_group_size()
    }

    fn global(&mut self, instruction: &Instruction) -> Result<()> {
        match instruction.op {
            Op::TypeFunction => Ok(()),
            Op::Variable | Op::Undef => self.instruction(instruction),
            Op::SpecConstantOp => match instruction.embedded()? {
                call if call.op == Op::FunctionCall => Err(call.unsupported()),
                operation => self.instruction(&operation),
            },
            op if op.is_type() => self.declare_type(instruction),
            op if op.is_constant() => {
                let slots = self.constant_slots(instruction)?;
                self.note_group_size(instruction.result, &slots);
                self.define(instruction, slots)
            }
            _ if instruction.result != 0 => Err(instruction.unsupported()),
            _ => Ok(()),
        }
    }

    fn constant_slots(&mut self, instruction: &Instruction) -> Result<Slots> {
        let ty = self.ty(instruction.result_type)?;
        let default = match (instruction.op, instruction.operands) {
            (Op::ConstantNull, _) => return self.slots_of(&ty, |this, w| this.constant(0, w)),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                return self.concatenation(instruction.operands);
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::Constant | Op::SpecConstant, &[word]) => word.into(),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                u64::from(high) << 32 | u64::from(low)
            }
            _ => return Err(instruction.unsupported()),
        };
        let id = self.decorations.get(instruction.result, Decoration::SpecId);
        let given = self.pipeline.specialization.iter().find(|constant| Some(constant.id) == id);
        let bits = given.map_or(default, |constant| constant.bits);
        let width = ty.width()?;
        Ok(vec![self.constant(if width == 1 { (bits != 0).into() } else { bits }, width)])
    }

    fn note_group_size(&mut self, id: Id, slots: &[Slot]) {
        if let &[x, y, z] = slots
            && self.decorations.get(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
        {
            self.program.group_size =
                [x, y, z].map(|side| self.known(side).map_or(0, |value| value.bits as u32));
        }
    }

    /// Every variable has a fixed address.
    pub(super) fn variable(&mut self, instruction: &Instruction) -> Result<Slots> {
        let ty = self.ty(instruction.result_type)?;
        let Kind::Pointer { class, pointee, .. } = &ty.kind else { return Err(shape_mismatch()) };
        let initializer = instruction.operands.get(1).map(|&id| self.value(id)).transpose()?;
        let address = match class {
            StorageClass::Function | StorageClass::Private => {
                self.spend(pointee.scalars)?;
                let first = self.reserve(pointee.scalars as usize);
                self.emit(Step::Undefine { first, count: pointee.scalars as u32 });
                let initial = initializer.iter().flat_map(|value| value.slots.iter());
                for (to, from) in (first..first + pointee.scalars as u32).zip(initial) {
                    self.emit(Step::Move { to, from: from.register });
                }
                first.into()
            }
            StorageClass::Workgroup => {
                self.spend(pointee.scalars)?;
                let first = self.program.shared.len();
                for index in 0..pointee.scalars as usize {
                    let initial =
                        initializer.as_ref().and_then(|v| self.known(*v.slots.get(index)?));
                    self.program
                        .shared
                        .push(initial.unwrap_or(Value::undefined(instruction.offset)));
                }
                first as u64
            }
            StorageClass::Input => {
                let builtin = self.decorations.get(instruction.result, Decoration::BuiltIn);
                let builtin = builtin.and_then(BuiltIn::from_u32);
                let builtin = builtin.ok_or_else(|| instruction.unsupported())?;
                // The machine's inputs go by the same names.
                let known = format!("{builtin:?}").parse();
                let unknown = |_| Fault::unsupported(format!("the built-in {builtin:?}"));
                self.builtin(known.map_err(unknown)?, 0).register.into()
            }
            StorageClass::PushConstant => Bindings::PUSH_CONSTANTS,
            _ => self.descriptor(instruction.result)?.0,
        };
        Ok(vec![self.constant(address, 64)])
    }

    /// The address of the first buffer bound to a variable, and how many are.
    pub(super) fn descriptor(&self, variable: Id) -> Result<(u64, u32)> {
        let set = self.decorations.get(variable, Decoration::DescriptorSet).unwrap_or(0);
        let binding = self.decorations.get(variable, Decoration::Binding);
        let binding = binding.ok_or_else(|| Fault::unsupported("a variable with no binding"))?;
        Bindings(self.pipeline).find(set, binding).ok_or_else(|| {
            Fault::new(FaultKind::Unbound, format!("nothing is at set {set}, binding {binding}"))
        })
    }
}
