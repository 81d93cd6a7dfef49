#include "accountant/ledger/sqlite.h"

#include <chrono>
#include <cstring>
#include <thread>

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

namespace parley::accountant::sql {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kLongestWait = std::chrono::minutes(1);
constexpr int kLogBytesKept = 16 << 20;

std::string explain(int result, sqlite3* handle) {
  switch (result) {
    case SQLITE_BUSY:
      return "another program is keeping the ledger locked; try again when it has finished";
    case SQLITE_FULL:
      return "the disk is full; make room and try again";
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (const int cause = sqlite3_system_errno(handle); cause != 0) {
        return fmt::format("cannot use the ledger: {}", std::strerror(cause));
      }
      [[fallthrough]];
    default:
      return fmt::format("cannot use the ledger: {}", sqlite3_errmsg(handle));
  }
}

bool present(const std::string& file) { return access(file.c_str(), F_OK) == 0; }

// SQLite keeps its log beside the file, so writing takes the folder too.
bool may_write(const fs::path& file) {
  return access(file.parent_path().c_str(), W_OK) == 0 &&
         (!present(file) || access(file.c_str(), W_OK) == 0);
}

std::string immutable_uri(const fs::path& file) {
  std::string uri = "file://";
  for (const char c : file.native()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", c) : std::string(1, c);
  }
  return uri + "?immutable=1";
}

}  // namespace

Damage::Damage(const std::string& path)
    : Damage(path,
             "the ledger is damaged; restore it from a backup, or move it away to start afresh") {}

void Connection::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

Connection::Connection(std::string path, Mode mode) : path_(std::move(path)) {
  std::error_code fault;
  const fs::path file = fs::weakly_canonical(fs::absolute(path_, fault), fault);
  if (fault) throw Error({path_}, "cannot use the ledger: " + fault.message());

  if (mode == Mode::read) {
    open_to_read(file);
  } else if (!present(file.parent_path())) {
    throw Error({path_}, "the ledger's folder does not exist; create it first");
  } else if (!may_write(file)) {
    throw Error({path_}, "cannot change the ledger without the right to write it and its folder");
  } else {
    open(file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  }
}

void Connection::open_to_read(const fs::path& file) {
  if (present(file.native() + "-wal") || present(file.native() + "-journal")) {
    // A connection that could write would fold these into the file.
    open(file, SQLITE_OPEN_READONLY);
  } else if (may_write(file)) {
    // A read-only connection would leave behind the -wal and -shm files that it makes.
    open(file, SQLITE_OPEN_READWRITE);
    execute("PRAGMA query_only = ON");
  } else {
    // Locking needs those two files. We cannot make them, or they would shut the owner out.
    std::error_code ignored;
    unlocked_since_ = fs::last_write_time(file, ignored);
    open(immutable_uri(file), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  }
}

void Connection::open(const std::string& name, int flags) {
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(result);
  check(sqlite3_busy_timeout(handle, static_cast<int>(kLongestWait.count())));
}

void Connection::execute(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Connection::integer(std::string_view query) {
  Statement statement(*this, query);
  return statement.step() ? statement.integer(0) : 0;
}

void Connection::use_write_ahead_log() {
  // The switch upgrades a read lock, and there SQLite gives up at once rather than risk deadlock.
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  const auto attempt = [this] {
    return sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
  };
  int result = attempt();
  while (result == SQLITE_BUSY && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    result = attempt();
  }
  check(result);
  // A log is never shortened by default, however large one transaction or a slow reader made it.
  execute(fmt::format("PRAGMA journal_size_limit = {}", kLogBytesKept));
}

void Connection::copy_from(Connection& source) {
  sqlite3_backup* backup = sqlite3_backup_init(handle_.get(), "main", source.handle_.get(), "main");
  if (backup == nullptr) return check(sqlite3_errcode(handle_.get()));
  // In several steps, each write to the source would start it over.
  const int result = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (result != SQLITE_DONE) check(result);
  source.confirm_reads();
}

void Connection::confirm_reads() const {
  std::error_code ignored;
  if (unlocked_since_ && *unlocked_since_ != fs::last_write_time(path_, ignored)) {
    throw Error({path_}, "the ledger changed while it was being read; try again");
  }
}

void Connection::check(int result) {
  if (result == SQLITE_OK) return;
  confirm_reads();  // A change under an unlocked reader can look like damage.
  if (result != SQLITE_CORRUPT && result != SQLITE_NOTADB) {
    throw Error({path_}, explain(result, handle_.get()));
  }
  met_damage_ = true;
  // Closing would fold the log into the damaged file. An empty one may as well be removed.
  std::error_code absent;
  const bool has_log =
      fs::file_size(fs::weakly_canonical(path_, absent).string() + "-wal", absent) > 0 && !absent;
  if (has_log) sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  if (result == SQLITE_CORRUPT) throw Damage(path_);
  throw Damage(path_, "this is not a Parley ledger, or its start is damaged; check the path");
}

void Connection::check_fit_to_write() {
  if (met_damage_) throw Damage(path_);
  // In WAL mode SQLite would go on writing to a file that nobody can open.
  int moved = 0;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved == 0) return;
  throw Damage(path_, "the ledger was moved, removed or replaced while in use; put it back");
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }

Statement::Statement(Connection& connection, std::string_view text) : connection_(&connection) {
  sqlite3_stmt* handle = nullptr;
  connection.check(sqlite3_prepare_v2(connection.handle_.get(), text.data(),
                                      static_cast<int>(text.size()), &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::step() {
  const int result = sqlite3_step(handle_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) connection_->check(result);
  return result == SQLITE_ROW;
}

void Statement::reset() {
  sqlite3_reset(handle_.get());
  bound_ = 0;
}

void Statement::bind_one(int parameter, std::int64_t value) {
  connection_->check(sqlite3_bind_int64(handle_.get(), parameter, value));
}

void Statement::bind_one(int parameter, double value) {
  connection_->check(sqlite3_bind_double(handle_.get(), parameter, value));
}

void Statement::bind_one(int parameter, std::string_view value) {
  const char* bytes = value.empty() ? "" : value.data();  // A null pointer would bind NULL.
  connection_->check(sqlite3_bind_text64(handle_.get(), parameter, bytes, value.size(),
                                         SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind_one(int parameter, const std::optional<double>& value) {
  if (value) return bind_one(parameter, *value);
  connection_->check(sqlite3_bind_null(handle_.get(), parameter));
}

void Statement::bind_one(int parameter, const std::optional<std::int64_t>& value) {
  if (value) return bind_one(parameter, *value);
  connection_->check(sqlite3_bind_null(handle_.get(), parameter));
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::optional<double> Statement::optional_real(int column) const {
  return is_null(column) ? std::nullopt : std::optional(real(column));
}

std::string_view Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Transaction::RollBack::operator()(Connection* connection) const {
  // This fails, harmlessly, where the error that led here has rolled back already.
  sqlite3_exec(connection->handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Transaction::Transaction(Connection& connection, Connection::Mode mode) {
  if (mode == Connection::Mode::write) connection.check_fit_to_write();
  connection.execute(mode == Connection::Mode::write ? "BEGIN IMMEDIATE" : "BEGIN");
  connection_.reset(&connection);
}

void Transaction::commit() {
  connection_->execute("COMMIT");
  [[maybe_unused]] const Connection* committed = connection_.release();
}

}  // namespace parley::accountant::sql
