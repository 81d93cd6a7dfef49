#include <boost/json/parse.hpp>

#include "collector/htcondor/pool.h"
#include "collector/htcondor/ration.h"
#include "collector/htcondor/wire/client.h"
#include "tests/htcondor/cycle/fake_pool.h"
#include "tests/htcondor/cycle/sketch.h"
#include "tests/tools/live_pool.h"

namespace parley::htcondor::sketch {
namespace {

using Heard = std::vector<std::string>;
using namespace std::chrono_literals;
using Catch::Contains;

struct Stage {
  explicit Stage(Settings settings = {.schedd_patience = 60s}) {
    collector.set_slots({slot("slot1@n", 1), slot("slot2@n", 1)});
    settings.collector = collector.address();
    pool.emplace(client, settings);
  }

  // Returns how the schedds answered, such as "one done, two late".
  std::string cycle(std::int64_t after = 0, std::string_view config = "") {
    const config::Policy policy = policy_of(config);
    const Survey survey = pool->fetch(policy, kNow + after);
    const Decision decision = decide(survey, policy, {}, pool->settings());
    pool->hand_out(survey, decision);
    usage = usage_in(decision.plan);
    warnings = survey.warnings;
    std::string outcomes;
    for (const ScheddReport& report : survey.schedds) {
      constexpr std::array kWords = {"done", "late", "failed"};
      outcomes += fmt::format("{}{} {}", outcomes.empty() ? "" : ", ", report.name,
                              kWords.at(static_cast<std::size_t>(report.outcome)));
    }
    return outcomes;
  }

  testing::Outcome run(std::vector<std::string> options) const {
    options.insert(options.begin(), {"negotiate", "--pool", collector.address()});
    return testing::run_parley(options);
  }

