#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "classad/support/error.h"

// A fuzz target takes any bytes. It ends the process, or lets an exception out, if it finds a
// fault. It runs no command, and touches no file outside a scratch folder.
namespace parley::fuzz {

// Each target's file defines one of these.
struct Target {
  using Run = void (*)(std::string_view input);

  Target(std::string_view name, Run run) { all().emplace(name, run); }
  // Those that this program was linked with.
  static std::map<std::string_view, Run>& all();
};

// Aborts unless the promise holds.
void require(bool holds, std::string_view promise, std::string_view evidence = {});

// Nothing if `read` refuses its input, as it may: with an Error that says something.
template <typename Read>
std::optional<std::invoke_result_t<Read>> accepted(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    require(!error.diagnostic().message.empty(), "a refusal has a message");
    return std::nullopt;
  }
}

// One input can hold several files or requests. A line "%% TITLE" begins each, and what comes
// before the first such line has an empty title.
struct Part {
  std::string_view title;
  std::string_view text;
};
std::vector<Part> parts_of(std::string_view input);
// The text of each part, by title.
std::map<std::string, std::string> files_in(std::string_view input);

bool is_json(std::string_view text);

inline constexpr std::int64_t kNow = 1'800'000'000;

}  // namespace parley::fuzz
