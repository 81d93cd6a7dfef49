#include <random>
#include <set>

#include "classad/evaluate.h"
#include "collector/htcondor/requests.h"
#include "tests/htcondor/cycle/sketch.h"

namespace parley::htcondor::sketch {
namespace {

constexpr const char* kFourAnd28 = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 28\n";
constexpr const char* kLending =
    "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\nGROUP_ACCEPT_SURPLUS = true\n"
    "GROUP_RECLAIM = true\n";

using Queue = std::vector<std::pair<std::string, classad::Ad>>;  // submitter, without its domain

// A cycle in which each slot has one claim id, or with a consumption policy one for each core.
struct Decided : Decision {
  Decided(const std::vector<classad::Ad>& slots, const Queue& queue, std::string_view config = "",
          const Settings& settings = {}, const std::map<std::string, std::size_t>& ids = {},
          const std::vector<negotiator::Hold>& holds = {}) {
    survey.time = kNow;
    survey.machines = machines_of(slots);
    for (const auto& [name, ad, origin] : survey.machines) {
      const auto cores = static_cast<std::size_t>(number_in(ad, names().cpus));
      survey.claim_ids[name] = ids.contains(name)           ? ids.at(name)
                               : has_consumption_policy(ad) ? cores
                                                            : 1;
    }
    std::vector<Request> requests;
    for (const auto& [submitter, ad] : queue)
      requests.push_back(read_request(ad, "s", submitter + "@x"));
    add_requests(survey, std::move(requests));
    Decision::operator=(decide(survey, policy_of(config), {}, settings, holds));
  }

  // Such as "slot1@n: 4 for a.u, ending slot1_2@n".
  std::vector<std::string> offered() const {
    std::vector<std::string> lines;
    for (const Offer& offer : offers) {
      const std::string& taker = survey.requests[offer.request].submitter;
      lines.push_back(fmt::format("{}: {} for {}", survey.machines[offer.machine].name,
                                  offer.pieces.size(), taker.substr(0, taker.find('@'))));
      for (const std::string& victim : offer.victims) lines.back() += ", ending " + victim;
    }
    return lines;
  }

  classad::Ad as_sent(const Offer& offer) const {
    classad::Ad ad = survey.machines[offer.machine].ad;
    for (const auto& [name, expr] : offer.changes) ad.set(name, expr);
    return ad;
  }

  // An ad from the startd, with the two attributes that a schedd copies to it from the match's.
  classad::Ad with_fence(classad::Ad ad, const Offer& offer) const {
    const classad::Ad sent = as_sent(offer);
    for (const auto name : {names().restrict_to_identity, names().authenticated_identity}) {
      ad.set(name, *sent.find(name));
    }
    return ad;
  }

