#include "tools/simulator/replay.h"

#include <algorithm>
#include <set>

#include "collector/live/ads.h"
#include "collector/live/usage.h"
#include "tools/simulator/bookings.h"
#include "tools/simulator/cadence.h"
#include "tools/simulator/jobs.h"

namespace parley::simulator {
namespace {

// When nothing runs and nothing is to come, jobs may still wait for a START that reads the time.
constexpr std::int64_t kPatienceSeconds = 7 * 24 * 3600;
constexpr std::size_t kMostReplayWarnings = 1000;

using Moment = std::optional<std::int64_t>;

Moment earliest(std::initializer_list<Moment> moments) {
  Moment first;
  for (const Moment& moment : moments) {
    if (moment && (!first || *moment < *first)) first = moment;
  }
  return first;
}

// Searching the claimed slots is most of a cycle's cost, and in vain if no rule can evict: every
// machine ranks all jobs alike, all jobs are of one class, and priority counts for nothing. A
// booked job evicts only by those rules too, and a taint needs no search.
config::Policy without_vain_preemption(config::Policy policy, const Workload& workload,
                                       std::span<const negotiator::Machine> machines) {
  const auto has_taste = [](const negotiator::Machine& machine) {
    const classad::Expr* rank = machine.ad.find(live::names().rank);
    return rank != nullptr && rank->literal() == nullptr;
  };
  const auto has_class = [name = classad::Name("PriorityClass")](const WorkloadJob& one) {
    return one.job.ad.find(name) != nullptr;
  };
  const classad::Value* allowed = policy.preemption_requirements.value.literal();
  if (allowed != nullptr && !allowed->is_true() && !policy.group_reclaim.value &&
      std::ranges::none_of(machines, has_taste) && std::ranges::none_of(workload.jobs, has_class)) {
    policy.consider_preemption.value = false;
  }
  return policy;
}

// Moves the clock from one event to the next, and runs the cycles.
class Replay {
 public:
  Replay(const Workload& workload, std::span<const negotiator::Machine> machines,
         const Scenario& scenario, const ReplayOptions& options, Warnings& warnings)
      : policy_(scenario.policy),
        options_(options),
        warnings_(warnings),
        now_(workload.jobs.empty() ? 0 : workload.jobs.front().arrival),
        outcome_{now_, now_},
        index_(without_vain_preemption(policy_, workload, machines)),
        jobs_(workload, machines, index_, outcome_,
              [this](const live::Claim& claim, std::int64_t time) {
                released_.push_back({claim.submitter, claim.weight, time});
              }),
        cadence_(options.interval, scenario.negotiator_interval, now_),
        usage_(scenario.standings, {}),
        bookings_(workload.orders, machines, policy_, now_) {}

  Outcome run() && {
    while (const Moment next = next_moment()) {
      outcome_.held_core_seconds += held_cores_ * static_cast<double>(*next - now_);
      now_ = *next;
      take_events();
      if (cycle_due() == now_) run_cycle();
    }
    explain_leftovers();
    outcome_.delays = cadence_.delays();
    outcome_.bookings = std::move(bookings_).finish();
    return std::move(outcome_);
  }

 private:
  struct Release {
    std::string submitter;
    double weight = 0;
    std::int64_t time = 0;
  };

  Moment cycle_due() const {
    if (const Moment due = cadence_.cycle_due()) return std::max(*due, now_);
    return jobs_.waiting() > 0 ? Moment(std::max(cadence_.timer_due(), now_)) : std::nullopt;
  }

  Moment next_moment() {
    const Moment event = earliest({jobs_.next_arrival(), jobs_.next_end()});
    const bool any_waits = jobs_.waiting() > 0;
    const std::int64_t give_up_at = std::max(outcome_.end, bookings_.horizon()) + kPatienceSeconds;
    if (!event && !cadence_.cycle_due() && (!any_waits || now_ > give_up_at)) return {};
    return earliest(
        {event, cycle_due(), look_again_at_, any_waits ? bookings_.next_change() : Moment()});
  }

  void take_events() {
    while (jobs_.next_end() == now_) {
      jobs_.end();
      cadence_.note(Cadence::Change::departure, now_);
    }
    while (jobs_.next_arrival() == now_) {
      jobs_.arrive();
      cadence_.note(Cadence::Change::arrival, now_);
    }
    // The plans matter only to jobs that wait.
    if (jobs_.waiting() > 0 && bookings_.advance(now_))
      cadence_.note(Cadence::Change::booking, now_);
    if (look_again_at_ == now_) {
      look_again_at_.reset();
      note_unseen_change();
    }
    if (jobs_.waiting() == 0 && !unseen_change_ && holds_.empty()) cadence_.cycle_skipped();
  }

