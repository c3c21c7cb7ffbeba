//! First-order optimisers. An optimiser holds its parameters. A parameter's number that is out of
//! range is TUFF_ERROR_INDEX, and a setting out of its range TUFF_ERROR_INVALID_ARGUMENT.

use std::ffi::c_void;

use super::call::{self, handle, status};
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, bail};
use crate::library::optimizer::{Method, Optimizer, Setting};
use crate::runtime::objects::Blob;
use crate::runtime::{Session, with_context, with_session};

/// Parameters, and the state with which it moves them against their gradients.
pub type tuff_optimizer = u64;

/// How an optimiser moves a parameter x that has the gradient g.
pub type tuff_method = u32;
/// v = momentum * v + g, and then x -= rate * v.
pub const TUFF_METHOD_SGD: tuff_method = 1;
/// Kingma and Ba's Adam, with its correction of bias.
pub const TUFF_METHOD_ADAM: tuff_method = 2;
/// Adam, with a weight decay that scales x by 1 - rate * decay and does not enter g.
pub const TUFF_METHOD_ADAMW: tuff_method = 3;
/// s = beta2 * s + (1 - beta2) * g * g, v = momentum * v + g / (sqrt(s) + epsilon), and x -= rate * v.
pub const TUFF_METHOD_RMSPROP: tuff_method = 4;

/// A number that each parameter has. It may change at any step. Only a change of TUFF_SETTING_UNIFORM
/// or TUFF_SETTING_SPARSE compiles a new kernel.
pub type tuff_setting = u32;
pub const TUFF_SETTING_RATE: tuff_setting = 1;
/// Each step ends by clipping the parameter to its bounds, which start infinite.
pub const TUFF_SETTING_LOWER: tuff_setting = 2;
pub const TUFF_SETTING_UPPER: tuff_setting = 3;
/// It adds decay * x to g, and starts at 0. For AdamW it scales x instead, and starts at 0.01.
pub const TUFF_SETTING_WEIGHT_DECAY: tuff_setting = 4;
/// Of SGD and RMSProp; it starts at 0.
pub const TUFF_SETTING_MOMENTUM: tuff_setting = 5;
/// Of Adam and AdamW; it starts at 0.9.
pub const TUFF_SETTING_BETA1: tuff_setting = 6;
/// Of Adam and AdamW, where it starts at 0.999, and of RMSProp, where it starts at 0.99.
pub const TUFF_SETTING_BETA2: tuff_setting = 7;
/// Of all but SGD; it starts at 1e-8.
pub const TUFF_SETTING_EPSILON: tuff_setting = 8;
/// 0 or 1, of all but SGD. With 1, every element's step is divided by the root of the parameter's
/// largest mean square, so a smooth gradient gives a smooth step (Nicolet et al. 2021).
pub const TUFF_SETTING_UNIFORM: tuff_setting = 9;
/// 0 or 1. With 1, a step leaves alone each row (a slice along the first axis) whose gradient is all
/// zero, and its moments. Adam then corrects each row's bias by the steps that the row has taken.
pub const TUFF_SETTING_SPARSE: tuff_setting = 10;

