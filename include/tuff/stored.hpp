// Functions as bytes, which any of Tuff's languages can call with no tracing.

#ifndef TUFF_STORED_HPP
#define TUFF_STORED_HPP

#include <algorithm>
#include <string>

#include "exchange.hpp"

namespace tuff {

/// The type and the shape of an imported function's input or result.
struct Form {
  tuff_dtype dtype;
  Shape shape;
};

namespace detail {

/// How other languages see a tree: as one array, or as a flat tuple of them.
template <class Tree>
std::string layout(const Tree& tree) {
  if constexpr (is_array<Tree>) return "\"array\"";
  std::string parts;
  for (std::size_t i = leaves(tree).size(); i > 0; --i) {
    parts += i > 1 ? "\"array\", " : "\"array\"";
  }
  return "{\"tuple\": [" + parts + "]}";
}

/// The callback of a function that is traced once, by a lambda from handles to `Handles`.
template <class Trace>
tuff_status trace_once(void* trace, std::uint64_t, const tuff_array* inputs,
                       std::uint64_t input_count, tuff_array* outputs,
                       std::uint64_t* count) noexcept {
  return guarded([&] {
    const Handles results = (*static_cast<Trace*>(trace))(inputs, input_count);
    // The library refuses a count that is above the room.
    const std::uint64_t room = std::exchange(*count, results.size());
    if (*count <= room) std::transform(results.data(), results.data() + *count, outputs, give);
  });
}

template <class T>
inline constexpr bool is_vector_of_arrays = false;
template <class T>
inline constexpr bool is_vector_of_arrays<std::vector<T>> = is_array<T>;

/// Calls `use` with `function` as a frozen function of the library's, and with the examples'
/// arrays.
template <class Use, class F, class... Examples>
auto with_traceable(const Context& context, Use use, F& function, const Examples&... examples) {
  tuff_frozen own = 0;
  auto trace = [&](const tuff_array* lent, std::uint64_t count) {
    const std::tuple<Examples...> form(examples...);
    const auto result = std::apply(function, detail::borrow(form, lent, count));
    std::string arguments;
    ((arguments += (arguments.empty() ? "" : ", ") + layout(examples)), ...);
    const std::string structure =
        "{\"arguments\": [" + arguments + "], \"result\": " + layout(result) + "}";
    check(tuff_frozen_set_structure(own, structure.c_str()));
    return Handles(leaves(result), context.handle());
  };
  const Handles given(leaves(examples...), context.handle());
  const tuff_frozen_callback callback = trace_once<decltype(trace)>;
  const Handle frozen(tuff_freeze(context.handle(), callback, &trace, nullptr));
  own = frozen.get();
  return use(own, given);
}

/// What `describe` says of each of the first `count` inputs or results of a function.
template <class F>
std::vector<Form> forms(std::uint64_t function, std::uint64_t count, F describe) {
  std::vector<Form> found;
  for (std::uint64_t index = 0; index < count; ++index) {
    Sized<tuff_array_info> info;
    check(describe(function, index, &info));
    found.push_back({info.dtype, std::vector<std::uint64_t>(info.dims, info.dims + info.rank)});
  }
  return found;
}

}  // namespace detail

/// Traces `function(examples...)`, and writes its operations in a versioned, checksummed form. The
/// examples are trees, and give only types and shapes. Captures are stored by value. A custom rule,
/// a host call, and a change to a captured optimiser, texture or mesh are errors.
template <class F, class... Examples>
Bytes export_function(const Context& context, F&& function, const Examples&... examples) {
  const auto use = [](tuff_frozen frozen, const detail::Handles& given) {
    return detail::take_blob<Bytes>(tuff_frozen_export(frozen, 0, given.data(), given.size()));
  };
  return detail::with_traceable(context, use, function, examples...);
}

template <class Signature>
class Imported;

/// What `import_function` gives. Copies share it.
template <class Result, class... Arguments>
class Imported<Result(Arguments...)> {
 public:
  Imported(const Context& context, const Bytes& bytes)
      : context_(context.handle()),
        handle_(tuff_frozen_import(context_, bytes.data(), bytes.size())) {
    check(tuff_frozen_describe(handle_.get(), &counts_));
  }

  Result operator()(const std::decay_t<Arguments>&... arguments) const {
    const detail::Handles given(detail::leaves(arguments...), context_);
    std::uint64_t count = counts_.output_count;
    const std::vector<Handle> results = detail::receive(count, [&](tuff_array* out) {
      return tuff_frozen_call(handle_.get(), 0, given.data(), given.size(), out, &count);
    });
    if constexpr (detail::is_vector_of_arrays<Result>) {
      return Result(results.begin(), results.end());
    } else {
      if (const std::size_t stated = detail::leaves(Result()).size(); stated != count) {
        throw ShapeError("the function has " + std::to_string(count) +
                         " results, and its signature has " + std::to_string(stated));
      }
      return detail::rebuild(Result(), results);
    }
  }

  tuff_frozen handle() const noexcept { return handle_.get(); }

  /// The arrays of its arguments, and of its result, in order.
  std::vector<Form> inputs() const {
    return detail::forms(handle(), counts_.input_count, tuff_frozen_describe_input);
  }
  std::vector<Form> outputs() const {
    return detail::forms(handle(), counts_.output_count, tuff_frozen_describe_output);
  }

  /// How the language that exported it nests those; see docs/compatibility.md.
  std::string structure() const { return detail::take_blob(tuff_frozen_structure(handle_.get())); }

  /// The function as bytes again.
  Bytes to_bytes() const {
    return detail::take_blob<Bytes>(tuff_frozen_export(handle_.get(), 0, nullptr, 0));
  }

 private:
  tuff_context context_;
  Handle handle_;
  detail::Sized<tuff_frozen_info> counts_;
};

/// The function that `export_function` wrote, in any language. The signature's trees hold its
/// arrays in order, however they were nested; a `std::vector` as the result takes them all. It can
/// be differentiated, mapped, looped over, frozen and exported again.
template <class Signature = std::vector<AnyArray>(std::vector<AnyArray>)>
[[nodiscard]] Imported<Signature> import_function(const Context& context, const Bytes& bytes) {
  return {context, bytes};
}

}  // namespace tuff

#endif
