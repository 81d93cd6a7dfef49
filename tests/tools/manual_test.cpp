#include "tests/tools/manual.h"

#include <regex>

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pwd.h>
#include <unistd.h>

#include "accountant/ledger/sqlite.h"
#include "classad/support/text.h"
#include "tests/tools/live_pool.h"
#include "tools/cli/command.h"

namespace parley::testing {
namespace {

namespace fs = std::filesystem;

// Somebody who follows the manual in a shell, in a copy of the examples' folder.
class Reader {
 public:
  explicit Reader(RunOptions options = {}) : options_(std::move(options)) {
    fs::create_directory(checkout_.path("tools"));
    fs::copy(PARLEY_SOURCE_DIR "/tools/example", checkout_.path("tools/example"),
             fs::copy_options::recursive);
    options_.program = "bash";
    options_.folder = checkout_.folder();
    options_.environment["PATH"] =
        fs::path(PARLEY_PROGRAM).parent_path().string() + ":/usr/bin:/bin";
  }

  std::string save(std::string_view name, std::string_view text) const {
    return checkout_.write(name, text);
  }

  Outcome type(const std::string& line) {
    if (!line.starts_with("cd ")) return run_parley({"-c", line}, options_);
    options_.folder /= line.substr(3);
    return {};
  }

  // The first `count` lines that the page shows must come in that order, however they are spaced.
  void check(const Transcript& shown, std::size_t count = std::string::npos) {
    const Outcome outcome = type(shown.command);
    const std::regex own_name(fmt::format(R"(\b{}\b)", getpwuid(geteuid())->pw_name));
    const std::string printed =
        evenly_spaced(std::regex_replace(outcome.err + outcome.out, own_name, "ana"));
    CAPTURE(shown.command, printed);
    std::size_t place = 0;
    for (std::size_t i = 0; i < std::min(count, shown.output.size()); ++i) {
      CAPTURE(shown.output[i]);
      place = printed.find(evenly_spaced(shown.output[i]), place);
      REQUIRE(place != std::string::npos);
    }
    if (shown.output.empty()) REQUIRE(outcome.status == 0);
  }

 private:
  static std::string evenly_spaced(std::string_view text) {
    return fmt::format("{}", fmt::join(split_list(text, " "), " "));
  }

