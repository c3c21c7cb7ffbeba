// Custom derivatives and host functions, their payloads and their destructors.

#include "check.h"

typedef struct {
  int calls, destroyed;
  const char *failure;
  // The destructor releases it, to show that no lock is held.
  tuff_array held;
} witness;

static void destroy(void *payload) {
  witness *seen = payload;
  seen->destroyed++;
  if (seen->held) OK(tuff_release(tuff_neg(seen->held)));
}

// The slope of x^3, which serves either direction.
static tuff_status cube_rule(void *payload, const tuff_array *inputs, uint64_t input_count,
                             const tuff_array *outputs, uint64_t output_count,
                             const tuff_array *seeds, tuff_array *results) {
  witness *seen = payload;
  CHECK(input_count == 1 && output_count == 1 && is_alive(outputs[0]) && !seen->destroyed);
  seen->calls++;
  if (seen->failure) return tuff_callback_fail(seen->failure);
  results[0] = tuff_mul(seeds[0], times(tuff_mul(inputs[0], inputs[0]), 3));
  return TUFF_OK;
}

static tuff_status cube_on_host(void *payload, const tuff_host_array *inputs, uint64_t input_count,
                                const tuff_host_array *outputs, uint64_t output_count) {
  witness *seen = payload;
  CHECK(input_count == 1 && output_count == 1 && outputs->count == inputs->count);
  CHECK(inputs->dtype == TUFF_F32 && inputs->rank == 1 && inputs->dims[0] == inputs->count);
  seen->calls++;
  if (seen->failure) return tuff_callback_fail(seen->failure);
  if (seen->held) CHECK(value_of(tuff_sum(seen->held)) == 3);
  const float *x = inputs->data;
  for (uint64_t i = 0; i < inputs->count; i++) ((float *)outputs->data)[i] = x[i] * x[i] * x[i];
  return TUFF_OK;
}

static tuff_array host_cube(tuff_array x, witness *seen) {
  tuff_host_function function = {sizeof function, cube_on_host, seen, destroy};
  tuff_array y;
  tuff_host_call(&function, &x, 1, &x, 1, &y);
  return y;
}

static tuff_array with_rule(tuff_array y, tuff_array x, tuff_rule_callback forward_rule,
                            tuff_rule_callback reverse_rule, witness *seen) {
  tuff_rule rule = {sizeof rule, forward_rule, reverse_rule, seen, destroy};
  tuff_attach_rule(&rule, &x, 1, &y, 1, &y);
  return y;
}

CASE(either_direction_gives_every_derivative) {
  static witness seen;
  tuff_array x = tuff_variable(F32(1, 2));
  for (int given = 1; given <= 3; given++) {
    // The value's own derivative is not the rule's, and must not be used.
    tuff_array y = with_rule(times(x, 100), x, given & 1 ? cube_rule : NULL,
                             given & 2 ? cube_rule : NULL, &seen);
    EXPECT(y, 100, 200);
    for (int modes = 0; modes < 4; modes++) {
      tuff_array slope = MODES[modes & 1](y, x);
      EXPECT(slope, 3, 12);
      EXPECT(MODES[modes >> 1](slope, x), 6, 12);
    }
  }
}

CASE(host_function_runs_once_when_needed_and_may_call_back) {
  static witness seen, rule;
  seen.held = F32(1, 2);
  tuff_array x = tuff_variable(F32(1, 2)), y = host_cube(plus(x, 1), &seen), gradient;
  CHECK(y && seen.calls == 0);
  EXPECT(plus(y, 1), 9, 28);
  EXPECT(y, 8, 27);
  CHECK(seen.calls == 1);
  FAILS(tuff_grad(tuff_sum(y), &x, 1, &gradient), TUFF_ERROR_DERIVATIVE, "rule");
  y = with_rule(host_cube(x, &seen), x, cube_rule, NULL, &rule);
  EXPECT(reverse(tuff_mul(y, y), x), 6, 192);
  seen.held = 0;
}

