#include <algorithm>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {
namespace {

using Texts = std::vector<std::string>;

// A pool whose machines are called m0, m1 and so on, and whose cycles remember their holds.
struct HeldPool : Pool {
  using Pool::Pool;

  HeldPool& add_jobs(int count, std::string_view submitter, std::string_view attributes = {}) {
    Pool::add_jobs(count, submitter, attributes);
    return *this;
  }

  // One core for each running job of `holder`; `seconds_left` says what they declare.
  HeldPool& add_machine(int free_cores, std::string_view holder = {},
                        const std::vector<std::optional<int>>& seconds_left = {},
                        int cores_each = 1) {
    add_partitionable(
        1, fmt::format(R"(Cpus = {}; Memory = 1000000; Machine = "m{}"; Name = "m{}")", free_cores,
                       machines_added, machines_added));
    ++machines_added;
    for (const std::optional<int> left : seconds_left) {
      add_dynamic(1, holder, fmt::format("Cpus = {}", cores_each));
      add_jobs(
          1, holder,
          fmt::format(
              R"(JobStatus = 2; RemoteHost = "{}"; RequestCpus = {}; JobCurrentStartDate = {}; MaxRuntime = {})",
              machines.back().name, cores_each, now - 50,
              left ? std::to_string(*left + 50) : "undefined"));
    }
    return *this;
  }

  HeldPool& book(std::string id, std::string group, std::int64_t from, std::int64_t until,
                 std::int64_t count, Container container = {1}) {
    commitments.bookings.push_back({std::move(id),
                                    std::move(group),
                                    "",
                                    "",
                                    false,
                                    {{now + from, now + until, count, container}}});
    return *this;
  }

  HeldPool& hold_for_last_job(std::string machine, std::string_view submitter) {
    commitments.holds.push_back({std::move(machine), jobs.back().id.text(),
                                 std::string(jobs.back().id.schedd), at_domain(submitter),
                                 now - 10});
    return *this;
  }

  Plan cycle() const {
    return negotiator::negotiate({machines, jobs, commitments}, policy, standings, now);
  }

