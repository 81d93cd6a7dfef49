#include "negotiator/share/quotas.h"

#include <algorithm>

#include "negotiator/pool/ids.h"

namespace parley::negotiator {

using config::QuotaKind;

std::vector<Quota> divide_pool(const config::Policy& policy, double pool_size) {
  std::vector<Quota> quotas(policy.groups.size());
  quotas[config::kRootGroup].whole = pool_size;

  for (config::GroupId parent = 0; parent < quotas.size(); ++parent) {
    double left = quotas[parent].whole;
    // Children of one kind get `unit` for each 1 of their configured quota.
    const auto promise = [&](QuotaKind kind, auto unit_for_sum) {
      double sum = 0;
      for (const config::GroupId child : policy.groups[parent].children) {
        if (policy.groups[child].quota_kind == kind) sum += policy.groups[child].quota.value;
      }
      const double unit = unit_for_sum(sum);
      for (const config::GroupId child : policy.groups[parent].children) {
        const config::Group& group = policy.groups[child];
        if (group.quota_kind == kind) quotas[child].whole = group.quota.value * unit;
      }
      left -= sum * unit;
      if (left < kTolerance) left = 0;
    };
    promise(QuotaKind::fixed, [&](double sum) {
      return sum > left && !policy.allow_oversubscription.value ? left / sum : 1;
    });
    promise(QuotaKind::fraction, [&](double sum) { return left / std::max(sum, 1.0); });
    quotas[parent].own = left;
  }
  return quotas;
}

}  // namespace parley::negotiator
