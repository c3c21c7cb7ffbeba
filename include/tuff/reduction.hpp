// Reductions, of a whole array to rank 0 or along axes.

#ifndef TUFF_REDUCTION_HPP
#define TUFF_REDUCTION_HPP

#include "array.hpp"

namespace tuff {

/// Whether reduced axes go, or stay with a length of 1.
enum class KeepAxes : bool { no, yes };

namespace detail {

template <class T>
Array<T> reduce(const Array<T>& x, tuff_reduction reduction, const Axes& axes, KeepAxes keep) {
  const auto call = [&](tuff_array a) {
    return tuff_reduce(a, reduction, axes.data(), axes.size(), keep == KeepAxes::yes);
  };
  return record<Array<T>>(call, x);
}

inline Axes every_axis(const AnyArray& x) {
  Axes axes;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) axes.push_back(std::int64_t(axis));
  return axes;
}

}  // namespace detail

template <class T>
Array<T> sum(const Array<T>& x) {
  return detail::record<Array<T>>(tuff_sum, x);
}
template <class T>
Array<T> sum(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no) {
  return detail::reduce(x, TUFF_REDUCE_SUM, axes, keep);
}

template <class T>
Array<T> prod(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no) {
  return detail::reduce(x, TUFF_REDUCE_PROD, axes, keep);
}
template <class T>
Array<T> prod(const Array<T>& x) {
  return prod(x, detail::every_axis(x));
}

// Not `min` and `max`, since `min(x, 0)` is elementwise.
template <class T>
Array<T> reduce_min(const Array<T>& x) {
  return detail::record<Array<T>>(tuff_min, x);
}
template <class T>
Array<T> reduce_min(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no) {
  return detail::reduce(x, TUFF_REDUCE_MIN, axes, keep);
}

template <class T>
Array<T> reduce_max(const Array<T>& x) {
  return detail::record<Array<T>>(tuff_max, x);
}
template <class T>
Array<T> reduce_max(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no) {
  return detail::reduce(x, TUFF_REDUCE_MAX, axes, keep);
}

}  // namespace tuff

#endif
