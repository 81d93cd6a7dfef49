#include "tests/negotiator/oracle/naive.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "tests/negotiator/oracle/offers.h"

namespace parley::negotiator::oracle {
namespace {

class NaiveCycle {
 public:
  explicit NaiveCycle(const Pool& pool)
      : pool_(pool), policy_(pool.policy), read_(pool), slots_(read_slots(pool)), unused_(pool) {
    queue_jobs();
  }

  NaivePlan run() {
    const auto everyone = [](GroupId) { return true; };
    if (policy_.group_sort.value) {
      for (const GroupId next : sorted_groups()) {
        run_pass(Pass::promises, [next](GroupId group) { return group == next; });
      }
    } else {
      run_pass(Pass::promises, everyone);
    }
    run_pass(Pass::surplus, everyone);
    run_pass(Pass::autoregroup, [&](GroupId id) { return policy_.groups[id].autoregroup.value; });
    run_pass(Pass::preemption, everyone);
    report();
    return plan_;
  }

 private:
  void queue_jobs() {
    for (std::size_t job = 0; job < pool_.jobs.size(); ++job) {
      const Ad& ad = pool_.jobs[job].ad;
      if (read_.number("JobStatus", ad) != 1) continue;
      if (!read_.passes(policy_.job_constraint.value, ad)) continue;
      queues_[read_.submitter(ad)].push_back(job);
      demand_.add({read_.submitter(ad), read_.demand(ad)});
    }
    const auto key = [&](std::size_t place) {
      const Job& job = pool_.jobs[place];
      return std::tuple(-read_.number("JobPrio", job.ad), read_.number("QDate", job.ad), job.id);
    };
    for (auto& [submitter, queue] : queues_) {
      std::sort(queue.begin(), queue.end(), [&](auto a, auto b) { return key(a) < key(b); });
    }
  }

  Shares count_usage() const {
    Shares shares = unused_;
    for (const Slot& slot : slots_) shares.add(slot.holding);
    for (const Holding& holding : matched_) shares.add(holding);
    return shares;
  }

  std::vector<GroupId> sorted_groups() const {
    const Shares shares = count_usage();
    const auto key = [&](GroupId group) {
      const Branch own{group, true};
      Ad ad;
      const auto show = [&](const char* name, double figure) {
        ad.set(classad::Name(name), classad::Expr(classad::Value::real(figure)));
      };
      set_text(ad, "AccountingGroup", policy_.groups[group].name);
      show("GroupQuota", shares.quota(own));
      show("GroupResourcesInUse", shares.usage(own));
      show("GroupResourcesAllocated",
           std::min(shares.quota(own), shares.usage(own) + demand_.usage(own)));
      const double figure = read_.value(*policy_.group_sort.value, ad).number().value_or(NAN);
      return std::isnan(figure) ? INFINITY : figure;
    };
    std::vector<GroupId> groups(policy_.groups.size());
    std::iota(groups.begin(), groups.end(), 0);
    std::stable_sort(groups.begin(), groups.end(), [&](auto a, auto b) { return key(a) < key(b); });
    return groups;
  }

  void run_pass(Pass pass, const std::function<bool(GroupId)>& takes_part) {
    std::set<std::string> left;
    for (const auto& [submitter, queue] : queues_) {
      if (takes_part(policy_.group_of(submitter))) left.insert(submitter);
    }
    while (!left.empty()) {
      const Shares shares = count_usage();
      show_holders(slots_, shares, policy_);
      const std::string next =
          pass == Pass::autoregroup ? shares.first_as_equals(left) : shares.first_by_group(left);
      if (!take_turn(queues_.at(next), shares, pass)) left.erase(next);
    }
  }

  bool take_turn(std::vector<std::size_t>& queue, const Shares& shares, Pass pass) {
    for (auto job = queue.begin(); job != queue.end(); ++job) {
      const auto offer = Search(pool_, read_, slots_, shares, pass, pool_.jobs[*job].ad).best();
      if (!offer) continue;
      accept(pool_.jobs[*job], *offer);
      queue.erase(job);
      return true;
    }
    return false;
  }

  void accept(const Job& job, const Offer& offer) {
    Slot& host = slots_[offer.slot];
    const Holding& taker = offer.holding;
    accountant::Match match{job.id.text(),   std::string(job.id.schedd),  host.name,
                            taker.submitter, group_name(taker.submitter), taker.weight};
    for (const auto [place, rule] : offer.victims) {
      Slot& victim = slots_[place];
      match.evictions.push_back({.slot = victim.name,
                                 .submitter = victim.holding.submitter,
                                 .group = group_name(victim.holding.submitter),
                                 .rule = rule,
                                 .weight = victim.holding.weight});
      if (host.partitionable) host.ad = read_.plus(host.ad, victim.ad);
      victim.status = Slot::Status::off_offer;
      victim.holding = {};
    }
    if (host.partitionable) {
      host.ad = read_.minus(host.ad, offer.piece);
    } else {
      host.status = Slot::Status::off_offer;
    }
    matched_.push_back(taker);
    plan_.cycle.matches.push_back(match);
  }

  const std::string& group_name(const std::string& submitter) const {
    return policy_.groups[policy_.group_of(submitter)].name;
  }

  void report() {
    const Shares shares = count_usage();
    for (GroupId id = 0; id < policy_.groups.size(); ++id) {
      plan_.cycle.groups.push_back({.name = policy_.groups[id].name,
                                    .quota = shares.quota({id}),
                                    .own_quota = shares.quota({id, true}),
                                    .demand = demand_.usage(Branch{id}),
                                    .usage = shares.usage(Branch{id}),
                                    .own_usage = shares.usage(Branch{id, true})});
    }
    for (const auto& [name, used] : shares.limits_used()) {
      plan_.cycle.limits.push_back({name, policy_.limit_size(name), used});
    }
    for (const auto& [submitter, queue] : queues_) {
      for (const std::size_t job : queue) {
        const Search search(pool_, read_, slots_, shares, Pass::preemption, pool_.jobs[job].ad);
        plan_.waiting[job] = search.fits_somewhere();
      }
    }
  }

  const Pool& pool_;
  const config::Policy& policy_;
  Reader read_;
  std::vector<Slot> slots_;
  Shares unused_;
  Shares demand_ = unused_;  // summed over the tree just as usage is
  std::map<std::string, std::vector<std::size_t>> queues_;
  std::vector<Holding> matched_;
  NaivePlan plan_;
};

}  // namespace

NaivePlan negotiate_naively(const Pool& pool) { return NaiveCycle(pool).run(); }

}  // namespace parley::negotiator::oracle
