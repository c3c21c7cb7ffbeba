// The gradient of an image of direct light for the scene's vertices.

#ifndef PATH_TRACER_GEOMETRY_HPP
#define PATH_TRACER_GEOMETRY_HPP

#include "camera.hpp"
#include "scene.hpp"

namespace tracer {

/// How many samples each term takes for each pixel. A term with none is left out.
struct GeometrySampling {
  /// The smooth change in what each ray sees.
  std::uint64_t shading = 4;
  /// The motion of the silhouettes and creases that the camera sees.
  std::uint64_t outlines = 4;
  /// The motion of the shadows' edges.
  std::uint64_t shadows = 16;
  std::uint64_t seed = 0;
};

/// The gradient for `scene.mesh.vertices()`, given that of the image which `render` makes at depth
/// 2. The vertices' normals and texture coordinates stay as they are.
Float vertex_gradient(Scene scene, const Camera& camera, const GeometrySampling& sampling,
                      const Colour& image_gradient);

}  // namespace tracer

#endif
