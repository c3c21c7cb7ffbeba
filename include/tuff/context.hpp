// Devices, contexts, and how long arrays last.

#ifndef TUFF_CONTEXT_HPP
#define TUFF_CONTEXT_HPP

#include "tree.hpp"

namespace tuff {

/// The fields of `tuff_context_options`, each at its default.
using ContextOptions = detail::Sized<tuff_context_options>;
using Stats = tuff_stats;

/// What a line of the log is about. Later libraries may have more topics.
enum class LogTopic : tuff_log_topic { print = TUFF_LOG_PRINT, compile = TUFF_LOG_COMPILE };

/// Whether `linspace` ends at its `stop`, or one step short of it.
enum class Endpoint : bool { included, excluded };

struct Device {
  /// What a `Context` takes: "cpu", "vulkan:0" and so on.
  std::string name;
  /// The product's name.
  std::string description;
  bool is_gpu;
};

namespace detail {

template <class F>
Device describe_device(F describe, std::uint64_t which) {
  Sized<tuff_device_info> info;
  check(describe(which, &info));
  return {info.name, info.description, info.is_gpu != 0};
}

}  // namespace detail

/// The version of the library that is running: major * 1000000 + minor * 1000 + patch.
inline std::uint32_t version() noexcept { return tuff_version(); }

/// The CPU, and then Vulkan's devices from the best.
inline std::vector<Device> devices() {
  std::uint64_t count = 0;
  check(tuff_device_count(&count));
  std::vector<Device> all;
  for (std::uint64_t i = 0; i < count; ++i) {
    all.push_back(detail::describe_device(tuff_device_describe, i));
  }
  return all;
}

/// One device, one graph and its kernels. Copies share it, and the last one destroys it: any use
/// of its arrays throws from then on.
class Context {
 public:
  /// `device` is "auto", "cpu", "vulkan" or "vulkan:N".
  explicit Context(const std::string& device = "auto")
      : Context(Handle(tuff_context_create(detail::c_string(device)))) {}
  Context(const std::string& device, const ContextOptions& options)
      : Context(Handle(tuff_context_create_with(detail::c_string(device), &options))) {}

  /// Takes over a context from the C ABI.
  explicit Context(Handle handle) noexcept : owner_(std::move(handle)), handle_(owner_.get()) {
    detail::recent_context = handle_;
  }
  /// Uses a context from the C ABI without owning it.
  static Context borrow(tuff_context handle) noexcept { return Context(handle, Borrowed{}); }

  tuff_context handle() const noexcept { return handle_; }
  friend bool operator==(const Context& a, const Context& b) { return a.handle_ == b.handle_; }
  friend bool operator!=(const Context& a, const Context& b) { return !(a == b); }

  /// TUFF_F32 or TUFF_F64, as the option of this name says. C++ states each type, so this is for
  /// code that chooses between its `float` and its `double` version.
  tuff_dtype default_float() const {
    tuff_dtype dtype = 0;
    check(tuff_context_default_float(handle_, &dtype));
    return dtype;
  }

  /// Copies elements from the host, into an array of rank 1.
  template <class T>
  Array<T> array(const T* elements, std::uint64_t count) const {
    return Array<T>(Handle(tuff_from_host(handle_, dtype_of<T>, elements, count)));
  }
  template <class T>
  Array<T> array(std::initializer_list<T> elements) const {
    return array(elements.begin(), elements.size());
  }
  template <class T>
  Array<T> array(const std::vector<T>& elements) const {
    if constexpr (std::is_same_v<T, bool>) {
      const std::vector<std::uint8_t> flags(elements.begin(), elements.end());
      return Bool(Handle(tuff_from_host(handle_, TUFF_BOOL, flags.data(), flags.size())));
    } else {
      return array(elements.data(), elements.size());
    }
  }
  /// The same, row-major, in a shape.
  template <class T>
  Array<T> array(const std::vector<T>& elements, const Shape& shape) const {
    const Array<T> flat = array(elements);
    return Array<T>(Handle(tuff_reshape(flat.handle(), shape.data(), shape.size())));
  }

  /// A host scalar or a constant, as an array of this context with rank 0.
  template <class T>
  Array<T> scalar(const Array<T>& constant) const {
    if (!constant.is_constant()) throw InvalidArgumentError("scalar: the array has a context");
    return Array<T>(constant.handle_in(handle_));
  }
  template <class T, detail::If<std::is_arithmetic_v<T>> = 0>
  Array<T> scalar(T value) const {
    return scalar(Array<T>(value));
  }

