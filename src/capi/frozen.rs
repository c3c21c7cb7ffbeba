//! Frozen functions. A failure of the function is TUFF_ERROR_CALLBACK.

use std::ffi::c_void;
use std::sync::Arc;

use super::call::{self, handle};
use super::callback::{Payload, call_host};
use super::pointers;
use super::types::*;
use crate::error::{Result, ensure, error};
use crate::library::frozen::{self, Call, Frozen, Function};
use crate::runtime::{with_context, with_session};

/// A function that is traced once for each kind of inputs, and replayed after that.
pub type tuff_frozen = u64;

/// Records a function of `inputs`, and writes its results to `outputs`. On entry `*output_count` is
/// the room in `outputs`; lower it if there are fewer results. Tuff releases the handles that it
/// lent, and the results, afterwards; a scope releases the rest.
pub type tuff_frozen_callback = Option<
    unsafe extern "C-unwind" fn(
        payload: *mut c_void,
        key: u64,
        inputs: *const tuff_array,
        input_count: u64,
        outputs: *mut tuff_array,
        output_count: *mut u64,
    ) -> tuff_status,
>;

/// Freezes `function`, which `tuff_frozen_call` calls only for inputs whose number, types or
/// shapes it has not met. It then gets placeholders: reading an array is an error, and
/// `tuff_eval` does nothing. The other arrays that it uses are fixed from then on, and a graph
/// reset keeps them. Each replay steps the optimisers that it stepped, from their state and
/// settings at that time, and sets the parameters, texels and vertices that it set. A change to a
/// texture, a mesh or an optimiser's setting that it read makes it record again. A variable that
/// it makes is new at each call, and can leave it only as a result.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_freeze(
    context: tuff_context,
    function: tuff_frozen_callback,
    payload: *mut c_void,
    destroy: tuff_destructor,
) -> tuff_frozen {
    handle("tuff_freeze", || {
        let payload = Payload { pointer: payload, destroy };
        let callback = function.ok_or_else(|| error!(InvalidArgument, "the function is NULL"))?;
        let function: Function = Arc::new(move |key, inputs, outputs| {
            let (payload, mut count) = (&payload, outputs.len() as u64);
            // SAFETY: each list is as long as the callback's type says.
            call_host(|| unsafe {
                let given = inputs.len() as u64;
                callback(
                    payload.pointer,
                    key,
                    inputs.as_ptr(),
                    given,
                    outputs.as_mut_ptr(),
                    &mut count,
                )
            })?;
            frozen::check_room(pointers::size(count), outputs.len())?;
            outputs.truncate(count as usize);
            Ok(())
        });
        with_context(context, |session| session.issue_object(Frozen::new(function)))
    })
}

/// Calls a frozen function. `key` stands for whatever else it depends on, and is passed on to it:
/// each key has recordings of its own, so 0 will do for most. `out` has room for `*output_count`
/// results, and that becomes their number. They have the values and the derivatives of the plain
/// call, and may be computed at once. If it fails, no optimiser has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_call(
    frozen: tuff_frozen,
    key: u64,
    inputs: *const tuff_array,
    input_count: u64,
    out: *mut tuff_array,
    output_count: *mut u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        let mut room = 0;
        if !output_count.is_null() {
            room = output_count.read_unaligned();
            output_count.write_unaligned(0);
        }
        call::handles_out("tuff_frozen_call", out, room, || {
            ensure!(
                !output_count.is_null(),
                InvalidArgument,
                "the output's count is a null pointer"
            );
            let inputs = pointers::list(inputs, input_count, "inputs")?;
            with_session(frozen, |session| {
                let (inputs, room) = (&session.arrays(&inputs)?, pointers::size(room));
                let results = session
                    .restarting(|session| {
                        frozen::call(session, frozen, Call { key, inputs, room })
                    })?
                    .into_iter();
                let results: Vec<tuff_array> =
                    results.map(|result| session.issue_as_is(result)).collect::<Result<_>>()?;
                output_count.write_unaligned(results.len() as u64);
                Ok(results)
            })
        })
    }
}
