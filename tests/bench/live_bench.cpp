// Measures a real server: `ninja -C build live_bench && build/tests/tools/live_bench`.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

constexpr int kSlots = 50'000;
constexpr int kFreeEvery = 50;  // slots
constexpr int kClusters = 2'500;
constexpr int kJobsInCluster = 100;
constexpr int kSubmitters = 500;
constexpr int kGroups = 20;
constexpr int kProbes = 500;
constexpr int kBatch = 100;  // ads in a request

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// `make(first)` to `make(first + count - 1)`, as a JSON array.
std::string json_array(int first, int count, const std::function<std::string(int)>& make) {
  std::string text = "[";
  for (int i = first; i < first + count; ++i) text += (i == first ? "" : ",") + make(i);
  return text + "]";
}

std::string group_of(int submitter) { return fmt::format("g{}", submitter % kGroups); }

std::string busy_pool_config() {
  std::string text =
      "CLASSAD_LIFETIME = 3600\nMATCH_TIMEOUT = 3600\nMAX_REQUESTS_PER_SECOND = 1e6\n"
      "GROUP_ACCEPT_SURPLUS = true\n";
  for (int group = 0; group < kGroups; ++group) {
    text += fmt::format("GROUP_NAMES = $(GROUP_NAMES) {0}\nGROUP_QUOTA_DYNAMIC_{0} = {1}\n",
                        group_of(group), 1.0 / kGroups);
  }
  return text;
}

