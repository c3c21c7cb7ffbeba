// Gathers and scatters, which index row-major and flat. A lane whose mask is false gathers 0 and
// scatters nothing. Any other index out of range throws `IndexError` when the result is read.

#ifndef TUFF_INDEXING_HPP
#define TUFF_INDEXING_HPP

#include "array.hpp"

namespace tuff {

/// `source[index]`, in the shape of `index`.
template <class T, class I, class Index = detail::Indices<I>>
Array<T> gather(const Array<T>& source, const I& index) {
  return detail::record<Array<T>>(tuff_gather, source, Index(index));
}
template <class T, class I, class Index = detail::Indices<I>>
Array<T> gather(const Array<T>& source, const I& index, const Bool& mask) {
  return detail::record<Array<T>>(tuff_gather_masked, source, Index(index), mask);
}

#define TUFF_SCATTER(name, plain, masked)                                                        \
  template <class T, class I, class Index = detail::Indices<I>>                                  \
  [[nodiscard]] Array<T> name(const Array<T>& target, const I& index,                            \
                              const detail::Exactly<Array<T>>& value) {                          \
    return detail::record<Array<T>>(plain, target, Index(index), value);                         \
  }                                                                                              \
  template <class T, class I, class Index = detail::Indices<I>>                                  \
  [[nodiscard]] Array<T> name(const Array<T>& target, const I& index,                            \
                              const detail::Exactly<Array<T>>& value, const Bool& mask) {        \
    return detail::record<Array<T>>(masked, target, Index(index), value, mask);                  \
  }

// Each gives a new array: `target`, with `value` written, added or compared at `index`.
TUFF_SCATTER(scatter, tuff_scatter, tuff_scatter_masked)
TUFF_SCATTER(scatter_add, tuff_scatter_add, tuff_scatter_add_masked)
TUFF_SCATTER(scatter_min, tuff_scatter_min, tuff_scatter_min_masked)
TUFF_SCATTER(scatter_max, tuff_scatter_max, tuff_scatter_max_masked)

#undef TUFF_SCATTER

/// As `scatter_add`, but multiplies. It has no mask, and does not work in a body.
template <class T, class I, class Index = detail::Indices<I>>
[[nodiscard]] Array<T> scatter_mul(const Array<T>& target, const I& index,
                                   const detail::Exactly<Array<T>>& value) {
  return detail::record<Array<T>>(tuff_scatter_mul, target, Index(index), value);
}

/// The slices of `source` at `index` along `axis`: its rows, for axis 0.
template <class T, class I, class Index = detail::Indices<I>>
Array<T> take(const Array<T>& source, const I& index, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_take, axis), source, Index(index));
}

/// As `take`, with an index of its own for each place on the other axes, such as `argsort` gives.
template <class T, class I>
Array<T> take_along(const Array<T>& source, const Array<I>& index, std::int64_t axis) {
  return detail::record<Array<T>>(detail::with(tuff_take_along, axis), source, index);
}

/// A new array: `target`, with `value` in the slices that `take` would read.
template <class T, class I, class Index = detail::Indices<I>>
[[nodiscard]] Array<T> put(const Array<T>& target, const I& index,
                           const detail::Exactly<Array<T>>& value, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_put, axis), target, Index(index), value);
}

/// As `put`, but adds each value.
template <class T, class I, class Index = detail::Indices<I>>
[[nodiscard]] Array<T> put_add(const Array<T>& target, const I& index,
                               const detail::Exactly<Array<T>>& value, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_put_add, axis), target, Index(index), value);
}

}  // namespace tuff

#endif
