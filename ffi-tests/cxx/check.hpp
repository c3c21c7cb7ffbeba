// Test cases, each of which runs on every device under test.

#ifndef TESTS_CHECK_HPP
#define TESTS_CHECK_HPP

#include <string>
#include <vector>

#include <tuff.hpp>

using Float = tuff::Float32;
using Double = tuff::Float64;
using Int = tuff::Int32;
using Numbers = std::vector<double>;

using Case = void (*)(const tuff::Context&);
bool add_case(const char* name, Case run);

#define CASE(name)                                       \
  static void name(const tuff::Context&);                \
  static const bool name##_added = add_case(#name, name); \
  static void name([[maybe_unused]] const tuff::Context& context)

/// What a case throws to end itself. Neither is a std::exception, so no case can mistake them.
struct Failed {
  std::string why;
};
struct Skipped {
  std::string why;
};

[[noreturn]] void fail(const char* file, int line, const std::string& why);
Numbers numbers(const tuff::AnyArray& array);
inline Numbers numbers(double value) { return {value}; }
inline Numbers numbers(Numbers values) { return values; }
template <class T, int N>
Numbers numbers(const tuff::Vec<T, N>& v) {
  Numbers all;
  for (int i = 0; i < N; ++i) {
    for (const double value : numbers(v[i])) all.push_back(value);
  }
  return all;
}

/// The tolerance is relative, and absolute below 1.
void compare(const char* file, int line, const Numbers& actual, double tolerance,
             const Numbers& expected);

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_IS(actual, ...) compare(__FILE__, __LINE__, numbers(actual), 0, {__VA_ARGS__})
#define CHECK_NEAR(actual, tolerance, ...) \
  compare(__FILE__, __LINE__, numbers(actual), tolerance, {__VA_ARGS__})
#define CHECK_THROWS(Exception, ...)                  \
  try {                                               \
    (void)(__VA_ARGS__);                              \
    fail(__FILE__, __LINE__, "nothing was thrown");   \
  } catch (const Exception&) {                        \
  }

inline bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

#endif
