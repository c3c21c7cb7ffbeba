// A pixel is an integral over its square and over the lamps. Its derivative is the integral of the
// derivative, and one more along each edge where the light jumps: the jump times the edge's speed.
// Each term below is a sum whose gradient estimates one of these, and whose value means nothing.

#include "geometry.hpp"

#include <numeric>

#include "path.hpp"

namespace tracer {
namespace {

/// How far a ray passes beside an edge, in radians.
constexpr float clearance = 2e-5;

/// What each sample draws at random. Each use has its own counter.
enum Counter : std::uint32_t { in_pixel, on_lamp, on_edge };

struct Lamp {
  Vector point, normal;
  /// Its radiance over the point's density, which changes as the face grows.
  Colour intensity;
};

/// Consecutive numbers cover the lamps evenly: they step along a lattice with a random shift.
Lamp draw_lamp(const Scene& scene, std::uint64_t seed, const UInt32& number) {
  const auto step = [&](std::uint32_t stride) { return Float(number * stride) * 0x1p-32; };
  const Vector place = Vector(step(3518319155), step(2882110345), step(2360945575)) +
                       tuff::random_uniform<float, 3>(seed, number * 0u, unsigned(on_lamp));
  const tuff::Hit<float> drawn = point_on_lamp(scene, place - floor(place));
  const auto at = [&](const Float& u, const Float& v) {
    return scene.mesh.interpolate<3>({drawn.t, drawn.face, u, v, true}, scene.mesh.vertices());
  };
  const Vector area = cross(at(1, 0) - at(0, 0), at(0, 1) - at(0, 0));
  const UInt32 object = gather(scene.object, drawn.face);
  const Float density = gather(scene.lights.density, object) * detach(length(area)) / length(area);
  return {at(drawn.u, drawn.v), normalize(area), row(scene.parameters.emission, object) / density};
}

/// A point on the silhouettes from `viewpoint`. Each run of `strata` samples shares out the edges.
tuff::Silhouette<float> draw_edge(const Scene& scene, const Vector& viewpoint, std::uint64_t seed,
                                  const UInt32& number, std::uint64_t strata, tuff::Seams seams) {
  const Vector2 random = tuff::random_uniform<float, 2>(seed, number, unsigned(on_edge));
  const Float which = (Float(number % strata) + random.x) / strata;
  return scene.mesh.sample_silhouette(viewpoint, {which, random.y}, seams);
}

/// The BRDF times the cosine at the shading normal.
Colour reflected(const Scene& scene, const Surface& surface, const Vector& to_viewer,
                 const Vector& to_lamp) {
  return scatter(scene, surface, to_viewer, to_lamp, {0, 0}).given.value;
}

/// What a camera's ray brings: the light of a lamp that it meets, and that of `lamp` by one bounce.
Colour direct_light(const Scene& scene, Landing landing, const Vector& direction,
                    const Lamp& lamp) {
  // Beside a silhouette, a smooth normal may look away from the eye. `render` leaves that thin rim
  // black. Here it is lit, so that the light jumps at the mesh's edge, where the samples are.
  Vector& normal = landing.surface.normal;
  normal = normalize(normal - direction * max(dot(normal, direction) + 1e-3, 0));

  const Vector origin = landing.surface.outside(), offset = lamp.point - origin;
  const Float distance = length(offset);
  const Vector to_lamp = offset / distance;
  const Float cosine = -dot(lamp.normal, to_lamp);
  const Bool may_be_lit = reflects(scene, landing) && cosine > 0;
  const Bool is_lit =
      may_be_lit && !scene.mesh.occluded({origin, to_lamp, 0, 0.999 * distance}, may_be_lit);
  const Colour arriving = lamp.intensity * (cosine / (distance * distance));
  return light_from(scene, landing.surface.object, landing.distance, landing.facing).radiance +
         select(is_lit, reflected(scene, landing.surface, -direction, to_lamp) * arriving, 0);
}

/// How much the loss gains from a unit of each channel, over a unit of solid angle from the eye.
Colour importance(const Camera& camera, const Colour& image_gradient, const Vector& direction) {
  const Projection seen = project(camera, direction);
  return map_arrays(image_gradient, [&](const Float& channel) {
    const Float pixels = broadcast_to(channel, {camera.height, camera.width});
    return select(seen.is_in_view, gather(pixels, seen.pixel, seen.is_in_view) * seen.density, 0);
  });
}

Float shading(const Scene& scene, const Camera& camera, const Colour& image_gradient,
              std::uint64_t samples, std::uint64_t seed) {
  const UInt32 number = number_paths(context_of(scene.object), camera, samples);
  const Vector direction = camera_ray(
      camera, number / samples, tuff::random_uniform<float, 2>(seed, number, unsigned(in_pixel)));
  const Colour light = direct_light(scene, trace(scene, camera.eye, direction, true), direction,
                                    draw_lamp(scene, seed, number));
  const Colour weight = map_arrays(image_gradient, [&](const Float& channel) {
    const Float pixels = broadcast_to(channel, {camera.height, camera.width});
    return reshape(pixels, {camera.height, camera.width, 1});
  });
  return sum(dot(weight, light)) / samples;
}

/// Edge sampling (Li, Aittala, Durand and Lehtinen, 2018). Seams count, since the shading jumps at
/// the edge of a cube although both of its faces are seen.
Float outlines(const Scene& scene, const Camera& camera, const Colour& image_gradient,
               std::uint64_t samples, std::uint64_t seed) {
  const UInt32 number = number_paths(context_of(scene.object), camera, samples);
  const auto edge = draw_edge(scene, camera.eye, seed, number, number.size(), tuff::Seams::include);
  const Vector sight = normalize(edge.point - Vector(camera.eye)), fixed = detach(sight);
  const Bool may_show = edge.hit.valid && project(camera, fixed).is_in_view;
  const Bool shows =
      may_show && !scene.mesh.occluded({camera.eye, fixed, 0, 0.999 * edge.hit.t}, may_show);

  const Lamp lamp = draw_lamp(scene, seed, number);
  const auto beside = [&](float side) {
    const Vector direction = fixed + edge.normal * (side * clearance);
    return direct_light(scene, trace(scene, camera.eye, direction, shows), direction, lamp);
  };
  const Float jump = dot(importance(camera, image_gradient, fixed), beside(-1) - beside(1));
  return mean(select(shows, detach(jump * edge.weight) * dot(edge.normal, sight), 0));
}

/// From a point on a lamp, past a silhouette, to the edge of its shadow, and then to the eye. So no
/// sample is spent on a pixel that no shadow's edge crosses.
Float shadows(const Scene& scene, const Camera& camera, const Colour& image_gradient,
              std::uint64_t samples, std::uint64_t seed) {
  const UInt32 number = number_paths(context_of(scene.object), camera, samples);
  // A shadow's two sides mostly cancel, with less noise if they share a point on the lamp.
  const std::uint64_t strata = camera.width * std::gcd(samples, 4);
  const Lamp lamp = draw_lamp(scene, seed, number / strata);
  const auto edge = draw_edge(scene, lamp.point, seed, number, strata, tuff::Seams::skip);
  const Vector to_edge = normalize(edge.point - lamp.point);
  const Vector direction = detach(to_edge) + edge.normal * clearance;
  const Float cosine = dot(lamp.normal, direction);
  const Vector start = detach(lamp.point + direction * (1e-3 * edge.hit.t));
  const Landing lit = trace(scene, start, direction, edge.hit.valid && cosine > 0);

  // Unless the ray gets past the edge, the edge is itself in shadow.
  const Vector offset = detach(lit.surface.position) - Vector(camera.eye);
  const Vector sight = normalize(offset);
  const Float distance = length(offset), view_cosine = -dot(lit.surface.face_normal, sight);
  const Bool may_show = reflects(scene, lit) && lit.distance > edge.hit.t && view_cosine > 0;
  // The shadow moves across the point that a fixed ray of the camera sees.
  const tuff::Hit<float> seen = scene.mesh.intersect({camera.eye, sight}, may_show);
  const Bool shows = abs(seen.t - distance) < 1e-3 * distance;
  const Vector to_seen = normalize(Vector(camera.eye) + sight * seen.t - lamp.point);

  const Colour light = reflected(scene, lit.surface, -sight, -direction) * lamp.intensity *
                       (cosine / abs(lit.facing) * view_cosine / (distance * distance));
  const Float jump = -dot(importance(camera, image_gradient, sight), light);
  return mean(select(shows, detach(jump * edge.weight) * dot(edge.normal, to_edge - to_seen), 0));
}

}  // namespace

Float vertex_gradient(Scene scene, const Camera& camera, const GeometrySampling& sampling,
                      const Colour& image_gradient) {
  const Float fixed = scene.mesh.vertices(), vertices = tuff::variable(fixed);
  scene.mesh.set_vertices(vertices);
  Float total = 0;
  const auto add = [&](const auto& term, std::uint64_t samples, std::uint64_t number) {
    const std::uint64_t seed = 3 * sampling.seed + number;
    if (samples > 0) total += term(scene, camera, image_gradient, samples, seed);
  };
  add(shading, sampling.shading, 0);
  add(outlines, sampling.outlines, 1);
  add(shadows, sampling.shadows, 2);
  // The caller's scene shares the mesh.
  scene.mesh.set_vertices(fixed);
  return grad(total, vertices);
}

}  // namespace tracer
