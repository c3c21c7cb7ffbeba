// What the cases for tuff_vulkan.h share. Each is given a context on the CPU, and makes its own.

#ifndef TESTS_HOST_HPP
#define TESTS_HOST_HPP

#include <atomic>
#include <numeric>

#include "../../examples/common/plain_vulkan.hpp"
#include "../cxx/check.hpp"

namespace vulkan = tuff::vulkan;

/// A context on a device of the host's, with a semaphore.
struct Host {
  explicit Host(vulkan::Features features = vulkan::Features::all)
      : device(std::make_shared<plain::Device>(VK_QUEUE_COMPUTE_BIT, features)) {}
  ~Host() { context.sync(); }

  std::shared_ptr<plain::Device> device;
  VkSemaphore semaphore = device->timeline();
  tuff::Context context = device->context();
};

/// Floats that the host can see, which count from 0.
struct Floats : plain::Buffer {
  Floats(plain::Device& device, std::size_t count)
      : plain::Buffer(device.buffer(count * sizeof(float), plain::Memory::host)) {
    std::iota(begin(), end(), 0.f);
  }
  float* begin() const { return static_cast<float*>(mapped); }
  float* end() const { return begin() + bytes / sizeof(float); }
  Numbers values() const { return {begin(), end()}; }
};

/// An owner that sets the flag when Tuff drops it.
inline tuff::Owner setting(std::atomic<bool>& flag) {
  return tuff::Owner(&flag, [](std::atomic<bool>* dropped) { *dropped = true; });
}

inline void signal_on_host(VkDevice device, VkSemaphore semaphore, std::uint64_t value) {
  auto info = VK_BLANK(VkSemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO);
  info.semaphore = semaphore;
  info.value = value;
  plain::check(vkSignalSemaphore(device, &info));
}

/// The exported floats, as the host's own commands find them after a signal.
inline Numbers fetch(plain::Device& device, const tuff::Context& context,
                     const vulkan::Buffer& exported) {
  const Floats seen(device, exported.bytes() / sizeof(float));
  const VkSemaphore semaphore = device.timeline();
  const VkCommandBuffer commands = device.command_buffer();
  vulkan::signal(context, semaphore, 1);
  device.record(commands, [&] {
    const VkBufferCopy range{exported.offset(), 0, exported.bytes()};
    vkCmdCopyBuffer(commands, exported.buffer(), seen.buffer, 1, &range);
    plain::barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
  });
  device.submit(commands, {semaphore, 1}, {semaphore, 2});
  device.wait_on_host({semaphore, 2});
  return seen.values();
}

/// Has `body` record a command buffer of the host's, runs that, and waits for it.
template <class Body>
void run_commands(const Host& host, Body body) {
  const VkSemaphore done = host.device->timeline();
  const VkCommandBuffer commands = host.device->command_buffer();
  host.device->record(commands, [&] { body(commands); });
  host.device->submit(commands, {}, {done, 1});
  host.device->wait_on_host({done, 1});
}

/// The call throws this error, with a message that contains the words.
#define CHECK_REFUSED(Exception, words, ...)                                    \
  try {                                                                         \
    (void)(__VA_ARGS__);                                                        \
    fail(__FILE__, __LINE__, "nothing was thrown");                             \
  } catch (const tuff::Exception& error) {                                      \
    if (!contains(error.what(), words)) fail(__FILE__, __LINE__, error.what()); \
  }

#endif
