// SGD, Adam, AdamW and RMSProp.

#ifndef TUFF_OPTIMIZER_HPP
#define TUFF_OPTIMIZER_HPP

#include <numeric>

#include "derivative.hpp"
#include "exchange.hpp"
#include "frozen.hpp"

namespace tuff {

enum class Method : tuff_method {
  sgd = TUFF_METHOD_SGD,
  adam = TUFF_METHOD_ADAM,
  adamw = TUFF_METHOD_ADAMW,
  rmsprop = TUFF_METHOD_RMSPROP,
};

/// A number that each parameter has. It may change at any step. `uniform` and `sparse` are 0 or 1,
/// and only a change of those compiles a new kernel.
enum class Setting : tuff_setting {
  rate = TUFF_SETTING_RATE,
  lower = TUFF_SETTING_LOWER,
  upper = TUFF_SETTING_UPPER,
  weight_decay = TUFF_SETTING_WEIGHT_DECAY,
  momentum = TUFF_SETTING_MOMENTUM,
  beta1 = TUFF_SETTING_BETA1,
  beta2 = TUFF_SETTING_BETA2,
  epsilon = TUFF_SETTING_EPSILON,
  uniform = TUFF_SETTING_UNIFORM,
  sparse = TUFF_SETTING_SPARSE,
};

/// Refers to one parameter of an optimiser, and keeps that alive.
template <class T>
class Parameter {
 public:
  /// The present value, as a variable. Each step makes a new one, so ask again after it.
  Array<T> value() const {
    return Array<T>(Handle(tuff_optimizer_parameter(optimizer_.get(), index_)));
  }
  /// Writes a value of the same shape. The parameter keeps its momentum.
  void set_value(const Array<T>& value) const {
    const Handle given = value.handle_in(tuff_context_of(optimizer_.get()));
    check(tuff_optimizer_set_parameter(optimizer_.get(), index_, given.get()));
  }

  /// The type of the moments: float for a half.
  using Moment = Array<std::conditional_t<std::is_same_v<T, double>, double, float>>;
  /// Moment 0 is the velocity, or Adam's mean gradient, and moment 1 the mean squared gradient.
  Moment moment(std::uint64_t which) const {
    return Moment(Handle(tuff_optimizer_moment(optimizer_.get(), index_, which)));
  }
  void set_moment(std::uint64_t which, const Moment& value) const {
    const Handle given = value.handle_in(tuff_context_of(optimizer_.get()));
    check(tuff_optimizer_set_moment(optimizer_.get(), index_, which, given.get()));
  }
  /// Keeps, drops or copies rows with their moments. `rows` names the old row for each new one, or
  /// is a mask of the rows to keep.
  void take_rows(const AnyArray& rows) const {
    const Handle given = rows.handle_in(tuff_context_of(optimizer_.get()));
    const tuff_array chosen = given.get();
    check(tuff_optimizer_take_rows(optimizer_.get(), &index_, &chosen, 1));
  }

  double get(Setting setting) const {
    double value = 0;
    check(tuff_optimizer_get(optimizer_.get(), index_, static_cast<tuff_setting>(setting), &value));
    return value;
  }
  Parameter set(Setting setting, double value) const {
    check(tuff_optimizer_set(optimizer_.get(), index_, static_cast<tuff_setting>(setting), value));
    return *this;
  }
  /// Each step ends by clipping the parameter to these.
  Parameter set_bounds(double lower, double upper) const {
    if (!(lower <= upper)) throw InvalidArgumentError("set_bounds: `lower` is above `upper`");
    // In this order the bounds never cross on the way.
    if (lower > get(Setting::upper)) return set(Setting::upper, upper).set(Setting::lower, lower);
    return set(Setting::lower, lower).set(Setting::upper, upper);
  }

  std::uint64_t index() const noexcept { return index_; }

