#include "collector/htcondor/seat/priority_sources.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/core.h>

namespace parley::seat {
namespace {

Inheritance read_accountant_log(const std::string& file, const config::Policy& policy) {
  std::ifstream log(file);
  if (log) return from_accountant_log(log, file, policy);
  if (errno == ENOENT) return {};
  throw Error({file},
              fmt::format("cannot read condor_negotiator's priorities: {}", std::strerror(errno)));
}

}  // namespace

std::vector<Inheritance> find_priorities(const TheirAds& theirs, const Errands& errands,
                                         const std::string& accountant_log,
                                         const config::Policy& policy, Warnings& warnings) {
  std::vector<Inheritance> found{from_accounting_ads(theirs.accounts)};
  const auto try_source = [&](const auto& read) {
    try {
      found.push_back(read());
    } catch (const Error& error) {
      warnings.push_back(error.diagnostic());
    }
  };
  if (!theirs.negotiators.empty()) {
    try_source([&] { return errands.priorities_of(theirs.negotiators.front()); });
  }
  try_source([&] { return read_accountant_log(accountant_log, policy); });
  std::ranges::stable_sort(found, {}, &Inheritance::time);
  return found;
}

}  // namespace parley::seat
