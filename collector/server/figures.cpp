#include "collector/server/figures.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include <boost/range/adaptor/reversed.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace parley::server {
namespace {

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

bool is_busier(const UserFigures& a, const UserFigures& b) {
  return std::tie(b.usage, b.demand, b.jobs.by_state, b.accumulated_seconds, a.name) <
         std::tie(a.usage, a.demand, a.jobs.by_state, a.accumulated_seconds, b.name);
}

void count_jobs(Figures& figures) {
  figures.waiting_by_reason[JobFigures().reason()] = 0;
  for (int reason = 0; reason <= static_cast<int>(negotiator::Reason::reserved); ++reason) {
    figures.waiting_by_reason[to_string(static_cast<negotiator::Reason>(reason))] = 0;
  }
  for (const JobFigures& job : figures.jobs) {
    ++figures.users[job.submitter].jobs.by_state[static_cast<int>(job.state)];
    if (job.state != JobState::waiting) continue;
    ++figures.waiting_by_reason[job.reason()];
  }
  for (const UserFigures& user : figures.users) figures.job_counts.add(user.jobs);
  add_jobs_to_groups(figures.users, figures.groups);
}

}  // namespace

void JobCounts::add(const JobCounts& more) {
  std::ranges::transform(by_state, more.by_state, by_state.begin(), std::plus());
}

std::string_view JobFigures::reason() const {
  return why != nullptr ? to_string(why->reason) : "pending";
}

// The users begin with Figures::submitters, in that order.
void add_accounts(Figures& figures, accountant::Accounts accounts, const config::Policy& policy) {
  std::vector<UserFigures>& users = figures.users;
  boost::unordered_flat_map<std::string_view, std::size_t> places;
  for (const std::string& name : figures.submitters) {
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
  figures.groups = in_tree_order(accounts);
  figures.limits = std::move(accounts.limits);
}

void sum_up(Figures& figures, std::span<const live::SlotView> slots) {
  count_jobs(figures);
  std::ranges::sort(figures.users, is_busier);
  std::ranges::stable_sort(figures.limits, std::greater(), &accountant::LimitUse::used);
  std::ranges::stable_sort(figures.holds.entries, std::greater(),
                           &reservations::HoldAccount::Entry::idle_core_seconds);
  figures.machines = count_machines(slots, figures.time);
}

}  // namespace parley::server
