// Solvers whose results have derivatives for what their lambdas capture, by the implicit function
// theorem. A lambda is called once, to record it. A solve that does not converge gives NaN.

#ifndef TUFF_SOLVERS_HPP
#define TUFF_SOLVERS_HPP

#include "program.hpp"

namespace tuff {

/// The fields of `tuff_solve_options`, each at its default.
using SolveOptions = detail::Sized<tuff_solve_options>;

namespace detail {

/// `start` and `preconditioner` may be null.
template <class F, class Tree, class G>
Tree conjugate_gradients(F& apply, const Tree& b, const Tree* start, G* preconditioner,
                         const SolveOptions& options) {
  const Leaves given = start ? leaves(*start) : Leaves();
  const tuff_context context = context_for(start ? leaves(b, *start) : leaves(b));
  const Handles sides(leaves(b), context), guess(given, context);
  const std::uint64_t count = sides.size();
  if (start) guess.matching(count, "conjugate_gradients: the start");
  Handle body;
  const Tree x = open_body(body, b, [&](tuff_array* out) {
    return tuff_conjugate_gradients_begin(sides.data(), start ? guess.data() : nullptr, count,
                                          &options, out);
  });
  const Handles images(leaves<Tree>(call_on(apply, x)), context);
  images.matching(count, "conjugate_gradients: what the operator gave");
  const Handles rough(preconditioner ? leaves<Tree>(call_on(*preconditioner, x)) : Leaves(),
                      context);
  if (preconditioner) rough.matching(count, "conjugate_gradients: what the preconditioner gave");
  return rebuild(b, receive(count, [&](tuff_array* out) {
    return tuff_conjugate_gradients_end(body.get(), images.data(),
                                        preconditioner ? rough.data() : nullptr, count, out);
  }));
}

}  // namespace detail

/// The tree `x` with `function(x) == x`, by repeating the function from `start`.
template <class F, class Tree>
[[nodiscard]] Tree fixed_point(F&& function, const Tree& start, const SolveOptions& options = {}) {
  const tuff_context context = detail::context_for(detail::leaves(start));
  const detail::Handles first(detail::leaves(start), context);
  Handle body;
  const Tree x = detail::open_body(body, start, [&](tuff_array* out) {
    return tuff_fixed_point_begin(first.data(), first.size(), &options, out);
  });
  const detail::Handles next(detail::leaves<Tree>(detail::call_on(function, x)), context);
  next.matching(first.size(), "fixed_point: what the function gave");
  return detail::rebuild(start, detail::receive(next.size(), [&](tuff_array* out) {
    return tuff_fixed_point_end(body.get(), next.data(), next.size(), out);
  }));
}

/// A tree `x` at which `function` is zero, by Newton's method from `start`. The function gives any
/// tree with as many elements.
template <class F, class Tree>
[[nodiscard]] Tree root(F&& function, const Tree& start, const SolveOptions& options = {}) {
  const tuff_context context = detail::context_for(detail::leaves(start));
  const detail::Handles first(detail::leaves(start), context);
  Handle body;
  const Tree x = detail::open_body(body, start, [&](tuff_array* out) {
    return tuff_root_begin(first.data(), first.size(), &options, out);
  });
  const detail::Handles residuals(detail::leaves(detail::call_on(function, x)), context);
  return detail::rebuild(start, detail::receive(first.size(), [&](tuff_array* out) {
    return tuff_root_end(body.get(), residuals.data(), residuals.size(), out, first.size());
  }));
}

/// `solution`, which another solver has found, with the derivatives of a root of `function`.
template <class F, class Tree>
[[nodiscard]] Tree as_root(F&& function, const Tree& solution, SolveOptions options = {}) {
  options.is_solved = 1;
  return root(function, solution, options);
}

/// The tree `x` with `apply(x) == b`, where `apply` is linear, symmetric and positive definite.
template <class F, class Tree>
[[nodiscard]] Tree conjugate_gradients(F&& apply, const Tree& b, const SolveOptions& options = {}) {
  return detail::conjugate_gradients<F, Tree, std::remove_reference_t<F>>(apply, b, nullptr,
                                                                          nullptr, options);
}

/// The same, from a guess.
template <class F, class Tree>
[[nodiscard]] Tree conjugate_gradients(F&& apply, const Tree& b, const Tree& start,
                                       const SolveOptions& options = {}) {
  return detail::conjugate_gradients<F, Tree, std::remove_reference_t<F>>(apply, b, &start, nullptr,
                                                                          options);
}

/// The same, with a function that is roughly the inverse of `apply`.
template <class F, class Tree, class G>
[[nodiscard]] Tree conjugate_gradients(F&& apply, const Tree& b, const Tree& start,
                                       G preconditioner, const SolveOptions& options = {}) {
  return detail::conjugate_gradients(apply, b, &start, &preconditioner, options);
}

}  // namespace tuff

#endif
