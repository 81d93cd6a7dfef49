#include "tools/cli/listing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "classad/forms.h"
#include "classad/io/write.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "classad/unparse.h"
#include "collector/protocol.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

using classad::Syntax;

http::Query query_of(const Listing& listing, const ListingOptions& options,
                     std::string attributes) {
  http::Query query = listing.query;
  std::vector<std::string> constraints = listing.conditions;
  constraints.insert(constraints.end(), options.constraints.begin(), options.constraints.end());
  if (!constraints.empty()) query["constraint"] = all_of(constraints);
  if (!attributes.empty()) query["attributes"] = std::move(attributes);
  if (options.limit > 0) query["limit"] = std::to_string(options.limit);
  return query;
}

// Strings go without their quotes.
std::string plain_text(const classad::Value& value) {
  return value.is(classad::Type::string) ? std::string(value.as_string()) : classad::unparse(value);
}

// Empty, which asks for whole ads, if eval() may read names that do not show.
std::string attributes_read_by(std::span<const classad::Expr> columns) {
  std::set<std::string> names{"MyType"};
  for (const classad::Expr& column : columns) {
    if (to_lower(classad::unparse(column)).find("eval") != std::string::npos) return {};
    classad::for_each_reference(column,
                                [&names](classad::Name name) { names.emplace(name.text()); });
  }
  return fmt::format("{}", fmt::join(names, ","));
}

void print_columns(const Listing& listing, PoolClient& pool, const ListingOptions& options) {
  std::vector<classad::Expr> columns;
  columns.reserve(options.columns.size());
  for (const std::string& text : options.columns) {
    columns.push_back(classad::parse_expression(text, Syntax::old_style, {"--af", 1, 1}));
  }
  const bool to_terminal = isatty(STDOUT_FILENO) != 0;
  classad::Evaluator evaluator(wall_clock());
  std::vector<std::string> cells(columns.size());
  for (const classad::Ad& ad : listing.fetch(pool, options, attributes_read_by(columns))) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      cells[i] = plain_text(evaluator.evaluate(columns[i], ad));
    }
    const std::string line = fmt::format("{}", fmt::join(cells, " "));
    print((to_terminal ? printable(line) : line) + "\n");
  }
}

}  // namespace

void ListingOptions::add_to(Command& command) {
  command.texts("--constraint", constraints, "EXPR", "Only where this holds; may be repeated");
  command.flag("--long", long_form, "Print whole ads");
  command.words("--af", columns, "EXPR", "Print the values of these, a line for each ad");
  command.flag("--json", json, "Print whole ads as JSON");
  command.text("--attributes", attributes, "A,B", "Only these, with --long or --json");
  command.count("--limit", limit, 1, std::numeric_limits<unsigned>::max(), "Only the first N");
  pool.add_to(command);
}

std::vector<classad::Ad> Listing::fetch(PoolClient& pool, const ListingOptions& options,
                                        std::string attributes) const {
  if (!options.attributes.empty() && !options.long_form) {
    wrong_usage("--attributes goes with --long or --json");
  }
  return protocol::decode_ads(pool.get(path, query_of(*this, options, std::move(attributes))));
}

void Listing::print(PoolClient& pool, const ListingOptions& options) const {
  if (!options.columns.empty()) {
    if (options.json || options.long_form) wrong_usage("--af goes without --long and --json");
    print_columns(*this, pool, options);
  } else if (options.json) {
    print_reply(pool.get(path, query_of(*this, options, options.attributes)));
  } else {
    print_long_form(fetch(pool, options, options.attributes));
  }
}

std::string all_of(std::span<const std::string> constraints) {
  std::string all;
  for (const std::string& text : constraints) {
    const auto expr = classad::parse_expression(text, Syntax::old_style, {"--constraint", 1, 1});
    if (constraints.size() == 1) return text;
    all += fmt::format("{}({})", all.empty() ? "" : " && ", unparse(expr, Syntax::old_style));
  }
  return all;
}

std::string any_of(std::span<const std::string> conditions) {
  return fmt::format("{}", fmt::join(conditions, " || "));
}

std::string string_literal(std::string_view text) {
  return classad::unparse(classad::Value::string(text), Syntax::old_style);
}

void print_long_form(std::span<const classad::Ad> ads) {
  if (isatty(STDOUT_FILENO) == 0) return write_ads(ads, classad::FileForm::long_form, print);
  write_ads(ads, classad::FileForm::long_form, [](std::string_view ad) {
    for (const std::string_view line : split_list(ad, "\n")) print(printable(line) + "\n");
    print("\n");
  });
}

classad::Value CellReader::value(const classad::Ad& ad, std::string_view name) {
  return evaluator_.attribute(classad::Name(name), ad);
}

std::string CellReader::text(const classad::Ad& ad, std::string_view name) {
  const classad::Value found = value(ad, name);
  return found.is_undefined() ? "" : plain_text(found);
}

std::optional<double> CellReader::number(const classad::Ad& ad, std::string_view name) {
  return value(ad, name).number();
}

std::int64_t CellReader::whole(const classad::Ad& ad, std::string_view name) {
  const double found = number(ad, name).value_or(0);
  return std::abs(found) < 1e18 ? static_cast<std::int64_t>(found) : 0;
}

std::string format_days_and_time(std::int64_t seconds) {
  seconds = std::max<std::int64_t>(seconds, 0);
  return fmt::format("{}+{:02}:{:02}:{:02}", seconds / 86400, seconds / 3600 % 24,
                     seconds / 60 % 60, seconds % 60);
}

std::string format_month_and_time(std::int64_t time) {
  std::string text = format_time(time).substr(std::string_view("2027-").size(), 11);
  std::replace(text.begin(), text.end(), '-', '/');
  return text;
}

}  // namespace parley::cli
