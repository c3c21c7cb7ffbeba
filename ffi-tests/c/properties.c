// What holds for every program, tried on random ones.

#include <inttypes.h>

#include "random_program.h"

static program p;

static tuff_context open_context(uint64_t no_fusion) {
  tuff_context_options options = {.size = sizeof options, .no_fusion = no_fusion};
  tuff_context opened = tuff_context_create_with(device, &options);
  CHECK(opened);
  return opened;
}

// With fusion and without. The CPU would give small programs no generated code, unless asked.
static void open_contexts(void) {
  p.folder = tuff_context_create("cpu");
  p.contexts[p.context_count++] = context;
  p.contexts[p.context_count++] = open_context(1);
  setenv("TUFF_CPU_GENERATE", "1", 1);
  if (is_on_cpu()) p.contexts[p.context_count++] = open_context(0);
}

static void close_contexts(void) {
  context = p.folder;
  CHECK(stats().kernels_launched == 0);
  OK(tuff_release(p.folder));
  for (int c = 0; c < p.context_count; c++) {
    context = p.contexts[c];
    tuff_stats left = stats();
    CHECK(left.kernels_launched > 0);
    CHECK(left.live_handles == 0 && left.live_nodes == 0 && left.device_bytes == 0);
    OK(tuff_release(context));
  }
}

// The number of floats from 0 up to the element's size; all NaNs have one.
static uint64_t magnitude(tuff_dtype dtype, uint64_t bits) {
  uint64_t infinity = dtype == TUFF_F16 ? 0x7c00 : dtype == TUFF_F32 ? 0x7f800000 : 0x7ffull << 52;
  bits &= UINT64_MAX >> (65 - 8 * size_of(dtype));
  return bits > infinity ? UINT64_MAX : bits;
}

static bool agrees(const value *v, uint64_t found, uint64_t folded) {
  if (found == folded || !is_float(v->dtype)) return found == folded;
  uint64_t a = magnitude(v->dtype, found), b = magnitude(v->dtype, folded);
  if (a == UINT64_MAX || b == UINT64_MAX) return a == b;
  // Each is within 4 ULP of the truth, which may be twice as many floats below a power of two.
  bool has_its_sign = (found ^ a) == (folded ^ b);
  return v->is_loose && !is_on_cpu() && has_its_sign && (a > b ? a - b : b - a) <= 16;
}

static void check_value(const value *v, int c) {
  unsigned char bytes[8 * MOST_ELEMENTS];
  check_shape(HERE, v->recorded[c], v->shape.dims, v->shape.rank);
  CHECK(describe(v->recorded[c]).dtype == v->dtype);
  OK(tuff_read(v->recorded[c], bytes, sizeof bytes));
  for (uint64_t i = 0; i < count_of(v->shape); i++) {
    uint64_t found = 0, folded = bits_of(v->folded[i]);
    memcpy(&found, bytes + i * size_of(v->dtype), size_of(v->dtype));
    if (agrees(v, found, folded)) continue;
    FAIL("in context %d, element %" PRIu64 " of value %d (%s, type %u) is %#" PRIx64
         ", and the folder has %#" PRIx64,
         c, i, (int)(v - p.values), v->made_by, v->dtype, found, folded);
  }
}

static void compare_with_the_folder(uint64_t seed) {
  p.style = is_on_cpu() && seed % 4 ? STYLE_ANY : STYLE_PORTABLE;
  tuff_scope making = tuff_scope_begin();
  generate(&p, seed);
  // The rest are released, so that they fuse, or are overwritten in place.
  static tuff_array kept[MOST_VALUES * (MOST_ELEMENTS + MOST_CONTEXTS)];
  const value *chosen[MOST_VALUES];
  uint64_t count = 0, kept_count = 0;
  for (const value *v = p.values; v < p.values + p.count; v++) {
    if (v < p.values + p.count - 3 && below(&p.random, 3)) continue;
    chosen[count++] = v;
    for (uint64_t i = 0; i < count_of(v->shape); i++) kept[kept_count++] = v->folded[i];
    for (int c = 0; c < p.context_count; c++) kept[kept_count++] = v->recorded[c];
  }
  OK(tuff_scope_end(making, kept, kept_count));
  for (int c = 0; c < p.context_count; c++) {
    for (uint64_t k = 0; k < count; k++) kept[k] = chosen[k]->recorded[c];
    OK(tuff_eval(kept, count));
    for (uint64_t k = 0; k < count; k++) check_value(chosen[k], c);
  }
}

