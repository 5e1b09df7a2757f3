//! Functions, calls, blocks and the edges between them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::intrinsic::{self, Intrinsic};
use super::{Lowering, Slots, attributes, layout, memory};
use crate::llvm::flow;
use crate::llvm::ir::{
    BlockId, Call, Function, FunctionId, Instruction, LocalId, Op, Value, ValueKind,
};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Label, Loop, LoopIndex, Step};

#[derive(Default)]
pub struct Functions {
    signatures: HashMap<FunctionId, Rc<Signature>>,
    /// Those that are called and not yet lowered.
    pending: Vec<FunctionId>,
    /// Callers and callees.
    calls: HashSet<(FunctionId, FunctionId)>,
    current: FunctionId,
    /// For each local of the current function, a bit for each of its fields that anything reads.
    used_fields: Vec<u64>,
}

impl Functions {
    pub fn current(&self) -> FunctionId {
        self.current
    }

    /// Whether anything reads the instruction's result, or that field of it if it is a struct.
    pub fn is_used(&self, instruction: &Instruction, field: usize) -> bool {
        instruction.result.is_some_and(|id| self.used_fields[id] >> field.min(63) & 1 != 0)
    }
}

struct Signature {
    label: Label,
    parameters: Vec<Slots>,
    result: Slots,
}

/// A block as the target of branches.
struct Target<'a> {
    order: usize,
    label: Label,
    heads: Option<LoopIndex>,
    phis: Vec<(&'a Instruction, LocalId, HashMap<BlockId, &'a Value>)>,
}

type Targets<'a> = HashMap<BlockId, Target<'a>>;

/// Lowers the entry point and all that it calls, and gives its label.
pub fn lower_all(l: &mut Lowering, entry: FunctionId) -> Result<Label> {
    let function = &l.module.functions[entry];
    // Until DXC's last passes, an entry point keeps parameters that nothing reads.
    let is_given = used_fields(function).iter().take(function.parameters.len()).any(|&it| it != 0);
    if function.is_declaration() || is_given {
        return Err(Fault::unsupported("an entry point that reads parameters or has no body"));
    }
    let label = signature(l, entry)?.label;
    while let Some(id) = l.functions.pending.pop() {
        body(l, id)?;
    }
    if flow::has_cycle(&l.functions.calls, l.module.functions.len()) {
        return Err(Fault::unsupported("a function that calls itself"));
    }
    l.program.function_count = l.functions.signatures.len();
    Ok(label)
}

/// The registers of a function's parameters and result. Asking queues it for lowering.
fn signature(l: &mut Lowering, id: FunctionId) -> Result<Rc<Signature>> {
    if let Some(signature) = l.functions.signatures.get(&id) {
        return Ok(signature.clone());
    }
    let function = &l.module.functions[id];
    let parameters = function.parameters.iter().map(|it| l.fresh(&it.ty)).collect::<Result<_>>()?;
    let (label, result) = (l.new_label(), l.fresh(&function.result)?);
    let signature = Rc::new(Signature { label, parameters, result });
    l.functions.signatures.insert(id, signature.clone());
    l.functions.pending.push(id);
    Ok(signature)
}

pub fn call<'a>(
    l: &mut Lowering<'a>,
    instruction: &'a Instruction,
    call: &'a Call,
) -> Result<Slots> {
    let id = call.function().ok_or_else(|| Fault::unsupported("an indirect call"))?;
    let function = &l.module.functions[id];
    let result = if function.is_declaration() {
        intrinsic::lower(l, &Intrinsic { name: &function.name, call, instruction })?
    } else {
        let callee = signature(l, id)?;
        l.functions.calls.insert((l.functions.current, id));
        let mut arguments = Vec::new();
        for (argument, promises) in call.arguments.iter().zip(&call.argument_attributes) {
            let slots = l.value(argument)?;
            arguments.extend(attributes::declared(l, promises, slots)?);
        }
        l.assign(&callee.parameters.concat(), &arguments)?;
        l.emit(Step::Call(callee.label));
        callee.result.iter().map(|&slot| l.copy(slot)).collect()
    };
    let result = attributes::declared(l, &call.result_attributes, result)?;
    attributes::attached(l, instruction, result)
}

fn used_fields(function: &Function) -> Vec<u64> {
    let mut used = vec![0; function.locals.len()];
    for Instruction { op, .. } in function.instructions() {
        let fields = match op {
            Op::ExtractValue { indices, .. } if let [field] = indices[..] => 1 << field.min(63),
            _ => u64::MAX,
        };
        for operand in op.operands() {
            if let ValueKind::Local(id) = operand.kind {
                used[id] |= fields;
            }
        }
    }
    used
}

