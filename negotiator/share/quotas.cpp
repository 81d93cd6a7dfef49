#include "negotiator/share/quotas.h"

#include <algorithm>

#include "negotiator/pool/ids.h"

namespace parley::negotiator {
namespace {

using config::QuotaKind;

double configured_sum(const config::Policy& policy, config::GroupId parent, QuotaKind kind) {
  double sum = 0;
  for (const config::GroupId child : policy.groups[parent].children) {
    if (policy.groups[child].quota_kind == kind) sum += policy.groups[child].quota.value;
  }
  return sum;
}

double left_of(double quota, double promised) {
  return quota - promised < kTolerance ? 0 : quota - promised;
}

// Static quotas come first, dynamic ones are fractions of what remains, and the rest is the group's
// own.
void divide_group(const config::Policy& policy, config::GroupId parent,
                  std::vector<Quota>& quotas) {
  const double whole = quotas[parent].whole;
  const double statics = configured_sum(policy, parent, QuotaKind::fixed);
  const bool must_shrink = statics > whole && !policy.allow_oversubscription.value;
  const double static_scale = must_shrink ? whole / statics : 1;

  const double remainder = left_of(whole, statics * static_scale);
  const double fractions = configured_sum(policy, parent, QuotaKind::fraction);
  const double fraction_scale = remainder / std::max(fractions, 1.0);

  for (const config::GroupId id : policy.groups[parent].children) {
    const config::Group& child = policy.groups[id];
    if (child.quota_kind == QuotaKind::fixed) quotas[id].whole = child.quota.value * static_scale;
    if (child.quota_kind == QuotaKind::fraction)
      quotas[id].whole = child.quota.value * fraction_scale;
  }
  quotas[parent].own = left_of(remainder, fractions * fraction_scale);
}

}  // namespace

std::vector<Quota> divide_pool(const config::Policy& policy, double pool_size) {
  std::vector<Quota> quotas(policy.groups.size());
  quotas[config::kRootGroup].whole = pool_size;
  // A group comes before its subgroups.
  for (config::GroupId id = 0; id < quotas.size(); ++id) divide_group(policy, id, quotas);
  return quotas;
}

}  // namespace parley::negotiator
