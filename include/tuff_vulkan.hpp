// Tuff on the host's Vulkan device, for C++17: a header-only layer over tuff_vulkan.h, which states
// the rules. docs/host-device.md is the manual.

#ifndef TUFF_VULKAN_HPP
#define TUFF_VULKAN_HPP

#include <mutex>
#include <optional>

#include "tuff.hpp"
#include "tuff_vulkan.h"

namespace tuff::vulkan {

/// The fields of `tuff_vulkan_device`, each at its default.
using Device = detail::Sized<tuff_vulkan_device>;

/// A feature or a device extension, as the specification spells it.
struct Feature {
  std::string name;
  bool is_extension;
  bool is_required;
};

/// All that Tuff wants of a device.
inline std::vector<Feature> features() {
  std::uint64_t count = 0;
  check(tuff_vulkan_feature_count(&count));
  std::vector<Feature> all;
  for (std::uint64_t i = 0; i < count; ++i) {
    detail::Sized<tuff_vulkan_feature> info;
    check(tuff_vulkan_feature_describe(i, &info));
    all.push_back({info.name, info.is_extension != 0, info.is_required != 0});
  }
  return all;
}

enum class Features : bool { required, all };

/// Adds what Tuff wants to `info`, before the device is made. That then points into the result,
/// which must last as long as it is used.
[[nodiscard]] inline Owner add_features(const Device& device, VkDeviceCreateInfo& info,
                                        Features which = Features::all) {
  const auto room = std::make_shared<std::vector<std::uint8_t>>(TUFF_VULKAN_ROOM_BYTES);
  check(
      tuff_vulkan_add_features(&device, &info, which == Features::all, room->data(), room->size()));
  return room;
}

/// A context on the host's device, with the callbacks that `device` has.
inline Context context(const Device& device, const ContextOptions& options = {}) {
  return Context(Handle(tuff_vulkan_context_create(&device, &options)));
}

/// The same, with `queue_mutex` held around each submission. Tuff drops `owner` once the device may
/// be destroyed.
template <class Mutex>
Context context(Device device, Mutex& queue_mutex, Owner owner,
                const ContextOptions& options = {}) {
  using Lender = std::pair<Mutex*, Owner>;
  device.lock_queue = [](void* lender) noexcept { static_cast<Lender*>(lender)->first->lock(); };
  device.unlock_queue = [](void* lender) noexcept {
    static_cast<Lender*>(lender)->first->unlock();
  };
  device.payload = new Lender(&queue_mutex, std::move(owner));
  device.destroy = detail::destroy<Lender>;
  return context(device, options);
}

/// The device and the queue of any Vulkan context, which last as long as it does.
inline Device describe(const Context& context) {
  Device device;
  check(tuff_vulkan_context_describe(context.handle(), &device));
  return device;
}

/// The lock of a context's queue, for `std::lock_guard`. Its holder must not call Tuff.
class QueueMutex {
 public:
  explicit QueueMutex(const Context& context) : device_(describe(context)) {}
  void lock() const { device_.lock_queue(device_.payload); }
  void unlock() const { device_.unlock_queue(device_.payload); }

 private:
  Device device_;
};

/// An array of rank 1 that reads `count` elements of `buffer` where they are, with no copy. They
/// must stay as they are until Tuff drops `owner`, or until a `signal` that follows `unwrap`.
template <class T>
Array<T> wrap(const Context& context, VkBuffer buffer, VkDeviceSize offset, std::uint64_t count,
              Owner owner = nullptr) {
  return Array<T>(Handle(tuff_vulkan_wrap(context.handle(), dtype_of<T>, buffer, offset, count,
                                          new Owner(std::move(owner)), detail::destroy<Owner>)));
}

/// Computes `array`, and has the device copy it into the `bytes` of `buffer` from `offset` on.
inline void eval_into(const AnyArray& array, VkBuffer buffer, VkDeviceSize offset,
                      VkDeviceSize bytes) {
  const Handle placed = array.handle_in(context_of(array).handle());
  check(tuff_vulkan_eval_into(placed.get(), buffer, offset, bytes));
}

/// An array's memory, lent for the host to read after a `signal`. It stays as it is while this or a
/// copy lasts: keep one until the host's work on it is done, or has been given to `wait`.
class Buffer {
 public:
  /// Computes `array`, without waiting.
  explicit Buffer(const AnyArray& array)
      : handle_(tuff_vulkan_export(array.handle_in(context_of(array).handle()).get())) {
    check(tuff_vulkan_buffer_describe(handle_.get(), &info_));
  }

  tuff_vulkan_buffer handle() const noexcept { return handle_.get(); }
  VkBuffer buffer() const noexcept { return info_.buffer; }
  VkDeviceSize offset() const noexcept { return info_.offset; }
  VkDeviceSize bytes() const noexcept { return info_.bytes; }
  VkDeviceAddress address() const noexcept { return info_.address; }

