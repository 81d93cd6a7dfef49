#include "config/knob_reader.h"

#include <cmath>

#include <fmt/format.h>

#include "classad/parse.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/quoting.h"

namespace parley::config {
namespace {

// The remedy for a common slip that the text shows, else `usual`.
std::string_view remedy_for(std::string_view text, std::string_view usual) {
  if (text.find('#') != std::string_view::npos) return "put the comment on a line of its own";
  if (text.starts_with('"')) return "remove the quotes";
  return usual;
}

std::string_view number_remedy(std::string_view text) {
  if (lookalike_in(text)) return "retype it in plain ASCII";
  if (text.ends_with('%')) return "write a share as a fraction, such as 0.25";
  if (comma_slip_in(text) || text.find_first_not_of("0123456789,.'_ ") == std::string_view::npos) {
    return "write decimals with a point, and thousands with no separator";
  }
  return remedy_for(text, "write a number with no unit, or arithmetic on numbers and $(MACROS)");
}

std::optional<std::string_view> range_complaint(double number, Range range) {
  if (range == Range::positive && number <= 0) return "is not above 0; write a positive number";
  if (number < 0) return "is negative; write 0 or more";
  if (range == Range::fraction && number > 1) {
    return "is above 1; write a fraction of the parent's quota, such as 0.25 for 25%";
  }
  return std::nullopt;
}

std::optional<std::string> doubt_about(std::string_view text, double number, Range range) {
  if (number == 0 && text.find('/') != std::string_view::npos && !text.starts_with('0')) {
    return "is 0, as integers divide whole; write 1.0 / 3";
  }
  const auto slip = range == Range::fraction ? std::nullopt : point_slip_in(text);
  return slip ? std::optional("is ambiguous: " + *slip) : std::nullopt;
}

void require_plain_list(const Setting<std::string>& list) {
  if (list.value.find('#') != std::string::npos) {
    refuse(list, "holds a comment; put that on a line of its own");
  }
  if (list.value.find_first_of("\"{}") != std::string::npos) {
    refuse(list, "is not a plain list; remove the quotes and braces");
  }
  if (list.value.find(';') != std::string::npos) {
    refuse(list, "is not a plain list; put commas between its items, not semicolons");
  }
  if (lookalike_in(list.value)) refuse(list, "is not a plain list; retype it in plain ASCII");
}

}  // namespace

Diagnostic complain(const Setting<std::string>& setting, std::string_view complaint) {
  return {setting.where,
          fmt::format("{} = {} {}", setting.knob, excerpt(setting.value), complaint)};
}

void refuse(const Setting<std::string>& setting, std::string_view complaint) {
  throw Error(setting.where, complain(setting, complaint).message);
}

std::vector<std::string_view> listed_words(const Setting<std::string>& list) {
  require_plain_list(list);
  return split_list(list.value);
}

UserList listed_users(const Setting<std::string>& list) {
  require_plain_list(list);
  return UserList::of(list.value);
}

void KnobReader::warn(Diagnostic warning) {
  if (warnings_ == nullptr || !said_.insert(warning.message).second) return;
  warnings_->push_back(std::move(warning));
}

void KnobReader::warn_if_vanished(std::string_view knob, const Setting<std::string>& setting) {
  if (!setting.value.empty() || setting.where.file.empty()) return;
  const std::string& written = macros().find(knob)->text;
  if (written.empty() || written.ends_with(":)")) return;  // $(NAME:) may be empty.
  warn({setting.where, fmt::format("{} = {} expands to nothing, so it is not set", setting.knob,
                                   excerpt(written))});
}

Setting<std::string> KnobReader::text(std::string_view knob) {
  const Macro* macro = macros().find(knob);
  if (macro == nullptr) return {{}, std::string(knob)};
  return {std::string(trim(expander_.expand(*macro))), macro->name, macro->where};
}

Setting<std::string> KnobReader::text_or_default(std::string_view knob) {
  Setting<std::string> setting = text(knob);
  warn_if_vanished(knob, setting);
  const Macro* usual = macros().find_default(knob);
  if (!setting.value.empty() || usual == nullptr) return setting;
  return {usual->text, usual->name};
}

Setting<std::optional<bool>> KnobReader::boolean(std::string_view knob) {
  const Setting<std::string> setting = text_or_default(knob);
  if (setting.value.empty()) return with_value(setting, std::optional<bool>());
  const std::optional<classad::Value> value = expander_.evaluate(setting.value);
  if (!value || !value->number()) {
    refuse(setting,
           fmt::format("is not a boolean; {}", remedy_for(setting.value, "write true or false")));
  }
  return with_value(setting, std::optional(value->is_true()));
}

Setting<std::optional<double>> KnobReader::number(std::string_view knob, Range range) {
  const Setting<std::string> setting = text_or_default(knob);
  if (setting.value.empty()) return with_value(setting, std::optional<double>());
  const classad::Value value = expander_.evaluate(setting.value).value_or(classad::Value());
  const std::optional<double> amount = value.number();
  if (!amount || !std::isfinite(*amount) || value.type() == classad::Type::boolean) {
    refuse(setting, fmt::format("is not a number; {}", number_remedy(setting.value)));
  }
  if (const auto complaint = range_complaint(*amount, range)) refuse(setting, *complaint);
  if (const auto doubt = doubt_about(setting.value, *amount, range)) {
    warn(complain(setting, *doubt));
  }
  return with_value(setting, amount);
}

Setting<std::optional<classad::Expr>> KnobReader::expression(std::string_view knob) {
  const Setting<std::string> setting = text(knob);
  warn_if_vanished(knob, setting);
  std::optional<classad::Expr> expr;
  try {
    if (!setting.value.empty()) {
      expr = classad::parse_expression(setting.value, classad::Syntax::old_style);
    }
  } catch (const Error& error) {
    const Diagnostic& fault = error.diagnostic();
    refuse(setting, fmt::format("is not an expression: at column {}, {}", fault.where.column,
                                fault.message));
  }
  if (const auto slip = expr ? quoting_slip(*expr, Wanted::expression) : std::nullopt) {
    warn({setting.where, fmt::format("{} {}", setting.knob, *slip)});
  }
  return with_value(setting, std::move(expr));
}

}  // namespace parley::config