  Commitments commitments;
  int machines_added = 0;
};

std::vector<std::optional<int>> undeclared(std::size_t jobs) {
  return std::vector<std::optional<int>>(jobs);
}

Texts held_machines(const Plan& plan) {
  Texts names;
  for (const Hold& hold : plan.holds) names.push_back(hold.machine);
  return names;
}

int started_for(const Plan& plan, std::string_view submitter) {
  return static_cast<int>(
      std::ranges::count(plan.cycle.matches, at_domain(submitter), &accountant::Match::submitter));
}

std::string reason_for(const Plan& plan, std::string_view submitter) {
  const auto waiting = std::ranges::find(plan.waiting, at_domain(submitter), &Waiting::submitter);
  if (waiting == plan.waiting.end()) return "none";
  return fmt::format("{}: {}", to_string(waiting->reason),
                     waiting->objections.empty() ? "" : waiting->objections.front().text);
}

using Catch::Contains;
constexpr std::string_view kEightCores = "RequestCpus = 8";

TEST_CASE("a machine is held for a wide job that comes first") {
  HeldPool pool;
  pool.add_machine(0, "bo", undeclared(8)).add_machine(0, "bo", undeclared(16));
  pool.add_jobs(20, "bo");

  SECTION("the one where the smallest part of the jobs must end") {
    pool.add_jobs(1, "ana", kEightCores);
    const Plan plan = pool.cycle();
    REQUIRE(held_machines(plan) == Texts{"m1"});
    CHECK(plan.holds[0].job == pool.jobs.back().id.text());
    CHECK(plan.holds[0].since == pool.now);
    CHECK(!plan.holds[0].ready_at);
  }
  SECTION("the one whose declared run times end soonest") {
    pool.add_machine(0, "bo", {10, 20, 30, 40, 50, 60, 70, 80, 9000})
        .add_jobs(1, "ana", kEightCores);
    const Plan plan = pool.cycle();
    REQUIRE(held_machines(plan) == Texts{"m2"});
    CHECK(plan.holds[0].ready_at == pool.now + 80);
  }
  SECTION("only one that it would run on") {
    pool.add_jobs(1, "ana", R"(RequestCpus = 8; Requirements = Machine == "m0")");
    CHECK(held_machines(pool.cycle()) == Texts{"m0"});
  }
  SECTION("though a narrow job for other machines comes before it") {
    pool.add_jobs(1, "al", R"(Requirements = Machine == "m1")").add_jobs(1, "ana", kEightCores);
    CHECK(held_machines(pool.cycle()) == Texts{"m0"});
  }
}

TEST_CASE("a held machine goes to its job, and not to an earlier one just like it") {
  HeldPool pool(
      "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 8\nGROUP_ACCEPT_SURPLUS = true\nGROUP_RECLAIM = true\n"
      "PREEMPTION_REQUIREMENTS = true");
  pool.add_machine(0, "b.bo", undeclared(1), 8).add_jobs(2, "a.ana", kEightCores);
  const Plan plan = pool.hold_for_last_job("m0", "a.ana").cycle();
  REQUIRE(plan.cycle.matches.size() == 1);
  CHECK(plan.cycle.matches[0].job == pool.jobs.back().id.text());
}

TEST_CASE("jobs that fit nowhere do not cost a capped group's wide job its hold") {
  HeldPool pool("GROUP_NAMES = a\nGROUP_QUOTA_a = 8");
  pool.add_machine(0, "a.bo", undeclared(8));
  for (int kind = 0; kind < 20; ++kind) {
    pool.add_jobs(1, "a.ana", fmt::format(R"(Requirements = Machine == "gone{}")", kind));
  }
  CHECK(held_machines(pool.add_jobs(1, "a.ana", kEightCores).cycle()) == Texts{"m0"});
}

TEST_CASE("a machine of borrowed room is held before one that would win no share back") {
  HeldPool pool(
      "GROUP_NAMES = a, b, c\nGROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 16\nGROUP_ACCEPT_SURPLUS = true");
  pool.add_machine(0, "b.bo", undeclared(16)).add_machine(0, "c.cy", undeclared(8));
  CHECK(held_machines(pool.add_jobs(1, "a.ana", kEightCores).cycle()) == Texts{"m1"});
}

TEST_CASE("where one ending job would do, only a submitter who is owed room gets a hold") {
  HeldPool pool;
  pool.add_machine(0, "bo", undeclared(1), 8).add_machine(0, "bo", undeclared(8));
  const auto [submitter, holds] =
      GENERATE(table<std::string, std::size_t>({{"bo", 0}, {"ana", 1}}));
  CHECK(pool.add_jobs(1, submitter, kEightCores).cycle().holds.size() == holds);
}

TEST_CASE("nothing is held unless a wide job deserves it") {
  HeldPool pool("GROUP_NAMES = small\nGROUP_QUOTA_small = 4");
  pool.add_machine(0, "bo", undeclared(8));
  SECTION("narrow jobs") { pool.add_jobs(5, "ana"); }
  SECTION("a job that fits nowhere") { pool.add_jobs(1, "ana", "RequestCpus = 9"); }
  SECTION("a job wider than its quota") { pool.add_jobs(1, "small.ana", kEightCores); }
  SECTION("a narrow job comes first") { pool.add_jobs(1, "ana").add_jobs(1, "bo", kEightCores); }
  SECTION("its own narrow job comes first") {
    pool.add_jobs(1, "ana").add_jobs(1, "ana", kEightCores);
  }
  SECTION("one ending job frees enough") {
    pool = HeldPool();
    pool.add_machine(0, "bo", undeclared(2), 8).add_jobs(1, "ana", kEightCores);
  }
  SECTION("holds are off") {
    pool = HeldPool("NEGOTIATOR_MAX_HELD_FRACTION = 0");
    pool.add_machine(0, "bo", undeclared(8)).add_jobs(1, "ana", kEightCores);
  }
  CHECK(held_machines(pool.cycle()).empty());
}

TEST_CASE("holds stay within their fraction of the pool, but one machine is allowed") {
  const auto [fraction, machines] =
      GENERATE(table<double, std::size_t>({{0.01, 1}, {0.1, 2}, {0.26, 5}}));
  HeldPool pool(fmt::format("NEGOTIATOR_MAX_HELD_FRACTION = {}", fraction));
  for (int i = 0; i < 20; ++i) pool.add_machine(0, "bo", undeclared(8));
  pool.add_jobs(30, "ana", kEightCores);
  CHECK(pool.cycle().holds.size() == machines);
}

TEST_CASE("a held machine's freed cores go to nobody else") {
  HeldPool pool;
  pool.add_machine(3, "bo", undeclared(5)).add_jobs(1, "bo", kEightCores);
  pool.hold_for_last_job("m0", "bo").add_jobs(5, "ana");

  SECTION("while its job waits") {
    const Plan plan = pool.cycle();
    CHECK(plan.cycle.matches.empty());
    CHECK_THAT(reason_for(plan, "ana"), Contains("reserved: the room is held"));
    REQUIRE(plan.holds.size() == 1);
    CHECK(plan.holds[0].since == pool.now - 10);
    CHECK(plan.holds[0].idle_cores == 3);
  }
  SECTION("until its job has left the queue") {
    pool.commitments.holds[0].job = "99.0";
    CHECK(started_for(pool.cycle(), "ana") == 3);
  }
  SECTION("until a cap would refuse its job") {
    pool.standing("bo").ceiling = 7;
    CHECK(started_for(pool.cycle(), "ana") == 3);
  }
  SECTION("until it has waited two days on jobs of unknown length") {
    pool.commitments.holds[0].since = pool.now - 172'800;
    CHECK(started_for(pool.cycle(), "ana") == 3);
  }
}

TEST_CASE("a hold keeps a capped group's quota too") {
  HeldPool pool("GROUP_NAMES = g\nGROUP_QUOTA_g = 8");
  SECTION("it is granted where the group's own jobs are in the way") {
    pool.add_machine(0, "g.bo", undeclared(8))
        .add_jobs(9, "g.bo")
        .add_jobs(1, "g.ana", kEightCores);
    CHECK(held_machines(pool.cycle()) == Texts{"m0"});
  }
  SECTION("but not where they would stay") {
    pool.add_machine(0, "g.bo", undeclared(4)).add_machine(0, "cy", undeclared(8));
    CHECK(pool.add_jobs(1, "g.ana", kEightCores).cycle().holds.empty());
  }
  SECTION("what is freed there is not used up elsewhere") {
    pool.add_machine(3, "g.bo", undeclared(5)).add_machine(4).add_jobs(1, "g.ana", kEightCores);
    pool.hold_for_last_job("m0", "g.ana").add_jobs(9, "g.bo").add_jobs(1, "cy");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "g.bo") == 0);
    CHECK(started_for(plan, "cy") == 1);
    CHECK_THAT(reason_for(plan, "g.bo"),
               Contains("reserved: the rest of its group's quota is held"));
    CHECK(held_machines(plan) == Texts{"m0"});
  }
}

