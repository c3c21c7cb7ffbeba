// Linear algebra on the last two axes of arrays. The other axes are a batch, and broadcast.
// A matrix that fails gives NaN. docs/linear-algebra.md has the rules.

#ifndef TUFF_LINALG_HPP
#define TUFF_LINALG_HPP

#include <optional>

#include "reduction.hpp"
#include "tree.hpp"

namespace tuff {

/// Which triangle of a matrix is read.
enum class Triangle : bool { lower, upper };
/// Whether a triangle's diagonal is read, or counts as ones.
enum class Diagonal : bool { stored, unit };
/// Whether the orthogonal factors have only the columns that are needed, or are square.
enum class Factors : bool { thin, full };

enum class Norm : tuff_norm {
  frobenius = TUFF_NORM_FROBENIUS,
  nuclear = TUFF_NORM_NUCLEAR,
  max_singular = TUFF_NORM_MAX_SINGULAR,
  min_singular = TUFF_NORM_MIN_SINGULAR,
  max_column = TUFF_NORM_MAX_COLUMN,
  min_column = TUFF_NORM_MIN_COLUMN,
  max_row = TUFF_NORM_MAX_ROW,
  min_row = TUFF_NORM_MIN_ROW,
};

template <class T>
struct SignAndLog {
  Array<T> sign, log;
};
template <class T>
struct Qr {
  Array<T> q, r;
};
/// The values rise, and the vectors are columns.
template <class T>
struct Eigensystem {
  Array<T> values, vectors;
};
/// The matrix is `u diag(s) vt`, and the values `s` fall.
template <class T>
struct Svd {
  Array<T> u, s, vt;
};

namespace detail {

template <class T, class F, class... Options>
std::vector<Array<T>> factors(std::uint64_t count, F function, const Array<T>& a,
                              Options... options) {
  const Handle own = a.handle_in(or_recent(a.context_handle()));
  const auto call = [&](tuff_array* out) { return function(own.get(), options..., out); };
  std::vector<Array<T>> found;
  for (auto& factor : receive(count, call)) found.emplace_back(std::move(factor));
  return found;
}

/// Calls a function whose last parameter points to a relative tolerance, or is null.
template <class Result, class T, class F, class... A>
Result with_tolerance(F function, const std::optional<Array<T>>& rtol, const A&... operands) {
  const Handle given = rtol ? rtol->handle_in(or_recent(context_among(operands...))) : Handle();
  const tuff_array tolerance = given.get();
  return record<Result>(with(function, rtol ? &tolerance : nullptr), operands...);
}

template <class T>
using Tolerance = Exactly<std::optional<Array<T>>>;

}  // namespace detail

/// The x with `a x = b`, where `b` is one vector or has matrices.
template <class T>
Array<T> solve(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_solve, a, b);
}

template <class T>
Array<T> solve_triangular(const Array<T>& a, const Array<T>& b, Triangle triangle,
                          Diagonal diagonal = Diagonal::stored) {
  const bool is_upper = triangle == Triangle::upper, is_unit = diagonal == Diagonal::unit;
  return detail::record<Array<T>>(detail::with(tuff_solve_triangular, is_upper, is_unit), a, b);
}

/// The factor in the same triangle as it reads.
template <class T>
Array<T> cholesky(const Array<T>& a, Triangle triangle = Triangle::lower) {
  return detail::record<Array<T>>(detail::with(tuff_cholesky, triangle == Triangle::upper), a);
}

template <class T>
Array<T> cholesky_solve(const Array<T>& factor, const Array<T>& b,
                        Triangle triangle = Triangle::lower) {
  const bool is_upper = triangle == Triangle::upper;
  return detail::record<Array<T>>(detail::with(tuff_cholesky_solve, is_upper), factor, b);
}

template <class T>
Array<T> inverse(const Array<T>& a) {
  return detail::record<Array<T>>(tuff_inv, a);
}

template <class T>
Array<T> determinant(const Array<T>& a) {
  return detail::record<Array<T>>(tuff_det, a);
}

/// The determinant's sign, and the logarithm of its size.
template <class T>
SignAndLog<T> slogdet(const Array<T>& a) {
  const auto found = detail::factors(2, tuff_slogdet, a);
  return {found[0], found[1]};
}

template <class T>
Qr<T> qr(const Array<T>& a, Factors factors = Factors::thin) {
  const auto found = detail::factors(2, tuff_qr, a, factors == Factors::full);
  return {found[0], found[1]};
}

/// Of symmetric matrices.
template <class T>
Eigensystem<T> eigh(const Array<T>& a, Triangle triangle = Triangle::lower) {
  const auto found = detail::factors(2, tuff_eigh, a, triangle == Triangle::upper);
  return {found[0], found[1]};
}

template <class T>
Array<T> eigvalsh(const Array<T>& a, Triangle triangle = Triangle::lower) {
  return detail::record<Array<T>>(detail::with(tuff_eigvalsh, triangle == Triangle::upper), a);
}

template <class T>
Svd<T> svd(const Array<T>& a, Factors factors = Factors::thin) {
  const auto found = detail::factors(3, tuff_svd, a, factors == Factors::full);
  return {found[0], found[1], found[2]};
}

template <class T>
Array<T> svdvals(const Array<T>& a) {
  return detail::record<Array<T>>(tuff_svdvals, a);
}

/// Singular values up to `rtol` times the greatest count as 0. The default is that of
/// `tuff_pinv`.
template <class T>
Array<T> pinv(const Array<T>& a, const detail::Tolerance<T>& rtol = {}) {
  return detail::with_tolerance<Array<T>>(tuff_pinv, rtol, a);
}

/// The shortest x that minimises the length of `a x - b`.
template <class T>
Array<T> lstsq(const Array<T>& a, const Array<T>& b, const detail::Tolerance<T>& rtol = {}) {
  return detail::with_tolerance<Array<T>>(tuff_lstsq, rtol, a, b);
}

template <class T>
Int64 matrix_rank(const Array<T>& a, const detail::Tolerance<T>& rtol = {}) {
  return detail::with_tolerance<Int64>(tuff_matrix_rank, rtol, a);
}

template <class T>
Array<T> matrix_power(const Array<T>& a, std::int64_t exponent) {
  return detail::record<Array<T>>(detail::with(tuff_matrix_power, exponent), a);
}

template <class T>
Array<T> matrix_norm(const Array<T>& a, Norm norm = Norm::frobenius) {
  return detail::record<Array<T>>(detail::with(tuff_matrix_norm, static_cast<tuff_norm>(norm)), a);
}

/// The norm of order `p` along the axes, or of all the elements.
template <class T>
Array<T> vector_norm(const Array<T>& x, double p, const Axes& axes, KeepAxes keep = KeepAxes::no) {
  return detail::record<Array<T>>(
      detail::with(tuff_vector_norm, p, axes.data(), axes.size(), keep == KeepAxes::yes), x);
}
template <class T>
Array<T> vector_norm(const Array<T>& x, double p = 2) {
  return vector_norm(x, p, detail::every_axis(x));
}

}  // namespace tuff

#endif
