#include "tools/simulator/empty_machines.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "collector/live/slot_ads.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/pool/when_empty.h"

namespace parley::simulator {
namespace {

bool tells_of_a_claim(const classad::Attribute& attribute) {
  static const std::vector<std::string_view> whole_names = split_list(
      "AccountingGroup AcctGroup AcctGroupUser ClientMachine ConcurrencyLimits GlobalJobId JobId "
      "JobPid JobStart JobUniverse PublicClaimId RemoteAutoregroup RemoteGroup "
      "RemoteNegotiatingGroup RemoteOwner RemoteProject RemoteScheddName RemoteUser "
      "RetirementTimeRemaining TotalClaimRunTime TotalJobRunTime");
  static const std::vector<classad::Name> names(whole_names.begin(), whole_names.end());
  return std::ranges::find(names, attribute.name) != names.end() ||
         starts_with_ignoring_case(attribute.name.text(), "Preempting") ||
         starts_with_ignoring_case(attribute.name.text(), "Child");
}

classad::Ad without_claim(const classad::Ad& slot) {
  std::vector<classad::Attribute> attributes = slot.by_key();
  std::erase_if(attributes, tells_of_a_claim);
  classad::Ad ad(std::move(attributes));
  for (const classad::Name count : {live::names().current_rank, live::names().num_dynamic_slots}) {
    if (ad.find(count) != nullptr) ad.set(count, live::integer(0));
  }
  ad.set(live::names().activity, live::text("Idle"));
  return ad;
}

// AvailableGPUs, and its like, list the attributes that describe each free device.
void return_devices(classad::Ad& parent, const classad::Ad& child, classad::Name available) {
  const auto list_in = [&](const classad::Ad& ad) {
    const classad::Expr* expr = ad.find(available);
    return expr != nullptr ? expr->as<classad::List>() : nullptr;
  };
  if (list_in(parent) == nullptr || list_in(child) == nullptr) return;
  classad::List devices = *list_in(parent);
  for (const classad::Expr& device : list_in(child)->elements) {
    if (std::ranges::find(devices.elements, device) != devices.elements.end()) continue;
    devices.elements.push_back(device);
    for_each_reference(device, [&](classad::Name name) {
      if (const classad::Expr* properties = child.find(name)) parent.set(name, *properties);
    });
  }
  parent.set(available, classad::Expr(std::move(devices)));
}

classad::Ad whole_machine(const negotiator::Pool& pool, const negotiator::Family& family) {
  classad::Ad whole = pool.slots[family.parent].machine->ad;
  const negotiator::Amounts amounts = negotiator::amounts_when_empty(pool, family);
  if (family.children.empty() && amounts == family.whole) return whole;
  for (const negotiator::Carver::Rule& rule : pool.carvers[family.carver].rules) {
    const double amount = amounts[rule.resource];
    if (rule.advertised || amount > 0) whole.set(rule.name, negotiator::amount_literal(amount));
    const classad::Name available(fmt::format("Available{}", rule.name.text()));
    for (const negotiator::SlotId child : family.children) {
      return_devices(whole, pool.slots[child].machine->ad, available);
    }
  }
  return whole;
}

}  // namespace

std::vector<negotiator::Machine> empty_machines(std::span<const negotiator::Machine> slots) {
  // The negotiator finds the families. It counts a dynamic slot as a child only while that is
  // taken.
  classad::Evaluator evaluator(0);
  std::vector<negotiator::Machine> unclaimed;
  unclaimed.reserve(slots.size());
  for (const negotiator::Machine& slot : slots) {
    classad::Ad ad = without_claim(slot.ad);
    const bool parent = live::is_partitionable(ad, evaluator);
    ad.set(live::names().state, live::text(parent ? "Unclaimed" : "Matched"));
    unclaimed.push_back({slot.name, std::move(ad), slot.origin});
  }
  Warnings repeated_by_the_replay;
  const config::Policy policy = config::policy_from_text("", repeated_by_the_replay);
  const negotiator::Pool pool =
      negotiator::read_pool({unclaimed}, {policy, 0, 1, repeated_by_the_replay});

  std::vector<negotiator::Machine> machines;
  live::BaseSharer sharer;
  for (const negotiator::Slot& slot : pool.slots) {
    if (slot.returns_to_parent()) continue;
    classad::Ad ad =
        slot.carvable ? whole_machine(pool, pool.families[slot.family]) : slot.machine->ad;
    ad.set(live::names().state, live::text("Unclaimed"));
    live::SharedAd base;
    machines.push_back({slot.machine->name, sharer.share(ad, base), slot.machine->origin});
  }
  return machines;
}

}  // namespace parley::simulator
