#include "negotiator/placement/wish_checker.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "negotiator/placement/wishes.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

// Shows a job, and notes what is read.
class WishChecker::Witness final : public classad::Scope {
 public:
  explicit Witness(const classad::Scope& job) : job_(job) {}

  const classad::Expr* find(classad::Name name) const override {
    const classad::Expr* expr = job_.find(name);
    if (seen_.insert(name).second) {
      reads_.emplace_back(name, expr != nullptr ? std::optional(*expr) : std::nullopt);
    }
    return expr;
  }
  std::vector<classad::Attribute> attributes() const override {
    saw_all_ = true;
    return job_.attributes();
  }

  Reads take_reads() { return saw_all_ ? Reads() : std::move(reads_); }

 private:
  const classad::Scope& job_;
  mutable boost::unordered_flat_set<classad::Name> seen_;
  mutable Reads reads_;
  mutable bool saw_all_ = false;
};

config::GroupId group_of_job(const classad::Scope& job, const config::Policy& policy,
                             classad::Evaluator& evaluator) {
  for (const classad::Name name : {attr().accounting_group, attr().owner, attr().user}) {
    const classad::Value submitter = evaluator.attribute(name, job);
    if (!text_of(submitter).empty()) return policy.group_of(text_of(submitter));
  }
  return config::kRootGroup;
}

void WishChecker::check(const classad::Scope& job) {
  const auto agrees = [&](const Reads::value_type& read) {
    const classad::Expr* expr = job.find(read.first);
    return expr != nullptr ? read.second == *expr : !read.second;
  };
  if (!passed_.empty() && std::ranges::all_of(passed_, agrees)) return;

  Witness witness(job);
  if (policy_ != nullptr) {
    read_wishes(witness, group_of_job(witness, *policy_, evaluator_), *policy_, evaluator_);
  } else {
    check_wishes(witness, evaluator_);
  }
  passed_ = witness.take_reads();
}

}  // namespace parley::negotiator
