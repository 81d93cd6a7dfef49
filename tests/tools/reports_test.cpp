#include "tools/cli/reports.h"

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "tests/accountant/sample.h"
#include "tests/support/scratch.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

// Two cycles one half-life apart, at 09:00 and 10:00 UTC on 2027-01-08.
struct RecordedPool {
  Scratch scratch;
  std::string db = scratch.path("parley.db");

  RecordedPool() {
    record_cycle(db, sample_cycle(1799398800));
    record_cycle(db, sample_cycle(1799402400));
  }

  Outcome run(Words words) const {
    words.insert(words.end(), {"--db", db});
    return run_parley(words);
  }

  boost::json::value report(Words words) const {
    words.emplace_back("--json");
    const Outcome outcome = run(words);
    CHECK(outcome.err.empty());
    REQUIRE(outcome.status == 0);
    return boost::json::parse(outcome.out);
  }
};

TEST_CASE_METHOD(RecordedPool, "usage reports priorities, groups and limits") {
  const auto usage = report({"usage"});
  CHECK(usage.at("submitters").at(2) == boost::json::parse(R"({
    "name": "physics2.bo@example.org", "group": "physics2", "priority": 62.5,
    "real_priority": 6.25, "factor": 10, "usage": 12, "demand": 4, "accumulated_seconds": 43200,
    "floor": 0, "ceiling": null})"));
  CHECK(usage.at("groups").at(1).at("past_usage") == 4);
  CHECK(usage.at("groups").at(1).at("accumulated_seconds") == 8 * 3600);
  CHECK(usage.at("limits") == boost::json::parse(R"([{"name": "matlab", "size": 10, "used": 4}])"));
  CHECK(run({"usage"}).out == R"(As of cycle 2, 2027-01-08 10:00:00

SUBMITTER                      PRIORITY  REAL  FACTOR  USAGE  HOURS
physics2.bo@example.org            62.5  6.25      10     12     12
cy@example.org                      750  0.75    1000      1      1
Physics.higgs.ana@example.org      4250  4.25    1000      8      8

GROUP          QUOTA  USAGE  PAST USAGE  HOURS
<none>           100     21        10.5     21
Physics           70      8           4      8
Physics.higgs     35      8           4      8
physics2          10     12           6     12

LIMIT   USED  SIZE
matlab     4    10
)");
}

TEST_CASE_METHOD(RecordedPool, "terms last through cycles until they are cleared") {
  report({"usage", "--user", kBo, "--set-factor", "4", "--set-floor", "2", "--set-ceiling", "9"});
  record_cycle(db, sample_cycle(1799402400));
  auto bo = report({"usage", "--user", kBo, "--clear-floor"}).at("submitters").at(0);
  CHECK(bo.at("priority") == 25);
  CHECK(bo.at("floor") == 0);
  CHECK(bo.at("ceiling") == 9);

  bo = report({"usage", "--user", kBo, "--clear-factor", "--clear-ceiling"}).at("submitters").at(0);
  CHECK(bo.at("factor") == 10);
  CHECK(bo.at("ceiling").is_null());
}

TEST_CASE_METHOD(RecordedPool, "terms for a new name are set, with the nearest known one named") {
  const Outcome outcome = run({"usage", "--user", "cy@exmaple.org", "--set-ceiling", "0"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("warning") && Contains("did you mean cy@example.org"));
  CHECK(report({"usage", "--user", "cy@exmaple.org"}).at("submitters").at(0).at("ceiling") == 0);
}

TEST_CASE_METHOD(RecordedPool, "a refused request leaves the ledger as it was") {
  const auto [words, status, complaint] = GENERATE(table<Words, int, std::string>({
      {{"usage", "--set-factor", "2"}, 2, "--user"},
      {{"usage", "--user", kCy, "--set-factor", "0"}, 2, "from 1"},
      {{"usage", "--user", kCy, "--set-ceiling", "-1"}, 2, "--clear-ceiling"},
      {{"usage", "--user", kCy, "--set-floor", "1", "--clear-floor"}, 2, "not both"},
      {{"usage", "--user", kCy, "--set-floor", "5", "--set-ceiling", "4"}, 1, "above a ceiling"},
      {{"usage", "--user", "cy", "--set-floor", "5"}, 1, "did you mean cy@example.org"},
      {{"usage", "--user", "di@example.org", "--clear-floor"}, 1, "not in the ledger"},
      {{"history", "--since", "9", "--until", "8"}, 2, "later than"},
      {{"history", "--constraint", "weight >"}, 1, "--constraint:1:"},
  }));
  const std::string before = contents_of(db);
  const Outcome outcome = run(words);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, Contains(complaint));
  CHECK((contents_of(db) == before));
}

TEST_CASE_METHOD(RecordedPool, "quotas shows the tree") {
  CHECK(run({"quotas"}).out == R"(As of cycle 2, 2027-01-08 10:00:00

GROUP              CONFIGURED  QUOTA  DEMAND  USAGE  SURPLUS
<none>                      -    100      45     21        0
  Physics                  70     70      40      8   capped
    Physics.higgs         50%     35      40      8   capped
  physics2                 10     10       4     12        2
)");
  CHECK(report({"quotas"}).at("groups").at(3) == boost::json::parse(R"({
    "name": "physics2", "parent": "<none>", "quota": 10, "demand": 4, "usage": 12, "surplus": 2,
    "accept_surplus": true, "quota_kind": "static", "configured_quota": 10, "own_quota": 10,
    "own_usage": 12})"));
}

