// Products over axes of one's choice.

#ifndef TUFF_PRODUCTS_HPP
#define TUFF_PRODUCTS_HPP

#include "arranging.hpp"
#include "tree.hpp"

namespace tuff {

/// Einstein's summation, with NumPy's subscripts: `einsum("...ij,jk->...ik", a, b)`.
template <class T>
Array<T> einsum(const std::string& subscripts, const std::vector<Array<T>>& operands) {
  const detail::Leaves found = detail::leaves(operands);
  const detail::Handles arrays(found, detail::context_for(found));
  return Array<T>(Handle(tuff_einsum(subscripts.c_str(), arrays.data(), arrays.size())));
}
template <class T, class... Rest>
Array<T> einsum(const std::string& subscripts, const Array<T>& first, const Array<Rest>&... rest) {
  static_assert((std::is_same_v<T, Rest> && ...), "the types differ: cast one, as in Float32(i)");
  return einsum(subscripts, std::vector<Array<T>>{first, rest...});
}

/// The sum of `a * b` over pairs of axes. The result has the other axes of `a`, and then of `b`.
template <class T>
Array<T> tensordot(const Array<T>& a, const Array<T>& b, const Axes& a_axes, const Axes& b_axes) {
  const std::size_t count = detail::paired_size(a_axes, b_axes);
  return detail::record<Array<T>>(detail::with(tuff_tensordot, a_axes.data(), b_axes.data(), count),
                                  a, b);
}

/// The matrix of each element of `a` times each of `b`.
template <class T>
Array<T> outer(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_outer, a, b);
}

/// The Kronecker product.
template <class T>
Array<T> kron(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_kron, a, b);
}

/// The cross product along the last axis.
template <class T>
Array<T> cross(const Array<T>& a, const Array<T>& b) {
  return detail::record<Array<T>>(tuff_cross, a, b);
}

}  // namespace tuff

#endif
