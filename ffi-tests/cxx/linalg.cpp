// Linear algebra on arrays, and on the small matrices of each lane.

#include <cmath>

#include "check.hpp"

namespace {

Double matrix(const tuff::Context& context, const Numbers& entries, std::uint64_t columns) {
  return reshape(context.array(entries), {entries.size() / columns, columns});
}

}  // namespace

CASE(systems_are_solved) {
  const Double a = variable(matrix(context, {4, 2, 2, 5}, 2)), b = context.array(Numbers{8, 12});
  const Double lower = cholesky(a);
  const auto [sign, log] = slogdet(-a);
  CHECK_NEAR(solve(a, b), 1e-14, 1, 2);
  CHECK_NEAR(lower, 1e-14, 2, 0, 1, 2);
  CHECK_NEAR(cholesky_solve(lower, b), 1e-14, 1, 2);
  CHECK_NEAR(solve_triangular(a, b, tuff::Triangle::upper, tuff::Diagonal::unit), 1e-14, -16, 12);
  CHECK_NEAR(inverse(a) * 16, 1e-14, 5, -2, -2, 4);
  CHECK_NEAR(grad(determinant(a), a), 1e-14, 5, -2, -2, 4);
  CHECK_NEAR(sign * log, 1e-14, std::log(16));
  CHECK_IS(matrix_power(a, 2), 20, 18, 18, 29);
  CHECK_THROWS(tuff::ShapeError, inverse(b));
}

CASE(matrices_are_decomposed) {
  const Double tall = matrix(context, {3, 0, 4, 0, 0, 0, 0, 0, 0, 2}, 2);
  const Double symmetric = matrix(context, {2, 1, 1, 2}, 2);
  const auto [u, s, vt] = svd(tall);
  CHECK_NEAR(matmul(u * s, vt) - tall, 1e-14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  CHECK_NEAR(svdvals(tall), 1e-14, 5, 2);
  CHECK_NEAR(abs(qr(tall).r), 1e-14, 5, 0, 0, 2);
  CHECK(qr(tall, tuff::Factors::full).q.size() == 25);
  CHECK_NEAR(eigh(symmetric).values + eigvalsh(symmetric), 1e-14, 2, 6);
  CHECK_NEAR(lstsq(tall, context.array(Numbers{3, 4, 7, 7, 6})), 1e-14, 1, 3);
  CHECK_NEAR(matmul(pinv(tall, 0.5), tall), 1e-14, 1, 0, 0, 0);
  CHECK_IS(matrix_rank(tall), 2);
  CHECK_NEAR(matrix_norm(tall, tuff::Norm::nuclear) + vector_norm(tall, 1), 1e-14, 16);
}

CASE(each_lane_has_its_own_small_matrix) {
  const Double t = context.array(Numbers{0, 2});
  const tuff::Mat3<Double> m({t, 1, 0}, {1, 0, 0}, {0, 0, t + 1});
  CHECK_IS(determinant(m), -1, -3);
  CHECK_NEAR(inverse(m)[1][1], 1e-15, 0, -2);
  CHECK_NEAR(solve(m, tuff::Vec3<Double>(1, 2, 3)), 1e-15, 2, 2, 1, -3, 3, 1);
}
