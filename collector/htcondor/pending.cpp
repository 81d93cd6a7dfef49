#include "collector/htcondor/pending.h"

#include <algorithm>

#include "collector/htcondor/ads.h"

namespace parley::htcondor {

void PendingMatches::add(std::vector<Match> matches, std::span<const negotiator::Machine> slots) {
  for (Match& match : matches) {
    OnSlot& pending = slots_[match.claim.slot];
    pending.matches.push_back(std::move(match));
  }
  const auto note = [&](const std::string& name, const negotiator::Machine& slot) {
    const auto pending = slots_.find(name);
    // Where matches were pending before, the slots have them written in, and all is noted already.
    if (pending != slots_.end() && !pending->second.settled) pending->second.is_news(slot);
  };
  for (const negotiator::Machine& slot : slots) {
    note(slot.name, slot);
    if (is_dynamic(slot.ad)) note(parent_name(slot.name), slot);
  }
}

void PendingMatches::let_lapse(const std::string& schedd, std::int64_t time) {
  for (auto& [slot, pending] : slots_) {
    for (Match& match : pending.matches) {
      if (!match.lapses_at && match.schedd == schedd) match.lapses_at = time;
    }
  }
}

bool PendingMatches::OnSlot::is_news(const negotiator::Machine& slot) {
  const std::string_view holder = holder_of(slot.ad);
  return !holder.empty() && seen.emplace(slot.name, holder).second;
}

void PendingMatches::OnSlot::forget_shown(const negotiator::Machine& slot, const SlotTable& slots,
                                          std::span<const Fingerprint> on_offer) {
  const auto is_used = [&](const Match& match) {
    return !on_offer.empty() && std::ranges::count(on_offer, match.claim_id) == 0;
  };
  if (!is_partitionable(slot.ad)) {
    if (is_news(slot) || std::ranges::any_of(matches, is_used)) matches.clear();
    return;
  }

  std::map<std::string_view, std::size_t> arrived;  // by holder
  for (const negotiator::Machine* child : slots.children(slot.name)) {
    if (is_news(*child)) ++arrived[holder_of(child->ad)];
  }
  std::size_t unseen = slots.unseen_children(slot);
  // What has arrived is likeliest to be of the ids that were used.
  std::stable_partition(matches.begin(), matches.end(), is_used);
  for (Match& match : matches) {
    Claim& claim = match.claim;
    std::size_t& of_taker = arrived[claim.submitter];
    const std::size_t shown = std::min(of_taker, claim.pieces.size());
    of_taker -= shown;
    claim.pieces.erase(claim.pieces.begin(), claim.pieces.begin() + static_cast<long>(shown));
    if (!is_used(match)) continue;

    claim.victims.clear();
    claim.carved = std::min(unseen, claim.pieces.size());
    unseen -= claim.carved;
    if (!match.has_leftovers && claim.carved == 0) claim.pieces.clear();  // It has come and gone.
  }
  std::erase_if(matches, [](const Match& match) { return match.claim.pieces.empty(); });
}

std::size_t PendingMatches::settle(SlotTable& slots, Fingerprints& on_offer, std::int64_t now) {
  for (auto& [name, pending] : slots_) {
    const negotiator::Machine* slot = slots.find(name);
    std::erase_if(pending.matches, [&](const Match& match) {
      return slot == nullptr || (match.lapses_at && *match.lapses_at <= now);
    });
    pending.settled = true;
    if (slot != nullptr) pending.forget_shown(*slot, slots, on_offer[name]);
  }
  std::erase_if(slots_, [](const auto& entry) { return entry.second.matches.empty(); });

  std::size_t jobs = 0;
  for (const auto& [name, pending] : slots_) {
    std::vector<Fingerprint>& ids = on_offer[name];
    for (const Match& match : pending.matches) {
      slots.write_in(match.claim);
      jobs += match.claim.pieces.size();
      // While a schedd carves, whichever id the collector shows is its next or already stale.
      std::erase_if(ids,
                    [&](Fingerprint id) { return match.has_leftovers || id == match.claim_id; });
    }
  }
  return jobs;
}

}  // namespace parley::htcondor
