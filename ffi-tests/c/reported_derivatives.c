// Derivatives that other systems have got wrong.

#include "check.h"

static tuff_array variable(double value) { return tuff_variable(operand(TUFF_F32, value)); }

static tuff_array square(tuff_array x) { return tuff_mul(x, x); }

// Checks y's derivatives of order 1, 2 and so on, in every mix of modes.
static void check_orders(tuff_array y, tuff_array x, const double *expected, uint64_t count) {
  for (int mode = 0; count && mode < 2; mode++) {
    tuff_array slope = MODES[mode](y, x);
    EXPECT_NEAR(slope, 1e-6, expected[0]);
    check_orders(slope, x, expected + 1, count - 1);
  }
}

OPERAND_CASE(nan_from_an_unselected_branch) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, -9, 0, 4));
  tuff_array y = tuff_select(tuff_gt(x, operand(TUFF_F32, 0)), tuff_sqrt(x), times(x, 3));
  for (int modes = 0; modes < 4; modes++) {
    tuff_array slope = MODES[modes & 1](y, x);
    EXPECT_NEAR(slope, 1e-6, 3, 3, 0.25);
    EXPECT_NEAR(MODES[modes >> 1](slope, x), 1e-6, 0, 0, -1.0 / 32);
  }
}

OPERAND_CASE(zero_tangent_and_infinite_slope) {
  tuff_array variables[] = {variable(0), variable(2)}, tangent;
  tuff_array y = tuff_add(tuff_sqrt(variables[0]), tuff_mul(variables[1], square(variables[1])));
  tuff_array tangents[] = {operand(TUFF_F32, 0), operand(TUFF_F32, 1)};
  OK(tuff_jvp(&y, 1, variables, 2, tangents, &tangent));
  EXPECT(tangent, 12);
}

OPERAND_CASE(first_order_guard_breaks_the_second) {
  tuff_array x = variable(0), cube = tuff_pow(x, operand(TUFF_F32, 3));
  check_orders(tuff_exp(square(x)), x, LIST(double, 0, 2));
  check_orders(cube, x, LIST(double, 0, 0, 6, 0));
}

OPERAND_CASE(underflow_inside_a_rule) {
  tuff_array y = variable(1e-30), x = variable(1e-30), angle = tuff_atan2(y, x);
  check_orders(angle, y, LIST(double, 5e29));
  check_orders(angle, x, LIST(double, -5e29));
}

OPERAND_CASE(kinks_fit_together) {
  tuff_array x = variable(0), tail = tuff_log1p(tuff_exp(tuff_neg(tuff_abs(x))));
  check_orders(tuff_add(tuff_maximum(x, operand(TUFF_F32, 0)), tail), x, LIST(double, 0.5, 0.25));
}

OPERAND_CASE(tied_maximum) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 2, 5, 5));
  EXPECT(reverse(tuff_max(x), x), 0, 1, 0);
  EXPECT(reverse(tuff_min(tuff_neg(x)), x), 0, -1, 0);
  EXPECT(forward(tuff_max(x), x), 1);
}

OPERAND_CASE(product_with_a_zero) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 3, 0, 5));
  tuff_array product = tuff_reduce(x, TUFF_REDUCE_PROD, LIST(int64_t, 0), 0);
  EXPECT(reverse(product, x), 0, 15, 0);
  EXPECT(forward(product, x), 15);
  EXPECT(forward(reverse(product, x), x), 5, 8, 3);
}

OPERAND_CASE(perturbation_confusion) {
  tuff_array x = variable(2);
  // The inner variable starts from a constant, and then from x itself.
  tuff_array inner[] = {variable(2), tuff_variable(x)};
  for (int choice = 0; choice < 8; choice++) {
    tuff_array y = inner[choice >> 2], slope = MODES[choice & 1](tuff_add(x, times(y, 3)), y);
    EXPECT(MODES[choice >> 1 & 1](tuff_mul(square(x), slope), x), 12);
  }
}

