// Operators and elementwise functions. Each takes arrays, host scalars and vectors of either, in
// any mix, so one template serves `float` and Tuff. Arrays of two types never mix.

#ifndef TUFF_MATH_HPP
#define TUFF_MATH_HPP

#include <cmath>

#include "vec.hpp"

namespace tuff {
namespace detail {

template <class... A>
using HostCommon = std::enable_if_t<(std::is_arithmetic_v<A> && ...), std::common_type_t<A...>>;

/// The floating type in which <cmath> would compute with these host scalars.
template <class... A>
using HostFloat = std::conditional_t<std::is_same_v<HostCommon<A...>, float>, float, double>;

template <class... A>
using MaskOf = Like<Common<A...>, bool>;

template <class A>
inline constexpr bool is_short_array = false;
template <class T>
inline constexpr bool is_short_array<Array<T>> =
    std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) < 8;

template <class Host, class Narrow>
using Beside =
    std::conditional_t<std::is_integral_v<Host> && sizeof(Host) == 8 && is_short_array<Narrow>,
                       std::conditional_t<std::is_signed_v<Host>, Int64, UInt64>, Narrow>;

/// The type of a sum, a difference or a product. As in C++, a host integer of 64 bits widens fewer.
template <class A, class B>
using Widened = Beside<std::conditional_t<is_array<A>, B, A>, Common<A, B>>;

template <class Wide, class A>
decltype(auto) widened(const A& a) {
  if constexpr (is_array<A> && !std::is_same_v<A, Wide>) {
    return Wide(a);
  } else {
    return (a);
  }
}

/// As `elementwise`. An array and a host scalar take one call, unless `op` is 0.
template <class Result, class Operand, class F, class A, class B>
Result binary(F function, [[maybe_unused]] tuff_op op, const A& a, const B& b) {
  // A double could round an integer of 64 bits.
  if constexpr (!std::is_same_v<Operand, Int64> && !std::is_same_v<Operand, UInt64>) {
    if constexpr (is_array<A> && std::is_arithmetic_v<B>) {
      if (op != 0 && !a.is_constant()) {
        return record<Result>(with(tuff_with_scalar, op, static_cast<double>(b)), a);
      }
    } else if constexpr (std::is_arithmetic_v<A> && is_array<B>) {
      if (op != 0 && !b.is_constant()) {
        const tuff_op reflected = op + TUFF_OP_SCALAR_FIRST;
        return record<Result>(with(tuff_with_scalar, reflected, static_cast<double>(a)), b);
      }
    }
  }
  return elementwise<Result, Operand>(function, a, b);
}

}  // namespace detail

#define TUFF_MIXED_RESULT detail::the_types_differ_so_cast_one_operand_as_in_Float32_of_i

#define TUFF_NOT_MIXED(name)                                     \
  template <class... A, detail::If<detail::are_mixed<A...>> = 0> \
  TUFF_MIXED_RESULT name(const A&...) = delete; /* The types differ: cast one, as in Float32(i). */

#define TUFF_NOT_MIXED_OPERATOR(op)                                    \
  template <class A, class B, detail::If<detail::are_mixed<A, B>> = 0> \
  TUFF_MIXED_RESULT operator op(const A&, const B&) = delete; /* Cast one, as in Float32(i). */

#define TUFF_ON_VECS(name)                                                                    \
  template <class... A, detail::If<detail::are_vec_operands<A...>> = 0>                       \
  auto name(const A&... operands) {                                                           \
    return detail::componentwise([](const auto&... x) { return name(x...); }, operands...); \
  }

#define TUFF_ON_ARRAYS(name, function, arity, Result)                                           \
  template <class... A, detail::If<sizeof...(A) == arity> = 0>                                  \
  detail::Result<A...> name(const A&... operands) {                                             \
    return detail::elementwise<detail::Result<A...>, detail::Common<A...>>(function, operands...); \
  }                                                                                             \
  TUFF_NOT_MIXED(name)

// Defines a function that <cmath> has. The using-declaration lets `tuff::name` take host scalars.
#define TUFF_STANDARD(name, function, arity, Result) \
  using std::name;                                   \
  TUFF_ON_ARRAYS(name, function, arity, Result)      \
  TUFF_ON_VECS(name)

