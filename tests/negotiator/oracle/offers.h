#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tests/negotiator/oracle/shares.h"

namespace parley::negotiator::oracle {

enum class Pass { promises, surplus, autoregroup, preemption };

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
  Search(const Pool& pool, const Reader& read, const std::vector<Slot>& slots, const Shares& shares,
         Pass pass, const Ad& job);

  std::optional<Offer> best();
  // Whether some machine would take the job if it were empty, bounds aside.
  bool fits_somewhere() const;

 private:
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
  std::array<double, 7> merit(const Offer& offer) const;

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
