#include "negotiator/pool/families.h"

#include <algorithm>
#include <map>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/lookup.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

using classad::Name;

// Gives each partitionable slot its Carver, and the pool its list of resources.
class CarverTable {
 public:
  CarverTable(Pool& pool, const Reading& reading)
      : pool_(pool), warnings_(reading.warnings), evaluator_(reading.now) {}

  std::uint32_t carver_for(const Machine& machine) {
    Carver carver;
    for (const Resource& resource : resources_of(machine)) {
      Carver::Rule rule = resource.by_request;
      if (const classad::Expr* consumption = machine.ad.find(resource.consumption)) {
        rule = {rule.resource, rule.name, *consumption};
      }
      rule.advertised = machine.ad.find(rule.name) != nullptr;
      carver.rules.push_back(std::move(rule));
    }
    if (const classad::Expr* weight = machine.ad.find(attr().slot_weight)) {
      carver.slot_weight = *weight;
    }
    const auto [known, added] = ids_.try_emplace(carver, static_cast<std::uint32_t>(ids_.size()));
    if (added) pool_.carvers.push_back(std::move(carver));
    return known->second;
  }

 private:
  struct Resource {
    Carver::Rule by_request;
    Name consumption;
  };

  static Resource describe(std::size_t index, Name name) {
    const classad::Expr target(classad::Reference{Name("TARGET")});
    const Name request(fmt::format("Request{}", name.text()));
    Carver::Rule rule{index, name, classad::Expr(classad::Select{target, request})};
    if (name == attr().memory) rule.quantum = 128;
    if (name == attr().disk) rule.quantum = 1024;
    if (name == attr().cpus) rule.if_zero = 1;
    return {rule, Name(fmt::format("Consumption{}", name.text()))};
  }

  const std::vector<Resource>& resources_of(const Machine& machine) {
    const classad::Value listed = evaluator_.attribute(attr().machine_resources, machine.ad);
    const std::string_view usual =
        machine.ad.find(attr().gpus) != nullptr ? "Cpus Memory Disk GPUs" : "Cpus Memory Disk";
    const auto [list, added] =
        lists_.try_emplace(std::string(text_of(listed).empty() ? usual : text_of(listed)));
    if (!added) return list->second;

    std::vector<Name>& known = pool_.resources;

    for (const std::string_view word : split_list(list->first)) {
      if (equal_ignoring_case(word, "Swap")) continue;
      const Name name(word);
      const std::size_t index = std::ranges::find(known, name) - known.begin();
      if (index == kMostResources) {
        warnings_.push_back({machine.origin.location(),
                             fmt::format("slot {}: {} is not counted, as a pool may have only {} "
                                         "kinds of resource",
                                         machine.name, word, kMostResources)});
        continue;
      }
      if (index == known.size()) known.push_back(name);
      const auto repeats = [&](const Resource& other) { return other.by_request.name == name; };
      if (std::ranges::none_of(list->second, repeats))
        list->second.push_back(describe(index, name));
    }
    return list->second;
  }

  Pool& pool_;
  Warnings& warnings_;
  classad::Evaluator evaluator_;
  std::map<std::string, std::vector<Resource>> lists_;
  boost::unordered_flat_map<Carver, std::uint32_t> ids_;
};

// Every family has all its dynamic slots at this point, whatever their state.
void find_children(Pool& pool, std::span<const SlotFacts* const> facts) {
  // Several startds, such as glideins, may share a Machine and a SlotID. Each then has its own name
  // in front of the host's: slot1@glidein_7@host.
  const auto key_of = [&](SlotId slot) {
    const std::string_view startd = SlotKey(facts[slot]->machine->name).startd;
    const std::size_t at = startd.rfind('@');
    return std::tuple(text_of(facts[slot]->host), facts[slot]->slot_number,
                      startd.substr(0, at == std::string_view::npos ? 0 : at));
  };
  boost::unordered_flat_map<std::tuple<std::string_view, double, std::string_view>, Family*>
      parents;
  for (Family& family : pool.families) parents.emplace(key_of(family.parent), &family);

  auto parent = parents.end();
  for (SlotId slot = 0; slot < facts.size(); ++slot) {
    // First the machine, and once it has arrived, the name that it points to.
    if (slot + 2 * kAdsAhead < facts.size()) {
      __builtin_prefetch(facts[slot + 2 * kAdsAhead]->machine);
      __builtin_prefetch(facts[slot + kAdsAhead]->machine->name.data());
    }
    if (facts[slot]->kind != SlotKind::dynamic || text_of(facts[slot]->host).empty()) continue;
    const auto key = key_of(slot);
    if (parent == parents.end() || parent->first != key) parent = parents.find(key);
    if (parent != parents.end()) parent->second->children.push_back(slot);
  }
}

