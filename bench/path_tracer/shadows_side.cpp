// Prints, as a line of JSON for each run, how fast a weighted sum of the pixels changes as each
// object moves. shadow_scenes.py writes the objects, and has the same camera, weights and motion.

#include <sstream>

#include "../../examples/common/program.hpp"
#include "../../examples/path_tracer/geometry.hpp"
#include "../../examples/path_tracer/tracer.hpp"

using namespace example;
using namespace tracer;

namespace {

/// An object drifts and grows, which turns no normal.
template <class V>
V velocity(const V& point) {
  return V(0.6f, 0.5f, -0.3f) + point * 0.25f;
}

/// The first is the lamp.
std::vector<Object> read_objects(const std::string& paths) {
  std::vector<Object> objects;
  std::istringstream list(paths);
  for (std::string path; std::getline(list, path, ',');) {
    objects.push_back({read_obj(path), {HostColour(objects.size() == 1 ? 0.8f : 0.4f)}});
  }
  objects.at(0).material = {{0, 0, 0}, {40, 40, 40}};
  return objects;
}

/// Central differences of two images with the same paths.
std::vector<float> differences(const tuff::Context& context, const std::vector<Object>& objects,
                               const Camera& camera, const Sampling& sampling,
                               const Colour& weights) {
  constexpr float step = 0.02f;
  std::vector<float> slopes(objects.size());
  for (std::size_t moved = 0; moved < objects.size(); ++moved) {
    for (const float time : {-step, step}) {
      std::vector<Object> then = objects;
      for (Corner& corner : then[moved].shape) corner.position += velocity(corner.position) * time;
      const Colour image = render(upload(context, then), camera, sampling);
      slopes[moved] += sum(dot(weights, image)).item() / (2 * time);
    }
  }
  return slopes;
}

std::vector<float> along_velocity(const Scene& scene, const Float& gradient) {
  const UInt32 vertex = context_of(gradient).arange<std::uint32_t>(scene.vertex_object.size());
  const Float slopes = dot(row(gradient, vertex), velocity(row(scene.mesh.vertices(), vertex)));
  const Float zeros = zeros_like(scene.parameters.roughness);
  return scatter_add(zeros, scene.vertex_object, slopes).to_vector();
}

void program(int argc, char** argv) {
  std::string device = "auto", paths, shading = "4", outlines = "4", shadows = "16";
  std::uint64_t side = 64, runs = 8, degrees = 50, paths_per_pixel = 0;
  parse_flags(argc, argv, "Times the path tracer's gradient for the vertices.",
              {device_flag(device),
               {"objects", paths, "OBJ files, with commas between: a lamp, a floor and more"},
               {"side", side, "in pixels"},
               {"degrees", degrees, "the field of view"},
               {"shading", shading, "samples for each pixel, or 0"},
               {"outlines", outlines, "samples for each pixel, or 0"},
               {"shadows", shadows, "samples for each pixel, or 0"},
               {"differences", paths_per_pixel, "takes those instead, with so many paths a pixel"},
               {"runs", runs, "each with its own seed"}});
  GeometrySampling sampling{std::stoull(shading), std::stoull(outlines), std::stoull(shadows)};
  const tuff::Context context = open_device(device);
  const std::vector<Object> objects = read_objects(paths);
  const Scene scene = upload(context, objects);
  const Camera camera{{0, 3, 6}, {0, 0, 0}, degrees * degree, side, side};
  const Float ramp = (context.arange<float>(side) + 0.5) / side;
  const Colour weights(ramp * reshape(1 + ramp, {side, 1}) / (side * side));
  eval(weights);

  for (sampling.seed = 0; sampling.seed < runs; ++sampling.seed) {
    const Stopwatch stopwatch;
    const std::vector<float> slopes =
        paths_per_pixel > 0
            ? differences(context, objects, camera, {paths_per_pixel, 2, 5, sampling.seed}, weights)
            : along_velocity(scene, vertex_gradient(scene, camera, sampling, weights));
    std::printf("{\"seconds\": %.6f, \"slopes\": ", stopwatch.milliseconds() / 1000);
    char separator = '[';
    for (const float slope : slopes) std::printf("%c%.8g", std::exchange(separator, ','), slope);
    std::printf("]}\n");
  }
}

}  // namespace

int main(int argc, char** argv) { return run(program, argc, argv); }
