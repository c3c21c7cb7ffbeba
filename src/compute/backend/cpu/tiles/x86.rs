//! The vectors of AVX2 and AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Real, Vector};

impl Real for f32 {
    const ZERO: Self = 0.0;
    type Avx2 = __m256;
    type Avx512 = __m512;
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    type Avx2 = __m256d;
    type Avx512 = __m512d;
}

macro_rules! vector {
    (
        $type:ty = [$element:ty; $lanes:literal]; $splat:ident $mul_add:ident $add:ident;
        |$from:ident, $count:ident| $load_first:expr;
        |$four:pat_param| $totals:expr;
    ) => {
        impl Vector for $type {
            type Element = $element;
            const LANES: usize = $lanes;
            const HAS_MANY_REGISTERS: bool = size_of::<Self>() == 64;

            #[inline(always)]
            fn splat(value: $element) -> Self {
                // SAFETY: see the parent module.
                unsafe { $splat(value) }
            }

            #[inline(always)]
            fn mul_add(self, b: Self, c: Self) -> Self {
                // SAFETY: see the parent module.
                unsafe { $mul_add(self, b, c) }
            }

            #[inline(always)]
            fn add(self, b: Self) -> Self {
                // SAFETY: see the parent module.
                unsafe { $add(self, b) }
            }

            #[inline(always)]
            fn totals($four: [Self; 4]) -> [$element; 4] {
                // SAFETY: see the parent module.
                unsafe { $totals }
            }

            #[inline(always)]
            unsafe fn load_first($from: *const $element, $count: usize) -> Self {
                // SAFETY: see the parent module. A masked load touches no other element.
                unsafe { $load_first }
            }
        }
    };
}

/// Adds neighbouring lanes, and interleaves the sums of `a` with those of `b`.
macro_rules! pairs {
    ($add:ident $low:ident $high:ident, $a:expr, $b:expr) => {
        $add($low($a, $b), $high($a, $b))
    };
}

vector! {
    __m256 = [f32; 8]; _mm256_set1_ps _mm256_fmadd_ps _mm256_add_ps;
    |from, count| {
        let places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), places))
    };
    |[a, b, c, d]| {
        let ab = pairs!(_mm256_add_ps _mm256_unpacklo_ps _mm256_unpackhi_ps, a, b);
        let cd = pairs!(_mm256_add_ps _mm256_unpacklo_ps _mm256_unpackhi_ps, c, d);
        let (low, high) = (_mm256_shuffle_ps::<0x44>(ab, cd), _mm256_shuffle_ps::<0xee>(ab, cd));
        add_halves(_mm256_add_ps(low, high))
    };
}

vector! {
    __m512 = [f32; 16]; _mm512_set1_ps _mm512_fmadd_ps _mm512_add_ps;
    |from, count| _mm512_maskz_loadu_ps(((1_u32 << count) - 1) as u16, from);
    |[a, b, c, d]| {
        let ab = pairs!(_mm512_add_ps _mm512_unpacklo_ps _mm512_unpackhi_ps, a, b);
        let cd = pairs!(_mm512_add_ps _mm512_unpacklo_ps _mm512_unpackhi_ps, c, d);
        let (low, high) = (_mm512_shuffle_ps::<0x44>(ab, cd), _mm512_shuffle_ps::<0xee>(ab, cd));
        let all = _mm512_add_ps(low, high);
        add_halves(_mm256_add_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps::<1>(all)))
    };
}

vector! {
    __m256d = [f64; 4]; _mm256_set1_pd _mm256_fmadd_pd _mm256_add_pd;
    |from, count| {
        let places = _mm256_setr_epi64x(0, 1, 2, 3);
        _mm256_maskload_pd(from, _mm256_cmpgt_epi64(_mm256_set1_epi64x(count as i64), places))
    };
    |[a, b, c, d]| add_halves_of_two([
        pairs!(_mm256_add_pd _mm256_unpacklo_pd _mm256_unpackhi_pd, a, b),
        pairs!(_mm256_add_pd _mm256_unpacklo_pd _mm256_unpackhi_pd, c, d),
    ]);
}

vector! {
    __m512d = [f64; 8]; _mm512_set1_pd _mm512_fmadd_pd _mm512_add_pd;
    |from, count| _mm512_maskz_loadu_pd(((1_u32 << count) - 1) as u8, from);
    |[a, b, c, d]| {
        let ab = pairs!(_mm512_add_pd _mm512_unpacklo_pd _mm512_unpackhi_pd, a, b);
        let cd = pairs!(_mm512_add_pd _mm512_unpacklo_pd _mm512_unpackhi_pd, c, d);
        add_halves_of_two([
            _mm256_add_pd(_mm512_castpd512_pd256(ab), _mm512_extractf64x4_pd::<1>(ab)),
            _mm256_add_pd(_mm512_castpd512_pd256(cd), _mm512_extractf64x4_pd::<1>(cd)),
        ])
    };
}

#[inline(always)]
fn add_halves(x: __m256) -> [f32; 4] {
    // SAFETY: see the parent module.
    unsafe { transmute(_mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps::<1>(x))) }
}

/// The sum of the halves of `a`, and then that of the halves of `b`.
#[inline(always)]
fn add_halves_of_two([a, b]: [__m256d; 2]) -> [f64; 4] {
    // SAFETY: see the parent module.
    unsafe {
        let low = _mm256_permute2f128_pd::<0x20>(a, b);
        transmute(_mm256_add_pd(low, _mm256_permute2f128_pd::<0x31>(a, b)))
    }
}
