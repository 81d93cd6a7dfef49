#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/tools/run.h"

namespace parley::testing {
namespace {

constexpr std::int64_t kHour = 3600;

struct TracedJob {
  std::int64_t arrival = 0;
  std::int64_t seconds = 0;
  int cores = 1;
  int group = 1;
};

// A trace replayed on equal machines, shared among groups that may all borrow.
struct SharedPool {
  int machines = 1;
  int cores_each = 8;
  std::vector<double> shares;
  std::vector<TracedJob> jobs;
  bool declared = false;

  boost::json::value replay(double held_fraction) const {
    std::string ads;
    for (int n = 0; n < machines; ++n) {
      ads += fmt::format(
          "Name = \"slot1@n{0}\"\nMachine = \"n{0}\"\nPartitionableSlot = true\nCpus = {1}\n"
          "Memory = 131072\nRequirements = true\n\n",
          n, cores_each);
    }
    std::string trace;
    for (std::size_t n = 0; n < jobs.size(); ++n) {
      const TracedJob& job = jobs[n];
      trace +=
          fmt::format("{0} {1} -1 {2} {3} -1 -1 {3} {4} -1 1 {5} {5} -1 -1 -1 -1 -1\n", n + 1,
                      job.arrival, job.seconds, job.cores, declared ? job.seconds : -1, job.group);
    }
    std::string knobs = fmt::format(
        "GROUP_ACCEPT_SURPLUS = true\nNEGOTIATOR_INTERVAL = 3600\nNEGOTIATOR_MAX_HELD_FRACTION = "
        "{}\n",
        held_fraction);
    for (std::size_t n = 1; n <= shares.size(); ++n) {
      knobs +=
          fmt::format("GROUP_NAMES = $(GROUP_NAMES) group{0}\nGROUP_QUOTA_DYNAMIC_group{0} = {1}\n",
                      n, shares[n - 1]);
    }
    const Scratch scratch;
    scratch.write("machines.ads", ads);
    scratch.write("jobs.swf", trace);
    scratch.write("pool.conf", knobs);
    const Outcome outcome =
        run_parley({"simulate", "--config", "pool.conf", "--machines", "machines.ads", "--workload",
                    "jobs.swf", "--interval", "0", "--json"},
                   {.folder = scratch.folder()});
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return boost::json::parse(outcome.out);
  }

  const TracedJob& traced(const boost::json::value& run) const {
    return jobs.at(std::stoul(std::string(run.at("job").as_string())) - 1);
  }
};

TEST_CASE("a wide job starts within one job length in a pool full of narrow ones") {
  constexpr std::int64_t kArrival = 2 * kHour;
  constexpr std::int64_t kSupply = 24 * kHour;
  SharedPool pool{4, 8, {0.5, 0.5}, {}, GENERATE(false, true)};
  // A prime number of seconds apart, so that no two end together.
  for (int n = 0; n < 32; ++n) pool.jobs.push_back({0, kHour - std::int64_t{101} * n});
  pool.jobs.insert(pool.jobs.end(), 32 * kSupply / kHour, {0, kHour});
  pool.jobs.push_back({kArrival, kHour, 8, 2});

  const auto wait_of_wide_job = [&](const boost::json::value& result) {
    const boost::json::value& run = result.at("jobs").as_array().back();
    REQUIRE(pool.traced(run).cores == 8);
    return run.at("start").as_int64() - kArrival;
  };
  const boost::json::value held = pool.replay(0.05);
  CHECK(wait_of_wide_job(held) <= kHour);
  CHECK(held.at("held_core_seconds").to_number<double>() > 0);
  CHECK(held.at("held_core_seconds").to_number<double>() < 8 * kHour);

  const boost::json::value starved = pool.replay(0);
  CHECK(wait_of_wide_job(starved) >= kSupply - kArrival);
  CHECK(starved.at("held_core_seconds").to_number<double>() == 0);
}

TEST_CASE("a month of jobs of 1 to 32 cores keeps the shares and fills the pool") {
  constexpr std::int64_t kMonth = 720 * kHour;
  std::vector<int> any_width(32);
  std::iota(any_width.begin(), any_width.end(), 1);
  // Where widths are mixed, the queue must be deep enough never to run out of narrow jobs.
  using Mix = std::vector<std::vector<int>>;
  const auto [widths, days_queued] = GENERATE_COPY(
      table<Mix, double>({{Mix(4, any_width), 40}, {Mix{{16, 32}, {8}, {1, 2, 4}, {1}}, 2}}));
  SharedPool pool{20, 32, {0.4, 0.3, 0.2, 0.1}};
  const double cores = pool.machines * pool.cores_each;
  std::mt19937 dice(1);
  for (int group = 0; group < 4; ++group) {
    for (double time = -days_queued * 24 * kHour; time < kMonth;) {
      const auto seconds = static_cast<std::int64_t>(kHour + dice() % (23 * kHour));
      const int width = widths[group][dice() % widths[group].size()];
      pool.jobs.push_back(
          {std::max<std::int64_t>(0, static_cast<std::int64_t>(time)), seconds, width, group + 1});
      time += static_cast<double>(width * seconds) / (1.1 * pool.shares[group] * cores);
    }
  }
  std::ranges::stable_sort(pool.jobs, {}, &TracedJob::arrival);

  std::array<double, 4> delivered{};
  const boost::json::value result = pool.replay(0.05);
  for (const boost::json::value& run : result.at("jobs").as_array()) {
    const std::int64_t seconds =
        std::min(run.at("end").as_int64(), kMonth) - run.at("start").as_int64();
    const TracedJob& job = pool.traced(run);
    delivered.at(job.group - 1) +=
        static_cast<double>(job.cores * std::max<std::int64_t>(0, seconds)) / (cores * kMonth);
  }
  CAPTURE(delivered);
  for (std::size_t group = 0; group < 4; ++group)
    CHECK(delivered[group] == Approx(pool.shares[group]).margin(0.03));
  CHECK(delivered[0] + delivered[1] + delivered[2] + delivered[3] >= 0.95);
}

}  // namespace
}  // namespace parley::testing
