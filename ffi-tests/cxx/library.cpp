// Textures, optimisers and the numerical library.

#include <fstream>
#include <sstream>

#include "check.hpp"

using namespace tuff;

CASE(textures_are_sampled_and_differentiated) {
  const Float texels = variable(reshape(context.arange<float>(8), {2, 2, 2}));
  Texture texture(texels);
  const Vec2<Float> uv(0.5, 0.25);
  CHECK_IS(texture.sample<2>(uv), 1, 2);
  CHECK_IS(texture.sample(Vec2<float>(0.25, 0.75)).at(1), 5);
  CHECK_IS(texture.sample<2>(uv, 1), 3, 4);
  CHECK_IS(grad(texture.sample<2>(uv).y, texture.texels()), 0, 0.5, 0, 0.5, 0, 0, 0, 0);
  CHECK_THROWS(Error, texture.sample<3>(uv));
  texture.set_texels(texels * 2);
  CHECK_IS(texture.sample<2>(uv), 2, 4);

  const Texture row(context.array(Numbers{10, 20, 30}, {3, 1}), Filter::nearest, Wrap::mirror);
  CHECK_IS(row.sample<1>(context.array({-0.5, -2.5, -3.5}) / 3), 10, 30, 30);
}

CASE(optimisers_keep_their_state) {
  Optimizer sgd(context, Method::sgd);
  const auto x = sgd.add(Double(0), 0.1).set(Setting::momentum, 0.9).set_bounds(-1, 1);
  sgd.descend(x.value());
  x.set_value(clamp(x.value(), -5, 5));
  context.reset();
  Optimizer resumed = Optimizer::from_bytes(context, sgd.to_bytes());
  resumed.step(Double(1));
  CHECK_NEAR(resumed.parameter<double>(0).value(), 1e-15, -0.29);
  CHECK(resumed.steps() == 2 && resumed.size() == 1 && resumed.method() == Method::sgd);
  CHECK_THROWS(TypeError, resumed.parameter<float>(0));

  CHECK(x.set_bounds(2, 3).get(Setting::lower) == 2);
  sgd.step(Double(1));
  CHECK_IS(x.value(), 2);
}

CASE(the_library_reduces_and_multiplies) {
  const Double x = context.array(Numbers{3, 4, 0, -1}, {2, 2});
  CHECK_IS(mean(x) + mean(x, 0), 3, 3);
  CHECK_NEAR(norm(x, 1), 1e-15, 5, 1);
  CHECK_NEAR(logsumexp(log(abs(x) + 1)), 1e-15, std::log(12));
  CHECK_IS(Vec2<UInt32>(argmin(x), argmax(x, 1)), 3, 1, 0);
  CHECK_IS(Vec2<Bool>(any(x < 0, 1), all(x >= 0, 0)), 0, 1, 1, 0);
  CHECK_IS(dot(x, x), 25, 1);
  CHECK_IS(matmul(x, x), 9, 8, 0, 1);
  CHECK_IS(prefix_sum(x), 3, 7, 0, -1);
  CHECK_IS(prefix_sum(x, 0, Scan::exclusive), 0, 0, 3, 4);
  CHECK_IS(prefix_sum(x, 1, Scan::inclusive, From::last), 7, 4, -1, -1);
}

CASE(the_library_arranges) {
  const Float a = context.range<float>(5, -2, 2);
  const Float b = context.linspace<float>(0, 8, 2, Endpoint::excluded), rows = stack({a, b});
  CHECK_IS(concatenate({a, context.linspace<float>(0, 8, 3)}), 5, 3, 0, 4, 8);
  CHECK_IS(stack(Vec2<Float>(a, b), -1), 5, 0, 3, 4);
  CHECK_IS(unstack(rows, -1).at(1), 3, 4);
  CHECK_IS(take(rows, 1), 0, 4);
  CHECK_IS(put(rows, 0, a, 1), 5, 3, 3, 4);
  CHECK_IS(put_add(rows, context.array({1, 1}), 1), 5, 3, 2, 6);
  CHECK_IS(sort(rows), 3, 5, 0, 4);
  CHECK_IS(take_along(rows, argsort(rows, 0, Order::descending), 0), 5, 4, 0, 3);
  CHECK_IS(Vec2<UInt32>(searchsorted(b, 4), searchsorted(b, 4, Side::right)), 1, 2);
  CHECK_IS(compress(rows > 3), 0, 3);
}

