// Fixed points, roots, conjugate gradients and minima, with their derivatives.

#include "check.h"

static tuff_array first(tuff_array x) { return tuff_slice(x, 0, 0, 1, 1); }

// Sizes that are eliminated in scalars, eliminated in a loop, and solved by iteration.
static const uint64_t SIZES[] = {2, 10, 130};

// The cube root of `a` in every element. The mean couples the equations.
static tuff_array cube_root(tuff_array a, uint64_t size) {
  tuff_array x = tuff_full(context, TUFF_F64, 1, size);
  tuff_body body = tuff_root_begin(&x, 1, NULL, &x);
  tuff_array mean = times(tuff_sum(x), 1.0 / size);
  OK(tuff_root_end(body, ARRAYS(tuff_sub(tuff_mul(tuff_mul(x, x), mean), a)), &x, 1));
  CHECK(!is_alive(body));
  return x;
}

CASE(every_mix_of_modes_passes_through_a_root) {
  for (size_t i = 0; i < COUNT(SIZES); i++) {
    tuff_array a = tuff_variable(F64(8)), y = first(cube_root(a, SIZES[i]));
    EXPECT_NEAR(y, 1e-12, 2);
    for (int modes = 0; modes < 4; modes++) {
      EXPECT_NEAR(MODES[modes >> 1](MODES[modes & 1](y, a), a), 1e-10, -1 / 144.0);
    }
  }
}

CASE(each_element_has_its_own_fixed_point) {
  tuff_array rate = tuff_variable(F64(0.5, 0.75, 2)), x = F64(0, 0, 0);
  tuff_body body = tuff_fixed_point_begin(&x, 1, NULL, &x);
  OK(tuff_fixed_point_end(body, ARRAYS(plus(tuff_mul(rate, x), 1)), &x));
  EXPECT_NEAR(x, 1e-11, 2, 4, NAN);
  EXPECT_NEAR(forward(reverse(x, rate), rate), 1e-10, 16, 128, NAN);
}

CASE(conjugate_gradients_have_derivatives_for_the_operator_and_the_right_hand_side) {
  tuff_array d = tuff_variable(F32(1, 3)), b = tuff_variable(F32(4, 9)), x;
  for (int is_helped = 0; is_helped < 2; is_helped++) {
    tuff_body body = tuff_conjugate_gradients_begin(&b, is_helped ? &d : NULL, 1, NULL, &x);
    tuff_array image = tuff_add(tuff_mul(d, x), tuff_sum(x)), rough = tuff_div(x, d);
    OK(tuff_conjugate_gradients_end(body, &image, is_helped ? &rough : NULL, 1, &x));
    EXPECT_NEAR(x, 1e-5, 1, 2);
    EXPECT_NEAR(reverse(x, b), 1e-5, 3 / 7.0, 1 / 7.0);
    EXPECT_NEAR(reverse(x, d), 1e-5, -3 / 7.0, -2 / 7.0);
    EXPECT_NEAR(forward(x, d), 1e-5, -2 / 7.0, -3 / 7.0);
  }
}

CASE(a_given_root_keeps_its_value_and_is_checked_for_its_derivative) {
  tuff_array a = tuff_variable(F64(4, 4)), x = F64(2, 3);
  tuff_solve_options options = {.size = sizeof options, .is_solved = 1};
  REFUSED(tuff_fixed_point_begin(&x, 1, &options, &(tuff_array){0}), TUFF_ERROR_INVALID_ARGUMENT,
          "only tuff_root_begin");
  tuff_body body = tuff_root_begin(&x, 1, &options, &x);
  OK(tuff_root_end(body, ARRAYS(tuff_sub(tuff_mul(x, x), a)), &x, 1));
  EXPECT(x, 2, 3);
  EXPECT(reverse(x, a), 0.25, NAN);
}

CASE(a_solver_that_is_ended_wrongly_can_be_ended_again) {
  tuff_array x = F64(1, 2), out[2];
  tuff_body body = tuff_root_begin(&x, 1, NULL, &x);
  FAILS(tuff_fixed_point_end(body, &x, 1, out), TUFF_ERROR_STATE, "that of a root");
  FAILS(tuff_root_end(body, ARRAYS(tuff_sum(x)), out, 1), TUFF_ERROR_SHAPE, "as many equations");
  FAILS(tuff_root_end(body, &x, 1, out, 2), TUFF_ERROR_INVALID_ARGUMENT, "began with 1");
  OK(tuff_root_end(body, ARRAYS(plus(x, 3)), out, 1));
  EXPECT(out[0], -3, -3);
  OK(tuff_graph_reset(context, NULL, 0));
  CHECK(stats().live_nodes == 0);
}

// exp(x) - a x is least at log(a).
static tuff_status loss(void *a, const tuff_array *x, uint64_t count, tuff_array *out) {
  CHECK(count == 1);
  tuff_scope scope = tuff_scope_begin();
  *out = tuff_sub(tuff_exp(*x), tuff_mul(*(tuff_array *)a, *x));
  CHECK(!isnan(value_of(*out)));
  return tuff_scope_end(scope, out, 1);
}

CASE(only_a_minimum_has_derivatives) {
  tuff_array a = tuff_variable(F64(2)), start = F64(5), x, slope;
  OK(tuff_minimize(loss, &a, &start, 1, NULL, &x, NULL));
  EXPECT_NEAR(forward(reverse(x, a), a), 1e-10, -0.25);
  tuff_minimize_options options = {.size = sizeof options, .max_iterations = 2};
  OK(tuff_minimize(loss, &a, &start, 1, &options, &x, NULL));
  FAILS(tuff_grad(x, &a, 1, &slope), TUFF_ERROR_DERIVATIVE, "stopped short of a minimum");
}
