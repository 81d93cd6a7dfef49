#include "tools/worker/hardware.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include "classad/support/error.h"
#include "classad/support/text.h"

namespace parley::worker {
namespace {

template <typename Number>
std::optional<Number> leading_number(std::string_view text) {
  Number number{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::string kernel_text(const config::Host& host, const std::string& path) {
  try {
    return host.read_file(path, 1 << 16).value_or("");
  } catch (const Error&) {
    return {};  // A container may hide the groups above its own.
  }
}

// "max" and -1 mean no limit.
std::optional<std::int64_t> cgroup_limit(std::string_view text) {
  const auto limit = leading_number<std::int64_t>(text);
  return limit > 0 ? limit : std::nullopt;
}

void apply_limits_in(const config::Host& host, const std::string& folder, Hardware& hardware) {
  const auto read = [&](std::string_view file) {
    return kernel_text(host, fmt::format("{}/{}", folder, file));
  };
  for (const std::string_view file : {"memory.max", "memory.limit_in_bytes"}) {
    const auto bytes = cgroup_limit(read(file));
    if (bytes) hardware.memory = std::min(hardware.memory, *bytes >> 20);
  }
  const std::string share = read("cpu.max") + read("cpu.cfs_quota_us") + read("cpu.cfs_period_us");
  const std::vector<std::string_view> words = split_list(share);
  if (words.size() != 2) return;
  const auto quota = cgroup_limit(words[0]);
  const auto period = cgroup_limit(words[1]);
  if (quota && period) hardware.cpus = std::clamp<std::int64_t>(*quota / *period, 1, hardware.cpus);
}

// Those of this process, and all above them.
std::vector<std::string> cgroup_folders(const config::Host& host) {
  std::vector<std::string> folders;
  const std::string memberships = kernel_text(host, "/proc/self/cgroup");
  // Each is "number:controllers:path", with no controllers in version 2.
  for (std::string_view line : split_list(memberships, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    folders.push_back(
        fmt::format("/sys/fs/cgroup{}{}", controllers.empty() ? "" : "/", controllers));
    for (const std::string_view part : split_list(line.substr(line.find(':') + 1), "/")) {
      folders.push_back(fmt::format("{}/{}", folders.back(), part));
    }
  }
  return folders;
}

// From lines such as "MemAvailable: 1024 kB".
std::optional<std::int64_t> figure_named(std::string_view text, std::string_view name) {
  const std::vector<std::string_view> words = split_list(text, " :\n");
  const auto label = std::ranges::find(words, name);
  return words.end() - label > 1 ? leading_number<std::int64_t>(label[1]) : std::nullopt;
}

void lower_to(std::optional<std::int64_t>& left, std::int64_t amount) {
  left = std::max<std::int64_t>(0, std::min(left.value_or(amount), amount));
}

void lower_by_cgroup(const config::Host& host, const std::string& folder, Headroom& left) {
  const auto read = [&](std::string_view file) {
    return kernel_text(host, fmt::format("{}/{}", folder, file));
  };
  const auto room = [&](std::string_view limit_file, std::string_view use_file) {
    const auto limit = cgroup_limit(read(limit_file));
    const auto used = limit ? leading_number<std::int64_t>(read(use_file)) : std::nullopt;
    return used ? std::optional(*limit - *used) : std::nullopt;
  };
  if (const auto pids = room("pids.max", "pids.current")) lower_to(left.pids, *pids);

  const auto second = room("memory.max", "memory.current");
  const auto bytes = second ? second : room("memory.limit_in_bytes", "memory.usage_in_bytes");
  if (!bytes) return;
  // The kernel gives up cached files when memory is wanted.
  const std::string use = read("memory.stat");
  const auto cached = [&](std::string_view list) {
    return figure_named(use, fmt::format("{}{}_file", second ? "" : "total_", list)).value_or(0);
  };
  lower_to(left.memory, (*bytes >> 20) + ((cached("inactive") + cached("active")) >> 20));
}

void lower_by_host(const config::Host& host, Headroom& left) {
  if (const auto kilobytes = figure_named(kernel_text(host, "/proc/meminfo"), "MemAvailable")) {
    lower_to(left.memory, *kilobytes >> 10);
  }
  // As in "0.1 0.2 0.3 2/345 6789", where 345 threads exist.
  const std::string load = kernel_text(host, "/proc/loadavg");
  const std::vector<std::string_view> words = split_list(load, " /");
  const auto threads = words.size() > 4 ? leading_number<std::int64_t>(words[4]) : std::nullopt;
  for (const char* file : {"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"}) {
    const auto most = leading_number<std::int64_t>(kernel_text(host, file));
    if (threads && most) lower_to(left.pids, *most - *threads);
  }
}

std::int64_t usable_cores() {
  std::array<cpu_set_t, 16> cores{};  // One holds only 1,024.
  if (sched_getaffinity(0, sizeof cores, cores.data()) != 0) return sysconf(_SC_NPROCESSORS_ONLN);
  return CPU_COUNT_S(sizeof cores, cores.data());
}

std::int64_t free_kilobytes(const std::string& folder) {
  std::error_code code;
  const std::filesystem::space_info space = std::filesystem::space(folder, code);
  if (code) {
    throw Error({folder}, fmt::format("cannot measure its free space: {}; set EXECUTE to a folder",
                                      code.message()));
  }
  return static_cast<std::int64_t>(space.available >> 10);
}

// Empty if the program is not installed, or fails.
std::string ask_nvidia_smi(std::string_view arguments) {
  std::FILE* pipe = popen(fmt::format("nvidia-smi {} 2>/dev/null", arguments).c_str(), "re");
  if (pipe == nullptr) return {};
  std::string text;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), pipe)) {
    text.append(block.data(), size);
  }
  return pclose(pipe) == 0 ? text : std::string();
}

std::vector<Gpu> detect_gpus(const config::Host& host) {
  const std::string listing = ask_nvidia_smi(
      "--query-gpu=uuid,name,memory.total,compute_cap --format=csv,noheader,nounits");
  if (listing.empty()) return {};
  return parse_gpus(listing, ask_nvidia_smi("-q -d COMPUTE"),
                    host.environment("CUDA_VISIBLE_DEVICES"));
}

// From a line such as "CUDA Version : 12.2".
std::optional<std::int64_t> cuda_version(std::string_view report) {
  for (const std::string_view line : split_list(report, "\n")) {
    const std::vector<std::string_view> parts = split_list(line, ":.");
    if (parts.size() < 3 || parts[0] != "CUDA Version") continue;
    return leading_number<std::int64_t>(parts[1]).value_or(0) * 1000 +
           leading_number<std::int64_t>(parts[2]).value_or(0) * 10;
  }
  return std::nullopt;
}

// Each entry of the list is a position or the start of an id.
bool is_visible(const Gpu& gpu, std::size_t position, std::string_view list) {
  return std::ranges::any_of(split_list(list), [&](std::string_view entry) {
    return entry == std::to_string(position) || gpu.id.starts_with(entry);
  });
}

}  // namespace

Hardware detect_hardware(const std::string& scratch_folder) {
  Hardware hardware{usable_cores(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20,
                    free_kilobytes(scratch_folder), detect_gpus(config::system_host())};
  apply_cgroup_limits(config::system_host(), hardware);
  return hardware;
}

Headroom measure_headroom(const config::Host& host, const std::string& scratch_folder) {
  Headroom left;
  lower_by_host(host, left);
  for (const std::string& folder : cgroup_folders(host)) lower_by_cgroup(host, folder, left);
  std::error_code code;
  const std::filesystem::space_info space = std::filesystem::space(scratch_folder, code);
  if (!code) left.disk = static_cast<std::int64_t>(space.available >> 20);
  return left;
}

void apply_cgroup_limits(const config::Host& host, Hardware& hardware) {
  for (const std::string& folder : cgroup_folders(host)) apply_limits_in(host, folder, hardware);
}

std::vector<Gpu> parse_gpus(std::string_view listing, std::string_view report,
                            const std::optional<std::string>& visible) {
  std::vector<Gpu> gpus;
  std::size_t position = 0;
  for (const std::string_view line : split_list(listing, "\n")) {
    const std::vector<std::string_view> fields = split_list(line, ",");
    if (fields.size() != 4) continue;
    Gpu gpu{std::string(fields[0]), std::string(fields[1]), leading_number<std::int64_t>(fields[2]),
            leading_number<double>(fields[3]), cuda_version(report)};
    if (!visible || is_visible(gpu, position, *visible)) gpus.push_back(std::move(gpu));
    ++position;
  }
  return gpus;
}

}  // namespace parley::worker
