#pragma once

#include <memory>
#include <optional>
#include <string>

#include "negotiator/placement/wishes.h"
#include "negotiator/pool/ad_cursor.h"

namespace parley::negotiator {

// What a job asks beyond its Requirements and Rank. Most jobs have none.
struct Terms {
  Wishes wishes;
  std::int32_t priority = 0;  // of its class
  bool critical = false;
  bool preempts = true;
  std::size_t widest_level = 0;           // the locality level that it may take by now
  std::optional<std::int64_t> widens_at;  // when the next one opens
  std::string booking;
  std::string fault;  // why it cannot be matched at all

  bool operator==(const Terms&) const = default;

  // Whether it matters which cluster the job is in.
  bool concerns_cluster() const;
};

std::size_t hash_value(const Terms& terms);

inline std::int32_t class_priority(const Terms* terms) { return terms ? terms->priority : 0; }
inline bool has_fault(const Terms* terms) { return terms != nullptr && !terms->fault.empty(); }

// The seconds that a MaxRuntime promises, if it is a positive number.
inline std::optional<double> declared_runtime(const classad::Value& max_runtime) {
  const std::optional<double> seconds = max_runtime.number();
  return seconds > 0 && seconds < 1e15 && !max_runtime.is(classad::Type::boolean) ? seconds
                                                                                  : std::nullopt;
}

// Reads the terms of job after job. Neighbours with equal terms share them.
class TermsReader {
 public:
  TermsReader(const config::Policy& policy, std::int64_t now);

  // Whether the job may have terms. This is quick, and false while no job so far had any.
  bool is_worth_reading(const AdCursor& job);

  // Null for a job with none.
  std::shared_ptr<const Terms> read(AdCursor& job, config::GroupId group);

 private:
  void open_levels(Terms& terms, AdCursor& job) const;

  const config::Policy& policy_;
  std::int64_t now_;
  bool pool_gives_terms_;
  bool any_seen_ = false;
  std::size_t names_checked_ = 0;
  std::shared_ptr<const Terms> last_;
};

}  // namespace parley::negotiator
