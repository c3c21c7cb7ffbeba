// tuff_graph_reset, pinning and tuff_graph_detach.

#include "check.h"

CASE(kept_arrays_are_evaluated_and_the_rest_go_stale) {
  tuff_array x = tuff_variable(F32(2, 3)), y = tuff_mul(x, x), copy = tuff_retain(y);
  tuff_array big = tuff_sin(tuff_arange(context, TUFF_F32, 1 << 18));
  OK(tuff_eval(&big, 1));
  CHECK(stats().device_bytes >= 1 << 20);
  OK(tuff_graph_reset(context, ARRAYS(x, y)));
  OK(tuff_context_sync(context));
  CHECK(describe(y).is_evaluated && !is_alive(copy) && !is_alive(big));
  CHECK(stats().live_handles == 2 && stats().live_nodes <= 3 && stats().device_bytes < 1 << 16);
  REFUSED(tuff_sin(big), TUFF_ERROR_INVALID_HANDLE, "reset");
  EXPECT(y, 4, 9);
}

// `y` was x * x before the cut.
static void check_history_is_cut(tuff_array x, tuff_array y) {
  CHECK(describe(x).is_variable);
  for (int mode = 0; mode < 2; mode++) {
    EXPECT(MODES[mode](y, x), 0, 0);
    EXPECT(MODES[mode](tuff_mul(x, y), x), 4, 9);
    // The same expression again must not be merged with the one that was cut.
    EXPECT(MODES[mode](tuff_mul(x, x), x), 4, 6);
  }
}

CASE(history_is_cut_and_variables_stay) {
  tuff_array x = tuff_variable(F32(2, 3)), y = tuff_mul(x, x);
  OK(tuff_graph_reset(context, ARRAYS(x, y)));
  check_history_is_cut(x, y);
}

CASE(detach_computes_nothing_and_keeps_every_handle) {
  tuff_array x = tuff_variable(F32(2, 3)), y = tuff_mul(x, x), later = tuff_variable(y);
  OK(tuff_graph_detach(context));
  CHECK(stats().kernels_launched == 0 && !describe(y).is_evaluated);
  check_history_is_cut(x, y);
  EXPECT(reverse(tuff_mul(later, later), later), 8, 18);
  EXPECT(reverse(later, x), 0, 0);
}

CASE(pinned_arrays_are_kept_until_unpinned) {
  tuff_array pinned = plus(F32(1, 2), 1), released = F32(3);
  OK(tuff_pin(pinned));
  OK(tuff_pin(released));
  OK(tuff_release(released));
  for (int i = 0; i < 2; i++) OK(tuff_graph_reset(context, NULL, 0));
  CHECK(describe(pinned).is_evaluated && !is_alive(released));
  EXPECT(pinned, 2, 3);
  OK(tuff_unpin(pinned));
  OK(tuff_graph_reset(context, NULL, 0));
  CHECK(stats().live_handles == 0 && stats().live_nodes == 0);
}

CASE(compiled_kernels_stay) {
  uint64_t compiled = 0;
  for (int run = 0; run < 3; run++) {
    tuff_array x = F32(1, 2, run);
    EXPECT(tuff_sum(tuff_mul(x, x)), 5 + run * run);
    if (run == 0) compiled = stats().kernels_compiled;
    OK(tuff_graph_reset(context, NULL, 0));
  }
  CHECK(compiled > 0 && stats().kernels_compiled == compiled);
}

CASE(failed_reset_changes_nothing) {
  tuff_array x = tuff_variable(F32(3)), y = tuff_mul(x, x), other = F32(5);
  FAILS(tuff_graph_reset(context, ARRAYS(y, 12345)), TUFF_ERROR_INVALID_HANDLE, "12345");
  EXPECT(other, 5);
  EXPECT(reverse(y, x), 6);
}

CASE(other_contexts_are_untouched) {
  tuff_context other = tuff_context_create(device);
  tuff_array x = tuff_variable(tuff_full(other, TUFF_F32, 3, 1)), y = tuff_mul(x, x);
  OK(tuff_graph_reset(context, NULL, 0));
  OK(tuff_graph_detach(context));
  EXPECT(reverse(y, x), 6);
  OK(tuff_release(other));
}

CASE(neither_is_allowed_in_a_body) {
  tuff_array x = F32(1), inside;
  tuff_body body = tuff_loop_begin(&x, 1, &inside);
  FAILS(tuff_graph_reset(context, NULL, 0), TUFF_ERROR_STATE, "body");
  FAILS(tuff_graph_detach(context), TUFF_ERROR_STATE, "body");
  OK(tuff_release(body));
  OK(tuff_graph_reset(context, &x, 1));
  EXPECT(x, 1);
}
