#pragma once

#include <optional>

#include "classad/evaluate.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// Picks other jobs on behalf of one. Equal selectors pick the same jobs, whoever they belong to.
struct Selector {
  // A value that every picked job has for an attribute.
  struct Anchor {
    classad::Name name;
    classad::Value value;  // as comparable() gives it
  };

  std::optional<config::GroupId> group;
  std::optional<ClusterKey> cluster;
  std::optional<classad::Expr> condition;
  classad::Ad owner;  // the attributes of its own job that the condition names

  bool operator==(const Selector&) const = default;

  // With no condition, it picks the job's cluster.
  static Selector of(const std::optional<classad::Expr>& condition, const classad::Scope& job,
                     ClusterKey cluster, std::optional<config::GroupId> group);

  // Picks what both pick. They must belong to one job.
  Selector both(const Selector& other) const;

  bool picks(const classad::Scope& job, ClusterKey its_cluster, config::GroupId its_group,
             classad::Evaluator& evaluator) const;

  // Found in a term such as `TARGET.App == "db"` or `TARGET.App == MY.App`.
  std::optional<Anchor> anchor() const;
};

// "a job of its cluster" and so on.
std::string to_string(const Selector& selector);

std::size_t hash_value(const Selector& selector);

}  // namespace parley::negotiator
