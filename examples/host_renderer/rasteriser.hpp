// The host's renderer. It knows nothing of Tuff.

#ifndef HOST_RENDERER_RASTERISER_HPP
#define HOST_RENDERER_RASTERISER_HPP

#include <array>

#include "../common/plain_vulkan.hpp"

/// The images of the G-buffer, which are 0 where there is no torus.
enum Layer { coordinates, normals, albedo, photograph, layer_count };

constexpr VkFormat layer_formats[layer_count] = {
    VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM,
    VK_FORMAT_B8G8R8A8_SRGB};
constexpr VkFormat texture_format = VK_FORMAT_R16G16B16A16_SFLOAT;

/// Draws a textured torus off screen.
class Rasteriser {
 public:
  Rasteriser(plain::Device& device, std::uint32_t side, std::uint32_t texture_side);

  /// Records a frame. It samples the texture in SHADER_READ_ONLY_OPTIMAL, and leaves the layers in
  /// COLOR_ATTACHMENT_OPTIMAL.
  void draw(VkCommandBuffer commands, float time) const;

  VkImage texture() const { return texture_.image; }
  VkImage layer(Layer which) const { return layers_[which].image; }

 private:
  struct Image {
    VkImage image;
    VkImageView view;
  };

  Image make_image(std::uint32_t side, VkFormat format, VkImageUsageFlags usage);
  void make_pass();
  void make_descriptors();
  void make_pipeline();

  plain::Device& device_;
  std::uint32_t side_;
  Image texture_;
  std::array<Image, layer_count> layers_;
  VkRenderPass pass_;
  VkFramebuffer framebuffer_;
  VkDescriptorSet descriptors_;
  VkPipelineLayout layout_;
  VkPipeline pipeline_;
};

#endif
