// Composed reductions, prefix sums, sorting and searching.

#include "check.h"

#define REDUCE(x, how, ...) tuff_reduce(x, TUFF_REDUCE_##how, LIST(int64_t, __VA_ARGS__), 0)

CASE(means_and_logic) {
  tuff_array x = RESHAPE(F32(1, 2, 3, 5, 7, 12), 2, 3);
  EXPECT(REDUCE(x, MEAN, 1), 2, 8);
  EXPECT_SHAPE(tuff_reduce(x, TUFF_REDUCE_MEAN, LIST(int64_t, 0), 1), 1, 3);
  EXPECT(REDUCE(tuff_full(context, TUFF_F16, 60000, 1 << 17), MEAN, 0), 60000);
  EXPECT(REDUCE(tuff_arange(context, TUFF_F32, 0), MEAN, 0), NAN);
  tuff_array big = tuff_gt(x, F32(1, 9, 2)), none = tuff_full(context, TUFF_BOOL, 0, 0);
  EXPECT(REDUCE(big, ANY, 0), 1, 0, 1);
  EXPECT(REDUCE(big, ALL, 0), 0, 0, 1);
  EXPECT(REDUCE(none, ANY, 0), 0);
  EXPECT(REDUCE(none, ALL, 0), 1);
  REFUSED(REDUCE(I32(1, 2), MEAN, 0), TUFF_ERROR_TYPE, "floats");
  REFUSED(REDUCE(x, ANY, 0), TUFF_ERROR_TYPE, "bool");
}

OPERAND_CASE(the_first_extreme_or_nan_is_found) {
  tuff_array x = RESHAPE(OPERANDS(TUFF_F32, 2, 5, 5, 1, 7, NAN, -1, NAN), 2, 4);
  EXPECT(REDUCE(x, ARGMAX, 1), 1, 1);
  EXPECT(REDUCE(x, ARGMIN, 1), 3, 1);
  EXPECT(REDUCE(x, ARGMIN, 0), 0, 1, 1, 1);
  EXPECT(REDUCE(x, ARGMAX, 0, 1), 5);
  EXPECT(REDUCE(RESHAPE(I32(0, 9, 1, 2, 3, 8, 7, 4), 2, 2, 2), ARGMAX, 0, 2), 1, 2);
  EXPECT(REDUCE(BOOLS(0, 0, 1, 1), ARGMAX, 0), 2);
  REFUSED(REDUCE(tuff_full(context, TUFF_BOOL, 0, 0), ARGMAX, 0), TUFF_ERROR_SHAPE, "nothing");
}

CASE(an_extreme_is_found_though_fast_math_rounds_two_kernels_differently) {
  enum { ROWS = 500 };
  tuff_context_options options = {.size = sizeof options, .fast_math = 1};
  CHECK((context = tuff_context_create_with(device, &options)));
  tuff_array u[3];
  OK(tuff_random_uniform(U32(1), tuff_arange(context, TUFF_U32, 2 * ROWS), U32(0), TUFF_F32, u, 3));
  OK(tuff_eval(u, 3));
  // Only the first kernel stores the product, so only the second may contract it.
  tuff_array product = tuff_mul(u[0], u[1]);
  tuff_array sum = tuff_add(tuff_add(product, tuff_mul(u[2], u[2])), tuff_sin(u[1]));
  tuff_array x = RESHAPE(sum, ROWS, 2), places = REDUCE(x, ARGMAX, 1);
  OK(tuff_eval(ARRAYS(places, product)));
  double *values = values_of(x), *found = values_of(places);
  for (int i = 0; i < ROWS; i++) CHECK(found[i] == (values[2 * i + 1] > values[2 * i]));
}

CASE(zero_times_infinity_is_zero_under_fast_math) {
  tuff_context_options options = {.size = sizeof options, .fast_math = 1};
  CHECK((context = tuff_context_create_with(device, &options)));
  tuff_array x = tuff_variable(F32(-9, 0, 4));
  tuff_array y = tuff_select(tuff_gt(x, F32(0)), tuff_sqrt(x), times(x, 3));
  for (int mode = 0; mode < 2; mode++) {
    tuff_array slope = MODES[mode](y, x);
    EXPECT_NEAR(slope, 1e-6, 3, 3, 0.25);
    EXPECT_NEAR(MODES[mode](slope, x), 1e-6, 0, 0, -1.0 / 32);
  }
}

