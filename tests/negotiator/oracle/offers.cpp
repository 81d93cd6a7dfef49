#include "tests/negotiator/oracle/offers.h"

#include <algorithm>

#include "tests/negotiator/oracle/scores.h"

namespace parley::negotiator::oracle {

using accountant::EvictionRule;
using classad::Expr;
using classad::Name;
using classad::Value;

namespace {

void show_standing(Ad& ad, const std::string& prefix, const std::string& submitter,
                   const Shares& shares, const config::Policy& policy) {
  const auto show = [&](const char* name, double figure) {
    ad.set(Name(prefix + name), Expr(Value::real(figure)));
  };
  const GroupId group = policy.group_of(submitter);
  const Branch branch{group, group == config::kRootGroup};
  set_text(ad, prefix + "Group", policy.groups[group].name);
  show("UserPrio", shares.priority(submitter));
  show("UserResourcesInUse", rounded(shares.usage(submitter)));
  show("GroupQuota", rounded(shares.quota(branch)));
  show("GroupResourcesInUse", rounded(shares.usage(branch)));
}

bool evicts(const Offer& offer) { return !offer.victims.empty(); }

}  // namespace

void show_holders(std::vector<Slot>& slots, const Shares& shares, const config::Policy& policy) {
  for (Slot& slot : slots) {
    const std::string& holder = slot.holding.submitter;
    if (holder.empty()) continue;
    show_standing(slot.ad, "Remote", holder, shares, policy);
    if (!slot.ad.find(Name("RemoteNegotiatingGroup"))) {
      set_text(slot.ad, "RemoteNegotiatingGroup", policy.groups[policy.group_of(holder)].name);
    }
    if (!slot.ad.find(Name("RemoteAutoregroup"))) set(slot.ad, "RemoteAutoregroup", "false");
  }
}

Search::Search(Outlook outlook, const Shares& shares, Pass pass)
    : outlook_(std::move(outlook)),
      policy_(outlook_.pool.policy),
      read_(outlook_.read),
      slots_(outlook_.slots),
      shares_(shares),
      pass_(pass),
      submitter_(read_.submitter(outlook_.job.job->ad)),
      job_(outlook_.job.job->ad) {
  const bool regrouped = pass == Pass::autoregroup;
  const GroupId group = regrouped ? config::kRootGroup : policy_.group_of(submitter_);
  show_standing(job_, "Submitter", submitter_, shares, policy_);
  set_text(job_, "SubmitterNegotiatingGroup", policy_.groups[group].name);
  set(job_, "SubmitterAutoregroup", regrouped ? "true" : "false");
}

std::optional<Offer> Search::best() {
  std::vector<Offer> found = offers();
  if (found.empty() && pass_ == Pass::preemption) {
    sparing_ = false;
    found = offers();
  }
  if (found.empty()) {
    return pass_ == Pass::preemption || pass_ == Pass::critical ? best_by_class() : std::nullopt;
  }
  return puts_free_room_first(outlook_) ? best_by_placement(found) : best_by_rank(found);
}

Offer Search::best_by_rank(std::vector<Offer> found) const {
  const auto best = [&](bool with_image) {
    return std::ranges::max(found, {},
                            [&](const Offer& offer) { return merit(offer, with_image); });
  };
  Offer plain = best(false);
  if (outlook_.job.wishes.images.empty()) return plain;
  if (plain.victims.empty()) std::erase_if(found, evicts);
  return best(true);
}

Offer Search::best_by_placement(std::vector<Offer> found) const {
  std::vector<std::size_t> hosts;
  if (std::ranges::all_of(found, evicts)) {
    hosts = hosts_among(slots_);
    const std::size_t best_ranked = best_by_rank(found).slot;
    std::erase_if(hosts, [&](std::size_t host) {
      return slots_[host].status == Slot::Status::taken ||
             (host != best_ranked && !outlook_.would_take_empty(host));
    });
  } else {
    std::erase_if(found, evicts);
    hosts = feasible_hosts();
  }
  const std::map<std::size_t, int> scores = total_scores(outlook_, hosts);
  std::erase_if(found, [&](const Offer& offer) { return !scores.contains(offer.slot); });
  const auto shortfall = [&](const Offer& offer) {
    return std::pair(outlook_.locality_level(offer.slot), -scores.at(offer.slot));
  };
  const auto least = shortfall(std::ranges::min(found, {}, shortfall));
  std::erase_if(found, [&](const Offer& offer) { return shortfall(offer) != least; });
  return best_by_rank(found);
}

std::vector<std::size_t> Search::feasible_hosts() const {
  std::vector<std::size_t> hosts = hosts_among(slots_);
  std::erase_if(hosts, [&](std::size_t host) {
    const Slot& slot = slots_[host];
    return slot.status != Slot::Status::free || !read_.requirements_hold(job_, slot.ad) ||
           (slot.partitionable && !read_.piece(job_, slot.ad)) ||
           !refusing_rule(outlook_, host).empty();
  });
  return hosts;
}

std::array<double, 8> Search::merit(const Offer& offer, bool with_image) const {
  const bool is_free = offer.victims.empty();
  const std::size_t ranked = is_free ? offer.slot : offer.victims.front().slot;
  const Ad& slot = slots_[ranked].ad;
  return {is_free && pass_ == Pass::preemption ? 1.0 : 0.0,
          read_.number(policy_.pre_job_rank.value, slot, &job_),
          read_.number("Rank", job_, &slot),
          with_image ? tie_breaking_score(outlook_, offer.slot) : 0.0,
          read_.number(policy_.post_job_rank.value, slot, &job_),
          is_free ? 1.0 : 0.0,
          is_free ? 0 : read_.number(policy_.preemption_rank.value, slot, &job_),
          -static_cast<double>(ranked)};
}

std::vector<Offer> Search::offers() const {
  std::vector<Offer> all;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    for (Offer& offer : offers_of(slot)) all.push_back(std::move(offer));
  }
  return all;
}

