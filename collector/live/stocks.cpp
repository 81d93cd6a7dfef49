#include "collector/live/stocks.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "negotiator/pool/resources.h"

namespace parley::live {

const std::vector<StockWriter::Resource>& StockWriter::resources_of(const classad::Ad& machine) {
  std::string_view listed = text_in(machine, names().machine_resources);
  if (listed.empty()) listed = "Cpus Memory Disk GPUs";
  if (const auto known = lists_.find(listed); known != lists_.end()) return known->second;

  std::vector<Resource>& list = lists_[std::string(listed)];
  for (const std::string_view word : split_list(listed)) {
    const std::optional<classad::Name> name = classad::Name::find(word);
    if (!name || list.size() == negotiator::kMostResources) continue;
    const auto with = [&](std::string_view prefix) {
      return classad::Name(fmt::format("{}{}", prefix, word));
    };
    list.push_back({*name, with("Allocatable"), with("Used"), with("Free")});
  }
  return list;
}

void StockWriter::write(const SlotView& slot, classad::Ad& ad) {
  const auto takes_all = [](const SharedClaim& claim) { return claim->slot == claim->machine; };
  const bool all_used =
      says_taken(*slot.ad, evaluator_) || std::ranges::any_of(slot.claims, takes_all);
  for (const Resource& resource : resources_of(*slot.ad)) {
    const double whole = evaluator_.attribute(resource.name, *slot.ad).number().value_or(0);
    if (!std::isfinite(whole) || whole <= 0) continue;
    // The slot's own figure is what its claims leave.
    const double left = evaluator_.attribute(resource.name, ad).number().value_or(0);
    const double free = all_used ? 0 : left;
    ad.set(resource.allocatable, quantity(whole));
    ad.set(resource.used, quantity(whole - free));
    ad.set(resource.free, quantity(free));
  }
}

}  // namespace parley::live
