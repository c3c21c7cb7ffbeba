//! Encodings for neural fields. Each takes an array for each of `count` coordinates, which broadcast and
//! have one float type, and writes an array of that type for each of its `features` to `out`. So each
//! works inside a body. `tuff_unstack` and `tuff_stack` lead from and to vectors along an axis.

use super::call;
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, bail, ensure};
use crate::graph::NodeId;
use crate::library::encoding::{self, HashGrid, Interpolation};
use crate::runtime::Session;

/// How a hash grid weighs the corners of a cell, where t is the way across it along an axis.
pub type tuff_interpolation = u32;
/// By t and 1 - t.
pub const TUFF_INTERPOLATION_LINEAR: tuff_interpolation = 1;
/// By s = t * t * (3 - 2 * t) and 1 - s, so the slope is continuous.
pub const TUFF_INTERPOLATION_SMOOTHSTEP: tuff_interpolation = 2;

/// A multiresolution hash grid (Müller et al. 2022) over the unit cube. Its levels' resolutions rise
/// geometrically, and are rounded down. A level of resolution n has n + 1 vertices along each axis.
#[repr(C)]
pub struct tuff_hash_grid {
    pub size: u64,
    /// From 1 to 4; 0 for 3.
    pub dimensions: u32,
    /// 0 for 16.
    pub levels: u32,
    /// The most rows of one level, a power of two; 0 for 2^19. A level with more vertices hashes them.
    pub table_size: u32,
    /// The resolution of the first level; 0 for 16.
    pub coarsest: u32,
    /// The resolution of the last level; 0 for 512.
    pub finest: u32,
    /// 0 for `TUFF_INTERPOLATION_LINEAR`.
    pub interpolation: tuff_interpolation,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_hash_grid {}

unsafe fn grid_from(grid: *const tuff_hash_grid) -> Result<HashGrid> {
    ensure!(!grid.is_null(), InvalidArgument, "`grid` is NULL; zero its fields for the defaults");
    // SAFETY: passed on from the caller.
    let grid = unsafe { pointers::options(grid)? };
    let or = |given: u32, default: usize| if given == 0 { default } else { given as usize };
    Ok(HashGrid {
        dimensions: or(grid.dimensions, 3),
        levels: or(grid.levels, 16),
        table_size: or(grid.table_size, 1 << 19),
        coarsest: or(grid.coarsest, 16),
        finest: or(grid.finest, 512),
        interpolation: match grid.interpolation {
            0 | TUFF_INTERPOLATION_LINEAR => Interpolation::Linear,
            TUFF_INTERPOLATION_SMOOTHSTEP => Interpolation::Smoothstep,
            code => bail!(
                InvalidArgument,
                "{code} is not an interpolation; use TUFF_INTERPOLATION_LINEAR or its like"
            ),
        },
    })
}

unsafe fn encode(
    name: &str,
    (coordinates, count): (*const tuff_array, u64),
    (out, features): (*mut tuff_array, u64),
    record: impl FnOnce(&mut Session<'_>, &[NodeId]) -> Result<Vec<NodeId>>,
) -> tuff_status {
    let issue = |session: &mut Session<'_>, [point]: [Vec<NodeId>; 1]| {
        let results = record(session, &point)?;
        let own = results.len();
        ensure!(own as u64 == features, Shape, "the encoding has {own} features, not {features}");
        session.issue_all(&results)
    };
    let action = || {
        ensure!(count > 0, Shape, "a point has no coordinates; give at least one");
        // SAFETY: passed on from the caller.
        unsafe { call::with_lists([(coordinates, count, "coordinates")], issue) }
    };
    // SAFETY: passed on from the caller.
    unsafe { call::handles_out(name, out, features, action) }
}

/// How many rows the table of a hash grid has: those of each level in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_hash_grid_rows(
    grid: *const tuff_hash_grid,
    out: *mut u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        let rows = || Ok(grid_from(grid)?.levels()?.iter().map(|level| level.rows as u64).sum());
        call::value_out("tuff_hash_grid_rows", out, rows)
    }
}

/// The features of each level in turn, from a `table` of shape [rows, features of a level]. They are at
/// most 256 in all. The coordinates have the table's type, or f32 for f16, and are clamped to [0, 1]; a
/// NaN gives NaN, and is no fault. It has derivatives for the table and the coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_hash_grid_encode(
    grid: *const tuff_hash_grid,
    table: tuff_array,
    coordinates: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
    features: u64,
) -> tuff_status {
    let record = |session: &mut Session<'_>, point: &[NodeId]| {
        // SAFETY: the header's contract for pointers.
        let (grid, table) = (unsafe { grid_from(grid)? }, session.array(table)?);
        grid.encode(session, table, point)
    };
    // SAFETY: the header's contract for pointers.
    unsafe { encode("tuff_hash_grid_encode", (coordinates, count), (out, features), record) }
}

/// For each coordinate x, and for each k below `octaves`: sin(2^k pi x) and then cos(2^k pi x).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frequency_encoding(
    coordinates: *const tuff_array,
    count: u64,
    octaves: u64,
    out: *mut tuff_array,
    features: u64,
) -> tuff_status {
    let record = |session: &mut Session<'_>, point: &[NodeId]| {
        encoding::frequencies(session, point, pointers::size(octaves))
    };
    // SAFETY: the header's contract for pointers.
    unsafe { encode("tuff_frequency_encoding", (coordinates, count), (out, features), record) }
}

/// The (degree + 1)^2 real, orthonormal spherical harmonics at a unit vector x, y, z. That of degree l
/// and order m is number l * (l + 1) + m. They have the Condon-Shortley sign, so degree 1 is a multiple
/// of -y, z, -x.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_spherical_harmonics(
    coordinates: *const tuff_array,
    count: u64,
    degree: u64,
    out: *mut tuff_array,
    features: u64,
) -> tuff_status {
    let record = |session: &mut Session<'_>, direction: &[NodeId]| {
        encoding::spherical_harmonics(session, direction, pointers::size(degree))
    };
    // SAFETY: the header's contract for pointers.
    unsafe { encode("tuff_spherical_harmonics", (coordinates, count), (out, features), record) }
}
