// Reductions, of a whole array to rank 0 or along axes; running sums; and matrix products.

#ifndef TUFF_REDUCTION_HPP
#define TUFF_REDUCTION_HPP

#include "array.hpp"

namespace tuff {

/// Whether reduced axes go, or stay with a length of 1.
enum class KeepAxes : bool { no, yes };

namespace detail {

inline Axes every_axis(const AnyArray& x) {
  Axes axes;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) axes.push_back(std::int64_t(axis));
  return axes;
}

/// The type of a sum or a product of `T`. Integers of 8 and 16 bits would overflow at once.
template <class T>
using Total =
    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) < 4,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

/// `x` as the operand of a reduction that gives `Result`.
template <class Result, class T>
auto reduced_as(const Array<T>& x) {
  return std::conditional_t<std::is_same_v<Result, Array<Total<T>>>, Result, Array<T>>(x);
}

}  // namespace detail

#define TUFF_ALONG_AXES(name, function, reduction, Result)                                      \
  template <class T>                                                                            \
  Result name(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no) {              \
    return detail::record<Result>(                                                              \
        detail::with(function, reduction, axes.data(), axes.size(), keep == KeepAxes::yes),     \
        detail::reduced_as<Result>(x));                                                         \
  }

#define TUFF_REDUCTION_BY(name, function, reduction, Result) \
  TUFF_ALONG_AXES(name, function, reduction, Result)         \
  template <class T>                                         \
  Result name(const Array<T>& x) {                           \
    return name(x, detail::every_axis(x));                   \
  }

#define TUFF_REDUCTION(name, reduction, Result) \
  TUFF_REDUCTION_BY(name, tuff_reduce, reduction, Result)

// Defines a reduction that has its own C function for a whole array.
#define TUFF_PRIMITIVE_REDUCTION(name, reduction, function, Result) \
  TUFF_ALONG_AXES(name, tuff_reduce, reduction, Result)             \
  template <class T>                                                \
  Result name(const Array<T>& x) {                                  \
    return detail::record<Result>(function, Result(x));             \
  }

TUFF_PRIMITIVE_REDUCTION(sum, TUFF_REDUCE_SUM, tuff_sum, Array<detail::Total<T>>)
// Not `min` and `max`, since `min(x, 0)` is elementwise.
TUFF_PRIMITIVE_REDUCTION(reduce_min, TUFF_REDUCE_MIN, tuff_min, Array<T>)
TUFF_PRIMITIVE_REDUCTION(reduce_max, TUFF_REDUCE_MAX, tuff_max, Array<T>)
TUFF_REDUCTION(prod, TUFF_REDUCE_PROD, Array<detail::Total<T>>)
TUFF_REDUCTION(mean, TUFF_REDUCE_MEAN, Array<T>)
TUFF_REDUCTION(median, TUFF_REDUCE_MEDIAN, Array<T>)
TUFF_REDUCTION(norm, TUFF_REDUCE_NORM, Array<T>)
TUFF_REDUCTION(logsumexp, TUFF_REDUCE_LOGSUMEXP, Array<T>)
TUFF_REDUCTION(argmin, TUFF_REDUCE_ARGMIN, UInt32)
TUFF_REDUCTION(argmax, TUFF_REDUCE_ARGMAX, UInt32)
TUFF_REDUCTION(any, TUFF_REDUCE_ANY, Bool)
TUFF_REDUCTION(all, TUFF_REDUCE_ALL, Bool)
// In these a NaN counts as absent.
TUFF_REDUCTION_BY(nansum, tuff_nan_reduce, TUFF_REDUCE_SUM, Array<detail::Total<T>>)
TUFF_REDUCTION_BY(nanprod, tuff_nan_reduce, TUFF_REDUCE_PROD, Array<detail::Total<T>>)
TUFF_REDUCTION_BY(nanmin, tuff_nan_reduce, TUFF_REDUCE_MIN, Array<T>)
TUFF_REDUCTION_BY(nanmax, tuff_nan_reduce, TUFF_REDUCE_MAX, Array<T>)
TUFF_REDUCTION_BY(nanmean, tuff_nan_reduce, TUFF_REDUCE_MEAN, Array<T>)
TUFF_REDUCTION_BY(nanmedian, tuff_nan_reduce, TUFF_REDUCE_MEDIAN, Array<T>)
TUFF_REDUCTION_BY(nanargmin, tuff_nan_reduce, TUFF_REDUCE_ARGMIN, UInt32)
TUFF_REDUCTION_BY(nanargmax, tuff_nan_reduce, TUFF_REDUCE_ARGMAX, UInt32)

#undef TUFF_PRIMITIVE_REDUCTION
#undef TUFF_REDUCTION
#undef TUFF_REDUCTION_BY
#undef TUFF_ALONG_AXES

/// Whether a running sum counts each element's own value.
enum class Scan : bool { inclusive, exclusive };
/// The end that a running sum starts from.
enum class From : bool { first, last };

template <class T>
Array<detail::Total<T>> prefix_sum(const Array<T>& x, std::int64_t axis = -1,
                                   Scan scan = Scan::inclusive, From from = From::first) {
  using Sums = Array<detail::Total<T>>;
  return detail::record<Sums>(
      detail::with(tuff_prefix_sum, axis, scan == Scan::exclusive, from == From::last), Sums(x));
}

#define TUFF_RUNNING(name, reduction, Result)                                              \
  template <class T>                                                                       \
  Result name(const Array<T>& x, std::int64_t axis = -1) {                                 \
    return detail::record<Result>(detail::with(tuff_running, reduction, axis), Result(x)); \
  }

// Element i along `axis` is the reduction of elements 0 to i.
TUFF_RUNNING(running_prod, TUFF_REDUCE_PROD, Array<detail::Total<T>>)
TUFF_RUNNING(running_min, TUFF_REDUCE_MIN, Array<T>)
TUFF_RUNNING(running_max, TUFF_REDUCE_MAX, Array<T>)
TUFF_RUNNING(running_logsumexp, TUFF_REDUCE_LOGSUMEXP, Array<T>)

#undef TUFF_RUNNING

/// `exp(x)` over its sum along `axes`, in which no exponential overflows.
template <class T>
Array<T> softmax(const Array<T>& x, const Axes& axes = -1) {
  return detail::record<Array<T>>(detail::with(tuff_softmax, axes.data(), axes.size()), x);
}
template <class T>
Array<T> log_softmax(const Array<T>& x, const Axes& axes = -1) {
  return detail::record<Array<T>>(detail::with(tuff_log_softmax, axes.data(), axes.size()), x);
}

/// The sum of `a * b` along the last axis.
template <class T>
Array<T> dot(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_dot, a, b);
}

/// The matrix product over the last two axes; the others broadcast.
template <class T>
Array<T> matmul(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_matmul, a, b);
}

}  // namespace tuff

#endif
