//! Searches a tree of triangles.
//!
//! A lane remembers, for each node on its way, only which children it has yet to visit, and tests
//! their boxes again when it comes back. That keeps its stack to a few words, and visits children
//! in order.

use spirv::{GlslStd450Op as Glsl, StorageClass};

use super::arguments::Number;
use super::place::Place;
use super::ray_query::{Query, is_leaf};
use super::value::Val;
use crate::dtype::DType;
use crate::ir::rays::{MAX_DEPTH, NO_FACE, Precision, RECORD, Ray, Real, Slab, WIDTH};

const ROW: u32 = WIDTH as u32;
const ALL_CHILDREN: u32 = (1 << WIDTH) - 1;

impl Real for Val<'_> {
    type Mask = Self;

    fn constant(self, value: f32) -> Self {
        self.number(value.into())
    }

    fn margin(self) -> Self {
        self.number(Precision::of(self.dtype).margin)
    }

    fn max_coordinate(self) -> Self {
        self.number(Precision::of(self.dtype).max_coordinate)
    }

    fn least(self, other: Self) -> Self {
        other.lt(self).select(other, self)
    }

    fn greatest(self, other: Self) -> Self {
        self.lt(other).select(other, self)
    }

    fn at_most(self, other: Self) -> Self {
        self.le(other)
    }

    fn differs(self, other: Self) -> Self {
        self.ne(other)
    }

    fn choose(mask: Self, if_true: Self, if_false: Self) -> Self {
        mask.select(if_true, if_false)
    }

    fn magnitude(self) -> Self {
        self.glsl(Glsl::FAbs, &[])
    }
}

struct Search<'m> {
    binding: u32,
    any: bool,
    /// The mesh's axes that serve as the ray's x, y and z.
    axes: [Val<'m>; 3],
    ray: Ray<Val<'m>>,
    face: Place<'m>,
    /// The t of the best hit, or else the end of the range.
    best: Place<'m>,
}

/// The face that the ray hits in the tree at `binding`, whose `structure` may have a binding too.
/// Under fast math that holds the triangles.
pub fn search<'m>(
    (binding, structure): (u32, Option<u32>),
    fast_math: bool,
    any: bool,
    axis: Val<'m>,
    ray: Ray<Val<'m>>,
) -> Val<'m> {
    let module = axis.module;
    let after = |axis: Val<'m>| axis.lt(2).select(axis + 1, 0);
    let (face, best) = (module.uint(NO_FACE).variable(), ray.t_max.variable());
    let search =
        Search { binding, any, axes: [after(axis), after(after(axis)), axis], ray, face, best };
    let records = module.number(Number::Length(binding)) / RECORD as u32;
    module.when(axis.lt(3) & records.ne(0), || {
        let Some(structure) = structure else { return search.walk(records) };
        let query = Query::new(structure, axis, &ray);
        module.switch(query.is_possible, 2, |case| match case {
            0 => search.walk(records),
            _ if fast_math => face.store(query.face(binding, any)),
            _ => query.run(|record| {
                let holder = face.load();
                module.when(is_leaf(binding, record), || search.triangles(record));
                let is_new = face.load().ne(holder);
                [best.load(), is_new, if any { !is_new } else { module.constant(true) }]
            }),
        });
    });
    face.load()
}

