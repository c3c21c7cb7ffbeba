// The life of a handle, and what a bad one gets.

#include "check.h"

static void check_refused(uint64_t handle) {
  float value;
  REFUSED(tuff_sin(handle), TUFF_ERROR_INVALID_HANDLE, "tuff_sin");
  REFUSED(tuff_add(F32(1), handle), TUFF_ERROR_INVALID_HANDLE, "tuff_add");
  FAILS(tuff_read(handle, &value, sizeof value), TUFF_ERROR_INVALID_HANDLE, "tuff_read");
  FAILS(tuff_eval(&handle, 1), TUFF_ERROR_INVALID_HANDLE, "tuff_eval");
  FAILS(tuff_pin(handle), TUFF_ERROR_INVALID_HANDLE, "tuff_pin");
}

static int ascending(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

CASE(no_value_is_issued_twice) {
  enum { COUNT = 30000 };
  static uint64_t issued[COUNT];
  tuff_array x = F32(1);
  for (int i = 0; i < COUNT; i++) {
    issued[i] = i % 3 == 0 ? tuff_retain(x) : i % 3 == 1 ? tuff_scope_begin() : tuff_label(x);
    CHECK((int64_t)issued[i] > 0);
    OK(tuff_release(issued[i]));
  }
  qsort(issued, COUNT, sizeof *issued, ascending);
  for (int i = 1; i < COUNT; i++) CHECK(issued[i - 1] != issued[i]);
}

CASE(released_one_is_refused_after_its_place_is_reused) {
  tuff_array x = F32(1, 2);
  OK(tuff_release(x));
  for (int i = 0; i < 100; i++) CHECK(F32(3, 4));
  check_refused(x);
  CHECK(tuff_release(x) == TUFF_ERROR_INVALID_HANDLE);
}

CASE(made_up_ones_are_refused) {
  tuff_array x = F32(1);
  uint64_t made_up[] = {0, 1, 2, (uint32_t)x, x + 100000, x | 1ull << 63, INT64_MAX, UINT64_MAX};
  for (size_t i = 0; i < sizeof made_up / sizeof *made_up; i++) {
    check_refused(made_up[i]);
    CHECK(tuff_release(made_up[i]) == TUFF_ERROR_INVALID_HANDLE);
  }
  EXPECT(x, 1);
}

CASE(wrong_kind_is_refused) {
  tuff_array x = F32(1);
  uint64_t bytes;
  check_refused(context);
  check_refused(tuff_label(x));
  check_refused(tuff_scope_begin());
  REFUSED(tuff_full(x, TUFF_F32, 1, 1), TUFF_ERROR_INVALID_HANDLE, "context");
  FAILS(tuff_context_sync(x), TUFF_ERROR_INVALID_HANDLE, "context");
  FAILS(tuff_blob_size(x, &bytes), TUFF_ERROR_INVALID_HANDLE, "blob");
  FAILS(tuff_scope_end(x, NULL, 0), TUFF_ERROR_INVALID_HANDLE, "scope");
  FAILS(tuff_switch_next(x, ARRAYS(x)), TUFF_ERROR_INVALID_HANDLE, "body");
}

CASE(wrong_context_is_refused) {
  tuff_context other = tuff_context_create(device);
  tuff_array here = tuff_variable(F32(1)), there = tuff_full(other, TUFF_F32, 2, 1), gradient;
  CHECK(tuff_context_of(here) == context && tuff_context_of(there) == other);
  REFUSED(tuff_add(here, there), TUFF_ERROR_INVALID_HANDLE, "context");
  FAILS(tuff_eval(ARRAYS(here, there)), TUFF_ERROR_INVALID_HANDLE, "context");
  FAILS(tuff_grad(there, &here, 1, &gradient), TUFF_ERROR_INVALID_HANDLE, "context");
  FAILS(tuff_graph_reset(context, &there, 1), TUFF_ERROR_INVALID_HANDLE, "context");
  EXPECT(here, 1);
  EXPECT(there, 2);
  OK(tuff_release(other));
}

CASE(result_outlives_its_operands) {
  tuff_array a = F32(1, 2), b = F32(10, 20), sum = tuff_add(a, b);
  OK(tuff_release(a));
  OK(tuff_release(b));
  EXPECT(sum, 11, 22);
}

CASE(merged_and_retained_arrays_have_lives_of_their_own) {
  tuff_array x = F32(1, 2), first = tuff_mul(x, x), second = tuff_mul(x, x);
  tuff_array third = tuff_retain(first);
  CHECK(first != second && first != third);
  OK(tuff_release(first));
  EXPECT(second, 1, 4);
  OK(tuff_release(second));
  EXPECT(third, 1, 4);
}

CASE(release_works_after_the_context_is_gone) {
  tuff_array x = F32(1, 2), y = tuff_sin(x);
  tuff_blob label = tuff_label(x);
  OK(tuff_eval(&y, 1));
  OK(tuff_release(context));
  REFUSED(tuff_sin(x), TUFF_ERROR_INVALID_HANDLE, "context");
  REFUSED(F32(1), TUFF_ERROR_INVALID_HANDLE, "tuff_from_host");
  OK(tuff_release(x));
  OK(tuff_release(y));
  OK(tuff_release(label));
  CHECK(tuff_release(x) == TUFF_ERROR_INVALID_HANDLE);
}

// Starts the counters just below `edge`, and works until they are well past it.
static void cross(uint64_t edge) {
  char first[32];
  snprintf(first, sizeof first, "%llu", (unsigned long long)edge - 40);
  setenv("TUFF_FIRST_HANDLE", first, 1);
  context = tuff_context_create(device);
  tuff_array stale = F32(7), early = tuff_variable(F32(3)), x = tuff_variable(F32(0)), y = early;
  CHECK(stale && x < edge);
  OK(tuff_release(stale));
  for (int step = 1; step <= 20; step++) {
    // A step of 1/4 down (x - 1)^2 halves the distance to 1.
    tuff_array miss = plus(x, -1), slope = reverse(tuff_mul(miss, miss), x);
    x = tuff_variable(tuff_detach(tuff_sub(x, times(slope, 0.25))));
    EXPECT(x, 1 - ldexp(1, -step));
    for (int i = 0; i < 5; i++) y = tuff_add(y, early);
  }
  CHECK(x > edge + 200);
  // One graph, with nodes from both sides of the edge.
  EXPECT(reverse(tuff_mul(y, early), early), 2 * 101 * 3);
  check_refused(stale);
  OK(tuff_graph_reset(context, &early, 1));
  EXPECT(early, 3);
  check_refused(x);
}

BARE_CASE(counters_cross_2_to_the_31) { cross(1ull << 31); }

BARE_CASE(counters_cross_2_to_the_32) { cross(1ull << 32); }

BARE_CASE(counters_cross_2_to_the_53) { cross(1ull << 53); }

BARE_CASE(top_bit_is_never_reached) {
  setenv("TUFF_FIRST_HANDLE", "9223372036854775800", 1);
  context = tuff_context_create(device);
  tuff_array x = F32(5), copy;
  for (int made = 0; (copy = tuff_retain(x)); made++) CHECK((int64_t)copy > 0 && made < 8);
  REFUSED(copy, TUFF_ERROR_LIMIT, "handles");
  EXPECT(x, 5);
}
