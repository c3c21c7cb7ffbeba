//! A row of a tree's record in a vector: for any processor, and for one with AVX2.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use crate::kernel::rays::{Real, WIDTH};

pub type Row = [u32; WIDTH];

pub trait Eight: Real {
    fn splat(value: f32) -> Self;
    fn load(row: &Row) -> Self;
    /// `self * scale - shift`, rounded once or twice.
    fn mul_sub(self, scale: Self, shift: Self) -> Self;
    fn bits(mask: Self::Mask) -> u32;
    /// The least of the eight, in each.
    fn spread_least(self) -> Self;
    fn first(self) -> f32;
    /// The chosen distances and their links, the farthest first, and then anything. A distance may
    /// come back a little less, or as 0 if it was negative.
    fn sorted(self, chosen: Self::Mask, links: &Row) -> (Row, Row);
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
fn pairs<T: Copy, R>(a: [T; WIDTH], b: [T; WIDTH], op: impl Fn(T, T) -> R) -> [R; WIDTH] {
    from_fn(|i| op(a[i], b[i]))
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
        Self(from_fn(|i| f32::choose(mask.0[i] != 0, if_true.0[i], if_false.0[i])))
    }
}

impl Eight for Portable {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn load(row: &Row) -> Self {
        Self(bytemuck::cast(*row))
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
    fn spread_least(self) -> Self {
        Self::splat(self.0.into_iter().fold(f32::INFINITY, f32::least))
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
        (entries.map(|entry| entry.0), entries.map(|entry| entry.1))
    }
}

#[cfg(target_arch = "x86_64")]
pub mod avx2 {
    use std::arch::x86_64::*;

    use super::*;

    /// Only code that `Isa::run` runs with AVX2 or more may use it.
    #[derive(Clone, Copy)]
    pub struct Vector(__m256);

    macro_rules! avx2 {
        ($code:expr) => {
            // SAFETY: see `Vector`.
            unsafe { $code }
        };
    }

    operators! { Vector, a, b;
        Add add avx2!(_mm256_add_ps(a, b));
        Sub sub avx2!(_mm256_sub_ps(a, b));
        Mul mul avx2!(_mm256_mul_ps(a, b));
        Div div avx2!(_mm256_div_ps(a, b));
        BitAnd bitand avx2!(_mm256_and_ps(a, b));
        BitOr bitor avx2!(_mm256_or_ps(a, b));
    }

    impl Real for Vector {
        type Mask = Self;

        #[inline(always)]
        fn constant(self, value: f32) -> Self {
            Self::splat(value)
        }

        #[inline(always)]
        fn least(self, other: Self) -> Self {
            Self(avx2!(_mm256_min_ps(self.0, other.0)))
        }

        #[inline(always)]
        fn greatest(self, other: Self) -> Self {
            Self(avx2!(_mm256_max_ps(self.0, other.0)))
        }

        #[inline(always)]
        fn at_most(self, other: Self) -> Self {
            Self(avx2!(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)))
        }

        #[inline(always)]
        fn differs(self, other: Self) -> Self {
            Self(avx2!(_mm256_cmp_ps::<_CMP_NEQ_UQ>(self.0, other.0)))
        }

        #[inline(always)]
        fn choose(mask: Self, if_true: Self, if_false: Self) -> Self {
            Self(avx2!(_mm256_blendv_ps(if_false.0, if_true.0, mask.0)))
        }
    }

    /// A stage of a bitonic sort: of each two keys whose places differ by `FLIP`, the greater comes
    /// first. `LATER` marks the later places.
    #[inline(always)]
    fn exchange<const FLIP: i32, const LATER: i32>(keys: __m256i) -> __m256i {
        let partners = [0, 1, 2, 3, 4, 5, 6, 7].map(|place: i32| place ^ FLIP);
        let others = avx2!(_mm256_permutevar8x32_epi32(keys, bytemuck::cast(partners)));
        avx2!(_mm256_blend_epi32::<LATER>(
            _mm256_max_epi32(keys, others),
            _mm256_min_epi32(keys, others)
        ))
    }

    impl Eight for Vector {
        #[inline(always)]
        fn splat(value: f32) -> Self {
            Self(avx2!(_mm256_set1_ps(value)))
        }

        #[inline(always)]
        fn load(row: &Row) -> Self {
            Self(bytemuck::cast(*row))
        }

        #[inline(always)]
        fn mul_sub(self, scale: Self, shift: Self) -> Self {
            Self(avx2!(_mm256_fmsub_ps(self.0, scale.0, shift.0)))
        }

        #[inline(always)]
        fn bits(mask: Self) -> u32 {
            avx2!(_mm256_movemask_ps(mask.0)) as u32
        }

        #[inline(always)]
        fn spread_least(self) -> Self {
            let x = self.least(Self(avx2!(_mm256_permute2f128_ps::<1>(self.0, self.0))));
            let x = x.least(Self(avx2!(_mm256_permute_ps::<0b01_00_11_10>(x.0))));
            x.least(Self(avx2!(_mm256_permute_ps::<0b10_11_00_01>(x.0))))
        }

        #[inline(always)]
        fn first(self) -> f32 {
            avx2!(_mm256_cvtss_f32(self.0))
        }

        /// A key is a distance with its place in its last three bits, or negative if not chosen.
        #[inline(always)]
        fn sorted(self, chosen: Self, links: &Row) -> (Row, Row) {
            let distance = Self::load(&[!7; WIDTH]);
            let keys = self.greatest(Self::splat(0.0)) & distance;
            let keys = Self::choose(chosen, keys, distance) | Self::load(&[0, 1, 2, 3, 4, 5, 6, 7]);
            let keys = exchange::<1, 0xaa>(bytemuck::cast(keys.0));
            let keys = exchange::<1, 0xaa>(exchange::<3, 0xcc>(keys));
            let keys = exchange::<1, 0xaa>(exchange::<2, 0xcc>(exchange::<7, 0xf0>(keys)));
            let links = avx2!(_mm256_permutevar8x32_epi32(bytemuck::cast(*links), keys));
            (bytemuck::cast((Self(bytemuck::cast(keys)) & distance).0), bytemuck::cast(links))
        }
    }
}