CASE(random_numbers_have_their_laws) {
  // The published vector of Philox4x32-10 for a key and a counter of zeros.
  CHECK_IS((random_bits<std::uint32_t, 4>(0, 0u, 0)), 0x6627e8d5, 0xe169c58d, 0xbc57ac4c,
           0x9b00dbd8);
  const UInt32 lane = context.arange<std::uint32_t>(40000);
  const Vec2<Float> uniform = random_uniform<float, 2>(7, lane, 0);
  const Double normal = random_normal<double>(7, lane, 1);
  // Each tolerance is about five standard errors.
  CHECK_NEAR(mean(uniform.x * uniform.y), 0.006, 0.25);
  CHECK_NEAR(mean(normal * normal), 0.035, 1);
}

CASE(solvers_find_the_bottom_of_rosenbrocks_valley) {
  const auto valley = [](const Double& x, const Double& y) {
    return powi(1 - x, 2) + 100 * powi(y - x * x, 2);
  };
  for (MinimizeOptions options : {Solver::lbfgs, Solver::newton_cg}) {
    options.gradient_tolerance = 1e-9;
    const auto found = minimize(valley, std::tuple<Double, Double>(-1.2, 1), options);
    CHECK(found.stop == Stop::gradient && found.loss < 1e-15 && found.iterations > 5);
    CHECK_NEAR(std::get<1>(found.parameters), 1e-8, 1);
  }
  CHECK_THROWS(std::range_error,
               minimize([](const Double&) -> Double { throw std::range_error("no"); }, Double(1)));
}

/// The columns y and x of one of NIST's regressions.
static std::pair<Numbers, Numbers> read_nist(const std::string& name) {
  const std::string path = "../shared/data/nist/" + name;
  std::ifstream file(path);
  if (!file) throw Skipped{path + " is absent"};
  std::string line;
  for (int headings = 0; headings < 2 && std::getline(file, line);) {
    headings += line.rfind("Data:", 0) == 0;
  }
  Numbers ys, xs;
  for (double y, x; file >> y >> x;) ys.push_back(y), xs.push_back(x);
  return {ys, xs};
}

// Levenberg and Marquardt's method, on a Jacobian from forward mode.
CASE(misra1a_reaches_the_certified_parameters) {
  const auto [ys, xs] = read_nist("Misra1a.dat");
  const Double y = context.array(ys), x = context.array(xs);
  const auto residuals = [&](const Vec2<Double>& b) { return -b.x * expm1(-b.y * x) - y; };
  const auto inner = [](const Double& a, const Double& b) { return sum(a * b).item(); };

  for (Vec2<double> fit : {Vec2<double>(500, 1e-4), Vec2<double>(250, 5e-4)}) {
    double damping = 1e-3;
    for (int step = 0; step < 300 && damping > 1e-20; ++step) {
      const auto b = variable(Vec2<Double>(fit));
      const Double r = residuals(b), j0 = jvp(r, b, {1, 0}), j1 = jvp(r, b, {0, 1});
      eval(r, j0, j1);
      const Mat2<double> normal({inner(j0, j0) * (1 + damping), inner(j0, j1)},
                                {inner(j0, j1), inner(j1, j1) * (1 + damping)});
      const Vec2<double> trial = fit - inverse(normal) * Vec2<double>(inner(j0, r), inner(j1, r));
      const Double next = residuals(trial);
      // Near the end, rounding hides the gain.
      const bool is_no_worse = inner(next, next) < inner(r, r) * (1 + 1e-10);
      damping *= is_no_worse ? 0.3 : 2;
      if (is_no_worse) fit = trial;
    }
    CHECK_NEAR(fit / Vec2<double>(2.3894212918e+02, 5.5015643181e-04), 1e-9, 1, 1);
  }
}

