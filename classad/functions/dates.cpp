// The clock, dates and durations.
#include <array>
#include <cstdlib>
#include <ctime>

#include <fmt/core.h>

#include "classad/evaluation/operators.h"
#include "classad/functions/conversions.h"
#include "classad/functions/function.h"
#include "classad/times.h"

namespace parley::classad {
namespace {

bool is_quantity(const Value& value) { return value.is(Type::integer) || value.is(Type::real); }

// Unix seconds count as a time in the local zone.
std::optional<AbsoluteTime> moment_of(const Value& value) {
  if (value.is(Type::absolute_time)) return value.as_absolute_time();
  return is_quantity(value) ? std::optional(in_local_zone(coerce_to_integer(value).value()))
                            : std::nullopt;
}

Value unix_time(const Arguments& arguments) { return Value::integer(arguments.evaluation.now()); }

Value current_time(const Arguments& arguments) {
  return Value::absolute_time(in_local_zone(arguments.evaluation.now()));
}

Value time_zone_offset(const Arguments& arguments) {
  return Value::relative_time(in_local_zone(arguments.evaluation.now()).offset);
}

Value day_time(const Arguments& arguments) {
  const auto date = calendar_of(in_local_zone(arguments.evaluation.now()));
  return date ? Value::relative_time(date->tm_hour * 3600 + date->tm_min * 60 + date->tm_sec)
              : Value::error();
}

// absTime(), absTime(time) or absTime(time, zone offset).
Value make_absolute_time(const Arguments& arguments) {
  if (arguments.size() == 0) return current_time(arguments);
  const Value& given = arguments[0];
  const bool zoned = arguments.size() == 2;
  if (zoned && !is_quantity(arguments[1]) && !arguments[1].is(Type::relative_time)) {
    return Value::error();
  }
  if (given.is_undefined() || given.is(Type::absolute_time)) return given;
  auto time = given.is(Type::string) ? parse_absolute_time(given.as_string()) : moment_of(given);
  if (given.is(Type::relative_time)) time = in_local_zone(coerce_to_integer(given).value());
  if (!time) return Value::error();
  if (zoned) time->offset = static_cast<std::int32_t>(coerce_to_integer(arguments[1]).value());
  return Value::absolute_time(*time);
}

Value make_relative_time(const Arguments& arguments) {
  const Value& given = arguments[0];
  if (given.is(Type::relative_time)) return given;
  const auto seconds =
      given.is(Type::string) ? parse_relative_time(given.as_string()) : coerce_to_real(given);
  return seconds && !given.is(Type::boolean) ? Value::relative_time(*seconds) : Value::error();
}

// `unit` and `range` pick the field from a duration, where it has one.
template <int std::tm::*field, int base, std::int64_t unit = 0, std::int64_t range = 0>
Value time_field(const Arguments& arguments) {
  const Value& time = arguments[0];
  if constexpr (unit != 0) {
    if (time.is(Type::relative_time)) {
      return Value::integer(coerce_to_integer(time).value() / unit % range);
    }
  }
  if (!time.is(Type::absolute_time)) return Value::error();
  const auto date = calendar_of(in_local_zone(time.as_absolute_time().seconds));
  return date ? Value::integer(std::int64_t{(*date).*field} + base) : Value::error();
}

Value whole_days(const Arguments& arguments) {
  if (!arguments[0].is(Type::relative_time)) return Value::error();
  return Value::integer(coerce_to_integer(arguments[0]).value() / 86400);
}

Attribute time_part(std::string_view name, std::int64_t value) {
  return {Name(name), Expr(Value::integer(value))};
}

// The first part that is not zero carries the sign.
Ad duration_as_ad(double length) {
  const SplitDuration parts = split_duration(length);
  const auto sign = [&](bool leads) { return parts.negative && leads ? -1 : 1; };
  return Ad({{Name("Type"), Expr(Value::string("RelativeTime"))},
             time_part("Days", parts.days * sign(true)),
             time_part("Hours", parts.hours * sign(length > -86400)),
             time_part("Minutes", parts.minutes * sign(length > -3600)),
             {Name("Seconds"), Expr(Value::real(parts.seconds * sign(length > -60)))}});
}

Ad date_as_ad(const std::tm& date) {
  return Ad({{Name("Type"), Expr(Value::string("AbsoluteTime"))},
             time_part("Year", date.tm_year + 1900L),
             time_part("Month", date.tm_mon + 1),
             time_part("Day", date.tm_mday),
             time_part("Hours", date.tm_hour),
             time_part("Minutes", date.tm_min),
             time_part("Seconds", date.tm_sec),
             time_part("Offset", date.tm_gmtoff)});
}

Value split_time(const Arguments& arguments) {
  constexpr std::size_t kStepsOfAnAd = 50;
  Evaluation& evaluation = arguments.evaluation;
  evaluation.spend(kStepsOfAnAd);
  if (arguments[0].is(Type::relative_time)) {
    return evaluation.make_ad(duration_as_ad(arguments[0].as_relative_time()), arguments.frame);
  }
  const auto moment = moment_of(arguments[0]);
  const auto date = moment ? calendar_of(*moment) : std::nullopt;
  return date ? evaluation.make_ad(date_as_ad(*date), arguments.frame) : Value::error();
}

Value format_time(const Arguments& arguments) {
  const auto moment = moment_of(arguments.size() == 0 ? unix_time(arguments) : arguments[0]);
  auto date = moment ? calendar_of(*moment) : std::nullopt;
  if (!date) return Value::error();
  // In the local zone, this also gives %Z its name.
  const std::time_t seconds = moment->seconds;
  if (in_local_zone(seconds).offset == moment->offset) localtime_r(&seconds, &*date);
  std::array<char, 1024> text{};
  const std::string format(arguments.string(1, "%c"));
  return Value::string(
      {text.data(), std::strftime(text.data(), text.size(), format.c_str(), &*date)});
}

// "days+hh:mm:ss", from the first part that is not zero.
Value interval(const Arguments& arguments) {
  const auto seconds = coerce_to_integer(arguments[0]);
  if (!seconds) return Value::error();
  const SplitDuration parts = split_duration(static_cast<double>(*seconds));
  std::string text = fmt::format("{}+{:02}:{:02}:{:02}", parts.days, parts.hours, parts.minutes,
                                 static_cast<int>(parts.seconds));
  text.erase(0, std::min(text.find_first_not_of("0+:"), text.size() - 1));
  return Value::string(parts.negative ? "-" + text : text);
}

}  // namespace

std::span<const Function> date_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"time", "", mismatch, unix_time},
      {"currentTime", "", mismatch, current_time},
      {"timeZoneOffset", "", mismatch, time_zone_offset},
      {"dayTime", "", mismatch, day_time},
      {"absTime", "|vv", accepted, make_absolute_time},
      {"relTime", "v", undefined, make_relative_time},
      {"getYear", "v", mismatch, time_field<&std::tm::tm_year, 1900>},
      {"getMonth", "v", mismatch, time_field<&std::tm::tm_mon, 1>},
      {"getDayOfYear", "v", mismatch, time_field<&std::tm::tm_yday, 0>},
      {"getDayOfMonth", "v", mismatch, time_field<&std::tm::tm_mday, 0>},
      {"getDayOfWeek", "v", mismatch, time_field<&std::tm::tm_wday, 0>},
      {"getDays", "v", mismatch, whole_days},
      {"getHours", "v", mismatch, time_field<&std::tm::tm_hour, 0, 3600, 24>},
      {"getMinutes", "v", mismatch, time_field<&std::tm::tm_min, 0, 60, 60>},
      {"getSeconds", "v", mismatch, time_field<&std::tm::tm_sec, 0, 1, 60>},
      {"splitTime", "v", undefined, split_time},
      {"formatTime", "|vs", mismatch, format_time},
      {"interval", "v", mismatch, interval},
  });
  return kFunctions;
}

}  // namespace parley::classad
