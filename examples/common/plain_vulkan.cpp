#include "plain_vulkan.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace plain {

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan failed: " + std::to_string(result));
}

Device::Device(VkQueueFlags capabilities, tuff::vulkan::Features features, const Amend& amend) {
  auto application = VK_BLANK(VkApplicationInfo, APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto instance = VK_BLANK(VkInstanceCreateInfo, INSTANCE_CREATE_INFO);
  instance.pApplicationInfo = &application;
  // The loader passes over a layer that it cannot load, unless the program itself asks for it.
  const char *const validation = "VK_LAYER_KHRONOS_validation",
                    *asked = getenv("VK_INSTANCE_LAYERS");
  instance.enabledLayerCount = asked && std::strstr(asked, validation);
  instance.ppEnabledLayerNames = &validation;
  check(vkCreateInstance(&instance, nullptr, &handles.instance));
  handles.get_instance_proc_addr = vkGetInstanceProcAddr;
  choose_physical_device(capabilities);

  const float priority = 1;
  auto queue = VK_BLANK(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO);
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  info_.queueCreateInfoCount = 1;
  info_.pQueueCreateInfos = &queue;
  if (amend) amend(info_);
  room_ = tuff::vulkan::add_features(handles, info_, features);
  check(vkCreateDevice(handles.physical_device, &info_, nullptr, &handles.device));
  handles.device_info = &info_;
  vkGetDeviceQueue(*this, 0, 0, &handles.queue);
}

Device::Device(const tuff::Context& context)
    : handles(tuff::vulkan::describe(context)), is_borrowed_(true) {}

Device::~Device() {
  // A lost device has nothing to wait for.
  use_queue([&] { return vkQueueWaitIdle(handles.queue), VK_SUCCESS; });
  std::for_each(destroyers_.rbegin(), destroyers_.rend(), [](auto& destroy) { destroy(); });
  if (is_borrowed_) return;
  vkDestroyDevice(*this, nullptr);
  vkDestroyInstance(handles.instance, nullptr);
}

void Device::choose_physical_device(VkQueueFlags capabilities) {
  std::uint32_t count = 0;
  check(vkEnumeratePhysicalDevices(handles.instance, &count, nullptr));
  std::vector<VkPhysicalDevice> all(count);
  check(vkEnumeratePhysicalDevices(handles.instance, &count, all.data()));
  int best = 0;
  for (const VkPhysicalDevice physical : all) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    VkQueueFamilyProperties first;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &(count = 1), &first);
    const int rank = 1 + (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) +
                     (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
    if ((first.queueFlags & capabilities) != capabilities || rank <= best) continue;
    best = rank;
    handles.physical_device = physical;
  }
  if (best == 0) throw std::runtime_error("no Vulkan device has the queue that is needed");
}

