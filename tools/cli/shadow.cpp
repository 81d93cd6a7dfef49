#include "tools/cli/shadow.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include "classad/support/unicode.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using boost::json::value;

struct ShadowOptions {
  PoolOptions pool;
  bool json = false;
};

double figure_in(const value& record, std::string_view key) {
  return record.at(key).to_number<double>();
}

std::string weight_in(const value& record, std::string_view key) {
  return record.at(key).is_null() ? "-" : format_weight(figure_in(record, key));
}

std::string counted_in(const value& record, std::string_view key, std::string_view noun) {
  return count_of(record.at(key).to_number<std::size_t>(), noun);
}

Table share_comparison_table(std::vector<Column> columns, const std::vector<const value*>& shares,
                             const auto& first_cells) {
  for (const char* heading : {"WAITING", "HELD", "AFTER CYCLE", "ENTITLED", "MEAN EXCESS"}) {
    columns.push_back({heading, Cells::numbers});
  }
  Table table(std::move(columns));
  for (const value* share : shares) {
    std::vector<std::string> cells = first_cells(*share);
    for (const char* key : {"waiting", "held", "after_cycle", "entitled"}) {
      cells.push_back(weight_in(*share, key));
    }
    const double excess = std::round(figure_in(*share, "mean_excess") * 100) / 100;
    cells.push_back((excess > 0 ? "+" : excess < 0 ? "-" : "") + format_weight(std::abs(excess)));
    table.add_row(std::move(cells));
  }
  return table;
}

std::vector<const value*> records_in(const value& comparison, std::string_view key) {
  std::vector<const value*> records;
  for (const value& record : comparison.at(key).as_array()) records.push_back(&record);
  return records;
}

void print_cycle_times(const value& comparison) {
  print(fmt::format("At {} the pool had {} and {}.\n",
                    format_time(comparison.at("time").to_number<std::int64_t>()),
                    counted_in(comparison, "slots", "slot"),
                    counted_in(comparison, "idle_jobs", "idle job")));
  print(fmt::format("Parley took {} to fetch and decide, and would match {} with {}.\n",
                    format_duration(figure_in(comparison, "seconds")),
                    counted_in(comparison, "matches", "job"),
                    counted_in(comparison, "evictions", "eviction")));
  const value& theirs = comparison.at("theirs");
  if (theirs.is_null()) return print("No other negotiator reports a cycle.\n");
  const double seconds = figure_in(theirs, "seconds");
  print(fmt::format("{} reports cycles of {}, with {} matches each.\n",
                    printable(theirs.at("negotiator").as_string()),
                    seconds < 1 ? "under a second" : format_duration(seconds),
                    weight_in(theirs, "matches")));
}

void run_shadow(const ShadowOptions& options) {
  const std::string comparison = PoolClient(options.pool.endpoint()).get("/v1/shadow");
  options.json ? print_reply(comparison) : print_comparison(comparison);
}

}  // namespace

void print_comparison(std::string_view json) {
  constexpr std::size_t kMostSubmitters = 20;
  const value comparison = parse_reply(json);
  print_cycle_times(comparison);

  std::vector<const value*> submitters = records_in(comparison, "submitters");
  std::ranges::stable_sort(submitters, std::greater(), [](const value* one) {
    return std::abs(figure_in(*one, "mean_excess"));
  });
  const std::size_t unshown = submitters.size() - std::min(submitters.size(), kMostSubmitters);
  submitters.resize(submitters.size() - unshown);

  using Row = std::vector<std::string>;
  const auto name = [](const value& one) { return std::string(one.at("name").as_string()); };
  Table impossible({{"JOBS", Cells::numbers}, {"CANNOT RUN IN THIS POOL, SINCE"}});
  for (const value* one : records_in(comparison, "impossible")) {
    impossible.add_row({weight_in(*one, "jobs"), std::string(one->at("cause").as_string())});
  }
  print_tables({share_comparison_table(
                    {{"GROUP"}, {"QUOTA", Cells::numbers}, {"THEIRS", Cells::numbers}},
                    records_in(comparison, "groups"),
                    [&](const value& one) {
                      return Row{name(one), weight_in(one, "quota"), weight_in(one, "their_quota")};
                    }),
                share_comparison_table({{"SUBMITTER", Cells::submitters}}, submitters,
                                       [&](const value& one) { return Row{name(one)}; })});
  if (unshown > 0)
    print(fmt::format("and {} nearer their shares\n", count_of(unshown, "submitter")));
  print_tables({impossible});
  print(fmt::format("\nThe excess is of what is held over what is entitled, in {}.\n",
                    counted_in(comparison, "cycles", "cycle")));
}

void add_shadow_command(Command& parley) {
  const auto options = std::make_shared<ShadowOptions>();
  Command command = parley.subcommand(
      "shadow", "Compare with condor_negotiator, while 'serve --pool --dry-run' runs");
  options->pool.add_to(command);
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run_shadow(*options); });
  command.example("parley shadow --dir /var/lib/parley");
}

}  // namespace parley::cli