TEST_CASE("a held job starts on its machine ahead of the turns") {
  HeldPool pool;
  pool.add_machine(8).add_machine(0, "bo", undeclared(8)).add_jobs(1, "bo", kEightCores);
  pool.hold_for_last_job("m0", "bo").add_jobs(5, "ana");
  const Plan plan = pool.cycle();
  CHECK(started_for(plan, "bo") == 1);
  CHECK(started_for(plan, "ana") == 0);
  CHECK(plan.holds.empty());
}

TEST_CASE("a machine whose job started elsewhere is opened at once") {
  HeldPool pool;
  pool.add_machine(3, "bo", undeclared(5)).add_machine(8).add_jobs(1, "al", kEightCores);
  pool.hold_for_last_job("m0", "al").add_jobs(5, "ana");
  const Plan plan = pool.cycle();
  CHECK(started_for(plan, "al") == 1);
  CHECK(plan.holds.empty());
  CHECK(plan.look_again_at == pool.now + 1);
}

TEST_CASE("held room is backfilled by jobs that end before it is needed") {
  HeldPool pool;
  SECTION("when the jobs in the way declare their run times") {
    pool.add_machine(6, "bo", {100, 600}).add_jobs(1, "wide", kEightCores);
    pool.hold_for_last_job("m0", "wide").add_jobs(1, "short", "MaxRuntime = 600");
    pool.add_jobs(1, "long", "MaxRuntime = 601").add_jobs(1, "vague");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "short") == 1);
    CHECK(plan.cycle.matches.size() == 1);
    CHECK_THAT(reason_for(plan, "long"), Contains("MaxRuntime of 600 s or less"));
    CHECK(plan.holds.at(0).ready_at == pool.now + 600);
  }
  SECTION("and not otherwise") {
    pool.add_machine(6, "bo", {100, std::nullopt}).add_jobs(1, "wide", kEightCores);
    pool.hold_for_last_job("m0", "wide").add_jobs(1, "short", "MaxRuntime = 1");
    CHECK(pool.cycle().cycle.matches.empty());
  }
}

