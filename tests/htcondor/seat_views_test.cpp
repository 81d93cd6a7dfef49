#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "collector/htcondor/requests.h"
#include "collector/htcondor/seat/inquiry.h"
#include "collector/htcondor/seat/shadow.h"
#include "collector/server/dashboard_views.h"
#include "negotiator/negotiate.h"
#include "negotiator/share/entitlement.h"

// What shadow mode, `why` and the dashboard make of one cycle.
namespace parley::seat {
namespace {

using negotiator::WeightBySubmitter;

const std::string kTwoGroups = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_b = 6\n";

config::Policy policy_with(const std::string& text) {
  Warnings warnings;
  return config::policy_from_text(text, warnings);
}

classad::Ad ad_with(const std::string& attributes) {
  return classad::read_ads_from_text("[" + attributes + "]").ads.at(0);
}

classad::Ad job_of(const std::string& account, int cluster, int proc, const std::string& more) {
  return ad_with(fmt::format(R"(ClusterId = {0}; ProcId = {1}; AutoClusterId = {0}; User = "u@x";
      Owner = "u"; AccountingGroup = "{2}"; JobStatus = 1; Requirements = true; {3})",
                             cluster, proc, account, more));
}

// Of eight slots, a.ana holds six. b.bo asks for three, and for four that fit nowhere.
SharedSighting lopsided_pool() {
  htcondor::Survey survey;
  survey.time = 1'800'000'000;
  for (int n = 0; n < 8; ++n) {
    const std::string name = fmt::format("slot{}@n", n);
    const std::string state =
        n < 6 ? fmt::format(R"("Claimed"; RemoteUser = "ana@x"; AccountingGroup = "a.ana@x";
                               JobId = "1.{0}"; GlobalJobId = "two#1.{0}#9")",
                            n)
              : R"("Unclaimed")";
    survey.machines.push_back(
        {name, ad_with(fmt::format(R"(Name = "{}"; Cpus = 1; Requirements = true; State = {})",
                                   name, state))});
  }
  for (const char* schedd : {"one", "two"}) {
    survey.submitters.push_back(ad_with(fmt::format(
        R"(Name = "b.bo@x"; ScheddName = "{0}"; ScheddIpAddr = "<{0}>"; HeldJobs = 1)", schedd)));
  }
  const auto request = [](int cluster, const std::string& more) {
    return htcondor::read_request(job_of("b.bo", cluster, 0, more), "one", "b.bo@x");
  };
  add_requests(survey, {request(1, "_condor_RESOURCE_COUNT = 3"),
                        request(2, "_condor_RESOURCE_COUNT = 4; Requirements = TARGET.Cpus > 9"),
                        request(3, "GangSize = 2")});
  const auto policy = std::make_shared<const config::Policy>(policy_with(kTwoGroups));
  auto sighting = std::make_shared<Sighting>(Sighting{std::move(survey), policy});
  sighting->plan = negotiate(sighting->survey.snapshot(), *policy, {}, sighting->survey.time,
                             {.list_grants = true});
  return sighting;
}

TEST_CASE("entitlements follow quotas, surplus, priorities and ceilings") {
  const auto entitled = [](const std::string& config, const WeightBySubmitter& wanted,
                           const accountant::Standings& standings = {}) {
    return negotiator::entitlements(wanted, 8, policy_with(config), standings);
  };
  using Weights = WeightBySubmitter;
  const Weights wanted{{"a.ana@x", 99}, {"b.bo@x", 1.5}};
  CHECK(entitled(kTwoGroups, wanted) == Weights{{"a.ana@x", 2}, {"b.bo@x", 1.5}});
  for (const char* lend : {"GROUP_ACCEPT_SURPLUS = true", "GROUP_AUTOREGROUP = true"}) {
    CHECK(entitled(kTwoGroups + lend, wanted) == Weights{{"a.ana@x", 6.5}, {"b.bo@x", 1.5}});
  }
  const Weights greedy{{"ana@x", 99}, {"bo@x", 99}};
  CHECK(entitled("", greedy, {.submitters = {{"bo@x", {.real_priority = 1.5}}}}) ==
        Weights{{"ana@x", 6}, {"bo@x", 2}});
  CHECK(entitled("", greedy, {.submitters = {{"bo@x", {.ceiling = 1}}}}) ==
        Weights{{"ana@x", 7}, {"bo@x", 1}});
}

