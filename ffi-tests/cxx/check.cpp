// Usage: tests DEVICE [PART]   runs the cases, or those whose names contain PART

#include "check.hpp"

#include <cstdio>

namespace {

std::vector<std::pair<const char*, Case>>& cases() {
  static std::vector<std::pair<const char*, Case>> all;
  return all;
}

std::string show(const Numbers& values) {
  std::string text;
  for (const double value : values) {
    char digits[32];
    std::snprintf(digits, sizeof digits, " %.12g", value);
    text += digits;
  }
  return text;
}

/// Whether the case passed or was skipped. It must leave no handle behind.
bool passes(const char* name, Case run, const tuff::Context& context) {
  try {
    const std::uint64_t handles = context.stats().live_handles;
    run(context);
    if (context.stats().live_handles > handles) throw Failed{"leaked: " + context.live_report()};
    return true;
  } catch (const Skipped& skipped) {
    std::printf("skipped %s: %s\n", name, skipped.why.c_str());
    return true;
  } catch (const Failed& failed) {
    std::printf("FAILED %s: %s\n", name, failed.why.c_str());
  } catch (const std::exception& exception) {
    std::printf("FAILED %s: threw %s\n", name, exception.what());
  }
  return false;
}

}  // namespace

bool add_case(const char* name, Case run) {
  cases().emplace_back(name, run);
  return true;
}

void fail(const char* file, int line, const std::string& why) {
  throw Failed{std::string(file) + ":" + std::to_string(line) + ": " + why};
}

Numbers numbers(const tuff::AnyArray& array) {
  const tuff::Handle placed = array.handle_in(context_of(array).handle());
  return Double(tuff::Handle(tuff_cast(placed.get(), TUFF_F64))).to_vector();
}

void compare(const char* file, int line, const Numbers& actual, double tolerance,
             const Numbers& expected) {
  bool agree = actual.size() == expected.size();
  for (std::size_t i = 0; agree && i < actual.size(); ++i) {
    agree = std::abs(actual[i] - expected[i]) <= tolerance * std::fmax(1, std::abs(expected[i]));
  }
  if (!agree) fail(file, line, "got" + show(actual) + ", expected" + show(expected));
}

int main(int argc, char** argv) {
  int ran = 0, failed = 0;
  for (const auto& [name, run] : cases()) {
    if (argc > 2 && !contains(name, argv[2])) continue;
    ++ran;
    failed += !passes(name, run, tuff::Context(argc > 1 ? argv[1] : "auto"));
    std::fflush(stdout);
  }
  std::printf("C++ on %s: %d cases, %d failed\n", argc > 1 ? argv[1] : "auto", ran, failed);
  return ran == 0 || failed != 0;
}
