// Renders a textured square, and recovers its textures from the images. Lines that start with
// "run" or "result" hold NAME=VALUE fields, for scripts.

#include "job.hpp"

using namespace example;

namespace {

/// What one optimisation measured.
struct Record {
  std::vector<double> losses, milliseconds;
  std::uint64_t most_kernels_in_a_step = 0;
};

void program(int argc, char** argv) {
  Job job;
  std::uint64_t runs = 1;
  std::vector<Flag> flags = job.flags();
  flags.push_back({"runs", runs, "independent optimisations, with a graph reset between them"});
  parse_flags(argc, argv, "Recovers a square's textures from eight images of it.", flags);

  const tuff::Context context = open_device(job.device);
  const Views views = make_views(context);
  Picture target;
  Vec3<Float> reference;
  {
    const Material truth = job.truth(context);
    target = albedo_picture(truth);
    reference = render(truth, views);
  }
  write_picture(job.out, "target.png", target);

  Record record;
  Material result;
  std::uint64_t compiled_after_third_step = 0;
  for (std::uint64_t run = 1; run <= runs; ++run) {
    context.reset(views, reference);
    record = {};
    Recovery recovery(context, first_guess(context));
    for (std::uint64_t step = 1; step <= job.steps; ++step) {
      const tuff::Stats before = context.stats();
      const Stopwatch stopwatch;
      record.losses.push_back(recovery.step(views, reference));
      record.milliseconds.push_back(stopwatch.milliseconds());
      const tuff::Stats after = context.stats();
      record.most_kernels_in_a_step =
          std::max(record.most_kernels_in_a_step, after.kernels_launched - before.kernels_launched);
      if (step > 3) compiled_after_third_step += after.kernels_compiled - before.kernels_compiled;
      if (run == 1) show_progress(step, job.steps, record.losses.back());
    }
    result = recovery.material();
    std::printf("run number=%" PRIu64 " loss=%.6e", run, record.losses.back());
    print_memory(context);
  }

  const double decibels = write_results(job, context, target, result, record.losses);
  std::printf("result device=%s first_loss=%.6e loss=%.6e psnr_db=%.2f median_ms_per_step=%.3f "
              "kernels_per_step=%" PRIu64 " compiled_after_third_step=%" PRIu64 "\n",
              context.device().name.c_str(), record.losses.front(), record.losses.back(), decibels,
              median(record.milliseconds), record.most_kernels_in_a_step,
              compiled_after_third_step);
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
