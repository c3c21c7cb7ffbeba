// Products of small vectors, small matrices, and transforms of space.

#ifndef TUFF_GEOMETRY_HPP
#define TUFF_GEOMETRY_HPP

#include "derivative.hpp"
#include "math.hpp"

namespace tuff {

template <class A, class B, int N>
auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
  auto total = a.x * b.x;
  for (int i = 1; i < N; ++i) total += a[i] * b[i];
  return total;
}

template <class A, class B>
auto cross(const Vec3<A>& a, const Vec3<B>& b) {
  return Vec3<decltype(a.x * b.x)>(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z,
                                   a.x * b.y - a.y * b.x);
}

namespace detail {

template <class T>
inline constexpr bool is_single = std::is_same_v<T, float> || std::is_same_v<T, Float32>;
template <class T>
inline constexpr bool is_double = std::is_same_v<T, double> || std::is_same_v<T, Float64>;

/// A power of two near the largest component, and its reciprocal. Scaling by that rounds nothing,
/// and keeps the squares from overflowing or vanishing.
template <class T, int N>
std::pair<T, T> scale_of(const Vec<T, N>& v) {
  using Real = std::conditional_t<is_single<T>, float, double>;
  using Word = std::conditional_t<is_single<T>, std::uint32_t, std::uint64_t>;
  // The lowest bit of the exponent, and all of its bits.
  constexpr Word unit = Word(1) << (is_single<T> ? 23 : 52), field = (~Word(0) >> 1) - (unit - 1);
  Like<T, Word> exponent = unit;
  for (int i = 0; i < N; ++i) {
    exponent = tuff::max(exponent, tuff::bit_cast<Word>(tuff::detach(v[i])) & field);
  }
  exponent = tuff::min(exponent, field - 2 * unit);
  return {tuff::bit_cast<Real>(exponent), tuff::bit_cast<Real>((field - unit) - exponent)};
}

}  // namespace detail

template <class T, int N>
T length(const Vec<T, N>& v) {
  if constexpr (detail::is_single<T> || detail::is_double<T>) {
    const auto [size, reciprocal] = detail::scale_of(v);
    const Vec<T, N> scaled = v * reciprocal;
    return sqrt(dot(scaled, scaled)) * size;
  } else if constexpr (std::is_same_v<T, Float16>) {
    return T(length(cast<float>(v)));
  } else {
    return sqrt(dot(v, v));
  }
}

template <class T, int N>
Vec<T, N> normalize(const Vec<T, N>& v) {
  if constexpr (detail::is_single<T> || detail::is_double<T>) {
    const Vec<T, N> scaled = v * detail::scale_of(v).second;
    return scaled * rsqrt(dot(scaled, scaled));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return Vec<T, N>(normalize(cast<float>(v)));
  } else {
    return v * rsqrt(dot(v, v));
  }
}

/// The direction in which `incoming` leaves a mirror with the unit normal `normal`.
template <class A, class B, int N>
auto reflect(const Vec<A, N>& incoming, const Vec<B, N>& normal) {
  return incoming - normal * (2 * dot(incoming, normal));
}

/// Whether any component of a comparison is true.
template <class Mask, int N>
Mask any(const Vec<Mask, N>& v) {
  Mask result = v.x;
  for (int i = 1; i < N; ++i) result = result || v[i];
  return result;
}

/// Whether every component of a comparison is true.
template <class Mask, int N>
Mask all(const Vec<Mask, N>& v) {
  Mask result = v.x;
  for (int i = 1; i < N; ++i) result = result && v[i];
  return result;
}

/// A square matrix of 2, 3 or 4 rows, which multiplies column vectors. `m[i][j]` is in row i.
template <class T, int N>
struct Mat {
  Vec<Vec<T, N>, N> rows;
  TUFF_FIELDS(rows)

