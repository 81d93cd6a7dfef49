#include <cmath>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "classad/support/unicode.h"
#include "tests/tools/run.h"
#include "tools/cli/output.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

using testing::run_parley;
using Words = std::vector<std::string>;

TEST_CASE("help and the version go to standard output") {
  CHECK_THAT(run_parley({"--version"}).out, Catch::Matches(R"(parley \d+\.\d+\.\d+\n)"));
  const testing::Outcome help = run_parley({"history", "--help"});
  CHECK(help.status == 0);
  CHECK_THAT(help.out, Catch::Contains("--since"));
}

TEST_CASE("wrong usage is status 2, and says what is wrong") {
  const auto [arguments, complaint] = GENERATE(table<Words, std::string>({
      {Words{}, "a command is needed"},
      {{"histroy"}, "did you mean 'history'"},
      {{"history", "--colour"}, "--colour"},
      {{"history", "--db"}, "--db"},
      {{"history", "usage"}, "usage"},
      {{"history", "--limit", "-1"}, "whole number"},
      {{"history", "--since", "2027-02-30"}, "Unix seconds"},
      {{"history", "--since", "20270116"}, "write 2027-01-16 for the date, or 020270116 for"},
      {{"usage", "--until", "2027"}, "write 2027-01-01 for the date, or 02027 for"},
      {{"usage", "--user", "a@x", "--set-floor", "nan"}, "takes a number"},
  }));
  const testing::Outcome outcome = run_parley(arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Catch::StartsWith("parley: ") && Catch::Contains(complaint));
}

TEST_CASE("output that cannot be written is a failure") {
  const testing::Outcome outcome = run_parley({"--version"}, {.output = "/dev/full"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Catch::Contains("standard output"));
}

TEST_CASE("times are Unix seconds or ISO 8601") {
  for (const char* text :
       {"1799398800", "2027-01-08T09:00:00Z", "2027-01-08 09:00z", "2027-01-08T10:30:00.250+01:30",
        "20270108T040000-0500", " 2027-01-08 11:00 +02 "}) {
    CAPTURE(text);
    CHECK(parse_time(text) == 1799398800);
  }
  for (const char* text : {"", "-5", "1e9", "1799398800000", "2027-02-29", "2027-00-10", "2027-1-8",
                           "2027-01-08T25:00", "2027-01-08T09:00:00Zulu", "1969-12-31T00:00Z"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_time(text));
  }
  CHECK(parse_time(format_time(1799398800)) == 1799398800);
}

TEST_CASE("weights and durations are short") {
  CHECK(format_weight(70) == "70");
  CHECK(format_weight(100.0 / 3) == "33.33");
  CHECK(format_weight(0.0025) == "0.0025");
  CHECK(format_weight(-1e-12) == "0");
  CHECK(format_duration(0.012) == "12 ms");
  CHECK(format_duration(59.99) == "1m 00s");
  CHECK(format_duration(7500) == "2h 05m");
  CHECK(format_duration(273600) == "3d 04h");
}

TEST_CASE("JSON has plain numbers, and is valid for any input") {
  Json numbers;
  numbers.value(std::vector<double>{70, 0.25, -1e300, std::nan(""), HUGE_VAL});
  CHECK(numbers.text() == "[70, 0.25, -1e+300, null, null]");

  Json json;
  json.begin_array().begin_object().field("a\"", "é\n\\\xff\xe2\x82").end_object();
  json.begin_object().key("b").begin_object().end_object().field("c", true).end_object();
  CHECK(boost::json::parse(json.end_array().text()) ==
        boost::json::parse(R"([{"a\"": "é\n\\\ufffd\ufffd\ufffd"}, {"b": {}, "c": true}])"));
}

TEST_CASE("a table aligns by what the terminal shows") {
  Table table({{"NAME"}, {"N", Cells::numbers}});
  table.add_row({"日本語", "1"});
  table.add_row({"é", "250"});
  table.add_row({"\x1b\xff", "3"});
  CHECK(table.render(std::nullopt) ==
        "NAME        N\n"
        "日本語      1\n"
        "é         250\n"
        "\\x1b\\xff    3\n");
}

TEST_CASE("a narrow table keeps a job's id and its user's name") {
  Table table({{"JOB", Cells::jobs}, {"OF", Cells::submitters}});
  table.add_row({"submit.example.org#7654321.0", "group_physics.production.ana@example.org"});
  CHECK_THAT(table.render(22), Catch::EndsWith("7654321.0     ana\n"));
}

TEST_CASE("a table shortens text, never numbers, and only to fit a terminal") {
  Table table({{"WHO", Cells::submitters}, {"WHERE"}, {"N", Cells::numbers}});
  table.add_row({"physics.ana@example.org", "slot1@node-17.example.org", "1234567890"});
  CHECK_THAT(table.render(std::nullopt),
             Catch::EndsWith("physics.ana@example.org  slot1@node-17.example.org  1234567890\n"));
  CHECK_THAT(table.render(40), Catch::EndsWith("physics.ana    slot1@no….org  1234567890\n"));
  for (std::size_t width = 0; width < 16; ++width) {
    CHECK(display_width(shortened("日本語のé名前です", width)) <= width);
  }
}

}  // namespace
}  // namespace parley::cli
