#include "tests/htcondor/seated_pool.h"

// The steps of docs/htcondor-pool.md, beside a real condor_negotiator.
namespace parley::testing {
namespace {

using Catch::Contains;

const std::string kAna = "physics.ana@example.org";
const std::string kIdler = "idle@example.org";

class ContestedPool : public SeatedPool {
 public:
  ContestedPool()
      : SeatedPool(std::string("GROUP_NAMES = physics\nGROUP_QUOTA_physics = 8\n") +
                   kWithNegotiator) {
    submit("one", 3, 600, as_member("physics", "ana"));
    REQUIRE(in_time([&] { return slots("Activity == \"Busy\"") == 3; }));
    old_ = negotiators();
    lines({"condor_userprio", "-setfactor", kIdler, "42"});
  }

  const Lines& old() const { return old_; }
  bool shows_only_parley() const {
    const Lines names = negotiators();
    return names.size() == 1 && names.front().starts_with("parley@");
  }
  void stop_old() const {
    lines({"condor_off", "-daemon", "negotiator"});
    REQUIRE(in_time([&] { return !advertises_old(); }));
  }
  void start_old() const {
    lines({"condor_on", "-daemon", "negotiator"});
    REQUIRE(in_time([&] { return advertises_old(); }));
  }

 private:
  bool advertises_old() const { return std::ranges::count(negotiators(), old_.at(0)) > 0; }

  Lines old_;
};

TEST_CASE("seat: an admin watches in shadow, switches to Parley, goes back, and switches again") {
  ContestedPool pool;
  SeatServer& seat = pool.seat();
  pool.lines({"condor_userprio", "-setprio", kAna, "50"});

  const std::string dump = pool.files().write("dump", pool.run({"condor_config_val", "-dump"}).out);
  CHECK(seat.run({"config", "check", "--config", pool.config_file()}).status == 0);
  CHECK(seat.run({"config", "check", "--config", dump}).status == 0);
  const Outcome once = seat.run(
      {"negotiate", "--pool", pool.address(), "--token", pool.guides_token(), "--dry-run"});
  CHECK_THAT(once.out, Contains("AFTER CYCLE") && Contains(kAna));
  seat.start({"--dry-run"});
  CHECK(seat.figure_of(kIdler, "factor") == 42);
  CHECK(in_time([&] { return seat.json({"shadow"}).at_pointer("/groups/1/held") == 3; }));
  CHECK(seat.json({"shadow"}).at_pointer("/groups/1/their_quota") == 8);
  CHECK_THAT(seat.run({"shadow"}).out, Contains(pool.old().at(0) + " reports cycles"));
  CHECK(pool.negotiators() == pool.old());

  // With the old negotiator off, nothing starts in shadow mode; and only its file has this factor.
  pool.lines({"condor_userprio", "-setfactor", "late@example.org", "43"});
  pool.stop_old();
  const std::string cluster = pool.submit("two", 2, 600, as_member("physics", "ana"));
  CHECK(seat.logs("a cycle would match 2", 3));
  CHECK(seat.json({"why", RealPool::schedd_name("two") + "#" + cluster + ".1"}).at("reason") ==
        "matched");
  CHECK(pool.jobs("JobStatus == 1") == 2);
  CHECK(seat.json({"history"}).at("matches").as_array().empty());
  CHECK(pool.negotiators().empty());

  seat.start();
  CHECK_THAT(seat.process().log(), Contains("/spool/Accountantnew.log"));
  CHECK(pool.comes_to_run(5));
  CHECK(pool.jobs("NumJobStarts > 1") == 0);
  CHECK(pool.shows_only_parley());
  CHECK(seat.figure_of("late@example.org", "factor") == 43);
  CHECK(seat.figure_of(kAna, "real_priority") == Approx(50).margin(1));
  CHECK(in_time([&] {
    return pool.lines({"condor_userprio", "-constraint", "!IsAccountingGroup", "-af", "Name",
                       "WeightedResourcesUsed"}) == Lines{kAna + " 5.0"};
  }));
  CHECK(pool.published("Name", "ParleyVersion =?= undefined").empty());
  CHECK(pool.published("SubtreeQuota", "Name == \"physics\"") == Lines{"8.0"});

  seat.run({"usage", "--user", kIdler, "--set-factor", "44", "--set-ceiling", "6"});
  CHECK(seat.process().stop().status == 0);
  CHECK(pool.comes_to_show({}));
  CHECK(in_time([&] { return pool.published("Name").empty(); }));
  pool.start_old();
  CHECK(pool.run_script(seat.run({"usage", "--userprio"}).out).status == 0);
  CHECK(pool.userprio(kIdler, "PriorityFactor") == 44);
  CHECK(pool.userprio(kIdler, "Ceiling") == 6);
  CHECK(pool.userprio(kAna, "WeightedAccumulatedUsage") >=
        seat.figure_of(kAna, "accumulated_seconds") - 1);
  pool.submit("two", 1, 600, as_member("physics", "ana"));
  CHECK(pool.comes_to_run(6));

  pool.lines({"condor_userprio", "-setfactor", kIdler, "45"});
  pool.stop_old();
  seat.start();
  CHECK(seat.figure_of(kIdler, "factor") == 45);
}

TEST_CASE("seat: Parley gives way to condor_negotiator unless forced, and keeps its own books") {
  ContestedPool pool;
  SeatServer& seat = pool.seat();
  const Outcome refused = seat.launch().wait();
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("another negotiator") && Contains(pool.old().at(0)));
  CHECK(pool.negotiators() == pool.old());

