#include "classad/support/text.h"
#include "collector/htcondor/pending.h"
#include "collector/htcondor/requests.h"
#include "collector/htcondor/significant.h"
#include "collector/htcondor/slot_memory.h"
#include "tests/htcondor/cycle/sketch.h"

namespace parley::htcondor::sketch {
namespace {

std::string names_of(std::span<const negotiator::Machine> machines) {
  std::string text;
  for (const negotiator::Machine& each : machines) text += (text.empty() ? "" : " ") + each.name;
  return text;
}

// Matches that went to one schedd at kNow, and lapse 20 seconds later.
class Handed {
 public:
  Handed(const std::vector<classad::Ad>& slots, std::vector<PendingMatches::Match> matches) {
    pending_.add(std::move(matches), machines_of(slots));
    pending_.let_lapse("s", kNow + 20);
  }

  // The usage that a cycle would count.
  std::string usage(const std::vector<classad::Ad>& slots, Fingerprints ids,
                    std::int64_t after = 1) {
    SlotTable table(machines_of(slots));
    pending_.settle(table, ids, kNow + after);
    on_offer = std::move(ids);
    const auto machines = std::move(table).take();
    const negotiator::Plan plan = negotiator::negotiate({machines}, policy_of(), {}, kNow);
    pool_size = plan.cycle.groups.front().quota;
    return usage_in(plan);
  }

  Fingerprints on_offer;
  double pool_size = 0;

