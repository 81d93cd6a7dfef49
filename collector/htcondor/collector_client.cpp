#include "collector/htcondor/collector_client.h"

#include <algorithm>
#include <map>

#include "classad/support/text.h"
#include "collector/htcondor/ads.h"
#include "collector/htcondor/commands.h"

namespace parley::htcondor {
namespace {

constexpr std::string_view kFromCollector = "the collector";

// A daemon that has moved leaves its old ads behind until they expire.
bool is_newer(const classad::Ad& a, const classad::Ad& b) {
  return number_in(a, names().last_heard_from) > number_in(b, names().last_heard_from);
}

// Like condor_negotiator, match by a slot's NegotiatorRequirements if it has them.
void use_negotiator_requirements(classad::Ad& slot) {
  const classad::Expr* given = slot.find(names().negotiator_requirements);
  if (given == nullptr) return;
  const classad::Expr requirements = *given;
  if (const classad::Expr* own = slot.find(names().requirements)) {
    slot.set(names().saved_requirements, *own);
  }
  slot.set(names().requirements, requirements);
}

std::vector<wire::Secret> claim_ids_in(const wire::ReceivedAd& ad) {
  for (const std::string_view name : {"ClaimIdList", "ClaimId", "Capability"}) {
    const std::vector<wire::Secret>* values = ad.find_secret(name);
    if (values == nullptr || values->empty()) continue;
    std::vector<wire::Secret> ids;
    for (const std::string_view id : split_list(values->front().reveal(), " "))
      ids.emplace_back(id);
    return ids;
  }
  return {};
}

std::string_view schedd_of(const classad::Ad& submitter) {
  const std::string_view name = text_in(submitter, names().schedd_name);
  return name.empty() ? text_in(submitter, names().schedd_address) : name;
}

Contact contact_of(std::span<const wire::ReceivedAd* const> submitters) {
  const wire::ReceivedAd& newest = **std::ranges::min_element(
      submitters, [](const auto* a, const auto* b) { return is_newer(a->ad, b->ad); });
  Contact contact{std::string(schedd_of(newest.ad)),
                  std::string(text_in(newest.ad, names().schedd_address))};
  if (const auto* capability = newest.find_secret("Capability");
      capability && !capability->empty()) {
    contact.capability = capability->front();
  }
  for (const wire::ReceivedAd* submitter : submitters) {
    const classad::Ad& ad = submitter->ad;
    if (text_in(ad, names().schedd_address) == contact.address &&
        number_in(ad, names().idle_jobs) > 0) {
      contact.submitters.emplace(text_in(ad, names().name), text_in(ad, names().submitter_tag));
    }
  }
  return contact;
}

}  // namespace

CollectorClient::CollectorClient(wire::Client& client, const Settings& settings,
                                 std::stop_token stop)
    : client_(client),
      address_(wire::parse_address(settings.collector)),
      options_{.patience = settings.query_timeout, .stop = std::move(stop)} {}

std::vector<wire::ReceivedAd> CollectorClient::ask(const Query& query, Warnings& warnings) {
  classad::Ad ad({{names().my_type, text_literal("Query")},
                  {classad::Name("TargetType"), text_literal(query.type)},
                  {names().requirements, boolean_literal(true)}});
  if (query.with_secrets) ad.set(classad::Name("SendPrivateAttributes"), boolean_literal(true));
  return client_.query(address_, query.command, ad, warnings, options_);
}

std::vector<classad::Ad> CollectorClient::negotiators() {
  Warnings of_no_use;
  std::vector<classad::Ad> ads;
  for (wire::ReceivedAd& each : ask({kQueryNegotiators, "Negotiator"}, of_no_use)) {
    ads.push_back(std::move(each.ad));
  }
  return ads;
}

std::optional<std::int64_t> CollectorClient::start_time() {
  Warnings of_no_use;
  std::optional<std::int64_t> latest;
  for (const wire::ReceivedAd& each : ask({kQueryCollectors, "Collector"}, of_no_use)) {
    latest = std::max(latest, integer_in(each.ad, names().daemon_start_time));
  }
  return latest;
}

CollectorClient::Slots CollectorClient::slots(bool with_claim_ids, Warnings& warnings) {
  // These come first, so that an id which has been used is never newer than its slot's ad.
  std::vector<wire::ReceivedAd> private_ads;
  if (with_claim_ids) private_ads = ask({kQueryPrivateSlots, "Machine", true}, warnings);

  Slots slots;
  std::unordered_map<std::string, std::size_t> places;
  for (wire::ReceivedAd& each : ask({kQuerySlots, "Machine"}, warnings)) {
    std::string name(text_in(each.ad, names().name));
    if (name.empty()) {
      warnings.push_back({{std::string(kFromCollector)}, "a slot has no Name, so it is left out"});
      continue;
    }
    use_negotiator_requirements(each.ad);
    const auto [place, added] = places.try_emplace(name, slots.machines.size());
    if (added) {
      slots.machines.push_back({std::move(name), std::move(each.ad), {kFromCollector}});
    } else if (is_newer(each.ad, slots.machines[place->second].ad)) {
      slots.machines[place->second].ad = std::move(each.ad);
    }
  }

  for (const wire::ReceivedAd& each : private_ads) {
    const auto place = places.find(std::string(text_in(each.ad, names().name)));
    if (place == places.end()) continue;
    const classad::Ad& slot = slots.machines[place->second].ad;
    if (text_in(slot, names().my_address) != text_in(each.ad, names().my_address)) continue;
    if (auto ids = claim_ids_in(each); !ids.empty()) slots.claim_ids[place->first] = std::move(ids);
  }
  return slots;
}

CollectorClient::Submitters CollectorClient::submitters(Warnings& warnings) {
  const std::vector<wire::ReceivedAd> received =
      ask({kQuerySubmitters, "Submitter", true}, warnings);
  Submitters submitters;
  std::map<std::string_view, std::vector<const wire::ReceivedAd*>> by_schedd;
  for (const wire::ReceivedAd& each : received) {
    if (text_in(each.ad, names().name).empty() ||
        text_in(each.ad, names().schedd_address).empty()) {
      warnings.push_back({{std::string(kFromCollector)},
                          "a submitter has no Name or no ScheddIpAddr, so it is left out"});
      continue;
    }
    submitters.ads.push_back(each.ad);
    by_schedd[schedd_of(each.ad)].push_back(&each);
  }
  for (const auto& [name, ads] : by_schedd) {
    Contact contact = contact_of(ads);
    if (!contact.submitters.empty()) submitters.schedds.push_back(std::move(contact));
  }
  return submitters;
}

}  // namespace parley::htcondor
