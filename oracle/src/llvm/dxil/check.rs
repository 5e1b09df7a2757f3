//! Rules of `DXIL.rst` for finished DXIL. DXC's validator applies most of them only to some
//! instructions, or only to their results.

use std::collections::HashSet;

use super::metadata::shader_model;
use crate::llvm::ir::{Function, Instruction, Module, Op, Type, Value, ValueKind};
use crate::llvm::{flow, read};
use crate::vm::FaultKind;

/// Names a rule that the module breaks, and where. What the reader cannot take in breaks none.
pub fn check_dxil(text: &str) -> Result<(), String> {
    let module = match read(text) {
        Ok(module) => module,
        Err(fault) if fault.kind == FaultKind::Malformed => return Err(fault.to_string()),
        Err(_) => return Ok(()),
    };
    // A library is finished only when it is linked.
    let Some((_, model)) = shader_model(&module).filter(|(stage, _)| *stage != "lib") else {
        return Ok(());
    };
    let mut rules = Rules { module: &module, has_vectors: model >= [6, 9], sound: HashSet::new() };
    for global in &module.globals {
        rules.widths(&global.ty).map_err(|rule| format!("{rule}: @{}", global.name))?;
    }
    for function in module.functions.iter().filter(|function| !function.is_declaration()) {
        for instruction in function.instructions() {
            rules
                .instruction(instruction)
                .map_err(|rule| format!("{rule}: `{}`", instruction.text))?;
        }
        reducible(function)?;
    }
    Ok(())
}

struct Rules<'a> {
    module: &'a Module,
    has_vectors: bool,
    /// The structs that have passed, so that each is walked once.
    sound: HashSet<&'a str>,
}

impl<'a> Rules<'a> {
    fn instruction(&mut self, instruction: &'a Instruction) -> Result<(), String> {
        let (op, ty) = (&instruction.op, &instruction.ty);
        let callee = match op {
            Op::Call(call) => call.function().map(|id| &self.module.functions[id]),
            _ => None,
        };
        self.widths(ty)?;
        if let Op::Alloca { ty, .. } = op {
            self.widths(ty)?;
        }
        op.operands().into_iter().try_for_each(|operand| self.value(operand))?;
        let types = || op.operands().into_iter().map(|operand| &operand.ty).chain([ty]);
        match (op, callee) {
            (_, Some(callee)) if callee.is_declaration() && !is_known(&callee.name) => {
                Err("DXIL calls no external function but its own operations".into())
            }
            (Op::Binary(..) | Op::Load { .. } | Op::Store { .. }, _)
                if types().any(|ty| *ty == Type::Int(8)) =>
            {
                Err("DXIL neither computes with i8 nor keeps it in memory".into())
            }
            (Op::Binary(..) | Op::ICmp(..) | Op::FCmp(..) | Op::ShuffleVector { .. }, _)
                if !self.has_vectors && types().any(|ty| matches!(ty, Type::Vector(..))) =>
            {
                Err("DXIL computes with no vectors before Shader Model 6.9".into())
            }
            _ => Ok(()),
        }
    }

    fn value(&mut self, value: &'a Value) -> Result<(), String> {
        self.widths(&value.ty)?;
        match &value.kind {
            ValueKind::Expression(op, _) => {
                op.operands().into_iter().try_for_each(|it| self.value(it))
            }
            _ => Ok(()),
        }
    }

    fn widths(&mut self, ty: &'a Type) -> Result<(), String> {
        match ty {
            Type::Int(1 | 8 | 16 | 32 | 64) => Ok(()),
            Type::Int(_) => Err(format!("DXIL has no integer type {ty}")),
            Type::Vector(_, element) | Type::Array(_, element) => self.widths(element),
            Type::Struct(it) if it.name.as_deref().is_none_or(|name| self.sound.insert(name)) => {
                it.fields.iter().try_for_each(|field| self.widths(field))
            }
            _ => Ok(()),
        }
    }
}

fn is_known(name: &str) -> bool {
    ["dx.op.", "llvm.dbg.", "llvm.lifetime."].iter().any(|prefix| name.starts_with(prefix))
}

/// Every loop is entered through its header.
fn reducible(function: &Function) -> Result<(), String> {
    let Ok(order) = flow::order(function) else { return Ok(()) };
    let (mut open, mut around) = (Vec::new(), vec![Vec::new(); function.blocks.len()]);
    for placed in &order {
        open.truncate(placed.loops - usize::from(placed.heads_loop));
        open.extend(placed.heads_loop.then_some(placed.block));
        around[placed.block].clone_from(&open);
    }
    for from in order.iter().map(|placed| placed.block) {
        for to in function.blocks[from].successors() {
            if around[to].iter().any(|header| *header != to && !around[from].contains(header)) {
                let name = &function.blocks[to].name;
                return Err(format!(
                    "DXIL's control flow is reducible, but %{name} is a second entry of a loop"
                ));
            }
        }
    }
    Ok(())
}
