//! Ray queries. The device's structure holds a box for each leaf of a tree, and the shader still
//! tests the triangles, so the hits are those of a search without it.
//!
//! The device cannot widen a ray by the margin that its origin calls for. So the boxes grow
//! instead, by enough for origins up to a *reach*, and a ray from beyond takes the other search.
//!
//! Under fast math the structure holds the triangles themselves, and the device tests them.

use spirv::{Capability, Op, RayFlags, RayQueryIntersection, StorageClass, Word};

use super::arguments::{Number, Source};
use super::module::Module;
use super::value::Val;
use crate::dtype::DType;
use crate::ir::rays::{MARGIN, MAX_COORDINATE, NO_FACE, RECORD, Ray, Real, SPARE, WIDTH};

/// A structure's memory starts with its u64 address and its f32 reach.
pub const HEADER_BYTES: u64 = 16;
const REACH_WORD: u32 = 2;
pub const BOX_BYTES: u64 = 24;
pub const CORNER_BYTES: u64 = 12;
/// Twice our own, which leaves room for the device's rounding.
const WIDE_MARGIN: f32 = 2.0 * MARGIN;
/// The part of a leaf's size by which boxes grow for the sake of distant origins.
const GROWTH: f32 = 1.0 / 32.0;

pub fn is_leaf(binding: u32, record: Val<'_>) -> Val<'_> {
    let last = record * RECORD as u32 + (RECORD as u32 - 1);
    record.module.element(binding, DType::U32, last).load().ne(SPARE)
}

/// The coordinates of the triangle whose face is the word `at`, and the bits of the largest magnitude.
fn triangle(at: Val<'_>) -> ([Val<'_>; 9], Val<'_>) {
    let word = |row: usize| at.module.element(0, DType::U32, at + (WIDTH * row) as u32).load();
    let coordinates: [_; 9] = std::array::from_fn(|row| word(row + 1).bitcast(DType::F32));
    // As integers, magnitudes keep their order and NaN is the greatest.
    let size = coordinates.map(|x| x.bits() & 0x7fff_ffff).into_iter().reduce(Real::greatest);
    (coordinates, size.expect("a triangle has corners"))
}

/// The least and the greatest coordinates of a record's triangles, and the largest magnitude, which
/// is 0 if there are none.
fn extent(record: Val<'_>) -> ([Val<'_>; 3], [Val<'_>; 3], Val<'_>) {
    let (module, start) = (record.module, record * RECORD as u32);
    let is_leaf = is_leaf(0, record);
    let (zero, most) = (module.constant(0.0_f32), module.constant(MAX_COORDINATE));
    let [low, high] = [most, zero - most].map(|first| [(); 3].map(|()| first.variable()));
    let largest = zero.variable();
    module.count(start, start + WIDTH as u32, 1, |at| {
        let (coordinates, size) = triangle(at);
        module.when(is_leaf & size.ne(0) & size.le(most.bits()), || {
            largest.update(|largest| largest.greatest(size.bitcast(DType::F32)));
            for (row, x) in coordinates.into_iter().enumerate() {
                low[row % 3].update(|low| low.least(x));
                high[row % 3].update(|high| high.greatest(x));
            }
        });
    });
    (low.map(|it| it.load()), high.map(|it| it.load()), largest.load())
}

/// Writes a box to binding 1 for each record of the tree in binding 0, and the reach to the header
/// in binding 2. The last leaf stands for the size of all, which affects only the speed.
pub fn emit_boxes(module: &Module) {
    let (record, records) = (module.invocation(), module.number(Number::Length(0)) / RECORD as u32);
    module.when(record.lt(records), || {
        let (low, high, largest) = extent(records - 1);
        let size = (0..3).fold(largest.constant(0.0), |size, i| size.greatest(high[i] - low[i]));
        let reach = (size * size.constant(GROWTH / WIDE_MARGIN)).greatest(largest);
        let reach = reach.least(reach.constant(MAX_COORDINATE));
        module.when(record.eq(0), || {
            module.element(2, DType::F32, module.uint(REACH_WORD)).store(reach);
        });

        // Lavapipe loses boxes if any is inactive. So a node gets a point, beside some leaf.
        let is_own = is_leaf(0, record);
        let (low, high, largest) = extent(is_own.select(record, records - 1 - record));
        let margin = (largest + reach) * reach.constant(WIDE_MARGIN);
        for axis in 0..3 {
            let least = largest.ne(0).select(low[axis] - margin, 0);
            let greatest = (is_own & largest.ne(0)).select(high[axis] + margin, least);
            for (place, plane) in [(axis, least), (3 + axis, greatest)] {
                module.element(1, DType::F32, record * 6 + place as u32).store(plane);
            }
        }
    });
}

/// Writes three corners to binding 1 for each of the `WIDTH` places in each record of the tree in
/// binding 0, and the reach to the header in binding 2. A place with no triangle of its own gets a
/// point, which no ray hits, beside some leaf.
pub fn emit_triangles(module: &Module) {
    let (place, records) = (module.invocation(), module.number(Number::Length(0)) / RECORD as u32);
    let (record, column) = (place / WIDTH as u32, place & (WIDTH as u32 - 1));
    module.when(record.lt(records), || {
        let most = module.constant(MAX_COORDINATE);
        module.when(place.eq(0), || {
            module.element(2, DType::F32, module.uint(REACH_WORD)).store(most)
        });
        let is_own = is_leaf(0, record);
        let at = is_own.select(record, records - 1 - record) * RECORD as u32 + column;
        let face = |at| module.element(0, DType::U32, at).load();
        let is_first = column.eq(0) | face(at).ne(face(at - column.min(1)));
        let (coordinates, size) = triangle(at);
        for (row, x) in coordinates.into_iter().enumerate() {
            let x =
                size.le(most.bits()).select((is_own & is_first).select(x, coordinates[row % 3]), 0);
            let offset = (place.wide() * 9 + row as u32) * 4;
            module.at(module.argument(Source::Address(1)) + offset, DType::F32).store(x);
        }
    });
}