 private:
  Handle handle_;
  detail::Sized<tuff_vulkan_buffer_info> info_;
};

/// Makes what is evaluated from now on wait, on the device, for a timeline semaphore.
inline void wait(const Context& context, VkSemaphore semaphore, std::uint64_t value) {
  check(tuff_vulkan_wait(context.handle(), semaphore, value));
}

/// Submits what has been evaluated, and sets a timeline semaphore when that is done.
inline void signal(const Context& context, VkSemaphore semaphore, std::uint64_t value) {
  check(tuff_vulkan_signal(context.handle(), semaphore, value));
}

/// The fields of `tuff_vulkan_image`. Unless `final_layout` is set, Tuff leaves the image in
/// `layout`.
struct Image : detail::Sized<tuff_vulkan_image> {
  Image(VkImage handle, VkFormat of, std::uint64_t columns, std::uint64_t rows, VkImageLayout in) {
    image = handle, format = of, width = columns, height = rows, layout = in;
  }
};

/// What the image holds at this point in Tuff's queue, with the shape {height, width, channels}.
inline Float32 read(const Context& context, const Image& image) {
  return Float32(Handle(tuff_vulkan_read_image(context.handle(), &image)));
}

/// Computes `array`, and has the device write it to the image.
inline void eval_into(const AnyArray& array, const Image& image) {
  check(tuff_vulkan_eval_into_image(array.handle_in(context_of(array).handle()).get(), &image));
}

/// How an input or a result of a prepared function is passed. A format stands for an image.
struct Kind {
  Kind(VkFormat format) : code(format) {}
  static Kind buffer() { return static_cast<VkFormat>(TUFF_VULKAN_BUFFER); }
  static Kind scalar() { return static_cast<VkFormat>(TUFF_VULKAN_SCALAR); }
  std::uint32_t code;
};

/// For the arrays of the arguments and of the result, in order. Those beyond the end are buffers.
struct Kinds {
  std::vector<Kind> inputs, outputs;
};

/// An input or a result of one recording: a place in a buffer, an image, or a number.
class Argument {
 public:
  /// For an array with no elements.
  Argument() = default;
  /// Unless `bytes` is 0, the elements must fit in so many.
  Argument(VkBuffer buffer, VkDeviceSize offset = 0, VkDeviceSize bytes = 0) {
    fields_.buffer = buffer, fields_.offset = offset, fields_.bytes = bytes;
  }
  Argument(const Image& image) : image_(image) {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Argument(T number) {
    fields_.scalar = static_cast<double>(number);
    if (std::is_integral_v<T> && (fields_.scalar >= 0x1p53 || fields_.scalar <= -0x1p53)) {
      throw InvalidArgumentError("a scalar travels as a double, and this integer is too large");
    }
  }

  /// It points into this object.
  tuff_vulkan_argument fields() const {
    tuff_vulkan_argument all = fields_;
    all.image = image_ ? &*image_ : nullptr;
    return all;
  }

 private:
  detail::Sized<tuff_vulkan_argument> fields_;
  std::optional<Image> image_;
};

/// What `prepare` gives. Keep it, or a copy, until the commands that it has recorded have run.
class Prepared {
 public:
  Prepared(tuff_frozen function, const tuff_array* examples, std::uint64_t count,
           const Kinds& kinds)
      : handle_(tuff_vulkan_prepare(function, 0, examples, count, codes(kinds.inputs).data(),
                                    kinds.inputs.size(), codes(kinds.outputs).data(),
                                    kinds.outputs.size())) {
    tuff::check(tuff_vulkan_prepared_describe(handle_.get(), &info_));
  }

  tuff_vulkan_prepared handle() const noexcept { return handle_.get(); }
  std::uint64_t dispatches() const noexcept { return info_.dispatches; }

  std::vector<Form> outputs() const {
    return detail::forms(handle(), info_.output_count, tuff_vulkan_prepared_describe_output);
  }

  /// Records one call, between two full barriers. A result may lie where an input of its type and
  /// size does.
  void record(VkCommandBuffer commands, const std::vector<Argument>& inputs,
              const std::vector<Argument>& outputs) const {
    tuff::check(tuff_vulkan_record(handle(), commands, fields(inputs).data(), inputs.size(),
                                   fields(outputs).data(), outputs.size()));
  }

  /// Throws as a read would if a recording has found a fault since the last check. It does not
  /// wait.
  void check() const { tuff::check(tuff_vulkan_prepared_check(handle())); }

 private:
  static std::vector<std::uint32_t> codes(const std::vector<Kind>& kinds) {
    std::vector<std::uint32_t> all;
    for (const Kind kind : kinds) all.push_back(kind.code);
    return all;
  }

  static std::vector<tuff_vulkan_argument> fields(const std::vector<Argument>& arguments) {
    std::vector<tuff_vulkan_argument> all;
    for (const Argument& argument : arguments) all.push_back(argument.fields());
    return all;
  }

  Handle handle_;
  detail::Sized<tuff_vulkan_prepared_info> info_;
};

/// Traces and compiles `function(examples...)`, frozen or not, for the host's command buffers. The
/// examples are trees, and give only types and shapes. A function that needs the host midway, or
/// changes a captured optimiser, texture or mesh, is an error.
template <class F, class... Examples>
[[nodiscard]] Prepared prepare(const Context& context, const Kinds& kinds, F&& function,
                               const Examples&... examples) {
  const auto use = [&](tuff_frozen frozen, const detail::Handles& given) {
    return Prepared(frozen, given.data(), given.size(), kinds);
  };
  return detail::with_traceable(context, use, function, examples...);
}

/// The same for an imported function, which needs no examples.
template <class Signature>
[[nodiscard]] Prepared prepare(const Imported<Signature>& function, const Kinds& kinds = {}) {
  return Prepared(function.handle(), nullptr, 0, kinds);
}

}  // namespace tuff::vulkan

#endif
