#include "tools/cli/usage_report.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using accountant::Accounts;
using accountant::SubmitterAccount;
using accountant::SubmitterStanding;

std::optional<double> priority_of(const SubmitterAccount& submitter) {
  if (!submitter.factor) return std::nullopt;
  return submitter.standing.real_priority * *submitter.factor;
}

std::string weight_or_dash(std::optional<double> weight) {
  return weight ? format_weight(*weight) : "-";
}

// Best priority first.
Table submitter_table(std::vector<SubmitterAccount> submitters) {
  std::stable_sort(submitters.begin(), submitters.end(),
                   [](const auto& a, const auto& b) { return priority_of(a) < priority_of(b); });
  std::vector<Column> columns{{"SUBMITTER", Cells::submitters}, {"PRIORITY", Cells::numbers},
                              {"REAL", Cells::numbers},         {"FACTOR", Cells::numbers},
                              {"USAGE", Cells::numbers},        {"HOURS", Cells::numbers}};
  if (std::any_of(submitters.begin(), submitters.end(),
                  [](const auto& one) { return one.standing.floor > 0 || one.standing.ceiling; })) {
    columns.insert(columns.end(), {{"FLOOR", Cells::numbers}, {"CEILING", Cells::numbers}});
  }
  Table table(std::move(columns));
  for (const SubmitterAccount& submitter : submitters) {
    const SubmitterStanding& standing = submitter.standing;
    table.add_row({submitter.name, weight_or_dash(priority_of(submitter)),
                   format_weight(standing.real_priority), weight_or_dash(submitter.factor),
                   format_weight(standing.usage), format_hours(standing.accumulated_seconds),
                   standing.floor > 0 ? format_weight(standing.floor) : "-",
                   weight_or_dash(standing.ceiling)});
  }
  return table;
}

Table group_usage_table(const Accounts& accounts) {
  Table table({{"GROUP"},
               {"QUOTA", Cells::numbers},
               {"USAGE", Cells::numbers},
               {"PAST USAGE", Cells::numbers},
               {"HOURS", Cells::numbers}});
  for (std::size_t i = 0; i < accounts.groups.size(); ++i) {
    const accountant::GroupShare& group = accounts.groups[i];
    const accountant::GroupStanding& standing = accounts.group_standings[i];
    table.add_row({group.name, format_weight(group.quota), format_weight(group.usage),
                   format_weight(standing.past_usage), format_hours(standing.accumulated_seconds)});
  }
  return table;
}

void write_submitter(Json& json, const SubmitterAccount& submitter) {
  json.begin_object()
      .field("name", submitter.name)
      .field("group", or_null(submitter.group))
      .field("priority", priority_of(submitter))
      .field("real_priority", submitter.standing.real_priority)
      .field("factor", submitter.factor)
      .field("usage", submitter.standing.usage)
      .field("demand", submitter.demand)
      .field("accumulated_seconds", submitter.standing.accumulated_seconds)
      .field("floor", submitter.standing.floor)
      .field("ceiling", submitter.standing.ceiling)
      .end_object();
}

}  // namespace

void print_usage_tables(const Accounts& accounts) {
  print_cycle(accounts.cycle);
  print_tables({submitter_table(accounts.submitters), group_usage_table(accounts),
                limit_table(accounts.limits)});
}

void print_usage_json(const Accounts& accounts) {
  Json json;
  write_cycle(json.begin_object(), accounts.cycle);
  json.key("submitters").begin_array();
  for (const SubmitterAccount& submitter : accounts.submitters) write_submitter(json, submitter);
  json.end_array().key("groups").begin_array();
  for (std::size_t i = 0; i < accounts.groups.size(); ++i) {
    write_fields(json.begin_object(), accounts.groups[i]);
    json.field("past_usage", accounts.group_standings[i].past_usage)
        .field("accumulated_seconds", accounts.group_standings[i].accumulated_seconds)
        .end_object();
  }
  write_limits(json.end_array(), accounts.limits);
  print_json(json.end_object());
}

}  // namespace parley::cli
