#include "rasteriser.hpp"

using plain::check;

namespace {

constexpr VkFormat depth_format = VK_FORMAT_D16_UNORM;
/// As torus.vert numbers them.
constexpr std::uint32_t vertex_count = 6 * 32 * 32;

const std::vector<std::uint32_t> vertex_code{
#include "torus.vert.inc"
};
const std::vector<std::uint32_t> fragment_code{
#include "gbuffer.frag.inc"
};

}  // namespace

Rasteriser::Rasteriser(plain::Device& device, std::uint32_t side, std::uint32_t texture_side)
    : device_(device), side_(side) {
  texture_ = make_image(texture_side, texture_format,
                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  make_pass();
  make_descriptors();
  make_pipeline();
}

Rasteriser::Image Rasteriser::make_image(std::uint32_t side, VkFormat format,
                                         VkImageUsageFlags usage) {
  const VkImage image = device_.image(format, side, side, usage);
  auto view = VK_BLANK(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO);
  view.image = image;
  view.viewType = VK_IMAGE_VIEW_TYPE_2D;
  view.format = format;
  view.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  if (format == depth_format) view.subresourceRange.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
  return {image, device_.make(vkCreateImageView, vkDestroyImageView, view)};
}

void Rasteriser::make_pass() {
  std::vector<VkImageView> views;
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkAttachmentReference> references;
  const auto attach = [&](VkFormat format, VkImageUsageFlags usage, VkImageLayout layout) {
    const Image image = make_image(side_, format, usage);
    references.push_back({static_cast<std::uint32_t>(views.size()), layout});
    views.push_back(image.view);
    attachments.push_back({0, format, VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_CLEAR,
                           VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                           VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_IMAGE_LAYOUT_UNDEFINED, layout});
    return image;
  };
  for (int layer = 0; layer < layer_count; ++layer) {
    layers_[layer] = attach(layer_formats[layer],
                            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                            VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  }
  attach(depth_format, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
         VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);

  VkSubpassDescription subpass{};
  subpass.colorAttachmentCount = layer_count;
  subpass.pColorAttachments = references.data();
  subpass.pDepthStencilAttachment = &references.back();
  const VkSubpassDependency after_last_frame{VK_SUBPASS_EXTERNAL,
                                             0,
                                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                             VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                             VK_ACCESS_MEMORY_WRITE_BIT,
                                             VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                             0};
  auto pass = VK_BLANK(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO);
  pass.attachmentCount = layer_count + 1;
  pass.pAttachments = attachments.data();
  pass.subpassCount = pass.dependencyCount = 1;
  pass.pSubpasses = &subpass;
  pass.pDependencies = &after_last_frame;
  pass_ = device_.make(vkCreateRenderPass, vkDestroyRenderPass, pass);

  auto framebuffer = VK_BLANK(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO);
  framebuffer.renderPass = pass_;
  framebuffer.attachmentCount = layer_count + 1;
  framebuffer.pAttachments = views.data();
  framebuffer.width = framebuffer.height = side_;
  framebuffer.layers = 1;
  framebuffer_ = device_.make(vkCreateFramebuffer, vkDestroyFramebuffer, framebuffer);
}

void Rasteriser::make_descriptors() {
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr};
  const VkPushConstantRange time{VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(float)};
  const plain::Bindings bindings = device_.bindings({binding}, time);
  layout_ = bindings.layout;
  descriptors_ = bindings.set;

  auto sampler = VK_BLANK(VkSamplerCreateInfo, SAMPLER_CREATE_INFO);
  sampler.magFilter = sampler.minFilter = VK_FILTER_LINEAR;
  const VkDescriptorImageInfo image{device_.make(vkCreateSampler, vkDestroySampler, sampler),
                                    texture_.view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  auto write = VK_BLANK(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET);
  write.dstSet = descriptors_;
  write.descriptorCount = 1;
  write.descriptorType = type;
  write.pImageInfo = &image;
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
}

void Rasteriser::make_pipeline() {
  const VkPipelineShaderStageCreateInfo stages[] = {
      device_.stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_code),
      device_.stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code)};
  const auto vertices =
      VK_BLANK(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
  auto assembly =
      VK_BLANK(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
  assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  const VkViewport viewport{0, 0, static_cast<float>(side_), static_cast<float>(side_), 0, 1};
  const VkRect2D scissor{{}, {side_, side_}};
  auto view = VK_BLANK(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO);
  view.viewportCount = view.scissorCount = 1;
  view.pViewports = &viewport;
  view.pScissors = &scissor;
  auto raster =
      VK_BLANK(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
  raster.lineWidth = 1;
  auto samples =
      VK_BLANK(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
  samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
  auto depth =
      VK_BLANK(VkPipelineDepthStencilStateCreateInfo, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
  depth.depthTestEnable = depth.depthWriteEnable = VK_TRUE;
  depth.depthCompareOp = VK_COMPARE_OP_LESS;
  VkPipelineColorBlendAttachmentState unblended[layer_count] = {};
  for (auto& layer : unblended) layer.colorWriteMask = 0xf;
  auto blend =
      VK_BLANK(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
  blend.attachmentCount = layer_count;
  blend.pAttachments = unblended;

  auto info = VK_BLANK(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO);
  info.stageCount = 2;
  info.pStages = stages;
  info.pVertexInputState = &vertices;
  info.pInputAssemblyState = &assembly;
  info.pViewportState = &view;
  info.pRasterizationState = &raster;
  info.pMultisampleState = &samples;
  info.pDepthStencilState = &depth;
  info.pColorBlendState = &blend;
  info.layout = layout_;
  info.renderPass = pass_;
  check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_));
  device_.keep(pipeline_, vkDestroyPipeline);
}

void Rasteriser::draw(VkCommandBuffer commands, float time) const {
  VkClearValue clear[layer_count + 1] = {};
  clear[layer_count].depthStencil.depth = 1;
  auto pass = VK_BLANK(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO);
  pass.renderPass = pass_;
  pass.framebuffer = framebuffer_;
  pass.renderArea.extent = {side_, side_};
  pass.clearValueCount = layer_count + 1;
  pass.pClearValues = clear;
  vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &descriptors_,
                          0, nullptr);
  vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof time, &time);
  vkCmdDraw(commands, vertex_count, 1, 0, 0);
  vkCmdEndRenderPass(commands);
}
