// A context whose calls of Vulkan are counted.

#ifndef TESTS_SPY_HPP
#define TESTS_SPY_HPP

#include <cstring>

#include "host.hpp"

struct Calls {
  int submissions, waits, allocations, begun, dispatches, barriers;
};

namespace spy {

inline Calls calls;

/// Stands in for the one function of that type, and counts its calls.
template <class Function, int Calls::*count>
struct Counted;

template <class Result, class... Arguments, int Calls::*count>
struct Counted<Result (*)(Arguments...), count> {
  static inline Result (*real)(Arguments...);
  static Result call(Arguments... arguments) { return ++(calls.*count), real(arguments...); }
  static PFN_vkVoidFunction around(PFN_vkVoidFunction function) {
    real = reinterpret_cast<decltype(real)>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(call);
  }
};

inline PFN_vkVoidFunction of_device(VkDevice device, const char* name) {
  const PFN_vkVoidFunction real = vkGetDeviceProcAddr(device, name);
#define COUNT(function, count) \
  if (!std::strcmp(name, #function)) return Counted<PFN_##function, &Calls::count>::around(real);
  COUNT(vkQueueSubmit, submissions)
  COUNT(vkWaitSemaphores, waits)
  COUNT(vkAllocateMemory, allocations)
  COUNT(vkCreateBuffer, allocations)
  COUNT(vkCreateComputePipelines, allocations)
  COUNT(vkAllocateDescriptorSets, allocations)
  COUNT(vkBeginCommandBuffer, begun)
  COUNT(vkCmdDispatch, dispatches)
  COUNT(vkCmdPipelineBarrier, barriers)
#undef COUNT
  return real;
}

inline PFN_vkVoidFunction of_instance(VkInstance instance, const char* name) {
  if (std::strcmp(name, "vkGetDeviceProcAddr")) return vkGetInstanceProcAddr(instance, name);
  return reinterpret_cast<PFN_vkVoidFunction>(of_device);
}

}  // namespace spy

/// A host whose context finds Vulkan's functions through the spy.
struct SpiedHost : Host {
  SpiedHost() {
    device->handles.get_instance_proc_addr = spy::of_instance;
    context = device->context();
  }
};

/// What Tuff calls while `body` runs.
template <class Body>
Calls calls_of(Body body) {
  spy::calls = {};
  body();
  return spy::calls;
}

#endif
