#include "collector/htcondor/pool.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collector/htcondor/ads.h"
#include "collector/htcondor/collector_client.h"
#include "collector/htcondor/pending.h"
#include "collector/htcondor/requests.h"
#include "collector/htcondor/schedds.h"
#include "collector/htcondor/significant.h"
#include "collector/htcondor/slot_memory.h"

namespace parley::htcondor {
namespace {

Fingerprint fingerprint_of(const wire::Secret& claim_id) {
  return std::hash<std::string_view>()(claim_id.reveal());
}

void warn_unless_done(const ScheddReport& report, Warnings& warnings) {
  if (report.outcome == ScheddReport::Outcome::done) return;
  warnings.push_back({{report.name},
                      report.outcome == ScheddReport::Outcome::late
                          ? "this schedd has not answered in time, so its jobs wait"
                          : "this schedd has failed, so its jobs wait: " + report.fault});
}

}  // namespace

class Pool::Impl {
 public:
  Impl(wire::Client& client, Settings settings, const std::stop_token& stop)
      : settings_(std::move(settings)),
        collector_(client, settings_, stop),
        schedds_(client, settings_, stop),
        memory_(settings_.update_interval) {}

  const Settings& settings() const { return settings_; }
  CollectorClient& collector() { return collector_; }

  Survey fetch(const config::Policy& policy, std::int64_t now) {
    Survey survey;
    survey.time = now;
    start_lapses(now);
    CollectorClient::Slots slots = collector_.slots(!settings_.dry_run, survey.warnings);
    CollectorClient::Submitters submitters = collector_.submitters(survey.warnings);
    // After the slots, so that a restart cannot slip in between.
    const std::optional<std::int64_t> started = collector_.start_time();

    claim_ids_ = std::move(slots.claim_ids);
    survey.machines = settings_.once ? std::move(slots.machines)
                                     : memory_.complete(std::move(slots.machines), started, now);
    survey.blank =
        survey.machines.empty() && now - started.value_or(now) < settings_.update_interval;
    survey.submitters = std::move(submitters.ads);
    const std::string significant = significant_attributes(survey.machines, policy);
    if (!settings_.dry_run) settle_claim_ids(survey);

    for (Schedds::Answer& answer : schedds_.ask(std::move(submitters.schedds), significant)) {
      survey.warnings.insert(survey.warnings.end(), answer.warnings.begin(), answer.warnings.end());
      warn_unless_done(answer.report, survey.warnings);
      survey.schedds.push_back(std::move(answer.report));
      add_requests(survey, std::move(answer.requests));
    }
    return survey;
  }

  std::vector<ScheddReport> hand_out(const Survey& survey, const Decision& decision) {
    std::map<std::string, Deliveries> deliveries;
    std::map<std::string_view, std::size_t> jobs;
    std::vector<PendingMatches::Match> pending;
    for (const Offer& offer : decision.offers) {
      const Request& request = survey.requests[offer.request];
      const negotiator::Machine& slot = survey.machines[offer.machine];
      const wire::Secret id = take_claim_id(slot.name);
      deliveries[request.schedd][request.submitter].matches.push_back(match_for(offer, slot, id));
      pending.push_back({{slot.name, request.submitter, offer.pieces, offer.victims},
                         request.schedd,
                         fingerprint_of(id),
                         offer.pieces.size() > 1});
      jobs[request.schedd] += offer.pieces.size();
    }
    for (const auto& [place, text] : decision.refusals) {
      const Request& request = survey.requests[place];
      deliveries[request.schedd][request.submitter].refusals.push_back(
          {text, request.autocluster, {request.cluster, request.proc}});
    }
    claim_ids_.clear();
    pending_.add(std::move(pending), survey.machines);

    std::vector<ScheddReport> reports = schedds_.deliver(std::move(deliveries));
    for (ScheddReport& report : reports) report.jobs = jobs[report.name];
    return reports;
  }