CASE(failure_reaches_the_caller_and_can_be_retried) {
  static witness host = {.failure = "100% out of {ink}"}, rule = {.failure = "no slope today"};
  tuff_array x = tuff_variable(F32(2)), gradient;
  tuff_array y = with_rule(host_cube(x, &host), x, cube_rule, cube_rule, &rule);
  FAILS(tuff_eval(&y, 1), TUFF_ERROR_CALLBACK, "100% out of {ink}");
  FAILS(tuff_graph_reset(context, &y, 1), TUFF_ERROR_CALLBACK, "ink");
  FAILS(tuff_grad(y, &x, 1, &gradient), TUFF_ERROR_CALLBACK, "no slope today");
  host.failure = rule.failure = NULL;
  EXPECT(y, 8);
  EXPECT(reverse(y, x), 12);
}

static tuff_status wrong_type(void *payload, const tuff_array *inputs, uint64_t input_count,
                              const tuff_array *outputs, uint64_t output_count,
                              const tuff_array *seeds, tuff_array *results) {
  (void)payload, (void)inputs, (void)input_count, (void)outputs, (void)output_count;
  FAILS(tuff_graph_reset(context, NULL, 0), TUFF_ERROR_STATE, "callback");
  results[0] = tuff_cast(seeds[0], TUFF_F64);
  return TUFF_OK;
}

CASE(rule_that_misbehaves_is_an_error) {
  static witness seen;
  tuff_array x = tuff_variable(F32(2)), gradient;
  tuff_array y = with_rule(x, x, wrong_type, wrong_type, &seen);
  FAILS(tuff_grad(y, &x, 1, &gradient), TUFF_ERROR_TYPE, "f64");
  EXPECT(y, 2);
}

CASE(payload_is_destroyed_once_when_its_graph_goes) {
  static witness released, reset, orphaned;
  tuff_array data = F32(1, 2), x = tuff_variable(data);
  OK(tuff_release(data));
  released.held = reset.held = x;
  tuff_scope scope = tuff_scope_begin();
  tuff_array y = plus(with_rule(x, x, cube_rule, NULL, &released), 1);
  OK(tuff_scope_end(scope, &y, 1));
  EXPECT(y, 2, 3);
  CHECK(stats().live_handles == 2 && released.destroyed == 0);
  OK(tuff_release(y));
  CHECK(stats().live_handles == 1 && released.destroyed == 1);

  y = with_rule(x, x, cube_rule, NULL, &reset);
  OK(tuff_graph_reset(context, ARRAYS(x, y)));
  CHECK(stats().live_handles == 2 && reset.destroyed == 1);

  CHECK(host_cube(x, &orphaned));
  OK(tuff_release(context));
  CHECK(orphaned.destroyed == 1 && orphaned.calls == 0);
  CHECK(released.destroyed == 1 && reset.destroyed == 1);
}

CASE(payload_is_destroyed_when_its_call_fails) {
  static witness rule, neither, host;
  rule.held = F32(1);
  REFUSED(with_rule(12345, F32(1), cube_rule, NULL, &rule), TUFF_ERROR_INVALID_HANDLE, "12345");
  REFUSED(with_rule(F32(1), F32(1), NULL, NULL, &neither), TUFF_ERROR_INVALID_ARGUMENT, "rule");
  REFUSED(host_cube(12345, &host), TUFF_ERROR_INVALID_HANDLE, "12345");
  CHECK(rule.destroyed == 1 && neither.destroyed == 1 && host.destroyed == 1);
}

CASE(lent_handles_are_released) {
  static witness seen;
  tuff_array x = tuff_variable(F32(2)), y = with_rule(x, x, cube_rule, cube_rule, &seen), gradient;
  uint64_t handles = stats().live_handles;
  tuff_scope scope = tuff_scope_begin();
  OK(tuff_grad(y, &x, 1, &gradient));
  OK(tuff_scope_end(scope, &gradient, 1));
  CHECK(seen.calls == 1 && stats().live_handles == handles + 1);
}
