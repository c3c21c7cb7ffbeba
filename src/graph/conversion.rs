//! Values that the host's language has turned into plain numbers, as Python's `math.sin(x)` does.
//!
//! In `grad(x * math.sin(x), x)` the sine comes back as a literal, and half of the derivative is
//! lost. Tuff cannot see where such a number goes. So a conversion stays *open* until the next
//! derivative for a variable that the converted value depends on. Every node that is recorded
//! meanwhile is *suspect*, and a derivative through a suspect node is an error.
//!
//! Logging stays harmless. A loss is older than its own conversion, so it is not suspect. And no
//! conversion is opened for a value that is older than the last derivative, or that is computed
//! only from gradients and losses, as `norm(gradient)` is, unless the binding has seen that the
//! host is computing with it.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::HashSet;

use super::listing::Follow;
use super::{Graph, Node, NodeId, Op};
use crate::error::Result;

/// How many ranges of suspect nodes a variable remembers, and how many derivatives and refusals the
/// graph does. The oldest goes first.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Conversions {
    /// The open conversions, keyed by the converted node's serial: the node, and the next serial at
    /// the time of the conversion. These are weak references; a freed node passes its entry to its
    /// operands.
    open: BTreeMap<u64, (NodeId, u64)>,
    /// The serial at the latest conversion; 0 once a derivative has left none open.
    latest: u64,
    /// The recent derivatives, oldest first.
    derivatives: VecDeque<Derivative>,
    refusals: VecDeque<Refusal>,
    /// The serial of the newest traced node.
    pub(super) latest_traced: u64,
}

struct Derivative {
    /// The serials of the nodes that it made.
    made: Range<u64>,
    /// The serial of the array that it differentiated, if there was only one.
    loss: Option<u64>,
}

/// A derivative that was refused. The user still has the converted number, and a retry that records
/// the same operations on it must be refused too.
struct Refusal {
    /// The serial at the conversion.
    from: u64,
    fingerprint: u64,
}

/// What a derivative knows of the conversions before it.
pub struct Suspects {
    /// The serials of the nodes that are suspect for one of its variables.
    pub ranges: Vec<Range<u64>>,
    /// The variables of the converted values that its seeds may have been computed from.
    pub behind_seeds: Vec<NodeId>,
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == REMEMBERED {
        queue.pop_front();
    }
    queue.push_back(item);
}

impl Conversions {
    #[inline(always)]
    fn any_open(&self) -> bool {
        !self.open.is_empty()
    }
}

impl Graph {
    /// Notes that the host is turning `x` into plain numbers.
    pub fn note_conversion(&mut self, x: NodeId, may_be_log: bool) {
        if self[x].traced && !(may_be_log && self.is_logged(x)) {
            self.open_conversion(x, self.next_serial);
            self.conversions.latest = self.next_serial;
        }
    }

    /// Whether converting `x` counts as logging, which makes nothing suspect.
    fn is_logged(&self, x: NodeId) -> bool {
        let (serial, derivatives) = (self[x].serial, &self.conversions.derivatives);
        let Some(last) = derivatives.back() else { return false };
        let is_differentiated_since =
            |id| self.variable_info(id).is_some_and(|it| it.differentiated_at > serial);
        // A frozen step counts as one derivative, though it makes the next parameters after that.
        if self[x].op == Op::Variable && last.made.contains(&serial) {
            return false;
        }
        self.follows_only_from_derivatives(x)
            || (serial < last.made.end && self.ancestry(&[x], 0).any(is_differentiated_since))
    }

