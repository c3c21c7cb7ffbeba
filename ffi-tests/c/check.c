#include "check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

const char *device;
tuff_context context;
bool operands_are_literal;
char circumstances[256];

bool is_on_cpu(void) { return !strcmp(device, "cpu"); }

void fail_at(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (*circumstances) fprintf(stderr, "with %s\n", circumstances);
  fprintf(stderr, "%s:%d: ", file, line);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  if (tuff_last_status() != TUFF_OK) {
    fprintf(stderr, "last error (%d): %s\n", tuff_last_status(), tuff_last_error());
  }
  _exit(1);
}

void check_failure(const char *file, int line, bool failed, tuff_status status, const char *words) {
  if (!failed || tuff_last_status() != status || !strstr(tuff_last_error(), words)) {
    fail_at(file, line, "expected a failure with status %d and the words \"%s\"", status, words);
  }
  tuff_clear_error();
}

static tuff_array_info describe_at(const char *file, int line, tuff_array array) {
  tuff_array_info info = {.size = sizeof info};
  if (tuff_describe(array, &info)) fail_at(file, line, "the array was not made");
  return info;
}

// Converts on the host, so that a check launches no kernel of its own; f16 alone needs a cast.
static double *values_at(const char *file, int line, tuff_array array) {
  tuff_array_info info = describe_at(file, line, array);
  bool is_storage = info.dtype == TUFF_F16 || info.dtype >= TUFF_I8;
  if (is_storage) return values_at(file, line, tuff_cast(array, TUFF_F32));
  void *raw = calloc(info.count + 1, 8);
  double *values = calloc(info.count + 1, sizeof *values);
  if (tuff_read(array, raw, info.count * 8)) fail_at(file, line, "the array could not be read");
  for (uint64_t i = 0; i < info.count; i++) {
    switch (info.dtype) {
      case TUFF_BOOL: values[i] = ((uint8_t *)raw)[i]; break;
      case TUFF_I32: values[i] = ((int32_t *)raw)[i]; break;
      case TUFF_U32: values[i] = ((uint32_t *)raw)[i]; break;
      case TUFF_I64: values[i] = (double)((int64_t *)raw)[i]; break;
      case TUFF_U64: values[i] = (double)((uint64_t *)raw)[i]; break;
      case TUFF_F32: values[i] = ((float *)raw)[i]; break;
      default: values[i] = ((double *)raw)[i];
    }
  }
  free(raw);
  return values;
}

static bool agree(double actual, double expected, double tolerance) {
  if (!isfinite(expected)) return isnan(expected) ? isnan(actual) : actual == expected;
  return fabs(actual - expected) <= tolerance * (expected == 0 ? 1 : fabs(expected));
}

void check_values(const char *file, int line, tuff_array array, double tolerance,
                  const double *expected, uint64_t count) {
  uint64_t actual_count = describe_at(file, line, array).count;
  if (actual_count != count) {
    fail_at(file, line, "%" PRIu64 " elements, expected %" PRIu64, actual_count, count);
  }
  double *values = values_at(file, line, array);
  for (uint64_t i = 0; i < count; i++) {
    if (!agree(values[i], expected[i], tolerance)) {
      fail_at(file, line, "element %" PRIu64 " is %.17g, expected %.17g", i, values[i],
              expected[i]);
    }
  }
  free(values);
}

void check_shape(const char *file, int line, tuff_array array, const uint64_t *dims,
                 uint64_t rank) {
  tuff_array_info info = describe_at(file, line, array);
  if (info.rank != rank || memcmp(info.dims, dims, rank * sizeof *dims)) {
    fail_at(file, line, "another shape, of rank %" PRIu64 " and %" PRIu64 " elements", info.rank,
            info.count);
  }
}

tuff_array_info describe(tuff_array array) { return describe_at(HERE, array); }

double *values_of(tuff_array array) { return values_at(HERE, array); }

double value_of(tuff_array array) {
  CHECK(describe(array).count == 1);
  double *values = values_of(array), value = values[0];
  free(values);
  return value;
}

tuff_stats stats(void) {
  tuff_stats result = {.size = sizeof result};
  OK(tuff_context_stats(context, &result));
  return result;
}

char *text_of(tuff_blob blob) {
  uint64_t bytes;
  OK(tuff_blob_size(blob, &bytes));
  char *text = calloc(bytes + 1, 1);
  OK(tuff_blob_read(blob, text, bytes));
  return text;
}

tuff_array reverse(tuff_array y, tuff_array variable) {
  tuff_array gradient;
  OK(tuff_grad(tuff_sum(y), &variable, 1, &gradient));
  return gradient;
}

tuff_array forward(tuff_array y, tuff_array variable) {
  tuff_array ones = tuff_full_like(variable, 1), tangent;
  OK(tuff_jvp(&y, 1, &variable, 1, &ones, &tangent));
  return tangent;
}

tuff_array (*const MODES[2])(tuff_array, tuff_array) = {forward, reverse};

bool is_alive(uint64_t handle) {
  bool alive = tuff_context_of(handle) != 0;
  tuff_clear_error();
  return alive;
}

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

FILE *open_data(const char *name) {
  char path[256];
  snprintf(path, sizeof path, "../shared/data/%s", name);
  FILE *file = fopen(path, "r");
  if (file) return file;
  printf("%s is absent\n", path);
  _exit(EXIT_SKIPPED);
}

tuff_array plus(tuff_array x, double c) { return tuff_add(x, tuff_scalar_like(x, c)); }

tuff_array times(tuff_array x, double c) { return tuff_mul(x, tuff_scalar_like(x, c)); }

tuff_array operands(tuff_dtype dtype, const double *values, uint64_t count) {
  if (!operands_are_literal) {
    tuff_array result = tuff_cast(tuff_from_host(context, TUFF_F64, values, count), dtype);
    OK(tuff_eval(&result, 1));
    return result;
  }
  tuff_array lane = tuff_arange(context, TUFF_U32, count);
  tuff_array result = tuff_full(context, dtype, values[0], count);
  for (uint64_t i = 1; i < count; i++) {
    tuff_array is_here = tuff_eq(lane, tuff_scalar_like(lane, (double)i));
    result = tuff_select(is_here, tuff_scalar(context, dtype, values[i]), result);
  }
  return result;
}

tuff_array operand(tuff_dtype dtype, double value) {
  if (operands_are_literal) return tuff_scalar(context, dtype, value);
  // An element of a longer array, since an array of one may be taken as a literal.
  return tuff_reshape(tuff_slice(OPERANDS(dtype, value, value == 0), 0, 0, 1, 1), NULL, 0);
}
