#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/live/slot_ads.h"

namespace parley::server {

struct Stock {
  double allocatable = 0;
  double used = 0;
  double free = 0;  // the rest, unless its worker has fallen silent or is leaving

  void add(const Stock& more);
};

struct PoolResource {
  std::string name;       // as the first ad to have it spells it
  bool in_bytes = false;  // memory and disk; the others are counts
  Stock stock;
};

// A machine is `full` when no core is free.
enum class MachineState : std::uint8_t { idle, busy, full, offline };
inline constexpr std::array<std::string_view, 4> kMachineStates{"idle", "busy", "full", "offline"};

// The slots that name one Machine.
struct Host {
  std::string name;
  MachineState state = MachineState::offline;
  std::int64_t jobs = 0;
  std::vector<Stock> stocks;  // in the order of MachineFigures::resources; it may end early
};

struct MachineFigures {
  std::vector<PoolResource> resources;  // Cpus comes first
  std::vector<Host> hosts;              // by name
  std::array<std::int64_t, kMachineStates.size()> hosts_by_state{};
  std::int64_t slots = 0;  // as `parley status` counts them
};

// Resources past the first negotiator::kMostResources are left out.
MachineFigures count_machines(std::span<const live::SlotView> slots, std::int64_t now);

}  // namespace parley::server
