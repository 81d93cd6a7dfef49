#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accountant/cycle.h"
#include "collector/htcondor/survey.h"
#include "negotiator/plan.h"

// How a pool under another negotiator differs from what Parley would make of it.
namespace parley::seat {

// Of a submitter, or of a group with its subgroups. All are weights.
struct ShareComparison {
  std::string name;
  std::string group;  // for a group, its parent
  double held = 0;
  double waiting = 0;
  double after_cycle = 0;  // had Parley's matches been handed out
  double entitled = 0;     // see negotiator::entitlements
  double mean_excess = 0;  // of `held` over `entitled`, in all cycles so far
  std::optional<double> quota;
  std::optional<double> their_quota;
};

// From the other negotiator's ad: the means of the few cycles that it reports, in whole seconds.
struct TheirCycles {
  std::string negotiator;
  double seconds = 0;
  double matches = 0;
};

struct Comparison {
  std::int64_t time = 0;
  std::int64_t cycles = 1;
  double seconds = 0;  // to fetch and decide
  std::size_t slots = 0;
  std::size_t idle_jobs = 0;
  std::size_t matches = 0;
  std::size_t evictions = 0;
  std::optional<TheirCycles> theirs;
  std::vector<ShareComparison> groups;  // each before its subgroups
  std::vector<ShareComparison> submitters;
  std::map<std::string, std::size_t> impossible_jobs;  // by what the daemons cannot carry out
};

// What the other negotiator has published.
struct TheirAds {
  std::vector<classad::Ad> negotiators;
  std::vector<classad::Ad> accounts;
};

// The plan's cycle without its matches: the pool as it is, with the demand that Parley saw.
accountant::Cycle shares_as_found(const htcondor::Survey& survey, const negotiator::Plan& plan,
                                  const config::Policy& policy);

Comparison compare(const htcondor::Survey& survey, const negotiator::Plan& plan,
                   const accountant::Cycle& as_found, const config::Policy& policy,
                   const accountant::Standings& standings, const TheirAds& theirs);

// Carries the means from one comparison to the next.
class RunningMeans {
 public:
  void add_to(Comparison& comparison);

 private:
  std::int64_t cycles_ = 0;
  std::map<std::string, double> group_excess_;
  std::map<std::string, double> submitter_excess_;
};

// docs/htcondor-pool.md has the keys.
std::string to_json(const Comparison& comparison);
// One line, for the log.
std::string summary_of(const Comparison& comparison);

}  // namespace parley::seat
