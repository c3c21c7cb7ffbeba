// Images of a scene, and their derivatives. Each function only records. An image is one kernel.

#ifndef PATH_TRACER_TRACER_HPP
#define PATH_TRACER_TRACER_HPP

#include "camera.hpp"
#include "scene.hpp"

namespace tracer {

struct Sampling {
  /// Paths for each pixel.
  std::uint64_t samples = 16;
  /// The most surfaces that a path meets, its lamp included: 2 gives direct light alone.
  std::uint64_t depth = 6;
  /// Russian roulette spares this many bounces.
  std::uint64_t roulette_after = 5;
  std::uint64_t seed = 0;
};

/// Each channel has the shape [height, width]. It has derivatives for `scene.parameters`.
Colour render(const Scene& scene, const Camera& camera, const Sampling& sampling);

/// The parameters' gradient, given the image's, by Tuff's own reverse mode through the loop. Take
/// another seed than for the image that gave `image_gradient`, or the result is biased.
/// Evaluate `image_gradient` first, or the paths wait for it in memory.
Parameters backpropagate(Scene scene, const Camera& camera, const Sampling& sampling,
                         const Colour& image_gradient);

/// The same by path replay (Vicini, Speierer and Jakob, 2021), which stores nothing for a bounce.
Parameters replay(Scene scene, const Camera& camera, const Sampling& sampling,
                  const Colour& image_gradient);

/// For each texel, how many pixels' worth of the image shows it directly.
std::vector<Float> coverage(Scene scene, const Camera& camera, const Sampling& sampling);

}  // namespace tracer

#endif
