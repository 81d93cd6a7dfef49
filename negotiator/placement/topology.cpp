#include "negotiator/placement/topology.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "classad/support/text.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

using classad::Name;
using classad::Value;

namespace {

std::string_view machine_part(std::string_view slot_name) {
  return slot_name.substr(slot_name.rfind('@') + 1);
}

}  // namespace

const Taint* blocking_taint(std::span<const Taint> taints,
                            std::span<const Toleration> tolerations) {
  const auto taint = std::ranges::find_if(taints, [&](const Taint& each) {
    return each.effect != Effect::prefer_no_schedule && !tolerates(tolerations, each);
  });
  return taint != taints.end() ? &*taint : nullptr;
}

Value comparable(const Value& value) {
  if (value.is(classad::Type::string)) return Value::string(to_lower(value.as_string()));
  const std::optional<double> number = value.number();
  return number ? Value::real(*number + 0.0) : Value();  // The sum turns -0 into 0.
}

Topology::Topology(const Pool& pool, const Reading& reading)
    : pool_(pool), warnings_(reading.warnings), evaluator_(reading.now) {
  if (some_machine_has(taint_attributes())) read_all_taints();
}

bool Topology::some_machine_has(std::span<const Name> names) const {
  return std::ranges::find_first_of(pool_.machine_names, names) != pool_.machine_names.end();
}

std::span<const SlotId> Topology::hosts() {
  if (hosts_.empty()) {
    for (SlotId slot = 0; slot < pool_.slots.size(); ++slot) {
      if (!pool_.slots[slot].returns_to_parent()) hosts_.push_back(slot);
    }
  }
  return hosts_;
}

SlotId Topology::find(std::string_view name) {
  if (by_name_.empty()) {
    by_name_.reserve(pool_.slots.size());
    for (SlotId slot = 0; slot < pool_.slots.size(); ++slot) {
      by_name_.emplace(pool_.slots[slot].machine->name, slot);
    }
  }
  if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
  const std::span<const SlotId> on_machine = hosts_called(to_lower(machine_part(name)));
  return on_machine.empty() ? kNone : on_machine.front();
}

std::span<const SlotId> Topology::hosts_called(const std::string& name) {
  if (by_alias_.empty()) {
    for (const SlotId host : hosts()) {
      const std::string machine = to_lower(text_of(value_at(host, attr().machine)));
      for (const std::string& alias : {to_lower(pool_.slots[host].machine->name), machine,
                                       machine.substr(0, machine.find('.'))}) {
        std::vector<SlotId>& called = by_alias_[alias];
        if (called.empty() || called.back() != host) called.push_back(host);
      }
    }
  }
  const auto known = by_alias_.find(name);
  return known != by_alias_.end() ? known->second : std::span<const SlotId>();
}

Value Topology::value_at(SlotId host, Name key) {
  const Machine& machine = *pool_.slots[host].machine;
  Value value = evaluator_.attribute(key, machine.ad);
  if (value.is_undefined() && key == attr().machine)
    value = Value::string(machine_part(machine.name));
  return value;
}

const Domains& Topology::domains(Name key) {
  const auto [entry, added] = domains_.try_emplace(key.key(), Domains{key});
  Domains& domains = entry->second;
  if (!added) return domains;

  domains.of.assign(pool_.slots.size(), kNone);
  boost::unordered_flat_map<Value, DomainId> ids;
  for (const SlotId host : hosts()) {
    const Value value = value_at(host, key);
    const Value plain = comparable(value);
    if (plain.is_undefined()) {
      domains.covers_all_hosts = false;
      continue;
    }
    const auto [id, is_new] = ids.try_emplace(plain, static_cast<DomainId>(ids.size()));
    if (is_new) domains.values.push_back(value);
    domains.of[host] = id->second;
  }
  return domains;
}

void Topology::read_all_taints() {
  taint_set_of_.resize(pool_.slots.size());
  std::map<std::string, std::uint32_t> ids{{"", 0}};
  for (const SlotId host : hosts()) {
    std::vector<Taint> taints;
    try {
      taints = read_taints(pool_.slots[host].machine->ad, evaluator_);
    } catch (const Error& error) {
      warn(host, error, "it takes no job until that is mended");
      taints = {{"malformed-taints"}};
    }
    std::string text;
    for (const Taint& taint : taints)
      text += fmt::format("{} {}\n", to_string(taint), taint.since.value_or(-1));
    const auto [id, added] = ids.try_emplace(text, static_cast<std::uint32_t>(ids.size()));
    if (added) taint_sets_.push_back(std::move(taints));
    taint_set_of_[host] = id->second;
  }
}

const ImageCopies* Topology::copies_of(const std::string& image) {
  if (!images_) read_all_images();
  const auto known = images_->find(image);
  return known != images_->end() ? &known->second : nullptr;
}

void Topology::read_all_images() {
  images_.emplace();
  if (!some_machine_has({&attr().cached_images, 1})) return;
  for (const SlotId host : hosts()) {
    try {
      for (const CachedImage& image :
           read_cached_images(pool_.slots[host].machine->ad, evaluator_)) {
        (*images_)[image.name].megabytes[host] = image.megabytes;
      }
    } catch (const Error& error) {
      warn(host, error, "it counts as having no image");
    }
  }
  const Domains& machines = domains(attr().machine);
  for (auto& [name, copies] : *images_) {
    boost::unordered_flat_set<DomainId> holders;
    for (const auto& [host, size] : copies.megabytes) {
      holders.insert(machines.of[host]);
      copies.largest = std::max(copies.largest, size);
    }
    copies.share = static_cast<double>(holders.size()) /
                   static_cast<double>(std::max(holders.size(), machines.values.size()));
  }
}

void Topology::warn(SlotId host, const Error& error, std::string_view outcome) {
  const Machine& machine = *pool_.slots[host].machine;
  warnings_.push_back(
      {machine.origin.location(),
       fmt::format("slot {}: {}; {}", machine.name, error.diagnostic().message, outcome)});
}

}  // namespace parley::negotiator
