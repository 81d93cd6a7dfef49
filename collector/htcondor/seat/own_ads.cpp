#include "collector/htcondor/seat/own_ads.h"

#include <set>

#include <fmt/core.h>

#include "collector/htcondor/seat/names.h"
#include "collector/htcondor/wire/connection.h"

namespace parley::seat {
namespace {

void sign(classad::Ad& ad, std::string_view type, std::chrono::seconds interval) {
  constexpr std::chrono::seconds kUsualLifetime{900};
  ad.set(live::names().my_type, live::text(type));
  ad.set(names().parley_version, live::text(PARLEY_VERSION));
  ad.set(classad::Name("ClassAdLifetime"),
         live::integer(std::max(kUsualLifetime, 3 * interval).count()));
}

void add_cycles(classad::Ad& ad, const server::CycleLog& log, const Sighting& last) {
  const auto set = [&ad](std::size_t age, std::string_view what, auto figure) {
    ad.set(classad::Name(fmt::format("LastNegotiationCycle{}{}", what, age)),
           live::quantity(static_cast<double>(figure)));
  };
  for (std::size_t age = 0; age < std::min<std::size_t>(3, log.recent.size()); ++age) {
    const std::size_t place = log.recent.size() - 1 - age;
    const server::CycleRecord& cycle = log.recent[place];
    set(age, "Time", cycle.time);
    set(age, "End", cycle.time + std::llround(cycle.seconds));
    set(age, "Period", place > 0 ? cycle.time - log.recent[place - 1].time : 0);
    set(age, "Duration", std::round(cycle.seconds * 1000) / 1000);
    set(age, "TotalSlots", cycle.slots);
    set(age, "CandidateSlots", cycle.slots);
    set(age, "NumIdleJobs", cycle.idle_jobs);
    set(age, "NumJobsConsidered", cycle.idle_jobs);
    set(age, "Matches", cycle.matches);
    set(age, "Rejections", cycle.idle_jobs - std::min(cycle.idle_jobs, cycle.matches));
  }
  set(0, "NumSchedulers", last.survey.schedds.size());
  set(0, "ActiveSubmitterCount",
      std::ranges::count_if(last.plan.cycle.submitters, [](auto& one) { return one.demand > 0; }));
}

}  // namespace

bool Identity::published(const classad::Ad& negotiator) const {
  return live::text_in(negotiator, names().name) == name() &&
         live::text_in(negotiator, names().parley_ledger) == ledger;
}

classad::Ad negotiator_ad(const Identity& identity, const server::CycleLog& log,
                          const Sighting& last, std::chrono::seconds interval) {
  using classad::Name;
  classad::Ad ad({{names().name, live::text(identity.name())},
                  {live::names().machine, live::text(identity.host)},
                  {names().my_address, live::text(identity.address)},
                  {Name("NegotiatorIpAddr"), live::text(identity.address)},
                  {Name("CondorVersion"), live::text(wire::kCondorVersion)},
                  {Name("DaemonStartTime"), live::integer(identity.started)},
                  {names().parley_ledger, live::text(identity.ledger)}});
  sign(ad, "Negotiator", interval);
  add_cycles(ad, log, last);
  return ad;
}

std::vector<classad::Ad> ads_to_publish(const Identity& identity, const Balance& balance,
                                        const Sighting& last, std::chrono::seconds interval) {
  constexpr std::int64_t kDay = 86'400;
  const std::int64_t now = balance.time();
  std::set<std::string_view> present;
  for (const auto& one : last.plan.cycle.submitters) present.insert(one.name);

  std::vector<classad::Ad> ads = accounting_ads(balance, holdings_of(last));
  std::erase_if(ads, [&](const classad::Ad& ad) {
    return !collector::literal_in(ad, names().is_accounting_group).is_true() &&
           !present.contains(live::text_in(ad, names().name)) &&
           time_in(ad, names().last_usage_time) < now - kDay;
  });
  for (classad::Ad& ad : ads) {
    sign(ad, "Accounting", interval);
    ad.set(classad::Name("NegotiatorName"), live::text(identity.name()));
    ad.set(names().last_update, live::integer(now));
  }
  return ads;
}

}  // namespace parley::seat
