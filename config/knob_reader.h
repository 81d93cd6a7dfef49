#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "config/macro/expander.h"
#include "config/policy.h"

namespace parley::config {

enum class Range { non_negative, positive, fraction };

// Reads knobs as typed values. One that is invalid throws Error with its place and a remedy.
class KnobReader {
 public:
  explicit KnobReader(Expander expander) : expander_(std::move(expander)) {}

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
  Expander expander_;
};

// "KNOB = "text" <complaint>"
Diagnostic complain(const Setting<std::string>& setting, std::string_view complaint);
[[noreturn]] void refuse(const Setting<std::string>& setting, std::string_view complaint);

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