CASE(a_norm_neither_overflows_nor_underflows) {
  tuff_array rows = F32(3, -4, 0x3p120f, 0x4p120f, 0x3p-120f, 0x4p-120f, 0, 0);
  tuff_array x = tuff_variable(RESHAPE(rows, 4, 2)), norm = REDUCE(x, NORM, -1);
  EXPECT_NEAR(norm, 1e-6, 5, 0x5p120, 0x5p-120, 0);
  EXPECT_NEAR(reverse(norm, x), 1e-6, 0.6, -0.8, 0.6, 0.8, 0.6, 0.8, 0, 0);
  tuff_array doubles = RESHAPE(F64(3e300, 4e300, 3e-300, 4e-300), 2, 2);
  EXPECT_NEAR(REDUCE(doubles, NORM, 1), 1e-15, 5e300, 5e-300);
  EXPECT(REDUCE(RESHAPE(F32(1, INFINITY, 1, NAN), 2, 2), NORM, 1), INFINITY, NAN);
  EXPECT(REDUCE(tuff_arange(context, TUFF_F32, 0), NORM, 0), 0);
}

CASE(logsumexp_is_stable_and_has_softmax_for_its_gradient) {
  tuff_array x = tuff_variable(F64(1000, 1000 + log(3), -INFINITY)), y = REDUCE(x, LOGSUMEXP, 0);
  EXPECT_NEAR(y, 1e-15, 1000 + log(4));
  tuff_array softmax = reverse(y, x);
  EXPECT_NEAR(softmax, 1e-12, 0.25, 0.75, 0);
  EXPECT_NEAR(reverse(tuff_slice(softmax, 0, 0, 1, 1), x), 1e-12, 3.0 / 16, -3.0 / 16, 0);
  tuff_array edges = RESHAPE(F32(-INFINITY, -INFINITY, INFINITY, 0, NAN, 0), 3, 2);
  EXPECT(REDUCE(edges, LOGSUMEXP, 1), -INFINITY, INFINITY, NAN);
  EXPECT(REDUCE(tuff_arange(context, TUFF_F32, 0), LOGSUMEXP, 0), -INFINITY);
}

// A GPU's work group takes 3,840 steps of a long row, or many short rows.
CASE(prefix_sums_of_long_and_of_many_rows) {
  const uint64_t shapes[][2] = {{1, 3840}, {3, 7681}, {600, 40}};
  for (int k = 0; k < 6; k++) {
    const uint64_t rows = shapes[k / 2][0], length = shapes[k / 2][1], backward = k % 2;
    tuff_array lanes = tuff_arange(context, TUFF_F32, rows * length);
    tuff_array x = RESHAPE(tuff_rem(lanes, tuff_scalar_like(lanes, 7)), rows, length);
    double *sums = values_of(tuff_prefix_sum(x, 1, 0, (uint32_t)backward)), total = 0;
    for (uint64_t step = 0; step < rows * length; step++) {
      const uint64_t at = backward ? rows * length - 1 - step : step;
      total = (step % length ? total : 0) + (double)(at % 7);
      CHECK(sums[at] == total);
    }
  }
}

// On Vulkan it is spread over more copies than a work group has members.
CASE(a_crowded_scatter_changes_only_the_cells_that_it_names) {
  tuff_array lanes = tuff_arange(context, TUFF_U32, 3 << 18), target = F32(1, 2, 3, -0.0f);
  tuff_array index = tuff_rem(lanes, tuff_scalar_like(lanes, 3)), x = tuff_cast(index, TUFF_F32);
  tuff_array sums = tuff_scatter_add(target, index, x);
  EXPECT(sums, 1, 2 + (1 << 18), 3 + (2 << 18), -0.0);
  EXPECT(tuff_div(F32(0, 0, 0, 1), sums), 0, 0, 0, -INFINITY);
  EXPECT(target, 1, 2, 3, -0.0);
}

CASE(prefix_sums_of_each_kind) {
  tuff_array x = tuff_variable(RESHAPE(F32(1, 2, 3, 4, 5, 6), 2, 3));
  EXPECT(tuff_prefix_sum(x, 0, 0, 0), 1, 2, 3, 5, 7, 9);
  EXPECT(tuff_prefix_sum(x, -1, 0, 1), 6, 5, 3, 15, 11, 6);
  EXPECT(tuff_prefix_sum(x, 1, 1, 0), 0, 1, 3, 0, 4, 9);
  EXPECT(tuff_prefix_sum(x, 1, 1, 1), 5, 3, 0, 11, 6, 0);
  EXPECT(reverse(tuff_prefix_sum(x, 1, 1, 0), x), 2, 1, 0, 2, 1, 0);
  EXPECT(tuff_prefix_sum(F32(1, INFINITY), 0, 1, 0), 0, 1);
  EXPECT(tuff_prefix_sum(I32(7), 0, 1, 1), 0);
}

