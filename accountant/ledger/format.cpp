#include "accountant/ledger/format.h"

#include <fmt/format.h>

#include "classad/support/error.h"

namespace parley::accountant {
namespace {

constexpr std::int64_t kApplicationId = 0x50726c79;  // "Prly"

// Checking every page takes time in proportion to the history. In a larger file, damage shows when
// a command reaches it, and that command's transaction is rolled back.
constexpr std::uintmax_t kLargestFileCheckedWhole = 32 << 20;

void check_every_page(sql::Connection& connection) {
  sql::Statement check(connection, "PRAGMA quick_check(1)");
  if (check.step() && check.text(0) == "ok") return;
  connection.confirm_reads();
  throw Error({connection.path()},
              "the ledger is damaged; restore it from a backup, or move it away to start afresh");
}

}  // namespace

std::int64_t format_version(sql::Connection& connection, std::int64_t newest) {
  const std::int64_t application = connection.integer("PRAGMA application_id");
  const std::int64_t version = connection.integer("PRAGMA user_version");
  if (application == 0 && version == 0 &&
      connection.integer("SELECT count(*) FROM sqlite_schema") == 0) {
    return 0;
  }
  if (application != kApplicationId || version < 1) {
    throw Error({connection.path()},
                "this is another program's database, not a Parley ledger; check the path");
  }
  if (version > newest) {
    throw Error({connection.path()},
                fmt::format("a newer Parley wrote this ledger (format version {}, and this one "
                            "knows up to {}); upgrade Parley",
                            version, newest));
  }
  return version;
}

void migrate(sql::Transaction& transaction, Migrations migrations) {
  sql::Connection& connection = transaction.connection();
  const std::int64_t newest = std::ssize(migrations);
  const std::int64_t version = format_version(connection, newest);
  if (version == newest) return;
  for (const std::string_view step : migrations.subspan(version)) {
    connection.execute(std::string(step));
  }
  connection.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, newest));
}

std::int64_t inspect_ledger(const std::string& path) {
  std::error_code not_a_file;
  const std::uintmax_t size = std::filesystem::file_size(path, not_a_file);
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (not_a_file || size == 1) throw Error({path}, "this is not a Parley ledger; check the path");

  sql::Connection connection(path, sql::Connection::Mode::read);
  const sql::Transaction reading(connection, sql::Connection::Mode::read);
  const std::int64_t version = format_version(connection, std::ssize(ledger_migrations()));
  if (size <= kLargestFileCheckedWhole) check_every_page(connection);
  return version;
}

std::string existing_ledger(const std::string& path) {
  std::error_code fault;
  if (std::filesystem::exists(path, fault) && inspect_ledger(path) > 0) return path;
  if (fault) throw Error({path}, "cannot use the ledger: " + fault.message());
  throw Error({path}, fmt::format("there is no ledger here; name another with --db, or make one "
                                  "with 'parley negotiate --machines FILE --jobs FILE --db {}'",
                                  path));
}

}  // namespace parley::accountant
