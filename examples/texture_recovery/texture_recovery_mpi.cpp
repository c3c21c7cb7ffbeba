// The texture recovery over several processes: `mpirun -n 4 texture_recovery_mpi`. Each rank
// renders its share of the views, the gradients are summed, and every rank takes the same step.

#include <mpi.h>

#include "job.hpp"

using namespace example;

namespace {

Float sum_over_ranks(const Float& share) {
  std::vector<float> values = share.to_vector();
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                MPI_COMM_WORLD);
  return context_of(share).array(values, share.shape());
}

void program(int argc, char** argv) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Job job;
  parse_flags(argc, argv, "Recovers a square's textures, with its views shared among MPI ranks.",
              job.flags());

  const tuff::Context context = open_device(job.device);
  const Material truth = job.truth(context);
  const Picture target = albedo_picture(truth);
  if (rank == 0) write_picture(job.out, "target.png", target);
  const Views views = make_views(context, rank, ranks);
  const Vec3<Float> reference = render(truth, views);
  tuff::eval(reference);

  Recovery recovery(context, first_guess(context));
  std::vector<double> losses;
  for (std::uint64_t step = 1; step <= job.steps; ++step) {
    const Material material = recovery.material();
    const Float own_loss = image_loss(render(material, views), reference);
    const auto share = std::pair(own_loss, grad(own_loss, material));
    tuff::eval(share);
    const auto [loss, gradient] = map_arrays(share, sum_over_ranks);
    recovery.adam.step(gradient);
    losses.push_back(loss.item());
    if (rank == 0) show_progress(step, job.steps, losses.back());
  }

  if (rank != 0) return;
  const double decibels = write_results(job, context, target, recovery.material(), losses);
  std::printf("result ranks=%d first_loss=%.6e loss=%.6e psnr_db=%.2f\n", ranks, losses.front(),
              losses.back(), decibels);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  // The other ranks would wait for ever for one that had only returned.
  if (run(program, argc, argv) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
}
