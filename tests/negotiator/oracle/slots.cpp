#include "tests/negotiator/oracle/slots.h"

#include <algorithm>
#include <utility>

namespace parley::negotiator::oracle {
namespace {

using Status = Slot::Status;

// For each slot, the place of the partitionable slot that it is or is a part of.
std::vector<std::optional<std::size_t>> family_heads(const std::vector<Slot>& slots,
                                                     const Reader& read) {
  const auto family = [&](const Slot& slot) {
    return std::pair(read.text("Machine", slot.ad), read.number("SlotID", slot.ad));
  };
  std::map<std::pair<std::string, double>, std::size_t> partitionable;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].partitionable) partitionable[family(slots[i])] = i;
  }
  std::vector<std::optional<std::size_t>> heads;
  for (const Slot& slot : slots) {
    const auto head = partitionable.find(family(slot));
    const bool belongs = slot.partitionable || read.value("DynamicSlot", slot.ad).is_true();
    heads.push_back(belongs && head != partitionable.end() ? std::optional(head->second)
                                                           : std::nullopt);
  }
  return heads;
}

bool is_retiring(const Ad& slot, const Reader& read) {
  if (const auto left = read.value("RetirementTimeRemaining", slot).number()) return *left > 0;
  return read.number("MaxJobRetirementTime", slot) > read.number("TotalJobRunTime", slot);
}

void read_state(Slot& slot, const config::Policy& policy, const Reader& read) {
  const auto either = [&](const char* first, const char* second) {
    const std::string name = read.text(first, slot.ad);
    return name.empty() ? read.text(second, slot.ad) : name;
  };
  const std::string state = read.text("State", slot.ad);
  const std::string promised = either("PreemptingAccountingGroup", "PreemptingUser");
  const std::string holder = either("AccountingGroup", "RemoteUser");
  slot.vacating = !promised.empty() || state == "Preempting";
  if (!promised.empty()) {
    slot.status = Status::off_offer;
    slot.holding = {promised, 0, read.limits("PreemptingConcurrencyLimits", slot.ad)};
  } else if (state == "Claimed" || state == "Matched" || state == "Preempting") {
    const bool preemptible =
        state == "Claimed" && policy.consider_preemption.value && !holder.empty() &&
        !slot.partitionable &&
        (policy.consider_early_preemption.value || !is_retiring(slot.ad, read));
    slot.status = preemptible ? Status::preemptible : Status::off_offer;
    slot.holding = {holder, 0, read.limits("ConcurrencyLimits", slot.ad)};
  }
}

void join_families(std::vector<Slot>& slots, const Reader& read) {
  const auto heads = family_heads(slots, read);
  for (Slot& slot : slots) {
    if (slot.partitionable) slot.whole = slot.ad;
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!heads[i] || *heads[i] == i) continue;
    Slot& head = slots[*heads[i]];
    head.whole = read.plus(*head.whole, slots[i].ad);
    if (head.status != Status::free || slots[i].status == Status::free) continue;
    slots[i].parent = heads[i];
    head.children.push_back(i);
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (heads[i]) slots[i].whole = slots[*heads[i]].whole;
  }
}

}  // namespace

std::vector<Slot> read_slots(const Pool& pool) {
  const Reader read(pool);
  classad::Evaluator evaluator(pool.now);
  std::vector<Slot> slots;
  for (const Machine& machine : pool.machines) {
    if (!read.passes(pool.policy.slot_constraint.value, machine.ad)) continue;
    Slot& slot = slots.emplace_back(Slot{machine.name, machine.ad});
    slot.partitionable = read.value("PartitionableSlot", slot.ad).is_true();
    read_state(slot, pool.policy, read);
    slot.taints = read_taints(slot.ad, evaluator);
    slot.images = read_cached_images(slot.ad, evaluator);
  }
  const auto key = [](std::string_view name) {
    return std::pair(name.substr(name.find('@') + 1), name);
  };
  std::sort(slots.begin(), slots.end(),
            [&](const Slot& a, const Slot& b) { return key(a.name) < key(b.name); });
  join_families(slots, read);
  for (Slot& slot : slots) {
    slot.holding.weight = read.weight(slot.ad, slot.partitionable ? nullptr : slot.machine());
  }
  return slots;
}

double pool_size(const Pool& pool) {
  const Reader read(pool);
  const std::vector<Slot> slots = read_slots(pool);
  const auto heads = family_heads(slots, read);
  double size = 0;
  std::map<std::size_t, Ad> machines;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!read.passes(pool.policy.pool_size_constraint.value, slots[i].ad)) continue;
    if (!heads[i]) {
      size += read.weight(slots[i].ad);
      continue;
    }
    const Ad& head = slots[*heads[i]].ad;
    Ad& machine = machines.emplace(*heads[i], read.minus(head, read.resources(head))).first->second;
    machine = read.plus(machine, slots[i].ad);
  }
  for (const auto& [head, machine] : machines) {
    size +=
        pool.policy.use_slot_weights.value ? read.weight(machine) : read.number("Cpus", machine);
  }
  return size;
}

}  // namespace parley::negotiator::oracle
