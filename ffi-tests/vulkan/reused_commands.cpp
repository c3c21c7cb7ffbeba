// Frozen calls, whose commands are recorded once.

#include "spy.hpp"

namespace {

void skip_if_buffers_are_bound() {
  if (std::getenv("TUFF_VULKAN_ALWAYS_BIND"))
    throw Skipped{"bound buffers are recorded at each call"};
}

CASE(a_frozen_call_records_nothing_from_its_third_on) {
  skip_if_buffers_are_bound();
  const SpiedHost host;
  tuff::Optimizer optimizer(host.context, tuff::Method::sgd);
  std::vector<decltype(optimizer.add(Float(), 0))> parameters;
  for (std::uint64_t length = 2; length < 10; ++length) {
    parameters.push_back(optimizer.add(host.context.arange<float>(length) + 1, 0.25));
  }
  const auto step = tuff::freeze(host.context, [&](const Float& weight) {
    Float loss = 0;
    for (const auto& parameter : parameters)
      loss += weight * sum(parameter.value() * parameter.value());
    optimizer.descend(loss);
  });
  const auto call = [&](float weight) {
    return calls_of([&] { step(weight), host.context.sync(); });
  };
  // The first step also makes the moments.
  call(1);
  const Calls launched = call(1), recorded = call(1);
  CHECK(launched.dispatches >= 8 && recorded.dispatches >= 1 && recorded.dispatches <= 2);
  for (const float weight : {1.f, -2.f, 1.5f}) {
    const Calls reused = call(weight);
    CHECK(reused.begun + reused.dispatches + reused.barriers + reused.allocations == 0);
    CHECK(reused.submissions == 1);
  }
  // Each step multiplies by 1 - weight / 2.
  CHECK_IS(parameters[0].value(), 1.0 / 32, 2.0 / 32);
  CHECK_IS(sum(parameters[7].value()), 45.0 / 32);
}

CASE(calls_in_flight_keep_their_own_arguments) {
  const Host host;
  const auto step = tuff::freeze(
      host.context, [](const Float& x, const Float& shift) { return x - reduce_min(x) + shift; });
  std::vector<Float> results{host.context.arange<float>(3)};
  for (int call = 1; call <= 12; ++call) {
    // From here on the queue stands still, so there are more calls than command buffers.
    if (call == 4) vulkan::wait(host.context, host.semaphore, 1);
    results.push_back(step(results.back(), call));
  }
  signal_on_host(*host.device, host.semaphore, 1);
  for (int call = 0; call <= 12; ++call)
    CHECK_IS(results[call], call + 0.0, call + 1.0, call + 2.0);
}

CASE(a_fault_marks_only_the_results_that_it_reaches) {
  const Host host;
  const Float table = host.context.array<float>({10, 20});
  const auto step =
      tuff::freeze(host.context, [&](const Float& a, const Float& b, const Int& index) {
        return std::tuple(a + gather(table, index), b + 1);
      });
  std::tuple state(table, table);
  for (const int index : {0, 1, 0, 2, 1}) {
    state = step(std::get<0>(state), std::get<1>(state), index);
    if (index == 0) tuff::verify(std::get<0>(state));
  }
  CHECK_THROWS(tuff::IndexError, numbers(std::get<0>(state)));
  CHECK_IS(std::get<1>(state), 15, 25);
  CHECK_IS(std::get<0>(step(table, table, 1)), 30, 40);
}

}  // namespace
