// Kills the server and its workers at random moments under load, and fills the server's disk.
// PARLEY_KILLS sets how many kills, and PARLEY_SEED which.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <thread>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <sys/resource.h>

#include "classad/support/text.h"
#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

// The two workers have eight cores, so it is the caps that bind.
constexpr std::string_view kCappedPool = R"(
  GROUP_NAMES = a, b
  GROUP_QUOTA_a = 2
  GROUP_QUOTA_b = 3
  LICENCE_LIMIT = 2
)";
const std::map<std::string, int> kCaps = {{"a", 2}, {"b", 3}, {"licence", 2}};
constexpr int kJobsPerCluster = 4;

// Each line is "run event job group limit". Appends are atomic, so two runs whose lines interleave
// were alive together. A run lingers when asked to stop, as one that saves its work does.
constexpr std::string_view kTracedJob = R"(
  read run < /proc/sys/kernel/random/uuid
  note() { echo "$run $1 $JOB" >> trace; }
  trap 'sleep 0.2; note stopped; exit 1' TERM
  note started
  sleep 0.1
  note working
  sleep 0.1
  note done
)";

unsigned from_environment(const char* name, unsigned usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : usual;
}

class Storm {
 public:
  explicit Storm(unsigned seed) : random_(seed) {
    pool.files().write("job.sh", kTracedJob);
    for (std::size_t i = 0; i < workers_.size(); ++i) start_worker(i);
  }

  // Does `harm` at some moment during or after a submission.
  void submit_during(const std::function<void()>& harm) {
    const char* group = draw(5) < 2 ? "a" : "b";
    const bool is_licensed = draw(3) == 0;
    pool.files().write(
        "job.sub",
        fmt::format("executable = /bin/sh\narguments = job.sh\naccounting_group = {0}\n{1}\n"
                    "environment = \"JOB='$(Cluster).$(Process) {0} {2}'\"\nqueue {3}\n",
                    group, is_licensed ? "concurrency_limits = licence" : "",
                    is_licensed ? "licence" : "none", kJobsPerCluster));
    Process submit({"submit", "job.sub", "--json"}, pool.local());
    pause(draw(2) == 0 ? 40 : 400);
    harm();
    const Outcome outcome = submit.wait();
    if (outcome.status == 0) {
      acknowledged.push_back(boost::json::parse(outcome.out).at("cluster").as_int64());
    }
  }

  void kill_something() {
    if (draw(2) == 0) return restart_server();
    const std::size_t victim = draw(2);
    CHECK(workers_.at(victim)->stop(SIGKILL).status == 128 + SIGKILL);
    start_worker(victim);
  }

  void restart_server() {
    CHECK(pool.server().stop(SIGKILL).status == 128 + SIGKILL);
    pause(100);
    pool.start_server();
  }

  // Jobs go on ending meanwhile. Half the time the server dies before there is room again.
  void fill_disk() {
    limit_server_files(0);
    pause(600);
    CHECK(pool.run({"submit", "job.sub"}).status == 1);
    CHECK(pool.run({"queue"}).status == 0);
    ++fillings_ % 2 == 0 ? restart_server() : limit_server_files(RLIM_INFINITY);
  }

  LivePool pool{{std::string(kCappedPool)}};
  std::vector<std::int64_t> acknowledged;

 private:
  unsigned draw(unsigned bound) { return static_cast<unsigned>(random_() % bound); }
  void pause(unsigned most) { std::this_thread::sleep_for(std::chrono::milliseconds(draw(most))); }

  void start_worker(std::size_t i) {
    workers_.at(i) = &pool.start_worker({"--name", fmt::format("n{}", i), "--cpus", "4"});
  }

