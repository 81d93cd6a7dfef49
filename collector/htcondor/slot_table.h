#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/htcondor/decision.h"

namespace parley::htcondor {

// A match that the slots' ads do not show.
struct Claim {
  std::string slot;
  std::string submitter;
  std::vector<Piece> pieces;
  std::vector<std::string> victims;
  std::size_t carved = 0;  // how many of the pieces the slot's ad has lost already
};

// Slots by name and family, into which claims can be written.
class SlotTable {
 public:
  explicit SlotTable(std::vector<negotiator::Machine> machines);

  // Null if there is none.
  negotiator::Machine* find(const std::string& name);
  // The dynamic slots that it had at first.
  std::span<negotiator::Machine* const> children(const std::string& name) const;
  // How many more the partitionable slot says that it has. Their ads arrive one by one.
  std::size_t unseen_children(const negotiator::Machine& parent) const;

  // Makes the ads as they will be: the victims gone, and each piece a slot that the submitter
  // holds, and from which nobody can be evicted.
  void write_in(const Claim& claim);

  std::vector<negotiator::Machine> take() &&;

 private:
  void evict(negotiator::Machine& parent, const std::string& victim, const Piece& sample);
  void add_piece(const negotiator::Machine& parent, const std::string& submitter,
                 const Piece& piece);

  std::vector<negotiator::Machine> machines_;
  std::vector<negotiator::Machine> pieces_;
  std::unordered_map<std::string_view, negotiator::Machine*> by_name_;  // without the victims
  std::unordered_map<std::string, std::vector<negotiator::Machine*>> children_;
};

}  // namespace parley::htcondor
