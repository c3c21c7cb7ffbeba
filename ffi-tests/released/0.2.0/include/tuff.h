// Tuff: array programs, differentiated to any order and fused for Vulkan or the CPU.
// Generated from src/capi by `make header`; do not edit.
//
// Handles. Every object is a uint64_t whose top bit is clear. 0 is never valid, and no value is
// issued twice in a process. The caller owns each handle that a call returns, and releases it by
// tuff_release or by a scope. No call takes ownership of its arguments unless it says so.
//
// Errors. A call that makes one object returns its handle, or 0. Any other returns a tuff_status
// and, if it fails, zeroes its outputs. A failure sets the thread's last error and leaves existing
// arrays as they were; success leaves the last error alone. A call that gets 0 as an operand fails
// too and keeps the earlier error, so a whole expression needs one check.
//
// Statuses. Any call may fail with TUFF_ERROR_INVALID_HANDLE, _INVALID_ARGUMENT, _LIMIT, _STATE or
// _INTERNAL; one that takes arrays with _TYPE or _SHAPE; and one that uses the device with
// _OUT_OF_MEMORY, _DEVICE, _UNSUPPORTED, _CANCELLED or a fault of a kernel. A section or a function
// names the others. A later version may add statuses.
//
// Names. A function on an object other than an array is tuff_OBJECT_VERB. The object comes first,
// a list is a pointer and then its count, and outputs come last.
//
// Arrays. Operations only record; tuff_read and tuff_eval compute. Shapes broadcast as in NumPy,
// and nothing is converted silently: operands of two types are an error.
//
// Pointers. A pointer is valid for the count that comes with it, and may be NULL if that is 0.
// Strings are UTF-8 and end in 0. The only pointers that Tuff keeps after a call are callbacks,
// their payloads and wrapped memory.
//
// Structs. One that starts with `size` may grow at its end: zero it, set `size` to its sizeof, and
// then set the options that you want. A field of 0 takes its default, and a NULL pointer takes all
// the defaults.
//
// Threads. Any thread may use any context; calls on one context run one at a time. Scopes, open
// bodies and the last error belong to the calling thread. Callbacks and destructors may run on any
// thread that calls Tuff, with no lock held. If one unwinds or exits its thread, Tuff puts that
// thread to sleep for ever.

#ifndef TUFF_H
#define TUFF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// =================================================================================================
// Versions, handles, statuses and element types. No number here ever changes.
// =================================================================================================

// The version of this header. It works with any library that has the same major version and is no
// older.
#define TUFF_VERSION_MAJOR 0

#define TUFF_VERSION_MINOR 2

#define TUFF_VERSION_PATCH 0

// The most axes that an array can have.
#define TUFF_MAX_RANK 32

// `TUFF_OK`, or the cause of a failure.
typedef int32_t tuff_status;

// The type of an array's elements.
typedef uint32_t tuff_dtype;

// One device, one graph and its kernels.
typedef uint64_t tuff_context;

// An immutable, shaped value.
typedef uint64_t tuff_array;

// Releases in bulk the handles that its thread makes while it is open.
typedef uint64_t tuff_scope;

// A loop, a switch or a mapped function that is being recorded.
typedef uint64_t tuff_body;

// Bytes or UTF-8 text, for `tuff_blob_size` and `tuff_blob_read`.
typedef uint64_t tuff_blob;

// Called once, when Tuff no longer needs a payload, even if the call that took it failed.
typedef void (*tuff_destructor)(void *payload);

#define TUFF_OK 0

// A handle is 0, released, made up, of the wrong kind or of another context.
#define TUFF_ERROR_INVALID_HANDLE 1

// A null pointer, an unknown constant, a short buffer or a value out of its range.
#define TUFF_ERROR_INVALID_ARGUMENT 2

// Operands differ in type, or have one that the operation does not take.
#define TUFF_ERROR_TYPE 3

// Shapes do not broadcast or fit, or an axis does not exist.
#define TUFF_ERROR_SHAPE 4

// An index was out of range.
#define TUFF_ERROR_INDEX 5

// The call is not allowed now, as when a body is open.
#define TUFF_ERROR_STATE 6

// The derivative that was asked for cannot be given.
#define TUFF_ERROR_DERIVATIVE 7

// The device, or Tuff, lacks a feature.
#define TUFF_ERROR_UNSUPPORTED 8

// The device or the host is full, or the context has reached its limit.
#define TUFF_ERROR_OUT_OF_MEMORY 9

// The device failed or was lost.
#define TUFF_ERROR_DEVICE 10

// A stated limit was passed, or the driver cut a loop short.
#define TUFF_ERROR_LIMIT 11

// Stored data is damaged, or from a newer version.
#define TUFF_ERROR_FORMAT 12

// One of the host's callbacks failed.
#define TUFF_ERROR_CALLBACK 13

// `tuff_context_cancel` stopped the evaluation.
#define TUFF_ERROR_CANCELLED 14

// A fault in Tuff itself. Please report it.
#define TUFF_ERROR_INTERNAL 15

// An operation made a NaN, in a context with the option `check_nan`.
#define TUFF_ERROR_NAN 16

// One byte, which is true unless it is 0.
#define TUFF_BOOL 1

#define TUFF_I32 2

#define TUFF_U32 3

#define TUFF_I64 4

#define TUFF_U64 5

// IEEE 754 binary16.
#define TUFF_F16 6

#define TUFF_F32 7

#define TUFF_F64 8

// The integers of 8 and 16 bits are computed in 32, and wrap after each operation.
#define TUFF_I8 9

#define TUFF_U8 10

#define TUFF_I16 11

#define TUFF_U16 12

// =================================================================================================
// The calling thread's last error. None of these fails.
// =================================================================================================

// The status of this thread's last failure, or `TUFF_OK` if it has none.
tuff_status tuff_last_status(void);

// The message of this thread's last failure, or "". It lasts until the thread's next failure or
// `tuff_clear_error`.
const char *tuff_last_error(void);

// Forgets this thread's last failure.
void tuff_clear_error(void);

// =================================================================================================
// Releasing, scopes and pinning. Ending any scope but the innermost is TUFF_ERROR_STATE.
// =================================================================================================

// Releases a handle of any kind. An open body is abandoned. A scope is closed, with those inside
// it. A context is destroyed, and its other handles can then only be released.
//
// It works from any thread (for a scope, only from the thread that opened it), in a finalizer and
// in a callback. It never waits for the device, and never changes the last error.
tuff_status tuff_release(uint64_t handle);

// Another handle to the same array, which is released separately. If the array is a variable, the
// new handle is the same variable.
tuff_array tuff_retain(tuff_array array);

// The context that a handle belongs to: the value that its creation gave, not a new handle.
tuff_context tuff_context_of(uint64_t handle);

// Opens a scope on this thread. Scopes nest.
tuff_scope tuff_scope_begin(void);

// Closes this thread's innermost scope, and releases each handle made in it except those in
// `keep`, which pass to the scope around it. If it fails, the scope is still open.
tuff_status tuff_scope_end(tuff_scope scope, const uint64_t *keep, uint64_t count);

// Makes every `tuff_graph_reset` keep this handle. Releasing it still works.
tuff_status tuff_pin(tuff_array array);

// Undoes `tuff_pin`.
tuff_status tuff_unpin(tuff_array array);

// =================================================================================================
// Devices and contexts. A name that no device has is TUFF_ERROR_INVALID_ARGUMENT, and Vulkan
// without a driver TUFF_ERROR_UNSUPPORTED. A reset or a detach is TUFF_ERROR_STATE while a body is
// open or a callback is running.
// =================================================================================================

typedef struct tuff_device_info {
  uint64_t size;
  // What `tuff_context_create` takes: "cpu", "vulkan:0" and so on.
  char name[32];
  // The product's name.
  char description[256];
  // 0 for the CPU and for software Vulkan drivers.
  uint64_t is_gpu;
} tuff_device_info;

typedef struct tuff_context_options {
  uint64_t size;
  // The most bytes that the context's arrays, pools and scratch may take; 0 for no limit.
  uint64_t memory_limit;
  // The most threads that the CPU back end uses; 0 for all cores.
  uint64_t threads;
  // Not 0: allows contraction and the device's own, less accurate, elementary functions.
  uint64_t fast_math;
  // Not 0: gives each operation a kernel of its own, to find faults with.
  uint64_t no_fusion;
  // Not 0: checks each operation, slowly, and fails an evaluation at the first to make a NaN.
  uint64_t check_nan;
  // Not 0: waits for each launch, and remembers it for `tuff_context_kernel_history`.
  uint64_t keep_history;
  // TUFF_F32 or TUFF_F64, and 0 for TUFF_F64: see `tuff_context_default_float`.
  uint64_t default_float;
} tuff_context_options;

typedef struct tuff_stats {
  uint64_t size;
  uint64_t live_nodes;
  // The context's own handle is not counted.
  uint64_t live_handles;
  // In the buffers of live arrays.
  uint64_t device_bytes;
  // Kept for reuse, until `tuff_context_trim`.
  uint64_t pooled_bytes;
  uint64_t kernels_compiled;
  uint64_t kernels_launched;
  uint64_t kernels_cached;
  // To a Vulkan queue.
  uint64_t submissions;
} tuff_stats;

// The version of the library that is running: major * 1000000 + minor * 1000 + patch.
uint32_t tuff_version(void);

// Counts the devices: the CPU, which is number 0, and then those of Vulkan, best first.
tuff_status tuff_device_count(uint64_t *out);

// Describes a device, by its number.
tuff_status tuff_device_describe(uint64_t index, struct tuff_device_info *out);

// Makes a context on "cpu", "vulkan" or "vulkan:N". NULL or "auto" takes the device that the
// environment variable TUFF_DEVICE names, or else a hardware GPU that opens and has f64 and 64-bit
// atomics, or else the CPU. With f32 as the option `default_float`, the GPU needs neither.
tuff_context tuff_context_create(const char *device);

// As `tuff_context_create`, with options.
tuff_context tuff_context_create_with(const char *device,
                                      const struct tuff_context_options *options);

// Describes the context's device.
tuff_status tuff_context_describe(tuff_context context, struct tuff_device_info *out);

// Gives the context's `default_float`, which is the type for floats that have none of their
// own, such as a host's numbers and the quotients of integers. Every function here is told its
// types, so code that passes this one serves devices with and without f64.
tuff_status tuff_context_default_float(tuff_context context, tuff_dtype *out);

// Counts what the context holds and has done, once unreachable history has been freed.
tuff_status tuff_context_stats(tuff_context context, struct tuff_stats *out);

// Starts the work that is queued for the device, without waiting for it.
tuff_status tuff_context_flush(tuff_context context);

// Waits until the device has done all that has been evaluated.
tuff_status tuff_context_sync(tuff_context context);

// Stops the evaluation that is running, from any thread and without waiting. What it was
// computing fails with `TUFF_ERROR_CANCELLED`; later evaluations are unaffected.
tuff_status tuff_context_cancel(tuff_context context);

// Gives pooled memory back to the system.
tuff_status tuff_context_trim(tuff_context context);

// Evaluates the arrays in `keep`, the pinned ones and those that objects hold, and cuts their
// history; their handles stay valid, and variables stay variables. Every other array handle of
// the context goes stale. Compiled kernels stay. If it fails, nothing has changed.
tuff_status tuff_graph_reset(tuff_context context, const tuff_array *keep, uint64_t count);

// Makes every existing array a constant to later derivatives. It computes nothing, every handle
// stays valid, and variables stay variables.
tuff_status tuff_graph_detach(tuff_context context);

// =================================================================================================
// Making arrays, asking about them, and reading them. A value that its type cannot hold, or a
// buffer that is too short, is TUFF_ERROR_INVALID_ARGUMENT.
// =================================================================================================

typedef struct tuff_array_info {
  uint64_t size;
  // Elements in all. A value of a body has rank 0.
  uint64_t count;
  uint64_t rank;
  uint64_t dims[32];
  tuff_dtype dtype;
  uint32_t is_variable;
  // Reading it would launch no kernel.
  uint32_t is_evaluated;
  // It is a value of a body that is being recorded.
  uint32_t is_in_body;
} tuff_array_info;

// Copies `count` elements into a new array of rank 1.
tuff_array tuff_from_host(tuff_context context, tuff_dtype dtype, const void *data, uint64_t count);

// An array of rank 1 with `count` copies of `value`. An integer type must hold it exactly.
tuff_array tuff_full(tuff_context context, tuff_dtype dtype, double value, uint64_t count);

// `value` as an array of rank 0. An integer type must hold it exactly.
tuff_array tuff_scalar(tuff_context context, tuff_dtype dtype, double value);