constexpr std::string_view kTwoGroups =
    "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 8\nGROUP_ACCEPT_SURPLUS_b = true";
constexpr std::string_view kBooked = R"(Reservation = "r1")";

TEST_CASE("room is drained ahead of a booking") {
  HeldPool pool(kTwoGroups);
  SECTION("from jobs that would still be there") {
    pool.add_machine(8).add_machine(8).book("r1", "a", 1000, 2000, 6);
    pool.add_jobs(20, "b.long", "MaxRuntime = 1001");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "b.long") == 10);
    CHECK_THAT(reason_for(plan, "b.long"),
               Contains("reserved: the room is booked by r1 in 1000 s"));
    CHECK(plan.look_again_at == pool.now + 1000);
  }
  SECTION("but not from jobs that end in time") {
    pool.add_machine(8).add_machine(8).book("r1", "a", 1000, 2000, 6);
    pool.add_jobs(20, "b.long", "MaxRuntime = 1001").add_jobs(6, "b.short", "MaxRuntime = 1000");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "b.short") == 6);
    CHECK(started_for(plan, "b.long") == 10);
  }
  SECTION("from jobs that declare nothing, only within the drain time") {
    const auto [start, started] = GENERATE(table<int, int>({{3599, 10}, {3600, 16}}));
    pool.add_machine(8).add_machine(8).book("r1", "a", start, 9000, 6).add_jobs(20, "b.bo");
    CHECK(started_for(pool.cycle(), "b.bo") == started);
  }
  SECTION("not where running jobs will have ended by then") {
    pool.add_machine(8).add_machine(0, "b.bo", {5, 5, 5, 5, 5, 1000, 1001, 1001});
    pool.book("r1", "a", 1000, 2000, 6).add_jobs(20, "b.long", "MaxRuntime = 5000");
    CHECK(started_for(pool.cycle(), "b.long") == 8);
  }
  SECTION("whole containers, on machines that suit them") {
    pool.add_machine(8).add_machine(8).book("r1", "a", 10, 20, 1, {6});
    pool.commitments.bookings[0].requirements = R"(Machine == "m1")";
    pool.add_jobs(20, "b.bo");
    const Plan drained = pool.cycle();
    CHECK(std::ranges::count(drained.cycle.matches, "m0", &accountant::Match::machine) == 8);
    CHECK(std::ranges::count(drained.cycle.matches, "m1", &accountant::Match::machine) == 2);
  }
  SECTION("bit by bit, where too little is sure to be free") {
    pool.add_machine(2, "b.bo", undeclared(6)).add_machine(1, "b.bo", undeclared(7));
    pool.book("r1", "a", 10, 20, 1, {8}).add_jobs(5, "b.late");
    const Plan plan = pool.cycle();
    REQUIRE(plan.cycle.matches.size() == 1);
    CHECK(plan.cycle.matches[0].machine == "m1");
  }
  SECTION("on static slots") {
    pool.add_slots(16).add_jobs(20, "b.bo");
    CHECK(started_for(pool.book("r1", "a", 10, 20, 6).cycle(), "b.bo") == 10);
  }
  SECTION("and within the quota of a capped group") {
    pool.add_machine(8).add_machine(8).book("r1", "a", 10, 20, 6).add_jobs(20, "a.ana");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "a.ana") == 2);
    CHECK_THAT(reason_for(plan, "a.ana"), Contains("reserved: the rest of its group's quota"));
  }
}