TEST_CASE_METHOD(RecordedPool, "history filters matches and evictions") {
  const auto [filter, matches, evictions] = GENERATE(table<Words, std::size_t, std::size_t>({
      {Words{}, 6, 4},
      {{"--evictions"}, 0, 4},
      {{"--user", kCy}, 2, 0},
      {{"--user", "ana"}, 2, 4},
      {{"--user", "physics2.bo"}, 2, 4},
      {{"--group", "PHYSICS"}, 2, 4},
      {{"--group", "<none>"}, 2, 0},
      {{"--since", "2027-01-08 10:00"}, 3, 2},
      {{"--until", "1799398800"}, 3, 2},
      {{"--constraint", "Weight < 1 && cycle == 2"}, 1, 0},
      {{"--constraint", R"(rule == "reclaim" && lost_seconds == 3600)"}, 0, 2},
      {{"--limit", "3"}, 3, 3},
      {{"--limit", "1", "--user", "ana"}, 1, 1},
  }));
  Words words = filter;
  words.insert(words.begin(), "history");
  CAPTURE(words);
  const auto history = report(words);
  CHECK(history.at("matches").as_array().size() == matches);
  CHECK(history.at("evictions").as_array().size() == evictions);
}

TEST_CASE_METHOD(RecordedPool, "history tells an unknown name from an empty period") {
  const auto [filter, note] = GENERATE(table<Words, std::string>({
      {{"history", "--user", "%"}, "no user %"},
      {{"history", "--user", "ana", "--group", "physics2"}, "no user ana in that group"},
      {{"history", "--group", "physics.hig"}, "no group physics.hig; did you mean Physics.higgs?"},
  }));
  const Outcome outcome = run(filter);
  CHECK(outcome.out == "0 matches, 0 evictions\n");
  CHECK_THAT(outcome.err, Contains(note));
  CHECK(run({"history", "--group", "physics", "--since", "2030-01-01"}).err.empty());
  CHECK(run({"history", "--user", "ana", "--since", "2030-01-01"}).err.empty());
}

TEST_CASE_METHOD(RecordedPool, "history says who lost what, to whom, and by which rule") {
  const auto history = report({"history", "--limit", "3"});
  CHECK(history.at("matches").at(0) == boost::json::parse(R"({
    "cycle": 2, "time": 1799402400, "job": "1.0", "schedd": "ap1", "machine": "slot1@n1",
    "submitter": "Physics.higgs.ana@example.org", "group": "Physics.higgs", "weight": 8,
    "preempts": ["slot1_1@n1", "slot1_2@n1"]})"));
  CHECK(history.at("evictions").at(1) == boost::json::parse(R"({
    "cycle": 2, "time": 1799402400, "slot": "slot1_1@n1", "job": "7.0", "schedd": "ap1",
    "machine": "slot1@n1", "submitter": "physics2.bo@example.org", "group": "physics2", "weight": 6,
    "rule": "reclaim", "run_seconds": 600, "lost_seconds": 3600, "by_job": "1.0",
    "by_schedd": "ap1", "by_submitter": "Physics.higgs.ana@example.org",
    "by_group": "Physics.higgs"})"));
  CHECK_THAT(run({"history"}).out,
             Contains("6 matches, 4 evictions") && Contains("reclaim  1h 00m"));
  CHECK_THAT(run({"history", "--constraint", "wieght > 1"}).err, Contains("did you mean weight"));
}

TEST_CASE("history's tables fit 80 columns, however long the names") {
  std::vector<accountant::Match> matches = sample_cycle(0).matches;
  matches[0].machine = matches[0].evictions[0].slot = "slot1_17@" + std::string(90, 'n');
  matches[0].schedd = "another-access-point.example.org";
  const std::vector<std::int64_t> times(matches.size(), 1799398800);
  const std::string text =
      cli::match_table(matches, times).render(80) + cli::eviction_table(matches, times).render(80);
  CHECK_THAT(text, Contains("ap1#2.0"));
  for (const std::string_view line : split_list(text, "\n")) CHECK(display_width(line) <= 80);
}

TEST_CASE("without --db, reports look in PARLEY_DIR, then the state folder, and create nothing") {
  const std::string command = GENERATE("usage", "quotas", "history");
  const Scratch scratch;
  RunOptions options;
  for (const auto& [variable, file] :
       {std::pair{"HOME", ".local/state/parley/parley.db"},
        std::pair{"XDG_STATE_HOME", "parley/parley.db"}, std::pair{"PARLEY_DIR", "parley.db"}}) {
    options.environment[variable] = scratch.folder();
    const Outcome missing = run_parley({command}, options);
    CHECK(missing.status == 1);
    CHECK_THAT(missing.err, Contains(scratch.path(file)) && Contains("parley negotiate"));
    CHECK_FALSE(std::filesystem::exists(scratch.path(file)));

    record_cycle(scratch.write(file, ""), sample_cycle(0));
    CHECK(run_parley({command}, options).status == 0);
  }
}

}  // namespace
}  // namespace parley::testing
