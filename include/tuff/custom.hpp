// The user's own derivative rules, and functions that Tuff cannot trace. A lambda is kept until
// no array needs it, so it should capture by value. What it throws reaches the caller of the
// operation that ran it.

#ifndef TUFF_CUSTOM_HPP
#define TUFF_CUSTOM_HPP

#include "tree.hpp"

namespace tuff {
namespace detail {

/// The form of a tree without its arrays, which a payload must not keep alive.
template <class Tree>
Tree hollow(Tree tree) {
  for_each_array(tree, [](AnyArray& array) { array = AnyArray(Constant{}); });
  return tree;
}

template <class Inputs, class Outputs, class Forward, class Reverse>
struct Rules {
  Inputs input_form;
  Outputs output_form;
  Forward forward;
  Reverse reverse;

  template <bool is_forward>
  static tuff_status call(void* payload, const tuff_array* inputs, std::uint64_t input_count,
                          const tuff_array* outputs, std::uint64_t output_count,
                          const tuff_array* seeds, tuff_array* results) noexcept {
    return guarded([&] {
      Rules& rules = *static_cast<Rules*>(payload);
      const Inputs x = borrow(rules.input_form, inputs, input_count);
      const Outputs y = borrow(rules.output_form, outputs, output_count);
      Leaves found;
      if constexpr (is_forward) {
        found = leaves<Outputs>(rules.forward(x, y, borrow(x, seeds, input_count)));
      } else {
        found = leaves<Inputs>(rules.reverse(x, y, borrow(y, seeds, output_count)));
      }
      const Handles given(found, context_for(leaves(x, y)));
      given.matching(is_forward ? output_count : input_count, "the result of a derivative rule");
      for (std::uint64_t i = 0; i < given.size(); ++i) results[i] = give(given.data()[i]);
    });
  }
};

}  // namespace detail

/// The values of `outputs`, with derivatives that follow from those of `inputs` by the rules alone.
/// `forward(inputs, outputs, tangents)` gives the outputs' tangents, and
/// `reverse(inputs, outputs, cotangents)` the inputs' cotangents. Either may be `nullptr`, and is
/// then the transpose of the other.
template <class Inputs, class Outputs, class Forward, class Reverse>
[[nodiscard]] Outputs attach_rule(const Inputs& inputs, const Outputs& outputs, Forward forward,
                                  Reverse reverse) {
  using Rules = detail::Rules<Inputs, Outputs, Forward, Reverse>;
  const tuff_context context = detail::context_for(detail::leaves(inputs, outputs));
  const detail::Handles x(detail::leaves(inputs), context), y(detail::leaves(outputs), context);
  return detail::rebuild(outputs, detail::receive(y.size(), [&](tuff_array* out) {
    detail::Sized<tuff_rule> rule;
    if constexpr (!std::is_null_pointer_v<Forward>) rule.forward = Rules::template call<true>;
    if constexpr (!std::is_null_pointer_v<Reverse>) rule.reverse = Rules::template call<false>;
    rule.destroy = detail::destroy<Rules>;
    rule.payload = new Rules{detail::hollow(inputs), detail::hollow(outputs), std::move(forward),
                             std::move(reverse)};
    return tuff_attach_rule(&rule, x.data(), x.size(), y.data(), y.size(), out);
  }));
}

template <class Inputs, class Outputs, class Forward>
[[nodiscard]] Outputs attach_forward_rule(const Inputs& inputs, const Outputs& outputs,
                                          Forward forward) {
  return tuff::attach_rule(inputs, outputs, std::move(forward), nullptr);
}

template <class Inputs, class Outputs, class Reverse>
[[nodiscard]] Outputs attach_reverse_rule(const Inputs& inputs, const Outputs& outputs,
                                          Reverse reverse) {
  return tuff::attach_rule(inputs, outputs, nullptr, std::move(reverse));
}

/// An array's elements in host memory, row-major, for the length of one call of a host function.
template <class T>
class HostArray {
 public:
  explicit HostArray(const tuff_host_array& array) : array_(array) {
    detail::require_dtype(array.dtype, dtype_of<std::remove_const_t<T>>);
  }
  T* data() const noexcept { return static_cast<T*>(array_.data); }
  std::size_t size() const noexcept { return array_.count; }
  Shape shape() const { return std::vector<std::uint64_t>(array_.dims, array_.dims + array_.rank); }
  T& operator[](std::size_t i) const noexcept { return data()[i]; }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + size(); }

