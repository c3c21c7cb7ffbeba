// The operations on each element that are made of others.

#include "check.h"

// Unlike EXPECT, it tells the two zeros apart.
#define EXPECT_SIGNED(array, ...) check_signed(__LINE__, array, LIST(double, __VA_ARGS__))

static void check_signed(int line, tuff_array array, const double *expected, uint64_t count) {
  check_values(__FILE__, line, array, 0, expected, count);
  double *found = values_of(array);
  for (uint64_t i = 0; i < count; i++)
    if (found[i] == 0 && !signbit(found[i]) != !signbit(expected[i]))
      fail_at(__FILE__, line, "element %d is the wrong zero", (int)i);
}

static const tuff_dtype FLOATS[] = {TUFF_F16, TUFF_F32, TUFF_F64};

OPERAND_CASE(whole_powers) {
  tuff_array x = OPERANDS(TUFF_F64, -2, 0.5, 0, NAN);
  EXPECT(tuff_powi(x, 0), 1, 1, 1, 1);
  EXPECT(tuff_powi(x, 11), -2048, 0x1p-11, 0, NAN);
  EXPECT(tuff_powi(x, -2), 0.25, 4, INFINITY, NAN);
  EXPECT(tuff_powi(OPERANDS(TUFF_F32, -1, 2), INT64_MIN), 1, 0);
  EXPECT(tuff_powi(OPERANDS(TUFF_I32, -3, 2), 31), -1264544299, INT32_MIN);
  REFUSED(tuff_powi(I32(2), -1), TUFF_ERROR_TYPE, "negative power");
}

OPERAND_CASE(operators_with_a_host_scalar) {
  tuff_array x = OPERANDS(TUFF_F32, 1, 2, 4), n = OPERANDS(TUFF_I32, 1, 2, 4);
  EXPECT(tuff_with_scalar(x, TUFF_OP_SUB, 0.5), 0.5, 1.5, 3.5);
  EXPECT(tuff_with_scalar(x, TUFF_OP_DIV + TUFF_OP_SCALAR_FIRST, 2), 2, 1, 0.5);
  EXPECT(tuff_with_scalar(x, TUFF_OP_GT, 2), 0, 0, 1);
  EXPECT(tuff_with_scalar(x, TUFF_OP_GE + TUFF_OP_SCALAR_FIRST, 2), 1, 1, 0);
  EXPECT(tuff_with_scalar(n, TUFF_OP_SHL + TUFF_OP_SCALAR_FIRST, 3), 6, 12, 48);
  REFUSED(tuff_with_scalar(n, TUFF_OP_ADD, 0.5), TUFF_ERROR_INVALID_ARGUMENT, "cannot hold");
  REFUSED(tuff_with_scalar(x, TUFF_OP_AND, 1), TUFF_ERROR_TYPE, "integers or bool");
  REFUSED(tuff_with_scalar(x, 0, 1), TUFF_ERROR_INVALID_ARGUMENT, "not an operator");
}

CASE(a_cube_has_all_its_derivatives_at_zero) {
  tuff_array x = tuff_variable(F32(0, -2)), slope = reverse(tuff_powi(x, 3), x);
  EXPECT(slope, 0, 12);
  EXPECT(forward(slope, x), 0, -12);
  EXPECT(reverse(forward(slope, x), x), 6, 6);
}

OPERAND_CASE(integer_division_rounds_down) {
  tuff_array a = OPERANDS(TUFF_I32, 7, -7, 7, -7, -6, -7, INT32_MIN, INT32_MIN);
  tuff_array b = OPERANDS(TUFF_I32, 2, 2, -2, -2, 3, 0, -1, INT32_MAX);
  EXPECT(tuff_floor_div(a, b), 3, -4, -4, 3, -2, 0, INT32_MIN, -2);
  EXPECT(tuff_floor_rem(a, b), 1, 1, -1, -1, 0, -7, 0, INT32_MAX - 1);
  EXPECT(tuff_floor_div(operand(TUFF_U32, UINT32_MAX), operand(TUFF_U32, 2)), INT32_MAX);
}

