// Renders a picture: the still life, the Cornell box, or an OBJ file in the Cornell box's room.

#include "../common/image.hpp"
#include "../common/program.hpp"
#include "scenes.hpp"

using namespace example;
using namespace tracer;

namespace {

/// A launch of this many paths stays well short of a GPU driver's time limit.
constexpr std::uint64_t paths_in_a_pass = 1 << 22;

std::vector<Object> exhibit(const std::string& mesh, const std::string& texture) {
  Material material{HostColour(texture.empty() ? 0.7 : 1)};
  if (!texture.empty()) material.texture = srgb_to_linear(read_picture(texture, 1024));
  const Shape shape = fit(read_obj(mesh));
  std::printf("mesh triangles=%zu fitted_area=%.6g\n", shape.size() / 3, area(shape));
  std::vector<Object> objects = cornell::room();
  objects.push_back({place(shape, {0, -0.35, 0}, HostVector(0.64), 30 * degree), material});
  return objects;
}

void program(int argc, char** argv) {
  std::string device = "auto", name = "cornell", mesh, texture, out = "build/path-tracer";
  std::uint64_t width = 256, height = 256, samples = 64;
  Sampling sampling;
  parse_flags(argc, argv, "Renders a scene with a path tracer.",
              {device_flag(device),
               {"scene", name, "cornell or still-life"},
               {"mesh", mesh, "an OBJ file, to stand in the Cornell box in place of its blocks"},
               {"texture", texture, "a square PNG or JPEG for that mesh"},
               {"width", width, "in pixels"},
               {"height", height, "in pixels"},
               {"samples", samples, "paths for each pixel"},
               {"depth", sampling.depth, "the most surfaces that a path meets"},
               {"out", out, "the folder for render.png"}});
  const bool is_cornell = name == "cornell";
  if (!is_cornell && name != "still-life") {
    throw std::runtime_error("--scene takes cornell or still-life, not " + name);
  }
  if (!is_cornell && !mesh.empty()) throw std::runtime_error("--mesh needs --scene cornell");
  if (mesh.empty() && !texture.empty()) throw std::runtime_error("--texture needs --mesh");
  if (std::max(width, height) > 16384) throw std::runtime_error("a side has at most 16384 pixels");

  const tuff::Context context = open_device(device);
  const Scene scene = upload(context, !is_cornell    ? still_life::objects()
                                      : mesh.empty() ? cornell::box()
                                                     : exhibit(mesh, texture));
  const Camera camera = (is_cornell ? cornell::camera : still_life::camera)(width, height);

  const Stopwatch stopwatch;
  Colour image;
  for (std::uint64_t done = 0; done < samples; done += sampling.samples, ++sampling.seed) {
    sampling.samples =
        std::clamp<std::uint64_t>(paths_in_a_pass / (width * height), 1, samples - done);
    image += render(scene, camera, sampling) * (double(sampling.samples) / samples);
    eval(image);
  }
  const Picture picture = to_picture(image);
  const double milliseconds = stopwatch.milliseconds();
  write_picture(out, "render.png", linear_to_srgb(picture));
  std::printf("wrote render.png in %s\nresult ms=%.1f\n", out.c_str(), milliseconds);
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
