#pragma once

#include <map>
#include <set>

#include "collector/live/queue.h"
#include "collector/live/slots.h"
#include "negotiator/plan.h"

namespace parley::live {

// Turns a plan's matches into claims, as far as they still hold: the pool has moved on while the
// cycle ran.
class Claiming {
 public:
  Claiming(const Queue& queue, const Slots& slots, const Settings& settings, ClaimId last_claim,
           std::int64_t now)
      : queue_(queue),
        slots_(slots),
        settings_(settings),
        last_claim_(last_claim),
        now_(now),
        evaluator_(now) {}

  // Returns whether each match stands. A gang's stand only if enough of it would then run.
  std::vector<bool> add_all(const negotiator::Plan& plan);

  Change& change() { return change_; }
  ClaimId last_claim() const { return last_claim_; }

 private:
  // A slot as the matches so far leave it.
  struct Draft {
    Room room;
    bool taken = false;
    bool stored = false;
    int last_number = 0;
  };

  bool add(const accountant::Match& match, const negotiator::Grant& grant);
  // Returns whether it found more.
  bool find_short_gangs();
  bool try_add(const accountant::Match& match, const negotiator::Grant& grant);
  Draft& draft_of(const std::string& name, const Slot& slot);
  bool still_suits(const Slot& slot, const Job& job, bool carved);
  std::optional<std::vector<SharedClaim>> victims_of(const accountant::Match& match) const;
  std::string dynamic_name(std::string_view machine, Draft& draft) const;
  void evict(const Claim& victim, const Claim& taker, const accountant::Eviction& eviction);

  const Queue& queue_;
  const Slots& slots_;
  const Settings& settings_;
  ClaimId last_claim_;
  std::int64_t now_;
  classad::Evaluator evaluator_;
  std::map<std::string, Draft> drafts_;
  bool spoilt_ = false;
  bool any_dropped_ = false;
  std::set<std::int64_t> short_gangs_;  // by cluster
  Change change_;
};

// A job's id or a cluster's, such as "12.0" or "12"; `proc` is then -1.
std::optional<JobKey> parse_job_id(std::string_view id);

}  // namespace parley::live
