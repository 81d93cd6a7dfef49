#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/negotiator/oracle/filters.h"
#include "tests/negotiator/oracle/shares.h"

namespace parley::negotiator::oracle {

enum class Pass { critical, promises, surplus, autoregroup, preemption };

struct Victim {
  std::size_t slot = 0;
  accountant::EvictionRule rule = accountant::EvictionRule::rank;
};
using Victims = std::vector<Victim>;

struct Offer {
  std::size_t slot = 0;
  Victims victims;
  Holding holding;  // what the taker gains
  Amounts piece;    // of a partitionable slot
};

// Brings RemoteUserPrio and its kin up to date in every slot that someone holds.
void show_holders(std::vector<Slot>& slots, const Shares& shares, const config::Policy& policy);

// One job's look at every slot, at one moment.
class Search {
 public:
  Search(Outlook outlook, const Shares& shares, Pass pass);

  std::optional<Offer> best();
  // Whether some machine would take the job if it were empty, bounds aside.
  bool fits_somewhere() const;

 private:
  // By which class evictions are compared; lower is better.
  using Harm = std::array<double, 5>;

  Offer best_by_rank(std::vector<Offer> found) const;
  Offer best_by_placement(std::vector<Offer> found) const;
  std::vector<std::size_t> feasible_hosts() const;
  std::vector<Offer> offers() const;
  std::vector<Offer> offers_of(std::size_t slot) const;
  bool has_possible_victim(const Slot& slot) const;
  std::optional<Offer> offer_of_several(std::size_t slot, bool only_reclaim) const;
  // The offer of `slot` once the victims are gone, if the machine is allowed.
  std::optional<Offer> allowed(std::size_t slot, const Victims& victims) const;
  // The same, if each victim is also preemptible at the true cost.
  std::optional<Offer> justified(std::size_t slot, const Victims& victims) const;
  std::optional<accountant::EvictionRule> rule_for(std::size_t victim, const Victims& earlier,
                                                   double cost) const;
  std::optional<accountant::EvictionRule> rule_given(const Shares& shares, const Ad& job,
                                                     const Slot& victim, double cost) const;
  // Higher is better.
  std::array<double, 8> merit(const Offer& offer, bool with_image) const;

  // These are in class_offers.cpp.
  std::optional<Offer> best_by_class() const;
  std::optional<std::pair<Harm, Offer>> class_offer_of(std::size_t host) const;
  // The most important first.
  Victims lower_classes_on(std::size_t host) const;
  std::set<std::size_t> past_their_budget(const Victims& claims) const;
  config::PriorityClass class_of(std::size_t claim) const;
  double age_of(std::size_t claim) const;
  bool is_in_own_group(std::size_t claim) const;
  // Safe from the job by every rule, and by priority and reclaim.
  bool is_untouchable(std::size_t claim) const;
  bool outclasses_job(std::size_t claim) const;

  Outlook outlook_;
  const config::Policy& policy_;
  const Reader& read_;
  const std::vector<Slot>& slots_;
  const Shares& shares_;
  Pass pass_;
  std::string submitter_;
  Ad job_;
  bool sparing_ = true;
};

}  // namespace parley::negotiator::oracle
