// Arrays in the shape of others, and the same elements in other shapes.

#ifndef TUFF_SHAPE_HPP
#define TUFF_SHAPE_HPP

#include "array.hpp"

namespace tuff {

/// Copies of `value`, with the context, type and shape of `like`.
template <class T>
Array<T> full_like(const Array<T>& like, double value) {
  return {detail::record_or_fold([&](tuff_array x) { return tuff_full_like(x, value); }, like), {}};
}
template <class T>
Array<T> zeros_like(const Array<T>& like) {
  return full_like(like, 0);
}
template <class T>
Array<T> ones_like(const Array<T>& like) {
  return full_like(like, 1);
}

/// `value` with rank 0, and the context and type of `like`.
template <class T>
Array<T> scalar_like(const Array<T>& like, double value) {
  return detail::record<Array<T>>([&](tuff_array x) { return tuff_scalar_like(x, value); }, like);
}

namespace detail {

/// Calls a function of the C ABI that takes an array, a list and the list's length.
template <class T, class F, class List>
Array<T> record_with_list(F function, const Array<T>& x, const List& list) {
  return record<Array<T>>([&](tuff_array a) { return function(a, list.data(), list.size()); }, x);
}

}  // namespace detail

/// The same elements, row-major, in another shape.
template <class T>
Array<T> reshape(const Array<T>& x, const Shape& shape) {
  return detail::record_with_list(tuff_reshape, x, shape);
}

/// `x`, repeated along the axes that it lacks or has a length of 1 in.
template <class T>
Array<T> broadcast_to(const Array<T>& x, const Shape& shape) {
  return detail::record_with_list(tuff_broadcast_to, x, shape);
}

/// Axis i of the result is axis `axes[i]` of `x`.
template <class T>
Array<T> transpose(const Array<T>& x, const Axes& axes) {
  return detail::record_with_list(tuff_transpose, x, axes);
}

/// `x` with its axes reversed.
template <class T>
Array<T> transpose(const Array<T>& x) {
  Axes axes;
  for (std::size_t axis = x.rank(); axis-- > 0;) axes.push_back(static_cast<std::int64_t>(axis));
  return transpose(x, axes);
}

/// `count` elements along `axis`, from `start` and `step` apart. The step may be negative.
template <class T>
Array<T> slice(const Array<T>& x, std::int64_t axis, std::uint64_t start, std::uint64_t count,
               std::int64_t step = 1) {
  return detail::record<Array<T>>(
      [&](tuff_array a) { return tuff_slice(a, axis, start, count, step); }, x);
}

}  // namespace tuff

#endif
