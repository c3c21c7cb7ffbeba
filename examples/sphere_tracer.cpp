// Recovers a shape from one image by differentiating straight through a sphere tracer's marching
// loop. Each ray takes its own number of trips, and nothing tells Tuff how many.

#include <array>

#include "common/image.hpp"
#include "common/program.hpp"

using namespace example;
using tuff::Vec3;
using Float = tuff::Float32;

namespace {

constexpr int image_side = 96, ball_count = 5;
constexpr float blend = 0.1f, tolerance = 1e-3f, farthest = 6, edge_width = 0.02f;

/// Balls that melt into each other: the centre of each, and its radius in w.
using Blob = std::array<tuff::Vec4<Float>, ball_count>;

Blob unpack(const Float& numbers) {
  Blob blob;
  int next = 0;
  for_each_array(blob, [&](Float& number) { number = gather(numbers, next++); });
  return blob;
}

/// A smooth minimum, which never exceeds the true distance to the nearest ball.
Float distance(const Blob& blob, const Vec3<Float>& point) {
  Float total = 0;
  for (const auto& ball : blob) {
    total += exp((ball.w - length(point - Vec3<Float>(ball.x, ball.y, ball.z))) / blend);
  }
  return -blend * log(total);
}

struct March {
  /// How far the ray has come, and how far its last step was.
  Float travelled = 2, stride = farthest;
  /// The least distance to the shape so far, and where along the ray that was.
  Float closest = farthest, closest_at = 2;
  TUFF_FIELDS(travelled, stride, closest, closest_at)
};

Vec3<Float> render(const tuff::Context& context, const Blob& blob) {
  const Float across = (context.arange<float>(image_side) + 0.5) * (2.0 / image_side) - 1;
  const Vec3<Float> eye(0, 0, 4);
  const auto direction = normalize(Vec3<Float>(across, -reshape(across, {image_side, 1}), -3));

  const March march = tuff::while_loop(
      [](const March& ray) { return ray.stride > tolerance && ray.travelled < farthest; },
      [&](March ray) {
        ray.stride = distance(blob, eye + direction * ray.travelled);
        ray.closest_at = select(ray.stride < ray.closest, ray.travelled, ray.closest_at);
        ray.closest = min(ray.closest, ray.stride);
        ray.travelled += ray.stride;
        return ray;
      },
      March());

  // The normal is itself a gradient, so the loss has second derivatives of the distance.
  const Vec3<Float> point = variable(eye + direction * march.closest_at);
  const Vec3<Float> normal = normalize(vjp(distance(blob, point), point, ones_like(point.x)));
  const auto lamp = [&](const Vec3<float>& towards, const Vec3<float>& colour) {
    return colour * max(dot(normal, normalize(towards)), 0);
  };
  const Vec3<Float> lit = lamp({-1, 1, 1}, {0.9, 0.55, 0.25}) + lamp({2, 1, 1}, {0.1, 0.4, 0.6}) +
                          lamp({0, -2, 1}, {0.25, 0.1, 0.35}) + 0.08;
  // Rays that just miss get some colour, which gives the silhouette a derivative.
  const Float miss = march.closest / edge_width;
  return lit / (1 + miss * miss);
}

void program(int argc, char** argv) {
  std::string device = "auto", out = "build/sphere-tracer";
  std::uint64_t steps = 150;
  parse_flags(argc, argv, "Recovers a shape from an image, through a sphere tracer.",
              {device_flag(device),
               {"steps", steps, "steps of Adam"},
               {"out", out, "the folder for the pictures"}});
  const tuff::Context context = open_device(device);

  const Float truth = context.array<float>({0.0f,   -0.1f,  0.0f,  0.45f,  //
                                            -0.5f,  0.5f,   0.1f,  0.3f,   //
                                            0.4f,   0.55f,  -0.1f, 0.22f,  //
                                            -0.45f, -0.6f,  0.1f,  0.2f,   //
                                            0.6f,   -0.45f, 0.1f,  0.26f});
  const Float guess = context.array<float>({0.0f,   0.0f,   0.0f, 0.35f,  //
                                            -0.35f, 0.35f,  0.0f, 0.35f,  //
                                            0.35f,  0.35f,  0.0f, 0.35f,  //
                                            -0.35f, -0.35f, 0.0f, 0.35f,  //
                                            0.35f,  -0.35f, 0.0f, 0.35f});
  const Vec3<Float> reference = render(context, unpack(truth));
  const Picture target = to_picture(reference, image_side);
  write_picture(out, "target.png", target);

  tuff::Optimizer adam(context, tuff::Method::adam);
  const auto numbers = adam.add(guess, 0).set_bounds(-1, 1);
  std::vector<double> losses;
  for (std::uint64_t step = 1; step <= steps; ++step) {
    numbers.set(tuff::Setting::rate, 0.02 * (steps - step + 1) / steps);
    const Vec3<Float> error = render(context, unpack(numbers.value())) - reference;
    const Float loss = sum(dot(error, error)) / (3 * image_side * image_side);
    adam.descend(loss);
    losses.push_back(loss.item());
    show_progress(step, steps, losses.back());
  }

  const Picture start = to_picture(render(context, unpack(guess)), image_side);
  const Picture recovered = to_picture(render(context, unpack(numbers.value())), image_side);
  write_picture(out, "recovered.png", recovered);
  write_picture(out, "summary.png",
                summary({{"Target", target}, {"Start", start}, {"Recovered", recovered}}, losses,
                        "Loss on " + context.device().name));
  std::printf("wrote target.png, recovered.png and summary.png in %s\n", out.c_str());
  std::printf("result start_psnr_db=%.2f psnr_db=%.2f worst_parameter_error=%.4f\n",
              psnr(start, target), psnr(recovered, target),
              reduce_max(abs(numbers.value() - truth)).item());
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
