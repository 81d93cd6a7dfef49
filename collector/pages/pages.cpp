#include "collector/pages/pages.h"

#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace parley::pages {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStandaloneHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{}</script>
<script>const DATA = JSON.parse(document.getElementById("data").textContent);</script>
)";

}  // namespace

std::optional<std::string_view> find_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "files.inc"
  };
  const auto found = files.find(name);
  return found == files.end() ? std::nullopt : std::optional(found->second);
}

std::string standalone_page(std::string_view title, const boost::json::value& data,
                            std::initializer_list<std::string_view> scripts) {
  using boost::replace_all_copy;
  // Without '<', no text can end the element that it stands in.
  const std::string heading =
      replace_all_copy(replace_all_copy(std::string(title), "&", "&amp;"), "<", "&lt;");
  const std::string json = replace_all_copy(boost::json::serialize(data), "<", "\\u003c");
  std::string page = fmt::format(kStandaloneHead, heading, find_file("style.css").value(), json);
  const auto add_script = [&](std::string_view name) {
    page += fmt::format("<script>\n{}</script>\n", find_file(name).value());
  };
  for (const char* name : {"chart.min.js", "dom.js", "format.js", "charts.js"}) add_script(name);
  for (const std::string_view name : scripts) add_script(name);
  return page + "</body>\n</html>\n";
}

}  // namespace parley::pages
