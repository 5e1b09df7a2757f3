//! Global variables. Each is made when it is first used.

use super::{Lowering, clang, memory};
use crate::llvm::ir::{GlobalId, Value, ValueKind};
use crate::vm::fault::{Fault, Result};
use crate::vm::object;
use crate::vm::program::{Slot, Space};

/// The address space of `groupshared`, for DirectX and for SPIR-V.
pub const GROUPSHARED: u32 = 3;

pub fn address(l: &mut Lowering, id: GlobalId) -> Result<Slot> {
    if let Some(&address) = l.globals.get(&id) {
        return Ok(address);
    }
    if let Some(address) = clang::global_in_buffer(l, id)? {
        l.globals.insert(id, address);
        return Ok(address);
    }
    let global = &l.module.globals[id];
    let is_shared = global.address_space == GROUPSHARED;
    if !is_shared && (global.initializer.is_none() || global.is_externally_initialized) {
        return Err(Fault::unsupported(format!("the external variable @{}", global.name)));
    }
    let (site, size) = (l.site, l.module.layout.size(&global.ty));
    l.enter(&global.name);
    let space = if is_shared { Space::Workgroup } else { Space::Registers };
    let address = memory::allocate(l, space, size, global.is_constant)?;
    l.site = site;
    l.globals.insert(id, address);
    l.uninitialized.push(id);
    Ok(address)
}

/// Emits the steps that set an invocation's own globals, and fills in the others.
pub fn initialize(l: &mut Lowering) -> Result<()> {
    while let Some(id) = l.uninitialized.pop() {
        let (global, address) = (&l.module.globals[id], l.globals[&id]);
        l.enter(&global.name);
        memory::forget(l, address);
        match &global.initializer {
            None | Some(Value { kind: ValueKind::Undef, .. }) => {}
            Some(value) => {
                let slots = l.value(value)?;
                if global.is_constant || global.address_space == GROUPSHARED {
                    for piece in memory::pieces(l, &value.ty, &slots)? {
                        preset(l, address, piece.offset, piece.slot)?;
                    }
                } else {
                    memory::store(l, address, &value.ty, &slots)?;
                }
            }
        }
    }
    Ok(())
}

/// Puts a constant in a variable before the program runs.
pub fn preset(l: &mut Lowering, variable: Slot, offset: u64, constant: Slot) -> Result<()> {
    let (Some(object), Some(value)) = (memory::object_at(l, variable), l.known(constant)) else {
        return Err(Fault::unsupported("an initialiser that is not constant"));
    };
    let cells = match object.space {
        Space::Workgroup => &mut l.program.shared,
        _ => &mut l.program.registers,
    };
    for (index, cell) in object.cells(offset, constant.width)?.enumerate() {
        cells[cell] = object::byte(&value, index, usize::from(constant.width / 8));
    }
    Ok(())
}
