// A program that is built against its release's header, and run on every later library.
// Usage: client write|read DEVICE FOLDER. It stores data of each format, or checks what is stored.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tuff.h>

#define COUNT(list) (sizeof(list) / sizeof(list)[0])
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))
#define OK(call) CHECK((call) == TUFF_OK)

static tuff_context context;
static const char *folder;

static void fail(int line) {
  fprintf(stderr, "the client failed at line %d. %s\n", line, tuff_last_error());
  exit(1);
}

static FILE *open_stored(const char *name, const char *mode) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, mode);
  CHECK(file);
  return file;
}

static char bytes[1 << 16];

static void store(const char *name, tuff_blob blob) {
  uint64_t size;
  OK(tuff_blob_size(blob, &size));
  OK(tuff_blob_read(blob, bytes, sizeof bytes));
  FILE *file = open_stored(name, "wb");
  CHECK(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static uint64_t load(const char *name) {
  FILE *file = open_stored(name, "rb");
  uint64_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return size;
}

static void expect(int line, tuff_array array, const double *expected, int count) {
  double found[4];
  OK(tuff_read(tuff_cast(array, TUFF_F64), found, count * sizeof(double)));
  for (int i = 0; i < count; i++) {
    if (!(fabs(found[i] - expected[i]) <= 1e-12 * fabs(expected[i]))) fail(line);
  }
}

#define EXPECT(array, ...) \
  expect(__LINE__, array, (double[]){__VA_ARGS__}, COUNT(((double[]){__VA_ARGS__})))

static tuff_array like(tuff_array x, double value) { return tuff_scalar_like(x, value); }

static tuff_array slope(tuff_array y, tuff_array x) {
  OK(tuff_grad(tuff_sum(y), &x, 1, &y));
  return y;
}

// Each term has a weight of its own, so that two operations cannot change places unseen.
static tuff_array with_term(tuff_array sum, tuff_array term) {
  return tuff_add(tuff_mul(sum, like(sum, 0.9)), tuff_cast(term, TUFF_F64));
}

// In a body, operations without derivatives are stored too.
static tuff_array every_operation(tuff_array x, tuff_array trip) {
  tuff_array (*const of_floats[])(tuff_array) = {
      tuff_neg,   tuff_abs,   tuff_sqrt,  tuff_floor,  tuff_ceil,   tuff_trunc,   tuff_rint,
      tuff_exp,   tuff_exp2,  tuff_expm1, tuff_log,    tuff_log2,   tuff_log10,   tuff_log1p,
      tuff_sin,   tuff_cos,   tuff_tan,   tuff_asin,   tuff_acos,   tuff_atan,    tuff_sinh,
      tuff_cosh,  tuff_tanh,  tuff_asinh, tuff_atanh,  tuff_cbrt,   tuff_rsqrt,   tuff_erf,
      tuff_erfinv, tuff_lgamma, tuff_sigmoid, tuff_softplus};
  tuff_array (*const of_two_floats[])(tuff_array, tuff_array) = {
      tuff_sub, tuff_div, tuff_minimum, tuff_maximum, tuff_pow, tuff_atan2, tuff_hypot, tuff_rem,
      tuff_eq,  tuff_ne,  tuff_lt,      tuff_le};
  tuff_array (*const of_integers[])(tuff_array) = {tuff_not, tuff_popcount, tuff_leading_zeros};
  tuff_array (*const of_two_integers[])(tuff_array, tuff_array) = {
      tuff_and, tuff_or, tuff_xor, tuff_shl, tuff_shr, tuff_rem, tuff_mul_high};
  tuff_array sum = tuff_acosh(tuff_fma(x, x, like(x, 1))), n = tuff_sub(trip, like(trip, 11));
  for (size_t i = 0; i < COUNT(of_floats); i++) sum = with_term(sum, of_floats[i](x));
  for (size_t i = 0; i < COUNT(of_two_floats); i++) {
    sum = with_term(sum, of_two_floats[i](x, like(x, 0.5)));
  }
  for (size_t i = 0; i < COUNT(of_integers); i++) sum = with_term(sum, of_integers[i](n));
  for (size_t i = 0; i < COUNT(of_two_integers); i++) {
    sum = with_term(sum, of_two_integers[i](n, like(n, 3)));
  }
  return tuff_mul(x, with_term(sum, tuff_bitcast(tuff_not(n), TUFF_U32)));
}

static tuff_array through_control_flow(tuff_array x, tuff_array (*step)(tuff_array, tuff_array)) {
  tuff_array state[] = {tuff_scalar(context, TUFF_I32, 0), tuff_full_like(x, 1)}, inside[2], chosen;
  tuff_body loop = tuff_loop_begin(state, 2, inside), branch = tuff_switch_begin(inside[0]);
  OK(tuff_switch_next(branch, &x, 1));
  OK(tuff_switch_end(branch, (tuff_array[]){step(x, inside[0])}, 1, &chosen));
  tuff_array next[] = {tuff_add(inside[0], like(inside[0], 1)), tuff_mul(inside[1], chosen)};
  OK(tuff_loop_end(loop, tuff_lt(inside[0], like(inside[0], 2)), next, 2, state));
  return state[1];
}

static tuff_array square(tuff_array x, tuff_array trip) { return (void)trip, tuff_mul(x, x); }

static tuff_mesh mesh;

static tuff_array distance(tuff_array x, tuff_array trip) {
  tuff_array zero = like(x, 0), origin[] = {x, zero, zero}, direction[] = {zero, x, like(x, 1)};
  tuff_hit hit;
  OK(tuff_mesh_intersect(mesh, origin, direction, zero, like(x, 9), tuff_eq(trip, trip), &hit));
  return tuff_add(hit.t, tuff_mul(hit.u, tuff_cast(hit.face, TUFF_F64)));
}

static tuff_array through_shapes(tuff_array x) {
  tuff_array index = tuff_from_host(context, TUFF_U32, (uint32_t[]){3, 0, 0, 2}, 4);
  tuff_array matrix = tuff_reshape(x, (uint64_t[]){2, 2}, 2), y = tuff_gather(x, index);
  matrix = tuff_matmul(matrix, tuff_transpose(matrix, (int64_t[]){1, 0}, 2));
  y = tuff_scatter_add(tuff_mul(y, tuff_reshape(matrix, (uint64_t[]){4}, 1)), index, x);
  y = tuff_scatter_max(tuff_scatter(y, index, tuff_mul(x, y)), index, tuff_mul(x, x));
  y = tuff_scatter_min(y, index, x);
  y = tuff_prefix_sum(tuff_sort(tuff_mul(y, tuff_detach(x)), 0, 1), 0, 0, 1);
  return tuff_select(tuff_lt(x, tuff_mul(tuff_min(x), like(x, 2))), y, tuff_mul(y, tuff_max(y)));
}

enum { HISTORIES = 5 };

static void record_histories(tuff_array x, tuff_array *out) {
  out[0] = through_control_flow(x, square);
  out[1] = slope(out[0], x);
  out[2] = through_control_flow(x, every_operation);
  out[3] = through_shapes(x);
  double corners[] = {0, -1, 1, 2, -1, 2, 0, 2, 1, 2, 2, 3};
  mesh = tuff_mesh_create(
      tuff_reshape(tuff_from_host(context, TUFF_F64, corners, 12), (uint64_t[]){4, 3}, 2),
      tuff_reshape(tuff_from_host(context, TUFF_U32, (uint32_t[]){0, 1, 2, 1, 3, 2}, 6),
                   (uint64_t[]){2, 3}, 2));
  out[4] = through_control_flow(x, distance);
}

static const double POINT[] = {0.25, 0.75, 0.375, 0.625};

static void write_all(void) {
  tuff_array arrays[HISTORIES + 1], values[TUFF_F64];
  arrays[HISTORIES] = tuff_variable(tuff_from_host(context, TUFF_F64, POINT, 4));
  OK(tuff_set_label(arrays[HISTORIES], "point"));
  record_histories(arrays[HISTORIES], arrays);
  store("history.tuff", tuff_export(arrays, COUNT(arrays), 1));
  for (tuff_dtype dtype = TUFF_BOOL; dtype <= TUFF_F64; dtype++) {
    values[dtype - 1] = tuff_cast(tuff_arange(context, TUFF_I32, 2), dtype);
  }
  store("values.tuff", tuff_export(values, COUNT(values), 0));

  const char *names[] = {"sgd.tuff", "adam.tuff", "adamw.tuff"};
  for (tuff_method method = TUFF_METHOD_SGD; method <= TUFF_METHOD_ADAMW; method++) {
    tuff_optimizer optimizer = tuff_optimizer_create(context, method);
    tuff_array one = tuff_scalar(context, TUFF_F64, 1);
    OK(tuff_optimizer_add(optimizer, one, 0.25));
    if (method == TUFF_METHOD_SGD) OK(tuff_optimizer_set(optimizer, 0, TUFF_SETTING_MOMENTUM, 0.5));
    OK(tuff_optimizer_step(optimizer, &one, 1, NULL, 0));
    store(names[method - 1], tuff_optimizer_export(optimizer));
  }
}

static void read_arrays(int has_every_operation) {
  tuff_array stored[HISTORIES + 1], fresh[HISTORIES], values[TUFF_F64];
  OK(tuff_import(context, bytes, load("history.tuff"), stored, COUNT(stored)));
  tuff_array x = stored[HISTORIES];
  EXPECT(x, 0.25, 0.75, 0.375, 0.625);
  EXPECT(slope(stored[1], x), 1.5, 4.5, 2.25, 3.75);
  OK(tuff_blob_read(tuff_label(x), bytes, 5));
  CHECK(memcmp(bytes, "point", 5) == 0);
  record_histories(x, fresh);
  for (int i = 0; i < HISTORIES; i++) {
    double expected[4];
    if (i == 2 && !has_every_operation) continue;
    OK(tuff_read(slope(fresh[i], x), expected, sizeof expected));
    expect(__LINE__, slope(stored[i], x), expected, 4);
  }

  OK(tuff_import(context, bytes, load("values.tuff"), values, COUNT(values)));
  for (tuff_dtype dtype = TUFF_BOOL; dtype <= TUFF_F64; dtype++) {
    tuff_array_info info = {.size = sizeof info};
    OK(tuff_describe(values[dtype - 1], &info));
    CHECK(info.dtype == dtype && info.rank == 1 && info.dims[0] == 2);
    EXPECT(values[dtype - 1], 0, 1);
  }
}

static tuff_status take_step(void *payload, uint64_t key, const tuff_array *inputs,
                             uint64_t input_count, tuff_array *outputs, uint64_t *output_count) {
  tuff_optimizer optimizer = *(tuff_optimizer *)payload;
  tuff_status status = tuff_optimizer_step(optimizer, inputs, input_count, NULL, 0);
  outputs[0] = tuff_optimizer_parameter(optimizer, key);
  *output_count = 1;
  return status;
}

// Each has taken one step of 0.25 from 1, with a gradient of 1, and now takes another.
static void read_optimizer(const char *name, double expected) {
  tuff_optimizer optimizer = tuff_optimizer_import(context, bytes, load(name));
  tuff_array one = tuff_scalar(context, TUFF_F64, 1), moved;
  OK(tuff_frozen_call(tuff_freeze(context, take_step, &optimizer, NULL), 0, &one, 1, &moved,
                      &(uint64_t){1}));
  EXPECT(moved, expected);
  tuff_optimizer_info info = {.size = sizeof info};
  OK(tuff_optimizer_describe(optimizer, &info));
  CHECK(info.count == 1 && info.steps == 2);
}

int main(int count, char **arguments) {
  CHECK(count == 4 && tuff_version() / 1000000 == TUFF_VERSION_MAJOR);
  tuff_context_options options = {.size = sizeof options, .memory_limit = 1 << 28};
  CHECK((context = tuff_context_create_with(arguments[2], &options)));
  folder = arguments[3];
  tuff_scope scope = tuff_scope_begin();
  if (strcmp(arguments[1], "write") == 0) {
    write_all();
  } else {
    // A driver takes long to compile them all, and they are read in one way for every device.
    read_arrays(strcmp(arguments[2], "cpu") == 0);
    double move = 0.25 / (1 + 1e-8), kept = 1 - 0.25 * 0.01;
    read_optimizer("sgd.tuff", 1 - 0.25 - 0.25 * 1.5);
    read_optimizer("adam.tuff", 1 - 2 * move);
    read_optimizer("adamw.tuff", (kept - move) * kept - move);
  }
  OK(tuff_scope_end(scope, NULL, 0));
  tuff_stats stats = {.size = sizeof stats};
  OK(tuff_context_stats(context, &stats));
  CHECK(stats.live_handles == 0 && stats.kernels_launched > 0);
  CHECK(!tuff_sin(scope) && tuff_last_status() == TUFF_ERROR_INVALID_HANDLE);
  return tuff_release(context);
}
