#pragma once

#include <cstdint>
#include <span>

#include "accountant/cycle.h"
#include "classad/support/json.h"
#include "tools/cli/table.h"

// What a cycle decided, shown alike whether it is fresh or from the ledger.
namespace parley::cli {

// The group tree, indented.
Table quota_table(std::span<const accountant::GroupShare> groups);
Table limit_table(std::span<const accountant::LimitUse> limits);
// With `times`, one for each match, these two begin with a column for them.
Table match_table(std::span<const accountant::Match> matches,
                  std::span<const std::int64_t> times = {});
Table eviction_table(std::span<const accountant::Match> matches,
                     std::span<const std::int64_t> times = {});

// These add the fields "groups", "limits", "matches" and "evictions" to an open object.
void write_groups(Json& json, std::span<const accountant::GroupShare> groups);
void write_limits(Json& json, std::span<const accountant::LimitUse> limits);
void write_matches(Json& json, std::span<const accountant::Match> matches);
void write_evictions(Json& json, std::span<const accountant::Match> matches);

// These add the fields of one record, for callers who have more to say about it.
void write_fields(Json& json, const accountant::GroupShare& group);
void write_fields(Json& json, const accountant::Match& match);
void write_fields(Json& json, const accountant::Eviction& eviction, const accountant::Match& by);

// Visits (name, value) for each plain field of a record. JSON and constraints share these names.
template <typename Visit>
void for_each_field(const accountant::Match& match, Visit visit) {
  visit("job", match.job);
  visit("schedd", match.schedd);
  visit("machine", match.machine);
  visit("submitter", match.submitter);
  visit("group", match.group);
  visit("weight", match.weight);
}

template <typename Visit>
void for_each_field(const accountant::Eviction& eviction, const accountant::Match& by,
                    Visit visit) {
  visit("slot", eviction.slot);
  visit("job", eviction.job);
  visit("schedd", eviction.schedd);
  visit("machine", by.machine);
  visit("submitter", eviction.submitter);
  visit("group", eviction.group);
  visit("weight", eviction.weight);
  visit("rule", to_string(eviction.rule));
  visit("run_seconds", eviction.run_seconds);
  visit("lost_seconds", eviction.run_seconds * eviction.weight);
  visit("by_job", by.job);
  visit("by_schedd", by.schedd);
  visit("by_submitter", by.submitter);
  visit("by_group", by.group);
}

}  // namespace parley::cli
