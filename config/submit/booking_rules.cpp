#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/quantities.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

void set_reservation(Draft& draft) {
  const auto reservation = draft.command({"reservation"});
  if (!reservation) return;
  const std::string_view id = reservation->unquoted();
  if (id.empty() || std::ranges::any_of(id, is_space)) {
    reservation->refuse("give one id, as 'parley reserve list' shows it");
  }
  draft.set_text("Reservation", id);
}

// A plain duration, or else arithmetic on seconds.
std::optional<std::int64_t> runtime_seconds(Draft& draft, const Setting& runtime) {
  if (const auto seconds = config::parse_duration(runtime.text)) return seconds;
  const bool arithmetic = runtime.text.find_first_not_of("0123456789+*/() ") == std::string::npos;
  return arithmetic ? std::optional(draft.integer(runtime)) : std::nullopt;
}

void set_max_runtime(Draft& draft) {
  const auto runtime = draft.command({"max_runtime", "MaxRuntime"});
  if (!runtime) return;
  draft.check_separators(*runtime);
  const std::optional<std::int64_t> seconds = runtime_seconds(draft, *runtime);
  if (seconds.value_or(0) <= 0) {
    runtime->refuse("give a length of time above 0, such as 7200, 2h, 1h30m or 02:00:00");
  }
  draft.set_integer("MaxRuntime", *seconds);
}

// What a +Attr line gives. Undefined if it is empty, or reads other attributes.
classad::Value constant_in(Draft& draft, const Setting& setting) {
  if (setting.text.empty()) return {};
  return constant_value(draft.expression(setting));
}

void check_reservation_attribute(Draft& draft) {
  const auto setting = draft.macro("MY.Reservation");
  if (!setting) return;
  const classad::Value id = constant_in(draft, *setting);
  if (id.is(classad::Type::string) || id.is(classad::Type::integer)) return;
  const bool lacks_quotes = is_identifier(setting->text) &&
                            !equal_ignoring_case(setting->text, "undefined") &&
                            !draft.macro(fmt::format("MY.{}", setting->text));
  if (lacks_quotes || !id.is_undefined()) setting->refuse("give an id in quotes, such as \"r12\"");
}

void check_max_runtime_attribute(Draft& draft) {
  const auto setting = draft.macro("MY.MaxRuntime");
  if (!setting) return;
  const classad::Value seconds = constant_in(draft, *setting);
  if (seconds.is_undefined()) return;
  if (seconds.is(classad::Type::boolean) || !(seconds.number().value_or(0) > 0)) {
    setting->refuse("give a number of seconds above 0, or write as in max_runtime = 2h");
  }
}

}  // namespace

std::span<const Rule> booking_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"reservation", set_reservation},
      {"max_runtime", set_max_runtime},
      {"", check_reservation_attribute},
      {"", check_max_runtime_attribute},
  });
  return kRules;
}

}  // namespace parley::submit
