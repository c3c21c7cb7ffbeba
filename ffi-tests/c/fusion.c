// How many kernels are launched and compiled.

#include "check.h"

static uint64_t launches_for(const tuff_array *arrays, uint64_t count) {
  uint64_t before = stats().kernels_launched;
  OK(tuff_eval(arrays, count));
  return stats().kernels_launched - before;
}

// 2 * (x[index]^2 + 1)^2, whose slope is 8x^3 + 8x.
static tuff_array chain(tuff_array x, tuff_array index) {
  tuff_array taken = tuff_gather(x, index), inner = plus(tuff_mul(taken, taken), 1);
  return times(tuff_mul(inner, inner), 2);
}

CASE(chain_with_gathers_scatters_and_derivative_is_one_kernel) {
  tuff_array x = tuff_variable(F32(1, 2, 3)), index = U32(1, 0, 1, 1), y = chain(x, index);
  tuff_array written = tuff_scatter_add(F32(0, 0), index, y);
  tuff_array slope = reverse(y, x), tangent = forward(y, x);
  CHECK(launches_for(ARRAYS(y, written, slope, tangent)) == 1);
  EXPECT(written, 8, 150);
  EXPECT(slope, 16, 240, 0);
  EXPECT(tangent, 80, 16, 80, 80);
}

CASE(reduction_and_views_fuse_with_what_feeds_them) {
  tuff_array x = RESHAPE(F32(1, 2, 3, 4), 2, 2);
  tuff_array total = tuff_sum(tuff_mul(x, tuff_transpose(x, LIST(int64_t, 1, 0))));
  CHECK(launches_for(&total, 1) == 1);
  EXPECT(total, 29);
}

CASE(no_fusion_gives_the_same_values) {
  tuff_context_options options = {.size = sizeof options, .no_fusion = 1};
  OK(tuff_release(context));
  context = tuff_context_create_with(device, &options);
  tuff_array x = tuff_variable(F32(1, 2, 3)), y = chain(x, U32(1, 0, 1, 1));
  CHECK(launches_for(&y, 1) >= 5);
  EXPECT(y, 50, 8, 50, 50);
  EXPECT(reverse(y, x), 16, 240, 0);
}

CASE(lengths_never_recompile) {
  uint64_t compiled = 0;
  for (uint64_t length = 2; length < 100000; length = length * 3 + 1) {
    tuff_array lane = tuff_arange(context, TUFF_U32, length), squares = tuff_mul(lane, lane);
    CHECK(values_of(squares)[length - 1] == (uint32_t)((length - 1) * (length - 1)));
    EXPECT(tuff_min(tuff_not(lane)), UINT32_MAX - (length - 1));
    if (length == 2) compiled = stats().kernels_compiled;
  }
  CHECK(stats().kernels_compiled == compiled);
}

CASE(equal_expressions_share_their_nodes) {
  tuff_array x = F32(1, 2), index = U32(0, 1);
  CHECK(chain(x, index));
  uint64_t nodes = stats().live_nodes;
  CHECK(chain(x, index));
  CHECK(stats().live_nodes == nodes);
}

CASE(literals_fold_without_a_kernel) {
  EXPECT(plus(times(tuff_full(context, TUFF_F32, 3, 2), 4), 1), 13, 13);
  CHECK(stats().kernels_launched == 0);
}
