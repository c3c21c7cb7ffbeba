//! Searches a tree of triangles.
//!
//! One ray meets eight boxes or triangles at a time. Where it goes next cannot be predicted, so no
//! branch depends on that: a batch of rays advances in rounds, in which all that are at a node take
//! a step, and then all that are at a leaf. The steps of a round overlap, as do their cache misses.

mod eight;

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use super::isa::{CACHE_LINE, Isa, prefetch};
use crate::kernel::rays::{MAX_DEPTH, NO_FACE, ROWS, Ray, Real, WIDTH};
use eight::{Eight, Row};

const BATCH: usize = 64;
/// A row that ends the search, what can be pending in a tree, and room to write one more row.
const STACK: usize = WIDTH + (WIDTH - 1) * MAX_DEPTH + 2 * WIDTH;

type Record = [Row; ROWS];
type Each<T> = [T; BATCH];

/// A block of lanes. All slices but the tree have one length.
pub struct Search<'a> {
    pub tree: &'a [u32],
    pub any: bool,
    pub axes: &'a [u32],
    pub rays: [&'a [f32]; 8],
    pub faces: &'a mut [u32],
}

pub fn search(isa: Isa, search: Search<'_>) {
    #[cfg(target_arch = "x86_64")]
    if isa.level() != super::isa::Level::Baseline {
        return isa.run(
            #[inline(always)]
            || in_batches::<eight::avx2::Vector>(search),
        );
    }
    let _ = isa;
    in_batches::<eight::Portable>(search);
}

/// The children that a ray has yet to visit, the nearest on top.
struct Stack {
    distances: [MaybeUninit<u32>; STACK],
    links: [MaybeUninit<u32>; STACK],
}

/// Some of a batch's rays.
struct List {
    rays: [u8; BATCH],
    len: usize,
}

impl List {
    const EMPTY: Self = Self { rays: [0; BATCH], len: 0 };

    #[inline(always)]
    fn push_if(&mut self, wanted: bool, ray: usize) {
        self.rays[self.len % BATCH] = ray as u8;
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.rays[..self.len].iter().map(|&ray| usize::from(ray) % BATCH)
    }
}

#[repr(align(64))]
struct Batch {
    /// Its `t_max` falls to that of the best hit.
    ray: Ray<Each<f32>>,
    /// For each of the ray's axes: a `Slab`, the mesh's axis, and the rows of a node's planes.
    scale: [Each<f32>; 3],
    near: [Each<f32>; 3],
    far: [Each<f32>; 3],
    axis: [Each<u32>; 3],
    near_row: [Each<u32>; 3],
    far_row: [Each<u32>; 3],
    /// The range, as the slabs measure it.
    start: Each<f32>,
    end: Each<f32>,
    face: Each<u32>,
    record: Each<u32>,
    /// From `WIDTH` to `STACK - WIDTH`. The stack is initialised below it.
    top: Each<u32>,
}

#[inline(always)]
fn in_batches<V: Eight>(Search { tree, any, axes, rays, faces }: Search<'_>) {
    let records: &[Record] = tree.as_chunks::<WIDTH>().0.as_chunks().0;
    // SAFETY: a batch holds only numbers, and a stack may hold anything.
    let (mut batch, mut stacks): (Batch, Box<Each<Stack>>) =
        unsafe { (std::mem::zeroed(), Box::new_uninit().assume_init()) };
    for (faces, first) in faces.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
        let lanes = first..first + faces.len();
        batch.enter(&axes[lanes.clone()], rays.map(|part| &part[lanes.clone()]));
        let (mut at_nodes, mut at_leaves) = (List::EMPTY, List::EMPTY);
        for (ray, &axis) in axes[lanes].iter().enumerate() {
            at_nodes.push_if(axis < 3, ray);
            let Stack { distances, links } = &mut stacks[ray % BATCH];
            [distances, links].iter_mut().for_each(|it| it[..WIDTH].fill(MaybeUninit::new(0)));
        }
        for _ in records {
            // SAFETY: a ray starts at record 0, which exists, and `advance` lists no other that
            // does not.
            let record = |batch: &Batch, ray: usize| unsafe {
                records.get_unchecked(batch.record[ray] as usize)
            };
            for ray in at_nodes.iter() {
                batch.open::<V>(ray, record(&batch, ray), &mut stacks[ray]);
            }
            for ray in at_leaves.iter() {
                batch.test::<V>(ray, record(&batch, ray), any);
            }
            let mut next = [List::EMPTY; 2];
            for list in [&at_nodes, &at_leaves] {
                for ray in list.iter() {
                    batch.advance::<V>(ray, records, &stacks[ray], &mut next);
                }
            }
            [at_nodes, at_leaves] = next;
            if at_nodes.len + at_leaves.len == 0 {
                break;
            }
        }
        faces.copy_from_slice(&batch.face[..faces.len()]);
    }
}

impl Batch {
    #[inline(always)]
    fn ray<T>(&self, i: usize, convert: impl Fn(f32) -> T) -> Ray<T> {
        let Ray { origin: [x, y, z], slopes: [slope_x, slope_y], speed, t_min, t_max } = &self.ray;
        Ray {
            origin: [convert(x[i]), convert(y[i]), convert(z[i])],
            slopes: [convert(slope_x[i]), convert(slope_y[i])],
            speed: convert(speed[i]),
            t_min: convert(t_min[i]),
            t_max: convert(t_max[i]),
        }
    }