OPERAND_CASE(inner_function_ignores_its_argument) {
  tuff_array x = variable(1), y = variable(1);
  for (int mode = 0; mode < 2; mode++) {
    check_orders(tuff_add(x, MODES[mode](x, y)), x, LIST(double, 1));
  }
}

OPERAND_CASE(dependent_variables) {
  tuff_array a = variable(2), b = tuff_variable(times(a, 3)), y = tuff_mul(a, b), out[2];
  tuff_array ones[] = {operand(TUFF_F32, 1), operand(TUFF_F32, 1)};
  OK(tuff_vjp(&y, 1, ARRAYS(a, b), ones, out));
  EXPECT(out[0], 12);
  EXPECT(out[1], 2);
  OK(tuff_jvp(&y, 1, ARRAYS(a, b), ones, out));
  EXPECT(out[0], 14);
  check_orders(y, a, LIST(double, 12));
  check_orders(y, b, LIST(double, 2));
}

// Starts from 1, and `trips` times combines it with x. A second state rides along untouched.
static void repeat(tuff_array (*combine)(tuff_array, tuff_array), tuff_array x, tuff_array trips,
                   tuff_array rider, tuff_array out[3]) {
  tuff_body body = tuff_loop_begin(ARRAYS(operand(TUFF_F32, 1), rider, operand(TUFF_U32, 0)), out);
  tuff_array next[] = {combine(out[0], x), out[1], plus(out[2], 1)};
  OK(tuff_loop_end(body, tuff_lt(out[2], trips), next, 3, out));
}

OPERAND_CASE(stale_value_after_a_loop) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 2, 2)), out[3];
  repeat(tuff_add, x, OPERANDS(TUFF_U32, 3, 0), x, out);
  for (int mode = 0; mode < 2; mode++) EXPECT(MODES[mode](square(out[0]), x), 42, 0);
}

OPERAND_CASE(untouched_state_of_one_element) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 2, 3)), w = variable(5), out[3];
  repeat(tuff_mul, x, operand(TUFF_U32, 3), w, out);
  for (int mode = 0; mode < 2; mode++) EXPECT(MODES[mode](out[0], x), 12, 27);
  EXPECT(reverse(out[0], w), 0);
  EXPECT(reverse(out[1], w), 2);
}

OPERAND_CASE(tangent_lost_at_a_branch) {
  tuff_array p = variable(2), b = times(p, 3), y;
  tuff_body body = tuff_switch_begin(tuff_gt(b, operand(TUFF_F32, 0)));
  OK(tuff_switch_next(body, ARRAYS(b)));
  OK(tuff_switch_end(body, ARRAYS(square(b)), &y));
  check_orders(y, p, LIST(double, 36, 18));
}

OPERAND_CASE(repeated_gather_index) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 4, 5, 6));
  EXPECT(reverse(tuff_gather(x, OPERANDS(TUFF_U32, 2, 0, 2, 2)), x), 1, 0, 3);
}

OPERAND_CASE(repeated_overwrite) {
  tuff_array values = tuff_variable(OPERANDS(TUFF_F32, 5, 7));
  tuff_array target = tuff_variable(OPERANDS(TUFF_F32, 1, 1));
  tuff_array written = tuff_scatter(target, OPERANDS(TUFF_U32, 0, 0), values);
  double stored = values_of(written)[0];
  CHECK(stored == 5 || stored == 7);
  EXPECT(reverse(written, values), stored == 5, stored == 7);
  EXPECT(reverse(written, target), 0, 1);
  tuff_array tangent;
  OK(tuff_jvp(&written, 1, &values, 1, &values, &tangent));
  EXPECT(tangent, stored, 0);
}

OPERAND_CASE(length_zero) {
  tuff_array x = tuff_variable(OPERANDS(TUFF_F32, 1, 2, 3));
  tuff_array total = tuff_sum(tuff_gather(x, tuff_from_host(context, TUFF_U32, NULL, 0)));
  EXPECT(total, 0);
  EXPECT(reverse(total, x), 0, 0, 0);
}
