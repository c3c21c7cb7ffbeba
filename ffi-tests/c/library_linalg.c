// Linear algebra, on both sides of the size up to which a matrix is written out.

#include "check.h"

// The second differences of `n` points: 2 on the diagonal and -1 beside it.
static tuff_array second_differences(uint64_t n) {
  double *entries = calloc(n * n, sizeof *entries);
  for (uint64_t k = 0; k < n; k++) {
    entries[k * n + k] = 2;
    if (k > 0) entries[k * n + k - 1] = entries[(k - 1) * n + k] = -1;
  }
  tuff_array flat = tuff_from_host(context, TUFF_F64, entries, n * n);
  free(entries);
  return RESHAPE(flat, n, n);
}

static const uint64_t SIDES[] = {3, 40};

CASE(a_scaled_matrix_has_its_solutions_and_their_slopes) {
  for (size_t i = 0; i < COUNT(SIDES); i++) {
    const double n = (double)SIDES[i], total = n * (n + 1) * (n + 2) / 12;
    tuff_array t = tuff_variable(F64(1)), a = tuff_mul(t, second_differences(SIDES[i]));
    tuff_array ones = tuff_full(context, TUFF_F64, 1, SIDES[i]), logarithm[2];
    tuff_array by_lu = tuff_sum(tuff_solve(a, ones));
    tuff_array by_cholesky = tuff_sum(tuff_cholesky_solve(tuff_cholesky(a, 0), ones, 0));
    OK(tuff_slogdet(a, logarithm));
    tuff_array all[] = {by_lu, reverse(by_cholesky, t), forward(logarithm[1], t)};
    for (size_t k = 0; k < COUNT(all); k++) all[k] = RESHAPE(all[k], 1);
    EXPECT_NEAR(tuff_concatenate(all, COUNT(all), 0), 1e-11, total, -total, n);
  }
}

CASE(the_least_eigenvalue_is_the_least_singular_value) {
  for (size_t i = 0; i < COUNT(SIDES); i++) {
    tuff_array a = second_differences(SIDES[i]), eigen[2], singular[3];
    OK(tuff_eigh(a, 0, eigen));
    OK(tuff_svd(a, 0, singular));
    const double least = 2 - 2 * cos(acos(-1) / (double)(SIDES[i] + 1));
    EXPECT_NEAR(tuff_min(eigen[0]), 1e-11, least);
    EXPECT_NEAR(tuff_min(singular[1]), 1e-11, least);
  }
}

CASE(a_singular_matrix_spares_the_rest_of_its_batch) {
  tuff_array a = RESHAPE(F32(1, 2, 2, 4, 2, 0, 0, 4), 2, 2, 2);
  EXPECT(tuff_solve(a, F32(2, 2)), NAN, NAN, 1, 0.5);
  REFUSED(tuff_solve(a, F32(1, 2, 3)), TUFF_ERROR_SHAPE, "make no system");
  REFUSED(tuff_inv(RESHAPE(F32(1, 2), 1, 2)), TUFF_ERROR_SHAPE, "not square");
  REFUSED(tuff_det(RESHAPE(I32(1), 1, 1)), TUFF_ERROR_TYPE, "floats");
}
