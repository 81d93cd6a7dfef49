#include <cmath>

#include <catch2/catch.hpp>
#include <unistd.h>

#include "accountant/ledger/format.h"
#include "accountant/ledger/reader.h"
#include "accountant/ledger/tables.h"
#include "classad/support/parallel.h"
#include "tests/accountant/ledger_file.h"

namespace parley::accountant {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using testing::LedgerFile;
using testing::record_cycle;
using testing::sample_cycle;
using Mode = sql::Connection::Mode;

std::vector<Match> matches_in(LedgerReader& reader, const MatchQuery& query = {}) {
  std::vector<Match> matches;
  reader.for_each_match(query, [&matches](const CycleStamp&, const Match& match) {
    matches.insert(matches.begin(), match);
    return true;
  });
  return matches;
}

// Takes away the right to write a folder and its files. Root must become another user for that.
class WithoutWriting {
 public:
  explicit WithoutWriting(fs::path folder) : folder_(std::move(folder)) {
    for (const auto& file : fs::directory_iterator(folder_)) fs::permissions(file, fs::perms{0444});
    fs::permissions(folder_, fs::perms{0555});
    if (root_) REQUIRE(setresuid(kNobody, kNobody, 0) == 0);
  }
  ~WithoutWriting() {
    if (root_ && setresuid(0, 0, 0) != 0) std::abort();
    std::error_code ignored;
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  }

