// Encodings of points and directions, as the inputs of a neural field.
//
// Each takes an array whose last axis holds the coordinates, and gives one with the features there. Or
// it takes a `Vec` of arrays and gives a `std::vector` of them, which works in the body of a loop too.

#ifndef TUFF_ENCODING_HPP
#define TUFF_ENCODING_HPP

#include "shape.hpp"
#include "vec.hpp"

namespace tuff {
namespace detail {

/// `call(coordinates, count, out, features)` writes `features(count)` arrays. Constants become arrays
/// of `context`, if there is one.
template <class T, class Count, class F>
std::vector<Array<T>> encode(const std::vector<Array<T>>& point, Count features, F call,
                             tuff_context context = 0) {
  const Leaves found = leaves(point);
  const Handles coordinates(found, context ? context : context_for(found));
  // A count that is too large for the library need not be allocated to be refused.
  const std::uint64_t count = std::min<std::uint64_t>(features(point.size()), point.size() << 16);
  return receive_channels<Array<T>, 0>(count, [&](auto... results) {
    return call(coordinates.data(), coordinates.size(), results...);
  });
}
template <class T, int N, class Count, class F>
std::vector<Array<T>> encode(const Vec<Array<T>, N>& point, Count features, F call,
                             tuff_context context = 0) {
  std::vector<Array<T>> coordinates;
  for (int axis = 0; axis < N; ++axis) coordinates.push_back(point[axis]);
  return encode(coordinates, features, call, context);
}
template <class T, class Count, class F>
Array<T> encode(const Array<T>& points, Count features, F call,
                tuff_context context = 0) {
  return stack(encode(unstack(points, -1), features, call, context), -1);
}

}  // namespace detail

enum class Interpolation : tuff_interpolation {
  linear = TUFF_INTERPOLATION_LINEAR,
  smoothstep = TUFF_INTERPOLATION_SMOOTHSTEP,
};

/// A multiresolution hash grid over the unit cube. It holds no array; tuff.h describes its numbers.
struct HashGrid {
  std::uint32_t dimensions = 3, levels = 16, features = 2, table_size = 1 << 19;
  std::uint32_t coarsest = 16, finest = 512;
  Interpolation interpolation = Interpolation::linear;

  /// The shape of the table: a row of features for each vertex, level by level.
  Shape shape() const {
    const tuff_hash_grid grid = options();
    std::uint64_t rows = 0;
    check(tuff_hash_grid_rows(&grid, &rows));
    return {rows, features};
  }

  /// The features of each level in turn. The points are float for a table of halves.
  template <class T, class Points>
  auto operator()(const Array<T>& table, const Points& points) const {
    const tuff_hash_grid grid = options();
    const auto count = [&](std::uint64_t) { return std::uint64_t(levels) * features; };
    const auto call = [&](auto... lists) {
      return tuff_hash_grid_encode(&grid, table.handle(), lists...);
    };
    return detail::encode(points, count, call, table.context_handle());
  }

 private:
  tuff_hash_grid options() const {
    if (!(dimensions && levels && features && table_size && coarsest && finest)) {
      throw InvalidArgumentError("HashGrid: each number must be at least 1");
    }
    const auto code = static_cast<tuff_interpolation>(interpolation);
    return {sizeof(tuff_hash_grid), dimensions, levels, table_size, coarsest, finest, code};
  }
};

/// For each coordinate x, and for each k below `octaves`: sin(2^k pi x) and then cos(2^k pi x).
template <class Points>
auto frequency_encoding(const Points& points, std::uint64_t octaves) {
  const auto count = [&](std::uint64_t coordinates) { return 2 * octaves * coordinates; };
  return detail::encode(points, count, [&](auto coordinates, auto size, auto... results) {
    return tuff_frequency_encoding(coordinates, size, octaves, results...);
  });
}

/// The (degree + 1)^2 real, orthonormal spherical harmonics at unit vectors.
template <class Directions>
auto spherical_harmonics(const Directions& directions, std::uint64_t degree) {
  const auto count = [&](std::uint64_t) { return (degree + 1) * (degree + 1); };
  return detail::encode(directions, count, [&](auto coordinates, auto size, auto... results) {
    return tuff_spherical_harmonics(coordinates, size, degree, results...);
  });
}

}  // namespace tuff

#endif
