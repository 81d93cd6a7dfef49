#include <cstdlib>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "accountant/ledger/clock.h"
#include "accountant/ledger/format.h"
#include "accountant/ledger/reader.h"
#include "accountant/ledger/tables.h"
#include "accountant/usage_span.h"
#include "tests/accountant/sample.h"
#include "tests/support/scratch.h"

namespace parley::accountant {
namespace {

using testing::kAna;
using testing::kBo;

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kWholeDay = 86'400;
constexpr std::int64_t kNewYear = 1'798'761'600;  // 2027, in UTC

class InZone {
 public:
  explicit InZone(const char* zone) {
    if (const char* before = std::getenv("TZ")) before_ = before;
    setenv("TZ", zone, 1);
    tzset();
  }
  ~InZone() {
    before_ ? setenv("TZ", before_->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

 private:
  std::optional<std::string> before_;
};

struct DatedLedger {
  InZone zone{"UTC0"};
  testing::Scratch scratch;
  std::string path = scratch.path("parley.db");
  config::Policy policy = testing::sample_policy();
  std::optional<Ledger> ledger;

  Ledger::Transaction begin() {
    if (!ledger) ledger.emplace(Ledger::open_or_create(path));
    return ledger->begin(Durability::lazy);
  }
  void record(const Cycle& cycle, const std::function<void(Standings&)>& alter = {}) {
    Ledger::Transaction transaction = begin();
    follow_clock(transaction.connection(), cycle.time);
    Standings standings = transaction.standings();
    advance(standings, policy, cycle.time);
    if (alter) alter(standings);
    transaction.record(cycle, standings, policy);
    transaction.commit();
  }
  void sample_at(std::int64_t time) { record(testing::sample_cycle(time)); }
  void run_sql(const std::string& text) {
    Ledger::Transaction transaction = begin();
    transaction.connection().execute(text);
    transaction.commit();
  }

  UsageSeries usage(const UsageQuery& query = {}) const { return LedgerReader(path).usage(query); }
  UsageFigures total(const std::string& name, UsageQuery query = {}) const {
    query.name = name;
    if (name.find('@') != std::string::npos) query.kind = AccountKind::submitter;
    UsageFigures sum;
    for (const UsageAccount& account : usage(query).accounts) sum.add(account.steps.at(0));
    return sum;
  }
  std::int64_t ask(std::string_view query) const {
    return sql::Connection(path, sql::Connection::Mode::read).integer(query);
  }

  void check_books_balance(std::int64_t seconds_skipped = 0) const {
    CHECK(ask(R"(SELECT count(*) FROM usage_rows g WHERE kind = 0 AND (delivered, waiting) != (
        SELECT total(delivered), total(waiting) FROM usage_rows m
        WHERE kind = 1 AND since = g.since AND (g.group_name IN ('<none>', m.group_name)
                                                OR m.group_name LIKE g.group_name || '.%')))") ==
          0);
    CHECK(ask(R"(SELECT count(*) FROM submitters WHERE round(accumulated_seconds * 1000) !=
        (SELECT total(delivered) FROM usage_rows WHERE submitter = name) +
        (SELECT total(delivered) FROM undated_rows WHERE submitter = name))") == 0);
    CHECK(ask("SELECT count(*) FROM usage_rows WHERE min(delivered, promised, due, waiting) < 0") ==
          0);
    CHECK(ask("SELECT sum(until - since) - (max(until) - min(since)) FROM usage_spans") ==
          -seconds_skipped);
  }
};

TEST_CASE_METHOD(DatedLedger, "a period gives what was promised, due and delivered") {
  sample_at(1000);
  sample_at(9000);
  const UsageQuery period{.since = 2000, .until = 2100};
  // Ana holds 8, and 32 of her 40 still wait.
  CHECK(total("physics", period) == UsageFigures{800, 7000, 4000, 3200});
  CHECK(total("Physics.higgs", period) == UsageFigures{800, 3500, 3500, 3200});
  CHECK(total(kAna, period) == UsageFigures{800, 3500, 3500, 3200});
  CHECK(total("<none>") == UsageFigures{21 * 8000, 100 * 8000, 56.75 * 8000, 35.75 * 8000});

  const UsageSeries series = usage({.since = 0, .until = 12'000, .step = 5000});
  CHECK(series.steps ==
        std::vector<UsageStep>{{0, 5000, 4000}, {5000, 10'000, 4000}, {10'000, 12'000}});
  CHECK(series.accounts.at(2).parent == "Physics");
  CHECK(total(kBo, {.since = 9000, .now = 9010}).delivered == 120);
  CHECK(usage({.since = 20'000}).accounts.empty());
  CHECK_THROWS_WITH(usage({.since = 0, .until = 99'999, .step = 1}), Catch::Contains("10 seconds"));
  CHECK_THROWS_WITH(usage({.since = 2, .until = 1}), Catch::Contains("swap"));
}

TEST_CASE("submitters are promised their group's own quota by priority") {
  const std::vector<Activity> submitters{
      {"a@x", "g", 0, 100, 1}, {"b@x", "g", 0, 5, 3}, {"idle@x", "g", 0, 0, 1}};
  const std::vector<GroupShare> groups{{.name = "G", .quota = 50, .own_quota = 40}};
  const UsageSpan span = measure_span({0, 1}, submitters, groups);
  CHECK(span.submitters.size() == 2);
  CHECK(span.submitters.at({"a@x", "g"}) == UsageFigures{0, 30'000, 30'000, 100'000});
  CHECK(span.submitters.at({"b@x", "g"}) == UsageFigures{0, 10'000, 5000, 5000});
}

TEST_CASE_METHOD(DatedLedger, "a period that cuts a rolled-up span says so") {
  for (std::int64_t time = 0; time <= 4 * kWholeDay; time += time < 2 * kHour ? 600 : 6 * kHour) {
    sample_at(kNewYear + time);
  }
  const UsageSeries cut = usage({.since = kNewYear + 600, .until = kNewYear + 2 * kHour});
  CHECK(cut.steps.at(0).estimated_seconds == 3000);
  CHECK(cut.exact_since == kNewYear);
  CHECK(cut.exact_until == cut.until);
  CHECK(usage({.since = cut.exact_since, .until = cut.exact_until}).steps[0].estimated_seconds ==
        0);
}

TEST_CASE_METHOD(DatedLedger, "imported usage has no date, and a server's refund has") {
  const auto add_to_ana = [](double seconds) {
    return [=](Standings& standings) { standings.submitters[kAna].accumulated_seconds += seconds; };
  };
  SECTION("an import") {
    sample_at(1000);
    record(testing::sample_cycle(2000), add_to_ana(5e6));
    CHECK(total(kAna).delivered == 8000);
    CHECK(usage().undated_seconds == 5e6);
  }
  SECTION("a refund that reaches back") {
    ledger.emplace(Ledger::own(path));
    for (const std::int64_t time : {1000, 2000, 3000}) sample_at(time);
    record(testing::sample_cycle(4000), add_to_ana(-8 * 1500));
    CHECK(total("Physics", {.until = 2000}).delivered == 8000);
    CHECK(total("Physics", {.since = 2000, .until = 3000}).delivered == 4000);
    CHECK(total(kAna, {.since = 3000}).delivered == 0);
    CHECK(usage().undated_seconds == 0);
  }
  check_books_balance();
}

TEST_CASE_METHOD(DatedLedger, "a clock that leaps either way loses no history") {
  policy.retention_days.value = 5;
  for (const std::int64_t time :
       {std::int64_t{1000}, 1000 + kWholeDay, kNewYear, kHour, kNewYear + 3000 * kWholeDay}) {
    sample_at(time);
  }
  CHECK(ask("SELECT count(*) FROM matches") == 15);
  CHECK_FALSE(usage().rolled_up_until);
  CHECK(ask("SELECT count(*) FROM usage_spans") < 10);
  check_books_balance();
}

TEST_CASE_METHOD(DatedLedger, "cycles go on being charged after a clock has leapt and returned") {
  const std::int64_t leap = GENERATE(5 * kHour, -5 * kHour, 3650 * kWholeDay, -3650 * kWholeDay);
  CAPTURE(leap);
  policy.retention_days.value = 5;
  const auto charged = [this] {
    return begin().standings().submitters.at(kAna).accumulated_seconds;
  };
  std::int64_t now = kNewYear;
  for (const std::int64_t error : {std::int64_t{0}, leap, std::int64_t{0}}) {
    sample_at((now += 60) + error);
    sample_at((now += 60) + error);
    const double before = charged();
    sample_at((now += 60) + error);
    CHECK(charged() == before + 8 * 60);
  }
  // Ahead, the leap's charge was refunded; back, the return is charged from the last true cycle.
  CHECK(charged() == 8 * 10 * 60);
  CHECK(total(kAna).delivered == charged());
  CHECK(begin().standings().groups.at("physics").accumulated_seconds == charged());
  CHECK(ask("SELECT count(*) FROM matches") == 27);
  check_books_balance(std::abs(leap) - 5 * 60);
}

TEST_CASE_METHOD(DatedLedger, "usage of a time that the clock passes twice is added up") {
  for (const std::int64_t minute : {0, 30, 60, 90, 120, 150, 180, 20, 50, 80}) {
    sample_at(kNewYear + 60 * minute);
  }
  CHECK(total(kAna).delivered == 8 * 60 * (180 + 60));
  CHECK(total(kAna, {.since = kNewYear + 1800, .until = kNewYear + 3600}).delivered ==
        2 * 8 * 1800);
  check_books_balance();
}

TEST_CASE_METHOD(DatedLedger, "days of a wrong clock neither wipe history nor stop it rolling up") {
  policy.retention_days.value = 5;
  sample_at(kNewYear);
  for (std::int64_t day = 0; day < 3; ++day) sample_at(kNewYear + (3650 + day) * kWholeDay);
  for (std::int64_t day = 1; day <= 5; ++day) sample_at(kNewYear + day * kWholeDay);
  CHECK_FALSE(usage().rolled_up_until);
  for (std::int64_t day = 6; day <= 20; ++day) sample_at(kNewYear + day * kWholeDay);
  CHECK(ask("SELECT count(*) FROM cycles") == 6);
  CHECK(ask("SELECT sum(matches) FROM monthly_activity") == 3 * 24);
}

TEST_CASE_METHOD(DatedLedger, "older formats migrate with all their totals") {
  const Cycle cycle = testing::sample_cycle(1000);
  Standings standings;
  settle(standings, cycle);
  advance(standings, policy, 2000);
  {
    sql::Connection connection(path, sql::Connection::Mode::write);
    sql::Transaction transaction(connection, sql::Connection::Mode::write);
    migrate(transaction, ledger_migrations().first(GENERATE(1, 2)));
    append_cycle(connection, cycle, 2000);
    replace_standings(connection, standings, cycle, policy);
    replace_shares(connection, cycle);
    transaction.commit();
  }
  const UsageSeries before = usage();
  CHECK(before.undated_seconds == 21'000);
  begin().commit();
  CHECK(usage() == before);
  CHECK(begin().standings() == standings);
  CHECK(ask("SELECT sum(matches) FROM monthly_activity") == 3);

  sample_at(2100);
  CHECK(total(kAna) == UsageFigures{800, 3500, 3500, 3200});
  check_books_balance();
}

TEST_CASE_METHOD(DatedLedger, "a cluster's jobs roll up together, once all are old") {
  policy.retention_days.value = 2;
  sample_at(kNewYear);
  const auto finish = [this](int cluster, std::int64_t day) {
    run_sql(fmt::format(R"(
      REPLACE INTO clusters (cluster, reserved_by, digest) VALUES ({0}, 'ana', 'd');
      INSERT INTO finished_jobs VALUES (NULL, {0}, {1}, '', '', 'ana', 'ana@x', '<none>',
                                        'completed', 0, NULL, '', '', 0, 1, 60, 50, 1, ''))",
                        cluster, kNewYear + day * kWholeDay));
  };
  run_sql(
      "INSERT INTO clusters (reserved_by) VALUES ('unused'); INSERT INTO jobs VALUES (2, 1, '')");
  for (const int cluster : {2, 3, 4, 4}) finish(cluster, 0);
  finish(3, 4);
  for (std::int64_t day = 1; day <= 4; ++day) sample_at(kNewYear + day * kWholeDay);

  CHECK(ask("SELECT group_concat(cluster, '') FROM finished_jobs") == 233);
  CHECK(ask("SELECT group_concat(cluster, '') FROM clusters") == 23);
  CHECK(ask("SELECT sum(wall_seconds) FROM monthly_activity WHERE month = '2027-01'") == 300);
  CHECK(usage().rolled_up_until == kNewYear + kWholeDay);
}

Cycle random_cycle(std::mt19937& random, std::int64_t time) {
  Cycle cycle = testing::sample_cycle(time);
  cycle.submitters.push_back({fmt::format("Physics.guest{}@example.org", random() % 3)});
  for (SubmitterShare& one : cycle.submitters) {
    one.usage = static_cast<double>(random() % 50) / 7;
    one.demand = static_cast<double>(random() % 90) / 3;
  }
  return cycle;
}

TEST_CASE_METHOD(DatedLedger, "rolling up changes no total, and a parent stays its members' sum") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  const InZone local(std::array{"UTC0", "NPT-5:45", "CST5CDT,M3.2.0/0,M11.1.0/1"}[seed - 1]);
  std::mt19937 random(seed);
  Warnings ignored;
  // Under the second, Ana moves up a level and Bo's group is gone.
  const std::array policies{policy, config::policy_from_text("GROUP_NAMES = PHYSICS", ignored)};
  const auto totals = [this](AccountKind kind, std::int64_t until) {
    std::map<std::pair<std::string, std::string>, UsageFigures> all;
    for (const auto& one : usage({.until = until, .kind = kind}).accounts) {
      all[{one.name, one.parent}] = one.steps.at(0);
    }
    return all;
  };

  std::int64_t time = kNewYear;
  std::int64_t cycles = 0;
  const auto run_until = [&](std::int64_t end) {
    for (; time < end; ++cycles) {
      policy = policies[random() % 5 == 0 ? 1 : 0];
      policy.retention_days.value = 40;
      time += std::array<std::int64_t, 5>{7, 900, -500, 30'000, 150'000}[random() % 5];
      record(random_cycle(random, std::min(time, end)));
    }
    time = end;
  };
  const std::int64_t february = period_around(kNewYear + 9 * kWholeDay, TimeUnit::month).until;
  run_until(february);
  const auto groups = totals(AccountKind::group, february);
  const auto submitters = totals(AccountKind::submitter, february);
  run_until(february + 100 * kWholeDay);

  REQUIRE(ask(fmt::format("SELECT count(*) FROM usage_spans WHERE until <= {}", february)) <= 2);
  CHECK(totals(AccountKind::group, february) == groups);
  CHECK(totals(AccountKind::submitter, february) == submitters);
  CHECK(ask("SELECT count(*) FROM matches") < 3 * cycles);
  CHECK(ask("SELECT sum(matches) FROM monthly_activity") == 3 * cycles);
  CHECK(ask("SELECT sum(lost_seconds) FROM monthly_activity") == 3660 * cycles);
  check_books_balance();
}

TEST_CASE_METHOD(DatedLedger, "the ledger's size levels off") {
  policy.retention_days.value = 10;
  std::mt19937 random(1);
  std::vector<std::int64_t> pages;
  for (std::int64_t cycle = 1; cycle <= 4 * 150; ++cycle) {
    record(random_cycle(random, kNewYear + cycle * 6 * kHour));
    if (cycle % (4 * 50) == 0) pages.push_back(ask("PRAGMA page_count"));
  }
  CHECK(pages[2] <= pages[1] + 3);
  CHECK(ask("SELECT count(*) FROM cycles") <= 4 * 11);
}

TEST_CASE("days follow the local clock, even where it changes at midnight") {
  const InZone zone("CST5CDT,M3.2.0/0,M11.1.0/1");
  std::map<std::int64_t, int> days_by_hours;
  for (Period day{0, kNewYear + 5 * kHour}; day.until < kNewYear + 365 * kWholeDay;) {
    const Period next = period_around(day.until + 1, TimeUnit::day);
    REQUIRE(next.since == day.until);
    ++days_by_hours[next.seconds() / kHour];
    day = next;
  }
  CHECK(days_by_hours == std::map<std::int64_t, int>{{23, 1}, {24, 363}, {25, 1}});
}

}  // namespace
}  // namespace parley::accountant
