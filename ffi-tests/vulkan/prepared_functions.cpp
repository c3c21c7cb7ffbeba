// Functions in the host's own command buffers.

#include "spy.hpp"

namespace {

using tuff::Vec3;
using vulkan::Kind;

CASE(frames_in_flight_have_their_own_scalars_and_cost_no_call_of_the_queue) {
  const SpiedHost host;
  const Floats x(*host.device, 1001), sums(*host.device, 5);
  const auto step = [](const Float& x, const Float& time) { return sum(x * (time / 2) + time); };
  const auto prepared = vulkan::prepare(host.context, {{Kind::buffer(), Kind::scalar()}, {}}, step,
                                        host.context.zeros<float>({1000}), Float(0));
  CHECK(prepared.outputs().size() == 1 && prepared.outputs()[0].shape.empty());

  // None of the frames starts before all are recorded.
  const VkSemaphore done = host.device->timeline();
  const Calls calls = calls_of([&] {
    for (std::uint64_t frame = 0; frame < 5; ++frame) {
      const VkCommandBuffer commands = host.device->command_buffer();
      host.device->record(commands, [&] {
        prepared.record(commands, {{x.buffer, 4 * (frame % 2)}, 2 * frame},
                        {{sums.buffer, 4 * frame}});
      });
      host.device->submit(commands, {host.semaphore, 1}, {done, frame + 1});
    }
  });
  CHECK(calls.submissions + calls.waits + calls.allocations + calls.begun == 0);
  CHECK(calls.dispatches == 5 * static_cast<int>(prepared.dispatches()));
  signal_on_host(*host.device, host.semaphore, 1);
  host.device->wait_on_host({done, 5});
  prepared.check();
  CHECK_IS(sums.values(), 0, 502500, 2 * 501500, 3 * 502500, 4 * 501500);
}

CASE(state_is_carried_in_place_and_may_change_places) {
  const Host host;
  const Floats state(*host.device, 9);
  // The first result is complete before the second has read the input that it replaces.
  const auto step = [](const Float& a, const Float& b, const Float& c) {
    return std::tuple(b, a + sum(a + b), c);
  };
  const Float like = host.context.zeros<float>({3});
  const auto prepared = vulkan::prepare(host.context, {}, step, like, like, like);
  const std::vector<vulkan::Argument> all{
      {state.buffer, 0}, {state.buffer, 12}, {state.buffer, 24}};
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, all, all);
    prepared.record(commands, all, all);
  });
  CHECK_IS(state.values(), 15, 16, 17, 63, 64, 65, 6, 7, 8);
}

CASE(scans_products_scatters_and_their_gradient_give_what_the_cpu_gives) {
  const Host host;
  const auto function = [](const Float& w, const Float& rows, const Float& gain) {
    const tuff::Context here = context_of(w);
    const auto trip = [&](const Float& h, const Float& row) {
      const Float next = matmul(h, w / 400) * gain + row / 100;
      return std::tuple(next / (1 + abs(next)), sum(next));
    };
    const auto [last, totals] = tuff::scan(trip, here.ones<float>({20}), rows);
    const Float cells = scatter_add(here.zeros<float>({3}), here.arange<int>(20) % 3, last);
    return std::tuple(totals, cells, grad(sum(cells * cells) + sum(totals), w));
  };
  const Floats in(*host.device, 400), out(*host.device, 5 + 3 + 400);
  const Float w = variable(reshape(context.arange<float>(400), {20, 20}));
  const Float rows = reshape(context.arange<float>(100), {5, 20});
  const auto bytes = tuff::export_function(context, function, w, rows, context.scalar(0.f));
  const auto prepared = vulkan::prepare(tuff::import_function(host.context, bytes),
                                        {{Kind::buffer(), Kind::buffer(), Kind::scalar()}, {}});
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {in.buffer, in.buffer, 0.25},
                    {{out.buffer, 0}, {out.buffer, 20}, {out.buffer, 32}});
  });
  const auto [totals, cells, slope] = function(w, rows, context.scalar(0.25f));
  Numbers expected;
  for (const Float& part : {totals, cells, slope}) {
    for (const double value : numbers(part)) expected.push_back(value);
  }
  compare(__FILE__, __LINE__, out.values(), 1e-5, expected);
}

