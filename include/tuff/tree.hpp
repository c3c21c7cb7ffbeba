// Trees: arrays, and any nesting of tuples, containers and users' structs that holds them.

#ifndef TUFF_TREE_HPP
#define TUFF_TREE_HPP

#include <array>
#include <tuple>

#include "array.hpp"

/// In the public part of a struct, names the members that make it a tree. List every array: one
/// that is left out is not carried through loops or differentiated. For a type that you cannot
/// change, define `auto tuff_fields(Type& x) { return std::tie(x.a, x.b); }` in its namespace.
#define TUFF_FIELDS(...) \
  auto tuff_fields() { return std::tie(__VA_ARGS__); }

namespace tuff {
namespace detail {

template <class T, class = void>
inline constexpr bool has_own_fields = false;
template <class T>
inline constexpr bool has_own_fields<T, std::void_t<decltype(std::declval<T&>().tuff_fields())>> =
    true;

template <class T, class = void>
inline constexpr bool has_lent_fields = false;
template <class T>
inline constexpr bool has_lent_fields<T, std::void_t<decltype(tuff_fields(std::declval<T&>()))>> =
    true;

template <class T, class = void>
inline constexpr bool is_range = false;
template <class T>
inline constexpr bool is_range<T, std::void_t<decltype(std::begin(std::declval<T&>()))>> = true;

template <class T, class = void>
inline constexpr bool is_tuple = false;
template <class T>
inline constexpr bool is_tuple<T, std::void_t<decltype(std::tuple_size<T>::value)>> = !is_range<T>;

/// Calls `visit` on each array of a tree, and `enter` on each container before its parts.
template <bool must_list_all = false, class Tree, class F, class G>
void walk(Tree& tree, F&& visit, G&& enter) {
  const auto each = [&](auto&... parts) {
    constexpr bool is_struct = has_own_fields<Tree> || has_lent_fields<Tree>;
    static_assert(!(must_list_all && is_struct) || sizeof(Tree) <= (sizeof parts + ... + 1),
                  "A frozen function would keep the first value of a member that its argument's"
                  " TUFF_FIELDS leaves out. Make it an array and list it, or capture it.");
    (walk<must_list_all>(parts, visit, enter), ...);
  };
  if constexpr (is_array<Tree>) {
    visit(tree);
  } else if constexpr (has_own_fields<Tree>) {
    std::apply(each, tree.tuff_fields());
  } else if constexpr (has_lent_fields<Tree>) {
    std::apply(each, tuff_fields(tree));
  } else if constexpr (is_tuple<Tree>) {
    std::apply(each, tree);
  } else if constexpr (is_range<Tree>) {
    enter(tree);
    for (auto& part : tree) each(part);
  } else {
    static_assert(is_array<Tree>,
                  "Tuff cannot trace this type. Give a host scalar an array type, as in Float32(0),"
                  " and a struct TUFF_FIELDS.");
  }
}

struct PassOver {
  template <class Range>
  void operator()(const Range&) const noexcept {}
};

}  // namespace detail

/// Calls `visit` on each array of a tree, in order, as the `Array<T>&` that it is.
template <class Tree, class F>
void for_each_array(Tree& tree, F&& visit) {
  detail::walk(tree, visit, detail::PassOver());
}

namespace detail {

using Leaves = std::vector<AnyArray>;

/// Takes copies, since `TUFF_FIELDS` needs a struct that is not const.
template <class... Trees>
Leaves leaves(Trees... trees) {
  Leaves found;
  (for_each_array(trees, [&](const AnyArray& array) { found.push_back(array); }), ...);
  return found;
}

/// The context of the first array that has one, or else the thread's recent one.
inline tuff_context context_for(const Leaves& arrays) {
  for (const AnyArray& array : arrays) {
    if (array.context_handle() != 0) return array.context_handle();
  }
  return or_recent(0);
}

/// A list of handles as the C ABI takes one.
class Handles {
 public:
  /// Leaves out constants, for calls that they do not concern.
  explicit Handles(const Leaves& arrays) {
    for (const AnyArray& array : arrays) {
      if (!array.is_constant()) add(array.handle_in(0));
    }
  }
  /// Makes constants arrays of `context`.
  Handles(const Leaves& arrays, tuff_context context) {
    for (const AnyArray& array : arrays) add(array.handle_in(context));
  }
  const tuff_array* data() const noexcept { return values_.data(); }
  std::uint64_t size() const noexcept { return values_.size(); }

  /// The C ABI takes one count for lists that belong together.
  const Handles& matching(std::uint64_t count, const char* what) const {
    if (size() == count) return *this;
    throw ShapeError(std::string(what) + " holds " + std::to_string(size()) + " arrays, not " +
                     std::to_string(count));
  }

 private:
  void add(Handle handle) {
    values_.push_back(handle.get());
    owners_.push_back(std::move(handle));
  }
  std::vector<Handle> owners_;
  std::vector<tuff_array> values_;
};

/// `tree`, with its arrays replaced by `handles`.
template <class Tree>
Tree rebuild(Tree tree, const std::vector<Handle>& handles) {
  auto next = handles.begin();
  for_each_array(tree, [&](auto& array) { array = std::decay_t<decltype(array)>(*next++); });
  return tree;
}

/// Takes over the `count` handles that `call` writes.
template <class F>
std::vector<Handle> receive(std::uint64_t count, F call) {
  std::vector<tuff_array> out(count);
  check(call(out.data()));
  return std::vector<Handle>(out.begin(), out.end());
}

/// A tree of the handles that a callback was lent.
template <class Tree>
Tree borrow(const Tree& form, const tuff_array* lent, std::uint64_t count) {
  std::vector<Handle> handles;
  for (std::uint64_t i = 0; i < count; ++i) handles.emplace_back(tuff_retain(lent[i]));
  return rebuild(form, handles);
}

/// Another handle to a callback's result, which the library takes over.
inline tuff_array give(tuff_array result) {
  const tuff_array given = tuff_retain(result);
  if (given == 0) throw_last_error();
  return given;
}

/// Calls `function` on the members of a tuple if it takes them, and otherwise on the whole.
template <class F, class Tree>
auto call_on(F& function, const Tree& tree) {
  return function(tree);
}
template <class F, class... Parts>
auto call_on(F& function, const std::tuple<Parts...>& tree) {
  if constexpr (std::is_invocable_v<F&, const Parts&...>) return std::apply(function, tree);
  else return function(tree);
}

}  // namespace detail

/// A copy of `tree` with `function` of each array in its place.
template <class Tree, class F>
Tree map_arrays(Tree tree, F&& function) {
  for_each_array(tree, [&](auto& array) { array = function(std::as_const(array)); });
  return tree;
}

}  // namespace tuff

#endif
