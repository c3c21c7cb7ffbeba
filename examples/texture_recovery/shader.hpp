// A GGX plus Lambert shader. `Float` may be `float` or `tuff::Float32`.

#ifndef EXAMPLES_SHADER_HPP
#define EXAMPLES_SHADER_HPP

#include <algorithm>
#include <cmath>

#include <tuff.hpp>

namespace example {

using tuff::Vec3;

inline constexpr float pi = 3.14159265f;
inline constexpr float light_intensity = 14;
/// The reflectance of a dielectric at normal incidence.
inline constexpr float base_reflectance = 0.04f;

template <class Float>
struct Surface {
  Vec3<Float> position, normal, albedo;
  Float roughness;
};

/// Cook and Torrance's specular term, with the GGX distribution, Smith's shadowing and Schlick's
/// Fresnel factor. Each argument but the last is a cosine.
template <class Float>
Float ggx(const Float& n_l, const Float& n_v, const Float& n_h, const Float& v_h,
          const Float& roughness) {
  using std::sqrt;
  const Float alpha = roughness * roughness, alpha2 = alpha * alpha;
  const Float spread = n_h * n_h * (alpha2 - 1) + 1;
  const Float distribution = alpha2 / (pi * spread * spread);
  const Float shadow_l = n_l + sqrt(alpha2 + (1 - alpha2) * n_l * n_l);
  const Float shadow_v = n_v + sqrt(alpha2 + (1 - alpha2) * n_v * n_v);
  const Float grazing = 1 - v_h, grazing2 = grazing * grazing;
  const Float fresnel = base_reflectance + (1 - base_reflectance) * grazing2 * grazing2 * grazing;
  return distribution * fresnel / (shadow_l * shadow_v);
}

/// The radiance that reaches `eye` from a surface under a point light.
template <class Float>
Vec3<Float> shade(const Surface<Float>& surface, const Vec3<Float>& eye, const Vec3<Float>& light) {
  using std::max;
  const Vec3<Float> to_light = light - surface.position;
  const Vec3<Float> l = normalize(to_light), v = normalize(eye - surface.position);
  const Vec3<Float> h = normalize(l + v), &n = surface.normal;
  const Float n_l = max(dot(n, l), Float(0)), n_v = max(dot(n, v), Float(0));
  const Float specular = ggx(n_l, n_v, dot(n, h), dot(v, h), surface.roughness);
  const Float irradiance = light_intensity * n_l / dot(to_light, to_light);
  return (surface.albedo * (1 / pi) + specular) * irradiance;
}

}  // namespace example

#endif
