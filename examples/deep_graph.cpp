// A graph of any depth: builds a long chain, differentiates it twice, evaluates it and frees it.
// Nothing recurses over the graph, so it also runs under `ulimit -s 256`.

#include "common/program.hpp"

using namespace example;
using Float = tuff::Float64;

namespace {

void program(int argc, char** argv) {
  std::string device = "auto";
  std::uint64_t steps = 1000000;
  parse_flags(argc, argv, "Differentiates a long chain of steps twice.",
              {device_flag(device), {"steps", steps, "links in the chain"}});
  const tuff::Context context = open_device(device);
  const Stopwatch stopwatch;
  constexpr double decay = 0.99999, at = 0.5;
  {
    const Float a = variable(context.scalar(at));
    Float z = 0;
    for (std::uint64_t step = 0; step < steps; ++step) z = z * decay + a;
    const Float y = z * z, slope = grad(y, a), curvature = jvp(slope, a, 1);
    tuff::eval(y, slope, curvature);

    // z is `a` times the sum of a geometric series.
    const double series = std::expm1(steps * std::log(decay)) / (decay - 1);
    const double exact = 2 * series * series;
    std::printf("result slope=%.9e exact_slope=%.9e curvature=%.9e exact_curvature=%.9e\n",
                slope.item(), exact * at, curvature.item(), exact);
  }
  std::printf("freed seconds=%.2f", stopwatch.milliseconds() / 1000);
  print_memory(context);
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
