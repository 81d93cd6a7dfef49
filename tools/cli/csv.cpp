#include "tools/cli/csv.h"

#include <utility>

#include <fmt/core.h>

#include "classad/support/unicode.h"

namespace parley::cli {
namespace {

// Puts an apostrophe before what would start a formula. Some locales end a cell at a semicolon.
std::string defused(std::string_view text) {
  std::string safe;
  bool at_start = true;
  for (const char c : text) {
    if (at_start && std::string_view("=+-@").find(c) != std::string_view::npos) safe += '\'';
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
    safe.append(c == '"' ? 2 : 1, c);
  }
  return safe;
}

}  // namespace

Csv& Csv::cell(std::string_view text) {
  separate();
  const std::string safe = defused(printable(text));
  text_ += safe.find_first_of(",;\"") == std::string::npos ? safe : '"' + safe + '"';
  return *this;
}

Csv& Csv::cell(double number) {
  separate();
  text_ += fmt::format("{:.15g}", number);
  return *this;
}

void Csv::end_row() {
  text_ += "\r\n";
  in_row_ = false;
}

void Csv::separate() {
  if (std::exchange(in_row_, true)) text_ += ',';
}

}  // namespace parley::cli