 private:
  // A schedd that failed in mid-delivery may have got any of its matches.
  void start_lapses(std::int64_t now) {
    for (const auto& [schedd, connected, seconds_ago] : schedds_.take_receipts()) {
      pending_.let_lapse(schedd, connected ? now - seconds_ago + settings_.match_lapse : now);
    }
  }

  // A slot that offers no claim id, or is asleep, cannot be handed out. A partitionable one whose
  // ids are only spent stays on offer, lest its room be sought by evicting somebody.
  void settle_claim_ids(Survey& survey) {
    Fingerprints on_offer;
    for (negotiator::Machine& slot : survey.machines) {
      const auto ids = claim_ids_.find(slot.name);
      if (ids == claim_ids_.end() || literal_in(slot.ad, names().offline).is_true()) {
        withhold(slot.ad);
        continue;
      }
      std::ranges::transform(ids->second, std::back_inserter(on_offer[slot.name]), fingerprint_of);
    }
    SlotTable slots(std::move(survey.machines));
    survey.pending_matches = pending_.settle(slots, on_offer, survey.time);
    survey.machines = std::move(slots).take();

    for (const auto& [slot, left] : on_offer) {
      const std::vector<Fingerprint>& unspent = left;
      std::erase_if(claim_ids_[slot], [&](const wire::Secret& id) {
        return std::ranges::count(unspent, fingerprint_of(id)) == 0;
      });
      survey.claim_ids.emplace(slot, unspent.size());
    }
  }

  wire::Secret take_claim_id(const std::string& slot) {
    std::vector<wire::Secret>& ids = claim_ids_[slot];
    if (ids.empty()) throw Error("the decision is not of the last survey, or has been handed out");
    wire::Secret id = std::move(ids.back());
    ids.pop_back();
    return id;
  }

  Delivery::Match match_for(const Offer& offer, const negotiator::Machine& slot, wire::Secret ids) {
    for (const std::string& victim : offer.victims) {
      const wire::Secret more = take_claim_id(victim);
      // A schedd drops a victim's id unless a space follows it.
      const std::string_view end = &victim == &offer.victims.back() ? " " : "";
      ids = wire::Secret(fmt::format("{} {}{}", ids.reveal(), more.reveal(), end));
    }
    return {std::move(ids), slot.ad, offer.changes};
  }

  Settings settings_;
  CollectorClient collector_;
  Schedds schedds_;
  SlotMemory memory_;
  PendingMatches pending_;
  std::unordered_map<std::string, std::vector<wire::Secret>> claim_ids_;  // of the last survey
};

Pool::Pool(wire::Client& client, Settings settings, const std::stop_token& stop)
    : impl_(std::make_unique<Impl>(client, std::move(settings), stop)) {}

Pool::~Pool() = default;

const Settings& Pool::settings() const { return impl_->settings(); }

std::vector<classad::Ad> Pool::negotiators() { return impl_->collector().negotiators(); }

Survey Pool::fetch(const config::Policy& policy, std::int64_t now) {
  return impl_->fetch(policy, now);
}

std::vector<ScheddReport> Pool::hand_out(const Survey& survey, const Decision& decision) {
  return impl_->hand_out(survey, decision);
}

void refuse_beside_others(const std::vector<classad::Ad>& negotiators, std::string_view own_name) {
  std::vector<std::string_view> others;
  for (const classad::Ad& ad : negotiators) {
    const std::string_view name = text_in(ad, names().name);
    if (name != own_name || ad.find(classad::Name("ParleyVersion")) == nullptr)
      others.push_back(name);
  }
  if (others.empty()) return;
  throw Error(fmt::format(
      "another negotiator advertises in this pool: {}. Two would hand out the same slots. Stop it, "
      "or give --dry-run to hand out nothing, or --force if it is gone and only its ad is left",
      fmt::join(others, ", ")));
}

}  // namespace parley::htcondor
