#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "classad/evaluate.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"

// What `queue` and `status` share.
namespace parley::cli {

struct ListingOptions {
  PoolOptions pool;
  std::vector<std::string> constraints;
  std::vector<std::string> columns;  // of --af
  std::string attributes;
  unsigned limit = 0;
  bool long_form = false;
  bool json = false;

  void add_to(Command& command);
  bool wants_table() const { return columns.empty() && !long_form && !json; }
};

// The ads that the options' constraints and all of `conditions` hold of.
struct Listing {
  std::string path;
  std::vector<std::string> conditions;
  http::Query query;

  std::vector<classad::Ad> fetch(PoolClient& pool, const ListingOptions& options,
                                 std::string attributes) const;
  // As --long, --af or --json asks.
  void print(PoolClient& pool, const ListingOptions& options) const;
};

// One expression that holds where all of these do; empty if there are none. Throws Error for bad
// syntax.
std::string all_of(std::span<const std::string> constraints);
// Likewise where any does, for expressions that Parley has written.
std::string any_of(std::span<const std::string> conditions);
// As a ClassAd string.
std::string string_literal(std::string_view text);

// In the long form, with escapes if it goes to a terminal.
void print_long_form(std::span<const classad::Ad> ads);

// The values of attributes, for the cells of a table.
class CellReader {
 public:
  explicit CellReader(std::int64_t now) : evaluator_(now) {}

  // Empty if undefined.
  std::string text(const classad::Ad& ad, std::string_view name);
  std::optional<double> number(const classad::Ad& ad, std::string_view name);
  // 0 if it is not a number.
  std::int64_t whole(const classad::Ad& ad, std::string_view name);
  classad::Value value(const classad::Ad& ad, std::string_view name);

 private:
  classad::Evaluator evaluator_;
};

// As HTCondor's tables write them: "0+01:02:03", and "12/25 15:04".
std::string format_days_and_time(std::int64_t seconds);
std::string format_month_and_time(std::int64_t time);

}  // namespace parley::cli
