#include <algorithm>

#include <fmt/format.h>

#include "accountant/ledger/metering.h"
#include "accountant/ledger/reader.h"
#include "accountant/ledger/tables.h"
#include "classad/support/text.h"

namespace parley::accountant {
namespace {

constexpr std::int64_t kFirstFormatWithSpans = 3;
constexpr std::int64_t kEndOfTime = 253'402'300'800;  // the year 10000

void check_query(const UsageQuery& query) {
  for (const auto& time : {query.since, query.until}) {
    if (time && (*time < 0 || *time > kEndOfTime)) {
      throw Error(fmt::format("{} is no time from 1970 to 9999; give Unix seconds", *time));
    }
  }
  if (query.since && query.until && *query.since > *query.until) {
    throw Error("the period ends before it begins; swap since and until");
  }
  if (query.step.value_or(1) < 1) throw Error("a step is 1 second or more");
}

// Spreads spans over the steps of a query.
class SeriesBuilder {
 public:
  SeriesBuilder(const UsageQuery& query, Period recorded) : query_(query) {
    series_.recorded_since = recorded.since;
    series_.recorded_until = recorded.until;
    const std::int64_t since =
        query.since.value_or(std::min(recorded.since, query.until.value_or(kEndOfTime)));
    const std::int64_t until = query.until.value_or(std::max(recorded.until, since));
    series_.exact_since = series_.since = since;
    series_.exact_until = series_.until = until;
    step_ = std::min(query.step.value_or(kEndOfTime), kEndOfTime);
    if (until - since > step_ * kMostSteps) {
      throw Error(
          fmt::format("the period has over {} steps; shorten it, or take steps of {} "
                      "seconds or more",
                      kMostSteps, (until - since - 1) / kMostSteps + 1));
    }
    for (std::int64_t at = since; at < until; at += step_) {
      series_.steps.push_back({at, std::min(at + step_, until)});
    }
  }

  Period period() const { return {series_.since, series_.until}; }

  // The figures that are added next are this span's. Returns whether they matter.
  bool begin_span(Period span, bool steady) {
    parts_.clear();
    if (span.until <= series_.since || span.since >= series_.until) return false;
    const std::int64_t first = std::max<std::int64_t>(span.since - series_.since, 0) / step_;
    for (auto i = first; i < std::ssize(series_.steps) && series_.steps[i].since < span.until;
         ++i) {
      UsageStep& step = series_.steps[i];
      const std::int64_t seconds =
          std::min(step.until, span.until) - std::max(step.since, span.since);
      step.recorded_seconds += seconds;
      if (!steady && seconds < span.seconds()) step.estimated_seconds += seconds;
      parts_.emplace_back(i, static_cast<double>(seconds) / static_cast<double>(span.seconds()));
    }
    if (!steady) {
      series_.exact_since = std::min(series_.exact_since, span.since);
      series_.exact_until = std::max(series_.exact_until, span.until);
    }
    return !parts_.empty();
  }

  // `submitter` is empty for a group.
  void add(std::string_view submitter, std::string_view group, const UsageFigures& units) {
    if (!is_wanted(submitter, group) || units == UsageFigures{}) return;
    auto& of_submitter = accounts_[std::string(submitter)];
    auto account = of_submitter.find(group);
    if (account == of_submitter.end()) {
      if ((points_ += std::ssize(series_.steps)) > kMostSeriesPoints) {
        throw Error(fmt::format("the series has over {} points; take longer steps, or one name",
                                kMostSeriesPoints));
      }
      account = of_submitter.emplace(group, series_.steps.size()).first;
    }
    for (const auto& [step, part] : parts_) account->second[step].add(units, part);
  }

  UsageSeries finish() && {
    const bool of_groups = query_.kind == AccountKind::group;
    for (auto& [submitter, groups] : accounts_) {
      for (auto& [group, steps] : groups) {
        std::ranges::transform(steps, steps.begin(), in_seconds);
        series_.accounts.push_back({of_groups ? group : submitter,
                                    std::string(of_groups ? parent_of_group(group) : group),
                                    std::move(steps)});
      }
    }
    return std::move(series_);
  }

