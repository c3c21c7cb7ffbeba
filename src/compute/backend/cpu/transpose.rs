//! Moves short rows of a buffer to and from columns, which have one element for each lane.
//!
//! With AVX2, eight rows of up to 16 bytes are loaded into four vectors and transposed there.
//! AVX-512 uses the same code, since the loads of the rows are what takes the time.

#[cfg(target_arch = "x86_64")]
use std::ptr::null;

use super::isa::{Isa, Level};
use super::routines::{with_type, with_word};

/// The most bytes of each row that move at once.
pub const ROW_BYTES: usize = 16;

/// How many of so many neighbouring columns to move next.
pub fn columns_at_once(size: usize, left: usize) -> usize {
    // A last column on its own would move without vectors.
    if (size, left) == (4, 5) { 3 } else { left.min(ROW_BYTES / size) }
}

/// Neighbouring elements of each lane's row, of 4 or 8 bytes and [`ROW_BYTES`] in all at most.
///
/// Every `unsafe fn` here relies on the columns and the rows having those elements, and on nothing
/// else using the ones that it writes.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub isa: Isa,
    pub size: usize,
    pub columns: &'a [*mut u8],
    pub lanes: usize,
}

/// Evaluates the body with constants for the size of an element and the number of columns.
#[cfg(target_arch = "x86_64")]
macro_rules! with_row {
    ($columns:expr, $size:ident, $count:ident => $body:expr) => {
        with_row!(@ $columns, $size, $count, $body, (4, 2) (4, 3) (4, 4) (8, 2))
    };
    (@ $columns:expr, $size:ident, $count:ident, $body:expr, $(($bytes:literal, $number:literal))*) => {
        match ($columns.size, $columns.columns.len()) {
            $(($bytes, $number) => {
                const $size: usize = $bytes;
                const $count: usize = $number;
                $body
            })*
            _ => unreachable!("a row has at most {ROW_BYTES} bytes"),
        }
    };
}

