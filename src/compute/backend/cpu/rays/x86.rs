//! Vectors for AVX2 and AVX-512. Only code that `Isa::run` runs with that set may use one.

use std::arch::x86_64::*;
use std::mem::transmute_copy;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use bytemuck::Pod;

use super::vector::{Eight, Row, Vector, operators, read, write};
use crate::ir::rays::{Real, WIDTH};

const PLACES: Row = [0, 1, 2, 3, 4, 5, 6, 7];

#[derive(Clone, Copy)]
pub struct Avx2(__m256);

#[derive(Clone, Copy)]
pub struct Avx512(__m512);

macro_rules! run {
    ($code:expr) => {
        // SAFETY: see the module.
        unsafe { $code }
    };
}

/// All that the two sets do alike, from the names of their instructions.
macro_rules! vector {
    (
        $type:ident, $lanes:literal, $mask:ty;
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $min:ident $max:ident $fused:ident
    ) => {
        operators! { $type, a, b;
            Add add run!($add(a, b));
            Sub sub run!($sub(a, b));
            Mul mul run!($mul(a, b));
            Div div run!($div(a, b));
        }

        impl Real for $type {
            type Mask = $mask;

            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                Self::splat(value)
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                Self(run!($min(self.0, other.0)))
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                Self(run!($max(self.0, other.0)))
            }

            #[inline(always)]
            fn at_most(self, other: Self) -> $mask {
                self.compare::<_CMP_LE_OQ>(other)
            }

            #[inline(always)]
            fn differs(self, other: Self) -> $mask {
                self.compare::<_CMP_NEQ_UQ>(other)
            }

            #[inline(always)]
            fn choose(mask: $mask, if_true: Self, if_false: Self) -> Self {
                if_false.blend(mask, if_true)
            }
        }

        impl Vector for $type {
            const LANES: usize = $lanes;

            #[inline(always)]
            fn splat(value: f32) -> Self {
                Self(run!($splat(value)))
            }

            #[inline(always)]
            fn load<T: Pod>(words: &[T]) -> Self {
                Self(run!(transmute_copy::<[f32; $lanes], _>(read(words))))
            }

            #[inline(always)]
            fn store<T: Pod>(self, words: &mut [T]) {
                *write(words) = run!(transmute_copy::<_, [f32; $lanes]>(&self.0));
            }

            #[inline(always)]
            fn mul_sub(self, scale: Self, shift: Self) -> Self {
                Self(run!($fused(self.0, scale.0, shift.0)))
            }

            #[inline(always)]
            fn bits(mask: $mask) -> u32 {
                mask.into()
            }

            #[inline(always)]
            fn pick(self, row: &Row) -> Self {
                self.permute(bytemuck::cast(*row))
            }
        }
    };
}

vector! { Avx2, 8, Avx2;
    _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_min_ps
    _mm256_max_ps _mm256_fmsub_ps
}

vector! { Avx512, 16, __mmask16;
    _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_min_ps
    _mm512_max_ps _mm512_fmsub_ps
}

impl Avx512 {
    #[inline(always)]
    fn permute(self, row: __m256) -> Self {
        Self(run!(_mm512_permutexvar_ps(_mm512_castps_si512(self.0), _mm512_broadcast_f32x8(row))))
    }

    #[inline(always)]
    fn compare<const HOW: i32>(self, other: Self) -> __mmask16 {
        run!(_mm512_cmp_ps_mask::<HOW>(self.0, other.0))
    }

    #[inline(always)]
    fn blend(self, mask: __mmask16, other: Self) -> Self {
        Self(run!(_mm512_mask_blend_ps(mask, self.0, other.0)))
    }
}

impl Avx2 {
    #[inline(always)]
    fn permute(self, row: __m256) -> Self {
        Self(run!(_mm256_permutevar8x32_ps(row, _mm256_castps_si256(self.0))))
    }

    #[inline(always)]
    fn compare<const HOW: i32>(self, other: Self) -> Self {
        Self(run!(_mm256_cmp_ps::<HOW>(self.0, other.0)))
    }

    #[inline(always)]
    fn blend(self, mask: Self, other: Self) -> Self {
        Self(run!(_mm256_blendv_ps(self.0, other.0, mask.0)))
    }
}

operators! { Avx2, a, b;
    BitAnd bitand run!(_mm256_and_ps(a, b));
    BitOr bitor run!(_mm256_or_ps(a, b));
}

impl From<Avx2> for u32 {
    #[inline(always)]
    fn from(mask: Avx2) -> Self {
        run!(_mm256_movemask_ps(mask.0)) as Self
    }
}

/// A stage of a bitonic sort: of each two keys whose places differ by `FLIP`, the greater comes
/// first. `LATER` marks the later places.
#[inline(always)]
fn exchange<const FLIP: i32, const LATER: i32>(keys: __m256i) -> __m256i {
    let partners = run!(_mm256_xor_si256(bytemuck::cast(PLACES), _mm256_set1_epi32(FLIP)));
    let others = run!(_mm256_permutevar8x32_epi32(keys, partners));
    run!(_mm256_blend_epi32::<LATER>(
        _mm256_max_epi32(keys, others),
        _mm256_min_epi32(keys, others)
    ))
}

impl Eight for Avx2 {
    #[inline(always)]
    fn spread_least(self) -> Self {
        let x = self.least(Self(run!(_mm256_permute2f128_ps::<1>(self.0, self.0))));
        let x = x.least(Self(run!(_mm256_permute_ps::<0b01_00_11_10>(x.0))));
        x.least(Self(run!(_mm256_permute_ps::<0b10_11_00_01>(x.0))))
    }

    #[inline(always)]
    fn first(self) -> f32 {
        run!(_mm256_cvtss_f32(self.0))
    }

    /// A key is a distance with its place in its last three bits, or negative if not chosen.
    #[inline(always)]
    fn sorted(self, chosen: Self, links: &Row) -> (Row, Row) {
        let distance = Self::load(&[!7_u32; WIDTH]);
        let keys = self.greatest(Self::splat(0.0)) & distance;
        let keys = Self::choose(chosen, keys, distance) | Self::load(&PLACES);
        let keys = exchange::<1, 0xaa>(bytemuck::cast(keys.0));
        let keys = exchange::<1, 0xaa>(exchange::<3, 0xcc>(keys));
        let keys = exchange::<1, 0xaa>(exchange::<2, 0xcc>(exchange::<7, 0xf0>(keys)));
        let links = run!(_mm256_permutevar8x32_epi32(bytemuck::cast(*links), keys));
        (bytemuck::cast((Self(bytemuck::cast(keys)) & distance).0), bytemuck::cast(links))
    }
}
