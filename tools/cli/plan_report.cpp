#include "tools/cli/plan_report.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "collector/placement_protocol.h"
#include "negotiator/plan_json.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using negotiator::Work;

// One submitter's jobs that wait for one reason, and if rules object, mainly for one objection.
struct Backlog {
  const negotiator::Waiting* first = nullptr;
  std::size_t jobs = 0;
};

std::vector<Backlog> backlogs_of(const negotiator::Plan& plan) {
  std::vector<Backlog> backlogs;
  using Text = std::string_view;
  std::map<std::tuple<Text, negotiator::Reason, Text, Text>, std::size_t> places;
  for (const negotiator::Waiting& shape : plan.waiting) {
    const Text objection = shape.objections.empty() ? Text() : shape.objections.front().text;
    const auto [place, added] = places.try_emplace(
        {shape.submitter, shape.reason, shape.subject, objection}, backlogs.size());
    if (added) backlogs.push_back({&shape});
    backlogs[place->second].jobs += shape.jobs.size();
  }
  return backlogs;
}

template <typename Visit>
void for_each_count(const Work& work, Visit visit) {
  visit("slots", work.slots);
  visit("idle_jobs", work.idle_jobs);
  visit("shapes", work.shapes);
  visit("clauses", work.clauses);
  visit("rank_orders", work.rank_orders);
  visit("searches", work.searches);
  visit("evaluations", work.evaluations);
}

template <typename Row>
std::span<const Row> first_few(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min<std::size_t>(rows.size(), 8));
}

Table hold_table(std::span<const negotiator::Hold> holds) {
  Table table({{"HELD"},
               {"FOR", Cells::jobs},
               {"OF", Cells::submitters},
               {"IDLE CORES", Cells::numbers},
               {"READY", Cells::whole_text}});
  for (const negotiator::Hold& hold : holds) {
    table.add_row({hold.machine, hold.job, hold.submitter, format_weight(hold.idle_cores),
                   hold.ready_at ? format_time(*hold.ready_at) : "unknown"});
  }
  return table;
}

void write_holds(Json& json, std::span<const negotiator::Hold> holds) {
  json.key("holds").begin_array();
  for (const negotiator::Hold& hold : holds) {
    json.begin_object().field("machine", hold.machine).field("job", hold.job);
    json.field("schedd", hold.schedd).field("submitter", hold.submitter).field("since", hold.since);
    json.field("ready_at", hold.ready_at).field("idle_cores", hold.idle_cores).end_object();
  }
  json.end_array();
}

}  // namespace

Table dismissal_table(std::span<const negotiator::Dismissal> dismissals) {
  Table table({{"DISMISSED", Cells::jobs}, {"FROM"}, {"BECAUSE"}});
  for (const negotiator::Dismissal& one : dismissals) table.add_row({one.job, one.slot, one.cause});
  return table;
}

void print_plan(const negotiator::Plan& plan, const negotiator::Snapshot& snapshot) {
  Table waiting({{"WAITING", Cells::submitters},
                 {"JOBS", Cells::numbers},
                 {"FIRST", Cells::jobs},
                 {"REASON"}});
  Table objections({{"JOB", Cells::jobs}, {"RULE"}, {"MACHINES", Cells::numbers}, {"OBJECTION"}});
  const bool several_schedds = std::ranges::any_of(snapshot.jobs, [&](const negotiator::Job& job) {
    return job.id.schedd != snapshot.jobs.front().id.schedd;
  });
  std::size_t waiting_jobs = 0;
  for (const auto& [first, jobs] : backlogs_of(plan)) {
    const negotiator::JobId& job = snapshot.jobs[first->jobs.front()].id;
    const std::string subject = first->subject.empty() ? "" : " (" + first->subject + ")";
    const std::string id = (several_schedds ? std::string(job.schedd) + "#" : "") + job.text();
    waiting.add_row({first->submitter, std::to_string(jobs), id,
                     std::string(to_string(first->reason)) + subject});
    for (const auto& [rule, text, machines] : first->objections) {
      objections.add_row({id, rule, machines > 0 ? std::to_string(machines) : "", text});
    }
    waiting_jobs += jobs;
  }
  const accountant::Cycle& cycle = plan.cycle;
  std::size_t evictions = plan.dismissals.size();
  for (const accountant::Match& match : cycle.matches) evictions += match.evictions.size();

  print(fmt::format("{}, {}, {} waiting.\n", count_of(cycle.matches.size(), "match", "matches"),
                    count_of(evictions, "eviction"), count_of(waiting_jobs, "job")));
  print_tables({match_table(cycle.matches), eviction_table(cycle.matches),
                dismissal_table(plan.dismissals), waiting, objections, hold_table(plan.holds),
                quota_table(cycle.groups), limit_table(cycle.limits)});
}

