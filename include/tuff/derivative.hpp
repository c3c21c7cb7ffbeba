// Derivatives of trees with respect to trees. Each is made of ordinary arrays, which can be
// differentiated again.

#ifndef TUFF_DERIVATIVE_HPP
#define TUFF_DERIVATIVE_HPP

#include "tree.hpp"

namespace tuff {

/// `tree` with each array made a new variable, to take derivatives with respect to.
template <class Tree>
[[nodiscard]] Tree variable(Tree tree) {
  return map_arrays(std::move(tree), [](const auto& x) {
    return detail::record<std::decay_t<decltype(x)>>(tuff_variable, x);
  });
}

/// The value of `tree`, as a constant to derivatives. Host scalars are constants already.
template <class Tree>
[[nodiscard]] Tree detach(Tree tree) {
  if constexpr (std::is_arithmetic_v<Tree>) return tree;
  else return map_arrays(std::move(tree), [](const auto& x) {
    return x.is_constant() ? x : detail::record<std::decay_t<decltype(x)>>(tuff_detach, x);
  });
}

/// Whether an array of `tree` has a derivative for any variable but those in `except`.
template <class Tree, class... Variables>
bool has_derivative(const Tree& tree, const Variables&... except) {
  const detail::Handles arrays(detail::leaves(tree)), others(detail::leaves(except...));
  if (arrays.size() == 0) return false;
  std::uint32_t has = 0;
  check(tuff_has_derivative(arrays.data(), arrays.size(), others.data(), others.size(), &has));
  return has != 0;
}

/// For an adapter that turns `x` into plain numbers unasked, so that a derivative that would miss
/// them is an error. It throws at once if `x` depends on one of `variables`.
template <class... Variables>
void note_conversion(const AnyArray& x, const Variables&... variables) {
  const detail::Handles open(detail::leaves(variables...));
  if (!x.is_constant()) check(tuff_note_conversion(x.handle(), open.data(), open.size(), 1));
}

/// The gradient of `y`, which has one element, in the form of `variables`.
template <class Variables>
Variables grad(const AnyArray& y, const Variables& variables) {
  const tuff_context context = detail::context_for(detail::leaves(y, variables));
  const detail::Handles wrt(detail::leaves(variables), context);
  return detail::rebuild(variables, detail::receive(wrt.size(), [&](tuff_array* out) {
    return tuff_grad(y.handle_in(context).get(), wrt.data(), wrt.size(), out);
  }));
}

/// For several variables, a tuple: `auto [da, db] = grad(y, a, b)`.
template <class First, class Second, class... Rest>
std::tuple<First, Second, Rest...> grad(const AnyArray& y, const First& first, const Second& second,
                                        const Rest&... rest) {
  return tuff::grad(y, std::tuple<First, Second, Rest...>(first, second, rest...));
}

namespace detail {

/// The lists with which each of the C ABI's derivatives begins.
struct Differentiated {
  Differentiated(const Leaves& of, const Leaves& wrt)
      : context(context_for(leaves(wrt, of))), outputs(of, context), variables(wrt, context) {}

  template <class F, class... Rest>
  std::vector<Handle> call(F function, std::uint64_t count, Rest... rest) const {
    return receive(count, [&](tuff_array* out) {
      return function(outputs.data(), outputs.size(), variables.data(), variables.size(), rest...,
                      out);
    });
  }

  /// One array for each of `model`.
  Handles list(const Leaves& arrays, const Handles& model, const char* what) const {
    return Handles(arrays, context).matching(model.size(), what);
  }

  tuff_context context;
  Handles outputs, variables;
};

}  // namespace detail

/// Reverse mode: from a cotangent for each output, one for each variable.
template <class Outputs, class Variables>
Variables vjp(const Outputs& outputs, const Variables& variables,
              const detail::Exactly<Outputs>& cotangents) {
  const detail::Differentiated of(detail::leaves(outputs), detail::leaves(variables));
  const auto seeds = of.list(detail::leaves(cotangents), of.outputs, "vjp: `cotangents`");
  return detail::rebuild(variables, of.call(tuff_vjp, of.variables.size(), seeds.data()));
}

/// Forward mode: from a tangent for each variable, one for each output.
template <class Outputs, class Variables>
Outputs jvp(const Outputs& outputs, const Variables& variables,
            const detail::Exactly<Variables>& tangents) {
  const detail::Differentiated of(detail::leaves(outputs), detail::leaves(variables));
  const auto seeds = of.list(detail::leaves(tangents), of.variables, "jvp: `tangents`");
  return detail::rebuild(outputs, of.call(tuff_jvp, of.outputs.size(), seeds.data()));
}

namespace detail {

/// A row of `blocks` for each array of `Rows`, in the form of `variables`.
template <class Rows, class Variables>
auto rows_of(const Variables& variables, std::uint64_t count, const std::vector<Handle>& blocks) {
  std::vector<Variables> rows;
  const auto width = static_cast<std::ptrdiff_t>(leaves(variables).size());
  for (auto row = blocks.begin(); rows.size() < count; row += width) {
    rows.push_back(rebuild(variables, std::vector<Handle>(row, row + width)));
  }
  if constexpr (is_array<Rows>) return rows[0];
  else return rows;
}

}  // namespace detail

/// The derivatives of the array `outputs`, in the form of `variables`. Each has the axes of the
/// output, and then those of its variable. A tree gives a vector with that for each of its arrays.
template <class Outputs, class Variables>
auto jacobian(const Outputs& outputs, const Variables& variables) {
  const detail::Differentiated of(detail::leaves(outputs), detail::leaves(variables));
  const std::uint64_t count = of.outputs.size();
  return detail::rows_of<Outputs>(variables, count,
                                  of.call(tuff_jacobian, count * of.variables.size()));
}

/// The `jacobian` of the gradient of `y`, which has one element.
template <class Variables>
auto hessian(const AnyArray& y, const Variables& variables) {
  const detail::Differentiated of(detail::leaves(y), detail::leaves(variables));
  const std::uint64_t count = of.variables.size();
  const auto blocks = detail::receive(count * count, [&](tuff_array* out) {
    return tuff_hessian(*of.outputs.data(), of.variables.data(), count, out);
  });
  return detail::rows_of<Variables>(variables, count, blocks);
}

/// Reverse mode inside a body, for variables from outside every body: gives `targets`, which are
/// shared, with this lane's share of each cotangent added. It is the step of path replay.
template <class Outputs, class Variables>
[[nodiscard]] Variables accumulate(const Outputs& outputs, const Variables& variables,
                                   const detail::Exactly<Outputs>& cotangents,
                                   const detail::Exactly<Variables>& targets) {
  const detail::Differentiated of(detail::leaves(outputs), detail::leaves(variables));
  const auto seeds = of.list(detail::leaves(cotangents), of.outputs, "accumulate: `cotangents`");
  const auto sums = of.list(detail::leaves(targets), of.variables, "accumulate: `targets`");
  return detail::rebuild(targets, of.call(tuff_accumulate, sums.size(), seeds.data(), sums.data()));
}

/// `function(at)`, which has one element, and its gradient. Calls nest.
template <class F, class Tree>
auto value_and_grad(F&& function, const Tree& at) {
  const Tree variables = tuff::variable(at);
  const auto value = detail::call_on(function, variables);
  return std::pair(value, tuff::grad(value, variables));
}

}  // namespace tuff

#endif
