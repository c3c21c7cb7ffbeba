// Arrays in the shape of others, and the same elements in other shapes.

#ifndef TUFF_SHAPE_HPP
#define TUFF_SHAPE_HPP

#include "tree.hpp"

namespace tuff {

namespace detail {

/// Calls `tuff_full_like` or `tuff_scalar_like`, whose double could round an integer of 64 bits.
template <class T, class F, class S>
AnyArray filled_like(F function, const Array<T>& like, S value) {
  if constexpr (std::is_integral_v<S> && std::is_integral_v<T> && sizeof(T) == 8) {
    return record_or_fold(tuff_add, filled_like(function, like, 0.0), Array<T>(value));
  } else {
    return record_or_fold(with(function, static_cast<double>(value)), like);
  }
}

}  // namespace detail

/// Copies of `value`, with the context, type and shape of `like`.
template <class T, class S, detail::If<std::is_arithmetic_v<S>> = 0>
Array<T> full_like(const Array<T>& like, S value) {
  return {detail::filled_like(tuff_full_like, like, value), {}};
}
template <class T>
Array<T> zeros_like(const Array<T>& like) {
  return full_like(like, 0.0);
}
template <class T>
Array<T> ones_like(const Array<T>& like) {
  return full_like(like, 1.0);
}

/// `value` with rank 0, and the context and type of `like`.
template <class T, class S, detail::If<std::is_arithmetic_v<S>> = 0>
Array<T> scalar_like(const Array<T>& like, S value) {
  return {detail::filled_like(tuff_scalar_like, like, value), {}};
}

/// The same elements, row-major, in another shape.
template <class T>
Array<T> reshape(const Array<T>& x, const Shape& shape) {
  return detail::record<Array<T>>(detail::with(tuff_reshape, shape.data(), shape.size()), x);
}

/// `x`, repeated along the axes that it lacks or has a length of 1 in.
template <class T>
Array<T> broadcast_to(const Array<T>& x, const Shape& shape) {
  return detail::record<Array<T>>(detail::with(tuff_broadcast_to, shape.data(), shape.size()), x);
}

/// Axis i of the result is axis `axes[i]` of `x`.
template <class T>
Array<T> transpose(const Array<T>& x, const Axes& axes) {
  return detail::record<Array<T>>(detail::with(tuff_transpose, axes.data(), axes.size()), x);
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
  return detail::record<Array<T>>(detail::with(tuff_slice, axis, start, count, step), x);
}

namespace detail {

template <class Parts, class F>
typename Parts::value_type join(F function, const Parts& parts, std::int64_t axis) {
  const Leaves found = leaves(parts);
  const Handles arrays(found, context_for(found));
  return typename Parts::value_type(Handle(function(arrays.data(), arrays.size(), axis)));
}

}  // namespace detail

/// The arrays of a container or a `Vec`, one after another along `axis`.
template <class Parts>
typename Parts::value_type concatenate(const Parts& parts, std::int64_t axis = 0) {
  return detail::join(tuff_concatenate, parts, axis);
}
template <class T>
Array<T> concatenate(std::initializer_list<Array<T>> parts, std::int64_t axis = 0) {
  return concatenate(std::vector(parts), axis);
}

/// The arrays of a container or a `Vec`, which have one shape, along a new axis.
template <class Parts>
typename Parts::value_type stack(const Parts& parts, std::int64_t axis = 0) {
  return detail::join(tuff_stack, parts, axis);
}
template <class T>
Array<T> stack(std::initializer_list<Array<T>> parts, std::int64_t axis = 0) {
  return stack(std::vector(parts), axis);
}

/// The slices of `x` along `axis`, without that axis: the reverse of `stack`.
template <class T>
std::vector<Array<T>> unstack(const Array<T>& x, std::int64_t axis = 0) {
  const Shape shape = x.shape();
  // The library reports an axis that is out of range.
  const auto index = static_cast<std::size_t>(axis) + (axis < 0 ? shape.size() : 0);
  const std::size_t count = index < shape.size() ? shape[index] : 0;
  std::vector<Array<T>> slices;
  const auto call = [&](tuff_array* out) { return tuff_unstack(x.handle(), axis, out, count); };
  for (auto& slice : detail::receive(count, call)) slices.emplace_back(std::move(slice));
  return slices;
}

}  // namespace tuff

#endif
