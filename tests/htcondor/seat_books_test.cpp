#include <sstream>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "accountant/usage_series.h"
#include "collector/htcondor/seat/commands.h"
#include "collector/htcondor/seat/names.h"
#include "collector/htcondor/seat/userprio_script.h"
#include "collector/htcondor/wire/client.h"
#include "tests/tools/run.h"

// Priorities on their way in from condor_negotiator, in a seat's books, and on their way back.
namespace parley::seat {
namespace {

constexpr std::int64_t kNoon = 1'800'000'000;
const std::string kAna = "physics.ana@x";

class Desk {
 public:
  Desk() { reopen(); }

  Books* operator->() { return &books(); }
  Books& books() { return books_.value(); }
  std::string ledger() const { return scratch_.path("parley.db"); }

  void reopen() {
    books_.reset();
    books_.emplace(store_.emplace(ledger()), policy_);
  }

  bool inherit(const std::string& log, std::int64_t time, std::int64_t now) {
    Warnings warnings;
    const bool taken = books().inherit(read_log(log, time), now, warnings);
    CHECK(warnings.empty());
    return taken;
  }

  bool rules_out(const std::string& log, std::int64_t time) {
    Warnings warnings;
    const bool ruled_out = books().rule_out(read_log(log, time), warnings);
    CHECK(warnings.size() == (ruled_out ? 1 : 0));
    return ruled_out;
  }

  void let_ana_hold(double weight, std::int64_t now) {
    books().record({{.time = now,
                     .groups = {{.name = "<none>", .quota = 8, .usage = weight},
                                {.name = "physics",
                                 .parent = "<none>",
                                 .quota = 6,
                                 .usage = weight,
                                 .own_usage = weight}},
                     .submitters = {{kAna, "physics", 0, weight}}}});
  }

  accountant::SubmitterStanding ana(std::int64_t now) {
    return books().standings(now).submitters.at(kAna);
  }

  double dated_seconds() const {
    double seconds = 0;
    for (const auto& account :
         accountant::LedgerReader(ledger()).usage({.name = "<none>"}).accounts) {
      for (const auto& step : account.steps) seconds += step.delivered;
    }
    return seconds;
  }

 private:
  Inheritance read_log(const std::string& log, std::int64_t time) const {
    std::istringstream text(fmt::format("103 Accountant. LastUpdateTime {}\n{}", time, log));
    return from_accountant_log(text, "log", *policy_);
  }

  static SharedPolicy physics_policy() {
    Warnings warnings;
    return std::make_shared<const config::Policy>(
        config::policy_from_text("GROUP_NAMES = physics\nGROUP_QUOTA_physics = 6", warnings));
  }

