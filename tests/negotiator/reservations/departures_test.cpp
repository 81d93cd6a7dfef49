#include "tests/negotiator/reservations/planning.h"

// Where Parley departs from YARN.
namespace parley::reservations {
namespace {

TEST_CASE("containers must fit real machines") {
  Planning pool;
  pool.set_machines({"Cpus = 5; Memory = 9000; Rack = 1", "Cpus = 5; Memory = 9000; Rack = 2"});
  CHECK_THAT(pool.quote(asking({0, 9}, {stage(1, 1, 1, cores(6))})),
             Contains("no machine is large"));

  SECTION("three of 3 cores are within the total, but two machines of 5 hold only two") {
    CHECK(pool.denial(asking({0, 9}, {stage(3, 1, 3, cores(3))})).limit() == Limit::machines);
    CHECK(pool.quote(asking({0, 9}, {stage(3, 1, 1, cores(3))})) == "2@[0,1) 1@[1,2)");
    pool.book(asking({0, 4}, {stage(2, 4, 2, cores(3))}));
    CHECK(pool.quote(asking({0, 9}, {stage(1, 1, 1, cores(3))})) == "1@[4,5)");
  }
  SECTION("requirements narrow the machines, and those who share them take turns") {
    Definition wanted = asking({0, 9}, {stage(4, 2, 4)});
    wanted.requirements = "TARGET.Rack == 2";
    pool.book(wanted);
    wanted.requirements = "Rack > 1 && Cpus == 5";
    CHECK(pool.quote(wanted) == "4@[2,4)");
    wanted.requirements = "Rack == 3";
    CHECK_THAT(pool.quote(wanted), Contains("no machine that meets the requirements"));
    wanted.requirements = "Rack ==";
    CHECK_THROWS_WITH(pool.book(wanted), Contains("no expression"));
  }
  SECTION("a static slot holds one container") {
    pool.set_machines({"Cpus = 5; Memory = 9000; PartitionableSlot = false",
                       "Cpus = 5; Memory = 9000; PartitionableSlot = false"});
    CHECK(pool.quote(asking({0, 9}, {stage(3, 1)})) == "2@[0,1) 1@[1,2)");
  }
  SECTION("a busy machine counts whole") {
    pool.set_machines({R"(Cpus = 2; Memory = 1; Machine = "n"; SlotID = 1)",
                       R"(Cpus = 8; Memory = 1; Machine = "n"; SlotID = 1; State = "Claimed";
                          PartitionableSlot = false; DynamicSlot = true; RemoteUser = "bo@x")"});
    CHECK(pool.quote(asking({0, 9}, {stage(1, 1, 1, cores(10))})) == "1@[0,1)");
  }
}

TEST_CASE("every resource must fit, and the dominant one sets a tile's cost") {
  Planning pool;
  pool.set_machines({"Cpus = 10; Memory = 10000; Disk = 100; GPUs = 2"});
  CHECK(pool.quote(asking({0, 9}, {stage(3, 1, 1, cores(1, 4000))})) == "2@[0,1) 1@[1,2)");
  CHECK(pool.quote(asking({0, 9}, {stage(3, 1, 1, Resources::at_least({1, 0, 0, 1}))})) ==
        "2@[0,1) 1@[1,2)");
  CHECK_THAT(pool.quote(asking({0, 9}, {stage(2, 1, 2, Resources::at_least({1, 0, 60}))})),
             Contains("120 KB of disk"));

  pool.book(asking({0, 4}, {stage(1, 4, 1, cores(1, 6000))}));
  pool.book(asking({4, 8}, {stage(1, 4, 1, cores(7, 100))}));
  pool.book(asking({8, 12}, {stage(1, 4, 1, cores(5, 5000))}));
  CHECK(pool.quote(asking({0, 12}, {stage(1, 4)}, Agent::aligned)) == "1@[8,12)");
}

TEST_CASE("an agent deducts its own batches and stages") {
  const Agent agent = GENERATE(Agent::greedy, Agent::aligned);
  CHECK(Planning().denial(asking({0, 7}, {stage(14, 4, 2)}, agent)).limit() == Limit::capacity);
  CHECK(Planning().quote(asking({0, 8}, {stage(6, 4, 6), stage(6, 4, 6)}, agent)) ==
        "6@[0,4) 6@[4,8)");
}

TEST_CASE("the past is not booked, and windows round inward") {
  Planning pool(10, "RESERVATION_STEP = 1m");
  pool.now = 130;
  Definition wanted = asking({0, 590}, {stage(1, 61)});
  CHECK(pool.quote(wanted) == "1@[180,300)");
  wanted.direction = Direction::late;
  CHECK(pool.quote(wanted) == "1@[420,540)");
  wanted.deadline = 299;
  CHECK(pool.denial(wanted).limit() == Limit::definition);
}

TEST_CASE("later starts are tried for the average limit") {
  Planning pool(100, kSharedOverTime);
  pool.book(exactly(40, {0, 5}));
  CHECK(pool.quote(asking({10, 100}, {stage(20, 3, 20)})) == "20@[22,25)");
  CHECK(pool.quote(asking({10, 100}, {stage(20, 3, 20)}, Agent::aligned)) == "20@[22,25)");
  CHECK(pool.denial(exactly(20, {10, 13})).earliest() == Interval{22, 25});

  pool.book(exactly(40, {95, 100}));
  CHECK(pool.quote(asking({10, 90}, {stage(20, 3, 20)}, Agent::greedy, Mode::all,
                          Direction::late)) == "20@[75,78)");
}

TEST_CASE("a gap is closed however far away the room is") {
  Planning pool;
  pool.book(exactly(10, {50'000, 2'000'000}));
  CHECK(pool.quote(asking({0, 3'000'000}, {stage(10, 40'000, 10), stage(20, 9000)}, Agent::greedy,
                          Mode::order_no_gap)) ==
        "10@[2000000,2040000) 10@[2040000,2049000) 10@[2049000,2058000)");
}

TEST_CASE("an update counts its old allocation not at all, and keeps seniority and owner") {
  Planning pool(100, kSharedOverTime + "RESERVATION_ADMINS_g = chief");
  const Reservation first = pool.book(exactly(40, {0, 5}));
  pool.book(exactly(1, {0, 1}), "bo");
  pool.now = 1;
  const Reservation updated = pool.update(first.id, exactly(48, {1, 6}), {"chief"});
  CHECK(shown(updated.blocks) == "48@[1,6)");
  CHECK(std::tie(updated.number, updated.accepted, updated.owner) ==
        std::tie(first.number, first.accepted, first.owner));
}

TEST_CASE("a recurrence meets one-off bookings however far ahead, and they meet it") {
  Planning pool(10, "RESERVATION_MAX_PERIOD = 24");
  pool.book(exactly(7, {8'000'001, 8'000'002}));
  CHECK(pool.denial(exactly(4, {0, 2}, 8)).earliest() == Interval{2, 4});
  pool.book(exactly(4, {2, 4}, 8));
  CHECK(pool.quote(asking({802, 810}, {stage(7, 2, 7)})) == "7@[804,806)");
}

TEST_CASE("the replanner waits out its grace, acts ahead of time, moves first and says why") {
  Planning pool(10, "RESERVATION_REPLAN_GRACE = 60");
  pool.book(asking({1000, 5000}, {stage(4, 100, 4)}), "ana", "loose");
  pool.book(exactly(3, {1000, 1100}), "bo", "fixed");
  pool.book(exactly(3, {1000, 1100}), "cy", "last");

  SECTION("a short dip changes nothing") {
    pool.set_quota(6);
    CHECK(pool.follow().next_change == 60);
    pool.now = 59;
    CHECK(pool.follow().change.put.empty());
    pool.set_quota(10);
    pool.follow();
    pool.now = 70;
    pool.set_quota(6);
    CHECK(pool.follow().change.put.empty());
  }
  SECTION("a senior booking moves to spare a junior one") {
    pool.set_machines({"Cpus = 6; Memory = 99999"});
    pool.follow();
    pool.now = 60;
    CHECK(pool.follow().change.put.size() == 1);
    CHECK(pool.blocks_of("loose") == "4@[1100,1200)");
    CHECK_THAT(pool.plans.find("loose")->note, Contains("moved") && Contains("fell to 6 cores"));
    CHECK(!pool.state().short_since);
  }
  SECTION("what cannot move is displaced, and can be booked again") {
    pool.set_quota(5);
    pool.follow();
    pool.now = 60;
    pool.follow();
    CHECK(pool.blocks_of("fixed") == "3@[1000,1100)");
    CHECK_THAT(pool.plans.find("last")->note, Contains("displaced") && Contains("5 cores"));
    CHECK_THROWS_WITH(pool.book(exactly(3, {1000, 1100}), "cy", "last"), Contains("displaced"));
    CHECK(pool.update("last", exactly(2, {1000, 1100}), {"cy"}).note.empty());
  }
  SECTION("what has begun stays put") {
    pool.now = 1001;
    pool.set_quota(7);
    pool.follow();
    pool.now = 1061;
    pool.follow();
    CHECK(pool.blocks_of("loose") == "4@[1000,1100)");
    CHECK(pool.plans.find("last")->displaced());
  }
}

TEST_CASE("the replanner sees lost machines, and moves recurrences") {
  Planning pool(10, kNoGrace);
  SECTION("the total stands, but no machine is wide enough") {
    pool.book(asking({10, 99}, {stage(1, 5, 1, cores(8))}), "ana", "wide");
    pool.set_machines({"Cpus = 5; Memory = 1", "Cpus = 5; Memory = 1"});
    pool.follow();
    CHECK_THAT(pool.plans.find("wide")->note, Contains("displaced") && Contains("hold 0"));
  }
  SECTION("a recurrence moves within its next window") {
    pool.book(exactly(5, {0, 10}, 100));
    Definition daily = asking({0, 50}, {stage(5, 10, 5)});
    daily.period = 100;
    pool.book(daily, "ana", "daily");
    pool.now = 470;
    pool.set_quota(5);
    pool.follow();
    CHECK(pool.blocks_of("daily") == "5@[510,520)");
  }
}

TEST_CASE("a cycle is told of gangs, and of spans ahead of their start") {
  Planning pool;
  pool.book(asking({500, 900}, {stage(4, 100, 2)}), "ana", "gang");
  pool.book(asking({0, 900}, {stage(2, 100)}), "bo", "plain");
  pool.book(exactly(1, {10, 20}, 86'400), "cy", "daily");
  pool.now = 50;
  const Following following = pool.follow();
  const negotiator::Container one{1, 1024};
  CHECK(
      following.bookings ==
      std::vector<negotiator::Booking>{
          {"gang", "g", "ana", "", true, {{500, 600, 4, one}}},
          {"plain", "g", "bo", "", false, {{0, 100, 2, one}}},
          {"daily", "g", "cy", "", false, {{86'410, 86'420, 1, one}, {172'810, 172'820, 1, one}}}});
  CHECK(following.next_change == 100);
}

}  // namespace
}  // namespace parley::reservations