std::vector<Offer> Search::offers_of(std::size_t slot) const {
  std::vector<Offer> found;
  const auto keep = [&](std::optional<Offer> offer) {
    if (offer) found.push_back(std::move(*offer));
  };
  if (!slots_[slot].parent && rule_for(slot, {}, slots_[slot].holding.weight)) {
    keep(justified(slot, {{slot}}));
  }
  if (slots_[slot].status != Slot::Status::free) return found;

  keep(allowed(slot, {}));
  if (!found.empty() || !has_possible_victim(slots_[slot])) return found;
  if (policy_.allow_pslot_preemption.value) {
    keep(offer_of_several(slot, /*only_reclaim=*/false));
    return found;
  }
  for (const std::size_t child : slots_[slot].children) keep(justified(slot, {{child}}));
  if (policy_.group_reclaim.value) keep(offer_of_several(slot, /*only_reclaim=*/true));
  return found;
}

bool Search::has_possible_victim(const Slot& slot) const {
  return std::any_of(slot.children.begin(), slot.children.end(), [&](std::size_t child) {
    return pass_ == Pass::preemption || rule_for(child, {}, 0) == EvictionRule::rank;
  });
}

std::optional<Offer> Search::offer_of_several(std::size_t slot, bool only_reclaim) const {
  const Ad& whole = *slots_[slot].whole;
  const std::optional<Amounts> piece = read_.piece(job_, whole);
  if (!piece) return std::nullopt;
  const double cost = read_.weight(resized(whole, *piece), &whole);

  std::vector<std::size_t> order = slots_[slot].children;
  const auto rank = [&](std::size_t child) {
    return read_.number(policy_.preemption_rank.value, slots_[child].ad, &job_);
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return rank(a) > rank(b); });
  const auto may_go = [&](std::optional<EvictionRule> rule) {
    return only_reclaim ? rule == EvictionRule::reclaim : rule.has_value();
  };

  Victims victims;
  for (auto next = order.begin(); !allowed(slot, victims); ++next) {
    if (next == order.end()) return std::nullopt;
    if (may_go(rule_for(*next, victims, cost))) victims.push_back({*next});
  }
  for (std::size_t i = victims.size(); i-- > 0;) {
    Victims fewer = victims;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (allowed(slot, fewer)) victims = fewer;
  }
  std::optional<Offer> offer = justified(slot, victims);
  const bool stands = offer && std::all_of(offer->victims.begin(), offer->victims.end(),
                                           [&](Victim victim) { return may_go(victim.rule); });
  return stands ? offer : std::nullopt;
}