    #[inline(always)]
    fn enter(&mut self, axes: &[u32], given: [&[f32]; 8]) {
        let Ray { origin: [x, y, z], slopes: [slope_x, slope_y], speed, t_min, t_max } =
            &mut self.ray;
        for (own, given) in [x, y, z, slope_x, slope_y, speed, t_min, t_max].into_iter().zip(given)
        {
            own[..given.len()].copy_from_slice(given);
        }
        self.axis[2][..axes.len()].copy_from_slice(axes);
        for i in 0..BATCH {
            let (ray, main) = (self.ray(i, |x| x), self.axis[2][i].min(2));
            for turned in 0..3 {
                let (slab, axis) = (ray.slab(turned), main + 1 + turned as u32);
                let axis = if axis < 3 { axis } else { axis - 3 };
                let (near, far) = if slab.scale < 0.0 { (4, 1) } else { (1, 4) };
                (self.scale[turned][i], self.axis[turned][i]) = (slab.scale, axis);
                (self.near[turned][i], self.near_row[turned][i]) = (slab.near, near + axis);
                (self.far[turned][i], self.far_row[turned][i]) = (slab.far, far + axis);
            }
            (self.start[i], self.end[i]) =
                (ray.t_min * ray.speed.abs(), ray.t_max * ray.speed.abs());
            (self.face[i], self.record[i], self.top[i]) = (NO_FACE, 0, WIDTH as u32);
        }
    }

    /// Stacks the children whose boxes the ray meets.
    #[inline(always)]
    fn open<V: Eight>(&mut self, ray: usize, node: &Record, stack: &mut Stack) {
        let (mut near, mut far) = (V::splat(self.start[ray]), V::splat(self.end[ray]));
        for axis in 0..3 {
            // SAFETY: `enter` gave rows from 1 to 6.
            let (entry, exit) = unsafe {
                let (near, far) = (self.near_row[axis][ray], self.far_row[axis][ray]);
                (node.get_unchecked(near as usize), node.get_unchecked(far as usize))
            };
            let scale = V::splat(self.scale[axis][ray]);
            near = near.greatest(V::load(entry).mul_sub(scale, V::splat(self.near[axis][ray])));
            far = far.least(V::load(exit).mul_sub(scale, V::splat(self.far[axis][ray])));
        }
        let (met, top) = (near.at_most(far), self.top[ray]);
        let (distances, links) = near.sorted(met, &node[0]);
        // SAFETY: there is room for a row above the top.
        unsafe {
            stack.distances.as_mut_ptr().add(top as usize).cast::<Row>().write(distances);
            stack.links.as_mut_ptr().add(top as usize).cast::<Row>().write(links);
        }
        self.top[ray] = (top + V::bits(met).count_ones()).min((STACK - WIDTH) as u32);
    }

    #[inline(always)]
    fn test<V: Eight>(&mut self, ray: usize, leaf: &Record, any: bool) {
        let mut corners = [[V::splat(0.0); 3]; 3];
        for (corner, coordinates) in corners.iter_mut().enumerate() {
            for (axis, coordinate) in self.axis.iter().zip(coordinates) {
                // SAFETY: `enter` gave axes below 3.
                *coordinate =
                    V::load(unsafe { leaf.get_unchecked(1 + 3 * corner + axis[ray] as usize) });
            }
        }
        let (t, is_hit) = self.ray(ray, V::splat).hit(corners);
        if any {
            // The ray goes on only until a hit, so nothing is overwritten.
            let is_found = V::bits(is_hit) != 0;
            self.face[ray] = select_unpredictable(is_found, 0, NO_FACE);
            self.top[ray] = select_unpredictable(is_found, WIDTH as u32, self.top[ray]);
            return;
        }
        let t = V::choose(is_hit, t, V::splat(f32::INFINITY));
        let nearest = t.spread_least();
        let face = leaf[0][V::bits(t.at_most(nearest)).trailing_zeros() as usize % WIDTH];
        let (t, best, holder) = (nearest.first(), self.ray.t_max[ray], self.face[ray]);
        self.face[ray] =
            select_unpredictable((t < best) | (t <= best) & (face < holder), face, holder);
        self.ray.t_max[ray] = t.least(best);
        self.end[ray] = t.least(best) * self.ray.speed[ray].abs();
    }

    /// Takes the nearest child that begins before the best hit, and lists the ray for it.
    #[inline(always)]
    fn advance<V: Eight>(
        &mut self,
        ray: usize,
        records: &[Record],
        stack: &Stack,
        [at_nodes, at_leaves]: &mut [List; 2],
    ) {
        let (end, mut top) = (V::splat(self.end[ray].greatest(0.0)), self.top[ray] as usize);
        // SAFETY: the stack is initialised below its top. Its first row is 0, so that ends the loop,
        // and the link that it gives ends the ray.
        let link = unsafe {
            loop {
                top -= WIDTH;
                let distances = V::load(&*stack.distances.as_ptr().add(top).cast());
                if let Some(place) = V::bits(distances.at_most(end)).checked_ilog2() {
                    top += place as usize;
                    break stack.links.get_unchecked(top).assume_init();
                }
            }
        };
        let record = link as usize / 2;
        (self.top[ray], self.record[ray]) = (top as u32, record as u32);
        let goes_on = record.wrapping_sub(1) < records.len() - 1;
        at_nodes.push_if(goes_on & (link & 1 == 0), ray);
        at_leaves.push_if(goes_on & (link & 1 == 1), ray);
        let bytes = records.as_ptr().wrapping_add(record).cast::<u8>();
        (0..size_of::<Record>())
            .step_by(CACHE_LINE)
            .for_each(|at| prefetch(bytes.wrapping_add(at)));
    }
}
