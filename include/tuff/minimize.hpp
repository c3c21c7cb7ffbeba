// L-BFGS and Newton-CG.

#ifndef TUFF_MINIMIZE_HPP
#define TUFF_MINIMIZE_HPP

#include "tree.hpp"

namespace tuff {

enum class Solver : tuff_solver { lbfgs = TUFF_SOLVER_LBFGS, newton_cg = TUFF_SOLVER_NEWTON_CG };

/// Why `minimize` stopped. With no tolerance, `stalled` is the usual end.
enum class Stop : tuff_stop {
  gradient = TUFF_STOP_GRADIENT,
  loss = TUFF_STOP_LOSS,
  stalled = TUFF_STOP_STALLED,
  iterations = TUFF_STOP_ITERATIONS,
};

/// The fields of `tuff_minimize_options`, each at its default. A `Solver` converts to it.
struct MinimizeOptions : detail::Sized<tuff_minimize_options> {
  MinimizeOptions() noexcept = default;
  MinimizeOptions(Solver chosen) noexcept { solver = static_cast<tuff_solver>(chosen); }
};

template <class Tree>
struct Minimum {
  Tree parameters;
  double loss, gradient_norm;
  std::uint64_t iterations, evaluations;
  Stop stop;
};

/// Seeks a local minimum of the smooth `loss(parameters)`, from the tree `initial`. Stopping short
/// of a tolerance is no error. What `loss` throws ends the search and reaches the caller.
template <class F, class Tree>
Minimum<Tree> minimize(F&& loss, const Tree& initial, const MinimizeOptions& options = {}) {
  const tuff_context context = detail::context_for(detail::leaves(initial));
  auto evaluate = [&](const tuff_array* parameters, std::uint64_t count) {
    const auto value = detail::call_on(loss, detail::borrow(initial, parameters, count));
    return detail::give(value.handle_in(context).get());
  };
  const auto call = [](void* payload, const tuff_array* parameters, std::uint64_t count,
                       tuff_array* out) noexcept {
    return detail::guarded(
        [&] { *out = (*static_cast<decltype(evaluate)*>(payload))(parameters, count); });
  };
  const detail::Handles start(detail::leaves(initial), context);
  detail::Sized<tuff_minimize_report> report;
  Tree found = detail::rebuild(initial, detail::receive(start.size(), [&](tuff_array* out) {
    return tuff_minimize(call, &evaluate, start.data(), start.size(), &options, out, &report);
  }));
  return {std::move(found),  report.loss,        report.gradient_norm,
          report.iterations, report.evaluations, static_cast<Stop>(report.stop)};
}

}  // namespace tuff

#endif
