#include "accountant/ledger/format.h"

#include <fmt/format.h>

#include "accountant/ledger/log_check.h"
#include "accountant/ledger/ownership.h"

namespace parley::accountant {
namespace {

constexpr std::int64_t kApplicationId = 0x50726c79;  // "Prly"

std::uintmax_t size_or_zero(const std::string& file) {
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(file, absent);
  return absent ? 0 : size;
}

// Before SQLite sees them, since it would discard a log that it cannot use.
void check_file_and_log(const std::string& path) {
  std::error_code ignored;
  const std::string log = std::filesystem::weakly_canonical(path, ignored).string() + "-wal";
  if (size_or_zero(log) == 0) return;
  if (size_or_zero(path) == 0) {
    throw sql::Damage(path, fmt::format("the ledger is empty or gone, but its log is there; "
                                        "restore it from a backup, or move {} away to start afresh",
                                        log));
  }
  if (const auto sound_bytes = find_damage_in_log(log)) {
    throw sql::Damage(path,
                      fmt::format("the ledger's log is damaged; restore the ledger from a backup, "
                                  "or give up its latest changes by cutting {} to {} bytes",
                                  log, *sound_bytes));
  }
}

void check_every_page(sql::Connection& connection) {
  // SQLite pads a last page that was cut short.
  const bool is_whole =
      size_or_zero(connection.path()) % connection.integer("PRAGMA page_size") == 0 ||
      size_or_zero(connection.path() + "-wal") > 0;
  sql::Statement check(connection, "PRAGMA quick_check(1)");
  if (is_whole && check.step() && check.text(0) == "ok") return;
  connection.confirm_reads();
  throw sql::Damage(connection.path());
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

std::int64_t inspect_ledger(const std::string& path, bool was_owned) {
  check_file_and_log(path);
  std::error_code fault;
  if (!std::filesystem::exists(path, fault) && !fault) return 0;
  if (fault) throw Error({path}, "cannot use the ledger: " + fault.message());
  // A server takes the lock and then fills the file, so it was not empty when the last one left.
  if (was_owned && std::filesystem::file_size(path, fault) == 0) throw sql::Damage(path);
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (std::filesystem::file_size(path, fault) == 1 || fault) {
    throw Error({path}, "this is not a Parley ledger; check the path");
  }

  sql::Connection connection(path, sql::Connection::Mode::read);
  const sql::Transaction reading(connection, sql::Connection::Mode::read);
  const std::int64_t version = format_version(connection, std::ssize(ledger_migrations()));
  check_every_page(connection);
  return version;
}

std::string existing_ledger(const std::string& path) {
  if (inspect_ledger(path, was_ever_owned(path)) > 0) return path;
  throw Error({path}, fmt::format("there is no ledger here; name another with --db, or make one "
                                  "with 'parley negotiate --machines FILE --jobs FILE --db {}'",
                                  path));
}

}  // namespace parley::accountant
