//! Puts the blocks of a function in structured order: each construct is contiguous, a loop's
//! continue target follows its body, and a merge block follows its construct.

use std::collections::HashMap;

use rspirv::spirv::Op;

use super::binary::{Id, Instruction};
use crate::vm::fault::{Fault, Result};

pub struct Block<'a> {
    pub label: Id,
    /// Without the `OpLabel`.
    pub instructions: &'a [Instruction<'a>],
    /// The `OpLoopMerge` or `OpSelectionMerge`, if the block heads a construct.
    pub merge: Option<&'a Instruction<'a>>,
    pub successors: Vec<Id>,
    /// False for a block that only merge instructions name. Its operands need not be defined.
    pub reachable: bool,
    /// The constructs around the block, counting the loop that it heads.
    pub loops: usize,
    pub selections: usize,
}

impl Block<'_> {
    pub fn heads_loop(&self) -> bool {
        self.merge.is_some_and(|merge| merge.op == Op::LoopMerge)
    }

    /// The merge block and the continue target.
    fn declared_exits(&self) -> &[Id] {
        let count = if self.heads_loop() { 2 } else { 1 };
        self.merge.and_then(|merge| merge.operands.get(..count)).unwrap_or(&[])
    }
}

/// The literals and labels of an `OpSwitch`.
pub fn switch_cases(switch: &Instruction, wide: bool) -> impl Iterator<Item = (u64, Id)> {
    switch.tail(2).chunks_exact(if wide { 3 } else { 2 }).map(|case| match *case {
        [low, high, label] => (u64::from(high) << 32 | u64::from(low), label),
        _ => (case[0].into(), case[1]),
    })
}

/// `is_wide` says whether a value has 64 bits, which decides how a switch on it is encoded.
pub fn structured_order<'a>(
    function: &'a [Instruction<'a>],
    is_wide: impl Fn(Id) -> bool,
) -> Result<Vec<Block<'a>>> {
    let blocks = function
        .chunk_by(|_, next| next.op != Op::Label)
        .skip(1)
        .map(|instructions| block(instructions, &is_wide))
        .collect::<Result<Vec<_>>>()?;
    if blocks.is_empty() {
        return Err(Fault::malformed("a function has no body"));
    }
    let index_of: HashMap<_, _> = blocks.iter().zip(0..).map(|(b, i)| (b.label, i)).collect();
    let index_of = |label: &Id| {
        let missing = || Fault::malformed(format!("%{label} is not a block of the function"));
        index_of.get(label).copied().ok_or_else(missing)
    };
    let real = post_order(blocks.len(), |block, edge| {
        blocks[block].successors.get(edge).map(index_of).transpose()
    })?;
    // Visiting the exits first puts them last in reverse post-order.
    let structured = post_order(blocks.len(), |block, edge| {
        let exits = blocks[block].declared_exits();
        let mut edges = exits.iter().chain(blocks[block].successors.iter().rev());
        edges.nth(edge).map(index_of).transpose()
    })?;
    let mut blocks: Vec<_> = blocks.into_iter().map(Some).collect();
    for index in real {
        blocks[index].iter_mut().for_each(|block| block.reachable = true);
    }
    let mut ordered: Vec<_> = structured.iter().rev().filter_map(|&i| blocks[i].take()).collect();
    count_nesting(&mut ordered);
    Ok(ordered)
}

fn block<'a>(all: &'a [Instruction<'a>], is_wide: impl Fn(Id) -> bool) -> Result<Block<'a>> {
    let label = all[0].result;
    let end = all.iter().position(|i| rspirv::grammar::reflect::is_block_terminator(i.op));
    let end = end.ok_or_else(|| Fault::malformed(format!("block %{label} does not end")))?;
    let (instructions, last) = (&all[1..=end], &all[end]);
    let successors = match last.op {
        Op::Branch => vec![last.word(0)?],
        Op::BranchConditional => vec![last.word(1)?, last.word(2)?],
        Op::Switch => {
            let cases = switch_cases(last, is_wide(last.word(0)?));
            cases.map(|(_, label)| label).chain([last.word(1)?]).collect()
        }
        _ => Vec::new(),
    };
    let merge = instructions.iter().rfind(|i| matches!(i.op, Op::LoopMerge | Op::SelectionMerge));
    Ok(Block { label, instructions, merge, successors, reachable: false, loops: 0, selections: 0 })
}

/// Depth first from node 0. `edge(node, n)` is the target of the node's nth edge, if it has one.
fn post_order(
    nodes: usize,
    edge: impl Fn(usize, usize) -> Result<Option<usize>>,
) -> Result<Vec<usize>> {
    let mut seen = vec![false; nodes];
    seen[0] = true;
    let (mut stack, mut order) = (vec![(0, 0)], Vec::new());
    while let Some((node, next_edge)) = stack.pop() {
        let Some(target) = edge(node, next_edge)? else {
            order.push(node);
            continue;
        };
        stack.push((node, next_edge + 1));
        if !std::mem::replace(&mut seen[target], true) {
            stack.push((target, 0));
        }
    }
    Ok(order)
}

fn count_nesting(blocks: &mut [Block]) {
    // Each open construct's merge block, and the loops that are open inside it.
    let mut open: Vec<(Id, usize)> = Vec::new();
    for block in blocks {
        while open.pop_if(|(merge, _)| *merge == block.label).is_some() {}
        let outer_loops = open.last().map_or(0, |&(_, loops)| loops);
        block.selections = open.len() - outer_loops;
        block.loops = outer_loops;
        if let Some(&merge) = block.declared_exits().first() {
            block.loops += usize::from(block.heads_loop());
            open.push((merge, block.loops));
        }
    }
}
