#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "config/macro/expander.h"
#include "config/macro/lines.h"
#include "config/macro/statement.h"

namespace parley::config {

// A language that builds on configuration's, as that of submit files does.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Sees each line that takes effect, but for conditionals. False leaves it to the Interpreter.
  virtual bool follow(const Line& line, LineReader& lines) = 0;
  // Whether a line plainly begins a statement that configuration lacks.
  virtual bool begins_own_statement(std::string_view line) const = 0;
};

// Follows the statements of files into a table. Its limits hold over all that it reads, and
// faults throw Error.
class Interpreter {
 public:
  // All must outlive the Interpreter.
  Interpreter(MacroTable& macros, const Host& host, Warnings& warnings, Dialect* dialect = nullptr)
      : macros_(&macros), warnings_(&warnings), dialect_(dialect), expander_(macros, host) {}

  // False if there is no such file. `asked` is the line that names it, if any.
  [[nodiscard]] bool read_file(const std::string& path, const Location& asked);
  void read_text(std::string_view text, const std::string& file);

  // Whether the first text was what `condor_config_val -dump` prints.
  bool began_with_dump() const { return began_with_dump_; }

 private:
  void follow(const Line& line, LineReader& lines);
  bool follow_directive(const Statement& statement, const Location& where);
  void assign(const Statement& statement, const Location& where, LineReader& lines);
  void include(const Statement& statement, const Location& where);

  MacroTable* macros_;
  Warnings* warnings_;
  Dialect* dialect_;
  Expander expander_;
  std::vector<std::string> open_files_;
  std::size_t files_read_ = 0;
  std::size_t bytes_read_ = 0;
  bool began_with_dump_ = false;
};

// "script |" asks for a command's output in place of a file.
inline bool is_command(std::string_view source) { return source.ends_with('|'); }
std::string command_refusal(std::string_view command);

}  // namespace parley::config
