#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/live/caller.h"
#include "collector/live/reasons.h"
#include "collector/live/slot_ads.h"

// Work whose time grows with the pool. It takes copies, so that it can be done on another thread.
namespace parley::live {

inline constexpr std::size_t kMostListingBytes = std::size_t{512} << 20;

class Constraint {
 public:
  // An empty one always holds. Throws Error for bad syntax.
  Constraint(std::string_view source, std::int64_t now);
  // Throws Error if it takes too much work.
  bool holds(const classad::Ad& ad);

 private:
  std::optional<classad::Expr> expr_;
  classad::Evaluator evaluator_;
};

struct Listing {
  std::string constraint;
  std::string attributes;
  std::optional<std::int64_t> limit;
  std::int64_t now = 0;
};

// Both give a JSON array, or throw Error. A job that waits gains WaitReason, and WaitSubject if a
// group or limit is in its way.
std::string list_jobs(std::vector<classad::Ad> jobs, const Caller& caller, const Listing& listing,
                      const Reasons& reasons = {});
std::string list_slots(const std::vector<SlotView>& slots, const Listing& listing);

// Looks for machines that would take the jobs of a cluster if they were empty.
class FitSearch {
 public:
  explicit FitSearch(std::int64_t now) : evaluator_(now) {}

  // Passes over a job that is like one before it in all that `sample` and it read of it.
  void add(const classad::Ad& job, const classad::Ad& sample);
  void try_machine(const classad::Ad& machine);
  bool all_fit() const;
  std::vector<std::string> warnings() const;

 private:
  struct Kind {
    classad::Ad job;
    std::vector<classad::Name> read;
    std::int64_t jobs = 1;
    bool fits = false;
  };

  bool fits(const classad::Ad& job, const classad::Ad& machine);

  classad::Evaluator evaluator_;
  std::vector<Kind> kinds_;
};

}  // namespace parley::live