// The one element at `data` as an array of rank 0: for integers that a double cannot hold.
tuff_array tuff_scalar_from_host(tuff_context context, tuff_dtype dtype, const void *data);

// `value` as an array of rank 0, with the context and type of `like`.
tuff_array tuff_scalar_like(tuff_array like, double value);

// Copies of `value`, with the context, type and shape of `like`.
tuff_array tuff_full_like(tuff_array like, double value);

// 0, 1, ..., `count` - 1. An integer type must hold them all.
tuff_array tuff_arange(tuff_context context, tuff_dtype dtype, uint64_t count);

// Describes an array, and computes nothing.
tuff_status tuff_describe(tuff_array array, struct tuff_array_info *out);

// Computes the arrays together, in as few kernels as it can. It does not wait for the device.
tuff_status tuff_eval(const tuff_array *arrays, uint64_t count);

// Computes an array if need be, waits for it, and copies its elements, row-major, to `out`, which
// has room for `bytes`. It fails if a kernel that the array was computed from found a fault.
tuff_status tuff_read(tuff_array array, void *out, uint64_t bytes);

// =================================================================================================
// Evenly spaced numbers. One that the type cannot hold is TUFF_ERROR_INVALID_ARGUMENT.
// =================================================================================================

// `start` + i * `step`, for i from 0 to `count` - 1. An integer type must hold them all.
tuff_array tuff_range(tuff_context context,
                      tuff_dtype dtype,
                      double start,
                      double step,
                      uint64_t count);

// `count` evenly spaced floats from `start` to `stop`, which are exact. If `exclusive` is not 0,
// they end one step short of `stop`.
tuff_array tuff_linspace(tuff_context context,
                         tuff_dtype dtype,
                         double start,
                         double stop,
                         uint64_t count,
                         uint32_t exclusive);

// =================================================================================================
// Arrays in the host's own memory, which stays the host's. Memory that is not aligned is
// TUFF_ERROR_INVALID_ARGUMENT.
// =================================================================================================

// An array's elements, row-major, for the host to read but never to write.
typedef struct tuff_host_view {
  uint64_t size;
  const void *data;
  uint64_t bytes;
  void *payload;
  // Call it once, with `payload`, from any thread.
  tuff_destructor release;
} tuff_host_view;

// An array of rank 1 that reads `count` elements where they are, with no copy. They are aligned
// to their size, and a bool is 0 or 1. Tuff never writes to them.
//
// They must stay as they are until `release` is called: once no array, unevaluated result,
// derivative history or object needs them, or by `tuff_unwrap`. A device other than the CPU
// copies them, and calls it at once.
tuff_array tuff_wrap_host(tuff_context context,
                          tuff_dtype dtype,
                          const void *data,
                          uint64_t count,
                          void *payload,
                          tuff_destructor release);

// Releases the handle of a wrapped array, or of a reshaping of one, and ends Tuff's use of the
// wrapped memory: whatever still needs the elements gets a copy, so no result changes. On the CPU
// the memory is the host's again when it returns. If it fails, the handle stays valid.
tuff_status tuff_unwrap(tuff_array array);

// Computes an array on the CPU if need be, and shows its elements where they are, with no copy.
// They stay as they are until the view's `release` is called, even if the context is released
// first. A wrapped array shows the host's own memory, and puts off that memory's `release`. On
// another device it is TUFF_ERROR_UNSUPPORTED.
tuff_status tuff_view_host(tuff_array array, struct tuff_host_view *out);

// Computes an array if need be, waits for the device, and fails if `tuff_read` would. It copies
// nothing, so use it for an array whose elements stay on the device.
tuff_status tuff_verify(tuff_array array);

// =================================================================================================
// Operations on each element. Their operands have one type, and broadcast. No value of an operand
// is an error.
// =================================================================================================

// a + b. Integers wrap.
tuff_array tuff_add(tuff_array a, tuff_array b);

// a - b. Integers wrap.
tuff_array tuff_sub(tuff_array a, tuff_array b);

// a * b. Integers wrap.
tuff_array tuff_mul(tuff_array a, tuff_array b);

// a / b. Integers truncate; x / 0 is 0, and MIN / -1 is MIN.
tuff_array tuff_div(tuff_array a, tuff_array b);

// The upper half of the full product of two integers.
tuff_array tuff_mul_high(tuff_array a, tuff_array b);

// The lesser of a and b. A NaN spreads, and a tie goes to a.
tuff_array tuff_minimum(tuff_array a, tuff_array b);

// The greater of a and b. A NaN spreads, and a tie goes to a.
tuff_array tuff_maximum(tuff_array a, tuff_array b);

// a & b, of integers or bools.
tuff_array tuff_and(tuff_array a, tuff_array b);

// a | b, of integers or bools.
tuff_array tuff_or(tuff_array a, tuff_array b);

// a ^ b, of integers or bools.
tuff_array tuff_xor(tuff_array a, tuff_array b);

// a << b. A count that is negative, or the width or more, gives 0.
tuff_array tuff_shl(tuff_array a, tuff_array b);

// a >> b. A count that is negative, or the width or more, gives 0, or a signed type's sign.
tuff_array tuff_shr(tuff_array a, tuff_array b);

// a == b, as bool.
tuff_array tuff_eq(tuff_array a, tuff_array b);

// a != b, as bool.
tuff_array tuff_ne(tuff_array a, tuff_array b);

// a < b, as bool.
tuff_array tuff_lt(tuff_array a, tuff_array b);

// a <= b, as bool.
tuff_array tuff_le(tuff_array a, tuff_array b);

// a > b, as bool.
tuff_array tuff_gt(tuff_array a, tuff_array b);

// a >= b, as bool.
tuff_array tuff_ge(tuff_array a, tuff_array b);

// C's a % b and fmod: the remainder, with the sign of a. For integers, x % 0 is x.
tuff_array tuff_rem(tuff_array a, tuff_array b);

// -x. Integers wrap.
tuff_array tuff_neg(tuff_array x);

// |x|. Its slope at 0 is 1.
tuff_array tuff_abs(tuff_array x);

// The complement of each bit, or of a bool.
tuff_array tuff_not(tuff_array x);

// The number of bits that are set.
tuff_array tuff_popcount(tuff_array x);

// The number of zero bits above the highest that is set; the width, for 0.
tuff_array tuff_leading_zeros(tuff_array x);

// The square root.
tuff_array tuff_sqrt(tuff_array x);

// Rounds down.
tuff_array tuff_floor(tuff_array x);

// Rounds up.
tuff_array tuff_ceil(tuff_array x);

// Rounds toward zero.
tuff_array tuff_trunc(tuff_array x);

// Rounds to the nearest integer, and a tie to the even one.
tuff_array tuff_rint(tuff_array x);

// a * b + c, rounded once where the device can.
tuff_array tuff_fma(tuff_array a, tuff_array b, tuff_array c);

// `if_true` where `mask` is true, else `if_false`. The value that is not selected adds nothing to
// a derivative, even if it is NaN.
tuff_array tuff_select(tuff_array mask, tuff_array if_true, tuff_array if_false);

// Converts. Floats round, and integers wrap; float to integer truncates and saturates, and NaN
// gives 0.
tuff_array tuff_cast(tuff_array x, tuff_dtype dtype);

// The same bits, as another type of the same size.
tuff_array tuff_bitcast(tuff_array x, tuff_dtype dtype);

// =================================================================================================
// Operators with a host scalar, in one call.
// =================================================================================================

// Stands for the function of the same name: `TUFF_OP_ADD` for `tuff_add`.
typedef uint32_t tuff_op;

#define TUFF_OP_ADD 1

#define TUFF_OP_SUB 2

#define TUFF_OP_MUL 3

#define TUFF_OP_DIV 4

#define TUFF_OP_MINIMUM 5

#define TUFF_OP_MAXIMUM 6

#define TUFF_OP_AND 7

#define TUFF_OP_OR 8

#define TUFF_OP_XOR 9

#define TUFF_OP_SHL 10

#define TUFF_OP_SHR 11

#define TUFF_OP_EQ 12

#define TUFF_OP_NE 13

#define TUFF_OP_LT 14

#define TUFF_OP_LE 15

#define TUFF_OP_GT 16

#define TUFF_OP_GE 17

// Add this to an operator to make the scalar its first operand.
#define TUFF_OP_SCALAR_FIRST 128

// x `op` `value`: what the operator's own function gives for x and `tuff_scalar_like(x, value)`,
// with no handle to release for the scalar. So 1 - x is
// `tuff_with_scalar(x, TUFF_OP_SUB + TUFF_OP_SCALAR_FIRST, 1)`.
tuff_array tuff_with_scalar(tuff_array x, tuff_op op, double value);

// =================================================================================================
// Operations on each element that are made of several others, under the same rules.
// =================================================================================================

// x to a whole power, by multiplications, each of which rounds. Integers wrap, and take no
// negative exponent.
tuff_array tuff_powi(tuff_array x, int64_t exponent);

// a / b, rounded down: Python's // and Julia's fld. For integers, x / 0 is 0.
tuff_array tuff_floor_div(tuff_array a, tuff_array b);

// What `tuff_floor_div` leaves, with the sign of b: Python's % and Julia's mod. For integers,
// x % 0 is x.
tuff_array tuff_floor_rem(tuff_array a, tuff_array b);

// 1 or -1; a zero or a NaN is its own sign.
tuff_array tuff_sign(tuff_array x);

// Rounds to the nearest integer, and a tie away from zero, as C's round does.
tuff_array tuff_round(tuff_array x);

// (1 - t) * a + t * b, of floats. It is exactly a at 0 and b at 1.
tuff_array tuff_lerp(tuff_array a, tuff_array b, tuff_array t);

// A smooth step, of floats: 0 where x is at most `start`, 1 from `end` on, and 3t^2 - 2t^3 of
// t = (x - start) / (end - start) between them. It falls if `start` is the greater.
tuff_array tuff_smoothstep(tuff_array start, tuff_array end, tuff_array x);

// minimum(maximum(x, lower), upper). A NaN spreads, and a tie goes to x.
tuff_array tuff_clip(tuff_array x, tuff_array lower, tuff_array upper);

// The magnitude of a with the sign bit of b, of floats.
tuff_array tuff_copysign(tuff_array a, tuff_array b);

// Whether x, of any type, is NaN.
tuff_array tuff_isnan(tuff_array x);

// Whether x, of any type, is infinite.
tuff_array tuff_isinf(tuff_array x);

// Whether x, of any type, is neither infinite nor NaN.
tuff_array tuff_isfinite(tuff_array x);

// =================================================================================================
// Elementary functions of floats, each within 4 ULP and with C's special values.
// =================================================================================================

// e^x.
tuff_array tuff_exp(tuff_array x);

// 2^x.
tuff_array tuff_exp2(tuff_array x);

// e^x - 1, accurate near 0.
tuff_array tuff_expm1(tuff_array x);

// The natural logarithm.
tuff_array tuff_log(tuff_array x);

// The logarithm to base 2.
tuff_array tuff_log2(tuff_array x);

// The logarithm to base 10.
tuff_array tuff_log10(tuff_array x);

// log(1 + x), accurate near 0.
tuff_array tuff_log1p(tuff_array x);

// The sine.
tuff_array tuff_sin(tuff_array x);

// The cosine.
tuff_array tuff_cos(tuff_array x);

// The tangent.
tuff_array tuff_tan(tuff_array x);

// The inverse sine.
tuff_array tuff_asin(tuff_array x);

// The inverse cosine.
tuff_array tuff_acos(tuff_array x);

// The inverse tangent.
tuff_array tuff_atan(tuff_array x);

// The hyperbolic sine.
tuff_array tuff_sinh(tuff_array x);

// The hyperbolic cosine.
tuff_array tuff_cosh(tuff_array x);

// The hyperbolic tangent.
tuff_array tuff_tanh(tuff_array x);

// The inverse hyperbolic sine.
tuff_array tuff_asinh(tuff_array x);

// The inverse hyperbolic cosine.
tuff_array tuff_acosh(tuff_array x);

// The inverse hyperbolic tangent.
tuff_array tuff_atanh(tuff_array x);

// The cube root.
tuff_array tuff_cbrt(tuff_array x);

// 1 / sqrt(x).
tuff_array tuff_rsqrt(tuff_array x);

// The error function.
tuff_array tuff_erf(tuff_array x);

// The inverse error function.
tuff_array tuff_erfinv(tuff_array x);

// log |gamma(x)|.
tuff_array tuff_lgamma(tuff_array x);

// 1 / (1 + e^-x).
tuff_array tuff_sigmoid(tuff_array x);

