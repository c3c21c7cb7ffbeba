// Frozen functions.

#include "check.h"

static int traces, destroyed;

#define FUNCTION(name)                                                                   \
  static tuff_array name##_of(tuff_array x, tuff_array y, uint64_t key, void *payload);  \
  static tuff_status name(void *payload, uint64_t key, const tuff_array *inputs,         \
                          uint64_t input_count, tuff_array *outputs, uint64_t *count) {  \
    traces++;                                                                            \
    tuff_array x = input_count ? inputs[0] : 0, y = input_count > 1 ? inputs[1] : 0;     \
    *count = 1;                                                                          \
    return (outputs[0] = name##_of(x, y, key, payload)) ? TUFF_OK : tuff_last_status();  \
  }                                                                                      \
  static tuff_array name##_of(UNUSED tuff_array x, UNUSED tuff_array y, UNUSED uint64_t key, \
                              UNUSED void *payload)
#define UNUSED __attribute__((unused))

static tuff_array call(tuff_frozen frozen, const tuff_array *inputs, uint64_t input_count) {
  tuff_array out[2] = {1, 1};
  uint64_t count = 2;
  if (tuff_frozen_call(frozen, 0, inputs, input_count, out, &count) == TUFF_OK) CHECK(count == 1);
  else CHECK(count == 0 && out[0] == 0 && out[1] == 0);
  return out[0];
}

static void count_destruction(UNUSED void *payload) { destroyed++; }

FUNCTION(cubic) { return tuff_mul(tuff_mul(x, x), tuff_mul(x, y)); }

OPERAND_CASE(a_function_is_traced_once_for_each_shape_and_type) {
  tuff_frozen frozen = tuff_freeze(context, cubic, NULL, count_destruction);
  uint64_t compiled = 0;
  for (int c = 1; c <= 20; c++) {
    EXPECT(call(frozen, ARRAYS(F32(1, 2), operand(TUFF_F32, c))), c, 8 * c);
    if (c == 1) compiled = stats().kernels_compiled;
  }
  CHECK(traces == 1 && stats().kernels_compiled == compiled);
  EXPECT(call(frozen, ARRAYS(F32(1, 2, 3), operand(TUFF_F32, 2))), 2, 16, 54);
  EXPECT(call(frozen, ARRAYS(I32(1, 2), operand(TUFF_I32, 2))), 2, 16);
  EXPECT(call(frozen, ARRAYS(OPERANDS(TUFF_F32, 3, 4), operand(TUFF_F32, 1))), 27, 64);
  CHECK(traces == 3);
  OK(tuff_release(frozen));
  CHECK(destroyed == 1);
}

CASE(a_replay_has_the_derivatives_of_the_plain_call) {
  tuff_frozen frozen = tuff_freeze(context, cubic, NULL, NULL);
  EXPECT(call(frozen, ARRAYS(F64(1, 2), F64(1, 1))), 1, 8);
  for (int mode = 0; mode < 4; mode++) {
    tuff_array x = tuff_variable(F64(2, 3)), y = call(frozen, ARRAYS(x, times(x, 2)));
    tuff_array slope = MODES[mode % 2](y, x);
    EXPECT(slope, 64, 216);
    EXPECT(MODES[mode / 2](slope, x), 96, 216);
  }
  CHECK(traces == 1);
}

FUNCTION(slope_of_product) {
  tuff_grad(tuff_mul(x, y), &x, 1, &y);
  return y;
}

CASE(a_derivative_inside_follows_what_the_inputs_were_made_from) {
  tuff_frozen frozen = tuff_freeze(context, slope_of_product, NULL, NULL);
  tuff_array x = tuff_variable(F64(2));
  EXPECT(call(frozen, ARRAYS(x, F64(5))), 5);
  EXPECT(call(frozen, ARRAYS(x, x)), 4);
  EXPECT(call(frozen, ARRAYS(x, times(x, 3))), 12);
  EXPECT(call(frozen, ARRAYS(x, tuff_variable(times(x, 3)))), 12);
  EXPECT(call(frozen, ARRAYS(x, F64(7))), 7);
  REFUSED(call(frozen, ARRAYS(F64(2), F64(5))), TUFF_ERROR_CALLBACK, "variables");
}

