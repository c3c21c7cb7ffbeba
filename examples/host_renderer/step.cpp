#include "step.hpp"

using tuff::Vec3;
using Float = tuff::Float32;

namespace {

/// Each layer has the shape (height, width, channels).
struct GBuffer {
  Float coordinates, normals, albedo, photograph;
  TUFF_FIELDS(coordinates, normals, albedo, photograph)
};

Float channel(const Float& layer, int number) { return slice(layer, 2, number, 1); }

Vec3<Float> first_three(const Float& layer) {
  return {channel(layer, 0), channel(layer, 1), channel(layer, 2)};
}

/// How far the shaded G-buffer is from the photograph.
Float mismatch(const GBuffer& gbuffer, const Float& texels) {
  const tuff::Texture<float> texture(texels, tuff::Filter::linear, tuff::Wrap::repeat);
  const tuff::Vec2<Float> uv(channel(gbuffer.coordinates, 0), channel(gbuffer.coordinates, 1));
  const auto texel = texture.sample<4>(uv);
  // The albedo is the one that the renderer drew. Tuff's own lookup lends only its derivative.
  const Vec3<Float> looked_up(texel.x, texel.y, texel.z);
  const Vec3<Float> paint = first_three(gbuffer.albedo) + (looked_up - detach(looked_up));

  const Vec3<Float> normal = first_three(gbuffer.normals);
  const Float light = 0.3 + 0.7 * max(dot(normal, Vec3<Float>(0.36, -0.48, 0.8)), 0);
  const Vec3<Float> error = paint * light - first_three(gbuffer.photograph);
  return mean(select(dot(normal, normal) > 0, dot(error, error), 0));
}

auto step(const GBuffer& gbuffer, const Float& texels, const Float& old_mean,
          const Float& old_square, const Float& rate, const Float& number) {
  const Float loss = mismatch(gbuffer, texels), slope = grad(loss, texels);
  const Float mean = 0.9 * old_mean + 0.1 * slope;
  const Float square = 0.999 * old_square + 0.001 * slope * slope;
  const Float scale = sqrt(square / (1 - pow(Float(0.999), number))) + 1e-8;
  const Float next = texels - rate / (1 - pow(Float(0.9), number)) * mean / scale;
  return std::tuple(next, mean, square, next, loss);
}

}  // namespace

tuff::Bytes export_step(std::uint64_t side, std::uint64_t texture_side) {
  const tuff::Context cpu("cpu");
  const Float colours = cpu.zeros<float>({side, side, 4}), number = cpu.scalar(0.f);
  const GBuffer gbuffer{cpu.zeros<float>({side, side, 2}), colours, colours, colours};
  const Float texels = cpu.zeros<float>({texture_side, texture_side, 4});
  return tuff::export_function(cpu, step, gbuffer, texels, texels, texels, number, number);
}