// log(1 + e^x).
tuff_array tuff_softplus(tuff_array x);

// x to the power y.
tuff_array tuff_pow(tuff_array x, tuff_array y);

// The angle of the point (x, y).
tuff_array tuff_atan2(tuff_array y, tuff_array x);

// sqrt(x^2 + y^2), without overflow or underflow on the way.
tuff_array tuff_hypot(tuff_array x, tuff_array y);

// =================================================================================================
// More functions of each float, under the same rules.
// =================================================================================================

// sin(pi x) / (pi x), which is 1 at 0. Its derivatives are accurate at and near 0 too.
tuff_array tuff_sinc(tuff_array x);

// log(exp(a) + exp(b)), in which no exponential overflows.
tuff_array tuff_logaddexp(tuff_array a, tuff_array b);

// Whether the sign bit is set, as it is in -0.
tuff_array tuff_signbit(tuff_array x);

// The float next to a, towards b. Its slope is 1 in a, and 0 in b.
tuff_array tuff_nextafter(tuff_array a, tuff_array b);

// x, with `nan` for a NaN, `above` for +infinity and `below` for -infinity.
tuff_array tuff_nan_to_num(tuff_array x, tuff_array nan, tuff_array above, tuff_array below);

// Whether |a - b| <= `absolute` + `relative` * |b|. An infinity is close only to itself, and a NaN
// to a NaN if `equal_nan` is not 0.
tuff_array tuff_isclose(tuff_array a,
                        tuff_array b,
                        tuff_array relative,
                        tuff_array absolute,
                        uint32_t equal_nan);

// Rounds to `decimals` places after the point, or before it if negative. A tie goes to even.
tuff_array tuff_round_to(tuff_array x, int64_t decimals);

// =================================================================================================
// Changes of shape, which move no data until a kernel reads them. An axis counts from the end if
// it is negative; one that the array lacks is TUFF_ERROR_SHAPE. A slice that runs past the end of
// its axis is TUFF_ERROR_INDEX. A value of a body is one lane's scalar, so to reshape, transpose,
// slice or join it is TUFF_ERROR_STATE.
// =================================================================================================

// The same elements, row-major, in another shape.
tuff_array tuff_reshape(tuff_array x, const uint64_t *dims, uint64_t rank);

// `x`, repeated along the axes that it lacks or has a size of 1 in.
tuff_array tuff_broadcast_to(tuff_array x, const uint64_t *dims, uint64_t rank);

// Axis i of the result is axis `axes[i]` of `x`.
tuff_array tuff_transpose(tuff_array x, const int64_t *axes, uint64_t rank);

// `count` elements along `axis`, from `start` and `step` apart. The step may be negative.
tuff_array tuff_slice(tuff_array x, int64_t axis, uint64_t start, uint64_t count, int64_t step);

// The arrays, one after another along `axis`. They agree in every other axis.
tuff_array tuff_concatenate(const tuff_array *arrays, uint64_t count, int64_t axis);

// The arrays, which have one shape, along a new axis that is number `axis` of the result.
tuff_array tuff_stack(const tuff_array *arrays, uint64_t count, int64_t axis);

// The reverse of `tuff_stack`: writes each slice of `x` along `axis` to `out`, without that axis.
// `count` is the size of the axis. The slices of a vector are its elements, for scalar code.
tuff_status tuff_unstack(tuff_array x, int64_t axis, tuff_array *out, uint64_t count);

// =================================================================================================
// Padding, repeating and rotating, under the same rules.
// =================================================================================================

// How `tuff_pad` continues `a b c`.
typedef uint32_t tuff_padding;

// `0 0 a b c 0 0`
#define TUFF_PAD_ZERO 1

// `a a a b c c c`
#define TUFF_PAD_EDGE 2

// `c b a b c b a`
#define TUFF_PAD_REFLECT 3

// `b a a b c c b`
#define TUFF_PAD_SYMMETRIC 4

// `b c a b c a b`
#define TUFF_PAD_WRAP 5

// `x`, with `before[i]` more elements at the start of axis i and `after[i]` more at its end.
tuff_array tuff_pad(tuff_array x,
                    const uint64_t *before,
                    const uint64_t *after,
                    uint64_t rank,
                    tuff_padding padding);

// As `tuff_pad`, with the new elements from `value`, which broadcasts to the result.
tuff_array tuff_pad_with(tuff_array x,
                         tuff_array value,
                         const uint64_t *before,
                         const uint64_t *after,
                         uint64_t rank);

// Copies of `x` side by side: `a b a b`. The last of `counts` is for the last axis, and `x` gains
// leading axes if it has too few.
tuff_array tuff_tile(tuff_array x, const uint64_t *counts, uint64_t rank);

// Each slice along `axis`, `count` times: `a a b b`.
tuff_array tuff_repeat(tuff_array x, int64_t axis, uint64_t count);

// Slice i along `axis`, `counts[i]` times. The axis gets the size `total`, and it is a fault if a
// count is negative or their sum is another.
tuff_array tuff_repeat_each(tuff_array x, tuff_array counts, int64_t axis, uint64_t total);

// Moves each slice `shift` places along `axis`. Those that leave one end come in at the other.
tuff_array tuff_roll(tuff_array x, int64_t axis, int64_t shift);

// `x` in reverse order along `axis`.
tuff_array tuff_flip(tuff_array x, int64_t axis);

// =================================================================================================
// Diagonals and triangles of matrices, which are an array's last two axes. `offset` names a
// diagonal: that of the elements (i, i + offset).
// =================================================================================================

// A matrix of zeros, with ones on a diagonal.
tuff_array tuff_eye(tuff_context context,
                    tuff_dtype dtype,
                    uint64_t rows,
                    uint64_t columns,
                    int64_t offset);

// `x`, with zeros above a diagonal.
tuff_array tuff_tril(tuff_array x, int64_t offset);

// `x`, with zeros below a diagonal.
tuff_array tuff_triu(tuff_array x, int64_t offset);

// A diagonal of each matrix, as the result's last axis.
tuff_array tuff_diagonal(tuff_array x, int64_t offset);

// Square matrices that have the last axis of `x` as a diagonal, and zeros elsewhere.
tuff_array tuff_diagonal_matrix(tuff_array x, int64_t offset);

// The sum of a diagonal of each matrix.
tuff_array tuff_trace(tuff_array x, int64_t offset);

// =================================================================================================
// Convolutions in one to three dimensions. In a body they are TUFF_ERROR_STATE.
// =================================================================================================

// At which places a filter is applied.
typedef uint32_t tuff_extent;

// The lists have an entry for each spatial axis, from the first.
typedef struct tuff_conv_options {
  uint64_t size;
  // 0 for `TUFF_EXTENT_VALID`. With `TUFF_EXTENT_SAME` an axis of n gives ceil(n / stride) results,
  // and an odd element of padding goes at its end.
  tuff_extent extent;
  // What lies beyond the input; 0 for `TUFF_PAD_ZERO`.
  tuff_padding boundary;
  // Padding at the start and at the end, beyond what `extent` asks for.
  uint32_t before[3];
  uint32_t after[3];
  // The distance between two windows; 0 for 1.
  uint32_t stride[3];
  // The distance between two taps; 0 for 1.
  uint32_t dilation[3];
  // The channels and the filters are cut into so many groups, which do not mix; 0 for 1.
  uint64_t groups;
} tuff_conv_options;

// Where it lies wholly inside the input.
#define TUFF_EXTENT_VALID 1

// Centred on each element.
#define TUFF_EXTENT_SAME 2

// Wherever it overlaps the input.
#define TUFF_EXTENT_FULL 3

// A network's convolutional layer, whose weights are not turned round. `x` has the shape
// [batch..., sizes..., channels] with 1 to 3 sizes, `weights` has [taps..., channels / groups,
// filters], and the result [batch..., windows..., filters].
tuff_array tuff_conv(tuff_array x, tuff_array weights, const struct tuff_conv_options *options);

// The convolution of two arrays with the same 1 to 3 axes, and zeros beyond them. `TUFF_EXTENT_SAME`
// gives the length of the longer vector, as in NumPy, and otherwise the shape of `a`, as in SciPy.
tuff_array tuff_convolve(tuff_array a,
                         tuff_array v,
                         tuff_extent extent);

// As `tuff_convolve`, where `v` is not turned round.
tuff_array tuff_correlate(tuff_array a, tuff_array v, tuff_extent extent);

// Correlates `x` with the vector `filters[i]` along `axes[i]`, for each i. The centre of n taps is
// tap n / 2, and `boundary` says what lies beyond `x`.
tuff_array tuff_separable_filter(tuff_array x,
                                 const tuff_array *filters,
                                 const int64_t *axes,
                                 uint64_t count,
                                 tuff_extent extent,
                                 tuff_padding boundary);

// =================================================================================================
// Gathers and scatters. They index row-major and flat, with any integer type. An active lane's
// index that is out of range touches no memory, and is TUFF_ERROR_INDEX when the result is read.
// =================================================================================================

// `source[index]`, in the shape of `index`. An index out of range makes the result fail, when it
// is read, with `TUFF_ERROR_INDEX`.
tuff_array tuff_gather(tuff_array source, tuff_array index);

// As `tuff_gather`, and 0 where `mask` is false, whatever the index.
tuff_array tuff_gather_masked(tuff_array source, tuff_array index, tuff_array mask);

// A new array: `target`, with `value` written at `index`. If several lanes write to one element,
// one of them wins, and only that one gets a derivative. It works in place if nothing else can see
// `target`.
tuff_array tuff_scatter(tuff_array target, tuff_array index, tuff_array value);

// As `tuff_scatter`, for the lanes where `mask` is true.
tuff_array tuff_scatter_masked(tuff_array target,
                               tuff_array index,
                               tuff_array value,
                               tuff_array mask);

// As `tuff_scatter`, but adds each value, in no promised order.
tuff_array tuff_scatter_add(tuff_array target, tuff_array index, tuff_array value);

// As `tuff_scatter_add`, for the lanes where `mask` is true.
tuff_array tuff_scatter_add_masked(tuff_array target,
                                   tuff_array index,
                                   tuff_array value,
                                   tuff_array mask);

// As `tuff_scatter`, but keeps the least. A tie goes to `target`, and then to the first lane.
tuff_array tuff_scatter_min(tuff_array target, tuff_array index, tuff_array value);

// As `tuff_scatter_min`, for the lanes where `mask` is true.
tuff_array tuff_scatter_min_masked(tuff_array target,
                                   tuff_array index,
                                   tuff_array value,
                                   tuff_array mask);

// As `tuff_scatter`, but keeps the greatest. A tie goes to `target`, and then to the first lane.
tuff_array tuff_scatter_max(tuff_array target, tuff_array index, tuff_array value);

// As `tuff_scatter_max`, for the lanes where `mask` is true.
tuff_array tuff_scatter_max_masked(tuff_array target,
                                   tuff_array index,
                                   tuff_array value,
                                   tuff_array mask);

// =================================================================================================
// Gathers and scatters along one axis, with the same faults.
// =================================================================================================

// The slices of `source` at `index` along `axis`: its rows, for axis 0. In the result, the axes of
// `index` stand in place of `axis`. An index that is negative or too large is a fault, as in
// `tuff_gather`.
tuff_array tuff_take(tuff_array source, tuff_array index, int64_t axis);

// As `tuff_take`, with an index of its own for each place on the other axes, such as
// `tuff_argsort` gives. `index` has the rank of `source`, and their other axes broadcast.
tuff_array tuff_take_along(tuff_array source, tuff_array index, int64_t axis);

// A new array: `target`, with `value` in the slices that `tuff_take` would read. `value`
// broadcasts to their shape. Of several writes to one slice the last wins, whole.
tuff_array tuff_put(tuff_array target, tuff_array index, tuff_array value, int64_t axis);

// As `tuff_put`, but adds each value, in no promised order.
tuff_array tuff_put_add(tuff_array target, tuff_array index, tuff_array value, int64_t axis);

// A new array: `target`, with `value` in a slice. Along axis i that starts at `starts[i]`, has
// elements `steps[i]` apart, and has as many as `value`, whose rank is the same.
tuff_array tuff_put_slice(tuff_array target,
                          tuff_array value,
                          const uint64_t *starts,
                          const int64_t *steps,
                          uint64_t rank);

// As `tuff_scatter_add`, but multiplies. It sorts the indices, so it is TUFF_ERROR_STATE in a body.
tuff_array tuff_scatter_mul(tuff_array target, tuff_array index, tuff_array value);

// =================================================================================================
// Reductions, prefix sums and products. In a body each is TUFF_ERROR_STATE.
// =================================================================================================

