// Sorting and searching. NaN is above every number, and equal elements keep their order.

#ifndef TUFF_SORTING_HPP
#define TUFF_SORTING_HPP

#include "tree.hpp"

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

/// Whether each element of `x` equals one of `set`.
template <class T>
Bool isin(const detail::Exactly<Array<T>>& x, const Array<T>& set) {
  return detail::record<Bool>(tuff_isin, x, set);
}

template <class T>
struct Unique {
  /// In rising order.
  Array<T> values;
  /// The flat index of each value's first copy, each element's value, and each value's copies.
  UInt32 first, inverse, counts;
};

/// The distinct elements, with the NaNs as one. It waits for the device, to learn their number.
template <class T>
Unique<T> unique(const Array<T>& x) {
  const auto call = [&](tuff_array* out) { return tuff_unique(x.handle(), 1, out, 4); };
  auto found = detail::receive(4, call);
  return {Array<T>(std::move(found[0])), UInt32(std::move(found[1])), UInt32(std::move(found[2])),
          UInt32(std::move(found[3]))};
}

}  // namespace tuff

#endif
