// Running out of memory at each allocation in turn.

#include "check.h"

enum { LANES = 20000, MOST_ALLOCATIONS = 1000 };

// The count starts when a context is made. With 0, none fails.
static void fail_allocation(int nth) {
  char text[16];
  snprintf(text, sizeof text, "%d", nth);
  snprintf(circumstances, sizeof circumstances, "TUFF_FAIL_ALLOCATION=%d", nth);
  setenv("TUFF_FAIL_ALLOCATION", text, 1);
  OK(tuff_release(tuff_context_create("cpu")));
}

// A run in progress. The stages of a step add to it.
typedef struct {
  tuff_optimizer optimizer;
  // `visits` is scattered into in place.
  tuff_array earlier, visits, targets, loss, gradients[2];
  float last_loss;
} run;

static tuff_status load(run *r) {
  static float targets[LANES];
  for (int i = 0; i < LANES; i++) targets[i] = (float)(i % 7) / 8;
  return (r->targets = tuff_from_host(context, TUFF_F32, targets, LANES)) ? TUFF_OK
                                                                          : tuff_last_status();
}

static tuff_status count_a_visit(run *r) {
  tuff_array index = tuff_scalar(context, TUFF_U32, 1), before = r->visits;
  r->visits = tuff_scatter_add(before, index, tuff_scalar_like(before, 1));
  return tuff_release(before);
}

// It has a texture, a loop, a matrix product, a running sum, a sort and reductions.
static tuff_status record(run *r) {
  tuff_array parameters[2], sample;
  for (uint64_t k = 0; k < 2; k++) parameters[k] = tuff_optimizer_parameter(r->optimizer, k);
  tuff_array place = tuff_linspace(context, TUFF_F32, 0, 1, LANES, 0);
  OK(tuff_texture_sample(tuff_texture_create(parameters[0], NULL), &place, 1, &sample, 1));
  tuff_array state[] = {sample, tuff_scalar(context, TUFF_U32, 0)};
  tuff_body body = tuff_loop_begin(state, 2, state);
  tuff_array next[] = {times(tuff_mul(state[0], state[0]), 0.5), plus(state[1], 1)};
  OK(tuff_loop_end(body, tuff_lt(state[1], tuff_scalar_like(state[1], 2)), next, 2, state));
  tuff_array miss = RESHAPE(tuff_sub(state[0], r->targets), LANES / 2, 2);
  tuff_array weights = tuff_prefix_sum(tuff_sort(parameters[1], 0, 0), 1, 0, 0);
  miss = tuff_matmul(miss, weights);
  r->loss = times(tuff_sum(tuff_mul(miss, miss)), 1.0 / LANES);
  return tuff_grad(r->loss, parameters, 2, r->gradients);
}

static tuff_status step(run *r) {
  return tuff_optimizer_step(r->optimizer, r->gradients, 2, ARRAYS(r->loss, r->visits));
}

static tuff_status read_the_loss(run *r) {
  return tuff_read(r->loss, &r->last_loss, sizeof(float));
}

static tuff_status reset(run *r) {
  return tuff_graph_reset(context, ARRAYS(r->earlier, r->visits));
}

static void check_same_state(tuff_optimizer optimizer, tuff_blob expected) {
  tuff_blob found = tuff_optimizer_export(optimizer);
  uint64_t sizes[2];
  OK(tuff_blob_size(found, &sizes[0]) | tuff_blob_size(expected, &sizes[1]));
  char *a = text_of(found), *b = text_of(expected);
  CHECK(sizes[0] == sizes[1] && !memcmp(a, b, sizes[0]));
  free(a), free(b);
}

static run start(void) {
  run r = {tuff_optimizer_create(context, TUFF_METHOD_ADAM), F32(1, 2, 3), F32(5, 6), 0, 0, {0}, 0};
  OK(tuff_optimizer_add(r.optimizer, RESHAPE(F32(0.5, 1, 1.5, 2), 4, 1), 0.125));
  OK(tuff_optimizer_add(r.optimizer, RESHAPE(F32(4, 1, 2, 3), 2, 2), 0.25));
  tuff_array gradients[] = {RESHAPE(F32(1, -1, 2, 3), 4, 1), RESHAPE(F32(1, 2, -3, 4), 2, 2)};
  OK(tuff_optimizer_step(r.optimizer, gradients, 2, NULL, 0));
  return r;
}

