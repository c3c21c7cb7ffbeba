//! Refuses a loss of which one term was computed from an optimiser's earlier parameter alone.
//!
//! In `error(old) + decay(new)` the first term would have no gradient. In `(new - old)^2` the earlier
//! value is meant as a constant, so a term that also reads the present one is left alone.
//! A sum of losses counts wherever it stands, as in `log(error(old) + decay(new))`.

use hashbrown::{HashMap, HashSet};

use super::{Span, needed};
use crate::error::{Result, ensure};
use crate::graph::dropped::ParameterId;
use crate::graph::listing::Position;
use crate::graph::{Graph, NodeId, Op};
use crate::op::{Binary, Combine, Unary};

pub(super) fn check_terms(
    g: &mut Graph,
    span: &Span,
    variables: &[NodeId],
    results: &[NodeId],
) -> Result<()> {
    let parameters_of = |g: &Graph, id| g.variable_info(id).map(|it| it.parameters());
    let wanted = variables.iter().filter_map(|&id| parameters_of(g, id)).flatten();
    let mut wanted: Vec<ParameterId> = wanted.collect();
    if wanted.is_empty() || results.len() != 1 || g[results[0]].shape.len() != 1 {
        return Ok(());
    }
    // Most losses have no other source of derivatives than the present variables.
    let present: HashSet<NodeId> = variables.iter().copied().collect();
    let values: HashSet<NodeId> = variables.iter().flat_map(|&id| g[id].args.clone()).collect();
    let is_other_source = |at: Position| {
        let (step, id) = (&span.listing[at], span.nodes[at as usize]);
        matches!(step.op, Op::Input(_) | Op::Variable | Op::Data)
            && g[id].traced
            && !present.contains(&id)
            && !values.contains(&id)
    };
    if !span.listing.positions().any(is_other_source) {
        return Ok(());
    }

    let whole = Span::following(g, &[], results, |_| true)?;
    wanted.sort_unstable();
    wanted.dedup();
    let (terms, inner_terms) = (terms(g, &whole), inner_terms(g, &whole));
    // Where each wanted parameter enters, by its place in `wanted`, and whether as its present value.
    let mut entries: HashMap<usize, Vec<(usize, bool)>> = HashMap::new();
    let (mut arguments, mut presents) = (Vec::new(), Vec::new());
    for (at, &id) in whole.nodes.iter().enumerate().filter(|it| g[*it.1].traced) {
        let own = parameters_of(g, id).into_iter().flatten().map(|it| (it, it));
        let dropped = g.dropped_history(id).into_iter().flat_map(|it| it.parameters()).copied();
        for (low, high) in own.chain(dropped) {
            let places =
                wanted.partition_point(|&it| it < low)..wanted.partition_point(|&it| it <= high);
            let entry = (at, present.contains(&id));
            places.for_each(|place| entries.entry(place).or_default().push(entry));
        }
        presents.extend(present.contains(&id).then_some((at, 1)));
        arguments.extend((g.is_placeholder(id) && !values.contains(&id)).then_some((at, 1)));
    }
    let has_term_without = |earlier: &[(usize, u64)], now: &[(usize, u64)]| {
        let (earlier, now) = (spread(g, &whole, earlier), spread(g, &whole, now));
        let stale = |at: Position| earlier[at as usize] & !now[at as usize];
        terms.iter().any(|&at| stale(at) != 0)
            || inner_terms.iter().any(|&(term, sum)| stale(term) & now[sum as usize] != 0)
    };
    let entries: Vec<_> = entries.into_values().filter(|all| all.iter().any(|it| !it.1)).collect();
    // One pass follows as many parameters as a word has bits.
    let is_stale = entries.chunks(u64::BITS as usize).any(|chunk| {
        let mut marks = [Vec::new(), Vec::new()];
        for (bit, all) in chunk.iter().enumerate() {
            all.iter().for_each(|&(at, is_now)| marks[usize::from(is_now)].push((at, 1 << bit)));
        }
        has_term_without(&marks[0], &marks[1])
    });
    // A frozen function's argument may turn out to be an earlier value.
    let is_doubtful = !arguments.is_empty() && has_term_without(&arguments, &presents);
    if (is_stale || is_doubtful) && g.leave_to_plain_call() {
        return Ok(());
    }
    ensure!(
        !is_stale,
        Derivative,
        "a term of the loss was computed from another step's value of an optimiser's parameter, \
         and not from the present one; ask the optimiser for its parameters at each step, and give \
         them to each texture or mesh again, or detach the old value"
    );
    Ok(())
}

