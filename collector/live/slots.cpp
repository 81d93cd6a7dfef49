#include "collector/live/slots.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "classad/support/text.h"
#include "collector/live/ads.h"

namespace parley::live {
namespace {

constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();
// Times are whole seconds, and a worker's jobs must be gone before they run elsewhere.
constexpr std::int64_t kLeaseMargin = 2;
constexpr std::size_t kIncarnationsRemembered = 8;
constexpr std::int64_t kLongestSilence = 90;  // No request waits for more than a minute.

auto place_of(std::vector<SharedClaim>& claims, ClaimId id) {
  return std::ranges::lower_bound(claims, id, {}, [](const SharedClaim& one) { return one->id; });
}

classad::Ad with_changes(classad::Ad ad, const classad::Ad& changes) {
  for (const auto& [name, value] : changes.own()) {
    const classad::Expr* old = ad.find(name);
    if (old == nullptr || *old != value) ad.set(name, value);
  }
  return ad;
}

}  // namespace

std::vector<std::string> mark_keys_of(const Slot& slot) {
  std::vector<std::string> keys{to_lower(host_name_of(*slot.told)),
                                to_lower(text_in(*slot.told, names().name))};
  if (keys.front() == keys.back()) keys.pop_back();
  return keys;
}

const Slot* Slots::find(std::string_view name) const {
  const auto found = slots_.find(name);
  return found == slots_.end() ? nullptr : &found->second;
}

SharedClaim Slots::find_claim(ClaimId id) const {
  const auto found = claims_.find(id);
  return found == claims_.end() ? nullptr : found->second;
}

void Slots::hear(const std::string& name, const classad::Ad& ad, bool only_changes,
                 const Word& word) {
  const auto [entry, added] = slots_.try_emplace(name);
  Slot& slot = entry->second;
  classad::Ad next = only_changes ? with_changes(*slot.told, ad) : sharer_.share(ad, slot.base);
  const bool is_back = std::exchange(slot.health.unreachable, false);
  if (is_back) slot.health.evicts_since.reset();
  if (added || is_back || next.base() != slot.told->base() ||
      !std::ranges::equal(next.own(), slot.told->own())) {
    slot.told = std::make_shared<classad::Ad>(std::move(next));
    restate(name, slot, word.time);
  }
  if (added || slot.on_offer != word.on_offer) {
    changed_.insert(name);
    ++version_;
  }

  if (slot.has_worker() && slot.incarnation != word.incarnation) {
    if (slot.replaced.size() == kIncarnationsRemembered) slot.replaced.erase(slot.replaced.begin());
    slot.replaced.push_back(slot.incarnation);
  }
  slot.on_offer = word.on_offer;
  slot.speaker = word.speaker;
  slot.incarnation = word.incarnation;
  slot.sequence = word.sequence;
  slot.heard = slot.alive_at = word.time;
  if (added) slot.check_at = kNever;
  check_by(name, slot, first_deadline(slot));
}

void Slots::restate(const std::string& name, Slot& slot, std::int64_t now) {
  const bool is_troubled = slot.health.unreachable || lacks_not_ready_since(*slot.told, now);
  if (!is_troubled) slot.health.evicts_since.reset();
  if (is_troubled && !slot.health.evicts_since) {
    troubled_.insert(name);
  } else {
    troubled_.erase(name);
  }
  const SharedAd before = slot.ad;
  slot.ad = marked_ad(slot.told, before.get(), marks_on(slot), slot.health, now);
  slot.ad_unread = true;
  refreshed_.insert(name);
  ++version_;
  if (!before || !differ_in_taints(*before, *slot.ad, now)) return;
  slot.retainted = true;
  changed_.insert(name);
}

void Slots::note_unreachable(const std::string& name, std::int64_t now) {
  Slot& slot = slots_.at(name);
  if (std::exchange(slot.health.unreachable, true)) return;
  slot.on_offer = false;
  changed_.insert(name);
  restate(name, slot, now);
}

std::vector<const Marks*> Slots::marks_on(const Slot& slot) const {
  if (marks_.empty()) return {};
  std::vector<const Marks*> found;
  for (const std::string& key : mark_keys_of(slot)) {
    if (const auto entry = marks_.find(key); entry != marks_.end()) found.push_back(&entry->second);
  }
  return found;
}

void Slots::set_marks(const Marks& marks, std::int64_t now) {
  const std::string key = to_lower(marks.name);
  marks_[key] = marks;
  if (marks.empty()) marks_.erase(key);
  for (auto& [name, slot] : slots_) {
    if (std::ranges::count(mark_keys_of(slot), key) > 0) restate(name, slot, now);
  }
}

std::vector<std::string> Slots::condemn(std::int64_t now) {
  std::vector<std::string> busy;
  for (const std::string& name : std::set(troubled_)) {
    Slot& slot = slots_.at(name);
    if (!slot.claims.empty()) {
      if (std::abs(now - condemned_at_) < settings_->machine_eviction_interval) continue;
      condemned_at_ = now;
      busy.push_back(name);
    }
    slot.health.evicts_since = now;
    restate(name, slot, now);
  }
  return busy;
}

void Slots::remove(const std::string& name) {
  checks_.erase({slots_.at(name).check_at, name});
  changed_.erase(name);
  refreshed_.erase(name);
  troubled_.erase(name);
  removed_.push_back(name);
  slots_.erase(name);
  ++version_;
}

void Slots::restore(const MachineRecord& machine, std::int64_t alive_at, std::int64_t now) {
  hear(machine.name, *machine.ad, false, {machine.speaker, machine.incarnation, 0, false, now});
  slots_.at(machine.name).alive_at = alive_at;
}

void Slots::apply(const Change& change) {
  for (const SharedClaim& claim : change.claims) put(claim);
  for (const EndedClaim& ended : change.ended) erase(*ended.claim);
}

void Slots::put(const SharedClaim& claim) {
  Slot& slot = slots_.at(claim->machine);
  const auto place = place_of(slot.claims, claim->id);
  if (claims_.insert_or_assign(claim->id, claim).second) {
    slot.claims.insert(place, claim);
  } else {
    *place = claim;
  }
  if (claim->slot != claim->machine) dynamic_names_.insert(claim->slot);
  if (claim->evicted()) {
    evicted_[claim->id] = claim;
    removed_.push_back(claim->slot);
  }
  changed_.insert(claim->machine);
  check_by(claim->machine, slot, lapses_at(slot, *claim));
}

void Slots::erase(const Claim& claim) {
  Slot& slot = slots_.at(claim.machine);
  slot.claims.erase(place_of(slot.claims, claim.id));
  claims_.erase(claim.id);
  evicted_.erase(claim.id);
  if (dynamic_names_.erase(claim.slot) > 0) removed_.push_back(claim.slot);
  changed_.insert(claim.machine);
  if (slot.claims.empty()) check_by(claim.machine, slot, expires_at(slot));
}

std::int64_t Slots::lapses_at(const Slot& slot, const Claim& claim) const {
  if (claim.has_worker()) return slot.heard + claim.lease + kLeaseMargin;
  return std::min(claim.matched + claim.lease, expires_at(slot));
}

// A worker is answered, and so asks again, within a third of its lease.
std::int64_t Slots::quiet_at(const Slot& slot) const {
  return slot.has_worker()
             ? slot.heard + std::min(settings_->lease / 2, kLongestSilence) + kLeaseMargin
             : kNever;
}

std::int64_t Slots::expires_at(const Slot& slot) const {
  return slot.heard +
         (slot.has_worker() ? settings_->lease + kLeaseMargin : settings_->ad_lifetime);
}

std::int64_t Slots::first_deadline(const Slot& slot) const {
  std::int64_t first = slot.claims.empty() ? expires_at(slot) : kNever;
  if (!slot.health.unreachable) first = std::min(first, quiet_at(slot));
  for (const SharedClaim& claim : slot.claims) first = std::min(first, lapses_at(slot, *claim));
  return first;
}

void Slots::check_by(const std::string& name, Slot& slot, std::int64_t time) {
  if (time >= slot.check_at) return;
  checks_.erase({slot.check_at, name});
  checks_.emplace(slot.check_at = time, name);
}

std::vector<std::string> Slots::overdue(std::int64_t now) {
  std::vector<std::string> names;
  for (auto check = checks_.begin(); check != checks_.end() && check->first <= now;) {
    Slot& slot = slots_.at(check->second);
    if (const std::int64_t deadline = first_deadline(slot); deadline > now) {
      checks_.emplace(slot.check_at = deadline, check->second);
      check = checks_.erase(check);
    } else {
      names.push_back((check++)->second);
    }
  }
  return names;
}

void Slots::postpone(std::int64_t seconds) {
  checks_.clear();
  for (auto& [name, slot] : slots_) {
    slot.heard += seconds;
    checks_.emplace(slot.check_at = first_deadline(slot), name);
  }
}

void Slots::follow_clock(std::int64_t seconds, std::span<const Marks> marks, std::int64_t now) {
  for (const Marks& one : marks) marks_[to_lower(one.name)] = one;
  condemned_at_ += seconds;
  for (auto& [name, slot] : slots_) {
    slot.alive_at += seconds;
    if (slot.health.evicts_since) *slot.health.evicts_since += seconds;
    if (slot.ad == slot.told) continue;
    slot.ad = moved_by(seconds, slot.ad, now);
    restate(name, slot, now);
    changed_.insert(name);
  }
  postpone(seconds);
}

SlotChanges Slots::take_changes(bool refreshed_too) {
  SlotChanges changes{std::exchange(removed_, {})};
  const auto take = [&](const std::string& name) {
    Slot& slot = slots_.at(name);
    slot.ad_unread = slot.retainted = false;
    changes.slots.push_back(static_cast<const SlotView&>(slot));
  };
  for (const std::string& name : std::exchange(changed_, {})) {
    refreshed_.erase(name);
    take(name);
  }
  if (refreshed_too) std::ranges::for_each(std::exchange(refreshed_, {}), take);
  return changes;
}

}  // namespace parley::live
