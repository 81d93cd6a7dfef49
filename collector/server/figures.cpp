#include "collector/server/figures.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include <boost/range/adaptor/reversed.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "collector/live/admission.h"
#include "collector/live/ads.h"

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

std::vector<GroupFigures> in_tree_order(const accountant::Accounts& accounts) {
  std::map<std::string_view, std::vector<std::size_t>> children;
  for (std::size_t i = 0; i < accounts.groups.size(); ++i) {
    children[accounts.groups[i].parent].push_back(i);
  }
  std::vector<GroupFigures> tree;
  const std::function<void(std::string_view, std::size_t)> add = [&](auto parent, auto depth) {
    for (const std::size_t i : std::exchange(children[parent], {})) {
      tree.push_back({accounts.groups[i], depth, accounts.group_standings[i].accumulated_seconds});
      add(accounts.groups[i].name, depth + 1);
    }
  };
  add("", 0);
  return tree;
}

void add_jobs_to_groups(const std::vector<UserFigures>& users, std::vector<GroupFigures>& tree) {
  std::map<std::string_view, JobCounts> counts;
  for (const UserFigures& user : users) counts[user.group].add(user.jobs);
  for (GroupFigures& group : boost::adaptors::reverse(tree)) {
    group.jobs = counts[group.share.name];
    counts[group.share.parent].add(group.jobs);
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

bool is_busier(const UserFigures& a, const UserFigures& b) {
  return std::tie(b.usage, b.demand, b.jobs.by_state, b.accumulated_seconds, a.name) <
         std::tie(a.usage, a.demand, a.jobs.by_state, a.accumulated_seconds, b.name);
}

}  // namespace

void JobCounts::add(const JobCounts& more) {
  std::ranges::transform(by_state, more.by_state, by_state.begin(), std::plus());
}

std::string_view JobFigures::reason() const {
  return why != nullptr ? to_string(why->reason) : "pending";
}

Census::Census(const live::Pool& pool, const Cycles& cycles, std::int64_t now)
    : figures_{.time = now,
               .pool = pool.settings().schedd,
               .reasons = cycles.reasons(),
               .holds = pool.keeper().holds(now),
               .recent_cycles = {cycles.recent().begin(), cycles.recent().end()},
               .cycle_totals = cycles.totals()} {
  copy_jobs(pool.queue());
  copy_accounts(pool.accounts(now), pool.settings().policy);
  for (const auto& [name, plan] : pool.keeper().plans().groups()) {
    figures_.plans.push_back(figures_of_plan(plan, now));
  }
  slots_.reserve(pool.slots().all().size());
  for (const auto& [name, slot] : pool.slots().all()) slots_.push_back(slot);
}

void Census::copy_jobs(const live::Queue& queue) {
  boost::unordered_flat_map<std::string, std::uint32_t> places;
  const auto place_of = [&](const std::string& submitter) {
    const auto [known, added] =
        places.emplace(submitter, static_cast<std::uint32_t>(places.size()));
    if (added) figures_.submitters.push_back(submitter);
    return known->second;
  };
  figures_.jobs.reserve(queue.size());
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
      figures_.jobs.push_back({{id, proc}, submitter, state_of(job)});
    }
  }
}

// The users begin with Figures::submitters, in that order.
void Census::copy_accounts(accountant::Accounts accounts, const config::Policy& policy) {
  std::vector<UserFigures>& users = figures_.users;
  boost::unordered_flat_map<std::string_view, std::size_t> places;
  for (const std::string& name : figures_.submitters) {
    places.emplace(name, users.size());
    users.push_back({name, policy.groups[policy.group_of(name)].name,
                     accountant::effective_priority({}, policy, name)});
  }
  for (const accountant::SubmitterAccount& account : accounts.submitters) {
    const auto place = places.find(account.name);
    UserFigures& user = place != places.end() ? users[place->second] : users.emplace_back();
    user.name = account.name;
    user.group = account.group;
    user.priority = account.standing.real_priority;
    if (account.factor) user.priority *= *account.factor;
    user.usage = account.standing.usage;
    user.demand = account.demand;
    user.accumulated_seconds = account.standing.accumulated_seconds;
  }
  figures_.groups = in_tree_order(accounts);
  figures_.limits = std::move(accounts.limits);
}

void Census::count_jobs() {
  figures_.waiting_by_reason[JobFigures().reason()] = 0;
  for (int reason = 0; reason <= static_cast<int>(negotiator::Reason::reserved); ++reason) {
    figures_.waiting_by_reason[to_string(static_cast<negotiator::Reason>(reason))] = 0;
  }
  for (JobFigures& job : figures_.jobs) {
    ++figures_.users[job.submitter].jobs.by_state[static_cast<int>(job.state)];
    if (job.state != JobState::waiting) continue;
    job.why = figures_.reasons->of(job.key);
    ++figures_.waiting_by_reason[job.reason()];
  }
  for (const UserFigures& user : figures_.users) figures_.job_counts.add(user.jobs);
  add_jobs_to_groups(figures_.users, figures_.groups);
}

Figures Census::sum_up() {
  count_jobs();
  std::ranges::sort(figures_.users, is_busier);
  std::ranges::stable_sort(figures_.limits, std::greater(), &accountant::LimitUse::used);
  std::ranges::stable_sort(figures_.holds.entries, std::greater(),
                           &reservations::HoldAccount::Entry::idle_core_seconds);
  figures_.machines = count_machines(std::exchange(slots_, {}), figures_.time);
  return std::move(figures_);
}

}  // namespace parley::server