class FamilyWeigher {
 public:
  FamilyWeigher(Pool& pool, std::span<const SlotFacts* const> facts, const Reading& reading)
      : pool_(pool), facts_(facts), policy_(reading.policy), ad_(reading.now) {}

  // Returns what the family adds to the pool's size.
  double weigh_family(Family& family) {
    family.whole.assign(pool_.resources.size(), 0);
    Amounts counted = family.whole;
    bool any_counted = false;
    const auto add_member = [&](SlotId slot) {
      const Amounts& amounts = read_amounts(slot, family);
      add_to(family.whole, amounts);
      if (facts_[slot]->in_pool_size) add_to(counted, amounts);
      any_counted = any_counted || facts_[slot]->in_pool_size;
    };
    add_member(family.parent);
    std::ranges::for_each(family.children, add_member);

    family.whole_weight = machine_weight(family, family.whole);
    if (policy_.charge_dominant_resource.value) charge_children(family);
    return any_counted ? machine_weight(family, counted) : 0;
  }

 private:
  const Amounts& read_amounts(SlotId id, const Family& family) {
    const Slot& slot = pool_.slots[id];
    Amounts& amounts = pool_.amounts[id];

    amounts.assign(pool_.resources.size(), 0);
    for (const Carver::Rule& rule : pool_.carvers[family.carver].rules) {
      const std::size_t usual = std::ranges::find(usual_, rule.name) - usual_.begin();
      if (usual == usual_.size()) ad_.move_to(slot.machine->ad);
      amounts[rule.resource] =
          usual < usual_.size() ? facts_[id]->usual_amounts[usual] : amount_of(ad_, rule.name);
    }
    return amounts;
  }

  double machine_weight(const Family& family, const Amounts& amounts) {
    const ResizedAd machine(pool_.slots[family.parent].machine->ad, pool_.carvers[family.carver],
                            amounts);
    if (!policy_.use_slot_weights.value) {
      return ad_.evaluator().attribute(attr().cpus, machine).number().value_or(1);
    }
    return weigh(policy_, ad_.evaluator(), machine).value_or(kOddWeight);
  }

  void charge_children(const Family& family) {
    for (const SlotId child : family.children) {
      Slot& slot = pool_.slots[child];
      const Portion portion{pool_.amounts[child], family.whole, family.whole_weight};
      slot.weight =
          weigh(policy_, ad_.evaluator(), slot.machine->ad, &portion).value_or(kOddWeight);
    }
  }

  Pool& pool_;
  std::span<const SlotFacts* const> facts_;
  const config::Policy& policy_;
  AdCursor ad_;
  std::array<Name, 4> usual_ = usual_resources();
};

// Only a free parent is carved, and only slots in use return to it. The others count as static.
void link_members(Pool& pool, std::uint32_t id) {
  Family& family = pool.families[id];
  Slot& parent = pool.slots[family.parent];
  if (parent.availability != Availability::free) return;
  parent.family = id;
  parent.carvable = true;
  parent.weight = 0;
  std::erase_if(family.children,
                [&](SlotId child) { return pool.slots[child].availability == Availability::free; });
  for (const SlotId child : family.children) pool.slots[child].family = id;
}

}  // namespace

void join_families(Pool& pool, std::span<const SlotFacts* const> facts, const Reading& reading) {
  CarverTable carvers(pool, reading);
  for (SlotId slot = 0; slot < facts.size(); ++slot) {
    if (facts[slot]->kind != SlotKind::partitionable) continue;
    pool.families.push_back({slot, carvers.carver_for(*facts[slot]->machine)});
  }
  if (!pool.families.empty()) {
    pool.amounts.resize(facts.size());
    find_children(pool, facts);
  }

  FamilyWeigher weigher(pool, facts, reading);
  std::vector<bool> weighed(facts.size());
  for (std::uint32_t id = 0; id < pool.families.size(); ++id) {
    Family& family = pool.families[id];
    pool.size += weigher.weigh_family(family);
    weighed[family.parent] = true;
    for (const SlotId child : family.children) weighed[child] = true;
    link_members(pool, id);
  }
  for (SlotId slot = 0; slot < facts.size(); ++slot) {
    if (!weighed[slot] && facts[slot]->in_pool_size) pool.size += facts[slot]->weight;
  }
}

}  // namespace parley::negotiator