impl<'m> Search<'m> {
    fn walk(&self, records: Val<'m>) {
        let module = records.module;
        let slabs = [0, 1, 2].map(|axis| self.ray.slab(axis));
        let stacks =
            [(); 2].map(|()| module.array(StorageClass::Function, DType::U32, MAX_DEPTH as u32));
        let [depth, node, pending] =
            [0, 0, ALL_CHILDREN].map(|first| module.uint(first).variable());
        // Each trip takes a child, or leaves a node for good.
        let trips = (records * 2).variable();
        module.repeat(|exit| {
            exit.unless(pending.load().ne(0) & trips.load().ne(0));
            trips.update(|trips| trips - 1);
            let start = node.load() * RECORD as u32;
            let (met, nearest) = self.boxes(start, &slabs, pending.load());
            pending.store(met & !(module.uint(1) << nearest));
            let link = met.ne(0).select(self.number(start + nearest), 0);
            let (child, is_leaf) = (link >> 1, (link & 1).ne(0));
            let exists = child.ne(0) & child.lt(records);
            module.when(exists & is_leaf, || self.triangles(child));
            module.when(exists & !is_leaf & depth.load().lt(MAX_DEPTH as u32), || {
                for (stack, own) in stacks.iter().zip([node, pending]) {
                    stack.at(depth.load()).store(own.load());
                }
                depth.update(|depth| depth + pending.load().ne(0).bits());
                node.store(child);
                pending.store(module.uint(ALL_CHILDREN));
            });
            module.when(pending.load().eq(0) & depth.load().ne(0), || {
                depth.update(|depth| depth - 1);
                for (stack, own) in stacks.iter().zip([node, pending]) {
                    own.store(stack.at(depth.load()).load());
                }
            });
            if self.any {
                pending.update(|pending| self.face.load().eq(NO_FACE).select(pending, 0));
            }
        });
    }

    fn word(&self, index: Val<'m>) -> Val<'m> {
        index.module.input(self.binding, Precision::of(self.float()).word, index).load()
    }

    /// A link or a face.
    fn number(&self, index: Val<'m>) -> Val<'m> {
        self.word(index).resize(DType::U32)
    }

    fn float(&self) -> DType {
        self.ray.speed.dtype
    }

    /// Of a node's `pending` children, those whose boxes the ray meets, and the nearest of them.
    fn boxes(
        &self,
        start: Val<'m>,
        slabs: &[Slab<Val<'m>>; 3],
        pending: Val<'m>,
    ) -> (Val<'m>, Val<'m>) {
        let (module, pace) = (start.module, self.ray.speed.magnitude());
        let mut near = [self.ray.t_min * pace; WIDTH];
        let mut far = [self.best.load() * pace; WIDTH];
        for (slab, &axis) in slabs.iter().zip(&self.axes) {
            let falls = slab.scale.lt(0);
            let distances = |is_greater: Val<'m>, shift: Val<'m>| {
                let row = start + (is_greater.select(module.uint(4), 1) + axis) * ROW;
                let halves =
                    [row, row + 4].map(|at| module.load_four(self.binding, self.float(), at));
                halves.into_iter().flatten().map(move |plane| plane * slab.scale - shift)
            };
            for (near, entry) in near.iter_mut().zip(distances(falls, slab.near)) {
                *near = near.glsl(Glsl::FMax, &[entry]);
            }
            for (far, exit) in far.iter_mut().zip(distances(!falls, slab.far)) {
                *far = far.glsl(Glsl::FMin, &[exit]);
            }
        }
        let (mut met, mut nearest) = (module.uint(0), module.uint(0));
        let mut least = pace.number(f64::INFINITY);
        for (child, (near, far)) in (0..ROW).zip(near.into_iter().zip(far)) {
            let bit = near.le(far).select(pending & (1 << child), 0);
            let is_nearer = bit.ne(0) & near.le(least);
            met = met | bit;
            nearest = is_nearer.select(module.uint(child), nearest);
            least = is_nearer.select(near, least);
        }
        (met, nearest)
    }

    fn triangles(&self, leaf: Val<'m>) {
        let (module, start) = (leaf.module, leaf * RECORD as u32);
        let (place, last) = (start.variable(), self.number(start + (ROW - 1)));
        module.repeat(|exit| {
            let at = place.load();
            let corners = [1, 4, 7].map(|row: u32| {
                self.axes.map(|axis| self.word(at + (axis + row) * ROW).bitcast(self.float()))
            });
            let (face, best, holder) = (self.number(at), self.best.load(), self.face.load());
            let (t, is_hit) = Ray { t_max: best, ..self.ray }.hit(corners);
            let wins = is_hit & (t.lt(best) | face.lt(holder));
            self.best.store(wins.select(t, best));
            self.face.store(wins.select(face, holder));
            place.store(at + 1);
            exit.unless(face.ne(last) & (at - start).lt(ROW - 1));
        });
    }
}
