//! Turns a module into a [`Program`].
//!
//! A vector or an aggregate is a list of registers, so building and picking apart one costs nothing
//! when the program runs. Everything else becomes steps on single scalars. A family of intrinsics
//! is one function in `intrinsic::FAMILIES`.

mod access;
mod arithmetic;
mod atomic;
mod attributes;
mod clang;
mod composite;
mod dxil;
mod entry;
mod floats;
mod function;
mod globals;
mod integers;
mod intrinsic;
mod layout;
mod memory;
mod transfer;
mod vectors;
mod wide;

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};

use hlslsmith_hlsl::case::Pipeline;

use super::ir::{Flags, GlobalId, Instruction, LocalId, Module, Op, Type, Value, ValueKind};
use crate::vm::arithmetic::Operation;
use crate::vm::builder::{Builder, shape_mismatch};
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Program, Register, Slot, Step};
use crate::vm::value::{self, Width};
use function::Functions;

/// The scalars of a value, depth first. A pointer or a handle is one, and a token is none.
type Slots = Vec<Slot>;

/// What `freeze` makes of undefined bits. Any would be right; these are unlikely to hide a use.
const FROZEN: u64 = 0xa5a5_a5a5_a5a5_a5a5;

struct Lowering<'a> {
    module: &'a Module,
    pipeline: &'a Pipeline,
    builder: Builder,
    /// The module is of LLVM 3.7, whose optimiser does not tell poison from undefined bits.
    is_dxil: bool,
    flushes_denormals: bool,
    /// The text of each instruction and the name of each global, as sites number them.
    origins: Vec<&'a str>,
    functions: Functions,
    /// Of the function being lowered.
    locals: HashMap<LocalId, Slots>,
    /// The address of each global that is used, or that a family has bound beforehand.
    globals: HashMap<GlobalId, Slot>,
    /// Globals whose initialisers are not yet lowered.
    uninitialized: Vec<GlobalId>,
    /// The registers of pointers through which DXIL lets an access be out of bounds.
    checked_pointers: HashSet<Register>,
    resources: dxil::Resources,
    /// Worked out when the first is met.
    implicit_bindings: Option<clang::Implicit>,
    /// The names of the structs that stand for a resource, and hold just the index of its buffer.
    resource_types: HashSet<&'a str>,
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

/// Gives the program, and the text for each number that its sites and values name.
pub fn lower<'a>(module: &'a Module, pipeline: &'a Pipeline) -> Result<(Program, Vec<&'a str>)> {
    let mut lowering = Lowering {
        module,
        pipeline,
        builder: Builder::default(),
        is_dxil: module.is_dxil(),
        flushes_denormals: false,
        origins: vec![&pipeline.entry],
        functions: Functions::default(),
        locals: HashMap::new(),
        globals: HashMap::new(),
        uninitialized: Vec::new(),
        checked_pointers: HashSet::new(),
        resources: dxil::Resources::default(),
        implicit_bindings: None,
        resource_types: HashSet::new(),
    };
    let l = &mut lowering;
    // Which globals need initialising is known only after the functions.
    let prologue = l.new_label();
    l.emit(Step::Jump(prologue));
    l.program.guessed_loops = true;
    let entry = entry::find(l)?;
    let denormals = module.functions[entry].attributes.text("fp32-denorm-mode");
    l.flushes_denormals = module.triple.starts_with("dxil") && denormals != Some("preserve");
    dxil::declare(l)?;
    let main = function::lower_all(l, entry)?;
    l.site = Default::default();
    l.place(prologue);
    globals::initialize(l)?;
    l.emit(Step::Call(main));
    l.emit(Step::Return);
    Ok((lowering.builder.program, lowering.origins))
}

impl<'a> Lowering<'a> {
    /// Says where the following steps come from.
    fn enter(&mut self, origin: &'a str) {
        self.site.instruction = self.origins.len() as u32;
        self.origins.push(origin);
    }

    /// A slot for each scalar of `ty`, made from the scalar's width.
    fn slots_of(&mut self, ty: &Type, make: impl Fn(&mut Self, Width) -> Slot) -> Result<Slots> {
        Ok(layout::widths(self, ty)?.into_iter().map(|width| make(self, width)).collect())
    }

    fn fresh(&mut self, ty: &Type) -> Result<Slots> {
        self.slots_of(ty, |l, width| Slot { register: l.reserve(1), width })
    }

    fn poison(&mut self, width: Width) -> Slot {
        let poison = value::Value::poison(self.site.instruction);
        if self.is_dxil { self.undefined_scalar(width) } else { self.fixed(poison, width) }
    }

    /// The operation, giving poison where it has no result.
    fn poisoning(&self, operation: Operation) -> Operation {
        if self.is_dxil { operation } else { operation.poisoning() }
    }

    /// An operation on floats, with denormals flushed as Direct3D's devices flush them.
    fn flushing(&self, operation: Operation) -> Operation {
        if self.flushes_denormals { operation.flushing() } else { operation }
    }

    /// `result`, or poison if a `promise` about two operands was broken.
    fn promised(&mut self, promise: Operation, [a, b]: [Slot; 2], result: Slot) -> Slot {
        let promise = self.poisoning(promise);
        self.compute(promise, result.width, &[a, b, result])
    }

