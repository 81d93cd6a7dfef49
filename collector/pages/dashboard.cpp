#include "collector/pages/dashboard.h"

#include <array>
#include <utility>

#include "collector/pages/pages.h"

namespace parley::pages {

http::Response dashboard_page() {
  return {.content_type = "text/html; charset=utf-8",
          .body = std::string(find_file("dashboard.html").value())};
}

std::optional<http::Response> dashboard_asset(const http::Request& request) {
  constexpr std::string_view kFolder = "/assets/";
  constexpr std::array kTypes{std::pair{".js", "text/javascript; charset=utf-8"},
                              std::pair{".css", "text/css; charset=utf-8"},
                              std::pair{".svg", "image/svg+xml"}};
  if (request.method != "GET" || !request.path.starts_with(kFolder)) return std::nullopt;
  const auto file = find_file(std::string_view(request.path).substr(kFolder.size()));
  for (const auto& [ending, type] : kTypes) {
    if (file && request.path.ends_with(ending)) return {{200, type, std::string(*file)}};
  }
  return std::nullopt;
}

}  // namespace parley::pages
