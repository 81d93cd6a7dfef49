#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "classad/ad.h"

namespace parley::negotiator {

inline constexpr std::size_t kMostResources = 64;

// One figure for each of the pool's resources, in the order of Pool::resources.
using Amounts = boost::container::small_vector<double, 4>;

void add_to(Amounts& total, const Amounts& more);
Amounts remainder(const Amounts& total, const Amounts& piece);
bool covers(const Amounts& room, const Amounts& need);

// How a partitionable slot is cut. Slots that are cut alike share one.
struct Carver {
  struct Rule {
    std::size_t resource = 0;
    classad::Name name;
    classad::Expr amount;    // read in the slot, with the job as target
    double quantum = 0;      // the amount is rounded up to this where that fits
    double if_zero = 0;      // taken in place of nothing
    bool advertised = true;  // If not, it stays undefined while there is none of it.

    bool operator==(const Rule&) const = default;
  };

  std::vector<Rule> rules;
  std::optional<classad::Expr> slot_weight;

  bool operator==(const Carver&) const = default;
};

std::size_t hash_value(const Carver& carver);

// A partitionable slot's ad as it would be with other resources.
class ResizedAd final : public classad::Scope {
 public:
  ResizedAd(const classad::Scope& ad, const Carver& carver, const Amounts& amounts);

  const classad::Expr* find(classad::Name name) const override;
  std::vector<classad::Attribute> attributes() const override;

 private:
  const classad::Scope* ad_;
  boost::container::small_vector<classad::Attribute, 4> resources_;
};

// An integer where the amount is whole, as ads have it.
classad::Expr amount_literal(double amount);

}  // namespace parley::negotiator