CASE(captured_textures_and_meshes_outlast_their_handles) {
  const Host host;
  const auto prepared = [&] {
    const tuff::Texture<float> ramp(host.context.array<float>({0, 8}, {2, 1}));
    const tuff::Mesh<float> wall(host.context.array<float>({-9, -9, 2, 9, -9, 2, 0, 9, 2}, {3, 3}),
                                 host.context.array<std::uint32_t>({0, 1, 2}, {1, 3}));
    const auto look = [&](const Float& z) {
      const tuff::Ray<float> ray{Vec3<Float>(0, 0, z), Vec3<Float>(0, 0, 1)};
      return ramp.sample<1>(wall.intersect(ray).t / 4 + 0.125);
    };
    return vulkan::prepare(host.context, {}, look, host.context.zeros<float>({2}));
  }();
  host.context.reset();
  tuff::eval(host.context.arange<float>(16) + 1, host.context.arange<float>(2) - 5);
  host.context.trim();
  const Floats z(*host.device, 2), seen(*host.device, 2);
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {z.buffer}, {seen.buffer});
  });
  prepared.check();
  CHECK_NEAR(seen.values(), 1e-5, 6, 2);
}

CASE(constant_repeated_empty_and_narrow_results_fill_just_their_ranges) {
  const Host host;
  const auto function = [&](const Float& x, const Float& none, const Float& time) {
    const Float twice = 2 * x;
    return std::tuple(twice, twice, time + 1, host.context.full<float>({2}, 7), none + time, x > 0);
  };
  const auto prepared = vulkan::prepare(
      host.context, {{Kind::buffer(), Kind::buffer(), Kind::scalar()}, {}}, function,
      host.context.zeros<float>({2}), host.context.zeros<float>({0}), Float(0));
  const Floats x(*host.device, 2), out(*host.device, 8), flags(*host.device, 1);
  std::memset(flags.mapped, 9, 4);
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {x.buffer, {}, 4},
                    {{out.buffer, 0},
                     {out.buffer, 8},
                     {out.buffer, 16},
                     {out.buffer, 20},
                     {},
                     {flags.buffer, 1}});
  });
  CHECK_IS(out.values(), 0, 2, 0, 2, 5, 7, 7, 7);
  CHECK(!std::memcmp(flags.mapped, "\x09\x00\x01\x09", 4));
}

CASE(a_fault_is_reported_once_after_its_frame) {
  const Host host;
  const auto pick = [](const Float& table, const Int& index) { return gather(table, index); };
  const auto prepared = vulkan::prepare(host.context, {{Kind::buffer(), Kind::scalar()}, {}}, pick,
                                        host.context.zeros<float>({4}), Int(0));
  const Floats table(*host.device, 4), out(*host.device, 1);
  for (const int index : {4, 3}) {
    run_commands(host, [&](VkCommandBuffer commands) {
      prepared.record(commands, {table.buffer, index}, {out.buffer});
    });
    if (index == 4) CHECK_REFUSED(IndexError, "out of range", prepared.check());
    prepared.check();
  }
  CHECK_IS(out.values(), 3);
}

CASE(a_function_that_needs_the_host_is_refused_by_name) {
  const Host host;
  const Float x = host.context.ones<float>({100});
  const auto prepare = [&](auto function) {
    return vulkan::prepare(host.context, {}, function, x);
  };
  const auto is_small = [](const Float& y) { return sum(y) < 1000; };
  const auto twice = [](const Float& y) { return 2 * y; };
  CHECK_REFUSED(UnsupportedError, "iterate",
                prepare([&](const Float& y) { return tuff::iterate(is_small, twice, y); }));
  CHECK_REFUSED(UnsupportedError, "host function",
                prepare([&](const Float& y) { return tuff::host_call([](auto, auto) {}, y, y); }));
  CHECK_REFUSED(UnsupportedError, "print", prepare([](const Float& y) { return print(y, "y"); }));
  CHECK_REFUSED(Error, "compress", prepare([](const Float& y) { return compress(y > 0); }));
  CHECK_REFUSED(UnsupportedError, "CPU", vulkan::prepare(context, {}, twice, context.scalar(1.f)));
  CHECK_REFUSED(ShapeError, "no scalar",
                vulkan::prepare(host.context, {{Kind::scalar()}, {}}, twice, x));
  CHECK_IS(sum(twice(x)), 200);
}

