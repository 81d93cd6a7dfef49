#include "tests/negotiator/oracle/naive.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "tests/negotiator/oracle/offers.h"

namespace parley::negotiator::oracle {
namespace {

class NaiveCycle {
 public:
  explicit NaiveCycle(const Pool& pool)
      : pool_(pool), policy_(pool.policy), read_(pool), unused_(pool) {
    now_.slots = read_slots(pool);
    now_.guests = read_guests(pool, now_.slots);
    for (const Job& job : pool.jobs) askers_.emplace_back(pool, job);
    queue_jobs();
  }

  NaivePlan run() {
    const auto everyone = [](GroupId) { return true; };
    run_pass(Pass::critical, everyone);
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
    return now_.plan;
  }

 private:
  using GangKey = std::tuple<std::string, std::string_view, std::int64_t>;

  // All that a match changes.
  struct Moment {
    std::vector<Slot> slots;
    Guests guests;
    std::map<std::string, std::vector<std::size_t>> queues;
    std::vector<Holding> matched;
    NaivePlan plan;
  };

  void queue_jobs() {
    for (std::size_t job = 0; job < pool_.jobs.size(); ++job) {
      const Ad& ad = pool_.jobs[job].ad;
      if (read_.number("JobStatus", ad) != 1) continue;
      if (!read_.passes(policy_.job_constraint.value, ad)) continue;
      now_.queues[read_.submitter(ad)].push_back(job);
      classes_[read_.submitter(ad)].insert(askers_[job].priority());
      if (const std::int32_t size = askers_[job].wishes.gang_size; size > 1) {
        gang_sizes_[gang_of(job)] = std::max(gang_sizes_[gang_of(job)], size);
      }
      demand_.add({read_.submitter(ad), read_.demand(ad)});
    }
    const auto key = [&](std::size_t place) {
      const Job& job = pool_.jobs[place];
      const auto& order = policy_.placement->profiles[askers_[place].wishes.profile].queue_order;
      return std::tuple(-askers_[place].priority(), -read_.number("JobPrio", job.ad),
                        order ? -read_.number(*order, job.ad) : 0, read_.number("QDate", job.ad),
                        job.id);
    };
    for (auto& [submitter, queue] : now_.queues) {
      std::sort(queue.begin(), queue.end(), [&](auto a, auto b) { return key(a) < key(b); });
    }
  }

  Shares count_usage() const {
    Shares shares = unused_;
    for (const Slot& slot : now_.slots) shares.add(slot.holding);
    for (const Holding& holding : now_.matched) shares.add(holding);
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
    Bidders left;
    for (const auto& [submitter, classes] : classes_) {
      if (takes_part(policy_.group_of(submitter))) left[submitter] = *classes.begin();
    }
    failed_gangs_.clear();
    while (!left.empty()) {
      const std::string next = whose_turn(left, pass);
      if (take_turn(next, left[next], pass)) continue;
      const auto lower = classes_[next].upper_bound(left[next]);
      if (lower == classes_[next].end()) {
        left.erase(next);
      } else {
        left[next] = *lower;
      }
    }
  }

  std::string whose_turn(Bidders left, Pass pass) const {
    if (pass == Pass::autoregroup) {
      for (auto& bidder : left) bidder.second = 0;
    }
    const bool as_equals = pass == Pass::autoregroup || pass == Pass::critical;
    return as_equals ? count_usage().first_as_equals(left) : count_usage().first_by_group(left);
  }

  std::vector<std::size_t> bids_of(const std::string& submitter, Pass pass) const {
    std::vector<std::size_t> jobs = now_.queues.at(submitter);
    std::erase_if(jobs, [&](std::size_t job) {
      return pass == Pass::critical && !askers_[job].priority_class.critical;
    });
    return jobs;
  }

  bool take_turn(const std::string& submitter, std::int32_t lowest_class, Pass pass) {
    for (const std::size_t job : bids_of(submitter, pass)) {
      if (askers_[job].priority() < lowest_class) break;
      if (missing_from_gang(job) > 0 ? start_gang(submitter, job, pass) : start(job, pass))
        return true;
    }
    return false;
  }

