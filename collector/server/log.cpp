#include "collector/server/log.h"

#include <algorithm>
#include <mutex>
#include <span>

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "classad/support/unicode.h"

namespace parley::server {

void start_log(bool verbose) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("parley"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

void log_debug(std::string_view line) {
  if (spdlog::should_log(spdlog::level::debug)) spdlog::debug(printable(line));
}

void log_info(std::string_view line) { spdlog::info(printable(line)); }

void log_warning(std::string_view line) {
  static std::mutex mutex;
  static std::string last;
  static std::chrono::steady_clock::time_point last_shown;
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex);
  if (line == last && now - last_shown < std::chrono::minutes(1)) return;
  last = line;
  last_shown = now;
  spdlog::warn(printable(line));
}

void log_warnings(const Warnings& warnings) {
  const std::size_t shown = std::min<std::size_t>(warnings.size(), 20);
  for (const Diagnostic& one : std::span(warnings).first(shown)) log_warning(to_string(one));
  if (shown < warnings.size()) log_warning(fmt::format("and {} more", warnings.size() - shown));
}

}  // namespace parley::server