    /// A fault if the condition is false or poison.
    fn require(&mut self, condition: Slot, kind: FaultKind) {
        self.require_or(condition, kind, "");
    }

    fn require_or(&mut self, condition: Slot, kind: FaultKind, detail: &'static str) {
        if self.known_bits(condition).is_none_or(|bits| bits == 0) {
            self.emit(Step::Require { condition: condition.register, kind, detail });
        }
    }

    fn value(&mut self, value: &Value) -> Result<Slots> {
        let ty = &value.ty;
        let slots = match &value.kind {
            ValueKind::Local(id) => match self.locals.get(id) {
                Some(slots) => slots.clone(),
                None => return Err(Fault::malformed("an operand is not defined before its use")),
            },
            ValueKind::Global(id) => vec![globals::address(self, *id)?],
            ValueKind::Function(_) => return Err(Fault::unsupported("a function as a value")),
            ValueKind::Int(bits) => {
                let words = layout::widths(self, ty)?.into_iter().zip(0..);
                words
                    .map(|(width, n)| self.constant(bits.unbounded_shr(64 * n) as u64, width))
                    .collect()
            }
            ValueKind::Float(bits) => vec![self.constant(*bits, layout::width(ty)?)],
            ValueKind::Zero => self.slots_of(ty, |l, width| l.constant(0, width))?,
            ValueKind::Undef | ValueKind::Poison => {
                let is_poison = value.kind == ValueKind::Poison;
                let one = if is_poison { self.poison(1) } else { self.undefined_scalar(1) };
                self.slots_of(ty, |_, width| Slot { width, ..one })?
            }
            ValueKind::Aggregate(members) => self.concatenation(members)?,
            ValueKind::Bytes(bytes) => bytes.iter().map(|&b| self.constant(b.into(), 8)).collect(),
            ValueKind::Expression(op, flags) => self.expression(op, *flags, ty)?,
            ValueKind::Metadata(_) => Vec::new(),
        };
        self.spend(slots.len() as u64 + 1)?;
        Ok(slots)
    }

    fn scalar(&mut self, value: &Value) -> Result<Slot> {
        let [slot] = self.value(value)?[..] else { return Err(shape_mismatch()) };
        Ok(slot)
    }

    fn concatenation(&mut self, values: &[Value]) -> Result<Slots> {
        Ok(values.iter().map(|value| self.value(value)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Applies `each` to the lanes of the operands, where a scalar stands for a vector of itself.
    fn elementwise<const N: usize>(
        &mut self,
        operands: [&Value; N],
        mut each: impl FnMut(&mut Self, [Slot; N]) -> Slot,
    ) -> Result<Slots> {
        let operands = operands.iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let lanes = operands.iter().map(Vec::len).max().unwrap_or(0);
        if operands.iter().any(|slots| slots.len() != lanes && slots.len() != 1) {
            return Err(shape_mismatch());
        }
        let lane = |lane: usize| std::array::from_fn(|n| operands[n][lane % operands[n].len()]);
        Ok((0..lanes).map(|index| each(self, lane(index))).collect())
    }

    /// What may be an instruction or a constant.
    fn expression(&mut self, op: &Op, flags: Flags, ty: &Type) -> Result<Slots> {
        let slots = match op {
            _ if let Some(words) = wide::lower(self, op, ty)? => words,
            Op::Binary(op, a, b) => arithmetic::binary(self, *op, flags, [a, b])?,
            Op::FNeg(a) => arithmetic::negate(self, a)?,
            Op::ICmp(predicate, a, b) => arithmetic::icmp(self, *predicate, flags, [a, b])?,
            Op::FCmp(predicate, a, b) => arithmetic::fcmp(self, *predicate, [a, b])?,
            Op::Cast(op, a) => arithmetic::cast(self, *op, flags, a, ty)?,
            Op::Freeze(a) => self.elementwise([a], |l, [a]| l.freeze(a, FROZEN))?,
            Op::Select { condition, if_true, if_false } => {
                self.elementwise([condition, if_true, if_false], |l, [c, a, b]| l.select(c, a, b))?
            }
            Op::GetElementPtr { source, pointer, indices } => {
                vec![memory::element(self, source, pointer, indices, flags)?]
            }
            _ => composite::lower(self, op)?,
        };
        self.typed(slots, ty)
    }

    /// Refuses slots that are not those of a `ty`.
    fn typed(&mut self, slots: Slots, ty: &Type) -> Result<Slots> {
        let fits = slots.iter().map(|slot| slot.width).eq(layout::widths(self, ty)?);
        fits.then_some(slots).ok_or_else(shape_mismatch)
    }

    /// Lowers any instruction but a phi or a terminator.
    fn instruction(&mut self, instruction: &'a Instruction) -> Result<Slots> {
        dxil::note_precision(self, instruction);
        let slots = match &instruction.op {
            Op::Alloca { ty, count, .. } => vec![memory::alloca(self, ty, count.as_ref())?],
            Op::Load { pointer, .. } | Op::Store { pointer, .. } => {
                let pointer = self.scalar(pointer)?;
                access::lower(self, instruction, pointer)?
            }
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Fence(_) => {
                atomic::lower(self, instruction)?
            }
            Op::Call(call) => function::call(self, instruction, call)?,
            op => return self.expression(op, instruction.flags, &instruction.ty),
        };
        self.typed(slots, &instruction.ty)
    }
}
