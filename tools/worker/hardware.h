#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/macro/host.h"

namespace parley::worker {

struct Gpu {
  std::string id;  // as CUDA_VISIBLE_DEVICES takes it
  std::string model;
  std::optional<std::int64_t> memory;  // MB
  std::optional<double> capability;
  std::optional<std::int64_t> runtime;  // the newest CUDA it can run; 11020 for 11.2

  bool operator==(const Gpu&) const = default;
};

struct Hardware {
  std::int64_t cpus = 0;
  std::int64_t memory = 0;  // MB
  std::int64_t disk = 0;    // KB
  std::vector<Gpu> gpus;
};

// What this process may use. Disk is the free space of `scratch_folder`; throws Error if there is
// no such folder.
Hardware detect_hardware(const std::string& scratch_folder);

// What is left now. A figure that cannot be measured is empty.
struct Headroom {
  std::optional<std::int64_t> memory;  // MB
  std::optional<std::int64_t> disk;    // MB
  std::optional<std::int64_t> pids;
};

// Of the host, or of this process's control groups if they leave less.
Headroom measure_headroom(const config::Host& host, const std::string& scratch_folder);

// Lowers cores and memory to the limits of this process's control groups, version 1 or 2, and of
// the groups above them.
void apply_cgroup_limits(const config::Host& host, Hardware& hardware);

// From nvidia-smi's lines of "uuid, name, memory, capability" and its report that names the CUDA
// version. `visible` is the worker's own CUDA_VISIBLE_DEVICES.
std::vector<Gpu> parse_gpus(std::string_view listing, std::string_view report,
                            const std::optional<std::string>& visible);

}  // namespace parley::worker