  testing::Scratch scratch_;
  SharedPolicy policy_ = physics_policy();
  std::optional<live::Store> store_;
  std::optional<Books> books_;
};

const std::string kLog =
    "107 1 CreationTimestamp 1700000000\n"
    "101 Customer.physics.ana@x * *\n"
    "103 Customer.physics.ana@x PriorityFactor 10.000000\n"
    "103 Customer.physics.ana@x Ceiling 3\n"
    "103 Customer.old_group Priority 9.000000\n"
    "103 Customer.gone@x Priority 2.000000\n"
    "103 Resource.slot1@n1 RemoteUser \"physics.ana@x\"\n"
    "105 \n"
    "103 Customer.physics.ana@x Priority 12.500000\n"
    "103 Customer.physics.ana@x WeightedAccumulatedUsage 7200.000000\n"
    "103 Customer.physics.ana@x LastUsageTime 1799999000\n"
    "103 Customer.physics.ana@x Floor 2\n"
    "104 Customer.physics.ana@x Floor\n"
    "102 Customer.gone@x\n"
    "106 \n";

TEST_CASE("the accountant's log gives what its finished transactions say") {
  const std::string unfinished = GENERATE("", "105 \n103 Customer.physics.ana@x Priority 99\n",
                                          "103 Customer.physics.ana@x Priority 9");
  Desk desk;
  REQUIRE(desk.inherit(kLog + unfinished, kNoon, kNoon));
  desk.reopen();
  const accountant::SubmitterStanding ana = desk.ana(kNoon);
  CHECK(ana.real_priority == 12.5);
  CHECK(ana.factor == 10);
  CHECK(ana.ceiling == 3);
  CHECK(ana.floor == 0);
  CHECK(ana.accumulated_seconds == 7200);
  CHECK(desk->balance(kNoon).dates.at(kAna).last_used == 1'799'999'000);
  CHECK(desk->standings(kNoon).submitters.size() == 1);
  CHECK_THROWS_WITH(desk.inherit("Name = \"x\"\n", kNoon, kNoon), Catch::StartsWith("log:2"));
}

TEST_CASE("priorities are inherited only while they are newer than Parley's own") {
  Desk desk;
  REQUIRE(desk.inherit(kLog, kNoon, kNoon));
  desk->observe({.time = kNoon + 50});
  CHECK_FALSE(desk.inherit(kLog, kNoon - 1, kNoon + 60));
  CHECK(desk.inherit(kLog, kNoon, kNoon + 60));

  desk.let_ana_hold(2, kNoon + 60);
  desk->set_terms(kAna, {.factor = 5}, kNoon + 60);
  desk.reopen();
  CHECK_FALSE(desk.inherit(kLog, kNoon, kNoon + 70));
  CHECK(desk.ana(kNoon + 70).factor == 5);

  SECTION("a restart charges the time between at the last known usage") {
    desk.let_ana_hold(0, kNoon + 160);
    CHECK(desk.ana(kNoon + 200).accumulated_seconds == 7200 + 200);
    CHECK(desk.dated_seconds() == 200);
  }
  SECTION("a week of condor_negotiator's is taken from it, and not guessed") {
    constexpr std::int64_t kLater = kNoon + 7 * 86'400;
    CHECK(desk.inherit(kLog, kLater, kLater + 5));
    CHECK(desk.ana(kLater + 5).factor == 10);
    CHECK(desk.dated_seconds() == 0);
  }
}

TEST_CASE("newer priorities are ruled out if they lack what Parley has charged") {
  const auto log_with = [](const std::string& figure) {
    return fmt::format("{}103 Customer.{} {}\n", kLog, kAna, figure);
  };
  Desk desk;
  desk.inherit(kLog, kNoon, kNoon);
  desk.let_ana_hold(2, kNoon);
  desk.let_ana_hold(2, kNoon + 100);
  desk->set_terms(kAna, {.factor = 5}, kNoon + 150);
  desk.reopen();
  CHECK(desk.rules_out(kLog, kNoon + 200));
  CHECK(desk.rules_out(log_with("WeightedAccumulatedUsage 7390"), kNoon + 200));
  CHECK_FALSE(desk.rules_out(log_with("WeightedAccumulatedUsage 7400"), kNoon + 200));
  CHECK_FALSE(desk.rules_out(log_with("BeginUsageTime 1800000150"), kNoon + 200));

  SECTION("the other's week is not charged at Parley's last usage") {
    CHECK(desk.rules_out(kLog, kNoon + 7 * 86'400));
    CHECK(desk.ana(kNoon + 7 * 86'400).accumulated_seconds == 7200 + 300);
  }
  SECTION("what a shadow saw rules nothing out") {
    desk->observe({.time = kNoon + 160});
    CHECK_FALSE(desk.rules_out(kLog, kNoon + 200));
  }
}

TEST_CASE("resetting or deleting an account leaves the history of usage") {
  Desk desk;
  desk.let_ana_hold(2, kNoon);
  desk.let_ana_hold(0, kNoon + 100);
  desk->reset_usage("", kNoon + 100);
  CHECK(desk.ana(kNoon + 100).accumulated_seconds == 0);
  CHECK(desk->standings(kNoon + 100).groups.at("physics").accumulated_seconds == 0);
  desk->forget(kAna, kNoon + 100);
  desk.reopen();
  CHECK(desk->balance(kNoon + 100).accounts.submitters.empty());
  CHECK(desk.dated_seconds() == 200);
}

TEST_CASE("what a seat reports, another can inherit") {
  Desk first;
  first.inherit(kLog, kNoon, kNoon);
  first.let_ana_hold(2, kNoon);
  const std::vector<Holding> holdings{{kAna, "slot1@n1"}};
  const Balance balance = first->balance(kNoon + 100);
  const classad::Ad reply = priority_reply(balance, holdings, GroupFigures::own);
  const classad::Name roots_usage("WeightedResourcesUsed1");
  CHECK(live::number_in(reply, roots_usage) == 0);
  CHECK(live::number_in(priority_reply(balance, holdings, GroupFigures::rolled_up), roots_usage) ==
        2);
  CHECK(live::number_in(reply, classad::Name("Requested2")) == 2);
  CHECK(live::number_in(reply, classad::Name("ResourcesUsed3")) == 1);
  CHECK(time_in(reply, classad::Name("LastUsageTime3")) == kNoon + 100);

  Desk second;
  Warnings warnings;
  REQUIRE(second->inherit(from_priority_reply(reply, "first"), kNoon + 100, warnings));
  CHECK(warnings.empty());
  CHECK(second.ana(kNoon + 100).real_priority == Approx(first.ana(kNoon + 100).real_priority));
  CHECK(second.ana(kNoon + 100).accumulated_seconds == 7400);
  CHECK(second.ana(kNoon + 100).ceiling == 3);
  CHECK(second->standings(kNoon + 100).groups.at("<none>").accumulated_seconds == 200);
}

TEST_CASE("the script for the way back passes any name as one word") {
  const std::string name = "o'b;$(id)`id`\"\\@x";
  const std::string script = userprio_script(
      {.submitters = {{name, {.real_priority = 2.5, .accumulated_seconds = 60}, "", 0, 10}}});
  const testing::Outcome outcome = testing::run_parley(
      {"-s", "--", "-pool", "cm"},
      {.input = "condor_userprio() { printf '%s|' \"$@\"; echo; }\n" + script, .program = "sh"});
  CHECK(outcome.out == fmt::format("-pool|cm|-setfactor|{0}|10|\n-pool|cm|-setprio|{0}|2.5|\n"
                                   "-pool|cm|-setaccum|{0}|60|\n-pool|cm|-setfloor|{0}|0|\n"
                                   "-pool|cm|-setceil|{0}|-1|\n",
                                   name));
}

TEST_CASE("commands change the books only for an administrator, and only to sound values") {
  Desk desk;
  std::atomic<bool> is_admin = false;
  std::atomic<int> cycles_asked = 0;
  const wire::Server server({.listen = {"127.0.0.1", 0},
                             .commands = negotiator_commands(
                                 desk.books(), {.holdings = [] { return std::vector<Holding>(); },
                                                .reschedule = [&] { ++cycles_asked; }}),
                             .authorise = [&](auto&, wire::Level level) {
                               return level == wire::Level::read || is_admin;
                             }});
  wire::Client client({}, {});
  const auto call = [&](int command) { return client.call({{server.endpoint()}}, command); };
  const auto set_factor = [&](std::string_view name, double factor) {
    wire::Connection connection = call(kSetPriorityFactor);
    connection.send(name, factor);
    return std::string(live::text_in(connection.read_ad().ad, classad::Name("ErrorString")));
  };
  const auto shown = [&](std::string_view attribute) {
    wire::Connection connection = call(kGetPriority);
    connection.send();
    return live::number_in(connection.read_ad(wire::AdEnding::none).ad, classad::Name(attribute));
  };

  CHECK_THROWS_AS(set_factor(kAna, 7), Error);
  CHECK(shown("NumSubmittors") == 0);
  is_admin = true;
  CHECK_THAT(set_factor(kAna, 0.5), Catch::Contains("is from 1"));
  CHECK_THAT(set_factor(kAna, 1.1e30), Catch::Contains("to 1e+30"));
  CHECK_THAT(set_factor(std::string(257, 'a') + "@x", 7), Catch::Contains("no user's name"));
  CHECK_THAT(set_factor("ana", 7), Catch::Contains("@domain"));
  CHECK_THAT(set_factor("a\nb@x", 7), Catch::Contains("no user's name"));
  CHECK(shown("NumSubmittors") == 0);
  for (const double factor : {1.0, 7.0, 9.99, 1e10}) {
    CHECK(set_factor(kAna, factor).empty());
    CHECK(shown("PriorityFactor1") == factor);
  }
  CHECK(set_factor("physics.bo@lab.example@x", 7).empty());

  wire::Connection ceiling = call(kSetCeiling);
  ceiling.send(std::string_view(kAna), 4);
  CHECK_THROWS_AS(ceiling.read_integer(), wire::Unreachable);  // It hangs up when it is done.
  CHECK(shown("Ceiling1") == 4);
  CHECK(cycles_asked > 0);
}

}  // namespace
}  // namespace parley::seat
