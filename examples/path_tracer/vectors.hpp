// The path tracer's numbers: `float` on the host, and `Float` with a lane for each path.

#ifndef PATH_TRACER_VECTORS_HPP
#define PATH_TRACER_VECTORS_HPP

#include <tuff.hpp>

namespace tracer {

using tuff::Bool;
using tuff::UInt32;
using Float = tuff::Float32;
using Vector2 = tuff::Vec2<Float>;
using Vector = tuff::Vec3<Float>;
/// Linear red, green and blue.
using Colour = tuff::Vec3<Float>;

using HostVector = tuff::Vec3<float>;
using HostColour = tuff::Vec3<float>;

constexpr float pi = 3.14159265358979f, degree = pi / 180;

/// Each lane's row of a table with three columns, or 0 where its mask is false.
inline Vector row(const Float& table, const UInt32& index, const Bool& mask = true) {
  const auto column = [&](int number) { return gather(table, 3 * index + number, mask); };
  return {column(0), column(1), column(2)};
}

/// A table with a row of `Columns` numbers for each item.
template <int Columns, class Item>
Float tabulate(const tuff::Context& context, const std::vector<Item>& items,
               tuff::Vec<float, Columns> Item::* member) {
  std::vector<float> numbers;
  for (const Item& item : items) {
    for (int column = 0; column < Columns; ++column) numbers.push_back((item.*member)[column]);
  }
  return context.array(numbers, {items.size(), Columns});
}

}  // namespace tracer

#endif
