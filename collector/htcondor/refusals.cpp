#include "collector/htcondor/refusals.h"

#include <set>

#include <fmt/core.h>

namespace parley::htcondor {
namespace {

// Where condor_negotiator has words for a reason, they come first, as sites' scripts look for them.
std::string cause_of(const negotiator::Waiting& waiting) {
  using negotiator::Reason;
  switch (waiting.reason) {
    case Reason::fits_nowhere:
      return "no match found: no machine would take it, even when empty";
    case Reason::busy:
      return "no match found: the machines that would take it are in use";
    case Reason::fair_share:
      return "insufficient priority: the room went to others who were further below their share";
    case Reason::group_quota:
      return fmt::format("group {} has reached its quota", waiting.subject);
    case Reason::wider_than_quota:
      return fmt::format("it needs more than the whole quota of group {}", waiting.subject);
    case Reason::ceiling:
      return fmt::format("submitter limit exceeded: {} is at their ceiling", waiting.submitter);
    case Reason::concurrency_limit:
      return fmt::format("concurrency limit {} reached", waiting.subject);
    default:
      return waiting.objections.empty() ? "no machine is allowed" : waiting.objections.front().text;
  }
}

}  // namespace

std::vector<Refusal> list_refusals(const Survey& survey, const negotiator::Plan& plan) {
  std::vector<const negotiator::Waiting*> waiting_of(survey.requests.size());
  for (const negotiator::Waiting& waiting : plan.waiting) {
    for (const std::size_t job : waiting.jobs) {
      waiting_of[&survey.request_of(job) - survey.requests.data()] = &waiting;
    }
  }

  std::vector<Refusal> refusals;
  std::set<std::tuple<std::string_view, std::string_view, std::int64_t>> told;
  for (std::size_t place = 0; place < survey.requests.size(); ++place) {
    const Request& request = survey.requests[place];
    const negotiator::Waiting* waiting = waiting_of[place];
    if (waiting == nullptr && request.impossible.empty()) continue;
    if (!told.emplace(request.schedd, request.submitter, request.autocluster).second &&
        request.autocluster >= 0) {
      continue;
    }
    refusals.push_back({place, waiting != nullptr ? fmt::format("{} ({})", cause_of(*waiting),
                                                                to_string(waiting->reason))
                                                  : request.impossible});
  }
  return refusals;
}

}  // namespace parley::htcondor