 private:
  static constexpr uid_t kNobody = 65534;
  fs::path folder_;
  bool root_ = getuid() == 0;
};

TEST_CASE_METHOD(LedgerFile, "a cycle reads back as it was recorded") {
  Cycle cycle = sample_cycle(1000);
  cycle.matches[1].machine = std::string("'); DROP TABLE matches; --\xff\0x", 29);
  for (int proc = 0; proc < 234; ++proc) {
    cycle.matches.push_back(cycle.matches[proc % 3]);
    cycle.matches.back().job = "9." + std::to_string(proc);
  }
  record_cycle(path, cycle);

  LedgerReader reader(path);
  const Accounts accounts = reader.accounts();
  CHECK(matches_in(reader) == cycle.matches);
  CHECK(accounts.groups == cycle.groups);
  CHECK(accounts.limits == cycle.limits);
  CHECK(accounts.cycle->time == 1000);
  REQUIRE(accounts.submitters.size() == 3);
  CHECK(accounts.submitters[2].group == "physics2");
  CHECK(accounts.submitters[2].factor == 10.0);
  CHECK(accounts.submitters[2].demand == 4);
}

TEST_CASE_METHOD(LedgerFile, "matches and evictions can be queried in SQL") {
  record_cycle(path, sample_cycle(1000));
  CHECK(ask(R"(SELECT count(*) FROM matches WHERE cycle = 1 AND time = 1000 AND job = '2.0'
               AND schedd = 'ap1' AND machine = 'slot1@n2' AND group_name = 'physics2'
               AND submitter = 'physics2.bo@example.org' AND weight = 0.25)") == 1);
  CHECK(ask("SELECT lost_seconds FROM evictions WHERE rule = 'reclaim' AND by_job = '1.0'") ==
        3600);
  CHECK(ask("SELECT journal_mode = 'wal' FROM pragma_journal_mode") == 1);
  CHECK(ask("PRAGMA user_version") == std::ssize(ledger_migrations()));
}

TEST_CASE_METHOD(LedgerFile,
                 "stored standings follow those in memory, though the clock goes back") {
  const config::Policy policy = testing::sample_policy();
  Standings expected;
  for (const std::int64_t time : {1000, 1777, 500, 1777, 9000}) {
    record_cycle(path, sample_cycle(time));
    advance(expected, policy, time);
    settle(expected, sample_cycle(time));
    Ledger ledger = Ledger::open(path);
    CHECK(ledger.begin().standings() == expected);
  }
  CHECK(expected.submitters[testing::kAna].accumulated_seconds == 8 * 8000);

  LedgerReader reader(path);
  CHECK(matches_in(reader, {.since = 1000, .until = 1777}).size() == 9);
  CHECK(matches_in(reader, {.until = 999, .only_evicting = true}).size() == 1);
}

TEST_CASE_METHOD(LedgerFile, "a cycle that fails or is not committed leaves no trace") {
  record_cycle(path, sample_cycle(1000));
  const auto before = files();
  {
    Ledger ledger = Ledger::open(path);
    Ledger::Transaction transaction = ledger.begin();
    transaction.record(sample_cycle(2000), transaction.standings(), testing::sample_policy());
  }
  Cycle unstorable = sample_cycle(3000);
  unstorable.limits[0].used = std::nan("");
  CHECK_THROWS_AS(record_cycle(path, unstorable), Error);
  CHECK((files() == before));
}

TEST_CASE_METHOD(LedgerFile, "writers that race to create and update a ledger lose nothing") {
  run_workers(4, [this](unsigned) {
    for (int turn = 0; turn < 5; ++turn) {
      Ledger ledger = Ledger::open_or_create(path);
      Ledger::Transaction transaction = ledger.begin();
      SubmitterStanding standing = transaction.standings().submitters["a@x"];
      standing.floor += 1;
      transaction.set_terms("a@x", standing);
      transaction.commit();
    }
  });
  CHECK(LedgerReader(path).accounts().submitters.at(0).standing.floor == 20);
}

TEST_CASE_METHOD(LedgerFile, "a reader keeps one view while a writer goes on") {
  record_cycle(path, sample_cycle(1000));
  LedgerReader reader(path);
  record_cycle(path, sample_cycle(2000));
  CHECK(reader.accounts().cycle->number == 1);
  CHECK(LedgerReader(path).accounts().cycle->number == 2);
}

TEST_CASE_METHOD(LedgerFile, "what is not a sound ledger of a known version is refused untouched") {
  SECTION("a newer one") {
    record_cycle(path, sample_cycle(1000));
    run_sql("PRAGMA user_version = 99");
    check_refused_untouched("newer Parley");
  }
  SECTION("a newer one whose writer crashed") {
    const std::string live = scratch.path("live.db");
    record_cycle(live, sample_cycle(1000));
    sql::Connection writer(live, Mode::write);
    writer.execute("PRAGMA user_version = 99");
    for (const char* suffix : {"", "-wal", "-shm"}) fs::copy_file(live + suffix, path + suffix);
    check_refused_untouched("newer Parley");
  }
  SECTION("another program's database") {
    run_sql(GENERATE("CREATE TABLE matches (home, away)", "PRAGMA application_id = 5",
                     "PRAGMA journal_mode = WAL; CREATE TABLE t (x); PRAGMA user_version = 1"));
    check_refused_untouched("another program");
  }
  SECTION("text") {
    overwrite(
        GENERATE(std::string("\n"), std::string("GROUP_NAMES = a\n"), std::string(9000, 'x')));
    check_refused_untouched("not a Parley ledger");
  }
}

TEST_CASE_METHOD(LedgerFile, "only open_or_create makes a ledger") {
  CHECK_THROWS_WITH(LedgerReader(path), Contains("parley negotiate"));
  CHECK_THROWS_WITH(Ledger::open(path), Contains("no ledger"));
  CHECK_THROWS_WITH(Ledger::open_or_create(scratch.path("no/such.db")), Contains("folder"));
  CHECK_THROWS_WITH(Ledger::open_or_create(scratch.folder()), Contains("not a Parley ledger"));
  CHECK(files().empty());

  overwrite("");
  CHECK_THROWS_WITH(LedgerReader(path), Contains("no ledger"));
  record_cycle(path, sample_cycle(1000));
  CHECK(ask("SELECT count(*) FROM matches") == 3);
}

TEST_CASE_METHOD(LedgerFile, "a user who may only read a ledger can report from it") {
  record_cycle(path, sample_cycle(1000));
  SECTION("at rest") {
    const WithoutWriting guest(scratch.folder());
    CHECK(LedgerReader(path).accounts().submitters.size() == 3);
    CHECK_THROWS_WITH(Ledger::open(path), Contains("right to write"));
    CHECK(files().size() == 1);
  }
  SECTION("with a cycle still in the log") {
    const testing::Scratch copy;
    const LedgerReader holds_the_log(path);
    record_cycle(path, sample_cycle(2000));
    for (const std::string suffix : {"", "-wal", "-shm"}) {
      fs::copy_file(path + suffix, copy.path("db" + suffix));
    }
    const WithoutWriting guest(copy.folder());
    CHECK(LedgerReader(copy.path("db")).accounts().cycle->number == 2);
  }
  SECTION("and is told if a writer came meanwhile") {
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
    std::optional<WithoutWriting> guest(scratch.folder());
    LedgerReader reader(path);
    guest.reset();
    fs::permissions(path, fs::perms::owner_all);
    record_cycle(path, sample_cycle(2000));
    CHECK_THROWS_WITH(reader.accounts(), Contains("try again"));
  }
}

TEST_CASE_METHOD(LedgerFile, "format 1 is read as it is, and the next writer loses none of it") {
  const Cycle cycle = sample_cycle(1000);
  Standings standings;
  settle(standings, cycle);
  {
    sql::Connection connection(path, Mode::write);
    sql::Transaction transaction(connection, Mode::write);
    migrate(transaction, ledger_migrations().first(1));
    append_cycle(connection, cycle, cycle.time);
    replace_standings(connection, standings, cycle, testing::sample_policy());
    replace_shares(connection, cycle);
    transaction.commit();
  }
  const auto check_contents = [&](std::int64_t version) {
    LedgerReader reader(path);
    CHECK(matches_in(reader) == cycle.matches);
    CHECK(reader.accounts().groups == cycle.groups);
    reader.for_each_finished({}, [](const FinishedJob&) -> bool { throw Error("none finished"); });
    CHECK(ask("PRAGMA user_version") == version);
  };
  check_contents(1);

  Ledger ledger = Ledger::own(path);
  CHECK(ledger.begin().standings() == standings);
  check_contents(1);
  ledger.begin().commit();
  check_contents(std::ssize(ledger_migrations()));
  CHECK(ask("SELECT count(*) FROM jobs") == 0);
  CHECK((fs::status(path).permissions() & fs::perms::others_all) == fs::perms::none);
}

TEST_CASE_METHOD(LedgerFile, "a ledger that a server owns is refused to writers, not readers") {
  const std::string link = scratch.path("link.db");
  {
    Ledger owned = Ledger::own(path);
    owned.begin().commit();
    fs::create_symlink(path, link);
    CHECK(fs::status(path).permissions() == fs::perms{0600});
    CHECK_THROWS_WITH(Ledger::own(link), Contains("another server"));
    CHECK_THROWS_WITH(record_cycle(link, sample_cycle(1000)), Contains("server owns"));
    CHECK_FALSE(LedgerReader(path).accounts().cycle);
  }
  record_cycle(link, sample_cycle(1000));
  CHECK(LedgerReader(path).accounts().cycle->number == 1);
}

TEST_CASE_METHOD(LedgerFile, "migration runs the missing steps, all or none") {
  record_cycle(path, sample_cycle(1000));
  const auto migrate_with = [this](std::initializer_list<std::string_view> later_steps) {
    std::vector<std::string_view> steps(ledger_migrations().begin(), ledger_migrations().end());
    steps.insert(steps.end(), later_steps);
    sql::Connection connection(path, Mode::write);
    sql::Transaction transaction(connection, Mode::write);
    migrate(transaction, steps);
    transaction.commit();
  };
  const std::int64_t version = ask("PRAGMA user_version");
  const std::string_view step = "CREATE TABLE kept AS SELECT job FROM matches";

  CHECK_THROWS_AS(migrate_with({step, "no such statement"}), Error);
  CHECK(ask("PRAGMA user_version") == version);

  migrate_with({step});
  migrate_with({step, "DELETE FROM kept WHERE job = '1.0'"});
  CHECK(ask("PRAGMA user_version") == version + 2);
  CHECK(ask("SELECT count(*) FROM kept") == 2);
}

}  // namespace
}  // namespace parley::accountant