impl Columns<'_> {
    /// Whether vectors pay.
    fn is_wide(&self) -> bool {
        self.isa.level() != Level::Baseline && self.columns.len() > 1 && self.lanes >= 8
    }

    /// The rows begin at `rows`, and `stride` elements apart.
    pub unsafe fn load_strided(self, rows: *const u8, stride: isize) {
        // SAFETY: see the type. Any level above the baseline has AVX2.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if self.is_wide() {
                let pitch = stride * self.size as isize;
                let row = move |lane: usize| rows.offset(lane as isize * pitch);
                return match (self.size, self.columns.len(), stride) {
                    (4, 2, 2) => avx2::load_pairs(self, rows.cast()),
                    (4, 3, 3) => avx2::load_triples(self, rows.cast()),
                    // The element after each row but the last lies before the next row's end.
                    (4, 3, 1..) if self.lanes > 8 => {
                        let last = self.lanes - 1;
                        avx2::load::<4, 3, 16>(Self { lanes: last, ..self }, row, null());
                        for (at, column) in self.columns.iter().enumerate() {
                            *column.cast::<u32>().add(last) = *row(last).cast::<u32>().add(at);
                        }
                    }
                    _ => {
                        with_row!(self, SIZE, N => avx2::load::<SIZE, N, { SIZE * N }>(self, row, null()))
                    }
                };
            }
            with_word!(self.size, W => for (at, column) in self.columns.iter().enumerate() {
                copy_spaced::<W>((rows.cast::<W>().wrapping_add(at), stride), (column.cast(), 1), self.lanes);
            });
        }
    }

    pub unsafe fn store_strided(self, rows: *mut u8, stride: isize) {
        // SAFETY: as above.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if self.is_wide() {
                let pitch = stride * self.size as isize;
                let row = move |lane: usize| rows.offset(lane as isize * pitch);
                return match (self.size, self.columns.len(), stride) {
                    (4, 2, 2) => avx2::store_pairs(self, rows.cast()),
                    (4, 3, 3) => avx2::store_triples(self, rows.cast()),
                    _ => with_row!(self, SIZE, N => avx2::store::<SIZE, N>(self, row)),
                };
            }
            with_word!(self.size, W => for (at, column) in self.columns.iter().enumerate() {
                copy_spaced::<W>((column.cast(), 1), (rows.cast::<W>().wrapping_add(at), stride), self.lanes);
            });
        }
    }

    /// Each lane's row begins at its index. With `has_slack`, [`ROW_BYTES`] of each can be read.
    pub unsafe fn gather(self, table: *const u8, indices: &[u32], has_slack: bool) {
        // SAFETY: as above.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if self.is_wide() {
                let index = move |lane: usize| *indices.get_unchecked(lane) as usize;
                if self.size == 4
                    && avx2::is_uniform(indices, 0)
                    && avx2::is_uniform(indices, self.lanes - 8)
                {
                    return with_row!(self, _SIZE, N => avx2::load_repeating::<N>(self, table.cast(), indices));
                }
                return with_row!(self, SIZE, N => {
                    let row = move |lane| table.add(index(lane) * SIZE);
                    if let Some(ahead) = share_of_next_block(indices) {
                        let ahead = table.wrapping_add(ahead * SIZE);
                        return avx2::load::<SIZE, N, { SIZE * N }>(self, row, ahead);
                    }
                    // A pair is one load as it is, and a wider one crosses more cache lines.
                    match has_slack && N > 2 {
                        true => avx2::load::<SIZE, N, ROW_BYTES>(self, row, null()),
                        false => avx2::load::<SIZE, N, { SIZE * N }>(self, row, null()),
                    }
                });
            }
            let _ = has_slack;
            with_word!(self.size, W => for (at, column) in self.columns.iter().enumerate() {
                for (lane, &index) in indices.iter().enumerate() {
                    *column.cast::<W>().add(lane) = *table.cast::<W>().add(index as usize + at);
                }
            });
        }
    }

    /// Adds the columns, which hold floats, to the row at each lane's index.
    pub unsafe fn add_to(self, table: *mut u8, indices: &[u32]) {
        // SAFETY: as above.
        unsafe {
            let done = match self.is_wide() {
                #[cfg(target_arch = "x86_64")]
                true => with_row!(self, SIZE, N => avx2::add::<SIZE, N>(self, table, indices)),
                _ => 0,
            };
            with_type!(self.size, T => for (at, column) in self.columns.iter().enumerate() {
                for (lane, &index) in indices.iter().enumerate().skip(done) {
                    *table.cast::<T>().add(index as usize + at) += *column.cast::<T>().add(lane);
                }
            }; 4 => f32, _ => f64);
        }
    }
}

/// Where to prefetch, if each lane is walking along a long row of its own, as in a mapped scan.
///
/// The processor cannot follow so many rows. But the next block's rows lie together, so the trip that is
/// a tenth of the way along its rows fetches from a tenth of the way into those.
#[cfg(target_arch = "x86_64")]
fn share_of_next_block(indices: &[u32]) -> Option<usize> {
    const SHORTEST_ROW: usize = 32;
    let [first, second, last] = [0, 1, indices.len() - 1].map(|lane| indices[lane] as usize);
    let length = second.checked_sub(first).filter(|&length| length >= SHORTEST_ROW)?;
    (last == first + (indices.len() - 1) * length)
        .then(|| last + length - first % length + first % length * indices.len())
}

/// Copies `count` elements. Each side is its first element and its stride.
///
/// # Safety
/// Both sides have those elements, and nothing else uses the target's.
#[inline(never)]
pub unsafe fn copy_spaced<W: Copy>(from: (*const W, isize), to: (*mut W, isize), count: usize) {
    let (mut source, mut target) = (from.0, to.0);
    let mut copy_one = || {
        // SAFETY: the caller vouches for the elements.
        unsafe { *target = *source };
        (source, target) = (source.wrapping_offset(from.1), target.wrapping_offset(to.1));
    };
    (0..count / 4).for_each(|_| (0..4).for_each(|_| copy_one()));
    (0..count % 4).for_each(|_| copy_one());
}

/// Each function needs at least eight lanes. All relies on what [`Columns`] says.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn)]
mod avx2 {
    use std::arch::x86_64::*;
    use std::array::from_fn;

