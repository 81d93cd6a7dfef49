#include "tests/negotiator/reservations/planning.h"

// Worked examples of each rule. Containers have one core and equal memory.
namespace parley::reservations {
namespace {

TEST_CASE("example 1: curves add") {
  CHECK((CountCurve({0, 10}, 4) + CountCurve({5, 15}, 3)).keys() ==
        std::vector<CountCurve::Key>{{0, 4}, {5, 7}, {10, 3}, {15, 0}});
}

TEST_CASE("example 2: greedy") {
  Planning pool;
  pool.book(exactly(6, {0, 2}));
  Definition wanted = asking({0, 8}, {stage(14, 4, 2)});
  CHECK(pool.quote(wanted) == "4@[0,4) 6@[2,6) 4@[4,8)");
  wanted.direction = Direction::late;
  CHECK(pool.quote(wanted) == "4@[0,4) 10@[4,8)");
}

TEST_CASE("example 3: aligned") {
  Planning pool;
  pool.book(exactly(4, {0, 4}));
  Definition wanted = asking({0, 12}, {stage(9, 4)}, Agent::aligned);
  CHECK(pool.quote(wanted) == "1@[0,4) 4@[4,8) 4@[8,12)");
  wanted.direction = Direction::late;
  CHECK(pool.quote(wanted) == "4@[4,8) 5@[8,12)");
}

TEST_CASE("example 4: try-many") {
  Planning pool;
  pool.book(exactly(10, {0, 1}));
  pool.book(exactly(10, {5, 8}));
  Definition wanted = asking({0, 8}, {stage(10, 4, 10)}, Agent::aligned);
  CHECK(pool.denial(wanted).limit() == Limit::tiles);
  wanted.agent.reset();
  CHECK(pool.quote(wanted) == "10@[1,5)");
}

TEST_CASE("example 5: ORDER, aligned") {
  CHECK(Planning().quote(asking({0, 20}, {stage(2, 4), stage(6, 4)}, Agent::aligned,
                                Mode::order)) == "2@[0,4) 2@[4,8) 2@[8,12) 1@[12,16) 1@[16,20)");
}

TEST_CASE("example 6: gaps") {
  Planning pool;
  pool.book(exactly(10, {2, 3}));
  Definition wanted = asking({0, 8}, {stage(1, 2), stage(1, 2)}, Agent::greedy, Mode::order);
  CHECK(pool.quote(wanted) == "1@[0,2) 1@[3,5)");
  wanted.mode = Mode::order_no_gap;
  wanted.agent = GENERATE(Agent::greedy, Agent::aligned, Agent::try_many);
  CHECK(pool.quote(wanted) == "1@[3,5) 1@[5,7)");
}

TEST_CASE("example 7: capacity over time") {
  Planning pool(100, kSharedOverTime);
  pool.book(exactly(40, {0, 5}));
  CHECK(pool.quote(exactly(20, {10, 12})) == "20@[10,12)");
  CHECK(pool.quote(exactly(20, {26, 29})) == "20@[26,29)");
  CHECK(pool.denial(exactly(20, {10, 13})).limit() == Limit::average);
  CHECK(pool.denial(exactly(11, {0, 1})).limit() == Limit::instant);
  CHECK(pool.quote(exactly(50, {0, 4}), "bo") == "50@[0,4)");
}

TEST_CASE("example 8: recurrence") {
  Planning pool(10, "RESERVATION_MAX_PERIOD = 24");
  pool.book(exactly(7, {16, 18}));
  CHECK(pool.quote(exactly(3, {0, 2}, 8)) == "3@[0,2)");
  CHECK(pool.denial(exactly(4, {0, 2}, 8)).limit() == Limit::capacity);
}

TEST_CASE("example 9: the follower shrinks before it grows") {
  Planning pool;
  pool.book(asking({0, 20}, {stage(3, 10, 3), stage(7, 10, 7)}, Agent::greedy, Mode::order), "ana",
            "A");
  pool.book(asking({0, 20}, {stage(6, 10, 6), stage(2, 10, 2)}, Agent::greedy, Mode::order), "bo",
            "B");
  CHECK(pool.follow().next_change == 10);
  pool.now = 10;
  pool.follow();
  CHECK(pool.state().subgroups ==
        std::vector<Subgroup>{{"B", cores(2, 2048)}, {"A", cores(7, 7168)}});
  CHECK(pool.state().remainder().amount(kCpus) == 1);
  CHECK(pool.follow().change.empty());
}

TEST_CASE("example 10: the replanner displaces only what is in the way") {
  Planning pool(10, kNoGrace);
  pool.book(exactly(4, {0, 7200}), "ana", "A");
  pool.book(exactly(3, {0, 7200}), "ana", "B");
  pool.book(exactly(3, {0, 7200}), "ana", "C");
  CHECK(shown(pool.book(asking({0, 9000}, {stage(1, 60)}), "ana", "D").blocks) == "1@[7200,7260)");
  pool.set_quota(7);
  const Following following = pool.follow();
  REQUIRE(following.change.put.size() == 1);
  CHECK(pool.plans.find("C")->displaced());
  CHECK(following.bookings.size() == 3);
}

}  // namespace
}  // namespace parley::reservations
