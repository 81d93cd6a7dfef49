#include <fmt/format.h>
#include <fmt/ranges.h>

#include "negotiator/pool/ids.h"
#include "negotiator/why/phrases.h"
#include "negotiator/why/sentences.h"

namespace parley::negotiator::why {
namespace {

// "12 of its 20 jobs wait because ...", for the longest backlog.
std::string backlog_phrase(std::span<const Backlog> backlogs, std::string_view whose) {
  std::size_t jobs = 0;
  for (const Backlog& backlog : backlogs) jobs += backlog.jobs;
  const Backlog& longest = backlogs.front();
  // An objection speaks of one job.
  const bool by_example = longest.jobs > 1 && !longest.first->objections.empty();
  return fmt::format(
      "{}{} {} {} {} {}", longest.jobs < jobs ? fmt::format("{} of ", longest.jobs) : "", whose,
      count_of(jobs, "idle job"), longest.jobs == 1 ? "waits" : "wait",
      by_example ? fmt::format("as job {} does:", longest.example.text()) : "because",
      cause_of(*longest.first));
}

Verdict headline(const GroupDiagnosis& group) {
  const accountant::GroupShare& share = *group.share;
  std::string usage = usage_of(share);
  if (share.parent.empty()) usage.front() = 'T';  // "The pool"
  if (share.quota <= kTolerance && !share.accept_surplus) {
    return {"no-quota",
            share.name + " has no quota and takes no surplus, so it can start nothing."};
  }
  if (share.usage >= share.quota - kTolerance) {
    const std::string rest =
        group.backlogs.empty() ? "no job of it waits" : backlog_phrase(group.backlogs, "its");
    return {"at-quota", fmt::format("{}, so it has all that it is promised; {}.", usage, rest)};
  }
  if (group.backlogs.empty()) return {"no-demand", usage + ", and has no more jobs waiting."};
  return {to_string(group.backlogs.front().first->reason),
          fmt::format("{}: {}.", usage, backlog_phrase(group.backlogs, "its"))};
}

Verdict idle_headline(const MachineDiagnosis& machine) {
  const std::string room =
      fmt::format("{} has {} of {} free", machine.name, two_decimals(machine.free_cores),
                  quantity_of(machine.cores, "core"));
  if (machine.hold) {
    return {"reserved", fmt::format("{}, but is held for job {} of {}.", room, machine.hold->job,
                                    machine.hold->submitter)};
  }
  const Sifting& sifting = machine.sifting;
  if (sifting.candidates == 0) return {"no-demand", room + ", and no job is waiting."};
  if (machine.backlogs.empty()) {
    return {"no-job-fits", fmt::format("{}, but {}{}.", room,
                                       sifting.candidates == 1
                                           ? "the one waiting job does not fit there"
                                           : fmt::format("none of the {} waiting jobs fits there",
                                                         sifting.candidates),
                                       culprit_in(sifting, "it lacks"))};
  }
  return {to_string(machine.backlogs.front().first->reason),
          fmt::format("{}; of those that it would take, {}.", room,
                      backlog_phrase(machine.backlogs, "the"))};
}

Verdict headline(const MachineDiagnosis& machine) {
  using enum MachineDiagnosis::State;
  const std::string& name = machine.name;
  switch (machine.state) {
    case matched: {
      const accountant::Match& first = *machine.matches.at(0);
      const std::size_t more = machine.matches.size() - 1;
      return {"matched", fmt::format("{} goes to job {} of {}{}.", name, first.job, first.submitter,
                                     more > 0 ? fmt::format(" and {} more", more) : "")};
    }
    case claimed:
      return {"not-idle", fmt::format("{} is taken{}{}.", name,
                                      machine.holder.empty() ? "" : " by ", machine.holder)};
    case full:
      return {"not-idle",
              fmt::format("{} has none of its {} free.", name, quantity_of(machine.cores, "core"))};
    case retiring:
      return {"not-offered",
              name + " is offered to no job while its RetirementTimeRemaining is above 0."};
    case excluded:
      return {"not-offered", name + " is left out of the pool by NEGOTIATOR_SLOT_CONSTRAINT."};
    default:
      return idle_headline(machine);
  }
}

}  // namespace

Verdict verdict_on(const GroupDiagnosis& group) {
  Verdict verdict = headline(group);
  std::vector<std::string>& notes = verdict.notes;
  if (!group.share->parent.empty()) {
    notes.push_back(fmt::format("The pool is at {} of {}.", two_decimals(group.pool_usage),
                                two_decimals(group.pool_size)));
  }
  const bool is_short = group.share->usage < group.share->quota && !group.backlogs.empty();
  if (is_short && !group.borrowers.empty()) {
    notes.push_back(fmt::format(
        "Above their own quota: {}.{}", listed(group.borrowers),
        group.reclaims ? "" : " GROUP_RECLAIM = true lets a group take back what it has lent."));
  }
  if (const auto& promised = group.oversubscribed) {
    notes.push_back(fmt::format("Its quota and its siblings' sum to {}, where there is only {}.",
                                two_decimals(promised->used), two_decimals(promised->size)));
  }
  return verdict;
}

Verdict verdict_on(const MachineDiagnosis& machine) {
  Verdict verdict = headline(machine);
  std::vector<std::string>& notes = verdict.notes;
  const bool is_free = machine.state == MachineDiagnosis::State::free;
  if (machine.slots_of_host > 1) {
    notes.push_back(fmt::format("That is one of the host's {} slots{}.", machine.slots_of_host,
                                is_free ? "" : ", none of which is free"));
  }
  if (is_free && !machine.matches.empty()) {
    notes.push_back(
        fmt::format("This cycle gives it {}.", count_of(machine.matches.size(), "job")));
  }
  if (!machine.taints.empty()) {
    notes.push_back(fmt::format("It has the taint{} {}.", machine.taints.size() > 1 ? "s" : "",
                                fmt::join(machine.taints, ", ")));
  }
  if (!is_free && machine.hold) {
    notes.push_back(
        fmt::format("It is held for job {} of {}.", machine.hold->job, machine.hold->submitter));
  }
  return verdict;
}

}  // namespace parley::negotiator::why
