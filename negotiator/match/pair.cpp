#include "negotiator/match/pair.h"

#include <algorithm>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

void WatchedAd::note(classad::Name name) const {
  if (std::ranges::find(reads_, name) == reads_.end()) reads_.push_back(name);
}

const classad::Expr* WatchedAd::find(classad::Name name) const {
  if (ads_.nature(side_, name) == Nature::absent) return nullptr;
  note(name);
  if (ad_ == nullptr) return nullptr;
  if (ads_.may_be_added(side_, name)) {
    if (auto added = ads_.added(side_, subject_, name)) {
      return &added_.emplace_front(std::move(*added));
    }
  }
  return ad_->find(name);
}

std::vector<classad::Attribute> WatchedAd::attributes() const {
  note(attr().whole_ad);
  return ad_ != nullptr ? ad_->attributes() : std::vector<classad::Attribute>();
}

classad::Value Pair::value(const classad::Expr& expr, Side owner) {
  const WatchedAd& other = owner == Side::job ? machine_ : job_;
  classad::Value result = evaluator_.evaluate(expr, ad(owner), &other, seed_);
  if (evaluator_.aborted() != classad::Abort::none) aborted_ = evaluator_.aborted();
  if (evaluator_.take_clock_read()) job_.find(attr().clock);  // noted only where it may change
  if (evaluator_.drew_random()) {
    // The seed comes from both subjects.
    job_.note(attr().whole_ad);
    machine_.note(attr().whole_ad);
  }
  return result;
}

}  // namespace parley::negotiator
