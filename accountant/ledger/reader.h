#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "accountant/cycle.h"
#include "accountant/finished_job.h"
#include "accountant/ledger/sqlite.h"

namespace parley::accountant {

struct UsageQuery;
struct UsageSeries;

struct CycleStamp {
  std::int64_t number = 0;  // from 1
  std::int64_t time = 0;
};

struct SubmitterAccount {
  std::string name;
  SubmitterStanding standing;
  std::string group;  // empty until a cycle has seen the submitter
  double demand = 0;
  std::optional<double> factor;  // the one in force, unless it is the policy's and not yet known
};

// The pool as the last cycle left it.
struct Accounts {
  std::optional<CycleStamp> cycle;
  std::vector<SubmitterAccount> submitters;  // by name
  std::vector<GroupShare> groups;
  std::vector<GroupStanding> group_standings;  // one for each of `groups`
  std::vector<LimitUse> limits;
};

struct MatchQuery {
  std::optional<std::int64_t> since;  // both inclusive
  std::optional<std::int64_t> until;
  bool only_evicting = false;
  std::optional<std::int64_t> before;  // a cycle's number, or a finished job's
};

// One consistent view of a ledger. It creates and changes nothing, and holds up no writer.
class LedgerReader {
 public:
  // A server has checked its ledger's pages already, and learns of new damage when it gets there.
  enum class Check { every_page, none };

  // Throws Error if no ledger is there, or as Ledger::open does.
  explicit LedgerReader(const std::string& path, Check check = Check::every_page);
  LedgerReader(const LedgerReader&) = delete;
  LedgerReader& operator=(const LedgerReader&) = delete;

  Accounts accounts();

  // Visits matches from the newest back, for as long as `visit` returns true.
  void for_each_match(const MatchQuery& query,
                      const std::function<bool(const CycleStamp&, const Match&)>& visit);
  // The same for the jobs that have left a live pool's queue.
  void for_each_finished(const MatchQuery& query,
                         const std::function<bool(const FinishedJob&)>& visit);

  // Usage over a period; see accountant/usage_series.h. Throws Error past its limits.
  UsageSeries usage(const UsageQuery& query);

 private:
  sql::Connection connection_;
  sql::Transaction transaction_;
  std::int64_t version_;
};

}  // namespace parley::accountant