CASE(programs_agree_with_the_folder) {
  open_contexts();
  for_each_seed(compare_with_the_folder, 1000, 6);
  close_contexts();
}

// A smooth program's variables and some of its float results, in one context.
typedef struct {
  tuff_array variables[MOST_VALUES], outputs[MOST_VALUES];
  uint64_t variable_count, output_count;
} function;

static function function_in(int c, generator random) {
  function f = {.output_count = 0};
  for (int k = p.count - 1; k >= 0; k--) {
    tuff_array x = p.values[k].recorded[c];
    if (p.values[k].dtype != TUFF_F64) continue;
    if (f.output_count < 2 || below(&random, 4) == 0) f.outputs[f.output_count++] = x;
    if (describe(x).is_variable && (k == 0 || below(&random, 4)))
      f.variables[f.variable_count++] = x;
  }
  return f;
}

static void random_seeds(generator *random, const tuff_array *like, uint64_t count,
                         tuff_array *out) {
  for (uint64_t k = 0; k < count; k++) {
    tuff_array_info info = describe(like[k]);
    double elements[MOST_ELEMENTS];
    for (uint64_t i = 0; i < info.count; i++) elements[i] = signed_unit(random);
    tuff_array flat = tuff_from_host(tuff_context_of(like[k]), TUFF_F64, elements, info.count);
    out[k] = tuff_reshape(flat, info.dims, info.rank);
  }
}

// A sum of products, and the sum of their sizes.
typedef struct {
  double sum, scale;
} product;

static product dot(const tuff_array *a, const tuff_array *b, uint64_t count) {
  product total = {0, 1};
  OK(tuff_eval(a, count));
  for (uint64_t k = 0; k < count; k++) {
    double *x = values_of(a[k]), *y = values_of(b[k]);
    for (uint64_t i = 0, len = describe(b[k]).count; i < len; i++) {
      total.sum += x[i] * y[i], total.scale += fabs(x[i] * y[i]);
    }
    free(x), free(y);
  }
  return total;
}

static uint64_t compared, infinite;

static void check_equal(product a, product b) {
  // Where a slope is infinite, the two modes may meet 0 * inf and inf - inf in other places.
  bool is_finite = isfinite(a.scale + b.scale);
  compared += is_finite && a.scale > 1, infinite += !is_finite;
  if (is_finite && fabs(a.sum - b.sum) > 1e-9 * (a.scale + b.scale)) {
    FAIL("the products are %.17g and %.17g", a.sum, b.sum);
  }
}

// With v and w from `random`: w . (J v), and (w J) . v. The outputs become one of those
// derivatives.
static void differentiate(function *f, generator random, product *forward, product *reverse) {
  tuff_array v[MOST_VALUES], w[MOST_VALUES], tangents[MOST_VALUES], cotangents[MOST_VALUES];
  random_seeds(&random, f->variables, f->variable_count, v);
  random_seeds(&random, f->outputs, f->output_count, w);
  OK(tuff_jvp(f->outputs, f->output_count, f->variables, f->variable_count, v, tangents));
  OK(tuff_vjp(f->outputs, f->output_count, f->variables, f->variable_count, w, cotangents));
  *forward = dot(tangents, w, f->output_count);
  *reverse = dot(cotangents, v, f->variable_count);
  bool goes_forward = below(&random, 2);
  if (!goes_forward) f->output_count = f->variable_count;
  memcpy(f->outputs, goes_forward ? tangents : cotangents, f->output_count * sizeof *v);
}

static void compare_the_modes(uint64_t seed) {
  p.style = STYLE_SMOOTH;
  generate(&p, seed);
  function f = function_in((int)(seed % (uint64_t)p.context_count), p.random);
  for (uint64_t order = 1; order <= (is_on_cpu() ? 2 : 1 + seed % 2); order++) {
    product forward, reverse;
    differentiate(&f, (generator){seed + order}, &forward, &reverse);
    check_equal(forward, reverse);
  }
}

CASE(forward_and_reverse_agree) {
  open_contexts();
  uint64_t programs = for_each_seed(compare_the_modes, 600, 4);
  CHECK(compared >= programs / 2 && infinite <= 1 + programs / 10);
  close_contexts();
}

enum { FROZEN_RESULTS = 2, MOST_INPUTS = 64 };

static struct {
  tuff_array arrays[MOST_INPUTS];
  uint64_t count;
  const tuff_array *given;
} inputs;

static tuff_array note_input(tuff_array own) {
  CHECK(inputs.count < MOST_INPUTS);
  return inputs.arrays[inputs.count++] = own;
}

