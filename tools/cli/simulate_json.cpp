#include "tools/cli/simulate.h"

namespace parley::cli {
namespace {

using simulator::Service;
using simulator::Summary;

void write_service(Json& json, const Service& one, const Summary& summary) {
  json.field("jobs", one.jobs).field("started", one.started).field("unfinished", one.unfinished);
  const auto write_work = [&](const std::string& name, double seconds) {
    json.field(name + "_share", summary.share(seconds)).field(name + "_seconds", seconds);
  };
  write_work("promised", one.promise.promised);
  write_work("due", one.promise.due);
  write_work("delivered", one.delivered);
  json.field("evictions", one.evictions).field("lost_seconds", one.lost);
  json.field("overruns", one.overruns);
  const auto write_wait = [&](std::string_view name, auto seconds) {
    json.field(name, one.started > 0 ? std::optional(seconds) : std::nullopt);
  };
  write_wait("wait_mean", one.waits.mean);
  write_wait("wait_median", one.waits.median);
  write_wait("wait_p95", one.waits.p95);
  write_wait("wait_max", one.waits.max);
}

void write_services(Json& json, const Summary& summary) {
  json.key("groups").begin_array();
  for (const Service& group : summary.groups) {
    json.begin_object().field("name", group.name);
    json.field("parent", group.depth > 0 ? std::optional(group.group) : std::nullopt);
    json.field("depth", group.depth).field("quota", group.quota);
    write_service(json, group, summary);
    json.end_object();
  }
  json.end_array().key("submitters").begin_array();
  for (const Service& submitter : summary.submitters) {
    json.begin_object().field("name", submitter.name).field("group", submitter.group);
    write_service(json, submitter, summary);
    json.end_object();
  }
  json.end_array();
}

void write_booking_uses(Json& json, const Summary& summary) {
  json.key("bookings").begin_array();
  for (const simulator::BookingUse& one : summary.bookings) {
    json.begin_object().field("id", one.id).field("group", one.group).field("user", one.user);
    json.field("made", one.made).field("status", one.status);
    json.field("reason", or_null(one.reason));
    if (one.extent) {
      json.field("start", one.extent->start).field("end", one.extent->end);
    } else {
      json.field("start", nullptr).field("end", nullptr);
    }
    json.field("booked_core_seconds", one.booked_core_seconds);
    json.field("used_core_seconds", one.used_core_seconds);
    json.field("jobs", one.jobs).field("started", one.started);
    if (one.lateness) {
      json.field("late_mean", one.lateness->mean).field("late_max", one.lateness->longest);
    } else {
      json.field("late_mean", nullptr).field("late_max", nullptr);
    }
    json.end_object();
  }
  json.end_array();
}

void write_fate(Json& json, const Simulation& simulation, const simulator::Outcome& outcome,
                const simulator::JobFate& fate) {
  if (fate.last_run == simulator::kNoNumber) {
    json.field("start", nullptr).field("end", nullptr).field("machine", nullptr);
    json.field("status", "never-started").field("reason", fate.reason);
    return;
  }
  const simulator::Run& run = outcome.runs[fate.last_run];
  json.field("start", run.start).field("end", run.end);
  json.field("machine", simulation.machines[run.host].name);
  if (run.ending == simulator::Ending::evicted) {
    json.field("status", "evicted").field("reason", fate.reason);
  } else {
    json.field("status", run.ending == simulator::Ending::overran ? "overran" : "completed");
  }
}

void write_replayed_jobs(Json& json, const Simulation& simulation,
                         const simulator::Outcome& outcome) {
  json.key("jobs").begin_array();
  for (std::size_t i = 0; i < outcome.jobs.size(); ++i) {
    const simulator::WorkloadJob& given = simulation.workload.jobs[i];
    const simulator::JobFate& fate = outcome.jobs[i];
    json.begin_object().field("job", given.job.id.text()).field("schedd", given.job.id.schedd);
    if (fate.submitter == simulator::kNoNumber) {
      json.field("submitter", nullptr);
    } else {
      json.field("submitter", outcome.submitters[fate.submitter].name);
    }
    json.field("arrival", given.arrival);
    write_fate(json, simulation, outcome, fate);
    json.field("evictions", fate.evictions).end_object();
  }
  json.end_array();
}

void write_timeline(Json& json, const Summary& summary) {
  json.field("step", summary.timeline.step).key("timeline").begin_array();
  for (const simulator::Timeline::Series& series : summary.timeline.series) {
    json.begin_object().field("group", summary.groups[series.group].name);
    json.field("running", series.running).field("waiting", series.waiting).end_object();
  }
  json.end_array();
}

void write_trial(Json& json, const Simulation& simulation, const Trial& trial,
                 SimulationDetail detail) {
  const Summary& summary = trial.summary;
  json.field("config", trial.config).field("start", summary.start).field("end", summary.end);
  json.field("pool_size", summary.pool_size).field("utilisation", summary.utilisation);
  json.field("utilisation_while_waiting", summary.utilisation_while_waiting);
  json.field("held_core_seconds", summary.held_core_seconds).field("cycles", summary.cycles);
  json.field("delay_mean", summary.delays.mean).field("delay_max", summary.delays.longest);
  json.key("unfinished").begin_object();
  for (const auto& [reason, jobs] : summary.unfinished) json.field(reason, jobs);
  json.end_object();
  write_services(json, summary);
  write_booking_uses(json, summary);
  if (detail == SimulationDetail::timeline) return write_timeline(json, summary);
  write_replayed_jobs(json, simulation, trial.outcome);
}

void write_differences(Json& json, std::string_view name,
                       const std::vector<simulator::Difference>& differences,
                       const std::vector<Trial>& trials) {
  json.key(name).begin_array();
  for (const simulator::Difference& one : differences) {
    json.begin_object().field("name", one.name).field("verdict", to_string(one.verdict));
    write_service(json.key("before").begin_object(), one.before, trials[0].summary);
    write_service(json.end_object().key("after").begin_object(), one.after, trials[1].summary);
    json.end_object().end_object();
  }
  json.end_array();
}

}  // namespace

Json simulation_json(const Simulation& simulation, SimulationDetail detail) {
  const std::vector<Trial>& trials = simulation.trials;
  Json json;
  json.begin_object().field("workload", simulation.workload_file);
  json.field("left_out", simulation.workload.left_out);
  write_trial(json, simulation, trials[0], detail);
  if (trials.size() > 1) {
    write_trial(json.key("compare").begin_object(), simulation, trials[1], detail);
    const simulator::Comparison comparison = compare(trials[0].summary, trials[1].summary);
    json.end_object().key("differences").begin_object();
    write_differences(json, "groups", comparison.groups, trials);
    write_differences(json, "submitters", comparison.submitters, trials);
    json.end_object();
  }
  json.end_object();
  return json;
}

}  // namespace parley::cli
