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

static tuff_array range(uint64_t count) { return tuff_arange(context, TUFF_F64, count); }

// The arrays of the next three functions are too large to be written out as scalar operations.

// Each trip multiplies 0, 1, ..., 19 by an element of x, and by a gain of 8 bits that doubles.
static tuff_array through_scan(tuff_array x) {
  tuff_array state[] = {range(20), tuff_scalar(context, TUFF_I8, 50)}, inside[3];
  tuff_body scan = tuff_scan_begin(context, state, 2, &x, 1, TUFF_NO_LENGTH, 0, inside);
  tuff_array factor = tuff_mul(inside[2], tuff_cast(inside[1], TUFF_F64));
  tuff_array next[] = {tuff_mul(inside[0], factor), tuff_add(inside[1], inside[1])};
  OK(tuff_scan_end(scan, next, 2, NULL, 0, state));
  return tuff_sum(state[0]);
}

// Place i has the four channels i x, and there are two filters of two taps.
static tuff_array through_convolution(tuff_array x) {
  tuff_conv_options options = {.size = sizeof options};
  tuff_array weights = tuff_reshape(range(16), (uint64_t[]){2, 4, 2}, 3);
  return tuff_conv(tuff_outer(range(3), x), weights, &options);
}

// With u as x twice over, I + u u^T takes u to (1 + |u|^2) u, and its other eigenvalues are 1.
static void through_matrix(tuff_array x, tuff_array *solution_sum, tuff_array *eigenvalue) {
  tuff_array u = tuff_tile(x, (uint64_t[]){2}, 1), system[2];
  tuff_array matrix = tuff_add(tuff_eye(context, TUFF_F64, 8, 8, 0), tuff_outer(u, u));
  *solution_sum = tuff_sum(tuff_solve(matrix, u));
  OK(tuff_eigh(matrix, 0, system));
  *eigenvalue = tuff_max(system[0]);
}

enum { SCAN, SCAN_SLOPE, CONVOLUTION, SOLUTION, EIGENVALUE, VARIABLE, PROGRAMS };

static void write_programs(tuff_array x) {
  tuff_array arrays[PROGRAMS] = {
      [SCAN] = through_scan(x), [CONVOLUTION] = through_convolution(x), [VARIABLE] = x};
  arrays[SCAN_SLOPE] = slope(arrays[SCAN], x);
  through_matrix(x, &arrays[SOLUTION], &arrays[EIGENVALUE]);
  store("programs.tuff", tuff_export(arrays, PROGRAMS, 1));
}

static const char STRUCTURE[] =
    "{\"arguments\": [\"array\", \"array\"], \"result\": {\"list\": [\"array\", \"array\"]}}";

// Of floats x and bytes b, it gives the gradient of the sum of x^3 times a capture, and b + b.
static tuff_status stored_function(void *capture, uint64_t key, const tuff_array *inputs,
                                   uint64_t input_count, tuff_array *outputs, uint64_t *output_count) {
  CHECK(key == 0 && input_count == 2);
  tuff_array x = inputs[0];
  outputs[0] = slope(tuff_mul(*(tuff_array *)capture, tuff_powi(x, 3)), x);
  outputs[1] = tuff_add(inputs[1], inputs[1]);
  *output_count = 2;
  return TUFF_OK;
}

static void write_function(tuff_array x) {
  tuff_array capture = tuff_from_host(context, TUFF_F64, (double[]){1, 10, 100, 1000}, 4);
  tuff_array examples[] = {x, tuff_arange(context, TUFF_U8, 2)};
  tuff_frozen function = tuff_freeze(context, stored_function, &capture, NULL);
  OK(tuff_frozen_set_structure(function, STRUCTURE));
  store("function.tuff", tuff_frozen_export(function, 0, examples, 2));
}

// Adam, with a sparse and a uniform parameter of two rows, after a step in which one has a gradient.
static void write_variants(void) {
  tuff_optimizer adam = tuff_optimizer_create(context, TUFF_METHOD_ADAM);
  tuff_array first = tuff_from_host(context, TUFF_F64, (double[]){1, 0}, 2);
  for (int i = 0; i < 2; i++) OK(tuff_optimizer_add(adam, tuff_full_like(first, 1), 0.25));
  OK(tuff_optimizer_set(adam, 0, TUFF_SETTING_SPARSE, 1));
  OK(tuff_optimizer_set(adam, 1, TUFF_SETTING_UNIFORM, 1));
  OK(tuff_optimizer_step(adam, (tuff_array[]){first, first}, 2, NULL, 0));
  store("variants.tuff", tuff_optimizer_export(adam));
}

static const double POINT[] = {0.25, 0.75, 0.375, 0.625};

static void write_all(void) {
  tuff_array arrays[HISTORIES + 1], values[TUFF_U16];
  arrays[HISTORIES] = tuff_variable(tuff_from_host(context, TUFF_F64, POINT, 4));
  OK(tuff_set_label(arrays[HISTORIES], "point"));
  record_histories(arrays[HISTORIES], arrays);
  store("history.tuff", tuff_export(arrays, COUNT(arrays), 1));
  for (tuff_dtype dtype = TUFF_BOOL; dtype <= TUFF_U16; dtype++) {
    values[dtype - 1] = tuff_cast(tuff_arange(context, TUFF_I32, 2), dtype);
  }
  store("values.tuff", tuff_export(values, COUNT(values), 0));
  write_programs(arrays[HISTORIES]);
  write_function(arrays[HISTORIES]);
  write_variants();

  const char *names[] = {"sgd.tuff", "adam.tuff", "adamw.tuff", "rmsprop.tuff"};
  for (tuff_method method = TUFF_METHOD_SGD; method <= TUFF_METHOD_RMSPROP; method++) {
    tuff_optimizer optimizer = tuff_optimizer_create(context, method);
    tuff_array one = tuff_scalar(context, TUFF_F64, 1);
    OK(tuff_optimizer_add(optimizer, one, 0.25));
    if (method == TUFF_METHOD_SGD || method == TUFF_METHOD_RMSPROP) {
      OK(tuff_optimizer_set(optimizer, 0, TUFF_SETTING_MOMENTUM, 0.5));
    }
    OK(tuff_optimizer_step(optimizer, &one, 1, NULL, 0));
    store(names[method - 1], tuff_optimizer_export(optimizer));
  }
}

