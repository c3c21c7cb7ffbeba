//! Pushes views towards the leaves, from the outputs backwards.
//!
//! A user of a step *requests* it under an index map. If the step is cheap, it is computed once for
//! each request, from its operands under the same maps: `(a + b)[1:]` becomes `a[1:] + b[1:]`. If
//! that would repeat too much work, as at each step of a stencil, the step is *stored*: computed
//! once for each element, and loaded under the maps. So is any step that may print or fault, since
//! every one of its lanes must run.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::Options;
use super::compose::compose;
use super::cost::{LANES_PER_COPY, worth_storing};
use super::maps::{MapId, Maps};
use super::pad::{self, Part};
use super::small_axes::{MAX_COLUMNS, SmallAxes, first_terms, reduced_columns};
use crate::error::Result;
use crate::graph::index_map::{IndexMap, MapAxis};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Op, Role};
use crate::headroom;
use crate::op::Combine;

/// What loading a stored value costs, in additions.
const LOAD: u32 = 1;
/// Costs are sums over a tree, which grow exponentially where steps are shared. Beyond this they
/// say only "costly".
const COSTLY: u32 = 400;
/// The order of a scatter's additions is not defined. But a small one runs in order on the CPU, and
/// splitting it would change that for no gain.
const MIN_SCATTERED_BY_COLUMNS: usize = 8192;

/// How to compute a step under one map.
pub enum Recipe {
    /// By its own operation, from its operands under the same map.
    Same,
    /// A view: as its source under this map.
    Through(MapId),
    /// A short reduction: by joining its operand under these maps.
    Terms(Vec<MapId>),
    /// A long reduction: by reducing this one of so many columns of its operand.
    Column(MapId, u32),
    /// A pad: from the pieces that the map meets.
    Parts(Vec<Part>),
    /// A whole pad: by putting each piece in its place in memory.
    Placed,
    /// A whole scatter: as a chain of scatters, one for each of these columns of its lanes.
    Chain(Vec<MapId>),
}

/// One value of the rewritten listing.
pub struct Instance {
    pub at: Position,
    pub map: MapId,
    pub recipe: Recipe,
    /// The step is stored, so any request that has no instance loads from this one and its siblings.
    pub is_stored: bool,
}

pub struct Reindexed {
    pub maps: Maps,
    /// The last step's first. Inputs, literals and iotas are made where they are needed.
    pub instances: Vec<Instance>,
    pub needs: Vec<Need>,
}

type Requests = SmallVec<[MapId; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// No more than its requests.
    Lanes,
    /// The whole array, in memory.
    Memory,
    /// The same, and made in one piece, so that all its users see the same bits under fast math.
    Settled,
}

struct Sweep<'a> {
    listing: &'a Listing,
    axes: &'a SmallAxes<'a>,
    options: Options,
    requests: Vec<Requests>,
    needs: Vec<Need>,
    maps: Maps,
    instances: Vec<Instance>,
    /// Whether some large step is stored only because it is costly.
    has_costly: bool,
    /// For each step, whether it or a step that it is computed from may fault or print.
    may_fault: Vec<bool>,
    /// Whether it would share a kernel with a step that must run on its own lanes, such as a gather.
    is_pinned: Vec<bool>,
    costs: Vec<u32>,
}

pub fn reindex(listing: &Listing, options: Options) -> Result<Reindexed> {
    let axes = SmallAxes::choose(listing, options.fuse);
    let first = sweep(listing, &axes, options, &HashSet::new())?;
    if !first.has_costly {
        return Ok(first.finish());
    }
    // Now that it is known what goes to memory, a step such as `0.1 * stored` turns out cheap.
    let stored = first.instances.iter().filter(|it| it.is_stored).map(|it| it.at).collect();
    drop(first);
    sweep(listing, &axes, options, &stored).map(Sweep::finish)
}

