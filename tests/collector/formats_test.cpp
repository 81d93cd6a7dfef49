#include <catch2/catch.hpp>

#include "accountant/ledger/migrations.h"
#include "accountant/usage_series.h"
#include "tests/collector/bench.h"

// Each file of tests/data/ledgers tells one story, as far as its format could: three daily cycles
// of a snapshot, in which ana preempts bo, and then a server that runs two clusters of hers.
namespace parley::live {
namespace {

using accountant::sql::Connection;
using Texts = std::vector<std::string>;

Texts column_of(const std::string& ledger, const std::string& query) {
  Connection connection(ledger, Connection::Mode::read);
  Texts texts;
  for (accountant::sql::Statement rows(connection, query); rows.step();) {
    texts.emplace_back(rows.text(0));
  }
  return texts;
}

// For each table, a query that gives its rows, with the columns that it has now.
Texts queries_of_tables(const std::string& ledger) {
  return column_of(ledger, R"sql(
    SELECT 'SELECT ' || group_concat('quote(' || c.name || ')', ' || '','' || ') || ' FROM ' || t.name
    FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name)sql");
}

Texts schema_of(const std::string& ledger) {
  return column_of(ledger, R"sql(
    SELECT replace(replace(sql, ' ', ''), char(10), '') FROM sqlite_schema ORDER BY name)sql");
}

TEST_CASE("a ledger of every format is read as it is, and migrates with all its rows") {
  const auto newest = static_cast<int>(accountant::ledger_migrations().size());
  const int version = GENERATE_COPY(range(1, newest + 1));
  const std::string sample = fmt::format(PARLEY_SOURCE_DIR "/tests/data/ledgers/{}.sql", version);
  INFO("each format needs a sample, with rows in every table: " << sample);
  REQUIRE(std::filesystem::exists(sample));
  const testing::Scratch scratch;
  const std::string ledger = scratch.path("parley.db");
  Connection(ledger, Connection::Mode::write).execute(testing::contents_of(sample));

  std::map<std::string, Texts> rows;
  for (const std::string& query : queries_of_tables(ledger)) {
    CAPTURE(query);
    CHECK_FALSE((rows[query] = column_of(ledger, query)).empty());
  }
  const auto check_reports = [&](int format) {
    accountant::LedgerReader reader(ledger);
    double accumulated = 0;
    for (const auto& one : reader.accounts().submitters) {
      accumulated += one.standing.accumulated_seconds;
    }
    CHECK(accumulated >= 2 * 2 * 86'400 + 7200);
    const accountant::UsageSeries usage = reader.usage({.name = "<none>"});
    const double dated = usage.accounts.empty() ? 0 : usage.accounts[0].steps[0].delivered;
    CHECK(dated + usage.undated_seconds == accumulated);
    CHECK(column_of(ledger, "PRAGMA user_version") == Texts{std::to_string(format)});
  };
  check_reports(version);

  Store store(ledger);
  check_reports(newest);
  for (const auto& [query, before] : rows) CHECK(column_of(ledger, query) == before);
  const Store fresh(scratch.path("fresh.db"));
  CHECK(schema_of(ledger) == schema_of(fresh.path()));

  const std::int64_t now = 1'798'977'630;
  Pool pool(store, Bench::settings_of("GROUP_NAMES = physics\nGROUP_QUOTA_physics = 8"), now);
  CHECK(pool.accounts(now).submitters.at(1).factor == 100);
  CHECK(pool.queue().size() == (version >= 2 ? 3 : 0));
  CHECK(pool.reserve_cluster(kAna) == (version >= 2 ? 3 : 1));
  if (version >= 2) {
    CHECK(pool.cluster_status(1).succeeded == 1);
    CHECK(text_in(pool.shown(pool.queue().at({1, 1})), names().remote_host) == "slot1_2@n1");
  }
  CHECK((pool.keeper().plans().find("run7") != nullptr) == (version >= 4));
  CHECK(pool.keeper().holds(now).entries.size() == (version >= 4 ? 1 : 0));
  CHECK(pool.slots().marks().contains("n2") == (version >= 5));
  CHECK_NOTHROW(pool.checkpoint(now + 60));
}

}  // namespace
}  // namespace parley::live