// What `tuff_reduce` computes.
typedef uint32_t tuff_reduction;

#define TUFF_REDUCE_SUM 1

#define TUFF_REDUCE_PROD 2

#define TUFF_REDUCE_MIN 3

#define TUFF_REDUCE_MAX 4

// Of floats. The mean of no elements is NaN.
#define TUFF_REDUCE_MEAN 5

// Where the first least element, or the first NaN, is: a u32, row-major among the reduced axes.
#define TUFF_REDUCE_ARGMIN 6

#define TUFF_REDUCE_ARGMAX 7

// Of bools.
#define TUFF_REDUCE_ANY 8

#define TUFF_REDUCE_ALL 9

// The Euclidean norm, in which no square overflows or underflows. Its gradient at 0 is 0.
#define TUFF_REDUCE_NORM 10

// log(sum(exp(x))), in which no exponential overflows.
#define TUFF_REDUCE_LOGSUMEXP 11

// Of floats: the middle element, or the mean of the middle two. It is NaN if an element is.
#define TUFF_REDUCE_MEDIAN 12

// The sum of all elements, with rank 0. It is pairwise or blocked, so a long one stays accurate.
tuff_array tuff_sum(tuff_array x);

// The least element, with rank 0. A NaN spreads, a tie goes to the first, and an empty array is an
// error.
tuff_array tuff_min(tuff_array x);

// The greatest element, as `tuff_min` gives the least.
tuff_array tuff_max(tuff_array x);

// Reduces along `axes`, which count from the end if negative. If `keep_axes` is not 0, they stay
// with a size of 1. An empty list names no axis: to reduce them all, list them all.
tuff_array tuff_reduce(tuff_array x,
                       tuff_reduction reduction,
                       const int64_t *axes,
                       uint64_t count,
                       uint32_t keep_axes);

// Running sums along `axis`. If `exclusive` is not 0, each leaves out its own element; if
// `reverse` is not 0, they run from the far end.
tuff_array tuff_prefix_sum(tuff_array x, int64_t axis, uint32_t exclusive, uint32_t reverse);

// Element i along `axis` is the reduction of elements 0 to i: their sum, prod, min, max, any, all
// or logsumexp. The derivatives of a product are right at zeros too.
tuff_array tuff_running(tuff_array x, tuff_reduction reduction, int64_t axis);

// exp(x) over its sum along `axes`, in which no exponential overflows.
tuff_array tuff_softmax(tuff_array x, const int64_t *axes, uint64_t count);

// The logarithm of `tuff_softmax`, which stays finite where that underflows.
tuff_array tuff_log_softmax(tuff_array x, const int64_t *axes, uint64_t count);

// The sum of a * b along the last axis, which has one size in both. The others broadcast.
tuff_array tuff_dot(tuff_array a, tuff_array b);

// The matrix product over the last two axes; the others broadcast. If `a` has rank 1 it is a row,
// if `b` has rank 1 it is a column, and the result lacks that axis.
tuff_array tuff_matmul(tuff_array a, tuff_array b);

// =================================================================================================
// More products. In a body each is TUFF_ERROR_STATE.
// =================================================================================================

// Einstein's summation, with NumPy's subscripts: "...ij,jk->...ik" is a matrix product, and "ii"
// a trace. Up to 64 arrays are multiplied in the order that takes the least work, or for more than
// 7 in a good one.
tuff_array tuff_einsum(const char *subscripts, const tuff_array *arrays, uint64_t count);

// The sum of a * b over axis `a_axes[i]` of `a` and `b_axes[i]` of `b`, for each i. The result has
// the other axes of `a`, and then those of `b`.
tuff_array tuff_tensordot(tuff_array a,
                          tuff_array b,
                          const int64_t *a_axes,
                          const int64_t *b_axes,
                          uint64_t count);

// The matrix of each element of `a` times each of `b`.
tuff_array tuff_outer(tuff_array a, tuff_array b);

// The Kronecker product: blocks, each of which is `b` times an element of `a`.
tuff_array tuff_kron(tuff_array a, tuff_array b);

// The cross product along the last axis, whose size is 3. The others broadcast.
tuff_array tuff_cross(tuff_array a, tuff_array b);

// =================================================================================================
// Statistics. `axes` and `keep_axes` are as in `tuff_reduce`, and if `skip_nan` is not 0 a NaN
// counts as absent. In a body each is TUFF_ERROR_STATE.
// =================================================================================================

// What `tuff_quantile` gives between two elements.
typedef uint32_t tuff_between;

#define TUFF_BETWEEN_LINEAR 1

#define TUFF_BETWEEN_LOWER 2

#define TUFF_BETWEEN_HIGHER 3

#define TUFF_BETWEEN_NEAREST 4

#define TUFF_BETWEEN_MIDPOINT 5

// As `tuff_reduce`, with each NaN counted as absent. Of only NaNs, the min, max, mean and median are
// NaN, and the argmin and argmax are a fault.
tuff_array tuff_nan_reduce(tuff_array x,
                           tuff_reduction reduction,
                           const int64_t *axes,
                           uint64_t count,
                           uint32_t keep_axes);

// The sum of n squared deviations from the mean, over n - `correction`; NaN unless that is positive.
tuff_array tuff_variance(tuff_array x,
                         const int64_t *axes,
                         uint64_t count,
                         uint32_t keep_axes,
                         double correction,
                         uint32_t skip_nan);

// The standard deviation: the square root of `tuff_variance`.
tuff_array tuff_deviation(tuff_array x,
                          const int64_t *axes,
                          uint64_t count,
                          uint32_t keep_axes,
                          double correction,
                          uint32_t skip_nan);

// The mean with `weights`, which broadcast to `x`.
tuff_array tuff_average(tuff_array x,
                        tuff_array weights,
                        const int64_t *axes,
                        uint64_t count,
                        uint32_t keep_axes);

// For each of `shares`, the value at that part of the way from the least element to the greatest,
// in sorted order. The axes of `shares` come first. They may be of any float type, and one outside
// [0, 1] gives NaN.
tuff_array tuff_quantile(tuff_array x,
                         tuff_array shares,
                         const int64_t *axes,
                         uint64_t count,
                         uint32_t keep_axes,
                         tuff_between between,
                         uint32_t skip_nan);

// The covariances of the rows of each matrix, whose n columns are the observations. The divisor is
// n - `correction`.
tuff_array tuff_covariance(tuff_array x, double correction);

// Pearson's correlation coefficients of those rows.
tuff_array tuff_correlation(tuff_array x);

// For each number below `bins`, the sum of `weights` where `index` is that number. The weights
// broadcast, so a scalar 1 counts. Any other index is a fault.
tuff_array tuff_bincount(tuff_array index, tuff_array weights, uint64_t bins);

// The `bins` + 1 edges of equal bins from `low` to `high`, which have one element each. If those
// are equal, the bins span 0.5 on each side.
tuff_array tuff_bin_edges(tuff_array low, tuff_array high, uint64_t bins);

// As `tuff_bincount`, for the bins between rising `edges`. A bin has its lower edge, and the last
// has both. An element of `x` that is outside them all, or NaN, is left out.
tuff_array tuff_histogram(tuff_array x, tuff_array edges, tuff_array weights);

// =================================================================================================
// Functions that are known by samples `y`, or by coefficients. `x` tells where the samples lie: it
// is their spacing, with rank 0, or their coordinates, as a vector or in the rank of `y`.
// =================================================================================================

// Each slice along `axis` less the one before, `order` times over. Of bools, whether they differ.
tuff_array tuff_diff(tuff_array y, int64_t axis, uint32_t order);

// The slope along `axis` at each sample, to the second order; at the two ends, to `edge_order`,
// which is 1 or 2. It is NumPy's `gradient`.
tuff_array tuff_finite_difference(tuff_array y, tuff_array x, int64_t axis, uint32_t edge_order);

// The integral along `axis`, by the trapezoid rule.
tuff_array tuff_trapezoid(tuff_array y, tuff_array x, int64_t axis);

// The broken line through `values` at rising `knots`, at each element of `x`. Beyond the ends it
// is constant, and at a knot it has the slope to the right. It works inside a body.
tuff_array tuff_interp(tuff_array x, tuff_array knots, tuff_array values);

// A polynomial at each element of `x`. The slices of `coefficients` along axis 0 start with the
// highest power's, and broadcast with `x`. It works inside a body.
tuff_array tuff_polyval(tuff_array coefficients, tuff_array x);

// =================================================================================================
// Sorting, searching and compressing. In a body all but the searches are TUFF_ERROR_STATE.
// =================================================================================================

// `x` in order along `axis`: rising, or falling if `descending` is not 0. NaN is above every
// number, and equal elements keep their order.
tuff_array tuff_sort(tuff_array x, int64_t axis, uint32_t descending);

// For each element of `tuff_sort`'s result, the u32 index along `axis` that it came from.
tuff_array tuff_argsort(tuff_array x, int64_t axis, uint32_t descending);

// For each of `values`, how many elements of `sorted` are below it, as u32; if `right` is not 0,
// equal ones count too. `sorted` has rank 1 and rises, with any NaN last. It works inside a body.
tuff_array tuff_searchsorted(tuff_array sorted, tuff_array values, uint32_t right);

// The flat, row-major u32 indices at which `mask` is true, in order. To learn their number it
// evaluates `mask` and waits for the device.
tuff_array tuff_compress(tuff_array mask);

// Whether each element of `x` equals one of `set`. It works inside a body.
tuff_array tuff_isin(tuff_array x, tuff_array set);

// Writes the first `count` of four arrays to `out`: the distinct values of `x`, rising; and as u32,
// the flat index of each one's first copy, each element's index among the values, and each value's
// number of copies. NaNs are one value if `equal_nan` is not 0. It waits as `tuff_compress` does.
tuff_status tuff_unique(tuff_array x, uint32_t equal_nan, tuff_array *out, uint64_t count);

// =================================================================================================
// Linear algebra on the last two axes of arrays of floats. The other axes are a batch, and
// broadcast. A matrix that fails gives NaN, and spares the rest of its batch.
// =================================================================================================

// What `tuff_matrix_norm` computes.
typedef uint32_t tuff_norm;

#define TUFF_NORM_FROBENIUS 1

// The sum of the singular values.
#define TUFF_NORM_NUCLEAR 2

// The 2-norm.
#define TUFF_NORM_MAX_SINGULAR 3

#define TUFF_NORM_MIN_SINGULAR 4

// The 1-norm: the greatest sum of the sizes in a column.
#define TUFF_NORM_MAX_COLUMN 5

#define TUFF_NORM_MIN_COLUMN 6

// The infinity norm: the greatest sum of the sizes in a row.
#define TUFF_NORM_MAX_ROW 7

#define TUFF_NORM_MIN_ROW 8

// The x with `a x = b`, by LU with partial pivoting. `b` is one vector, or has matrices. It is NaN
// where `a` is singular to working precision.
tuff_array tuff_solve(tuff_array a, tuff_array b);

// As `tuff_solve`, with the lower triangle of `a`, or the upper if `upper` is not 0. If `unit` is
// not 0 the diagonal counts as ones. The rest of `a` is not read.
tuff_array tuff_solve_triangular(tuff_array a, tuff_array b, uint32_t upper, uint32_t unit);

// The lower triangular L with `a = L Lᵀ`, from the lower triangle of `a`. If `upper` is not 0, it
// reads the upper triangle and gives `Lᵀ`. It is NaN where `a` is not positive definite.
tuff_array tuff_cholesky(tuff_array a, uint32_t upper);

// As `tuff_solve`, given the `factor` that `tuff_cholesky` gave with the same `upper`.
tuff_array tuff_cholesky_solve(tuff_array factor, tuff_array b, uint32_t upper);

// The inverse. It is NaN where `a` is singular to working precision.
tuff_array tuff_inv(tuff_array a);

// The determinant. It has a gradient at a singular matrix too.
tuff_array tuff_det(tuff_array a);

// Writes two arrays to `out`: the determinant's sign, and the logarithm of its size. Where `a` is
// singular to working precision they are NaN, or 0 and minus infinity if a pivot is exactly 0.
tuff_status tuff_slogdet(tuff_array a, tuff_array *out);

// Writes two arrays to `out`: Q, with orthonormal columns, and the upper triangular R, so that
// `a = Q R`. Q has as many columns as the shorter side of `a`, or is square if `full` is not 0.
tuff_status tuff_qr(tuff_array a, uint32_t full, tuff_array *out);

