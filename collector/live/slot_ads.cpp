#include "collector/live/slot_ads.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/ads.h"

namespace parley::live {
namespace {

using classad::Ad;
using classad::Attribute;

bool says(const Ad& machine, classad::Name name, std::string_view word,
          classad::Evaluator& evaluator) {
  const classad::Value value = evaluator.attribute(name, machine);
  return value.is(classad::Type::string) && equal_ignoring_case(value.as_string(), word);
}

// What `whole` changes of `base`; nothing if it lacks one of its attributes or changes too many.
std::optional<std::vector<Attribute>> changes_from(const Ad& base, const Ad& whole) {
  std::vector<Attribute> changes;
  auto shared = base.own().begin();
  for (const Attribute& attribute : whole.own()) {
    const bool known = shared != base.own().end() && shared->name == attribute.name;
    if (!known || shared->expr != attribute.expr) changes.push_back(attribute);
    if (known) ++shared;
    if (2 * changes.size() > whole.own().size()) return std::nullopt;
  }
  return shared == base.own().end() ? std::optional(std::move(changes)) : std::nullopt;
}

}  // namespace

std::vector<Ad> slot_ads(const SlotView& slot, Audience audience, classad::Evaluator& evaluator) {
  Ad machine = *slot.ad;
  if (!slot.on_offer) {
    machine.set(names().requirements, truth(false));
    machine.set(names().state, text("Owner"));
  }
  if (says_taken(*slot.ad, evaluator)) {
    // The server cannot end a job that it did not start.
    machine.set(names().state,
                audience == Audience::negotiator ? text("Matched") : *slot.ad->find(names().state));
  }

  std::vector<Ad> ads(1);
  Room room(*slot.ad, evaluator);
  for (const SharedClaim& claim : slot.claims) {
    if (claim->evicted()) continue;
    if (claim->slot == claim->machine) {
      machine = claimed_slot(std::move(machine), *claim);
    } else {
      room.take(claim->piece);
      ads.push_back(claimed_slot(machine, *claim));
    }
  }
  ads.front() = carved_slot(std::move(machine), room, std::ssize(ads) - 1);
  return ads;
}

Ad carved_slot(Ad machine, const Room& room, std::int64_t dynamic_slots) {
  room.write_to(machine);
  if (dynamic_slots > 0) machine.set(names().num_dynamic_slots, integer(dynamic_slots));
  return machine;
}

Ad claimed_slot(Ad machine, const Claim& claim) {
  Ad slot = std::move(machine);
  if (claim.slot != claim.machine) {
    for (const auto& [name, amount] : claim.piece.own()) slot.set(name, amount);
    slot.set(names().name, text(claim.slot));
    slot.set(names().partitionable_slot, truth(false));
    slot.set(names().dynamic_slot, truth(true));
    slot.set(names().slot_type, text("Dynamic"));
  }
  for (const auto& [name, value] : claim.marks.own()) slot.set(name, value);
  // The negotiator preempts only what is Claimed.
  const bool busy = claim.started && !claim.stopping();
  slot.set(names().state, text(busy ? "Claimed" : claim.stopping() ? "Preempting" : "Matched"));
  slot.set(names().activity, text(busy ? "Busy" : claim.stopping() ? "Vacating" : "Idle"));
  if (claim.started) slot.set(names().job_start, integer(*claim.started));
  return slot;
}

Ad claim_marks(const Ad& machine, const Ad& job, const accountant::Match& match,
               const negotiator::Grant& grant, classad::Evaluator& evaluator) {
  const Names& n = names();
  const auto number = [&](classad::Name name, const Ad& my, const Ad& target) {
    return evaluator.attribute(name, my, &target).number();
  };
  const auto of_job = [&](classad::Name name) {
    return classad::Expr(evaluator.attribute(name, job));
  };
  const classad::Expr user = defines(job, n.user) ? of_job(n.user) : of_job(n.owner);
  Ad marks({{n.remote_user, user},
            {n.remote_owner, user == classad::Expr() ? text(match.submitter) : user},
            {n.accounting_group, text(match.submitter)},
            {n.job_id, text(match.job)},
            {n.global_job_id, of_job(n.global_job_id)},
            {n.current_rank, real(number(n.rank, machine, job).value_or(0))},
            {n.concurrency_limits, text(grant.concurrency_limits)},
            {n.remote_autoregroup, truth(grant.autoregroup)},
            {n.remote_negotiating_group, text(grant.autoregroup ? "<none>" : match.group)}});
  // A job may ask for less retirement time than its machine gives, but not for more.
  if (const auto given = number(n.max_job_retirement_time, machine, job)) {
    const double asked = number(n.max_job_retirement_time, job, machine).value_or(*given);
    marks.set(n.max_job_retirement_time, real(std::min(*given, asked)));
  }
  return marks;
}

std::string dynamic_slot_name(std::string_view machine, int number) {
  const std::size_t at = std::min(machine.find('@'), machine.size());
  return fmt::format("{}_{}{}", machine.substr(0, at), number, machine.substr(at));
}

Ad vacating_slot(const Ad& machine, const Claim& victim) {
  Ad slot = claimed_slot(machine, victim);
  for (const Attribute& resource : victim.piece.own()) slot.set(resource.name, integer(0));
  slot.set(names().slot_weight, integer(0));
  slot.set(names().concurrency_limits, text(""));
  return slot;
}

bool is_partitionable(const Ad& machine, classad::Evaluator& evaluator) {
  if (machine.find(names().partitionable_slot) == nullptr) {
    return says(machine, names().slot_type, "Partitionable", evaluator);
  }
  return evaluator.attribute(names().partitionable_slot, machine).is_true();
}

bool says_taken(const Ad& machine, classad::Evaluator& evaluator) {
  const auto is_in = [&](auto state) { return says(machine, names().state, state, evaluator); };
  return !is_in("Unclaimed") && (is_in("Claimed") || is_in("Matched") || is_in("Preempting"));
}

double& Room::left(classad::Name resource) {
  for (auto& [name, amount] : left_) {
    if (name == resource) return amount;
  }
  const double whole = evaluator_->attribute(resource, *machine_).number().value_or(0);
  return left_.emplace_back(resource, whole).second;
}

bool Room::fits(const Ad& piece) {
  return std::ranges::all_of(piece.own(), [&](const Attribute& resource) {
    return number_in(piece, resource.name) <= std::max(0.0, left(resource.name)) + 1e-9;
  });
}

void Room::take(const Ad& piece, double times) {
  for (const Attribute& one : piece.own()) left(one.name) -= times * number_in(piece, one.name);
}

void Room::write_to(Ad& ad) const {
  for (const auto& [name, figure] : left_) {
    if (machine_->find(name) != nullptr) ad.set(name, quantity(std::max(0.0, figure)));
  }
}

Ad BaseSharer::share(const Ad& whole, SharedAd& base) {
  constexpr std::size_t kRemembered = 8;
  if (base) {
    if (auto changes = changes_from(*base, whole)) return {base, std::move(*changes)};
  }
  for (const SharedAd& recent : recent_) {
    if (auto changes = changes_from(*recent, whole)) return {base = recent, std::move(*changes)};
  }
  base = recent_.emplace_front(std::make_shared<Ad>(whole));
  if (recent_.size() > kRemembered) recent_.pop_back();
  return {base, {}};
}

}  // namespace parley::live