/// Costs take the steps in `stored` to be in memory.
fn sweep<'a>(
    listing: &'a Listing,
    axes: &'a SmallAxes<'a>,
    options: Options,
    stored: &HashSet<Position>,
) -> Result<Sweep<'a>> {
    let mut sweep = Sweep {
        listing,
        axes,
        options,
        requests: vec![Requests::new(); listing.len()],
        needs: vec![Need::Lanes; listing.len()],
        maps: Maps::default(),
        instances: Vec::new(),
        has_costly: false,
        may_fault: Vec::with_capacity(listing.len()),
        is_pinned: Vec::with_capacity(listing.len()),
        costs: Vec::new(),
    };
    for at in listing.positions() {
        let is_inherited = listing.args(at).iter().any(|&arg| sweep.may_fault[arg as usize]);
        sweep.may_fault.push(is_inherited || listing[at].op.can_fault());
        sweep.is_pinned.push(match listing[at].op.class() {
            Class::Access | Class::Member => true,
            Class::Identity | Class::Arithmetic | Class::Movement => {
                listing.args(at).iter().any(|&arg| sweep.is_pinned[arg as usize])
            }
            _ => false,
        });
    }
    listing.outputs.iter().for_each(|&at| sweep.needs[at as usize] = Need::Memory);
    sweep.costs = sweep.costs(stored);
    for at in listing.positions().rev() {
        let mut requests = std::mem::take(&mut sweep.requests[at as usize]);
        requests.sort_unstable();
        requests.dedup();
        if requests.is_empty() && sweep.needs[at as usize] == Need::Lanes {
            continue;
        }
        let (recipes, is_stored) = sweep.decide(at, requests);
        headroom::reserve(&mut sweep.instances, recipes.len())?;
        for (map, recipe) in recipes.into_iter().rev() {
            sweep.request_operands(at, map, &recipe);
            sweep.instances.push(Instance { at, map, recipe, is_stored });
        }
    }
    Ok(sweep)
}

type Recipes = SmallVec<[(MapId, Recipe); 1]>;