/// A ray as the device takes it: its t is the distance along the ray's z.
pub struct Query<'m> {
    binding: u32,
    origin: [Val<'m>; 3],
    direction: [Val<'m>; 3],
    pace: Val<'m>,
    range: [Val<'m>; 2],
    pub is_possible: Val<'m>,
}

impl<'m> Query<'m> {
    /// `binding` holds the structure's memory, and `axis` serves the ray as z.
    pub fn new(binding: u32, axis: Val<'m>, ray: &Ray<Val<'m>>) -> Self {
        let (module, pace, sense) = (axis.module, ray.speed.magnitude(), ray.sense());
        let turned_back = |[x, y, z]: [Val<'m>; 3]| {
            [[z, y, x], [x, z, y], [y, x, z]]
                .map(|[if_x, if_y, if_z]| axis.eq(0).select(if_x, axis.eq(1).select(if_y, if_z)))
        };
        let range @ [start, end] = [ray.t_min, ray.t_max].map(|t| distance(t, pace));
        let reach = module.element(binding, DType::F32, module.uint(REACH_WORD)).load();
        let is_near = ray.origin.map(|x| x.magnitude().le(reach));
        let is_steep = ray.slopes.map(|slope| slope.magnitude().le(2));
        let is_forward = start.constant(0.0).le(start) & start.le(end);
        Self {
            binding,
            origin: turned_back(ray.origin),
            direction: turned_back([ray.slopes[0] * sense, ray.slopes[1] * sense, sense]),
            pace,
            range,
            is_possible: is_near.into_iter().chain(is_steep).fold(is_forward, |all, it| all & it),
        }
    }

    /// Gives the query's variable.
    fn start(&self, flags: RayFlags) -> Word {
        let module = self.pace.module;
        module.require(Capability::RayQueryKHR);
        let query =
            module.variable(StorageClass::Function, module.declare(Op::TypeRayQueryKHR, &[]));
        let address = module.element(self.binding, DType::U64, module.uint(0)).load();
        let kind = module.declare(Op::TypeAccelerationStructureKHR, &[]);
        let structure =
            module.instruction(Op::ConvertUToAccelerationStructureKHR, kind, &[address.id]);
        let triple = module.declare(Op::TypeVector, &[module.type_of(DType::F32), 3]);
        let [origin, direction] = [self.origin, self.direction]
            .map(|xyz| module.instruction(Op::CompositeConstruct, triple, &xyz.map(|x| x.id)));
        let ([start, end], flags, mask) =
            (self.range.map(|t| t.id), module.word(flags.bits()), module.word(0xff));
        module.effect(
            Op::RayQueryInitializeKHR,
            &[query, structure, flags, mask, origin, start, direction, end],
        );
        query
    }

    /// The face that the device finds in a structure of the triangles of the tree at `binding`.
    pub fn face(&self, binding: u32, any: bool) -> Val<'m> {
        let module = self.pace.module;
        let first = if any { RayFlags::TERMINATE_ON_FIRST_HIT_KHR } else { RayFlags::NONE_KHR };
        let (query, face) =
            (self.start(RayFlags::OPAQUE_KHR | first), module.uint(NO_FACE).variable());
        module.repeat(|exit| {
            exit.unless(module.value(Op::RayQueryProceedKHR, DType::Bool, &[query]))
        });
        let committed = module.word(RayQueryIntersection::RayQueryCommittedIntersectionKHR as Word);
        let ask = |op| module.value(op, DType::U32, &[query, committed]);
        module.when(ask(Op::RayQueryGetIntersectionTypeKHR).ne(0), || {
            let place = ask(Op::RayQueryGetIntersectionPrimitiveIndexKHR);
            let at = place / WIDTH as u32 * RECORD as u32 + (place & (WIDTH as u32 - 1));
            face.store(module.element(binding, DType::U32, at).load());
        });
        face.load()
    }

    /// Calls `visit` with each record whose box the ray meets before its best hit. That gives the t
    /// of the best hit, whether it is a new one, and whether to go on.
    pub fn run(&self, visit: impl FnOnce(Val<'m>) -> [Val<'m>; 3]) {
        let (module, query) = (self.pace.module, self.start(RayFlags::NONE_KHR));
        module.repeat(|exit| {
            exit.unless(module.value(Op::RayQueryProceedKHR, DType::Bool, &[query]));
            let candidate =
                module.word(RayQueryIntersection::RayQueryCandidateIntersectionKHR as Word);
            let primitive = Op::RayQueryGetIntersectionPrimitiveIndexKHR;
            let [t, is_new, goes_on] =
                visit(module.value(primitive, DType::U32, &[query, candidate]));
            exit.unless(goes_on);
            module.when(is_new, || {
                module.effect(
                    Op::RayQueryGenerateIntersectionKHR,
                    &[query, distance(t, self.pace).id],
                );
            });
        });
    }
}

/// Finite, or NaN.
fn distance<'m>(t: Val<'m>, pace: Val<'m>) -> Val<'m> {
    (t * pace).least(t.constant(f32::MAX))
}
