// Values that other systems have got wrong.

#include "check.h"

static tuff_array apply(tuff_array (*operation)(tuff_array, tuff_array), tuff_dtype dtype, double a,
                        double b) {
  return operation(operand(dtype, a), operand(dtype, b));
}

OPERAND_CASE(two_scatters_in_a_loop) {
  tuff_array two = operand(TUFF_I32, 2);
  tuff_array state[] = {tuff_shared(OPERANDS(TUFF_I32, 0, 0, 0, 0)), operand(TUFF_I32, 0)};
  tuff_body body = tuff_loop_begin(state, 2, state);
  tuff_array even = times(state[1], 2), next = plus(state[1], 1);
  tuff_array written = tuff_scatter(state[0], even, next);
  written = tuff_scatter(written, plus(even, 1), tuff_neg(next));
  OK(tuff_loop_end(body, tuff_lt(state[1], two), ARRAYS(written, next), state));
  EXPECT(state[0], 1, -1, 2, -2);
}

OPERAND_CASE(unsound_folding) {
  for (tuff_dtype dtype = TUFF_F16; dtype <= TUFF_F64; dtype++) {
    tuff_array x = operand(dtype, -0.0), one = operand(dtype, 1);
    EXPECT(tuff_div(one, x), -INFINITY);
    EXPECT(tuff_div(one, plus(x, 0)), INFINITY);
    EXPECT(tuff_div(one, tuff_sub(operand(dtype, 0), operand(dtype, 0))), INFINITY);
    tuff_array special = OPERANDS(dtype, INFINITY, NAN, -2), product = times(special, 0);
    EXPECT(product, NAN, NAN, 0);
    CHECK(signbit(values_of(product)[2]));
    EXPECT(tuff_sub(special, special), NAN, NAN, 0);
    EXPECT(tuff_eq(special, special), 1, 0, 1);
    EXPECT(apply(tuff_mul, dtype, INFINITY, 0), NAN);
  }
}

OPERAND_CASE(division_never_kills_the_host) {
  const tuff_dtype dtypes[] = {TUFF_I32, TUFF_I64};
  const double least[] = {-0x1p31, -0x1p63};
  for (int i = 0; i < 2; i++) {
    EXPECT(apply(tuff_div, dtypes[i], least[i], -1), least[i]);
    EXPECT(apply(tuff_rem, dtypes[i], least[i], -1), 0);
    EXPECT(apply(tuff_div, dtypes[i], 7, 0), 0);
    EXPECT(apply(tuff_rem, dtypes[i], 7, 0), 7);
    EXPECT(apply(tuff_div, dtypes[i], -7, 5), -1);
    EXPECT(apply(tuff_rem, dtypes[i], -7, 5), -2);
  }
  EXPECT(tuff_div(U32(7, 0), operand(TUFF_U32, 0)), 0, 0);
}

OPERAND_CASE(wide_shift) {
  EXPECT(apply(tuff_shl, TUFF_U32, 5, 32), 0);
  EXPECT(apply(tuff_shr, TUFF_U64, 5, 64), 0);
  EXPECT(apply(tuff_shr, TUFF_I32, -8, 32), -1);
  EXPECT(apply(tuff_shl, TUFF_I64, 5, 0x1p32), 0);
  EXPECT(tuff_shr(I32(-8, 8), operand(TUFF_I32, -1)), -1, 0);
}

OPERAND_CASE(sum_does_not_stall) {
  tuff_array one = tuff_variable(operand(TUFF_F32, 1));
  tuff_array ones = tuff_broadcast_to(one, LIST(uint64_t, 1 << 25));
  EXPECT(tuff_sum(ones), 1 << 25);
  EXPECT(reverse(ones, one), 1 << 25);
}

static void check_last_entry(uint64_t count) {
  tuff_array lanes = tuff_add(tuff_arange(context, TUFF_U32, count), operand(TUFF_U32, 1));
  OK(tuff_eval(&lanes, 1));
  EXPECT(tuff_slice(lanes, 0, count - 2, 2, 1), count - 1, count);
  OK(tuff_release(lanes));
}

OPERAND_CASE(past_a_device_limit) {
  check_last_entry(65535 * 256 + 1);
  check_last_entry((1 << 25) + 1);
}

OPERAND_CASE(shader_maths) {
  EXPECT_NEAR(apply(tuff_pow, TUFF_F32, -2, 3), 4 * 0x1p-23, -8);
  EXPECT(tuff_tanh(operand(TUFF_F32, 100)), 1);
  EXPECT_NEAR(tuff_sin(operand(TUFF_F32, 10000)), 4 * 0x1p-23, sin(10000));
}

OPERAND_CASE(no_kernel_for_each_scalar) {
  tuff_array x = F32(1, 2);
  for (int c = 1; c <= 1000; c++) {
    tuff_array factor = operands_are_literal ? operand(TUFF_F32, c) : F32((float)c, (float)c);
    EXPECT(plus(tuff_mul(x, factor), 1), c + 1, 2 * c + 1);
  }
  CHECK(stats().kernels_compiled <= 3);
}