// Writes two arrays to `out`: the rising eigenvalues of a symmetric matrix, and its eigenvectors as
// columns. It reads the lower triangle, or the upper if `upper` is not 0.
tuff_status tuff_eigh(tuff_array a, uint32_t upper, tuff_array *out);

// The eigenvalues of `tuff_eigh` alone, which take less time.
tuff_array tuff_eigvalsh(tuff_array a, uint32_t upper);

// Writes three arrays to `out`: U, the falling singular values S, and `Vᵀ`, so that
// `a = U diag(S) Vᵀ`. U and V have a column for each value, or are square if `full` is not 0.
tuff_status tuff_svd(tuff_array a, uint32_t full, tuff_array *out);

// The singular values of `tuff_svd` alone, which take less time.
tuff_array tuff_svdvals(tuff_array a);

// The pseudo-inverse. A singular value counts as 0 unless it exceeds `*rtol` times the greatest.
// That array broadcasts to the batch. If `rtol` is null, it is epsilon times the longer side,
// which in f32 counts up to 128 or the shorter side, whichever is more.
tuff_array tuff_pinv(tuff_array a, const tuff_array *rtol);

// The shortest x that minimises the length of `a x - b`. `b` is as for `tuff_solve`, and `rtol` as
// for `tuff_pinv`.
tuff_array tuff_lstsq(tuff_array a, tuff_array b, const tuff_array *rtol);

// How many singular values `tuff_pinv` keeps, as i64; or -1 where `a` is not finite.
tuff_array tuff_matrix_rank(tuff_array a, const tuff_array *rtol);

// `a` to a whole power. Matrices of integers have the powers that are not negative.
tuff_array tuff_matrix_power(tuff_array a, int64_t exponent);

// The norm of each matrix.
tuff_array tuff_matrix_norm(tuff_array a, tuff_norm norm);

// The norm of order `p` along `axes`, which are as for `tuff_reduce`. `p` may be negative or
// infinite, and order 0 counts the elements that are not 0.
tuff_array tuff_vector_norm(tuff_array x,
                            double p,
                            const int64_t *axes,
                            uint64_t count,
                            uint32_t keep_axes);

// The determinant of the square matrix whose `count` entries are the arrays `a`, row by row. They
// broadcast, so each lane has a matrix of its own. It takes integers too, and works inside a body.
tuff_array tuff_det_entries(const tuff_array *a, uint64_t count);

// As `tuff_solve`, for matrices that are given as to `tuff_det_entries`. It writes the `b_count`
// entries of the solution to `out`.
tuff_status tuff_solve_entries(const tuff_array *a,
                               uint64_t count,
                               const tuff_array *b,
                               uint64_t b_count,
                               tuff_array *out);

// =================================================================================================
// Random numbers. A count that one draw cannot give is TUFF_ERROR_LIMIT.
// =================================================================================================

// Writes `count` independent arrays of random integers to `out`: up to 4 of a 32-bit type, or 2 of
// a 64-bit one, for the price of one. Each element is a function of `seed`, `stream` and `counter`
// alone, so it can be drawn again, on any device and inside a body. Those three broadcast, and
// each may have any integer type: a stream for each lane, say, and a counter for each draw.
//
// The words are those of Philox4x32-10, whose key is `seed` and whose counter is `counter` and
// then `stream`, each as 64 bits with the low word first.
tuff_status tuff_random_bits(tuff_array seed,
                             tuff_array stream,
                             tuff_array counter,
                             tuff_dtype dtype,
                             tuff_array *out,
                             uint64_t count);

// As `tuff_random_bits`, for floats that are uniform in [0, 1): up to 4 of f16 or f32, or 2 of
// f64. Every device gives the same bits.
tuff_status tuff_random_uniform(tuff_array seed,
                                tuff_array stream,
                                tuff_array counter,
                                tuff_dtype dtype,
                                tuff_array *out,
                                uint64_t count);

// As `tuff_random_uniform`, for standard normal floats. A device whose division or square root is
// not exact may differ in the last bits.
tuff_status tuff_random_normal(tuff_array seed,
                               tuff_array stream,
                               tuff_array counter,
                               tuff_dtype dtype,
                               tuff_array *out,
                               uint64_t count);

// =================================================================================================
// Variables and derivatives. These calls leave the graph intact, so they can be repeated. A
// derivative for an array that is not a variable, through an operation that has none, or through
// history that was lost, is TUFF_ERROR_DERIVATIVE.
// =================================================================================================

// A new variable with the value of `x`, a float array. Derivatives are taken with respect to
// variables. If `x` was computed from earlier variables, derivatives for those still pass through
// the new one; detach `x` to prevent that.
tuff_array tuff_variable(tuff_array x);

// The value of `x`, as a constant.
tuff_array tuff_detach(tuff_array x);

// Writes 1 to `out` if one of `arrays` has a derivative for a variable that still has a handle, or
// that came from another context, other than those in `except`, and 0 otherwise. It visits all
// their history.
tuff_status tuff_has_derivative(const tuff_array *arrays,
                                uint64_t count,
                                const tuff_array *except,
                                uint64_t except_count,
                                uint32_t *out);

// For a binding whose language turns arrays into plain numbers unasked, as Python's `math.sin`
// does: says that this is about to happen to `x`.
//
// It fails if `x` depends on one of `variables`, the arrays that a function is being
// differentiated for now. Otherwise, for each variable that `x` depends on, a derivative is an
// error if it passes through anything that is recorded between this call and the next derivative
// for that variable. Unless `may_be_log` is 0, that does not hold for an `x` that is older than the last
// derivative, so a loss or a gradient can be logged at any time. Pass 0 where the numbers are
// known to go into a computation.
tuff_status tuff_note_conversion(tuff_array x,
                                 const tuff_array *variables,
                                 uint64_t count,
                                 uint32_t may_be_log);

// Writes to `out[i]` the gradient of `y`, which has one element, for the variable `wrt[i]`. It is
// an ordinary array, which can be differentiated again; an unrelated variable gets zeros.
tuff_status tuff_grad(tuff_array y, const tuff_array *wrt, uint64_t count, tuff_array *out);

// Reverse mode. Takes a cotangent for each output, and writes one for each variable to `out`.
tuff_status tuff_vjp(const tuff_array *outputs,
                     uint64_t output_count,
                     const tuff_array *variables,
                     uint64_t variable_count,
                     const tuff_array *cotangents,
                     tuff_array *out);

// Forward mode. Takes a tangent for each variable, and writes one for each output to `out`.
tuff_status tuff_jvp(const tuff_array *outputs,
                     uint64_t output_count,
                     const tuff_array *variables,
                     uint64_t variable_count,
                     const tuff_array *tangents,
                     tuff_array *out);

// Writes to `out[i * variable_count + j]` the derivative of `outputs[i]` for `variables[j]`, with the
// output's type. Its axes are the output's, and then the variable's. It is one forward or reverse
// derivative, whichever has fewer seeds, mapped over those.
tuff_status tuff_jacobian(const tuff_array *outputs,
                          uint64_t output_count,
                          const tuff_array *variables,
                          uint64_t variable_count,
                          tuff_array *out);

// Writes to `out[i * count + j]` the second derivative of `y`, which has one element, for `wrt[i]` and
// `wrt[j]`. Its axes are those of the first, and then those of the second.
tuff_status tuff_hessian(tuff_array y,
                         const tuff_array *wrt,
                         uint64_t count,
                         tuff_array *out);

// Reverse mode inside a body, for variables from outside every body: adds this lane's share of
// each variable's cotangent to its shared target, and writes the new targets to `out`. A loop's
// state counts as a constant, so this is the step of path replay backpropagation.
tuff_status tuff_accumulate(const tuff_array *outputs,
                            uint64_t output_count,
                            const tuff_array *variables,
                            uint64_t variable_count,
                            const tuff_array *cotangents,
                            const tuff_array *targets,
                            tuff_array *out);

// =================================================================================================
// Loops and switches. A body belongs to the thread that began it. Ending any body but the
// innermost, or using a body's values after its end, is TUFF_ERROR_STATE.
// =================================================================================================

// `x`, declared as a shared target: an array of any length that bodies scatter into, and never
// read. A loop takes it as state; each case of a switch yields it. The outermost loop or switch
// gives it back as an ordinary array.
tuff_array tuff_shared(tuff_array x);

// Begins the body of a loop that each lane runs for itself, and writes to `inside` the state as
// one trip sees it. Until the body ends, all that this thread records in the context is one
// lane's program: each value is a scalar, and an outer array is this lane's element of it, unless
// it is gathered from. Releasing the body abandons it.
tuff_body tuff_loop_begin(const tuff_array *state, uint64_t count, tuff_array *inside);

// Ends a loop: while `condition` is true, the state becomes `next`. Both are computed from the
// state that `tuff_loop_begin` gave, and `next` only where the condition holds. Writes the last
// state to `out`, in the broadcast shape of the state and of the outer arrays that the body used.
// Success releases `body`; after a failure, release it.
tuff_status tuff_loop_end(tuff_body body,
                          tuff_array condition,
                          const tuff_array *next,
                          uint64_t count,
                          tuff_array *out);

// Begins the first case of a switch; it is a body, as for a loop. Each lane runs the case whose
// number is its `selector`, and one out of range is a fault. A bool chooses between two cases,
// of which the first is for false.
tuff_body tuff_switch_begin(tuff_array selector);

// Ends a case, which yields `results`, and begins the next. Every case yields the same types.
tuff_status tuff_switch_next(tuff_body body, const tuff_array *results, uint64_t count);

// Ends the last case, which yields `results`, and writes what each lane's case gave to `out`.
// Success releases `body`; after a failure, release it.
tuff_status tuff_switch_end(tuff_body body,
                            const tuff_array *results,
                            uint64_t count,
                            tuff_array *out);

// =================================================================================================
// Programs over whole arrays: mapping a function of one element, and loops. The function is recorded
// once, between a call that begins a body and one that ends it, on placeholders for its arguments.
// Meanwhile this thread may record anything on them, further bodies included, and the other arrays
// that it uses are shared by all elements or trips. Reading an array that depends on a placeholder,
// changing a texture, mesh or optimiser from outside, and using the body's values after its end, are
// TUFF_ERROR_STATE; `tuff_eval` does nothing. Ending a body releases it; after a failure, release it.
// =================================================================================================

// In place of an axis of `tuff_vmap_end`: the result is the same for all elements, and gets no axis.
#define TUFF_NO_AXIS 64

// In place of the length of a scan: that of the arrays that it scans.
#define TUFF_NO_LENGTH -1

// Begins to map a function over the axis `axes[i]` of each of `inputs`, which all have one size there.
// A negative axis counts from the end, and a NULL `axes` is all 0. Writes one element of each input,
// without that axis, to `inside`.
tuff_body tuff_vmap_begin(const tuff_array *inputs,
                          const int64_t *axes,
                          uint64_t count,
                          tuff_array *inside);

// Ends a mapped function, which gives `results` for one element. Writes to `out` what stacking those
// of all the elements along `axes[i]` would give, with the same derivatives and faults. A NULL `axes`
// is all 0. If an element's values are small, it is one kernel. A batch whose temporaries would not
// fit in memory runs in chunks.
tuff_status tuff_vmap_end(tuff_body body,
                          const tuff_array *results,
                          const int64_t *axes,
                          uint64_t count,
                          tuff_array *out);

// Begins a loop of `length` trips. Each takes the next row of every array in `scanned`, from the last
// row on if `reverse` is not 0. Writes to `inside` the state as one trip sees it, and then those rows.
tuff_body tuff_scan_begin(tuff_context context,
                          const tuff_array *state,
                          uint64_t state_count,
                          const tuff_array *scanned,
                          uint64_t scanned_count,
                          int64_t length,
                          uint32_t reverse,
                          tuff_array *inside);

// Ends a scan, whose trip gives the `next` state, in the types and shapes of the first, and `rows`.
// Writes to `out` the last state, and then each of `rows` for all the trips, stacked in the order of the
// scanned arrays. Reverse mode keeps what states fit a budget, and computes the others again.
tuff_status tuff_scan_end(tuff_body body,
                          const tuff_array *next,
                          uint64_t state_count,
                          const tuff_array *rows,
                          uint64_t row_count,
                          tuff_array *out);

// Begins a loop that runs as long as a condition holds, and writes to `inside` the state as one trip
// sees it. Under `tuff_vmap_begin`, each element makes its own number of trips.
tuff_body tuff_iterate_begin(const tuff_array *state,
                             uint64_t count,
                             tuff_array *inside);

