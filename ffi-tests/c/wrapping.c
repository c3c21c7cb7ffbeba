// Arrays in the host's memory. A device other than the CPU copies them at once.

#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static int releases;

static void count_release(void *payload) {
  CHECK(payload == &releases);
  // It would hang if a lock were held.
  if (is_alive(context)) stats();
  releases++;
}

static tuff_array wrap(tuff_dtype dtype, const void *data, uint64_t count) {
  return tuff_wrap_host(context, dtype, data, count, &releases, count_release);
}

static bool copies(void) { return strcmp(device, "cpu"); }

CASE(memory_is_read_in_place_and_never_written) {
  float data[] = {1, 2, 3};
  tuff_array x = wrap(TUFF_F32, data, 3);
  CHECK((stats().device_bytes > 0) == copies() && releases == copies());
  tuff_array changed = tuff_scatter(x, U32(1), F32(9));
  OK(tuff_release(x));
  EXPECT(changed, 1, 9, 3);
  CHECK(data[1] == 2 && releases == 1);
}

CASE(history_holds_the_memory_until_a_reset) {
  float data[] = {1, 2, 3};
  tuff_array weight = tuff_variable(F32(2)), x = wrap(TUFF_F32, data, 3), y = tuff_mul(weight, x);
  OK(tuff_release(x));
  EXPECT(y, 2, 4, 6);
  CHECK(releases == copies());
  OK(tuff_graph_reset(context, ARRAYS(y)));
  CHECK(releases == 1);
  wrap(TUFF_F32, data, 3);
  OK(tuff_release(context));
  CHECK(releases == 2);
}

CASE(unwrap_keeps_values_and_derivatives) {
  double data[] = {1, 2, 3, 4};
  tuff_array x = RESHAPE(wrap(TUFF_F64, data, 4), 2, 2), v = tuff_variable(x);
  tuff_array y = tuff_mul(v, x);
  FAILS(tuff_unwrap(y), TUFF_ERROR_INVALID_ARGUMENT, "wrapped");
  OK(tuff_unwrap(x));
  CHECK(releases == 1 && !is_alive(x));
  memset(data, 0, sizeof data);
  EXPECT(y, 1, 4, 9, 16);
  EXPECT(reverse(y, v), 1, 2, 3, 4);
}

CASE(bad_memory_is_refused_and_released) {
  uint64_t words[2] = {2};
  REFUSED(wrap(TUFF_F64, (char *)words + 4, 1), TUFF_ERROR_INVALID_ARGUMENT, "multiple of 8");
  REFUSED(wrap(TUFF_BOOL, words, 8), TUFF_ERROR_INVALID_ARGUMENT, "0 or 1");
  REFUSED(wrap(TUFF_F32, NULL, 1), TUFF_ERROR_INVALID_ARGUMENT, "null");
  CHECK(releases == 3);
  EXPECT(tuff_sum(wrap(TUFF_F32, NULL, 0)), 0);
}

CASE(verify_finds_what_a_read_would) {
  OK(tuff_verify(tuff_gather(F32(1, 2), U32(1))));
  FAILS(tuff_verify(tuff_gather(F32(1, 2), U32(2))), TUFF_ERROR_INDEX, "out of range");
}

// Each way to read an input, with the last element at the end of read-only memory.
HEAVY_CASE(nothing_is_read_past_the_end) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = 2048 * page;
  char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED && !mprotect(start + room, page, PROT_NONE));
  const tuff_dtype types[] = {TUFF_BOOL, TUFF_F16, TUFF_F32, TUFF_F64};
  const uint64_t counts[] = {1, 3, 67, 1001, 1000003};
  for (int type = 0; type < 4; type++) {
    CHECK(!mprotect(start, room, PROT_READ | PROT_WRITE));
    OK(tuff_read(tuff_full(context, types[type], 1, room >> type), start, room));
    CHECK(!mprotect(start, room, PROT_READ));
    for (int size = 0; size < 5; size++) {
      const uint64_t n = counts[size];
      tuff_array x = wrap(types[type], start + room - (n << type), n);
      tuff_array index = tuff_arange(context, TUFF_U32, n), wide = tuff_cast(x, TUFF_F64);
      // Often enough for a kernel to become native code.
      for (int round = 0; round < 8; round++)
        EXPECT(tuff_sum(plus(wide, round)), n * (round + 1.0));
      EXPECT(tuff_sum(tuff_cast(tuff_gather(x, index), TUFF_F64)), n);
      EXPECT(tuff_sum(tuff_cast(tuff_slice(x, 0, n - 1, n, -1), TUFF_F64)), n);
      if (type < 2) continue;
      EXPECT(tuff_sum(x), n);
      EXPECT(tuff_max(tuff_prefix_sum(x, 0, 0, 0)), n);
      EXPECT(tuff_matmul(RESHAPE(x, 1, n), RESHAPE(x, n, 1)), n);
      EXPECT(tuff_scatter_add(tuff_full(context, types[type], 0, 1), tuff_sub(index, index), x), n);
    }
  }
}

CASE(a_view_never_changes_and_outlives_its_context) {
  tuff_array x = tuff_mul(F32(1, 2, 3), F32(2));
  tuff_host_view view = {.size = sizeof view};
  if (copies()) {
    CHECK(tuff_view_host(x, &view) == TUFF_ERROR_UNSUPPORTED && !view.release);
    return;
  }
  OK(tuff_view_host(x, &view));
  // With no view, this scatter would work in place.
  tuff_array changed = tuff_scatter(x, U32(1), F32(9));
  OK(tuff_release(x));
  EXPECT(changed, 2, 9, 6);
  OK(tuff_release(context));
  const float expected[] = {2, 4, 6};
  CHECK(view.bytes == sizeof expected && !memcmp(view.data, expected, sizeof expected));
  view.release(view.payload);
}

CASE(a_view_of_wrapped_memory_puts_off_its_release) {
  if (copies()) return;
  float data[] = {1, 2, 3};
  tuff_array x = wrap(TUFF_F32, data, 3);
  tuff_host_view view = {.size = sizeof view};
  OK(tuff_view_host(x, &view));
  OK(tuff_unwrap(x));
  CHECK(view.data == data && releases == 0);
  view.release(view.payload);
  CHECK(releases == 1);
}
