#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/support/scratch.h"
#include "tests/tools/run.h"

namespace parley::testing {
namespace {

using Catch::Contains;

std::string slot_ad(std::string_view name, std::string_view more = {}) {
  return fmt::format(
      "MyType = \"Machine\"\nName = \"{}\"\nState = \"Unclaimed\"\nCpus = 2\nRequirements = "
      "true\n{}\n",
      name, more);
}

std::string job_ad(int cluster, std::string_view owner, std::string_view more = {}) {
  return fmt::format("ClusterId = {}\nProcId = 0\nOwner = \"{}\"\nRequirements = true\n{}\n",
                     cluster, owner, more);
}

// A folder with machines.ads, jobs.ads and pool.conf.
struct Dump {
  Scratch scratch;

  Dump(const std::string& machines, const std::string& jobs, const std::string& knobs = {}) {
    scratch.write("machines.ads", machines);
    scratch.write("jobs.ads", jobs);
    scratch.write("pool.conf", "UID_DOMAIN = example.org\n" + knobs);
  }

  Outcome run(const std::vector<std::string>& words) const {
    return run_parley(words, {.folder = scratch.folder()});
  }
  Outcome negotiate(std::vector<std::string> words = {}) const {
    words.insert(words.begin(), {"negotiate", "--config", "pool.conf", "--machines", "machines.ads",
                                 "--jobs", "jobs.ads", "--json"});
    return run(words);
  }
};

// The named fields of each object in one of the output's arrays.
std::string listed(const Outcome& outcome, std::string_view array,
                   const std::vector<std::string>& fields) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const boost::json::value output = boost::json::parse(outcome.out);
  std::string text;
  for (const boost::json::value& row : output.at(array).as_array()) {
    for (const std::string& field : fields) {
      const boost::json::value& value = row.at(field);
      text += value.is_string()   ? std::string(value.as_string())
              : value.is_number() ? fmt::format("{}", value.to_number<double>())
                                  : boost::json::serialize(value);
      text += &field == &fields.back() ? ";" : " ";
    }
  }
  return text;
}

TEST_CASE("negotiate gives the example pool its shares, and says why the rest wait") {
  const Outcome outcome = run_parley({"negotiate", "--config", "pool.conf", "--machines",
                                      "machines.ads", "--jobs", "jobs.ads", "--json"},
                                     {.folder = PARLEY_SOURCE_DIR "/tools/example"});
  CHECK(outcome.err.empty());
  CHECK(listed(outcome, "groups", {"name", "demand", "usage"}) ==
        "<none> 53 32;biology 17 8;physics 36 24;physics.higgs 32 20;physics.higgs.fits 12 8;"
        "physics.higgs.sim 20 12;physics.theory 4 4;");
  CHECK(listed(outcome, "waiting", {"job", "reason", "jobs"}) ==
        "5.0 fits-nowhere 1;4.1 group-quota 1;1.2 fair-share 1;2.3 fair-share 2;");
}

TEST_CASE("the ledger's past usage decides who gets a scarce slot next") {
  const Dump dump(slot_ad("slot1@a"), job_ad(1, "ana") + job_ad(2, "ben"));
  const auto winner_at = [&](const std::string& now) {
    return listed(dump.negotiate({"--db", "pool.db", "--now", now}), "matches", {"submitter"});
  };
  CHECK(winner_at("1000000") == "ana@example.org;");
  CHECK(winner_at("1086400") == "ben@example.org;");

  // One half-life at usage 2 takes ana from 0.5 to 1.25.
  CHECK(listed(dump.run({"usage", "--db", "pool.db", "--json"}), "submitters",
               {"name", "real_priority", "usage", "accumulated_seconds"}) ==
        "ana@example.org 1.25 0 172800;ben@example.org 0.5 2 0;");
  CHECK(listed(dump.run({"history", "--db", "pool.db", "--json"}), "matches", {"job", "weight"}) ==
        "1.0 2;2.0 2;");
}

TEST_CASE("an eviction is in the plan and the history, with the work lost") {
  const Dump dump(slot_ad("slot1@a",
                          "State = \"Claimed\"\nRemoteUser = \"ben@example.org\"\nRank = 1\n"
                          "GlobalJobId = \"ap1#7.3#0\"\nTotalJobRunTime = 600\n"),
                  job_ad(1, "ana"));
  CHECK(listed(dump.negotiate({"--db", "pool.db"}), "matches", {"preempts"}) == "[\"slot1@a\"];");
  CHECK(listed(dump.run({"history", "--db", "pool.db", "--json"}), "evictions",
               {"schedd", "job", "submitter", "by_submitter", "rule", "lost_seconds"}) ==
        "ap1 7.3 ben@example.org ana@example.org rank 1200;");
}

TEST_CASE("job ids may repeat across schedds and files") {
  const Dump dump(slot_ad("slot1@a") + slot_ad("slot1@b"),
                  job_ad(1, "ana", "GlobalJobId = \"ap1#1.0#0\"\n"));
  dump.scratch.write("more.ads", job_ad(1, "ana", "GlobalJobId = \"ap2#1.0#0\"\n"));
  const Outcome outcome = dump.negotiate({"--jobs", "more.ads"});
  CHECK(outcome.err.empty());
  CHECK(listed(outcome, "matches", {"schedd", "job"}) == "ap1 1.0;ap2 1.0;");
}

TEST_CASE("an odd ad is named, and the rest are negotiated") {
  const auto [machine, job, warning] = GENERATE(table<std::string, std::string, std::string>({
      {"Machine = \"b\"\nCpus = 1\n", "", "machines.ads:7: warning: this slot of b has no Name"},
      {slot_ad("slot1@b", "Requirements = A\nA = A\n"), "", "slot slot1@b: A is circular"},
      {"", "Owner = \"ben\"\n", "jobs.ads:6: warning: this job has no ClusterId"},
      {"", job_ad(2, "ben", "RequestCpus = 0\n"), "job 2.0: RequestCpus is 0"},
      {"", job_ad(2, "ben", "RequestMemory = \"2GB\"\n"),
       "job 2.0: RequestMemory is negative or no"},
      {"", job_ad(2, "ben", "ConcurrencyLimits = {1}\n"),
       "job 2.0: ConcurrencyLimits is no string"},
      {"", job_ad(2, ""), "job 2.0: it has no Owner"},
  }));
  const Outcome outcome = Dump(slot_ad("slot1@a") + machine, job_ad(1, "ana") + job).negotiate();
  CHECK_THAT(outcome.err, Contains(warning));
  CHECK(listed(outcome, "matches", {"job", "machine"}) == "1.0 slot1@a;");
}

TEST_CASE("of two ads for one slot the newer stands, in either order") {
  const std::string older = slot_ad("slot1@a", "LastHeardFrom = 1\n");
  const std::string newer = slot_ad("slot1@a", "LastHeardFrom = 2\nCpus = 8\n");
  const Outcome outcome = Dump(GENERATE(true, false) ? older + newer : newer + older,
                               job_ad(1, "ana") + job_ad(2, "ana"))
                              .negotiate();
  CHECK_THAT(outcome.err, Contains("slot slot1@a is described twice"));
  CHECK(listed(outcome, "matches", {"weight"}) == "8;");
}

TEST_CASE("ads of other types are skipped, with a warning if there is nothing else") {
  const std::string schedd = "MyType = \"Scheduler\"\nName = \"ap1\"\n\n";
  const Outcome mixed = Dump(schedd + slot_ad("slot1@a"), job_ad(1, "ana")).negotiate();
  CHECK(mixed.err.empty());
  CHECK(listed(mixed, "matches", {"machine"}) == "slot1@a;");
  CHECK_THAT(Dump(schedd, job_ad(1, "ana")).negotiate().err, Contains("is it the right file?"));
}

TEST_CASE("an empty dump of the slots is not taken in silence") {
  CHECK_THAT(Dump("", job_ad(1, "ana")).negotiate().err,
             Contains("machines.ads: warning: there are no slots"));
}

TEST_CASE("a job and a claim name their submitter alike") {
  const Dump dump(
      slot_ad("slot1@a") +
          slot_ad("slot2@a",
                  "State = \"Claimed\"\nRemoteUser = \"ana@far\"\nAccountingGroup = \"g.ana\"\n"),
      job_ad(1, "ana", "User = \"ana@far\"\nAccountingGroup = \"g.ana\"\n") +
          job_ad(2, "ben", "NiceUser = true\n"));
  REQUIRE(dump.negotiate({"--db", "pool.db"}).status == 0);
  CHECK(listed(dump.run({"usage", "--db", "pool.db", "--json"}), "submitters", {"name", "usage"}) ==
        "g.ana@far 4;nice-user.ben@example.org 0;");
}

TEST_CASE("GPUs are counted on a slot that has no MachineResources") {
  const Dump dump(slot_ad("slot1@a", "PartitionableSlot = true\nGPUs = 1\n"),
                  job_ad(1, "ana", "RequestGPUs = 1\n") + job_ad(2, "ana", "RequestGPUs = 1\n"));
  CHECK(listed(dump.negotiate(), "matches", {"job"}) == "1.0;");
}

TEST_CASE("an idle claim has no job to retire") {
  const std::string claim =
      "State = \"Claimed\"\nRemoteUser = \"ben\"\nRank = 1\nMaxJobRetirementTime = 600\n";
  const Dump dump(slot_ad("slot1@a", claim + "Activity = \"Busy\"\n") +
                      slot_ad("slot2@a", claim + "Activity = \"Idle\"\n"),
                  job_ad(1, "ana") + job_ad(2, "ana"));
  CHECK(listed(dump.negotiate(), "matches", {"machine"}) == "slot2@a;");
}

TEST_CASE("bad input is refused with its place, and the ledger stays as it was") {
  const auto [file, text, place] = GENERATE(table<std::string, std::string, std::string>({
      {"jobs.ads", "ClusterId = 1\nRequirements = (true\n", "jobs.ads:2:"},
      {"machines.ads", "Name = \"a\"\nCpus 4\n", "machines.ads:2"},
      {"pool.conf", "GROUP_NAMES = a\nGROUP_QUOTA_a = many\n", "pool.conf:2"},
  }));
  const Dump dump(slot_ad("slot1@a"), job_ad(1, "ana"));
  REQUIRE(dump.negotiate({"--db", "pool.db"}).status == 0);
  const std::string before = contents_of(dump.scratch.path("pool.db"));

  dump.scratch.write(file, text);
  const Outcome outcome = dump.negotiate({"--db", "pool.db"});
  CHECK(outcome.status == 1);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Contains(place));
  CHECK((contents_of(dump.scratch.path("pool.db")) == before));
}

TEST_CASE("--stats names the attribute that multiplies shapes, and what could not be shared") {
  std::string jobs;
  for (int n = 1; n <= 6; ++n)
    jobs += job_ad(n, "ana", fmt::format("Ticket = {}\nKind = {}\n", n, n % 2));
  const Dump dump(
      slot_ad("slot1@a",
              "Requirements = Kind < 2 && Ticket > 0 && SubmitterUserResourcesInUse < 9\n"),
      jobs);
  Outcome outcome = dump.negotiate({"--stats"});
  const boost::json::value stats = boost::json::parse(outcome.out).at("stats");
  CHECK(stats.at("shapes") == 6);
  outcome.out = boost::json::serialize(stats);
  CHECK(listed(outcome, "attributes", {"name", "values", "shapes_without"}) ==
        "Ticket 6 2;Kind 2 6;");
  CHECK(listed(outcome, "fallbacks", {"expression"}) == "SubmitterUserResourcesInUse < 9;");
}

}  // namespace
}  // namespace parley::testing
