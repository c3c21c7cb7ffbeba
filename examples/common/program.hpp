// What the examples share as programs: flags, one-line errors, progress and timing.

#ifndef EXAMPLES_PROGRAM_HPP
#define EXAMPLES_PROGRAM_HPP

#include <getopt.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include <tuff.hpp>

namespace example {

/// `--name value`, which sets a text or a count of at least 1.
struct Flag {
  Flag(const char* name, std::string& text, const char* help)
      : name(name), help(help), text(&text) {}
  Flag(const char* name, std::uint64_t& count, const char* help)
      : name(name), help(help), count(&count) {}

  void set(const std::string& value) const {
    if (value.empty()) throw std::runtime_error(std::string("--") + name + " needs a value");
    if (text) {
      *text = value;
      return;
    }
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), *count);
    if (error == std::errc() && *end == '\0' && *count > 0) return;
    throw std::runtime_error(std::string("--") + name + " takes a whole number of 1 or more, not " +
                             value);
  }

  const char *name, *help;
  std::string* text = nullptr;
  std::uint64_t* count = nullptr;
};

inline Flag device_flag(std::string& device) {
  return {"device", device, "auto, cpu, vulkan or vulkan:N"};
}

[[noreturn]] inline void exit_with_help(const char* purpose, const std::vector<Flag>& flags) {
  std::printf("%s\n\n", purpose);
  for (const Flag& flag : flags) {
    const std::string value = flag.text ? *flag.text : std::to_string(*flag.count);
    std::printf("  --%-8s %s (default: %s)\n", flag.name, flag.help,
                value.empty() ? "none" : value.c_str());
  }
  std::exit(0);
}

inline void parse_flags(int argc, char** argv, const char* purpose,
                        const std::vector<Flag>& flags) {
  std::vector<option> known;
  for (const Flag& flag : flags) known.push_back({flag.name, required_argument, nullptr, 0});
  known.push_back({"help", no_argument, nullptr, 'h'});
  known.push_back({});
  const auto refuse = [](const char* word, const char* why) {
    throw std::runtime_error(std::string(word) + why + "; --help lists the options");
  };
  for (int index = 0, at = optind, found;
       (found = getopt_long(argc, argv, "+:h", known.data(), &index)) != -1; at = optind) {
    if (found == 'h') exit_with_help(purpose, flags);
    if (found != 0) refuse(argv[at], found == ':' ? " needs a value" : " is not an option");
    flags[index].set(optarg);
  }
  if (optind < argc) refuse(argv[optind], " is not an option");
}

/// The exit status of `program`. What it throws becomes one line.
inline int run(void (*program)(int, char**), int argc, char** argv) {
  try {
    program(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

inline tuff::Context open_device(const std::string& name) {
  const tuff::Context context(name);
  const tuff::Device device = context.device();
  std::printf("device %s (%s)\n", device.name.c_str(), device.description.c_str());
  return context;
}

/// A bar on a terminal, and a line for each tenth elsewhere. `done` counts from 1.
inline void show_progress(std::uint64_t done, std::uint64_t total, double loss) {
  static const bool is_terminal = isatty(STDOUT_FILENO);
  if (!is_terminal && done != total && done % std::max<std::uint64_t>(total / 10, 1) != 0) return;
  const std::string bar(static_cast<std::size_t>(30.0 * done / total), '#');
  std::printf("[%-30s] step %" PRIu64 " of %" PRIu64 ", loss %.3e%s", bar.c_str(), done, total,
              loss, is_terminal && done != total ? "\r" : "\n");
  std::fflush(stdout);
}

/// The fields of a line that say what a context, and the process at its peak, hold.
inline void print_memory(const tuff::Context& context) {
  const tuff::Stats stats = context.stats();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf(" live_nodes=%" PRIu64 " live_handles=%" PRIu64 " device_bytes=%" PRIu64
              " pooled_bytes=%" PRIu64 " peak_resident_kb=%ld\n",
              stats.live_nodes, stats.live_handles, stats.device_bytes, stats.pooled_bytes,
              usage.ru_maxrss);
  std::fflush(stdout);
}

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace example

#endif
