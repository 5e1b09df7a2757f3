//! Calls of functions that the module only declares.

use super::{Lowering, Slots, clang, dxil, floats, integers, layout, memory, transfer, vectors};
use crate::llvm::ir::{Call, Instruction, Type, Value};
use crate::vm::arithmetic::Operation;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Slot, Step};

/// Lowers a call, or gives None if the name is not of its family.
type Family = fn(&mut Lowering, &Intrinsic) -> Result<Option<Slots>>;

const FAMILIES: &[Family] = &[
    dxil::lower,
    hints,
    transfer::lower,
    integers::lower,
    floats::lower,
    vectors::lower,
    clang::lower,
];

pub struct Intrinsic<'a> {
    pub name: &'a str,
    pub call: &'a Call,
    pub instruction: &'a Instruction,
}

impl<'a> Intrinsic<'a> {
    /// Whether it has this name, with or without a suffix such as `.f32`.
    pub fn is(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    pub fn stem(&self) -> &'a str {
        stem(self.name)
    }

    pub fn ty(&self) -> &'a Type {
        &self.instruction.ty
    }

    pub fn argument(&self, index: usize) -> Result<&'a Value> {
        self.call.arguments.get(index).ok_or_else(shape_mismatch)
    }

    /// `N` arguments from `first` on.
    pub fn arguments<const N: usize>(&self, first: usize) -> Result<[&'a Value; N]> {
        let arguments = self.call.arguments.get(first..).and_then(<[_]>::first_chunk);
        Ok(arguments.ok_or_else(shape_mismatch)?.each_ref())
    }

    /// An argument that must be an integer constant.
    pub fn literal(&self, index: usize) -> Result<u64> {
        let literal = self.argument(index)?.as_u64();
        literal.ok_or_else(|| Fault::unsupported(format!("argument {index} is not a constant")))
    }

    /// Applies `lane` to each lane of the first `N` arguments.
    pub fn each<const N: usize>(
        &self,
        l: &mut Lowering,
        lane: impl FnMut(&mut Lowering, [Slot; N]) -> Slot,
    ) -> Result<Slots> {
        let arguments = self.arguments(0)?;
        arguments.iter().try_for_each(|argument| layout::width(&argument.ty).map(drop))?;
        l.elementwise(arguments, lane)
    }

    /// The same for one operation, which gives a lane of the result.
    pub fn map<const N: usize>(&self, l: &mut Lowering, operation: Operation) -> Result<Slots> {
        let width = layout::width(self.ty())?;
        self.each::<N>(l, |l, operands| l.compute(operation, width, &operands))
    }

    pub fn unsupported(&self) -> Fault {
        Fault::unsupported(format!("the function @{}", self.name))
    }
}

/// A name without the types for which it is overloaded, such as `.v4f32.p0` or `.tdx.CBuffer_i32t`.
pub fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        let scalar = part
            .strip_prefix('v')
            .unwrap_or(part)
            .trim_start_matches(|it: char| it.is_ascii_digit());
        let bits = scalar.strip_prefix(['i', 'f', 'p']);
        matches!(part, "tdx" | "tspirv") || bits.is_some_and(|bits| bits.parse::<u32>().is_ok())
    };
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    let end = dots.find(|at| name[at + 1..].split('.').next().is_some_and(is_type));
    &name[..end.unwrap_or(name.len())]
}

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Slots> {
    let lowered = FAMILIES.iter().find_map(|family| family(l, it).transpose());
    lowered.ok_or_else(|| it.unsupported())?
}

/// The intrinsics that compute nothing, and only tell the optimiser something.
fn hints(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    const IDLE: [&str; 5] = [
        "llvm.dbg",
        "llvm.donothing",
        "llvm.sideeffect",
        "llvm.invariant.end",
        "llvm.experimental.noalias.scope.decl",
    ];
    if it.is("llvm.expect") || it.is("llvm.ssa.copy") {
        return l.value(it.argument(0)?).map(Some);
    } else if it.is("llvm.invariant.start") {
        return Ok(Some(vec![l.constant(0, 64)]));
    } else if it.is("llvm.lifetime") {
        let pointer = l.scalar(it.call.arguments.last().ok_or_else(shape_mismatch)?)?;
        // Older LLVM gives a size first, and may mean only a part of the variable.
        let size = it.argument(0)?.as_u64().unwrap_or(u64::MAX);
        let is_start = l.known_bits(pointer).is_some_and(|address| address as u32 == 0);
        if is_start && memory::object_at(l, pointer).is_some_and(|it| size >= it.size.into()) {
            memory::forget(l, pointer);
        }
    } else if it.is("llvm.assume") {
        let condition = l.scalar(it.argument(0)?)?;
        l.require(condition, FaultKind::FalseAssumption);
    } else if it.is("llvm.trap") {
        l.emit(Step::Unreachable);
    } else if it.is("llvm.experimental.convergence") {
        // Tokens promise the reconvergence that `flow` gives, except after an anchor.
        if it.is("llvm.experimental.convergence.entry") {
            l.program.maximal_reconvergence = true;
        }
    } else if !IDLE.iter().any(|name| it.is(name)) {
        return Ok(None);
    }
    Ok(Some(Vec::new()))
}
