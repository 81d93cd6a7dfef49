#include "tests/negotiator/oracle/reader.h"

#include <algorithm>
#include <cmath>

#include "classad/support/text.h"

namespace parley::negotiator::oracle {

using classad::Expr;
using classad::Name;
using classad::Value;

namespace {

double weight_in(const Value& value) { return value.number() >= 0.0 ? *value.number() : 1; }

double rounded_up(const std::string& resource, double amount) {
  if (resource == "cpus") return amount == 0 ? 1 : amount;
  if (resource == "memory") return std::ceil(amount / 128) * 128;
  if (resource == "disk") return std::ceil(amount / 1024) * 1024;
  return amount;
}

}  // namespace

Ad resized(Ad slot, const Amounts& amounts) {
  for (const auto& [name, amount] : amounts) {
    if (slot.find(Name(name))) set_number(slot, name, rounded(amount));
  }
  return slot;
}

Value Reader::value(std::string_view name, const Ad& my, const Ad* target) const {
  return evaluator_.attribute(Name(name), my, target);
}

Value Reader::value(const Expr& expr, const Ad& my, const Ad* target) const {
  return evaluator_.evaluate(expr, my, target);
}

std::string Reader::text(std::string_view name, const Ad& my, const Ad* target) const {
  const Value found = value(name, my, target);
  return std::string(found.is(classad::Type::string) ? found.as_string() : "");
}

bool Reader::passes(const std::optional<Expr>& constraint, const Ad& ad) const {
  return !constraint || value(*constraint, ad).is_true();
}

bool Reader::requirements_hold(const Ad& job, const Ad& slot) const {
  return value("Requirements", job, &slot).is_true() && value("Requirements", slot, &job).is_true();
}

std::string Reader::submitter(const Ad& job) const {
  const std::string group = text("AccountingGroup", job);
  const std::string user = text("User", job);
  const std::size_t at = user.find('@');
  return (group.empty() ? text("Owner", job) : group) + "@" +
         (at == std::string::npos ? policy_.uid_domain.value : user.substr(at + 1));
}

Amounts Reader::limits(std::string_view name, const Ad& my, const Ad* target) const {
  Amounts units;
  const std::string list = to_lower(text(name, my, target));
  for (const std::string_view entry : split_list(list)) {
    const auto parts = split_list(entry, ":");
    units[std::string(parts[0])] += parts.size() > 1 ? std::stod(std::string(parts[1])) : 1;
  }
  return units;
}

Amounts Reader::resources(const Ad& partitionable) const {
  const std::string listed = to_lower(text("MachineResources", partitionable));
  const std::string names = listed.empty() ? "cpus memory disk" : listed;
  Amounts amounts;
  for (const std::string_view name : split_list(names)) {
    if (name != "swap") amounts[std::string(name)] = number(name, partitionable);
  }
  return amounts;
}

std::optional<double> Reader::amount(const std::string& resource, double room, const Ad& job,
                                     const Ad& partitionable) const {
  const bool by_slot = partitionable.find(Name("Consumption" + resource)) != nullptr;
  const Value asked = by_slot ? value("Consumption" + resource, partitionable, &job)
                              : value("Request" + resource, job, &partitionable);
  const std::optional<double> plain = asked.is_undefined() ? 0 : asked.number();
  if (!(plain >= 0.0)) return std::nullopt;
  const double full = by_slot ? *plain : rounded_up(resource, *plain);
  if (full <= room + kSlack) return full;
  return resource != "cpus" && *plain <= room + kSlack ? plain : std::nullopt;
}

std::optional<Amounts> Reader::piece(const Ad& job, const Ad& partitionable) const {
  Amounts taken;
  for (const auto& [resource, room] : resources(partitionable)) {
    const std::optional<double> part = amount(resource, room, job, partitionable);
    if (!part) return std::nullopt;
    taken[resource] = *part;
  }
  return taken;
}

Ad Reader::plus(const Ad& partitionable, const Ad& dynamic) const {
  Amounts room = resources(partitionable);
  for (auto& [resource, left] : room) left += number(resource, dynamic);
  return resized(partitionable, room);
}

Ad Reader::minus(const Ad& partitionable, const Amounts& piece) const {
  Amounts room = resources(partitionable);
  for (auto& [resource, left] : room) left -= piece.at(resource);
  return resized(partitionable, room);
}

double Reader::weight(const Ad& slot, const Ad* whole) const {
  if (!policy_.use_slot_weights.value) return 1;
  double heaviest =
      weight_in(slot.find(Name("SlotWeight")) ? value("SlotWeight", slot)
                                              : value(policy_.slot_weight.value, slot));
  if (!policy_.charge_dominant_resource.value || !whole) return heaviest;
  for (const auto& [resource, all] : resources(*whole)) {
    if (all > 0) heaviest = std::max(heaviest, weight(*whole) * number(resource, slot) / all);
  }
  return heaviest;
}

double Reader::demand(const Ad& job) const {
  if (!policy_.use_slot_weights.value) return 1;
  Ad wanted;
  for (const std::string resource : {"Cpus", "Memory", "Disk", "GPUs"}) {
    const std::optional<double> asked = value("Request" + resource, job).number();
    if (asked && std::isfinite(*asked)) set_number(wanted, resource, *asked);
  }
  if (number("Cpus", wanted) == 0) set_number(wanted, "Cpus", 1);
  return weight_in(value(policy_.slot_weight.value, wanted));
}

}  // namespace parley::negotiator::oracle
