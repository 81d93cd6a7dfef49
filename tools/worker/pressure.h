#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "classad/ad.h"
#include "tools/worker/hardware.h"
#include "tools/worker/system.h"

namespace parley::worker {

// A host is under pressure when it has less than this left. Memory and disk are in MB.
struct PressureLimits {
  std::int64_t memory = 100;
  std::int64_t disk = 100;
  std::int64_t pids = 100;
  Uptime relief = std::chrono::seconds(60);
};

// Turns measurements into MemoryPressure, DiskPressure and PIDPressure. So that they do not flap,
// each ends only once twice its limit has been left for the whole time of relief.
class Pressures {
 public:
  explicit Pressures(const PressureLimits& limits);

  // Returns a line for the log about each that began or ended.
  std::vector<std::string> update(const Headroom& left, Uptime now);
  // One that the admin has given in the ad stands.
  void write_to(classad::Ad& machine) const;

 private:
  struct Gauge {
    classad::Name attribute;
    std::optional<std::int64_t> Headroom::*figure = nullptr;
    std::int64_t limit = 0;
    bool pressed = false;
    std::optional<Uptime> eased_at;
  };

  std::array<Gauge, 3> gauges_;
  Uptime relief_;
};

}  // namespace parley::worker
