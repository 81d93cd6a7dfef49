#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "negotiator/reservations/load.h"

namespace parley::reservations {

inline constexpr std::size_t kMostReservations = 100'000;  // in a pool

// The part of a group's quota that a reservation has just now.
struct Subgroup {
  std::string id;
  Resources quota;

  bool operator==(const Subgroup&) const = default;
};

// A plan as the follower last left it.
struct PlanState {
  std::string group;
  Resources capacity;
  std::optional<std::int64_t> short_since;  // when the capacity was first seen not to suffice
  std::vector<Subgroup> subgroups;          // in the order to set them: shrink before grow

  // The quota of the default subgroup, which serves the jobs that name no reservation.
  Resources remainder() const;
  bool operator==(const PlanState&) const = default;
};

// One transaction. It names no reservation twice. A caller with a ledger stores it, and only then
// applies it.
struct PlanChange {
  std::vector<Reservation> put;  // new or changed
  std::vector<std::string> erased;
  std::vector<PlanState> states;
  std::vector<std::string> dropped_groups;
  std::int64_t last_number = 0;  // if it is above the plans' own

  bool empty() const {
    return put.empty() && erased.empty() && states.empty() && dropped_groups.empty();
  }
};

struct GroupPlan {
  PlanState state;
  std::map<std::int64_t, Reservation> reservations;  // by number
  Load load;
  std::map<std::string, Load> user_loads;

  const Load& load_of(const std::string& user) const;
};

// The plans of all groups: a plain value, which needs no ledger.
class Plans {
 public:
  // By lower-cased name.
  const std::map<std::string, GroupPlan>& groups() const { return groups_; }
  // An empty plan for a group that has none.
  const GroupPlan& of(std::string_view group) const;
  const Reservation* find(std::string_view id) const;
  std::size_t size() const { return places_.size(); }
  std::int64_t last_number() const { return last_number_; }

  void apply(PlanChange change);

 private:
  struct Place {
    std::string group;
    std::int64_t number = 0;
  };

  std::map<std::string, GroupPlan> groups_;
  std::map<std::string, Place, std::less<>> places_;
  std::int64_t last_number_ = 0;
};

}  // namespace parley::reservations