FUNCTION(scaled_by_key) { return times(x, (double)key); }

CASE(each_key_has_its_own_recording) {
  tuff_frozen frozen = tuff_freeze(context, scaled_by_key, NULL, NULL);
  for (uint64_t round = 0; round < 6; round++) {
    tuff_array out;
    OK(tuff_frozen_call(frozen, round % 3, ARRAYS(F32(2)), &out, &(uint64_t){1}));
    EXPECT(out, 2 * (round % 3));
  }
  CHECK(traces == 3);
}

FUNCTION(plus_capture) { return tuff_add(x, *(tuff_array *)payload); }

CASE(captures_are_fixed_and_outlast_a_reset) {
  tuff_array capture = tuff_exp(F32(0, 0));
  tuff_frozen frozen = tuff_freeze(context, plus_capture, &capture, NULL);
  EXPECT(call(frozen, ARRAYS(F32(1, 2))), 2, 3);
  capture = F32(5, 5);
  OK(tuff_graph_reset(context, NULL, 0));
  EXPECT(call(frozen, ARRAYS(F32(3, 4))), 4, 5);
  OK(tuff_release(frozen));
  OK(tuff_graph_reset(context, NULL, 0));
  CHECK(stats().live_nodes == 0);
}

FUNCTION(reads_its_input) {
  *(tuff_array *)payload = times(x, 2);
  OK(tuff_eval(&x, 1));
  return tuff_read(x, &(float){0}, sizeof(float)) == TUFF_OK ? x : 0;
}

FUNCTION(leaves_a_body_open) {
  tuff_array inside;
  CHECK(tuff_loop_begin(&x, 1, &inside));
  return x;
}

CASE(misuse_inside_is_an_error_and_leaves_the_context_whole) {
  tuff_array leaked;
  tuff_frozen frozen = tuff_freeze(context, reads_its_input, &leaked, NULL);
  REFUSED(call(frozen, ARRAYS(F32(1))), TUFF_ERROR_CALLBACK, "could not read");
  REFUSED(tuff_sin(leaked), TUFF_ERROR_STATE, "frozen function, that has ended");
  frozen = tuff_freeze(context, leaves_a_body_open, NULL, NULL);
  REFUSED(call(frozen, ARRAYS(F32(1))), TUFF_ERROR_STATE, "body open");
  EXPECT(times(F32(1, 2), 2), 2, 4);

  frozen = tuff_freeze(context, cubic, NULL, NULL);
  EXPECT(call(frozen, ARRAYS(F32(2), F32(1))), 8);
  FAILS(tuff_frozen_call(frozen, 0, ARRAYS(F32(2), F32(1)), NULL, &(uint64_t){0}),
        TUFF_ERROR_INVALID_ARGUMENT, "room for 0");
}

// Descends on the sum of sin(parameter[y]) * x.
FUNCTION(descend) {
  tuff_optimizer optimizer = *(tuff_optimizer *)payload;
  tuff_array parameter = tuff_optimizer_parameter(optimizer, 0);
  tuff_array loss = tuff_sum(tuff_mul(tuff_sin(tuff_gather(parameter, y)), x));
  tuff_status status = tuff_optimizer_step(optimizer, ARRAYS(reverse(loss, parameter)), &loss, 1);
  return status == TUFF_OK ? loss : 0;
}

static tuff_optimizer optimizer_of(tuff_method method) {
  tuff_optimizer optimizer = tuff_optimizer_create(context, method);
  OK(tuff_optimizer_add(optimizer, F32(0.5, -1, 2), 0.1));
  return optimizer;
}

