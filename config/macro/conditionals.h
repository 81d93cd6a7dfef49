#pragma once

#include <string_view>
#include <vector>

#include "config/macro/expander.h"
#include "config/macro/lines.h"

namespace parley::config {

// The if, elif, else and endif lines of one file. Faults throw Error.
class Conditionals {
 public:
  Conditionals(Expander& expander, Warnings& warnings)
      : expander_(&expander), warnings_(&warnings) {}

  // Follows the line if it is one of the four, and says whether it was.
  bool follow(const Line& line);
  // Whether other lines take effect here.
  bool active() const { return open_.empty() || open_.back().state == State::taking; }
  void end_of_file() const;

 private:
  enum class State { seeking, taking, done };
  struct Branching {
    Location where;
    State state = State::seeking;
    bool has_else = false;
  };

  Branching& innermost(std::string_view keyword, const Location& where);
  void begin_branch(std::string_view condition, const Location& where);

  Expander* expander_;
  Warnings* warnings_;
  std::vector<Branching> open_;
};

}  // namespace parley::config
