#include "tools/cli/books.h"

#include <algorithm>

#include "collector/protocol.h"
#include "collector/usage_protocol.h"

namespace parley::cli {
namespace {

using accountant::MatchQuery;

class LedgerBooks final : public Books {
 public:
  explicit LedgerBooks(const std::string& path) : ledger_(path) {}

  accountant::Accounts accounts() override { return ledger_.accounts(); }
  void for_each_match(const MatchQuery& query, const MatchVisitor& visit) override {
    ledger_.for_each_match(query, visit);
  }
  void for_each_finished(const MatchQuery& query, const JobVisitor& visit) override {
    ledger_.for_each_finished(query, visit);
  }
  accountant::UsageSeries usage(const accountant::UsageQuery& query) override {
    return ledger_.usage(query);
  }

 private:
  accountant::LedgerReader ledger_;
};

class LiveBooks final : public Books {
 public:
  explicit LiveBooks(const http::Endpoint& endpoint) : pool_(endpoint) {}

  accountant::Accounts accounts() override {
    return protocol::decode_accounts(pool_.get("/v1/usage"));
  }

  void for_each_match(const MatchQuery& query, const MatchVisitor& visit) override {
    for_each_page(query.only_evicting ? "evictions" : "matches", query, [&](const auto& page) {
      return std::all_of(page.matches.begin(), page.matches.end(),
                         [&](const auto& entry) { return visit(entry.cycle, entry.match); });
    });
  }

  void for_each_finished(const MatchQuery& query, const JobVisitor& visit) override {
    for_each_page("jobs", query, [&](const auto& page) {
      return std::all_of(page.jobs.begin(), page.jobs.end(), visit);
    });
  }

  accountant::UsageSeries usage(const accountant::UsageQuery& query) override {
    http::Query parameters{{"by", query.kind == accountant::AccountKind::group ? "group" : "user"}};
    if (query.since) parameters["since"] = std::to_string(*query.since);
    if (query.until) parameters["until"] = std::to_string(*query.until);
    if (query.step) parameters["step"] = std::to_string(*query.step);
    if (query.name) parameters["name"] = *query.name;
    return protocol::decode_usage_series(pool_.get("/v1/usage/series", parameters));
  }

 private:
  void for_each_page(const std::string& kind, const MatchQuery& query,
                     const std::function<bool(const protocol::History&)>& visit) {
    http::Query parameters{{"kind", kind}};
    if (query.since) parameters["since"] = std::to_string(*query.since);
    if (query.until) parameters["until"] = std::to_string(*query.until);
    while (true) {
      const protocol::History page = protocol::decode_history(pool_.get("/v1/history", parameters));
      if (!visit(page) || !page.next) return;
      parameters["before"] = std::to_string(*page.next);
    }
  }

  PoolClient pool_;
};

}  // namespace

std::unique_ptr<Books> ledger_books(const std::string& path) {
  return std::make_unique<LedgerBooks>(path);
}

std::unique_ptr<Books> live_books(const http::Endpoint& endpoint) {
  return std::make_unique<LiveBooks>(endpoint);
}

}  // namespace parley::cli