CASE(a_frozen_step_is_the_plain_one_bit_for_bit) {
  tuff_array index = U32(2, 0, 1);
  for (tuff_method method = TUFF_METHOD_SGD; method <= TUFF_METHOD_ADAMW; method++) {
    tuff_optimizer plain = optimizer_of(method), replayed = optimizer_of(method);
    tuff_frozen frozen = tuff_freeze(context, descend, &replayed, NULL);
    tuff_stats settled = stats();
    traces = 0;
    for (int step = 1; step <= 12; step++) {
      tuff_scope scope = tuff_scope_begin();
      OK(tuff_optimizer_set(plain, 0, TUFF_SETTING_RATE, 0.3 / step));
      OK(tuff_optimizer_set(replayed, 0, TUFF_SETTING_RATE, 0.3 / step));
      tuff_array weight = tuff_scalar(context, TUFF_F32, step);
      EXPECT(call(frozen, ARRAYS(weight, index)), value_of(descend_of(weight, index, 0, &plain)));
      OK(tuff_release(scope));
      if (step == 4) settled = stats();
    }
    CHECK(traces == 1);
    CHECK(stats().live_nodes == settled.live_nodes);
    CHECK(stats().kernels_compiled == settled.kernels_compiled);
    tuff_blob blobs[] = {tuff_optimizer_export(plain), tuff_optimizer_export(replayed)};
    uint64_t size;
    OK(tuff_blob_size(blobs[0], &size));
    CHECK(memcmp(text_of(blobs[0]), text_of(blobs[1]), size) == 0);
  }
}

CASE(a_step_has_derivatives_for_a_parameter_that_is_still_named) {
  tuff_optimizer optimizer = optimizer_of(TUFF_METHOD_SGD);
  tuff_frozen frozen = tuff_freeze(context, descend, &optimizer, NULL);
  for (int step = 0; step < 3; step++) {
    tuff_array before = tuff_optimizer_parameter(optimizer, 0);
    double *x = values_of(before);
    tuff_array loss = call(frozen, ARRAYS(F32(2), U32(0, 1)));
    EXPECT_NEAR(reverse(loss, before), 1e-6, 2 * cos(x[0]), 2 * cos(x[1]), 0);
    EXPECT_NEAR(tuff_optimizer_parameter(optimizer, 0), 1e-6, x[0] - 0.2 * cos(x[0]),
                x[1] - 0.2 * cos(x[1]), 2);
  }
  CHECK(traces == 1);
}

CASE(a_step_that_faults_changes_nothing) {
  tuff_optimizer optimizer = optimizer_of(TUFF_METHOD_ADAM);
  tuff_frozen frozen = tuff_freeze(context, descend, &optimizer, NULL);
  REFUSED(call(frozen, ARRAYS(F32(1), U32(0, 3))), TUFF_ERROR_INDEX, "out of range");
  EXPECT(tuff_optimizer_parameter(optimizer, 0), 0.5, -1, 2);
  CHECK(call(frozen, ARRAYS(F32(1), U32(0, 2))) && traces == 1);
  EXPECT_NEAR(tuff_optimizer_parameter(optimizer, 0), 1e-6, 0.4, -1, 2.1);
}

CASE(a_step_is_one_submission) {
  tuff_optimizer optimizer = optimizer_of(TUFF_METHOD_ADAM);
  tuff_frozen frozen = tuff_freeze(context, descend, &optimizer, NULL);
  tuff_array weight = F32(1), index = U32(0, 2);
  for (int step = 0; step < 3; step++) value_of(call(frozen, ARRAYS(weight, index)));
  tuff_stats before = stats();
  for (int step = 0; step < 5; step++) CHECK(call(frozen, ARRAYS(weight, index)));
  OK(tuff_context_sync(context));
  CHECK(stats().kernels_launched >= before.kernels_launched + 2 * 5);
  CHECK(stats().submissions == before.submissions + (strcmp(device, "cpu") ? 5 : 0));
}
