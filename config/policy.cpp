#include "config/policy.h"

#include <algorithm>

#include "classad/support/text.h"
#include "config/groups.h"

namespace parley::config {

GroupId Policy::group_of(std::string_view submitter) const {
  const std::string_view name = submitter.substr(0, submitter.rfind('@'));
  GroupId group = kRootGroup;
  // Every group has its parent, so the first prefix that is no group ends the search.
  for (auto dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    const std::optional<GroupId> deeper = find_group(groups, name.substr(0, dot));
    if (!deeper) break;
    group = *deeper;
  }
  return group;
}

double Policy::factor_for(std::string_view submitter) const {
  const std::size_t at = std::min(submitter.rfind('@'), submitter.size());
  if (starts_with_ignoring_case(submitter.substr(0, at), nice_user_group.value + ".")) {
    return nice_user_factor.value;
  }
  if (const auto& factor = groups[group_of(submitter)].priority_factor.value) return *factor;
  const std::string_view domain = submitter.substr(std::min(at + 1, submitter.size()));
  const bool is_local = local_domain.value.empty() || domain.empty() ||
                        equal_ignoring_case(domain, local_domain.value);
  return is_local ? default_factor.value : remote_factor.value;
}

double Policy::limit_size(std::string_view name) const {
  if (const auto own = limits.find(name); own != limits.end()) {
    if (const auto* fault = std::get_if<Diagnostic>(&own->second)) {
      throw Error(fault->where, fault->message);
    }
    return std::get<Setting<double>>(own->second).value;
  }
  if (const std::size_t dot = name.rfind('.'); dot != std::string_view::npos) {
    const auto shared = limit_defaults.find(name.substr(0, dot));
    if (shared != limit_defaults.end()) return shared->second.value;
  }
  return default_limit.value;
}

}  // namespace parley::config
