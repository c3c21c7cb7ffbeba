//! Programs over whole arrays: mapping a function of one element, and loops. The function is recorded
//! once, between a call that begins a body and one that ends it, on placeholders for its arguments.
//! Meanwhile this thread may record anything on them, further bodies included, and the other arrays
//! that it uses are shared by all elements or trips. Reading an array that depends on a placeholder,
//! changing a texture, mesh or optimiser from outside, and using the body's values after its end, are
//! TUFF_ERROR_STATE; `tuff_eval` does nothing. Ending a body releases it; after a failure, release it.

use super::call;
use super::pointers;
use super::types::*;
use crate::error::{Result, ensure};
use crate::graph::Graph;
use crate::program::loops::OpenLoop;
use crate::program::map::OpenMap;
use crate::runtime::programs::ProgramBody;
use crate::runtime::{Session, with_context, with_session};

/// In place of an axis of `tuff_vmap_end`: the result is the same for all elements, and gets no axis.
pub const TUFF_NO_AXIS: i64 = 64;
/// In place of the length of a scan: that of the arrays that it scans.
pub const TUFF_NO_LENGTH: i64 = -1;

/// Begins to map a function over the axis `axes[i]` of each of `inputs`, which all have one size there.
/// A negative axis counts from the end, and a NULL `axes` is all 0. Writes one element of each input,
/// without that axis, to `inside`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vmap_begin(
    inputs: *const tuff_array,
    axes: *const i64,
    count: u64,
    inside: *mut tuff_array,
) -> tuff_body {
    let mut body = 0;
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_vmap_begin", inside, count, || {
            ensure!(count > 0, InvalidArgument, "vmap needs an array to map over");
            call::with_lists([(inputs, count, "inputs")], |session, [inputs]| {
                let axes = axes_or_zeros(axes, inputs.len())?;
                begin(session, &mut body, |g| {
                    OpenMap::begin(g, &inputs, &axes).map(ProgramBody::Map)
                })
            })
        });
    }
    body
}

/// Ends a mapped function, which gives `results` for one element. Writes to `out` what stacking those
/// of all the elements along `axes[i]` would give, with the same derivatives and faults. A NULL `axes`
/// is all 0. If an element's values are small, it is one kernel. A batch whose temporaries would not
/// fit in memory runs in chunks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vmap_end(
    body: tuff_body,
    results: *const tuff_array,
    axes: *const i64,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_vmap_end", out, count, || {
            let results = pointers::list(results, count, "results")?;
            let axes = axes_or_zeros(axes, results.len())?.into_iter();
            let axes: Vec<_> = axes.map(|axis| (axis != TUFF_NO_AXIS).then_some(axis)).collect();
            with_session(body, |session| {
                let results = session.arrays(&results)?;
                session.end_program(body, "vmap", |session, own| match own {
                    ProgramBody::Map(map) => map.end(session, &results, &axes),
                    _ => unreachable!("its name was checked"),
                })
            })
        })
    }
}

/// Begins a loop of `length` trips. Each takes the next row of every array in `scanned`, from the last
/// row on if `reverse` is not 0. Writes to `inside` the state as one trip sees it, and then those rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_scan_begin(
    context: tuff_context,
    state: *const tuff_array,
    state_count: u64,
    scanned: *const tuff_array,
    scanned_count: u64,
    length: i64,
    reverse: u32,
    inside: *mut tuff_array,
) -> tuff_body {
    let mut body = 0;
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out(
            "tuff_scan_begin",
            inside,
            state_count.saturating_add(scanned_count),
            || {
                let state = pointers::list(state, state_count, "state")?;
                let scanned = pointers::list(scanned, scanned_count, "scanned")?;
                ensure!(
                    length >= TUFF_NO_LENGTH,
                    InvalidArgument,
                    "a scan cannot have {length} trips"
                );
                let length = u64::try_from(length).ok().map(pointers::size);
                with_context(context, |session| {
                    let (state, scanned) = (session.arrays(&state)?, session.arrays(&scanned)?);
                    begin(session, &mut body, |g| {
                        OpenLoop::scan(g, [&state, &scanned], length, reverse != 0)
                            .map(ProgramBody::Loop)
                    })
                })
            },
        );
    }
    body
}

/// Ends a scan, whose trip gives the `next` state, in the types and shapes of the first, and `rows`.
/// Writes to `out` the last state, and then each of `rows` for all the trips, stacked in the order of the
/// scanned arrays. Reverse mode keeps what states fit a budget, and computes the others again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_scan_end(
    body: tuff_body,
    next: *const tuff_array,
    state_count: u64,
    rows: *const tuff_array,
    row_count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_scan_end", out, state_count.saturating_add(row_count), || {
            let next = pointers::list(next, state_count, "next")?;
            end_loop(body, "scan", &next, &pointers::list(rows, row_count, "rows")?)
        })
    }
}

/// Begins a loop that runs as long as a condition holds, and writes to `inside` the state as one trip
/// sees it. Under `tuff_vmap_begin`, each element makes its own number of trips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_iterate_begin(
    state: *const tuff_array,
    count: u64,
    inside: *mut tuff_array,
) -> tuff_body {
    let mut body = 0;
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_iterate_begin", inside, count, || {
            ensure!(count > 0, InvalidArgument, "a loop needs state");
            call::with_lists([(state, count, "state")], |session, [state]| {
                begin(session, &mut body, |g| OpenLoop::iterate(g, &state).map(ProgramBody::Loop))
            })
        });
    }
    body
}

/// Ends such a loop: while `condition`, which has one element, is true, the state becomes `next`, in the
/// same types and shapes. Both are computed from the state that `tuff_iterate_begin` gave, and `next`
/// only if the condition holds. Writes the last state to `out`. Reverse mode needs no bound on the trips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_iterate_end(
    body: tuff_body,
    condition: tuff_array,
    next: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_iterate_end", out, count, || {
            end_loop(body, "iterate", &pointers::list(next, count, "next")?, &[condition])
        })
    }
}

fn begin(
    session: &mut Session<'_>,
    body: &mut tuff_body,
    open: impl FnOnce(&mut Graph) -> Result<ProgramBody>,
) -> Result<Vec<tuff_array>> {
    let (handle, inside) = session.begin_program(open)?;
    *body = handle;
    Ok(inside)
}

fn end_loop(
    body: tuff_body,
    name: &str,
    next: &[tuff_array],
    more: &[tuff_array],
) -> Result<Vec<tuff_array>> {
    with_session(body, |session| {
        let (next, more) = (session.arrays(next)?, session.arrays(more)?);
        session.end_program(body, name, |session, own| match own {
            ProgramBody::Loop(own) => own.end(session, &next, &more),
            _ => unreachable!("its name was checked"),
        })
    })
}

/// # Safety
/// `axes` is null, or has `count` entries.
unsafe fn axes_or_zeros(axes: *const i64, count: usize) -> Result<Vec<i64>> {
    if axes.is_null() {
        return Ok(vec![0; count]);
    }
    // SAFETY: passed on from the caller.
    unsafe { pointers::list(axes, count as u64, "axes") }
}