// Takes a whole step, and repeats a stage that finds no memory. Returns whether one did.
static bool take_a_step(run *r, tuff_blob before) {
  static tuff_status (*const STAGES[])(run *) = {load, count_a_visit, record,
                                                 step, read_the_loss, reset};
  bool has_failed = false, has_stepped = false;
  for (size_t k = 0; k < COUNT(STAGES); k++) {
    tuff_status status = STAGES[k](r);
    if (status != TUFF_OK) {
      FAILS(status, TUFF_ERROR_OUT_OF_MEMORY, "TUFF_FAIL_ALLOCATION");
      has_failed = true;
      EXPECT(r->earlier, 1, 2, 3);
      if (!has_stepped) check_same_state(r->optimizer, before);
      OK(STAGES[k](r));
    }
    has_stepped |= STAGES[k] == step;
  }
  return has_failed;
}

// Whether the allocation that is to fail was still to come, and near.
static bool is_still_to_fail(void) {
  bool fails = !F32(1, 2) || !F32(1, 2) || !F32(1, 2);
  tuff_clear_error();
  return fails;
}

CASE(each_allocation_of_a_step_may_fail) {
  double *expected[2], expected_loss = 0;
  int failures = 0;
  for (int nth = 0, is_past_the_end = false; !is_past_the_end; nth++) {
    CHECK(nth < MOST_ALLOCATIONS);
    tuff_scope scope = tuff_scope_begin();
    run r = start();
    tuff_blob before = tuff_optimizer_export(r.optimizer);
    OK(tuff_context_trim(context));
    fail_allocation(nth);
    failures += take_a_step(&r, before);
    is_past_the_end = is_still_to_fail();

    if (nth == 0) expected_loss = r.last_loss;
    CHECK(fabs(r.last_loss - expected_loss) <= 1e-6 * expected_loss);
    for (uint64_t k = 0; k < 2; k++) {
      tuff_array parameter = tuff_optimizer_parameter(r.optimizer, k);
      if (nth == 0) expected[k] = values_of(parameter);
      // The texels' gradients are added in no fixed order.
      check_values(HERE, parameter, 1e-4, expected[k], 4);
    }
    EXPECT(r.visits, 5, 7);
    OK(tuff_release(scope));
    CHECK(stats().live_nodes == 0 && stats().device_bytes == 0);
  }
  CHECK(failures >= 10);
}

CASE(each_allocation_of_a_new_context_or_an_import_may_fail) {
  tuff_array x = tuff_variable(F32(1, 2)), arrays[] = {x, tuff_mul(x, F32(3, 4))};
  tuff_blob blob = tuff_export(arrays, 2, 1);
  char *data = text_of(blob), text[16];
  uint64_t bytes;
  OK(tuff_blob_size(blob, &bytes));
  for (int nth = 1, is_past_the_end = false; !is_past_the_end; nth++) {
    CHECK(nth < MOST_ALLOCATIONS);
    OK(tuff_release(context));
    snprintf(text, sizeof text, "%d", nth);
    setenv("TUFF_FAIL_ALLOCATION", text, 1);
    context = tuff_context_create(device);
    unsetenv("TUFF_FAIL_ALLOCATION");
    if (!context) {
      REFUSED(context, TUFF_ERROR_OUT_OF_MEMORY, "TUFF_FAIL_ALLOCATION");
      context = tuff_context_create(device);
    }
    tuff_status status = tuff_import(context, data, bytes, arrays, 2);
    if (status != TUFF_OK) {
      FAILS(status, TUFF_ERROR_OUT_OF_MEMORY, "TUFF_FAIL_ALLOCATION");
      CHECK(stats().live_nodes == 0 && stats().device_bytes == 0);
      OK(tuff_import(context, data, bytes, arrays, 2));
    }
    is_past_the_end = is_still_to_fail();
    CHECK(nth > 3 || !is_past_the_end);
    EXPECT(reverse(arrays[1], arrays[0]), 3, 4);
  }
}

CASE(memory_stays_within_the_limit_and_comes_back) {
  enum { LIMIT = 8 << 20, ELEMENTS = 100000, MOST = LIMIT / (4 * ELEMENTS) + 1 };
  tuff_context_options options = {.size = sizeof options, .memory_limit = LIMIT};
  OK(tuff_release(context));
  context = tuff_context_create_with(device, &options);
  tuff_array held[MOST], lanes = tuff_arange(context, TUFF_F32, ELEMENTS);
  int count = 0;
  while (held[count] = plus(lanes, count), tuff_eval(&held[count], 1) == TUFF_OK) {
    CHECK(++count < MOST && stats().device_bytes + stats().pooled_bytes <= LIMIT);
  }
  FAILS(tuff_last_status(), TUFF_ERROR_OUT_OF_MEMORY, "limit");
  CHECK(count >= MOST * 3 / 4);
  OK(tuff_release(held[0]) | tuff_release(held[1]));
  OK(tuff_eval(&held[count], 1));
  for (int k = 2; k <= count; k++) EXPECT(tuff_max(held[k]), ELEMENTS - 1 + k);
}
