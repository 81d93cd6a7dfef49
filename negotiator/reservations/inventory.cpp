#include "negotiator/reservations/inventory.h"

#include <fmt/core.h>

#include "classad/parse.h"
#include "config/reservations.h"
#include "negotiator/placement/topology.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/share/quotas.h"

namespace parley::reservations {
namespace {

template <typename AmountOf>
Resources read_resources(AmountOf amount_of) {
  const std::array<classad::Name, 4> names = negotiator::usual_resources();
  return Resources::at_most(
      {amount_of(names[0]), amount_of(names[1]), amount_of(names[2]), amount_of(names[3])});
}

Resources whole_machine(const negotiator::Pool& pool, const negotiator::Family& family) {
  return read_resources([&](classad::Name name) {
    const std::size_t index = std::ranges::find(pool.resources, name) - pool.resources.begin();
    if (index == pool.resources.size()) return 0.0;
    double amount = pool.amounts[family.parent][index];
    for (const negotiator::SlotId child : family.children) amount += pool.amounts[child][index];
    return amount;
  });
}

classad::Ad when_empty(classad::Ad ad, const Resources& whole) {
  const std::array<classad::Name, 4> names = negotiator::usual_resources();
  for (const Resource resource : kResources) {
    if (whole[resource] > 0) {
      ad.set(names[resource], negotiator::amount_literal(whole.amount(resource)));
    }
  }
  return ad;
}

// No more than a capped group above it may use, nor than the pool has.
double usable_quota(const config::Policy& policy, std::span<const negotiator::Quota> quotas,
                    config::GroupId group) {
  double quota = std::min(quotas[group].whole, quotas[config::kRootGroup].whole);
  for (; group != config::kRootGroup; group = policy.groups[group].parent) {
    if (!policy.groups[group].accept_surplus.value) quota = std::min(quota, quotas[group].whole);
  }
  return quota;
}

// A booking has no tolerations, and no job starts on a machine whose taints are malformed.
bool repels_bookings(const classad::Ad& machine, classad::Evaluator& evaluator) {
  try {
    return negotiator::blocking_taint(negotiator::read_taints(machine, evaluator), {}) != nullptr;
  } catch (const Error&) {
    return true;
  }
}

Resources bounded_sum(const Resources& a, const Resources& b) {
  return min(a + b, Resources{{1, 1, 1, 1}} * kMostUnitsInPool);
}

classad::Expr parse_requirements(const std::string& text) {
  try {
    return classad::parse_expression(text, classad::Syntax::old_style);
  } catch (const Error& error) {
    throw Error(fmt::format("the requirements are no expression: at column {}, {}",
                            error.diagnostic().where.column, error.diagnostic().message));
  }
}

}  // namespace

std::int64_t MachineSet::places(const Resources& container) const {
  std::int64_t sum = 0;
  for (const auto& [shape, machines] : shapes) {
    const std::int64_t most = shape.carvable ? std::int64_t{1} << 32 : 1;
    sum += machines * std::min(how_many_fit(shape.whole, container), most);
  }
  return sum;
}

bool MachineSet::all_carvable() const {
  return std::ranges::all_of(shapes, [](const auto& entry) { return entry.first.carvable; });
}

bool MachineSet::includes(const MachineSet& other) const {
  return std::ranges::equal(members, other.members, std::greater_equal<bool>());
}

Inventory::Inventory(std::span<const negotiator::Machine> slots, const config::Policy& policy,
                     std::int64_t now)
    : now_(now) {
  Warnings given_by_cycles;
  const negotiator::Pool pool = negotiator::read_pool({slots}, {policy, now, 1, given_by_cycles});
  std::vector<bool> in_family(pool.slots.size());
  double weight = 0;
  for (const negotiator::Family& family : pool.families) {
    machines_.push_back(
        {&pool.slots[family.parent].machine->ad, {whole_machine(pool, family), true}});
    weight += family.whole_weight;
    in_family[family.parent] = true;
    for (const negotiator::SlotId child : family.children) in_family[child] = true;
  }
  negotiator::AdCursor cursor(now);
  const auto advertised = [&](classad::Name name) { return negotiator::amount_of(cursor, name); };
  for (std::size_t slot = 0; slot < pool.slots.size(); ++slot) {
    if (in_family[slot]) continue;
    const classad::Ad& ad = pool.slots[slot].machine->ad;
    cursor.move_to(ad);
    machines_.push_back({&ad, {read_resources(advertised), false}});
    weight += pool.slots[slot].weight;
  }
  divide(policy, pool.size, weight);
}

// A quota limits cores alone, unless the dominant resource is charged. So the rest need only be
// divided among those who can book it.
void Inventory::divide(const config::Policy& policy, double pool_size, double weight) {
  const std::vector<negotiator::Quota> quotas = negotiator::divide_pool(policy, pool_size);
  double reservable = 0;
  for (const auto& [group, rules] : policy.reservations->plans) {
    reservable += usable_quota(policy, quotas, group);
  }
  if (reservable <= 0) return;
  Resources total;  // Tainted machines count here, as they do in the quotas.
  for (const Entry& machine : machines_) total = bounded_sum(total, machine.shape.whole);
  for (const auto& [group, rules] : policy.reservations->plans) {
    const double quota = usable_quota(policy, quotas, group);
    const Resources by_weight = share_of(total, quota / std::max(weight, reservable));
    Resources capacity =
        policy.charge_dominant_resource.value ? by_weight : share_of(total, quota / reservable);
    capacity.units[kCpus] = by_weight[kCpus];
    capacities_[group] = capacity;
  }
}

Resources Inventory::capacity(config::GroupId group) const {
  const auto found = capacities_.find(group);
  return found == capacities_.end() ? Resources() : found->second;
}

const MachineSet& Inventory::accepted_by(const std::string& requirements) const {
  if (const auto known = sets_.find(requirements); known != sets_.end()) return known->second;
  std::optional<classad::Expr> test;
  if (!requirements.empty()) test = parse_requirements(requirements);
  classad::Evaluator evaluator(now_);
  const auto accepts = [&](const Entry& machine) {
    const classad::Ad ad = when_empty(*machine.ad, machine.shape.whole);
    return evaluator.evaluate(*test, classad::Ad(), &ad).is_true();
  };
  const MachineSet* untainted = test ? &accepted_by({}) : nullptr;
  MachineSet set;
  for (std::size_t i = 0; i < machines_.size(); ++i) {
    const Entry& machine = machines_[i];
    set.members.push_back(untainted != nullptr ? untainted->members[i] && accepts(machine)
                                               : !repels_bookings(*machine.ad, evaluator));
    if (!set.members.back()) continue;
    ++set.shapes[machine.shape];
    set.total = bounded_sum(set.total, machine.shape.whole);
  }
  return sets_[requirements] = std::move(set);
}

}  // namespace parley::reservations
