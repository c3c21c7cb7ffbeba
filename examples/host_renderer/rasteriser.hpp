// The host's renderer. It knows nothing of Tuff.

#ifndef HOST_RENDERER_RASTERISER_HPP
#define HOST_RENDERER_RASTERISER_HPP

#include <array>

#include "../common/plain_vulkan.hpp"

/// Each is a square of pixels of four floats, which are 0 where there is no torus.
enum Layer { coordinates, normals, albedo, photograph, layer_count };

/// Draws a textured torus off screen.
class Rasteriser {
 public:
  Rasteriser(plain::Device& device, std::uint32_t side, std::uint32_t texture_side);

  /// Records a frame: it loads the texture from four floats a texel, draws, and fills `gbuffer`.
  void draw(VkCommandBuffer commands, VkBuffer texels, VkDeviceSize offset, float time) const;

  /// The layers, one after another.
  const plain::Buffer gbuffer;

 private:
  struct Image {
    VkImage image;
    VkImageView view;
  };

  Image make_image(std::uint32_t side, VkFormat format, VkImageUsageFlags usage);
  void make_pass();
  void make_descriptors();
  void make_pipeline();
  void load_texture(VkCommandBuffer commands, VkBuffer texels, VkDeviceSize offset) const;

  plain::Device& device_;
  std::uint32_t side_, texture_side_;
  Image texture_;
  std::array<Image, layer_count> layers_;
  VkRenderPass pass_;
  VkFramebuffer framebuffer_;
  VkDescriptorSet descriptors_;
  VkPipelineLayout layout_;
  VkPipeline pipeline_;
};

#endif
