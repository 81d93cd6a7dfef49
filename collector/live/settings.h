#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"
#include "config/configuration.h"
#include "config/policy.h"
#include "config/user_list.h"
#include "negotiator/rebalance.h"

namespace parley::live {

using config::UserList;

// All that the configuration says to a server. docs/server.md lists the knobs. Times are seconds.
struct Settings {
  config::Policy policy;
  std::string schedd;
  // What submitted jobs ask of every machine, for advertised slots that do not say.
  std::vector<classad::Attribute> slot_defaults;
  std::map<std::string, Diagnostic> faulty_limits;  // whose knobs are no number

  std::int64_t negotiator_interval = 60;
  std::int64_t ad_lifetime = 900;
  std::int64_t match_timeout = 120;
  std::int64_t lease = 120;
  std::int64_t machine_eviction_interval = 10;

  std::int64_t rebalance_interval = 0;  // never
  negotiator::RebalanceOptions rebalance;

  UserList users{{"*"}};
  UserList workers;
  UserList admins;
  std::map<config::GroupId, UserList> group_users;

  std::int64_t most_jobs_per_submission = 1'000'000;
  std::int64_t most_jobs = 5'000'000;
  std::int64_t most_slots = 1'000'000;
  std::int64_t most_request_megabytes = 256;
  std::int64_t most_requests_per_second = 1000;

  // The nearest list at or above the group decides. With none, anyone may.
  bool may_use(config::GroupId group, std::string_view user) const;
};

// Throws Error for the first invalid knob.
Settings read_settings(const config::Configuration& configuration, Warnings& warnings);

}  // namespace parley::live
