#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"
#include "config/macro/host.h"
#include "config/macro/table.h"

namespace parley::config {

struct Opening;

// Replaces $(X), $(X:default) and $FUNCTION(...) by their text. All calls on one Expander share
// one bound on work, so use one for a whole task, such as reading a policy. Cycles, bad arguments
// and passed limits throw Error.
class Expander {
 public:
  // Both must outlive the Expander. The table may change between calls.
  Expander(const MacroTable& macros, const Host& host) : macros_(&macros), host_(&host) {}

  std::string expand(const Macro& macro);
  std::string expand(std::string_view text, const Location& where);

  const MacroTable& macros() const { return *macros_; }
  const Host& host() const { return *host_; }
  // So far, in the units of limits.h.
  std::size_t work() const { return work_; }

  // The rest serves the functions, during or after a call of expand.

  // Text that is part of the value being expanded.
  std::string expand_within(std::string_view text);
  // The expansion of the macro of that name, if there is one.
  std::optional<std::string> value_of(std::string_view name);
  // The value of text as a ClassAd expression that reads no ad; nothing if it does not parse.
  // A plain decimal number is taken as C would take it, so "007" and "5." pass.
  std::optional<classad::Value> evaluate(std::string_view text);
  // Blames the macro being expanded.
  [[noreturn]] void fail(std::string_view message) const;

 private:
  void start(const Location& where, std::string_view name);
  void charge(std::size_t work);
  void append_literal(std::string& out, std::string_view text);
  void append_text(std::string& out, std::string_view text);
  void append_macro(std::string& out, const Macro& macro);
  std::size_t append_reference(std::string& out, std::string_view text, const Opening& opening);
  void append_lookup(std::string& out, std::string_view function, std::string_view body);
  bool append_named(std::string& out, std::string_view function, const std::string& name);

  const MacroTable* macros_;
  const Host* host_;
  Location where_;
  std::string subject_;
  std::vector<const Macro*> open_;
  std::size_t depth_ = 0;
  std::size_t work_on_value_ = 0;
  std::size_t work_ = 0;
};

}  // namespace parley::config
