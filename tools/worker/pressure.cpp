#include "tools/worker/pressure.h"

#include <utility>

#include <fmt/core.h>

namespace parley::worker {

Pressures::Pressures(const PressureLimits& limits)
    : gauges_{{{classad::Name("MemoryPressure"), &Headroom::memory, limits.memory},
               {classad::Name("DiskPressure"), &Headroom::disk, limits.disk},
               {classad::Name("PIDPressure"), &Headroom::pids, limits.pids}}},
      relief_(limits.relief) {}

std::vector<std::string> Pressures::update(const Headroom& left, Uptime now) {
  std::vector<std::string> news;
  for (Gauge& gauge : gauges_) {
    const std::optional<std::int64_t> amount = left.*gauge.figure;
    if (!amount) continue;
    gauge.eased_at =
        *amount >= 2 * gauge.limit ? std::optional(gauge.eased_at.value_or(now)) : std::nullopt;
    const bool relieved = gauge.eased_at && now - *gauge.eased_at >= relief_;
    const bool pressed = *amount < gauge.limit || (gauge.pressed && !relieved);
    if (std::exchange(gauge.pressed, pressed) == pressed) continue;
    news.push_back(fmt::format("{} {}, with {} left and a threshold of {}", gauge.attribute.text(),
                               pressed ? "begins" : "ends", *amount, gauge.limit));
  }
  return news;
}

void Pressures::write_to(classad::Ad& machine) const {
  for (const Gauge& gauge : gauges_) {
    if (machine.find(gauge.attribute) != nullptr) continue;
    machine.set(gauge.attribute, classad::Expr(classad::Value::boolean(gauge.pressed)));
  }
}

}  // namespace parley::worker
