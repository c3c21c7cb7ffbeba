//! Frozen functions. A failure of the function is TUFF_ERROR_CALLBACK.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use super::array::{info_of, tuff_array_info};
use super::call::{self, handle, status};
use super::callback::{Payload, call_host};
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, ensure, error};
use crate::library::frozen::{self, Call, Callback, Frozen, Function};
use crate::program::{Form, stored::StoredFunction};
use crate::runtime::objects::Blob;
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
        let callback: Callback = Arc::new(move |key, inputs, outputs| {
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
        with_context(context, |session| session.issue_object(Frozen::new(Function::Host(callback))))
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

/// Traces a frozen function once more, for inputs with the types and shapes of `examples`, and writes
/// its operations to a versioned, checksummed blob. Any later version of Tuff can import that, on any
/// device. Each float input is traced as a variable, so the function may take derivatives for it.
/// The arrays, textures, meshes and optimisers' parameters that it reads are stored by value. A
/// custom rule, a host function, and a change to an object from outside are TUFF_ERROR_UNSUPPORTED.
/// It may have 65,536 results. An imported function needs no examples.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_export(
    frozen: tuff_frozen,
    key: u64,
    examples: *const tuff_array,
    count: u64,
) -> tuff_blob {
    handle("tuff_frozen_export", || {
        // SAFETY: the header's contract for pointers.
        let examples = unsafe { pointers::list(examples, count, "examples")? };
        with_session(frozen, |session| {
            let examples = session.arrays(&examples)?;
            let bytes = frozen::export::export(session, frozen, key, &examples)?;
            session.issue_object(Blob(bytes))
        })
    })
}

/// The function that `tuff_frozen_export` wrote, for `tuff_frozen_call`. It takes inputs of the
/// examples' types and shapes, and has no use for a key. It can be differentiated, and called in a
/// vmap, scan, iterate or frozen function; also in a loop's or a switch's body, if it takes and gives
/// scalars. Data that is damaged, or newer than the library, is TUFF_ERROR_FORMAT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_import(
    context: tuff_context,
    data: *const c_void,
    bytes: u64,
) -> tuff_frozen {
    handle("tuff_frozen_import", || {
        // SAFETY: the header's contract for pointers.
        let sealed = unsafe { pointers::bytes(data, pointers::size(bytes))? };
        with_context(context, |session| frozen::export::import(session, sealed))
    })
}

#[repr(C)]
pub struct tuff_frozen_info {
    pub size: u64,
    pub input_count: u64,
    pub output_count: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_frozen_info {}

fn imported(frozen: tuff_frozen) -> Result<Arc<StoredFunction>> {
    call::with_object(frozen, |_, own: &mut Frozen| own.stored())
}

/// How many inputs and results an imported function has. Any other frozen function has no fixed
/// ones, and is TUFF_ERROR_STATE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_describe(
    frozen: tuff_frozen,
    out: *mut tuff_frozen_info,
) -> tuff_status {
    let describe = || {
        let function = imported(frozen)?;
        Ok(tuff_frozen_info {
            size: 0,
            input_count: function.arguments().len() as u64,
            output_count: function.program.results().len() as u64,
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_frozen_describe", out, describe) }
}

fn describe_one(
    mut forms: impl ExactSizeIterator<Item = Form>,
    index: u64,
    what: &str,
) -> Result<tuff_array_info> {
    let count = forms.len();
    let (dtype, shape) = forms.nth(pointers::size(index)).ok_or_else(|| {
        error!(InvalidArgument, "the function has {count} {what}, and the index is {index}")
    })?;
    Ok(info_of(dtype, &shape))
}

/// The type and the shape of an imported function's input number `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_describe_input(
    frozen: tuff_frozen,
    index: u64,
    out: *mut tuff_array_info,
) -> tuff_status {
    let describe = || describe_one(imported(frozen)?.arguments().iter().cloned(), index, "inputs");
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_frozen_describe_input", out, describe) }
}

/// The type and the shape of an imported function's result number `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_describe_output(
    frozen: tuff_frozen,
    index: u64,
    out: *mut tuff_array_info,
) -> tuff_status {
    let describe = || describe_one(imported(frozen)?.program.results(), index, "results");
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_frozen_describe_output", out, describe) }
}

/// Sets the text that says how a language nests the function's inputs and results, in the form that
/// docs/compatibility.md gives. The function itself may set it while it is traced. An export stores
/// the text, and the library never reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_frozen_set_structure(
    frozen: tuff_frozen,
    structure: *const c_char,
) -> tuff_status {
    status("tuff_frozen_set_structure", || {
        // SAFETY: the header's contract for pointers.
        let text = unsafe { pointers::text(structure, "the structure")? };
        let text =
            text.ok_or_else(|| error!(InvalidArgument, "the structure is a null pointer"))?;
        call::with_object(frozen, |_, own: &mut Frozen| {
            own.structure = text.into();
            Ok(())
        })
    })
}

/// That text; empty if the function has none.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_frozen_structure(frozen: tuff_frozen) -> tuff_blob {
    handle("tuff_frozen_structure", || {
        call::with_object(frozen, |session, own: &mut Frozen| {
            session.issue_object(Blob(own.structure.clone().into()))
        })
    })
}
