// Fixed points, roots, conjugate gradients and minima, with their derivatives.

#include "check.hpp"

using namespace tuff;

namespace {

struct Point {
  Double x, y;
  TUFF_FIELDS(x, y)
};

}  // namespace

CASE(a_root_is_a_tree) {
  const Double area = variable(context.scalar(8.0));
  const auto gaps = [&](const Point& p) { return std::pair(p.x * p.y - area, p.y - 2 * p.x); };
  const Point found = root(gaps, Point{context.scalar(1.0), 1});
  CHECK_NEAR(found.y, 1e-12, 4);
  CHECK_NEAR(grad(found.y, area), 1e-12, 1 / 4.0);
  CHECK_NEAR(grad(grad(found.y, area), area), 1e-12, -1 / 64.0);
  CHECK_NEAR(grad(as_root(gaps, Point{context.scalar(2.0), 4}).y, area), 1e-12, 1 / 4.0);
  CHECK_THROWS(ShapeError, root([](const Point& p) { return p.x; }, found));
}

CASE(a_fixed_point_is_mapped) {
  const Double squares = variable(context.array({4.0, 16.0}));
  const auto heron = [](const Double& a) {
    return fixed_point([&](const Double& x) { return (x + a / x) / 2; }, a);
  };
  CHECK_NEAR(grad(sum(vmap(heron, squares)), squares), 1e-12, 1 / 4.0, 1 / 8.0);
  SolveOptions hasty;
  hasty.max_iterations = 2;
  const auto halve = [](const Double& x) { return x / 2 + 1; };
  CHECK(std::isnan(fixed_point(halve, context.scalar(9.0), hasty).item()));
}

CASE(conjugate_gradients_take_a_start_and_a_preconditioner) {
  const Double d = variable(context.array({1.0, 3.0})), b = context.array({4.0, 9.0});
  const auto apply = [&](const Double& x) { return d * x + sum(x); };
  SolveOptions options;
  options.tolerance = 1e-13;
  CHECK_NEAR(conjugate_gradients(apply, b), 1e-12, 1, 2);
  CHECK_NEAR(conjugate_gradients(apply, b, b, options), 1e-12, 1, 2);
  const Double x = conjugate_gradients(apply, b, b, [&](const Double& r) { return r / d; });
  CHECK_NEAR(grad(sum(x), d), 1e-12, -3 / 7.0, -2 / 7.0);
}

CASE(a_minimiser_has_derivatives) {
  const Double a = variable(context.scalar(2.0));
  const auto loss = [&](const Double& x) { return exp(x) - a * x; };
  const Double x = minimize(loss, context.scalar(0.0)).parameters;
  CHECK_NEAR(grad(grad(x, a), a), 1e-10, -1 / 4.0);
}
