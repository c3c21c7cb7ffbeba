// Arrays, and the constants that stand in for them until they meet a context.

#ifndef TUFF_ARRAY_HPP
#define TUFF_ARRAY_HPP

#include <cmath>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "handle.hpp"

namespace tuff {

/// An IEEE 754 binary16 number, as storage only: convert arrays of it with `Array<float>(x)`.
struct Half {
  std::uint16_t bits;
};

template <class T>
class Array;

using Bool = Array<bool>;
using Int8 = Array<std::int8_t>;
using UInt8 = Array<std::uint8_t>;
using Int16 = Array<std::int16_t>;
using UInt16 = Array<std::uint16_t>;
using Int32 = Array<std::int32_t>;
using UInt32 = Array<std::uint32_t>;
using Int64 = Array<std::int64_t>;
using UInt64 = Array<std::uint64_t>;
using Float16 = Array<Half>;
using Float32 = Array<float>;
using Float64 = Array<double>;

namespace detail {

template <bool condition>
using If = std::enable_if_t<condition, int>;

/// Keeps a parameter out of deduction, so that its argument may convert.
template <class T>
using Exactly = typename std::enable_if<true, T>::type;

template <class T>
constexpr tuff_dtype dtype_code() {
  constexpr bool is_wide = sizeof(T) == 8;
  if constexpr (std::is_same_v<T, bool>) return TUFF_BOOL;
  else if constexpr (std::is_same_v<T, Half>) return TUFF_F16;
  else {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                  "an array holds bool, Half, float, double or integers of 8 to 64 bits");
    if (std::is_floating_point_v<T>) return is_wide ? TUFF_F64 : TUFF_F32;
    if (sizeof(T) == 1) return std::is_signed_v<T> ? TUFF_I8 : TUFF_U8;
    if (sizeof(T) == 2) return std::is_signed_v<T> ? TUFF_I16 : TUFF_U16;
    if (std::is_signed_v<T>) return is_wide ? TUFF_I64 : TUFF_I32;
    return is_wide ? TUFF_U64 : TUFF_U32;
  }
}

/// A list that takes any integers: `3`, `{rows, columns}` or a vector.
template <class T>
struct Integers : std::vector<T> {
  template <class... N, If<(std::is_integral_v<N> && ...)> = 0>
  Integers(N... values) : std::vector<T>(std::initializer_list<T>{static_cast<T>(values)...}) {}
  Integers(std::vector<T> values) : std::vector<T>(std::move(values)) {}
};

// A deleted function cannot carry a message before C++26, and a static_assert would hide from
// traits that the call is not allowed. So the compiler's error gives the cure as one of these names.
struct an_array_is_not_a_condition_so_use_select_or_cond_or_read_it_with_item;
struct the_types_differ_so_cast_one_operand_as_in_Float32_of_i;

/// Marks an array whose type the operation has fixed.
struct Unchecked {};

/// A float beside an integer array would silently make `i / 2.0` a division of integers.
template <class S, class T>
inline constexpr bool is_float_for_integer = std::is_floating_point_v<S> && std::is_integral_v<T>;

/// An operand that turned into infinity, or a factor or a divisor that turned into 0, would spoil a
/// result that `T` can hold.
template <class T, class S>
void check_operand([[maybe_unused]] const S& operand, [[maybe_unused]] bool is_factor) {
  constexpr bool is_half = std::is_same_v<T, Half>;
  if constexpr (std::is_arithmetic_v<S> && (is_half || std::is_same_v<T, float>)) {
    const double size = std::fabs(static_cast<double>(operand));
    const bool vanishes = is_factor && size > 0 && size <= (is_half ? 0x1p-25 : 0x1p-150);
    const bool overflows = size >= (is_half ? 65520 : 0x1.ffffffp127) && std::isfinite(size);
    if (!vanishes && !overflows) return;
    throw TypeError(std::string("a host scalar in arithmetic with an ") +
                    (is_half ? "f16" : "f32") + " array would round to " +
                    (vanishes ? "0" : "infinity") + "; cast the array to a wider type");
  }
}

/// A host scalar that has a type and no context.
struct Constant {
  tuff_dtype dtype = 0;
  /// `bits` holds the element itself. Otherwise the library converts `number`, or refuses to.
  bool is_exact = false;
  std::uint64_t bits = 0;
  double number = 0;

