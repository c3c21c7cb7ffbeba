// What a case needs. To add a topic, add a file to this folder:
//
//     #include "check.h"
//
//     CASE(squares) {
//       tuff_array x = F32(1, 2, 3);
//       EXPECT(tuff_mul(x, x), 1, 4, 9);
//     }
//
// Each case has a process of its own, so it need release nothing. It fails at its first failed
// check, or if it crashes, hangs or prints.

#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tuff.h>

// The device under test, and a context on it.
extern const char *device;
extern tuff_context context;
bool is_on_cpu(void);

// A failure's message starts with this, so that a loop can say where it was.
extern char circumstances[256];

// A case that is given `context`.
#define CASE(name) DEFINE_CASE(name, CASE_PLAIN)
// One that takes seconds, and runs only with --heavy.
#define HEAVY_CASE(name) DEFINE_CASE(name, CASE_HEAVY)
// One that starts before any call to Tuff, and so has no context.
#define BARE_CASE(name) DEFINE_CASE(name, CASE_BARE)
// One that runs twice: `operand` gives literals, which fold, and then values on the device.
#define OPERAND_CASE(name) DEFINE_CASE(name, CASE_OPERANDS)

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define FAIL(...) fail_at(HERE, __VA_ARGS__)
// The call returns TUFF_OK.
#define OK(call) ((call) == TUFF_OK ? (void)0 : FAIL("%s failed", #call))
// The call returns `status`, with a message that contains `words`. The error is then cleared.
#define FAILS(call, status, words) check_failure(HERE, (call) == (status), status, words)
// The same for a call that makes an object: it returns 0.
#define REFUSED(call, status, words) check_failure(HERE, (call) == 0, status, words)

// The array has exactly these elements. NaN matches NaN, and the sign of a zero is not compared.
#define EXPECT(array, ...) check_values(HERE, array, 0, LIST(double, __VA_ARGS__))
// Each is within `tolerance` times the expected value's size, or within `tolerance` of a 0.
#define EXPECT_NEAR(array, tolerance, ...) \
  check_values(HERE, array, tolerance, LIST(double, __VA_ARGS__))
#define EXPECT_SHAPE(array, ...) check_shape(HERE, array, LIST(uint64_t, __VA_ARGS__))

#define COUNT(array) (sizeof(array) / sizeof *(array))
// Two arguments: a pointer to the elements, and their count.
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define ARRAYS(...) LIST(tuff_array, __VA_ARGS__)

// Arrays of rank 1, in `context`.
#define F32(...) tuff_from_host(context, TUFF_F32, LIST(float, __VA_ARGS__))
#define F64(...) tuff_from_host(context, TUFF_F64, LIST(double, __VA_ARGS__))
#define I32(...) tuff_from_host(context, TUFF_I32, LIST(int32_t, __VA_ARGS__))
#define U32(...) tuff_from_host(context, TUFF_U32, LIST(uint32_t, __VA_ARGS__))
#define BOOLS(...) tuff_from_host(context, TUFF_BOOL, LIST(uint8_t, __VA_ARGS__))
#define RESHAPE(array, ...) tuff_reshape(array, LIST(uint64_t, __VA_ARGS__))

// Arrays of rank 1 for an OPERAND_CASE, made of literals or held by the device.
#define OPERANDS(dtype, ...) operands(dtype, LIST(double, __VA_ARGS__))
tuff_array operands(tuff_dtype dtype, const double *values, uint64_t count);
// The same, of rank 0.
tuff_array operand(tuff_dtype dtype, double value);

// These fail the case if a call fails.
tuff_array_info describe(tuff_array array);
tuff_stats stats(void);
// Every element as a double, in memory from malloc.
double *values_of(tuff_array array);
double value_of(tuff_array array);
// A blob's bytes and a final 0, in memory from malloc.
char *text_of(tuff_blob blob);
// The gradient of the sum of `y`.
tuff_array reverse(tuff_array y, tuff_array variable);
// The derivative of `y` along ones.
tuff_array forward(tuff_array y, tuff_array variable);
// The two, which agree where `y` is elementwise.
extern tuff_array (*const MODES[2])(tuff_array y, tuff_array variable);

// Whether a handle of a context is valid. It clears the last error.
bool is_alive(uint64_t handle);

// Seconds.
double now(void);

// Opens a file in ../shared/data, or skips the case.
FILE *open_data(const char *name);

// x + c and x * c.
tuff_array plus(tuff_array x, double c);
tuff_array times(tuff_array x, double c);

// The rest serves the macros.

#define HERE __FILE__, __LINE__

enum { EXIT_SKIPPED = 77 };

typedef enum { CASE_PLAIN, CASE_HEAVY, CASE_BARE, CASE_OPERANDS } case_kind;

#define DEFINE_CASE(name, kind)                                    \
  static void case_##name(void);                                   \
  __attribute__((constructor)) static void register_##name(void) { \
    register_case(__FILE__, #name, kind, case_##name);             \
  }                                                                \
  static void case_##name(void)

extern bool operands_are_literal;

void register_case(const char *file, const char *name, case_kind kind, void (*run)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail_at(const char *file, int line,
                                                             const char *format, ...);
void check_failure(const char *file, int line, bool failed, tuff_status status, const char *words);
void check_values(const char *file, int line, tuff_array array, double tolerance,
                  const double *expected, uint64_t count);
void check_shape(const char *file, int line, tuff_array array, const uint64_t *dims, uint64_t rank);

#endif
