#include "classad/times.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "classad/literals.h"
#include "classad/support/text.h"

namespace parley::classad {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

// Removes the next `width` digits, and any separators before them.
std::optional<int> take_field(std::string_view& text, std::size_t width) {
  text.remove_prefix(std::min(text.find_first_of(kDecimalDigits), text.size()));
  const std::string_view digits = text.substr(0, width);
  if (digits.size() < width || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  int field = 0;
  std::from_chars(digits.begin(), digits.end(), field);
  text.remove_prefix(width);
  return field;
}

// Removes a final "Z", "+hhmm" or "+hh:mm".
std::optional<std::int32_t> take_zone(std::string_view& text) {
  if (text.ends_with('Z') || text.ends_with('z')) {
    text.remove_suffix(1);
    return 0;
  }
  const std::size_t sign = text.find_last_of("+-");
  if (sign == std::string_view::npos) return std::nullopt;
  std::string_view zone = text.substr(sign + 1);
  if (zone.size() != 4 && (zone.size() != 5 || zone[2] != ':')) return std::nullopt;
  const auto hours = take_field(zone, 2);
  const auto minutes = take_field(zone, 2);
  if (!hours || !minutes) return std::nullopt;
  const int offset = (*hours * 3600 + *minutes * 60) * (text[sign] == '-' ? -1 : 1);
  text = text.substr(0, sign);
  return offset;
}

// Removes the number that ends `text`, which may be missing.
double take_last_number(std::string_view& text, std::string_view characters) {
  text = trim(text);
  const std::size_t start = text.find_last_not_of(characters) + 1;
  double number = 0;
  std::from_chars(text.begin() + start, text.end(), number);
  text = trim(text.substr(0, start));
  return number;
}

bool take_last_mark(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(to_lower(text.back())) == std::string_view::npos) return false;
  text.remove_suffix(1);
  return true;
}

}  // namespace

AbsoluteTime in_local_zone(std::int64_t seconds) {
  const std::time_t moment = seconds;
  std::tm local{};
  return {seconds, localtime_r(&moment, &local) ? static_cast<std::int32_t>(local.tm_gmtoff) : 0};
}

std::optional<std::tm> calendar_of(AbsoluteTime time) {
  std::time_t shifted = 0;
  std::tm calendar{};
  if (__builtin_add_overflow(time.seconds, time.offset, &shifted) ||
      !gmtime_r(&shifted, &calendar)) {
    return std::nullopt;
  }
  calendar.tm_gmtoff = time.offset;
  return calendar;
}

SplitDuration split_duration(double seconds) {
  constexpr double kLongest = 9e18;  // Infinity and NaN count as this.
  const double length = std::fmin(std::abs(seconds), kLongest);
  const auto whole = static_cast<std::int64_t>(length);
  return {seconds < 0, whole / 86400, static_cast<int>(whole % 86400 / 3600),
          static_cast<int>(whole % 3600 / 60), std::fmod(length, 60)};
}

std::string format_absolute_time(AbsoluteTime time) {
  const std::tm date = calendar_of(time).value_or(std::tm{});
  const std::int64_t offset = std::abs(std::int64_t{time.offset});
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}{:02}:{:02}", date.tm_year + 1900L,
                     date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                     time.offset > 0 ? '+' : '-', offset / 3600, offset / 60 % 60);
}

std::optional<AbsoluteTime> parse_absolute_time(std::string_view text) {
  text = trim(text);
  const auto zone = take_zone(text);
  const auto year = take_field(text, 4);
  if (!year) return std::nullopt;
  std::tm date{};
  date.tm_year = *year - 1900;
  date.tm_mon = take_field(text, 2).value_or(1) - 1;
  date.tm_mday = take_field(text, 2).value_or(1);
  for (int* field : {&date.tm_hour, &date.tm_min, &date.tm_sec}) {
    *field = take_field(text, 2).value_or(0);
  }
  if (std::ranges::any_of(text, is_digit)) return std::nullopt;
  date.tm_isdst = -1;
  return zone ? AbsoluteTime{timegm(&date) - *zone, *zone} : in_local_zone(std::mktime(&date));
}

std::string format_relative_time(double seconds) {
  const SplitDuration parts = split_duration(seconds);
  std::string text = parts.negative ? "-" : "";
  if (parts.days > 0) text += fmt::format("{}+", parts.days);
  if (std::abs(seconds) >= 3600) text += fmt::format("{:02}:", parts.hours);
  if (std::abs(seconds) >= 60) text += fmt::format("{:02}:", parts.minutes);
  return text + fmt::format("{:02g}", parts.seconds);
}

std::optional<double> parse_relative_time(std::string_view text) {
  struct Unit {
    std::string_view marks;
    double seconds;
  };
  constexpr std::array<Unit, 3> kUnits = {{{"m:", 60}, {"h:", 3600}, {"d+", 86400}}};
  text = trim(text);
  take_last_mark(text, "s");
  double seconds = take_last_number(text, "0123456789.");
  for (const Unit& unit : kUnits) {
    if (take_last_mark(text, unit.marks)) {
      seconds += take_last_number(text, kDecimalDigits) * unit.seconds;
    }
  }
  if (text == "-") return -seconds;
  return text.empty() ? std::optional(seconds) : std::nullopt;
}

}  // namespace parley::classad
