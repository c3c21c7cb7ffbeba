// Variables, and what changes a derivative and what does not.

#include "check.h"

static tuff_array cube(tuff_array x) { return tuff_mul(x, tuff_mul(x, x)); }

// Counting first frees the history that Tuff takes to be unreachable.
static void collect(void) { stats(); }

CASE(every_mix_of_modes_agrees) {
  tuff_array x = tuff_variable(F64(0.5)), y = tuff_exp(times(x, 2));
  for (int modes = 0; modes < 8; modes++) {
    tuff_array third = y;
    for (int order = 0; order < 3; order++) third = MODES[modes >> order & 1](third, x);
    EXPECT_NEAR(third, 1e-14, 8 * exp(1));
  }
}

CASE(seeds_weigh_several_outputs_and_variables) {
  tuff_array a = tuff_variable(F32(2, 3)), b = tuff_variable(F32(5)), out[2];
  tuff_array outputs[] = {tuff_mul(a, b), tuff_sum(tuff_mul(a, a))}, variables[] = {a, b};
  tuff_array cotangents[] = {F32(1, 10), tuff_scalar(context, TUFF_F32, 100)};
  OK(tuff_vjp(outputs, 2, variables, 2, cotangents, out));
  EXPECT(out[0], 405, 650);
  EXPECT(out[1], 32);
  tuff_array tangents[] = {F32(1, 10), F32(100)};
  OK(tuff_jvp(outputs, 2, variables, 2, tangents, out));
  EXPECT(out[0], 205, 350);
  EXPECT(out[1], 64);
}

CASE(only_variables_are_accepted) {
  tuff_array data = F32(2), x = tuff_variable(data), y = cube(x), gradient;
  CHECK(describe(x).is_variable && !describe(data).is_variable);
  // None of these may be folded into the variable.
  tuff_array others[] = {data, y, tuff_detach(x), times(x, 1), RESHAPE(x, 1),
                         tuff_cast(x, TUFF_F32)};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
    FAILS(tuff_grad(y, &others[i], 1, &gradient), TUFF_ERROR_DERIVATIVE, "variable");
  }
  EXPECT(reverse(y, tuff_retain(x)), 12);
}

OPERAND_CASE(variables_are_never_merged) {
  tuff_array value = operand(TUFF_F32, 3), a = tuff_variable(value), b = tuff_variable(value);
  tuff_array y = tuff_mul(a, times(b, 2));
  EXPECT(reverse(y, a), 6);
  EXPECT(forward(tuff_sub(a, b), b), -1);
}

CASE(unrelated_variable_gets_zeros) {
  tuff_array x = tuff_variable(F32(1)), other = tuff_variable(RESHAPE(F64(1, 2), 2, 1));
  tuff_array zeros = reverse(cube(x), other);
  EXPECT_SHAPE(zeros, 2, 1);
  CHECK(describe(zeros).dtype == TUFF_F64);
  EXPECT(zeros, 0, 0);
  EXPECT(forward(cube(x), other), 0);
}

CASE(detach_makes_a_constant) {
  tuff_array x = tuff_variable(F32(3)), y = tuff_mul(x, tuff_detach(cube(x)));
  EXPECT(reverse(y, x), 27);
  EXPECT(forward(y, x), 27);
  EXPECT(reverse(reverse(y, x), x), 0);
}

CASE(evaluating_and_releasing_change_nothing) {
  tuff_array x = tuff_variable(F32(1, 2));
  tuff_scope scope = tuff_scope_begin();
  tuff_array inner = cube(x);
  OK(tuff_eval(&inner, 1));
  tuff_array y = tuff_mul(inner, inner);
  EXPECT(y, 1, 64);
  OK(tuff_scope_end(scope, &y, 1));
  collect();
  tuff_array slope = reverse(y, x);
  EXPECT(slope, 6, 192);
  EXPECT(forward(y, x), 6, 192);
  OK(tuff_release(y));
  EXPECT(reverse(slope, x), 30, 480);
}

