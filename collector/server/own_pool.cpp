#include "collector/server/own_pool.h"

#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/admission.h"
#include "collector/live/ads.h"
#include "collector/live/inquiry.h"

namespace parley::server {
namespace {

JobState state_of(const live::Job& job) {
  switch (job.status) {
    case live::JobStatus::idle:
      return job.wants_slot() ? JobState::waiting : JobState::starting;
    case live::JobStatus::running:
      return JobState::running;
    case live::JobStatus::held:
      return JobState::held;
    default:
      return JobState::leaving;
  }
}

PlanFigures figures_of_plan(const reservations::GroupPlan& plan, std::int64_t now) {
  using reservations::kCpus;
  PlanFigures figures{plan.state.group, plan.state.capacity.amount(kCpus),
                      plan.load.over({now, now + 1}).at(now).amount(kCpus)};
  for (const auto& [number, reservation] : plan.reservations) {
    if (reservation.ended(now)) continue;
    ++(reservation.displaced() ? figures.displaced : figures.reservations);
  }
  return figures;
}

void copy_jobs(const live::Queue& queue, Figures& figures) {
  boost::unordered_flat_map<std::string, std::uint32_t> places;
  const auto place_of = [&](const std::string& submitter) {
    const auto [known, added] =
        places.emplace(submitter, static_cast<std::uint32_t>(places.size()));
    if (added) figures.submitters.push_back(submitter);
    return known->second;
  };
  figures.jobs.reserve(queue.size());
  for (const auto& [id, cluster] : queue.clusters()) {
    // A cluster has one owner, and seldom more than one group.
    std::string_view last_account;
    std::uint32_t submitter = 0;
    for (const auto& [proc, job] : cluster.jobs) {
      const std::string_view account = live::text_in(job.ad, live::names().accounting_group);
      const bool is_first = proc == cluster.jobs.begin()->first;
      if (std::exchange(last_account, account) != account || is_first) {
        submitter = place_of(live::submitter_of(job.ad));
      }
      figures.jobs.push_back({{id, proc}, submitter, state_of(job)});
    }
  }
}

void recall_finished_job(live::Inquiry& inquiry, const std::string& ledger) {
  accountant::LedgerReader(ledger, accountant::LedgerReader::Check::none)
      .for_each_finished({}, [&](const accountant::FinishedJob& job) {
        if (inquiry.is_about(job)) inquiry.add(job);
        return inquiry.lacks_job();
      });
}

}  // namespace

std::function<Figures()> OwnPool::census(std::int64_t now) const {
  Figures figures{.time = now,
                  .pool = settings().schedd,
                  .holds = pool_.keeper().holds(now),
                  .cycles = cycles_.log()};
  copy_jobs(pool_.queue(), figures);
  add_accounts(figures, accounts(now), settings().policy);
  for (const auto& [name, plan] : pool_.keeper().plans().groups()) {
    figures.plans.push_back(figures_of_plan(plan, now));
  }
  figures.details_of = [this, kept = cycles_.reasons()](const JobFigures& job) {
    const live::Job* queued = pool_.queue().find(job.key);
    return JobDetails{job.key.text(),
                      queued != nullptr ? std::optional(pool_.shown(*queued)) : std::nullopt};
  };
  std::vector<live::SlotView> slots;
  slots.reserve(pool_.slots().all().size());
  for (const auto& [name, slot] : pool_.slots().all()) slots.push_back(slot);

  return [figures = std::move(figures), slots = std::move(slots),
          reasons = cycles_.reasons()]() mutable {
    for (JobFigures& job : figures.jobs) {
      if (job.state == JobState::waiting) job.why = reasons->of(job.key);
    }
    sum_up(figures, slots);
    return std::move(figures);
  };
}

std::function<std::string()> OwnPool::inquire(negotiator::why::Question question) const {
  if (!question.schedd.empty() && !equal_ignoring_case(question.schedd, settings().schedd)) {
    throw live::Refusal(
        live::Ground::not_found,
        fmt::format("this pool's schedd is {}, not {}; name its pool with --dir or --server",
                    settings().schedd, question.schedd));
  }
  question.schedd.clear();
  const auto inquiry =
      std::make_shared<live::Inquiry>(pool_, cycles_.reasons(), std::move(question));
  return [inquiry, ledger = ledger_] {
    if (inquiry->lacks_job()) recall_finished_job(*inquiry, ledger);
    return std::move(*inquiry).answer();
  };
}

}  // namespace parley::server
