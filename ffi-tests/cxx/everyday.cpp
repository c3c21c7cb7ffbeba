// The everyday array functions: that each wrapper passes its arguments in the right places.

#include <limits>

#include "check.hpp"

using tuff::KeepAxes;

static Double matrix(const tuff::Context& context) {
  return context.array(Numbers{1, 2, 4, 8, 3, 6}, {2, 3});
}

CASE(arrays_are_padded_and_repeated) {
  const Double v = context.array({1.0, 2.0, 3.0});
  CHECK_IS(pad(v, 1, 2), 0, 1, 2, 3, 0, 0);
  CHECK_IS(pad(v, 2, 1, tuff::Padding::reflect), 3, 2, 1, 2, 3, 2);
  CHECK_IS(pad(matrix(context), {0, 1}, {0, 0}, 7), 7, 1, 2, 4, 7, 8, 3, 6);
  CHECK_THROWS(tuff::ShapeError, pad(v, {1, 1}, 1));
  CHECK_IS(tile(v, 2) - repeat(v, 2), 0, 1, 1, -1, -1, 0);
  CHECK_IS(repeat(v, context.array({2, 0, 1}), 3), 1, 1, 3);
  CHECK_IS(roll(flip(v), 1), 1, 3, 2);
  CHECK_IS(put_slice(matrix(context), context.zeros<double>({1, 2}), {1, 0}, {1, 2}), 1, 2, 4, 0, 3, 0);
  CHECK_IS(scatter_mul(v, context.array({2, 2, 0}), v), 3, 2, 6);
}

CASE(matrices_have_diagonals_and_products) {
  const Double a = matrix(context), v = context.array({1.0, 2.0}), z = context.array({0.0, 0.0, 1.0});
  CHECK_IS(tril(a) - triu(a, 2) + tuff::eye<double>(context, 2, 3, 1), 1, 1, -4, 8, 3, 1);
  CHECK_IS(diagonal_matrix(diagonal(a, 1)) + trace(a), 6, 4, 4, 10);
  CHECK_IS(einsum("ij,i,j->", a, v, z), 16);
  CHECK_IS(tensordot(a, v, 0, 0), 17, 8, 16);
  CHECK_IS(outer(v, z), 0, 0, 1, 0, 0, 2);
  CHECK_IS(kron(z, v), 0, 0, 0, 0, 1, 2);
  CHECK_IS(cross(a, z), 2, -1, 0, 3, -8, 0);
  const Double x = variable(a);
  CHECK_IS(grad(einsum("ij,ij", x, x), x), 2, 4, 8, 16, 6, 12);
}

CASE(statistics_are_taken) {
  const Double a = matrix(context), v = context.array({1.0, 7.0, 3.0, 5.0});
  const Double holed = context.array({1.0, std::numeric_limits<double>::quiet_NaN(), 3.0});
  CHECK_IS(variance(v) + deviation(holed, 0, KeepAxes::no, 0, tuff::NaNs::skip), 6);
  CHECK_IS(median(a, 1) + nanmean(holed), 4, 8);
  CHECK_IS(average(v, v) + quantile(v, 0.25), 7.75);
  CHECK_IS(quantile(v, 0.25, 0, KeepAxes::yes, tuff::Between::higher), 3);
  const Double lines = context.array(Numbers{0, 1, 2, 4, 2, 0}, {2, 3});
  CHECK_IS(covariance(lines), 1, -2, -2, 4);
  CHECK_NEAR(correlation(lines), 1e-15, 1, -1, -1, 1);
  CHECK_IS(bincount(context.array({2, 0, 2}), 4), 1, 0, 2, 0);
  CHECK_IS(histogram(v, bin_edges(reduce_min(v), 7, 2), v), 4, 12);
  CHECK_IS(running_prod(a) - running_max(a, 0), 0, 0, 4, 0, 21, 138);
  CHECK_NEAR(softmax(log(v)), 1e-15, 0.0625, 0.4375, 0.1875, 0.3125);
  CHECK_NEAR(exp(log_softmax(log(a), 0)), 1e-15, 1. / 9, 0.4, 0.4, 8. / 9, 0.6, 0.6);
  const auto found = unique(context.array({5, 2, 5}));
  CHECK_IS(found.values, 2, 5);
  CHECK_IS(found.first * 10 + found.counts, 11, 2);
  CHECK_IS(found.inverse, 1, 0, 1);
  CHECK_IS(isin(v, a), 1, 0, 1, 0);
}

CASE(samples_stand_for_functions) {
  const Double x = context.array({0.0, 1.0, 3.0}), y = x * x;
  CHECK_IS(diff(y), 1, 8);
  CHECK_IS(finite_difference(y, x, 0, 2), 0, 2, 6);
  CHECK_IS(trapezoid(y, x) + trapezoid(y), 16);
  CHECK_IS(interp(2, x, y) + polyval(x, 2), 10);
}

CASE(floats_have_their_special_cases) {
  const Float x = context.array({-0.f, 1.25f}), huge = 1 / x;
  CHECK_NEAR(sinc(x * 0.4), 1e-6, 1, 0.63661977);
  CHECK_NEAR(logaddexp(x, x) - x, 1e-6, 0.69314718, 0.69314718);
  CHECK_IS(signbit(x), 1, 0);
  CHECK_IS(nextafter(x + 1, 9) - (x + 1), 0x1p-23, 0x1p-22);
  CHECK_IS(nan_to_num(huge, 0, 1, -1) < 0, 1, 0);
  CHECK_IS(isclose(x, 1.5, 0.25), 0, 1);
  CHECK_NEAR(round_to(x, 1), 1e-7, 0, 1.2);
}
