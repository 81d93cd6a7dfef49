#include "negotiator/match/partition.h"

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

constexpr std::uint32_t kNeighbours = 32;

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
  if (row + kNeighbours >= classes_.size()) classes_.resize(row + row / 2 + 2 * kNeighbours, kNone);
  classes_[row] = found;
  if (column_ == this && side_ == Side::machine) classify_neighbours(row);
  return found;
}

// Rank order jumps about the pool. Slots that stand together share a base, and reading them while
// it is in the cache costs far less than coming back for each.
void Partition::classify_neighbours(StateId state) {
  const StateId first = state - state % kNeighbours;
  for (StateId slot = first; slot < first + kNeighbours; ++slot) {
    if (classes_[slot] == kNone && ads_.is_on_offer(slot)) classes_[slot] = class_of_value(slot);
  }
}

ClassId Partition::class_of_value(std::uint32_t subject) {
  if (*name_ == attr().whole_ad) return class_of_parts(0, subject);
  const std::optional<classad::Expr> added = ads_.added(side_, subject, *name_);
  const classad::Expr* value = added ? &*added : ads_.advertised(side_, subject).find(*name_);
  if (value == nullptr) return class_of_parts(0, 0);
  // Neighbours mostly agree.
  if (last_value_class_ != 0 && *value == last_value_) return last_value_class_;
  ClassId& known = by_value_[*value];
  if (known == 0) known = ++root_.last_class_;
  last_value_ = *value;
  return last_value_class_ = known;
}

ClassId Partition::class_of_parts(std::uint32_t first, std::uint32_t second) {
  ClassId& known = by_parts_[std::uint64_t{first} << 32 | second];
  if (known == 0) known = ++root_.last_class_;
  return known;
}

}  // namespace parley::negotiator
