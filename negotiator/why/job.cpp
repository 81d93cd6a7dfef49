#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/lookup.h"
#include "negotiator/why/advice.h"
#include "negotiator/why/line.h"
#include "negotiator/why/sieve.h"

namespace parley::negotiator::why {
namespace {

using JobState = JobDiagnosis::State;

std::size_t find_job(const Inquiry& inquiry, const Question& question,
                     std::span<const Waiting* const> reasons) {
  const std::span<const Job> jobs = inquiry.snapshot.jobs;
  std::vector<std::size_t> places;
  std::set<std::string_view> schedds;
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const JobId& id = jobs[place].id;
    if (id.cluster != question.cluster || id.proc != question.proc.value_or(id.proc)) continue;
    schedds.insert(id.schedd);
    if (question.schedd.empty() || id.schedd == question.schedd) places.push_back(place);
  }
  const std::string id = question.proc ? JobId{*question.cluster, *question.proc}.text()
                                       : std::to_string(*question.cluster);
  if (schedds.empty()) throw Unknown(fmt::format("there is no job {}", id));
  if (places.empty()) {
    throw Unknown(fmt::format("the schedd {} has no job {}; write {}{}{}", question.schedd, id,
                              *schedds.begin(), schedds.begin()->empty() ? "" : "#", id));
  }
  if (question.schedd.empty() && schedds.size() > 1) {
    throw Error(fmt::format("{} schedds have a job {}; write {}#{}", schedds.size(), id,
                            fmt::join(schedds, fmt::format("#{} or ", id)), id));
  }
  return std::ranges::min(places, {}, [&](std::size_t place) {
    return std::pair(reasons[place] == nullptr, jobs[place].id.proc);
  });
}

bool take_match(const Plan& plan, JobDiagnosis& diagnosis) {
  const std::string id = diagnosis.id.text();
  const auto match = std::ranges::find_if(plan.cycle.matches, [&](const accountant::Match& each) {
    return each.job == id && each.schedd == diagnosis.id.schedd;
  });
  if (match == plan.cycle.matches.end()) return false;
  diagnosis.state = JobState::matched;
  diagnosis.detail = match->machine;
  for (const auto& eviction : match->evictions) diagnosis.preempts.push_back(eviction.slot);
  return true;
}

// Of a job that the cycle neither matched nor left waiting.
std::pair<JobState, std::string> state_in_ad(const Inquiry& inquiry, const Job& job, Trial& trial) {
  classad::Evaluator& evaluator = trial.scene().evaluator();
  const auto value = [&](const char* name) {
    return evaluator.attribute(classad::Name(name), job.ad);
  };
  const auto text = [&](const char* name) { return std::string(text_of(value(name))); };
  const auto figure = [&](const char* words, const char* name) {
    const std::optional<double> number = value(name).number();
    return number ? fmt::format("{} {}", words, *number) : "";
  };

  const classad::Value given = value("JobStatus");
  const double status = given.is_undefined() ? 1 : given.number().value_or(0);
  if (status == 2) return {JobState::running, text("RemoteHost")};
  if (status == 3) return {JobState::removed, text("RemoveReason")};
  if (status == 4) {
    const std::string code = figure("exit code", "ExitCode");
    return {JobState::completed, code.empty() ? figure("signal", "ExitSignal") : code};
  }
  if (status == 5) return {JobState::held, text("HoldReason")};
  if (status != 1) return {JobState::other, figure("JobStatus", "JobStatus")};

  if (!trial.has_job()) {
    const bool is_template = value("Daemon").is_true() && value("DaemonMachine").is_undefined();
    return {JobState::excluded,
            is_template ? "it is a daemon template, and only the jobs made from it are matched"
                        : "it has no Owner or User"};
  }
  const auto& constraint = inquiry.policy.job_constraint;
  if (constraint.value && !evaluator.evaluate(*constraint.value, job.ad).is_true()) {
    return {JobState::excluded, constraint.knob + " does not hold for it"};
  }
  if (!text("RemoteHost").empty()) return {JobState::matched, text("RemoteHost")};
  throw Error(fmt::format("no cycle has considered job {} since it last changed; ask again",
                          job.id.text()));
}

void sift_machines(Scene& scene, JobDiagnosis& diagnosis) {
  Sieve sieve(scene);
  for (const StateId state : scene.empty_machines()) sieve.count(sieve.test(Trial::kShape, state));
  diagnosis.slots = scene.pool().slots.size();
  for (SlotId slot = 0; slot < diagnosis.slots; ++slot) {
    sieve.count_now(sieve.test(Trial::kShape, slot));
    if (scene.matching().clauses.first_denial(Trial::kShape, slot)) continue;
    if (scene.is_retiring(slot)) {
      ++diagnosis.retiring;
    } else {
      diagnosis.machines.push_back(scene.pool().slots[slot].machine->name);
    }
  }
  std::ranges::sort(diagnosis.machines);
  diagnosis.sifting = sieve.result();
}

void measure_room(Scene& scene, JobDiagnosis& diagnosis) {
  const auto fits = [&](StateId state) {
    const std::optional<Price> price = scene.fit(Trial::kShape, state);
    if (price) diagnosis.cost = std::min(diagnosis.cost.value_or(kInfinity), price->cost);
    return price.has_value();
  };
  for (const StateId state : scene.free_machines()) {
    if (!fits(state)) continue;
    ++diagnosis.free.machines;
    diagnosis.free.cores += scene.cores(state);
  }
  if (!diagnosis.cost) std::ranges::for_each(scene.empty_machines(), fits);
}

std::vector<Holding> takers_of_its_room(const Plan& plan, Scene& scene, std::string_view asker) {
  std::map<std::string_view, double> taken;
  for (const accountant::Match& match : plan.cycle.matches) {
    if (match.submitter == asker || !match.evictions.empty()) continue;
    if (scene.fit(Trial::kShape, slot_named(scene.pool(), match.machine))) {
      taken[match.submitter] += match.weight;
    }
  }
  std::vector<Holding> takers;
  takers.reserve(taken.size());
  for (const auto& [name, weight] : taken) takers.push_back({std::string(name), weight});
  std::ranges::stable_sort(takers, std::greater(), &Holding::weight);
  return takers;
}

std::optional<Bound> bound_in_the_way(const Inquiry& inquiry, const Waiting& waiting) {
  const accountant::Cycle& cycle = inquiry.plan.cycle;
  const auto named = [](const auto& records, const std::string& name) {
    const auto found = std::ranges::find_if(records, [&](auto& each) { return each.name == name; });
    return found != records.end() ? &*found : nullptr;
  };
  if (waiting.reason == Reason::ceiling) {
    const auto standing = inquiry.standings.submitters.find(waiting.submitter);
    const auto* share = named(cycle.submitters, waiting.submitter);
    if (share != nullptr && standing != inquiry.standings.submitters.end()) {
      return Bound{share->usage, standing->second.ceiling.value_or(kInfinity)};
    }
  } else if (waiting.reason == Reason::concurrency_limit) {
    if (const auto* limit = named(cycle.limits, waiting.subject))
      return {{limit->used, limit->size}};
  } else if (waiting.reason == Reason::group_quota || waiting.reason == Reason::wider_than_quota) {
    if (const auto* group = named(cycle.groups, waiting.subject))
      return {{group->usage, group->quota}};
  }
  return std::nullopt;
}

void advise(const Inquiry& inquiry, Trial& trial, JobDiagnosis& diagnosis) {
  const Reason reason = diagnosis.waiting->reason;
  const bool nowhere = reason == Reason::fits_nowhere;
  if (nowhere || reason == Reason::busy || reason == Reason::fair_share) {
    if (auto request = nearest_request(inquiry, trial, !nowhere)) {
      diagnosis.suggestions.push_back(std::move(*request));
    }
  }
  if (nowhere) suggest_clauses(inquiry, trial, diagnosis);
  std::ranges::stable_sort(diagnosis.suggestions, {}, &Suggestion::kind);
}

}  // namespace

