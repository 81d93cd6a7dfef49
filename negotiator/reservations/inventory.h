#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "config/policy.h"
#include "negotiator/reservations/resources.h"
#include "negotiator/snapshot.h"

namespace parley::reservations {

// The machines that some requirements accept, as they are when empty.
struct MachineSet {
  struct Shape {
    Resources whole;
    bool carvable = false;  // If not, it holds one container at a time.

    auto operator<=>(const Shape&) const = default;
  };

  std::vector<bool> members;
  std::map<Shape, std::int64_t> shapes;  // with how many there are of each
  Resources total;

  // How many such containers they hold at once.
  std::int64_t places(const Resources& container) const;
  bool all_carvable() const;
  bool includes(const MachineSet& other) const;
};

// What a pool has to book. It remembers its answers, so use it on one thread at a time.
class Inventory {
 public:
  Inventory() = default;
  // Slots in every state, as in a Snapshot. They must outlive this.
  Inventory(std::span<const negotiator::Machine> slots, const config::Policy& policy,
            std::int64_t now);

  // A reservable group's quota, in all resources; zero for any other. docs/reservations.md has the
  // rule.
  Resources capacity(config::GroupId group) const;

  // Empty requirements accept all. Throws Error if they are no expression.
  const MachineSet& accepted_by(const std::string& requirements) const;

 private:
  struct Entry {
    const classad::Ad* ad = nullptr;
    MachineSet::Shape shape;
  };

  void divide(const config::Policy& policy, double pool_size, double weight);

  std::int64_t now_ = 0;
  std::vector<Entry> machines_;
  std::map<config::GroupId, Resources> capacities_;
  mutable std::map<std::string, MachineSet> sets_;
};

}  // namespace parley::reservations
