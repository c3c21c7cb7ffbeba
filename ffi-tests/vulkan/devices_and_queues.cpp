// Features, a borrowed device's lifetime, the queue's lock, and semaphores.

#include <algorithm>
#include <thread>

#include "host.hpp"

namespace {

void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

CASE(wanted_features_are_listed) {
  std::string required, extensions;
  for (const vulkan::Feature& feature : vulkan::features()) {
    if (feature.is_required) required += feature.name + " ";
    if (feature.is_extension) extensions += feature.name + " ";
    CHECK(feature.is_extension == (feature.name.rfind("VK_", 0) == 0));
  }
  CHECK(required == "shaderInt64 bufferDeviceAddress timelineSemaphore ");
  CHECK(contains(extensions, "VK_EXT_shader_atomic_float "));
}

// The layer refuses a chain that has a structure twice, or beside its version's.
CASE(features_join_those_that_the_host_asks_for) {
  auto v12 = VK_BLANK(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  v12.vulkanMemoryModel = VK_TRUE;
  VkPhysicalDeviceFeatures v10{};
  v10.robustBufferAccess = VK_TRUE;
  const char* const extension = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;
  const auto amend = [&](VkDeviceCreateInfo& info) {
    info.pNext = &v12;
    info.pEnabledFeatures = &v10;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &extension;
  };
  const auto device =
      std::make_shared<plain::Device>(VK_QUEUE_COMPUTE_BIT, vulkan::Features::all, amend);
  CHECK(v12.bufferDeviceAddress && v12.vulkanMemoryModelDeviceScope && !v10.shaderInt64);
  const VkDeviceCreateInfo& info = *device->handles.device_info;
  auto link = static_cast<const VkPhysicalDeviceFeatures2*>(info.pNext);
  while (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2) {
    link = static_cast<const VkPhysicalDeviceFeatures2*>(link->pNext);
  }
  CHECK(link->features.robustBufferAccess && link->features.shaderInt64);
  const auto names = info.ppEnabledExtensionNames;
  CHECK(std::count(names, names + info.enabledExtensionCount, std::string(extension)) == 1);

  const tuff::Context host = device->context();
  CHECK_IS(scatter_add(host.zeros<double>(2), host.arange<int>(5) % 2, Double(1)), 3, 2);
}

// The layer refuses a shader that needs more than was enabled.
CASE(only_enabled_features_are_used) {
  const Host host(vulkan::Features::required);
  const Int index = host.context.arange<int>(1000) % 2;
  const Float counts = scatter_add(host.context.zeros<float>(2), index, Float(1));
  CHECK(counts.to_vector() == std::vector<float>{500, 500});
  CHECK(all(counts > 0).item());
  CHECK_REFUSED(UnsupportedError, "shaderFloat64", (Double(counts) + 1).to_vector());
  CHECK_REFUSED(UnsupportedError, "storageBuffer8BitAccess", vulkan::Buffer(counts > 0));
}

CASE(a_faulty_device_is_refused_and_given_back) {
  plain::Device device;
  const auto refused = [&](const char* words, auto change) {
    vulkan::Device given = device.handles;
    int destroyed = 0;
    given.payload = &destroyed;
    given.destroy = [](void* count) { ++*static_cast<int*>(count); };
    change(given);
    CHECK_REFUSED(Error, words, vulkan::context(given));
    CHECK(destroyed == 1);
  };
  auto bare = VK_BLANK(VkDeviceCreateInfo, DEVICE_CREATE_INFO);
  refused("VkInstance", [](auto& given) { given.instance = nullptr; });
  refused("VkPhysicalDevice", [](auto& given) { given.physical_device = nullptr; });
  refused("VkDevice ", [](auto& given) { given.device = nullptr; });
  refused("VkQueue", [](auto& given) { given.queue = nullptr; });
  refused("device_info", [](auto& given) { given.device_info = nullptr; });
  refused("queue family", [](auto& given) { given.queue_family = 1ull << 32; });
  refused("unlock_queue", [](auto& given) { given.lock_queue = [](void*) {}; });
  refused("shaderInt64", [&](auto& given) { given.device_info = &bare; });
  refused("apiVersion", [](auto& given) {
    given.get_instance_proc_addr = [](VkInstance, const char*) { return PFN_vkVoidFunction(); };
  });

  char room[64];
  CHECK_REFUSED(
      InvalidArgumentError, "room",
      tuff::check(tuff_vulkan_add_features(&device.handles, &bare, 1, room, sizeof room)));
  CHECK(!bare.pNext && !bare.enabledExtensionCount);
  CHECK_REFUSED(UnsupportedError, "CPU", vulkan::describe(context));
  CHECK_REFUSED(UnsupportedError, "CPU", vulkan::Buffer(context.ones<float>(3)));
  CHECK_REFUSED(UnsupportedError, "CPU", vulkan::signal(context, device.timeline(), 1));
}

// The layer reports each object that is left when the device is destroyed.
CASE(the_device_is_given_back_at_once_after_a_sync) {
  plain::Device device;
  const Floats floats(device, 4);
  std::atomic<bool> buffer_is_free{}, device_is_free{};
  const tuff::Context host =
      vulkan::context(device.handles, device.queue_mutex, setting(device_is_free));
  const Float wrapped = vulkan::wrap<float>(host, floats.buffer, 0, 4, setting(buffer_is_free));
  const vulkan::Buffer exported(wrapped * 2);
  host.sync();
  tuff_release(host.handle());
  CHECK(buffer_is_free && device_is_free);
}

CASE(the_device_is_given_back_after_work_that_outlasts_the_context) {
  plain::Device device;
  const Floats floats(device, 4);
  const VkSemaphore gate = device.timeline();
  std::atomic<bool> buffer_is_free{}, device_is_free{}, was_in_order{};
  {
    const tuff::Owner owner(&device, [&](auto) {
      was_in_order = buffer_is_free.load();
      device_is_free = true;
    });
    const tuff::Context host = vulkan::context(device.handles, device.queue_mutex, owner);
    vulkan::wait(host, gate, 1);
    tuff::eval(vulkan::wrap<float>(host, floats.buffer, 0, 4, setting(buffer_is_free)) * 2);
    host.flush();
  }
  pause_briefly();
  CHECK(!buffer_is_free && !device_is_free);
  signal_on_host(device, gate, 1);
  while (!device_is_free) pause_briefly();
  CHECK(was_in_order);
}

// The layer reports two threads in one queue.
CASE(contexts_and_threads_share_a_queue) {
  const tuff::Context own("vulkan");
  const tuff::Context guest = vulkan::context(vulkan::describe(own));
  const auto count_up = [](const tuff::Context& where) {
    Float x = where.array({0.f});
    for (int step = 0; step < 100; ++step) tuff::eval(x += 1), where.flush();
    CHECK_IS(x, 100);
  };
  std::thread first(count_up, own), second(count_up, guest);
  const VkQueue queue = vulkan::describe(own).queue;
  vulkan::QueueMutex mutex(own);
  for (int step = 0; step < 100; ++step) {
    const std::lock_guard lock(mutex);
    plain::check(vkQueueWaitIdle(queue));
  }
  first.join();
  second.join();
}

/// All this would wait for the queue, if Tuff did not know that the host holds it up.
void work_behind_a_semaphore(plain::Device& device, const tuff::Context& host) {
  const VkSemaphore gate = device.timeline(), done = device.timeline();
  const Floats input(device, 3), output(device, 3);
  vulkan::wait(host, gate, 1);
  Float x = vulkan::wrap<float>(host, input.buffer, 0, 3);
  const std::vector<float> ones(3'000'000, 1);
  for (int step = 0; step < 10; ++step) {
    tuff::eval(x += gather(host.array(ones), 2'999'999));
    host.flush();
  }
  vulkan::eval_into(x, output.buffer, 0, output.bytes);
  vulkan::signal(host, done, 7);

  pause_briefly();
  std::uint64_t reached = 1;
  plain::check(vkGetSemaphoreCounterValue(device, done, &reached));
  CHECK(reached == 0);
  signal_on_host(device, gate, 1);
  device.wait_on_host({done, 7});
  CHECK_IS(output.values(), 10, 11, 12);
  CHECK_REFUSED(InvalidArgumentError, "at 7 already", vulkan::signal(host, done, 7));
  CHECK_REFUSED(InvalidArgumentError, "null", vulkan::wait(host, VK_NULL_HANDLE, 1));
}

CASE(nothing_blocks_behind_a_semaphore_on_a_borrowed_device) {
  const Host host;
  work_behind_a_semaphore(*host.device, host.context);
}

CASE(nothing_blocks_behind_a_semaphore_on_tuffs_own_device) {
  const tuff::Context own("vulkan");
  plain::Device device(own);
  work_behind_a_semaphore(device, own);
}

CASE(a_read_behind_a_semaphore_can_be_cancelled) {
  const Host host;
  const Float early = host.context.array({1.f, 2.f});
  vulkan::wait(host.context, host.semaphore, 1);
  std::atomic<bool> has_returned{};
  std::thread canceller([&] {
    while (!has_returned) host.context.cancel(), pause_briefly();
  });
  const tuff_status status = tuff_context_sync(host.context.handle());
  has_returned = true;
  canceller.join();
  signal_on_host(*host.device, host.semaphore, 1);
  CHECK_REFUSED(CancelledError, "semaphore", tuff::check(status));
  CHECK_IS(early * 2, 2, 4);
}

}  // namespace
