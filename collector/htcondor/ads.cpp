#include "collector/htcondor/ads.h"

namespace parley::htcondor {

std::optional<std::int64_t> integer_in(const classad::Ad& ad, classad::Name name) {
  const classad::Value& value = literal_in(ad, name);
  return value.is(classad::Type::integer) ? std::optional(value.as_integer()) : std::nullopt;
}

double number_in(const classad::Ad& ad, classad::Name name) {
  return literal_in(ad, name).number().value_or(0);
}

bool is_partitionable(const classad::Ad& slot) {
  return literal_in(slot, names().partitionable_slot).is_true() ||
         text_in(slot, names().slot_type) == "Partitionable";
}

bool is_dynamic(const classad::Ad& slot) {
  return literal_in(slot, names().dynamic_slot).is_true() ||
         text_in(slot, names().slot_type) == "Dynamic";
}

bool has_consumption_policy(const classad::Ad& slot) {
  return slot.find(names().consumption_cpus) != nullptr;
}

std::string parent_name(std::string_view dynamic_slot) {
  std::string name(dynamic_slot);
  const std::size_t at = std::min(name.find('@'), name.size());
  const std::size_t suffix = name.rfind('_', at);
  return suffix == std::string::npos ? name : name.erase(suffix, at - suffix);
}

std::string_view holder_of(const classad::Ad& slot) {
  for (const classad::Name name : {names().preempting_accounting_group, names().preempting_user,
                                   names().accounting_group, names().remote_user}) {
    if (const std::string_view holder = text_in(slot, name); !holder.empty()) return holder;
  }
  return {};
}

void withhold(classad::Ad& slot) {
  if (text_in(slot, names().state) != "Preempting")
    slot.set(names().state, text_literal("Matched"));
}

}  // namespace parley::htcondor