CASE(frozen_functions_follow_what_they_capture) {
  struct {
    Float gain = 2, offset;
  } model;
  model.offset = context.array({0.0f, 1.0f});
  int traces = 0;
  const auto inner = freeze(context, [&](Float x) {
    ++traces;
    Float local = x * sqrt(Float(1));
    local *= model.gain;
    return local + model.offset;
  });
  const auto outer = freeze(context, [&](Float x) { return -inner(x); });
  CHECK_IS(inner(3), 6, 7);
  CHECK_IS(inner(4), 8, 9);
  CHECK(traces == 1);
  model.gain = 5;
  CHECK_IS(inner(3), 15, 16);
  CHECK_IS(outer(3), -15, -16);
  model.offset += 10;
  CHECK_IS(outer(3), -25, -26);
  const int settled = traces;
  CHECK_IS(outer(4), -30, -31);
  CHECK(traces == settled);

  std::vector<Float> weights{context.scalar(2.0f)};
  const auto weigh = [&](Float x) { return weights[0] * x; };
  const auto weighed = freeze(context, weigh);
  CHECK_IS(weighed(3), 6);
  weights = std::vector<Float>{context.scalar(4.0f)};
  CHECK_THROWS(StateError, weighed(3));
  CHECK_IS(freeze(context, weigh)(3), 12);
}

CASE(frozen_functions_assign_what_they_capture) {
  Float count = 0;
  const auto counting = freeze(context, [&](Float x) { return (count += 1) * x; });
  const auto outer = freeze(context, [&](Float x) { return counting(x); });
  for (const int k : {1, 2, 3}) CHECK_IS(counting(2), 2.0 * k);
  for (const int k : {4, 5, 6}) CHECK_IS(outer(2), 2.0 * k);

  Float mode;
  const auto setting = freeze(context, [&](Float x) { return mode = 1, x; });
  for (int i = 0; i < 2; ++i) {
    mode = 7;
    setting(0);
    CHECK_IS(mode, 1);
  }

  Float total = context.scalar(0.0f), scratch;
  const auto adding = freeze(context, [&](Float x) { return total += x; });
  CHECK_IS(adding(3), 3);
  CHECK_THROWS(StateError, adding(3));

  int traces = 0;
  const auto spilling = freeze(context, [&](Float x) {
    ++traces;
    scratch = 2 * x;
    return scratch + 1;
  });
  for (const int k : {1, 2}) CHECK_IS(spilling(k), 2.0 * k + 1);
  CHECK(traces == 1);
}

CASE(a_frozen_function_has_any_number_of_results) {
  const auto copies = freeze(context, [](Float x) { return std::vector<Float>(257 * 257, 2 * x); });
  const std::vector<Float> many = copies(3);
  CHECK(many.size() == 257 * 257);
  CHECK_IS(many.back(), 6);
}

CASE(frozen_functions_replay) {
  int traces = 0;
  const auto scaled = freeze(context, [&](const std::vector<Double>& xs, Double factor) {
    ++traces;
    return map_arrays(xs, [&](const Double& x) { return x * x * factor; });
  });
  const Double x = variable(context.array({1.0, 2.0}));
  CHECK_IS(scaled({x}, 2).at(0), 2, 8);
  CHECK_IS(grad(sum(scaled({x}, 3).at(0)), x), 6, 12);
  CHECK_IS(scaled({x, x + 1}, 1).at(1), 4, 9);
  CHECK(traces == 2);

  Optimizer sgd(context, Method::sgd);
  const auto p = sgd.add(Double(8), 0.25);
  const auto step = freeze(context, [&] { ++traces, sgd.descend(p.value() * p.value()); });
  for (int i = 0; i < 3; ++i) step();
  CHECK_IS(p.value(), 1);
  CHECK(traces == 3 && sgd.steps() == 3);
  CHECK_THROWS(StateError, freeze(context, [&] { return Double(sgd.steps()); })());
}