// Ends such a loop: while `condition`, which has one element, is true, the state becomes `next`, in the
// same types and shapes. Both are computed from the state that `tuff_iterate_begin` gave, and `next`
// only if the condition holds. Writes the last state to `out`. Reverse mode needs no bound on the trips.
tuff_status tuff_iterate_end(tuff_body body,
                             tuff_array condition,
                             const tuff_array *next,
                             uint64_t count,
                             tuff_array *out);

// =================================================================================================
// The host's own derivative rules, and its own functions. A callback's failure is
// TUFF_ERROR_CALLBACK in the call that ran it.
// =================================================================================================

// One direction of a derivative rule. A forward rule gets a tangent in `seeds` for each input,
// and writes one to `results` for each output. A reverse rule gets a cotangent for each output,
// and writes one for each input. It may record, evaluate and differentiate, and is itself
// differentiated. Tuff releases the handles that it lent, and the results, afterwards.
typedef tuff_status (*tuff_rule_callback)(void *payload,
                                          const tuff_array *inputs,
                                          uint64_t input_count,
                                          const tuff_array *outputs,
                                          uint64_t output_count,
                                          const tuff_array *seeds,
                                          tuff_array *results);

typedef struct tuff_rule {
  uint64_t size;
  // Either may be NULL. It is then the transpose of the other, which must be linear in its seeds
  // and must not evaluate them.
  tuff_rule_callback forward;
  tuff_rule_callback reverse;
  void *payload;
  tuff_destructor destroy;
} tuff_rule;

// An array's elements in host memory, row-major, for the length of one callback.
typedef struct tuff_host_array {
  void *data;
  uint64_t count;
  const uint64_t *dims;
  uint32_t rank;
  tuff_dtype dtype;
} tuff_host_array;

// Reads `inputs` and fills in the data of `outputs`.
typedef tuff_status (*tuff_host_callback)(void *payload,
                                          const struct tuff_host_array *inputs,
                                          uint64_t input_count,
                                          const struct tuff_host_array *outputs,
                                          uint64_t output_count);

typedef struct tuff_host_function {
  uint64_t size;
  tuff_host_callback call;
  void *payload;
  tuff_destructor destroy;
} tuff_host_function;

// For a callback that is about to fail: makes `message` the last error, so that the caller of the
// operation sees it, and returns `TUFF_ERROR_CALLBACK`.
tuff_status tuff_callback_fail(const char *message);

// Writes to `out` arrays with the values of `outputs`, whose derivatives follow from those of
// `inputs` by `rule`, however `outputs` were computed from those. If `outputs` were also computed
// from another array, a derivative through that array is TUFF_ERROR_DERIVATIVE.
tuff_status tuff_attach_rule(const struct tuff_rule *rule,
                             const tuff_array *inputs,
                             uint64_t input_count,
                             const tuff_array *outputs,
                             uint64_t output_count,
                             tuff_array *out);

// Records a call of a function that Tuff cannot trace; it runs when a result is first evaluated.
// Writes to `out` results with the types and shapes of `like`. They have no derivative until
// `tuff_attach_rule` gives them one.
tuff_status tuff_host_call(const struct tuff_host_function *function,
                           const tuff_array *inputs,
                           uint64_t input_count,
                           const tuff_array *like,
                           uint64_t output_count,
                           tuff_array *out);

// =================================================================================================
// Frozen functions. A failure of the function is TUFF_ERROR_CALLBACK.
// =================================================================================================

// A function that is traced once for each kind of inputs, and replayed after that.
typedef uint64_t tuff_frozen;

// Records a function of `inputs`, and writes its results to `outputs`. On entry `*output_count` is
// the room in `outputs`; lower it if there are fewer results. Tuff releases the handles that it
// lent, and the results, afterwards; a scope releases the rest.
typedef tuff_status (*tuff_frozen_callback)(void *payload,
                                            uint64_t key,
                                            const tuff_array *inputs,
                                            uint64_t input_count,
                                            tuff_array *outputs,
                                            uint64_t *output_count);

typedef struct tuff_frozen_info {
  uint64_t size;
  uint64_t input_count;
  uint64_t output_count;
} tuff_frozen_info;

// Freezes `function`, which `tuff_frozen_call` calls only for inputs whose number, types or
// shapes it has not met. It then gets placeholders: reading an array is an error, and
// `tuff_eval` does nothing. The other arrays that it uses are fixed from then on, and a graph
// reset keeps them. Each replay steps the optimisers that it stepped, from their state and
// settings at that time, and sets the parameters, texels and vertices that it set. A change to a
// texture, a mesh or an optimiser's setting that it read makes it record again. A variable that
// it makes is new at each call, and can leave it only as a result.
tuff_frozen tuff_freeze(tuff_context context,
                        tuff_frozen_callback function,
                        void *payload,
                        tuff_destructor destroy);

// Calls a frozen function. `key` stands for whatever else it depends on, and is passed on to it:
// each key has recordings of its own, so 0 will do for most. `out` has room for `*output_count`
// results, and that becomes their number. They have the values and the derivatives of the plain
// call, and may be computed at once. If it fails, no optimiser has changed.
tuff_status tuff_frozen_call(tuff_frozen frozen,
                             uint64_t key,
                             const tuff_array *inputs,
                             uint64_t input_count,
                             tuff_array *out,
                             uint64_t *output_count);

// Traces a frozen function once more, for inputs with the types and shapes of `examples`, and writes
// its operations to a versioned, checksummed blob. Any later version of Tuff can import that, on any
// device. Each float input is traced as a variable, so the function may take derivatives for it.
// The arrays, textures, meshes and optimisers' parameters that it reads are stored by value. A
// custom rule, a host function, and a change to an object from outside are TUFF_ERROR_UNSUPPORTED.
// It may have 65,536 results. An imported function needs no examples.
tuff_blob tuff_frozen_export(tuff_frozen frozen,
                             uint64_t key,
                             const tuff_array *examples,
                             uint64_t count);

// The function that `tuff_frozen_export` wrote, for `tuff_frozen_call`. It takes inputs of the
// examples' types and shapes, and has no use for a key. It can be differentiated, and called in a
// vmap, scan, iterate or frozen function; also in a loop's or a switch's body, if it takes and gives
// scalars. Data that is damaged, or newer than the library, is TUFF_ERROR_FORMAT.
tuff_frozen tuff_frozen_import(tuff_context context,
                               const void *data,
                               uint64_t bytes);

// How many inputs and results an imported function has. Any other frozen function has no fixed
// ones, and is TUFF_ERROR_STATE.
tuff_status tuff_frozen_describe(tuff_frozen frozen, struct tuff_frozen_info *out);

// The type and the shape of an imported function's input number `index`.
tuff_status tuff_frozen_describe_input(tuff_frozen frozen, uint64_t index, tuff_array_info *out);

// The type and the shape of an imported function's result number `index`.
tuff_status tuff_frozen_describe_output(tuff_frozen frozen, uint64_t index, tuff_array_info *out);

// Sets the text that says how a language nests the function's inputs and results, in the form that
// docs/compatibility.md gives. The function itself may set it while it is traced. An export stores
// the text, and the library never reads it.
tuff_status tuff_frozen_set_structure(tuff_frozen frozen, const char *structure);

// That text; empty if the function has none.
tuff_blob tuff_frozen_structure(tuff_frozen frozen);

// =================================================================================================
// Textures. A texture holds its texels, so their handle may be released.
// =================================================================================================

// A grid of texels, and the way to look it up.
typedef uint64_t tuff_texture;

// How a lookup weighs the texels around its point.
typedef uint32_t tuff_filter;

// What lies beyond a texture's edge.
typedef uint32_t tuff_wrap;

typedef struct tuff_texture_options {
  uint64_t size;
  // 0 for `TUFF_FILTER_LINEAR`.
  tuff_filter filter;
  // For x, y and z; 0 for `TUFF_WRAP_CLAMP`.
  tuff_wrap wrap[3];
} tuff_texture_options;

#define TUFF_FILTER_NEAREST 1

#define TUFF_FILTER_LINEAR 2

// The cubic B-spline: it has two continuous derivatives, and smooths the texels.
#define TUFF_FILTER_CUBIC 3

#define TUFF_WRAP_CLAMP 1

#define TUFF_WRAP_REPEAT 2

// The texels in reverse, from the one at the edge.
#define TUFF_WRAP_MIRROR 3

// A texture of float `texels`, whose shape is [width, channels], [height, width, channels] or
// [depth, height, width, channels]. It holds them, and a graph reset keeps them.
tuff_texture tuff_texture_create(tuff_array texels, const struct tuff_texture_options *options);

// The texels that the texture holds. If they are a variable, the result is that variable.
tuff_array tuff_texture_texels(tuff_texture texture);

// Gives later lookups other texels, of the same rank and as many channels. Without mipmaps, a
// change of size compiles no new kernel.
tuff_status tuff_texture_set_texels(tuff_texture texture, tuff_array texels);

// Looks up the `count` coordinates x, y and z, one for each of the texture's axes, and writes an
// array for each of its `channels` to `out`. x runs along the width, from 0 to 1, and texel i of n
// has its centre at (i + 0.5) / n. The coordinates broadcast and have the texels' type, or f32 for
// f16 texels; the results have theirs. No coordinate, however large or NaN, is a fault. It works
// inside a body, and has derivatives for the texels and the coordinates.
tuff_status tuff_texture_sample(tuff_texture texture,
                                const tuff_array *coordinates,
                                uint64_t count,
                                tuff_array *out,
                                uint64_t channels);

// As `tuff_texture_sample`, in the mipmap that `level` names. Level 0 is the texels, and each next
// is their box-filtered half, rounded down, until one texel is left. `level` has the type of the
// coordinates, is clamped to those that exist, and blends the two around it.
tuff_status tuff_texture_sample_level(tuff_texture texture,
                                      const tuff_array *coordinates,
                                      uint64_t count,
                                      tuff_array level,
                                      tuff_array *out,
                                      uint64_t channels);

// As `tuff_texture_sample`, for `points` whose last axis holds x, y and z, as many as the texture
// has axes. The result has the channels in that place: [n, 2] gives [n, channels]. It takes whole
// arrays, and so not the values of a loop's or a switch's lanes.
tuff_array tuff_texture_sample_points(tuff_texture texture, tuff_array points);

// As `tuff_texture_sample_points`, in the mipmap that `level` names. `level` broadcasts against
// the points without their last axis.
tuff_array tuff_texture_sample_points_level(tuff_texture texture,
                                            tuff_array points,
                                            tuff_array level);

// =================================================================================================
// Encodings for neural fields. Each takes an array for each of `count` coordinates, which broadcast and
// have one float type, and writes an array of that type for each of its `features` to `out`. So each
// works inside a body. `tuff_unstack` and `tuff_stack` lead from and to vectors along an axis.
// =================================================================================================

// How a hash grid weighs the corners of a cell, where t is the way across it along an axis.
typedef uint32_t tuff_interpolation;

// A multiresolution hash grid (Müller et al. 2022) over the unit cube. Its levels' resolutions rise
// geometrically, and are rounded down. A level of resolution n has n + 1 vertices along each axis.
typedef struct tuff_hash_grid {
  uint64_t size;
  // From 1 to 4; 0 for 3.
  uint32_t dimensions;
  // 0 for 16.
  uint32_t levels;
  // The most rows of one level, a power of two; 0 for 2^19. A level with more vertices hashes them.
  uint32_t table_size;
  // The resolution of the first level; 0 for 16.
  uint32_t coarsest;
  // The resolution of the last level; 0 for 512.
  uint32_t finest;
  // 0 for `TUFF_INTERPOLATION_LINEAR`.
  tuff_interpolation interpolation;
} tuff_hash_grid;

// By t and 1 - t.
#define TUFF_INTERPOLATION_LINEAR 1

// By s = t * t * (3 - 2 * t) and 1 - s, so the slope is continuous.
#define TUFF_INTERPOLATION_SMOOTHSTEP 2

// How many rows the table of a hash grid has: those of each level in turn.
tuff_status tuff_hash_grid_rows(const struct tuff_hash_grid *grid, uint64_t *out);

// The features of each level in turn, from a `table` of shape [rows, features of a level]. They are at
// most 256 in all. The coordinates have the table's type, or f32 for f16, and are clamped to [0, 1]; a
// NaN gives NaN, and is no fault. It has derivatives for the table and the coordinates.
tuff_status tuff_hash_grid_encode(const struct tuff_hash_grid *grid,
                                  tuff_array table,
                                  const tuff_array *coordinates,
                                  uint64_t count,
                                  tuff_array *out,
                                  uint64_t features);

// For each coordinate x, and for each k below `octaves`: sin(2^k pi x) and then cos(2^k pi x).
tuff_status tuff_frequency_encoding(const tuff_array *coordinates,
                                    uint64_t count,
                                    uint64_t octaves,
                                    tuff_array *out,
                                    uint64_t features);