static tuff_array take_input(tuff_array own) { return own ? *inputs.given++ : 0; }

// The last values of the program whose seed is `key`.
static tuff_status record_program(void *calls, uint64_t key, const tuff_array *given,
                                  uint64_t count, tuff_array *results, uint64_t *result_count) {
  p.replace_input = take_input, inputs.given = given;
  generate(&p, key);
  CHECK(inputs.given == given + count && *result_count >= FROZEN_RESULTS);
  *result_count = FROZEN_RESULTS;
  for (int k = 0; k < FROZEN_RESULTS; k++) {
    tuff_array last = p.values[p.count - 1 - k].recorded[0];
    results[k] = p.style == STYLE_SMOOTH ? tuff_cast(last, TUFF_F64) : last;
  }
  ++*(int *)calls;
  return TUFF_OK;
}

// Other elements, as a literal or on the device.
static tuff_array array_like(tuff_array own, generator *random) {
  tuff_array_info info = describe(own);
  p.count = 0, p.replace_input = NULL, p.random = (generator){draw(random)};
  shape s = {info.rank, {info.dims[0], info.dims[1], info.dims[2]}};
  return add_input(&p, info.dtype, s)->recorded[0];
}

// The bytes, from malloc. TUFF_TEST_CORPUS names a folder for a fuzzer's first inputs.
static char *exported(tuff_blob blob, const char *kind, uint64_t seed, uint64_t *bytes) {
  char *data = text_of(blob), path[4096];
  OK(tuff_blob_size(blob, bytes));
  if (!getenv("TUFF_TEST_CORPUS") || *bytes > (strcmp(kind, "program") ? 8192 : 2048)) return data;
  snprintf(path, sizeof path, "%s/%s-%" PRIu64, getenv("TUFF_TEST_CORPUS"), kind, seed);
  FILE *file = fopen(path, "wb");
  CHECK(file && fwrite(data, 1, *bytes, file) == *bytes && fclose(file) == 0);
  return data;
}

static void compare_with_a_call(uint64_t seed, bool is_exported) {
  p.style = seed % 2 ? STYLE_SMOOTH : is_on_cpu() ? STYLE_ANY : STYLE_PORTABLE;
  p.replace_input = note_input, inputs.count = 0;
  generate(&p, seed);
  int traces = 0, plain_calls = 0;
  tuff_frozen frozen = tuff_freeze(context, record_program, &traces, NULL);
  if (is_exported) {
    uint64_t bytes;
    tuff_blob blob = tuff_frozen_export(frozen, seed, inputs.arrays, inputs.count);
    char *data = exported(blob, "function", seed, &bytes);
    frozen = tuff_frozen_import(context, data, bytes);
    free(data);
  }
  generator random = {seed};
  for (int call = 0; call < 3; call++) {
    tuff_array given[MOST_INPUTS];
    function plain = {.output_count = FROZEN_RESULTS}, replayed;
    for (uint64_t k = 0; k < inputs.count; k++) {
      given[k] = array_like(inputs.arrays[k], &random);
      if (describe(given[k]).is_variable) plain.variables[plain.variable_count++] = given[k];
    }
    replayed = plain;
    OK(tuff_frozen_call(frozen, seed, given, inputs.count, replayed.outputs,
                        &replayed.output_count));
    OK(record_program(&plain_calls, seed, given, inputs.count, plain.outputs, &plain.output_count));
    if (p.style == STYLE_SMOOTH) {
      product products[2][2];
      differentiate(&plain, random, &products[0][0], &products[0][1]);
      differentiate(&replayed, random, &products[1][0], &products[1][1]);
      for (int mode = 0; mode < 2; mode++) check_equal(products[0][mode], products[1][mode]);
    }
    for (int k = 0; k < FROZEN_RESULTS && p.style != STYLE_SMOOTH; k++) {
      double *expected = values_of(plain.outputs[k]);
      check_values(HERE, replayed.outputs[k], 0, expected, describe(plain.outputs[k]).count);
      free(expected);
    }
  }
  CHECK(traces == 1);
}

static void compare_with_a_frozen_call(uint64_t seed) { compare_with_a_call(seed, false); }
static void compare_with_an_imported_call(uint64_t seed) { compare_with_a_call(seed, true); }

CASE(functions_survive_export) {
  p.folder = tuff_context_create("cpu");
  p.contexts[p.context_count++] = context;
  for_each_seed(compare_with_an_imported_call, 100, 1);
  close_contexts();
}

