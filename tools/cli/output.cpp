#include "tools/cli/output.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include <fmt/format.h>

#include "classad/support/unicode.h"

namespace parley::cli {
namespace {

[[noreturn]] void output_failed() {
  throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    output_failed();
  }
}

void print_json(const Json& json) {
  print(json.text());
  print("\n");
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) output_failed();
}

void print_message(std::string_view message) {
  // Keeps results and messages in order where both go to one file.
  std::fflush(stdout);
  std::fputs(fmt::format("parley: {}\n", printable(message)).c_str(), stderr);
}

void print_warnings(const Warnings& warnings) {
  constexpr std::size_t kMostShown = 20;
  const std::size_t shown = std::min(warnings.size(), kMostShown);
  for (std::size_t i = 0; i < shown; ++i) {
    print_message(to_string(Diagnostic{warnings[i].where, "warning: " + warnings[i].message}));
  }
  if (const std::size_t rest = warnings.size() - shown; rest > 0) {
    print_message("and " + count_of(rest, "more warning"));
  }
}

std::string format_weight(double weight) {
  const double size = std::abs(weight);
  if (size < 1e-9) return "0";  // What rounding leaves of a difference.
  if (size < 0.1) return fmt::format("{:.2g}", weight);
  if (!(size < 1e10)) return fmt::format("{:.3g}", weight);
  return two_decimals(weight);
}

std::string format_hours(double seconds) { return format_weight(seconds / 3600); }

}  // namespace parley::cli
