#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/admission.h"
#include "collector/live/ads.h"
#include "collector/live/lifecycle.h"
#include "collector/live/pool.h"
#include "collector/live/storable.h"

namespace parley::live {
namespace {

using classad::Ad;
using protocol::SyncRequest;

constexpr std::size_t kLongestSlotName = 512;

void check_slot_name(std::string_view name, std::string_view what) {
  const auto is_odd = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (name.empty() || name.size() > kLongestSlotName || std::ranges::any_of(name, is_odd)) {
    throw Error(
        fmt::format("{} must be a plain string of 1 to {} characters", what, kLongestSlotName));
  }
}

void check_room_for_slots(std::size_t more, const Slots& slots, const Settings& settings) {
  if (more == 0 || std::cmp_less_equal(slots.all().size() + more, settings.most_slots)) return;
  throw Refusal(Ground::too_large,
                fmt::format("the pool would pass MAX_SLOTS, which is {}; an admin can raise it",
                            settings.most_slots));
}

std::string_view host_of(std::string_view name) { return name.substr(name.rfind('@') + 1); }

// The negotiator tells a slot's family by Name, Machine and SlotID, so the server sets them.
Ad worker_ad(const SyncRequest& request) {
  const Names& n = names();
  Ad ad(request.machine.by_key());
  check_storable(ad);
  ad.set(n.my_type, text("Machine"));
  ad.set(n.name, text(worker_slot_name(request.name)));
  ad.set(n.machine, text(host_of(request.name)));
  ad.set(n.slot_id, integer(1));
  ad.set(n.partitionable_slot, truth(true));
  ad.set(n.slot_type, text("Partitionable"));
  ad.set(n.state, text("Unclaimed"));
  ad.set(n.activity, text("Idle"));
  return ad;
}

// The claims that a request speaks of, each with whether the worker is done with it or ending it.
std::map<ClaimId, bool> listed_in(const SyncRequest& request) {
  std::map<ClaimId, bool> listed;
  for (const protocol::Running& one : request.running) listed[one.claim] = one.stopping;
  for (const protocol::Result& one : request.results) listed[one.claim] = true;
  return listed;
}

// For a claim that its worker does not list: whether it is not still on its way there.
bool is_lost(const Claim& claim, const SyncRequest& request) {
  return claim.started || claim.stopping() || claim.incarnation != request.incarnation ||
         request.leaving;
}

// Only this slot's claims are looked at, so a worker cannot speak of another's.
void take_word(const Slot& slot, const SyncRequest& request, std::int64_t last_alive,
               std::int64_t resumed_at, Lifecycle& steps, std::int64_t now) {
  std::map<ClaimId, std::int64_t> started;
  std::map<ClaimId, protocol::Result> results;
  for (const protocol::Running& one : request.running) started[one.claim] = one.started;
  for (const protocol::Result& one : request.results) results[one.claim] = one;

  for (const SharedClaim& claim : slot.claims) {
    const auto on_our_clock = [&](std::int64_t time) {
      const double ago = static_cast<double>(request.time) - static_cast<double>(time);
      const auto held = static_cast<double>(std::max<std::int64_t>(0, now - claim->matched));
      return time <= 0 ? now : now - static_cast<std::int64_t>(std::clamp(ago, 0.0, held));
    };
    if (const auto found = results.find(claim->id); found != results.end()) {
      protocol::Result& result = found->second;
      result.started = on_our_clock(result.started);
      // The claim's own times were moved past a long absence of the server.
      result.ended = std::max(on_our_clock(result.ended), resumed_at);
      steps.finish(claim, result);
    } else if (started.contains(claim->id)) {
      if (!claim->started) steps.start(*claim, on_our_clock(started[claim->id]));
    } else if (is_lost(*claim, request)) {
      steps.lose(claim, std::min(now, last_alive + claim->lease));
    }
  }
}

// With early preemption, a victim is chosen before its retirement time is up, and keeps it.
bool must_stop(const Claim& claim, std::int64_t now) {
  if (claim.withdrawn || !claim.evicted()) return claim.withdrawn.has_value();
  const double retirement = number_in(claim.marks, names().max_job_retirement_time);
  return retirement <= 0 || static_cast<double>(now - claim.started.value_or(now)) >= retirement;
}

std::set<std::string> limit_names(const Claim& claim) {
  std::set<std::string> limits;
  for (const auto limit : split_list(text_in(claim.marks, names().concurrency_limits))) {
    limits.insert(to_lower(limit.substr(0, limit.find(':'))));
  }
  return limits;
}

bool share_a_limit(const std::set<std::string>& limits, const Claim& other) {
  return !limits.empty() && std::ranges::any_of(limit_names(other), [&](const std::string& name) {
    return limits.contains(name);
  });
}

}  // namespace

std::string worker_slot_name(const std::string& worker) { return "slot1@" + worker; }

void Pool::check_speaker(const Caller& caller, const std::string& name, bool as_worker) const {
  const Slot* slot = slots_.find(name);
  if (slot != nullptr && !caller.may_act_for(slot->speaker)) {
    throw Refusal(Ground::forbidden,
                  fmt::format("the slot {} is {}'s; choose another name", name, slot->speaker));
  }
  if (slot != nullptr ? slot->has_worker() != as_worker : slots_.is_dynamic_name(name)) {
    throw Refusal(Ground::conflict,
                  fmt::format("{} is already {}; choose another name", name,
                              as_worker ? "an advertised slot" : "a worker's or a dynamic slot"));
  }
}

void Pool::advertise(const Caller& caller, std::vector<Ad> ads, bool only_changes,
                     std::int64_t now) {
  std::size_t newcomers = 0;
  for (Ad& ad : ads) {
    if (ad.base() != nullptr) ad = Ad(ad.by_key());
    check_storable(ad);
    for (const classad::Attribute& usual : settings_.slot_defaults) {
      if (!only_changes && ad.find(usual.name) == nullptr) ad.set(usual.name, usual.expr);
    }
    const std::string name(text_in(ad, names().name));
    check_slot_name(name, "each ad's Name");
    check_speaker(caller, name, false);
    check_machine_placement(ad, now);
    if (slots_.find(name) != nullptr) continue;
    if (only_changes) {
      throw Refusal(Ground::not_found, fmt::format("there is no slot {}; send its whole ad", name));
    }
    ++newcomers;
  }
  check_room_for_slots(newcomers, slots_, settings_);
  for (const Ad& ad : ads) {
    const std::string name(text_in(ad, names().name));
    const Slot* known = slots_.find(name);
    if (known == nullptr || !known->on_offer) urgency_ = Urgency::now;
    slots_.hear(name, ad, only_changes,
                {.speaker = known != nullptr ? known->speaker : caller.user, .time = now});
  }
}

Heard Pool::hear(const Caller& caller, const SyncRequest& request, std::int64_t now) {
  check_slot_name(request.name, "a worker's name");
  check_slot_name(request.incarnation, "a worker's incarnation");
  const std::string name = worker_slot_name(request.name);
  check_speaker(caller, name, true);
  const Slot* known = slots_.find(name);
  if (known != nullptr && std::ranges::count(known->replaced, request.incarnation) > 0) {
    throw Refusal(Ground::conflict,
                  fmt::format("a newer worker has the name {}; give each its own", request.name));
  }
  const bool same = known != nullptr && known->incarnation == request.incarnation;
  if (same && request.sequence < known->sequence) return {};

  check_room_for_slots(known == nullptr ? 1 : 0, slots_, settings_);
  const Ad ad = worker_ad(request);
  check_machine_placement(ad, now);
  if (!request.leaving && (!same || !known->on_offer)) {
    news_.events.push_back(fmt::format("worker {} is here, as {}", request.name, caller.user));
    urgency_ = Urgency::now;
  }
  const std::int64_t last_alive = known != nullptr ? known->alive_at : now;
  slots_.hear(name, ad, false,
              {same ? known->speaker : caller.user, request.incarnation, request.sequence,
               !request.leaving, now});
  const Slot& slot = *slots_.find(name);
  Lifecycle steps(queue_, settings_, now);
  take_word(slot, request, last_alive, resumed_at_, steps, now);
  try {
    commit(steps.change(), now);
  } catch (const Refusal& refusal) {
    return {.fault = refusal.diagnostic().message};
  }

  if (request.leaving && slot.claims.empty()) {
    news_.events.push_back(fmt::format("worker {} has left", request.name));
    slots_.remove(name);
  }
  if (!shaken_gangs_.empty()) ahead_of_tick(&Pool::release_broken_gangs, now);
  Heard heard;
  for (const protocol::Result& result : request.results) heard.acknowledged.push_back(result.claim);
  return heard;
}

std::int64_t Pool::lease_of(const std::string& slot) const {
  std::int64_t lease = settings_.lease;
  if (const Slot* known = slots_.find(slot)) {
    for (const SharedClaim& claim : known->claims) lease = std::min(lease, claim->lease);
  }
  return lease;
}

protocol::SyncReply Pool::orders(const SyncRequest& request, std::int64_t now) const {
  protocol::SyncReply reply{.lease_seconds = lease_of(worker_slot_name(request.name))};
  std::map<ClaimId, bool> listed = listed_in(request);
  const Slot* slot = slots_.find(worker_slot_name(request.name));
  if (slot != nullptr && slot->incarnation == request.incarnation) {
    for (const SharedClaim& claim : slot->claims) {
      const bool has_it = listed.erase(claim->id) > 0;
      if (must_stop(*claim, now)) {
        reply.stop.push_back({claim->id, claim->withdrawn.value_or(protocol::StopCause::evicted),
                              claim->stop_reason});
      } else if (has_it) {
        reply.run.push_back({claim->id});
      } else if (!is_lost(*claim, request) && may_start(*slot, *claim, now)) {
        reply.run.push_back({claim->id, shown(queue_.at(claim->job)), claim->slot, claim->piece});
      }
    }
  }
  for (const auto& [claim, ending] : listed) {
    if (ending) continue;
    reply.stop.push_back(
        {claim, protocol::StopCause::unknown, "the server has given up its claim"});
  }
  return reply;
}

// A victim's room and limits are given away at once, but its processes take time to end.
bool Pool::may_start(const Slot& slot, const Claim& claim, std::int64_t now) const {
  if (waits_for_gang(claim, now)) return false;
  if (slots_.evicted().empty()) return true;
  const std::set<std::string> limits = limit_names(claim);
  bool victim_here = false;
  for (const auto& [id, victim] : slots_.evicted()) {
    if (victim->evicted_by > claim.id) continue;
    if (victim->evicted_by == claim.id || share_a_limit(limits, *victim)) return false;
    victim_here = victim_here || victim->machine == claim.machine;
  }
  if (!victim_here) return true;

  classad::Evaluator evaluator(now);
  Room room(*slot.ad, evaluator);
  for (const SharedClaim& other : slot.claims) {
    if (other->id < claim.id) room.take(other->piece);
  }
  return room.fits(claim.piece);
}

void Pool::expire(std::int64_t now) {
  const std::vector<std::string> overdue = slots_.overdue(now);
  Lifecycle steps(queue_, settings_, now);
  for (const std::string& name : overdue) {
    const Slot& slot = *slots_.find(name);
    if (now >= slots_.quiet_at(slot) && !slot.health.unreachable) {
      news_.events.push_back(fmt::format("{} is unreachable", name));
      slots_.note_unreachable(name, now);
    }
    for (const SharedClaim& claim : slot.claims) {
      if (now < slots_.lapses_at(slot, *claim)) continue;
      steps.lose(claim, (claim->has_worker() ? slot.alive_at : claim->matched) + claim->lease);
    }
  }
  commit(steps.change(), now);

  for (const auto& [claim, time] : steps.change().ended) {
    if (!claim->has_worker()) continue;
    news_.events.push_back(
        fmt::format("the lease of job {} on {} ran out", claim->job.text(), claim->slot));
  }
  for (const std::string& name : overdue) {
    const Slot& slot = *slots_.find(name);
    if (!slot.claims.empty() || now < slots_.expires_at(slot)) continue;
    if (slot.has_worker()) news_.events.push_back(fmt::format("the worker of {} is lost", name));
    slots_.remove(name);
  }
  for (const std::string& name : slots_.condemn(now)) {
    news_.events.push_back(
        fmt::format("{} is unreachable or not ready, and gains NoExecute", name));
  }
  advance_drains(now);
  tend(now);
  stop_overruns(now);
  follow_plans(now);
}

}  // namespace parley::live
