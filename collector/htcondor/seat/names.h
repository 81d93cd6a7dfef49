#pragma once

#include "collector/live/ads.h"

// The attributes of negotiators' and accounting ads that a seat both writes and reads.
namespace parley::seat {

struct Names {
  using Name = classad::Name;

  Name name{"Name"};
  Name my_address{"MyAddress"};
  Name parley_ledger{"ParleyLedger"};
  Name parley_version{"ParleyVersion"};

  Name begin_usage_time{"BeginUsageTime"};
  Name ceiling{"Ceiling"};
  Name floor{"Floor"};
  Name is_accounting_group{"IsAccountingGroup"};
  Name last_update{"LastUpdate"};
  Name last_usage_time{"LastUsageTime"};
  Name priority{"Priority"};
  Name priority_factor{"PriorityFactor"};
  Name subtree_quota{"SubtreeQuota"};
  Name weighted_accumulated_usage{"WeightedAccumulatedUsage"};
};

inline const Names& names() {
  static const Names all;
  return all;
}

// 0 for a figure that can be no Unix time.
inline std::int64_t as_time(double figure) {
  return figure > 0 && figure < 1e11 ? static_cast<std::int64_t>(figure) : 0;
}
inline std::int64_t time_in(const classad::Ad& ad, classad::Name name) {
  return as_time(live::number_in(ad, name));
}

}  // namespace parley::seat
