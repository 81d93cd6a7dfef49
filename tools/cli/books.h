#pragma once

#include <functional>
#include <memory>
#include <string>

#include "accountant/finished_job.h"
#include "accountant/ledger/reader.h"
#include "tools/cli/pool_client.h"

namespace parley::cli {

// What reports read, be it from a ledger or from a live pool. The calls are LedgerReader's.
class Books {
 public:
  using MatchVisitor = std::function<bool(const accountant::CycleStamp&, const accountant::Match&)>;
  using JobVisitor = std::function<bool(const accountant::FinishedJob&)>;

  virtual ~Books() = default;

  virtual accountant::Accounts accounts() = 0;
  virtual void for_each_match(const accountant::MatchQuery& query, const MatchVisitor& visit) = 0;
  virtual void for_each_finished(const accountant::MatchQuery& query, const JobVisitor& visit) = 0;
  virtual accountant::UsageSeries usage(const accountant::UsageQuery& query) = 0;
};

std::unique_ptr<Books> ledger_books(const std::string& path);
std::unique_ptr<Books> live_books(const http::Endpoint& endpoint);

}  // namespace parley::cli
