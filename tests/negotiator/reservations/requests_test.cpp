#include "config/quantities.h"
#include "negotiator/reservations/holds.h"
#include "tests/negotiator/reservations/planning.h"

namespace parley::reservations {
namespace {

TEST_CASE("invalid definitions are refused with their cause") {
  Planning pool;
  pool.now = 10;
  const std::vector<std::pair<Definition, std::string>> cases{
      {asking({10, 20}, {}), "0 stages"},
      {asking({0, 10}, {stage(1, 1)}), "has passed"},
      {asking({30, 20}, {stage(1, 1)}), "arrival"},
      {asking({10, 20}, {stage(1, 11)}), "only 10"},
      {asking({10, 20}, {stage(1, 6), stage(1, 6)}, Agent::greedy, Mode::order), "is 12 seconds"},
      {asking({10, 20}, {stage(11, 1, 11)}), "above the capacity of g, which is 10 cores"},
      {asking({10, 20}, {stage(0, 1)}), "count is 0"},
      {asking({10, 20}, {stage(1, 1, 0)}), "gang is 0"},
      {asking({10, 20}, {stage(3, 1, 2)}), "does not divide the count"},
      {asking({10, 20}, {stage(1, 0)}), "duration is 0"},
      {asking({10, 20}, {stage(1, 1, 1, cores(0))}), "more than 0 cpus"},
      {asking({10, 1'800'000'000'000}, {stage(1, 1)}), "days ahead"},
      {exactly(1, {10, 20}, -1), "negative"},
      {exactly(1, {10, 20}, 9), "below the 10"},
      {exactly(1, {10, 20}, 14), "does not divide RESERVATION_MAX_PERIOD"}};
  for (const auto& [definition, cause] : cases) CHECK_THAT(pool.quote(definition), Contains(cause));
  CHECK_THROWS_WITH(pool.book(exactly(1, {10, 20}), "ana", "", "h"), Contains("not reservable"));
  CHECK_THROWS_WITH(pool.book(exactly(1, {10, 20}), "ana", "a/b"), Contains("is no id"));
  CHECK(pool.plans.size() == 0);
}

TEST_CASE("ANY takes the first stage that fits, and late the last") {
  Definition wanted = asking({0, 8}, {stage(12, 1, 12), stage(1, 9), stage(2, 2), stage(3, 3)},
                             Agent::greedy, Mode::any);
  CHECK(Planning().quote(wanted) == "2@[0,2)");
  wanted.direction = Direction::late;
  CHECK(Planning().quote(wanted) == "3@[5,8)");
}

TEST_CASE("a refusal names the limit and the earliest time that would work") {
  Planning pool;
  pool.book(exactly(8, {0, 100}));
  const Denial denial = pool.denial(asking({0, 50}, {stage(4, 20, 4)}));
  CHECK(denial.earliest() == Interval{100, 120});
  CHECK_THAT(denial.what(),
             Contains("free capacity of g, which has 10 cores") && Contains("100 to 120"));

  pool.book(exactly(8, {100, 200}, 100));
  CHECK(!pool.denial(asking({0, 50}, {stage(4, 20, 4)})).earliest());
}

TEST_CASE("a repeated submission changes nothing, and no id is issued twice") {
  Planning pool;
  const Reservation first = pool.book(exactly(10, {0, 9}), "ana", "r2");
  pool.now = 5;
  CHECK(pool.book(exactly(10, {0, 9}), "ana", "r2") == first);
  CHECK_THROWS_WITH(pool.book(exactly(9, {0, 9}), "ana", "r2"), Contains("another definition"));
  CHECK_THROWS_WITH(pool.book(exactly(10, {0, 9}), "bo", "r2"), Contains("another definition"));
  CHECK(pool.book(exactly(1, {9, 10})).id == "r3");
  pool.remove("r3");
  CHECK(pool.book(exactly(1, {9, 10})).id == "r4");
  CHECK_THROWS_WITH(pool.remove("r3"), Contains("no reservation"));
  CHECK_THROWS_WITH(pool.update("r3", exactly(1, {9, 10})), Contains("no reservation"));
}

TEST_CASE("submitting, listing and administering are separate rights") {
  Planning pool(10,
                "RESERVATION_SUBMITTERS_g = ana, bo\nRESERVATION_LISTERS = viewer\n"
                "RESERVATION_ADMINS = chief");
  pool.book(exactly(1, {0, 10}), "ana", "a");
  pool.book(exactly(1, {10, 20}, 100), "bo", "b");
  CHECK(pool.denial(exactly(1, {0, 9}), "viewer").limit() == Limit::rights);
  CHECK_THROWS_WITH(pool.remove("a", {"bo"}), Contains("only its owner"));
  CHECK_THROWS_WITH(pool.update("a", exactly(1, {0, 9}), {"viewer"}), Contains("only its owner"));

  const auto listed = [&](const std::string& user, const Query& query) {
    std::string ids;
    for (const Reservation* one : Desk(pool.plans, pool.policy, {}, 0).list({user}, query)) {
      ids += one->id;
    }
    return ids;
  };
  CHECK(listed("ana", {"G"}) == "a");
  CHECK(listed("viewer", {}) == "ab");
  CHECK(listed("viewer", {"g", "none"}).empty());
  CHECK(listed("viewer", {.interval = {10, 11}}) == "b");
  CHECK(listed("viewer", {.interval = {20, 110}}).empty());
  CHECK(listed("viewer", {.interval = {919, 920}}) == "b");
  CHECK_THROWS_AS(listed("viewer", {.interval = {2, 1}}), Denial);
  CHECK_THROWS_AS(listed("viewer", {"h"}), Denial);
  pool.remove("a", {"chief"});
  pool.remove("b", {"root", true});
}

TEST_CASE("what has ended is remembered for as long as the policy needs it") {
  const bool over_time = GENERATE(true, false);
  Planning pool(100, kSharedOverTime + (over_time ? "" : "RESERVATION_POLICY = No over-commit"));
  pool.book(exactly(40, {0, 5}));
  CHECK((pool.quote(exactly(60, {0, 5})) == "60@[0,5)") == !over_time);
  pool.now = 28;
  CHECK(pool.follow().bookings.empty());
  CHECK(pool.plans.size() == (over_time ? 1 : 0));
  pool.now = 29;
  pool.follow();
  CHECK(pool.plans.size() == 0);
}

TEST_CASE("capacity is the quota in cores, and the plans share the other resources") {
  const std::string two = "GROUP_NAMES = g, h, k\nGROUP_QUOTA_h = 30\nGROUP_QUOTA_k = 60\n";
  const auto capacity = [](const std::string& knobs, int pool_cores) {
    Planning pool(10, knobs);
    pool.set_machines({fmt::format("Cpus = {}; Memory = 1000", pool_cores)});
    return pool.inventory().capacity(1);
  };
  CHECK(capacity(two, 100) == cores(10, 1000));
  CHECK(capacity(two + "GROUP_RESERVABLE_h = true", 100) == cores(10, 250));
  CHECK(capacity(two + "CHARGE_DOMINANT_RESOURCE = true", 100) == cores(10, 100));
  CHECK(capacity("SLOT_WEIGHT = 2 * Cpus", 100) == cores(5, 1000));
  CHECK(capacity("", 7) == cores(7, 1000));
}

TEST_CASE("planning that would take too much work is refused") {
  Planning pool;
  pool.book(exactly(1, {0, 1}, 2));
  CHECK(pool.denial(asking({0, 100'000'000}, {stage(1, 1)})).limit() == Limit::size);
  CHECK(Planning().quote(asking({0, 300'000'000}, {stage(2, 1)}, Agent::aligned)) ==
        "1@[0,1) 1@[1,2)");
}

TEST_CASE("a hold costs its idle cores for as long as it lasts") {
  HoldAccount account;
  account.replace({{.machine = "m", .job = "1.0", .idle_cores = 2}}, 100);
  account.replace({{.machine = "m", .job = "1.0", .idle_cores = 5}}, 110);
  account.charge_until(50);
  account.charge_until(120);
  CHECK(account.entries.at(0).idle_core_seconds == 70);
  account.replace({{.machine = "m", .job = "2.0", .idle_cores = 1}}, 130);
  CHECK(account.entries.at(0).idle_core_seconds == 0);
  CHECK(account.idle_core_seconds == 120);
}

TEST_CASE("the knobs of reservations") {
  Warnings warnings;
  const auto read = [&](const std::string& text) {
    return config::policy_from_text("GROUP_NAMES = a, a.b, c\nGROUP_RESERVABLE_a.b = true\n" + text,
                                    warnings)
        .reservations;
  };
  const auto knobs = read(
      "RESERVATION_STEP = 5 * $(MINUTE)\nreservation_agent_A.B = Aligned_Low_Cost\n"
      "GROUP_RESERVABLE_c = true\nRESERVATION_STEP_c = 1h");
  CHECK(warnings.empty());
  CHECK(knobs->drain_time == 3600);
  CHECK(knobs->plans.at(2).step == 300);
  CHECK(knobs->plans.at(2).agent == Agent::aligned);
  CHECK(knobs->plans.at(3).step == 3600);
  CHECK(knobs->plans.at(3).agent == Agent::try_many);

  CHECK_THROWS_WITH(read("RESERVATION_STEP = 0"), Contains("line 3") && Contains("out of range"));
  CHECK_THROWS_WITH(read("RESERVATION_INSTANT_LIMIT = 50"), Contains("fraction of the capacity"));
  CHECK_THROWS_WITH(read("RESERVATION_AT_END = hold"), Contains("move, kill"));
  CHECK(read("GROUP_RESERVABLE_a = true\nRESERVATION_STEPS = 2\nGROUP_RESERVABLE_d = true")
            ->plans.size() == 1);
  CHECK(warnings.size() == 3);
}

TEST_CASE("lengths of time are read as people write them") {
  for (const char* text : {"5400", "90m", "1.5h", "1h30m", " 1 Hour 30 min ", "01:30:00"}) {
    CHECK(config::parse_duration(text) == 5400);
  }
  CHECK(config::parse_duration("1.1h") == 3960);
  for (const char* text : {"", "h", "1:30", "1h30", "-5", "2 moons", "1,5h", "1::2:3", "1 2"}) {
    CHECK(!config::parse_duration(text));
  }
}

}  // namespace
}  // namespace parley::reservations