#[repr(C)]
pub struct tuff_optimizer_info {
    pub size: u64,
    /// Its parameters.
    pub count: u64,
    /// The steps that it has taken.
    pub steps: u64,
    /// A `tuff_method`.
    pub method: u64,
    /// The moments of each parameter: 1 for SGD, and otherwise 2.
    pub moments: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_optimizer_info {}

/// A frozen function that is being recorded gets a stand-in.
fn with_optimizer<T>(
    optimizer: tuff_optimizer,
    action: impl FnOnce(&mut Session<'_>, &mut Optimizer) -> Result<T>,
) -> Result<T> {
    with_session(optimizer, |session| {
        session.use_stand_in(optimizer, |session, own: &mut Optimizer| own.stand_in(session))?;
        session.with_object(optimizer, action)
    })
}

fn changing_optimizer<T>(
    optimizer: tuff_optimizer,
    action: impl FnOnce(&mut Session<'_>, &mut Optimizer) -> Result<T>,
) -> Result<T> {
    with_optimizer(optimizer, |session, own| {
        session.check_may_change(optimizer).and_then(|()| action(session, own))
    })
}

fn method_from(code: tuff_method) -> Result<Method> {
    Ok(match code {
        TUFF_METHOD_SGD => Method::Sgd,
        TUFF_METHOD_ADAM => Method::Adam,
        TUFF_METHOD_ADAMW => Method::AdamW,
        TUFF_METHOD_RMSPROP => Method::RmsProp,
        _ => bail!(InvalidArgument, "{code} is not a method; use TUFF_METHOD_ADAM or its like"),
    })
}

fn method_code(method: Method) -> tuff_method {
    match method {
        Method::Sgd => TUFF_METHOD_SGD,
        Method::Adam => TUFF_METHOD_ADAM,
        Method::AdamW => TUFF_METHOD_ADAMW,
        Method::RmsProp => TUFF_METHOD_RMSPROP,
    }
}

fn setting_from(code: tuff_setting) -> Result<Setting> {
    Ok(match code {
        TUFF_SETTING_RATE => Setting::Rate,
        TUFF_SETTING_LOWER => Setting::Lower,
        TUFF_SETTING_UPPER => Setting::Upper,
        TUFF_SETTING_WEIGHT_DECAY => Setting::WeightDecay,
        TUFF_SETTING_MOMENTUM => Setting::Momentum,
        TUFF_SETTING_BETA1 => Setting::Beta1,
        TUFF_SETTING_BETA2 => Setting::Beta2,
        TUFF_SETTING_EPSILON => Setting::Epsilon,
        TUFF_SETTING_UNIFORM => Setting::Uniform,
        TUFF_SETTING_SPARSE => Setting::Sparse,
        _ => bail!(InvalidArgument, "{code} is not a setting; use TUFF_SETTING_RATE or its like"),
    })
}

/// An optimiser with no parameters yet. A graph reset keeps its parameters and its state.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_create(
    context: tuff_context,
    method: tuff_method,
) -> tuff_optimizer {
    handle("tuff_optimizer_create", || {
        with_context(context, |session| session.issue_object(Optimizer::new(method_from(method)?)))
    })
}

/// Adds a parameter that starts with the value of `initial`, a float array. Parameters are numbered
/// from 0 as they are added. One of f16 is updated in f32, so that small steps add up.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_add(
    optimizer: tuff_optimizer,
    initial: tuff_array,
    rate: f64,
) -> tuff_status {
    status("tuff_optimizer_add", || {
        changing_optimizer(optimizer, |session, own| {
            session.array(initial).and_then(|initial| own.add(session, initial, rate))
        })
    })
}

/// A parameter's present value, as a variable with no history. Each step and each write makes a new
/// variable, so ask again after one: a derivative for it, or a step, is TUFF_ERROR_DERIVATIVE if the
/// loss was computed from an earlier variable and not from this one.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_parameter(optimizer: tuff_optimizer, index: u64) -> tuff_array {
    handle("tuff_optimizer_parameter", || {
        with_optimizer(optimizer, |session, own| {
            session.issue_as_is(own.variable(pointers::size(index))?)
        })
    })
}

/// Gives a parameter another value, of its type and shape. It keeps its momentum.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_set_parameter(
    optimizer: tuff_optimizer,
    index: u64,
    value: tuff_array,
) -> tuff_status {
    status("tuff_optimizer_set_parameter", || {
        changing_optimizer(optimizer, |session, own| {
            session.array(value).and_then(|value| own.write(session, pointers::size(index), value))
        })
    })
}

/// A moment of a parameter, which has its shape and its type, or f32 for f16. Moment 0 is the velocity,
/// or Adam's running mean of the gradient, and moment 1 is the running mean of the gradient's square.
/// Adam's are those before its correction of bias.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_moment(
    optimizer: tuff_optimizer,
    index: u64,
    moment: u64,
) -> tuff_array {
    handle("tuff_optimizer_moment", || {
        with_optimizer(optimizer, |session, own| {
            session.issue_as_is(own.moment(pointers::size(index), pointers::size(moment))?)
        })
    })
}

/// Gives a moment another value, of its type and shape. Adam's correction of bias goes on as before.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_set_moment(
    optimizer: tuff_optimizer,
    index: u64,
    moment: u64,
    value: tuff_array,
) -> tuff_status {
    status("tuff_optimizer_set_moment", || {
        changing_optimizer(optimizer, |session, own| {
            let place = (pointers::size(index), pointers::size(moment));
            session.array(value).and_then(|value| own.set_moment(session, place, value))
        })
    })
}