TEST_CASE("shadow mode sets what is held beside what Parley would do") {
  const SharedSighting pool = lopsided_pool();
  const accountant::Cycle found = shares_as_found(pool->survey, pool->plan, *pool->policy);
  CHECK(found.matches.empty());
  CHECK(found.groups.at(0).usage == 6);

  const TheirAds theirs{{ad_with(R"(Name = "cm"; LastNegotiationCycleDuration0 = 30;
      LastNegotiationCycleDuration1 = 40; LastNegotiationCycleMatches0 = 5)")},
                        {ad_with(R"(Name = "A"; SubtreeQuota = 2.5)")}};
  Comparison comparison = compare(pool->survey, pool->plan, found, *pool->policy, {}, theirs);
  RunningMeans means;
  means.add_to(comparison);
  comparison.submitters.at(0).held = 2;
  means.add_to(comparison);

  const boost::json::value json = boost::json::parse(to_json(comparison));
  CHECK(json.at("matches") == 2);
  CHECK(json.at("theirs") ==
        boost::json::parse(R"({"negotiator":"cm","seconds":35,"matches":2.5})"));
  CHECK(json.at("groups").at(1) == boost::json::parse(R"({"name": "a", "parent": "<none>",
      "quota": 2, "their_quota": 2.5, "held": 6, "waiting": 0, "after_cycle": 6, "entitled": 2,
      "mean_excess": 4})"));
  CHECK(json.at("submitters").at(0).at("mean_excess") == 2);
  CHECK(json.at("submitters").at(1) == boost::json::parse(R"({"name": "b.bo@x", "group": "b",
      "held": 0, "waiting": 7, "after_cycle": 2, "entitled": 3, "mean_excess": -3})"));
  CHECK(json.at("impossible").at(0).at("jobs") == 1);
}

TEST_CASE("why asks the schedd which run a job is in") {
  const SharedSighting pool = lopsided_pool();
  const auto ask = [&](const std::string& schedd, int cluster, int proc, const std::string& more) {
    const auto find_job = [&](const std::string& address, auto,
                              auto) -> std::optional<classad::Ad> {
      if (address != "<one>" || more == "gone") return {};
      return job_of("b.bo", cluster, proc, more);
    };
    const auto json = boost::json::parse(answer(*pool, {schedd, cluster, proc}, find_job));
    CHECK(json.at("job").as_string() == fmt::format("{}.{}", cluster, proc));
    return std::string(json.at("reason").as_string());
  };
  CHECK(ask("one", 1, 1, "") == "matched");
  CHECK(ask("ONE", 1, 2, "") == "busy");
  CHECK(ask("", 2, 3, "") == "fits-nowhere");
  CHECK(ask("one", 7, 7, "AutoClusterId = 1") == "busy");
  CHECK(ask("one", 1, 0, "AutoClusterId = 2") == "fits-nowhere");
  CHECK(ask("one", 1, 1, "JobStatus = 5") == "not-idle");
  CHECK(ask("one", 3, 0, "") == "placement");
  CHECK_THROWS_WITH(ask("", 1, 0, ""), Catch::Contains("write one#1.0 or two#1.0"));
  CHECK_THROWS_WITH(ask("three", 2, 0, ""), Catch::Contains("no schedd three"));
  CHECK_THROWS_WITH(ask("one", 1, 9, "gone"), Catch::Contains("no such job"));
  CHECK_THROWS_WITH(ask("one", 9, 0, ""), Catch::Contains("ask again"));
}

TEST_CASE("the dashboard has running jobs from slots, and waiting ones from requests") {
  server::Figures figures;
  take_census(lopsided_pool(), {}, figures);
  const boost::json::value summary = boost::json::parse(summary_view(figures));
  CHECK(summary.at("jobs") ==
        boost::json::parse(
            R"({"waiting": 6, "starting": 2, "running": 6, "held": 2, "leaving": 0})"));
  CHECK(summary.at("reasons").at("fits-nowhere") == 4);
  CHECK(summary.at("resources").at(0).at("used") == 6);
  const auto first = [&](const std::string& state) {
    const server::Selection selection{.state = state, .limit = 1};
    return boost::json::parse(jobs_view(selection, figures)).at("rows").at(0);
  };
  CHECK(first("busy").at("id") == "one#1.0 +2");
  CHECK(first("busy").at("since").is_null());
  CHECK(first("placement").at("id") == "one#3.0");
  CHECK(first("placement").at("objection").as_string().starts_with("GangSize"));
  CHECK(first("running").at("id") == "two#1.0");
  CHECK(first("running").at("slot") == "slot0@n");
}

}  // namespace
}  // namespace parley::seat
