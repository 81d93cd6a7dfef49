#include "negotiator/match/partition.h"

#include <boost/container/static_vector.hpp>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

constexpr std::uint32_t kNeighbours = 32;
constexpr std::size_t kMostColumnsAtOnce = 64;

Partition::Partition(Partition& coarser, classad::Name name)
    : ads_(coarser.ads_),
      side_(coarser.side_),
      root_(coarser.root_),
      coarser_(&coarser),
      column_(&coarser == &root_ ? this : &root_.with(name)),
      name_(name),
      attribute_count_(coarser.attribute_count_ + 1),
      follows_state_(coarser.follows_state_ || ads_.nature(side_, name) == Nature::resource),
      is_changing_(coarser.is_changing_ || ads_.nature(side_, name) == Nature::changing) {}

Partition& Partition::with(classad::Name name) {
  if (has(name)) return *this;
  std::unique_ptr<Partition>& finer = finer_[name.key()];
  // NOLINTNEXTLINE(modernize-make-unique): the constructor is private
  if (!finer) finer.reset(new Partition(*this, name));
  return *finer;
}

Partition& Partition::with(const Partition& other) {
  return other.coarser_ == nullptr ? *this : with(*other.coarser_).with(*other.name_);
}

bool Partition::has(classad::Name name) const {
  for (const Partition* part = this; part != &root_; part = part->coarser_) {
    if (part->name_ == name) return true;
  }
  return false;
}

ClassId Partition::classify(std::uint32_t subject, std::uint32_t row) {
  const ClassId found =
      column_ == this ? class_of_value(subject)
                      : class_of_parts(coarser_->class_of(subject), column_->class_of(subject));
  if (is_changing_) return found;
  class_at(row) = found;
  if (column_ == this && side_ == Side::machine) classify_neighbours(row);
  return found;
}

// Rank order jumps about the pool. Slots that stand together share a base, and reading all their
// columns while they are in the cache costs far less than coming back for each.
void Partition::classify_neighbours(StateId state) {
  const StateId first = state - state % kNeighbours;
  boost::container::static_vector<StateId, kNeighbours> slots;
  for (StateId slot = first; slot < first + kNeighbours; ++slot) {
    if (!ads_.is_on_offer(slot)) continue;
    slots.push_back(slot);
    ads_.prefetch_slot(slot);
  }
  if (slots.empty()) return;
  const auto fill = [&](Partition& column) {
    if (column.is_changing_) return;
    for (const StateId slot : slots) {
      ClassId& known = column.class_at(slot);
      if (known == kNone) known = column.class_of_value(slot);
    }
  };
  if (root_.finer_.size() > kMostColumnsAtOnce) return fill(*this);
  for (const auto& [key, column] : root_.finer_) fill(*column);
}

ClassId& Partition::class_at(std::uint32_t row) {
  if (row >= classes_.size()) classes_.resize(row + row / 2 + 1, kNone);
  return classes_[row];
}

ClassId Partition::class_of_value(std::uint32_t subject) {
  if (*name_ == attr().whole_ad) return class_of_parts(0, subject);
  const std::optional<classad::Expr> added = ads_.added(side_, subject, *name_);
  const classad::Expr* value = added ? &*added : ads_.advertised(side_, subject).find(*name_);
  if (value == nullptr) return class_of_parts(0, 0);
  // Neighbours mostly share the very attribute.
  if (value == last_value_) return last_value_class_;
  ClassId& known = by_value_[*value];
  if (known == 0) known = ++root_.last_class_;
  last_value_ = added ? nullptr : value;
  return last_value_class_ = known;
}

ClassId Partition::class_of_parts(std::uint32_t first, std::uint32_t second) {
  ClassId& known = by_parts_[std::uint64_t{first} << 32 | second];
  if (known == 0) known = ++root_.last_class_;
  return known;
}

}  // namespace parley::negotiator
