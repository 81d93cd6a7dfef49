#include "negotiator/placement/residents.h"

#include <algorithm>
#include <utility>

#include "negotiator/pool/ad_cursor.h"

namespace parley::negotiator {

std::deque<Resident>& Residents::all() {
  if (std::exchange(found_, true)) return residents_;
  std::vector<std::pair<JobId, const RunningJob*>> running;
  running.reserve(pool_.running->all().size());
  for (const RunningJob& job : pool_.running->all()) running.emplace_back(job.queued.job->id, &job);
  std::ranges::sort(running, std::less(),
                    [](const auto& entry) -> const JobId& { return entry.first; });

  by_claim_.assign(pool_.slots.size(), kNone);
  for (const auto& [id, job] : running) {
    const std::string_view name = text_of(job->remote_host);
    const SlotId found = topology_.find(name);
    if (found == kNone) continue;
    const Slot& slot = pool_.slots[found];
    const bool holds_it =
        slot.holder != kNone && slot.machine->name == name && by_claim_[found] == kNone;
    if (holds_it) by_claim_[found] = static_cast<ResidentId>(residents_.size());
    residents_.push_back({job->queued.job, job->queued.terms, job->group, topology_.host_of(found),
                          holds_it ? found : kNone, job->started, !(holds_it && slot.vacating)});
  }
  return residents_;
}

ResidentId Residents::add(const Resident& newcomer) {
  all().push_back(newcomer);
  return static_cast<ResidentId>(residents_.size() - 1);
}

}  // namespace parley::negotiator
