// Tuff inside a renderer that has its own Vulkan device. Each frame is one command buffer of the
// renderer's: it rasterises a G-buffer, and then has a step that was exported beforehand shade
// that, compare it with a photograph and improve the texture, with which the next frame is drawn.
// Within the frames Tuff submits nothing, waits for nothing and allocates nothing.

#include <cmath>

#include "../common/program.hpp"
#include "rasteriser.hpp"
#include "step.hpp"

namespace vulkan = tuff::vulkan;
using vulkan::Kind;

namespace {

constexpr std::uint32_t texture_side = 32, frames_in_flight = 2;
constexpr VkDeviceSize texture_bytes = texture_side * texture_side * 4 * sizeof(float);

vulkan::Prepared prepare(const tuff::Context& context, const tuff::Bytes& step) {
  const Kind buffer = Kind::buffer(), scalar = Kind::scalar();
  vulkan::Kinds kinds{{std::begin(layer_formats), std::end(layer_formats)},
                      {buffer, buffer, buffer, texture_format, buffer}};
  kinds.inputs.insert(kinds.inputs.end(), {buffer, buffer, buffer, scalar, scalar});
  return vulkan::prepare(tuff::import_function(context, step), kinds);
}

void program(int argc, char** argv) {
  std::uint64_t frames = 200, side = 256;
  example::parse_flags(argc, argv, "Recovers a texture inside a Vulkan renderer.",
                       {{"frames", frames, "how many to draw"},
                        {"side", side, "the width and height of the picture"}});
  if (side > 4096) throw std::runtime_error("--side is at most 4096");
  const tuff::Bytes exported = export_step(side, texture_side);

  const auto device = std::make_shared<plain::Device>(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
  const Rasteriser rasteriser(*device, static_cast<std::uint32_t>(side), texture_side);
  // The texels and their two moments; and the first loss and the latest.
  const VkBuffer state = device->buffer(3 * texture_bytes, plain::Memory::device).buffer;
  const plain::Buffer losses = device->buffer(2 * sizeof(float), plain::Memory::host);
  const VkSemaphore started = device->timeline(), drawn = device->timeline();
  VkCommandBuffer command_buffers[frames_in_flight];
  for (VkCommandBuffer& commands : command_buffers) commands = device->command_buffer();

  const tuff::Context context = device->context();
  std::printf("device %s\n", context.device().description.c_str());
  const vulkan::Prepared step = prepare(context, exported);

  // The first texture and state come from an ordinary evaluation, on Tuff's own submission.
  vulkan::Image texture(rasteriser.texture(), texture_format, texture_side, texture_side,
                        VK_IMAGE_LAYOUT_UNDEFINED);
  texture.final_layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  const auto grey = context.full<float>({texture_side, texture_side, 4}, 0.5);
  vulkan::eval_into(grey, texture);
  vulkan::eval_into(grey, state, 0, texture_bytes);
  vulkan::eval_into(context.zeros<float>({2 * grey.size()}), state, texture_bytes,
                    2 * texture_bytes);
  vulkan::signal(context, started, 1);

  const vulkan::Argument texels(state), mean(state, texture_bytes),
      square(state, 2 * texture_bytes);
  const auto layer = [&](Layer which) {
    return vulkan::Image(rasteriser.layer(which), layer_formats[which], side, side,
                         VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  };
  for (std::uint64_t frame = 1; frame <= frames; ++frame) {
    const VkCommandBuffer commands = command_buffers[frame % frames_in_flight];
    if (frame > frames_in_flight) device->wait_on_host({drawn, frame - frames_in_flight});
    step.check();
    const double rate = 0.03 * std::pow(0.3, static_cast<double>(frame) / frames);
    device->record(commands, [&] {
      rasteriser.draw(commands, 0.9f * (frame % 1000));
      step.record(commands,
                  {layer(coordinates), layer(normals), layer(albedo), layer(photograph), texels,
                   mean, square, rate, frame},
                  {texels, mean, square, texture, {losses.buffer, frame == 1 ? 0 : sizeof(float)}});
    });
    device->submit(commands, {started, 1}, {drawn, frame});
  }
  device->wait_on_host({drawn, frames});
  step.check();

  const float* const loss = static_cast<const float*>(losses.mapped);
  const float before = loss[0], after = loss[frames > 1];
  std::printf("frames=%" PRIu64 " dispatches=%" PRIu64 " first_loss=%.3e last_loss=%.3e", frames,
              step.dispatches(), before, after);
  example::print_memory(context);
  context.sync();
  if (!(after < before / 20))
    throw std::runtime_error("the loss fell too little; draw more frames");
}

}  // namespace

int main(int argc, char** argv) { return example::run(program, argc, argv); }