  // One that may call for a dismissal even if no job waits.
  void note_unseen_change() {
    unseen_change_ = true;
    cadence_.note(Cadence::Change::other, now_);
  }

  // All that is promised ahead of a cycle.
  negotiator::Commitments commitments() {
    bookings_.advance(now_);
    return {holds_, bookings_.current()};
  }

  negotiator::Plan negotiate(const negotiator::Options& how) {
    usage_.advance(policy_, now_);
    for (const auto& [submitter, weight, time] : released_) {
      usage_.refund(policy_, submitter, weight, time);
      usage_.add(policy_, submitter, -weight);
    }
    released_.clear();
    usage_.begin_cycle();

    jobs_.publish();
    index_.set_commitments(commitments());
    negotiator::Plan plan = index_.negotiate(usage_.standings(), now_, how);
    usage_.settle(policy_, plan.cycle);
    for (Diagnostic& warning : plan.warnings) {
      if (warned_.size() == kMostReplayWarnings) break;
      if (warned_.insert(warning.message).second) warnings_.push_back(std::move(warning));
    }
    return plan;
  }

  void run_cycle() {
    negotiator::Plan plan = negotiate({.explain = false, .list_grants = true});
    ++outcome_.cycles;
    cadence_.cycle_ran(plan.work, now_);
    unseen_change_ = false;

    for (std::size_t i = 0; i < plan.cycle.matches.size(); ++i) {
      const accountant::Match& match = plan.cycle.matches[i];
      identify(jobs_.carry_out(match, plan.grants[i], now_), match.submitter);
    }
    for (const negotiator::Dismissal& dismissal : plan.dismissals) jobs_.carry_out(dismissal, now_);
    if (!plan.cycle.matches.empty()) note_unseen_change();

    holds_ = std::move(plan.holds);
    held_cores_ = 0;
    for (const negotiator::Hold& hold : holds_) held_cores_ += hold.idle_cores;
    look_again_at_ = plan.look_again_at > now_ ? plan.look_again_at : std::nullopt;
    if (options_.progress) options_.progress(jobs_.done());
  }

  // The negotiator says whose the jobs are that still wait, and why they do.
  void explain_leftovers() {
    negotiator::Plan plan = negotiate({});
    for (const negotiator::Waiting& waiting : plan.waiting) {
      for (const std::size_t place : waiting.jobs) {
        const JobNumber job = jobs_.number_of(index_.job(place).id);
        identify(job, waiting.submitter);
        outcome_.jobs[job].reason = to_string(waiting.reason);
      }
    }
    for (JobFate& job : outcome_.jobs) {
      const bool finished =
          job.last_run != kNoNumber && outcome_.runs[job.last_run].ending != Ending::evicted;
      if (!finished && job.reason.empty()) job.reason = "ignored";
    }
    outcome_.groups = std::move(plan.cycle.groups);
  }

  void identify(JobNumber job, const std::string& submitter) {
    const auto [known, added] = submitters_.try_emplace(
        submitter, static_cast<SubmitterNumber>(outcome_.submitters.size()));
    if (added) {
      const double factor = usage_.terms(submitter).factor.value_or(policy_.factor_for(submitter));
      outcome_.submitters.push_back({submitter, policy_.group_of(submitter), factor});
    }
    outcome_.jobs[job].submitter = known->second;
  }

  const config::Policy& policy_;
  const ReplayOptions& options_;
  Warnings& warnings_;
  std::int64_t now_;
  Outcome outcome_;
  negotiator::Index index_;
  Jobs jobs_;
  Cadence cadence_;
  live::Usage usage_;
  Bookings bookings_;

  std::vector<Release> released_;  // since the last cycle
  bool unseen_change_ = false;
  std::vector<negotiator::Hold> holds_;
  double held_cores_ = 0;
  Moment look_again_at_;
  boost::unordered_flat_map<std::string, SubmitterNumber> submitters_;
  std::set<std::string> warned_;
};

}  // namespace

Outcome replay(const Workload& workload, std::span<const negotiator::Machine> machines,
               const Scenario& scenario, const ReplayOptions& options, Warnings& warnings) {
  return Replay(workload, machines, scenario, options, warnings).run();
}

}  // namespace parley::simulator
