//! System values, barriers, atomics and wave operations.

use super::BackEnd;
use crate::llvm::ir::RmwOp;
use crate::llvm::lower::atomic::{self, Change};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, layout};
use crate::vm::arithmetic::{float, integer};
use crate::vm::fault::Result;
use crate::vm::program::{Builtin, Exchange, Memories, Scope, Slot, Span, Step};
use crate::vm::subgroup::{self, Monoid, WHOLE};

pub fn lower(
    l: &mut Lowering,
    it: &Intrinsic,
    back_end: BackEnd,
    name: &str,
) -> Result<Option<Slots>> {
    if let Some(builtin) = builtin(name) {
        return Ok(Some(vec![system_value(l, it, builtin)?]));
    }
    if let Some(step) = barrier(name) {
        l.emit(step);
        return Ok(Some(Vec::new()));
    }
    let is_float = it.argument(0).is_ok_and(|first| first.ty.scalar().is_float());
    if let Some((monoid, span)) = fold(name, is_float) {
        return it.each(l, |l, [x]| subgroup::fold(l, monoid, span, x)).map(Some);
    }
    Ok(Some(match name {
        "interlocked.add" => vec![interlocked(l, it, RmwOp::Add)?],
        "interlocked.or" => vec![interlocked(l, it, RmwOp::Or)?],
        "wave.is.first.lane" => vec![subgroup::elect(l)],
        "wave.all.equal" => {
            let equal = if is_float { float::EQUAL } else { integer::EQUAL };
            it.each(l, |l, [x]| subgroup::all_equal(l, equal, x))?
        }
        "wave.ballot" | "subgroup.ballot" => {
            let vote = l.scalar(it.argument(0)?)?;
            subgroup::ballot(l, vote)
        }
        "wave.active.countbits" => count(l, it, WHOLE)?,
        "wave.prefix.bit.count" | "subgroup.prefix.bit.count" => count(l, it, Span::Exclusive)?,
        "wave.readlane" => {
            let lane = l.scalar(it.argument(1)?)?;
            read_lane(l, it, lane)?
        }
        "quad.read.across.x" => across_quad(l, it, back_end, 1)?,
        "quad.read.across.y" => across_quad(l, it, back_end, 2)?,
        "quad.read.across.diagonal" => across_quad(l, it, back_end, 3)?,
        _ => return Ok(None),
    }))
}

fn builtin(name: &str) -> Option<Builtin> {
    Some(match name {
        "thread.id" => Builtin::GlobalInvocationId,
        "thread.id.in.group" => Builtin::LocalInvocationId,
        "flattened.thread.id.in.group" => Builtin::LocalInvocationIndex,
        "group.id" => Builtin::WorkgroupId,
        "workgroup.size" => Builtin::WorkgroupSize,
        "num.workgroups" => Builtin::NumWorkgroups,
        "wave.get.lane.count" | "subgroup.size" | "subgroup.max.size" => Builtin::SubgroupSize,
        "wave.getlaneindex" | "subgroup.local.invocation.id" => Builtin::SubgroupLocalInvocationId,
        "subgroup.id" => Builtin::SubgroupId,
        "num.subgroups" => Builtin::NumSubgroups,
        _ => return None,
    })
}

/// The argument, if there is one, is the axis.
fn system_value(l: &mut Lowering, it: &Intrinsic, builtin: Builtin) -> Result<Slot> {
    let axis = if it.call.arguments.is_empty() { 0 } else { it.literal(0)? };
    if axis > 2 {
        return Err(it.unsupported());
    }
    let value = l.builtin(builtin, axis as u32);
    Ok(l.compute(integer::U_CONVERT, layout::width(it.ty())?, &[value]))
}

fn barrier(name: &str) -> Option<Step> {
    let unsynchronised = name.strip_suffix(".with.group.sync");
    let memories = match unsynchronised.unwrap_or(name) {
        "group.memory.barrier" => Memories::of(true, false),
        "device.memory.barrier" => Memories::of(false, true),
        "all.memory.barrier" => Memories::ALL,
        _ => return None,
    };
    Some(if unsynchronised.is_some() { Step::Barrier(memories) } else { Step::Fence(memories) })
}

fn interlocked(l: &mut Lowering, it: &Intrinsic, op: RmwOp) -> Result<Slot> {
    let (pointer, value) = (l.scalar(it.argument(0)?)?, l.scalar(it.argument(1)?)?);
    let is_read = l.functions.is_used(it.instruction, 0);
    atomic::update(l, pointer, Change::With(op, value), Scope::Device, is_read)
}

fn fold(name: &str, is_float: bool) -> Option<(Monoid, Span)> {
    let name = name.strip_prefix("wave.")?;
    let (span, operation) = match name.strip_prefix("prefix.") {
        Some(operation) => (Span::Exclusive, operation),
        None => (WHOLE, name.strip_prefix("reduce.").unwrap_or(name)),
    };
    let monoid = match (operation, is_float) {
        ("sum", true) => subgroup::F_SUM,
        ("product", true) => subgroup::F_PRODUCT,
        ("min", true) => subgroup::F_MIN,
        ("max", true) => subgroup::F_MAX,
        ("sum" | "usum", false) => subgroup::SUM,
        ("product" | "uproduct", false) => subgroup::PRODUCT,
        ("min", false) => subgroup::S_MIN,
        ("max", false) => subgroup::S_MAX,
        ("umin", false) => subgroup::U_MIN,
        ("umax", false) => subgroup::U_MAX,
        ("and" | "all", false) => subgroup::AND,
        ("or" | "any", false) => subgroup::OR,
        ("xor", false) => subgroup::XOR,
        _ => return None,
    };
    Some((monoid, span))
}

fn count(l: &mut Lowering, it: &Intrinsic, span: Span) -> Result<Slots> {
    it.each(l, |l, [vote]| {
        let one = l.compute(integer::U_CONVERT, 32, &[vote]);
        subgroup::fold(l, subgroup::SUM, span, one)
    })
}

fn read_lane(l: &mut Lowering, it: &Intrinsic, lane: Slot) -> Result<Slots> {
    it.each(l, |l, [x]| subgroup::exchange(l, x, Exchange::Lane(lane.register)))
}

fn across_quad(l: &mut Lowering, it: &Intrinsic, back_end: BackEnd, flip: u64) -> Result<Slots> {
    // From Shader Model 6.6 on, a quad of a group with even sides is a square.
    let model = l.module.triple.split_once("shadermodel6.").map(|(_, rest)| rest.split('-').next());
    let minor = model.flatten().and_then(|minor| minor.parse::<u32>().ok());
    let [x, y, _] = l.program.group_size;
    l.program.square_quads |= back_end == BackEnd::DirectX && minor >= Some(6) && (x | y) % 2 == 0;
    let own = subgroup::lane(l);
    let lane = l.op_constant(integer::XOR, own, flip);
    read_lane(l, it, lane)
}