CASE(compress_lists_the_true_elements) {
  EXPECT(tuff_compress(RESHAPE(BOOLS(0, 1, 1, 0, 0, 1), 2, 3)), 1, 2, 5);
  EXPECT(tuff_compress(tuff_scalar(context, TUFF_BOOL, 1)), 0);
  EXPECT_SHAPE(tuff_compress(BOOLS(0, 0)), 0);
  EXPECT_SHAPE(tuff_compress(tuff_full(context, TUFF_BOOL, 1, 0)), 0);
  tuff_array rest = tuff_rem(tuff_arange(context, TUFF_U32, 100000), U32(7));
  tuff_array multiples = tuff_compress(tuff_eq(rest, U32(0)));
  check_values(HERE, multiples, 0, values_of(tuff_range(context, TUFF_U32, 0, 7, 14286)), 14286);
}

CASE(sorting_is_stable_both_ways) {
  tuff_array x = tuff_variable(F32(2, NAN, -1, 2, INFINITY));
  EXPECT(tuff_sort(x, 0, 0), -1, 2, 2, INFINITY, NAN);
  EXPECT(tuff_argsort(x, 0, 0), 2, 0, 3, 4, 1);
  EXPECT(tuff_argsort(x, 0, 1), 1, 4, 0, 3, 2);
  EXPECT(reverse(tuff_mul(tuff_sort(x, 0, 0), F32(1, 2, 3, 4, 5)), x), 2, 5, 1, 3, 4);
  tuff_array cube = RESHAPE(I32(5, 0, 3, 4, 1, 2, -1, 9, 8, 7, 6, 8), 2, 3, 2);
  EXPECT(tuff_sort(cube, 0, 0), -1, 0, 3, 4, 1, 2, 5, 9, 8, 7, 6, 8);
  EXPECT(tuff_sort(cube, 1, 1), 5, 4, 3, 2, 1, 0, 8, 9, 6, 8, -1, 7);
  EXPECT(tuff_sort(RESHAPE(F32(3, 1), 2, 1), 1, 1), 3, 1);
  EXPECT_SHAPE(tuff_sort(RESHAPE(tuff_arange(context, TUFF_F32, 0), 0, 3), 0, 1), 0, 3);
}

static bool is_below(double a, double b) { return a < b || (isnan(b) && !isnan(a)); }

CASE(a_search_counts_the_elements_below) {
  double sorted[] = {0, 0, 1, 2, 2, 2, 3, 5, 5, 8, INFINITY, NAN, NAN}, values[13], counts[13];
  for (int i = 0; i < 13; i++) values[i] = i < 11 ? i - 1 : sorted[i - 1];
  for (int n = 0; n <= 13; n++) {
    for (int right = 0; right < 2; right++) {
      for (int i = 0; i < 13; i++) {
        counts[i] = 0;
        for (int j = 0; j < n; j++)
          counts[i] += right ? !is_below(values[i], sorted[j]) : is_below(sorted[j], values[i]);
      }
      tuff_array table = tuff_from_host(context, TUFF_F64, sorted, n);
      tuff_array sought = tuff_from_host(context, TUFF_F64, values, 13);
      check_values(HERE, tuff_searchsorted(table, sought, right), 0, counts, 13);
    }
  }
}

CASE(a_body_may_search_but_not_sort_or_reduce) {
  tuff_array table = F32(1, 2, 4), lanes = F32(3, 9), inside, last;
  tuff_body body = tuff_loop_begin(ARRAYS(U32(0)), &inside);
  REFUSED(tuff_sort(table, 0, 0), TUFF_ERROR_STATE, "body");
  REFUSED(REDUCE(table, NORM, 0), TUFF_ERROR_STATE, "body");
  REFUSED(tuff_stack(ARRAYS(inside, inside), 0), TUFF_ERROR_STATE, "body");
  tuff_array below = tuff_searchsorted(table, lanes, 0);
  OK(tuff_loop_end(body, tuff_lt(inside, below), ARRAYS(plus(inside, 1)), &last));
  EXPECT(last, 2, 3);
}