CASE(copy_of_a_variable_keeps_its_history) {
  tuff_array x = tuff_variable(F32(2)), copy = tuff_retain(x), y = cube(x);
  OK(tuff_eval(&y, 1));
  OK(tuff_release(x));
  collect();
  EXPECT(reverse(y, copy), 12);
}

CASE(descent_is_differentiated_through_its_steps) {
  // Each step multiplies x by 1 - 2 rate.
  tuff_array rate = tuff_variable(F64(0.25)), x = tuff_variable(F64(1));
  for (int step = 0; step < 10; step++) {
    tuff_array next = tuff_variable(tuff_sub(x, tuff_mul(rate, reverse(tuff_mul(x, x), x))));
    OK(tuff_eval(&next, 1));
    OK(tuff_release(x));
    x = next;
  }
  EXPECT(reverse(x, rate), -20 * pow(0.5, 9));
}

CASE(ties_go_to_the_first) {
  tuff_array a = tuff_variable(F32(1)), b = tuff_variable(F32(1)), zero = tuff_variable(F32(0));
  for (int mode = 0; mode < 2; mode++) {
    EXPECT(MODES[mode](tuff_minimum(a, b), a), 1);
    EXPECT(MODES[mode](tuff_maximum(a, b), b), 0);
    EXPECT(MODES[mode](tuff_abs(zero), zero), 1);
  }
}

static bool has_derivative(tuff_array x, const tuff_array *except, uint64_t count) {
  uint32_t has = 2;
  OK(tuff_has_derivative(&x, 1, except, count, &has));
  CHECK(has <= 1);
  return has;
}

CASE(an_array_tells_whether_it_has_a_derivative) {
  tuff_array a = tuff_variable(F32(2)), b = tuff_variable(F32(3)), product = tuff_mul(a, b);
  CHECK(has_derivative(product, NULL, 0) && has_derivative(product, &a, 1));
  CHECK(!has_derivative(product, ARRAYS(a, b)));
  CHECK(!has_derivative(tuff_detach(product), NULL, 0) && !has_derivative(F32(1), NULL, 0));
  OK(tuff_release(b));
  CHECK(!has_derivative(product, &a, 1));
  FAILS(tuff_has_derivative(&a, 1, NULL, 0, NULL), TUFF_ERROR_INVALID_ARGUMENT, "");
}

CASE(a_noted_conversion_fails_the_derivative_that_would_miss_it) {
  tuff_array x = tuff_variable(F64(2)), other = tuff_variable(F64(5)), y = cube(x), gradient;
  FAILS(tuff_note_conversion(y, &x, 1, 1), TUFF_ERROR_DERIVATIVE, "");
  OK(tuff_note_conversion(y, &other, 1, 1));
  tuff_array later = tuff_mul(times(x, value_of(y)), other);
  EXPECT(reverse(later, other), 16);
  FAILS(tuff_grad(later, &x, 1, &gradient), TUFF_ERROR_DERIVATIVE, "plain numbers");
  EXPECT(reverse(cube(x), x), 12);
}

CASE(a_loss_and_a_gradient_can_be_converted_at_any_time) {
  tuff_array x = tuff_variable(F64(2)), gradient;
  for (int k = 1; k <= 3; k++) {
    tuff_array loss = times(cube(x), k);
    OK(tuff_note_conversion(loss, NULL, 0, 1));
    OK(tuff_grad(loss, &x, 1, &gradient));
    OK(tuff_note_conversion(gradient, NULL, 0, 1));
    OK(tuff_note_conversion(loss, NULL, 0, 1));
    EXPECT(gradient, 12 * k);
  }
}

// Summed in f16, each cell would stall at 2048.
CASE(the_gradient_of_a_half_gather_counts_every_lookup) {
  tuff_array table = tuff_variable(tuff_full(context, TUFF_F16, 1, 2));
  tuff_array lookups = tuff_arange(context, TUFF_U32, 20000);
  tuff_array cells = tuff_rem(lookups, tuff_scalar_like(lookups, 2));
  tuff_array gradient = reverse(tuff_cast(tuff_gather(table, cells), TUFF_F32), table);
  CHECK(describe(gradient).dtype == TUFF_F16);
  EXPECT(gradient, 10000, 10000);
}
