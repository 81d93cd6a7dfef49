#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "tests/accountant/sample.h"
#include "tests/support/scratch.h"
#include "tests/tools/live_pool.h"
#include "tools/cli/csv.h"

namespace parley::testing {
namespace {

// The sample cycle held from noon UTC on 2027-03-27 for two days. Europe's clocks changed between.
struct PoolOverWeekend {
  static constexpr std::int64_t kStart = 1'806'148'800;
  Scratch scratch;
  std::string db = scratch.path("parley.db");

  PoolOverWeekend() {
    record_cycle(db, sample_cycle(kStart));
    record_cycle(db, sample_cycle(kStart + 2 * std::int64_t{86'400}));
  }

  Outcome usage(std::vector<std::string> words, const std::string& zone = "UTC") const {
    words.insert(words.begin(), {"usage", "--db", db});
    return run_parley(words, {.environment = {{"TZ", zone}}});
  }
};

TEST_CASE_METHOD(PoolOverWeekend, "usage over a period sets promised against delivered") {
  const Outcome outcome = usage({"--since", "2027-03-28", "--until", "2027-03-28 10:00"});
  CHECK(outcome.err.empty());
  CHECK(outcome.out == R"(Weighted hours from 2027-03-28 00:00:00 to 2027-03-28 10:00:00

GROUP              PROMISED    DUE  DELIVERED  OF DUE  WAITING
<none>                 1000  567.5        210     37%    357.5
  Physics               700    400         80     20%      320
    Physics.higgs       350    350         80     23%      320
  physics2              100    100        120    120%     37.5
)");
  CHECK(usage({"--by", "user", "--group", "physics", "--csv"}).out ==
        "submitter,group,since,until,promised_hours,due_hours,delivered_hours,waiting_hours,"
        "estimated\r\nPhysics.higgs.ana@example.org,Physics.higgs,2027-03-27 12:00:00,"
        "2027-03-29 12:00:00,1680,1680,384,1536,false\r\n");
  CHECK_THAT(usage({"--since", "2020-01-01"}).err, Catch::Contains("only from 2027-03-27 12:00"));
  CHECK_THAT(usage({"--group", "physcs"}).err, Catch::Contains("did you mean Physics?"));
  CHECK(usage({"--by", "week"}).status == 2);
  CHECK(usage({"--csv", "--json"}).status == 2);
}

TEST_CASE_METHOD(PoolOverWeekend, "usage by day follows the reader's time zone") {
  const auto report = boost::json::parse(
      usage({"--by", "day", "--user", "cy", "--json"}, "CET-1CEST,M3.5.0,M10.5.0/3").out);
  std::map<std::string, std::int64_t> hours;
  for (const auto& day : report.at("days").as_array()) {
    hours[day.at("name").as_string().c_str()] = day.at("delivered_seconds").as_int64() / 3600;
  }
  CHECK(hours == decltype(hours){{"2027-03-27", 11}, {"2027-03-28", 23}, {"2027-03-29", 14}});
}

TEST_CASE("a live pool reports a period as its ledger does") {
  LivePool pool;
  pool.server().stop();
  std::filesystem::remove_all(pool.dir());
  std::filesystem::create_directory(pool.dir());
  for (const std::int64_t time : {1000, 100'000, 200'000}) {
    record_cycle(pool.dir() + "/parley.db", sample_cycle(time));
  }
  const auto report = [&pool](const char* by) {
    return pool.json({"usage", "--since", "5000", "--until", "150000", "--by", by});
  };
  const boost::json::array stopped{report("user"), report("group"), report("day")};
  CHECK(stopped[1].at("groups").at(0).at("delivered_seconds") == 21 * 145'000);
  pool.start_server();
  CHECK(boost::json::array{report("user"), report("group"), report("day")} == stopped);
}

TEST_CASE("no text in a CSV cell is taken for a formula") {
  const auto [text, cell] = GENERATE(table<std::string, std::string>({
      {"ana@x", "ana@x"},
      {"=1+1", "'=1+1"},
      {" @SUM(A1)", " '@SUM(A1)"},
      {"-2", "'-2"},
      {"a,\"b\"", R"("a,""b""")"},
      {"a;+1", R"("a;'+1")"},
      {"\x1b=1", R"(\x1b=1)"},
  }));
  CHECK(cli::Csv().cell(text).cell(0.25).text() == cell + ",0.25");
}

}  // namespace
}  // namespace parley::testing
