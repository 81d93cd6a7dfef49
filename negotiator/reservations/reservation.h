#pragma once

#include <string>
#include <vector>

#include "negotiator/reservations/definition.h"

namespace parley::reservations {

// Some containers of one stage, held throughout a span.
struct Block {
  Interval span;
  std::int64_t count = 0;
  std::size_t stage = 0;

  bool operator==(const Block&) const = default;
};

// From the first start to the last end. There is at least one block.
Interval extent_of(std::span<const Block> blocks);

// Resources that are held over a span, and with a period, again and again from then on.
struct Use {
  Interval span;
  std::int64_t period = 0;
  Resources amounts;

  bool operator==(const Use&) const = default;
};

// The first repeat of the span that ends after `time`. With no period it is the span itself.
Interval next_repeat(Interval span, std::int64_t period, std::int64_t time);

struct Reservation {
  std::string id;
  std::int64_t number = 0;  // in order of acceptance: the lower, the more senior
  std::string group;
  std::string owner;
  std::int64_t accepted = 0;
  Definition definition;
  std::int64_t arrival = 0;   // the definition's, or the time that it was given
  std::vector<Block> blocks;  // by start; of the first repeat; none once it is displaced

  // What the replanner last did to it, when and why.
  std::optional<std::int64_t> replanned;
  std::string note;

  Interval window() const { return {arrival, definition.deadline}; }
  bool displaced() const { return blocks.empty(); }
  bool ended(std::int64_t now) const {
    return definition.period == 0 && now >= definition.deadline;
  }
  // Whether jobs may name it.
  bool open(std::int64_t now) const { return !displaced() && !ended(now); }

  Resources amounts_of(const Block& block) const {
    return definition.stages[block.stage].container * block.count;
  }
  std::vector<Use> uses() const;
  Resources held_at(std::int64_t time) const;
  // Its total over the first repeat.
  ResourceCurve curve() const;

  bool operator==(const Reservation&) const = default;
};

}  // namespace parley::reservations
