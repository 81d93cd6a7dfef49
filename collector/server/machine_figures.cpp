#include "collector/server/machine_figures.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/unordered/unordered_flat_map.hpp>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "negotiator/pool/resources.h"

namespace parley::server {
namespace {

class MachineCounter {
 public:
  explicit MachineCounter(std::int64_t now) : evaluator_(now) {
    add_resource("Cpus", 1);
    add_resource("Memory", 1 << 20);
    add_resource("Disk", 1 << 10);
    add_resource("GPUs", 1);
  }

  // A partitionable slot's own ad has what is left after the dynamic slots that others advertise,
  // but before this server's claims.
  void add(const live::SlotView& slot) {
    Host& host = host_of(*slot.ad);
    bool all_used = live::says_taken(*slot.ad, evaluator_);
    std::int64_t pieces = 0;
    for (const live::SharedClaim& claim : slot.claims) {
      if (claim->evicted()) continue;
      all_used = all_used || claim->slot == claim->machine;
      pieces += claim->slot == claim->machine ? 0 : 1;
    }
    figures_.slots += 1 + pieces;
    host.jobs += pieces + (all_used ? 1 : 0);
    if (slot.on_offer) host.state = MachineState::idle;
    for (const std::size_t resource : resources_of(*slot.ad)) {
      const Stock stock = stock_of(slot, kinds_[resource], all_used);
      if (stock.allocatable == 0) continue;
      if (host.stocks.size() <= resource) host.stocks.resize(resource + 1);
      host.stocks[resource].add(stock);
      figures_.resources[resource].stock.add(stock);
    }
  }

  MachineFigures finish() {
    for (Host& host : figures_.hosts) {
      if (host.state != MachineState::offline && host.jobs > 0) {
        const bool has_room = !host.stocks.empty() && host.stocks.front().free > 0;
        host.state = has_room ? MachineState::busy : MachineState::full;
      }
      ++figures_.hosts_by_state[static_cast<int>(host.state)];
    }
    std::ranges::sort(figures_.hosts, {}, &Host::name);
    return std::move(figures_);
  }

 private:
  struct Kind {
    classad::Name name;
    double unit = 1;  // of its figures in ads
  };

  void add_resource(std::string_view name, double unit) {
    kinds_.push_back({classad::Name(name), unit});
    figures_.resources.push_back({std::string(name), unit > 1});
  }

  Host& host_of(const classad::Ad& slot) {
    const std::string_view name = live::host_name_of(slot);
    const auto [known, added] = hosts_.try_emplace(name, figures_.hosts.size());
    if (added) figures_.hosts.push_back({std::string(name)});
    return figures_.hosts[known->second];
  }

  const std::vector<std::size_t>& resources_of(const classad::Ad& slot) {
    const classad::Value value = evaluator_.attribute(live::names().machine_resources, slot);
    std::string_view listed = value.is(classad::Type::string) ? value.as_string() : "";
    if (listed.empty()) listed = "Cpus Memory Disk GPUs";
    if (const auto known = lists_.find(listed); known != lists_.end()) return known->second;

    std::vector<std::size_t>& list = lists_[std::string(listed)];
    for (const std::string_view word : split_list(listed)) {
      const std::optional<classad::Name> name = classad::Name::find(word);
      if (!name || equal_ignoring_case(word, "Swap")) continue;
      const std::size_t place = std::ranges::find(kinds_, *name, &Kind::name) - kinds_.begin();
      if (place == negotiator::kMostResources || std::ranges::count(list, place) > 0) continue;
      if (place == kinds_.size()) add_resource(word, 1);
      list.push_back(place);
    }
    return list;
  }

  Stock stock_of(const live::SlotView& slot, const Kind& kind, bool all_used) {
    const double whole = evaluator_.attribute(kind.name, *slot.ad).number().value_or(0);
    if (!std::isfinite(whole) || whole <= 0) return {};
    double used = all_used ? whole : 0;
    for (const live::SharedClaim& claim : slot.claims) {
      if (!claim->evicted()) used += live::number_in(claim->piece, kind.name);
    }
    // Ten pieces of 0.1 fill a core.
    if (used > whole - 1e-9) used = whole;
    return {whole * kind.unit, used * kind.unit, slot.on_offer ? (whole - used) * kind.unit : 0};
  }

  classad::Evaluator evaluator_;
  MachineFigures figures_;
  std::vector<Kind> kinds_;  // one for each of the figures' resources
  boost::unordered_flat_map<std::string_view, std::size_t> hosts_;
  std::map<std::string, std::vector<std::size_t>, std::less<>> lists_;
};

}  // namespace

void Stock::add(const Stock& more) {
  allocatable += more.allocatable;
  used += more.used;
  free += more.free;
}

MachineFigures count_machines(std::span<const live::SlotView> slots, std::int64_t now) {
  MachineCounter counter(now);
  for (const live::SlotView& slot : slots) counter.add(slot);
  return counter.finish();
}

}  // namespace parley::server
