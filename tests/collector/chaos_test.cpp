#include <random>
#include <utility>

#include <catch2/catch.hpp>

#include "tests/collector/bench.h"

namespace parley::live {
namespace {

constexpr int kCores = 4;
constexpr double kCap = 5;
constexpr double kLicences = 3;
constexpr double kCeiling = 6;
constexpr std::string_view kChaosPolicy = R"(
  GROUP_NAMES = capped, open
  GROUP_QUOTA_capped = 5
  GROUP_QUOTA_open = 4
  GROUP_ACCEPT_SURPLUS_open = true
  GROUP_RECLAIM = true
  ALLOW_PSLOT_PREEMPTION = true
  LIC_LIMIT = 3
  JOB_DEFAULT_LEASE_DURATION = 12
  MATCH_TIMEOUT = 5
  CLASSAD_LIFETIME = 20
)";

// Anything may happen at any moment, also between the beginning of a cycle and its end.
class Chaos {
 public:
  explicit Chaos(unsigned seed) : random_(seed) {
    workers_.emplace_back(bench_, "n1", kCores);
    workers_.emplace_back(bench_, "n2", kCores, R"(Rank = TARGET.Owner == "ana")");
    workers_.emplace_back(bench_, "n3", kCores, "Rank = TARGET.RequestCpus");
    bench_.pool->set_terms("open.bo@lab", {.ceiling = kCeiling}, bench_.now);
  }

  void step() {
    const int roll = pick(100);
    if (roll == 0) {
      plan_.reset();
      return bench_.restart();
    }
    std::optional<FullDisk> full;
    if (pick(25) == 0) full.emplace();
    try {
      roll < 14   ? act_as_user()
      : roll < 65 ? act_as_worker(workers_[pick(3)])
      : roll < 86 ? advance_cycle()
      : roll < 88
          ? bench_.advertise(R"(Name = "s"; Cpus = 1; Requirements = TARGET.RequestCpus == 1)")
          : pass_time(pick(12) == 0 ? 10 : 1);
    } catch (const Refusal& refusal) {
      if (!full || refusal.ground() != Ground::not_stored) throw;
    }
  }

  // The first promise that is broken, if any.
  std::string fault() const {
    for (const std::string& one : {fault_of_processes(), fault_of_claims(), fault_of_queue()}) {
      if (!one.empty()) return one;
    }
    return "";
  }

  void drain() {
    if (plan_) advance_cycle();
    bench_.pool->act(kRoot, Verb::release, {.constraint = "true"}, bench_.now);
    for (int round = 0; round < 500 && bench_.pool->queue().size() > 0; ++round) {
      for (FakeWorker& worker : workers_) {
        while (!worker.runs.empty()) worker.end(worker.runs.begin()->first);
        worker.sync();
      }
      bench_.cycle();
      pass_time(1);
    }
  }

  void check_books() const {
    std::set<std::string> ids;
    const auto finished = bench_.finished();
    for (const auto& job : finished) ids.insert(job.job);
    CHECK(std::ssize(ids) == submitted_);
    CHECK(finished.size() == ids.size());

    double charged = 0;
    for (const auto& one : bench_.pool->accounts(bench_.now).submitters) {
      charged += one.standing.accumulated_seconds;
    }
    CHECK(charged >= worked_);
    CHECK(charged <= claimed_);
    CHECK(bench_.pool->accounts(bench_.now).group_standings.at(0).accumulated_seconds == charged);
  }

  // Through refunds and restarts, all that was charged has a date.
  void check_dated_usage() const {
    CHECK(bench_.ask(R"(SELECT count(*) FROM submitters WHERE abs(accumulated_seconds -
        (SELECT total(delivered_seconds) FROM submitter_usage WHERE submitter = name)) > 0.01)") ==
          0);
  }

  std::int64_t evictions() const { return bench_.ask("SELECT count(*) FROM evictions"); }

 private:
  int pick(int choices) { return static_cast<int>(random_() % choices); }

  void act_as_user() {
    if (clusters_.empty() || pick(3) == 0) return submit();
    const auto recent = std::min(6, static_cast<int>(clusters_.size()));
    const std::string id = fmt::format("{}.{}", clusters_.rbegin()[pick(recent)], pick(2));
    const std::array verbs{Verb::remove, Verb::hold, Verb::release, Verb::release, Verb::edit};
    bench_.act(kRoot, verbs[pick(5)], id, requests());
  }

  std::string requests() {
    const int cores = 1 + pick(3);
    return fmt::format(R"(RequestCpus = {}; ConcurrencyLimits = "{}")", cores,
                       std::array{"", "", "lic", "lic:2"}[pick(4)]);
  }

  void submit() {
    const Caller& user = pick(2) == 0 ? kAna : kBo;
    const int count = 1 + pick(3);
    const char* group = pick(2) == 0 ? "capped" : "open";
    clusters_.push_back(bench_.submit(
        user, count,
        fmt::format(R"(AccountingGroup = "{}.{}"; {})", group, user.user, requests())));
    submitted_ += count;
  }