    use super::super::isa::CACHE_LINE;
    use super::{Columns, ROW_BYTES};

    /// Runs the body from the first lane of each vector. The last overlaps the one before.
    macro_rules! for_vectors {
        ($lane:ident in $lanes:expr, by $step:expr, $body:block) => {
            let (mut $lane, last) = (0, $lanes - $step);
            loop {
                $body
                if $lane == last {
                    break;
                }
                $lane = last.min($lane + $step);
            }
        };
    }

    /// The immediate that picks elements `a` and `b` of one vector, and `c` and `d` of another.
    const fn picks(a: i32, b: i32, c: i32, d: i32) -> i32 {
        a | b << 2 | c << 4 | d << 6
    }

    /// Transposes the lower halves of the vectors, and the upper. Elements of 8 bytes take two.
    #[inline(always)]
    unsafe fn transpose<const SIZE: usize>([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
        const LOW: i32 = picks(0, 1, 0, 1);
        const HIGH: i32 = picks(2, 3, 2, 3);
        if SIZE == 8 {
            return [_mm256_shuffle_ps::<LOW>(a, b), _mm256_shuffle_ps::<HIGH>(a, b), c, d];
        }
        let (low_ab, low_cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
        let (high_ab, high_cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<LOW>(low_ab, low_cd),
            _mm256_shuffle_ps::<HIGH>(low_ab, low_cd),
            _mm256_shuffle_ps::<LOW>(high_ab, high_cd),
            _mm256_shuffle_ps::<HIGH>(high_ab, high_cd),
        ]
    }

    #[inline(always)]
    unsafe fn read(row: *const u8, bytes: usize) -> __m128 {
        match bytes {
            8 => _mm_castsi128_ps(_mm_loadl_epi64(row.cast())),
            12 => {
                let pair = _mm_loadl_epi64(row.cast());
                _mm_castsi128_ps(_mm_insert_epi32::<2>(pair, *row.cast::<i32>().add(2)))
            }
            _ => _mm_loadu_ps(row.cast()),
        }
    }

    #[inline(always)]
    unsafe fn write(row: *mut u8, bytes: usize, value: __m128) {
        if bytes == ROW_BYTES {
            return _mm_storeu_ps(row.cast(), value);
        }
        _mm_storel_epi64(row.cast(), _mm_castps_si128(value));
        if bytes == 12 {
            *row.cast::<i32>().add(2) = _mm_extract_ps::<2>(value);
        }
    }

    #[inline(always)]
    unsafe fn halves(vector: __m256) -> [__m128; 2] {
        [_mm256_castps256_ps128(vector), _mm256_extractf128_ps::<1>(vector)]
    }

    /// With `half` lanes in half a vector, vector `i` has the rows `i` and `i + half`.
    #[inline(always)]
    unsafe fn rows_of<const SIZE: usize, const N: usize>(
        columns: [*mut u8; N],
        lane: usize,
    ) -> [__m256; 4] {
        let mut vectors = [_mm256_setzero_ps(); 4];
        for at in 0..N {
            vectors[at] = _mm256_loadu_ps(columns[at].add(lane * SIZE).cast());
        }
        transpose::<SIZE>(vectors)
    }

    /// Reads `BYTES` of each row. Meanwhile it fetches as many consecutive bytes from `ahead`, if
    /// that is not null, into the second-level cache.
    #[target_feature(enable = "avx2")]
    pub unsafe fn load<const SIZE: usize, const N: usize, const BYTES: usize>(
        all: Columns,
        row: impl Fn(usize) -> *const u8,
        ahead: *const u8,
    ) {
        let (columns, half): ([_; N], _) = (from_fn(|at| all.columns[at]), ROW_BYTES / SIZE);
        for_vectors!(lane in all.lanes, by 2 * half, {
            if !ahead.is_null() {
                for line in (0..2 * half * BYTES).step_by(CACHE_LINE) {
                    _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(lane * BYTES + line).cast());
                }
            }
            let mut rows = [_mm256_setzero_ps(); 4];
            for (at, rows) in rows[..half].iter_mut().enumerate() {
                *rows = _mm256_set_m128(read(row(lane + at + half), BYTES), read(row(lane + at), BYTES));
            }
            let vectors = transpose::<SIZE>(rows);
            for at in 0..N {
                _mm256_storeu_ps(columns[at].add(lane * SIZE).cast(), vectors[at]);
            }
        });
    }

    /// Whether the eight lanes from `lane` on have one index.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn is_uniform(indices: &[u32], lane: usize) -> bool {
        let first = indices.as_ptr().add(lane);
        let (all, one) = (_mm256_loadu_si256(first.cast()), _mm256_set1_epi32(*first as i32));
        _mm256_movemask_epi8(_mm256_cmpeq_epi32(all, one)) == -1
    }

