//! Any bytes are refused, or give arrays, an optimiser or a function that can be used. Nothing panics or leaks.

use std::ffi::CStr;
use std::ptr::null;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use crate::capi::array::*;
use crate::capi::context::*;
use crate::capi::derivative::{tuff_jvp, tuff_variable, tuff_vjp};
use crate::capi::errors::{tuff_clear_error, tuff_last_error, tuff_last_status};
use crate::capi::exchange::*;
use crate::capi::frozen::*;
use crate::capi::handle::*;
use crate::capi::inspect::*;
use crate::capi::optimizer::*;
use crate::capi::shape::tuff_reshape;
use crate::capi::types::*;
use crate::exchange::envelope;

const MEMORY_LIMIT: u64 = 4 << 20;
const MOST_ARRAYS: u64 = 64;
/// How long a program may run before it is cancelled.
const PATIENCE: Duration = Duration::from_millis(20);

/// The context of the input that is running.
static WATCHED: AtomicU64 = AtomicU64::new(0);

fn cancel_long_runs() {
    loop {
        let context = WATCHED.load(Ordering::Relaxed);
        thread::sleep(PATIENCE);
        while context != 0 && WATCHED.load(Ordering::Relaxed) == context {
            tuff_context_cancel(context);
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Returns whether the input was accepted, once its length and checksum had been put right.
pub fn run(input: &[u8]) -> bool {
    static WATCHER: Once = Once::new();
    WATCHER.call_once(|| drop(thread::spawn(cancel_long_runs)));
    // SAFETY: zeros are the defaults.
    let defaults = unsafe { std::mem::zeroed() };
    let size = size_of::<tuff_context_options>() as u64;
    let options = tuff_context_options { size, memory_limit: MEMORY_LIMIT, threads: 1, ..defaults };
    // SAFETY: both pointers are valid.
    let context = unsafe { tuff_context_create_with(c"cpu".as_ptr(), &options) };
    WATCHED.store(context, Ordering::Relaxed);

    let scope = tuff_scope_begin();
    let sealed = envelope::reseal(input);
    let accepted = use_arrays(context, &sealed)
        | use_optimizer(context, &sealed)
        | use_function(context, &sealed);
    import(context, input);
    assert_eq!(tuff_release(scope), TUFF_OK);

    // SAFETY: there is nothing to keep, and `stats` has the size that it declares.
    let stats = unsafe {
        let mut stats = tuff_stats { size: size_of::<tuff_stats>() as u64, ..std::mem::zeroed() };
        assert!(works(
            tuff_graph_reset(context, null(), 0) | tuff_context_stats(context, &mut stats)
        ));
        stats
    };
    assert_eq!([stats.live_handles, stats.live_nodes, stats.device_bytes], [0; 3]);
    WATCHED.store(0, Ordering::Relaxed);
    assert_eq!(tuff_release(context), TUFF_OK);
    accepted
}

/// Whether a call succeeded. It may fail for any cause but a fault in Tuff.
fn works(status: tuff_status) -> bool {
    // SAFETY: the message lasts until it is cleared.
    let message = unsafe { CStr::from_ptr(tuff_last_error()) };
    assert_ne!(status, TUFF_ERROR_INTERNAL, "{message:?}");
    tuff_clear_error();
    status == TUFF_OK
}

fn made(handle: u64) -> Option<u64> {
    works(tuff_last_status()).then_some(handle)
}

fn contents(blob: tuff_blob) -> Vec<u8> {
    let mut size = 0;
    // SAFETY: each output has the room that is asked for.
    unsafe {
        assert!(works(tuff_blob_size(blob, &mut size)));
        let mut bytes = vec![0_u8; size as usize];
        assert!(works(tuff_blob_read(blob, bytes.as_mut_ptr().cast(), size)));
        bytes
    }
}

fn import(context: tuff_context, sealed: &[u8]) -> Option<Vec<tuff_array>> {
    let (data, bytes, mut count) = (sealed.as_ptr().cast(), sealed.len() as u64, 0);
    // SAFETY: the data is a slice, and each output has the room that is asked for.
    unsafe {
        works(tuff_import_count(data, bytes, &mut count)).then_some(())?;
        let mut arrays = vec![0; count.min(MOST_ARRAYS) as usize];
        let status = tuff_import(context, data, bytes, arrays.as_mut_ptr(), arrays.len() as u64);
        works(status).then_some(arrays)
    }
}

fn describe(array: tuff_array) -> tuff_array_info {
    // SAFETY: zeros are valid, and the struct has the size that it declares.
    unsafe {
        let size = size_of::<tuff_array_info>() as u64;
        let mut info = tuff_array_info { size, ..std::mem::zeroed() };
        assert!(works(tuff_describe(array, &mut info)));
        info
    }
}

fn read(arrays: &[tuff_array]) {
    // SAFETY: the list is a slice.
    works(unsafe { tuff_eval(arrays.as_ptr(), arrays.len() as u64) });
    for &array in arrays {
        let bytes = MEMORY_LIMIT.min(8 * describe(array).count);
        // SAFETY: the buffer has that many bytes.
        works(unsafe { tuff_read(array, vec![0_u8; bytes as usize].as_mut_ptr().cast(), bytes) });
    }
}

fn use_arrays(context: tuff_context, sealed: &[u8]) -> bool {
    import(context, sealed).inspect(|arrays| exercise(context, arrays)).is_some()
}

/// Differentiates, reads and exports the arrays.
fn exercise(context: tuff_context, arrays: &[tuff_array]) {
    let chosen = |is_chosen: fn(tuff_array_info) -> bool| -> Vec<tuff_array> {
        arrays.iter().copied().filter(|&array| is_chosen(describe(array))).collect()
    };
    let floats = chosen(|info| matches!(info.dtype, TUFF_F16 | TUFF_F32 | TUFF_F64));
    let variables = chosen(|info| info.is_variable != 0);
    let (mut cotangents, mut tangents) = (vec![0; variables.len()], vec![0; floats.len()]);
    let [all, y, x] = [arrays, &floats, &variables].map(|it| (it.as_ptr(), it.len() as u64));
    // SAFETY: each list has the length that the header asks for. An array is its own seed.
    unsafe {
        made(tuff_graph_text(all.0, all.1));
        if works(tuff_vjp(y.0, y.1, x.0, x.1, y.0, cotangents.as_mut_ptr())) {
            read(&cotangents);
        }
        if works(tuff_jvp(y.0, y.1, x.0, x.1, x.0, tangents.as_mut_ptr())) {
            read(&tangents);
        }
        read(arrays);
        if let Some(blob) = made(tuff_export(all.0, all.1, 1)) {
            import(context, &contents(blob));
        }
    }
}

/// Calls it on constants, which replays its kernels, and then on variables.
fn use_function(context: tuff_context, sealed: &[u8]) -> bool {
    // SAFETY: each pointer is to as many elements as its call takes, and zeros are a valid struct.
    unsafe {
        let imported = tuff_frozen_import(context, sealed.as_ptr().cast(), sealed.len() as u64);
        let Some(function) = made(imported) else { return false };
        let input = |index| {
            let size = size_of::<tuff_array_info>() as u64;
            let mut info = tuff_array_info { size, ..std::mem::zeroed() };
            works(tuff_frozen_describe_input(function, index, &mut info)).then_some(())?;
            let ones = tuff_full(context, info.dtype, 1.0, info.count);
            made(tuff_reshape(ones, info.dims.as_ptr(), info.rank))
        };
        let constants: Vec<tuff_array> = (0..MOST_ARRAYS).map_while(input).collect();
        let variables = constants.iter().map(|&x| made(tuff_variable(x)).unwrap_or(x)).collect();
        for inputs in [constants, variables] {
            let (mut results, mut count) = (vec![0; MOST_ARRAYS as usize], MOST_ARRAYS);
            let (given, out) = (inputs.len() as u64, results.as_mut_ptr());
            if works(tuff_frozen_call(function, 0, inputs.as_ptr(), given, out, &mut count)) {
                exercise(context, &[&inputs, &results[..count as usize]].concat());
            }
        }
        if let Some(blob) = made(tuff_frozen_export(function, 0, null(), 0)) {
            let again = contents(blob);
            made(tuff_frozen_import(context, again.as_ptr().cast(), again.len() as u64));
        }
    }
    true
}

fn use_optimizer(context: tuff_context, sealed: &[u8]) -> bool {
    // SAFETY: the data is a slice.
    let imported =
        unsafe { tuff_optimizer_import(context, sealed.as_ptr().cast(), sealed.len() as u64) };
    let Some(optimizer) = made(imported) else { return false };
    let parameters: Vec<tuff_array> =
        (0..).map_while(|index| made(tuff_optimizer_parameter(optimizer, index))).collect();
    let count = parameters.len() as u64;
    // SAFETY: the list has a gradient for each parameter.
    works(unsafe { tuff_optimizer_step(optimizer, parameters.as_ptr(), count, null(), 0) });
    read(&parameters);
    made(tuff_optimizer_export(optimizer));
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capi::mesh::{tuff_mesh_create, tuff_mesh_intersect};

    /// Adds one to every `step`th byte in turn.
    fn check_changes(blob: &[u8], step: usize) {
        assert!(run(blob));
        let is_accepted = |&at: &usize| {
            let mut changed = blob.to_vec();
            changed[at] = changed[at].wrapping_add(1);
            run(&changed)
        };
        let accepted = (0..blob.len()).step_by(step).filter(is_accepted).count() * step;
        assert!(accepted > blob.len() / 10 && accepted < blob.len());
    }

    #[test]
    fn a_changed_program_is_refused_or_runs() {
        check_changes(&crate::exchange::tests::exported().0, 3);
    }

    #[test]
    fn a_changed_function_is_refused_or_runs() {
        check_changes(include_bytes!("../../../bindings/python/tests/stored/function.tuff"), 7);
    }

    #[test]
    fn a_changed_tree_of_triangles_is_refused_or_searched() {
        // SAFETY: each pointer is to as many elements as its call takes.
        let blob = unsafe {
            let context = tuff_context_create(c"cpu".as_ptr());
            let vertices = tuff_reshape(tuff_arange(context, TUFF_F32, 9), [3, 3].as_ptr(), 2);
            let faces = tuff_reshape(tuff_arange(context, TUFF_U32, 3), [1, 3].as_ptr(), 2);
            let x = tuff_variable(tuff_arange(context, TUFF_F32, 2));
            let (mesh, ray) = (tuff_mesh_create(vertices, faces), [x; 3]);
            let mask = tuff_scalar(context, TUFF_BOOL, 1.0);
            let mut hit = std::mem::zeroed();
            tuff_mesh_intersect(mesh, ray.as_ptr(), ray.as_ptr(), x, x, mask, &mut hit);
            contents(tuff_export([x, hit.t].as_ptr(), 2, 1))
        };
        check_changes(&blob, 2);
    }
}
