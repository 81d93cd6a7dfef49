#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/macro/expander.h"
#include "config/policy.h"
#include "config/user_list.h"

namespace parley::config {

enum class Range { non_negative, positive, fraction };

// Reads knobs as typed values. One that is invalid throws Error with its place and a remedy.
class KnobReader {
 public:
  // `warnings`, if given, hears of values that may not be what was meant.
  explicit KnobReader(Expander expander, Warnings* warnings = nullptr)
      : expander_(std::move(expander)), warnings_(warnings) {}

  const MacroTable& macros() const { return expander_.macros(); }

  // Expanded and trimmed; empty if the knob is undefined or set to nothing.
  Setting<std::string> text(std::string_view knob);
  // As in HTCondor, a number or boolean that is set to nothing takes its default.
  Setting<std::string> text_or_default(std::string_view knob);

  // These have no value if the knob has neither text nor default. The text may be an expression.
  Setting<std::optional<bool>> boolean(std::string_view knob);
  Setting<std::optional<double>> number(std::string_view knob, Range range);

  // No value if the text is empty.
  Setting<std::optional<classad::Expr>> expression(std::string_view knob);

 private:
  // Says a thing once, however often its knob is read.
  void warn(Diagnostic warning);
  void warn_if_vanished(std::string_view knob, const Setting<std::string>& setting);

  Expander expander_;
  Warnings* warnings_;
  std::set<std::string> said_;
};

// "KNOB = "text" <complaint>"
Diagnostic complain(const Setting<std::string>& setting, std::string_view complaint);
[[noreturn]] void refuse(const Setting<std::string>& setting, std::string_view complaint);

// The words of a list. Refuses quotes, comments and look-alikes, which would pass for words.
std::vector<std::string_view> listed_words(const Setting<std::string>& list);
UserList listed_users(const Setting<std::string>& list);

template <typename T, typename From>
Setting<T> with_value(const Setting<From>& setting, T value) {
  return {std::move(value), setting.knob, setting.where};
}

// For a knob that has a default.
template <typename T>
Setting<T> present(const Setting<std::optional<T>>& setting) {
  return with_value(setting, setting.value.value());
}

}  // namespace parley::config
