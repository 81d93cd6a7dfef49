#include "collector/server/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "classad/support/unicode.h"

namespace parley::server {
namespace {

// Users choose these names, so there could be any number of them.
constexpr std::size_t kMostUserLabels = 200;
constexpr std::size_t kMostLimitLabels = 200;
constexpr std::size_t kWidestLabel = 400;

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : shortened(printable(value), kWidestLabel)) {
    if (c == '\\' || c == '"') text += '\\';
    text += c;
  }
  return text + '"';
}

// One metric's values, by their labels. Names that come out alike thus make one series.
using Samples = std::map<std::string, double>;

class Exposition {
 public:
  void add(std::string_view name, std::string_view help, const Samples& samples) {
    describe(name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (const auto& [labels, value] : samples) sample(name, labels, value);
  }
  void add(std::string_view name, std::string_view help, double value) {
    add(name, help, Samples{{"", value}});
  }

  void describe(std::string_view name, std::string_view type, std::string_view help) {
    text_ += fmt::format("# HELP parley_{0} {1}\n# TYPE parley_{0} {2}\n", name, help, type);
  }
  void sample(std::string_view name, std::string_view labels, double value) {
    text_ += labels.empty() ? fmt::format("parley_{} {}\n", name, value)
                            : fmt::format("parley_{}{{{}}} {}\n", name, labels, value);
  }

  std::string finish() { return std::move(text_); }

 private:
  std::string text_;
};

void add_job_samples(Samples& samples, std::string_view labels, const JobCounts& jobs) {
  for (std::size_t state = 0; state < kJobStates.size(); ++state) {
    samples[fmt::format("{}{}{}", labels, labels.empty() ? "" : ",",
                        label("state", kJobStates[state]))] +=
        static_cast<double>(jobs.by_state[state]);
  }
}

void expose_groups(Exposition& out, const std::vector<GroupFigures>& groups) {
  Samples quota, usage, demand, charged, jobs;
  for (const GroupFigures& group : groups) {
    const std::string labels =
        fmt::format("{},{}", label("group", group.share.name), label("parent", group.share.parent));
    quota[labels] += group.share.quota;
    usage[labels] += group.share.usage;
    demand[labels] += group.share.demand;
    charged[labels] += group.accumulated_seconds;
    add_job_samples(jobs, labels, group.jobs);
  }
  out.add("group_quota", "Slot weight promised to the group.", quota);
  out.add("group_usage", "Slot weight held by the group and its subgroups.", usage);
  out.add("group_demand", "Slot weight that waited when the last cycle began.", demand);
  // A gauge, since a claim whose end is heard of late is refunded.
  out.add("group_charged_seconds", "Weighted seconds charged so far.", charged);
  out.add("group_jobs", "Jobs of the group and its subgroups.", jobs);
}

void expose_users(Exposition& out, const std::vector<UserFigures>& users) {
  Samples usage, demand, priority, jobs;
  for (std::size_t i = 0; i < users.size(); ++i) {
    const UserFigures& user = users[i];
    const bool named = i < kMostUserLabels;
    const std::string labels = fmt::format("{},{}", label("user", named ? user.name : "<others>"),
                                           label("group", named ? user.group : ""));
    usage[labels] += user.usage;
    demand[labels] += user.demand;
    if (named) priority[labels] = user.priority;
    add_job_samples(jobs, labels, user.jobs);
  }
  out.add("users", "Submitters that the pool knows.", static_cast<double>(users.size()));
  out.add("user_usage", "Slot weight held by the submitter.", usage);
  out.add("user_demand", "Slot weight that waited when the last cycle began.", demand);
  out.add("user_priority", "Effective priority; lower is better.", priority);
  out.add("user_jobs", "Jobs of the submitter.", jobs);
}

void expose_machines(Exposition& out, const MachineFigures& machines) {
  Samples states, allocatable, used, free;
  for (std::size_t state = 0; state < kMachineStates.size(); ++state) {
    states[label("state", kMachineStates[state])] =
        static_cast<double>(machines.hosts_by_state[state]);
  }
  for (const PoolResource& resource : machines.resources) {
    const std::string labels = label("resource", to_lower(resource.name));
    allocatable[labels] += resource.stock.allocatable;
    used[labels] += resource.stock.used;
    free[labels] += resource.stock.free;
  }
  out.add("machines", "Machines in the pool.", states);
  out.add("slots", "Slots in the pool, with dynamic ones.", static_cast<double>(machines.slots));
  out.add("resource_allocatable", "What machines have; memory and disk in bytes.", allocatable);
  out.add("resource_used", "What jobs hold; memory and disk in bytes.", used);
  out.add("resource_free", "What is on offer; memory and disk in bytes.", free);
}

void expose_queue(Exposition& out, const Figures& figures) {
  Samples jobs, reasons, size, used;
  add_job_samples(jobs, "", figures.job_counts);
  for (const auto& [reason, count] : figures.waiting_by_reason) {
    reasons[label("reason", reason)] = static_cast<double>(count);
  }
  for (std::size_t i = 0; i < std::min(figures.limits.size(), kMostLimitLabels); ++i) {
    const accountant::LimitUse& limit = figures.limits[i];
    size[label("limit", limit.name)] += limit.size;
    used[label("limit", limit.name)] += limit.used;
  }
  out.add("jobs", "Jobs in the queue.", jobs);
  out.add("waiting_jobs", "Jobs that wait, by the negotiator's reason.", reasons);
  out.add("limit_size", "Size of the concurrency limit.", size);
  out.add("limit_used", "What jobs hold of the concurrency limit.", used);
}

void expose_plans_and_holds(Exposition& out, const Figures& figures) {
  Samples capacity, booked, counts;
  for (const PlanFigures& plan : figures.plans) {
    const std::string labels = label("group", plan.group);
    capacity[labels] = plan.capacity;
    booked[labels] = plan.booked;
    counts[labels + R"(,state="booked")"] = static_cast<double>(plan.reservations);
    counts[labels + R"(,state="displaced")"] = static_cast<double>(plan.displaced);
  }
  double idle_cores = 0;
  for (const auto& entry : figures.holds.entries) idle_cores += entry.hold.idle_cores;
  out.add("plan_capacity_cores", "Cores that the group may book.", capacity);
  out.add("plan_booked_cores", "Cores that are booked for this moment.", booked);
  out.add("reservations", "Reservations whose deadline has not passed.", counts);
  out.add("held_machines", "Machines held for wide jobs.",
          static_cast<double>(figures.holds.entries.size()));
  out.add("hold_idle_cores", "Cores that stand idle on held machines.", idle_cores);
  out.add("hold_idle_core_seconds_total", "What all holds have cost; 3600 make a core-hour.",
          figures.holds.idle_core_seconds);
}

void expose_cycles(Exposition& out, const Figures& figures) {
  const CycleTotals& totals = figures.cycles.totals;
  out.describe("cycle_duration_seconds", "summary", "Time taken by negotiation cycles.");
  out.sample("cycle_duration_seconds_sum", "", totals.seconds);
  out.sample("cycle_duration_seconds_count", "", static_cast<double>(totals.cycles));
  out.add("matches_total", "Matches since the server started.",
          static_cast<double>(totals.matches));
  if (figures.cycles.recent.empty()) return;
  const CycleRecord& last = figures.cycles.recent.back();
  out.add("last_cycle_duration_seconds", "Time taken by the last cycle.", last.seconds);
  out.add("last_cycle_sleeping_jobs", "Idle jobs that the last cycle had no need to search for.",
          static_cast<double>(last.sleeping_jobs));
  out.add("last_cycle_timestamp_seconds", "Unix time at which the last cycle began.",
          static_cast<double>(last.time));
}

}  // namespace

std::string metrics_text(const Figures& figures) {
  Exposition out;
  expose_groups(out, figures.groups);
  expose_users(out, figures.users);
  expose_machines(out, figures.machines);
  expose_queue(out, figures);
  expose_plans_and_holds(out, figures);
  expose_cycles(out, figures);
  return out.finish();
}

}  // namespace parley::server
