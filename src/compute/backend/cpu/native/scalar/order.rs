//! Reorders the statements of a long loop, so that few values are alive at once.
//!
//! Code that was unrolled from arrays computes `t[0..n]`, then `u[0..n]`, then `y[0..n]`, and spills
//! every value. Depth first, it computes `t[0]`, `u[0]` and `y[0]` in registers. Calls of one
//! elementary function that do not depend on each other stay together, to become a *pack*.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::frame::SMALLEST_PACK;
use super::uses::operands;
use crate::backend::cpu::routines::Operation;
use crate::ir::{Block, Expr, Kernel, Stmt};

/// Fewer statements spill little in any order. Tests reorder nearly all.
const LONG: usize = if cfg!(test) { 3 } else { 64 };

#[inline(never)]
pub fn reorder(kernel: &Kernel, block: &mut Block) {
    for run in block.split_mut(|it| operands(it).is_none()).filter(|run| run.len() >= LONG) {
        let loads = run.iter().any(|it| matches!(it, Stmt::Let(_, Expr::LoadLocal { .. })));
        if !(loads && run.iter().any(|it| matches!(it, Stmt::StoreLocal { .. }))) {
            let ordered: Vec<_> = depth_first(kernel, run).map(|at| run[at].clone()).collect();
            run.clone_from_slice(&ordered);
        }
    }
}

/// The elementary function that the statement calls, if any.
pub fn elementary(kernel: &Kernel, statement: &Stmt) -> Option<Operation> {
    let Stmt::Let(value, expr) = statement else { return None };
    Operation::of(kernel, *value, expr).map(|it| it.0).filter(|it| it.is_elementary())
}

#[derive(Default)]
struct Node {
    /// The positions of its operands, the one with the longest way to it last.
    operands: SmallVec<[usize; 3]>,
    /// The most statements, and the most elementary functions, on a way to it and with it.
    height: u32,
    calls: u32,
    is_read: bool,
}

/// Statements that define nothing keep their order, since nothing reads them.
fn depth_first(kernel: &Kernel, run: &[Stmt]) -> impl Iterator<Item = usize> + use<> {
    let (mut nodes, mut positions) = (Vec::<Node>::with_capacity(run.len()), HashMap::new());
    // Two calls after equally many others cannot depend on each other.
    let mut packs = HashMap::<_, Vec<usize>>::new();
    for (at, statement) in run.iter().enumerate() {
        let mut node = Node::default();
        for &operand in operands(statement).iter().flatten().filter_map(|it| positions.get(it)) {
            let before: &mut Node = &mut nodes[operand];
            (node.height, node.calls) =
                (node.height.max(before.height + 1), node.calls.max(before.calls));
            before.is_read = true;
            node.operands.push(operand);
        }
        node.operands.sort_unstable_by_key(|&operand| nodes[operand].height);
        if let Some(function) = elementary(kernel, statement) {
            node.calls += 1;
            packs.entry((function, node.calls)).or_default().push(at);
        }
        if let Stmt::Let(value, _) = statement {
            positions.insert(*value, at);
        }
        nodes.push(node);
    }

    let (mut order, mut is_done) = (Vec::with_capacity(run.len()), vec![false; run.len()]);
    let mut stack: Vec<usize> = (0..run.len()).rev().filter(|&at| !nodes[at].is_read).collect();
    while let Some(&top) = stack.last() {
        if is_done[top] {
            stack.pop();
            continue;
        }
        let (alone, height) = ([top], stack.len());
        let pack = elementary(kernel, &run[top]).map(|it| &packs[&(it, nodes[top].calls)][..]);
        let members = pack.filter(|pack| pack.len() >= SMALLEST_PACK).unwrap_or(&alone);
        let operands = members.iter().rev().flat_map(|&member| &nodes[member].operands);
        stack.extend(operands.filter(|&&operand| !is_done[operand]));
        if stack.len() == height {
            members.iter().for_each(|&member| is_done[member] = true);
            order.extend(members);
        }
    }
    order.into_iter()
}
