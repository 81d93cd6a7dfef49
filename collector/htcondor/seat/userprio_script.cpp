#include "collector/htcondor/seat/userprio_script.h"

#include <cmath>

#include <fmt/core.h>

namespace parley::seat {
namespace {

std::string shell_word(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::string userprio_script(const accountant::Accounts& accounts) {
  constexpr double kLargestWhole = 2e9;
  std::string script =
      "#!/bin/sh\n# Gives Parley's priorities to condor_negotiator. Arguments, such as -pool HOST, "
      "go to condor_userprio.\nset -e\n";
  for (const accountant::SubmitterAccount& one : accounts.submitters) {
    if (one.name.find('@') == std::string::npos) continue;  // condor_userprio would refuse it.
    const auto set = [&](std::string_view what, auto value) {
      script +=
          fmt::format("condor_userprio \"$@\" -set{} {} {}\n", what, shell_word(one.name), value);
    };
    if (one.factor >= 1.0) set("factor", one.factor.value_or(1));
    set("prio", one.standing.real_priority);
    set("accum", one.standing.accumulated_seconds);
    set("floor", std::lround(std::min(one.standing.floor, kLargestWhole)));
    set("ceil", std::lround(std::min(one.standing.ceiling.value_or(-1), kLargestWhole)));
  }
  return script;
}

}  // namespace parley::seat
