// The host's images, in evaluation and in recorded commands.

#include <cmath>
#include <cstring>

#include "host.hpp"

namespace {

constexpr std::uint32_t width = 87, height = 3;
constexpr VkImageUsageFlags transfers =
    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

enum Encoding { unorm, srgb, half, single };

struct Format {
  VkFormat format;
  std::uint32_t channels;
  Encoding encoding;
  bool is_bgra = false;
};

/// An image, and its bytes as the host's own copies see them.
struct Picture {
  Picture(const Host& host, VkFormat format)
      : host(host),
        image(host.device->image(format, width, height, transfers), format, width, height,
              VK_IMAGE_LAYOUT_GENERAL),
        bytes(host.device->buffer(16 * width * height, plain::Memory::host)) {}

  /// As an image that has nothing in it yet.
  vulkan::Image blank() const {
    vulkan::Image copy = image;
    copy.final_layout = std::exchange(copy.layout, VK_IMAGE_LAYOUT_UNDEFINED);
    return copy;
  }

  const std::uint8_t* download() const {
    host.context.sync();
    run_commands(host, [&](VkCommandBuffer commands) {
      const VkBufferImageCopy all{
          0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {width, height, 1}};
      vkCmdCopyImageToBuffer(commands, image.image, VK_IMAGE_LAYOUT_GENERAL, bytes.buffer, 1, &all);
      plain::barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
    });
    return static_cast<const std::uint8_t*>(bytes.mapped);
  }

  const Host& host;
  vulkan::Image image;
  plain::Buffer bytes;
};

/// The bytes of a picture in which each channel takes all 256 levels, and the floats that they
/// stand for.
std::pair<std::vector<std::uint8_t>, std::vector<float>> pattern(const Format& format) {
  std::vector<std::uint8_t> bytes;
  std::vector<float> values(width * height * format.channels);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t place = at % format.channels;
    const std::uint8_t level = static_cast<std::uint8_t>(at / format.channels + 50 * place);
    float& value = values[format.is_bgra && place % 2 == 0 ? at ^ 2 : at];
    std::uint32_t bits = level;
    const double x = level / 255.0,
                 linear = x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
    value = static_cast<float>(format.encoding == srgb && place < 3 ? linear : x);
    if (format.encoding == half) value = -1 - level / 1024.f, bits += 0xbc00;
    if (format.encoding == single) std::memcpy(&bits, &value, 4);
    for (int byte = 0; byte < (format.encoding == single ? 4
                               : format.encoding == half ? 2
                                                         : 1);
         ++byte) {
      bytes.push_back(static_cast<std::uint8_t>(bits >> 8 * byte));
    }
  }
  return {bytes, values};
}

CASE(each_format_has_the_bytes_that_vulkan_defines) {
  const Host host;
  for (const Format& format : std::vector<Format>{{VK_FORMAT_R8_UNORM, 1, unorm},
                                                  {VK_FORMAT_R8G8_UNORM, 2, unorm},
                                                  {VK_FORMAT_R8G8B8A8_UNORM, 4, unorm},
                                                  {VK_FORMAT_B8G8R8A8_UNORM, 4, unorm, true},
                                                  {VK_FORMAT_R8G8B8A8_SRGB, 4, srgb},
                                                  {VK_FORMAT_B8G8R8A8_SRGB, 4, srgb, true},
                                                  {VK_FORMAT_R16_SFLOAT, 1, half},
                                                  {VK_FORMAT_R16G16_SFLOAT, 2, half},
                                                  {VK_FORMAT_R16G16B16A16_SFLOAT, 4, half},
                                                  {VK_FORMAT_R32_SFLOAT, 1, single},
                                                  {VK_FORMAT_R32G32_SFLOAT, 2, single},
                                                  {VK_FORMAT_R32G32B32A32_SFLOAT, 4, single}}) {
    const auto [bytes, values] = pattern(format);
    const Float x = host.context.array(values, {height, width, format.channels});
    const Picture first(host, format.format), second(host, format.format);
    vulkan::eval_into(x, first.blank());
    CHECK(std::equal(bytes.begin(), bytes.end(), first.download()));
    const Float seen = vulkan::read(host.context, first.image);
    CHECK(seen.shape() == x.shape());
    compare(__FILE__, __LINE__, numbers(seen), 1e-6, {values.begin(), values.end()});

    // The conversions are the same in recorded commands, so a few formats stand for all.
    if (format.channels != 1 && !format.is_bgra) continue;
    const auto same = [](const Float& image) { return image; };
    const auto prepared =
        vulkan::prepare(host.context, {{format.format}, {format.format}}, same, x);
    run_commands(host, [&](VkCommandBuffer commands) {
      prepared.record(commands, {first.image}, {second.blank()});
    });
    CHECK(std::equal(bytes.begin(), bytes.end(), second.download()));
  }
}

