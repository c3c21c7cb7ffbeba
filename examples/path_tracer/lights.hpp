// The two ways in which a path finds a lamp: by aiming at one, and by landing on one.

#ifndef PATH_TRACER_LIGHTS_HPP
#define PATH_TRACER_LIGHTS_HPP

#include "surface.hpp"

namespace tracer {

struct Light {
  Colour radiance;
  /// The chance that `aim_at_light` gives a unit of solid angle about this direction. It is 0
  /// where there is no light.
  Float density;
};

inline Light light_from(const Scene& scene, const UInt32& object, const Float& distance,
                        const Float& facing) {
  const Float density = gather(scene.lights.density, object) * distance * distance / facing;
  return {select(facing > 0, row(scene.parameters.emission, object), 0),
          select(facing > 0, density, 0)};
}

struct Aim {
  Vector direction;
  Float distance;
  Light light;
};

/// Draws a point on a lamp, with the density of `Lights`.
inline tuff::Hit<float> point_on_lamp(const Scene& scene, const Vector& random) {
  tuff::Hit<float> point;
  point.face = gather(scene.lights.faces,
                      searchsorted(scene.lights.cumulative, random.z, tuff::Side::right));
  const Float reach = sqrt(random.x);
  point.u = reach * random.y;
  point.v = reach - point.u;
  return point;
}

/// Aims at such a point. Something may stand in the way.
inline Aim aim_at_light(const Scene& scene, const Vector& from, const Vector& random) {
  const tuff::Hit<float> point = point_on_lamp(scene, random);
  const Vector offset = scene.mesh.interpolate<3>(point, scene.mesh.vertices()) - from;
  const Float distance = length(offset);
  const Vector direction = offset * (1 / distance);
  const Float facing = -dot(row(scene.face_normal, point.face), direction);
  return {direction, distance,
          light_from(scene, gather(scene.object, point.face), distance, facing)};
}

}  // namespace tracer

#endif
