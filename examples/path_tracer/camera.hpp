// From pixels to rays, and back.

#ifndef PATH_TRACER_CAMERA_HPP
#define PATH_TRACER_CAMERA_HPP

#include "vectors.hpp"

namespace tracer {

/// A pinhole, with +y upward. A pixel is the mean over its own square.
struct Camera {
  HostVector eye, target;
  /// From top to bottom, in radians.
  float field_of_view;
  std::uint64_t width, height;
};

/// In pixels.
inline float focal_length(const Camera& camera) {
  return camera.height / (2 * std::tan(camera.field_of_view / 2));
}

inline tuff::Mat4<float> to_world(const Camera& camera) {
  return look_at(camera.eye, camera.target, {0, 1, 0});
}

/// Counts an image's samples, in the shape [height, width, samples].
inline UInt32 number_paths(const tuff::Context& context, const Camera& camera,
                           std::uint64_t samples) {
  return reshape(context.arange<std::uint32_t>(camera.height * camera.width * samples),
                 {camera.height, camera.width, samples});
}

/// The unit direction through a place in a pixel. Pixels count row by row.
inline Vector camera_ray(const Camera& camera, const UInt32& pixel, const Vector2& place) {
  const Float right = Float(pixel % camera.width) + place.x - camera.width / 2.0;
  const Float down = Float(pixel / camera.width) + place.y - camera.height / 2.0;
  return normalize(
      transform_direction(to_world(camera), Vector(right, -down, -focal_length(camera))));
}

struct Projection {
  Bool is_in_view;
  UInt32 pixel;
  /// The pixels in a unit of solid angle there.
  Float density;
};

/// Where a unit direction from the eye lies in the image.
inline Projection project(const Camera& camera, const Vector& direction) {
  const auto along = [&](const HostVector& axis) {
    return dot(direction, Vector(transform_direction(to_world(camera), axis)));
  };
  const Float cosine = along({0, 0, -1}), scale = focal_length(camera) / cosine;
  const Float right = along({1, 0, 0}) * scale + camera.width / 2.0;
  const Float down = along({0, -1, 0}) * scale + camera.height / 2.0;
  return {cosine > 0 && right >= 0 && right < camera.width && down >= 0 && down < camera.height,
          UInt32(down) * unsigned(camera.width) + UInt32(right), scale * scale / cosine};
}

}  // namespace tracer

#endif
