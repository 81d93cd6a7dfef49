#include "tools/simulator/workload/workload.h"

#include <algorithm>

#include <fmt/core.h>

namespace parley::simulator {

std::string_view Workload::keep(std::string_view text) {
  const auto known = texts_.find(text);
  return known != texts_.end() ? *known : *texts_.emplace(text).first;
}

void Workload::sort_by_arrival() {
  std::ranges::sort(jobs, [](const WorkloadJob& a, const WorkloadJob& b) {
    return std::tie(a.arrival, a.job.id) < std::tie(b.arrival, b.job.id);
  });
}

void Omissions::add(const negotiator::Origin& origin) {
  if (count_++ == 0) first_ = origin.location();
}

void Omissions::report(Workload& workload, Warnings& warnings) const {
  if (count_ == 0) return;
  workload.left_out += count_;
  warnings.push_back(
      {first_, fmt::format("{} left out: {}",
                           count_ == 1 ? "1 job is" : fmt::format("{} jobs are", count_), cause_)});
}

}  // namespace parley::simulator