 private:
  tuff_host_array array_;
};

namespace detail {

template <bool is_input, class T>
using HostArrayOf = HostArray<std::conditional_t<is_input, const T, T>>;

/// The arguments of a host function for an array, a vector or a tuple; `next` moves past them.
template <bool is_input, class T>
auto host_arguments(const Array<T>&, const tuff_host_array*& next) {
  return std::tuple(HostArrayOf<is_input, T>(*next++));
}
template <bool is_input, class T>
auto host_arguments(const std::vector<Array<T>>& form, const tuff_host_array*& next) {
  std::vector<HostArrayOf<is_input, T>> arrays(next, next + form.size());
  next += form.size();
  return std::tuple(std::move(arrays));
}
template <bool is_input, class... Parts>
auto host_arguments(const std::tuple<Parts...>& form, const tuff_host_array*& next) {
  const auto each = [&](const Parts&... parts) {
    // Braces fix the order of evaluation.
    const std::tuple<decltype(host_arguments<is_input>(parts, next))...> groups{
        host_arguments<is_input>(parts, next)...};
    return std::apply([](const auto&... group) { return std::tuple_cat(group...); }, groups);
  };
  return std::apply(each, form);
}

template <class Inputs, class Outputs, class F>
struct HostFunction {
  Inputs input_form;
  Outputs output_form;
  F function;

  static tuff_status call(void* payload, const tuff_host_array* inputs, std::uint64_t,
                          const tuff_host_array* outputs, std::uint64_t) noexcept {
    return guarded([&] {
      HostFunction& self = *static_cast<HostFunction*>(payload);
      std::apply(self.function, std::tuple_cat(host_arguments<true>(self.input_form, inputs),
                                               host_arguments<false>(self.output_form, outputs)));
    });
  }
};

}  // namespace detail

/// Records a call of `function`, which runs when a result is first evaluated. It gets a
/// `HostArray<const T>` for each of `inputs`, and then fills a `HostArray<T>` for each of `like`,
/// whose types and shapes the results have. Each of the two is an array, a vector of arrays or a
/// tuple of those. The results have no derivative until a rule gives them one.
template <class F, class Inputs, class Outputs>
[[nodiscard]] Outputs host_call(F function, const Inputs& inputs, const Outputs& like) {
  using Payload = detail::HostFunction<Inputs, Outputs, F>;
  const tuff_context context = detail::context_for(detail::leaves(inputs, like));
  const detail::Handles x(detail::leaves(inputs), context), y(detail::leaves(like), context);
  return detail::rebuild(like, detail::receive(y.size(), [&](tuff_array* out) {
    detail::Sized<tuff_host_function> host;
    host.call = Payload::call;
    host.destroy = detail::destroy<Payload>;
    host.payload = new Payload{detail::hollow(inputs), detail::hollow(like), std::move(function)};
    return tuff_host_call(&host, x.data(), x.size(), y.data(), y.size(), out);
  }));
}

/// A host call that applies `function`, from `T` to `T`, to each element of `x`.
template <class F, class T>
[[nodiscard]] Array<T> host_map(F function, const Array<T>& x) {
  const auto each = [function = std::move(function)](HostArray<const T> in, HostArray<T> out) {
    for (std::size_t i = 0; i < in.size(); ++i) out[i] = static_cast<T>(function(in[i]));
  };
  return host_call(each, x, x);
}

}  // namespace tuff

#endif