  // A gang's size is the largest that any of its idle jobs gave.
  int missing_from_gang(std::size_t member) const {
    const auto size = gang_sizes_.find(gang_of(member));
    if (size == gang_sizes_.end()) return 0;
    return size->second - staying_in_cluster(now_.guests, askers_[member]);
  }

  bool start_gang(const std::string& submitter, std::size_t first, Pass pass) {
    if (failed_gangs_.contains(gang_of(first))) return false;
    const Moment before = now_;
    const auto start_member = [&](std::size_t job) {
      return gang_of(job) == gang_of(first) && start(job, pass);
    };
    while (std::ranges::any_of(bids_of(submitter, pass), start_member)) {
    }
    if (missing_from_gang(first) <= 0) return true;
    now_ = before;
    failed_gangs_.insert(gang_of(first));
    return false;
  }

  GangKey gang_of(std::size_t place) const {
    const Job& job = pool_.jobs[place];
    return {read_.submitter(job.ad), job.id.schedd, job.id.cluster};
  }

  Outlook outlook_of(std::size_t job) const {
    return {pool_, read_, now_.slots, now_.guests, askers_[job]};
  }

  bool start(std::size_t job, Pass pass) {
    const Shares shares = count_usage();
    show_holders(now_.slots, shares, policy_);
    const std::optional<Offer> offer = Search(outlook_of(job), shares, pass).best();
    if (!offer) return false;
    accept(pool_.jobs[job], *offer);
    now_.guests.push_back({askers_[job], offer->slot});
    std::erase(now_.queues.at(offer->holding.submitter), job);
    return true;
  }

  void accept(const Job& job, const Offer& offer) {
    Slot& host = now_.slots[offer.slot];
    const Holding& taker = offer.holding;
    accountant::Match match{job.id.text(),   std::string(job.id.schedd),  host.name,
                            taker.submitter, group_name(taker.submitter), taker.weight};
    for (const auto [place, rule] : offer.victims) {
      Slot& victim = now_.slots[place];
      match.evictions.push_back({.slot = victim.name,
                                 .submitter = victim.holding.submitter,
                                 .group = group_name(victim.holding.submitter),
                                 .rule = rule,
                                 .weight = victim.holding.weight});
      if (host.partitionable) host.ad = read_.plus(host.ad, victim.ad);
      victim.status = Slot::Status::taken;
      victim.holding = {};
      evict_guest(now_.guests, place);
    }
    if (host.partitionable) {
      host.ad = read_.minus(host.ad, offer.piece);
    } else {
      host.status = Slot::Status::taken;
    }
    now_.matched.push_back(taker);
    now_.plan.cycle.matches.push_back(match);
  }

  const std::string& group_name(const std::string& submitter) const {
    return policy_.groups[policy_.group_of(submitter)].name;
  }

  void report() {
    const Shares shares = count_usage();
    for (GroupId id = 0; id < policy_.groups.size(); ++id) {
      now_.plan.cycle.groups.push_back({.name = policy_.groups[id].name,
                                        .quota = shares.quota({id}),
                                        .own_quota = shares.quota({id, true}),
                                        .demand = demand_.usage(Branch{id}),
                                        .usage = shares.usage(Branch{id}),
                                        .own_usage = shares.usage(Branch{id, true})});
    }
    for (const auto& [name, used] : shares.limits_used()) {
      now_.plan.cycle.limits.push_back({name, policy_.limit_size(name), used});
    }
    for (const auto& [submitter, queue] : now_.queues) {
      for (const std::size_t job : queue) {
        const Search search(outlook_of(job), shares, Pass::preemption);
        now_.plan.waiting[job] = search.fits_somewhere();
      }
    }
  }

  const Pool& pool_;
  const config::Policy& policy_;
  Reader read_;
  std::vector<Asker> askers_;  // by job
  Shares unused_;
  Shares demand_ = unused_;  // summed over the tree just as usage is
  std::map<std::string, std::set<std::int32_t, std::greater<>>> classes_;  // as the cycle began
  std::map<GangKey, std::int32_t> gang_sizes_;
  std::set<GangKey> failed_gangs_;  // in this pass
  Moment now_;
};

}  // namespace

NaivePlan negotiate_naively(const Pool& pool) { return NaiveCycle(pool).run(); }

}  // namespace parley::negotiator::oracle
