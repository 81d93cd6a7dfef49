#include "config/submit/submit.h"

#include <random>

#include <boost/json.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/evaluate.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "classad/unparse.h"
#include "config/submit/environment.h"
#include "tests/support/scratch.h"

namespace parley::submit {
namespace {

using Catch::Contains;
using classad::Ad;
using classad::Name;
using classad::Value;

Context context_in(const testing::Scratch& scratch) {
  return {"ana", "example.org", 12, 1'800'000'000, scratch.folder()};
}

Submission expand_text(const std::string& text, const Context& context) {
  return expand({"job.sub", "executable = /bin/true\n" + text}, context);
}

Value value_in(const Ad& job, std::string_view name, const Ad* machine = nullptr) {
  return classad::Evaluator(0).attribute(Name(name), job, machine);
}

// In the form of the conformance cases.
boost::json::value as_json(const Value& value) {
  using classad::Type;
  boost::json::object json = {{"type", to_string(value.type())}};
  if (value.is(Type::boolean)) json["value"] = value.as_boolean();
  if (value.is(Type::integer)) json["value"] = value.as_integer();
  if (value.is(Type::real)) json["value"] = value.as_real();
  if (value.is(Type::string)) json["value"] = value.as_string();
  if (value.is(Type::list)) {
    boost::json::array& elements = json["value"].emplace_array();
    for (const Value& element : value.as_list()) elements.push_back(as_json(element));
  }
  return json;
}

void check_job(const Ad& job, const boost::json::object& expected) {
  for (const auto& [name, value] : expected) {
    if (name != "argv") {
      CHECK(as_json(value_in(job, name)) == value);
      continue;
    }
    const Value argv = value_in(job, "Argv");
    boost::json::array words;
    for (const Value& word : argv.as_list()) words.emplace_back(word.as_string());
    CHECK(words == value.as_array());
  }
}

TEST_CASE("submit files give the jobs that HTCondor gives") {
  for (const std::string& line : testing::source_lines("tests/data/submit.jsonl")) {
    INFO(line);
    const boost::json::object test = boost::json::parse(line).as_object();
    const testing::Scratch scratch;
    for (const auto& file : test.at("files").as_object()) {
      scratch.write(file.key(), file.value().as_string());
    }
    const File file{test.at("files").as_object().begin()->key()};
    if (test.contains("error")) {
      CHECK_THROWS_AS(expand(file, context_in(scratch)), Error);
      continue;
    }
    const std::vector<Ad> jobs = expand(file, context_in(scratch)).jobs;
    const boost::json::array& expected = test.at("expect").as_array();
    REQUIRE(jobs.size() == expected.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) check_job(jobs[i], expected[i].as_object());
  }
}

// The top of submit_cases.txt explains these.
struct SubmitCase {
  std::string title;
  std::string text;
  std::vector<std::string> overrides;
  std::vector<std::pair<std::string, std::string>> checks;
};

std::vector<SubmitCase> submit_cases() {
  std::vector<SubmitCase> cases;
  for (const std::string& line : testing::source_lines("tests/config/submit_cases.txt")) {
    if (line.starts_with("== ")) {
      cases.push_back({line});
    } else if (cases.empty()) {
      continue;
    } else if (line.starts_with("> append ")) {
      cases.back().overrides.push_back(line.substr(line.find(' ', 2)));
    } else if (line.starts_with("> ")) {
      const std::size_t space = line.find(' ', 2);
      cases.back().checks.emplace_back(line.substr(2, space - 2), line.substr(space + 1));
    } else {
      cases.back().text += line + "\n";
    }
  }
  return cases;
}

std::string values_of(const Submission& made, std::string_view name, const Ad* machine = nullptr) {
  std::vector<std::string> values;
  values.reserve(made.jobs.size());
  for (const Ad& job : made.jobs) values.push_back(unparse(value_in(job, name, machine)));
  return fmt::format("{}", fmt::join(values, " | "));
}

std::string fits(const Submission& made, std::string_view changes) {
  std::map<std::string, std::string> facts = config::system_host().facts();
  const Ad machine = classad::parse_ad(
      fmt::format(R"([Arch = "{}"; OpSys = "LINUX"; Cpus = 4; Memory = 4096; Disk = 1000000; )"
                  R"(GPUs = 0; FileSystemDomain = "example.org"; {}])",
                  facts["ARCH"], changes));
  return values_of(made, "Requirements", &machine);
}

void check_submission(const SubmitCase& test, const Submission& made, const Context& context) {
  std::string warnings;
  for (const Diagnostic& warning : made.warnings) warnings += to_string(warning) + "\n";
  INFO(warnings);
  std::size_t expected_warnings = 0;
  for (auto [subject, text] : test.checks) {
    if (const std::size_t at = text.find("FOLDER"); at != std::string::npos) {
      text.replace(at, std::string_view("FOLDER").size(), context.working_folder);
    }
    if (subject == "warning") {
      CHECK_THAT(warnings, Contains(text));
      ++expected_warnings;
    } else if (subject == "jobs") {
      CHECK(std::to_string(made.jobs.size()) == text);
    } else if (subject == "written") {
      const std::size_t space = text.find(' ');
      const classad::Expr* written = made.jobs.at(0).find(Name(text.substr(0, space)));
      REQUIRE(written != nullptr);
      CHECK(unparse(*written) ==
            unparse(classad::parse_expression(text.substr(space), classad::Syntax::new_style)));
    } else if (subject == "fits") {
      const std::size_t arrow = text.find(" -> ");
      CHECK(fits(made, text.substr(0, arrow)) == text.substr(arrow + 4));
    } else {
      CHECK(values_of(made, subject) == text);
    }
  }
  CHECK(made.warnings.size() == expected_warnings);
}

TEST_CASE("submit files are honoured, warned about or refused as the manual says") {
  const testing::Scratch scratch;
  scratch.write("rows.csv", "\xEF\xBB\xBFname,size\r\nann , 1\r\n\r\nbo,2\r\n");
  scratch.write("data/common.sub", "priority = 4\nrequest_cpu = 2\n");
  setenv("PARLEY_TEST_A", "a b", 1);
  setenv("PARLEY_TEST_B", "b", 1);
  const std::vector<SubmitCase> cases = submit_cases();
  REQUIRE(!cases.empty());
  for (const SubmitCase& test : cases) {
    INFO(test.title);
    Context context = context_in(scratch);
    context.overrides = test.overrides;
    if (test.checks.at(0).first == "error") {
      CHECK_THROWS_WITH(expand_text(test.text, context), Contains(test.checks[0].second));
    } else {
      check_submission(test, expand_text(test.text, context), context);
    }
  }
}

TEST_CASE("jobs share a base and hold only what differs") {
  const testing::Scratch scratch;
  const std::vector<Ad> jobs =
      expand_text("arguments = $(Process)\nrequest_memory = $(m)\nqueue 2 m in (1G 2G)",
                  context_in(scratch))
          .jobs;
  REQUIRE(jobs.size() == 4);
  for (const Ad& job : jobs) CHECK(job.base() == jobs[0].base());
  CHECK(jobs[0].own().size() == 1);  // ProcId
  CHECK(jobs[1].own().size() == 2);  // and Argv
  CHECK(jobs[2].own().size() == 3);  // and RequestMemory
}

TEST_CASE("the limit on jobs counts every queue statement") {
  const testing::Scratch scratch;
  Context context = context_in(scratch);
  context.most_jobs = 5;
  CHECK(expand_text("queue 3\nqueue 2", context).jobs.size() == 5);
  CHECK_THROWS_WITH(expand_text("queue 3\nqueue 3", context),
                    Contains("job.sub:3: this makes over 5"));
}

TEST_CASE("a random macro is drawn for each job") {
  const testing::Scratch scratch;
  const std::vector<Ad> jobs =
      expand_text(
          "r = random(1000000000000)\n+A = $RANDOM_INTEGER(0,1000000000000)\n"
          "+B = $INT(r)\nqueue 2",
          context_in(scratch))
          .jobs;
  CHECK(jobs[1].own().size() == 3);
}

TEST_CASE("a list makes the jobs that one queue statement for each item would") {
  const std::vector<std::string> commands = {
      "request_cpus", "request_gpus", "request_memory", "request_fpga",        "require_fpga",
      "require_gpus", "+RequestCpus", "+RequestGPUs",   "gpus_minimum_memory", "requirements",
      "+Out",         "output",       "hold",           "nice_user",           "accounting_group",
      "+JobPrio",     "priority",     "arguments",      "max_retries",         "+X"};
  const std::vector<std::string> values = {"$(a)", "$(b)", "2", "$(Process)", "$(v$(a))"};
  const testing::Scratch scratch;
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    std::string text = "v1 = $(b)\nv2 = 3\n";
    for (int i = 0; i < 8; ++i) {
      text += commands[random() % commands.size()] + " = ";
      text += values[random() % values.size()] + "\n";
    }
    std::string listed = text + "queue a,b from (\n";
    for (int row = 0; row < 5; ++row) {
      const std::string a = std::to_string(random() % 3);
      const std::string b = random() % 2 == 0 ? "" : std::to_string(random() % 3);
      listed += fmt::format("{},{}\n", a, b);
      text += fmt::format("a = {}\nb = {}\nqueue\n", a, b);
    }
    INFO(listed);
    CHECK((expand_text(listed + ")", context_in(scratch)).jobs ==
           expand_text(text, context_in(scratch)).jobs));
  }
}

TEST_CASE("an environment survives its text") {
  const Variables variables = {{"A", ""}, {"B", "it's \"x\" =\t'"}, {"C", "$HOME;\\"}};
  CHECK((parse_environment(format_environment(variables)) == variables));
  CHECK(parse_environment("A=1 A=x' 'y").at("A") == "x y");
  CHECK_THROWS_AS(parse_environment("A=1 B"), Error);
}

}  // namespace
}  // namespace parley::submit
