#include "negotiator/why/why.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/support/json.h"
#include "negotiator/plan_json.h"
#include "negotiator/why/sentences.h"

namespace parley::negotiator::why {
namespace {

// Machines may each have clauses of their own, and so may jobs.
constexpr std::size_t kMostClausesWritten = 200;

void write_verdict(Json& json, const Verdict& verdict) {
  json.field("reason", verdict.reason).field("text", verdict.text).field("notes", verdict.notes);
}

void write_sifting(Json& json, const Sifting& sifting, bool of_machines) {
  json.field("candidates", sifting.candidates).field("fitting", sifting.passed);
  std::vector<const Test*> tests;
  for (const Test& test : sifting.tests) {
    if (of_machines || test.removes > 0) tests.push_back(&test);
  }
  if (!of_machines) std::ranges::stable_sort(tests, std::greater(), &Test::removes);
  const std::size_t written = std::min(tests.size(), kMostClausesWritten);

  constexpr std::array kOwners = {"job", "machine", "resources"};
  json.key("clauses").begin_array();
  for (const Test* test : std::span(tests).first(written)) {
    json.begin_object().field("of", kOwners.at(static_cast<std::size_t>(test->of)));
    json.field("clause", test->text).field("removes", test->removes).field("alone", test->alone);
    if (of_machines) json.field("removes_now", test->removes_now);
    json.end_object();
  }
  json.end_array().field("more_clauses", tests.size() - written).key("conflict").begin_array();
  if (const auto& pair = sifting.conflict) {
    json.value(sifting.tests[pair->first].text).value(sifting.tests[pair->second].text);
  }
  json.end_array();
}

void write_holds(Json& json, std::span<const Hold> holds) {
  json.key("holds").begin_array();
  for (const Hold& hold : holds) {
    json.begin_object().field("machine", hold.machine).field("job", hold.job);
    json.field("schedd", hold.schedd).field("since", hold.since).field("ready_at", hold.ready_at);
    json.field("idle_cores", hold.idle_cores).end_object();
  }
  json.end_array();
}

void write_backlogs(Json& json, std::span<const Backlog> backlogs) {
  json.key("waiting").begin_array();
  for (const auto& [first, example, jobs] : backlogs) {
    json.begin_object().field("reason", to_string(first->reason));
    json.field("subject", or_null(first->subject)).field("jobs", jobs);
    json.field("job", example.text()).field("schedd", example.schedd);
    write_objections(json, first->objections);
    json.end_object();
  }
  json.end_array();
}

void write_suggestions(Json& json, std::span<const Suggestion> suggestions) {
  constexpr std::array kKinds = {"attribute", "value", "request", "bound", "drop"};
  json.key("suggestions").begin_array();
  for (const Suggestion& one : suggestions) {
    json.begin_object().field("kind", kKinds.at(static_cast<std::size_t>(one.kind)));
    json.field("from", one.from).field("to", or_null(one.to)).field("machines", one.machines);
    json.field("free_machines", one.free_machines).field("text", sentence_for(one)).end_object();
  }
  json.end_array();
}

void write_waiting(Json& json, const JobDiagnosis& job) {
  json.field("subject", or_null(job.waiting->subject));
  if (job.bound) json.field("used", job.bound->used).field("limit", job.bound->size);
  json.field("submitters_ahead", job.line.submitters_ahead)
      .field("jobs_ahead", job.line.jobs_ahead);
  write_objections(json, job.waiting->objections);
  write_holds(json, job.holds);
  write_suggestions(json, job.suggestions);
}

void write(Json& json, const JobDiagnosis& job) {
  json.field("job", job.id.text()).field("schedd", job.id.schedd);
  write_verdict(json, verdict_on(job));
  json.field("machines", job.machines).field("retiring", job.retiring).field("slots", job.slots);
  json.field("submitter", or_null(job.submitter));
  json.field("group", job.group != nullptr ? or_null(job.group->name) : std::nullopt);
  if (job.state == JobDiagnosis::State::matched || job.state == JobDiagnosis::State::running) {
    json.field("machine", or_null(job.detail));
  }
  json.field("free_machines", job.free.machines).field("free_cores", job.free.cores);
  write_sifting(json, job.sifting, true);
  if (job.waiting != nullptr) write_waiting(json, job);
}

void write(Json& json, const GroupDiagnosis& group) {
  json.field("group", group.share->name);
  write_verdict(json, verdict_on(group));
  json.field("quota", group.share->quota).field("usage", group.share->usage);
  write_backlogs(json, group.backlogs);
}

void write(Json& json, const MachineDiagnosis& machine) {
  json.field("machine", machine.name);
  write_verdict(json, verdict_on(machine));
  json.field("cores", machine.cores).field("free_cores", machine.free_cores);
  json.field("taints", machine.taints);
  write_holds(json, machine.hold ? std::span(&*machine.hold, 1) : std::span<const Hold>());
  write_backlogs(json, machine.backlogs);
  write_sifting(json, machine.sifting, false);
}

void write_group_or_machine(Json& json, const Inquiry& inquiry, const Question& question) {
  try {
    write(json, diagnose_group(inquiry, question.group));
  } catch (const Unknown& no_group) {
    try {
      write(json, diagnose_machine(inquiry, question.machine));
    } catch (const Unknown& no_machine) {
      throw Unknown(fmt::format("{}, and {}", no_machine.what(), no_group.what()));
    }
  }
}

}  // namespace

std::string answer(const Inquiry& inquiry, const Question& question) {
  Json json;
  json.begin_object();
  if (question.cluster) {
    write(json, diagnose_job(inquiry, question));
  } else if (question.machine.empty()) {
    write(json, diagnose_group(inquiry, question.group));
  } else if (question.group.empty()) {
    write(json, diagnose_machine(inquiry, question.machine));
  } else {
    write_group_or_machine(json, inquiry, question);
  }
  return json.field("time", inquiry.plan.cycle.time).end_object().text();
}

}  // namespace parley::negotiator::why
