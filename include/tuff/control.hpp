// Loops and branches that each lane runs for itself. A lambda is called once, to record it, and
// whatever it throws abandons the body. On a host condition each is plain C++ control flow.

#ifndef TUFF_CONTROL_HPP
#define TUFF_CONTROL_HPP

#include "tree.hpp"

namespace tuff {

/// Declares arrays of any length as shared targets, which bodies scatter into and never read. A
/// loop takes one as state, and each branch returns it.
template <class Tree>
[[nodiscard]] Tree shared(Tree tree) {
  return map_arrays(std::move(tree), [](const auto& x) {
    return detail::record<std::decay_t<decltype(x)>>(tuff_shared, x);
  });
}

/// While `condition(state)` holds, the state becomes `body(state)`; gives the last state. It is
/// any tree, and the lambdas may take the members of a tuple one by one.
template <class Condition, class Body, class State>
[[nodiscard]] State while_loop(Condition&& condition, Body&& body, State state) {
  if constexpr (!is_array<decltype(detail::call_on(condition, state))>) {
    while (detail::call_on(condition, state)) state = detail::call_on(body, state);
    return state;
  } else {
    const tuff_context context = detail::context_for(detail::leaves(state));
    const detail::Handles first(detail::leaves(state), context);
    Handle loop;
    const State inside = detail::rebuild(state, detail::receive(first.size(), [&](tuff_array* out) {
      loop = Handle(tuff_loop_begin(first.data(), first.size(), out));
      return TUFF_OK;
    }));
    const Handle goes_on = Bool(detail::call_on(condition, inside)).handle_in(context);
    const detail::Handles next(detail::leaves<State>(detail::call_on(body, inside)), context);
    next.matching(first.size(), "while_loop: the state that the body gave");
    return detail::rebuild(state, detail::receive(next.size(), [&](tuff_array* out) {
      return tuff_loop_end(loop.get(), goes_on.get(), next.data(), next.size(), out);
    }));
  }
}

/// Each lane gives `case_of(selector)`, which is called with each host number below `count`. A
/// selector out of range throws `IndexError` when the result is read.
template <class Selector, class F>
[[nodiscard]] auto switch_among(const Selector& selector, std::size_t count, F&& case_of) {
  using Result = std::decay_t<decltype(case_of(count))>;
  if constexpr (!is_array<Selector>) {
    if (static_cast<std::size_t>(selector) < count) return Result(case_of(std::size_t(selector)));
    throw IndexError("switch: there is no case " + std::to_string(selector));
  } else {
    if (count == 0) throw InvalidArgumentError("switch: there are no cases");
    const tuff_context context = detail::or_recent(selector.context_handle());
    const Handle body(tuff_switch_begin(selector.handle_in(context).get()));
    for (std::size_t i = 0; i + 1 < count; ++i) {
      const detail::Handles results(detail::leaves<Result>(case_of(i)), context);
      check(tuff_switch_next(body.get(), results.data(), results.size()));
    }
    const Result last = case_of(count - 1);
    const detail::Handles results(detail::leaves(last), context);
    return detail::rebuild(last, detail::receive(results.size(), [&](tuff_array* out) {
      return tuff_switch_end(body.get(), results.data(), results.size(), out);
    }));
  }
}

namespace detail {

template <class Result, class First, class... Rest>
Result call_nth(std::size_t n, First& first, Rest&... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    if (n > 0) return call_nth<Result>(n - 1, rest...);
  }
  return first();
}

}  // namespace detail

/// Each lane gives the result of the case whose number is its `selector`.
template <class Selector, class... Cases>
[[nodiscard]] auto switch_on(const Selector& selector, Cases&&... cases) {
  using Result = std::common_type_t<decltype(cases())...>;
  return switch_among(selector, sizeof...(Cases),
                      [&](std::size_t n) { return detail::call_nth<Result>(n, cases...); });
}

/// Each lane gives `if_true()` where `mask` holds and `if_false()` elsewhere, and runs only that.
template <class Mask, class IfTrue, class IfFalse>
[[nodiscard]] auto cond(const Mask& mask, IfTrue&& if_true, IfFalse&& if_false) {
  static_assert(std::is_same_v<Mask, Like<Mask, bool>>, "the mask must be a bool or a Bool");
  return switch_on(mask, if_false, if_true);
}

}  // namespace tuff

#endif
