#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accountant/usage_series.h"
#include "tools/cli/books.h"

// `parley usage` over a period.
namespace parley::cli {

enum class Breakdown { group, user, day };
enum class PeriodForm { table, json, csv };

struct PeriodRequest {
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  Breakdown by = Breakdown::group;
  std::string user;  // these two as for `parley history`
  std::string group;
};

struct PeriodRow {
  std::string name;    // a day's is its date
  std::string parent;  // a group's parent, or a submitter's group
  accountant::UsageStep step;
  accountant::UsageFigures seconds;
};

struct PeriodReport {
  Breakdown by = Breakdown::group;
  accountant::UsageSeries whole;  // the period as one step
  std::vector<PeriodRow> rows;
};

// Throws Error for a user or group with no record in the period, if others have one.
PeriodReport gather_period(Books& books, const PeriodRequest& request);

// What a reader should know of the figures goes to standard error.
void print_period(const PeriodReport& report, PeriodForm form);

}  // namespace parley::cli