/// Keeps, drops, copies or reorders the rows of the parameters in `indices`, together with their moments.
/// For each of them, `rows` has a vector of integers that names the old row for each new one, or a mask
/// of the rows to keep. If it fails, as for a row out of range, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_take_rows(
    optimizer: tuff_optimizer,
    indices: *const u64,
    rows: *const tuff_array,
    count: u64,
) -> tuff_status {
    status("tuff_optimizer_take_rows", || {
        // SAFETY: the header's contract for pointers.
        let (indices, rows) = unsafe {
            (pointers::list(indices, count, "indices")?, pointers::list(rows, count, "rows")?)
        };
        changing_optimizer(optimizer, |session, own| {
            let indices = indices.iter().map(|&index| pointers::size(index));
            let choices: Vec<_> = indices.zip(session.arrays(&rows)?).collect();
            own.take_rows(session, &choices)
        })
    })
}

/// Changes a setting of one parameter. To follow a schedule, set the rate before each step.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_set(
    optimizer: tuff_optimizer,
    index: u64,
    setting: tuff_setting,
    value: f64,
) -> tuff_status {
    status("tuff_optimizer_set", || {
        changing_optimizer(optimizer, |session, own| {
            own.set(session, pointers::size(index), setting_from(setting)?, value)
        })
    })
}

/// Reads a setting of one parameter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_get(
    optimizer: tuff_optimizer,
    index: u64,
    setting: tuff_setting,
    out: *mut f64,
) -> tuff_status {
    let get = || {
        with_optimizer(optimizer, |_, own| own.get(pointers::size(index), setting_from(setting)?))
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::value_out("tuff_optimizer_get", out, get) }
}

/// Updates every parameter, given a gradient of its type and shape for each. An f16 parameter's may
/// also be f32. It computes the updates together with the arrays in `also`, such as the loss, so
/// that shared work is done once.
/// If it fails, even by a kernel's fault, the optimiser is as it was; so it waits for the device if
/// a kernel could find one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_step(
    optimizer: tuff_optimizer,
    gradients: *const tuff_array,
    count: u64,
    also: *const tuff_array,
    also_count: u64,
) -> tuff_status {
    status("tuff_optimizer_step", || {
        // SAFETY: the header's contract for pointers.
        let (gradients, also) = unsafe {
            (
                pointers::list(gradients, count, "gradients")?,
                pointers::list(also, also_count, "also")?,
            )
        };
        changing_optimizer(optimizer, |session, own| {
            let (gradients, also) = (session.arrays(&gradients)?, session.arrays(&also)?);
            own.step(session, &gradients, &also)
        })
    })
}

/// As `tuff_optimizer_step`, with the gradients of `loss`, which it computes too. A loss that depends
/// on no parameter is TUFF_ERROR_DERIVATIVE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_descend(
    optimizer: tuff_optimizer,
    loss: tuff_array,
    also: *const tuff_array,
    also_count: u64,
) -> tuff_status {
    status("tuff_optimizer_descend", || {
        // SAFETY: the header's contract for pointers.
        let also = unsafe { pointers::list(also, also_count, "also")? };
        changing_optimizer(optimizer, |session, own| {
            let (loss, also) = (session.array(loss)?, session.arrays(&also)?);
            own.descend(session, loss, &also)
        })
    })
}

/// Describes an optimiser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_describe(
    optimizer: tuff_optimizer,
    out: *mut tuff_optimizer_info,
) -> tuff_status {
    let describe = || {
        with_optimizer(optimizer, |_, own| {
            let (count, method) = (own.count() as u64, method_code(own.method).into());
            let moments = own.method.moments() as u64;
            Ok(tuff_optimizer_info { size: 0, count, steps: own.steps, method, moments })
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_optimizer_describe", out, describe) }
}

/// The optimiser's parameters, settings and state, as bytes with a version and a checksum.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_optimizer_export(optimizer: tuff_optimizer) -> tuff_blob {
    handle("tuff_optimizer_export", || {
        with_optimizer(optimizer, |session, own| {
            own.export(session).and_then(|bytes| session.issue_object(Blob(bytes)))
        })
    })
}

/// A new optimiser that resumes an exported one, bit for bit. The context may have another device.
/// Damaged data fails with `TUFF_ERROR_FORMAT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_optimizer_import(
    context: tuff_context,
    data: *const c_void,
    bytes: u64,
) -> tuff_optimizer {
    handle("tuff_optimizer_import", || {
        with_context(context, |session| {
            // SAFETY: the header's contract for pointers.
            let data = unsafe { pointers::bytes(data, pointers::size(bytes))? };
            Optimizer::import(session, data).and_then(|own| session.issue_object(own))
        })
    })
}