// The (degree + 1)^2 real, orthonormal spherical harmonics at a unit vector x, y, z. That of degree l
// and order m is number l * (l + 1) + m. They have the Condon-Shortley sign, so degree 1 is a multiple
// of -y, z, -x.
tuff_status tuff_spherical_harmonics(const tuff_array *coordinates,
                                     uint64_t count,
                                     uint64_t degree,
                                     tuff_array *out,
                                     uint64_t features);

// =================================================================================================
// Triangle meshes, and rays against them. A mesh holds its arrays, so their handles may be
// released.
// =================================================================================================

// The face of a ray that misses.
#define TUFF_NO_FACE 4294967295

// Triangles, and a bounding volume hierarchy (the tree) over them.
typedef uint64_t tuff_mesh;

// Where rays meet a mesh. Each member is a handle that the caller owns.
typedef struct tuff_hit {
  // The point is `origin + t * direction`. Infinite for a miss.
  tuff_array t;
  // u32, and `TUFF_NO_FACE` for a miss.
  tuff_array face;
  // The face's corners have the weights `1 - u - v`, `u` and `v`. Both are 0 for a miss.
  tuff_array u;
  tuff_array v;
  // bool, and false for a miss.
  tuff_array valid;
} tuff_hit;

// Points on silhouettes. Each member is a handle that the caller owns. Where none was found, `hit`
// is a miss and the rest are 0.
typedef struct tuff_silhouette {
  // x, y and z. It has derivatives for the vertices, as a point that is fixed on its edge.
  tuff_array point[3];
  // The unit vector at right angles to the edge and to the line of sight that points away from
  // the edge's faces. It has no derivative.
  tuff_array normal[3];
  // The reciprocal of the point's density for each radian of silhouette, as the viewpoint sees
  // it. It has no derivative.
  tuff_array weight;
  // The point on one of the edge's faces. `t` is its distance from the viewpoint.
  struct tuff_hit hit;
} tuff_silhouette;

// A mesh of f32 or f64 `vertices`, of shape [vertices, 3], and `faces`, which are [faces, 3]
// integers. It reads both to build its tree, and fails with `TUFF_ERROR_INDEX` for a face with a
// vertex index out of range. It holds the vertices, and a graph reset keeps them. No ray hits a
// face with a coordinate that is NaN or beyond 2^60.
tuff_mesh tuff_mesh_create(tuff_array vertices, tuff_array faces);

// The vertices that the mesh holds. If they are a variable, the result is that variable.
tuff_array tuff_mesh_vertices(tuff_mesh mesh);

// The mesh's faces, as u32.
tuff_array tuff_mesh_faces(tuff_mesh mesh);

// Gives later calls other vertices, of the same type and shape. It reads nothing back to the host,
// and only refits the old tree's boxes. That is correct for any vertices, but once faces have
// moved far from their old neighbours, a new mesh is faster.
tuff_status tuff_mesh_set_vertices(tuff_mesh mesh, tuff_array vertices);

// The first hit of each ray `origin + t * direction` with t from `t_min` to `t_max`, both
// included. `origin` and `direction` are three arrays each: x, y and z. All the operands
// broadcast, and all except the mask have the vertices' type. Both sides of a face count, and a
// tie goes to the lowest face. A ray misses if its mask is false, its direction is 0 or infinite,
// or any part of it is NaN. It works inside a body. t, u and v have derivatives for the origin,
// the direction and the vertices; which face is hit has none.
tuff_status tuff_mesh_intersect(tuff_mesh mesh,
                                const tuff_array *origin,
                                const tuff_array *direction,
                                tuff_array t_min,
                                tuff_array t_max,
                                tuff_array mask,
                                struct tuff_hit *out);

// The `valid` of `tuff_mesh_intersect` alone, which is quicker to find.
tuff_array tuff_mesh_occluded(tuff_mesh mesh,
                              const tuff_array *origin,
                              const tuff_array *direction,
                              tuff_array t_min,
                              tuff_array t_max,
                              tuff_array mask);

// Blends `values`, of shape [vertices] or [vertices, channels], at the points that `face`, `u` and
// `v` name as a hit does, and writes an array for each of the `channels` to `out`. `u` and `v`
// have the values' type. `TUFF_NO_FACE` gives 0, and any other face that is out of range is a
// fault, as in `tuff_gather`. It works inside a body, and has derivatives for `values`, `u` and
// `v`.
tuff_status tuff_mesh_interpolate(tuff_mesh mesh,
                                  tuff_array values,
                                  tuff_array face,
                                  tuff_array u,
                                  tuff_array v,
                                  tuff_array *out,
                                  uint64_t channels);

// As `tuff_mesh_interpolate`, for `values` of any number of rows, such as texture coordinates.
// `corners` has the shape of the faces, and names the row for each corner.
tuff_status tuff_mesh_interpolate_indexed(tuff_mesh mesh,
                                          tuff_array values,
                                          tuff_array corners,
                                          tuff_array face,
                                          tuff_array u,
                                          tuff_array v,
                                          tuff_array *out,
                                          uint64_t channels);

// Writes x, y and z of each `face`'s unit normal to `out`. It points to the side from which the
// corners run anticlockwise, and is 0 for `TUFF_NO_FACE` and for a face without area. It works
// inside a body, and has derivatives for the vertices.
tuff_status tuff_mesh_normal(tuff_mesh mesh, tuff_array face, tuff_array *out);

// `image`, with the derivatives that come from the motion of silhouettes, intersections and creases
// between its pixels, for the vertices and the rays. Its values keep every bit. It is floats of
// shape [..., height, width, channels], and each pixel shows what its ray hits first. `origin` and
// `direction` are three arrays each, of the vertices' type, that broadcast to [..., height, width].
// Neighbouring pixels have neighbouring rays. The motion of an edge is right to first order.
tuff_array tuff_mesh_edge_gradients(tuff_mesh mesh,
                                    tuff_array image,
                                    const tuff_array *origin,
                                    const tuff_array *direction);

// Draws a point on the edges that are silhouettes from each `viewpoint`, hidden ones included.
// `viewpoint` is three arrays, and `random` is two of uniform numbers from 0 to 1: the first picks
// the edge, and the second the point on it. All broadcast, and have the vertices' type. The mean of
// `weight * f(point)` is the integral of f over the angle that the silhouettes span. If `with_seams`
// is not 0, edges also count where faces meet that do not share their vertices, since attributes may
// jump there. It works inside a body, and its cost grows as the logarithm of the number of faces.
tuff_status tuff_mesh_sample_silhouette(tuff_mesh mesh,
                                        const tuff_array *viewpoint,
                                        const tuff_array *random,
                                        uint32_t with_seams,
                                        struct tuff_silhouette *out);

// The unit normal at each vertex, as [vertices, 3]: the mean of its faces' normals, weighted by
// their areas. It is 0 where no face has an area. Vertices that lay in one place on open edges when
// the mesh was made form a seam, and count as one. It has derivatives for the vertices.
tuff_array tuff_mesh_vertex_normals(tuff_mesh mesh);

// For `values` with a row of floats for each vertex: the sum of each row's differences from the
// rows of its neighbours. That is the graph's Laplacian, which is positive semi-definite. The
// vertices of a seam count as one, with the mean of their rows.
tuff_array tuff_mesh_laplacian(tuff_mesh mesh, tuff_array values);

// The x for which `x + weight * laplacian(x)` is `values`, by conjugate gradients. `weight` is a
// scalar of the values' type, and at least 0. An optimiser that steps `values`, and takes x for the
// vertices, makes the "Large Steps" of Nicolet, Jacobson and Jakob. It has derivatives for both
// arrays, and is NaN if the solve fails.
tuff_array tuff_mesh_smooth(tuff_mesh mesh, tuff_array values, tuff_array weight);

// =================================================================================================
// First-order optimisers. An optimiser holds its parameters. A parameter's number that is out of
// range is TUFF_ERROR_INDEX, and a setting out of its range TUFF_ERROR_INVALID_ARGUMENT.
// =================================================================================================

// Parameters, and the state with which it moves them against their gradients.
typedef uint64_t tuff_optimizer;

// How an optimiser moves a parameter x that has the gradient g.
typedef uint32_t tuff_method;

// A number that each parameter has. It may change at any step. Only a change of TUFF_SETTING_UNIFORM
// or TUFF_SETTING_SPARSE compiles a new kernel.
typedef uint32_t tuff_setting;

typedef struct tuff_optimizer_info {
  uint64_t size;
  // Its parameters.
  uint64_t count;
  // The steps that it has taken.
  uint64_t steps;
  // A `tuff_method`.
  uint64_t method;
  // The moments of each parameter: 1 for SGD, and otherwise 2.
  uint64_t moments;
} tuff_optimizer_info;

// v = momentum * v + g, and then x -= rate * v.
#define TUFF_METHOD_SGD 1

// Kingma and Ba's Adam, with its correction of bias.
#define TUFF_METHOD_ADAM 2

// Adam, with a weight decay that scales x by 1 - rate * decay and does not enter g.
#define TUFF_METHOD_ADAMW 3

// s = beta2 * s + (1 - beta2) * g * g, v = momentum * v + g / (sqrt(s) + epsilon), and x -= rate * v.
#define TUFF_METHOD_RMSPROP 4

#define TUFF_SETTING_RATE 1

// Each step ends by clipping the parameter to its bounds, which start infinite.
#define TUFF_SETTING_LOWER 2

#define TUFF_SETTING_UPPER 3

// It adds decay * x to g, and starts at 0. For AdamW it scales x instead, and starts at 0.01.
#define TUFF_SETTING_WEIGHT_DECAY 4

// Of SGD and RMSProp; it starts at 0.
#define TUFF_SETTING_MOMENTUM 5

// Of Adam and AdamW; it starts at 0.9.
#define TUFF_SETTING_BETA1 6

// Of Adam and AdamW, where it starts at 0.999, and of RMSProp, where it starts at 0.99.
#define TUFF_SETTING_BETA2 7

// Of all but SGD; it starts at 1e-8.
#define TUFF_SETTING_EPSILON 8

// 0 or 1, of all but SGD. With 1, every element's step is divided by the root of the parameter's
// largest mean square, so a smooth gradient gives a smooth step (Nicolet et al. 2021).
#define TUFF_SETTING_UNIFORM 9

// 0 or 1. With 1, a step leaves alone each row (a slice along the first axis) whose gradient is all
// zero, and its moments. Adam then corrects each row's bias by the steps that the row has taken.
#define TUFF_SETTING_SPARSE 10

// An optimiser with no parameters yet. A graph reset keeps its parameters and its state.
tuff_optimizer tuff_optimizer_create(tuff_context context, tuff_method method);

// Adds a parameter that starts with the value of `initial`, a float array. Parameters are numbered
// from 0 as they are added. One of f16 is updated in f32, so that small steps add up.
tuff_status tuff_optimizer_add(tuff_optimizer optimizer, tuff_array initial, double rate);

// A parameter's present value, as a variable with no history. Each step and each write makes a new
// variable, so ask again after one: a derivative for it, or a step, is TUFF_ERROR_DERIVATIVE if the
// loss was computed from an earlier variable and not from this one.
tuff_array tuff_optimizer_parameter(tuff_optimizer optimizer, uint64_t index);

// Gives a parameter another value, of its type and shape. It keeps its momentum.
tuff_status tuff_optimizer_set_parameter(tuff_optimizer optimizer,
                                         uint64_t index,
                                         tuff_array value);

// A moment of a parameter, which has its shape and its type, or f32 for f16. Moment 0 is the velocity,
// or Adam's running mean of the gradient, and moment 1 is the running mean of the gradient's square.
// Adam's are those before its correction of bias.
tuff_array tuff_optimizer_moment(tuff_optimizer optimizer,
                                 uint64_t index,
                                 uint64_t moment);

// Gives a moment another value, of its type and shape. Adam's correction of bias goes on as before.
tuff_status tuff_optimizer_set_moment(tuff_optimizer optimizer,
                                      uint64_t index,
                                      uint64_t moment,
                                      tuff_array value);

// Keeps, drops, copies or reorders the rows of the parameters in `indices`, together with their moments.
// For each of them, `rows` has a vector of integers that names the old row for each new one, or a mask
// of the rows to keep. If it fails, as for a row out of range, nothing has changed.
tuff_status tuff_optimizer_take_rows(tuff_optimizer optimizer,
                                     const uint64_t *indices,
                                     const tuff_array *rows,
                                     uint64_t count);

