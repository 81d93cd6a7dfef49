// Keeps docs/limits.md true: the inputs here are made to the page's own figures.
#include "config/placement/limits.h"

#include <cmath>
#include <functional>
#include <set>

#include <catch2/catch.hpp>

#include "accountant/usage_series.h"
#include "classad/evaluation/evaluation.h"
#include "classad/io/read.h"
#include "classad/name_budget.h"
#include "collector/http/server.h"
#include "collector/live/listing.h"
#include "collector/live/settings.h"
#include "config/submit/limits.h"
#include "negotiator/placement/daemons.h"
#include "negotiator/reservations/agents.h"
#include "negotiator/reservations/load.h"
#include "negotiator/reservations/plans.h"
#include "tests/tools/run.h"
#include "tests/tools/stated_limits.h"

namespace parley::testing {
namespace {

using std::size_t;
using std::string;

// Input of the stated size is taken, and one more is refused.
struct Boundary {
  string row;
  string command;  // reads the file `in`
  std::function<string(size_t size)> input;
  string refusal;
  bool also_at_limit = true;  // unless that is slow, or the count is not exact
};

string filler(size_t size, char c = 'x') { return string(size, c); }  // NOLINT(*-braced-init-list)

// Macros that expand to so many bytes in `A`, from a small file.
string macro_of_size(size_t size) {
  return "K = " + filler(1024) + "\nA = " + numbered(size / 1024, "$(K)") + filler(size % 1024) +
         "\n";
}

string macro_chain(size_t depth) {
  string text = "A = $(A2)\n";
  for (size_t level = 2; level < depth; ++level) {
    text += "A" + std::to_string(level) + " = $(A" + std::to_string(level + 1) + ")\n";
  }
  return text + "A" + std::to_string(depth) + " = x\n";
}

string job_with(const string& lines) { return "executable = /bin/true\n" + lines + "\n"; }

string booking_with(const string& fields, const string& stages = R"({"duration": 60})",
                    const string& id = "a", size_t deadline = 86'400) {
  return R"([{"id": ")" + id + R"(", "group": "g", "user": "u", "made": 0, )" + fields +
         R"("deadline": )" + std::to_string(deadline) + R"(, "stages": [)" + stages + "]}]";
}

std::vector<Boundary> boundaries() {
  const string ads = "eval --my in 1";
  const string get = "config get --config in A";
  const string policy = "negotiate --machines slot --jobs /dev/null --config in";
  const string submit = "submit --dry-run in";
  const string book = "simulate --machines slot --workload /dev/null --config plan --bookings in";
  const auto count = [](size_t n) { return std::to_string(n); };
  // clang-format off
  return {
      {"One ad", ads, [](size_t n) { return "A = \"" + filler(n) + "\"\n"; }, "limit of 64 MiB", false},
      {"Nested JSON", ads, [](size_t n) { return "{\"A\": " + filler(n, '[') + filler(n, ']') + "}"; }, "nested over 1000"},
      {"A line of an SWF trace", "simulate --machines slot --workload in", [](size_t n) { return filler(n, ';'); }, "longer than 1 MB"},
      {"Bookings in a file", book, [](size_t n) { return numbered(n, "{\"id\": 1}\n"); }, "over 100000 entries", false},
      {"A booking's definition file", "reserve add --group g --dir none --file in", [](size_t n) { return filler(n, ' '); }, "may have 1 MB", false},
      {"A line for `eval --batch`", "eval --batch", [](size_t n) { return filler(n, ' '); }, "over 16 MB"},

      {"One expression", ads, [](size_t n) { return "A = a +" + filler(n - 4, ' ') + "b"; }, "over 4194304 bytes", false},
      {"Tokens in an expression", ads, [](size_t n) { return "A = " + filler(n - 1, '!') + "a"; }, "over 500000 tokens", false},
      {"Nested brackets", ads, [](size_t n) { return "A = " + filler(n, '(') + "a" + filler(n, ')'); }, "nested over 1000"},
      {"Nested operators", ads, [](size_t n) { return "A = a" + numbered(n - 1, "+a"); }, "nested too deeply"},
      {"An attribute's name", ads, [](size_t n) { return filler(n) + " = 1"; }, "over 1024 bytes"},
      {"Different attribute names", ads, [](size_t n) { return numbered(n, "A@=1\n"); }, "over 1000000 different", false},
      {"Bytes that one search looks at", "eval --my in isError(regexp(p,s))?\"stopped\":0", [](size_t n) {
         // Each of k starts passes over k / 2 bytes on average, and back.
         const auto k = static_cast<size_t>(std::sqrt(n) * (n % 2 == 0 ? 0.98 : 1.02));
         return "p = \"[a-z]*[0-9]\"\ns = \"" + filler(k) + "\""; }, "stopped"},

      {"The files together", get, [](size_t n) { return filler(n, '#'); }, "over 32 MB"},
      {"Files", get, [](size_t n) { return numbered(n - 1, "include : /dev/null\n"); }, "over 10000 files"},
      {"Nested files", get, [=](size_t n) { return "N = $(N:0) + 1\nMORE = $(N) < " + count(n) + " ? 1 : 0\nif $INT(MORE)\ninclude : in\nendif\n"; }, "nest over 20"},
      {"Nested `if`", get, [](size_t n) { return numbered(n, "if true\n") + numbered(n, "endif\n"); }, "nests over 64"},
      {"Nested references", get, macro_chain, "nest over 200"},
      {"One value", get, macro_of_size, "over 8 MB"},
      {"Work on one value", get, [](size_t n) { return "B = " + numbered(1024, "$(E)") + "\nA = " + numbered(n / 64 / 1024 + 1, "$(B)"); }, "too much work", false},
      {"Work on all values", "config get --config in", [](size_t n) { return macro_of_size(4 << 20) + numbered(n >> 22, "B@ = $(A)\n"); }, "too much work", false},
      {"Groups", policy, [](size_t n) { return "GROUP_NAMES = " + numbered(n, "g@ "); }, "over 100000 groups", false},
      {"Levels of groups", policy, [](size_t n) { return "GROUP_NAMES = g" + numbered(n - 1, ".g"); }, "over 64 levels"},
      {"Priority classes", policy, [](size_t n) { return numbered(n, "PRIORITY_CLASS_c@ = @\n"); }, "over 1000 knobs"},
      {"Profiles", policy, [](size_t n) { return "PROFILE_NAMES = " + numbered(n, "p@ "); }, "over 1000 profiles"},
      {"Class quotas", policy, [](size_t n) { return numbered(n, "CLASS_QUOTA_q@ = [Jobs = 1]\n"); }, "over 10000 knobs", false},
      {"Locality levels", policy, [](size_t n) { return "LOCALITY_LEVELS = " + numbered(n, "L@ "); }, "1 to 16 keys"},

      {"Jobs in a submission", submit, [=](size_t n) { return job_with("queue " + count(n)); }, "over 1000000 jobs", false},
      {"Names in a submit file", submit, [](size_t n) { return job_with(numbered(n - 1, "m@ = 1\n")); }, "over 20000 names", false},
      {"Items of a queue statement", submit, [](size_t n) { return job_with("queue in [:1] (\n" + numbered(n / 1000, numbered(1000, "x ") + "\n") + numbered(n % 1000, "x\n") + ")"); }, "over 5000000 items", false},
      {"Variables of a queue statement", submit, [](size_t n) { return job_with("queue " + numbered(n, "v@ ") + "in (x)"); }, "over 1000 variables"},
      {"Item files together", submit, [](size_t) { return job_with("queue from /dev/zero"); }, "over 256 MB", false},

      {"Terms in one list", submit, [](size_t n) { return job_with("spread = " + numbered(n - 1, "K@, ") + "Rack"); }, "at most 32"},
      {"A job's tolerations", submit, [](size_t n) { return job_with("tolerations = " + numbered(n - 1, "t@, ") + "t"); }, "at most 256"},
      {"Preferred machines", submit, [](size_t n) { return job_with("preferred_machines = " + numbered(n, "m@ ")); }, "1 to 10000 names"},
      {"GPUs that a worker offers", "config check --config in", [=](size_t n) { return "MACHINE_RESOURCE_GPUs = " + count(n); }, "at most 1024 GPUs"},
      {"Stages of a booking", book, [](size_t n) { return booking_with("", numbered(n, R"({"duration": 60},)")); }, "give 1 to 100"},
      {"Days to a deadline", book, [](size_t n) { return booking_with("", R"({"duration": 60})", "a", n * 86'400); }, "over 3660 days"},
      {"A booking's id", book, [](size_t n) { return booking_with("", R"({"duration": 60})", filler(n)); }, "up to 128"},
      {"A booking's name", book, [](size_t n) { return booking_with(R"("name": ")" + filler(n) + "\","); }, "256 bytes"},
      {"A booking's requirements", book, [](size_t n) { return booking_with(R"("requirements": "true)" + filler(n - 4, ' ') + "\","); }, "16384 bytes"},
  };
  // clang-format on
}

// Limits that would be slow to reach here, or whose refusals have tests beside their code.
std::map<string, size_t> constants() {
  const http::Limits http;
  const live::Settings server;
  return {
      {"Ads in a file", classad::ReadOptions().most_ads},
      {"Attributes that refer to one another", classad::kLongestReferenceChain},
      {"Levels being evaluated at once", classad::kDeepestEvaluation},
      {"Steps of work", classad::kMostSteps},
      {"Work on one value", config::kMostWorkPerValue},
      {"Work on all values", config::kMostWork},
      {"The jobs together", submit::kMostJobBytes},
      {"Item files together", submit::kMostItemBytes},
      {"A machine's cached images", config::kMostCachedImages},
      {"Gang size", config::kMostGangSize},
      {"Daemon templates times hosts", negotiator::kMostDaemonJobs},
      {"Bookings in a pool", reservations::kMostReservations},
      {"Containers in a stage", reservations::kMostContainers},
      {"Different starts in a stage", reservations::kMostBlocks},
      {"Repeats that one request is checked against", reservations::kMostRepeats},
      {"Jobs in the queue", server.most_jobs},
      {"Jobs in one request", server.most_jobs_per_submission},
      {"Slots in the pool", server.most_slots},
      {"Requests a second", server.most_requests_per_second},
      {"A request's body", server.most_request_megabytes << 20},
      {"A request's URL and header", http.header_bytes},
      {"Bodies on their way to or from one peer", http.bytes_per_peer},
      {"Connections of one peer", http.connections_per_peer},
      {"Connections", http.connections},
      {"Seconds to send a header, or each MB of a body", http.patience / std::chrono::seconds(1)},
      {"Seconds between requests", http.idle / std::chrono::seconds(1)},
      {"A listing", live::kMostListingBytes},
      {"Steps in a series of usage", accountant::kMostSteps},
      {"Steps times accounts in a series", accountant::kMostSeriesPoints},
      {"Attribute names at which users may add no more", classad::kMostNamesForUntrusted},
  };
}

Outcome run_at_size(const Boundary& limit, size_t size) {
  const Scratch files;
  const string input = limit.input(size);
  files.write("in", input);
  files.write("slot", R"([Name = "a"; State = "Unclaimed"; Cpus = 200; Requirements = true])");
  files.write("plan", "GROUP_NAMES = g\nGROUP_QUOTA_g = 200\nGROUP_RESERVABLE_g = true\n");
  // A refusal that first took all memory, or spun, would be none. The caps are far above the need.
  std::vector<string> capped{"--data=2147483648", "--cpu=120", PARLEY_PROGRAM};
  for (const std::string_view word : split_list(limit.command, " ")) capped.emplace_back(word);
  return run_parley(capped, {.input = limit.command.ends_with("--batch") ? input : "",
                             .folder = files.folder(),
                             .environment = {{"COLUMNS", "1000"}},
                             .program = "prlimit"});
}

TEST_CASE("input past a stated limit is refused, and input at it is not") {
  for (const Boundary& limit : boundaries()) {
    DYNAMIC_SECTION(limit.row) {
      const size_t most = stated_limits().at(limit.row);
      const Outcome past = run_at_size(limit, most + 1);
      CHECK(past.status <= 1);
      CHECK_THAT(past.err, !Catch::Contains("out of memory"));
      CHECK_THAT((past.err + past.out).substr(0, 4000), Catch::Contains(limit.refusal));
      if (!limit.also_at_limit) continue;
      const Outcome at = run_at_size(limit, most);
      CAPTURE(at.err);
      CHECK(at.status == 0);
      CHECK((at.err + at.out).find(limit.refusal) == string::npos);
    }
  }
}

TEST_CASE("the page's other figures are the code's, and no row goes unchecked") {
  // server_limits_test.cpp has these.
  std::set<string> checked{"A reason for a hold, a removal or a cordon",
                           "A user's name",
                           "A slot's name",
                           "New attribute names from one user",
                           "Rows in a page of the dashboard",
                           "A search in the dashboard"};
  for (const Boundary& limit : boundaries()) checked.insert(limit.row);
  for (const auto& [row, figure] : constants()) {
    CAPTURE(row);
    CHECK(stated_limits().at(row) == figure);
    checked.insert(row);
  }
  for (const auto& [row, figure] : stated_limits()) {
    CAPTURE(row);
    CHECK(checked.contains(row));
  }
}

}  // namespace
}  // namespace parley::testing
