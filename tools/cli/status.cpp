#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "tools/cli/listing.h"
#include "tools/cli/output.h"
#include "tools/cli/status_machines.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

struct StatusOptions {
  ListingOptions listing;
  std::vector<std::string> names;
  bool only_totals = false;
  bool resources = false;
};

constexpr std::string_view kSlotAttributes =
    "Name,OpSys,Arch,State,Activity,Cpus,Memory,GPUs,EnteredCurrentActivity,RemoteUser";

Table slot_table(std::span<const classad::Ad> slots, std::int64_t now) {
  CellReader read(now);
  const auto any_has = [&](std::string_view name) {
    return std::any_of(slots.begin(), slots.end(),
                       [&](const auto& slot) { return read.whole(slot, name) > 0; });
  };
  const bool has_gpus = any_has("GPUs");
  const bool has_times = any_has("EnteredCurrentActivity");
  std::vector<Column> columns{{"Name"},
                              {"OpSys"},
                              {"Arch"},
                              {"State", Cells::whole_text},
                              {"Activity", Cells::whole_text},
                              {"Cpus", Cells::numbers},
                              {"Mem", Cells::numbers}};
  if (has_gpus) columns.push_back({"GPUs", Cells::numbers});
  if (has_times) columns.push_back({"ActvtyTime", Cells::numbers});
  columns.push_back({"User", Cells::submitters});

  Table table(std::move(columns));
  for (const classad::Ad& slot : slots) {
    std::vector<std::string> cells;
    for (const char* name : {"Name", "OpSys", "Arch", "State", "Activity", "Cpus", "Memory"}) {
      cells.push_back(read.text(slot, name));
    }
    if (has_gpus) cells.push_back(read.text(slot, "GPUs"));
    const std::int64_t since = read.whole(slot, "EnteredCurrentActivity");
    if (has_times) cells.push_back(since > 0 ? format_days_and_time(now - since) : "-");
    cells.push_back(read.text(slot, "RemoteUser"));
    table.add_row(std::move(cells));
  }
  return table;
}

// Slots by platform and state.
Table state_table(std::span<const classad::Ad> slots, std::int64_t now) {
  constexpr std::array kStates{"Owner", "Claimed", "Unclaimed", "Matched", "Preempting", "Drained"};
  struct Tally {
    std::size_t slots = 0;
    std::map<std::string, std::size_t> by_state;
  };
  CellReader read(now);
  std::map<std::string, Tally> platforms;
  Tally all;
  for (const classad::Ad& slot : slots) {
    for (Tally* tally :
         {&all, &platforms[read.text(slot, "Arch") + "/" + read.text(slot, "OpSys")]}) {
      ++tally->slots;
      ++tally->by_state[read.text(slot, "State")];
    }
  }

  std::vector<Column> columns{{""}, {"Total", Cells::numbers}};
  for (const char* state : kStates) columns.push_back({state, Cells::numbers});
  Table table(std::move(columns));
  const auto add = [&](const std::string& label, Tally& tally) {
    std::vector<std::string> cells{label, std::to_string(tally.slots)};
    for (const char* state : kStates) cells.push_back(std::to_string(tally.by_state[state]));
    table.add_row(std::move(cells));
  };
  for (auto& [platform, tally] : platforms) add(platform == "/" ? "unknown" : platform, tally);
  add("Total", all);
  return table;
}

Listing chosen_slots(const std::vector<std::string>& names) {
  if (names.empty()) return {.path = "/v1/slots"};
  std::vector<std::string> alternatives;
  alternatives.reserve(names.size());
  for (const std::string& name : names) {
    alternatives.push_back(fmt::format("Name == {0} || Machine == {0}", string_literal(name)));
  }
  return {.path = "/v1/slots", .conditions = {any_of(alternatives)}};
}

void run_status(const StatusOptions& options) {
  if ((options.only_totals || options.resources) && !options.listing.wants_table()) {
    wrong_usage("--total and --resources go without --long, --af and --json");
  }
  PoolClient pool(options.listing.pool.endpoint());
  const Listing listing = chosen_slots(options.names);
  if (!options.listing.wants_table()) return listing.print(pool, options.listing);

  const auto fetch = [&](const std::vector<std::string>& resources) {
    return listing.fetch(pool, options.listing,
                         fmt::format("{},{}", kSlotAttributes, machine_attributes(resources)));
  };
  const std::vector<std::string> usual = resources_in({});
  std::vector<classad::Ad> slots = fetch(usual);
  const std::vector<std::string> resources = resources_in(slots);
  if (resources != usual) slots = fetch(resources);
  if (slots.empty()) {
    const bool asked_for_all = options.names.empty() && options.listing.constraints.empty();
    return print(asked_for_all ? "No slots. 'parley worker' offers a host to the pool.\n"
                               : "No slot matches.\n");
  }
  const std::int64_t now = wall_clock();
  if (options.resources) return print_table(resource_table(slots, resources, !options.only_totals));
  if (options.only_totals) return print_table(state_table(slots, now));
  print_table(slot_table(slots, now));
  print_tables(
      {taint_table(slots, now), resource_table(slots, resources, false), state_table(slots, now)});
}

}  // namespace

void add_status_command(Command& parley) {
  const auto options = std::make_shared<StatusOptions>();
  Command command = parley.subcommand("status", "List the pool's slots");
  command.texts("NAMES", options->names, "", "Only these slots or hosts");
  command.flag("--total", options->only_totals, "Only the counts by state");
  command.flag("--resources", options->resources, "What each slot has, uses and has free");
  options->listing.add_to(command);
  command.on_run([options] { run_status(*options); });
  command.example("parley status --total");
  command.example("parley status --constraint 'Memory >= 4096' --af Name Cpus");
}

}  // namespace parley::cli
