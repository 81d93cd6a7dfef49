#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "classad/support/error.h"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite. Every failure is an Error that names the file. One thread at a time.
namespace parley::accountant::sql {

// The file is not as SQLite or Parley left it.
class Damage : public Error {
 public:
  explicit Damage(const std::string& path);
  Damage(const std::string& path, std::string message) : Error({path}, std::move(message)) {}
};

class Connection {
 public:
  enum class Mode {
    read,   // changes no byte of the file, and needs no right to write it or its folder
    write,  // creates the file if it is missing
  };

  // `path` is only ever a file's name, never a URI or ":memory:".
  Connection(std::string path, Mode mode);

  const std::string& path() const { return path_; }

  // Runs statements that take no values.
  void execute(const std::string& statements);
  // The first column of the first row.
  std::int64_t integer(std::string_view query);

  // Lets readers work beside a writer. Not inside a transaction.
  void use_write_ahead_log();

  // Replaces all that is here with one consistent state of the source. Neither is in a transaction.
  void copy_from(Connection& source);

  // A reader with no right to write may be unable to lock. It calls this before trusting what it
  // read, and gets an Error if a writer came meanwhile.
  void confirm_reads() const;

 private:
  friend class Statement;
  friend class Transaction;

  struct Close {
    void operator()(sqlite3* handle) const;
  };

  void open(const std::string& name, int flags);
  void open_to_read(const std::filesystem::path& file);
  void check(int result);
  void check_fit_to_write();

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::optional<std::filesystem::file_time_type> unlocked_since_;
  bool met_damage_ = false;
};

// Must not outlive its connection.
class Statement {
 public:
  Statement(Connection& connection, std::string_view text);

  // Starts over with these values for the parameters. Text is not copied, so it must last until the
  // last step.
  template <typename... Values>
  Statement& bind(const Values&... values) {
    reset();
    return bind_more(values...);
  }
  // Gives values for the parameters that follow.
  template <typename... Values>
  Statement& bind_more(const Values&... values) {
    (bind_one(++bound_, values), ...);
    return *this;
  }
  // Whether there is another row.
  bool step();
  // For a statement that gives no rows.
  template <typename... Values>
  void run(const Values&... values) {
    bind(values...).step();
  }

  // Columns of the current row, from 0. Text lasts until the next step.
  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::optional<double> optional_real(int column) const;
  std::string_view text(int column) const;

  // Copies the current row's columns, in order from `first`.
  template <typename... Targets>
  void read(int first, Targets&... targets) const {
    (read_one(first++, targets), ...);
  }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };

  void reset();
  void bind_one(int parameter, std::int64_t value);
  void bind_one(int parameter, double value);
  void bind_one(int parameter, std::string_view value);
  void bind_one(int parameter, const std::optional<double>& value);
  void bind_one(int parameter, const std::optional<std::int64_t>& value);

  void read_one(int column, std::int64_t& target) const { target = integer(column); }
  void read_one(int column, bool& target) const { target = integer(column) != 0; }
  void read_one(int column, double& target) const { target = real(column); }
  void read_one(int column, std::optional<double>& target) const { target = optional_real(column); }
  void read_one(int column, std::optional<std::int64_t>& target) const {
    target = is_null(column) ? std::nullopt : std::optional(integer(column));
  }
  void read_one(int column, std::string& target) const { target = text(column); }

  Connection* connection_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
  int bound_ = 0;
};

// Rolls back unless committed. A writing one waits for its turn before it reads anything, so what
// it read still holds when it commits. A connection that has met damage begins no writing one.
class Transaction {
 public:
  Transaction(Connection& connection, Connection::Mode mode);

  Connection& connection() const { return *connection_; }
  // Ends the transaction; nothing else may be called afterwards.
  void commit();

 private:
  struct RollBack {
    void operator()(Connection* connection) const;
  };

  std::unique_ptr<Connection, RollBack> connection_;
};

}  // namespace parley::accountant::sql