void print_work(const Work& work, std::span<const Phase> phases) {
  Table times({{"PHASE"}, {"MILLISECONDS", Cells::numbers}});
  for (const Phase& phase : phases) {
    times.add_row({phase.name, fmt::format("{:.1f}", 1000 * phase.seconds)});
  }
  Table counts({{"COUNT"}, {"", Cells::numbers}});
  for_each_count(work, [&](const char* name, std::size_t count) {
    counts.add_row({name, std::to_string(count)});
  });
  Table attributes(
      {{"JOB ATTRIBUTE"}, {"VALUES", Cells::numbers}, {"SHAPES WITHOUT IT", Cells::numbers}});
  for (const Work::Attribute& attribute : first_few(work.attributes)) {
    attributes.add_row({attribute.name, std::to_string(attribute.values),
                        std::to_string(attribute.shapes_without)});
  }
  Table fallbacks({{"EVALUATED PLAINLY"}, {"TIMES", Cells::numbers}, {"BECAUSE IT"}});
  for (const Work::Fallback& fallback : first_few(work.fallbacks)) {
    fallbacks.add_row({fallback.expression, std::to_string(fallback.evaluations), fallback.cause});
  }
  print_tables({times, counts, attributes, fallbacks});
  if (fallbacks.empty()) print("\nNothing fell back to plain evaluation.\n");
}

void write_waiting(Json& json, const negotiator::Plan& plan, const negotiator::Snapshot& snapshot) {
  json.key("waiting").begin_array();
  for (const auto& [first, jobs] : backlogs_of(plan)) {
    const negotiator::JobId& job = snapshot.jobs[first->jobs.front()].id;
    json.begin_object()
        .field("submitter", first->submitter)
        .field("reason", to_string(first->reason))
        .field("subject", or_null(first->subject))
        .field("jobs", jobs)
        .field("job", job.text())
        .field("schedd", job.schedd);
    write_objections(json, first->objections);
    json.end_object();
  }
  json.end_array();
  protocol::write_dismissals(json, plan.dismissals);
  write_holds(json, plan.holds);
}

void write_work(Json& json, const Work& work, std::span<const Phase> phases) {
  json.key("stats").begin_object().key("phases").begin_object();
  for (const Phase& phase : phases) json.field(phase.name, phase.seconds);
  json.end_object();
  for_each_count(work, [&](const char* name, std::size_t count) { json.field(name, count); });

  json.key("attributes").begin_array();
  for (const Work::Attribute& attribute : work.attributes) {
    json.begin_object().field("name", attribute.name).field("values", attribute.values);
    json.field("shapes_without", attribute.shapes_without).end_object();
  }
  json.end_array().key("fallbacks").begin_array();
  for (const Work::Fallback& fallback : work.fallbacks) {
    json.begin_object().field("expression", fallback.expression).field("cause", fallback.cause);
    json.field("evaluations", fallback.evaluations).end_object();
  }
  json.end_array().end_object();
}

}  // namespace parley::cli