// The free slots are too small for the jobs that wait, as they are in a pool that is full.
std::string slot_ad(int slot, int round) {
  const int user = slot * 7 % kSubmitters;
  const bool is_free = slot % kFreeEvery == 0;
  const std::string claim =
      fmt::format(R"("State":"Claimed","Activity":"Busy","RemoteUser":"u{0}@example.org",)"
                  R"("AccountingGroup":"{1}.u{0}@example.org","JobStart":{2},"CurrentRank":0)",
                  user, group_of(user), 1'700'000'000 + slot);
  return fmt::format(
      R"ad({{"MyType":"Machine","Name":"slot{0}@n{1}","Machine":"n{1}","SlotID":{0},"Cpus":1,)ad"
      R"ad("Memory":{2},"Disk":{3},"Arch":"X86_64","OpSys":"LINUX","Site":"s{4}","KFlops":{5},)ad"
      R"ad("LoadAvg":{6},"Rank":0,"Start":"/Expr(TARGET.RequestMemory <= Memory)/",)ad"
      R"ad("Requirements":"/Expr(START)/",{7}}})ad",
      slot % 32 + 1, slot / 32, is_free ? 512 : 2048 << slot / 32 % 3, 10'000'000 + slot,
      slot / 32 % 10, 1'000'000 + slot / 32, round * 0.01,
      is_free ? R"("State":"Unclaimed","Activity":"Idle")" : claim);
}

std::string slot_change(int slot, int round) {
  return fmt::format(R"({{"Name":"slot{}@n{}","LoadAvg":{},"Disk":{}}})", slot % 32 + 1, slot / 32,
                     round * 0.01, 10'000'000 + slot + round);
}

class BusyPool {
 public:
  // In requests of `batch` ads, made beforehand. Returns ads a second.
  double advertise(int first, int count, int batch, bool as_changes) {
    ++round_;
    std::vector<http::Request> requests;
    for (int slot = first; slot < first + count; slot += batch) {
      requests.push_back({"POST", "/v1/slots", {}, json_array(slot, batch, [&](int i) {
                            return as_changes ? slot_change(i, round_) : slot_ad(i, round_);
                          })});
      if (as_changes) requests.back().query["changes"] = "true";
    }
    return count / seconds_for([&] {
             for (const http::Request& request : requests) call(request);
           });
  }

  // Returns the cluster's path.
  std::string submit(int submitter, int jobs, int memory, const std::string& wish) {
    std::string path =
        fmt::format("/v1/clusters/{}", call({"POST", "/v1/clusters"}).at("cluster").as_int64());
    const std::string body = fmt::format(
        R"ad({{"base":{{"Owner":"u{0}","AccountingGroup":"{1}.u{0}","Cmd":"/bin/true",)ad"
        R"ad("RequestCpus":1,"RequestMemory":{2},"RequestDisk":1024,"Requirements":)ad"
        R"ad("/Expr(TARGET.Memory >= RequestMemory && TARGET.Disk >= RequestDisk && {3})/"}},)ad"
        R"ad("jobs":{4}}})ad",
        submitter, group_of(submitter), memory, wish,
        json_array(0, jobs, [](int job) { return fmt::format(R"({{"Argv":["{}"]}})", job); }));
    call({"PUT", path, {}, body});
    return path;
  }

  // From the first request of a submission until the client hears of its match.
  double seconds_to_match(int submitter) {
    return seconds_for([&] {
      const std::string path = submit(submitter, 1, 128, "true");
      if (call({"GET", path, {{"wait", "60"}, {"until", "matched"}}}).at("unmatched") != 0) {
        throw Error("a job that fits a free slot was not matched within a minute");
      }
    });
  }

  double peak_megabytes() {
    std::ifstream status(fmt::format("/proc/{}/status", pool_.server().pid()));
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    double kilobytes = 0;
    status >> kilobytes;
    return kilobytes / 1024;
  }

 private:
  boost::json::value call(const http::Request& request) {
    const http::Response response = client_.send(request);
    if (!response.ok()) throw Error(http::refusal_message(response));
    return boost::json::parse(response.body);
  }

  LivePool pool_{{busy_pool_config()}};
  http::Client client_{pool_.endpoint()};
  int round_ = 0;
};

void measure_large_submission() {
  const LivePool pool;
  const double seconds = seconds_for([&] {
    pool.submit(
        "executable = /bin/echo\narguments = $(Process)\noutput = out.$(Process)\n"
        "queue 100000\n");
  });
  fmt::print("parley submit of 100,000 jobs: {:.2f} s\n", seconds);
}

void measure_latency(BusyPool& pool) {
  pool.seconds_to_match(0);  // This one waits for the cycle that takes in the whole pool.
  std::vector<double> seconds;
  for (int probe = 0; probe < kProbes; ++probe) {
    pool.advertise(probe * kBatch % kSlots, kBatch, kBatch, true);
    seconds.push_back(pool.seconds_to_match(probe % kSubmitters));
  }
  std::sort(seconds.begin(), seconds.end());
  fmt::print(
      "submit to match, {} times, each after {} ad updates: median {:.1f} ms, 99th "
      "percentile {:.1f} ms\n",
      kProbes, kBatch, seconds[kProbes / 2] * 1000, seconds[kProbes * 99 / 100] * 1000);
}

void measure_busy_pool() {
  BusyPool pool;
  pool.advertise(0, kSlots, kBatch, false);
  for (int cluster = 0; cluster < kClusters; ++cluster) {
    pool.submit(cluster % kSubmitters, kJobsInCluster, 1024 + cluster % 13 * 512,
                fmt::format(R"(TARGET.Site != \"s{}\")", cluster % 10));
  }
  fmt::print("with {} slots, 1 in {} free, and {} waiting jobs in {} clusters of {} submitters:\n",
             kSlots, kFreeEvery, kClusters * kJobsInCluster, kClusters, kSubmitters);
  measure_latency(pool);
  fmt::print("whole ads, {} a request: {:.0f} a second\n", kBatch,
             pool.advertise(0, kSlots, kBatch, false));
  fmt::print("changes, {} a request: {:.0f} a second\n", kBatch,
             pool.advertise(0, kSlots, kBatch, true));
  fmt::print("changes, 1 a request: {:.0f} a second\n", pool.advertise(0, kSlots / 5, 1, true));
  fmt::print("the server's peak memory: {:.0f} MB\n", pool.peak_megabytes());
}

}  // namespace
}  // namespace parley::testing

int main() {
  try {
    parley::testing::measure_large_submission();
    parley::testing::measure_busy_pool();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return EXIT_FAILURE;
  }
  double load = 0;
  getloadavg(&load, 1);
  fmt::print("load average {:.1f} on {} cores\n", load, std::thread::hardware_concurrency());
}
