#include "negotiator/share/group_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "classad/evaluate.h"
#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

std::vector<config::GroupId> sort_groups(const config::Policy& policy, const Shares& shares,
                                         std::int64_t now) {
  using classad::Expr, classad::Name, classad::Value;
  classad::Evaluator evaluator(now);
  std::vector<double> keys;
  for (config::GroupId id = 0; id < policy.groups.size(); ++id) {
    const Branch& own = shares.branch(own_of(id));
    const double allocated = std::min(own.quota, own.usage + own.demand);
    const classad::Ad ad({{attr().accounting_group, Expr(Value::string(policy.groups[id].name))},
                          {Name("GroupQuota"), Expr(Value::real(own.quota))},
                          {Name("GroupResourcesInUse"), Expr(Value::real(own.usage))},
                          {Name("GroupResourcesAllocated"), Expr(Value::real(allocated))}});
    const auto key = evaluator.evaluate(*policy.group_sort.value, ad, nullptr, now + id).number();
    keys.push_back(key && !std::isnan(*key) ? *key : kInfinity);
  }
  std::vector<config::GroupId> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](config::GroupId id) { return keys[id]; });
  return order;
}

}  // namespace parley::negotiator
