// Times the cycles of a busy pool with 100,000 jobs that cannot start, with and without sleep:
// `tools/build sleep_bench && build/tests/negotiator/sleep_bench`.
#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "negotiator/index.h"
#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {
namespace {

constexpr int kMachines = 5000;
constexpr int kClusters = 10'000;
constexpr int kJobsPerCluster = 10;
constexpr int kUsers = 100;
constexpr int kCycles = 21;
constexpr int kChangesPerCycle = 50;

// Each machine is followed by its one claim. Every cluster asks for another amount of memory.
Pool crowded_pool(std::string_view request) {
  Pool pool;
  for (int i = 0; i < kMachines; ++i) {
    pool.add_partitionable(1, R"(Cpus = 1; Memory = 65536; Arch = "X86_64"; LoadAvg = 0)");
    pool.add_dynamic(1, "runner", "Cpus = 15");
  }
  for (int i = 0; i < kClusters; ++i) {
    pool.add_jobs(kJobsPerCluster, fmt::format("user{}", i % kUsers),
                  fmt::format("RequestMemory = {}; {}", 1000 + i, request));
  }
  return pool;
}

// The median of the processor time that a cycle takes.
double cycle_milliseconds(Pool pool, std::int64_t sweep_interval) {
  Index index(pool.policy);
  index.set_sweep_interval(sweep_interval);
  for (const Machine& machine : pool.machines) index.put(machine);
  for (const Job& job : pool.jobs) index.put(job);

  std::vector<double> times(kCycles);
  for (int cycle = 0; cycle < kCycles; ++cycle) {
    for (std::size_t i = 0; i < kChangesPerCycle; ++i) {
      Machine& machine = pool.machines[2 * i];
      Machine& claimed = pool.machines[2 * i + 1];
      const int free_cores = static_cast<int>(cycle + i) % 2;
      set_number(machine.ad, "LoadAvg", cycle);
      set_number(machine.ad, "Cpus", free_cores);
      set_number(claimed.ad, "Cpus", 16 - free_cores);
      index.put(machine);
      index.put(claimed);
    }
    const std::clock_t start = std::clock();
    index.negotiate(pool.standings, pool.now + cycle, {.explain = false});
    times[cycle] = 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  std::ranges::sort(times);
  return times[kCycles / 2];
}

void compare(std::string_view what, std::string_view request) {
  const Pool pool = crowded_pool(request);
  fmt::print("{:<48}{:7.1f} ms awake {:7.1f} ms asleep\n", what, cycle_milliseconds(pool, 0),
             cycle_milliseconds(pool, 60));
}

}  // namespace
}  // namespace parley::negotiator::oracle

int main() {
  using parley::negotiator::oracle::compare;
  compare("fit nowhere, while room is freed and taken", R"(Requirements = TARGET.Arch == "ARM")");
  compare("wait for room, while too little is freed", "RequestCpus = 2");
}