fn body(l: &mut Lowering, id: FunctionId) -> Result<()> {
    let (function, signature) = (&l.module.functions[id], signature(l, id)?);
    (l.functions.current, l.functions.used_fields) = (id, used_fields(function));
    l.locals = HashMap::new();
    l.site.innermost_loop = None;
    l.enter(&function.name);
    l.place(signature.label);
    for (local, parameter) in function.parameters.iter().enumerate() {
        let mut slots = signature.parameters[local].clone();
        if let (Some(ty), &[original]) = (parameter.attributes.typed("byval"), &slots[..]) {
            let (copy, contents) = (memory::alloca(l, ty, None)?, memory::load(l, original, ty)?);
            memory::store(l, copy, ty, &contents)?;
            slots = vec![copy];
        }
        let slots = attributes::declared(l, &parameter.attributes, slots)?;
        l.locals.insert(local, slots);
    }
    let order = flow::order(function)?;
    let targets = targets(l, function, &order)?;
    let mut open_loops = Vec::new();
    for &flow::Placed { block, loops, heads_loop } in &order {
        open_loops.truncate(loops - usize::from(heads_loop));
        if let Some(index) = targets[&block].heads {
            let (start, parent) = (l.program.steps.len() as u32, open_loops.last().copied());
            l.program.loops[index as usize] = Loop { start, parent };
            open_loops.push(index);
        }
        l.site.innermost_loop = open_loops.last().copied();
        l.place(targets[&block].label);
        for instruction in &function.blocks[block].instructions {
            l.enter(&instruction.text);
            let lowered = match &instruction.op {
                Op::Phi(_) => Ok(()),
                Op::Ret(value) => leave(l, function, value.as_slice(), &signature),
                op if op.is_terminator() => branch(l, op, block, &targets),
                _ => l.instruction(instruction).map(|slots| {
                    l.locals.extend(instruction.result.map(|id| (id, slots)));
                }),
            };
            lowered.and_then(|()| l.spend(1)).map_err(|fault| fault.at(&instruction.text))?;
        }
    }
    Ok(())
}

fn targets<'a>(
    l: &mut Lowering,
    function: &'a Function,
    order: &[flow::Placed],
) -> Result<Targets<'a>> {
    let mut targets = HashMap::new();
    for (order, placed) in order.iter().enumerate() {
        let mut phis = Vec::new();
        for phi in &function.blocks[placed.block].instructions {
            if let (Op::Phi(incoming), Some(id)) = (&phi.op, phi.result) {
                let slots = l.fresh(&phi.ty).map_err(|fault| fault.at(&phi.text))?;
                l.locals.insert(id, slots);
                phis.push((phi, id, incoming.iter().map(|(value, from)| (*from, value)).collect()));
            }
        }
        let heads = placed.heads_loop.then(|| {
            l.program.loops.push(Loop { start: 0, parent: None });
            l.program.loops.len() as LoopIndex - 1
        });
        targets.insert(placed.block, Target { order, label: l.new_label(), heads, phis });
    }
    Ok(targets)
}

fn leave(
    l: &mut Lowering,
    function: &Function,
    value: &[Value],
    signature: &Signature,
) -> Result<()> {
    let result = l.concatenation(value)?;
    let result = attributes::declared(l, &function.result_attributes, result)?;
    l.assign(&signature.result, &result)?;
    l.emit(Step::Return);
    Ok(())
}

/// Where there are several targets, each edge that has work to do gets steps of its own.
fn branch<'a>(l: &mut Lowering<'a>, op: &Op, from: BlockId, targets: &Targets<'a>) -> Result<()> {
    let (mut labels, mut edges) = (HashMap::new(), Vec::new());
    let mut label = |l: &mut Lowering, to: BlockId| match &targets[&to] {
        Target { label, heads: None, phis, .. } if phis.is_empty() => *label,
        _ => *labels.entry(to).or_insert_with(|| {
            edges.push((l.new_label(), to));
            edges[edges.len() - 1].0
        }),
    };
    let step = match op {
        Op::Br(to) => return edge(l, from, *to, targets),
        Op::CondBr { condition, if_true, if_false } => Step::Branch {
            condition: l.scalar(condition)?.register,
            when_true: label(l, *if_true),
            when_false: label(l, *if_false),
        },
        Op::Switch { selector, default, cases } => {
            layout::width(&selector.ty)?;
            let mut cases: Box<[_]> =
                cases.iter().map(|&(bits, to)| (bits as u64, label(l, to))).collect();
            cases.sort_unstable();
            Step::Switch {
                selector: l.scalar(selector)?.register,
                cases,
                default: label(l, *default),
            }
        }
        _ => Step::Unreachable,
    };
    l.emit(step);
    for (label, to) in edges {
        l.place(label);
        edge(l, from, to, targets)?;
    }
    Ok(())
}

fn edge<'a>(l: &mut Lowering<'a>, from: BlockId, to: BlockId, targets: &Targets<'a>) -> Result<()> {
    let (target, site) = (&targets[&to], l.site);
    let (mut phis, mut values) = (Vec::new(), Vec::new());
    for (phi, id, incoming) in &target.phis {
        let lacking = || Fault::malformed("a phi lacks an edge").at(&phi.text);
        l.enter(&phi.text);
        values.extend(l.value(incoming.get(&from).ok_or_else(lacking)?)?);
        phis.extend(&l.locals[id]);
        if phis.len() != values.len() {
            return Err(shape_mismatch());
        }
    }
    l.site = site;
    l.assign_at_once(&phis, values)?;
    match target.heads {
        Some(index) if target.order > targets[&from].order => l.emit(Step::EnterLoop(index)),
        Some(index) => l.emit(Step::RepeatLoop(index)),
        None => {}
    }
    l.emit(Step::Jump(target.label));
    Ok(())
}