CASE(frozen_calls_agree_with_plain_ones) {
  p.folder = tuff_context_create("cpu");
  p.contexts[p.context_count++] = context;
  for_each_seed(compare_with_a_frozen_call, 100, 1);
  close_contexts();
}

static void compare_with_an_import(uint64_t seed) {
  p.style = STYLE_SMOOTH;
  generate(&p, seed);
  function f = function_in(0, p.random), copy;
  product here[2], there[2];
  if (seed % 2) differentiate(&f, p.random, &here[0], &here[1]);
  tuff_array arrays[2 * MOST_VALUES];
  uint64_t count = f.variable_count + f.output_count, bytes;
  memcpy(arrays, f.variables, sizeof f.variables);
  memcpy(arrays + f.variable_count, f.outputs, sizeof f.outputs);
  char *data = exported(tuff_export(arrays, count, 1), "program", seed, &bytes);
  OK(tuff_import(tuff_context_create(device), data, bytes, arrays, count));
  free(data);
  copy = f;
  memcpy(copy.variables, arrays, sizeof f.variables);
  memcpy(copy.outputs, arrays + f.variable_count, sizeof f.outputs);
  differentiate(&f, (generator){seed}, &here[0], &here[1]);
  differentiate(&copy, (generator){seed}, &there[0], &there[1]);
  for (int mode = 0; mode < 2; mode++) check_equal(here[mode], there[mode]);
}

CASE(derivatives_survive_export) {
  p.folder = tuff_context_create("cpu");
  p.contexts[p.context_count++] = context;
  uint64_t programs = for_each_seed(compare_with_an_import, 400, 1);
  CHECK(compared >= programs / 2);
  close_contexts();
}

static void step_along_the_parameters(tuff_optimizer optimizer, tuff_array *parameters) {
  for (uint64_t k = 0; k < 2; k++) parameters[k] = tuff_optimizer_parameter(optimizer, k);
  OK(tuff_optimizer_step(optimizer, parameters, 2, NULL, 0));
  for (uint64_t k = 0; k < 2; k++) parameters[k] = tuff_optimizer_parameter(optimizer, k);
}

static void compare_with_an_imported_optimizer(uint64_t seed) {
  tuff_optimizer optimizer = tuff_optimizer_create(context, TUFF_METHOD_SGD + seed % 3);
  tuff_array here[2], there[2];
  OK(tuff_optimizer_add(optimizer, tuff_cast(F32(1, -2), TUFF_F16 + seed / 3 % 3), 0.125));
  OK(tuff_optimizer_add(optimizer, RESHAPE(F64(3, (double)seed), 2, 1), 0.5));
  step_along_the_parameters(optimizer, here);
  uint64_t bytes;
  char *data = exported(tuff_optimizer_export(optimizer), "optimizer", seed, &bytes);
  step_along_the_parameters(optimizer, here);
  step_along_the_parameters(tuff_optimizer_import(context, data, bytes), there);
  free(data);
  for (int k = 0; k < 2; k++) EXPECT(tuff_eq(here[k], there[k]), 1, 1);
}

CASE(optimizers_survive_export) { for_each_seed(compare_with_an_imported_optimizer, 9, 1); }

static void compare_with_an_imported_hit(uint64_t seed) {
  double height = 1 + (double)(seed % 64);
  tuff_dtype dtype = seed % 2 ? TUFF_F64 : TUFF_F32;
  tuff_array corners = tuff_cast(F64(0, 0, height, 1, 0, height, 0, 1, height), dtype);
  tuff_mesh mesh = tuff_mesh_create(RESHAPE(corners, 3, 3), RESHAPE(U32(0, 1, 2), 1, 3));
  tuff_array z = tuff_variable(tuff_full(context, dtype, 0.25, 1)), zero = tuff_scalar_like(z, 0);
  tuff_array origin[] = {z, z, z}, direction[] = {zero, zero, tuff_scalar_like(z, 1)};
  tuff_hit hit;
  OK(tuff_mesh_intersect(mesh, origin, direction, zero, tuff_scalar_like(z, 99), BOOLS(1), &hit));
  uint64_t bytes;
  tuff_array arrays[] = {z, hit.t};
  char *data = exported(tuff_export(arrays, 2, 1), "hit", seed, &bytes);
  OK(tuff_import(tuff_context_create(device), data, bytes, arrays, 2));
  free(data);
  EXPECT_NEAR(arrays[1], 1e-6, height - 0.25);
  EXPECT_NEAR(reverse(arrays[1], arrays[0]), 1e-6, -1);
}

CASE(hits_survive_export) { for_each_seed(compare_with_an_imported_hit, 2, 1); }
