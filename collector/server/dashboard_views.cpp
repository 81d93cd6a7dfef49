#include "collector/server/dashboard_views.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/json.h"
#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "collector/live/claiming.h"

namespace parley::server {
namespace {

constexpr std::size_t kMostLimitsShown = 20;
constexpr std::size_t kMostHoldsShown = 20;

bool mentions(std::string_view text, std::string_view part) {
  const auto same = [](char a, char b) { return to_lower(a) == to_lower(b); };
  return part.empty() ||
         std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

void check_state(std::string_view state, const std::vector<std::string_view>& known) {
  if (state.empty() || std::ranges::count(known, state) > 0) return;
  throw Error(fmt::format("the parameter \"state\" must be one of: {}", fmt::join(known, ", ")));
}

// {"time", "rows", "total"}, where `total` counts all rows that are wanted.
template <typename Row>
std::string page_of_rows(const Figures& figures, const std::vector<Row>& rows,
                         const Selection& selection, const auto& wanted, const auto& write) {
  Json json;
  json.begin_object().field("time", figures.time).key("rows").begin_array();
  std::int64_t total = 0;
  for (const Row& row : rows) {
    if (!wanted(row)) continue;
    if (total >= selection.offset && total - selection.offset < selection.limit) {
      write(json.begin_object(), row);
      json.end_object();
    }
    ++total;
  }
  return json.end_array().field("total", total).end_object().text();
}

void write_counts(Json& json, std::string_view key, const auto& names, const auto& counts) {
  json.key(key).begin_object();
  for (std::size_t i = 0; i < names.size(); ++i) json.field(names[i], counts[i]);
  json.end_object();
}

void write_stock(Json& json, const PoolResource& resource, const Stock& stock) {
  if (stock.allocatable == 0) return;
  json.begin_object().field("name", resource.name).field("in_bytes", resource.in_bytes);
  json.field("allocatable", stock.allocatable).field("used", stock.used);
  json.field("free", stock.free).end_object();
}

void write_cycle_times(Json& json, const Figures& figures) {
  json.field("cycles", figures.cycles.totals.cycles)
      .field("matches", figures.cycles.totals.matches);
  json.key("recent_cycles").begin_array();
  for (const CycleRecord& cycle : figures.cycles.recent) {
    json.begin_object().field("time", cycle.time).field("seconds", cycle.seconds);
    json.field("matches", cycle.matches).field("idle_jobs", cycle.idle_jobs);
    json.field("slots", cycle.slots).end_object();
  }
  json.end_array();
}

void write_plans_and_holds(Json& json, const Figures& figures) {
  json.key("plans").begin_array();
  for (const PlanFigures& plan : figures.plans) {
    json.begin_object().field("group", plan.group).field("capacity", plan.capacity);
    json.field("booked", plan.booked).field("reservations", plan.reservations);
    json.field("displaced", plan.displaced).end_object();
  }
  const auto& entries = figures.holds.entries;
  json.end_array().field("held_machines", entries.size());
  json.field("idle_core_seconds", figures.holds.idle_core_seconds).key("holds").begin_array();
  for (std::size_t i = 0; i < std::min(entries.size(), kMostHoldsShown); ++i) {
    const auto& [hold, seconds] = entries[i];
    json.begin_object().field("machine", hold.machine).field("job", hold.job);
    json.field("submitter", hold.submitter).field("since", hold.since);
    json.field("ready_at", hold.ready_at).field("idle_cores", hold.idle_cores);
    json.field("idle_core_seconds", seconds).end_object();
  }
  json.end_array();
}

void write_job_details(Json& json, const classad::Ad& job, classad::Evaluator& evaluator) {
  static const classad::Name kCpus("RequestCpus");
  static const classad::Name kMemory("RequestMemory");
  static const classad::Name kGpus("RequestGPUs");
  const auto request = [&](classad::Name name) { return evaluator.attribute(name, job).number(); };
  const std::optional<double> megabytes = request(kMemory);
  json.field("cpus", request(kCpus)).field("gpus", request(kGpus));
  json.field("memory", megabytes ? std::optional(*megabytes * (1 << 20)) : std::nullopt);
  const std::int64_t since = live::integer_in(job, live::names().entered_current_status);
  json.field("since", since > 0 ? std::optional(since) : std::nullopt);
  json.field("slot", live::text_in(job, live::names().remote_host));
  json.field("hold_reason", live::text_in(job, live::names().hold_reason));
}

void write_job_reason(Json& json, const JobFigures& job) {
  json.field("reason", job.reason());
  if (job.why == nullptr) return;
  json.field("subject", job.why->subject);
  if (!job.why->objections.empty()) json.field("objection", job.why->objections.front().text);
}

}  // namespace

std::string summary_view(const Figures& figures) {
  Json json;
  json.begin_object().field("time", figures.time).field("pool", figures.pool);
  json.field("users", figures.users.size()).field("slots", figures.machines.slots);
  write_counts(json, "machines", kMachineStates, figures.machines.hosts_by_state);
  write_counts(json, "jobs", kJobStates, figures.job_counts.by_state);
  json.key("reasons").begin_object();
  for (const auto& [reason, jobs] : figures.waiting_by_reason) json.field(reason, jobs);
  json.end_object().key("resources").begin_array();
  for (const PoolResource& one : figures.machines.resources) write_stock(json, one, one.stock);
  json.end_array().key("limits").begin_array();
  for (std::size_t i = 0; i < std::min(figures.limits.size(), kMostLimitsShown); ++i) {
    const accountant::LimitUse& limit = figures.limits[i];
    json.begin_object().field("name", limit.name).field("size", limit.size);
    json.field("used", limit.used).end_object();
  }
  write_plans_and_holds(json.end_array(), figures);
  write_cycle_times(json, figures);
  return json.end_object().text();
}

std::string groups_view(const Selection& selection, const Figures& figures) {
  const auto wanted = [&](const auto& one) { return mentions(one.share.name, selection.search); };
  const auto write = [](Json& json, const GroupFigures& group) {
    const accountant::GroupShare& share = group.share;
    json.field("name", share.name).field("parent", share.parent).field("depth", group.depth);
    json.field("quota", share.quota).field("usage", share.usage).field("demand", share.demand);
    json.field("accept_surplus", share.accept_surplus);
    json.field("accumulated_seconds", group.accumulated_seconds);
    write_counts(json, "jobs", kJobStates, group.jobs.by_state);
  };
  return page_of_rows(figures, figures.groups, selection, wanted, write);
}

std::string users_view(const Selection& selection, const Figures& figures) {
  const auto wanted = [&](const auto& user) { return mentions(user.name, selection.search); };
  const auto write = [](Json& json, const UserFigures& user) {
    json.field("name", user.name).field("group", user.group).field("priority", user.priority);
    json.field("usage", user.usage).field("demand", user.demand);
    json.field("accumulated_seconds", user.accumulated_seconds);
    write_counts(json, "jobs", kJobStates, user.jobs.by_state);
  };
  return page_of_rows(figures, figures.users, selection, wanted, write);
}

std::string machines_view(const Selection& selection, const Figures& figures) {
  check_state(selection.state, {kMachineStates.begin(), kMachineStates.end()});
  const auto state = [](const Host& host) { return kMachineStates[static_cast<int>(host.state)]; };
  const auto wanted = [&](const Host& host) {
    return (selection.state.empty() || selection.state == state(host)) &&
           mentions(host.name, selection.search);
  };
  const auto write = [&](Json& json, const Host& host) {
    json.field("name", host.name).field("state", state(host)).field("jobs", host.jobs);
    json.key("resources").begin_array();
    for (std::size_t i = 0; i < host.stocks.size(); ++i) {
      write_stock(json, figures.machines.resources[i], host.stocks[i]);
    }
    json.end_array();
  };
  return page_of_rows(figures, figures.machines.hosts, selection, wanted, write);
}

std::string jobs_view(const Selection& selection, const Figures& figures) {
  std::vector<std::string_view> states(kJobStates.begin(), kJobStates.end());
  for (const auto& [reason, jobs] : figures.waiting_by_reason) states.push_back(reason);
  check_state(selection.state, states);

  std::vector<bool> submitter_wanted;
  submitter_wanted.reserve(figures.submitters.size());
  for (const std::string& name : figures.submitters) {
    submitter_wanted.push_back(mentions(name, selection.search));
  }
  const auto is_named = [id = live::parse_job_id(selection.search)](live::JobKey key) {
    return id && key.cluster == id->cluster && (id->proc < 0 || key.proc == id->proc);
  };
  const auto state = [](const JobFigures& job) { return kJobStates[static_cast<int>(job.state)]; };
  const auto wanted = [&](const JobFigures& job) {
    return (submitter_wanted[job.submitter] || is_named(job.key)) &&
           (selection.state.empty() || selection.state == state(job) ||
            (job.state == JobState::waiting && selection.state == job.reason()));
  };
  classad::Evaluator evaluator(figures.time);
  const auto write = [&](Json& json, const JobFigures& job) {
    const JobDetails details = figures.details_of(job);
    json.field("id", details.id).field("submitter", figures.submitters[job.submitter]);
    json.field("state", state(job));
    if (job.state == JobState::waiting) write_job_reason(json, job);
    if (details.ad) write_job_details(json, *details.ad, evaluator);
  };
  return page_of_rows(figures, figures.jobs, selection, wanted, write);
}

}  // namespace parley::server