JobDiagnosis diagnose_job(const Inquiry& inquiry, const Question& question) {
  const Plan& plan = inquiry.plan;
  const std::vector<const Waiting*> reasons = reasons_by_place(inquiry);
  const std::size_t place = find_job(inquiry, question, reasons);
  const Job& job = inquiry.snapshot.jobs[place];
  JobDiagnosis diagnosis{.id = job.id, .now = plan.cycle.time, .waiting = reasons[place]};

  Trial trial(inquiry, job);
  if (diagnosis.waiting == nullptr && !take_match(plan, diagnosis)) {
    std::tie(diagnosis.state, diagnosis.detail) = state_in_ad(inquiry, job, trial);
  }
  if (!trial.has_job()) return diagnosis;

  Scene& scene = trial.scene();
  const Submitter& owner =
      scene.pool().submitters[scene.matching().shapes[Trial::kShape].submitter];
  diagnosis.submitter = owner.name;
  const auto group = std::ranges::find(plan.cycle.groups, inquiry.policy.groups[owner.group].name,
                                       &accountant::GroupShare::name);
  if (group != plan.cycle.groups.end()) diagnosis.group = &*group;
  sift_machines(scene, diagnosis);
  measure_room(scene, diagnosis);
  if (diagnosis.waiting == nullptr) return diagnosis;

  diagnosis.takers = takers_of_its_room(plan, scene, owner.name);
  diagnosis.bound = bound_in_the_way(inquiry, *diagnosis.waiting);
  diagnosis.line = place_in_line(inquiry, place, reasons);
  std::ranges::copy_if(plan.holds, std::back_inserter(diagnosis.holds), [&](const Hold& hold) {
    return hold.job == job.id.text() && hold.schedd == job.id.schedd;
  });
  advise(inquiry, trial, diagnosis);
  return diagnosis;
}

}  // namespace parley::negotiator::why
