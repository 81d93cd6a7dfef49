#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "negotiator/snapshot.h"
#include "tools/simulator/workload/orders.h"

namespace parley::simulator {

using JobNumber = std::uint32_t;  // a place in Workload::jobs

// The year 9999 ends here. Times and run times below it cannot overflow a sum.
inline constexpr double kLatestTime = 253'402'300'800;

struct WorkloadJob {
  negotiator::Job job;  // Its ad may still tell of a past run; see as_submitted.
  std::int64_t arrival = 0;
  std::int64_t run_seconds = 0;
};

// Jobs to replay, with no id twice, and the bookings that are asked for meanwhile.
class Workload {
 public:
  Workload() = default;
  Workload(Workload&&) = default;

  // A copy of the text that lasts as long as the workload, for ids and origins to view.
  std::string_view keep(std::string_view text);
  void sort_by_arrival();

  std::vector<WorkloadJob> jobs;
  std::vector<Order> orders;
  std::size_t left_out = 0;  // records that could not be replayed; each kind has a warning

 private:
  std::set<std::string, std::less<>> texts_;
};

// Counts the records that are left out for one cause, so that they earn one warning.
class Omissions {
 public:
  explicit Omissions(std::string_view cause) : cause_(cause) {}

  void add(const negotiator::Origin& origin);
  void report(Workload& workload, Warnings& warnings) const;

 private:
  std::string_view cause_;
  Location first_;
  std::size_t count_ = 0;
};

}  // namespace parley::simulator
