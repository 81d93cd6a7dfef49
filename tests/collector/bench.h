#pragma once

#include <csignal>
#include <map>
#include <optional>

#include <fmt/format.h>
#include <sys/resource.h>

#include "classad/parse.h"
#include "collector/live/ads.h"
#include "collector/live/pool.h"
#include "tests/support/scratch.h"

// A pool on a real ledger, with a simulated clock and simulated workers.
namespace parley::live {

inline const Caller kAna{"ana", {.user = true}};
inline const Caller kBo{"bo", {.user = true}};
inline const Caller kNode{"node", {.worker = true}};
inline const Caller kRoot{"root", {true, true, true}};

inline classad::Ad ad_of(std::string_view attributes) {
  return classad::parse_ad(fmt::format("[{}]", attributes));
}

// While it lasts, no file can be written.
class FullDisk {
 public:
  FullDisk() : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit none{0, old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

class Bench {
 public:
  explicit Bench(std::string_view configuration = "") : configuration_(configuration) { restart(); }

  static Settings settings_of(std::string_view text) {
    Warnings ignored;
    const std::string whole = fmt::format("UID_DOMAIN = lab\nSCHEDD_NAME = ap\n{}", text);
    return read_settings(config::Configuration::from_text(whole, ignored), ignored);
  }

  // As after a crash: nothing is stored on the way out.
  void restart() {
    pool.reset();
    store_.emplace(ledger);
    pool.emplace(*store_, settings_of(configuration_), now);
    matchmaker_.emplace("ap");
  }

  std::int64_t submit(const Caller& caller, std::size_t count, std::string_view attributes = "") {
    const auto base = std::make_shared<classad::Ad>(
        ad_of(fmt::format("Requirements = true; RequestCpus = 1; {}", attributes)));
    const std::vector<classad::Ad> jobs(count, classad::Ad(base, {}));
    receipt = pool->submit(caller, pool->reserve_cluster(caller), jobs, "digest", now);
    return receipt.cluster;
  }

  protocol::ActionReport act(const Caller& caller, Verb verb, const std::string& id,
                             std::string_view set = "") {
    return pool->act(caller, verb, {.ids = {id}, .set = ad_of(set)}, now);
  }

  void advertise(std::string_view attributes, bool only_changes = false) {
    pool->advertise(kNode, {ad_of(attributes)}, only_changes, now);
  }

  negotiator::Plan plan() { return matchmaker_->negotiate(pool->begin_cycle(now)); }
  std::size_t cycle() { return pool->end_cycle(plan(), now); }

  void pass(std::int64_t seconds) {
    now += seconds;
    pool->expire(now);
  }

  const classad::Ad& job(std::int64_t cluster, std::int64_t proc = 0) const {
    return pool->queue().at({cluster, proc}).ad;
  }

  accountant::SubmitterStanding standing(const std::string& submitter) const {
    for (const auto& one : pool->accounts(now).submitters) {
      if (one.name == submitter) return one.standing;
    }
    return {};
  }

  // Oldest first.
  std::vector<accountant::FinishedJob> finished() const {
    std::vector<accountant::FinishedJob> jobs;
    accountant::LedgerReader(ledger).for_each_finished({}, [&](const accountant::FinishedJob& one) {
      jobs.insert(jobs.begin(), one);
      return true;
    });
    return jobs;
  }

  std::int64_t ask(std::string_view query) const {
    using accountant::sql::Connection;
    return Connection(ledger, Connection::Mode::read).integer(query);
  }

 private:
  testing::Scratch scratch_;
  std::string configuration_;
  std::optional<Store> store_;
  std::optional<Matchmaker> matchmaker_;

 public:
  const std::string ledger = scratch_.path("parley.db");
  std::int64_t now = 1'800'000'000;
  std::optional<Pool> pool;
  protocol::Receipt receipt;
};

// Keeps the protocol's rules, and runs jobs that end when told to.
class FakeWorker {
 public:
  struct Run {
    classad::Ad job;
    classad::Ad piece;
    std::int64_t started = 0;
    bool stopping = false;
  };

  FakeWorker(Bench& bench, const std::string& name, int cpus, std::string_view more = "")
      : request{.name = name,
                .incarnation = "first",
                .machine = ad_of(
                    fmt::format("Cpus = {}; Memory = 8192; Disk = 1000000; Requirements = true; {}",
                                cpus, more))},
        bench_(&bench) {}

  // The pool hears the worker, but the reply is not yet on its way.
  Heard speak() {
    ++request.sequence;
    request.time = bench_->now + skew;
    request.running.clear();
    for (const auto& [claim, run] : runs) {
      request.running.push_back({claim, run.started + skew, run.stopping});
    }
    return bench_->pool->hear(caller, protocol::decode_sync_request(encode(request)), bench_->now);
  }

  protocol::SyncReply sync() {
    const Heard heard = speak();
    protocol::SyncReply reply =
        protocol::decode_sync_reply(encode(bench_->pool->orders(request, bench_->now)));
    if (!heard.acknowledged.empty()) request.results.clear();
    for (const protocol::Order& order : reply.run) {
      if (order.job) runs[order.claim] = {*order.job, order.piece, bench_->now};
    }
    for (const protocol::Stop& stop : reply.stop) {
      if (runs.contains(stop.claim)) runs[stop.claim].stopping = true;
    }
    lease_ends = bench_->now + reply.lease_seconds;
    return reply;
  }

  // Offers itself, and starts and reports all that one cycle gives it.
  void fill() {
    sync();
    bench_->cycle();
    sync();
    sync();
  }

  void end(ClaimId claim, protocol::Outcome outcome = protocol::Outcome::exited,
           std::int64_t code = 0) {
    const std::int64_t started = runs.at(claim).started;
    const auto seconds = static_cast<double>(bench_->now - started);
    request.results.push_back({claim,
                               outcome,
                               code,
                               "the reason",
                               started + skew,
                               bench_->now + skew,
                               {seconds, seconds / 2, 1, 99.5}});
    runs.erase(claim);
  }

  void crash() {
    runs.clear();
    request.results.clear();
    request.incarnation += "'";
    request.sequence = 0;
  }

  protocol::SyncRequest request;
  std::map<ClaimId, Run> runs;
  Caller caller = kNode;
  std::int64_t skew = 7200;  // of its clock
  std::int64_t lease_ends = 0;

 private:
  Bench* bench_;
};

}  // namespace parley::live