    /// Whether each path from `x` to a variable passes through a recent gradient or loss.
    fn follows_only_from_derivatives(&self, x: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![x], HashSet::new());
        while let Some(id) = pending.pop() {
            let Node { ref op, serial, .. } = self[id];
            if *op == Op::Variable {
                return false;
            }
            let has = |it: &Derivative| it.made.contains(&serial) || it.loss == Some(serial);
            if !self.conversions.derivatives.iter().rev().any(has) {
                pending.extend(self.derivative_operands(id).filter(|&arg| seen.insert(arg)));
            }
        }
        true
    }

    /// Whether value numbering must skip this node. At x = 1, `x * float(x)` would not be suspect
    /// if it were merged with an older `x * 1.0`.
    #[inline(always)]
    pub(super) fn could_hide_conversion(&self, node: &Node) -> bool {
        node.serial < self.conversions.latest
            && node.traced
            && node.op.folds()
            && node.args.iter().any(|&arg| !self[arg].traced)
    }

    fn open_conversion(&mut self, id: NodeId, from: u64) {
        let entry = self.conversions.open.entry(self.nodes[id].serial).or_insert((id, from));
        entry.1 = entry.1.min(from);
    }

    /// Moves an open conversion from a node that is about to be freed to its operands.
    #[inline(always)]
    pub(super) fn pass_conversion_on(&mut self, id: NodeId) {
        if self.conversions.any_open() {
            self.move_conversion_to_operands(id);
        }
    }

    #[cold]
    fn move_conversion_to_operands(&mut self, id: NodeId) {
        if let Some((_, from)) = self.conversions.open.remove(&self.nodes[id].serial) {
            let operands: Vec<NodeId> = self.derivative_operands(id).collect();
            operands.into_iter().for_each(|operand| self.open_conversion(operand, from));
        }
    }

    pub(super) fn forget_conversions(&mut self) {
        self.conversions.open.clear();
        self.conversions.refusals.clear();
        self.history.variables.values_mut().for_each(|it| it.after_conversions.clear());
    }

    fn open_conversions_since(&self, variables: &[NodeId]) -> (u64, Vec<NodeId>) {
        let oldest = variables.iter().map(|&id| self[id].serial).min().unwrap_or(u64::MAX);
        (oldest, self.conversions.open.range(oldest..).map(|(_, entry)| entry.0).collect())
    }

    /// Whether a value that depends on one of `variables` was converted since their last derivative,
    /// and no later than the serial `until`.
    pub fn has_open_conversion(&self, variables: &[NodeId], until: u64) -> bool {
        if !self.conversions.any_open() {
            return false;
        }
        let mut converted = self.open_conversions_since(variables).1;
        converted.retain(|&id| self.conversions.open[&self[id].serial].1 <= until);
        self.depends_on(&converted, variables)
    }

    /// At the start of a derivative of `results`: closes the conversions of values that depend on
    /// `variables`. `seeds` are the user's.
    pub fn close_conversions(
        &mut self,
        variables: &[NodeId],
        results: &[NodeId],
        seeds: &[NodeId],
    ) -> Result<Suspects> {
        let mut behind_seeds = Vec::new();
        let (oldest, converted) = self.open_conversions_since(variables);
        let from_of = |g: &Self, id: NodeId| g.conversions.open[&g[id].serial].1;
        if let Some(earliest) = converted.iter().map(|&id| from_of(self, id)).min() {
            let is_converted = |&id: &NodeId| self.conversions.open.contains_key(&self[id].serial);
            // Whether a seed may hold a converted number. A literal's serial does not say when it
            // was last used, so any literal may, except a seed of 1 for a logged loss, which is
            // what `grad` gives.
            let is_suspect = |&seed: &NodeId| match self.literal_value(seed) {
                Some(value) => value.to_f64() != 1.0 || !results.iter().all(is_converted),
                None => self[seed].serial >= earliest,
            };
            let has_suspect_seeds = seeds.iter().any(is_suspect);
            let has_suspects = has_suspect_seeds
                || self.conversions.latest_traced >= earliest
                || results.iter().any(|&id| self[id].serial >= earliest);
            // Suspect nodes are suspect for every variable of the converted value, however old it
            // is.
            let oldest = if has_suspects { 0 } else { oldest };
            let (listing, nodes) = self.list(&[variables, &converted].concat(), |node| {
                let is_followed = node.traced && !node.sealed && node.serial >= oldest;
                if is_followed { Follow::All } else { Follow::Nothing }
            })?;
            let operands = |at| {
                let (listing, args) = (&listing, listing.args(at).iter().enumerate());
                args.filter(move |&(index, _)| listing[at].op.passes_derivative(index))
                    .map(|(_, &arg)| arg as usize)
            };
            let (variables, converted) = listing.outputs.split_at(variables.len());
            let mut depends = vec![false; listing.len()];
            variables.iter().for_each(|&at| depends[at as usize] = true);
            for at in listing.positions() {
                depends[at as usize] |= operands(at).any(|arg| depends[arg]);
            }

            let mut from = vec![u64::MAX; listing.len()];
            for &at in converted.iter().filter(|&&at| depends[at as usize]) {
                let id = nodes[at as usize];
                from[at as usize] = from_of(self, id);
                self.conversions.open.remove(&self.nodes[id].serial);
            }
            let now = self.next_serial;
            for at in listing.positions().rev().filter(|_| has_suspects) {
                let own = from[at as usize];
                operands(at).for_each(|arg| from[arg] = from[arg].min(own));
                let id = nodes[at as usize];
                if own <= now && self[id].op == Op::Variable {
                    self.suspect(id, own..now);
                    behind_seeds.extend(has_suspect_seeds.then_some(id));
                }
            }
        }
        if !self.conversions.any_open() {
            self.conversions.latest = 0;
        }
        let infos = variables.iter().filter_map(|&id| self.variable_info(id));
        let ranges =
            infos.flat_map(|variable| variable.after_conversions.iter().cloned()).collect();
        Ok(Suspects { ranges, behind_seeds })
    }

    /// Makes the nodes with these serials suspect for `variable`, if that still exists.
    pub fn suspect(&mut self, variable: NodeId, serials: Range<u64>) {
        if let Some(variable) = self.history.variables.get_mut(&variable)
            && !serials.is_empty()
        {
            let ranges = &mut variable.after_conversions;
            ranges.push(serials);
            ranges.drain(..ranges.len().saturating_sub(REMEMBERED));
        }
    }

    /// A hash of how `arrays` were computed from the nodes before serial `from`. It leaves out the
    /// values of uploads. None if no host number took part.
    fn fingerprint(&mut self, arrays: &[NodeId], from: u64) -> Result<Option<u64>> {
        let (listing, nodes) = self
            .list(arrays, |node| if node.serial >= from { Follow::All } else { Follow::Nothing })?;
        // The hash ignores the steps' positions. A literal that is still alive keeps its old
        // serial, so its position varies from one try to the next.
        let (mut hashes, mut has_host_number) = (Vec::<u64>::with_capacity(nodes.len()), false);
        for (at, &id) in listing.positions().zip(&nodes) {
            let (node, mut hasher) = (&self[id], FixedState::default().build_hasher());
            let is_literal = matches!(node.op, Op::Literal(..));
            if node.serial >= from || is_literal {
                has_host_number |= is_literal || node.op == Op::Data;
                (&node.op, node.shape.len(), listing.pick(at, &hashes)).hash(&mut hasher);
            } else {
                node.serial.hash(&mut hasher);
            }
            hashes.push(hasher.finish());
        }
        let outputs: Vec<u64> = listing.outputs.iter().map(|&at| hashes[at as usize]).collect();
        Ok(has_host_number.then(|| FixedState::default().hash_one(outputs)))
    }

    /// Remembers that a derivative failed for a conversion at serial `from`. `arrays` are its
    /// variables and its results.
    pub fn note_refusal(&mut self, arrays: &[NodeId], from: u64) -> Result<()> {
        if let Some(fingerprint) = self.fingerprint(arrays, from)? {
            push_bounded(&mut self.conversions.refusals, Refusal { from, fingerprint });
        }
        Ok(())
    }

    /// Whether the results are those of the latest refusal for these variables, recorded again.
    pub fn repeats_refusal(&mut self, variables: &[NodeId], results: &[NodeId]) -> Result<bool> {
        let infos = variables.iter().filter_map(|&id| self.variable_info(id));
        let starts: HashSet<u64> =
            infos.flat_map(|it| &it.after_conversions).map(|range| range.start).collect();
        let mut refusals = self.conversions.refusals.iter().rev();
        let Some(&Refusal { from, fingerprint }) = refusals.find(|it| starts.contains(&it.from))
        else {
            return Ok(false);
        };
        Ok(self.fingerprint(&[variables, results].concat(), from)? == Some(fingerprint))
    }

    /// Forgets the refusals. After a plain read, the same operations on the same number may be the
    /// corrected program.
    pub fn note_plain_read(&mut self) {
        self.conversions.refusals.clear();
    }

    /// The serial that the next node gets.
    pub fn now(&self) -> u64 {
        self.next_serial
    }

    /// Notes a derivative that began at serial `start`, and has just ended.
    pub fn note_derivative(
        &mut self,
        variables: impl IntoIterator<Item = NodeId>,
        results: &[NodeId],
        start: u64,
    ) {
        let now = self.next_serial;
        let loss = if let &[loss] = results { Some(self[loss].serial) } else { None };
        push_bounded(&mut self.conversions.derivatives, Derivative { made: start..now, loss });
        for id in variables {
            self.variable_info_mut(id).into_iter().for_each(|it| it.differentiated_at = now);
        }
    }
}
