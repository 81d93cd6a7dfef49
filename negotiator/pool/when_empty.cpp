#include "negotiator/pool/when_empty.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "negotiator/pool/read_slots.h"

namespace parley::negotiator {
namespace {

classad::Name slot_total_of(classad::Name resource) {
  const auto spell = [](classad::Name name) {
    return classad::Name(fmt::format("TotalSlot{}", name.text()));
  };
  static const std::array usual = usual_resources();
  static const std::array totals{spell(usual[0]), spell(usual[1]), spell(usual[2]),
                                 spell(usual[3])};
  const std::size_t index = std::ranges::find(usual, resource) - usual.begin();
  return index < totals.size() ? totals[index] : spell(resource);
}

}  // namespace

Amounts amounts_when_empty(const Pool& pool, const Family& family) {
  const classad::Ad& ad = pool.slots[family.parent].machine->ad;
  Amounts amounts = family.whole;
  for (const Carver::Rule& rule : pool.carvers[family.carver].rules) {
    const classad::Expr* stated = ad.find(slot_total_of(rule.name));
    if (stated == nullptr || stated->literal() == nullptr) continue;
    const double total = stated->literal()->number().value_or(0);
    if (std::isfinite(total)) amounts[rule.resource] = std::max(amounts[rule.resource], total);
  }
  return amounts;
}

}  // namespace parley::negotiator
