// Runs the GLSL shaders of this folder in plain Vulkan.

#ifndef BENCH_HAND_WRITTEN_HPP
#define BENCH_HAND_WRITTEN_HPP

#include <array>
#include <map>

#include "../../examples/common/plain_vulkan.hpp"

using Code = std::vector<std::uint32_t>;
using Range = VkDescriptorBufferInfo;

inline constexpr float axpy_factor = 2.5f;

/// How a shader's work is divided.
struct Tuning {
  std::uint32_t width, run;
};

class HandWritten {
 public:
  HandWritten(plain::Device& device, int times)
      : repeats(times), device_(device), done_(device.timeline()) {}

  /// Records a shader that takes `count` elements, `per_step` at a time, with `x`, `y` and `z` as
  /// its bindings. Gives the number of its work groups.
  std::uint32_t dispatch(VkCommandBuffer commands, const Code& code, Tuning tuning,
                         std::array<Range, 3> bindings, std::uint32_t count, std::uint32_t per_step,
                         std::uint32_t cells = 0);
  /// Commands that do `body` `repeats` times, and can be run again and again.
  VkCommandBuffer prepare(const std::function<void(VkCommandBuffer)>& body);
  void run_and_wait(VkCommandBuffer commands);

  const int repeats;

 private:
  plain::Device& device_;
  VkSemaphore done_;
  std::uint64_t runs_ = 0;
  std::map<std::pair<const Code*, std::uint32_t>, VkPipeline> pipelines_;
};

/// Orders all later transfers and shaders after all earlier ones.
void full_barrier(VkCommandBuffer commands);

#endif
