#include "tests/negotiator/oracle/filters.h"

#include <algorithm>

#include "classad/support/text.h"

namespace parley::negotiator::oracle {

using config::RuleKind;

namespace {

bool is_blocked_by_taint(const Outlook& outlook, std::size_t host) {
  return std::ranges::any_of(outlook.untolerated_taints(host), [](const Taint& taint) {
    return taint.effect != Effect::prefer_no_schedule;
  });
}

bool is_eligible(const Outlook& outlook, const config::Spread& spread, std::size_t host) {
  for (const config::Spread& other : outlook.job.wishes.spread) {
    const bool needs_key = other.hard == spread.hard && !other.skips_missing_key;
    if (needs_key && outlook.domain(host, other.key).empty()) return false;
  }
  if (spread.honors_taints && is_blocked_by_taint(outlook, host)) return false;
  return !spread.honors_requirements || outlook.would_take_empty(host);
}

bool breaks_spread(const Outlook& outlook, const config::Spread& spread, std::size_t host) {
  const std::string here = outlook.domain(host, spread.key);
  if (here.empty()) return true;
  std::map<std::string, int> counts = outlook.spread_counts(spread);
  int least = 0;
  if (std::ssize(counts) >= spread.min_domains) {
    least = counts.begin()->second;
    for (const auto& [domain, count] : counts) least = std::min(least, count);
  }
  const bool self = outlook.picks(outlook.job, {spread.key, spread.selector}, outlook.job);
  return counts[here] + (self ? 1 : 0) - least > spread.max_skew;
}

bool lacks_companion(const Outlook& outlook, std::size_t host) {
  std::vector<AffinityTerm> terms = outlook.job.wishes.affinity;
  std::erase_if(terms, [](const AffinityTerm& term) { return term.repels || term.weight != 0; });
  const auto matches_all = [&](const Asker& other) {
    return std::ranges::all_of(
        terms, [&](const AffinityTerm& term) { return outlook.picks(outlook.job, term, other); });
  };
  bool any_anywhere = false;
  bool all_here = true;
  for (const AffinityTerm& term : terms) {
    if (outlook.domain(host, term.key).empty()) return true;
    bool here = false;
    for (const Guest* guest : outlook.neighbours()) {
      if (!matches_all(*guest) || outlook.domain(*guest->host, term.key).empty()) continue;
      any_anywhere = true;
      here = here || outlook.share_domain(host, *guest->host, term.key);
    }
    all_here = all_here && here;
  }
  return !all_here && (any_anywhere || !matches_all(outlook.job));
}

bool meets_enemy(const Outlook& outlook, std::size_t host) {
  const auto shuns = [&](const Asker& owner, const Asker& other, std::size_t there) {
    if (!outlook.weight(RuleKind::affinity, owner)) return false;
    return std::ranges::any_of(owner.wishes.affinity, [&](const AffinityTerm& term) {
      return term.repels && term.weight == 0 && outlook.picks(owner, term, other) &&
             outlook.share_domain(host, there, term.key);
    });
  };
  return std::ranges::any_of(outlook.neighbours(), [&](const Guest* guest) {
    return shuns(outlook.job, *guest, *guest->host) || shuns(*guest, outlook.job, *guest->host);
  });
}

bool is_too_far(const Outlook& outlook, std::size_t host) {
  const config::Placement& knobs = *outlook.pool.policy.placement;
  const std::size_t level = outlook.locality_level(host);
  if (level == 0) return false;
  if (level > outlook.job.wishes.locality_limit.value_or(level)) return true;
  const std::int64_t delay =
      level < knobs.levels.size() ? knobs.levels[level].delay : knobs.anywhere_delay;
  const double waited =
      static_cast<double>(outlook.pool.now) - outlook.read.number("QDate", outlook.job.job->ad);
  return delay > 0 && waited < static_cast<double>(delay);
}

bool passes_class_cap(const Outlook& outlook, const config::ClassQuota& quota,
                      const config::ClassQuota::Cap& cap) {
  const auto takes = [&](const Asker& job) -> double {
    config::GroupId group = job.group;
    while (group != quota.group && group != config::kRootGroup) {
      group = outlook.pool.policy.groups[group].parent;
    }
    const auto id = job.wishes.priority_class;
    if (group != quota.group || !(id ? quota.covers[*id] : quota.covers_classless)) return 0;
    return cap.resource ? requested(outlook.read, job.job->ad, cap.resource->text()) : 1;
  };
  double before = 0;
  for (const Guest& guest : outlook.guests)
    before += guest.host && !guest.leaving ? takes(guest) : 0;
  double after = takes(outlook.job);
  for (const Guest* guest : outlook.neighbours()) after += takes(*guest);
  return after > before + kSlack && after > cap.most + kSlack;
}

}  // namespace

std::optional<std::int32_t> Outlook::weight(RuleKind rule, const Asker& of) const {
  return pool.policy.placement->profiles[of.wishes.profile].weight(rule);
}

std::string Outlook::domain(std::size_t host, classad::Name key) const {
  const classad::Value value = read.value(key.text(), slots[host].ad);
  if (value.is(classad::Type::string)) return "text " + to_lower(value.as_string());
  return value.number() ? std::to_string(*value.number()) : "";
}

bool Outlook::share_domain(std::size_t host, std::size_t other, classad::Name key) const {
  const std::string here = domain(host, key);
  return !here.empty() && here == domain(other, key);
}

std::vector<const Guest*> Outlook::neighbours() const {
  std::vector<const Guest*> staying;
  for (const Guest& guest : guests) {
    const bool evicted = guest.claim && std::ranges::count(victims, *guest.claim) > 0;
    if (guest.host && !guest.leaving && !evicted) staying.push_back(&guest);
  }
  return staying;
}

bool Outlook::picks(const Asker& owner, const AffinityTerm& term, const Asker& other) const {
  if (!term.any_group && owner.group != other.group) return false;
  if (!term.selector) return owner.shares_cluster_with(other);
  return read.value(*term.selector, owner.job->ad, &other.job->ad).is_true();
}

std::vector<Taint> Outlook::untolerated_taints(std::size_t host) const {
  std::vector<Taint> taints = slots[host].taints;
  std::erase_if(taints, [&](const Taint& one) { return tolerates(job.wishes.tolerations, one); });
  return taints;
}

bool Outlook::would_take_empty(std::size_t host) const {
  return read.value("Requirements", job.job->ad, &slots[host].emptied()).is_true();
}

std::map<std::string, int> Outlook::spread_counts(const config::Spread& spread) const {
  std::map<std::string, int> counts;
  const std::vector<const Guest*> others = neighbours();
  for (const std::size_t host : hosts_among(slots)) {
    if (domain(host, spread.key).empty() || !is_eligible(*this, spread, host)) continue;
    int& count = counts[domain(host, spread.key)];
    for (const Guest* guest : others) {
      if (guest->host == host && picks(job, {spread.key, spread.selector}, *guest)) ++count;
    }
  }
  return counts;
}

std::size_t Outlook::locality_level(std::size_t host) const {
  const std::vector<std::string>& names = job.wishes.preferred_machines;
  if (names.empty()) return 0;
  const std::vector<config::LocalityLevel>& levels = pool.policy.placement->levels;
  std::size_t nearest = levels.size();
  for (const std::size_t other : hosts_among(slots)) {
    const std::string machine = to_lower(read.text("Machine", slots[other].ad));
    if (std::ranges::none_of(names, [&](const std::string& name) {
          return name == to_lower(slots[other].name) || name == machine ||
                 name == machine.substr(0, machine.find('.'));
        })) {
      continue;
    }
    for (std::size_t level = 0; level < nearest; ++level) {
      if (share_domain(host, other, levels[level].key)) nearest = level;
    }
  }
  return nearest;
}

std::string_view refusing_rule(const Outlook& outlook, std::size_t host) {
  const auto is_on = [&](RuleKind rule) { return outlook.weight(rule, outlook.job).has_value(); };
  if (outlook.job.malformed) return "input";
  if (is_on(RuleKind::taints) && is_blocked_by_taint(outlook, host)) return "taints";
  if (is_too_far(outlook, host)) return "locality";
  for (const config::ClassQuota& quota : outlook.pool.policy.placement->class_quotas) {
    for (const config::ClassQuota::Cap& cap : quota.caps) {
      if (passes_class_cap(outlook, quota, cap)) return "class-quota";
    }
  }
  for (const config::Spread& spread : outlook.job.wishes.spread) {
    if (is_on(RuleKind::spread) && spread.hard && breaks_spread(outlook, spread, host))
      return "spread";
  }
  if (is_on(RuleKind::affinity) && lacks_companion(outlook, host)) return "affinity";
  return meets_enemy(outlook, host) ? "anti-affinity" : "";
}

}  // namespace parley::negotiator::oracle
