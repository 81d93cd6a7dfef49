#include "tools/cli/reports.h"

#include <algorithm>
#include <map>

#include "tools/cli/output.h"

namespace parley::cli {
namespace {

using accountant::Eviction;
using accountant::GroupShare;
using accountant::LimitUse;
using accountant::Match;

using GroupsByParent = std::map<std::string_view, std::vector<const GroupShare*>>;

// What a group uses beyond its quota.
double surplus_of(const GroupShare& group) {
  const double beyond = group.usage - group.quota;
  return beyond > 1e-9 ? beyond : 0;
}

std::string configured_quota_text(const GroupShare& group) {
  if (group.quota_kind == config::QuotaKind::none) return "-";
  if (group.quota_kind == config::QuotaKind::fixed) return format_weight(group.configured_quota);
  return format_weight(group.configured_quota * 100) + "%";
}

// Takes the groups it adds out of `waiting`.
void add_subtree(Table& table, GroupsByParent& waiting, std::string_view parent,
                 std::size_t depth) {
  const auto children = waiting.extract(parent);
  if (children.empty()) return;
  for (const GroupShare* group : children.mapped()) {
    table.add_row(
        {std::string(2 * depth, ' ') + group->name, configured_quota_text(*group),
         format_weight(group->quota), format_weight(group->demand), format_weight(group->usage),
         group->accept_surplus || surplus_of(*group) > 0 ? format_weight(surplus_of(*group))
                                                         : "capped"});
    add_subtree(table, waiting, group->name, depth + 1);
  }
}

// A table whose rows are about matches, with their times if there are any.
class TimedRows {
 public:
  TimedRows(std::span<const std::int64_t> times, std::vector<Column> columns)
      : times_(times), table_(with_time(std::move(columns))) {}

  void add(std::size_t match, std::vector<std::string> cells) {
    if (!times_.empty()) cells.insert(cells.begin(), format_minute(times_[match]));
    table_.add_row(std::move(cells));
  }

  Table finish() { return std::move(table_); }

 private:
  std::vector<Column> with_time(std::vector<Column> columns) const {
    if (!times_.empty()) columns.insert(columns.begin(), {"TIME", Cells::whole_text});
    return columns;
  }

  std::span<const std::int64_t> times_;
  Table table_;
};

// Job ids repeat across schedds, so only then do they need the schedd's name.
bool has_several_schedds(std::span<const Match> matches) {
  std::string_view first;
  const auto differs = [&first](const auto& record) {
    if (first.empty()) first = record.schedd;
    return !record.schedd.empty() && record.schedd != first;
  };
  return std::any_of(matches.begin(), matches.end(), [&](const Match& match) {
    return differs(match) || std::any_of(match.evictions.begin(), match.evictions.end(), differs);
  });
}

template <typename Record>
std::string job_label(const Record& record, bool with_schedd) {
  if (record.job.empty()) return "-";
  return with_schedd && !record.schedd.empty() ? record.schedd + "#" + record.job : record.job;
}

auto field_writer(Json& json) {
  return [&json](std::string_view name, const auto& value) { json.field(name, value); };
}

}  // namespace

Table quota_table(std::span<const GroupShare> groups) {
  Table table({{"GROUP"},
               {"CONFIGURED", Cells::numbers},
               {"QUOTA", Cells::numbers},
               {"DEMAND", Cells::numbers},
               {"USAGE", Cells::numbers},
               {"SURPLUS", Cells::numbers}});
  GroupsByParent waiting;
  for (const GroupShare& group : groups) waiting[group.parent].push_back(&group);
  add_subtree(table, waiting, "", 0);
  return table;
}

Table limit_table(std::span<const LimitUse> limits) {
  Table table({{"LIMIT"}, {"USED", Cells::numbers}, {"SIZE", Cells::numbers}});
  for (const LimitUse& limit : limits) {
    table.add_row({limit.name, format_weight(limit.used), format_weight(limit.size)});
  }
  return table;
}

Table match_table(std::span<const Match> matches, std::span<const std::int64_t> times) {
  TimedRows rows(times, {{"JOB", Cells::jobs},
                         {"SUBMITTER", Cells::submitters},
                         {"MACHINE"},
                         {"WEIGHT", Cells::numbers}});
  const bool with_schedd = has_several_schedds(matches);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Match& match = matches[i];
    rows.add(i, {job_label(match, with_schedd), match.submitter, match.machine,
                 format_weight(match.weight)});
  }
  return rows.finish();
}

Table eviction_table(std::span<const Match> matches, std::span<const std::int64_t> times) {
  TimedRows rows(times, {{"EVICTED", Cells::jobs},
                         {"OF", Cells::submitters},
                         {"FOR", Cells::submitters},
                         {"SLOT"},
                         {"RULE", Cells::whole_text},
                         {"LOST", Cells::numbers}});
  const bool with_schedd = has_several_schedds(matches);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    for (const Eviction& eviction : matches[i].evictions) {
      rows.add(i, {job_label(eviction, with_schedd), eviction.submitter, matches[i].submitter,
                   eviction.slot, std::string(to_string(eviction.rule)),
                   format_duration(eviction.run_seconds * eviction.weight)});
    }
  }
  return rows.finish();
}

void write_groups(Json& json, std::span<const GroupShare> groups) {
  json.key("groups").begin_array();
  for (const GroupShare& group : groups) {
    write_fields(json.begin_object(), group);
    json.end_object();
  }
  json.end_array();
}

void write_limits(Json& json, std::span<const LimitUse> limits) {
  json.key("limits").begin_array();
  for (const LimitUse& limit : limits) {
    json.begin_object().field("name", limit.name).field("size", limit.size);
    json.field("used", limit.used).end_object();
  }
  json.end_array();
}

void write_matches(Json& json, std::span<const Match> matches) {
  json.key("matches").begin_array();
  for (const Match& match : matches) {
    write_fields(json.begin_object(), match);
    json.end_object();
  }
  json.end_array();
}

void write_evictions(Json& json, std::span<const Match> matches) {
  json.key("evictions").begin_array();
  for (const Match& match : matches) {
    for (const Eviction& eviction : match.evictions) {
      write_fields(json.begin_object(), eviction, match);
      json.end_object();
    }
  }
  json.end_array();
}

void write_fields(Json& json, const GroupShare& group) {
  const bool configured = group.quota_kind != config::QuotaKind::none;
  json.field("name", group.name)
      .field("parent", or_null(group.parent))
      .field("quota", group.quota)
      .field("demand", group.demand)
      .field("usage", group.usage)
      .field("surplus", surplus_of(group))
      .field("accept_surplus", group.accept_surplus)
      .field("quota_kind", accountant::quota_kind_name(group.quota_kind))
      .field("configured_quota", configured ? std::optional(group.configured_quota) : std::nullopt)
      .field("own_quota", group.own_quota)
      .field("own_usage", group.own_usage);
}

void write_fields(Json& json, const Match& match) {
  for_each_field(match, field_writer(json));
  json.key("preempts").begin_array();
  for (const Eviction& eviction : match.evictions) json.value(eviction.slot);
  json.end_array();
}

void write_fields(Json& json, const Eviction& eviction, const Match& by) {
  for_each_field(eviction, by, field_writer(json));
}

}  // namespace parley::cli
