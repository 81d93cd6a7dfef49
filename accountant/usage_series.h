#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Usage over a period, promised against delivered. docs/ledger.md defines the figures.
namespace parley::accountant {

inline constexpr std::int64_t kMostSteps = 10'000;
inline constexpr std::int64_t kMostSeriesPoints = 2'000'000;  // steps times accounts

enum class AccountKind { group, submitter };

// Each is weight times time. A group's include its subgroups'.
struct UsageFigures {
  double delivered = 0;
  double promised = 0;  // the quota
  double due = 0;       // the quota, as far as running and waiting jobs could have used it
  double waiting = 0;

  void add(const UsageFigures& other, double times = 1) {
    delivered += other.delivered * times;
    promised += other.promised * times;
    due += other.due * times;
    waiting += other.waiting * times;
  }
  bool operator==(const UsageFigures&) const = default;
};

struct UsageQuery {
  // The period runs up to `until`, but not into that second. By default it is all that is recorded.
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  std::optional<std::int64_t> step;  // in seconds; by default the period is one step
  AccountKind kind = AccountKind::group;
  std::optional<std::string> name;  // of the one account that is wanted
  // For a pool that is running: what it last stored is taken to have held until this time.
  std::optional<std::int64_t> now;
};

struct UsageStep {
  std::int64_t since = 0;
  std::int64_t until = 0;
  std::int64_t recorded_seconds = 0;
  // Of those, the ones that lie in a rolled-up span which reaches outside the step. Their figures
  // are that span's, in proportion to time.
  std::int64_t estimated_seconds = 0;

  bool operator==(const UsageStep&) const = default;
};

// A submitter who has been in two groups has two accounts.
struct UsageAccount {
  std::string name;
  std::string parent;               // a submitter's group, or a group's parent; empty for the root
  std::vector<UsageFigures> steps;  // in weighted seconds

  bool operator==(const UsageAccount&) const = default;
};

struct UsageSeries {
  std::int64_t since = 0;
  std::int64_t until = 0;
  // The least period around this one whose ends cut no rolled-up span.
  std::int64_t exact_since = 0;
  std::int64_t exact_until = 0;
  // All that the ledger has dated; equal if there is nothing.
  std::int64_t recorded_since = 0;
  std::int64_t recorded_until = 0;
  // Accumulated usage of the whole pool that is in no period: imported, or from an older ledger.
  double undated_seconds = 0;
  // The time of the newest match or finished job that is kept only in totals, if any is.
  std::optional<std::int64_t> rolled_up_until;
  std::vector<UsageStep> steps;
  std::vector<UsageAccount> accounts;  // by name; a group is followed by its subgroups

  bool operator==(const UsageSeries&) const = default;
};

}  // namespace parley::accountant
