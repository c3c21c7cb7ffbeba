//! What `Intersect` computes: the layout of a tree of triangles, and the tests of a ray against it.
//!
//! A tree is words, in records of ten rows of eight. Record 0 is a node. The words are u32 for rays
//! of f32, and u64 for rays of f64.
//!
//! | Row | In a node, for each child | In a leaf, for each triangle |
//! |---|---|---|
//! | 0 | Twice its record's number, plus 1 for a leaf; 0 if there is none | Its face |
//! | 1 to 9 | The least x, y and z, the greatest, and [`SPARE`] | x, y and z of each corner |
//!
//! A leaf's faces ascend, and the last repeats to fill the row. Exported arrays hold trees, so this
//! layout is part of their format, and a tree may be any words at all: a search must stay in the
//! buffer, and end after as many visits as there are records.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use crate::dtype::DType;

pub const WIDTH: usize = 8;
pub const ROWS: usize = 10;
pub const RECORD: usize = ROWS * WIDTH;
/// The most nodes on the way to a leaf.
pub const MAX_DEPTH: usize = 16;
pub const NO_FACE: u32 = u32::MAX;
/// No coordinate has these bits, so they tell a node from a leaf.
pub const SPARE: u32 = u32::MAX;

/// With no coordinate above this, nothing in either test overflows.
pub const MAX_COORDINATE: f32 = (1_u64 << 60) as f32;
/// The two tests together err by less than this part of the largest coordinate of the triangle plus
/// that of the ray's origin. Boxes grow by the first share and rays by the second, so no box hides
/// a triangle that would be hit, and no result depends on the tree.
pub const MARGIN: f32 = 1.0 / (1 << 19) as f32;

/// What the tests depend on of their type of float.
pub struct Precision {
    /// The type of the tree.
    pub word: DType,
    pub max_coordinate: f64,
    pub margin: f64,
    /// The least and the greatest normal float.
    pub range: [f64; 2],
}

pub const SINGLE: Precision = Precision {
    word: DType::U32,
    max_coordinate: MAX_COORDINATE as f64,
    margin: MARGIN as f64,
    range: [f32::MIN_POSITIVE as f64, f32::MAX as f64],
};

pub const DOUBLE: Precision = Precision {
    word: DType::U64,
    // 2^500.
    max_coordinate: f64::from_bits((1023 + 500) << 52),
    margin: 1.0 / (1_u64 << 48) as f64,
    range: [f64::MIN_POSITIVE, f64::MAX],
};

impl Precision {
    pub fn of(float: DType) -> Self {
        if float == DType::F64 { DOUBLE } else { SINGLE }
    }
}

/// A ray whose axes are turned round so that it runs mostly along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ray<T> {
    pub origin: [T; 3],
    /// x and y of the direction, over its z.
    pub slopes: [T; 2],
    /// z of the direction.
    pub speed: T,
    pub t_min: T,
    pub t_max: T,
}

impl<T: Copy> Ray<T> {
    pub fn from_list([x, y, z, slope_x, slope_y, speed, t_min, t_max]: [T; 8]) -> Self {
        Self { origin: [x, y, z], slopes: [slope_x, slope_y], speed, t_min, t_max }
    }

    pub fn list(&self) -> [T; 8] {
        let Self { origin: [x, y, z], slopes: [slope_x, slope_y], speed, t_min, t_max } = *self;
        [x, y, z, slope_x, slope_y, speed, t_min, t_max]
    }
}

/// Floats that round after each operation. A NaN operand may give either one as least or greatest.
pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask>;

    fn constant(self, value: f32) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self::Mask;
    fn differs(self, other: Self) -> Self::Mask;
    fn choose(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// As in [`Precision`]. A type that may be f64 has its own version of this and the next.
    #[inline(always)]
    fn margin(self) -> Self {
        self.constant(MARGIN)
    }

    #[inline(always)]
    fn max_coordinate(self) -> Self {
        self.constant(MAX_COORDINATE)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.greatest(self.constant(0.0) - self)
    }
}