CASE(bytes_are_clamped_and_rounded_and_an_image_may_be_changed_in_place) {
  const Host host;
  const Picture picture(host, VK_FORMAT_R8_UNORM);
  std::vector<float> values{-1, NAN, INFINITY, 2, 0.4f / 255, 0.6f / 255};
  values.resize(width * height);
  const Float x = host.context.array(values, {height, width});
  vulkan::eval_into(x, picture.blank());
  CHECK(!std::memcmp(picture.download(), "\x00\x00\xff\xff\x00\x01", 6));
  const auto invert = [](const Float& image) { return 1 - image; };
  const auto prepared =
      vulkan::prepare(host.context, {{VK_FORMAT_R8_UNORM}, {VK_FORMAT_R8_UNORM}}, invert, x);
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {picture.image}, {picture.image});
  });
  CHECK(!std::memcmp(picture.download(), "\xff\xff\x00\x00\xff\xfe", 6));
}

// The validation layer follows the layouts.
CASE(an_image_that_is_given_twice_changes_its_layout_once) {
  const Host host;
  const Picture picture(host, VK_FORMAT_R8_UNORM);
  const Float x = host.context.full<float>({height, width}, 1);
  vulkan::Image before = picture.blank(), during = picture.image;
  before.final_layout = during.layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  during.final_layout = VK_IMAGE_LAYOUT_GENERAL;
  vulkan::eval_into(x, before);
  const auto mix = [](const Float& a, const Float& b) { return (a + b) / 10; };
  const vulkan::Kind kind = VK_FORMAT_R8_UNORM;
  const auto prepared = vulkan::prepare(host.context, {{kind, kind}, {kind}}, mix, x, x);
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {during, during}, {during});
  });
  CHECK(picture.download()[0] == 51);
}

CASE(a_wrong_image_is_refused) {
  const Host host;
  const Picture picture(host, VK_FORMAT_R32_SFLOAT);
  const Float x = host.context.zeros<float>({height, width});
  const auto same = [](const Float& image) { return image; };
  vulkan::Image other = picture.image;
  other.format = VK_FORMAT_A2B10G10R10_UNORM_PACK32;
  CHECK_REFUSED(UnsupportedError, "VK_FORMAT_A2B10G10R10_UNORM_PACK32",
                vulkan::read(host.context, other));
  CHECK_REFUSED(UnsupportedError, "VK_FORMAT_BC7_SRGB_BLOCK",
                vulkan::prepare(host.context, {{VK_FORMAT_BC7_SRGB_BLOCK}, {}}, same, x));
  CHECK_REFUSED(ShapeError, "result 0: an image",
                vulkan::prepare(host.context, {{}, {VK_FORMAT_R8G8_UNORM}}, same, x));
  CHECK_REFUSED(ShapeError, "3 by 87",
                vulkan::eval_into(reshape(x, {width, height}), picture.image));
  CHECK_REFUSED(TypeError, "floats", vulkan::eval_into(x > 0, picture.image));
  CHECK_REFUSED(InvalidArgumentError, "nothing to read",
                vulkan::read(host.context, picture.blank()));
  other = picture.image;
  other.layout = VK_IMAGE_LAYOUT_UNDEFINED;
  CHECK_REFUSED(InvalidArgumentError, "final_layout", vulkan::eval_into(x, other));

  const auto prepared = vulkan::prepare(host.context, {{VK_FORMAT_R8_UNORM}, {}}, same, x);
  run_commands(host, [&](VkCommandBuffer commands) {
    CHECK_REFUSED(InvalidArgumentError, "prepared for 87 by 3 texels of VK_FORMAT_R8_UNORM",
                  prepared.record(commands, {picture.image}, {picture.bytes.buffer}));
  });
  const auto both = [](const Float& image) { return std::tuple(image, 1 - image); };
  const vulkan::Kind kind = VK_FORMAT_R32_SFLOAT;
  const auto pair = vulkan::prepare(host.context, {{}, {kind, kind}}, both, x);
  run_commands(host, [&](VkCommandBuffer commands) {
    CHECK_REFUSED(InvalidArgumentError, "result 0 and result 1 are the same",
                  pair.record(commands, {picture.bytes.buffer}, {picture.image, picture.image}));
  });
}

}  // namespace
