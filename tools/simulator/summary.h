#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/simulator/booking_use.h"
#include "tools/simulator/promises.h"

// A replay in figures. Work is in weighted seconds, and docs/simulate.md defines each figure.
namespace parley::simulator {

// Of the jobs that started, in seconds.
struct Waits {
  double mean = 0;
  std::int64_t median = 0;
  std::int64_t p95 = 0;
  std::int64_t max = 0;
};

// What a submitter got, or a group with its subgroups.
struct Service {
  std::string name;
  std::string group;      // a submitter's group, or a group's parent
  std::size_t depth = 0;  // of a group in the tree
  double quota = 0;       // of a group
  std::size_t jobs = 0;
  std::size_t started = 0;
  std::size_t unfinished = 0;
  std::size_t overruns = 0;
  std::size_t evictions = 0;
  Promise promise;
  double delivered = 0;
  double lost = 0;
  Waits waits;
};

// Mean weights over equal steps of time.
struct Timeline {
  struct Series {
    config::GroupId group = config::kRootGroup;  // a top group, or the root's own submitters
    std::vector<double> running;
    std::vector<double> waiting;
  };

  std::int64_t step = 1;
  std::vector<Series> series;  // of those that had jobs
};

struct Summary {
  std::int64_t start = 0;
  std::int64_t end = 0;
  double pool_size = 0;
  double utilisation = 0;
  std::optional<double> utilisation_while_waiting;
  double held_core_seconds = 0;
  std::size_t cycles = 0;
  Delays delays;
  std::vector<Service> groups;      // in the policy's order, so the whole pool is first
  std::vector<Service> submitters;  // by name
  std::map<std::string_view, std::size_t> unfinished;  // by reason
  std::vector<BookingUse> bookings;
  Timeline timeline;

  // Work as a part of all that the pool could have done.
  double share(double work) const;
};

Summary summarise(const Outcome& outcome, const Workload& workload, const config::Policy& policy);

}  // namespace parley::simulator