  void limit_server_files(rlim_t bytes) {
    rlimit limit{};
    REQUIRE(prlimit(pool.server().pid(), RLIMIT_FSIZE, nullptr, &limit) == 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    REQUIRE(prlimit(pool.server().pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  }

  std::mt19937 random_;
  std::array<Process*, 2> workers_{};
  int fillings_ = 0;
};

struct Trace {
  std::set<std::string> done;          // jobs
  std::map<std::string, int> runs;     // by job
  std::map<std::string, int> at_once;  // the most runs, by job, by group and by limit
};

Trace read_trace(const std::string& text) {
  const std::vector<std::string_view> lines = split_list(text, "\n");
  std::map<std::string_view, std::size_t> last_line;
  for (std::size_t i = 0; i < lines.size(); ++i) last_line[split_list(lines[i]).at(0)] = i;

  Trace trace;
  std::map<std::string, int> alive;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::vector<std::string_view> words = split_list(lines[i]);
    const std::string job(words.at(2));
    if (words[1] == "started") ++trace.runs[job];
    if (words[1] == "done") trace.done.insert(job);
    for (const std::string& key : {job, std::string(words.at(3)), std::string(words.at(4))}) {
      if (words[1] == "started") trace.at_once[key] = std::max(trace.at_once[key], ++alive[key]);
      if (last_line[words[0]] == i) --alive[key];
    }
  }
  return trace;
}

boost::json::value ask(const LivePool& pool, const std::string& path, http::Query query = {}) {
  const http::Response response =
      http::Client(pool.endpoint()).send({"GET", path, std::move(query)});
  REQUIRE(response.ok());
  return boost::json::parse(response.body);
}

// By group, once nothing is in use.
std::map<std::string, double> charges(const LivePool& pool) {
  std::map<std::string, double> seconds;
  REQUIRE(eventually([&] {
    const boost::json::value usage = pool.json({"usage"});
    double in_use = 0;
    for (const boost::json::value& group : usage.at("groups").as_array()) {
      in_use += group.at("usage").to_number<double>();
      seconds[group.at("name").as_string().c_str()] =
          group.at("accumulated_seconds").to_number<double>();
    }
    return in_use == 0;
  }));
  return seconds;
}

// What a group's jobs can have cost, by the times in the pool's history. A job held a core from its
// last match to its end, and at most from its first.
struct Cost {
  double least = 0;
  double most = 0;
};

// Each job that ran must be there once. Returns the cost of each group.
std::map<std::string, Cost> audit_history(const LivePool& pool, Trace& trace) {
  std::map<std::string, std::multiset<double>> matched;
  const boost::json::value matches = ask(pool, "/v1/history");
  for (const boost::json::value& match : matches.at("matches").as_array()) {
    matched[match.at("job").as_string().c_str()].insert(match.at("time").to_number<double>());
  }
  std::set<std::string> finished;
  std::map<std::string, Cost> costs;
  const boost::json::value history = ask(pool, "/v1/history", {{"kind", "jobs"}});
  for (const boost::json::value& record : history.at("jobs").as_array()) {
    const std::string job = record.at("job").as_string().c_str();
    const std::multiset<double>& times = matched[job];
    CAPTURE(job);
    CHECK(finished.insert(job).second);
    REQUIRE_FALSE(times.empty());
    CHECK(trace.runs[job] <= std::ssize(times));
    CHECK(record.at("starts").as_int64() <= std::ssize(times));
    Cost& cost = costs[record.at("group").as_string().c_str()];
    cost.least += record.at("time").to_number<double>() - *times.rbegin();
    cost.most += record.at("time").to_number<double>() - *times.begin();
  }
  CHECK(finished == trace.done);
  return costs;
}

void check_limits(Trace& trace) {
  for (const auto& [name, cap] : kCaps) {
    CAPTURE(name);
    CHECK(trace.at_once[name] <= cap);
  }
  for (const std::string& job : trace.done) {
    CAPTURE(job);
    CHECK(trace.at_once[job] == 1);
  }
}

// Every cluster that was acknowledged has run whole, and so has any other that ran at all.
void check_clusters(const Trace& trace, const std::vector<std::int64_t>& acknowledged) {
  std::map<std::int64_t, int> done;
  for (const std::int64_t cluster : acknowledged) done[cluster] = 0;
  for (const std::string& job : trace.done) ++done[std::stoll(job)];
  for (const auto& [cluster, jobs] : done) {
    CAPTURE(cluster);
    CHECK(jobs == kJobsPerCluster);
  }
}

TEST_CASE("kills and a full disk lose no job, pass no limit and charge nothing twice", "[crash]") {
  const unsigned seed = from_environment("PARLEY_SEED", 1);
  const unsigned kills = from_environment("PARLEY_KILLS", 10);
  CAPTURE(seed);
  Storm storm(seed);
  const LivePool& pool = storm.pool;
  for (int backlog = 0; backlog < 4; ++backlog) storm.submit_during([] {});
  REQUIRE(storm.acknowledged.size() == 4);
  for (unsigned kill = 1; kill <= kills; ++kill) {
    storm.submit_during([&] { storm.kill_something(); });
    if (kill % 5 == 4) storm.submit_during([&] { storm.fill_disk(); });
  }
  for (const std::int64_t cluster : storm.acknowledged) {
    CAPTURE(cluster);
    REQUIRE(pool.run({"wait", std::to_string(cluster), "--timeout", "60"}).status == 0);
  }
  REQUIRE(eventually([&] { return pool.json({"queue"}).as_array().empty(); }));

  Trace trace = read_trace(contents_of(pool.files().path("trace")));
  check_clusters(trace, storm.acknowledged);
  check_limits(trace);
  const std::map<std::string, double> charged = charges(pool);
  for (const auto& [group, cost] : audit_history(pool, trace)) {
    CAPTURE(group);
    CHECK(charged.at(group) >= cost.least);
    CHECK(charged.at(group) <= cost.most);
  }
  storm.restart_server();
  CHECK(charges(pool) == charged);
}

}  // namespace
}  // namespace parley::testing
