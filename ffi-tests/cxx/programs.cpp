// vmap, scan, iterate and Jacobians.

#include "check.hpp"

using namespace tuff;

namespace {

struct Spring {
  Double position, velocity;
  TUFF_FIELDS(position, velocity)
};

}  // namespace

CASE(vmap_takes_trees_and_axes) {
  const Double rows = reshape(context.array({1.0, 2.0, 3.0, 4.0, 5.0, 6.0}), {2, 3});
  const Double gain = variable(context.scalar(2.0));
  const auto energy = [&](const Spring& spring, const Double& mass) {
    return gain * mass * dot(spring.position, spring.velocity);
  };
  const Double each = vmap(energy, Along{1, Spring{rows, rows}}, context.array({1.0, 10.0, 100.0}));
  CHECK_IS(each, 34, 580, 9000);
  CHECK_IS(grad(sum(each), gain), 4807);
  CHECK_IS(vmap<1>([](const Double& row) { return -row; }, rows), -1, -4, -2, -5, -3, -6);
  CHECK_IS(vmap<no_axis>([&](const Double&) { return gain; }, rows), 2);
  CHECK_THROWS(ShapeError, vmap(energy, Spring{rows, rows}, transpose(rows)));
  CHECK_THROWS(StateError, vmap([](const Double& row) { return Double(sum(row).item()); }, rows));
  CHECK_IS(vmap([](const Double& row) { return sum(row); }, rows), 6, 15);
}

CASE(scan_stacks_what_each_trip_gives) {
  const Double x = variable(context.scalar(2.0)), coefficients = context.array({1.0, 2.0, 3.0});
  const auto horner = [&](const Double& total, const Double& c) {
    return std::pair(total * x + c, total);
  };
  const auto [value, partial] = scan(horner, Double(0), coefficients, From::last);
  CHECK_IS(value, 17);
  CHECK_IS(partial, 8, 3, 0);
  CHECK_IS(grad(grad(value, x), x), 6);

  const auto swing = [&](const Spring& s) {
    return std::pair(Spring{s.velocity, -x * s.position}, Nothing());
  };
  const Spring start{context.ones<double>({100}), context.zeros<double>({100})};
  CHECK_IS(grad(sum(scan(swing, start, 4).first.position), x), 400);
}

CASE(each_element_iterates_for_itself) {
  const Double a = variable(context.array({4.0, 1e6}));
  const auto root = [](const Double& square) {
    return iterate([&](const Double& x) { return abs(x * x - square) > 1e-13 * square; },
                   [&](const Double& x) { return (x + square / x) / 2; }, square);
  };
  const Double roots = vmap(root, a);
  CHECK_NEAR(roots, 1e-12, 2, 1000);
  CHECK_NEAR(grad(sum(roots), a), 1e-9, 0.25, 0.0005);
}

CASE(jacobians_and_hessians_have_a_block_for_each_pair) {
  const Spring s = variable(Spring{context.array({1.0, 2.0}), context.scalar(3.0)});
  const Double y = s.position * s.position * s.velocity;
  CHECK_IS(jacobian(y, s.position), 6, 0, 0, 12);
  const std::vector<Spring> blocks = jacobian(std::pair(y, sum(y)), s);
  CHECK_IS(blocks[0].velocity, 1, 4);
  CHECK_IS(blocks[1].position, 6, 12);
  CHECK_IS(hessian(sum(y), s.position), 6, 0, 0, 6);
  CHECK_IS(hessian(sum(y), s)[1].position, 2, 4);
}
