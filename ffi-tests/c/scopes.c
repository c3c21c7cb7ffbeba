// Releasing in bulk.

#include "check.h"

CASE(closing_releases_all_but_the_kept) {
  tuff_array outside = F32(1, 2);
  tuff_scope scope = tuff_scope_begin();
  tuff_array square = tuff_mul(outside, outside), kept = tuff_add(square, outside);
  OK(tuff_release(tuff_neg(kept)));
  OK(tuff_scope_end(scope, &kept, 1));
  CHECK(!is_alive(square) && stats().live_handles == 2);
  EXPECT(kept, 2, 6);
  EXPECT(outside, 1, 2);
  FAILS(tuff_scope_end(scope, NULL, 0), TUFF_ERROR_INVALID_HANDLE, "scope");
}

CASE(kept_handles_pass_to_the_scope_around) {
  tuff_scope outer = tuff_scope_begin(), inner = tuff_scope_begin();
  tuff_array x = F32(1);
  OK(tuff_scope_end(inner, ARRAYS(x, x)));
  EXPECT(x, 1);
  OK(tuff_scope_end(outer, NULL, 0));
  CHECK(!is_alive(x));
}

CASE(keeping_an_outer_handle_does_not_adopt_it) {
  tuff_array x = F32(1);
  tuff_scope outer = tuff_scope_begin(), inner = tuff_scope_begin();
  OK(tuff_scope_end(inner, &x, 1));
  OK(tuff_scope_end(outer, NULL, 0));
  EXPECT(x, 1);
}

CASE(failed_end_leaves_the_scope_open) {
  tuff_scope outer = tuff_scope_begin(), inner = tuff_scope_begin();
  tuff_array x = F32(1);
  FAILS(tuff_scope_end(outer, NULL, 0), TUFF_ERROR_STATE, "inside");
  FAILS(tuff_scope_end(inner, ARRAYS(x, 12345)), TUFF_ERROR_INVALID_HANDLE, "12345");
  EXPECT(x, 1);
  OK(tuff_scope_end(inner, NULL, 0));
  CHECK(!is_alive(x));
  OK(tuff_scope_end(outer, NULL, 0));
}

CASE(release_closes_a_scope_and_those_inside) {
  tuff_scope outer = tuff_scope_begin();
  CHECK(F32(1));
  tuff_scope inner = tuff_scope_begin();
  CHECK(F32(2));
  OK(tuff_release(outer));
  CHECK(stats().live_handles == 0);
  CHECK(tuff_release(inner) == TUFF_ERROR_INVALID_HANDLE);
}

CASE(one_scope_spans_contexts_and_kinds) {
  tuff_scope scope = tuff_scope_begin();
  tuff_context other = tuff_context_create(device);
  tuff_array there = tuff_full(other, TUFF_F32, 1, 4), here = F32(1), inside;
  tuff_blob label = tuff_label(here);
  tuff_body body = tuff_loop_begin(&here, 1, &inside);
  CHECK(there && label && body);
  OK(tuff_scope_end(scope, NULL, 0));
  CHECK(!is_alive(other) && !is_alive(there) && !is_alive(label) && !is_alive(body));
  EXPECT(tuff_sum(F32(1, 2)), 3);
}

CASE(closing_after_a_reset_is_harmless) {
  tuff_scope scope = tuff_scope_begin();
  tuff_array x = F32(1), y = plus(x, 1);
  OK(tuff_graph_reset(context, &y, 1));
  OK(tuff_scope_end(scope, &y, 1));
  CHECK(tuff_last_status() == TUFF_OK);
  EXPECT(y, 2);
}
