// A textured square, seen in several views, and the optimisation that recovers its textures.

#ifndef EXAMPLES_SCENE_HPP
#define EXAMPLES_SCENE_HPP

#include <vector>

#include "shader.hpp"

namespace example {

using Float = tuff::Float32;
using tuff::Vec2;

inline constexpr int texture_side = 150, image_side = 192, view_count = 8;
/// The square spans -1 to 1 in x and y, and a height of 1 stands for this much in z.
inline constexpr float relief = 0.04f;

/// Texels, in the shape [texture_side, texture_side, channels].
struct Material {
  Float albedo, roughness, height;
  TUFF_FIELDS(albedo, roughness, height)
};

/// Pixels, in shapes that broadcast to [views, image_side, image_side]. Each camera's window is
/// the square itself, shifted by part of a pixel, so a pixel knows its texture coordinates.
struct Views {
  Vec2<Float> uv;
  Vec3<Float> eye, light;
  TUFF_FIELDS(uv, eye, light)
};

/// Views `first`, `first + stride` and so on. The eyes and the lights stand on two rings.
inline Views make_views(const tuff::Context& context, int first = 0, int stride = 1) {
  std::vector<float> numbers;
  for (int view = first; view < view_count; view += stride) numbers.push_back(float(view));
  const Float view = context.array(numbers, {numbers.size(), 1, 1});
  const Float pixel = context.arange<float>(image_side), shift = (view + 0.5) / view_count;
  const Float angle = view * (2 * pi / view_count);
  const Views views{
      {(pixel + shift) / image_side, (reshape(pixel, {image_side, 1}) + 1 - shift) / image_side},
      {0.8 * cos(3 * angle), 0.8 * sin(3 * angle), 3},
      {1.6 * cos(angle), 1.6 * sin(angle), 1.8}};
  tuff::eval(views);
  return views;
}

inline Vec3<Float> render(const Material& material, const Views& views) {
  const tuff::Texture albedo(material.albedo), roughness(material.roughness);
  const tuff::Texture height(material.height);
  const Vec2<Float>& uv = views.uv;
  constexpr float texel = 1.0f / texture_side, steepness = relief / (2 * texel);
  const Float here = height.sample<1>(uv);
  const Float slope_x = (height.sample<1>(Vec2<Float>(uv.x + texel, uv.y)) - here) * steepness;
  const Float slope_y = (height.sample<1>(Vec2<Float>(uv.x, uv.y + texel)) - here) * steepness;
  const Surface<Float> surface{{2 * uv.x - 1, 2 * uv.y - 1, 0},
                               normalize(Vec3<Float>(-slope_x, -slope_y, 1)),
                               albedo.sample<3>(uv),
                               roughness.sample<1>(uv)};
  return shade(surface, views.eye, views.light);
}

/// These views' share of the mean squared error over all views.
inline Float image_loss(const Vec3<Float>& image, const Vec3<Float>& reference) {
  const Vec3<Float> error = image - reference;
  return sum(dot(error, error)) / (3 * view_count * image_side * image_side);
}

/// The material to recover, with a generated albedo.
inline Material true_material(const tuff::Context& context) {
  const Float centres = (context.arange<float>(texture_side) + 0.5) / texture_side;
  const Float u = reshape(centres, {texture_side, 1}), v = reshape(centres, {texture_side, 1, 1});
  const Float hue = context.array({0.0f, 2.1f, 4.2f});
  const Float rings = 0.5 + 0.35 * sin(28 * hypot(u - 0.4, v - 0.45) + hue);
  const Float squares = fmod(floor(6 * u) + floor(6 * v), 2);
  return {rings * (0.6 + 0.4 * squares), 0.55 + 0.15 * sin(9 * u) * cos(7 * v),
          0.5 + 0.25 * sin(19 * u) * sin(16 * v)};
}

/// Grey and flat.
inline Material first_guess(const tuff::Context& context) {
  const auto grey = [&](int channels) {
    return context.full<float>({texture_side, texture_side, channels}, 0.5);
  };
  return {grey(3), grey(1), grey(1)};
}

/// Adam on the three textures.
struct Recovery {
  Recovery(const tuff::Context& context, const Material& start)
      : adam(context, tuff::Method::adam),
        albedo(adam.add(start.albedo, 0.02).set_bounds(0, 1)),
        roughness(adam.add(start.roughness, 0.005).set_bounds(0.2, 1)),
        height(adam.add(start.height, 0.005).set_bounds(0, 1)) {}

  Material material() const { return {albedo.value(), roughness.value(), height.value()}; }

  /// Takes one step, and gives the loss before it.
  float step(const Views& views, const Vec3<Float>& reference) {
    const Float loss = image_loss(render(material(), views), reference);
    adam.descend(loss);
    return loss.item();
  }

  tuff::Optimizer adam;
  tuff::Parameter<float> albedo, roughness, height;
};

}  // namespace example

#endif
