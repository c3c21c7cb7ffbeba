// vmap, scan, iterate and Jacobians.

#include "check.h"

// x to the power 2^n, by n squarings of the whole array.
static tuff_array squared(tuff_array x, int64_t n) {
  tuff_body body = tuff_scan_begin(context, &x, 1, NULL, 0, n, 0, &x);
  OK(tuff_scan_end(body, ARRAYS(tuff_mul(x, x)), NULL, 0, &x));
  return x;
}

static tuff_array first(tuff_array x) { return tuff_slice(x, 0, 0, 1, 1); }

// One size stays in a kernel's registers, and the other is launched for each trip.
static const uint64_t SIZES[] = {2, 100};

CASE(vmap_moves_axes_and_shares_captures) {
  tuff_array weights = tuff_variable(F64(1, 10)), column, out[2];
  tuff_array x = RESHAPE(F64(1, 2, 3, 4, 5, 6), 2, 3);
  tuff_body body = tuff_vmap_begin(&x, (int64_t[]){-1}, 1, &column);
  EXPECT_SHAPE(column, 2);
  EXPECT(weights, 1, 10);
  tuff_array results[] = {tuff_dot(column, weights), weights};
  OK(tuff_vmap_end(body, results, (int64_t[]){0, TUFF_NO_AXIS}, 2, out));
  CHECK(!is_alive(body));
  EXPECT(out[0], 41, 52, 63);
  EXPECT(out[1], 1, 10);
  EXPECT(reverse(out[0], weights), 6, 15);
  REFUSED(tuff_neg(column), TUFF_ERROR_STATE, "has ended");
}

CASE(every_mix_of_modes_passes_through_a_scan) {
  for (size_t i = 0; i < COUNT(SIZES); i++) {
    tuff_array x = tuff_variable(tuff_full(context, TUFF_F64, 2, SIZES[i])), y = squared(x, 3);
    for (int modes = 0; modes < 8; modes++) {
      tuff_array third = MODES[modes >> 2](MODES[modes >> 1 & 1](MODES[modes & 1](y, x), x), x);
      EXPECT(first(third), 8 * 7 * 6 * 32);
    }
  }
}

CASE(a_scan_stacks_rows_in_their_order) {
  for (size_t i = 0; i < COUNT(SIZES); i++) {
    tuff_array factors = tuff_variable(F32(2, 3, 5)), inside[2], out[2];
    tuff_array ones = tuff_full(context, TUFF_F32, 1, SIZES[i]);
    tuff_body body = tuff_scan_begin(context, &ones, 1, &factors, 1, TUFF_NO_LENGTH, 1, inside);
    tuff_array next = tuff_mul(inside[0], inside[1]);
    OK(tuff_scan_end(body, &next, 1, ARRAYS(tuff_max(next)), out));
    EXPECT(out[1], 30, 15, 5);
    EXPECT(reverse(out[1], factors), 15, 15, 10);
  }
}

CASE(each_mapped_element_has_its_own_trips) {
  for (size_t i = 0; i < COUNT(SIZES); i++) {
    tuff_array starts = tuff_variable(F64(2, 5, 300)), x;
    tuff_body map = tuff_vmap_begin(&starts, NULL, 1, &x);
    x = tuff_broadcast_to(x, &SIZES[i], 1);
    tuff_body loop = tuff_iterate_begin(&x, 1, &x);
    OK(tuff_iterate_end(loop, tuff_lt(first(x), F64(100)), ARRAYS(tuff_mul(x, x)), &x));
    OK(tuff_vmap_end(map, (tuff_array[]){tuff_max(x)}, NULL, 1, &x));
    EXPECT(x, 256, 625, 300);
    EXPECT(reverse(x, starts), 1024, 500, 1);
    EXPECT(forward(reverse(x, starts), starts), 3584, 300, 0);
  }
}

CASE(jacobians_and_hessians_pass_through_a_scan) {
  tuff_array x[] = {tuff_variable(F64(1, 2)), tuff_variable(tuff_scalar(context, TUFF_F64, 3))};
  tuff_array y = tuff_mul(squared(x[0], 2), x[1]), blocks[4];
  OK(tuff_jacobian(&y, 1, x, 2, blocks));
  EXPECT_SHAPE(blocks[0], 2, 2);
  EXPECT(blocks[0], 12, 0, 0, 96);
  EXPECT(blocks[1], 1, 16);
  OK(tuff_hessian(tuff_sum(y), x, 2, blocks));
  EXPECT(blocks[0], 36, 0, 0, 144);
  EXPECT(blocks[2], 4, 32);
  EXPECT(blocks[3], 0);
}

CASE(bodies_end_in_order_and_a_failed_end_can_be_mended) {
  tuff_array x = RESHAPE(F32(1, 2), 1, 2), state, out;
  tuff_body map = tuff_vmap_begin(&x, NULL, 1, &x);
  tuff_body loop = tuff_scan_begin(context, &x, 1, NULL, 0, 2, 0, &state);
  FAILS(tuff_vmap_end(map, &x, NULL, 1, &out), TUFF_ERROR_STATE, "innermost");
  FAILS(tuff_vmap_end(loop, &x, NULL, 1, &out), TUFF_ERROR_STATE, "that of a scan");
  FAILS(tuff_graph_reset(context, NULL, 0), TUFF_ERROR_STATE, "a body is open");
  FAILS(tuff_scan_end(loop, ARRAYS(first(state)), NULL, 0, &out), TUFF_ERROR_SHAPE, "keeps its");
  OK(tuff_scan_end(loop, ARRAYS(plus(state, 1)), NULL, 0, &out));
  OK(tuff_vmap_end(map, &out, NULL, 1, &out));
  EXPECT(out, 3, 4);
}

CASE(releasing_a_body_abandons_those_inside_it) {
  tuff_array x = F32(1, 2), inside, out;
  tuff_body map = tuff_vmap_begin(&x, NULL, 1, &inside);
  tuff_body loop = tuff_iterate_begin(&inside, 1, &inside);
  OK(tuff_release(map));
  FAILS(tuff_iterate_end(loop, BOOLS(0), &x, 1, &out), TUFF_ERROR_STATE, "abandoned");
  OK(tuff_release(loop));
  EXPECT(squared(x, 1), 1, 4);
  OK(tuff_graph_reset(context, NULL, 0));
  CHECK(stats().live_nodes == 0);
}