impl Sweep<'_> {
    fn finish(self) -> Reindexed {
        Reindexed { maps: self.maps, instances: self.instances, needs: self.needs }
    }

    /// What computing one element of each step would cost, from values in memory.
    fn costs(&self, stored: &HashSet<Position>) -> Vec<u32> {
        let listing = self.listing;
        let mut costs: Vec<u32> = Vec::with_capacity(listing.len());
        for at in listing.positions() {
            let (op, len) = (&listing[at].op, listing[at].shape.len());
            // An operand that comes twice, as in `x * x`, is computed once.
            let args = listing.args(at).chunk_by(|a, b| a == b).map(|same| &same[0]);
            let args = args.filter(|&&arg| listing[arg].shape.len() > 1);
            let cost_of = |&arg| if stored.contains(&arg) { LOAD } else { costs[arg as usize] };
            let operands = args.map(cost_of).fold(0, |sum, cost| COSTLY.min(sum + cost));
            let cost = match *op {
                Op::Literal(..) => 0,
                Op::Reduce { length, .. } if self.unrolls(at) => length * (operands + 1),
                // A source that is costly, and shifted or repeated, will most likely be stored.
                Op::View(_) if 2 * len > listing[listing.args(at)[0]].shape.len() => {
                    if worth_storing(operands, 2.0, len.max(LANES_PER_COPY)) {
                        LOAD
                    } else {
                        operands
                    }
                }
                Op::View(_) => operands,
                _ if self.is_movable(at) || op.is_identity() => operands + op.weight(),
                _ => LOAD,
            };
            costs.push(cost.min(COSTLY));
        }
        costs
    }

    /// Under fast math, the derivative of a minimum compares it with a stored operand.
    fn compared_operand(&self, at: Position) -> Option<Position> {
        let operand = self.listing.compared_operand(at)?;
        let step = &self.listing[operand];
        let may_differ = step.dtype.is_float() && step.op.class() != Class::Leaf;
        (self.options.fast_math && may_differ).then_some(operand)
    }

    fn unrolls(&self, at: Position) -> bool {
        self.options.fuse && self.axes.unrolls(at) && self.compared_operand(at).is_none()
    }

    /// Whether the step can be computed under another map than the identity.
    fn is_movable(&self, at: Position) -> bool {
        match self.listing[at].op.class() {
            Class::Arithmetic | Class::Movement => self.options.fuse,
            Class::Reduction => self.unrolls(at),
            _ => false,
        }
    }

    /// The maps under which the step is computed, and whether it is stored.
    fn decide(&mut self, at: Position, mut requests: Requests) -> (Recipes, bool) {
        let (step, need) = (&self.listing[at], self.needs[at as usize]);
        let (len, class) = (step.shape.len(), step.op.class());
        let whole = self.maps.identity(len);
        if class == Class::Leaf {
            return (Recipes::new(), false);
        }
        if class == Class::Identity {
            if need != Need::Lanes && !requests.contains(&whole) {
                requests.push(whole);
            }
            return (requests.iter().map(|&map| (map, Recipe::Same)).collect(), false);
        }
        if self.is_movable(at) && need != Need::Settled {
            // A view computes nothing, so its source decides.
            let is_costly = !matches!(step.op, Op::View(_)) && self.is_costly(at, &requests);
            let is_stored = need == Need::Memory || is_costly;
            self.has_costly |= is_costly && len >= LANES_PER_COPY;
            if !is_stored
                && let Some(recipes) = self.recipes(at, &requests)
                && !self.lose_a_fault(at, &recipes)
            {
                return (recipes, false);
            }
            let columns = self.columns(at);
            if columns.len() > 1
                && let Some(recipes) = self.recipes(at, &columns)
            {
                return (recipes, true);
            }
        }
        if step.op == Op::Gather && need != Need::Settled {
            // It splits only if every lane still runs, so that no fault is lost.
            let columns = self.columns(at);
            if need == Need::Memory || columns.iter().all(|column| requests.contains(column)) {
                return (columns.iter().map(|&map| (map, Recipe::Same)).collect(), true);
            }
        }
        if let Some(count) = reduced_columns(self.listing, at)
            && self.compared_operand(at).is_none()
        {
            return (self.column_reductions(at, count), true);
        }
        let recipe = match step.op {
            Op::Pad(_) => self.whole_from_parts(at, whole).unwrap_or(Recipe::Placed),
            Op::Scatter(Some(Combine::Add)) => {
                let index = self.listing.args(at)[1];
                let is_wide = self.listing[index].shape.len() >= MIN_SCATTERED_BY_COLUMNS;
                if is_wide { Recipe::Chain(self.columns(index).to_vec()) } else { Recipe::Same }
            }
            Op::Reduce { .. } if !self.unrolls(at) => Recipe::Same,
            _ => self.recipe(at, whole).expect("the identity composes with any map"),
        };
        ([(whole, recipe)].into(), true)
    }

    /// Placing pieces takes a kernel for each length, and copies the views of a stencil row by row.
    /// So one kernel makes a pad that is small, or is nearly all one piece with cheap edges.
    fn whole_from_parts(&mut self, at: Position, whole: MapId) -> Option<Recipe> {
        let (len, pieces) = (self.listing[at].shape.len(), self.listing.args(at));
        let len_of = |&piece: &Position| self.listing[piece].shape.len();
        let is_most = |piece: &Position| 8 * len_of(piece) >= 7 * len;
        let is_edge = |&piece: &Position| self.costs[piece as usize] <= LOAD;
        let pays = match len {
            ..=LANES_PER_COPY => pieces.iter().any(|piece| len_of(piece) != len_of(&pieces[0])),
            _ => pieces.iter().any(is_most) && pieces.iter().all(|it| is_most(it) || is_edge(it)),
        };
        (pays && self.options.fuse && !self.is_pinned[at as usize])
            .then(|| self.recipe(at, whole))?
    }

    /// Whether computing the step once for each request would cost more than storing it.
    fn is_costly(&self, at: Position, requests: &[MapId]) -> bool {
        let (len, cost) = (self.listing[at].shape.len(), self.costs[at as usize]);
        // However few its lanes, each copy must be planned and compiled.
        let least = LANES_PER_COPY.min(len / self.axes.column_count(at));
        let lanes: usize = requests.iter().map(|&map| self.maps[map].lanes().max(least)).sum();
        requests.len() > self.axes.most_copies(at)
            || worth_storing(cost, lanes as f32 / len as f32, len.max(LANES_PER_COPY))
    }

    /// Whether the recipes leave out a piece of a pad that may fault or print.
    fn lose_a_fault(&self, at: Position, recipes: &Recipes) -> bool {
        let pieces = self.listing.args(at).iter().filter(|&&piece| self.may_fault[piece as usize]);
        let is_read = |&piece: &Position| {
            recipes.iter().any(|(_, recipe)| {
                matches!(recipe, Recipe::Parts(parts) if parts.iter().any(|it| it.piece == piece))
            })
        };
        matches!(self.listing[at].op, Op::Pad(_))
            && !pieces.into_iter().all(is_read)
            && !pad::is_row_gather(self.listing, at)
    }

    fn columns(&mut self, at: Position) -> Requests {
        self.axes.columns(at).into_iter().map(|map| self.maps.id(map)).collect()
    }

    fn recipes(&mut self, at: Position, maps: &[MapId]) -> Option<Recipes> {
        if let Op::Reduce { length, .. } = self.listing[at].op
            && maps.len() * length as usize > MAX_COLUMNS
        {
            return None;
        }
        maps.iter().map(|&map| Some((map, self.recipe(at, map)?))).collect()
    }

    fn recipe(&mut self, at: Position, map: MapId) -> Option<Recipe> {
        let (listing, maps) = (self.listing, &mut self.maps);
        Some(match listing[at].op {
            Op::View(ref layout) => {
                let view = IndexMap::of_view(layout, listing[at].shape.dims());
                Recipe::Through(compose(&maps[map], &view).map(|map| maps.request(map))?)
            }
            Op::Pad(_) => Recipe::Parts(pad::parts(listing, at, map, maps)?),
            Op::Reduce { length, inner, .. } => {
                let first = compose(&maps[map], &first_terms(listing, at))?;
                let term = |number: u32| {
                    let offset = first.offset + i64::from(number) * i64::from(inner);
                    maps.request(IndexMap { offset, ..first.clone() })
                };
                Recipe::Terms((0..length).map(term).collect())
            }
            _ => Recipe::Same,
        })
    }

    fn column_reductions(&mut self, at: Position, count: usize) -> Recipes {
        let listing = self.listing;
        let mut column = |of: Position, number: usize| {
            let rows = MapAxis::new((listing[of].shape.len() / count) as i64, count as i64);
            self.maps.id(IndexMap::new(number as i64, [rows]))
        };
        let reduction = |number| {
            (column(at, number), Recipe::Column(column(listing.args(at)[0], number), count as u32))
        };
        (0..count).map(reduction).collect()
    }

    fn request_operands(&mut self, at: Position, map: MapId, recipe: &Recipe) {
        let listing = self.listing;
        let (step, args) = (&listing[at], listing.args(at));
        if let Some(operand) = self.compared_operand(at) {
            self.need(operand, Need::Settled);
        }
        match recipe {
            Recipe::Through(map) | Recipe::Column(map, _) => self.request(args[0], *map),
            Recipe::Terms(maps) => maps.iter().for_each(|&map| self.request(args[0], map)),
            Recipe::Parts(parts) => {
                parts.iter().for_each(|part| self.request(part.piece, part.map))
            }
            Recipe::Placed => args.iter().for_each(|&piece| self.request_whole(piece)),
            Recipe::Chain(columns) => {
                self.need(args[0], Need::Memory);
                for &arg in &args[1..] {
                    columns.iter().for_each(|&column| self.request(arg, column));
                }
            }
            Recipe::Same if step.op == Op::Gather => {
                self.need(args[0], Need::Memory);
                args[1..].iter().for_each(|&arg| self.request(arg, map));
            }
            Recipe::Same if matches!(step.op.class(), Class::Arithmetic | Class::Identity) => {
                let (need, len) = (self.needs[at as usize], step.shape.len());
                // An identity shares its operand's memory, which serves for the whole of it.
                let is_shared = step.op.is_identity() && listing[args[0]].shape.len() == len;
                if is_shared && need != Need::Lanes && map == self.maps.identity(len) {
                    return self.need(args[0], need);
                }
                args.iter().for_each(|&arg| self.request(arg, map));
            }
            Recipe::Same => {
                for (index, &arg) in args.iter().enumerate() {
                    match step.op.operand_role(index) {
                        Role::Lane | Role::Local => self.request_whole(arg),
                        Role::Table | Role::Target => self.need(arg, Need::Memory),
                    }
                }
            }
        }
    }

    fn need(&mut self, at: Position, need: Need) {
        self.needs[at as usize] = need.max(self.needs[at as usize]);
    }

    fn request_whole(&mut self, at: Position) {
        let whole = self.maps.identity(self.listing[at].shape.len());
        self.request(at, whole);
    }

    /// A step of one element serves every map as it is, so it is simply marked as needed.
    fn request(&mut self, at: Position, map: MapId) {
        if self.listing[at].op.class() != Class::Leaf {
            let map = if self.listing[at].shape.len() == 1 { self.maps.identity(1) } else { map };
            let requests = &mut self.requests[at as usize];
            if requests.last() != Some(&map) {
                requests.push(map);
            }
        }
    }
}
