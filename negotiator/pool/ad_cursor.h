#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "classad/evaluate.h"

namespace parley::negotiator {

// Reads many attributes from ad after ad. It lays each ad out by name, and a shared base only once,
// so a lookup is one array access.
class AdCursor final : public classad::Scope {
 public:
  explicit AdCursor(std::int64_t now) : evaluator_(now) {}

  // The ad must outlive the next move.
  void move_to(const classad::Ad& ad);

  const classad::Expr* find(classad::Name name) const override {
    if (name.key() >= cells_.size()) return nullptr;
    const Cell& cell = cells_[name.key()];
    if (cell.own_stamp == own_stamp_) return cell.own;
    return cell.base_stamp == base_stamp_ ? cell.base : nullptr;
  }
  std::vector<classad::Attribute> attributes() const override { return ad_->attributes(); }

  // These evaluate with no target.
  classad::Value value(classad::Name name) {
    const classad::Expr* expr = find(name);
    if (expr == nullptr) return {};
    return expr->literal() != nullptr ? *expr->literal() : evaluator_.attribute(name, *this);
  }
  // Only a finite one.
  std::optional<double> number(classad::Name name) {
    const std::optional<double> found = value(name).number();
    return found && std::isfinite(*found) ? found : std::nullopt;
  }
  bool satisfies(const std::optional<classad::Expr>& constraint);
  classad::Evaluator& evaluator() { return evaluator_; }

  // True only if the attribute is sure to have the value that it had in the ad before.
  bool unchanged(classad::Name name) const;

  // Whether this ad has the base of the one before, and the same names among its own attributes.
  bool is_akin_to_previous() const { return akin_; }

  // An attribute whose value depends on itself.
  std::optional<classad::Name> circular_attribute();

  // Of all ads so far.
  const std::vector<classad::Name>& names_seen() const { return names_seen_; }

 private:
  struct Cell {
    const classad::Expr* base = nullptr;
    const classad::Expr* own = nullptr;
    std::uint32_t base_stamp = 0;
    std::uint32_t own_stamp = 0;
  };

  Cell& cell_for(classad::Name name);
  void lay_out_base(const classad::Ad* base);
  std::optional<classad::Name> first_circular(const classad::Scope& scope);

  classad::Evaluator evaluator_;
  const classad::Ad* ad_ = nullptr;
  const classad::Ad* base_ = nullptr;
  bool same_base_ = false;
  bool akin_ = false;
  std::vector<Cell> cells_;  // by Name::key
  std::uint32_t base_stamp_ = 1;
  std::uint32_t own_stamp_ = 1;
  std::vector<classad::Name> names_seen_;

  // Hashes of the attributes that are not literals, the only ones that can form a circle.
  std::size_t base_formulas_ = 0;
  std::size_t formulas_ = 0;
  std::size_t last_sound_ = 0;
  std::unordered_set<std::size_t> sound_;
};

// The text of a string, else nothing. It lives as long as the value.
inline std::string_view text_of(const classad::Value& value) {
  return value.type() == classad::Type::string ? value.as_string() : std::string_view();
}

}  // namespace parley::negotiator
