// Wrapped, written and exported buffers.

#include <optional>

#include "host.hpp"

namespace {

CASE(a_wrapped_range_is_read_in_place_at_any_offset) {
  const Host host;
  const Floats floats(*host.device, 5000);
  for (const std::uint64_t first : {0, 1, 2, 7}) {
    const std::uint64_t count = 5000 - first, before = host.context.stats().device_bytes;
    const Float x = vulkan::wrap<float>(host.context, floats.buffer, 4 * first, count);
    CHECK(host.context.stats().device_bytes == before);
    CHECK(numbers(x) == Numbers(floats.begin() + first, floats.end()));
    const std::vector<float> shifted = (x - first).to_vector();
    CHECK(std::equal(shifted.begin(), shifted.end(), floats.begin()));
    CHECK_IS(sum(x), (first + 4999.0) * count / 2);
  }
  const Float none = vulkan::wrap<float>(host.context, floats.buffer, floats.bytes, 0);
  CHECK_IS(gather(none, host.context.arange<int>(2), host.context.zeros<bool>(2)), 0, 0);
}

CASE(a_bad_range_is_refused_and_released) {
  const Host host;
  const Floats floats(*host.device, 1024);
  const auto refused = [&](const char* words, VkBuffer buffer, VkDeviceSize offset, int count) {
    std::atomic<bool> is_free{};
    CHECK_REFUSED(InvalidArgumentError, words,
                  vulkan::wrap<float>(host.context, buffer, offset, count, setting(is_free)));
    CHECK(is_free);
  };
  refused("null", VK_NULL_HANDLE, 0, 1);
  refused("multiple of 4", floats.buffer, 2, 1);
  refused("pass the end", floats.buffer, 4, 1024);
  refused("pass the end", floats.buffer, ~0ull - 3, 2);
  const Float x = host.context.ones<float>(3);
  CHECK_REFUSED(InvalidArgumentError, "12 are needed", vulkan::eval_into(x, floats.buffer, 0, 11));
  CHECK_REFUSED(InvalidArgumentError, "pass the end",
                vulkan::eval_into(x, floats.buffer, 4090, 12));
}

CASE(a_wrapped_range_is_never_written) {
  const Host host;
  const Floats floats(*host.device, 3);
  const Float changed =
      scatter(vulkan::wrap<float>(host.context, floats.buffer, 0, 3), 1, Float(9));
  CHECK_IS(changed, 0, 9, 2);
  CHECK_IS(floats.values(), 0, 1, 2);
}

CASE(release_waits_for_lazy_arrays_history_and_the_device) {
  const Host host;
  const Floats floats(*host.device, 3);
  std::atomic<bool> is_free{};
  const Float weight = variable(host.context.scalar(2.f));
  std::optional<Float> product =
      weight * vulkan::wrap<float>(host.context, floats.buffer, 0, 3, setting(is_free));
  CHECK_IS(*product, 0, 2, 4);
  CHECK(!is_free);

  vulkan::wait(host.context, host.semaphore, 1);
  const Float slope = detach(grad(sum(*product), weight));
  tuff::eval(slope);
  product.reset();
  host.context.flush();
  CHECK(!is_free);
  signal_on_host(*host.device, host.semaphore, 1);
  host.context.sync();
  CHECK(is_free);
  CHECK_IS(slope, 3);
}

CASE(unwrap_copies_only_for_what_still_needs_the_elements) {
  const Host host;
  const Floats floats(*host.device, 1000);
  const Float weight = variable(host.context.scalar(2.f));
  const std::uint64_t before = host.context.stats().device_bytes;
  unwrap(vulkan::wrap<float>(host.context, floats.buffer, 0, 1000));
  CHECK(host.context.stats().device_bytes == before);

  std::atomic<bool> is_free{};
  const Float x = vulkan::wrap<float>(host.context, floats.buffer, 0, 1000, setting(is_free));
  const Float total = sum(weight * x);
  unwrap(x);
  vulkan::signal(host.context, host.semaphore, 1);
  const VkCommandBuffer commands = host.device->command_buffer();
  host.device->record(commands,
                      [&] { vkCmdFillBuffer(commands, floats.buffer, 0, floats.bytes, 0); });
  host.device->submit(commands, {host.semaphore, 1}, {host.semaphore, 2});
  vulkan::wait(host.context, host.semaphore, 2);
  CHECK_IS(total, 999000);
  CHECK_IS(grad(total, weight), 499500);
  CHECK(is_free);
}

CASE(eval_into_writes_its_range_alone_and_in_order) {
  const Host host;
  const Floats floats(*host.device, 6);
  vulkan::eval_into(host.context.full<float>(3, 7), floats.buffer, 4, 20);
  vulkan::eval_into(host.context.arange<float>(2) - 5, floats.buffer, 8, 8);
  vulkan::eval_into(host.context.zeros<float>(0), floats.buffer, 0, 0);
  CHECK_IS(vulkan::wrap<float>(host.context, floats.buffer, 0, 6).to_vector()[2], -5);
  CHECK_IS(floats.values(), 0, 7, -5, -4, 4, 5);
}

void check_exports(plain::Device& device, const tuff::Context& host) {
  for (const int count : {3, 3000}) {
    const Float neighbour = host.array(std::vector<float>(count));
    std::optional<Float> x = host.arange<float>(count) + 1;
    const vulkan::Buffer exported(*x);
    CHECK(exported.offset() % 256 == 0 && exported.bytes() == 4u * count);
    auto whose = VK_BLANK(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO);
    whose.buffer = exported.buffer();
    CHECK(exported.address() == vkGetBufferDeviceAddress(device, &whose) + exported.offset());
    if (count > 512) CHECK(vulkan::Buffer(*x).address() == exported.address());

    x = scatter(*x, 0, Float(-1));
    tuff::eval(*x);
    host.reset();
    host.trim();
    const Float others[] = {host.arange<float>(count) * 0, host.arange<float>(count) * -1};
    tuff::eval(others[0], others[1]);
    Numbers expected(count);
    std::iota(expected.begin(), expected.end(), 1);
    CHECK(fetch(device, host, exported) == expected);
  }
  CHECK_IS(fetch(device, host, vulkan::Buffer(host.full<float>(2, 7))), 7, 7);
  CHECK(host.stats().device_bytes == 0);
}

CASE(an_export_outlasts_scatters_and_resets) {
  const Host host;
  check_exports(*host.device, host.context);
  const tuff::Context own("vulkan");
  plain::Device device(own);
  check_exports(device, own);
}

CASE(a_released_export_is_not_reused_before_the_hosts_work_is_done) {
  const Host host;
  const Floats seen(*host.device, 3000);
  const VkSemaphore gate = host.device->timeline();
  const VkCommandBuffer commands = host.device->command_buffer();
  {
    const vulkan::Buffer exported(host.context.arange<float>(3000) + 1);
    host.context.sync();
    host.device->record(commands, [&] {
      const VkBufferCopy range{exported.offset(), 0, exported.bytes()};
      vkCmdCopyBuffer(commands, exported.buffer(), seen.buffer, 1, &range);
      plain::barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
    });
    host.device->submit(commands, {gate, 1}, {host.semaphore, 1});
    vulkan::wait(host.context, host.semaphore, 1);
  }
  const Float successor = host.context.array(std::vector<float>(3000, -1));
  signal_on_host(*host.device, gate, 1);
  CHECK_IS(sum(successor), -3000);
  CHECK(seen.values().front() == 1 && seen.values().back() == 3000);
}

CASE(a_known_fault_is_not_exported) {
  const Host host;
  const Floats floats(*host.device, 2);
  const Float faulty = gather(host.context.array({1.f, 2.f}), host.context.array({0, 2}));
  CHECK_THROWS(tuff::IndexError, verify(faulty));
  CHECK_THROWS(tuff::IndexError, vulkan::Buffer(faulty + 1));
  CHECK_THROWS(tuff::IndexError, vulkan::eval_into(faulty, floats.buffer, 0, 8));
}

}  // namespace