// Defines a function that <cmath> lacks. The library computes it for host scalars too, which is
// slow.
#define TUFF_SPECIAL(name, function, arity, Host)               \
  TUFF_ON_ARRAYS(name, function, arity, Common)                 \
  template <class... S, detail::If<sizeof...(S) == arity> = 0>  \
  detail::Host<S...> name(const S&... operands) {               \
    return name(Array<detail::Host<S...>>(operands)...).item(); \
  }                                                             \
  TUFF_ON_VECS(name)

#define TUFF_UNARY_OPERATOR(op, function)                                          \
  template <class T>                                                               \
  Array<T> operator op(const Array<T>& x) {                                        \
    return detail::elementwise<Array<T>, Array<T>>(function, x);                   \
  }                                                                                \
  template <class T, int N>                                                        \
  auto operator op(const Vec<T, N>& v) {                                           \
    return detail::componentwise([](const T& x) { return op x; }, v);              \
  }

#define TUFF_BINARY_OPERATOR(op, function, code, Result, Operand)                            \
  template <class A, class B>                                                                \
  detail::Result<A, B> operator op(const A& a, const B& b) {                                 \
    using Each = detail::Operand<A, B>;                                                      \
    if constexpr (#op[0] == '*' || #op[0] == '/' || #op[0] == '+' || #op[0] == '-') {        \
      detail::check_operand<typename Each::value_type>(a, #op[0] == '*' || #op[0] == '/');   \
      detail::check_operand<typename Each::value_type>(b, #op[0] == '*' || #op[0] == '/');   \
    }                                                                                        \
    return detail::binary<detail::Result<A, B>, Each>(                                       \
        function, code, detail::widened<Each>(a), detail::widened<Each>(b));                 \
  }                                                                                          \
  template <class A, class B, detail::If<detail::are_vec_operands<A, B>> = 0>                \
  auto operator op(const A& a, const B& b) {                                                 \
    return detail::componentwise([](const auto& x, const auto& y) { return x op y; }, a, b); \
  }                                                                                          \
  TUFF_NOT_MIXED_OPERATOR(op)

// As in C++, an assignment gives a result that a host scalar widened its old type again.
#define TUFF_ARITHMETIC(op, assign, function, code, Result)                    \
  TUFF_BINARY_OPERATOR(op, function, code, Result, Result)                     \
  template <class A, class B, detail::If<is_array<A> || vec_size<A> != 0> = 0> \
  auto operator assign(A& a, const B& b)->decltype(a = A(a op b)) {            \
    return a = A(a op b);                                                      \
  }                                                                            \
  TUFF_NOT_MIXED_OPERATOR(assign)

TUFF_UNARY_OPERATOR(-, tuff_neg)
TUFF_UNARY_OPERATOR(~, tuff_not)
TUFF_ARITHMETIC(+, +=, tuff_add, TUFF_OP_ADD, Widened)
TUFF_ARITHMETIC(-, -=, tuff_sub, TUFF_OP_SUB, Widened)
TUFF_ARITHMETIC(*, *=, tuff_mul, TUFF_OP_MUL, Widened)
TUFF_ARITHMETIC(/, /=, tuff_div, TUFF_OP_DIV, Common)
TUFF_ARITHMETIC(%, %=, tuff_rem, 0, Common)
TUFF_ARITHMETIC(&, &=, tuff_and, TUFF_OP_AND, Common)
TUFF_ARITHMETIC(|, |=, tuff_or, TUFF_OP_OR, Common)
TUFF_ARITHMETIC(^, ^=, tuff_xor, TUFF_OP_XOR, Common)
TUFF_ARITHMETIC(<<, <<=, tuff_shl, TUFF_OP_SHL, Common)
TUFF_ARITHMETIC(>>, >>=, tuff_shr, TUFF_OP_SHR, Common)
TUFF_BINARY_OPERATOR(==, tuff_eq, TUFF_OP_EQ, MaskOf, Common)
TUFF_BINARY_OPERATOR(!=, tuff_ne, TUFF_OP_NE, MaskOf, Common)
TUFF_BINARY_OPERATOR(<, tuff_lt, TUFF_OP_LT, MaskOf, Common)
TUFF_BINARY_OPERATOR(<=, tuff_le, TUFF_OP_LE, MaskOf, Common)
TUFF_BINARY_OPERATOR(>, tuff_gt, TUFF_OP_GT, MaskOf, Common)
TUFF_BINARY_OPERATOR(>=, tuff_ge, TUFF_OP_GE, MaskOf, Common)

// Both sides are always recorded.
inline Bool operator&&(const Bool& a, const Bool& b) { return a & b; }
inline Bool operator||(const Bool& a, const Bool& b) { return a | b; }
// Without these, a host's bool would tie with the built-in operators, by the deleted conversion.
inline Bool operator&&(const Bool& a, bool b) { return a & Bool(b); }
inline Bool operator&&(bool a, const Bool& b) { return Bool(a) & b; }
inline Bool operator||(const Bool& a, bool b) { return a | Bool(b); }
inline Bool operator||(bool a, const Bool& b) { return Bool(a) | b; }
inline Bool operator!(const Bool& x) { return ~x; }

template <class A, detail::If<is_array<A> || vec_size<A> != 0> = 0>
A operator+(const A& x) {
  return x;
}
template <class T>
Array<T>& operator++(Array<T>& x) {
  return x += 1;
}
template <class T>
Array<T>& operator--(Array<T>& x) {
  return x -= 1;
}
template <class T>
Array<T> operator++(Array<T>& x, int) {
  return std::exchange(x, x + 1);
}
template <class T>
Array<T> operator--(Array<T>& x, int) {
  return std::exchange(x, x - 1);
}

TUFF_STANDARD(abs, tuff_abs, 1, Common)
TUFF_STANDARD(fabs, tuff_abs, 1, Common)
TUFF_STANDARD(sqrt, tuff_sqrt, 1, Common)
TUFF_STANDARD(cbrt, tuff_cbrt, 1, Common)
TUFF_STANDARD(floor, tuff_floor, 1, Common)
TUFF_STANDARD(ceil, tuff_ceil, 1, Common)
TUFF_STANDARD(trunc, tuff_trunc, 1, Common)
TUFF_STANDARD(rint, tuff_rint, 1, Common)
TUFF_STANDARD(round, tuff_round, 1, Common)
TUFF_STANDARD(exp, tuff_exp, 1, Common)
TUFF_STANDARD(exp2, tuff_exp2, 1, Common)
TUFF_STANDARD(expm1, tuff_expm1, 1, Common)
TUFF_STANDARD(log, tuff_log, 1, Common)
TUFF_STANDARD(log2, tuff_log2, 1, Common)
TUFF_STANDARD(log10, tuff_log10, 1, Common)
TUFF_STANDARD(log1p, tuff_log1p, 1, Common)
TUFF_STANDARD(sin, tuff_sin, 1, Common)
TUFF_STANDARD(cos, tuff_cos, 1, Common)
TUFF_STANDARD(tan, tuff_tan, 1, Common)
TUFF_STANDARD(asin, tuff_asin, 1, Common)
TUFF_STANDARD(acos, tuff_acos, 1, Common)
TUFF_STANDARD(atan, tuff_atan, 1, Common)
TUFF_STANDARD(sinh, tuff_sinh, 1, Common)
TUFF_STANDARD(cosh, tuff_cosh, 1, Common)
TUFF_STANDARD(tanh, tuff_tanh, 1, Common)
TUFF_STANDARD(asinh, tuff_asinh, 1, Common)
TUFF_STANDARD(acosh, tuff_acosh, 1, Common)
TUFF_STANDARD(atanh, tuff_atanh, 1, Common)
TUFF_STANDARD(erf, tuff_erf, 1, Common)
TUFF_STANDARD(lgamma, tuff_lgamma, 1, Common)
TUFF_STANDARD(pow, tuff_pow, 2, Common)
TUFF_STANDARD(atan2, tuff_atan2, 2, Common)
TUFF_STANDARD(hypot, tuff_hypot, 2, Common)
TUFF_STANDARD(fmod, tuff_rem, 2, Common)
TUFF_STANDARD(copysign, tuff_copysign, 2, Common)
TUFF_STANDARD(nextafter, tuff_nextafter, 2, Common)
TUFF_STANDARD(signbit, tuff_signbit, 1, MaskOf)
TUFF_STANDARD(isnan, tuff_isnan, 1, MaskOf)
TUFF_STANDARD(isinf, tuff_isinf, 1, MaskOf)
TUFF_STANDARD(isfinite, tuff_isfinite, 1, MaskOf)

using std::fma;
template <class A, class B, class C>
detail::Common<A, B, C> fma(const A& a, const B& b, const C& c) {
  using Each = detail::Common<A, B, C>;
  detail::check_operand<typename Each::value_type>(a, true);
  detail::check_operand<typename Each::value_type>(b, true);
  detail::check_operand<typename Each::value_type>(c, false);
  return detail::elementwise<Each, Each>(tuff_fma, a, b, c);
}
TUFF_NOT_MIXED(fma)
TUFF_ON_VECS(fma)

TUFF_SPECIAL(erfinv, tuff_erfinv, 1, HostFloat)
TUFF_SPECIAL(sigmoid, tuff_sigmoid, 1, HostFloat)
TUFF_SPECIAL(softplus, tuff_softplus, 1, HostFloat)
TUFF_SPECIAL(sinc, tuff_sinc, 1, HostFloat)
TUFF_SPECIAL(logaddexp, tuff_logaddexp, 2, HostFloat)
// It takes x, and what to put for NaN, for +infinity and for -infinity.
TUFF_SPECIAL(nan_to_num, tuff_nan_to_num, 4, HostFloat)
TUFF_SPECIAL(floor_div, tuff_floor_div, 2, HostCommon)
TUFF_SPECIAL(floor_rem, tuff_floor_rem, 2, HostCommon)
TUFF_SPECIAL(mul_high, tuff_mul_high, 2, HostCommon)
TUFF_SPECIAL(popcount, tuff_popcount, 1, HostCommon)
TUFF_SPECIAL(leading_zeros, tuff_leading_zeros, 1, HostCommon)

TUFF_ON_ARRAYS(sign, tuff_sign, 1, Common)
template <class S>
detail::HostCommon<S> sign(S x) {
  return x > 0 ? S(1) : x < 0 ? S(-1) : x;
}
TUFF_ON_VECS(sign)

/// `a` where `t` is 0, and `b` where it is 1.
TUFF_ON_ARRAYS(lerp, tuff_lerp, 3, Common)
template <class A, class B, class T>
detail::HostFloat<A, B, T> lerp(const A& a, const B& b, const T& t) {
  return (1 - t) * a + t * b;
}
TUFF_ON_VECS(lerp)

/// 0 up to `start`, 1 from `end` on, and 3t^2 - 2t^3 of the share t of the way between them.
TUFF_ON_ARRAYS(smoothstep, tuff_smoothstep, 3, Common)
template <class A, class B, class X>
detail::HostFloat<A, B, X> smoothstep(const A& start, const B& end, const X& x) {
  using Float = detail::HostFloat<A, B, X>;
  const Float share = (Float(x) - Float(start)) / (Float(end) - Float(start));
  const Float t = Float(x) == Float(end) || share > 1 ? 1 : share < 0 ? 0 : share;
  return t * t * (3 - 2 * t);
}
TUFF_ON_VECS(smoothstep)

/// `x` to a whole power, by multiplications.
template <class T>
Array<T> powi(const Array<T>& x, std::int64_t exponent) {
  return {detail::record_or_fold(detail::with(tuff_powi, exponent), x), {}};
}
template <class S, detail::If<std::is_arithmetic_v<S>> = 0>
S powi(S x, std::int64_t exponent) {
  if constexpr (std::is_integral_v<S>) return powi(Array<S>(x), exponent).item();
  else return static_cast<S>(std::pow(x, exponent));
}
template <class T, int N>
Vec<T, N> powi(const Vec<T, N>& v, std::int64_t exponent) {
  return detail::componentwise([=](const T& x) { return powi(x, exponent); }, v);
}
/// The exponent would be truncated: use `pow`.
template <class X, class S, detail::If<std::is_floating_point_v<S>> = 0>
void powi(const X& x, S exponent) = delete;

TUFF_ON_ARRAYS(rsqrt, tuff_rsqrt, 1, Common)
template <class S>
detail::HostFloat<S> rsqrt(S x) {
  return 1 / std::sqrt(x);
}
TUFF_ON_VECS(rsqrt)

/// `if_true` where `mask` is true, else `if_false`. The value that is not selected adds nothing to
/// a derivative, even if it is NaN.
template <class A, class B, detail::If<detail::is_scalar<A> && detail::is_scalar<B>> = 0,
          class Either = std::common_type_t<A, B>,
          class Result = std::conditional_t<is_array<Either>, Either, Array<Either>>>
Result select(const Bool& mask, const A& if_true, const B& if_false) {
  return {detail::record_or_fold(tuff_select, mask, Result(if_true), Result(if_false)), {}};
}
template <class A, class B, detail::If<detail::is_scalar<A> && detail::is_scalar<B>> = 0>
std::common_type_t<A, B> select(bool mask, const A& if_true, const B& if_false) {
  using Result = std::common_type_t<A, B>;
  return mask ? Result(if_true) : Result(if_false);
}
template <class A, class B, detail::If<detail::are_mixed<A, B>> = 0>
TUFF_MIXED_RESULT select(const Bool&, const A&, const B&) = delete;  // Cast one, as in Float32(i).
TUFF_ON_VECS(select)

// A NaN spreads, and a tie goes to the first. The overloads for two operands of one type win over
// those that `using std::min` brings in.
#define TUFF_EXTREME(name, function, code, beats)                                               \
  template <class... A, detail::If<sizeof...(A) == 2> = 0>                                      \
  detail::Common<A...> name(const A&... both) {                                                 \
    return detail::binary<detail::Common<A...>, detail::Common<A...>>(function, code, both...); \
  }                                                                                             \
  template <class A, class B>                                                                   \
  detail::HostCommon<A, B> name(const A& a, const B& b) {                                       \
    const detail::HostCommon<A, B> first = a, second = b;                                       \
    return second beats first || std::isnan(second) ? second : first;                           \
  }                                                                                             \
  template <class T>                                                                            \
  Array<T> name(const Array<T>& a, const Array<T>& b) {                                         \
    return detail::elementwise<Array<T>, Array<T>>(function, a, b);                             \
  }                                                                                             \
  TUFF_NOT_MIXED(name)                                                                          \
  TUFF_ON_VECS(name)                                                                            \
  template <class T, int N>                                                                     \
  Vec<T, N> name(const Vec<T, N>& a, const Vec<T, N>& b) {                                      \
    return detail::componentwise([](const T& x, const T& y) { return name(x, y); }, a, b);      \
  }

TUFF_EXTREME(min, tuff_minimum, TUFF_OP_MINIMUM, <)
TUFF_EXTREME(max, tuff_maximum, TUFF_OP_MAXIMUM, >)

TUFF_ON_ARRAYS(clamp, tuff_clip, 3, Common)
template <class X, class Low, class High>
detail::HostCommon<X, Low, High> clamp(const X& x, const Low& low, const High& high) {
  return min(max(x, low), high);
}
template <class T>
Array<T> clamp(const Array<T>& x, const Array<T>& low, const Array<T>& high) {
  return detail::elementwise<Array<T>, Array<T>>(tuff_clip, x, low, high);
}
TUFF_ON_VECS(clamp)
template <class T, int N>
Vec<T, N> clamp(const Vec<T, N>& x, const Vec<T, N>& low, const Vec<T, N>& high) {
  return min(max(x, low), high);
}

/// Converts each element to `T`. An array's floats saturate where a host's are undefined.
template <class T, class A, detail::If<detail::is_scalar<A>> = 0>
Like<A, T> cast(const A& x) {
  return static_cast<Like<A, T>>(x);
}
template <class T, class A, int N>
Vec<Like<A, T>, N> cast(const Vec<A, N>& v) {
  return Vec<Like<A, T>, N>(v);
}

/// The same bits, as another type of the same size.
template <class T, class U>
Array<T> bit_cast(const Array<U>& x) {
  static_assert(sizeof(T) == sizeof(U), "the types differ in size");
  return {detail::record_or_fold(detail::with(tuff_bitcast, dtype_of<T>), x), {}};
}
template <class T, class U, detail::If<std::is_arithmetic_v<U> && sizeof(T) == sizeof(U)> = 0>
T bit_cast(U x) {
  T result;
  std::memcpy(&result, &x, sizeof result);
  return result;
}

/// Whether `|a - b| <= absolute + relative * |b|`.
template <class T>
Bool isclose(const Array<T>& a, const detail::Exactly<Array<T>>& b, double relative = 1e-5,
             double absolute = 1e-8, bool equal_nan = false) {
  return detail::elementwise<Bool, Array<T>>(detail::with(tuff_isclose, equal_nan), a, b, relative,
                                             absolute);
}

/// Rounds to `decimals` places after the point, and a tie to the even digit.
template <class T>
Array<T> round_to(const Array<T>& x, std::int64_t decimals) {
  return detail::elementwise<Array<T>, Array<T>>(detail::with(tuff_round_to, decimals), x);
}

#undef TUFF_EXTREME
#undef TUFF_ARITHMETIC
#undef TUFF_BINARY_OPERATOR
#undef TUFF_UNARY_OPERATOR
#undef TUFF_SPECIAL
#undef TUFF_STANDARD
#undef TUFF_ON_ARRAYS
#undef TUFF_ON_VECS
#undef TUFF_NOT_MIXED_OPERATOR
#undef TUFF_NOT_MIXED
#undef TUFF_MIXED_RESULT

}  // namespace tuff

#endif
