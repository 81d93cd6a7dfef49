#include "negotiator/pool/read_slots.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/parallel.h"
#include "classad/support/text.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/submitter_name.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

constexpr std::size_t kSlotsPerThread = 1024;

SlotKind kind_of(AdCursor& ad) {
  const classad::Value type = ad.value(attr().slot_type);
  const auto is = [&](classad::Name flag, std::string_view word) {
    return ad.find(flag) != nullptr ? ad.value(flag).is_true()
                                    : equal_ignoring_case(text_of(type), word);
  };
  if (is(attr().partitionable_slot, "Partitionable")) return SlotKind::partitionable;
  return is(attr().dynamic_slot, "Dynamic") ? SlotKind::dynamic : SlotKind::fixed;
}

bool may_evict(AdCursor& ad, const Reading& reading, SlotFacts& facts) {
  if (!reading.policy.consider_preemption.value) return false;
  if (reading.policy.consider_early_preemption.value) return true;
  if (const auto remaining = ad.number(attr().retirement_time_remaining)) return *remaining <= 0;
  const double retirement = ad.number(attr().max_job_retirement_time).value_or(0);
  if (retirement <= 0 || equal_ignoring_case(text_of(ad.value(attr().activity)), "Idle"))
    return true;
  facts.depends_on_time = true;
  return retirement <= run_seconds(ad.evaluator(), ad, reading.now);
}

// False only if no job's Rank can pass the CurrentRank.
bool may_be_outranked(const AdCursor& ad) {
  const auto fixed_figure = [&](classad::Name name) -> std::optional<double> {
    const classad::Expr* expr = ad.find(name);
    if (expr == nullptr) return 0;
    return expr->literal() != nullptr ? expr->literal()->number() : std::nullopt;
  };
  const std::optional<double> rank = fixed_figure(attr().rank);
  return !(rank && rank <= fixed_figure(attr().current_rank));
}

void read_claim(AdCursor& ad, const Reading& reading, SlotFacts& facts) {
  const Attributes& names = attr();
  facts.holder = submitter_of_claim(ad, names.preempting_accounting_group, names.preempting_user);
  if (!text_of(facts.holder).empty()) {
    facts.availability = Availability::unavailable;
    facts.vacating = true;
    facts.concurrency_limits = ad.value(names.preempting_concurrency_limits);
    return;
  }
  const classad::Value state = ad.value(names.state);
  const auto in_state = [&](std::string_view word) {
    return equal_ignoring_case(text_of(state), word);
  };
  const bool claimed = in_state("Claimed");
  if (!claimed && !in_state("Matched") && !in_state("Preempting")) {
    if (is_retiring(ad, reading.policy)) facts.availability = Availability::unavailable;
    return;
  }

  facts.holder = submitter_of_claim(ad, names.accounting_group, names.remote_user);
  facts.concurrency_limits = ad.value(names.concurrency_limits);
  facts.vacating = !claimed && in_state("Preempting");
  const bool evictable = claimed && facts.kind != SlotKind::partitionable &&
                         !text_of(facts.holder).empty() && may_evict(ad, reading, facts);
  facts.availability = evictable ? Availability::evictable : Availability::unavailable;
  facts.may_be_outranked = evictable && may_be_outranked(ad);
}

SlotFacts read_slot(const Machine& machine, AdCursor& ad, const Reading& reading) {
  ad.move_to(machine.ad);
  SlotFacts facts{&machine};
  facts.in_pool = ad.satisfies(reading.policy.slot_constraint.value);
  if (!facts.in_pool) return facts;
  facts.in_pool_size = ad.satisfies(reading.policy.pool_size_constraint.value);
  facts.has_requirements = ad.find(attr().requirements) != nullptr;
  facts.kind = kind_of(ad);
  if (facts.kind != SlotKind::fixed) {
    facts.host = ad.value(attr().machine);
    facts.slot_number = ad.number(attr().slot_id).value_or(0);
    std::ranges::transform(usual_resources(), facts.usual_amounts.begin(),
                           [&](classad::Name resource) { return amount_of(ad, resource); });
  }
  const std::optional<double> weight = weigh(reading.policy, ad.evaluator(), ad);
  facts.weight = weight.value_or(kOddWeight);
  facts.odd_weight = !weight;
  read_claim(ad, reading, facts);
  return facts;
}

void warn_if_odd(const SlotFacts& facts, Warnings& warnings) {
  const auto warn = [&](std::string_view fault) {
    warnings.push_back(
        {facts.machine->origin.location(), fmt::format("slot {}: {}", facts.machine->name, fault)});
  };
  if (facts.circular) {
    warn(fmt::format("{} is circular, so whatever reads it is an error", facts.circular->text()));
  }
  if (!facts.has_requirements) warn("it has no Requirements, so it matches nothing");
  if (facts.odd_weight) warn("its SlotWeight is out of range or no number, so it weighs 1");
}

}  // namespace

// Retirement time means that a job is still there. Like HTCondor, believe that over the State.
bool is_retiring(AdCursor& slot, const config::Policy& policy) {
  return policy.consider_preemption.value && !policy.consider_early_preemption.value &&
         slot.number(attr().retirement_time_remaining) > 0;
}

double run_seconds(classad::Evaluator& evaluator, const classad::Scope& slot, std::int64_t now) {
  const auto total = evaluator.attribute(attr().total_job_run_time, slot).number();
  if (total && std::isfinite(*total)) return std::max(0.0, *total);
  const auto start = evaluator.attribute(attr().job_start, slot).number();
  return start && std::isfinite(*start) ? std::max(0.0, static_cast<double>(now) - *start) : 0;
}

std::array<classad::Name, 4> usual_resources() {
  return {attr().cpus, attr().memory, attr().disk, attr().gpus};
}

double amount_of(AdCursor& slot, classad::Name resource) {
  return std::max(0.0, slot.number(resource).value_or(0));
}

void read_slots(std::span<SlotFacts* const> slots, const Reading& reading, NameSet& names) {
  std::vector<std::vector<classad::Name>> names_seen(reading.threads);
  for_each_range(slots.size(), reading.threads, kSlotsPerThread,
                 [&](unsigned worker, std::size_t begin, std::size_t end) {
                   AdCursor ad(reading.now);
                   for (std::size_t i = begin; i < end; ++i) {
                     if (i + kAdsAhead < end) prefetch(slots[i + kAdsAhead]->machine->ad.own());
                     SlotFacts* facts = slots[i];
                     *facts = read_slot(*facts->machine, ad, reading);
                     facts->depends_on_time |= ad.evaluator().take_clock_read();
                     if (facts->in_pool) facts->circular = ad.circular_attribute();
                     ad.evaluator().take_clock_read();  // That check only warns.
                   }
                   names_seen[worker] = ad.names_seen();
                 });
  for (const auto& seen : names_seen) names.add(seen);
  for (const SlotFacts* facts : slots) warn_if_odd(*facts, reading.warnings);
}

}  // namespace parley::negotiator
