#include "collector/htcondor/slot_table.h"

#include <algorithm>

#include <fmt/core.h>

#include "collector/htcondor/ads.h"
#include "negotiator/pool/resources.h"

namespace parley::htcondor {
namespace {

void give_to(classad::Ad& slot, const std::string& submitter, const Piece& piece) {
  slot.set(names().state, text_literal("Matched"));
  slot.set(names().accounting_group, text_literal(submitter));
  slot.set(names().concurrency_limits, text_literal(piece.concurrency_limits));
}

void add_amount(classad::Ad& slot, classad::Name resource, double amount) {
  if (amount == 0) return;
  slot.set(resource, negotiator::amount_literal(std::max(0.0, number_in(slot, resource) + amount)));
}

}  // namespace

SlotTable::SlotTable(std::vector<negotiator::Machine> machines) : machines_(std::move(machines)) {
  by_name_.reserve(machines_.size());
  for (negotiator::Machine& machine : machines_) {
    by_name_.emplace(machine.name, &machine);
    if (is_dynamic(machine.ad)) children_[parent_name(machine.name)].push_back(&machine);
  }
}

negotiator::Machine* SlotTable::find(const std::string& name) {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

std::span<negotiator::Machine* const> SlotTable::children(const std::string& name) const {
  const auto found = children_.find(name);
  if (found == children_.end()) return {};
  return found->second;
}

std::size_t SlotTable::unseen_children(const negotiator::Machine& parent) const {
  const std::int64_t stated = integer_in(parent.ad, names().num_dynamic_slots).value_or(0);
  const std::int64_t seen = std::ssize(children(parent.name));
  return stated > seen ? stated - seen : 0;
}

void SlotTable::write_in(const Claim& claim) {
  negotiator::Machine* slot = find(claim.slot);
  if (slot == nullptr || claim.pieces.empty()) return;
  if (!is_partitionable(slot->ad)) return give_to(slot->ad, claim.submitter, claim.pieces.front());

  for (const std::string& victim : claim.victims) evict(*slot, victim, claim.pieces.front());
  for (std::size_t i = 0; i < claim.pieces.size(); ++i) {
    add_piece(*slot, claim.submitter, claim.pieces[i]);
    if (i < claim.carved) continue;
    for (const auto& [resource, amount] : claim.pieces[i].amounts) {
      add_amount(slot->ad, resource, -amount.literal()->number().value_or(0));
    }
  }
}

void SlotTable::evict(negotiator::Machine& parent, const std::string& victim, const Piece& sample) {
  const negotiator::Machine* child = find(victim);
  if (child == nullptr) return;
  for (const classad::Attribute& resource : sample.amounts) {
    add_amount(parent.ad, resource.name, number_in(child->ad, resource.name));
  }
  by_name_.erase(victim);
}

// It inherits the parent's attributes, so that constraints on slots treat both alike.
void SlotTable::add_piece(const negotiator::Machine& parent, const std::string& submitter,
                          const Piece& piece) {
  negotiator::Machine& child = pieces_.emplace_back(parent);
  child.name.insert(std::min(child.name.find('@'), child.name.size()),
                    fmt::format("_pending{}", pieces_.size()));
  child.ad.set(names().name, text_literal(child.name));
  child.ad.set(names().partitionable_slot, boolean_literal(false));
  child.ad.set(names().dynamic_slot, boolean_literal(true));
  child.ad.set(names().slot_type, text_literal("Dynamic"));
  child.ad.set(names().slot_weight, negotiator::amount_literal(piece.weight));
  for (const auto& [resource, amount] : piece.amounts) child.ad.set(resource, amount);
  give_to(child.ad, submitter, piece);
}

std::vector<negotiator::Machine> SlotTable::take() && {
  std::vector<negotiator::Machine*> kept;
  for (negotiator::Machine& machine : machines_) {
    if (by_name_.contains(machine.name)) kept.push_back(&machine);
  }
  std::vector<negotiator::Machine> all = std::move(pieces_);
  all.reserve(all.size() + kept.size());
  for (negotiator::Machine* machine : kept) all.push_back(std::move(*machine));
  return all;
}

}  // namespace parley::htcondor
