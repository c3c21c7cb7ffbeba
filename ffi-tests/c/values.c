// Types, shapes, indexing and the rules for numbers.

#include "check.h"

CASE(every_type_comes_back_unchanged) {
  const uint8_t sizes[] = {[TUFF_I32] = 4, [TUFF_U32] = 4, [TUFF_I64] = 8, [TUFF_U64] = 8,
                           [TUFF_F16] = 2, [TUFF_F32] = 4, [TUFF_F64] = 8};
  uint8_t bytes[41];
  for (int i = 0; i < 41; i++) bytes[i] = (uint8_t)(37 * i + 11);
  for (tuff_dtype dtype = TUFF_I32; dtype <= TUFF_F64; dtype++) {
    // From and to unaligned addresses, and through a kernel.
    uint8_t back[42] = {0};
    tuff_array x = tuff_from_host(context, dtype, bytes + 1, 5);
    OK(tuff_read(tuff_gather(x, U32(0, 1, 2, 3, 4)), back + 1, 41));
    CHECK(!memcmp(back + 1, bytes + 1, 5 * sizes[dtype]) && back[1 + 5 * sizes[dtype]] == 0);
  }
  EXPECT(tuff_cast(BOOLS(0, 1, 2, 255), TUFF_I32), 0, 1, 1, 1);
}

CASE(host_data_is_copied) {
  float data[] = {1, 2};
  tuff_array x = tuff_from_host(context, TUFF_F32, data, 2);
  data[0] = 9;
  EXPECT(x, 1, 2);
}

CASE(operations_only_record) {
  tuff_array y = plus(F32(1, 2), 1);
  CHECK(!describe(y).is_evaluated && stats().kernels_launched == 0);
  OK(tuff_eval(&y, 1));
  CHECK(describe(y).is_evaluated && stats().kernels_launched == 1);
  EXPECT(y, 2, 3);
  CHECK(stats().kernels_launched == 1);
}

CASE(shapes_broadcast_and_reduce) {
  tuff_array table = tuff_add(RESHAPE(F32(10, 20), 2, 1), F32(1, 2, 3));
  EXPECT_SHAPE(table, 2, 3);
  CHECK(describe(tuff_sum(table)).rank == 0);
  EXPECT(tuff_sum(table), 102);
  EXPECT(tuff_reduce(table, TUFF_REDUCE_SUM, LIST(int64_t, 0), 0), 32, 34, 36);
  EXPECT(tuff_reduce(table, TUFF_REDUCE_MAX, LIST(int64_t, -1), 0), 13, 23);
  EXPECT_SHAPE(tuff_reduce(table, TUFF_REDUCE_MIN, LIST(int64_t, 1), 1), 2, 1);
  EXPECT(tuff_transpose(table, LIST(int64_t, 1, 0)), 11, 21, 12, 22, 13, 23);
  EXPECT(tuff_slice(table, 1, 2, 2, -2), 13, 11, 23, 21);
  EXPECT(tuff_gather(table, U32(5, 3)), 23, 21);
  EXPECT(table, 11, 12, 13, 21, 22, 23);
}

CASE(scatter_leaves_a_visible_target_alone) {
  tuff_array target = F32(1, 2, 3), pending = times(target, 2);
  tuff_array written = tuff_scatter(target, U32(1), F32(9));
  EXPECT(written, 1, 9, 3);
  EXPECT(target, 1, 2, 3);
  tuff_array added = tuff_scatter_add(target, U32(0, 0), F32(10, 20));
  // Only an array that is still to be computed sees the target now.
  OK(tuff_release(target));
  EXPECT(added, 31, 2, 3);
  EXPECT(pending, 2, 4, 6);
}

CASE(scatter_may_read_its_own_target) {
  tuff_scope scope = tuff_scope_begin();
  tuff_array x = tuff_arange(context, TUFF_I32, 5000), lane = tuff_retain(x);
  x = plus(x, 1);
  OK(tuff_eval(&x, 1));
  x = tuff_scatter(x, plus(tuff_neg(lane), 4999), tuff_gather(x, lane));
  OK(tuff_scope_end(scope, &x, 1));
  double *values = values_of(x);
  for (int i = 0; i < 5000; i++) CHECK(values[i] == 5000 - i);
}

