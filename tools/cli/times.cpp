#include "tools/cli/times.h"

#include <chrono>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "classad/support/numbers.h"
#include "classad/support/text.h"

namespace parley::cli {
namespace {

constexpr std::int64_t kLastSecondOf9999 = 253'402'300'799;

// Takes the parts of a time off the front of its text.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool finished() const { return valid_ && rest_.empty(); }
  bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    valid_ = valid_ && digits == 0 && value <= most;
    return value;
  }

  // Minutes or seconds, which may be left out.
  int sixtieths() { return skip(":") || at_digit() ? number(2, 59) : 0; }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

std::tm scan_date_and_clock(TimeScanner& scanner) {
  std::tm parts{.tm_isdst = -1};
  parts.tm_year = scanner.number(4, 9999) - 1900;
  scanner.skip("-");
  parts.tm_mon = scanner.number(2, 12) - 1;
  scanner.skip("-");
  parts.tm_mday = scanner.number(2, 31);
  if (!scanner.skip("Tt ")) return parts;
  parts.tm_hour = scanner.number(2, 23);
  parts.tm_min = scanner.sixtieths();
  parts.tm_sec = scanner.sixtieths();
  if (scanner.skip(".,")) {
    while (scanner.at_digit()) scanner.number(1, 9);
  }
  return parts;
}

// Seconds east of Greenwich, if a zone is named.
std::optional<int> scan_zone(TimeScanner& scanner) {
  scanner.skip(" ");
  if (scanner.skip("Zz")) return 0;
  const bool west = scanner.skip("-");
  if (!west && !scanner.skip("+")) return std::nullopt;
  const int hours = scanner.number(2, 23);
  return (west ? -60 : 60) * (hours * 60 + scanner.sixtieths());
}

std::optional<std::int64_t> parse_iso_time(std::string_view text) {
  TimeScanner scanner(text);
  std::tm parts = scan_date_and_clock(scanner);
  const std::optional<int> zone = scan_zone(scanner);
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!scanner.finished() || !date.ok()) return std::nullopt;
  return zone ? timegm(&parts) - *zone : std::mktime(&parts);
}

}  // namespace

std::int64_t wall_clock() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  text = trim(text);
  std::optional<std::int64_t> time = parse_number<std::int64_t>(text);
  if (!time) time = parse_iso_time(text);
  if (!time || *time < 0 || *time > kLastSecondOf9999) return std::nullopt;
  return time;
}

std::string format_time(std::int64_t time) {
  const std::time_t seconds = time;
  std::tm parts{};
  if (localtime_r(&seconds, &parts) == nullptr) return std::to_string(time);
  return fmt::format("{:%F %T}", parts);
}

std::string format_minute(std::int64_t time) {
  const std::string text = format_time(time);
  return text.substr(0, text.rfind(':'));
}

std::string format_duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (!(seconds > 0 && seconds < 1e15)) return fmt::format("{:.3g} s", seconds);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.3g} s", seconds);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d {:02}h", whole / 86400, whole / 3600 % 24);
}

}  // namespace parley::cli