TEST_CASE("a booking comes out of its own group's promise") {
  const int start = GENERATE(0, 100);
  HeldPool pool(kTwoGroups);
  pool.add_machine(16).book("r1", "b", start, 200, 8).add_jobs(8, "a.ana").add_jobs(8, "b.bo");
  const Plan plan = pool.cycle();
  CHECK(started_for(plan, "a.ana") == 8);
  CHECK(started_for(plan, "b.bo") == 0);
}

TEST_CASE("a job that names a booking") {
  HeldPool pool(kTwoGroups);
  SECTION("waits for it to begin") {
    pool.add_machine(16).book("r1", "a", 10, 20, 6).add_jobs(1, "a.ana", kBooked);
    CHECK(reason_for(pool.cycle(), "a.ana") == "reserved: its booking r1 begins in 10 s");
  }
  SECTION("goes first once it has") {
    pool.add_machine(6, "a.ana", undeclared(2)).book("r1", "a", 0, 20, 6);
    pool.add_jobs(9, "a.ana", kBooked).add_jobs(9, "a.al").add_jobs(9, "b.bo");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "a.ana") == 6);
    CHECK(plan.cycle.matches.size() == 6);
  }
  SECTION("leaves no more idle than it does not use") {
    pool.add_machine(16)
        .book("r1", "a", 0, 20, 6)
        .add_jobs(4, "a.ana", kBooked)
        .add_jobs(20, "b.bo");
    const Plan plan = pool.cycle();
    CHECK(started_for(plan, "a.ana") == 4);
    CHECK(started_for(plan, "b.bo") == 10);
  }
  SECTION("counts against it while it runs") {
    pool.add_machine(12, "a.ana", undeclared(4));
    for (Job& job : pool.jobs) set_text(job.ad, "Reservation", "r1");
    pool.book("r1", "a", -5, 20, 6).add_jobs(20, "b.bo");
    CHECK(started_for(pool.cycle(), "b.bo") == 10);
  }
  SECTION("borrows beyond it, unless the booking is of gangs") {
    const bool gang = GENERATE(false, true);
    pool.add_machine(16).book("r1", "a", 0, 20, 6).add_jobs(9, "a.ana", kBooked);
    pool.commitments.bookings[0].gang = gang;
    CHECK(started_for(pool.cycle(), "a.ana") == (gang ? 6 : 8));
  }
  SECTION("of another group gains nothing") {
    pool.add_machine(8).book("r1", "a", 0, 20, 6).add_jobs(9, "b.bo", kBooked);
    CHECK(started_for(pool.cycle(), "b.bo") == 2);
  }
  SECTION("that has ended is an ordinary job") {
    pool.add_machine(8).book("r1", "a", -20, 0, 6).add_jobs(9, "a.ana", kBooked);
    CHECK(started_for(pool.cycle(), "a.ana") == 8);
  }
}

TEST_CASE("a booked job may take lent room back, and is not evicted by priority") {
  HeldPool pool(
      fmt::format("{}\nGROUP_RECLAIM = true\nPREEMPTION_REQUIREMENTS = true", kTwoGroups));
  SECTION("takes back") {
    pool.add_machine(0, "b.bo", undeclared(16))
        .book("r1", "a", 0, 20, 6)
        .add_jobs(6, "a.ana", kBooked);
    CHECK(started_for(pool.cycle(), "a.ana") == 6);
  }
  SECTION("is not evicted") {
    pool.add_machine(0, "a.ana", undeclared(8));
    for (Job& job : pool.jobs) set_text(job.ad, "Reservation", "r1");
    pool.add_jobs(4, "a.al");
    CHECK(started_for(pool.cycle(), "a.al") == 4);
    CHECK(started_for(pool.book("r1", "a", -5, 20, 8).cycle(), "a.al") == 0);
  }
}

}  // namespace
}  // namespace parley::negotiator::oracle
