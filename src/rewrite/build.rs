//! Writes the listing that `reindex` has decided on.
//!
//! A load is written just before its first user, so that it stays near that user in a kernel.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Rewritten;
use super::compose::{Overlap, overlap};
use super::maps::{MapId, Maps};
use super::pad::{self, Part};
use super::reindex::{Instance, Need, Recipe, Reindexed};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::index_map::{IndexMap, MapAxis};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Op, Role, Shape, Source};
use crate::headroom;
use crate::math::order::short_reduction;
use crate::op::{Binary, Combine};

/// A step, its operands, and its entries in the tables here and in a plan, while those double.
const BYTES_PER_STEP: usize = 256;
/// The most values of one `Put`, so that a kernel can be cut between them.
const MAX_PUT_VALUES: usize = 16;
/// Packing a load's elements takes a launch, which pays only for so many lanes and repeats.
const MIN_PACKED_LANES: usize = 1 << 16;
const MIN_PACKED_REPEATS: usize = 16;

struct Builder<'a> {
    old: &'a Listing,
    new: Listing,
    origins: Vec<Option<Position>>,
    maps: Maps,
    /// The new step that has all the elements of each old one.
    wholes: Vec<Option<Position>>,
    /// The new step for an old one under any other map.
    mapped: HashMap<(Position, MapId), Position>,
    /// The columns of each step that is stored in columns.
    columns: HashMap<Position, Vec<(MapId, Position)>>,
    insides: HashMap<MapId, Position>,
    shapes: HashMap<usize, Shape>,
}

pub fn build(old: &Listing, Reindexed { maps, instances, needs }: Reindexed) -> Result<Rewritten> {
    let steps = |instance: &Instance| match &instance.recipe {
        Recipe::Terms(terms) => 2 * terms.len(),
        Recipe::Parts(parts) => 1 + 3 * parts.len(),
        _ => 1,
    };
    headroom::check(old.len() + instances.iter().map(steps).sum::<usize>(), BYTES_PER_STEP)?;
    let mut builder = Builder {
        old,
        new: Listing::default(),
        origins: Vec::new(),
        maps,
        wholes: vec![None; old.len()],
        mapped: HashMap::new(),
        columns: HashMap::new(),
        insides: HashMap::new(),
        shapes: HashMap::new(),
    };
    for of_one_step in instances.chunk_by(|a, b| a.at == b.at).rev() {
        of_one_step.iter().rev().for_each(|instance| builder.instance(instance));
        // Columns are put together at once, so that no kernel holds them longer than it must.
        if needs[of_one_step[0].at as usize] != Need::Lanes {
            builder.whole(of_one_step[0].at);
        }
    }
    builder.new.outputs = old.outputs.iter().map(|&at| builder.output(at)).collect();
    Ok(Rewritten { listing: builder.new, origins: builder.origins.into() })
}