  FakeCollector collector;
  wire::Client client{{}, {}};
  std::optional<Pool> pool;
  std::string usage;
  Warnings warnings;
};

}  // namespace

TEST_CASE("all schedds are read before any gets a match") {
  Stage stage;
  stage.collector.set_slots({slot("slot1@n", 1, "Rank = TARGET.Project"), slot("slot2@n", 1)});
  FakeSchedd& one = stage.collector.add_schedd("one", {{"idle@x", {}}, {"u@x", {request(1, 9)}}});
  FakeSchedd& two = stage.collector.add_schedd("two", {{"v@x", {request(1, 1), request(2, 1, 4)}}});

  CHECK(stage.cycle() == "one done, two done");
  CHECK(one.heard() == Heard{"u@x 1.0 gets slot1@n with id-of-slot1@n",
                             "u@x is told: insufficient priority: the room went to others who were "
                             "further below their share (fair-share) |1|1.0|"});
  CHECK(two.heard() == Heard{"v@x 1.0 gets slot2@n with id-of-slot2@n",
                             "v@x is told: no match found: no machine would take it, even when "
                             "empty (fits-nowhere) |2|2.0|"});
  CHECK_THAT(two.significant_attributes(), Contains(",Project,"));
}

TEST_CASE("many matches for each of several submitters all arrive") {
  Stage stage;
  std::vector<classad::Ad> slots;
  while (slots.size() < 8) slots.push_back(slot(fmt::format("slot{}@n", slots.size()), 1));
  stage.collector.set_slots(slots);
  FakeSchedd& one =
      stage.collector.add_schedd("one", {{"u@x", {request(1, 4)}}, {"v@x", {request(2, 4)}}});
  stage.cycle();
  const Heard heard = one.heard();
  REQUIRE(heard.size() == 8);
  CHECK_THAT(heard[3], Contains("u@x 1.0 gets"));
  CHECK_THAT(heard[4], Contains("v@x 2.0 gets"));
}

TEST_CASE("a claim id goes out again only when its match has lapsed") {
  Stage stage;
  FakeSchedd& one = stage.collector.add_schedd("one", {{"a.u@x", {request(1, 9)}}});
  const auto matches_after = [&](std::int64_t seconds) {
    stage.cycle(seconds, "GROUP_NAMES = a\nGROUP_QUOTA_a = 1");
    CHECK(stage.usage == "a.u 1");
    return std::ranges::count_if(one.heard(),
                                 [](auto& line) { return line.find(" gets ") != line.npos; });
  };
  CHECK(matches_after(0) == 1);
  CHECK(matches_after(5) == 0);
  CHECK(matches_after(60) == 1);
}

TEST_CASE("the victims' claim ids follow their parent's, each ended by a space") {
  Stage stage;
  stage.collector.set_slots({machine("n", 0, "Rank = TARGET.Vip"),
                             piece("n", 1, 1, "v", "Rank = TARGET.Vip; CurrentRank = 0"),
                             piece("n", 2, 1, "v", "Rank = TARGET.Vip; CurrentRank = 0")});
  FakeSchedd& one = stage.collector.add_schedd("one", {{"u@x", {request(1, 1, 2, "Vip = 1")}}});
  stage.cycle(0, "ALLOW_PSLOT_PREEMPTION = true");
  CHECK(one.heard() ==
        Heard{"u@x 1.0 gets slot1@n with id-of-slot1@n id-of-slot1_1@n id-of-slot1_2@n "});
}

TEST_CASE("a slot that cannot be claimed is not handed out") {
  Stage stage;
  stage.collector.set_slots(
      {slot("slot1@n", 1, "Private = false"), slot("slot2@n", 1, "Offline = true"),
       slot("slot3@n", 1, "NegotiatorRequirements = false"),
       slot("slot4@n", 1, "LastHeardFrom = 2; MyAddress = \"<new>\"; Private = false"),
       slot("slot4@n", 1, "LastHeardFrom = 1"), slot("slot5@n", 1)});
  FakeSchedd& one = stage.collector.add_schedd("one", {{"u@x", {request(1, 9)}}});
  stage.cycle();
  CHECK(stage.usage == "u 1");
  CHECK_THAT(one.heard().at(0), Contains("gets slot5@n"));
}

TEST_CASE("a schedd that is dead or talks nonsense costs the others nothing") {
  Stage stage;
  stage.collector.add_schedd("dead", {{"u@x", {request(1, 9)}}}).die();
  stage.collector.add_schedd("odd", {{"u@x", {request(1, 9, 1, "ClusterId = {}")}}});
  stage.collector.add_schedd("sound", {{"gone@x", {request(1, 9)}}, {"v@x", {request(2, 9)}}})
      .forget("gone@x");
  CHECK(stage.cycle() == "dead failed, odd failed, sound done");
  CHECK(stage.usage == "v 2");
  CHECK_THAT(stage.warnings.at(1).message, Contains("no proper ClusterId"));
  CHECK_THAT(stage.warnings.at(2).message, Contains("gone@x is passed over"));
}

TEST_CASE("the others are served while a schedd hangs, and it is served once it answers") {
  Stage stage({.schedd_patience = 200ms});
  stage.collector.add_schedd("quick",
                             {{"u@x", {request(1, 1, 1, "Requirements = TARGET.SlotID == 1")}}});
  FakeSchedd& slow = stage.collector.add_schedd("slow", {{"v@x", {request(1, 1, 2)}}});
  stage.collector.set_slots({slot("slot1@n", 1), slot("slot2@n", 2, "SlotID = 2")});
  slow.pause(true);
  CHECK(testing::eventually([&] { return stage.cycle() == "quick done, slow late"; }));
  CHECK(stage.usage == "u 1");

  slow.pause(false);
  CHECK(testing::eventually([&] { return stage.cycle().ends_with("slow done"); }));
  CHECK(stage.usage == "u 1, v 2");
}

TEST_CASE("a schedd that is always slow is asked ahead, and so misses no further cycle") {
  Stage stage({.schedd_patience = 10ms});
  FakeSchedd& slow = stage.collector.add_schedd("slow", {{"v@x", {request(1, 9)}}});
  slow.dawdle(20ms);
  REQUIRE(testing::eventually([&] { return stage.cycle() == "slow done"; }));
  REQUIRE(testing::eventually([&] { return slow.lists_sent() == 2; }));
  slow.pause(true);
  CHECK(testing::eventually([&] { return stage.cycle() == "slow done"; }));
}

TEST_CASE("one odd ad of a slot or a job does not stop the cycle") {
  const std::string odd = GENERATE(
      as<std::string>(),
      fmt::format(R"(PartitionableSlot = true; MachineResources = "Cpus {}")",
                  std::string(999, 'x')),
      R"(Cpus = "many"; RequestCpus = "many")", "Cpus = -1e300; RequestCpus = 1e300",
      "DynamicSlot = true; State = 7; AutoClusterId = {}", "SlotWeight = -1; JobPrio = error",
      R"(ConcurrencyLimits = ":,a:b"; AccountingGroup = 3; Rank = Rank)",
      R"(Tolerations = 5; Taints = "::"; SchedulerName = "none"; MaxRuntime = -1)");
  CAPTURE(odd);
  Stage stage;
  stage.collector.set_slots({slot("slot1@odd", 1, odd), slot("slot1@n", 2, "Sound = true")});
  stage.collector.add_schedd("odd", {{"u@x", {request(1, 1, 1, "Rank = 1; " + odd)}}});
  FakeSchedd& sound = stage.collector.add_schedd(
      "sound", {{"a@x", {request(1, 1, 2, "Requirements = TARGET.Sound")}}});
  CHECK(stage.cycle() == "odd done, sound done");
  CHECK_THAT(sound.heard().at(0), Contains("gets slot1@n"));
}

TEST_CASE("one submitter's requests leave room for the others'") {
  Ration ration(600, 3);
  CHECK(ration.next_turn() == 400);
  ration.spend(400);
  CHECK(ration.next_turn() == 100);
  ration.spend(30);
  CHECK(ration.next_turn() == 170);
}

TEST_CASE("matches that never reached their schedd are free again at once") {
  Stage stage;
  FakeSchedd& one = stage.collector.add_schedd("one", {{"u@x", {request(1, 9)}}});
  const Survey survey = stage.pool->fetch(policy_of(), kNow);
  one.die();
  const auto reports = stage.pool->hand_out(survey, decide(survey, policy_of(), {}, {}));
  CHECK(reports.at(0).outcome == ScheddReport::Outcome::failed);
  CHECK(stage.pool->fetch(policy_of(), kNow + 1).pending_matches == 0);
}

TEST_CASE(
    "negotiate --pool runs one cycle, unless it is a dry run or another negotiator is there") {
  Stage stage;
  FakeSchedd& one = stage.collector.add_schedd("one", {{"u@x", {request(1, 2)}}});
  stage.collector.set_negotiators({classad::parse_ad(R"([Name = "cm.example.org"])")});
  const testing::Scratch files;
  const std::string db = files.path("pool.db");

  const testing::Outcome refused = stage.run({});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("another negotiator advertises in this pool: cm.example.org"));
  CHECK_THAT(stage.run({"--dry-run", "--db", db}).out, Contains("2 matches"));
  CHECK(one.heard().empty());
  CHECK_FALSE(stage.collector.was_asked_for_claim_ids());

  const testing::Outcome forced = stage.run({"--force", "--db", db, "--json"});
  REQUIRE(forced.status == 0);
  CHECK(one.heard().size() == 2);
  const boost::json::value report = boost::json::parse(forced.out);
  CHECK(report.at_pointer("/matches/1/schedd") == "one");
  CHECK(report.at_pointer("/deliveries/0/jobs") == 2);
  const auto json_of = [&](const char* command) {
    return boost::json::parse(testing::run_parley({command, "--db", db, "--json"}).out);
  };
  CHECK(json_of("usage").at_pointer("/submitters/0/usage").to_number<double>() == 2);
  CHECK(json_of("history").at("matches").as_array().size() == 2);
  CHECK_THAT(forced.out + forced.err + testing::contents_of(db), !Contains("id-of-"));

  CHECK(stage.run({"--jobs", db}).status == 2);
  CHECK(testing::run_parley({"negotiate", "--dry-run"}).status == 2);
}

}  // namespace parley::htcondor::sketch
