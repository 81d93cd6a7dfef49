#include "negotiator/promised/booked_room.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "classad/support/text.h"
#include "config/reservations.h"
#include "negotiator/match/matching.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/read_slots.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {

Footprint request_of(const classad::Scope& job, classad::Evaluator& evaluator) {
  const auto amount = [&](classad::Name request) {
    return std::max(0.0, evaluator.attribute(request, job).number().value_or(0));
  };
  const double cpus = amount(attr().request_cpus);
  return {cpus > 0 ? cpus : 1, amount(attr().request_memory), amount(attr().request_disk),
          amount(attr().request_gpus)};
}

BookedRoom::BookedRoom(Matching& matching, const Reading& reading)
    : matching_(matching),
      now_(static_cast<double>(reading.now)),
      drain_time_(static_cast<double>(reading.policy.reservations->drain_time)) {
  if (reading.commitments == nullptr) return;
  const std::vector<config::Group>& groups = reading.policy.groups;
  for (const Booking& booking : reading.commitments->bookings) {
    const auto group = std::ranges::find_if(groups, [&](const config::Group& each) {
      return equal_ignoring_case(each.name, booking.group);
    });
    const auto lies_ahead = [&](const Booking::Span& span) { return span.end > reading.now; };
    if (group == groups.end() || std::ranges::none_of(booking.spans, lies_ahead)) continue;

    Booked& booked = booked_.emplace_back(
        Booked{&booking, static_cast<config::GroupId>(group - groups.begin())});
    for (const Booking::Span& span : booking.spans) {
      if (span.start > reading.now || !lies_ahead(span)) continue;
      booked.cpus_now += static_cast<double>(span.count) * span.container.cpus;
      booked.lasts_until =
          std::max(booked.lasts_until.value_or(now_), static_cast<double>(span.end));
    }
  }
  for (Booked& booked : booked_) by_id_.emplace(booked.booking->id, &booked);
}

std::span<const Booked> BookedRoom::all() {
  count_running_jobs();
  return booked_;
}

const Booked* BookedRoom::find(std::string_view id, config::GroupId group) {
  if (id.empty()) return nullptr;
  count_running_jobs();
  return entry_for(id, group);
}

Booked* BookedRoom::entry_for(std::string_view id, config::GroupId group) {
  const auto known = by_id_.find(id);
  return known != by_id_.end() && known->second->group == group ? known->second : nullptr;
}

void BookedRoom::count_running_jobs() {
  if (std::exchange(counted_, true) || !any() || !matching_.pool.running->any_has_terms()) return;
  for (const Resident& resident : matching_.placement.residents().all()) {
    if (resident.terms == nullptr || !resident.present) continue;
    if (Booked* booked = entry_for(resident.terms->booking, resident.group)) {
      booked->cpus_used += request_of(resident.job->ad, matching_.placement.evaluator())[0];
      if (resident.claim != kNone && booked->has_begun()) claims_.emplace(resident.claim, booked);
    }
  }
}

bool BookedRoom::runs_in_booking(SlotId claim) {
  count_running_jobs();
  return claims_.contains(claim);
}

Booked* BookedRoom::booking_of(const Tenant& tenant) {
  if (tenant.job == kNone) return runs_in_booking(tenant.claim) ? claims_[tenant.claim] : nullptr;
  const Terms* terms = matching_.pool.jobs[tenant.job].terms;
  return terms != nullptr
             ? entry_for(terms->booking, matching_.pool.submitters[tenant.holder].group)
             : nullptr;
}

// When a booked job ends, its room is still the booking's.
double BookedRoom::end_of(const Tenant& tenant) {
  const std::optional<double> declared = matching_.placement.tenants().end_of(tenant);
  const Booked* own = booking_of(tenant);
  return end_for(declared ? std::optional(*declared - now_) : std::nullopt, own);
}

double BookedRoom::end_for(std::optional<double> runtime, const Booked* own) const {
  if (own != nullptr && own->has_begun())
    return std::max(*own->lasts_until, now_ + runtime.value_or(0));
  return now_ + runtime.value_or(std::max(drain_time_, 1.0));
}

double BookedRoom::weight_of(const Footprint& room) {
  classad::Ad slot;
  for (std::size_t i = 0; i < room.size(); ++i)
    slot.set(usual_resources()[i], amount_literal(room[i]));
  return weigh(matching_.policy, matching_.placement.evaluator(), slot).value_or(kOddWeight);
}