impl Builder<'_> {
    /// A step that has no origin.
    fn push(&mut self, op: Op, dtype: DType, lanes: usize, args: &[Position]) -> Position {
        let shape = self.shapes.entry(lanes).or_insert_with(|| match lanes {
            1 => Shape::SCALAR,
            _ => Shape::new(&[lanes]).expect("some array has so many elements"),
        });
        self.origins.push(None);
        self.new.push(op, dtype, Role::Lane, shape.clone(), args.iter().copied())
    }

    /// A step in the place of the old one at `at`, with its type and shape.
    fn push_as(&mut self, at: Position, op: Op, args: &[Position]) -> Position {
        let step = &self.old[at];
        self.origins.push(Some(at));
        self.new.push(op, step.dtype, step.role, step.shape.clone(), args.iter().copied())
    }

    fn constant(&mut self, value: Scalar) -> Position {
        self.push(Op::Literal(value.bits, Source::Constant), value.dtype, 1, &[])
    }

    /// The value with `lanes` elements, where it may have had one.
    fn spread(&mut self, value: Position, lanes: usize) -> Position {
        let step = &self.new[value];
        if step.shape.len() == lanes {
            value
        } else {
            self.push(Op::Copy, step.dtype, lanes, &[value])
        }
    }

    fn instance(&mut self, &Instance { at, map, ref recipe, is_stored }: &Instance) {
        let old = self.old;
        let (step, args, lanes) = (&old[at], old.args(at), self.maps[map].lanes());
        let is_whole = map == self.maps.identity(step.shape.len());
        let value = match *recipe {
            Recipe::Same if step.op.is_identity() && !is_whole => self.value(args[0], map),
            Recipe::Same if is_whole => {
                let args: SmallVec<[_; 4]> = args.iter().map(|&arg| self.whole(arg)).collect();
                self.push_as(at, step.op.clone(), &args)
            }
            Recipe::Same => {
                let operand = |(index, &arg)| match step.op.operand_role(index) {
                    Role::Table => self.whole(arg),
                    _ => self.value(arg, map),
                };
                let args: SmallVec<[_; 4]> = args.iter().enumerate().map(operand).collect();
                self.push(step.op.clone(), step.dtype, lanes, &args)
            }
            Recipe::Through(map) => self.value(args[0], map),
            Recipe::Terms(ref terms) => self.short_reduction(at, terms, lanes),
            Recipe::Column(column, count) => {
                let Op::Reduce { combine, length, inner } = step.op else {
                    unreachable!("only a reduction has this recipe")
                };
                let terms = self.value(args[0], column);
                let terms = self.spread(terms, self.maps[column].lanes());
                let op = Op::Reduce { combine, length, inner: inner / count };
                self.push(op, step.dtype, lanes, &[terms])
            }
            Recipe::Parts(ref parts) => self.choose_among(at, parts, lanes),
            Recipe::Chain(ref columns) => {
                let target = self.whole(args[0]);
                columns.iter().fold(target, |target, &column| self.scatter(at, target, column))
            }
            Recipe::Placed => {
                let pieces = pad::places(old, at).map(|(piece, place)| (place, self.whole(piece)));
                let pieces = pieces.collect();
                self.assemble(at, pieces, pad::is_covered(old, at))
            }
        };
        if is_whole {
            self.wholes[at as usize] = Some(self.adopt(at, value));
        } else {
            self.mapped.insert((at, map), value);
            if is_stored {
                self.columns.entry(at).or_default().push((map, value));
            }
        }
    }

    /// Makes `value` the whole of the old step, and gives it that origin unless it has another.
    fn adopt(&mut self, at: Position, value: Position) -> Position {
        let value = self.spread(value, self.old[at].shape.len());
        if !matches!(self.new[value].op.class(), Class::Identity | Class::Leaf) {
            self.origins[value as usize].get_or_insert(at);
        }
        value
    }

    fn output(&mut self, at: Position) -> Position {
        let mut value = self.whole(at);
        if self.origins[value as usize] != Some(at) {
            value = self.push_as(at, Op::Copy, &[value]);
            self.wholes[at as usize] = Some(value);
        }
        value
    }

    fn whole(&mut self, at: Position) -> Position {
        if let Some(whole) = self.wholes[at as usize] {
            return whole;
        }
        let whole = match self.columns.get(&at) {
            Some(columns) => {
                let columns = columns.iter().map(|&(map, value)| (self.maps[map].clone(), value));
                let whole = self.assemble(at, columns.collect(), true);
                self.adopt(at, whole)
            }
            None => self.push_as(at, self.old[at].op.clone(), &[]),
        };
        *self.wholes[at as usize].insert(whole)
    }

    /// The old step's elements under the map, or one element that serves for them all.
    fn value(&mut self, at: Position, map: MapId) -> Position {
        let step = &self.old[at];
        if step.shape.len() == 1 || map == self.maps.identity(step.shape.len()) {
            return self.whole(at);
        }
        if let Some(&value) = self.mapped.get(&(at, map)) {
            return value;
        }
        let mut wanted = self.maps[map].clone();
        let value = match step.op {
            Op::Literal(..) => self.push(step.op.clone(), step.dtype, 1, &[]),
            Op::Iota if wanted.lanes() == 1 => {
                self.push(Op::Literal(wanted.offset as u64, Source::Scalar), DType::U32, 1, &[])
            }
            Op::Iota => {
                wanted.axes.iter_mut().for_each(|axis| (axis.start, axis.count) = (0, axis.size));
                self.push(Op::Index(Arc::new(wanted.clone())), DType::U32, wanted.lanes(), &[])
            }
            _ => match self.within_column(at, &wanted) {
                Some((column, within)) => self.load(column, within),
                None => {
                    let whole = self.whole(at);
                    self.load(whole, wanted)
                }
            },
        };
        self.mapped.insert((at, map), value);
        value
    }

    /// The column of a stored step in which all of a map's elements lie, and where they lie in it.
    fn within_column(&self, at: Position, map: &IndexMap) -> Option<(Position, IndexMap)> {
        self.columns.get(&at)?.iter().find_map(|&(column, value)| {
            match overlap(map, &self.maps[column])? {
                Overlap::Everywhere(within) => Some((value, within)),
                Overlap::Nowhere | Overlap::Partly(_) => None,
            }
        })
    }

    fn load(&mut self, mut source: Position, mut map: IndexMap) -> Position {
        let (dtype, lanes) = (self.new[source].dtype, map.lanes());
        if self.new[source].shape.len() == 1 {
            return source;
        }
        // A stencil's padded view is the array itself, shifted. Read so, it need not be copied row by
        // row. The lanes outside then get neighbours instead of zeros, and the pad's mask drops them.
        if let Some(shift) = map.shift().filter(|_| map.axes.len() > 1) {
            let (size, len) = (lanes as i64, self.new[source].shape.len() as i64);
            if (shift, size) == (0, len) {
                return source;
            }
            let (start, end) = (0.max(-shift), size.min(len - shift));
            map = IndexMap::new(shift, [MapAxis { size, stride: 1, start, count: end - start }]);
        }
        // Elements that lie apart and are read over and over, as in `p[None, :, 0]`, are first
        // copied side by side.
        let distinct =
            IndexMap::new(map.offset, map.axes.iter().copied().filter(|it| it.stride != 0));
        let is_spaced = map.axes.last().is_some_and(|inner| inner.stride.abs() > 1);
        if is_spaced
            && !map.is_padded()
            && lanes >= MIN_PACKED_LANES.max(MIN_PACKED_REPEATS * distinct.lanes())
        {
            let mut place = 1;
            for axis in map.axes.iter_mut().rev().filter(|axis| axis.stride != 0) {
                (axis.stride, place) = (place, place * axis.size);
            }
            source = self.push(Op::Load(Arc::new(distinct)), dtype, place as usize, &[source]);
            map = IndexMap::new(0, map.axes);
        }
        self.push(Op::Load(Arc::new(map)), dtype, lanes, &[source])
    }

    /// Scatters one column of the old scatter's lanes.
    fn scatter(&mut self, at: Position, target: Position, column: MapId) -> Position {
        let (step, lanes) = (&self.old[at], &self.old.args(at)[1..]);
        let mut args: SmallVec<[_; 4]> = lanes.iter().map(|&arg| self.value(arg, column)).collect();
        args[0] = self.spread(args[0], self.maps[column].lanes());
        args.insert(0, target);
        self.push(step.op.clone(), step.dtype, step.shape.len(), &args)
    }

    /// Joins the terms in the order that `math::order` defines.
    fn short_reduction(&mut self, at: Position, terms: &[MapId], lanes: usize) -> Position {
        let (step, operand) = (&self.old[at], self.old.args(at)[0]);
        let Op::Reduce { combine, .. } = step.op else { unreachable!("a reduction") };
        let (identity, op): (Scalar, Binary) = short_reduction(combine, step.dtype);
        // Only in a sum of floats does the identity change the first term: 0 + -0 is +0.
        let mut total =
            (combine == Combine::Add && step.dtype.is_float()).then(|| self.constant(identity));
        for &term in terms {
            let term = self.value(operand, term);
            total = Some(total.map_or(term, |total| {
                self.push(Op::Binary(op), step.dtype, lanes, &[total, term])
            }));
        }
        total.expect("a reduction has terms")
    }

    /// Each lane's element of a pad.
    fn choose_among(&mut self, at: Position, parts: &[Part], lanes: usize) -> Position {
        let dtype = self.old[at].dtype;
        let mut values: SmallVec<[_; 4]> =
            parts.iter().map(|part| (self.value(part.piece, part.map), part.inside)).collect();
        values.retain(|it| self.new[it.0].op != Op::Literal(0, Source::Constant));
        let has_gaps = values.len() < parts.len() || !pad::is_covered(self.old, at);
        let mut chosen = None;
        for (value, inside) in values {
            // The first part may serve the lanes outside it too: if later parts replace them all,
            // or if it is a load that gives them zero.
            let serves_all = |&inside: &MapId| {
                let is_alike = |load: &IndexMap| load.sides() == self.maps[inside];
                !has_gaps || matches!(&self.new[value].op, Op::Load(load) if is_alike(load))
            };
            chosen = Some(match inside.filter(|inside| chosen.is_some() || !serves_all(inside)) {
                None => value,
                Some(inside) => {
                    let others = chosen.unwrap_or_else(|| self.constant(Scalar::zero(dtype)));
                    let mask = self.inside(inside);
                    self.push(Op::Select, dtype, lanes, &[mask, value, others])
                }
            });
        }
        chosen.unwrap_or_else(|| self.constant(Scalar::zero(dtype)))
    }

    /// The mask of a box, made from one for each padded axis. Those repeat, or seldom change, so a
    /// kernel has them almost for nothing.
    fn inside(&mut self, map: MapId) -> Position {
        if let Some(&mask) = self.insides.get(&map) {
            return mask;
        }
        let (whole, lanes) = (self.maps[map].clone(), self.maps[map].lanes());
        let first = whole.axes.iter().position(MapAxis::is_padded).unwrap_or(0);
        let [outer, inner] = [true, false].map(|keeps_first| {
            let axes = whole.axes.iter().enumerate().map(|(number, &axis)| {
                if (number == first) == keeps_first { axis } else { MapAxis::new(axis.size, 0) }
            });
            IndexMap::new(0, axes)
        });
        let mask = if inner.is_padded() {
            let masks = [outer, inner].map(|side| {
                let side = self.maps.id(side);
                self.inside(side)
            });
            self.push(Op::Binary(Binary::And), DType::Bool, lanes, &masks)
        } else {
            self.push(Op::Inside(Arc::new(whole)), DType::Bool, lanes, &[])
        };
        self.insides.insert(map, mask);
        mask
    }

    /// An array of the old step's length in memory, with each value in its place.
    fn assemble(
        &mut self,
        at: Position,
        mut pieces: Vec<(IndexMap, Position)>,
        is_covered: bool,
    ) -> Position {
        let (dtype, len) = (self.old[at].dtype, self.old[at].shape.len());
        let source = if is_covered { Source::Undefined } else { Source::Constant };
        let mut array = self.push(Op::Literal(0, source), dtype, len, &[]);
        // Pieces with as many lanes share a kernel.
        pieces.sort_by_key(|piece| piece.0.lanes());
        let alike = pieces.chunk_by(|a, b| a.0.lanes() == b.0.lanes());
        for some in alike.flat_map(|alike| alike.chunks(MAX_PUT_VALUES)) {
            let (places, values): (Vec<IndexMap>, Vec<Position>) = some.iter().cloned().unzip();
            array =
                self.push(Op::Put(Arc::new(places)), dtype, len, &[&[array], &values[..]].concat());
        }
        array
    }
}