  template <class T, class S>
  static Constant of(S value) noexcept {
    Constant constant{dtype_code<T>(), false, 0, static_cast<double>(value)};
    if constexpr (std::is_integral_v<S> && std::is_integral_v<T> && sizeof(T) == 8) {
      constant.bits = static_cast<std::uint64_t>(value);
      constant.is_exact = std::is_signed_v<S> == std::is_signed_v<T> || constant.bits >> 63 == 0;
    }
    return constant;
  }

  Handle in(tuff_context context) const {
    if (dtype == 0) throw InvalidHandleError("the array was moved from");
    return Handle(is_exact ? tuff_scalar_from_host(context, dtype, &bits)
                           : tuff_scalar(context, dtype, number));
  }
};

/// The context in which this thread last made an array, or which it last made.
inline thread_local tuff_context recent_context = 0;

/// A private context in which the library computes with constants alone, so that they stay free
/// to meet any other. A scope may have released it.
inline tuff_context constants_context() {
  // The handle's value is kept beside its owner, since reading the owner would make it a capture of
  // a frozen function.
  static thread_local Handle owner;
  static thread_local tuff_context context = 0;
  if (context == 0 || tuff_context_of(context) == 0) {
    Sized<tuff_context_options> options;
    options.threads = 1;
    context = tuff_context_create_with("cpu", &options);
    owner = Handle(context);
  }
  return context;
}

inline tuff_array_info describe(tuff_array array) {
  Sized<tuff_array_info> info;
  check(tuff_describe(array, &info));
  return info;
}

inline const char* dtype_name(tuff_dtype dtype) {
  const char* const names[] = {"bool", "i32", "u32", "i64", "u64", "f16",
                               "f32",  "f64", "i8",  "u8",  "i16", "u16"};
  return dtype >= TUFF_BOOL && dtype <= TUFF_U16 ? names[dtype - TUFF_BOOL] : "unknown";
}

inline void require_dtype(tuff_dtype actual, tuff_dtype wanted) {
  if (actual == wanted) return;
  throw TypeError(std::string("the array holds ") + dtype_name(actual) + ", not " +
                  dtype_name(wanted) + "; convert it with cast");
}

}  // namespace detail

template <class T>
inline constexpr tuff_dtype dtype_of = detail::dtype_code<T>();

/// The length of each axis.
using Shape = detail::Integers<std::uint64_t>;
/// Axes, which count from the end if negative.
using Axes = detail::Integers<std::int64_t>;

/// An array whose type is known only at run time, for lists that mix types. Copies share one
/// handle, so keeping or pinning one copy keeps or pins them all.
class AnyArray {
 public:
  /// Takes over an array from the C ABI.
  explicit AnyArray(Handle handle)
      : handle_(std::move(handle)), context_(tuff_context_of(handle_.get())) {
    if (context_ == 0) detail::throw_last_error();
    detail::recent_context = context_;
  }
  explicit AnyArray(detail::Constant constant) noexcept : constant_(constant) {}

  AnyArray(const AnyArray&) noexcept = default;
  AnyArray& operator=(const AnyArray&) noexcept = default;
  AnyArray(AnyArray&&) noexcept = default;
  AnyArray& operator=(AnyArray&&) noexcept = default;

  /// It is made of host scalars alone, and has not met a context.
  bool is_constant() const noexcept { return constant_.dtype != 0; }
  /// For the C ABI, and still owned by this. A constant has 0 for both.
  tuff_array handle() const noexcept { return handle_.get(); }
  tuff_context context_handle() const noexcept { return context_; }
  /// The array's own handle or, for a constant, a new one in `context`.
  Handle handle_in(tuff_context context) const {
    return handle() != 0 ? handle_ : constant_.in(context);
  }