std::optional<Offer> Search::allowed(std::size_t slot, const Victims& victims) const {
  const Slot& host = slots_[slot];
  std::optional<Ad> grown;
  for (const Victim victim : victims) {
    if (host.partitionable) grown = read_.plus(grown.value_or(host.ad), slots_[victim.slot].ad);
  }
  const Ad& ad = grown ? *grown : host.ad;
  if (!read_.requirements_hold(job_, ad)) return std::nullopt;

  Offer offer{slot, victims};
  offer.holding = {submitter_, host.holding.weight, read_.limits("ConcurrencyLimits", job_, &ad)};
  if (host.partitionable) {
    const std::optional<Amounts> piece = read_.piece(job_, ad);
    if (!piece) return std::nullopt;
    offer.piece = *piece;
    offer.holding.weight = read_.weight(resized(ad, *piece), host.machine());
  }

  Shares after = shares_;
  after.add(offer.holding);
  if (pass_ == Pass::promises && !shares_.keeps_promises(after, submitter_)) return std::nullopt;
  for (const Victim victim : victims) after.remove(slots_[victim.slot].holding);
  const bool capped = pass_ != Pass::autoregroup && pass_ != Pass::critical;
  if (capped && !shares_.keeps_caps(after, submitter_)) return std::nullopt;
  if (!shares_.keeps_ceiling_and_limits(after, submitter_)) return std::nullopt;

  Outlook without = outlook_;
  for (const Victim victim : victims) without.victims.push_back(victim.slot);
  return refusing_rule(without, slot).empty() ? std::optional(offer) : std::nullopt;
}

std::optional<Offer> Search::justified(std::size_t slot, const Victims& victims) const {
  std::optional<Offer> offer = allowed(slot, victims);
  if (!offer) return std::nullopt;
  offer->victims.clear();
  for (const Victim victim : victims) {
    const auto rule = rule_for(victim.slot, offer->victims, offer->holding.weight);
    if (!rule) return std::nullopt;
    offer->victims.push_back({victim.slot, *rule});
  }
  return offer;
}

std::optional<EvictionRule> Search::rule_for(std::size_t victim, const Victims& earlier,
                                             double cost) const {
  if (is_untouchable(victim)) return std::nullopt;
  const auto within_class = [&](std::optional<EvictionRule> rule) {
    return !rule || rule == EvictionRule::rank || !outclasses_job(victim) ? rule : std::nullopt;
  };
  if (earlier.empty()) return within_class(rule_given(shares_, job_, slots_[victim], cost));

  Shares shares = shares_;
  for (const Victim gone : earlier) shares.remove(slots_[gone.slot].holding);
  Ad job = job_;
  Slot slot = slots_[victim];
  show_standing(job, "Submitter", submitter_, shares, policy_);
  show_standing(slot.ad, "Remote", slot.holding.submitter, shares, policy_);
  return within_class(rule_given(shares, job, slot, cost));
}

std::optional<EvictionRule> Search::rule_given(const Shares& shares, const Ad& job,
                                               const Slot& victim, double cost) const {
  const double rank = read_.number("Rank", victim.ad, &job);
  const double current_rank = read_.number("CurrentRank", victim.ad);
  if (rank > current_rank) return EvictionRule::rank;
  if (rank < current_rank || pass_ != Pass::preemption) return std::nullopt;

  const bool permitted =
      read_.value(policy_.preemption_requirements.value, victim.ad, &job).is_true();
  if (!permitted && !policy_.group_reclaim.value) return std::nullopt;
  const Fairness move = shares.judge({submitter_, cost}, victim.holding);
  if (!move.fair || (move.spared && sparing_)) return std::nullopt;
  if (move.reclaims && policy_.group_reclaim.value) return EvictionRule::reclaim;
  return permitted ? std::optional(EvictionRule::priority) : std::nullopt;
}

bool Search::fits_somewhere() const {
  return std::any_of(slots_.begin(), slots_.end(), [&](const Slot& slot) {
    if (slot.parent) return false;
    const Ad& empty = slot.emptied();
    return read_.requirements_hold(job_, empty) &&
           (!slot.is_carvable() || read_.piece(job_, empty));
  });
}

}  // namespace parley::negotiator::oracle