/// Where a ray meets a triangle's plane. It means nothing if `area` is 0.
pub struct Crossing<T> {
    pub t: T,
    pub u: T,
    pub v: T,
    /// Twice the triangle's area, as the ray sees it.
    pub area: T,
    /// The share of each corner in that.
    shares: [T; 3],
    /// The corners' x and y, and their z from the origin.
    pub seen: [[T; 3]; 3],
}

#[inline(always)]
fn extremes<T: Real>([a, b, c]: [T; 3]) -> (T, T) {
    (a.least(b).least(c), a.greatest(b).greatest(c))
}

impl<T: Real> Crossing<T> {
    /// Whether the shares have one sign. A hit needs that, and it takes no division.
    #[inline(always)]
    pub fn is_inside(&self) -> T::Mask {
        let (zero, (lowest, highest)) = (self.t.constant(0.0), extremes(self.shares));
        zero.at_most(lowest) | highest.at_most(zero)
    }
}

impl<T: Real> Ray<T> {
    /// A corner as it is seen along the ray, which passes through x = y = 0.
    #[inline(always)]
    fn see(&self, [x, y, z]: [T; 3]) -> [T; 3] {
        let z = z - self.origin[2];
        [x - self.origin[0] - self.slopes[0] * z, y - self.origin[1] - self.slopes[1] * z, z]
    }

    /// Woop, Benthin and Wald's test. Two faces see a shared corner at one place, and compute the
    /// same share for a shared edge but for its sign, so no ray passes between them.
    #[inline(always)]
    pub fn cross(&self, corners: [[T; 3]; 3]) -> Crossing<T> {
        let seen @ [a, b, c] = [self.see(corners[0]), self.see(corners[1]), self.see(corners[2])];
        let shares =
            [b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]];
        let area = shares[0] + shares[1] + shares[2];
        let (u, v) = (shares[1] / area, shares[2] / area);
        let t = (a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2])) / self.speed;
        Crossing { t, u, v, area, shares, seen }
    }

    /// t, and whether the triangle is hit within the range.
    #[inline(always)]
    pub fn hit(&self, corners: [[T; 3]; 3]) -> (T, T::Mask) {
        let crossing @ Crossing { t, area, seen: [a, b, c], .. } = self.cross(corners);
        let zero = t.constant(0.0);
        let is_inside = crossing.is_inside() & area.differs(zero);
        // Seen edge on, shares round to 0 all along the triangle's line, and not only within it.
        let (left, right) = extremes([a[0], b[0], c[0]]);
        let (bottom, top) = extremes([a[1], b[1], c[1]]);
        let is_near = left.greatest(bottom).at_most(zero) & zero.at_most(right.least(top));
        (t, is_inside & is_near & self.t_min.at_most(t) & t.at_most(self.t_max))
    }

    /// 1 if z rises along the ray, and -1 if it falls.
    #[inline(always)]
    pub fn sense(&self) -> T {
        let number = |value| self.speed.constant(value);
        T::choose(self.speed.at_most(number(0.0)), number(-1.0), number(1.0))
    }

    /// For the test of boxes, along one of the ray's axes.
    #[inline(always)]
    pub fn slab(&self, axis: usize) -> Slab<T> {
        let ([x, y, z], speed) = (self.origin, self.speed);
        let mut scale = self.sense();
        if axis < 2 {
            let (slope, flattest) =
                (self.slopes[axis], speed.constant(1.0) / speed.max_coordinate());
            scale = scale / T::choose(slope.magnitude().at_most(flattest), flattest, slope);
        }
        let reach = x.magnitude().greatest(y.magnitude()).greatest(z.magnitude());
        let margin = reach * speed.margin() * scale.magnitude();
        let start = self.origin[axis] * scale;
        Slab { scale, near: start + margin, far: start - margin }
    }
}

/// A ray enters a box's extent along an axis at `plane * scale - near`, and leaves at
/// `plane * scale - far`. Those are distances along z: t times the magnitude of the speed.
#[derive(Clone, Copy)]
pub struct Slab<T> {
    /// Negative if the ray meets the greater plane first.
    pub scale: T,
    pub near: T,
    pub far: T,
}
