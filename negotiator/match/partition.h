#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/match/ads.h"

namespace parley::negotiator {

// No two classes of one side share an id, even in different partitions.
using ClassId = std::uint32_t;

// Sorts one side's ads into classes that agree on a set of attributes, each ad when first asked.
// The root has no attributes and one class, and owns the finer ones.
class Partition {
 public:
  Partition(const Ads& ads, Side side) : ads_(ads), side_(side), root_(*this) {}

  ClassId class_of(std::uint32_t subject) {
    if (coarser_ == nullptr) return 0;
    const std::uint32_t row = follows_state_ ? subject : ads_.origin(side_, subject);
    return row < classes_.size() && classes_[row] != kNone ? classes_[row] : classify(subject, row);
  }

  // This partition, split by one more attribute.
  Partition& with(classad::Name name);
  // This partition, split by all that splits the other.
  Partition& with(const Partition& other);

  bool has(classad::Name name) const;
  std::size_t attribute_count() const { return attribute_count_; }

  // Whether a slot may move to another class when it is carved.
  bool follows_state() const { return follows_state_; }
  // Whether any ad may move to another class at any match.
  bool is_changing() const { return is_changing_; }

 private:
  Partition(Partition& coarser, classad::Name name);

  ClassId classify(std::uint32_t subject, std::uint32_t row);
  void classify_neighbours(StateId state);
  ClassId& class_at(std::uint32_t row);
  ClassId class_of_value(std::uint32_t subject);
  ClassId class_of_parts(std::uint32_t first, std::uint32_t second);

  const Ads& ads_;
  Side side_;
  Partition& root_;
  Partition* coarser_ = nullptr;
  Partition* column_ = nullptr;  // by name_ alone
  std::optional<classad::Name> name_;
  std::size_t attribute_count_ = 0;
  bool follows_state_ = false;
  bool is_changing_ = false;

  std::vector<ClassId> classes_;
  boost::unordered_flat_map<classad::Expr, ClassId> by_value_;
  const classad::Expr* last_value_ = nullptr;
  ClassId last_value_class_ = 0;
  boost::unordered_flat_map<std::uint64_t, ClassId> by_parts_;
  std::map<std::uint32_t, std::unique_ptr<Partition>> finer_;  // by Name::key
  ClassId last_class_ = 0;                                     // in the root
};

}  // namespace parley::negotiator
