//! Finds the loops of a function, and orders its blocks so that each loop is contiguous and every
//! branch goes forward unless it repeats a loop. Lanes that wait in that order reconverge wherever
//! their paths join.

use std::collections::{HashMap, HashSet};

use super::ir::{BlockId, Function, Op, Type, Value, ValueKind};
use crate::vm::fault::{Fault, Result};

const MAX_LOOP_DEPTH: usize = 64;

pub struct Placed {
    pub block: BlockId,
    /// The loops around the block, counting one that it heads.
    pub loops: usize,
    pub heads_loop: bool,
}

/// The blocks that can be reached. A loop with several entries is headed by the first.
pub fn order(function: &Function) -> Result<Vec<Placed>> {
    let successors: Vec<_> = function.blocks.iter().map(|block| block.successors()).collect();
    let reachable = reverse_post_order(&successors);
    let mut predecessors = vec![Vec::new(); successors.len()];
    for &block in &reachable {
        successors[block].iter().for_each(|&target| predecessors[target].push(block));
    }
    for (header, block) in token_uses(function) {
        predecessors[header].push(block);
    }
    let mut placed = Vec::new();
    place(&reachable, &predecessors, 0, &mut placed)?;
    Ok(placed)
}

/// A block that leaves a loop still belongs to its iteration if it uses the loop's convergence
/// token. Gives each such token's block with the block of a use.
fn token_uses(function: &Function) -> Vec<(BlockId, BlockId)> {
    let (mut hearts, mut uses) = (HashMap::new(), Vec::new());
    for (id, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let Op::Call(call) = &instruction.op else { continue };
            for (_, tokens) in call.bundles.iter().filter(|bundle| bundle.0 == "convergencectrl") {
                let [Value { kind: ValueKind::Local(token), .. }] = tokens[..] else { continue };
                uses.push((token, id));
                // Only the token of a loop is made from another.
                if instruction.ty == Type::Token {
                    hearts.insert(instruction.result, id);
                }
            }
        }
    }
    let heart = |(token, block)| Some((*hearts.get(&Some(token))?, block));
    uses.into_iter().filter_map(heart).filter(|(header, block)| header != block).collect()
}

fn reverse_post_order(successors: &[Vec<BlockId>]) -> Vec<BlockId> {
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let (mut stack, mut order) = (vec![(0, successors[0].iter())], Vec::new());
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(&target) if std::mem::replace(&mut seen[target], true) => {}
            Some(&target) => stack.push((target, successors[target].iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Splits a region, given in reverse post-order, into its strongly connected components as Kosaraju
/// does. Each that has a cycle is a loop, whose body without its header is a region again.
fn place(
    region: &[BlockId],
    predecessors: &[Vec<BlockId>],
    loops: usize,
    placed: &mut Vec<Placed>,
) -> Result<()> {
    if loops > MAX_LOOP_DEPTH {
        return Err(Fault::unsupported(format!("loops nested over {MAX_LOOP_DEPTH} deep")));
    }
    let mut left: HashMap<_, _> = region.iter().copied().zip(0usize..).collect();
    for &block in region {
        if left.remove(&block).is_none() {
            continue;
        }
        let (mut body, mut stack) = (Vec::new(), vec![block]);
        while let Some(member) = stack.pop() {
            for &earlier in &predecessors[member] {
                if let Some(position) = left.remove(&earlier) {
                    body.push(position);
                    stack.push(earlier);
                }
            }
        }
        let heads_loop = !body.is_empty() || predecessors[block].contains(&block);
        placed.push(Placed { block, loops: loops + usize::from(heads_loop), heads_loop });
        if heads_loop {
            body.sort_unstable();
            let body: Vec<_> = body.into_iter().map(|position| region[position]).collect();
            place(&body, predecessors, loops + 1, placed)?;
        }
    }
    Ok(())
}

/// Whether the edges of a graph form a cycle.
pub fn has_cycle(edges: &HashSet<(usize, usize)>, nodes: usize) -> bool {
    // A node before all the others makes each reachable.
    let mut successors = vec![Vec::new(); nodes + 1];
    successors[0].extend(1..=nodes);
    edges.iter().for_each(|&(from, to)| successors[from + 1].push(to + 1));
    let position: HashMap<_, _> = reverse_post_order(&successors).into_iter().zip(0..).collect();
    edges.iter().any(|&(from, to)| position[&(to + 1)] <= position[&(from + 1)])
}
