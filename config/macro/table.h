#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "classad/support/error.h"

namespace parley::config {

struct Macro {
  std::string name;         // as last spelled
  std::string text;         // unexpanded, but for references to itself
  Location where;           // empty for a default
  bool is_written = false;  // by a line of its own, not by a template
};

// Macros by name, in any case, as one subsystem sees them.
class MacroTable {
 public:
  // "SUBSYSTEM.X" hides "X". With an empty subsystem, no prefix is special.
  explicit MacroTable(std::string_view subsystem);

  void set_default(std::string_view name, std::string_view text);
  // References to `name` in `text` take its earlier value at once. Throws Error past a limit.
  void assign(std::string_view name, std::string_view text, const Location& where);
  // Likewise, for a line that a person wrote, so that replaced() can tell of it.
  void assign_and_remember(std::string_view name, std::string_view text, const Location& where);
  // The last such line whose different text a later one replaced outright. Null if there is none.
  const Macro* replaced(std::string_view name) const;

  // Is asked first at every find. What it returns, unless null, hides the table's own macro.
  using Overlay = std::function<const Macro*(std::string_view name)>;
  void set_overlay(Overlay overlay) { overlay_ = std::move(overlay); }

  // Null if neither assigned nor given a default. Valid until the next assignment.
  const Macro* find(std::string_view name) const;
  const Macro* find_default(std::string_view name) const;
  // In order of lower-cased name.
  std::vector<const Macro*> assigned() const;

  std::string_view without_prefix(std::string_view name) const;

 private:
  bool extend_in_place(std::string_view name, std::string_view text, const Location& where);
  std::string resolve_self_references(std::string_view name, std::string_view text,
                                      const Location& where);

  std::string prefix_;
  Overlay overlay_;
  std::map<std::string, Macro> assigned_;
  std::map<std::string, Macro> defaults_;
  std::map<std::string, Macro> replaced_;
  std::size_t bytes_copied_ = 0;
};

}  // namespace parley::config