  // Stopped, it leaves its ad as one that was killed does, and the master does not replace it.
  pool.signal("NEGOTIATOR", SIGSTOP);
  pool.configure("NEGOTIATOR_TIMEOUT = 2");
  seat.start({"--force"});
  CHECK(seat.figure_of(kIdler, "factor") == 42);
  pool.submit("two", 2, 600, as_member("physics", "ana"));
  CHECK(pool.comes_to_run(5));
  pool.signal("NEGOTIATOR", SIGCONT);
  pool.stop_old();

  // This is what a restart of condor_master does. Nobody has run the script for the way back.
  seat.start();
  pool.lines({"condor_userprio", "-setfactor", kIdler, "44"});
  pool.lines({"condor_userprio", "-setaccum", kAna, "1000000"});
  REQUIRE(in_time([&] { return seat.figure_of(kAna, "accumulated_seconds") >= 1e6; }));
  pool.start_old();
  CHECK(seat.logs("no cycle ran: another negotiator"));
  CHECK(pool.comes_to_show(pool.old()));
  pool.submit("two", 1, 600, as_member("physics", "ana"));
  CHECK(pool.comes_to_run(6));
  pool.stop_old();
  CHECK(in_time([&] { return pool.shows_only_parley(); }));
  CHECK(seat.logs("so Parley keeps its own"));
  CHECK(seat.figure_of(kIdler, "factor") == 44);
  CHECK(seat.figure_of(kAna, "accumulated_seconds") >= 1e6);
}

TEST_CASE("seat: away from condor_negotiator's files, a shadow brings its priorities along") {
  ContestedPool pool;
  const std::string dump = pool.run({"condor_config_val", "-dump"}).out;
  const std::string copy = pool.files().write(
      "copy.conf", dump + "\nSPOOL = /nonexistent\nSEC_TOKEN_POOL_SIGNING_KEY_FILE = /nonexistent");
  SeatServer seat(pool.address(), pool.guides_token(), copy);
  seat.start({"--dry-run"});
  pool.stop_old();
  seat.start();
  CHECK(seat.figure_of(kIdler, "factor") == 42);
  pool.submit("two", 1, 600, as_member("physics", "ana"));
  CHECK(pool.comes_to_run(4));

  pool.make_token("admin");
  CHECK(pool.run({"condor_userprio", "-setfactor", kIdler, "7"}, "admin").status != 0);
  CHECK(pool.run({"condor_userprio", "-setfactor", kIdler, "8"}).status == 0);
  CHECK(seat.figure_of(kIdler, "factor") == 8);
  CHECK_THAT(pool.run({"condor_userprio"}, "admin").out, Contains("ana@example.org"));
}

}  // namespace
}  // namespace parley::testing
