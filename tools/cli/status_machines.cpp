#include "tools/cli/status_machines.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "collector/placement_protocol.h"
#include "negotiator/pool/resources.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

constexpr std::array<std::string_view, 3> kStockPrefixes{"Allocatable", "Used", "Free"};

std::string taints_in_words(const classad::Ad& slot, std::int64_t now) {
  try {
    classad::Evaluator evaluator(now);
    const auto texts = protocol::taint_texts(negotiator::read_taints(slot, evaluator));
    return fmt::format("{}", fmt::join(texts, ", "));
  } catch (const Error& error) {
    return error.diagnostic().message;
  }
}

std::array<double, 3> stock_in(std::span<const classad::Ad> slots, const std::string& resource) {
  CellReader read(0);
  std::array<double, 3> sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::string name = fmt::format("{}{}", kStockPrefixes[i], resource);
    for (const classad::Ad& slot : slots) sums[i] += read.number(slot, name).value_or(0);
  }
  return sums;
}

std::string with_unit(const std::string& resource) {
  return resource == "Memory" ? "Memory (MB)" : resource == "Disk" ? "Disk (KB)" : resource;
}

}  // namespace

std::vector<std::string> resources_in(std::span<const classad::Ad> slots) {
  std::vector<std::string> resources{"Cpus", "Memory", "Disk", "GPUs"};
  CellReader read(0);
  for (const classad::Ad& slot : slots) {
    const std::string listed = read.text(slot, "MachineResources");
    for (const std::string_view word : split_list(listed)) {
      const auto is_it = [&](const std::string& known) { return equal_ignoring_case(known, word); };
      if (resources.size() < negotiator::kMostResources && std::ranges::none_of(resources, is_it)) {
        resources.emplace_back(word);
      }
    }
  }
  return resources;
}

std::string machine_attributes(const std::vector<std::string>& resources) {
  std::string list = "MachineResources,DynamicSlot,Draining,TaintReason";
  for (const classad::Name name : negotiator::taint_attributes())
    list.append(",").append(name.text());
  for (const std::string& resource : resources) {
    for (const std::string_view prefix : kStockPrefixes)
      list += fmt::format(",{}{}", prefix, resource);
  }
  return list;
}

Table taint_table(std::span<const classad::Ad> slots, std::int64_t now) {
  CellReader read(now);
  Table table({{"Tainted"}, {"Taints"}, {"Reason"}});
  for (const classad::Ad& slot : slots) {
    if (read.value(slot, "DynamicSlot").is_true()) continue;
    std::string taints = taints_in_words(slot, now);
    if (taints.empty()) continue;
    if (read.value(slot, "Draining").is_true()) taints += " (draining)";
    table.add_row({read.text(slot, "Name"), std::move(taints), read.text(slot, "TaintReason")});
  }
  return table;
}

Table resource_table(std::span<const classad::Ad> slots, const std::vector<std::string>& resources,
                     bool by_slot) {
  std::vector<Column> columns{{"Resource"}};
  for (const std::string_view prefix : kStockPrefixes) {
    columns.push_back({std::string(prefix), Cells::numbers});
  }
  if (by_slot) columns.insert(columns.begin(), {"Name"});
  Table table(std::move(columns));
  const std::size_t step = by_slot ? 1 : slots.size();
  for (std::size_t first = 0; first < slots.size(); first += step) {
    for (const std::string& resource : resources) {
      const auto [whole, used, free] = stock_in(slots.subspan(first, step), resource);
      if (whole == 0) continue;
      std::vector<std::string> cells{with_unit(resource), format_weight(whole), format_weight(used),
                                     format_weight(free)};
      if (by_slot) cells.insert(cells.begin(), CellReader(0).text(slots[first], "Name"));
      table.add_row(std::move(cells));
    }
  }
  return table;
}

}  // namespace parley::cli
