// One path from the camera, a bounce at a time.

#ifndef PATH_TRACER_PATH_HPP
#define PATH_TRACER_PATH_HPP

#include "camera.hpp"
#include "lights.hpp"
#include "materials.hpp"
#include "tracer.hpp"

namespace tracer {

struct Path {
  /// Its stream of random numbers.
  UInt32 number;
  /// The surfaces that it has met. It stands on the last, having come along `direction`.
  UInt32 depth;
  Surface surface;
  Vector direction;
  /// The light that it has found, and the share of any more that will reach the camera.
  Colour radiance, throughput;
  /// For path replay, which cannot divide by a throughput of 0: the same two for the rest of the
  /// path from its first dark surface on, had that passed all the light. Both are 0 until then.
  Colour unshaded_radiance, unshaded_throughput;
  Bool goes_on;
  TUFF_FIELDS(number, depth, surface, direction, radiance, throughput, unshaded_radiance,
              unshaded_throughput, goes_on)
};

/// A surface that passes less of a channel than this is dark in it.
constexpr float darkness = 1e-3;

/// The weight of a sample that either of two strategies could have drawn (Veach, 1997).
inline Float power_heuristic(const Float& own_density, const Float& other_density) {
  return 1 / (1 + powi(other_density / own_density, 2));
}

/// All that a ray finds does, but for the back of a lamp.
inline Bool reflects(const Scene& scene, const Landing& landing) {
  return landing.found &&
         (landing.facing > 0 || gather(scene.lights.density, landing.surface.object) == 0);
}

/// The paths of an image, with the shape [height, width, samples], at their first surfaces.
inline Path start(const Scene& scene, const Camera& camera, const Sampling& sampling) {
  const UInt32 number = number_paths(context_of(scene.object), camera, sampling.samples);
  const Vector direction = camera_ray(camera, number / sampling.samples,
                                      tuff::random_uniform<float, 2>(sampling.seed, number, 0u));

  const Landing first = trace(scene, camera.eye, direction, true);
  const Light seen = light_from(scene, first.surface.object, first.distance, first.facing);
  return {number,
          1,
          first.surface,
          direction,
          seen.radiance,
          Colour(1),
          Colour(0),
          Colour(0),
          reflects(scene, first) && sampling.depth > 1};
}

/// Adds the light that reaches the path's surface straight from a lamp, and moves to the next.
inline Path bounce(const Scene& scene, const Sampling& sampling, const Path& path) {
  const Vector for_light =
      tuff::random_uniform<float, 3>(sampling.seed, path.number, 2 * path.depth);
  const Vector for_surface =
      tuff::random_uniform<float, 3>(sampling.seed, path.number, 2 * path.depth + 1);

  const Vector origin = path.surface.outside();
  const Aim aim = aim_at_light(scene, origin, for_light);
  const auto [given, drawn, direction] =
      scatter(scene, path.surface, -path.direction, aim.direction, {for_surface.x, for_surface.y});

  const Bool may_be_lit = aim.light.density > 0 && given.density > 0;
  const Bool is_lit =
      may_be_lit &&
      !scene.mesh.occluded({origin, aim.direction, 0, 0.999 * aim.distance}, may_be_lit);
  const Float aimed_weight =
      select(is_lit, power_heuristic(aim.light.density, given.density) / aim.light.density, 0);
  const Colour aimed = given.value * aim.light.radiance * aimed_weight;

  // Russian roulette ends dim paths, and the survivors make up for them. Some black paths go on,
  // since they have a derivative.
  const Colour reflected = drawn.value * select(drawn.density > 0, 1 / drawn.density, 0);
  const Colour carried = path.throughput * reflected;
  const Float brightest = detach(max(carried.x, max(carried.y, carried.z)));
  const Float odds = select(brightest > 0, min(brightest, 0.95), 0.5);
  const Float chance = select(path.depth > sampling.roulette_after, odds, 1);
  const Bool survives = drawn.density > 0 && for_surface.z < chance;
  const Colour passed = reflected * select(survives, 1 / chance, 0);
  const Colour throughput = path.throughput * passed;
  const Colour unshaded = select(path.unshaded_throughput > 0, path.unshaded_throughput * passed,
                                 select(passed < darkness, path.throughput, 0));

  const Landing next = trace(scene, origin, direction, survives);
  const Light met = light_from(scene, next.surface.object, next.distance, next.facing);
  const Float met_weight = select(survives, power_heuristic(drawn.density, met.density), 0);
  const Colour found = met.radiance * met_weight;
  return {path.number,
          path.depth + 1,
          next.surface,
          direction,
          path.radiance + path.throughput * aimed + throughput * found,
          throughput,
          path.unshaded_radiance + path.unshaded_throughput * aimed + unshaded * found,
          unshaded,
          reflects(scene, next) && path.depth + 1 < sampling.depth};
}

}  // namespace tracer

#endif
