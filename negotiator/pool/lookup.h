#pragma once

#include <string_view>

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// The stable order of slots. Those of one host stand together, as they share most of their ads.
struct SlotKey {
  explicit SlotKey(std::string_view slot_name)
      : startd(slot_name.substr(slot_name.find('@') + 1)), name(slot_name) {}

  bool operator<(const SlotKey& other) const {
    const int order = startd.compare(other.startd);
    return order != 0 ? order < 0 : name < other.name;
  }

  std::string_view startd;
  std::string_view name;
};

// Both give kNone for a name that the pool lacks.
SlotId slot_named(const Pool& pool, std::string_view name);
SubmitterId submitter_named(const Pool& pool, std::string_view name);

}  // namespace parley::negotiator
