// Mapping a function of one element, and loops whose bodies see whole arrays. A lambda is called
// once, to record it; what it captures is shared, and whatever it throws abandons the body.

#ifndef TUFF_PROGRAM_HPP
#define TUFF_PROGRAM_HPP

#include "reduction.hpp"
#include "tree.hpp"

namespace tuff {

/// A tree with no arrays, for a scan that has no state or stacks nothing.
using Nothing = std::tuple<>;

/// For `vmap<no_axis>`: the result is the same for all elements.
inline constexpr std::int64_t no_axis = TUFF_NO_AXIS;

/// An argument of `vmap` that is mapped over another axis than the first: `Along{1, tree}`.
template <class Tree>
struct Along {
  std::int64_t axis;
  Tree tree;
};
template <class Tree>
Along(std::int64_t, Tree) -> Along<Tree>;

namespace detail {

template <class Tree>
Along<Tree> along(const Tree& tree) {
  return {0, tree};
}
template <class Tree>
Along<Tree> along(const Along<Tree>& argument) {
  return argument;
}

/// Opens `body` by calling `begin`, and gives `form` with the arrays that that writes.
template <class Tree, class F>
Tree open_body(Handle& body, const Tree& form, F begin) {
  return rebuild(form, receive(leaves(form).size(), [&](tuff_array* out) {
    body = Handle(begin(out));
    return TUFF_OK;
  }));
}

template <class Step, class State, class Rows>
auto scan(Step step, const State& state, const Rows& rows, std::int64_t length, bool reverse) {
  const tuff_context context = context_for(leaves(state, rows));
  const Handles first(leaves(state), context), scanned(leaves(rows), context);
  Handle body;
  const auto inside = open_body(body, std::pair(state, rows), [&](tuff_array* out) {
    return tuff_scan_begin(context, first.data(), first.size(), scanned.data(), scanned.size(),
                           length, reverse, out);
  });
  const auto [following, row] = step(inside.first, inside.second);
  const Handles next(leaves<State>(following), context), stacked(leaves(row), context);
  next.matching(first.size(), "scan: the state that the step gave");
  return rebuild(std::pair(state, row), receive(next.size() + stacked.size(), [&](tuff_array* out) {
    return tuff_scan_end(body.get(), next.data(), next.size(), stacked.data(), stacked.size(), out);
  }));
}

}  // namespace detail

/// `function` of each slice of the arguments, which are trees, with the results stacked along
/// `result_axis`. The function sees whole arrays, each without its first axis.
template <std::int64_t result_axis = 0, class F, class... Arguments>
[[nodiscard]] auto vmap(F&& function, const Arguments&... arguments) {
  const auto trees = std::make_tuple(detail::along(arguments).tree...);
  std::vector<std::int64_t> axes;
  (axes.insert(axes.end(), detail::leaves(detail::along(arguments).tree).size(),
               detail::along(arguments).axis),
   ...);
  const tuff_context context = detail::context_for(detail::leaves(trees));
  const detail::Handles inputs(detail::leaves(trees), context);
  Handle body;
  const auto inside = detail::open_body(body, trees, [&](tuff_array* out) {
    return tuff_vmap_begin(inputs.data(), axes.data(), axes.size(), out);
  });
  const auto result = std::apply(function, inside);
  const detail::Handles results(detail::leaves(result), context);
  axes.assign(results.size(), result_axis);
  return detail::rebuild(result, detail::receive(results.size(), [&](tuff_array* out) {
    return tuff_vmap_end(body.get(), results.data(), axes.data(), results.size(), out);
  }));
}

/// For each row `x` of the tree `xs`, `step(state, x)` gives a pair: the next state, and a tree to
/// stack. The result is a pair too: the last state, and those trees stacked in the order of `xs`.
/// With a number for `xs`, it makes that many trips of `step(state)`.
template <class Step, class State, class Xs>
[[nodiscard]] auto scan(Step&& step, const State& state, const Xs& xs, From from = From::first) {
  if constexpr (std::is_integral_v<Xs>) {
    const auto length = static_cast<std::int64_t>(xs);
    if (length < 0) throw InvalidArgumentError("scan: the number of trips is negative");
    return detail::scan([&](const State& now, Nothing) { return detail::call_on(step, now); },
                        state, Nothing(), length, from == From::last);
  } else {
    return detail::scan<Step&>(step, state, xs, TUFF_NO_LENGTH, from == From::last);
  }
}

/// As `while_loop`, but the lambdas see whole arrays, and `condition` gives one element. Under
/// `vmap`, each element makes its own number of trips.
template <class Condition, class Body, class State>
[[nodiscard]] State iterate(Condition&& condition, Body&& body, const State& state) {
  const tuff_context context = detail::context_for(detail::leaves(state));
  const detail::Handles first(detail::leaves(state), context);
  Handle loop;
  const State inside = detail::open_body(loop, state, [&](tuff_array* out) {
    return tuff_iterate_begin(first.data(), first.size(), out);
  });
  const Handle goes_on = Bool(detail::call_on(condition, inside)).handle_in(context);
  const detail::Handles next(detail::leaves<State>(detail::call_on(body, inside)), context);
  next.matching(first.size(), "iterate: the state that the body gave");
  return detail::rebuild(state, detail::receive(next.size(), [&](tuff_array* out) {
    return tuff_iterate_end(loop.get(), goes_on.get(), next.data(), next.size(), out);
  }));
}

}  // namespace tuff

#endif