  /// Zeros.
  Mat() = default;
  /// From rows: `Mat2<float>({1, 2}, {3, 4})`.
  Mat(const Vec<T, N>& a, const Vec<T, N>& b) : rows(a, b) {}
  Mat(const Vec<T, N>& a, const Vec<T, N>& b, const Vec<T, N>& c) : rows(a, b, c) {}
  Mat(const Vec<T, N>& a, const Vec<T, N>& b, const Vec<T, N>& c, const Vec<T, N>& d)
      : rows(a, b, c, d) {}
  template <class U, detail::If<std::is_convertible_v<U, T>> = 0>
  Mat(const Mat<U, N>& other) : rows(other.rows) {}

  /// The matrix whose entry in row i and column j is `entry(i, j)`.
  template <class F>
  static Mat of(F entry) {
    Mat result;
    for (int k = 0; k < N * N; ++k) result[k / N][k % N] = static_cast<T>(entry(k / N, k % N));
    return result;
  }
  static Mat identity() {
    return of([](int i, int j) { return i == j; });
  }

  const Vec<T, N>& operator[](int row) const { return rows[row]; }
  Vec<T, N>& operator[](int row) { return rows[row]; }
};

template <class T>
using Mat2 = Mat<T, 2>;
template <class T>
using Mat3 = Mat<T, 3>;
template <class T>
using Mat4 = Mat<T, 4>;

template <class T, int N>
Mat<T, N> transpose(const Mat<T, N>& m) {
  return Mat<T, N>::of([&](int i, int j) { return m[j][i]; });
}

template <class A, class B, int N>
auto operator*(const Mat<A, N>& m, const Vec<B, N>& v) {
  Vec<decltype(dot(m[0], v)), N> result;
  for (int i = 0; i < N; ++i) result[i] = dot(m[i], v);
  return result;
}

template <class A, class B, int N>
auto operator*(const Mat<A, N>& a, const Mat<B, N>& b) {
  const Mat<B, N> columns = transpose(b);
  return Mat<decltype(dot(a[0], b[0])), N>::of([&](int i, int j) { return dot(a[i], columns[j]); });
}

template <class T, class S, int N, detail::If<detail::is_scalar<S>> = 0>
auto operator*(const Mat<T, N>& m, const S& factor) {
  using Entry = typename decltype(m[0] * factor)::value_type;
  return Mat<Entry, N>::of([&](int i, int j) { return m[i][j] * factor; });
}

template <class S, class T, int N, detail::If<detail::is_scalar<S>> = 0>
auto operator*(const S& factor, const Mat<T, N>& m) {
  return m * factor;
}

template <class A, class B, int N>
auto operator+(const Mat<A, N>& a, const Mat<B, N>& b) {
  return Mat<decltype(a[0].x + b[0].x), N>::of([&](int i, int j) { return a[i][j] + b[i][j]; });
}

template <class A, class B, int N>
auto operator-(const Mat<A, N>& a, const Mat<B, N>& b) {
  return Mat<decltype(a[0].x - b[0].x), N>::of([&](int i, int j) { return a[i][j] - b[i][j]; });
}

template <class T, int N>
T determinant(const Mat<T, N>& m);

namespace detail {

/// The library works on arrays. Cofactors serve the host's numbers, and constants with no context.
template <class... Trees>
bool has_context(const Trees&... trees) {
  for (const AnyArray& entry : leaves(trees...)) {
    if (!entry.is_constant()) return true;
  }
  return false;
}

template <class T>
inline constexpr bool is_float_array =
    std::is_same_v<T, Float16> || std::is_same_v<T, Float32> || std::is_same_v<T, Float64>;

/// `b` is a vector or a matrix.
template <class T, int N, class Sides>
Sides solve_entries(const Mat<T, N>& m, const Sides& b) {
  const tuff_context context = context_for(leaves(m, b));
  const Handles matrix(leaves(m), context), sides(leaves(b), context);
  return rebuild(b, receive(sides.size(), [&](tuff_array* out) {
    return tuff_solve_entries(matrix.data(), matrix.size(), sides.data(), sides.size(), out);
  }));
}

template <class T, int N>
T cofactor(const Mat<T, N>& m, int row, int column) {
  const auto rest = [&](int i, int j) { return m[i + (i >= row)][j + (j >= column)]; };
  T value = rest(0, 0);
  if constexpr (N > 2) value = determinant(Mat<T, N - 1>::of(rest));
  return (row + column) % 2 == 0 ? value : -value;
}

}  // namespace detail

