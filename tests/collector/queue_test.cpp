#include <catch2/catch.hpp>

#include "collector/live/listing.h"
#include "tests/collector/bench.h"

namespace parley::live {
namespace {

using Catch::Contains;

constexpr std::string_view kGroups = R"(
  GROUP_NAMES = Physics, Physics.higgs, biology
  GROUP_ACCEPT_SURPLUS = true
  GROUP_USERS_physics = ana
  MAX_JOBS_PER_SUBMISSION = 10
  MAX_JOBS_SUBMITTED = 15
)";

TEST_CASE("the server says whose a job is") {
  Bench bench;
  bench.submit(kAna, 2, R"(QDate = 5; GlobalJobId = "x"; NumJobStarts = 9; Owner = "ana")");
  const classad::Ad expected = ad_of(R"(
    Requirements = true; RequestCpus = 1; MyType = "Job"; Owner = "ana"; User = "ana@lab";
    ClusterId = 1; ProcId = 1; QDate = 1800000000; EnteredCurrentStatus = 1800000000;
    JobStatus = 1; NumJobStarts = 0; GlobalJobId = "ap#1.1#1800000000")");
  CHECK(bench.job(1, 1) == expected);
  bench.restart();
  CHECK(bench.job(1, 1) == expected);
  CHECK(bench.job(1, 1).base() == bench.job(1, 0).base());

  bench.submit(kRoot, 1, R"(Owner = "bo")");
  CHECK(text_in(bench.job(2), names().user) == "bo@lab");
}

TEST_CASE("what a user may not say is refused, in the base or in any one job") {
  const auto [attributes, complaint] = GENERATE(table<std::string, std::string>({
      {R"(Owner = "ana")", R"(can only be "bo")"},
      {R"(Owner = strcat("b", "o"))", R"(can only be "bo")"},
      {R"(User = "bo@elsewhere")", R"(can only be "bo@lab")"},
      {R"(AccountingGroup = "biology.ana")", "cannot be charged as"},
      {R"(AccountingGroup = "biology.bo@elsewhere")", "cannot be charged as"},
      {R"(AccountingGroup = strcat("biology.", "bo"))", "plain string"},
      {R"(AccountingGroup = "biolgy.bo")", "did you mean biology?"},
      {R"(AccountingGroup = "biology.ana.bo")", "no accounting group"},
      {R"(AccountingGroup = "physics.higgs.bo")", "may not use the group Physics.higgs"},
      {"JobStatus = 2", "1 (idle) or 5 (held)"},
      {"ClusterId = 77", "only the server sets ClusterId"},
      {"ExitCode = 0", "only the server sets ExitCode"},
      {"submitteruserprio = 0", "only the server sets"},
  }));
  CAPTURE(attributes);
  Bench bench(kGroups);
  CHECK_THROWS_WITH(bench.submit(kBo, 2, attributes), Contains(complaint));
  const std::vector jobs{ad_of("Cmd = 1"), ad_of(attributes)};
  CHECK_THROWS_WITH(bench.pool->submit(kBo, 1, jobs, "d", bench.now), Contains(complaint));
  CHECK(bench.pool->queue().size() == 0);
}

TEST_CASE("a group has one spelling, and a pool without groups charges the owner") {
  Bench bench(kGroups);
  bench.submit(kAna, 1, R"(AccountingGroup = "PHYSICS.Higgs.ana"; AcctGroupUser = "bo")");
  CHECK(text_in(bench.job(1), names().accounting_group) == "Physics.higgs.ana");
  CHECK(text_in(bench.job(1), names().acct_group_user) == "ana");
  CHECK_THROWS_WITH(bench.submit({"physics.eve", {.user = true}}, 1), Contains("may not use"));

  Bench plain;
  plain.submit(kAna, 1, R"(AccountingGroup = "physics.ana")");
  CHECK_FALSE(defines(plain.job(1), names().accounting_group));
  CHECK_THAT(plain.receipt.warnings.at(0), Contains("no groups"));
}

TEST_CASE("a submission is bounded, safe to retry, and only for whoever reserved its id") {
  Bench bench(kGroups);
  CHECK_THROWS_WITH(bench.submit(kAna, 11), Contains("MAX_JOBS_PER_SUBMISSION"));
  const std::int64_t cluster = bench.submit(kAna, 10);
  CHECK_THROWS_WITH(bench.submit(kAna, 6), Contains("MAX_JOBS_SUBMITTED"));

  bench.act(kAna, Verb::remove, "2.3");
  bench.restart();
  const std::vector jobs{ad_of("")};
  CHECK(bench.pool->submit(kAna, cluster, jobs, "digest", bench.now).jobs == 10);
  CHECK(bench.pool->queue().size() == 9);
  CHECK_THROWS_WITH(bench.pool->submit(kAna, cluster, jobs, "other", 0), Contains("other jobs"));
  CHECK_THROWS_WITH(bench.pool->submit(kBo, 1, jobs, "other", 0), Contains("not reserved"));
  CHECK(bench.pool->reserve_cluster(kBo) == 4);
}

TEST_CASE("users change their own jobs, and admins anyone's") {
  Bench bench;
  bench.submit(kAna, 3, R"(JobStatus = 5; HoldReason = "at first")");
  bench.submit(kBo, 1);
  CHECK_THROWS_WITH(bench.pool->act(kBo, Verb::remove, {.ids = {"2", "1.0"}}, bench.now),
                    Contains("may not change the jobs of ana"));
  CHECK_THROWS_WITH(bench.pool->act(kBo, Verb::remove, {}, bench.now), Contains("no jobs"));
  CHECK_THROWS_WITH(bench.act(kAna, Verb::edit, "1", "owner = 1"), Contains("protected"));
  CHECK(bench.pool->act(kBo, Verb::remove, {.constraint = "true"}, bench.now).changed.size() == 1);

  CHECK(bench.act(kAna, Verb::hold, "1.0").skipped.at(0).reason == "it is already held");
  CHECK(bench.act(kAna, Verb::hold, "other#1.0").skipped.at(0).reason == "it is not in the queue");
  CHECK(bench.act(kRoot, Verb::release, "ap#1.1").changed.size() == 1);
  bench.act(kAna, Verb::edit, "1", "JobPrio = 4");
  bench.restart();
  CHECK_FALSE(defines(bench.job(1, 1), names().hold_reason));
  CHECK(number_in(bench.job(1, 2), classad::Name("JobPrio")) == 4);
  CHECK(bench.pool->cluster_status(1) ==
        protocol::ClusterStatus{
            .cluster = 1, .owner = "ana", .jobs = 3, .idle = 1, .held = 2, .unmatched = 1});
  CHECK(bench.pool->cluster_status(2) ==
        protocol::ClusterStatus{.cluster = 2, .owner = "bo", .jobs = 1, .removed = 1});
}

TEST_CASE("another's environment can be neither seen nor probed") {
  Bench bench;
  bench.submit(kAna, 1, R"(Environment = "KEY=secret"; Alias = Environment)");
  const auto listed = [&](const Caller& caller, const Listing& listing) {
    return protocol::decode_ads(list_jobs({bench.job(1)}, caller, listing));
  };
  for (const Caller& caller : {kAna, kRoot, kBo, kNode}) {
    const bool may = caller.user == "ana" || caller.roles.admin;
    CHECK(defines(listed(caller, {}).at(0), names().environment) == may);
    CHECK(defines(listed(caller, {.attributes = "Alias"}).at(0), names().environment) == may);
    CHECK(listed(caller, {.constraint = R"(regexp("secret", Alias))"}).empty() == !may);
  }
}

TEST_CASE("jobs that no empty machine would take are counted") {
  const classad::Ad small = ad_of("PartitionableSlot = true; Cpus = 2; Requirements = true");
  const classad::Ad picky = ad_of("Cpus = 64; Requirements = TARGET.Blessed");
  FitSearch search(0);
  int proc = 0;
  for (const char* job : {"RequestCpus = 2", "RequestCpus = 4", "RequestCpus = 4",
                          "RequestCpus = 4; Blessed = true"}) {
    search.add(
        ad_of(fmt::format("ClusterId = 1; ProcId = {}; Requirements = true; {}", proc++, job)),
        picky);
  }
  search.try_machine(small);
  search.try_machine(picky);
  CHECK_THAT(search.warnings().at(0), Contains("job 1.1 and 1 more fit no machine"));
}

TEST_CASE("an ad that could not be read back is refused") {
  const bool deep = GENERATE(true, false);
  const std::string attribute =
      deep ? "A = " + std::string(999, '{') + std::string(999, '}') : R"('\377' = 1)";
  Bench bench;
  bench.submit(kAna, 1);
  CHECK_THROWS_WITH(bench.submit(kAna, 1, attribute), Contains("cannot be stored"));
  CHECK_THROWS_WITH(bench.act(kAna, Verb::edit, "1", attribute), Contains("cannot be stored"));
  CHECK_THROWS_WITH(bench.advertise(R"(Name = "s"; )" + attribute), Contains("cannot be stored"));
}

TEST_CASE("a full disk refuses each change, and loses nothing") {
  Bench bench;
  FakeWorker worker(bench, "n1", 2);
  bench.submit(kAna, 1);
  worker.fill();
  bench.submit(kAna, 1);
  const std::int64_t reserved = bench.pool->reserve_cluster(kAna);
  worker.end(1);
  {
    const FullDisk full;
    CHECK_THROWS_AS(bench.pool->submit(kAna, reserved, {ad_of("")}, "d", bench.now), Refusal);
    CHECK_THROWS_WITH(bench.act(kAna, Verb::remove, "2"), Contains("nothing changed"));
    CHECK_THROWS_AS(bench.cycle(), Refusal);
    CHECK(worker.sync().lease_seconds == 120);
  }
  CHECK(worker.runs.empty());
  CHECK(bench.pool->queue().size() == 2);
  CHECK(bench.standing("ana@lab").usage == 1);

  worker.fill();
  CHECK(bench.pool->cluster_status(1).all_succeeded());
  CHECK(bench.pool->cluster_status(2).running == 1);
}

TEST_CASE("messages keep odd text, and name the field that is wrong") {
  const protocol::Action action{.ids = {"1.0"}, .reason = "/Expr(()/", .set = ad_of("A = B + 1")};
  CHECK(protocol::decode_action(encode(action)).reason == action.reason);
  CHECK(protocol::decode_action(encode(action)).set == action.set);
  const std::vector ads{ad_of(R"(A = "x\n  y"; B = {1, [C = 2.0]})")};
  CHECK(protocol::decode_ads(protocol::encode_ads(ads)) == ads);

  CHECK_THROWS_WITH(protocol::decode_action(R"({"ids": [1]})"), Contains(R"("ids" must be)"));
  CHECK_THROWS_WITH(protocol::decode_action(R"({"constrant": ""})"), Contains("did you mean"));
  CHECK_THROWS_WITH(protocol::decode_sync_request("{}"), Contains(R"("name" is missing)"));
  CHECK_THROWS_WITH(protocol::decode_submission("[]"), Contains("JSON object"));
  CHECK_THROWS_AS(protocol::decode_ads(""), Error);
}

}  // namespace
}  // namespace parley::live
