#include <set>

#include <boost/json.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "config/configuration.h"
#include "config/macro/limits.h"
#include "tests/config/fake_host.h"
#include "tests/support/scratch.h"

namespace parley::config {
namespace {

namespace json = boost::json;
using Catch::Contains;
using testing::FakeHost;

struct Outcome {
  std::map<std::string, std::string> values;
  std::string warnings;
  std::string error;
};

// With no names, all that the files define.
Outcome load(const Host& host, const std::string& file, const std::vector<std::string>& names) {
  Outcome outcome;
  Warnings warnings;
  try {
    const auto configuration = Configuration::from_file(file, warnings, host);
    for (const Knob& knob : configuration.get(names.empty() ? configuration.names() : names)) {
      outcome.values[knob.name] = knob.value.value_or("");
    }
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  for (const Diagnostic& warning : warnings) outcome.warnings += to_string(warning) + "\n";
  return outcome;
}

Outcome load_text(const std::string& text, const std::vector<std::string>& names = {}) {
  FakeHost host;
  host.files["main.conf"] = text;
  return load(host, "main.conf", names);
}

std::string text_of(const json::value* value) {
  return value != nullptr && value->is_string() ? value->as_string().c_str() : "";
}

// "error" is true or a part of the message; "warning" is a part of the warnings.
void check_language_case(const json::object& test) {
  INFO(json::serialize(test));
  FakeHost host;
  const json::object& files = test.at("files").as_object();
  for (const auto& file : files) host.files[file.key()] = text_of(&file.value());
  std::vector<std::string> names;
  std::map<std::string, std::string> expected;
  if (const json::value* expect = test.if_contains("expect")) {
    for (const auto& knob : expect->as_object()) {
      expected[names.emplace_back(knob.key())] = text_of(&knob.value());
    }
  }

  const Outcome outcome = load(host, files.begin()->key(), names);
  INFO(outcome.error << outcome.warnings);
  CHECK(outcome.error.empty() != test.contains("error"));
  CHECK(outcome.warnings.empty() != test.contains("warning"));
  CHECK_THAT(outcome.error, Contains(text_of(test.if_contains("error"))));
  CHECK_THAT(outcome.warnings, Contains(text_of(test.if_contains("warning"))));
  CHECK(outcome.values == expected);
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

// M0 is `seed`, and each later macro holds `copies` of the one before.
std::string macro_chain(std::string_view seed, int length, std::size_t copies) {
  std::string text = fmt::format("M0 = {}\n", seed);
  for (int i = 1; i <= length; ++i) {
    text += fmt::format("M{} = {}\n", i, repeated(fmt::format("$(M{})", i - 1), copies));
  }
  return text;
}

TEST_CASE("files mean what they mean to HTCondor, but for the listed departures") {
  std::set<std::string> departures;
  for (const std::string& line : testing::source_lines("tests/data/config_departures.jsonl")) {
    const json::object test = json::parse(line).as_object();
    departures.insert(json::serialize(test.at("files")));
    check_language_case(test);
  }
  for (const std::string& line : testing::source_lines("tests/data/config.jsonl")) {
    const json::object test = json::parse(line).as_object();
    if (!departures.contains(json::serialize(test.at("files")))) check_language_case(test);
  }
}

TEST_CASE("functions, templates, local files and messages follow the manual") {
  for (const std::string& line : testing::source_lines("tests/data/config_manual.jsonl")) {
    check_language_case(json::parse(line).as_object());
  }
}

TEST_CASE("a value remembers the line that last set it") {
  const testing::Scratch scratch;
  const std::string local = scratch.write("config.d/10-site", "\nB = $(B) \\\n  more\n");
  scratch.write("config.d/folder/skipped", "A = never\n");
  const std::string top = scratch.write(
      "condor_config", "# note\nA = 1\nB = 2\nLOCAL_CONFIG_DIR = $(CONFIG_ROOT)/config.d\n");
  Warnings warnings;
  const auto knobs = Configuration::from_file(top, warnings).get({"A", "B", "SLOT_WEIGHT"});
  CHECK(knobs[0].where == Location{top, 2});
  CHECK(knobs[1].where == Location{local, 2});
  CHECK(knobs[1].value == "2 more");
  CHECK(knobs[2].where == Location{});
  CHECK(warnings.empty());
}

TEST_CASE("a dump takes nothing from this host's local files") {
  const testing::Scratch scratch;
  scratch.write("config.d/10-site", "A = local\n");
  const std::string dump =
      scratch.write("dump",
                    "# Configuration from machine: cm.example.org\nA = dumped\n"
                    "LOCAL_CONFIG_DIR = $(CONFIG_ROOT)/config.d\nLOCAL_CONFIG_FILE = absent\n");
  Warnings warnings;
  CHECK(Configuration::from_file(dump, warnings).get({"A"})[0].value == "dumped");
  CHECK(warnings.empty());
}

TEST_CASE("what is not a readable text file is refused by name") {
  const testing::Scratch scratch;
  const std::string wide = scratch.write("wide", std::string("\xFF\xFE"
                                                             "A\0=\0",
                                                             6));
  CHECK_THAT(load(system_host(), wide, {}).error, Contains("wide") && Contains("UTF-16"));
  CHECK_THAT(load(system_host(), scratch.path("absent"), {}).error, Contains("absent: no such"));
  CHECK_THAT(load(system_host(), scratch.folder(), {}).error, Contains("cannot be read"));
}

TEST_CASE("random functions draw every allowed value and no other") {
  std::string text = "LIST = a, b c\n";
  for (int i = 0; i < 100; ++i) {
    text += fmt::format("N{0} = $RANDOM_INTEGER(-5,6,5)\nC{0} = $RANDOM_CHOICE(LIST)\n", i);
  }
  std::set<std::string> drawn;
  for (const auto& entry : load_text(text).values) drawn.insert(entry.second);
  CHECK(drawn == std::set<std::string>{"-5", "0", "5", "a", "b", "c", "a, b c"});
}

TEST_CASE("expansion is bounded in depth, size and work") {
  CHECK(load_text(macro_chain("x", 150, 1), {"M150"}).values["M150"] == "x");
  CHECK_THAT(load_text(macro_chain("x", 1000, 1), {"M1000"}).error, Contains("nest over 200"));
  CHECK_THAT(load_text("A = " + repeated("$(", 5000) + repeated(")", 5000)).error,
             Contains("nest over 200"));
  CHECK_THAT(load_text(macro_chain(repeated("x", 1000), 40, 2), {"M40"}).error,
             Contains("main.conf:41: M40: expands to over 8 MB"));
  CHECK_THAT(load_text(macro_chain("", 60, 2), {"M60"}).error, Contains("too much work"));
  CHECK_THAT(load_text("A = " + repeated("$(", 500'000)).error, Contains("too much work"));
  CHECK_THAT(load_text("A = x\n" + repeated("A = $(A)$(A)\n", 60)).error,
             Contains("main.conf:25: A is longer than 8 MB"));
}

TEST_CASE("a list can be built from very many lines") {
  const std::string text = "A = x\n" + repeated("A = $(A), x\n", 100'000);
  CHECK(load_text(text).values["A"].size() == 300'001);
}

TEST_CASE("files are bounded in size, number and nesting") {
  CHECK_THAT(load_text(std::string(kMostInputBytes + 1, '#')).error, Contains("over 32 MB"));
  CHECK_THAT(load_text("include : main.conf\n").error, Contains("includes nest over 20"));
  CHECK(load_text(repeated("if true\n", 64) + repeated("endif\n", 64)).error.empty());
  CHECK_THAT(load_text(repeated("if true\n", 65)).error, Contains("main.conf:65: if nests"));

  FakeHost host;
  for (int i = 0; i < 10; ++i) {
    host.files[std::to_string(i)] = repeated(fmt::format("include ifexist : {}\n", i + 1), 10);
  }
  CHECK_THAT(load(host, "0", {}).error, Contains("over 10000 files"));
}

TEST_CASE("any soup of the language's tokens loads or is refused with its line") {
  const std::vector<std::string_view> tokens = {
      "A = ", "B = ", "\n",    "\nA = ", "\nB = ",    "$(",       "$INT(",    "$Fdb(",  "$$(",
      ")",    ")",    "A",     "B",      ":",         ",",        "1",        "-",      "%d",
      "\\\n", "#",    "\nif ", "/",      "\nendif\n", "$SUBSTR(", "$CHOICE(", " @=e\n", "\n@e\n"};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    std::string text = "A = ";
    for (int i = 0; i < 10; ++i) text += tokens[random() % tokens.size()];
    const std::string error = load_text(text).error;
    CAPTURE(seed, text, error);
    REQUIRE((error.empty() || error.starts_with("main.conf:")));
  }
}

}  // namespace
}  // namespace parley::config