CASE(bad_arguments_are_refused_and_record_nothing) {
  const SpiedHost host;
  const auto function = [](const Float& x, const Int& n) {
    return std::tuple(x + Float(n), sum(x));
  };
  const auto prepared = vulkan::prepare(host.context, {{Kind::buffer(), Kind::scalar()}, {}},
                                        function, host.context.zeros<float>({4}), Int(0));
  const Floats floats(*host.device, 1024);
  const auto at = [&](VkDeviceSize offset) { return vulkan::Argument(floats.buffer, offset); };
  run_commands(host, [&](VkCommandBuffer commands) {
    const auto refused = [&](const char* words, const std::vector<vulkan::Argument>& inputs,
                             const std::vector<vulkan::Argument>& outputs) {
      CHECK_REFUSED(InvalidArgumentError, words, prepared.record(commands, inputs, outputs));
    };
    const Calls calls = calls_of([&] {
      refused("has 2 inputs", {at(0)}, {at(16), at(32)});
      refused("input 0: the VkBuffer is a null", {{}, 1}, {at(16), at(32)});
      refused("input 1: i32 cannot hold", {at(0), 0.5}, {at(16), at(32)});
      refused("prepared as a scalar", {at(0), at(64)}, {at(16), at(32)});
      refused("result 0: the offset", {at(0), 1}, {at(18), at(64)});
      refused("pass the end", {at(0), 1}, {at(4092), at(32)});
      refused("result 0: it takes 16 bytes", {at(0), 1}, {{floats.buffer, 16, 15}, at(32)});
      refused("result 1 overlaps result 0", {at(0), 1}, {at(16), at(28)});
      refused("result 1 overlaps input 0", {at(0), 1}, {at(16), at(4)});
    });
    CHECK(calls.dispatches + calls.barriers == 0);
  });
}

CASE(small_launches_share_a_dispatch) {
  const Host host;
  std::vector<Float> examples;
  for (std::uint64_t length = 1; length <= 6; ++length) {
    examples.push_back(host.context.zeros<float>({100 * length}));
  }
  const auto function = [](std::vector<Float> all) {
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = i % 2 ? reduce_max(all[i] + i) : all[i] - i;
    return all;
  };
  const auto prepared = vulkan::prepare(host.context, {}, function, examples);
  // The maxima may take a second pass.
  CHECK(prepared.dispatches() <= 2 || std::getenv("TUFF_VULKAN_ALWAYS_BIND"));
  const Floats in(*host.device, 600), out(*host.device, 6 * 600);
  std::vector<vulkan::Argument> outputs;
  Numbers expected = out.values();
  for (std::size_t i = 0; i < 6; ++i) {
    outputs.emplace_back(out.buffer, 4 * 600 * i);
    if (i % 2)
      expected[600 * i] = 100 * (i + 1) - 1 + i;
    else
      std::iota(&expected[600 * i], &expected[600 * i + 100 * (i + 1)], -1.0 * i);
  }
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, std::vector<vulkan::Argument>(6, in.buffer), outputs);
  });
  CHECK(out.values() == expected);
}

// `make test-host` expects the layer's complaint, which shows that it really follows addresses.
CASE(gpu_assisted_validation_sees_a_stray_address) {
  if (!std::getenv("VK_KHRONOS_VALIDATION_GPUAV_ENABLE")) throw Skipped{"it is not on"};
  const Host host;
  const auto twice = [](const Float& x) { return 2 * x; };
  const auto prepared = vulkan::prepare(host.context, {}, twice, host.context.zeros<float>({4}));
  const Floats out(*host.device, 4);
  auto info = VK_BLANK(VkBufferCreateInfo, BUFFER_CREATE_INFO);
  info.size = out.bytes;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBuffer gone;
  VkMemoryRequirements needs;
  plain::check(vkCreateBuffer(*host.device, &info, nullptr, &gone));
  vkGetBufferMemoryRequirements(*host.device, gone, &needs);
  const VkDeviceMemory memory = host.device->allocate(needs, plain::Memory::device);
  plain::check(vkBindBufferMemory(*host.device, gone, memory, 0));
  run_commands(host, [&](VkCommandBuffer commands) {
    prepared.record(commands, {gone}, {out.buffer});
    // Its memory stays, so only the layer minds.
    vkDestroyBuffer(*host.device, gone, nullptr);
  });
}

}  // namespace
