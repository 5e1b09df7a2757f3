//! Finds the constants with which an intrinsic is called. The front end hands them down through the
//! parameters of a resource's constructor, each of which it first spills to a variable.

use std::collections::HashMap;

use crate::llvm::ir::{Call, Function, FunctionId, LocalId, Op, Value, ValueKind};
use crate::llvm::lower::Lowering;
use crate::vm::fault::{Fault, Result};

const MAX_CALL_DEPTH: usize = 8;

#[derive(Clone, Copy)]
enum Source {
    Constant(u64),
    Parameter(usize),
}

/// The first `N` arguments, for each chain of calls that leads to a function.
pub fn constant_arguments<const N: usize>(
    l: &mut Lowering,
    callee: FunctionId,
) -> Result<Vec<[u64; N]>> {
    let unknown = || Fault::unsupported("a binding that is not constant");
    let mut found = Vec::new();
    let mut pending = vec![(callee, std::array::from_fn::<_, N, _>(Source::Parameter), 0)];
    while let Some((callee, wanted, depth)) = pending.pop() {
        let constants = wanted.iter().filter_map(|source| match source {
            Source::Constant(bits) => Some(*bits),
            Source::Parameter(_) => None,
        });
        if let Ok(constants) = constants.collect::<Vec<_>>().try_into() {
            found.push(constants);
            continue;
        }
        if depth == MAX_CALL_DEPTH {
            return Err(unknown());
        }
        for (caller, function) in l.module.functions.iter().enumerate() {
            l.spend(1 + function.instructions().count() as u64 / 16)?;
            let mut spilled = None;
            for call in calls(function).filter(|call| call.function() == Some(callee)) {
                let mut sources = wanted;
                for source in &mut sources {
                    if let Source::Parameter(index) = *source {
                        let spilled = spilled.get_or_insert_with(|| parameters(function));
                        let argument = call.arguments.get(index);
                        *source =
                            argument.and_then(|it| source_of(it, spilled)).ok_or_else(unknown)?;
                    }
                }
                l.spend(1)?;
                pending.push((caller, sources, depth + 1));
            }
        }
    }
    Ok(found)
}

fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    function
        .instructions()
        .filter_map(|it| if let Op::Call(call) = &it.op { Some(call) } else { None })
}

fn source_of(value: &Value, parameters: &HashMap<LocalId, usize>) -> Option<Source> {
    match value.kind {
        ValueKind::Local(id) => parameters.get(&id).copied().map(Source::Parameter),
        _ => value.as_u64().map(Source::Constant),
    }
}

/// The locals that hold a parameter: itself, and the loads from a variable to which only it is stored.
fn parameters(function: &Function) -> HashMap<LocalId, usize> {
    let local = |value: &Value| if let ValueKind::Local(id) = value.kind { Some(id) } else { None };
    let count = function.parameters.len();
    let mut variables = HashMap::new();
    for instruction in function.instructions() {
        if let Op::Store { value, pointer, .. } = &instruction.op {
            let parameter = local(value).filter(|&id| id < count);
            variables.entry(local(pointer)).and_modify(|it| *it = None).or_insert(parameter);
        }
    }
    let loads = function.instructions().filter_map(|instruction| match &instruction.op {
        Op::Load { pointer, .. } => instruction.result.zip(*variables.get(&Some(local(pointer)?))?),
        _ => None,
    });
    (0..count).zip(0..count).chain(loads).collect()
}