  tuff_dtype dtype() const { return info().dtype; }
  /// Elements in all.
  std::uint64_t size() const { return info().count; }
  std::size_t rank() const { return info().rank; }
  Shape shape() const {
    const tuff_array_info described = info();
    return std::vector<std::uint64_t>(described.dims, described.dims + described.rank);
  }
  bool is_variable() const { return info().is_variable != 0; }
  bool is_evaluated() const { return info().is_evaluated != 0; }
  bool is_in_body() const { return info().is_in_body != 0; }

  /// Computes the array and copies it, row-major, to `out`, which has room for `bytes`.
  void read_bytes(void* out, std::uint64_t bytes) const {
    check(tuff_read(readable().get(), out, bytes));
  }

  /// The same array with its type stated. It throws if the type is another.
  template <class T>
  Array<T> as() const {
    detail::require_dtype(dtype(), dtype_of<T>);
    return Array<T>(*this, detail::Unchecked{});
  }

 private:
  Handle readable() const { return handle_in(is_constant() ? detail::constants_context() : 0); }
  tuff_array_info info() const { return detail::describe(readable().get()); }

  Handle handle_;
  tuff_context context_ = 0;
  detail::Constant constant_;
};

/// An immutable, shaped value with elements of type `T`. Assignment rebinds the name.
template <class T>
class Array : public AnyArray {
 public:
  using value_type = T;

  /// The constant 0.
  Array() noexcept : Array(0) {}

  /// A constant, which joins the context of whatever it meets. An integer type must hold it.
  template <class S, detail::If<std::is_arithmetic_v<S> && !detail::is_float_for_integer<S, T>> = 0>
  Array(S value) noexcept : AnyArray(detail::Constant::of<T>(value)) {}
  template <class S, detail::If<detail::is_float_for_integer<S, T>> = 0>
  explicit Array(S value) noexcept : AnyArray(detail::Constant::of<T>(value)) {}

  /// Converts each element, as `static_cast` would.
  template <class U>
  explicit Array(const Array<U>& other);

  /// Takes over an array from the C ABI, and checks its type.
  explicit Array(Handle handle) : Array(AnyArray(std::move(handle)).as<T>()) {}

  Array(AnyArray array, detail::Unchecked) noexcept : AnyArray(std::move(array)) {}

  /// Computes the array and copies it, row-major, to `out`, which has room for `count` elements.
  void read(T* out, std::uint64_t count) const {
    detail::require_dtype(dtype(), dtype_of<T>);
    read_bytes(out, count * sizeof(T));
  }

  /// Computes the array and gives its elements, row-major.
  std::vector<T> to_vector() const {
    const std::uint64_t count = size();
    if constexpr (std::is_same_v<T, bool>) {
      const auto flags = std::make_unique<bool[]>(count);
      read(flags.get(), count);
      return std::vector<bool>(flags.get(), flags.get() + count);
    } else {
      std::vector<T> elements(count);
      read(elements.data(), count);
      return elements;
    }
  }

  /// Computes an array of one element and gives it.
  T item() const {
    if (const std::uint64_t count = size(); count != 1) {
      throw ShapeError("item: the array has " + std::to_string(count) +
                       " elements, not 1; reduce it, or use to_vector");
    }
    T element{};
    read(&element, 1);
    return element;
  }

  /// `take(*this, index)`: the elements or the rows at a host integer, or at an array of integers.
  /// The result is const, since assigning to it could not change this array: use `put` for that.
  template <class I>
  const Array operator[](const I& index) const;

  template <class Cure =
                detail::an_array_is_not_a_condition_so_use_select_or_cond_or_read_it_with_item>
  explicit operator bool() const = delete;  // Use select or cond, or read it with item, any or all.
};

template <class T>
inline constexpr bool is_array = std::is_base_of_v<AnyArray, T>;

