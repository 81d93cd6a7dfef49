#include <algorithm>

#include "tests/negotiator/outcome.h"

namespace parley::negotiator::oracle {
namespace {

using Catch::Contains;

std::string warnings_of(const Pool& pool) {
  std::string text;
  for (const Diagnostic& warning : pool.negotiate().warnings) text += to_string(warning) + "\n";
  return text;
}

std::vector<std::string> victims_of(const Plan& plan) {
  std::vector<std::string> slots;
  for (const accountant::Match& match : plan.cycle.matches) {
    for (const accountant::Eviction& victim : match.evictions) {
      slots.push_back(without_domain(victim.slot));
    }
  }
  return slots;
}

TEST_CASE("each waiting job is told why") {
  Pool pool(
      "GROUP_NAMES = a, a.x, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_a.x = 2\nLIC_LIMIT = 1\n"
      "GROUP_ACCEPT_SURPLUS_a.x = true");
  SECTION("fits nowhere") {
    pool.add_slots(2).add_partitionable(1, "Cpus = 4").add_jobs(2, "ana", "RequestCpus = 5");
    CHECK(Outcome(pool).reasons == Counts{{"fits-nowhere", 2}});
  }
  SECTION("busy") {
    pool.add_slots(1).add_partitionable(1, "Cpus = 1").add_dynamic(3, "bo");
    CHECK(Outcome(pool.add_jobs(2, "ana", "RequestCpus = 4")).reasons == Counts{{"busy", 2}});
  }
  SECTION("busy with the submitter's own jobs") {
    CHECK(Outcome(pool.add_slots(2).add_jobs(3, "ana")).reasons == Counts{{"busy", 1}});
  }
  SECTION("fair share") {
    pool.add_slots(2).add_jobs(2, "ana").add_jobs(2, "bo");
    CHECK(Outcome(pool).reasons == Counts{{"fair-share", 2}});
  }
  SECTION("the quota of a group above") {
    CHECK(Outcome(pool.add_slots(9).add_jobs(5, "a.x.ana")).reasons ==
          Counts{{"group-quota a", 3}});
  }
  SECTION("a quota of 0") {
    CHECK(Outcome(pool.add_slots(9).add_jobs(1, "b.bo")).reasons == Counts{{"group-quota b", 1}});
  }
  SECTION("wider than the quota") {
    pool.add_slots(2, "Cpus = 8").add_jobs(1, "a.ana");
    CHECK(Outcome(pool).reasons == Counts{{"wider-than-quota a", 1}});
  }
  SECTION("ceiling") {
    pool.add_slots(9).add_jobs(5, "ana").standing("ana").ceiling = 3;
    CHECK(Outcome(pool).reasons == Counts{{"ceiling", 2}});
  }
  SECTION("concurrency limit") {
    pool.add_slots(9).add_jobs(3, "ana", R"(ConcurrencyLimits = "other, Lic")");
    CHECK(Outcome(pool).reasons == Counts{{"concurrency-limit lic", 2}});
  }
}

TEST_CASE("retirement time protects a job, unless early preemption is on") {
  const auto [retirement, protects] = GENERATE(table<std::string, bool>({
      {"RetirementTimeRemaining = 60", true},
      {"RetirementTimeRemaining = 0; MaxJobRetirementTime = 3600", false},
      {"MaxJobRetirementTime = 3600; TotalJobRunTime = 3599", true},
      {"MaxJobRetirementTime = 3600; TotalJobRunTime = 3600", false},
  }));
  const bool early = GENERATE(false, true);
  const std::string rank = GENERATE("; Rank = 0", "; Rank = 1");
  CAPTURE(retirement, early, rank);
  Pool pool(std::string("PREEMPTION_REQUIREMENTS = true\nNEGOTIATOR_CONSIDER_EARLY_PREEMPTION = ") +
            (early ? "true" : "false"));
  pool.add_claimed(3, "bo", retirement + rank).add_jobs(1, "ana");
  CHECK(Outcome(pool).evicted == (protects && !early ? Counts{} : Counts{{"bo", 1}}));
}

TEST_CASE("an eviction records who lost what, and by which rule") {
  Pool pool("GROUP_NAMES = b\nGROUP_QUOTA_b = 1");
  pool.add_claimed(1, "b.bo", R"(Cpus = 4; Rank = 1; TotalJobRunTime = 90; JobId = "7.3";
                                 GlobalJobId = "ap1.example.org#7.3#1700000000")");
  const Outcome outcome(pool.add_jobs(1, "ana"));
  const accountant::Eviction wanted{"slot1@node0000.example.org",
                                    "7.3",
                                    "ap1.example.org",
                                    "b.bo@example.org",
                                    "b",
                                    accountant::EvictionRule::rank,
                                    4,
                                    90};
  CHECK(outcome.cycle.matches.at(0).evictions == std::vector{wanted});
}

TEST_CASE("a wide job evicts no more than it needs, and nobody if it still would not fit") {
  Pool pool(
      "PREEMPTION_REQUIREMENTS = true\nALLOW_PSLOT_PREEMPTION = true\nPREEMPTION_RANK = -Cpus");
  pool.add_partitionable(1, "Cpus = 0").add_dynamic(2, "bo").add_dynamic(1, "bo", "Cpus = 4");
  pool.add_dynamic(1, "bo", "Cpus = 8; RetirementTimeRemaining = 60");
  pool.standing("bo").real_priority = 100;
  SECTION("victims that a later one makes needless are spared, last first") {
    const Outcome outcome(pool.add_jobs(1, "ana", "RequestCpus = 5"));
    CHECK(victims_of(outcome) == std::vector<std::string>{"slot1_1", "slot1_3"});
  }
  SECTION("too wide") {
    CHECK(Outcome(pool.add_jobs(1, "ana", "RequestCpus = 7")).evicted.empty());
  }
  SECTION("the leftover is on offer at once") {
    const Outcome outcome(pool.add_jobs(1, "ana", "RequestCpus = 3").add_jobs(1, "ana"));
    CHECK(outcome.started == Counts{{"ana", 2}});
    CHECK(victims_of(outcome) == std::vector<std::string>{"slot1_3"});
  }
}

TEST_CASE("reclaiming takes several dynamic slots, but only from the borrower") {
  Pool pool(
      "GROUP_NAMES = a, b, c\nGROUP_QUOTA_a = 5\nGROUP_QUOTA_b = 5\nGROUP_QUOTA_c = 5\n"
      "GROUP_ACCEPT_SURPLUS = true\nGROUP_RECLAIM = true");
  pool.add_partitionable(1, "Cpus = 0").add_dynamic(5, "a.ana").add_dynamic(10, "b.bo");
  pool.standing("a.ana").real_priority = 100;
  const int width = GENERATE(1, 5);
  const Outcome outcome(pool.add_jobs(10, "c.cy", "RequestCpus = " + std::to_string(width)));
  CHECK(outcome.started == Counts{{"c.cy", 5 / width}});
  CHECK(outcome.evicted == Counts{{"b.bo", 5}});
}

TEST_CASE("a subgroup within its quota is evicted only for a job that has nothing else") {
  Pool pool(
      "GROUP_NAMES = a, b, b.x, b.y\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_b = 4\n"
      "GROUP_QUOTA_b.x = 2\nGROUP_QUOTA_b.y = 2\nGROUP_RECLAIM = true");
  pool.add_claimed(2, "b.x.bo", "Mips = 9").add_claimed(4, "b.y.cy", "Mips = 1");
  CHECK(Outcome(Pool(pool).add_jobs(2, "a.ana", "Rank = Mips")).evicted == Counts{{"b.y.cy", 2}});
  CHECK(Outcome(pool.add_jobs(2, "a.ana", "Requirements = Mips > 5")).evicted ==
        Counts{{"b.x.bo", 2}});
}

TEST_CASE("a concurrency limit may depend on the machine") {
  Pool pool("CONCURRENCY_LIMIT_DEFAULT_net = 2");
  pool.add_slots(5, R"(Rack = "r1")").add_slots(5, R"(Rack = "r2")");
  const Outcome outcome(pool.add_jobs(9, "ana", R"(ConcurrencyLimits = strcat("net.", Rack))"));
  CHECK(outcome.cycle.limits ==
        std::vector<accountant::LimitUse>{{"net.r1", 2, 2}, {"net.r2", 2, 2}});
}

TEST_CASE("an odd weight counts as 1, which the dominant resource can still raise") {
  Pool pool("CHARGE_DOMINANT_RESOURCE = true");
  pool.add_partitionable(1, "Cpus = 10; SlotWeight = Cpus - 2").add_jobs(1, "ana");
  CHECK(Outcome(pool).cycle.matches.at(0).weight == 4);
}

TEST_CASE("policy expressions see no drift in a sum of fractional weights") {
  Pool pool("PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse == 0.3");
  pool.add_claimed(3, "bo", "SlotWeight = 0.1").add_jobs(1, "ana");
  CHECK(Outcome(pool).evicted == Counts{{"bo", 1}});
}

TEST_CASE("a limit whose knob is no number is refused once a job names it") {
  Pool pool("LIC_LIMIT = plenty");
  CHECK(Outcome(pool.add_slots(2).add_jobs(1, "ana")).started == Counts{{"ana", 1}});
  pool.add_jobs(1, "ana", R"(ConcurrencyLimits = "lic")");
  CHECK_THROWS_WITH(pool.negotiate(), Contains("LIC_LIMIT"));
}

TEST_CASE("an odd slot earns a warning, and the others are matched as usual") {
  const auto [attributes, complaint, matches] = GENERATE(table<std::string, std::string, int>({
      {R"(SlotWeight = "heavy")", "SlotWeight", 3},
      {"SlotWeight = -2", "SlotWeight", 3},
      {"Start = Ready; Ready = Start", "circular", 2},
  }));
  Pool pool;
  const Outcome outcome(pool.add_slots(2).add_slots(1, attributes).add_jobs(3, "ana"));
  CHECK(outcome.started == Counts{{"ana", matches}});
  CHECK(outcome.cycle.groups.at(0).quota == 3);
  CHECK_THAT(warnings_of(pool),
             Contains("machines.ads:3") && Contains("slot1@node0002") && Contains(complaint));
}

TEST_CASE("an odd job earns a warning, and the others are matched as usual") {
  const auto [attributes, complaint, matches] = GENERATE(table<std::string, std::string, int>({
      {"RequestCpus = 0", "RequestCpus is 0", 3},
      {"RequestCpus = -1", "RequestCpus", 2},
      {R"(RequestCpus = "two")", "RequestCpus", 2},
      {"Requirements = Needs; Needs = Requirements", "circular", 2},
      {R"(JobStatus = "idle")", "JobStatus", 2},
      {"Owner = undefined; User = undefined", "Owner", 2},
  }));
  Pool pool;
  pool.add_partitionable(1, "Cpus = 8; Memory = 8192")
      .add_jobs(2, "ana")
      .add_jobs(1, "ana", attributes);
  const Plan plan = pool.negotiate();
  CHECK(plan.cycle.groups.at(0).usage == matches);
  CHECK_THAT(warnings_of(pool),
             Contains("jobs.ads:3") && Contains("job 2.0") && Contains(complaint));
}

TEST_CASE("a circle that only some values close is reported whatever ad came before") {
  Pool pool;
  pool.add_slots(1, "Size = 2; Loop = Size == 2 || Loop")
      .add_slots(1, "Size = 1; Loop = Size == 2 || Loop");
  CHECK_THAT(warnings_of(pool), Contains("node0001") && !Contains("node0000"));
}

TEST_CASE("an ad without Requirements matches nothing, with a warning") {
  Pool pool;
  pool.add_slots(1).add_jobs(1, "ana");
  (GENERATE(true, false) ? pool.machines[0].ad : pool.jobs[0].ad)
      .erase(classad::Name("Requirements"));
  CHECK(Outcome(pool).reasons == Counts{{"fits-nowhere", 1}});
  CHECK_THAT(warnings_of(pool), Contains("no Requirements"));
}

TEST_CASE("a policy expression that reads an undefined attribute is told the nearest one") {
  const auto [knob, misspelt, nearest] = GENERATE(table<std::string, std::string, std::string>({
      {"PREEMPTION_REQUIREMENTS", "RemoteUserPrioo", "RemoteUserPrio"},
      {"PREEMPTION_RANK", "TARGET.SubmiterGroupQuota", "SubmitterGroupQuota"},
      {"NEGOTIATOR_PRE_JOB_RANK", "MY.Memroy", "Memory"},
      {"NEGOTIATOR_POST_JOB_RANK", "RequestCpu", "RequestCpus"},
      {"GROUP_SORT_EXPR", "GroupQuotas", "GroupQuota"},
  }));
  Pool pool(knob + " = " + misspelt + " > 1");
  pool.add_slots(1).add_claimed(1, "bo").add_jobs(3, "ana");
  const Warnings warnings = pool.negotiate().warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].where.line == 2);
  CHECK_THAT(warnings[0].message, Contains(knob) && Contains(nearest + "?"));
}

TEST_CASE("HTCondor's defaults and the policy attributes earn no warning") {
  Pool pool(GENERATE("", "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 1.2"));
  CHECK(warnings_of(pool) == kNoFault);
  CHECK(warnings_of(pool.add_slots(1).add_jobs(3, "ana")) == kNoFault);
  CHECK(warnings_of(pool.add_claimed(1, "bo")) == kNoFault);
}

}  // namespace
}  // namespace parley::negotiator::oracle
