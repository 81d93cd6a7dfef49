#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accountant/cycle.h"
#include "negotiator/snapshot.h"

namespace parley::negotiator {

enum class Reason {
  fits_nowhere,       // no machine would take it, even when empty
  busy,               // the machines that would take it are in use
  fair_share,         // room that it could have used went to other submitters
  group_quota,        // a machine would take it, but a group above it is at its cap
  wider_than_quota,   // as group_quota, and it would pass the cap even if the group ran nothing
  ceiling,            // a machine would take it, but its submitter is at their ceiling
  concurrency_limit,  // a machine would take it, but a limit that it names is used up
  placement,          // a machine has room for it, but a rule of placement objects
  gang,               // too few of its gang could start together
  reserved,           // the room that it could use is held or booked, or its booking has not begun
};

// "fits-nowhere" and so on.
std::string_view to_string(Reason reason);

// What one rule had against a waiting job.
struct Objection {
  std::string rule;          // such as "spread"
  std::string text;          // such as "Rack would be 2 out of balance, and MaxSkew is 1"
  std::size_t machines = 0;  // how many with room it ruled out; 0 if it is about the job alone

  bool operator==(const Objection&) const = default;
};

// Jobs of one submitter that look alike to matching, and why they still wait.
struct Waiting {
  std::string submitter;
  Reason reason = Reason::busy;
  std::string subject;                // the group or limit in the way, if any
  std::vector<std::size_t> jobs;      // places in Snapshot::jobs, in queue order
  std::vector<Objection> objections;  // for placement, gang and reserved; the weightiest first
};

// A running job that must leave though no match needs its room.
struct Dismissal {
  std::string job;  // "12.0"
  std::string schedd;
  std::string slot;
  std::string cause;  // such as "it does not tolerate repair:NoExecute"

  bool operator==(const Dismissal&) const = default;
};

// What a match takes, for a caller who makes the claim.
struct Grant {
  // The piece of a partitionable slot, such as Cpus = 2; empty for a static slot.
  std::vector<classad::Attribute> piece;
  std::string concurrency_limits;
  bool autoregroup = false;
};

// What the cycle cost. None of it affects a decision.
struct Work {
  struct Attribute {
    std::string name;
    std::size_t values = 0;          // distinct among the shapes
    std::size_t shapes_without = 0;  // how many there would be if matching did not read it
  };
  struct Fallback {
    std::string expression;
    std::string cause;
    std::size_t evaluations = 0;
  };

  std::size_t slots = 0;
  std::size_t idle_jobs = 0;
  std::size_t sleeping_jobs = 0;  // those of them for which an Index did not search
  std::size_t shapes = 0;
  std::size_t clauses = 0;
  std::size_t rank_orders = 0;
  std::size_t searches = 0;
  std::size_t evaluations = 0;
  std::vector<Attribute> attributes;  // of jobs; the one that multiplies shapes most comes first
  std::vector<Fallback> fallbacks;    // whose results could not be shared; costliest first
};

struct Plan {
  accountant::Cycle cycle;
  std::vector<Waiting> waiting;  // by submitter, then queue order
  Warnings warnings;
  Work work;
  std::vector<Grant> grants;  // one for each match
  std::vector<Dismissal> dismissals;
  std::vector<Hold> holds;  // for the next cycle's Commitments
  // When time alone may next change a decision, as a locality delay or a toleration runs out.
  std::optional<std::int64_t> look_again_at;

  void look_again_by(std::int64_t time) {
    if (!look_again_at || time < *look_again_at) look_again_at = time;
  }
};

}  // namespace parley::negotiator
