#pragma once

#include <cstdint>
#include <deque>

namespace parley::server {

struct CycleRecord {
  std::int64_t time = 0;  // when it began
  double seconds = 0;
  std::size_t matches = 0;
  std::size_t idle_jobs = 0;  // when it began
  std::size_t slots = 0;
  std::size_t sleeping_jobs = 0;
};

// Since the server started. Cycles that gave way or failed do not count.
struct CycleTotals {
  std::size_t cycles = 0;
  double seconds = 0;
  std::size_t matches = 0;
};

struct CycleLog {
  static constexpr std::size_t kRecordsKept = 500;

  std::deque<CycleRecord> recent;  // the oldest first
  CycleTotals totals;

  void add(const CycleRecord& record) {
    if (recent.size() == kRecordsKept) recent.pop_front();
    recent.push_back(record);
    ++totals.cycles;
    totals.seconds += record.seconds;
    totals.matches += record.matches;
  }
};

}  // namespace parley::server
