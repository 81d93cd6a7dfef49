#pragma once

#include <algorithm>
#include <cstdint>

namespace parley::htcondor {

// Shares a limit among takers who come in turn, so that the first cannot leave the last nothing.
// Half of it is set aside in equal parts, and the rest goes to whoever needs it first.
class Ration {
 public:
  Ration(std::uint64_t total, std::uint64_t takers)
      : left_(total), to_come_(takers), part_(total / std::max<std::uint64_t>(1, 2 * takers)) {}

  // The most that the next taker may have.
  std::uint64_t next_turn() { return left_ - --to_come_ * part_; }
  void spend(std::uint64_t amount) { left_ -= amount; }

 private:
  std::uint64_t left_;
  std::uint64_t to_come_;
  std::uint64_t part_;
};

}  // namespace parley::htcondor
