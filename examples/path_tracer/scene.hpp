// What a scene is made of, and its tables on the device.

#ifndef PATH_TRACER_SCENE_HPP
#define PATH_TRACER_SCENE_HPP

#include <optional>

#include "../common/picture.hpp"
#include "shape.hpp"

namespace tracer {

/// The cases of the switch in `scatter`.
enum class Finish : std::uint32_t { diffuse, conductor };

struct Material {
  /// It scales what either finish reflects, and so does the texture.
  HostColour colour{1, 1, 1};
  /// The radiance that leaves the front. A lamp is black from behind.
  HostColour emission{};
  Finish finish = Finish::diffuse;
  /// A conductor's GGX alpha, and its index of refraction, eta + i k.
  float roughness = 1;
  HostColour eta{}, k{};
  /// Linear colours. It repeats.
  std::optional<example::Picture> texture{};
};

struct Object {
  Shape shape;
  Material material;
};

/// What an image has derivatives for.
struct Parameters {
  /// A row for each object.
  Float colour, emission, roughness;
  /// [height, width, 3] for each object that has a texture, in their order.
  std::vector<Float> texels;
  TUFF_FIELDS(colour, emission, roughness, texels)
};

/// The emitting faces, which are drawn in proportion to their power.
struct Lights {
  UInt32 faces;
  /// The chance of drawing each face or an earlier one, but for the last.
  Float cumulative;
  /// For each object, the chance of drawing a unit of its area.
  Float density;
};

struct Scene {
  /// One mesh holds all objects.
  tuff::Mesh<float> mesh;
  /// For each face.
  UInt32 object;
  Float face_normal;
  /// For each vertex. An object's faces share one where they agree on its normal and `uv`.
  UInt32 vertex_object;
  Float normal, uv;
  /// For each object. `texture` counts from 1, and is 0 for none.
  UInt32 finish, texture;
  Float eta, k;
  Lights lights;
  Parameters parameters;
};

Scene upload(const tuff::Context& context, const std::vector<Object>& objects);

}  // namespace tracer

#endif
