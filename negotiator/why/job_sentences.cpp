#include <fmt/format.h>
#include <fmt/ranges.h>

#include "negotiator/why/phrases.h"
#include "negotiator/why/sentences.h"

namespace parley::negotiator::why {
namespace {

std::string after(std::string_view lead, std::string_view detail) {
  return detail.empty() ? "" : fmt::format("{}{}", lead, detail);
}

std::string state_phrase(const JobDiagnosis& job) {
  using enum JobDiagnosis::State;
  switch (job.state) {
    case matched:
      return fmt::format(
          "is matched to {}{}", job.detail,
          after(", and preempts ", fmt::format("{}", fmt::join(job.preempts, ", "))));
    case running:
      return "is running" + after(" on ", job.detail);
    case held:
      return "is held" + after(": ", job.detail);
    case completed:
      return "has completed" + after(" with ", job.detail);
    case removed:
      return "was removed" + after(": ", job.detail);
    case excluded:
      return "is left out of negotiation: " + job.detail;
    default:
      return "is not idle" + after(": it has ", job.detail);
  }
}

std::string room_phrase(const JobDiagnosis& job) {
  if (job.free.machines == 0) {
    return count_of(job.sifting.passed, "machine") + " would fit this job when empty";
  }
  return fmt::format("{} {} this job", quantity_of(job.free.cores, "free core"),
                     job.free.cores == 1 ? "fits" : "fit");
}

std::string line_phrase(const JobDiagnosis& job) {
  const bool grouped = job.group != nullptr && !job.group->parent.empty();
  const std::string where = grouped ? job.group->name : "line";
  const auto [submitters, jobs] = job.line;
  if (submitters == 0 && jobs == 0) return "you are next in " + where;
  if (submitters == 0) {
    return fmt::format("you are next in {}, with {} of your own ahead of this one", where,
                       count_of(jobs, "job"));
  }
  return fmt::format("{} ahead of you in {}{}",
                     count_of(submitters, "submitter is", "submitters are"), where,
                     jobs == 0 ? "" : ", and " + count_of(jobs, "job") + " of your own");
}

// The job's weight is worth naming only when the bound has room for some.
std::string use_of(const Bound& bound, std::optional<double> cost) {
  const std::string use =
      fmt::format("{} of {}", two_decimals(bound.used), two_decimals(bound.size));
  return cost && bound.used < bound.size
             ? use + ", with no room for " + two_decimals(*cost) + " more,"
             : use;
}

std::string obstacle_phrase(const JobDiagnosis& job) {
  const Waiting& waiting = *job.waiting;
  if (!job.bound) return cause_of(waiting);
  const Bound& bound = *job.bound;
  if (waiting.reason == Reason::concurrency_limit) {
    return fmt::format("the concurrency limit {} is at {}{}", waiting.subject, use_of(bound, {}),
                       bound.used < bound.size ? ", which leaves too little" : "");
  }
  if (waiting.reason == Reason::ceiling) {
    return fmt::format("{} is at {} under their ceiling", waiting.submitter,
                       use_of(bound, job.cost));
  }
  if (waiting.reason == Reason::wider_than_quota) {
    return fmt::format(
        "it would weigh {}more than the whole quota of {}, which is {} and takes no surplus",
        job.cost > bound.size ? two_decimals(*job.cost) + ", " : "", waiting.subject,
        two_decimals(bound.size));
  }
  if (bound.size == 0) return waiting.subject + " has no quota and takes no surplus";
  return fmt::format("{} is at {} and takes no surplus", waiting.subject, use_of(bound, job.cost));
}

std::string waiting_sentence(const JobDiagnosis& job) {
  const Sifting& sifting = job.sifting;
  const std::string share = job.group != nullptr ? usage_of(*job.group) + ", and " : "";
  switch (job.waiting->reason) {
    case Reason::fits_nowhere:
      if (job.slots == 0) return "The pool has no machines.";
      return fmt::format("This job fits {}, even when empty{}.",
                         sifting.candidates == 1
                             ? "nowhere on the pool's one machine"
                             : "none of the " + count_of(sifting.candidates, "machine"),
                         culprit_in(sifting, "none has"));
    case Reason::busy:
      return fmt::format("{} of {} would fit this job when empty, but {} busy now; {}{}.",
                         sifting.passed, count_of(sifting.candidates, "machine"),
                         sifting.passed == 1 ? "it is" : "they are", share, line_phrase(job));
    case Reason::fair_share:
      return fmt::format(
          "The room that fits this job went to {}, who stood further below their share; {}{}.",
          job.takers.empty() ? "others" : listed(job.takers), share, line_phrase(job));
    case Reason::wider_than_quota:
    case Reason::placement:
    case Reason::gang:
    case Reason::reserved:
      return fmt::format("{}, but {}.", room_phrase(job), obstacle_phrase(job));
    default:
      return fmt::format("{}, but {}; {}.", room_phrase(job), obstacle_phrase(job),
                         line_phrase(job));
  }
}

std::string hold_sentence(const Hold& hold, std::int64_t now) {
  const std::int64_t minutes = (hold.ready_at.value_or(now) - now + 59) / 60;
  const std::string wait = minutes > 0 ? count_of(minutes, "minute") : "";
  return fmt::format("{} is held for this job, with {} kept idle so far{}.", hold.machine,
                     quantity_of(hold.idle_cores, "core"),
                     after("; it should be ready within ", wait));
}

std::vector<std::string> notes_on(const JobDiagnosis& job) {
  std::vector<std::string> notes;
  notes.reserve(job.holds.size() + job.undefined.size() + 1);
  for (const Hold& hold : job.holds) {
    notes.push_back(hold_sentence(hold, job.now));
  }
  for (const std::string& name : job.undefined) {
    notes.push_back(fmt::format("Neither this job nor any machine defines {}.", name));
  }
  if (job.waiting == nullptr && job.retiring == 0) return notes;
  const std::string left_out = fmt::format(
      ", leaving out {} more that no job is offered while RetirementTimeRemaining is above 0",
      job.retiring);
  notes.push_back(fmt::format("Both Requirements hold now on {} of {}{}.", job.machines.size(),
                              count_of(job.slots, "slot"), job.retiring > 0 ? left_out : ""));
  return notes;
}

}  // namespace

Verdict verdict_on(const JobDiagnosis& job) {
  if (job.waiting != nullptr) {
    return {to_string(job.waiting->reason), waiting_sentence(job), notes_on(job)};
  }
  std::string text = fmt::format("Job {} {}", job.id.text(), state_phrase(job));
  if (!text.ends_with('.')) text += '.';
  return {job.state == JobDiagnosis::State::matched ? "matched" : "not-idle", std::move(text),
          notes_on(job)};
}

std::string sentence_for(const Suggestion& suggestion) {
  const auto& [kind, from, to, machines, free_machines] = suggestion;
  std::string outcome = "it would still fit nowhere";
  if (machines > 0 || free_machines > 0) {
    outcome = fmt::format("it would fit {}, {} with room now", count_of(machines, "machine"),
                          free_machines == 0 ? "none" : std::to_string(free_machines));
  }
  using enum Suggestion::Kind;
  if (kind == drop) return fmt::format("Without `{}` {}.", from, outcome);
  if (kind == attribute || kind == value) {
    return fmt::format("{} may be a misspelling of {}; with that {}.", from, to, outcome);
  }
  return fmt::format("With `{}` in place of `{}` {}.", to, from, outcome);
}

}  // namespace parley::negotiator::why
