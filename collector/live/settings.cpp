#include "collector/live/settings.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/groups.h"
#include "config/knob_reader.h"

namespace parley::live {
namespace {

std::optional<std::int64_t> count_in(config::KnobReader& knobs, std::string_view knob,
                                     config::Range range) {
  constexpr double kLargest = 1e9;
  const std::optional<double> number = knobs.number(knob, range).value;
  if (!number) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(std::min(*number, kLargest)));
}

void read_count(config::KnobReader& knobs, std::string_view knob, std::int64_t& count) {
  count = count_in(knobs, knob, config::Range::positive).value_or(count);
}

void read_rebalancing(config::KnobReader& knobs, Settings& settings) {
  const auto count = [&](std::string_view knob) {
    return count_in(knobs, knob, config::Range::non_negative);
  };
  settings.rebalance_interval = count("REBALANCE_INTERVAL").value_or(0);
  settings.rebalance = {count("REBALANCE_MAX_EVICTIONS"), count("REBALANCE_MAX_PER_MACHINE"),
                        count("REBALANCE_MAX_PER_GROUP"),
                        knobs.boolean("REBALANCE_SOFT").value.value_or(false)};
}

void read_access(config::KnobReader& knobs, Settings& settings) {
  if (const auto users = knobs.text("POOL_USERS"); !users.value.empty()) {
    settings.users = listed_users(users);
  }
  settings.workers = listed_users(knobs.text("POOL_WORKERS"));
  settings.admins = listed_users(knobs.text("POOL_ADMINS"));
  for (config::GroupId group = 1; group < settings.policy.groups.size(); ++group) {
    const auto users = knobs.text("GROUP_USERS_" + settings.policy.groups[group].name);
    if (!users.value.empty()) settings.group_users[group] = listed_users(users);
  }
}

// A list for a misspelt group would leave the real one open to all.
void check_group_lists(const config::Configuration& configuration, config::KnobReader& knobs,
                       const config::Policy& policy) {
  constexpr std::string_view kPrefix = "GROUP_USERS_";
  for (const std::string& knob : configuration.names()) {
    if (!starts_with_ignoring_case(knob, kPrefix)) continue;
    const config::Setting<std::string> list = knobs.text(knob);
    const std::string group = knob.substr(kPrefix.size());
    if (list.value.empty() || config::find_group(policy.groups, group)) continue;
    throw Error(list.where,
                fmt::format("{}: {} is not in GROUP_NAMES; correct the name or remove the line",
                            knob, group));
  }
}

std::vector<classad::Attribute> slot_defaults(config::KnobReader& knobs) {
  using classad::Expr, classad::Name, classad::Value;
  return {{Name("Arch"), Expr(Value::string(knobs.text("ARCH").value))},
          {Name("OpSys"), Expr(Value::string(knobs.text("OPSYS").value))},
          {Name("HasFileTransfer"), Expr(Value::boolean(true))}};
}

// One job that names such a limit would otherwise make every cycle fail.
void close_faulty_limits(Settings& settings, Warnings& warnings) {
  for (auto& [name, size] : settings.policy.limits) {
    const auto* fault = std::get_if<Diagnostic>(&size);
    if (fault == nullptr) continue;
    warnings.push_back({fault->where, fault->message + "; jobs that name the concurrency limit " +
                                          name + " will wait"});
    settings.faulty_limits.emplace(name, *fault);
    size = config::Setting<double>{0};
  }
}

}  // namespace

bool Settings::may_use(config::GroupId group, std::string_view user) const {
  for (; group != config::kRootGroup; group = policy.groups[group].parent) {
    const auto list = group_users.find(group);
    if (list != group_users.end()) return list->second.includes(user);
  }
  return true;
}

Settings read_settings(const config::Configuration& configuration, Warnings& warnings) {
  Settings settings{config::make_policy(configuration, warnings)};
  close_faulty_limits(settings, warnings);

  config::KnobReader knobs(configuration.expander(), &warnings);
  settings.schedd = knobs.text("SCHEDD_NAME").value;
  if (settings.schedd.empty()) settings.schedd = knobs.text("FULL_HOSTNAME").value;
  std::string& domain = settings.policy.uid_domain.value;
  if (domain.empty()) domain = knobs.text("FULL_HOSTNAME").value;

  read_count(knobs, "NEGOTIATOR_INTERVAL", settings.negotiator_interval);
  read_count(knobs, "CLASSAD_LIFETIME", settings.ad_lifetime);
  read_count(knobs, "MATCH_TIMEOUT", settings.match_timeout);
  read_count(knobs, "JOB_DEFAULT_LEASE_DURATION", settings.lease);
  read_count(knobs, "MAX_JOBS_PER_SUBMISSION", settings.most_jobs_per_submission);
  read_count(knobs, "MAX_JOBS_SUBMITTED", settings.most_jobs);
  read_count(knobs, "MAX_SLOTS", settings.most_slots);
  read_count(knobs, "MAX_REQUEST_MEGABYTES", settings.most_request_megabytes);
  read_count(knobs, "MAX_REQUESTS_PER_SECOND", settings.most_requests_per_second);
  read_count(knobs, "MACHINE_EVICTION_INTERVAL", settings.machine_eviction_interval);
  read_rebalancing(knobs, settings);
  read_access(knobs, settings);
  check_group_lists(configuration, knobs, settings.policy);
  settings.slot_defaults = slot_defaults(knobs);
  return settings;
}

}  // namespace parley::live
