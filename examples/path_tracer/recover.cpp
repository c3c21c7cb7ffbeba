// Recovers a mesh's texture from images of it in the Cornell box's room, where much of its light
// has come off the coloured walls.

#include "../common/image.hpp"
#include "../common/program.hpp"
#include "scenes.hpp"

using namespace example;
using namespace tracer;

namespace {

constexpr std::uint64_t view_count = 8, step_samples = 4;
constexpr double smoothing = 7e-4;

/// The mesh floats in the room, with wide white lamps above it and across the open side.
Scene stage(const tuff::Context& context, const Shape& shape, const Picture& texture) {
  std::vector<Object> objects = cornell::room();
  objects[cornell::lamp] = {place(square(), {0, 0.99, 0.2}, {0.6, 0.6, 1}, 90 * degree, {1, 0, 0}),
                            {{}, HostColour(3.2)}};
  objects.push_back({place(square(), {0, 0, 1}, {1, 1, 1}, 180 * degree), {{}, HostColour(0.9)}});
  Material material;
  material.texture = texture;
  objects.push_back({place(fit(shape), {0, -0.35, 0}, HostVector(0.33), 180 * degree), material});
  return upload(context, objects);
}

/// Round the mesh, from above and from below by turns.
Camera view(std::size_t number, std::uint64_t side) {
  const float turn = 2 * pi * (3 * number + 1) / view_count, rise = number % 2 ? -0.35f : 0.4f;
  const HostVector centre(0, -0.35, 0);
  return {centre + HostVector(0.97 * std::sin(turn), rise, 0.97 * std::cos(turn)), centre,
          42 * degree, side, side};
}

/// The total variation. A little of it in the loss settles the texels that the images hardly show.
Float variation(const Float& texels) {
  const std::uint64_t pairs = texels.shape()[0] - 1;
  Float total = 0;
  for (const int axis : {0, 1}) {
    total += sum(hypot(slice(texels, axis, 1, pairs) - slice(texels, axis, 0, pairs), 0.02));
  }
  return total;
}

/// No two images or gradients share their random numbers.
Sampling fresh(std::uint64_t samples) {
  static std::uint64_t seed = 0;
  Sampling sampling;
  sampling.samples = samples;
  sampling.seed = seed++;
  return sampling;
}

/// Moves the scene's texture until its images are like `references`, and tells of each step.
void descend(Scene& scene, const std::vector<Colour>& references, std::uint64_t steps,
             const std::function<void(std::uint64_t step, double loss)>& tell) {
  Float& texels = scene.parameters.texels[0];
  tuff::Optimizer adam(context_of(texels), tuff::Method::adam);
  // Replay needs colours above 0.
  const auto unknown = adam.add(texels, 0).set_bounds(1e-3, 1);
  texels = unknown.value();
  for (std::uint64_t step = 0; step < steps; ++step) {
    const Colour& reference = references[step % view_count];
    const Camera camera = view(step % view_count, reference.x.shape()[0]);
    const Colour error = render(scene, camera, fresh(step_samples)) - reference;
    const Float loss = mean(dot(error, error)) / 3;
    eval(error, loss);
    const Float gradient = replay(scene, camera, fresh(step_samples), error).texels[0];
    unknown.set(tuff::Setting::rate, 0.1 * std::pow(0.05, double(step) / steps));
    adam.step(gradient + smoothing * grad(variation(texels), texels));
    texels = unknown.value();
    tell(step + 1, loss.item());
  }
}

Picture shown(const Float& texels) {
  const tuff::Shape shape = texels.shape();
  return linear_to_srgb({int(shape[1]), int(shape[0]), texels.to_vector()});
}

/// The numbers of a picture at `places`.
Picture picked(const Picture& picture, const std::vector<std::uint32_t>& places) {
  Picture part{int(places.size() / 3), 1, {}};
  for (const std::uint32_t place : places) part.rgb.push_back(picture.rgb[place]);
  return part;
}

void program(int argc, char** argv) {
  std::string device = "auto", mesh, texture, out = "build/path-tracer";
  std::uint64_t side = 96, texture_side = 96, steps = 200, samples = 128;
  parse_flags(argc, argv, "Recovers a mesh's texture from eight path-traced images of it.",
              {device_flag(device),
               {"mesh", mesh, "an OBJ file with texture coordinates, in place of a ball"},
               {"texture", texture, "a square PNG or JPEG to recover, in place of a pattern"},
               {"pixels", side, "along an image's side"},
               {"texels", texture_side, "along the texture's side"},
               {"samples", samples, "paths for each pixel of the target images"},
               {"steps", steps, "steps of Adam, with one image each"},
               {"out", out, "the folder for the pictures"}});
  if (std::max(side, texture_side) > 4096) throw std::runtime_error("a side is at most 4096");
  const auto pattern = [](float u, float v) {
    return HostColour(0.1f + 0.7f * v, (int(8 * u) + int(4 * v)) % 2 ? 0.7f : 0.1f,
                      0.8f - 0.7f * v);
  };
  const Picture truth = texture.empty() ? *painted(int(texture_side), pattern).texture
                                        : srgb_to_linear(read_picture(texture, int(texture_side)));
  const Shape shape = mesh.empty() ? sphere() : read_obj(mesh);
  if (std::all_of(shape.begin(), shape.end(),
                  [&](const Corner& corner) { return all(corner.uv == shape[0].uv); })) {
    throw std::runtime_error(mesh + " has no texture coordinates; unwrap it and export it again");
  }
  const tuff::Context context = open_device(device);
  Scene scene = stage(context, shape, truth);
  Float& texels = scene.parameters.texels[0];

  const auto photograph = [&](const std::string& name) {
    const Picture picture =
        linear_to_srgb(to_picture(render(scene, view(0, side), fresh(samples))));
    write_picture(out, name + ".png", picture);
    write_picture(out, name + "-texture.png", shown(texels));
    return picture;
  };

  const Picture target = photograph("target"), target_texture = shown(texels);
  std::vector<Colour> references;
  Float covered = 0;
  for (std::size_t i = 0; i < view_count; ++i) {
    references.push_back(render(scene, view(i, side), fresh(samples)));
    covered += coverage(scene, view(i, side), fresh(step_samples))[0];
    eval(references.back(), covered);
  }
  const std::vector<std::uint32_t> seen = compress(covered >= 1).to_vector();
  if (seen.empty()) {
    throw std::runtime_error("no texel covers a pixel; use more --pixels or fewer --texels");
  }
  const auto decibels = [&] {
    return psnr(picked(shown(texels), seen), picked(target_texture, seen));
  };

  texels = full_like(texels, 0.2);
  const Picture before = photograph("before");
  const double start_decibels = decibels();

  std::vector<double> texture_errors;
  const Stopwatch stopwatch;
  descend(scene, references, steps, [&](std::uint64_t step, double loss) {
    texture_errors.push_back(std::pow(10, -decibels() / 10));
    show_progress(step, steps, loss);
  });
  const double milliseconds = stopwatch.milliseconds();

  const Picture after = photograph("after");
  write_picture(
      out, "summary.png",
      summary({{"Before", before},
               {"After", after},
               {"Target", target},
               {"Recovered texture", shown(texels)},
               {"True texture", target_texture}},
              texture_errors, "Mean square error of the seen texels, on " + context.device().name));
  std::printf("wrote before.png, after.png, target.png, their textures and summary.png in %s\n",
              out.c_str());
  std::printf("result seen_texels=%zu start_psnr_db=%.2f psnr_db=%.2f ms_per_step=%.1f\n",
              seen.size() / 3, start_decibels, decibels(), milliseconds / steps);
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
