#pragma once

#include <cstdint>
#include <forward_list>
#include <span>

#include <boost/container/small_vector.hpp>

#include "classad/evaluate.h"
#include "negotiator/match/ads.h"

namespace parley::negotiator {

// An ad that notes what is asked of it. With no subject it has no attributes, but still notes.
class WatchedAd final : public classad::Scope {
 public:
  WatchedAd(const Ads& ads, Side side, std::uint32_t subject)
      : ads_(ads),
        side_(side),
        subject_(subject),
        ad_(subject == kNone ? nullptr : &ads.advertised(side, subject)) {}

  const classad::Expr* find(classad::Name name) const override;
  std::vector<classad::Attribute> attributes() const override;

  void note(classad::Name name) const;
  // Leaves out names that no ad of this side has: they cannot tell two ads apart.
  std::span<const classad::Name> reads() const { return {reads_.data(), reads_.size()}; }

 private:
  const Ads& ads_;
  Side side_;
  std::uint32_t subject_;
  const classad::Scope* ad_;
  mutable boost::container::small_vector<classad::Name, 16> reads_;
  mutable std::forward_list<classad::Expr> added_;
};

// A job and a slot before the evaluator. Any other pair that gives the same answers to the reads
// noted here gets the same results.
class Pair {
 public:
  Pair(const Ads& ads, classad::Evaluator& evaluator, ShapeId shape, StateId state,
       std::uint64_t seed)
      : job_(ads, Side::job, shape),
        machine_(ads, Side::machine, state),
        evaluator_(evaluator),
        seed_(seed) {}

  const WatchedAd& ad(Side side) const { return side == Side::job ? job_ : machine_; }

  // Evaluates `expr` in the owner's ad, with the other as target.
  classad::Value value(const classad::Expr& expr, Side owner);
  classad::Abort aborted() const { return aborted_; }

 private:
  WatchedAd job_;
  WatchedAd machine_;
  classad::Evaluator& evaluator_;
  std::uint64_t seed_;
  classad::Abort aborted_ = classad::Abort::none;
};

}  // namespace parley::negotiator
