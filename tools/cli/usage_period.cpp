#include "tools/cli/usage_period.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "accountant/calendar.h"
#include "classad/support/text.h"
#include "tools/cli/history_filter.h"
#include "tools/cli/times.h"

namespace parley::cli {
namespace {

using accountant::AccountKind;
using accountant::Period;
using accountant::UsageAccount;
using accountant::UsageSeries;

AccountKind kind_to_read(const PeriodRequest& request) {
  const bool of_users = request.by == Breakdown::user || !request.user.empty();
  return of_users ? AccountKind::submitter : AccountKind::group;
}

void keep_wanted(std::vector<UsageAccount>& accounts, const PeriodRequest& request) {
  if (accounts.empty()) return;
  Warnings none;
  const HistoryFilter filter({request.user, request.group}, 0, none);
  const bool of_groups = kind_to_read(request) == AccountKind::group;
  std::vector<UsageAccount> wanted;
  std::vector<std::string_view> names;
  for (const UsageAccount& one : accounts) {
    const std::string& group = of_groups ? one.name : one.parent;
    if (filter.is_party(one.name, group)) wanted.push_back(one);
    names.emplace_back(request.user.empty() ? group : one.name);
  }
  if (wanted.empty()) {
    const std::string& name = request.user.empty() ? request.group : request.user;
    const auto near = nearest(name, names);
    throw Error(fmt::format("{} has no record in this period; {}", name,
                            near && *near != name ? fmt::format("did you mean {}?", *near)
                                                  : "leave out --user and --group to see who has"));
  }
  accounts = std::move(wanted);
}

std::vector<PeriodRow> rows_of_days(Period period) {
  std::vector<PeriodRow> rows;
  for (std::int64_t time = period.since; time < period.until; time = rows.back().step.until) {
    if (std::ssize(rows) == accountant::kMostSteps) {
      throw Error(fmt::format("the period has over {} days; shorten it with --since and --until",
                              accountant::kMostSteps));
    }
    const Period day = period_around(time, accountant::TimeUnit::day);
    const std::string date = format_time(time);
    rows.push_back({.name = date.substr(0, date.find(' ')),
                    .step = {time, std::min(day.until, period.until)}});
  }
  return rows;
}

std::int64_t length_of(const PeriodRow& row) { return row.step.until - row.step.since; }

// Days are this host's, not the server's, so they are asked for in runs of equal length.
void add_to_days(std::vector<PeriodRow>& days, Books& books, const PeriodRequest& request,
                 const std::string& name, const std::set<std::string>& parents) {
  for (auto first = days.begin(); first != days.end();) {
    const std::int64_t length = length_of(*first);
    const auto end =
        std::find_if(first, days.end(), [&](const auto& day) { return length_of(day) != length; });
    const UsageSeries run = books.usage(
        {first->step.since, std::prev(end)->step.until, length, kind_to_read(request), name});
    for (std::size_t i = 0; first != end; ++first, ++i) {
      first->step = run.steps.at(i);
      for (const UsageAccount& account : run.accounts) {
        if (parents.contains(to_lower(account.parent))) first->seconds.add(account.steps.at(i));
      }
    }
  }
}

std::vector<PeriodRow> gather_days(Books& books, const PeriodRequest& request,
                                   const UsageSeries& whole) {
  std::vector<PeriodRow> days = rows_of_days(
      {std::max(whole.since, whole.recorded_since), std::min(whole.until, whole.recorded_until)});
  std::map<std::string, std::set<std::string>> parents_by_name;
  for (const UsageAccount& account : whole.accounts) {
    parents_by_name[account.name].insert(to_lower(account.parent));
    if (kind_to_read(request) == AccountKind::group) break;  // The first includes the others.
  }
  for (const auto& [name, parents] : parents_by_name) {
    add_to_days(days, books, request, name, parents);
  }
  return days;
}

}  // namespace

PeriodReport gather_period(Books& books, const PeriodRequest& request) {
  PeriodReport report{
      request.by,
      books.usage({.since = request.since, .until = request.until, .kind = kind_to_read(request)})};
  keep_wanted(report.whole.accounts, request);
  if (report.whole.accounts.empty()) return report;
  if (request.by == Breakdown::day) {
    report.rows = gather_days(books, request, report.whole);
    return report;
  }
  report.rows.reserve(report.whole.accounts.size());
  for (const UsageAccount& one : report.whole.accounts) {
    report.rows.push_back({one.name, one.parent, report.whole.steps.at(0), one.steps.at(0)});
  }
  if (request.by == Breakdown::user) {
    std::ranges::stable_sort(report.rows, std::greater{},
                             [](const PeriodRow& row) { return row.seconds.delivered; });
  }
  return report;
}

}  // namespace parley::cli
