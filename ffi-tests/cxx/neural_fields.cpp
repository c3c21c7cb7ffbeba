// Encodings, and an optimiser's moments and rows.

#include <cmath>

#include "check.hpp"

using namespace tuff;

CASE(a_hash_grid_interpolates_each_level) {
  // Levels of 1 and 2 cells, with the vertices 0, 1 and 2, 3, 4.
  HashGrid grid{1, 2, 1, 4, 1, 2};
  const Float table = variable(reshape(context.arange<float>(5), grid.shape()));
  const Float point = variable(context.array({0.25f}));
  CHECK_IS(grid(table, point), 0.25, 2.5);
  CHECK_IS(grad(sum(grid(table, point)), point), 3);
  CHECK_IS(grad(sum(grid(table, point)), table), 0.75, 0.25, 0.5, 0.5, 0);
  grid.interpolation = Interpolation::smoothstep;
  CHECK_IS(grid(table, point), 0.15625, 2.5);
  grid.table_size = 3;
  CHECK_THROWS(InvalidArgumentError, grid.shape());
}

CASE(points_and_directions_are_encoded) {
  const double root = std::sqrt(0.5), first = std::sqrt(0.25 / std::acos(-1.0));
  CHECK_NEAR(frequency_encoding(context.array({0.25}), 2), 1e-15, root, root, 1, 0);
  const Vec3<Double> up(context.array({0.0}), 0, 1);
  CHECK_NEAR(stack(spherical_harmonics(up, 1)), 1e-15, first, 0, std::sqrt(3.0) * first, 0);
}

CASE(rows_are_taken_with_their_moments) {
  Optimizer rmsprop(context, Method::rmsprop);
  const auto x = rmsprop.add(context.array({1.0, 2.0, 3.0}), 0.5);
  x.set(Setting::beta2, 0.75).set(Setting::epsilon, 0);
  x.set(Setting::uniform, 1).set(Setting::sparse, 1);
  rmsprop.step(context.array({2.0, 0.0, 4.0}));
  CHECK_IS(x.value(), 0.5, 2, 2);
  rmsprop.take_rows(context.array({2, 0, 0}));
  CHECK_IS(x.moment(1), 4, 1, 1);
  x.set_moment(1, x.moment(1) + 1);
  x.take_rows(x.value() > 1);
  CHECK_IS(x.moment(1), 5);
}