    /// As `load`, for elements of 4 bytes and neighbouring lanes that mostly share a row, as the pixels
    /// of a tile do.
    #[target_feature(enable = "avx2")]
    pub unsafe fn load_repeating<const N: usize>(all: Columns, table: *const f32, indices: &[u32]) {
        let columns: [_; N] = from_fn(|at| all.columns[at].cast::<f32>());
        let row = |lane: usize| table.add(*indices.get_unchecked(lane) as usize);
        for_vectors!(lane in all.lanes, by 8, {
            let mut vectors = [_mm256_setzero_ps(); 4];
            if is_uniform(indices, lane) {
                for (at, vector) in vectors[..N].iter_mut().enumerate() {
                    *vector = _mm256_set1_ps(*row(lane).add(at));
                }
            } else {
                for (at, rows) in vectors.iter_mut().enumerate() {
                    *rows = _mm256_set_m128(read(row(lane + at + 4).cast(), 4 * N), read(row(lane + at).cast(), 4 * N));
                }
                vectors = transpose::<4>(vectors);
            }
            for at in 0..N {
                _mm256_storeu_ps(columns[at].add(lane), vectors[at]);
            }
        });
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn store<const SIZE: usize, const N: usize>(
        all: Columns,
        row: impl Fn(usize) -> *mut u8,
    ) {
        let (columns, half): ([_; N], _) = (from_fn(|at| all.columns[at]), ROW_BYTES / SIZE);
        for_vectors!(lane in all.lanes, by 2 * half, {
            let rows = rows_of::<SIZE, N>(columns, lane);
            for at in 0..2 * half {
                write(row(lane + at), SIZE * N, halves(rows[at % half])[at / half]);
            }
        });
    }

    #[inline(always)]
    unsafe fn sum<const SIZE: usize>(a: __m128, b: __m128) -> __m128 {
        match SIZE {
            4 => _mm_add_ps(a, b),
            _ => _mm_castpd_ps(_mm_add_pd(_mm_castps_pd(a), _mm_castps_pd(b))),
        }
    }

    /// Does whole vectors of lanes only, and gives their number.
    #[target_feature(enable = "avx2")]
    pub unsafe fn add<const SIZE: usize, const N: usize>(
        all: Columns,
        table: *mut u8,
        indices: &[u32],
    ) -> usize {
        let (columns, half): ([_; N], _) = (from_fn(|at| all.columns[at]), ROW_BYTES / SIZE);
        let add_to = |index: u32, terms| {
            let row = table.add(index as usize * SIZE);
            write(row, SIZE * N, sum::<SIZE>(read(row, SIZE * N), terms));
        };
        for (vector, indices) in indices.chunks_exact(2 * half).enumerate() {
            let rows = rows_of::<SIZE, N>(columns, vector * 2 * half);
            let terms = |at: usize| halves(rows[at % half])[at / half];
            // Each addition to one row would wait for the store of the one before.
            if SIZE == 4 && is_uniform(indices, 0) {
                let total =
                    _mm256_add_ps(_mm256_add_ps(rows[0], rows[1]), _mm256_add_ps(rows[2], rows[3]));
                add_to(indices[0], _mm_add_ps(halves(total)[0], halves(total)[1]));
            } else if SIZE == 8 && indices.iter().all(|&it| it == indices[0]) {
                add_to(
                    indices[0],
                    sum::<8>(sum::<8>(terms(0), terms(1)), sum::<8>(terms(2), terms(3))),
                );
            } else {
                for (at, &index) in indices.iter().enumerate() {
                    add_to(index, terms(at));
                }
            }
        }
        indices.len() - indices.len() % (2 * half)
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn load_pairs(all: Columns, rows: *const f32) {
        let [x, y] = from_fn(|at| all.columns[at].cast::<f32>());
        for_vectors!(lane in all.lanes, by 8, {
            let part = |at: usize| _mm256_loadu2_m128(rows.add(2 * lane + at + 8), rows.add(2 * lane + at));
            let (a, b) = (part(0), part(4));
            _mm256_storeu_ps(x.add(lane), _mm256_shuffle_ps::<{ picks(0, 2, 0, 2) }>(a, b));
            _mm256_storeu_ps(y.add(lane), _mm256_shuffle_ps::<{ picks(1, 3, 1, 3) }>(a, b));
        });
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn store_pairs(all: Columns, rows: *mut f32) {
        let [x, y] = from_fn(|at| all.columns[at].cast::<f32>());
        for_vectors!(lane in all.lanes, by 8, {
            let (x, y) = (_mm256_loadu_ps(x.add(lane)), _mm256_loadu_ps(y.add(lane)));
            let (a, b) = (_mm256_unpacklo_ps(x, y), _mm256_unpackhi_ps(x, y));
            _mm256_storeu_ps(rows.add(2 * lane), _mm256_permute2f128_ps::<0x20>(a, b));
            _mm256_storeu_ps(rows.add(2 * lane + 8), _mm256_permute2f128_ps::<0x31>(a, b));
        });
    }

    /// Each half of the three vectors has four rows: `xyzx`, `yzxy` and `zxyz`.
    #[target_feature(enable = "avx2")]
    pub unsafe fn load_triples(all: Columns, rows: *const f32) {
        let [x, y, z] = from_fn(|at| all.columns[at].cast::<f32>());
        for_vectors!(lane in all.lanes, by 8, {
            let part = |at: usize| _mm256_loadu2_m128(rows.add(3 * lane + at + 12), rows.add(3 * lane + at));
            let (a, b, c) = (part(0), part(4), part(8));
            let xy = _mm256_shuffle_ps::<{ picks(2, 3, 1, 2) }>(b, c);
            let yz = _mm256_shuffle_ps::<{ picks(1, 2, 0, 1) }>(a, b);
            _mm256_storeu_ps(x.add(lane), _mm256_shuffle_ps::<{ picks(0, 3, 0, 2) }>(a, xy));
            _mm256_storeu_ps(y.add(lane), _mm256_shuffle_ps::<{ picks(0, 2, 1, 3) }>(yz, xy));
            _mm256_storeu_ps(z.add(lane), _mm256_shuffle_ps::<{ picks(1, 3, 0, 3) }>(yz, c));
        });
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn store_triples(all: Columns, rows: *mut f32) {
        let [x, y, z] = from_fn(|at| all.columns[at].cast::<f32>());
        for_vectors!(lane in all.lanes, by 8, {
            let column = |column: *mut f32| _mm256_loadu_ps(column.add(lane));
            let (x, y, z) = (column(x), column(y), column(z));
            let xy = _mm256_shuffle_ps::<{ picks(0, 2, 0, 2) }>(x, y);
            let yz = _mm256_shuffle_ps::<{ picks(1, 3, 1, 3) }>(y, z);
            let zx = _mm256_shuffle_ps::<{ picks(0, 2, 1, 3) }>(z, x);
            let a = _mm256_shuffle_ps::<{ picks(0, 2, 0, 2) }>(xy, zx);
            let b = _mm256_shuffle_ps::<{ picks(0, 2, 1, 3) }>(yz, xy);
            let c = _mm256_shuffle_ps::<{ picks(1, 3, 1, 3) }>(zx, yz);
            _mm256_storeu_ps(rows.add(3 * lane), _mm256_permute2f128_ps::<0x20>(a, b));
            _mm256_storeu_ps(rows.add(3 * lane + 8), _mm256_permute2f128_ps::<0x30>(c, a));
            _mm256_storeu_ps(rows.add(3 * lane + 16), _mm256_permute2f128_ps::<0x31>(b, c));
        });
    }
}