// Changes a setting of one parameter. To follow a schedule, set the rate before each step.
tuff_status tuff_optimizer_set(tuff_optimizer optimizer,
                               uint64_t index,
                               tuff_setting setting,
                               double value);

// Reads a setting of one parameter.
tuff_status tuff_optimizer_get(tuff_optimizer optimizer,
                               uint64_t index,
                               tuff_setting setting,
                               double *out);

// Updates every parameter, given a gradient of its type and shape for each. An f16 parameter's may
// also be f32. It computes the updates together with the arrays in `also`, such as the loss, so
// that shared work is done once.
// If it fails, even by a kernel's fault, the optimiser is as it was; so it waits for the device if
// a kernel could find one.
tuff_status tuff_optimizer_step(tuff_optimizer optimizer,
                                const tuff_array *gradients,
                                uint64_t count,
                                const tuff_array *also,
                                uint64_t also_count);

// As `tuff_optimizer_step`, with the gradients of `loss`, which it computes too. A loss that depends
// on no parameter is TUFF_ERROR_DERIVATIVE.
tuff_status tuff_optimizer_descend(tuff_optimizer optimizer,
                                   tuff_array loss,
                                   const tuff_array *also,
                                   uint64_t also_count);

// Describes an optimiser.
tuff_status tuff_optimizer_describe(tuff_optimizer optimizer, struct tuff_optimizer_info *out);

// The optimiser's parameters, settings and state, as bytes with a version and a checksum.
tuff_blob tuff_optimizer_export(tuff_optimizer optimizer);

// A new optimiser that resumes an exported one, bit for bit. The context may have another device.
// Damaged data fails with `TUFF_ERROR_FORMAT`.
tuff_optimizer tuff_optimizer_import(tuff_context context, const void *data, uint64_t bytes);

// =================================================================================================
// Minimising a smooth loss. A failure of the callback is TUFF_ERROR_CALLBACK.
// =================================================================================================

// Records the loss, one element, from `parameters`, which are variables, and writes it to `loss`.
// It must be deterministic: the same parameters give the same loss. Tuff releases the handles that
// it lent, and the loss, afterwards; a scope releases the rest.
typedef tuff_status (*tuff_loss_callback)(void *payload,
                                          const tuff_array *parameters,
                                          uint64_t count,
                                          tuff_array *loss);

// How `tuff_minimize` chooses its steps.
typedef uint32_t tuff_solver;

typedef struct tuff_minimize_options {
  uint64_t size;
  // 0 for `TUFF_SOLVER_LBFGS`.
  tuff_solver solver;
  // The steps that L-BFGS remembers, at two copies of the parameters each; 0 for 10.
  uint32_t history;
  // 0 for 1,000.
  uint64_t max_iterations;
  // Stops once the gradient's Euclidean norm is no more than this.
  double gradient_tolerance;
  // Stops once an iteration changes the loss by less than this share of it.
  double loss_tolerance;
} tuff_minimize_options;

typedef struct tuff_minimize_report {
  uint64_t size;
  uint64_t iterations;
  // Calls of the callback.
  uint64_t evaluations;
  // At the result.
  double loss;
  double gradient_norm;
  // A `tuff_stop`.
  uint64_t stop;
} tuff_minimize_report;

// Why `tuff_minimize` stopped.
typedef uint32_t tuff_stop;

// From the last few gradients.
#define TUFF_SOLVER_LBFGS 1

// Newton's method, by conjugate gradients on exact Hessian-vector products.
#define TUFF_SOLVER_NEWTON_CG 2

// The gradient's norm is within its tolerance.
#define TUFF_STOP_GRADIENT 1

// The change in the loss is within its tolerance.
#define TUFF_STOP_LOSS 2

// No step lowers the loss any more: rounding error prevents it, or the loss is not smooth here.
// With no tolerance, this is the usual end.
#define TUFF_STOP_STALLED 3

#define TUFF_STOP_ITERATIONS 4

// Seeks a local minimum of a smooth loss, from the `count` parameters in `initial`, which are all
// f32 or all f64, and writes where it stopped to `out`. It calls `loss` on this thread, and
// keeps nothing once it returns; a callback that fails ends it. Stopping short of a tolerance is no
// error: `report`, which may be NULL, says why it stopped. If the loss depends on other variables,
// it is called once more, and the result has the minimiser's derivatives for them, of any order. If
// the result is no minimum, asking for one is TUFF_ERROR_DERIVATIVE.
tuff_status tuff_minimize(tuff_loss_callback loss,
                          void *payload,
                          const tuff_array *initial,
                          uint64_t count,
                          const struct tuff_minimize_options *options,
                          tuff_array *out,
                          struct tuff_minimize_report *report);

// =================================================================================================
// Solvers whose results have derivatives of every mode and order, by the implicit function theorem.
// The function is recorded once on placeholders, as the body of a `tuff_iterate_begin` is, and the
// arrays that it captures are the parameters. No derivative flows through the iterations or to the
// start. The `count` arrays of a solution are all f32 or all f64, and count as one vector. A solve
// that does not converge, for a value or a derivative, gives NaN; a zero seed still gives zero.
// =================================================================================================

typedef struct tuff_solve_options {
  uint64_t size;
  // Below 1, and relative: to the solution for a fixed point or a root, and to the right-hand side
  // for a linear system, such as a derivative's. 0 for 1e-12 in f64, and 5e-6 in f32.
  double tolerance;
  // 0 for 10,000 of a fixed point, 100 of a root, and for conjugate gradients 100 and 10 more for
  // each unknown, up to 100,000. It bounds a derivative's solve only for conjugate gradients.
  uint64_t max_iterations;
  // For `tuff_root_begin`: if not 0, the start is the root, and only gets its derivatives. They are
  // NaN unless |f(x)| <= tolerance * |f'(x)| |x|, where 0 stands for a tolerance of 0.001.
  uint64_t is_solved;
} tuff_solve_options;

// Begins the function f of the equation x = f(x), and writes x to `inside`.
tuff_body tuff_fixed_point_begin(const tuff_array *start,
                                 uint64_t count,
                                 const struct tuff_solve_options *options,
                                 tuff_array *inside);

// Ends that function, which gives `next`, in the types and shapes of x. Writes to `out` the limit of
// repeating it from the start.
tuff_status tuff_fixed_point_end(tuff_body body,
                                 const tuff_array *next,
                                 uint64_t count,
                                 tuff_array *out);

// Begins the function f of the equation f(x) = 0, and writes x to `inside`.
tuff_body tuff_root_begin(const tuff_array *start,
                          uint64_t count,
                          const struct tuff_solve_options *options,
                          tuff_array *inside);

// Ends that function, whose `residuals` have as many elements in all as x. Writes the `count` arrays
// of the root to `out`. It uses Newton's method with a line search.
tuff_status tuff_root_end(tuff_body body,
                          const tuff_array *residuals,
                          uint64_t residual_count,
                          tuff_array *out,
                          uint64_t count);

// Begins the operator A of the system A(x) = b, which is linear, symmetric and positive definite, and
// writes x to `inside`. `start` is a guess like `b`, or NULL. The solution has derivatives for `b` too.
tuff_body tuff_conjugate_gradients_begin(const tuff_array *b,
                                         const tuff_array *start,
                                         uint64_t count,
                                         const struct tuff_solve_options *options,
                                         tuff_array *inside);

// Ends that operator, which gives `images`, in the types and shapes of x, and writes the solution to
// `out`. `preconditioned` is NULL, or another such function of the same x, roughly the inverse of A.
tuff_status tuff_conjugate_gradients_end(tuff_body body,
                                         const tuff_array *images,
                                         const tuff_array *preconditioned,
                                         uint64_t count,
                                         tuff_array *out);

// =================================================================================================
// Export and import. Data that is damaged, or newer than the library, is TUFF_ERROR_FORMAT.
// =================================================================================================

// Evaluates arrays and writes them to a versioned, checksummed blob that any later version of
// Tuff can import, on any device. If `with_history` is not 0, it carries all that their
// derivatives need, and each variable's identity; a callback in that history is an error.
tuff_blob tuff_export(const tuff_array *arrays, uint64_t count, uint32_t with_history);

// The number of arrays in what `tuff_export` wrote.
tuff_status tuff_import_count(const void *data, uint64_t bytes, uint64_t *out);

// Reads the `count` arrays that `tuff_export` wrote into a context, and writes their handles to
// `out`. If the context already has one of the exported variables, the imported arrays refer to
// that variable.
tuff_status tuff_import(tuff_context context,
                        const void *data,
                        uint64_t bytes,
                        tuff_array *out,
                        uint64_t count);

// =================================================================================================
// Looking inside: labels, the graph as text, what is alive, and the blobs that carry the answers.
// Each blob is the caller's to release.
// =================================================================================================

// The number of bytes in a blob. Text has no final 0.
tuff_status tuff_blob_size(tuff_blob blob, uint64_t *out);

// Copies a blob to `out`, which has room for `bytes`.
tuff_status tuff_blob_read(tuff_blob blob, void *out, uint64_t bytes);

// Names an array in reports and in printed graphs. The same operation on the same operands gives
// one array, so its handles share one label.
tuff_status tuff_set_label(tuff_array array, const char *label);

// An array's label, as text; empty if it has none.
tuff_blob tuff_label(tuff_array array);

// Text with a line for each operation that the arrays are made from.
tuff_blob tuff_graph_text(const tuff_array *arrays, uint64_t count);

// The same operations in Graphviz's DOT language.
tuff_blob tuff_graph_dot(const tuff_array *arrays, uint64_t count);

// Text that says how the arrays would be computed now, without computing them: the number of
// kernels, the most bytes that they hold at once, each kernel's operations, and why each stored
// value is stored. The text is for people, and its form may change.
tuff_blob tuff_plan_text(const tuff_array *arrays, uint64_t count);

// Text for finding a leak: the context's totals, and the `most` handles that hold the most, each
// with its bytes, nodes and label.
tuff_blob tuff_context_live_report(tuff_context context, uint64_t most);

// =================================================================================================
// The log, printing from kernels, and the history of launches.
// =================================================================================================

// What a message in the log is about.
typedef uint32_t tuff_log_topic;

// Takes one line of the log, which lasts until it returns.
typedef void (*tuff_log_callback)(void *payload, tuff_log_topic topic, const char *message);

// One lane's value, from `tuff_print`.
#define TUFF_LOG_PRINT 1

// A kernel was compiled.
#define TUFF_LOG_COMPILE 2

// Sends the context's log to `callback`, at the end of each evaluation; NULL sends it nowhere.
tuff_status tuff_context_set_log(tuff_context context,
                                 tuff_log_callback callback,
                                 void *payload,
                                 tuff_destructor destroy);

// `x` itself, which logs "label[lane] = value" where `mask` is true, whenever a kernel computes
// it; so use the result. It works in bodies. A launch logs at most 32 values from each of 256 lanes.
tuff_array tuff_print(tuff_array x,
                      const char *label,
                      tuff_array mask);

// Text with the lanes, times and source of each launch since the last call, up to the last 1024.
// The context must have the option `keep_history`.
tuff_blob tuff_context_kernel_history(tuff_context context);

// =================================================================================================
// Signals, for an interpreter that runs their handlers only between calls, as Python does. Other
// hosts can call `tuff_context_cancel` themselves.
// =================================================================================================

// How many more seconds a call may run, now that `signal` has come `count` times during it;
// infinity lets it finish. `restarts` is how often the call has started again, or -1 if it cannot.
// A thread of Tuff's own calls this.
typedef double (*tuff_patience_callback)(int32_t signal, uint32_t count, int32_t restarts);

// Runs the handlers of the signals that have come. If it fails, so does the interrupted call.
typedef tuff_status (*tuff_handlers_callback)(void *payload);

// Lets `signals` cancel the calls that `thread`, a `pthread_t`, makes in a context that has had a
// loop. In a forked child that is the thread that forked. While such a call computes or waits, a
// handler of Tuff's calls the host's and counts the signal. A signal is left alone if it has no
// handler, or one with SA_SIGINFO.
//
// When its patience with SIGINT ends, the call fails with `TUFF_ERROR_CANCELLED`. So it does for
// another signal on Vulkan, while on the CPU Tuff calls `run_handlers` and starts the evaluation
// again. Only the first use of this function in a process has an effect. On Windows it is
// TUFF_ERROR_UNSUPPORTED.
tuff_status tuff_watch_signals(uint64_t thread,
                               const uint32_t *signals,
                               uint64_t count,
                               tuff_patience_callback patience,
                               tuff_handlers_callback run_handlers,
                               void *payload);

#ifdef __cplusplus
}
#endif

#endif  /* TUFF_H */
