// Functions that are known by samples `y`, or by coefficients. `x` is the samples' spacing, or their
// coordinates.

#ifndef TUFF_SAMPLED_HPP
#define TUFF_SAMPLED_HPP

#include "array.hpp"

namespace tuff {

/// Each slice along `axis` less the one before, `order` times over.
template <class T>
Array<T> diff(const Array<T>& y, std::int64_t axis = -1, std::uint32_t order = 1) {
  return detail::record<Array<T>>(detail::with(tuff_diff, axis, order), y);
}

/// The slope at each sample, to the second order, and to `edge_order` at the two ends.
template <class T>
Array<T> finite_difference(const Array<T>& y, const detail::Exactly<Array<T>>& x = Array<T>(1),
                           std::int64_t axis = -1, std::uint32_t edge_order = 1) {
  return detail::record<Array<T>>(detail::with(tuff_finite_difference, axis, edge_order), y, x);
}

/// The integral along `axis`, by the trapezoid rule.
template <class T>
Array<T> trapezoid(const Array<T>& y, const detail::Exactly<Array<T>>& x = Array<T>(1),
                   std::int64_t axis = -1) {
  return detail::record<Array<T>>(detail::with(tuff_trapezoid, axis), y, x);
}

/// The broken line through `values` at rising `knots`. It is constant beyond the ends.
template <class T>
Array<T> interp(const detail::Exactly<Array<T>>& x, const Array<T>& knots, const Array<T>& values) {
  return detail::record<Array<T>>(tuff_interp, x, knots, values);
}

/// A polynomial, whose coefficients start with the highest power's.
template <class T>
Array<T> polyval(const Array<T>& coefficients, const detail::Exactly<Array<T>>& x) {
  return detail::record<Array<T>>(tuff_polyval, coefficients, x);
}

}  // namespace tuff

#endif
