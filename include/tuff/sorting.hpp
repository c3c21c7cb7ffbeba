// Sorting and searching. NaN is above every number, and equal elements keep their order.

#ifndef TUFF_SORTING_HPP
#define TUFF_SORTING_HPP

#include "array.hpp"

namespace tuff {

enum class Order : bool { ascending, descending };

/// On which side of equal elements `searchsorted` places a value.
enum class Side : bool { left, right };

template <class T>
[[nodiscard]] Array<T> sort(const Array<T>& x, std::int64_t axis = -1,
                            Order order = Order::ascending) {
  return detail::record<Array<T>>(detail::with(tuff_sort, axis, order == Order::descending), x);
}

/// For each element of `sort`'s result, the index along `axis` that it came from.
inline UInt32 argsort(const AnyArray& x, std::int64_t axis = -1, Order order = Order::ascending) {
  return detail::record<UInt32>(detail::with(tuff_argsort, axis, order == Order::descending), x);
}

/// For each of `values`, its place in `sorted`, which has rank 1 and rises.
template <class T>
UInt32 searchsorted(const Array<T>& sorted, const detail::Exactly<Array<T>>& values,
                    Side side = Side::left) {
  return detail::record<UInt32>(detail::with(tuff_searchsorted, side == Side::right), sorted,
                                values);
}

/// The flat indices at which `mask` is true. It waits for the device, to learn their number.
inline UInt32 compress(const Bool& mask) { return detail::record<UInt32>(tuff_compress, mask); }

}  // namespace tuff

#endif
