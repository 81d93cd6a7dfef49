#include "tools/simulator/summary.h"

#include <algorithm>
#include <numeric>

namespace parley::simulator {
namespace {

constexpr std::int64_t kTimelineSteps = 240;

// A Service being added up.
struct Tally {
  Service service;
  std::vector<std::int64_t> waits;

  void add(const JobFate& job) {
    ++service.jobs;
    if (!job.reason.empty()) ++service.unfinished;
    if (job.last_run != kNoNumber) waits.push_back(job.waited);
  }

  void add(const Run& run) {
    service.delivered += run.weighted_seconds();
    if (run.ending == Ending::overran) ++service.overruns;
    if (run.ending != Ending::evicted) return;
    ++service.evictions;
    service.lost += run.weighted_seconds();
  }

  Service finish() {
    service.started = waits.size();
    if (waits.empty()) return service;
    const auto percentile = [&](std::size_t percent) {  // by nearest rank
      const auto place = waits.begin() + std::ptrdiff_t((waits.size() * percent + 99) / 100 - 1);
      std::ranges::nth_element(waits, place);
      return *place;
    };
    const double total = std::accumulate(waits.begin(), waits.end(), 0.0);
    service.waits = {total / static_cast<double>(waits.size()), percentile(50), percentile(95),
                     percentile(100)};
    return service;
  }
};

void add_services(Summary& summary, const Outcome& outcome, const config::Policy& policy) {
  const Promises promises = promises_of(outcome, policy);
  std::vector<Tally> groups;
  groups.reserve(outcome.groups.size());
  for (const accountant::GroupShare& group : outcome.groups) {
    const config::GroupId id = groups.size();
    const std::size_t depth = id == 0 ? 0 : groups[policy.groups[id].parent].service.depth + 1;
    groups.push_back({{group.name, group.parent, depth, group.quota}});
    groups.back().service.promise = promises.groups[id];
  }
  std::vector<Tally> submitters;
  submitters.reserve(outcome.submitters.size());
  for (const SubmitterTerms& one : outcome.submitters) {
    submitters.push_back({{.name = one.name,
                           .group = policy.groups[one.group].name,
                           .promise = promises.submitters[submitters.size()]}});
  }

  const auto count = [&](SubmitterNumber submitter, const auto& record) {
    if (submitter != kNoNumber) {
      submitters[submitter].add(record);
      for (config::GroupId id = outcome.submitters[submitter].group; id != config::kRootGroup;
           id = policy.groups[id].parent) {
        groups[id].add(record);
      }
    }
    groups[config::kRootGroup].add(record);
  };
  for (const JobFate& job : outcome.jobs) count(job.submitter, job);
  for (const Run& run : outcome.runs) count(outcome.jobs[run.job].submitter, run);

  std::ranges::transform(groups, std::back_inserter(summary.groups), &Tally::finish);
  std::ranges::transform(submitters, std::back_inserter(summary.submitters), &Tally::finish);
  std::ranges::sort(summary.submitters, {}, &Service::name);
}

// The mean weight in use over the times when some job waited that later ran.
std::optional<double> usage_while_waiting(const Outcome& outcome) {
  struct Step {
    std::int64_t time;
    std::int64_t waiting;
    double running;
  };
  std::vector<Step> steps;
  steps.reserve(3 * outcome.runs.size());
  for (const Run& run : outcome.runs) {
    steps.push_back({run.queued, 1, 0});
    steps.push_back({run.start, -1, run.weight});
    steps.push_back({run.end, 0, -run.weight});
  }
  std::ranges::stable_sort(steps, {}, &Step::time);

  Step state{outcome.start, 0, 0};
  double seconds = 0;
  double work = 0;
  for (const Step& step : steps) {
    const auto elapsed = static_cast<double>(state.waiting > 0 ? step.time - state.time : 0);
    seconds += elapsed;
    work += elapsed * state.running;
    state = {step.time, state.waiting + step.waiting, state.running + step.running};
  }
  return seconds > 0 ? std::optional(work / seconds) : std::nullopt;
}

Timeline timeline_of(const Outcome& outcome, const config::Policy& policy) {
  const std::int64_t span = outcome.end - outcome.start;
  const std::int64_t step = std::max<std::int64_t>(1, (span + kTimelineSteps - 1) / kTimelineSteps);
  const auto spread = [&](std::vector<double>& means, std::int64_t from, std::int64_t until,
                          double weight) {
    means.resize((span + step - 1) / step);
    for (from -= outcome.start, until -= outcome.start; from < until;) {
      const std::int64_t begin = from / step * step;
      const std::int64_t end = std::min(begin + step, span);
      means[from / step] += weight * static_cast<double>(std::min(end, until) - from) /
                            static_cast<double>(end - begin);
      from = end;
    }
  };

  std::map<config::GroupId, Timeline::Series> by_group;
  for (const Run& run : outcome.runs) {
    config::GroupId top = outcome.submitters[outcome.jobs[run.job].submitter].group;
    while (policy.groups[top].parent != config::kRootGroup) top = policy.groups[top].parent;
    Timeline::Series& series = by_group[top];
    series.group = top;
    spread(series.waiting, run.queued, run.start, run.weight);
    spread(series.running, run.start, run.end, run.weight);
  }
  Timeline timeline{step};
  timeline.series.reserve(by_group.size());
  for (auto& [group, series] : by_group) timeline.series.push_back(std::move(series));
  return timeline;
}

}  // namespace

double Summary::share(double work) const {
  const double capacity = pool_size * static_cast<double>(end - start);
  return capacity > 0 ? work / capacity : 0;
}

Summary summarise(const Outcome& outcome, const Workload& workload, const config::Policy& policy) {
  Summary summary{.start = outcome.start,
                  .end = outcome.end,
                  .pool_size = outcome.groups[config::kRootGroup].quota,
                  .held_core_seconds = outcome.held_core_seconds,
                  .cycles = outcome.cycles,
                  .delays = outcome.delays,
                  .bookings = booking_uses(outcome, workload, policy),
                  .timeline = timeline_of(outcome, policy)};
  add_services(summary, outcome, policy);
  summary.utilisation = summary.share(summary.groups[config::kRootGroup].delivered);
  if (const auto usage = usage_while_waiting(outcome); usage && summary.pool_size > 0) {
    summary.utilisation_while_waiting = *usage / summary.pool_size;
  }
  for (const JobFate& job : outcome.jobs) {
    if (!job.reason.empty()) ++summary.unfinished[job.reason];
  }
  return summary;
}

}  // namespace parley::simulator
