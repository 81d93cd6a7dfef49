#include "collector/htcondor/seat/sighting.h"

#include <deque>

#include <fmt/core.h>

#include "collector/htcondor/seat/names.h"
#include "collector/live/claiming.h"

namespace parley::seat {
namespace {

using server::JobState;

// Empty for a slot that nobody holds.
std::string_view holder_of(const classad::Ad& slot) {
  const std::string_view state = live::text_in(slot, live::names().state);
  if (state != "Claimed" && state != "Preempting" && state != "Matched") return "";
  const std::string_view account = live::text_in(slot, live::names().accounting_group);
  return account.empty() ? live::text_in(slot, live::names().remote_user) : account;
}

// What the figures of jobs refer to, besides the sighting. JobFigures::place is in Survey::machines
// for a running job, and in `requested` for any other.
struct JobListing {
  struct Requested {
    const htcondor::Request* request = nullptr;
    std::size_t after_first = 0;
  };

  std::vector<Requested> requested;
  std::deque<negotiator::Waiting> impossible;  // No cycle gives these jobs a reason.
};

class JobLister {
 public:
  JobLister(const Sighting& sighting, JobListing& listing, server::Figures& figures)
      : sighting_(sighting), listing_(listing), figures_(figures) {}

  void add_running() {
    const std::vector<negotiator::Machine>& machines = sighting_.survey.machines;
    for (std::size_t place = 0; place < machines.size(); ++place) {
      const std::string_view holder = holder_of(machines[place].ad);
      const std::optional<negotiator::JobId> id = job_on(machines[place].ad);
      if (holder.empty() || !id) continue;
      figures_.jobs.push_back(
          {{id->cluster, id->proc}, place_of(holder), JobState::running, nullptr, place});
    }
  }

  void add_requested() {
    std::vector<const negotiator::Waiting*> reasons(sighting_.survey.jobs.size());
    for (const negotiator::Waiting& waiting : sighting_.plan.waiting) {
      for (const std::size_t place : waiting.jobs) reasons[place] = &waiting;
    }
    for (std::size_t place = 0; place < reasons.size(); ++place) {
      const htcondor::Request& request = sighting_.survey.request_of(place);
      add({&request, place - request.first_job}, reasons[place]);
    }
  }

  void add_impossible() {
    constexpr std::size_t kMostListed = 1'000'000;
    const std::size_t end = figures_.jobs.size() + kMostListed;
    for (const htcondor::Request& request : sighting_.survey.requests) {
      if (request.impossible.empty()) continue;
      listing_.impossible.push_back(
          {.reason = negotiator::Reason::placement, .objections = {{.text = request.impossible}}});
      for (std::size_t n = 0; n < request.count && figures_.jobs.size() < end; ++n) {
        add({&request, n}, &listing_.impossible.back());
      }
    }
  }

  // By place in Figures::submitters.
  std::map<std::uint32_t, std::int64_t> count_held() {
    std::map<std::uint32_t, std::int64_t> held;
    for (const classad::Ad& ad : sighting_.survey.submitters) {
      constexpr double kMost = 1e9;
      const double jobs = live::number_in(ad, classad::Name("HeldJobs"));
      if (!(jobs > 0 && jobs < kMost)) continue;
      held[place_of(live::text_in(ad, names().name))] += static_cast<std::int64_t>(jobs);
    }
    return held;
  }

 private:
  // Without a reason, it was matched.
  void add(const JobListing::Requested& job, const negotiator::Waiting* reason) {
    const htcondor::Request& request = *job.request;
    figures_.jobs.push_back({{request.cluster, request.proc},
                             place_of(request.submitter),
                             reason != nullptr ? JobState::waiting : JobState::starting,
                             reason,
                             listing_.requested.size()});
    listing_.requested.push_back(job);
  }

  std::uint32_t place_of(std::string_view submitter) {
    const auto [known, added] = places_.try_emplace(submitter, places_.size());
    if (added) figures_.submitters.emplace_back(submitter);
    return known->second;
  }

  const Sighting& sighting_;
  JobListing& listing_;
  server::Figures& figures_;
  std::map<std::string_view, std::uint32_t> places_;
};

server::JobDetails details_of_running(const negotiator::Machine& slot) {
  const live::Names& known = live::names();
  const negotiator::JobId id = job_on(slot.ad).value();
  classad::Ad ad({{known.remote_host, live::text(slot.name)}});
  for (const auto& [asked, given] : {std::pair{known.request_cpus, known.cpus},
                                     {known.request_memory, known.memory},
                                     {known.request_gpus, known.gpus},
                                     {known.entered_current_status, known.job_start}}) {
    if (const classad::Expr* expr = slot.ad.find(given)) ad.set(asked, *expr);
  }
  return {fmt::format("{}#{}", id.schedd, id.text()), std::move(ad)};
}

// A schedd names only the first job of a run, so "12.0 +3" is the third after that.
server::JobDetails details_of_requested(const JobListing::Requested& job) {
  const htcondor::Request& request = *job.request;
  std::string id = fmt::format("{}#{}.{}", request.schedd, request.cluster, request.proc);
  if (job.after_first > 0) id += fmt::format(" +{}", job.after_first);
  return {std::move(id), request.ad};
}

}  // namespace

std::optional<negotiator::JobId> job_on(const classad::Ad& slot) {
  const auto key = live::parse_job_id(live::text_in(slot, live::names().job_id));
  if (!key || key->proc < 0) return {};
  const std::string_view global = live::text_in(slot, live::names().global_job_id);
  return negotiator::JobId{key->cluster, key->proc, global.substr(0, global.find('#'))};
}

std::vector<Holding> holdings_of(const Sighting& sighting) {
  static const classad::Name kEntered("EnteredCurrentState");
  std::vector<Holding> holdings;
  for (const negotiator::Machine& slot : sighting.survey.machines) {
    const std::string_view holder = holder_of(slot.ad);
    if (holder.empty()) continue;
    holdings.push_back({std::string(holder), slot.name, time_in(slot.ad, kEntered)});
  }
  for (const accountant::Match& match : sighting.plan.cycle.matches) {
    holdings.push_back({match.submitter, match.machine, sighting.plan.cycle.time});
  }
  return holdings;
}

void take_census(const SharedSighting& sighting, accountant::Accounts accounts,
                 server::Figures& figures) {
  const auto listing = std::make_shared<JobListing>();
  JobLister lister(*sighting, *listing, figures);
  lister.add_running();
  lister.add_requested();
  lister.add_impossible();
  const std::map<std::uint32_t, std::int64_t> held = lister.count_held();
  std::ranges::stable_sort(figures.jobs, {}, &server::JobFigures::key);
  figures.details_of = [sighting, listing](const server::JobFigures& job) {
    return job.state == JobState::running ? details_of_running(sighting->survey.machines[job.place])
                                          : details_of_requested(listing->requested[job.place]);
  };

  add_accounts(figures, std::move(accounts), *sighting->policy);
  for (const auto& [place, jobs] : held) {
    figures.users[place].jobs.by_state[static_cast<int>(JobState::held)] = jobs;
  }
  std::vector<live::SlotView> slots;
  slots.reserve(sighting->survey.machines.size());
  for (const negotiator::Machine& slot : sighting->survey.machines) {
    slots.push_back({live::SharedAd(sighting, &slot.ad)});
  }
  sum_up(figures, slots);
}

}  // namespace parley::seat
