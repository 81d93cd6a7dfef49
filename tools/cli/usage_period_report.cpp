#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "tools/cli/csv.h"
#include "tools/cli/output.h"
#include "tools/cli/table.h"
#include "tools/cli/usage_period.h"

namespace parley::cli {
namespace {

using accountant::UsageFigures;

constexpr double kSecondsInHour = 3600;

struct PeriodFigure {
  std::string_view name;
  double UsageFigures::*seconds;
};

constexpr std::array kPeriodFigures{PeriodFigure{"promised", &UsageFigures::promised},
                                    PeriodFigure{"due", &UsageFigures::due},
                                    PeriodFigure{"delivered", &UsageFigures::delivered},
                                    PeriodFigure{"waiting", &UsageFigures::waiting}};

// What a breakdown calls its rows, and their `name` and `parent`.
struct RowWords {
  std::string_view rows;
  std::string_view name;
  std::string_view parent;
};

RowWords row_words(Breakdown by) {
  if (by == Breakdown::group) return {"groups", "group", "parent"};
  if (by == Breakdown::user) return {"submitters", "submitter", "group"};
  return {"days", "day", ""};
}

bool is_estimate(const PeriodRow& row) { return row.step.estimated_seconds > 0; }

std::vector<std::string> period_notes(const PeriodReport& report) {
  const accountant::UsageSeries& whole = report.whole;
  std::vector<std::string> notes;
  if (whole.recorded_since == whole.recorded_until) {
    notes.emplace_back("no usage is dated yet; that takes two cycles at different times");
  } else if (whole.since < whole.recorded_since || whole.until > whole.recorded_until ||
             whole.since == whole.until) {
    notes.push_back(fmt::format("the record runs only from {} to {}",
                                format_time(whole.recorded_since),
                                format_time(whole.recorded_until)));
  }
  const auto estimates = std::ranges::count_if(report.rows, is_estimate);
  if (estimates > 0 && report.by == Breakdown::day) {
    notes.push_back(fmt::format(
        "{} of the days are estimates, as they cut spans that are kept only as totals", estimates));
  } else if (estimates > 0) {
    notes.push_back(fmt::format(
        "{} of the period is an estimate, as it cuts spans that are kept only as totals; for "
        "exact figures give --since '{}' --until '{}'",
        format_duration(static_cast<double>(report.rows[0].step.estimated_seconds)),
        format_time(whole.exact_since), format_time(whole.exact_until)));
  }
  if (whole.undated_seconds > 0 && whole.since <= whole.recorded_since) {
    notes.push_back(
        fmt::format("the pool has {} more hours with no date, imported or from an "
                    "older ledger; plain 'parley usage' includes them",
                    format_hours(whole.undated_seconds)));
  }
  return notes;
}

std::vector<Column> period_columns(Breakdown by) {
  std::vector<Column> columns{{"GROUP"}};
  if (by == Breakdown::day) columns = {{"DAY", Cells::whole_text}};
  if (by == Breakdown::user) columns = {{"SUBMITTER", Cells::submitters}, {"GROUP"}};
  for (const char* heading : {"PROMISED", "DUE", "DELIVERED", "OF DUE", "WAITING"}) {
    columns.push_back({heading, Cells::numbers});
  }
  return columns;
}

std::vector<std::string> period_cells(const PeriodRow& row, Breakdown by) {
  std::vector<std::string> cells{row.name};
  if (by == Breakdown::user) cells.push_back(row.parent);
  if (by == Breakdown::group && !row.parent.empty()) {
    cells[0].insert(0, 2 * (1 + std::ranges::count(row.name, '.')), ' ');
  }
  const auto hours = [&row](double seconds) {
    return (is_estimate(row) ? "~" : "") + format_hours(seconds);
  };
  const auto& [delivered, promised, due, waiting] = row.seconds;
  cells.insert(cells.end(),
               {hours(promised), hours(due), hours(delivered),
                due > 0 ? fmt::format("{:.0f}%", 100 * delivered / due) : "-", hours(waiting)});
  return cells;
}

void print_period_table(const PeriodReport& report) {
  if (report.rows.empty()) return print("No usage is recorded in this period.\n");
  print(fmt::format("Weighted hours from {} to {}\n", format_time(report.whole.since),
                    format_time(report.whole.until)));
  Table table(period_columns(report.by));
  PeriodRow total{.name = "total", .step = report.whole.steps.at(0)};
  for (const PeriodRow& row : report.rows) {
    table.add_row(period_cells(row, report.by));
    total.seconds.add(row.seconds);
  }
  if (report.by != Breakdown::group && report.rows.size() > 1) {
    table.add_row(period_cells(total, report.by));
  }
  print_tables({table});
}

void print_period_json(const PeriodReport& report, const std::vector<std::string>& notes) {
  const RowWords words = row_words(report.by);
  Json json;
  json.begin_object().field("since", report.whole.since).field("until", report.whole.until);
  json.field("exact_since", report.whole.exact_since)
      .field("exact_until", report.whole.exact_until);
  json.field("undated_seconds", report.whole.undated_seconds).field("notes", notes);
  json.key(words.rows).begin_array();
  for (const PeriodRow& row : report.rows) {
    json.begin_object().field("name", row.name);
    if (words.parent.empty()) {
      json.field("since", row.step.since).field("until", row.step.until);
    } else {
      json.field(words.parent, or_null(row.parent));
    }
    for (const auto& [name, seconds] : kPeriodFigures) {
      json.field(fmt::format("{}_seconds", name), row.seconds.*seconds);
    }
    json.field("estimated", is_estimate(row)).end_object();
  }
  print_json(json.end_array().end_object());
}

void print_period_csv(const PeriodReport& report) {
  const RowWords words = row_words(report.by);
  Csv csv;
  csv.cell(words.name);
  if (!words.parent.empty()) csv.cell(words.parent);
  csv.cell("since").cell("until");
  for (const PeriodFigure& figure : kPeriodFigures) csv.cell(fmt::format("{}_hours", figure.name));
  csv.cell("estimated").end_row();
  for (const PeriodRow& row : report.rows) {
    csv.cell(row.name);
    if (!words.parent.empty()) csv.cell(row.parent);
    csv.cell(format_time(row.step.since)).cell(format_time(row.step.until));
    for (const PeriodFigure& figure : kPeriodFigures) {
      csv.cell(row.seconds.*figure.seconds / kSecondsInHour);
    }
    csv.cell(is_estimate(row) ? "true" : "false").end_row();
  }
  print(csv.text());
}

}  // namespace

void print_period(const PeriodReport& report, PeriodForm form) {
  const std::vector<std::string> notes = period_notes(report);
  if (form == PeriodForm::json) return print_period_json(report, notes);
  form == PeriodForm::csv ? print_period_csv(report) : print_period_table(report);
  for (const std::string& note : notes) print_message("note: " + note);
}

}  // namespace parley::cli