  template <class T>
  Array<T> full(const Shape& shape, const detail::Exactly<Array<T>>& constant) const {
    const Array<T> element = scalar(constant);
    return Array<T>(Handle(tuff_broadcast_to(element.handle(), shape.data(), shape.size())));
  }
  template <class T>
  Array<T> zeros(const Shape& shape) const {
    if (shape.size() != 1) return full<T>(shape, 0);
    return Array<T>(Handle(tuff_full(handle_, dtype_of<T>, 0, shape[0])));
  }
  template <class T>
  Array<T> ones(const Shape& shape) const {
    return full<T>(shape, 1);
  }
  /// 0, 1, ..., `count` - 1.
  template <class T>
  Array<T> arange(std::uint64_t count) const {
    return Array<T>(Handle(tuff_arange(handle_, dtype_of<T>, count)));
  }
  /// `start + i * step`, for i from 0 to `count` - 1.
  template <class T>
  Array<T> range(double start, double step, std::uint64_t count) const {
    return Array<T>(Handle(tuff_range(handle_, dtype_of<T>, start, step, count)));
  }
  /// `count` evenly spaced floats.
  template <class T>
  Array<T> linspace(double start, double stop, std::uint64_t count,
                    Endpoint end = Endpoint::included) const {
    return Array<T>(
        Handle(tuff_linspace(handle_, dtype_of<T>, start, stop, count, end == Endpoint::excluded)));
  }

  Device device() const { return detail::describe_device(tuff_context_describe, handle_); }
  Stats stats() const {
    detail::Sized<tuff_stats> stats;
    check(tuff_context_stats(handle_, &stats));
    return stats;
  }
  /// Text for finding a leak: totals, and the `most` arrays that hold the most.
  std::string live_report(std::uint64_t most = 10) const {
    return detail::take_blob(tuff_context_live_report(handle_, most));
  }

  /// Text with the launches since the last call. It needs the option `keep_history`.
  std::string kernel_history() const {
    return detail::take_blob(tuff_context_kernel_history(handle_));
  }

  /// Sends each line of the log to `sink(LogTopic, const char*)`. What that throws is dropped,
  /// since logging cannot fail.
  template <class F>
  void set_log(F sink) const {
    const auto call = [](void* payload, tuff_log_topic topic, const char* line) noexcept {
      try {
        (*static_cast<F*>(payload))(static_cast<LogTopic>(topic), line);
      } catch (...) {
      }
    };
    check(tuff_context_set_log(handle_, call, new F(std::move(sink)), detail::destroy<F>));
  }
  void set_log(std::nullptr_t) const {
    check(tuff_context_set_log(handle_, nullptr, nullptr, nullptr));
  }

  /// Starts queued work, without waiting for it.
  void flush() const { check(tuff_context_flush(handle_)); }
  /// Waits until the device has done all that has been evaluated.
  void sync() const { check(tuff_context_sync(handle_)); }
  /// Stops the evaluation that is running, from any thread.
  void cancel() const { check(tuff_context_cancel(handle_)); }
  /// Gives pooled memory back to the system.
  void trim() const { check(tuff_context_trim(handle_)); }

  /// Evaluates the trees in `keep` and cuts their history. Every other array goes stale, but for
  /// those that are pinned or that an object holds.
  template <class... Trees>
  void reset(const Trees&... keep) const {
    const detail::Handles kept(detail::leaves(keep...));
    check(tuff_graph_reset(handle_, kept.data(), kept.size()));
  }
  /// Makes every existing array a constant to later derivatives. All stay valid.
  void detach() const { check(tuff_graph_detach(handle_)); }

 private:
  struct Borrowed {};
  Context(tuff_context handle, Borrowed) noexcept : handle_(handle) {}

  Handle owner_;
  tuff_context handle_;
};

/// The context of an array, borrowed. For a constant, it is the context in which this thread last
/// made an array.
inline Context context_of(const AnyArray& array) {
  return Context::borrow(detail::or_recent(array.context_handle()));
}

/// Computes the arrays of the trees together, in as few kernels as it can, and does not wait.
template <class... Trees>
void eval(const Trees&... trees) {
  const detail::Handles arrays(detail::leaves(trees...));
  check(tuff_eval(arrays.data(), arrays.size()));
}

/// Makes every reset keep the arrays of a tree.
template <class Tree>
void pin(const Tree& tree) {
  for (const AnyArray& array : detail::leaves(tree)) {
    if (!array.is_constant()) check(tuff_pin(array.handle()));
  }
}

template <class Tree>
void unpin(const Tree& tree) {
  for (const AnyArray& array : detail::leaves(tree)) {
    if (!array.is_constant()) check(tuff_unpin(array.handle()));
  }
}

/// Releases all that this thread makes while it lasts, whoever holds it. Arrays release
/// themselves, so this is for code that also calls the C ABI.
class Scope {
 public:
  Scope() : scope_(tuff_scope_begin()) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// Closes the scope now. The trees in `keep` stay valid.
  template <class... Trees>
  void close(const Trees&... keep) {
    const detail::Handles kept(detail::leaves(keep...));
    check(tuff_scope_end(scope_.get(), kept.data(), kept.size()));
  }

 private:
  Handle scope_;
};

}  // namespace tuff

#endif
