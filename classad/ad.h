#pragma once

#include <memory>
#include <span>
#include <vector>

#include "classad/expr.h"

namespace parley::classad {

struct Attribute {
  Name name;
  Expr expr;

  bool operator==(const Attribute&) const = default;
};

// All that evaluation can learn of an ad. The negotiator implements it to show a slot as carved,
// and to see what an expression reads.
class Scope {
 public:
  virtual const Expr* find(Name name) const = 0;
  // Every attribute, in order of name. Evaluation calls this only when it needs the whole ad.
  virtual std::vector<Attribute> attributes() const = 0;

 protected:
  ~Scope() = default;
};

// A ClassAd. Ads that are much alike, such as the jobs of a cluster, can share a base and hold only
// what they add to it or change. Sharing never shows in an ad's meaning.
class Ad final : public Scope {
 public:
  Ad() = default;
  // Of two attributes with one name, the later stands. Fastest when in order of Name::key.
  explicit Ad(std::vector<Attribute> attributes);
  // `base` has no base of its own.
  Ad(std::shared_ptr<const Ad> base, std::vector<Attribute> changes);

  const Expr* find(Name name) const override {
    const Expr* expr = find_own(name);
    return expr || !base_ ? expr : base_->find_own(name);
  }
  std::vector<Attribute> attributes() const override;
  // Every attribute, in order of Name::key, which takes no sorting.
  std::vector<Attribute> by_key() const;

  void set(Name name, Expr expr);
  void erase(Name name);

  // For work that is done once a base. Every attribute of the base that is not among `own` is the
  // ad's too. `own` is in order of Name::key.
  const Ad* base() const { return base_.get(); }
  std::span<const Attribute> own() const { return own_; }

  friend bool operator==(const Ad& a, const Ad& b);
  friend std::size_t hash_value(const Ad& ad);

 private:
  // A binary search whose steps need no branch.
  const Expr* find_own(Name name) const {
    // Every `TARGET.x` first asks for TARGET, whose key is among the lowest.
    if (own_.empty() || name.key() < own_.front().name.key()) return nullptr;
    const Attribute* first = own_.data();
    for (std::size_t count = own_.size(); count > 1; count -= count / 2) {
      const Attribute* middle = first + count / 2;
      first = middle->name.key() <= name.key() ? middle : first;
    }
    return first->name == name ? &first->expr : nullptr;
  }

  std::shared_ptr<const Ad> base_;
  std::vector<Attribute> own_;
};

}  // namespace parley::classad
