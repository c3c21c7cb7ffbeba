// Tuff inside a renderer that has its own Vulkan device. Each frame the renderer rasterises a
// G-buffer, and Tuff shades it, compares it with a photograph and improves the texture, with which
// the renderer draws the next frame. No pixel or texel passes through the host, and two timeline
// semaphores order it all.

#include <optional>

#include "../common/program.hpp"
#include "rasteriser.hpp"

using tuff::Vec3;
using Float = tuff::Float32;

namespace {

constexpr std::uint32_t texture_side = 32, frames_in_flight = 2;

/// How far the shaded G-buffer is from the photograph.
Float mismatch(const Float& gbuffer, const Float& texels) {
  const auto layer = [&](Layer which) {
    const std::uint64_t pixels = gbuffer.size() / layer_count / 4;
    const auto channel = [&](int at) {
      return slice(gbuffer, 0, 4 * pixels * which + at, pixels, 4);
    };
    return Vec3<Float>(channel(0), channel(1), channel(2));
  };
  const Vec3<Float> uv = layer(coordinates), normal = layer(normals);
  const tuff::Texture<float> texture(texels, tuff::Filter::linear, tuff::Wrap::repeat);
  const auto texel = texture.sample<4>(tuff::Vec2<Float>(uv.x, uv.y));
  // The albedo is the one that the renderer drew. Tuff's own lookup lends only its derivative.
  const Vec3<Float> looked_up(texel.x, texel.y, texel.z);
  const Vec3<Float> paint = layer(albedo) + (looked_up - detach(looked_up));

  const Float light = 0.3 + 0.7 * max(dot(normal, Vec3<Float>(0.36, -0.48, 0.8)), 0);
  const Vec3<Float> error = paint * light - layer(photograph);
  return mean(select(dot(normal, normal) > 0, dot(error, error), 0));
}

void program(int argc, char** argv) {
  std::uint64_t frames = 200, side = 256;
  example::parse_flags(argc, argv, "Recovers a texture inside a Vulkan renderer.",
                       {{"frames", frames, "how many to draw"},
                        {"side", side, "the width and height of the picture"}});
  if (side > 4096) throw std::runtime_error("--side is at most 4096");

  const auto device = std::make_shared<plain::Device>(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
  const Rasteriser rasteriser(*device, static_cast<std::uint32_t>(side), texture_side);
  const VkSemaphore updated = device->timeline(), drawn = device->timeline();
  VkCommandBuffer command_buffers[frames_in_flight];
  for (VkCommandBuffer& commands : command_buffers) commands = device->command_buffer();

  const tuff::Context context = device->context();
  std::printf("device %s\n", context.device().description.c_str());
  tuff::Optimizer optimizer(context, tuff::Method::adam);
  const auto texels =
      optimizer.add(context.full<float>({texture_side, texture_side, 4}, 0.5), 0.03);

  std::optional<Float> first_loss, loss;
  for (std::uint64_t frame = 1; frame <= frames; ++frame) {
    const tuff::vulkan::Buffer texture(texels.value());
    tuff::vulkan::signal(context, updated, frame);

    const VkCommandBuffer commands = command_buffers[frame % frames_in_flight];
    if (frame > frames_in_flight) device->wait_on_host({drawn, frame - frames_in_flight});
    device->record(commands, [&] {
      rasteriser.draw(commands, texture.buffer(), texture.offset(), 0.9f * (frame % 1000));
    });
    device->submit(commands, {updated, frame}, {drawn, frame});

    // After this wait the G-buffer may be read, and the exported texture may be given back.
    tuff::vulkan::wait(context, drawn, frame);
    const Float gbuffer = tuff::vulkan::wrap<float>(context, rasteriser.gbuffer.buffer, 0,
                                                    rasteriser.gbuffer.bytes / sizeof(float));
    loss = mismatch(gbuffer, texels.value());
    optimizer.descend(*loss);
    loss = detach(*loss);
    if (frame == 1) first_loss = loss;
    // So the next frame may draw over the G-buffer, once it has waited for the next signal.
    unwrap(gbuffer);
  }

  const float before = first_loss->item(), after = loss->item();
  std::printf("frames=%" PRIu64 " first_loss=%.3e last_loss=%.3e", frames, before, after);
  example::print_memory(context);
  if (!(after < before / 20))
    throw std::runtime_error("the loss fell too little; draw more frames");
}

}  // namespace

int main(int argc, char** argv) { return example::run(program, argc, argv); }
