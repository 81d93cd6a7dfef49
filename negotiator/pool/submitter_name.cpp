#include "negotiator/pool/submitter_name.h"

#include <fmt/core.h>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

std::string submitter_of_job(AdCursor& job, const config::Policy& policy) {
  const classad::Value group = job.value(attr().accounting_group);
  const classad::Value owner = job.value(attr().owner);
  const classad::Value user = job.value(attr().user);
  const std::size_t at = text_of(user).rfind('@');

  std::string name(text_of(group));
  if (name.empty()) name = text_of(owner);
  if (name.empty()) name = text_of(user).substr(0, at);
  if (name.empty()) return name;
  if (text_of(group).empty() && job.value(attr().nice_user).is_true()) {
    name = fmt::format("{}.{}", policy.nice_user_group.value, name);
  }
  const bool has_domain = at != std::string_view::npos;
  return with_domain(name, has_domain ? text_of(user).substr(at + 1) : policy.uid_domain.value);
}

classad::Value submitter_of_claim(AdCursor& slot, classad::Name group_name,
                                  classad::Name user_name) {
  classad::Value group = slot.value(group_name);
  if (text_of(group).find('@') != std::string_view::npos) return group;
  classad::Value user = slot.value(user_name);
  if (text_of(group).empty()) return user;
  const std::size_t at = text_of(user).rfind('@');
  if (at == std::string_view::npos) return group;
  return classad::Value::string(fmt::format("{}{}", text_of(group), text_of(user).substr(at)));
}

std::string with_domain(std::string_view name, std::string_view domain) {
  if (domain.empty() || name.find('@') != std::string_view::npos) return std::string(name);
  return fmt::format("{}@{}", name, domain);
}

}  // namespace parley::negotiator