 private:
  static UsageFigures in_seconds(const UsageFigures& units) {
    return {units.delivered / kUnitsPerSecond, units.promised / kUnitsPerSecond,
            units.due / kUnitsPerSecond, units.waiting / kUnitsPerSecond};
  }

  bool is_wanted(std::string_view submitter, std::string_view group) const {
    if (!query_.name) return true;
    return query_.kind == AccountKind::group ? equal_ignoring_case(group, *query_.name)
                                             : submitter == *query_.name;
  }

  const UsageQuery& query_;
  UsageSeries series_;
  std::int64_t step_ = 0;
  std::int64_t points_ = 0;
  std::vector<std::pair<std::int64_t, double>> parts_;  // a step, and the span's part in it
  std::map<std::string, std::map<std::string, std::vector<UsageFigures>, GroupNameOrder>> accounts_;
};

void add_stored_spans(sql::Connection& connection, AccountKind kind, SeriesBuilder& builder) {
  sql::Statement spans(connection, R"sql(
    SELECT since, until, steady FROM usage_spans
    WHERE since >= coalesce((SELECT max(since) FROM usage_spans WHERE since <= ?1), ?1)
      AND since < ?2
    ORDER BY since)sql");
  sql::Statement rows(connection, R"sql(
    SELECT submitter, group_name, delivered, promised, due, waiting
    FROM usage_rows WHERE kind = ? AND since = ?)sql");
  for (spans.bind(builder.period().since, builder.period().until); spans.step();) {
    if (!builder.begin_span({spans.integer(0), spans.integer(1)}, spans.integer(2) != 0)) continue;
    for (rows.bind(static_cast<std::int64_t>(kind), spans.integer(0)); rows.step();) {
      UsageFigures units;
      rows.read(2, units.delivered, units.promised, units.due, units.waiting);
      builder.add(rows.text(0), rows.text(1), units);
    }
  }
}

void add_projected_span(const UsageSpan& span, AccountKind kind, SeriesBuilder& builder) {
  if (!builder.begin_span(span.period, span.steady)) return;
  if (kind == AccountKind::group) {
    for (const auto& [name, units] : span.groups) builder.add("", name, units);
  } else {
    for (const auto& [key, units] : span.submitters) builder.add(key.first, key.second, units);
  }
}

double sum_of(sql::Connection& connection, std::string_view query) {
  sql::Statement sum(connection, query);
  return sum.step() ? sum.real(0) : 0;
}

}  // namespace

UsageSeries LedgerReader::usage(const UsageQuery& query) {
  check_query(query);
  const bool dated = version_ >= kFirstFormatWithSpans;
  const std::optional<std::int64_t> charged = read_charged_until(connection_);
  Period recorded{charged.value_or(0), charged.value_or(0)};
  if (dated) {
    sql::Statement first(connection_, "SELECT since FROM usage_spans ORDER BY since LIMIT 1");
    if (first.step()) recorded.since = first.integer(0);
    // If the clock went back, there are spans after both.
    const std::int64_t last =
        connection_.integer("SELECT until FROM usage_spans ORDER BY since DESC LIMIT 1");
    if (charged)
      recorded = {std::min(recorded.since, *charged),
                  std::max({*charged, query.now.value_or(0), last})};
  }

  SeriesBuilder builder(query, recorded);
  if (dated) add_stored_spans(connection_, query.kind, builder);
  if (dated && charged && query.now > charged) {
    add_projected_span(project_usage(connection_, {*charged, *query.now}), query.kind, builder);
  }
  UsageSeries series = std::move(builder).finish();
  series.undated_seconds =
      sum_of(connection_, dated ? "SELECT total(delivered_seconds) FROM undated_usage"
                                : "SELECT total(accumulated_seconds) FROM submitters");
  if (dated) {
    sql::Statement newest(connection_, "SELECT max(last_time) FROM activity_rows");
    if (newest.step()) newest.read(0, series.rolled_up_until);
  }
  connection_.confirm_reads();
  return series;
}

}  // namespace parley::accountant
