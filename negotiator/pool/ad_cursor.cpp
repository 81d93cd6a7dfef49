#include "negotiator/pool/ad_cursor.h"

#include <boost/container_hash/hash.hpp>

#include "negotiator/pool/prefetch.h"

namespace parley::negotiator {

using classad::Name;

namespace {

void mix_in(std::size_t& hash, const classad::Attribute& attribute) {
  boost::hash_combine(hash, attribute.name.key());
  boost::hash_combine(hash, attribute.expr);
}

// An ad without its literals.
class FormulasOnly final : public classad::Scope {
 public:
  explicit FormulasOnly(const AdCursor& ad) : ad_(ad) {}

  const classad::Expr* find(Name name) const override {
    const classad::Expr* expr = ad_.find(name);
    return expr != nullptr && expr->literal() == nullptr ? expr : nullptr;
  }
  std::vector<classad::Attribute> attributes() const override { return {}; }

 private:
  const AdCursor& ad_;
};

}  // namespace

inline AdCursor::Cell& AdCursor::cell_for(Name name) {
  if (name.key() >= cells_.size()) cells_.resize(name.key() + 1);
  Cell& cell = cells_[name.key()];
  if (cell.base == nullptr && cell.own == nullptr) names_seen_.push_back(name);
  return cell;
}

void AdCursor::lay_out_base(const classad::Ad* base) {
  base_ = base;
  ++base_stamp_;
  base_formulas_ = 0;
  if (base == nullptr) return;
  prefetch(base->own());
  for (const classad::Attribute& attribute : base->own()) {
    Cell& cell = cell_for(attribute.name);
    cell.base = &attribute.expr;
    cell.base_stamp = base_stamp_;
    if (attribute.expr.literal() == nullptr) mix_in(base_formulas_, attribute);
  }
}

void AdCursor::move_to(const classad::Ad& ad) {
  same_base_ = ad_ != nullptr && ad.base() == base_;
  if (!same_base_) lay_out_base(ad.base());
  akin_ = same_base_ && ad.own().size() == ad_->own().size();
  ad_ = &ad;
  ++own_stamp_;
  formulas_ = base_formulas_;
  for (const classad::Attribute& attribute : ad.own()) {
    Cell& cell = cell_for(attribute.name);
    akin_ = akin_ && cell.own_stamp + 1 == own_stamp_;
    cell.own = &attribute.expr;
    cell.own_stamp = own_stamp_;
    const bool hides_formula = cell.base_stamp == base_stamp_ && cell.base->literal() == nullptr;
    if (hides_formula || attribute.expr.literal() == nullptr) mix_in(formulas_, attribute);
  }
}

bool AdCursor::satisfies(const std::optional<classad::Expr>& constraint) {
  return !constraint || evaluator_.evaluate(*constraint, *this).is_true();
}

bool AdCursor::unchanged(Name name) const {
  if (!same_base_) return false;
  if (name.key() >= cells_.size()) return true;
  if (cells_[name.key()].own_stamp + 1 >= own_stamp_) return false;
  const classad::Expr* expr = find(name);
  return expr == nullptr || expr->literal() != nullptr;
}

std::optional<Name> AdCursor::first_circular(const classad::Scope& scope) {
  std::optional<Name> first;
  for (const classad::Ad* part : {ad_, base_}) {
    if (part == nullptr) continue;
    for (const classad::Attribute& attribute : part->own()) {
      if (attribute.expr.literal() != nullptr) continue;
      evaluator_.attribute(attribute.name, scope);
      if (evaluator_.aborted() != classad::Abort::circular) continue;
      if (!first || attribute.name.text() < first->text()) first = attribute.name;
    }
  }
  return first;
}

std::optional<Name> AdCursor::circular_attribute() {
  if (formulas_ != last_sound_ && !sound_.contains(formulas_)) {
    // The verdict is shared among ads whose literals differ, so it must not depend on those.
    if (first_circular(FormulasOnly(*this))) return first_circular(*this);
    sound_.insert(formulas_);
  }
  last_sound_ = formulas_;
  return std::nullopt;
}

}  // namespace parley::negotiator
