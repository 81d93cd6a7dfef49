#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "classad/evaluate.h"
#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {

using classad::Ad;

inline constexpr double kSlack = 1e-9;
inline double rounded(double figure) { return std::round(figure * 1e9) / 1e9; }

// Resources, or units of concurrency limits, by lower-cased name.
using Amounts = std::map<std::string, double>;

// What ads mean, by "Weight" and "Concurrency limits" in docs/sharing.md. It remembers nothing.
class Reader {
 public:
  explicit Reader(const Pool& pool) : policy_(pool.policy), evaluator_(pool.now) {}

  classad::Value value(std::string_view name, const Ad& my, const Ad* target = nullptr) const;
  classad::Value value(const classad::Expr& expr, const Ad& my, const Ad* target = nullptr) const;
  // Empty if it is no string.
  std::string text(std::string_view name, const Ad& my, const Ad* target = nullptr) const;
  // 0 if it is no number.
  template <typename NameOrExpr>
  double number(const NameOrExpr& what, const Ad& my, const Ad* target = nullptr) const {
    const double figure = value(what, my, target).number().value_or(0);
    return figure == figure ? figure : 0;
  }
  bool passes(const std::optional<classad::Expr>& constraint, const Ad& ad) const;
  bool requirements_hold(const Ad& job, const Ad& slot) const;

  std::string submitter(const Ad& job) const;
  Amounts limits(std::string_view name, const Ad& my, const Ad* target = nullptr) const;

  Amounts resources(const Ad& partitionable) const;
  // The job's piece, if it fits.
  std::optional<Amounts> piece(const Ad& job, const Ad& partitionable) const;
  // The slot with the resources of `dynamic` added, or with `piece` taken away.
  Ad plus(const Ad& partitionable, const Ad& dynamic) const;
  Ad minus(const Ad& partitionable, const Amounts& piece) const;

  // `whole` is the machine that the slot is a part of, if any.
  double weight(const Ad& slot, const Ad* whole = nullptr) const;
  double demand(const Ad& job) const;

 private:
  std::optional<double> amount(const std::string& resource, double room, const Ad& job,
                               const Ad& partitionable) const;

  const config::Policy& policy_;
  mutable classad::Evaluator evaluator_;
};

// The slot with these amounts of the resources that it has.
Ad resized(Ad slot, const Amounts& amounts);

}  // namespace parley::negotiator::oracle