  Scratch checkout_;
  RunOptions options_;
};

TEST_CASE("the manual shows what the commands print") {
  const char* page = GENERATE("README.md", "docs/classads.md", "docs/configuration.md",
                              "docs/ledger.md", "docs/tuning-quotas.md", "docs/why.md");
  CAPTURE(page);
  const std::vector<Transcript> transcripts = transcripts_in(page);
  REQUIRE_FALSE(transcripts.empty());
  Reader reader;
  for (const Transcript& shown : transcripts) reader.check(shown);
}

TEST_CASE("every command line in the manual parses") {
  // Up to what the shell would take for itself.
  const std::regex call(R"(\bparley ((?:'[^']*'|"[^"]*"|[^'"#&|;>])*))");
  const std::regex begins_with_call(R"(^(\$ )?(sudo (-u \w+ )?)?parley )");
  std::size_t checked = 0;
  Reader reader;
  for (const std::string& page : manual_pages()) {
    for (const Example& example : examples_in(page)) {
      for (const std::string& line : example.lines) {
        std::smatch prefix;
        std::smatch found;
        if (!std::regex_search(line, prefix, begins_with_call)) continue;
        const auto start = prefix[0].second - std::ssize(std::string_view("parley "));
        std::regex_search(start, line.end(), found, call);
        const std::string words = std::regex_replace(found.str(1), std::regex(" 2$"), "");
        const std::string split = reader.type("printf '%s\\n' " + words).out;
        const std::vector<std::string_view> arguments = split_list(split, "\n");
        CAPTURE(page, line);
        CHECK_NOTHROW(
            cli::check_command_line({arguments.begin(), arguments.end()}, cli::add_commands));
        ++checked;
      }
    }
  }
  CHECK(checked > 30);
}

TEST_CASE("the users' guide runs its jobs") {
  LivePool pool;
  pool.start_worker({"--cpus", "3"});
  Reader reader(pool.local());
  reader.save("hello.sub", example_with("docs/users.md", "queue 3").text());
  // Only the first line of each is the same at any time of day and on any host.
  for (const Transcript& shown : transcripts_in("docs/users.md")) reader.check(shown, 1);
  CHECK(reader.type("cat hello.0.out").out == "hello from job 0\n");
  for (const std::string& line : example_with("docs/users.md", "parley hold").lines)
    reader.check({line});
}

TEST_CASE("the admins' guide has a sound configuration") {
  Reader reader;
  reader.save("pool.conf", example_with("docs/admins.md", "GROUP_NAMES").text());
  reader.check({"parley config check --config pool.conf --json | grep -vq severity"});
}

TEST_CASE("the manual's submit files are accepted") {
  const char* page = GENERATE("docs/machines.md", "docs/placement.md", "docs/submit-files.md",
                              "docs/wide-jobs.md");
  const std::regex submit_command(R"([a-z_]+ *= .*)");
  Reader reader;
  reader.save("one.csv", "");
  std::size_t checked = 0;
  for (const Example& example : examples_in(page)) {
    if (!std::regex_match(example.lines.front(), submit_command)) continue;
    // Placement shows each wish twice: as a command, and as the attribute that it sets.
    for (const bool as_attributes : {false, true}) {
      std::string text;
      for (const std::string& line : example.lines) {
        if (line.starts_with('+') == as_attributes && !line.starts_with("queue"))
          text += line + "\n";
      }
      if (text.empty()) continue;
      const bool has_queue = example.lines.back().starts_with("queue");
      reader.save("job.sub", "App = db\n+App = \"$(App)\"\n" + text + "executable = /bin/true\n" +
                                 (has_queue ? example.lines.back() : "queue 6"));
      const Outcome outcome = reader.type("parley submit --dry-run job.sub");
      CAPTURE(page, text);
      CHECK(outcome.status == 0);
      // No container is started, and a warning says so.
      CHECK(outcome.err.empty() != text.starts_with("container_image"));
    }
    ++checked;
  }
  CHECK(checked > 0);
}

TEST_CASE("the manual's bookings are made") {
  const char* page = "docs/reservations.md";
  Reader reader;
  reader.save("pool.conf", example_with(page, "GROUP_RESERVABLE").text());
  reader.save("machines.ads", R"([Name = "slot1@n1"; PartitionableSlot = true; Cpus = 128;
                                  Memory = 524288; GPUs = 1; Requirements = true])");
  reader.save("booking.json", example_with(page, "\"stages\"").text());
  const std::string on_ledger =
      " --config pool.conf --machines machines.ads --db pool.db --now '2027-01-07 17:00'";
  Transcript shown = transcripts_in(page).at(0);
  shown.command += on_ledger;
  reader.check(shown);
  reader.check({"parley reserve add --group physics --file booking.json" + on_ledger});
}

TEST_CASE("the manual's queries answer from a ledger") {
  const char* page = "docs/ledger.md";
  Reader reader;
  const std::string ledger = reader.save("tools/example/pool.db", "");
  for (const Transcript& shown : transcripts_in(page)) reader.type(shown.command);
  accountant::sql::Connection connection(ledger, accountant::sql::Connection::Mode::read);

  const std::string command = example_with(page, "sqlite3 parley.db").text();
  const std::string quoted(split_list(command, "'").at(1));
  for (const std::string& query : {quoted, example_with(page, "WITH period").text()}) {
    CAPTURE(query);
    CHECK(accountant::sql::Statement(connection, query).step());
  }
}

}  // namespace
}  // namespace parley::testing
