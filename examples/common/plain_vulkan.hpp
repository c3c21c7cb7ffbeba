// Plain Vulkan, as a renderer has it before it meets Tuff: a device, buffers, semaphores, commands.

#ifndef EXAMPLES_PLAIN_VULKAN_HPP
#define EXAMPLES_PLAIN_VULKAN_HPP

#include <functional>
#include <mutex>

#include <tuff_vulkan.hpp>

namespace plain {

/// Throws unless the result is VK_SUCCESS.
void check(VkResult result);

/// A structure of Vulkan's, zeroed but for its type.
template <class Structure>
Structure blank(VkStructureType type) {
  Structure structure{};
  structure.sType = type;
  return structure;
}
#define VK_BLANK(Structure, TYPE) plain::blank<Structure>(VK_STRUCTURE_TYPE_##TYPE)

struct Buffer {
  VkBuffer buffer;
  VkDeviceSize bytes;
  /// Null unless it was made in `Memory::host`.
  void* mapped;
};

enum class Memory : bool { device, host };

/// A pipeline's layout, and its one descriptor set.
struct Bindings {
  VkPipelineLayout layout;
  VkDescriptorSet set;
};

/// A value of a timeline semaphore.
struct Point {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  std::uint64_t value = 0;
};

/// A device with one queue. All that it makes lasts as long as it does.
class Device : public std::enable_shared_from_this<Device> {
 public:
  /// Changes the request for the device, before Tuff adds to it.
  using Amend = std::function<void(VkDeviceCreateInfo&)>;

  /// On the best physical device whose first queue family has these capabilities.
  explicit Device(VkQueueFlags capabilities = VK_QUEUE_COMPUTE_BIT,
                  tuff::vulkan::Features features = tuff::vulkan::Features::all,
                  const Amend& amend = nullptr);
  /// Uses the device of one of Tuff's contexts, which must outlive this.
  explicit Device(const tuff::Context& context);
  Device(const Device&) = delete;
  ~Device();

  operator VkDevice() const { return handles.device; }

  /// A context that shares the queue, and keeps this alive for as long as it needs it.
  tuff::Context context(const tuff::ContextOptions& options = {});

  /// Calls `create`, and has `destroy` called at the end.
  template <class Object, class Info>
  Object make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Object*),
              void (*destroy)(VkDevice, Object, const VkAllocationCallbacks*), const Info& info) {
    Object object;
    check(create(*this, &info, nullptr, &object));
    return keep(object, destroy);
  }
  template <class Object>
  Object keep(Object object, void (*destroy)(VkDevice, Object, const VkAllocationCallbacks*)) {
    destroyers_.push_back([this, object, destroy] { destroy(*this, object, nullptr); });
    return object;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, Memory where);
  /// For storage, for transfers and by address.
  Buffer buffer(VkDeviceSize bytes, Memory where);
  /// With two dimensions, one level and one layer.
  VkImage image(VkFormat format, std::uint32_t width, std::uint32_t height,
                VkImageUsageFlags usage);
  VkSemaphore timeline();
  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits which,
                                        const std::vector<std::uint32_t>& code);
  /// The descriptors are all of one type.
  Bindings bindings(const std::vector<VkDescriptorSetLayoutBinding>& descriptors,
                    VkPushConstantRange constants);
  VkCommandBuffer command_buffer();

  /// Records `commands` afresh.
  void record(VkCommandBuffer commands, const std::function<void()>& body);
  /// Runs `commands` after one point, if there is one, and then signals another.
  void submit(VkCommandBuffer commands, Point after, Point then);
  void wait_on_host(Point point);

  tuff::vulkan::Device handles;
  /// That of the queue, if the device is this one's own.
  std::mutex queue_mutex;

 private:
  void choose_physical_device(VkQueueFlags capabilities);
  void use_queue(const std::function<VkResult()>& use);

  bool is_borrowed_ = false;
  VkDeviceCreateInfo info_ = VK_BLANK(VkDeviceCreateInfo, DEVICE_CREATE_INFO);
  tuff::Owner room_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> destroyers_;
};

/// Makes all earlier writes of one stage visible to another.
void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to);

}  // namespace plain

#endif
