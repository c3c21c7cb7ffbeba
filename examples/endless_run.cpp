// A run without end: a plain descent loop, which needs no reset to stay in flat memory.

#include "common/program.hpp"

using namespace example;
using Float = tuff::Float32;

namespace {

void program(int argc, char** argv) {
  std::string device = "auto";
  std::uint64_t runs = 10, steps = 2000;
  parse_flags(argc, argv, "Follows a moving target by gradient descent, in flat memory.",
              {device_flag(device),
               {"runs", runs, "positions of the target"},
               {"steps", steps, "steps for each"}});
  const tuff::Context context = open_device(device);

  Float x = variable(context.zeros<float>(1000));
  for (std::uint64_t run = 1; run <= runs; ++run) {
    const Float target = sin(context.arange<float>(1000) + run % 1000);
    for (std::uint64_t step = 0; step < steps; ++step) {
      const Float loss = sum((x - target) * (x - target));
      // Once the old x is gone nothing can ask about it, so Tuff frees the history.
      x = variable(x - 0.1 * grad(loss, x));
      tuff::eval(x);
    }
    const float error = reduce_max(abs(x - target)).item();
    std::printf("run number=%" PRIu64 " error=%.3e", run, error);
    print_memory(context);
  }

  set_label(x, "position");
  std::printf("%s", context.live_report(3).c_str());
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
