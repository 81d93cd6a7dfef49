#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "accountant/cycle.h"
#include "tools/simulator/workload/workload.h"

// What happened in a replay.
namespace parley::simulator {

using HostNumber = std::uint32_t;       // a place among the machines
using SubmitterNumber = std::uint32_t;  // a place in Outcome::submitters
inline constexpr std::uint32_t kNoNumber = std::numeric_limits<std::uint32_t>::max();

enum class Ending : std::uint8_t {
  completed,
  overran,  // stopped at its MaxRuntime, and not run again
  evicted,  // by a match or by a taint; its work is lost
};

struct Run {
  JobNumber job = 0;
  HostNumber host = 0;
  std::int64_t queued = 0;  // when it arrived, or came back
  std::int64_t start = 0;
  std::int64_t end = 0;
  double weight = 0;
  Ending ending = Ending::completed;

  double weighted_seconds() const { return weight * static_cast<double>(end - start); }
};

struct JobFate {
  SubmitterNumber submitter = kNoNumber;  // unless the negotiator never took it up
  std::uint32_t last_run = kNoNumber;     // a place in Outcome::runs
  std::uint32_t evictions = 0;
  // Why it never finished: a negotiator's reason, "always-evicted" or "ignored". Else empty.
  std::string_view reason;
  std::int64_t waited = 0;  // in the queue, before all its runs
};

struct SubmitterTerms {
  std::string name;
  config::GroupId group = config::kRootGroup;
  double factor = 1;
};

// How much later than at once some things happened.
struct Delays {
  double mean = 0;
  std::int64_t longest = 0;
};

struct BookingFate {
  const Order* order = nullptr;  // in the workload
  std::int64_t made = 0;
  std::optional<reservations::Reservation> reservation;  // as the replanner last left it
  std::string refusal;                                   // if there is none
};

struct Outcome {
  // From the first arrival to the last arrival or end.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::vector<JobFate> jobs;  // as in the workload
  std::vector<Run> runs;      // by end
  std::vector<SubmitterTerms> submitters;
  std::vector<accountant::GroupShare> groups;  // the policy's, with their quotas
  double held_core_seconds = 0;                // kept idle for wide jobs
  std::vector<BookingFate> bookings;
  std::size_t cycles = 0;
  Delays delays;
};

}  // namespace parley::simulator
