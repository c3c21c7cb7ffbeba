// Looking at arrays and graphs.

#ifndef TUFF_INSPECT_HPP
#define TUFF_INSPECT_HPP

#include <iosfwd>

#include "vec.hpp"

namespace tuff {

/// Names an array in reports and in printed graphs. A constant cannot have a name.
inline void set_label(const AnyArray& array, const std::string& label) {
  if (array.is_constant()) throw InvalidArgumentError("set_label: the array is a constant");
  check(tuff_set_label(array.handle(), detail::c_string(label)));
}

/// An array's label, which is empty if it has none.
inline std::string label(const AnyArray& array) {
  return array.is_constant() ? std::string() : detail::take_blob(tuff_label(array.handle()));
}

/// `x` itself, which logs its value where `mask` is true whenever a kernel computes it.
template <class T>
[[nodiscard]] Array<T> print(const Array<T>& x, const std::string& label, const Bool& mask = true) {
  const char* const text = detail::c_string(label);
  return detail::record<Array<T>>(
      [&](tuff_array value, tuff_array where) { return tuff_print(value, text, where); }, x, mask);
}

/// A line for each operation that the trees are made from.
template <class... Trees>
std::string graph_text(const Trees&... trees) {
  const detail::Handles arrays(detail::leaves(trees...));
  return detail::take_blob(tuff_graph_text(arrays.data(), arrays.size()));
}

/// The same operations in Graphviz's DOT language.
template <class... Trees>
std::string graph_dot(const Trees&... trees) {
  const detail::Handles arrays(detail::leaves(trees...));
  return detail::take_blob(tuff_graph_dot(arrays.data(), arrays.size()));
}

/// How the trees would be computed now: each kernel's operations, and why each stored value is stored.
template <class... Trees>
std::string plan_text(const Trees&... trees) {
  const detail::Handles arrays(detail::leaves(trees...));
  return detail::take_blob(tuff_plan_text(arrays.data(), arrays.size()));
}

/// Computes an array and prints it, flat, leaving out the middle of a long one.
template <class Char, class Traits, class T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const Array<T>& array) {
  // A stream would show an integer of 8 bits as a character.
  using Number = std::conditional_t<sizeof(T) == 1 && !std::is_same_v<T, bool>, int, T>;
  using Shown = std::conditional_t<std::is_same_v<T, Half>, float, Number>;
  if (array.is_in_body()) return out << "(a value of a body)";
  const std::vector<Shown> elements = Array<Shown>(array).to_vector();
  if (array.rank() == 0) return out << elements[0];
  constexpr std::size_t at_each_end = 8;
  out << '[';
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i == at_each_end && elements.size() > 2 * at_each_end) {
      out << ", ...";
      i = elements.size() - at_each_end;
    }
    out << (i == 0 ? "" : ", ") << elements[i];
  }
  return out << ']';
}

template <class Char, class Traits, class T, int N>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const Vec<T, N>& v) {
  for (int i = 0; i < N; ++i) out << (i == 0 ? "(" : ", ") << v[i];
  return out << ')';
}

}  // namespace tuff

#endif
