//! What a search needs of vectors, and those that serve on any processor.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use bytemuck::Pod;

use crate::ir::rays::{Real, WIDTH};

pub type Row = [u32; WIDTH];

/// Floats that are loaded and stored as their bits.
pub trait Vector: Real {
    const LANES: usize;

    fn splat(value: f32) -> Self;
    /// The first `LANES` of the words.
    fn load<T: Pod>(words: &[T]) -> Self;
    fn store<T: Pod>(self, words: &mut [T]);
    /// `self * scale - shift`, rounded once or twice.
    fn mul_sub(self, scale: Self, shift: Self) -> Self;
    fn bits(mask: Self::Mask) -> u32;
    /// For each lane, the row's word at the place that the lane's last three bits give.
    fn pick(self, row: &Row) -> Self;
}

/// A row of a record.
pub trait Eight: Vector {
    /// The least of the eight, in each.
    fn spread_least(self) -> Self;
    fn first(self) -> f32;
    /// The chosen distances and their links, the farthest first, and then anything. A distance may
    /// come back a little less, or as 0 if it was negative.
    fn sorted(self, chosen: Self::Mask, links: &Row) -> (Row, Row);
}

/// The first `N` words, as floats.
#[inline(always)]
pub fn read<const N: usize, T: Pod>(words: &[T]) -> &[f32; N] {
    bytemuck::cast_slice(words).first_chunk().expect("there is a vector of words")
}

#[inline(always)]
pub fn write<const N: usize, T: Pod>(words: &mut [T]) -> &mut [f32; N] {
    bytemuck::cast_slice_mut(words).first_chunk_mut().expect("there is room for a vector")
}

macro_rules! operators {
    ($type:ty, $a:ident, $b:ident; $($name:ident $method:ident $result:expr;)*) => {$(
        impl $name for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($result)
            }
        }
    )*};
}
pub(super) use operators;

impl Real for f32 {
    type Mask = bool;

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greatest(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn differs(self, other: Self) -> bool {
        self != other
    }

    #[inline(always)]
    fn choose(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
}

#[derive(Clone, Copy)]
pub struct Portable<T = f32>([T; WIDTH]);

#[inline(always)]
fn each<R>(lane: impl Fn(usize) -> R) -> [R; WIDTH] {
    [lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)]
}

#[inline(always)]
fn pairs<T: Copy, R>(a: [T; WIDTH], b: [T; WIDTH], op: impl Fn(T, T) -> R) -> [R; WIDTH] {
    each(|i| op(a[i], b[i]))
}

operators! { Portable, a, b;
    Add add pairs(a, b, f32::add);
    Sub sub pairs(a, b, f32::sub);
    Mul mul pairs(a, b, f32::mul);
    Div div pairs(a, b, f32::div);
}

operators! { Portable<i32>, a, b;
    BitAnd bitand pairs(a, b, i32::bitand);
    BitOr bitor pairs(a, b, i32::bitor);
}

impl Real for Portable {
    /// -1 for true, as vector units have it.
    type Mask = Portable<i32>;

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        Self(pairs(self.0, other.0, f32::least))
    }

    #[inline(always)]
    fn greatest(self, other: Self) -> Self {
        Self(pairs(self.0, other.0, f32::greatest))
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self::Mask {
        Portable(pairs(self.0, other.0, |a, b| -i32::from(a <= b)))
    }

    #[inline(always)]
    fn differs(self, other: Self) -> Self::Mask {
        Portable(pairs(self.0, other.0, |a, b| -i32::from(a != b)))
    }

    #[inline(always)]
    fn choose(mask: Self::Mask, if_true: Self, if_false: Self) -> Self {
        Self(each(|i| f32::choose(mask.0[i] != 0, if_true.0[i], if_false.0[i])))
    }
}

impl Vector for Portable {
    const LANES: usize = WIDTH;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn load<T: Pod>(words: &[T]) -> Self {
        Self(*read(words))
    }

    #[inline(always)]
    fn store<T: Pod>(self, words: &mut [T]) {
        *write(words) = self.0;
    }

    #[inline(always)]
    fn mul_sub(self, scale: Self, shift: Self) -> Self {
        self * scale - shift
    }

    #[inline(always)]
    fn bits(mask: Self::Mask) -> u32 {
        (0..WIDTH).fold(0, |bits, i| bits | mask.0[i] as u32 & 1 << i)
    }

    #[inline(always)]
    fn pick(self, row: &Row) -> Self {
        Self(each(|i| f32::from_bits(row[self.0[i].to_bits() as usize % WIDTH])))
    }
}

impl Eight for Portable {
    #[inline(always)]
    fn spread_least(self) -> Self {
        Self::splat((0..WIDTH).fold(f32::INFINITY, |least, i| least.least(self.0[i])))
    }

    #[inline(always)]
    fn first(self) -> f32 {
        self.0[0]
    }

    #[inline(always)]
    fn sorted(self, chosen: Self::Mask, links: &Row) -> (Row, Row) {
        let (mut entries, mut count) = ([(0, 0); WIDTH], 0);
        for (i, &link) in links.iter().enumerate() {
            entries[count % WIDTH] = (self.0[i].greatest(0.0).to_bits(), link);
            count += usize::from(chosen.0[i] != 0);
        }
        entries[..count].sort_unstable_by_key(|entry| !entry.0);
        (each(|i| entries[i].0), each(|i| entries[i].1))
    }
}