/// For each step, the bits of the `marks` that its derivative leads to.
fn spread(g: &Graph, Span { listing, nodes, .. }: &Span, marks: &[(usize, u64)]) -> Vec<u64> {
    let mut bits = vec![0; listing.len()];
    marks.iter().for_each(|&(at, mark)| bits[at] |= mark);
    for at in listing.positions().filter(|&at| g[nodes[at as usize]].traced) {
        for (index, &arg) in listing.args(at).iter().enumerate() {
            if listing[at].op.passes_derivative(index) {
                bits[at as usize] |= bits[arg as usize];
            }
        }
    }
    bits
}

/// The steps of which the one end is a weighted sum.
fn terms(g: &Graph, Span { listing, nodes, ends, .. }: &Span) -> Vec<Position> {
    let node = |at: Position| &g[nodes[at as usize]];
    let is_weight = |at: Position| !node(at).traced && listing[at].shape.len() == 1;
    let (mut is_summed, mut terms) = (vec![false; listing.len()], Vec::new());
    is_summed[ends[0] as usize] = true;
    for at in listing.positions().rev() {
        if !is_summed[at as usize] {
            continue;
        }
        let args = listing.args(at);
        let is_sum = match listing[at].op {
            Op::Binary(Binary::Add) | Op::Unary(Unary::Neg) | Op::Copy | Op::Cast => true,
            Op::Reduce { combine, .. } => combine == Combine::Add,
            Op::Binary(Binary::Mul) | Op::Fma => is_weight(args[0]) || is_weight(args[1]),
            Op::Binary(Binary::Div) => is_weight(args[1]),
            // `new - old` is a displacement, and not a difference of two losses.
            Op::Binary(Binary::Sub) => {
                listing[at].shape.len() == 1 && args.iter().all(|&it| node(it).op != Op::Variable)
            }
            _ => false,
        };
        if is_sum {
            args.iter().for_each(|&arg| is_summed[arg as usize] = true);
        } else {
            terms.push(at);
        }
    }
    terms
}

/// Each term of a sum that has a one-element term, as a regulariser is, and that sum. It leaves out
/// multiples of a parameter itself, as in `0.9 * old + 0.1 * new`, where the old one is meant.
fn inner_terms(g: &Graph, whole: &Span) -> Vec<(Position, Position)> {
    let (listing, mut terms) = (&whole.listing, Vec::new());
    let (needed, mut is_multiple) = (needed(listing, &whole.ends), vec![false; listing.len()]);
    for at in listing.positions().filter(|&at| needed[at as usize]) {
        let (op, args) = (&listing[at].op, listing.args(at));
        let traced = || args.iter().filter(|&&arg| g[whole.nodes[arg as usize]].traced);
        let of_multiples = traced().all(|&arg| is_multiple[arg as usize]);
        is_multiple[at as usize] = match op {
            Op::Variable | Op::Input(_) => true,
            Op::Binary(Binary::Mul | Binary::Div) => of_multiples && traced().count() == 1,
            Op::Unary(Unary::Neg) | Op::Copy | Op::Cast | Op::View(_) => of_multiples,
            _ => false,
        };
        if *op == Op::Binary(Binary::Add) && args.iter().any(|&arg| listing[arg].shape.len() == 1) {
            terms.extend(traced().filter(|&&arg| !is_multiple[arg as usize]).map(|&arg| (arg, at)));
        }
    }
    terms
}
