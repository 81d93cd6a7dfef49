#include "accountant/standings.h"

#include <algorithm>
#include <cmath>

namespace parley::accountant {

double effective_priority(const Standings& standings, const config::Policy& policy,
                          std::string_view submitter) {
  const auto found = standings.submitters.find(submitter);
  if (found == standings.submitters.end()) return kBestPriority * policy.factor_for(submitter);

  const SubmitterStanding& standing = found->second;
  const double factor = standing.factor ? *standing.factor : policy.factor_for(submitter);
  const bool still_as_given =
      standing.given_priority && *standing.given_priority / factor == standing.real_priority;
  return still_as_given ? *standing.given_priority : standing.real_priority * factor;
}

void advance(Standings& standings, const config::Policy& policy, std::int64_t now) {
  if (!standings.time) standings.time = now;
  if (now <= *standings.time) return;

  const auto elapsed = static_cast<double>(now - *standings.time);
  const double kept = std::exp2(-elapsed / policy.priority_halflife.value);
  const auto decayed = [kept](double past, double usage) {
    return past * kept + usage * (1 - kept);
  };
  for (auto& [name, submitter] : standings.submitters) {
    submitter.real_priority =
        std::max(kBestPriority, decayed(submitter.real_priority, submitter.usage));
    submitter.accumulated_seconds += submitter.usage * elapsed;
  }
  for (auto& [name, group] : standings.groups) {
    group.past_usage = decayed(group.past_usage, group.usage);
    group.own_past_usage = decayed(group.own_past_usage, group.own_usage);
    group.accumulated_seconds += group.usage * elapsed;
  }
  standings.time = now;
}

}  // namespace parley::accountant