static void read_arrays(int has_every_operation) {
  tuff_array stored[HISTORIES + 1], fresh[HISTORIES], values[TUFF_U16];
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
  for (tuff_dtype dtype = TUFF_BOOL; dtype <= TUFF_U16; dtype++) {
    tuff_array_info info = {.size = sizeof info};
    OK(tuff_describe(values[dtype - 1], &info));
    CHECK(info.dtype == dtype && info.rank == 1 && info.dims[0] == 2);
    EXPECT(values[dtype - 1], 0, 1);
  }
}

// The values of the four elements of x, in turn, for a macro that takes one.
#define EACH(of) of(POINT[0]), of(POINT[1]), of(POINT[2]), of(POINT[3])

static void read_programs(void) {
  tuff_array stored[PROGRAMS];
  OK(tuff_import(context, bytes, load("programs.tuff"), stored, PROGRAMS));
  tuff_array x = stored[VARIABLE];
  // The gains wrap after 100, and 0 + 1 + ... + 19 is 190.
  double product = 190.0 * 50 * 100 * -56 * -112, sum = 0, squares = 0, reciprocals = 0;
  for (int i = 0; i < 4; i++) {
    product *= POINT[i], sum += POINT[i], squares += POINT[i] * POINT[i];
    reciprocals += 1 / POINT[i];
  }
#define FIRST(at) product / at
#define SECOND(at) product / at * (reciprocals - 1 / at)
  EXPECT(stored[SCAN], product);
  EXPECT(slope(stored[SCAN], x), EACH(FIRST));
  EXPECT(slope(stored[SCAN_SLOPE], x), EACH(SECOND));

  double windows[4] = {0}, slopes[4] = {0};
  for (int window = 0; window < 2; window++) {
    for (int weight = 0; weight < 16; weight++) {
      int tap = weight / 8, channel = weight / 2 % 4, filter = weight % 2;
      windows[2 * window + filter] += weight * (window + tap) * POINT[channel];
      slopes[channel] += weight * (window + tap);
    }
  }
  expect(__LINE__, stored[CONVOLUTION], windows, 4);
  expect(__LINE__, slope(stored[CONVOLUTION], x), slopes, 4);

  double eigenvalue = 1 + 2 * squares;
#define OF_EIGENVALUE(at) 4 * at
#define OF_SOLUTION(at) (2 - 8 * at * sum / eigenvalue) / eigenvalue
  EXPECT(stored[EIGENVALUE], eigenvalue);
  EXPECT(slope(stored[EIGENVALUE], x), EACH(OF_EIGENVALUE));
  EXPECT(stored[SOLUTION], 2 * sum / eigenvalue);
  EXPECT(slope(stored[SOLUTION], x), EACH(OF_SOLUTION));
}

static void read_function(void) {
  tuff_frozen function = tuff_frozen_import(context, bytes, load("function.tuff"));
  tuff_array x = tuff_variable(tuff_from_host(context, TUFF_F64, (double[]){1, 2, 3, 4}, 4));
  tuff_array inputs[] = {x, tuff_from_host(context, TUFF_U8, (uint8_t[]){100, 200}, 2)}, results[2];
  OK(tuff_frozen_call(function, 0, inputs, 2, results, &(uint64_t){2}));
  EXPECT(results[0], 3, 120, 2700, 48000);
  EXPECT(slope(results[0], x), 6, 120, 1800, 24000);
  EXPECT(results[1], 200, 400 - 256);
  OK(tuff_blob_read(tuff_frozen_structure(function), bytes, strlen(STRUCTURE)));
  CHECK(memcmp(bytes, STRUCTURE, strlen(STRUCTURE)) == 0);
}

// `move` is Adam's step for a constant gradient. Now both rows have a gradient of 1.
static void read_variants(double move) {
  tuff_optimizer adam = tuff_optimizer_import(context, bytes, load("variants.tuff"));
  tuff_array ones = tuff_full_like(range(2), 1);
  OK(tuff_optimizer_step(adam, (tuff_array[]){ones, ones}, 2, NULL, 0));
  // For the sparse row it is the first step. The uniform row has the other row's mean square.
  EXPECT(tuff_optimizer_parameter(adam, 0), 1 - 2 * move, 1 - move);
  EXPECT(tuff_optimizer_parameter(adam, 1), 1 - 2 * move, 1 - move * 0.1 / 0.19);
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
    read_optimizer("rmsprop.tuff", 1 - 0.25 * (1.5 / (0.1 + 1e-8) + 1 / (sqrt(0.0199) + 1e-8)));
    read_variants(move);
    read_programs();
    read_function();
  }
  OK(tuff_scope_end(scope, NULL, 0));
  tuff_stats stats = {.size = sizeof stats};
  OK(tuff_context_stats(context, &stats));
  CHECK(stats.live_handles == 0 && stats.kernels_launched > 0);
  CHECK(!tuff_sin(scope) && tuff_last_status() == TUFF_ERROR_INVALID_HANDLE);
  return tuff_release(context);
}
