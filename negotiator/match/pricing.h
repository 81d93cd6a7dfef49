#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "negotiator/match/memo.h"
#include "negotiator/share/concurrency_limits.h"

namespace parley::negotiator {

// What a job would take on one slot.
struct Price {
  double cost = 0;
  ConcurrencyLimits::ListId limits = ConcurrencyLimits::kNoLimits;
  Amounts piece;  // These two are for a partitionable slot.
  Amounts rest;
};

// The least that a shape takes on any slot, for ruling slots out in bulk.
struct Need {
  Amounts piece;
  bool piece_is_certain = true;                     // no amount depends on the slot or on usage
  std::optional<ConcurrencyLimits::ListId> limits;  // where they depend on the job alone
};

// Cuts pieces, weighs them, and finds the concurrency limits that go with them.
class Pricing {
 public:
  Pricing(const Pool& pool, const Ads& ads, const SlotStates& states, Memo& memo,
          ConcurrencyLimits& limits, const Reading& reading);

  // Empty if the piece does not fit.
  std::optional<Price> price(ShapeId shape, StateId state);

  // Whether it has a price, which is quicker to tell.
  bool fits(ShapeId shape, StateId state);

  const Need& need(ShapeId shape);
  // No piece of any partitionable slot costs the shape less.
  double least_piece_cost(ShapeId shape);

 private:
  // A figure is first sought from the job alone, which all slots then share.
  struct Question {
    Formula* of_job = nullptr;
    Formula* of_pair = nullptr;
  };
  struct Known {
    std::optional<Need> need;
    std::optional<double> least_piece_cost;
  };
  struct CarverQuestions {
    SlotId sample = kNone;
    std::vector<Question> amounts;  // one for each rule
  };

  Known& known(ShapeId shape);
  double ask(const Question& question, ShapeId shape, StateId state);
  double least_cost_with(std::uint32_t id, ShapeId shape);

  const Pool& pool_;
  const Ads& ads_;
  const SlotStates& states_;
  Memo& memo_;
  const config::Policy& policy_;
  classad::Evaluator evaluator_;
  std::vector<CarverQuestions> carvers_;
  Question limits_;
  std::deque<Known> known_;
};

}  // namespace parley::negotiator