  Survey survey;
};

classad::Value value_in(const classad::Ad& ad, classad::Name name) {
  return classad::Evaluator(kNow).attribute(name, ad);
}

bool is_fenced(const classad::Ad& slot) {
  return value_in(slot, names().restrict_to_identity).is_true();
}

using Lines = std::vector<std::string>;

}  // namespace

TEST_CASE("a static slot goes out for the first job of its request") {
  const Decided cycle({slot("slot1@n", 1), slot("slot2@n", 1)},
                      {{"a.u", request(7, 3, 1, "ProcId = 5")}}, kFourAnd28);
  CHECK(cycle.offered() == Lines{"slot1@n: 1 for a.u", "slot2@n: 1 for a.u"});
  const classad::Ad sent = cycle.as_sent(cycle.offers.at(1));
  CHECK(integer_in(sent, names().request_cluster) == 7);
  CHECK(integer_in(sent, names().request_proc) == 5);
  CHECK(text_in(sent, names().remote_group) == "a");
  CHECK(cycle.plan.cycle.matches.at(1).job == "7.6");
}

TEST_CASE("a schedd may carve its grant from the leftovers, and no more") {
  const std::string identity = R"(AuthenticatedIdentity = "condor@x")";
  const Decided cycle({machine("n", 32, identity)}, {{"a.u", request(1, 100)}}, kFourAnd28);
  REQUIRE(cycle.offered() == Lines{"slot1@n: 4 for a.u"});
  const Offer& offer = cycle.offers.front();

  CHECK_FALSE(is_fenced(cycle.as_sent(offer)));
  CHECK_FALSE(is_fenced(cycle.with_fence(machine("n", 29), offer)));
  CHECK(is_fenced(cycle.with_fence(machine("n", 28), offer)));
  const classad::Ad claimed = cycle.with_fence(piece("n", 1, 1, "a.u"), offer);
  CHECK_FALSE(is_fenced(claimed));
  CHECK(value_in(claimed, names().authenticated_identity).as_string() == "condor@x");
}

TEST_CASE("the carving stops where a wider job could pass the grant") {
  const auto offered = [](std::string_view wide_job) {
    return Decided({machine("n", 32)},
                   {{"a.u", request(1, 100)}, {"a.u", request(2, 1, 2, wide_job)}}, kFourAnd28)
        .offered();
  };
  CHECK(offered("") == Lines{"slot1@n: 3 for a.u"});
  CHECK(offered("Requirements = TARGET.HasGpu") == Lines{"slot1@n: 4 for a.u"});
}

TEST_CASE("one claim id serves one submitter, and the others wait for the next") {
  const Queue queue = {{"a.u", request(1, 100)}, {"b.u", request(2, 100)}};
  SECTION("on one machine") {
    const Decided cycle({machine("n", 32)}, queue, kFourAnd28);
    CHECK(cycle.offered() == Lines{"slot1@n: 4 for a.u"});
    CHECK(cycle.deferred == 28);
    CHECK(usage_in(cycle.plan) == "a.u 4");
    CHECK(cycle.plan.cycle.groups.front().usage == 4);
    CHECK(cycle.plan.cycle.groups.front().demand == 200);
  }
  SECTION("a dry run shows where that leads") {
    const Decided cycle({machine("n", 32)}, queue, kFourAnd28, {.dry_run = true});
    CHECK(usage_in(cycle.plan) == "a.u 4, b.u 28");
    CHECK(cycle.offers.empty());
  }
  SECTION("on several machines, each submitter gets its own") {
    const Decided cycle({machine("m", 8), machine("n", 8)}, queue);
    CHECK(cycle.offered() == Lines{"slot1@m: 8 for a.u", "slot1@n: 8 for b.u"});
    CHECK(cycle.deferred == 0);
  }
  SECTION("a consumption policy gives a claim id for each piece") {
    const Decided cycle({machine("n", 32, kConsumptionPolicy)}, queue, kFourAnd28);
    CHECK(cycle.offers.size() == 32);
    CHECK(usage_in(cycle.plan) == "a.u 4, b.u 28");
    CHECK(is_fenced(cycle.with_fence(machine("n", 31), cycle.offers.front())));
  }
  SECTION("but no more pieces go out than it has ids") {
    const Decided cycle({machine("n", 32, kConsumptionPolicy)}, queue, kFourAnd28, {},
                        {{"slot1@n", 5}});
    CHECK(cycle.offers.size() == 5);
    CHECK(cycle.deferred == 27);
  }
  SECTION("where schedds take no leftovers, a machine starts one job") {
    const Decided cycle({machine("n", 32)}, queue, kFourAnd28, {.claims_leftovers = false});
    CHECK(usage_in(cycle.plan) == "a.u 1");
  }
}

TEST_CASE("a machine that is held for the next wide job still starts what was planned") {
  const Decided cycle({machine("n", 8)}, {{"a.u", request(1, 3, 4)}, {"b.u", request(2, 8)}});
  CHECK(cycle.offered() == Lines{"slot1@n: 1 for a.u"});
}

TEST_CASE("a wide job has the first claim on the machine that was held for it") {
  const Queue queue = {{"a.u", request(1, 20)}, {"b.u", request(2, 1, 6)}};
  const std::vector<negotiator::Hold> holds{{"slot1@n", "2.0", "s", "b.u@x", kNow - 60}};
  const Decided cycle({machine("n", 8)}, queue, "", {}, {}, holds);
  CHECK(cycle.offered() == Lines{"slot1@n: 1 for b.u"});

  const Decided without_id({machine("n", 8)}, queue, "", {}, {{"slot1@n", 0}}, holds);
  CHECK(without_id.offers.empty());
  CHECK(without_id.plan.holds == holds);
}

TEST_CASE("a piece is for its own request, lest the schedd fill it with a wider job") {
  const Decided cycle({machine("n", 32)}, {{"a.u", request(1, 1, 8)}, {"a.u", request(2, 1)}},
                      kFourAnd28);
  const classad::Ad sent = cycle.as_sent(cycle.offers.at(0));
  const auto takes = [&](const classad::Ad& job) {
    return classad::Evaluator(kNow).attribute(names().requirements, sent, &job).is_true();
  };
  CHECK(takes(request(2, 1)));
  CHECK_FALSE(takes(request(1, 1, 8)));
}

TEST_CASE("a job with a concurrency limit needs a claim id of its own") {
  const Decided cycle({machine("l", 4), machine("m", 4), machine("n", 4)},
                      {{"u", request(1, 9, 1, R"(ConcurrencyLimits = "db:1, Matlab")")}},
                      "MATLAB_LIMIT = 2");
  CHECK(cycle.offered() == Lines{"slot1@l: 1 for u", "slot1@m: 1 for u"});
  CHECK(text_in(cycle.as_sent(cycle.offers.at(0)), names().matched_concurrency_limits) ==
        "db:1, Matlab");
  CHECK(cycle.refusals.at(0).text == "concurrency limit matlab reached (concurrency-limit)");
}

TEST_CASE("an eviction goes out with the claim ids that carry it out") {
  const std::vector<classad::Ad> lent = {machine("n", 0), piece("n", 1, 2, "a.u"),
                                         piece("n", 2, 2, "a.u"), piece("n", 3, 2, "a.u"),
                                         piece("n", 4, 2, "a.u")};
  SECTION("a static slot, by rank") {
    const Decided cycle(
        {slot("slot1@n", 1, held_by("u") + "Rank = TARGET.Vip ?: 0; CurrentRank = 0")},
        {{"v", request(1, 1, 1, "Vip = 1")}});
    CHECK(cycle.offered() == Lines{"slot1@n: 1 for v"});
  }
  SECTION("a dynamic slot of the same size is taken over") {
    const Decided cycle(lent, {{"b.u", request(1, 9, 2)}}, kLending);
    CHECK(cycle.offered() == Lines{"slot1_1@n: 1 for b.u", "slot1_2@n: 1 for b.u"});
    CHECK(usage_in(cycle.plan) == "a.u 4, b.u 4");
  }
  SECTION("several make room for a wider job") {
    const Decided cycle(lent, {{"b.u", request(1, 9, 4)}}, kLending);
    CHECK(cycle.offered() == Lines{"slot1@n: 1 for b.u, ending slot1_1@n, ending slot1_2@n"});
    CHECK(number_in(cycle.as_sent(cycle.offers.at(0)), names().cpus) == 4);
  }
  SECTION("one makes room for narrower jobs, and the next must wait for an id") {
    const Decided cycle(lent, {{"b.u", request(1, 9)}}, kLending);
    CHECK(cycle.offered() == Lines{"slot1@n: 2 for b.u, ending slot1_1@n"});
    CHECK(usage_in(cycle.plan) == "a.u 6, b.u 2");
    CHECK(cycle.deferred == 2);
  }
  SECTION("a retiring job is not ended for its parent's sake") {
    const Decided cycle({machine("n", 0), piece("n", 1, 4, "a.u", "RetirementTimeRemaining = 60"),
                         piece("n", 2, 4, "a.u", "RetirementTimeRemaining = 60")},
                        {{"b.u", request(1, 1)}},
                        std::string(kLending) + "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true");
    CHECK(cycle.offers.empty());
    CHECK(cycle.deferred == 1);
  }
  SECTION("nobody is evicted for room that only lacks a claim id") {
    std::vector<classad::Ad> slots = lent;
    slots.push_back(machine("spare", 4));
    const Decided cycle(slots, {{"b.u", request(1, 2, 2)}}, kLending, {}, {{"slot1@spare", 0}});
    CHECK(cycle.offers.empty());
    CHECK(cycle.deferred == 2);
  }
}

TEST_CASE("each autocluster that waits is told why, once") {
  const Decided cycle({machine("n", 32)},
                      {{"a.u", request(1, 9)},
                       {"a.u", request(2, 1, 8)},
                       {"a.u", request(3, 9, 1, "AutoClusterId = 1")},
                       {"a.u", request(4, 1, 64)},
                       {"a.u", request(5, 4, 1, "GangSize = 4")}},
                      kFourAnd28, {.claims_leftovers = false});
  Lines texts;
  for (const auto& [request, text] : cycle.refusals)
    texts.push_back(fmt::format("{}: {}", request, text));
  CHECK(texts ==
        Lines{"0: group a has reached its quota (group-quota)",
              "1: it needs more than the whole quota of group a (wider-than-quota)",
              "3: no match found: no machine would take it, even when empty (fits-nowhere)",
              "4: GangSize cannot be honoured in an HTCondor pool, as a schedd starts each "
              "job by itself; remove GangSize from the job"});
  CHECK_THAT(cycle.plan.warnings.at(0).message, Catch::StartsWith("job 5.0 of a.u@x is refused"));
}

TEST_CASE("whichever jobs a schedd picks for the leftovers, no quota is passed") {
  const unsigned seed = GENERATE(range(0U, 300U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto roll = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };

  std::vector<classad::Ad> slots;
  for (int host = roll(1, 5); host > 0; --host) {
    slots.push_back(
        machine(std::to_string(host), roll(1, 16), roll(0, 3) == 0 ? kConsumptionPolicy : ""));
  }
  Queue queue;
  std::map<char, int> room;
  std::string config = "GROUP_NAMES = a, b, c\n";
  for (const char group : {'a', 'b', 'c'}) {
    config += fmt::format("GROUP_QUOTA_{} = {}\n", group, room[group] = roll(1, 20));
    for (int kinds = roll(1, 3); kinds > 0; --kinds) {
      queue.emplace_back(fmt::format("{}.u", group),
                         request(static_cast<int>(queue.size()), roll(1, 12), 1 << roll(0, 2)));
    }
  }
  const Decided cycle(slots, queue, config);

  std::map<std::string, std::size_t> ids_used;
  std::size_t pieces = 0;
  for (const Offer& offer : cycle.offers) {
    const negotiator::Machine& host = cycle.survey.machines[offer.machine];
    CHECK(++ids_used[host.name] <= cycle.survey.claim_ids.at(host.name));
    pieces += offer.pieces.size();

    const Request& first = cycle.survey.requests[offer.request];
    auto cores = static_cast<int>(number_in(host.ad, names().cpus));
    for (auto width = static_cast<int>(number_in(first.ad, names().request_cpus)); width > 0;) {
      cores -= width;
      room[first.submitter.front()] -= width;
      width = 0;
      if (is_fenced(cycle.with_fence(machine("n", cores), offer))) break;
      for (const Request& other : cycle.survey.requests) {
        const auto asked = static_cast<int>(number_in(other.ad, names().request_cpus));
        if (other.submitter == first.submitter && asked <= cores && (width == 0 || roll(0, 1) == 0))
          width = asked;
      }
    }
  }
  for (const auto& [group, left] : room) CHECK(left >= 0);

  CHECK((cycle.deferred == 0 || pieces > 0));
  CHECK(pieces == cycle.plan.cycle.matches.size());
  std::size_t waiting = 0;
  for (const negotiator::Waiting& jobs : cycle.plan.waiting) waiting += jobs.jobs.size();
  CHECK(pieces + waiting == cycle.survey.jobs.size());
}

}  // namespace parley::htcondor::sketch