OPERAND_CASE(float_division_rounds_down) {
  for (int i = 0; i < 3; i++) {
    tuff_array a = OPERANDS(FLOATS[i], 5.5, -5.5, 6, -6, -1, 1, 0, -1, INFINITY);
    tuff_array b = OPERANDS(FLOATS[i], 2, 2, -3, 3, -4, 0, -2, INFINITY, 2);
    EXPECT_SIGNED(tuff_floor_div(a, b), 2, -3, -2, -2, 0, INFINITY, -0.0, -1, NAN);
    EXPECT_SIGNED(tuff_floor_rem(a, b), 1.5, 0.5, -0.0, 0, -1, NAN, -0.0, INFINITY, NAN);
  }
  // The quotient rounds to 10, but the divisor is above a tenth.
  EXPECT(tuff_floor_div(operand(TUFF_F64, 1), operand(TUFF_F64, 0.1)), 9);
}

CASE(a_floored_remainder_has_the_slopes_of_its_definition) {
  tuff_array a = tuff_variable(F64(5.5, -5.5, 6)), b = tuff_variable(F64(2, 2, -3));
  EXPECT(reverse(tuff_floor_rem(a, b), a), 1, 1, 1);
  EXPECT(reverse(tuff_floor_rem(a, b), b), -2, 3, 2);
  EXPECT(reverse(tuff_floor_div(a, b), a), 0, 0, 0);
}

OPERAND_CASE(signs_and_rounding) {
  for (int i = 0; i < 3; i++) {
    tuff_array x = OPERANDS(FLOATS[i], -2.5, -0.25, -0.0, 0, 0.5, 1.5, INFINITY, NAN);
    EXPECT_SIGNED(tuff_sign(x), -1, -1, -0.0, 0, 1, 1, 1, NAN);
    EXPECT_SIGNED(tuff_round(x), -3, -0.0, -0.0, 0, 1, 2, INFINITY, NAN);
    tuff_array numbers = tuff_slice(x, 0, 0, 7, 1);
    EXPECT(tuff_copysign(operand(FLOATS[i], -3), numbers), -3, -3, -3, 3, 3, 3, 3);
    EXPECT(tuff_isnan(x), 0, 0, 0, 0, 0, 0, 0, 1);
    EXPECT(tuff_isinf(tuff_neg(x)), 0, 0, 0, 0, 0, 0, 1, 0);
    EXPECT(tuff_isfinite(x), 1, 1, 1, 1, 1, 1, 0, 0);
  }
  EXPECT(tuff_round(OPERANDS(TUFF_F32, 0.5 - 0x1p-25, 0x1p23 + 1)), 0, 0x1p23 + 1);
  EXPECT(tuff_sign(OPERANDS(TUFF_I64, -5, 0, 5)), -1, 0, 1);
  EXPECT(tuff_sign(OPERANDS(TUFF_U32, 0, UINT32_MAX)), 0, 1);
  EXPECT(tuff_isinf(operand(TUFF_I32, INT32_MAX)), 0);
  EXPECT(tuff_isfinite(operand(TUFF_I32, INT32_MAX)), 1);
}

CASE(steps_are_flat_and_clips_pass_a_tie_to_the_value) {
  tuff_array x = tuff_variable(F32(-1, 0, 0.5, 1, 2));
  EXPECT(reverse(tuff_add(tuff_sign(x), tuff_round(x)), x), 0, 0, 0, 0, 0);
  EXPECT(reverse(tuff_copysign(x, F32(-1)), x), 1, -1, -1, -1, -1);
  tuff_array clipped = tuff_clip(x, F32(0), F32(1));
  EXPECT(clipped, 0, 0, 0.5, 1, 1);
  EXPECT(reverse(clipped, x), 0, 1, 1, 1, 0);
}

OPERAND_CASE(lerp_is_exact_at_its_ends) {
  tuff_array t = OPERANDS(TUFF_F32, 0, 0.25, 1);
  EXPECT(tuff_lerp(operand(TUFF_F32, 0x1p30), operand(TUFF_F32, 1), t), 0x1p30, 0x3p28, 1);
}