tuff::Context Device::context(const tuff::ContextOptions& options) {
  return tuff::vulkan::context(handles, queue_mutex, shared_from_this(), options);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& needs, Memory where) {
  const VkMemoryPropertyFlags wanted =
      where == Memory::host
          ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
          : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(handles.physical_device, &offered);
  auto flags = VK_BLANK(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  auto info = VK_BLANK(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO);
  info.pNext = &flags;
  info.allocationSize = needs.size;
  for (std::uint32_t& type = info.memoryTypeIndex; type < offered.memoryTypeCount; ++type) {
    const bool suits = (offered.memoryTypes[type].propertyFlags & wanted) == wanted;
    if (suits && needs.memoryTypeBits >> type & 1)
      return make(vkAllocateMemory, vkFreeMemory, info);
  }
  throw std::runtime_error("the Vulkan device has no suitable memory");
}

Buffer Device::buffer(VkDeviceSize bytes, Memory where) {
  auto info = VK_BLANK(VkBufferCreateInfo, BUFFER_CREATE_INFO);
  info.size = bytes;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  Buffer made{make(vkCreateBuffer, vkDestroyBuffer, info), bytes, nullptr};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(*this, made.buffer, &needs);
  const VkDeviceMemory memory = allocate(needs, where);
  check(vkBindBufferMemory(*this, made.buffer, memory, 0));
  if (where == Memory::host) check(vkMapMemory(*this, memory, 0, bytes, 0, &made.mapped));
  return made;
}

VkImage Device::image(VkFormat format, std::uint32_t width, std::uint32_t height,
                      VkImageUsageFlags usage) {
  auto info = VK_BLANK(VkImageCreateInfo, IMAGE_CREATE_INFO);
  info.imageType = VK_IMAGE_TYPE_2D;
  info.format = format;
  info.extent = {width, height, 1};
  info.mipLevels = info.arrayLayers = 1;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage = usage;
  const VkImage made = make(vkCreateImage, vkDestroyImage, info);
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(*this, made, &needs);
  check(vkBindImageMemory(*this, made, allocate(needs, Memory::device), 0));
  return made;
}

VkSemaphore Device::timeline() {
  auto type = VK_BLANK(VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO);
  type.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE;
  auto info = VK_BLANK(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO);
  info.pNext = &type;
  return make(vkCreateSemaphore, vkDestroySemaphore, info);
}

VkPipelineShaderStageCreateInfo Device::stage(VkShaderStageFlagBits which,
                                              const std::vector<std::uint32_t>& code) {
  auto module = VK_BLANK(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO);
  module.codeSize = code.size() * sizeof code[0];
  module.pCode = code.data();
  auto info = VK_BLANK(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO);
  info.stage = which;
  info.module = make(vkCreateShaderModule, vkDestroyShaderModule, module);
  info.pName = "main";
  return info;
}

Bindings Device::bindings(const std::vector<VkDescriptorSetLayoutBinding>& descriptors,
                          VkPushConstantRange constants) {
  auto set = VK_BLANK(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = static_cast<std::uint32_t>(descriptors.size());
  set.pBindings = descriptors.data();
  const auto set_layout = make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set);
  auto layout = VK_BLANK(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = layout.pushConstantRangeCount = 1;
  layout.pSetLayouts = &set_layout;
  layout.pPushConstantRanges = &constants;

  const VkDescriptorPoolSize size{descriptors[0].descriptorType, set.bindingCount};
  auto pool = VK_BLANK(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = pool.poolSizeCount = 1;
  pool.pPoolSizes = &size;
  auto request = VK_BLANK(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO);
  request.descriptorPool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool);
  request.descriptorSetCount = 1;
  request.pSetLayouts = &set_layout;
  Bindings made{make(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout), VK_NULL_HANDLE};
  check(vkAllocateDescriptorSets(*this, &request, &made.set));
  return made;
}

VkCommandBuffer Device::command_buffer() {
  if (!pool_) {
    auto pool = VK_BLANK(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO);
    pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    pool.queueFamilyIndex = static_cast<std::uint32_t>(handles.queue_family);
    pool_ = make(vkCreateCommandPool, vkDestroyCommandPool, pool);
  }
  auto info = VK_BLANK(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO);
  info.commandPool = pool_;
  info.commandBufferCount = 1;
  VkCommandBuffer commands;
  check(vkAllocateCommandBuffers(*this, &info, &commands));
  return commands;
}

void Device::record(VkCommandBuffer commands, const std::function<void()>& body) {
  const auto info = VK_BLANK(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO);
  check(vkBeginCommandBuffer(commands, &info));
  body();
  check(vkEndCommandBuffer(commands));
}

void Device::submit(VkCommandBuffer commands, Point after, Point then) {
  auto values = VK_BLANK(VkTimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO);
  auto work = VK_BLANK(VkSubmitInfo, SUBMIT_INFO);
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  work.pNext = &values;
  work.waitSemaphoreCount = values.waitSemaphoreValueCount = after.semaphore != VK_NULL_HANDLE;
  work.pWaitSemaphores = &after.semaphore;
  values.pWaitSemaphoreValues = &after.value;
  work.pWaitDstStageMask = &stages;
  work.commandBufferCount = 1;
  work.pCommandBuffers = &commands;
  work.signalSemaphoreCount = values.signalSemaphoreValueCount = 1;
  work.pSignalSemaphores = &then.semaphore;
  values.pSignalSemaphoreValues = &then.value;
  use_queue([&] { return vkQueueSubmit(handles.queue, 1, &work, VK_NULL_HANDLE); });
}

void Device::use_queue(const std::function<VkResult()>& use) {
  is_borrowed_ ? handles.lock_queue(handles.payload) : queue_mutex.lock();
  const VkResult result = use();
  is_borrowed_ ? handles.unlock_queue(handles.payload) : queue_mutex.unlock();
  check(result);
}

void Device::wait_on_host(Point point) {
  auto info = VK_BLANK(VkSemaphoreWaitInfo, SEMAPHORE_WAIT_INFO);
  info.semaphoreCount = 1;
  info.pSemaphores = &point.semaphore;
  info.pValues = &point.value;
  check(vkWaitSemaphores(*this, &info, UINT64_MAX));
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to) {
  auto memory = VK_BLANK(VkMemoryBarrier, MEMORY_BARRIER);
  memory.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  memory.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  vkCmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

}  // namespace plain