CASE(masked_lanes_touch_nothing) {
  tuff_array source = F32(1, 2, 3), index = I32(2, -1, 99), mask = BOOLS(1, 0, 0);
  EXPECT(tuff_gather_masked(source, index, mask), 3, 0, 0);
  EXPECT(tuff_scatter_masked(source, index, F32(9), mask), 1, 2, 9);
  EXPECT(tuff_scatter_add_masked(source, index, F32(9), mask), 1, 2, 12);
  EXPECT(tuff_scatter_min_masked(source, index, F32(0), mask), 1, 2, 0);
  EXPECT(tuff_scatter_max_masked(source, index, F32(9), mask), 1, 2, 9);
}

CASE(contended_scatter_loses_nothing) {
  tuff_array lane = tuff_arange(context, TUFF_U32, 30000);
  tuff_array bin = tuff_rem(lane, tuff_scalar_like(lane, 3));
  for (tuff_dtype dtype = TUFF_I32; dtype <= TUFF_F64; dtype++) {
    if (dtype == TUFF_F16) continue;
    tuff_array zeros = tuff_full(context, dtype, 0, 3);
    EXPECT(tuff_scatter_add(zeros, bin, tuff_cast(plus(bin, 1), dtype)), 10000, 20000, 30000);
    EXPECT(tuff_scatter_max(zeros, bin, tuff_cast(lane, dtype)), 29997, 29998, 29999);
  }
}

OPERAND_CASE(integers_wrap) {
  EXPECT(tuff_add(operand(TUFF_I32, INT32_MAX), operand(TUFF_I32, 1)), INT32_MIN);
  EXPECT(tuff_sub(operand(TUFF_U32, 0), operand(TUFF_U32, 1)), UINT32_MAX);
  EXPECT(tuff_mul(operand(TUFF_I64, 0x1p62), operand(TUFF_I64, 2)), -0x1p63);
  EXPECT(tuff_abs(operand(TUFF_I32, INT32_MIN)), INT32_MIN);
}

OPERAND_CASE(floats_saturate_to_integers) {
  tuff_array x = OPERANDS(TUFF_F32, -1.9, 1.9, 1e30, -INFINITY, NAN);
  EXPECT(tuff_cast(x, TUFF_I32), -1, 1, INT32_MAX, INT32_MIN, 0);
  EXPECT(tuff_cast(x, TUFF_U32), 0, 1, UINT32_MAX, 0, 0);
  EXPECT(tuff_cast(operand(TUFF_F64, NAN), TUFF_I64), 0);
  EXPECT(tuff_cast(operand(TUFF_F64, -1e30), TUFF_I64), -0x1p63);
}

OPERAND_CASE(fusing_keeps_each_rounding) {
  tuff_array big = operand(TUFF_F32, 0x1p24), x = operand(TUFF_F32, 1 + 0x1p-12);
  EXPECT(tuff_sub(tuff_add(big, operand(TUFF_F32, 1)), big), 0);
  EXPECT(plus(tuff_mul(x, x), -1), 0x1p-11);
  EXPECT(tuff_cast(tuff_cast(x, TUFF_F16), TUFF_F32), 1);
}

CASE(length_zero_is_legal) {
  tuff_array none = tuff_from_host(context, TUFF_F32, NULL, 0);
  OK(tuff_read(tuff_sin(tuff_add(none, F32(1))), NULL, 0));
  EXPECT(tuff_sum(none), 0);
  EXPECT(tuff_reduce(RESHAPE(none, 2, 0), TUFF_REDUCE_PROD, LIST(int64_t, 1), 0), 1, 1);
  EXPECT(tuff_scatter(F32(1, 2), tuff_arange(context, TUFF_U32, 0), none), 1, 2);
  EXPECT(tuff_gather_masked(none, U32(0), BOOLS(0)), 0);
  REFUSED(tuff_min(none), TUFF_ERROR_SHAPE, "tuff_min");
  REFUSED(tuff_max(none), TUFF_ERROR_SHAPE, "tuff_max");
}