 private:
  PendingMatches pending_;
};

Piece cores(int count) {
  return {{{names().cpus, integer_literal(count)}}, static_cast<double>(count)};
}

}  // namespace

TEST_CASE("an attribute of jobs is significant if a cycle may read it") {
  struct Case {
    std::string slot;
    std::string config;
    std::string attribute;
    bool significant;
  };
  const Case given = GENERATE(values<Case>({
      {"Start = TARGET.Project == 1", "", "Project", true},
      {"Start = Project == 1", "", "Project", true},
      {"Start = Project == 1; Project = 2", "", "Project", false},
      {"Start = TARGET.Project == 1; Project = 2", "", "Project", true},
      {"Start = MY.Project == 1", "", "Project", false},
      {R"(Start = TARGET["Project"])", "", "Project", true},
      {R"(Start = eval("TARGET.Project"))", "", "Project", true},
      {"ReadByJobsAlone = { TARGET.Project }", "", "Project", true},
      {R"(MachineResources = "Cpus Fpgas")", "", "RequestFpgas", true},
      {"", "SLOT_WEIGHT = Cpus + Fpgas", "RequestFpgas", true},
      {"", "PREEMPTION_REQUIREMENTS = Urgent", "Urgent", true},
      {"", "NEGOTIATOR_POST_JOB_RANK = TARGET.Urgent", "Urgent", true},
      {"", "NEGOTIATOR_JOB_CONSTRAINT = Urgent", "Urgent", true},
      {"", "PREEMPTION_REQUIREMENTS = SubmitterUserPrio < 9", "SubmitterUserPrio", false},
      {"", "", "ConcurrencyLimits", true},
      {"", "", "Tolerations", true},
      {"", "", "ContainerImage", false},
      {R"(CachedImages = {"debian"})", "", "ContainerImage", true},
      {"", "", "ProcId", false},
      {"", "", "QDate", false},
      {"Preempt = time() - JobCurrentStartDate > 9", "", "JobCurrentStartDate", false},
  }));
  CAPTURE(given.slot, given.config, given.attribute);
  const classad::Ad whole = machine("n", 1, given.slot);
  for (const classad::Ad& ad : {whole, classad::Ad(std::make_shared<classad::Ad>(whole), {})}) {
    const std::string list = significant_attributes(machines_of({ad}), policy_of(given.config));
    CHECK(std::ranges::count(split_list(list), given.attribute) == (given.significant ? 1 : 0));
  }
}

TEST_CASE("requests become jobs that share their ad, keep their order and have ids of their own") {
  Survey survey;
  add_requests(survey,
               {read_request(request(9, 3, 1, R"(Owner = "other")"), "s", "u@x"),
                read_request(request(8, 5, 1, "GangSize = 5"), "s", "u@x"),
                read_request(request(9, 1, 1, "ProcId = 2"), "s", "u@x"),
                read_request(request(2, 1), "s", "u@x"), read_request(request(2, 1), "s", "u@x")});
  survey.machines = machines_of({machine("n", 8)});
  std::string order;
  for (const auto& match : decide(survey, policy_of(), {}, {.dry_run = true}).plan.cycle.matches) {
    order += fmt::format("{}#{} ", match.submitter, match.job);
  }
  CHECK(order == "u@x#9.0 u@x#9.1 u@x#9.3 u@x#9.2 u@x#2.0 u@x#2.1 ");
  CHECK(survey.jobs.at(2).ad.base() == survey.jobs.at(0).ad.base());
  CHECK(survey.jobs.at(2).ad.own().empty());
  CHECK(&survey.request_of(3) == &survey.requests.at(2));

  CHECK_THROWS_WITH(read_request(request(1, 1, 1, R"(ProcId = "x")"), "s", "u@x"),
                    "a request for u@x has no proper ProcId");
}

TEST_CASE("a match for a whole slot counts until it is shown or lapses") {
  const classad::Ad before = slot("slot1@n", 2, GENERATE(std::string(), held_by("victim")));
  Handed handed({before}, {{{"slot1@n", "u@x", {{{}, 2}}}, "s", 1}});
  CHECK(handed.usage({before}, {{"slot1@n", {1}}}) == "u 2");
  CHECK(handed.on_offer.at("slot1@n").empty());

  const classad::Ad free = slot("slot1@n", 2);
  SECTION("shown") {
    CHECK(handed.usage({slot("slot1@n", 2, held_by("v"))}, {{"slot1@n", {1}}}) == "v 2");
  }
  SECTION("come and gone") { CHECK(handed.usage({free}, {{"slot1@n", {2}}}).empty()); }
  SECTION("not while the collector has no private ad") {
    CHECK(handed.usage({before}, {}) == "u 2");
  }
  SECTION("lapsed") {
    CHECK(handed.usage({free}, {{"slot1@n", {1}}}, 20).empty());
    CHECK(handed.on_offer.at("slot1@n").size() == 1);
  }
}

TEST_CASE("pieces count once while a schedd carves them") {
  const classad::Ad old = piece("n", 1, 1, "u");
  const classad::Ad victim = piece("n", 2, 2, "v");
  const std::vector<classad::Ad> before = {machine("n", 1, "NumDynamicSlots = 2"), old, victim};
  Handed handed(
      before, {{{"slot1@n", "u@x", {cores(1), cores(1), cores(1)}, {"slot1_2@n"}}, "s", 1, true}});

  CHECK(handed.usage(before, {{"slot1@n", {1}}}) == "u 4");
  CHECK(handed.pool_size == 4);
  const classad::Ad first = piece("n", 3, 1, "u");
  CHECK(handed.usage({machine("n", 1, "NumDynamicSlots = 3"), old, first}, {{"slot1@n", {3}}}) ==
        "u 4");
  CHECK(handed.pool_size == 4);
  CHECK(handed.on_offer.at("slot1@n").empty());
  CHECK(handed.usage({machine("n", 0, "NumDynamicSlots = 4"), old, first, piece("n", 4, 1, "u"),
                      piece("n", 5, 1, "u")},
                     {{"slot1@n", {4}}}) == "u 4");
  CHECK(handed.on_offer.at("slot1@n").size() == 1);
}

TEST_CASE("under a consumption policy, the ids that were not handed out stay on offer") {
  const classad::Ad before = machine("n", 3, kConsumptionPolicy);
  Handed handed({before}, {{{"slot1@n", "u@x", {cores(1)}}, "s", 1},
                           {{"slot1@n", "u@x", {cores(1)}}, "s", 2}});
  CHECK(handed.usage({machine("n", 2, kConsumptionPolicy), piece("n", 1, 1, "u")},
                     {{"slot1@n", {1, 3, 4}}}) == "u 2");
  CHECK(handed.on_offer.at("slot1@n") == std::vector<Fingerprint>{3, 4});
}

TEST_CASE("slots outlast a restart of the collector, but not their startd's word") {
  SlotMemory memory(300);
  const auto seen = [&](const std::vector<classad::Ad>& slots, std::optional<std::int64_t> started,
                        std::int64_t now) {
    return names_of(memory.complete(machines_of(slots), started, now));
  };
  seen({slot("slot1@m", 1), machine("n", 0), piece("n", 1, 1, "u")}, 10, 1000);

  SECTION("the same collector") { CHECK(seen({machine("n", 1)}, 10, 1060) == "slot1@n"); }
  SECTION("a new one") {
    CHECK(seen({}, std::nullopt, 1060) == "slot1@m slot1@n slot1_1@n");
    CHECK(seen({machine("n", 0, "NumDynamicSlots = 1")}, 1050, 1120) ==
          "slot1@n slot1@m slot1_1@n");
    CHECK(seen({machine("n", 1, "NumDynamicSlots = 0")}, 1050, 1180) == "slot1@n slot1@m");
    CHECK(seen({machine("n", 1)}, 1050, 1361) == "slot1@n");
  }
}

}  // namespace parley::htcondor::sketch