  void act_as_worker(FakeWorker& worker) {
    const int roll = pick(60);
    if (roll == 0) {
      worker.crash();
    } else if (roll < 6) {
      worker.speak();
    } else if (roll < 20 && !worker.runs.empty()) {
      const auto run = std::next(worker.runs.begin(), pick(static_cast<int>(worker.runs.size())));
      using protocol::Outcome;
      worker.end(run->first, run->second.stopping ? Outcome::evicted : Outcome::exited);
    } else {
      worker.sync();
    }
  }

  void advance_cycle() {
    if (plan_) {
      bench_.pool->end_cycle(*std::exchange(plan_, {}), bench_.now);
    } else {
      plan_ = bench_.plan();
    }
  }

  void pass_time(int seconds) {
    for (; seconds > 0; --seconds) {
      for (const SharedClaim& claim : claims_that_count()) {
        claimed_ += claim->weight;
        for (const FakeWorker& one : workers_)
          worked_ += one.runs.contains(claim->id) ? claim->weight : 0;
      }
      ++bench_.now;
      for (FakeWorker& worker : workers_) {
        while (bench_.now >= worker.lease_ends && !worker.runs.empty()) {
          worker.end(worker.runs.begin()->first, protocol::Outcome::evicted);
        }
      }
      bench_.pool->expire(bench_.now);
      bench_.pool->checkpoint(bench_.now);
    }
  }

  std::vector<SharedClaim> claims_that_count() const {
    std::vector<SharedClaim> claims;
    for (const auto& [name, slot] : bench_.pool->slots().all()) {
      for (const SharedClaim& claim : slot.claims) {
        if (!claim->evicted()) claims.push_back(claim);
      }
    }
    return claims;
  }

  static double licences_in(const classad::Ad& ad) {
    const std::string_view limits = text_in(ad, names().concurrency_limits);
    return limits == "lic" ? 1 : limits == "lic:2" ? 2 : 0;
  }

  std::string fault_of_processes() const {
    std::set<std::string_view> jobs;
    double licences = 0;
    for (const FakeWorker& worker : workers_) {
      double cores = 0;
      for (const auto& [id, run] : worker.runs) {
        if (!bench_.pool->slots().find_claim(id)) return "a job runs without a claim";
        if (!jobs.insert(text_in(run.job, names().global_job_id)).second) return "a job runs twice";
        const double given = number_in(run.piece, classad::Name("Cpus"));
        if (given < number_in(run.job, classad::Name("RequestCpus"))) return "a piece is too small";
        cores += given;
        licences += licences_in(run.job);
      }
      if (cores > kCores) return "a machine is over-committed";
    }
    return licences > kLicences ? "too many licences are in use" : "";
  }

  std::string fault_of_claims() const {
    std::map<std::string, double> held;
    for (const SharedClaim& claim : claims_that_count()) {
      held[claim->submitter] += claim->weight;
      held["lic"] += licences_in(claim->marks);
      const double size = claim->machine == "s" ? 1 : kCores;
      if ((held[claim->machine] += claim->weight) > size) return "a slot is over-committed";
    }
    if (held["capped.ana@lab"] + held["capped.bo@lab"] > kCap) return "a cap is passed";
    if (held["open.bo@lab"] > kCeiling) return "a ceiling is passed";
    if (held["lic"] > kLicences) return "a limit is passed";
    for (const auto& one : bench_.pool->accounts(bench_.now).submitters) {
      if (one.standing.usage != held[one.name]) return "usage is not what the claims hold";
    }
    return "";
  }

  std::string fault_of_queue() const {
    for (const auto& [id, cluster] : bench_.pool->queue().clusters()) {
      const protocol::ClusterStatus& status = cluster.status;
      const std::int64_t queued = status.idle + status.running + status.held;
      if (queued != std::ssize(cluster.jobs) ||
          queued + status.succeeded + status.failed + status.removed != status.jobs) {
        return "a cluster's counts are wrong";
      }
    }
    return "";
  }

  std::mt19937 random_;
  Bench bench_{kChaosPolicy};
  std::vector<FakeWorker> workers_;
  std::optional<negotiator::Plan> plan_;
  std::vector<std::int64_t> clusters_;
  std::int64_t submitted_ = 0;
  double claimed_ = 0;  // weighted seconds for which the server knew of a claim
  double worked_ = 0;   // and of those, the ones in which its job ran
};

std::int64_t run_chaos(unsigned first_seed, unsigned seeds) {
  std::int64_t evictions = 0;
  for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed) {
    CAPTURE(seed);
    Chaos chaos(seed);
    for (int step = 0; step < 800; ++step) {
      chaos.step();
      CAPTURE(step);
      REQUIRE_THAT(chaos.fault(), Catch::Equals(""));
    }
    chaos.drain();
    chaos.check_books();
    chaos.check_dated_usage();
    evictions += chaos.evictions();
  }
  return evictions;
}

TEST_CASE("whatever happens, no job is lost and no bound is passed") { CHECK(run_chaos(0, 6) > 6); }

TEST_CASE("the same, for many more seeds", "[.long]") { CHECK(run_chaos(6, 100) > 100); }

}  // namespace
}  // namespace parley::live
