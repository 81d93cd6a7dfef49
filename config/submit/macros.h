#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/macro/table.h"
#include "config/submit/submit.h"

namespace parley::submit {

using config::Macro;

// A job's place in its cluster and in its queue statement.
struct Position {
  std::size_t process = 0;
  std::size_t row = 0;
  std::size_t step = 0;
};

// A submit file's macros: those assigned, those predefined, and those that change with each job.
class Macros {
 public:
  Macros(const Context& context, std::string_view file);
  Macros(const Macros&) = delete;
  Macros& operator=(const Macros&) = delete;

  config::MacroTable& table() { return table_; }

  void assign(const Macro& macro);
  // Is applied anew after each later assignment of its name.
  void assign_override(const Macro& macro);

  // A queue statement's variables hide all others until the next call.
  void set_variables(std::span<const std::string> names, const Location& where);
  void set_values(std::span<const std::string_view> values);
  void set_position(const Position& position);
  // Grows whenever something is read that may differ between the jobs of one queue statement.
  std::size_t per_job_reads() const { return per_job_reads_; }

  // What nothing has read since it was assigned, by lower-cased name, without its text.
  const std::map<std::string, Macro>& unread() const { return unread_; }
  // False if something had read the macro, since it was assigned, before the first such call.
  bool take_as_command(const std::string& lower_case_name);

 private:
  struct Counter {
    Macro macro;
    std::size_t Position::*part;
  };

  const Macro* find_per_job(std::string_view name);
  void store(const Macro& macro);

  config::MacroTable table_{""};
  config::MacroTable overridden_{""};  // what the file alone makes of those names
  std::vector<Macro> overrides_;
  std::vector<Counter> counters_;
  std::vector<Macro> variables_;
  std::map<std::string, Macro> unread_;
  std::set<std::string> commands_;  // those taken
  std::size_t per_job_reads_ = 0;
};

}  // namespace parley::submit
