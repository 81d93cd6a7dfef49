#include "collector/live/claiming.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "classad/support/numbers.h"
#include "collector/live/ads.h"
#include "collector/live/placing.h"

namespace parley::live {
namespace {

// Whether the job's place may be allowed only because of an earlier match.
bool counts_on_others(const negotiator::Wishes& wishes) {
  const auto needs_company = [](const auto& term) { return term.weight == 0 && !term.repels; };
  return std::ranges::any_of(wishes.spread, &config::Spread::hard) ||
         std::ranges::any_of(wishes.affinity, needs_company);
}

}  // namespace

std::vector<bool> Claiming::add_all(const negotiator::Plan& plan) {
  const ClaimId first = last_claim_;
  std::vector<bool> stands(plan.cycle.matches.size());
  do {
    last_claim_ = first;
    drafts_.clear();
    change_ = {};
    spoilt_ = any_dropped_ = false;
    for (std::size_t i = 0; i < stands.size(); ++i) {
      stands[i] = add(plan.cycle.matches[i], plan.grants[i]);
    }
  } while (find_short_gangs());
  return stands;
}

bool Claiming::find_short_gangs() {
  struct Gang {
    std::int64_t size = 0;
    std::int64_t members = 0;
  };
  std::map<std::int64_t, Gang> gangs;
  for (const SharedClaim& claim : change_.claims) {
    const std::int64_t size = members_needed(queue_, claim->job, now_);
    if (size == 1) continue;
    Gang& gang = gangs[claim->job.cluster];
    gang.members += claim->evicted() ? -1 : 1;
    if (!claim->evicted()) gang.size = std::max(gang.size, size);
  }
  bool found = false;
  for (const auto& [id, gang] : gangs) {
    const auto staying =
        std::ranges::count_if(claims_of(*queue_.find(id), slots_),
                              [](const SharedClaim& one) { return !one->stopping(); });
    if (staying + gang.members < gang.size) found = short_gangs_.insert(id).second || found;
  }
  return found;
}

bool Claiming::add(const accountant::Match& match, const negotiator::Grant& grant) {
  if (!spoilt_ && try_add(match, grant)) return true;
  // Later matches may count on the quota, limits or room that its victims would have given up.
  spoilt_ = spoilt_ || !match.evictions.empty();
  any_dropped_ = true;
  return false;
}

bool Claiming::try_add(const accountant::Match& match, const negotiator::Grant& grant) {
  const JobKey key = parse_job_id(match.job).value();
  const Job* job = queue_.find(key);
  const auto victims = victims_of(match);
  if (job == nullptr || queue_.has_changed(key) || !victims) return false;
  if (short_gangs_.contains(key.cluster)) return false;
  if (any_dropped_ && counts_on_others(wishes_of(job->ad, settings_, now_))) return false;

  // A dynamic slot is offered whole if the slot constraint hides its parent.
  const bool inherits = victims->size() == 1 && victims->front()->slot == match.machine;
  const std::string& machine = inherits ? victims->front()->machine : match.machine;
  const classad::Ad piece = inherits ? victims->front()->piece : classad::Ad(grant.piece);
  const bool carved = !piece.own().empty();
  const Slot* slot = slots_.find(machine);
  if (slot == nullptr || !slot->on_offer || slot->retainted) return false;
  if (slot->ad_unread && !still_suits(*slot, *job, carved)) return false;
  Draft& draft = draft_of(machine, *slot);
  if (draft.taken || (!carved && !slot->claims.empty())) return false;

  Room room = draft.room;
  for (const SharedClaim& victim : *victims) room.take(victim->piece, -1);
  if (!room.fits(piece)) return false;
  room.take(piece);
  draft.room = std::move(room);
  draft.taken = !carved;

  const auto claim = std::make_shared<Claim>(
      Claim{.id = ++last_claim_,
            .job = key,
            .machine = machine,
            .slot = carved ? dynamic_name(machine, draft) : machine,
            .incarnation = slot->incarnation,
            .submitter = match.submitter,
            .weight = match.weight,
            .matched = now_,
            .lease = slot->has_worker() ? settings_.lease : settings_.match_timeout,
            .piece = piece,
            .marks = claim_marks(*slot->ad, job->ad, match, grant, evaluator_)});
  change_.claims.push_back(claim);
  for (std::size_t i = 0; i < victims->size(); ++i) {
    evict(*(*victims)[i], *claim, match.evictions[i]);
  }
  if (!std::exchange(draft.stored, true)) {
    change_.machines.push_back({machine, slot->speaker, slot->incarnation, slot->told});
  }
  return true;
}

Claiming::Draft& Claiming::draft_of(const std::string& name, const Slot& slot) {
  const auto [entry, added] = drafts_.try_emplace(name, Draft{Room(*slot.ad, evaluator_)});
  Draft& draft = entry->second;
  if (!added) return draft;
  for (const SharedClaim& claim : slot.claims) {
    if (!claim->evicted()) draft.room.take(claim->piece);
  }
  return draft;
}

bool Claiming::still_suits(const Slot& slot, const Job& job, bool carved) {
  const classad::Ad& machine = *slot.ad;
  return is_partitionable(machine, evaluator_) == carved && !says_taken(machine, evaluator_) &&
         evaluator_.attribute(names().requirements, machine, &job.ad).is_true() &&
         evaluator_.attribute(names().requirements, job.ad, &machine).is_true();
}

std::optional<std::vector<SharedClaim>> Claiming::victims_of(const accountant::Match& match) const {
  std::vector<SharedClaim> victims;
  for (const accountant::Eviction& eviction : match.evictions) {
    const Job* job = queue_.find(parse_job_id(eviction.job).value_or(JobKey()));
    const SharedClaim claim = job != nullptr ? slots_.find_claim(job->claim) : nullptr;
    if (!claim || claim->stopping()) return std::nullopt;
    if (claim->machine != match.machine && claim->slot != match.machine) return std::nullopt;
    victims.push_back(claim);
  }
  return victims;
}

std::string Claiming::dynamic_name(std::string_view machine, Draft& draft) const {
  for (;;) {
    std::string name = dynamic_slot_name(machine, ++draft.last_number);
    if (!slots_.is_dynamic_name(name) && slots_.find(name) == nullptr) return name;
  }
}

void Claiming::evict(const Claim& victim, const Claim& taker,
                     const accountant::Eviction& eviction) {
  auto evicted = std::make_shared<Claim>(victim);
  evicted->evicted_by = taker.id;
  evicted->stop_reason = fmt::format("preempted for job {} of {}, by {}", taker.job.text(),
                                     taker.submitter, to_string(eviction.rule));
  change_.claims.push_back(std::move(evicted));
}

std::optional<JobKey> parse_job_id(std::string_view id) {
  const auto read = [](std::string_view digits, std::int64_t& number) {
    number = parse_number<std::int64_t>(digits).value_or(-1);
    return number >= 0;
  };
  const std::size_t dot = id.find('.');
  JobKey key{0, -1};
  const bool valid = read(id.substr(0, dot), key.cluster) &&
                     (dot == std::string_view::npos || read(id.substr(dot + 1), key.proc));
  return valid ? std::optional(key) : std::nullopt;
}

}  // namespace parley::live