 private:
  friend class Optimizer;
  Parameter(Handle optimizer, std::uint64_t index) noexcept
      : optimizer_(std::move(optimizer)), index_(index) {}

  Handle optimizer_;
  std::uint64_t index_;
};

/// Parameters, and the state with which it moves them. Copies share it, and a reset keeps it.
class Optimizer {
 public:
  Optimizer(const Context& context, Method method)
      : Optimizer(Handle(tuff_optimizer_create(context.handle(), tuff_method(method)))) {}
  /// Takes over an optimiser from the C ABI.
  explicit Optimizer(Handle handle)
      : handle_(std::move(handle)), context_(tuff_context_of(handle_.get())) {}

  tuff_optimizer handle() const noexcept { return handle_.get(); }
  Method method() const { return static_cast<Method>(info().method); }
  /// Its parameters.
  std::uint64_t size() const { return info().count; }
  /// The steps that it has taken.
  std::uint64_t steps() const {
    if (detail::functions_being_frozen > 0) {
      throw StateError("a frozen function's replays would not count on; pass the number in");
    }
    return info().steps;
  }

  template <class T>
  Parameter<T> add(const Array<T>& initial, double rate) {
    check(tuff_optimizer_add(handle(), initial.handle_in(context_).get(), rate));
    return {handle_, size() - 1};
  }

  /// Parameters are numbered from 0 as they are added.
  template <class T>
  Parameter<T> parameter(std::uint64_t index) const {
    detail::require_dtype(variable_at(index).dtype(), dtype_of<T>);
    return {handle_, index};
  }

  /// The present value of each parameter, to take a gradient with respect to.
  std::vector<AnyArray> variables() const {
    std::vector<AnyArray> all;
    for (std::uint64_t i = 0, count = size(); i < count; ++i) all.push_back(variable_at(i));
    return all;
  }

  /// Updates every parameter, given a tree with the gradient of each in turn. The trees in `also`,
  /// such as the loss, are computed in the same kernels.
  template <class Gradients, class... Trees>
  void step(const Gradients& gradients, const Trees&... also) {
    const detail::Handles given(detail::leaves(gradients), context_);
    const detail::Handles others(detail::leaves(also...));
    check(tuff_optimizer_step(handle(), given.data(), given.size(), others.data(), others.size()));
  }

  /// One step down the gradient of `loss`, which is then cheap to read. It is an error if `loss`
  /// depends on no parameter.
  template <class... Trees>
  void descend(const AnyArray& loss, const Trees&... also) {
    const detail::Handles others(detail::leaves(also...));
    check(tuff_optimizer_descend(handle(), loss.handle_in(context_).get(), others.data(),
                                 others.size()));
  }

  /// As `Parameter::take_rows`, for every parameter or, if it fails, for none.
  void take_rows(const AnyArray& rows) {
    const Handle given = rows.handle_in(context_);
    const std::vector<tuff_array> each(size(), given.get());
    std::vector<std::uint64_t> indices(each.size());
    std::iota(indices.begin(), indices.end(), 0);
    check(tuff_optimizer_take_rows(handle(), indices.data(), each.data(), each.size()));
  }

  /// The parameters, settings and state.
  Bytes to_bytes() const { return detail::take_blob<Bytes>(tuff_optimizer_export(handle())); }
  /// An optimiser that resumes a stored one, bit for bit.
  static Optimizer from_bytes(const Context& context, const Bytes& stored) {
    return Optimizer(Handle(tuff_optimizer_import(context.handle(), stored.data(), stored.size())));
  }

 private:
  tuff_optimizer_info info() const {
    detail::Sized<tuff_optimizer_info> described;
    check(tuff_optimizer_describe(handle(), &described));
    return described;
  }
  AnyArray variable_at(std::uint64_t index) const {
    return AnyArray(Handle(tuff_optimizer_parameter(handle(), index)));
  }

  Handle handle_;
  tuff_context context_;
};

}  // namespace tuff

#endif
