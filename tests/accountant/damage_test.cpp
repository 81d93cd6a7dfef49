#include <fstream>

#include <fmt/core.h>

#include "tests/accountant/ledger_file.h"

namespace parley::accountant {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kFrame = 24 + kPage;  // of the log, after a header of 32 bytes

void spoil(const std::string& file, std::size_t offset, std::size_t bytes, char with = 'x') {
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  stream.seekp(static_cast<std::streamoff>(offset)) << std::string(bytes, with);
}

struct UsedLedger : testing::LedgerFile {
  UsedLedger() { record(1000); }

  void record(std::int64_t time) const { testing::record_cycle(path, testing::sample_cycle(time)); }
  std::size_t page_of(const std::string& table) const {
    return kPage * (ask("SELECT rootpage FROM sqlite_schema WHERE name = '" + table + "'") - 1);
  }
  void check_reported(const std::string& complaint = "damaged") const {
    check_refused_untouched(complaint);
    const auto before = files();
    CHECK_THROWS_WITH(Ledger::own(path), Catch::Contains(complaint));
    std::filesystem::remove(path + ".lock");
    CHECK((files() == before));
  }

  // As after a crash, cycles 2 to 4 are in the log alone.
  void leave_a_log() const {
    {
      const LedgerReader holds_the_log(path);
      for (const std::int64_t time : {2000, 3000, 4000}) record(time);
      for (const std::string& file : {path, log}) std::filesystem::copy(file, file + ".kept");
    }
    for (const std::string& file : {path, log}) std::filesystem::rename(file + ".kept", file);
  }

  std::string log = path + "-wal";
};

TEST_CASE_METHOD(UsedLedger, "a damaged ledger is reported and left as it is") {
  const std::size_t size = std::filesystem::file_size(path);
  SECTION("cut short") {
    std::filesystem::resize_file(path, GENERATE_COPY(std::size_t{50}, kPage, size / 2, size - 1));
    check_reported();
  }
  SECTION("zeroed") {
    const std::size_t first = GENERATE(std::size_t{0}, kPage);
    spoil(path, first, size - first, '\0');
    check_reported();
  }
  SECTION("in any one page") {
    const std::string sound = testing::contents_of(path);
    for (std::size_t page = 0; page < size; page += kPage) {
      CAPTURE(page);
      overwrite(sound);
      spoil(path, page, kPage, page / kPage % 2 == 0 ? 'x' : '\0');
      check_refused_untouched("damaged");
    }
  }
  SECTION("however large it is") {
    run_sql("PRAGMA synchronous = OFF; CREATE TABLE bulk AS SELECT zeroblob(33 << 20)");
    spoil(path, page_of("tokens"), kPage);
    CHECK_THROWS_WITH(record(2000), Catch::Contains("damaged"));
    CHECK_THROWS_WITH(LedgerReader(path), Catch::Contains("damaged"));
  }
  SECTION("emptied after a server had it") {
    Ledger::own(path);
    overwrite("");
    CHECK_THROWS_WITH(Ledger::own(path), Catch::Contains("damaged"));
    std::filesystem::remove(path);
    CHECK_NOTHROW(Ledger::own(path));
  }
}

TEST_CASE_METHOD(UsedLedger, "a damaged log is reported, where SQLite would drop its commits") {
  leave_a_log();
  SECTION("in its header") {
    spoil(log, GENERATE(0, 9, 17, 30), 1, '\x55');
    check_reported("to 0 bytes");
  }
  SECTION("in a frame") {
    spoil(log, 32 + kFrame + GENERATE(0, 10, 2000), 4);
    check_reported(fmt::format("to {} bytes", 32 + kFrame));
    std::filesystem::resize_file(log, 32 + kFrame);
    CHECK(LedgerReader(path).accounts().cycle->number == 1);
  }
  SECTION("when its ledger is empty or gone") {
    overwrite("");
    if (GENERATE(false, true)) std::filesystem::remove(path);
    check_reported("its log is there");
  }
  SECTION("but a last transaction that a power cut tore is only undone") {
    spoil(log, std::filesystem::file_size(log) - GENERATE(1, 2) * kFrame, kFrame, '\0');
    CHECK(LedgerReader(path).accounts().cycle->number == 3);
  }
}

TEST_CASE_METHOD(UsedLedger, "a server writes no more once it has met damage") {
  const std::size_t tokens = page_of("tokens");
  std::optional<Ledger> ledger = Ledger::own(path);
  Ledger::Transaction transaction = ledger->begin();
  transaction.set_terms("new@x", {});
  transaction.commit();

  SECTION("in a page") {
    spoil(path, tokens, kPage);
    const std::string before = testing::contents_of(path);
    CHECK_THROWS_AS(ledger->begin().connection().integer("SELECT id FROM tokens NOT INDEXED"),
                    sql::Damage);
    CHECK_THROWS_WITH(ledger->begin(), Catch::Contains("damaged"));
    ledger.reset();
    CHECK((testing::contents_of(path) == before));
  }
  SECTION("or its file has gone") {
    std::filesystem::rename(path, path + ".away");
    CHECK_THROWS_WITH(ledger->begin(), Catch::Contains("moved"));
    std::filesystem::rename(path + ".away", path);
    CHECK_NOTHROW(ledger->begin());
  }
}

TEST_CASE_METHOD(UsedLedger, "a backup has what is committed, and replaces nothing") {
  const testing::Scratch elsewhere;
  const std::string copy = elsewhere.path("copy.db");
  Ledger ledger = Ledger::own(path);
  for (const std::string name : {"committed@x", "pending@x"}) {
    Ledger::Transaction transaction = ledger.begin();
    transaction.set_terms(name, {});
    name == "pending@x" ? back_up(path, copy) : transaction.commit();
  }
  CHECK(std::filesystem::status(copy).permissions() == std::filesystem::perms{0600});
  CHECK(std::distance(std::filesystem::directory_iterator(elsewhere.folder()), {}) == 1);
  Ledger restored = Ledger::open(copy);
  const Standings standings = restored.begin().standings();
  CHECK(standings.submitters.contains("committed@x"));
  CHECK_FALSE(standings.submitters.contains("pending@x"));

  elsewhere.write("crashed.db-wal", "a log");
  std::filesystem::create_symlink("nowhere", elsewhere.path("link.db"));
  for (const std::string& taken :
       {copy, path, elsewhere.path("crashed.db"), elsewhere.path("link.db")}) {
    CHECK_THROWS_WITH(back_up(path, taken), Catch::Contains("in the copy's way"));
  }
  CHECK_THROWS_WITH(back_up(path, elsewhere.path("no/folder.db")), Catch::Contains("No such"));
}

TEST_CASE_METHOD(UsedLedger, "the log shrinks again after a large transaction") {
  Ledger ledger = Ledger::own(path);
  for (const char* text :
       {"CREATE TABLE bulk AS SELECT zeroblob(20 << 20)", "DELETE FROM cycles"}) {
    Ledger::Transaction transaction = ledger.begin(Durability::lazy);
    transaction.connection().execute(text);
    transaction.commit();
  }
  CHECK(std::filesystem::file_size(log) <= 16 << 20);
}

}  // namespace
}  // namespace parley::accountant
