// Times a booking in a plan of 10,000: `tools/build reserve_bench &&
// build/tests/tools/reserve_bench`.
#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "accountant/ledger/ledger.h"
#include "classad/parse.h"
#include "collector/plan_requests.h"
#include "collector/plan_tables.h"
#include "tests/negotiator/oracle/dice.h"
#include "tests/tools/run.h"

namespace parley::reservations {
namespace {

using config::Agent;
using negotiator::oracle::Dice;

constexpr std::size_t kPlanSize = 10'000;
constexpr int kMachines = 64;
constexpr int kMonth = 30 * 86'400;
constexpr std::int64_t kBenchStart = 1'800'000'000;
constexpr std::string_view kKnobs =
    "GROUP_NAMES = g\nGROUP_QUOTA_g = 2048\nGROUP_RESERVABLE_g = true\n"
    "RESERVATION_INSTANT_LIMIT = 0.5\nRESERVATION_AVERAGE_LIMIT = 0.2\n";

// Up to 128 cores for up to 4 hours, in a window of a day or of the whole month.
Request some_request(Dice& dice, bool whole_month) {
  const int gang = 1 << dice.between(0, 4);
  const std::int64_t arrival = kBenchStart + (whole_month ? 0 : dice.between(0, kMonth - 86'400));
  const Stage stage{gang * dice.between(1, 4), gang, dice.between(600, 4 * 3600),
                    Resources::at_least({1.0 * dice.between(1, 2), 1024.0 * dice.between(1, 6)})};
  return {.group = "g",
          .definition = {.arrival = arrival,
                         .deadline = arrival + (whole_month ? kMonth : 86'400),
                         .stages = {stage}}};
}

template <typename Work>
double milliseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void print_spread(std::string_view what, std::vector<double> times) {
  std::ranges::sort(times);
  fmt::print("{:<36} median {:6.2f} ms   95th percentile {:6.2f} ms\n", what,
             times[times.size() / 2], times[times.size() * 95 / 100]);
}

class BookingBench {
 public:
  BookingBench() {
    Warnings warnings;
    policy_ = config::policy_from_text(kKnobs, warnings);
    for (int n = 0; n < kMachines; ++n) {
      const std::string ad = fmt::format(
          "[Name = \"slot1@n{}\"; PartitionableSlot = true; Cpus = 32; Memory = 131072; "
          "Requirements = true]\n",
          n);
      machines_.push_back({fmt::format("slot1@n{}", n), classad::parse_ad(ad)});
      ads_ += ad;
    }
    inventory_ = Inventory(machines_, policy_, kBenchStart);
    while (plans_.size() < kPlanSize) book(some_request(dice_, false));
    fmt::print("{} reservations, and {} keys in the load curve\n", plans_.size(),
               plans_.of("g").load.over({0, kNever - 1}).keys().size());
  }

  // Each booking is removed again, so the plan keeps its size.
  void time_agent(Agent agent, config::Direction direction, bool whole_month) {
    std::vector<double> times(200);
    for (double& time : times) {
      Request request = some_request(dice_, whole_month);
      request.definition.agent = agent;
      request.definition.direction = direction;
      std::string id;
      time = milliseconds_of([&] { id = book(request); });
      plans_.apply({.erased = {id}});
    }
    print_spread(fmt::format("{}, {}, within a {}", to_string(agent), to_string(direction),
                             whole_month ? "month" : "day"),
                 times);
  }

  void time_command() {
    const testing::Scratch files;
    store(files.path("pool.db"));
    files.write("pool.conf", kKnobs);
    files.write("machines.ads", ads_);
    std::vector<double> times(20);
    for (double& time : times) {
      Json json;
      protocol::write_definition(json, some_request(dice_, false).definition);
      files.write("wanted.json", json.text());
      time = milliseconds_of([&] {
        const testing::Outcome outcome = testing::run_parley(
            {"reserve", "add", "--group=g", "--user=u0", "--file=wanted.json", "--config=pool.conf",
             "--machines=machines.ads", "--db=pool.db", fmt::format("--now={}", kBenchStart)},
            {.folder = files.folder()});
        if (outcome.status != 0) throw Error(outcome.err);
      });
    }
    print_spread("parley reserve add --db", times);
  }

 private:
  std::string book(const Request& request) {
    const Actor actor{fmt::format("u{}", dice_.between(0, 49))};
    Decision decision = Desk(plans_, policy_, inventory_, kBenchStart).submit(actor, request);
    plans_.apply(std::move(decision.change));
    return decision.reservation.id;
  }

  void store(const std::string& path) const {
    PlanChange all;
    for (const auto& [number, one] : plans_.of("g").reservations) all.put.push_back(one);
    accountant::Ledger ledger = accountant::Ledger::open_or_create(path);
    accountant::Ledger::Transaction transaction = ledger.begin();
    collector::write_plans(transaction.connection(), all);
    transaction.commit();
  }

  Dice dice_{1};
  config::Policy policy_;
  std::vector<negotiator::Machine> machines_;
  std::string ads_;
  Inventory inventory_;
  Plans plans_;
};

}  // namespace
}  // namespace parley::reservations

int main() {
  using parley::config::Agent, parley::config::Direction;
  parley::reservations::BookingBench bench;
  for (const bool whole_month : {false, true}) {
    for (const Agent agent : {Agent::greedy, Agent::aligned, Agent::try_many}) {
      for (const Direction direction : {Direction::early, Direction::late}) {
        bench.time_agent(agent, direction, whole_month);
      }
    }
  }
  bench.time_command();
}