template <class T, int N>
T determinant(const Mat<T, N>& m) {
  if constexpr (is_array<T>) {
    if (detail::has_context(m)) {
      const detail::Leaves entries = detail::leaves(m);
      const detail::Handles all(entries, detail::context_for(entries));
      return T(Handle(tuff_det_entries(all.data(), all.size())));
    }
  }
  T total = m[0][0] * detail::cofactor(m, 0, 0);
  for (int j = 1; j < N; ++j) total += m[0][j] * detail::cofactor(m, 0, j);
  return total;
}

/// A singular matrix of arrays gives NaN. One of the host's numbers may give infinities.
template <class T, int N>
Mat<T, N> inverse(const Mat<T, N>& m) {
  if constexpr (detail::is_float_array<T>) {
    if (detail::has_context(m)) return detail::solve_entries(m, Mat<T, N>::identity());
  }
  const T divisor = determinant(m);
  return Mat<T, N>::of([&](int i, int j) { return detail::cofactor(m, j, i) / divisor; });
}

/// The x with `m * x == b`.
template <class T, int N>
Vec<T, N> solve(const Mat<T, N>& m, const detail::Exactly<Vec<T, N>>& b) {
  if constexpr (detail::is_float_array<T>) {
    if (detail::has_context(m, b)) return detail::solve_entries(m, b);
  }
  return inverse(m) * b;
}

template <class T>
Mat4<T> translation(const Vec3<T>& by) {
  return {{1, 0, 0, by.x}, {0, 1, 0, by.y}, {0, 0, 1, by.z}, {0, 0, 0, 1}};
}

template <class T>
Mat4<T> scaling(const Vec3<T>& by) {
  return {{by.x, 0, 0, 0}, {0, by.y, 0, 0}, {0, 0, by.z, 0}, {0, 0, 0, 1}};
}

/// Turns by `radians` about `axis`, anticlockwise when the axis points at the viewer.
template <class A, class S>
auto rotation(const Vec3<A>& axis, const S& radians) {
  using T = typename decltype(axis * radians)::value_type;
  const Vec3<T> unit = normalize(axis);
  const T angle = static_cast<T>(radians), c = cos(angle);
  const Vec3<T> s = unit * sin(angle), k = unit * (1 - c);
  return Mat4<T>({k.x * unit.x + c, k.x * unit.y - s.z, k.x * unit.z + s.y, 0},
                 {k.y * unit.x + s.z, k.y * unit.y + c, k.y * unit.z - s.x, 0},
                 {k.z * unit.x - s.y, k.z * unit.y + s.x, k.z * unit.z + c, 0}, {0, 0, 0, 1});
}

/// Camera to world, for a camera at `eye` that looks down its -z at `target`, with +y upward.
template <class T>
Mat4<T> look_at(const Vec3<T>& eye, const detail::Exactly<Vec3<T>>& target,
                const detail::Exactly<Vec3<T>>& up) {
  const Vec3<T> z = normalize(eye - target), x = normalize(cross(up, z)), y = cross(z, x);
  return {{x.x, y.x, z.x, eye.x}, {x.y, y.y, z.y, eye.y}, {x.z, y.z, z.z, eye.z}, {0, 0, 0, 1}};
}

/// Transforms a direction, which a translation leaves alone.
template <class A, class B>
auto transform_direction(const Mat4<A>& m, const Vec3<B>& v) {
  return Mat3<A>::of([&](int i, int j) { return m[i][j]; }) * v;
}

/// Transforms a point, and divides by its w.
template <class A, class B>
auto transform_point(const Mat4<A>& m, const Vec3<B>& p) {
  const auto moved = m * Vec4<B>(p.x, p.y, p.z, 1);
  return Vec3<decltype(moved.w)>(moved.x, moved.y, moved.z) / moved.w;
}

/// Transforms a surface's normal, and does not normalise it.
template <class A, class B>
auto transform_normal(const Mat4<A>& m, const Vec3<B>& normal) {
  return inverse(Mat3<A>::of([&](int i, int j) { return m[j][i]; })) * normal;
}

}  // namespace tuff

#endif
