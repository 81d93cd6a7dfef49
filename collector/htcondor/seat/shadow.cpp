#include "collector/htcondor/seat/shadow.h"

#include <fmt/core.h>

#include "classad/support/json.h"
#include "classad/support/text.h"
#include "collector/htcondor/seat/names.h"
#include "negotiator/negotiate.h"
#include "negotiator/share/entitlement.h"

namespace parley::seat {
namespace {

using negotiator::WeightBySubmitter;

// What each holds and waits for. Jobs that fit nowhere are left out, at the mean weight of a job.
WeightBySubmitter wanted_by_each(const negotiator::Plan& plan, const accountant::Cycle& as_found) {
  std::map<std::string_view, double> jobs, hopeless;
  for (const accountant::Match& match : plan.cycle.matches) ++jobs[match.submitter];
  for (const negotiator::Waiting& waiting : plan.waiting) {
    const auto count = static_cast<double>(waiting.jobs.size());
    jobs[waiting.submitter] += count;
    if (waiting.reason == negotiator::Reason::fits_nowhere) hopeless[waiting.submitter] += count;
  }
  WeightBySubmitter wanted;
  for (const accountant::SubmitterShare& one : as_found.submitters) {
    wanted[one.name] =
        one.usage + one.demand * (1 - hopeless[one.name] / std::max(1.0, jobs[one.name]));
  }
  return wanted;
}

std::optional<double> their_quota(const TheirAds& theirs, std::string_view group) {
  for (const classad::Ad& ad : theirs.accounts) {
    if (!equal_ignoring_case(live::text_in(ad, names().name), group)) continue;
    return collector::literal_in(ad, names().subtree_quota).number();
  }
  return {};
}

std::optional<TheirCycles> their_cycles(const TheirAds& theirs) {
  constexpr int kMostReported = 100;
  for (const classad::Ad& ad : theirs.negotiators) {
    const auto figure = [&](std::string_view what, int cycle) {
      const classad::Name name(fmt::format("LastNegotiationCycle{}{}", what, cycle));
      return collector::literal_in(ad, name).number();
    };
    TheirCycles sums{std::string(live::text_in(ad, names().name))};
    int cycles = 0;
    for (; cycles < kMostReported && figure("Duration", cycles); ++cycles) {
      sums.seconds += figure("Duration", cycles).value_or(0);
      sums.matches += figure("Matches", cycles).value_or(0);
    }
    if (cycles > 0)
      return TheirCycles{sums.negotiator, sums.seconds / cycles, sums.matches / cycles};
  }
  return {};
}

void write_shares(Json& json, std::string_view key, std::span<const ShareComparison> shares) {
  json.key(key).begin_array();
  for (const ShareComparison& one : shares) {
    json.begin_object().field("name", one.name).field(one.quota ? "parent" : "group", one.group);
    if (one.quota) json.field("quota", one.quota).field("their_quota", one.their_quota);
    json.field("held", one.held).field("waiting", one.waiting);
    json.field("after_cycle", one.after_cycle).field("entitled", one.entitled);
    json.field("mean_excess", one.mean_excess).end_object();
  }
  json.end_array();
}

// The weight that would change hands, or stop being idle, if all had what they are entitled to.
double shortfall(const Comparison& comparison) {
  double weight = 0;
  for (const ShareComparison& one : comparison.submitters) {
    weight += std::max(0.0, one.entitled - one.held);
  }
  return weight;
}

}  // namespace

accountant::Cycle shares_as_found(const htcondor::Survey& survey, const negotiator::Plan& plan,
                                  const config::Policy& policy) {
  accountant::Cycle found =
      negotiate(negotiator::Snapshot{survey.machines}, policy, {}, survey.time, {.explain = false})
          .cycle;
  for (std::size_t i = 0; i < found.groups.size(); ++i) {
    found.groups[i].demand = plan.cycle.groups[i].demand;
  }
  std::map<std::string, double> held;
  for (const accountant::SubmitterShare& one : found.submitters) held[one.name] = one.usage;
  found.submitters = plan.cycle.submitters;
  for (accountant::SubmitterShare& one : found.submitters) one.usage = held[one.name];
  return found;
}

Comparison compare(const htcondor::Survey& survey, const negotiator::Plan& plan,
                   const accountant::Cycle& as_found, const config::Policy& policy,
                   const accountant::Standings& standings, const TheirAds& theirs) {
  Comparison comparison{.time = survey.time,
                        .slots = plan.work.slots,
                        .idle_jobs = plan.work.idle_jobs,
                        .matches = plan.cycle.matches.size(),
                        .theirs = their_cycles(theirs)};
  for (const auto& match : plan.cycle.matches) comparison.evictions += match.evictions.size();
  for (const htcondor::Request& request : survey.requests) {
    if (!request.impossible.empty())
      comparison.impossible_jobs[request.impossible] += request.count;
  }
  for (std::size_t i = 0; i < as_found.groups.size(); ++i) {
    const accountant::GroupShare& group = as_found.groups[i];
    comparison.groups.push_back({group.name, group.parent, group.usage, group.demand,
                                 plan.cycle.groups[i].usage, 0, 0, group.quota,
                                 their_quota(theirs, group.name)});
  }
  const double pool_size = as_found.groups.at(config::kRootGroup).quota;
  const WeightBySubmitter entitled =
      negotiator::entitlements(wanted_by_each(plan, as_found), pool_size, policy, standings);
  for (std::size_t i = 0; i < as_found.submitters.size(); ++i) {
    const accountant::SubmitterShare& one = as_found.submitters[i];
    const double weight = entitled.at(one.name);
    comparison.submitters.push_back(
        {one.name, one.group, one.usage, one.demand, plan.cycle.submitters[i].usage, weight});
    for (config::GroupId id = policy.group_of(one.name);; id = policy.groups[id].parent) {
      comparison.groups[id].entitled += weight;
      if (id == config::kRootGroup) break;
    }
  }
  RunningMeans().add_to(comparison);
  return comparison;
}

void RunningMeans::add_to(Comparison& comparison) {
  comparison.cycles = ++cycles_;
  const auto add = [this](std::vector<ShareComparison>& shares, auto& sums) {
    for (ShareComparison& one : shares) {
      one.mean_excess = (sums[one.name] += one.held - one.entitled) / static_cast<double>(cycles_);
    }
  };
  add(comparison.groups, group_excess_);
  add(comparison.submitters, submitter_excess_);
}

std::string to_json(const Comparison& comparison) {
  Json json;
  json.begin_object().field("time", comparison.time).field("cycles", comparison.cycles);
  json.field("seconds", comparison.seconds).field("slots", comparison.slots);
  json.field("idle_jobs", comparison.idle_jobs).field("matches", comparison.matches);
  json.field("evictions", comparison.evictions).field("shortfall", shortfall(comparison));
  json.key("theirs");
  if (const auto& theirs = comparison.theirs) {
    json.begin_object().field("negotiator", theirs->negotiator).field("seconds", theirs->seconds);
    json.field("matches", theirs->matches).end_object();
  } else {
    json.value(nullptr);
  }
  write_shares(json, "groups", comparison.groups);
  write_shares(json, "submitters", comparison.submitters);
  json.key("impossible").begin_array();
  for (const auto& [cause, jobs] : comparison.impossible_jobs) {
    json.begin_object().field("cause", cause).field("jobs", jobs).end_object();
  }
  return json.end_array().end_object().text();
}

std::string summary_of(const Comparison& comparison) {
  const auto& theirs = comparison.theirs;
  return fmt::format(
      "a cycle would match {} of {} job(s), among {} slot(s), in {:.2f} s{}; submitters are short "
      "of their shares by {:.6g} of {:.6g}",
      comparison.matches, comparison.idle_jobs, comparison.slots, comparison.seconds,
      theirs ? fmt::format(", where {} takes {:.1f} s", theirs->negotiator, theirs->seconds) : "",
      shortfall(comparison), comparison.groups.at(config::kRootGroup).quota.value_or(0));
}

}  // namespace parley::seat
