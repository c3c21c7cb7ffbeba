// Padding, repeating and rotating; and the diagonals and triangles of the last two axes.

#ifndef TUFF_ARRANGING_HPP
#define TUFF_ARRANGING_HPP

#include "context.hpp"

namespace tuff {

/// How `pad` continues `a b c`: as `0 0`, `c c`, `b a`, `c b` or `a b`.
enum class Padding : tuff_padding {
  zero = TUFF_PAD_ZERO,
  edge = TUFF_PAD_EDGE,
  reflect = TUFF_PAD_REFLECT,
  symmetric = TUFF_PAD_SYMMETRIC,
  wrap = TUFF_PAD_WRAP,
};

namespace detail {

/// The length of two lists that have an entry for each of the same things.
template <class A, class B>
std::size_t paired_size(const A& a, const B& b) {
  if (a.size() != b.size()) throw ShapeError("the two lists must have one length");
  return a.size();
}

}  // namespace detail

/// `x`, with `before[i]` more elements at the start of axis i and `after[i]` more at its end.
template <class T>
Array<T> pad(const Array<T>& x, const Shape& before, const Shape& after,
             Padding padding = Padding::zero) {
  const std::size_t rank = detail::paired_size(before, after);
  return detail::record<Array<T>>(
      detail::with(tuff_pad, before.data(), after.data(), rank, tuff_padding(padding)), x);
}
template <class T>
Array<T> pad(const Array<T>& x, const Shape& before, const Shape& after,
             const detail::Exactly<Array<T>>& value) {
  const std::size_t rank = detail::paired_size(before, after);
  return detail::record<Array<T>>(detail::with(tuff_pad_with, before.data(), after.data(), rank), x,
                                  value);
}

/// Copies of `x` side by side: `a b a b`. The last of `counts` is for the last axis.
template <class T>
Array<T> tile(const Array<T>& x, const Shape& counts) {
  return detail::record<Array<T>>(detail::with(tuff_tile, counts.data(), counts.size()), x);
}

/// Each slice along `axis`, `count` times: `a a b b`.
template <class T>
Array<T> repeat(const Array<T>& x, std::uint64_t count, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_repeat, axis, count), x);
}

/// Slice i along `axis`, `counts[i]` times. `total` is the sum of the counts.
template <class T, class I>
Array<T> repeat(const Array<T>& x, const Array<I>& counts, std::uint64_t total,
                std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_repeat_each, axis, total), x, counts);
}

/// Moves each slice `shift` places along `axis`. Those that leave one end come in at the other.
template <class T>
Array<T> roll(const Array<T>& x, std::int64_t shift, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_roll, axis, shift), x);
}

/// `x` in reverse order along `axis`.
template <class T>
Array<T> flip(const Array<T>& x, std::int64_t axis = 0) {
  return detail::record<Array<T>>(detail::with(tuff_flip, axis), x);
}

/// A new array: `target`, with `value` in the slice that has these starts and steps, by default 1.
template <class T>
[[nodiscard]] Array<T> put_slice(const Array<T>& target, const Array<T>& value, const Shape& starts,
                                 Axes steps = {}) {
  if (steps.empty()) steps.assign(starts.size(), 1);
  const std::size_t rank = detail::paired_size(starts, steps);
  return detail::record<Array<T>>(detail::with(tuff_put_slice, starts.data(), steps.data(), rank),
                                  target, value);
}

/// A matrix of zeros, with ones at (i, i + `offset`).
template <class T>
Array<T> eye(const Context& context, std::uint64_t rows, std::uint64_t columns,
             std::int64_t offset = 0) {
  return Array<T>(Handle(tuff_eye(context.handle(), dtype_of<T>, rows, columns, offset)));
}

#define TUFF_ON_A_DIAGONAL(name, function)                              \
  template <class T>                                                    \
  Array<T> name(const Array<T>& x, std::int64_t offset = 0) {           \
    return detail::record<Array<T>>(detail::with(function, offset), x); \
  }

// `offset` names the diagonal of the elements (i, i + offset).
TUFF_ON_A_DIAGONAL(tril, tuff_tril)
TUFF_ON_A_DIAGONAL(triu, tuff_triu)
TUFF_ON_A_DIAGONAL(diagonal, tuff_diagonal)
TUFF_ON_A_DIAGONAL(diagonal_matrix, tuff_diagonal_matrix)
TUFF_ON_A_DIAGONAL(trace, tuff_trace)

#undef TUFF_ON_A_DIAGONAL

}  // namespace tuff

#endif
