#include "tests/tools/browser.h"
#include "tests/tools/replayed.h"

namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kReservableHalf =
    "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\nGROUP_ACCEPT_SURPLUS = true\n"
    "GROUP_RESERVABLE_a = true\nNEGOTIATOR_CONSIDER_PREEMPTION = false\n";

// Four cores for 500 s.
std::string order_for(std::string_view id, int start, std::string_view more = {}) {
  return fmt::format(R"({{"id": "{}", "group": "a", "user": "x", "arrival": {}, "deadline": {},{})"
                     R"( "stages": [{{"duration": 500, "cpus": 4}}]}})",
                     id, start, start + 500, more);
}

std::string booked_job(int cluster, int arrival) {
  return past_job(cluster, "a.x", arrival, 400, "RequestCpus = 4\nReservation = \"r1\"\n");
}

// Eight cores that b would keep full, in rounds of 1000 s.
struct FullPool : Replayed {
  explicit FullPool(std::string jobs) : Replayed(whole_machine(8), {}, kReservableHalf) {
    for (int n = 100; n < 132; ++n) jobs += past_job(n, "b.y", 0, 1000, "MaxRuntime = 1000\n");
    scratch.write("workload", jobs);
  }

  std::vector<std::string> booking(const std::string& orders) const {
    return {"--bookings", scratch.write("bookings.json", fmt::format("[{}]", orders))};
  }
};

std::string run_of(const boost::json::value& result, std::string_view id) {
  for (const boost::json::value& job : result.at("jobs").as_array()) {
    if (job.at("job").as_string() == id) {
      return fields_of(boost::json::array(1, job), {"start", "end", "status"});
    }
  }
  return "";
}

std::string uses_in(const boost::json::value& result) {
  return fields_of(result.at("bookings"), {"id", "status", "booked_core_seconds",
                                           "used_core_seconds", "started", "late_max"});
}

TEST_CASE("in a full pool without preemption, a booked job starts on time") {
  const FullPool pool(booked_job(1, 1200));
  CHECK(run_of(pool.json(), "1.0") == "2000 2400 completed;");

  const auto result = pool.json(pool.booking(order_for("r1", 1500)));
  CHECK(run_of(result, "1.0") == "1500 1900 completed;");
  CHECK(uses_in(result) == "r1 accepted 2000 1600 1 0;");
  CHECK(result.at_pointer("/groups/0/evictions") == 0);
}

TEST_CASE("drained room is backfilled, and a job that overruns there is stopped") {
  const FullPool pool(booked_job(1, 1200) + past_job(2, "b.z", 1100, 300, "MaxRuntime = 400\n") +
                      past_job(3, "b.z", 1100, 900, "MaxRuntime = 400\n"));
  const auto result = pool.json(pool.booking(order_for("r1", 1500)));
  CHECK(run_of(result, "2.0") == "1100 1400 completed;");
  CHECK(run_of(result, "3.0") == "1100 1500 overran;");
  CHECK(run_of(result, "1.0") == "1500 1900 completed;");
}

TEST_CASE("a booking that is made too late to drain for is reported as late") {
  const FullPool pool(booked_job(1, 1200));
  CHECK(uses_in(pool.json(pool.booking(order_for("r1", 1600, R"("made": 1001,)")))) ==
        "r1 accepted 2000 400 1 400;");
}

TEST_CASE("a replay serves each repeat of a booking, and waits for one far ahead") {
  const FullPool pool(booked_job(1, 1200) + booked_job(2, 4000));
  const auto hourly = pool.json(pool.booking(order_for("r1", 1500, R"("period": "1h",)")));
  CHECK(run_of(hourly, "2.0") == "5100 5500 completed;");
  CHECK(uses_in(hourly) == "r1 accepted 4000 3200 2 0;");
  CHECK(run_of(pool.json(pool.booking(order_for("r1", 900'000))), "1.0") ==
        "900000 900400 completed;");
}

TEST_CASE("a ledger's bookings are replayed") {
  const FullPool pool(booked_job(1, 1200));
  REQUIRE(run_parley({"reserve", "add", "--group=a", "--user=x", "--cpus=4", "--jobs=1",
                      "--for=500", "--from=1500", "--now=0", "--config=pool.conf",
                      "--machines=machines.ads", "--db=pool.db"},
                     {.folder = pool.scratch.folder()})
              .status == 0);
  CHECK(uses_in(pool.json({"--db", "pool.db"})) == "r1 accepted 2000 1600 1 0;");

  std::filesystem::copy_file(pool.scratch.path("pool.db"), pool.scratch.path("workload"),
                             std::filesystem::copy_options::overwrite_existing);
  CHECK(uses_in(pool.json()) == "r1 accepted 2000 0 0 null;");
  CHECK(uses_in(pool.json({"--db", "workload"})) == "r1 accepted 2000 0 0 null;");
}

TEST_CASE("a faulty file of bookings is refused with its cause") {
  const FullPool pool(booked_job(1, 1200));
  const auto complaint = [&](const std::string& orders) {
    const Outcome outcome = pool.run(pool.booking(orders));
    CHECK(outcome.status == 1);
    return outcome.err;
  };
  CHECK_THAT(complaint(order_for("r1", 0) + ",\n" + order_for("", 0)),
             Contains("bookings.json:2") && Contains("booking 2: give it an \"id\""));
  CHECK_THAT(complaint(order_for("r1", 0, R"("maid": 5,)")), Contains("maid"));
  CHECK_THAT(complaint(order_for("r1", 0, R"("made": -5,)")), Contains("Unix seconds"));
  CHECK(uses_in(pool.json(pool.booking(""))).empty());
}

TEST_CASE("each form of the report says which bookings were refused, and why") {
  const FullPool pool(booked_job(1, 1200));
  std::vector<std::string> words = pool.booking(
      fmt::format("{},{},{}", order_for("r1", 1500), order_for("r2", 1600), order_for("r1", 9000)));
  CHECK(uses_in(pool.json(words)) ==
        "r1 accepted 2000 1600 1 0;r2 refused 0 0 0 null;r1 refused 0 0 1 null;");

  words.insert(words.end(), {"--report", "report.html"});
  CHECK_THAT(pool.run(words).out, Contains("MEAN LATE") && Contains("Booking r2 was refused: ") &&
                                      Contains("earliest time") &&
                                      Contains("an earlier booking has this id"));
  Browser browser;
  browser.open("file://" + pool.scratch.path("report.html"));
  CHECK(browser.texts("#bookings-0 td .good") == std::vector<std::string>{"accepted"});
  CHECK_THAT(browser.texts("#bookings-0").at(0), Contains("earliest time"));
  browser.screenshot("simulation-bookings");
  CHECK(browser.errors().empty());
}

}  // namespace
}  // namespace parley::testing
