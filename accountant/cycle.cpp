#include "accountant/cycle.h"

#include "classad/support/text.h"

namespace parley::accountant {

std::string_view to_string(EvictionRule rule) {
  switch (rule) {
    case EvictionRule::rank:
      return "rank";
    case EvictionRule::priority:
      return "priority";
    case EvictionRule::reclaim:
      return "reclaim";
    case EvictionRule::taint:
      return "taint";
    case EvictionRule::drain:
      return "drain";
    case EvictionRule::rebalance:
      return "rebalance";
    case EvictionRule::priority_class:
      return "class";
  }
  return {};
}

std::string_view quota_kind_name(config::QuotaKind kind) {
  switch (kind) {
    case config::QuotaKind::none:
      return "none";
    case config::QuotaKind::fixed:
      return "static";
    case config::QuotaKind::fraction:
      return "dynamic";
  }
  return {};
}

void settle(Standings& standings, const Cycle& cycle) {
  for (auto& [name, submitter] : standings.submitters) submitter.usage = 0;
  for (const SubmitterShare& share : cycle.submitters) {
    standings.submitters[share.name].usage = share.usage;
  }

  for (auto& [name, group] : standings.groups) group.usage = group.own_usage = 0;
  for (const GroupShare& share : cycle.groups) {
    GroupStanding& group = standings.groups[to_lower(share.name)];
    group.usage = share.usage;
    group.own_usage = share.own_usage;
  }

  if (!standings.time) standings.time = cycle.time;
}

}  // namespace parley::accountant