namespace detail {

template <class Model, class T>
struct Rebind {
  using type = T;
};
template <class U, class T>
struct Rebind<Array<U>, T> {
  using type = Array<T>;
};

template <class... A>
struct FirstArray {};
template <class A, class... Rest>
struct FirstArray<A, Rest...> : FirstArray<Rest...> {};
template <class T, class... Rest>
struct FirstArray<Array<T>, Rest...> {
  using type = Array<T>;
};

/// The one array type among operands whose others are host scalars. There is no such type if the
/// operands are arrays of different types.
template <class... A>
using Common =
    std::enable_if_t<(std::is_convertible_v<const A&, typename FirstArray<A...>::type> && ...),
                     typename FirstArray<A...>::type>;

template <class, class... A>
inline constexpr bool have_common = false;
template <class... A>
inline constexpr bool have_common<std::void_t<Common<A...>>, A...> = true;

/// They are arrays of two types, or a host float and an array of integers.
template <class... A>
inline constexpr bool are_mixed = (is_array<A> || ...) && !have_common<void, A...> &&
                                  ((is_array<A> || std::is_arithmetic_v<A>) && ...);

/// An array of indices, or a host integer as one.
template <class I>
using Indices = std::enable_if_t<
    is_array<I> || std::is_integral_v<I>,
    std::conditional_t<is_array<I>, I, std::conditional_t<std::is_signed_v<I>, Int64, UInt64>>>;

/// A function of the C ABI, with the arguments that follow its arrays.
template <class F, class... Rest>
auto with(F function, Rest... rest) {
  return [=](auto... arrays) { return function(arrays..., rest...); };
}

/// The context of the first operand that has one, or 0.
template <class... A>
tuff_context context_among(const A&... operands) noexcept {
  for (const tuff_context context : {operands.context_handle()...}) {
    if (context != 0) return context;
  }
  return 0;
}

inline tuff_context or_recent(tuff_context context) {
  if (context == 0 && recent_context == 0) {
    throw StateError("every operand is a constant and this thread has used no context; "
                     "make one of them with Context::scalar");
  }
  return context != 0 ? context : recent_context;
}

/// Calls a function of the C ABI that makes an array, on the handles of `operands`.
template <class Result, class F, class... A>
Result record(F function, const A&... operands) {
  const tuff_context context = or_recent(context_among(operands...));
  return {AnyArray(Handle(function(operands.handle_in(context).get()...))), {}};
}

inline AnyArray read_constant(const Handle& scalar) {
  Constant constant{describe(scalar.get()).dtype, true};
  check(tuff_read(scalar.get(), &constant.bits, sizeof constant.bits));
  return AnyArray(constant);
}

/// As `record`, for an elementwise function: of constants alone it gives a constant.
template <class F, class... A>
AnyArray record_or_fold(F function, const A&... operands) {
  const tuff_context given = context_among(operands...);
  const tuff_context context = given != 0 ? given : constants_context();
  Handle result(function(operands.handle_in(context).get()...));
  return given != 0 ? AnyArray(std::move(result)) : read_constant(result);
}

/// Gives each host scalar the type `Operand`. All types share one instance of what follows.
template <class Result, class Operand, class F, class... A>
Result elementwise(F function, const A&... operands) {
  return {record_or_fold(
              function, static_cast<const AnyArray&>(static_cast<const Operand&>(operands))...),
          {}};
}

}  // namespace detail

/// `Array<T>` if `Model` is an array, and plain `T` if it is a host scalar: `Like<Float, int>`.
template <class Model, class T>
using Like = typename detail::Rebind<Model, T>::type;

template <class T>
template <class U>
Array<T>::Array(const Array<U>& other)
    : AnyArray(detail::record_or_fold(detail::with(tuff_cast, dtype_of<T>), other)) {}

template <class T>
template <class I>
const Array<T> Array<T>::operator[](const I& index) const {
  static_assert(!std::is_same_v<I, Bool>, "an index is an integer; write x[compress(mask)]");
  static_assert(is_array<I> || std::is_integral_v<I>, "an index is an integer; cast it");
  return detail::record<Array>(detail::with(tuff_take, 0), *this, detail::Indices<I>(index));
}

}  // namespace tuff

#endif
