// Textures, optimisers and the numerical library.

#include <fstream>
#include <sstream>

#include "check.hpp"

using namespace tuff;

CASE(textures_are_sampled_and_differentiated) {
  const Float texels = variable(context.array(std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7}, {2, 2, 2}));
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
  Optimizer resumed = Optimizer::load(context, sgd.save());
  resumed.step(Double(1));
  CHECK_NEAR(resumed.parameter<double>(0).value(), 1e-15, -0.29);
  CHECK(resumed.steps() == 2 && resumed.size() == 1 && resumed.method() == Method::sgd);
  CHECK_THROWS(TypeError, resumed.parameter<float>(0));

  CHECK(x.set_bounds(2, 3).get(Setting::lower) == 2);
  sgd.step(Double(1));
  CHECK_IS(x.value(), 2);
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
    for (int step = 0; step < 50; ++step) {
      const auto b = variable(Vec2<Double>(fit));
      const Double r = residuals(b), j0 = jvp(r, b, {1, 0}), j1 = jvp(r, b, {0, 1});
      eval(r, j0, j1);
      const Mat2<double> normal({inner(j0, j0) * (1 + damping), inner(j0, j1)},
                                {inner(j0, j1), inner(j1, j1) * (1 + damping)});
      const Vec2<double> trial = fit - inverse(normal) * Vec2<double>(inner(j0, r), inner(j1, r));
      const Double next = residuals(trial);
      // Near the end, rounding hides the gain.
      const bool is_no_worse = inner(next, next) < inner(r, r) * (1 + 1e-10);
      damping *= is_no_worse ? 0.1 : 10;
      if (is_no_worse) fit = trial;
    }
    CHECK_NEAR(fit / Vec2<double>(2.3894212918e+02, 5.5015643181e-04), 1e-9, 1, 1);
  }
}
