// Where a ray lands.

#ifndef PATH_TRACER_SURFACE_HPP
#define PATH_TRACER_SURFACE_HPP

#include "scene.hpp"

namespace tracer {

/// A point of the scene. Both normals are on the side that the ray came from.
struct Surface {
  Vector position, face_normal, normal;
  Vector2 uv;
  UInt32 object;
  TUFF_FIELDS(position, face_normal, normal, uv, object)

  /// Just off the surface, so that a ray from there does not meet it again.
  Vector outside() const {
    const Vector size = abs(position);
    return position + face_normal * (1e-4 * (1 + max(size.x, max(size.y, size.z))));
  }
};

struct Landing {
  Bool found;
  Surface surface;
  Float distance;
  /// The cosine at the face's front: negative from behind, and 0 for a miss.
  Float facing;
};

/// `direction` has length 1. A lane whose mask is false finds nothing.
inline Landing trace(const Scene& scene, const Vector& origin, const Vector& direction,
                     const Bool& mask) {
  const tuff::Hit<float> hit = scene.mesh.intersect({origin, direction}, mask);
  const Vector front = row(scene.face_normal, hit.face, hit.valid);
  const Float facing = -dot(front, direction);
  const Vector face_normal = front * copysign(1, facing);
  const Vector normal = normalize(scene.mesh.interpolate<3>(hit, scene.normal));
  const Surface surface{
      origin + direction * hit.t, face_normal, normal * copysign(1, dot(normal, face_normal)),
      scene.mesh.interpolate<2>(hit, scene.uv), gather(scene.object, hit.face, hit.valid)};
  return {hit.valid, surface, hit.t, facing};
}

/// Three axes at right angles, with a normal for z (Duff and others, 2017).
struct Frame {
  explicit Frame(const Vector& normal) : z(normal) {
    const Float sign = copysign(1, z.z), a = -1 / (sign + z.z), b = z.x * z.y * a;
    x = {1 + sign * z.x * z.x * a, sign * b, -sign * z.x};
    y = {b, sign + z.y * z.y * a, -z.y};
  }
  Vector to_local(const Vector& v) const { return {dot(v, x), dot(v, y), dot(v, z)}; }
  Vector to_world(const Vector& v) const { return x * v.x + y * v.y + z * v.z; }

  Vector x, y, z;
};

}  // namespace tracer

#endif
