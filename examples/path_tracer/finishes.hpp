// How each finish reflects light. Directions point away from the surface, whose normal is +z.

#ifndef PATH_TRACER_FINISHES_HPP
#define PATH_TRACER_FINISHES_HPP

#include "vectors.hpp"

namespace tracer {

struct Reflection {
  /// The BRDF times the light's cosine.
  Colour value;
  /// The chance that `sample` gives a unit of solid angle about the light's direction.
  Float density;
  TUFF_FIELDS(value, density)
};

/// The point of the unit sphere at height `z`, and `turn` of the way round.
inline Vector on_sphere(const Float& z, const Float& turn) {
  const Float radius = sqrt(max(1 - z * z, 0)), angle = 2 * pi * turn;
  return {radius * cos(angle), radius * sin(angle), z};
}

struct Diffuse {
  Reflection evaluate(const Vector& /*view*/, const Vector& light) const {
    const Float share = light.z * (1 / pi);
    return {Colour(share), share};
  }
  Vector sample(const Vector& /*view*/, const Vector2& random) const {
    return on_sphere(sqrt(1 - random.x), random.y);
  }
};

/// Mirror facets with the GGX distribution, which shadow and mask each other independently.
struct Conductor {
  Reflection evaluate(const Vector& view, const Vector& light) const {
    const Vector facet = normalize(view + light);
    const Float density = facets(facet) * visible(view) / (4 * view.z);
    const Float cosine = dot(view, facet);
    const Colour mirrored(fresnel(cosine, eta.x, k.x), fresnel(cosine, eta.y, k.y),
                          fresnel(cosine, eta.z, k.z));
    return {mirrored * (density * visible(light)), density};
  }

  /// Draws among the facets that the view sees, from a spherical cap (Dupuy and Benyoub, 2023).
  Vector sample(const Vector& view, const Vector2& random) const {
    const Vector stretch(roughness, roughness, 1), stretched = normalize(view * stretch);
    const Vector cap = on_sphere(1 - random.x * (1 + stretched.z), random.y);
    return reflect(-view, normalize((cap + stretched) * stretch));
  }

  /// The area of the facets that face one way.
  Float facets(const Vector& facet) const {
    const Float squared = roughness * roughness;
    const Float spread = facet.x * facet.x + facet.y * facet.y + squared * facet.z * facet.z;
    return squared / (pi * spread * spread);
  }

  /// The share of the facets that others do not hide from a direction.
  Float visible(const Vector& from) const {
    return 2 * from.z / (from.z + length(from * Vector(roughness, roughness, 1)));
  }

  /// The share of unpolarised light that a smooth metal reflects.
  static Float fresnel(const Float& cosine, const Float& eta, const Float& k) {
    const Float cos2 = cosine * cosine, sin2 = 1 - cos2, real = eta * eta - k * k - sin2;
    const Float modulus = sqrt(real * real + powi(2 * eta * k, 2));
    const Float mixed = cosine * sqrt(2 * (modulus + real));
    const auto ratio = [](const Float& a, const Float& b) { return (a - b) / (a + b); };
    return ratio(modulus + cos2, mixed) * (1 + ratio(cos2 * modulus + sin2 * sin2, mixed * sin2)) /
           2;
  }

  Float roughness;
  Colour eta, k;
};

}  // namespace tracer

#endif