void BookedRoom::list_needs() {
  needs_.clear();
  needs_pinned_ = 0;
  for (const Booked& booked : all()) {
    double used = booked.cpus_used;
    for (const Booking::Span& span : booked.booking->spans) {
      const Container& one = span.container;
      BookedNeed need{booked.booking,
                      booked.group,
                      std::max(now_, static_cast<double>(span.start)),
                      static_cast<double>(span.end),
                      static_cast<double>(span.count),
                      {one.cpus, one.memory, one.disk, one.gpus}};
      if (need.end <= now_) continue;
      if (need.start == now_ && one.cpus > 0) {
        const double filled = std::min(need.count, std::ceil(used / one.cpus - kTolerance));
        need.count -= filled;
        used = std::max(0.0, used - filled * one.cpus);
      }
      if (need.count > 0) needs_.push_back(need);
    }
  }
  std::ranges::stable_sort(needs_, {}, &BookedNeed::start);
}

// Later needs cannot move earlier ones, so they are pinned only once a job would run that long.
void BookedRoom::pin_until(double end) {
  if (!pins_) {
    list_needs();
    pins_.emplace(matching_, [this](const Tenant& tenant) { return end_of(tenant); });
  }
  for (; needs_pinned_ < needs_.size() && needs_[needs_pinned_].start < end; ++needs_pinned_) {
    BookedNeed& need = needs_[needs_pinned_];
    need.weight = need.count * weight_of(need.container);
    pins_->pin(need);
  }
}

bool BookedRoom::has_pins_on(SlotId host, double end) {
  pin_until(end);
  return pins_->any_on(host);
}

const BookedNeed* BookedRoom::spoils_room(const Site& site, const Footprint& piece, double end,
                                          const Booking* own) {
  pin_until(end);
  return pins_->spoilt(site, piece, end, own);
}

const BookedNeed* BookedRoom::spoils_quota(SubmitterId taker, double weight, double end,
                                           const Booking* own) {
  pin_until(end);
  const Shares& shares = matching_.shares;
  for (BranchId id = shares.account(taker).branch; id != kRootBranch;
       id = shares.branch(id).parent) {
    // Booked room is part of what a group is promised.
    if (!shares.branch(id).capped && matching_.ads.pass() != Pass::promises) continue;
    std::multimap<double, double> open;  // the weights of the needs that have begun, by end
    double booked = 0;
    for (const BookedNeed& need : std::span(needs_).first(needs_pinned_)) {
      if (need.start >= end) break;
      if (need.booking == own || !shares.is_within(own_of(need.group), id)) continue;
      for (; !open.empty() && open.begin()->first <= need.start; open.erase(open.begin())) {
        booked -= open.begin()->second;
      }
      open.emplace(need.end, need.weight);
      booked += need.weight;
      if (breaks(shares.branch(id).quota, usage_at(need.start)[id] + booked, weight)) return &need;
    }
  }
  return nullptr;
}

std::vector<double>& BookedRoom::usage_at(double time) {
  const auto [entry, added] = usage_.try_emplace(time, matching_.shares.branch_count());
  if (!added) return entry->second;
  for (const SlotId host : matching_.placement.topology().hosts()) {
    for (const Tenant& tenant : matching_.placement.tenants().on(host)) {
      if (end_of(tenant) > time) add_usage(entry->second, tenant, 1);
    }
  }
  return entry->second;
}

void BookedRoom::add_usage(std::vector<double>& usage, const Tenant& tenant, double times) const {
  if (tenant.holder == kNone) return;
  const Shares& shares = matching_.shares;
  for (BranchId id = shares.account(tenant.holder).branch; id != kNone;
       id = shares.branch(id).parent) {
    usage[id] += times * tenant.weight;
  }
}

void BookedRoom::note_match(const Site& site, int times) {
  if (!any()) return;
  count_running_jobs();
  const auto note = [&](const Tenant& tenant, double sign) {
    const double end = usage_.empty() ? 0 : end_of(tenant);
    for (auto& [time, usage] : usage_) {
      if (end > time) add_usage(usage, tenant, sign);
    }
  };
  Tenants& tenants = matching_.placement.tenants();
  for (const Victim& victim : site.victims) note(tenants.in(victim.slot), -times);
  const Tenant newcomer = tenants.last();
  note(newcomer, times);
  if (Booked* own = booking_of(newcomer)) {
    const classad::Ad& job = matching_.pool.jobs[newcomer.job].job->ad;
    own->cpus_used += times * request_of(job, matching_.placement.evaluator())[0];
  }
}

std::optional<std::int64_t> BookedRoom::next_change() const {
  std::optional<std::int64_t> next;
  for (const Booked& booked : booked_) {
    for (const Booking::Span& span : booked.booking->spans) {
      const std::int64_t time = span.start > matching_.now ? span.start : span.end;
      if (time > matching_.now) next = std::min(next.value_or(time), time);
    }
  }
  return next;
}

}  // namespace parley::negotiator
