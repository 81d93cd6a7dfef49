#include "negotiator/why/line.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "negotiator/pool/lookup.h"
#include "negotiator/share/turns.h"
#include "negotiator/why/scene.h"

namespace parley::negotiator::why {
namespace {

bool competes(const QueuedJob& job, std::span<const Waiting* const> reasons) {
  return reasons[job.place] != nullptr && reasons[job.place]->reason != Reason::fits_nowhere;
}

// Empty if none of them competes.
std::optional<std::int32_t> top_class_among(std::span<const QueuedJob> jobs,
                                            std::span<const Waiting* const> reasons) {
  std::optional<std::int32_t> top;
  for (const QueuedJob& job : jobs) {
    if (competes(job, reasons)) top = std::max(top, std::optional(class_priority(job.terms)));
  }
  return top;
}

std::span<const QueuedJob> queue_of(const Pool& pool, SubmitterId id) {
  const Submitter& submitter = pool.submitters[id];
  return std::span(pool.jobs).first(submitter.end_job).subspan(submitter.first_job);
}

void charge_as_cycle_left(Scene& scene, const accountant::Cycle& cycle) {
  Shares& shares = scene.matching().shares;
  for (const accountant::SubmitterShare& left : cycle.submitters) {
    const SubmitterId id = submitter_named(scene.pool(), left.name);
    if (id != kNone) shares.charge(id, left.usage - shares.account(id).usage);
  }
}

std::size_t submitters_ahead(Scene& scene, SubmitterId asker, const QueuedJob& own,
                             std::span<const Waiting* const> reasons) {
  const Pool& pool = scene.pool();
  Turns turns(scene.matching().shares);
  turns.set_class(asker, class_priority(own.terms));
  std::vector<SubmitterId> rivals{asker};
  for (SubmitterId id = 0; id < pool.submitters.size(); ++id) {
    if (id == asker || pool.submitters[id].group != pool.submitters[asker].group) continue;
    if (const auto priority = top_class_among(queue_of(pool, id), reasons)) {
      turns.set_class(id, *priority);
      rivals.push_back(id);
    }
  }
  turns.begin(rivals, Turns::Order::as_one_group);
  std::size_t ahead = 0;
  for (; turns.next() != asker; ++ahead) turns.remove(*turns.next());
  return ahead;
}

std::size_t jobs_ahead(std::span<const QueuedJob> queue, const QueuedJob& own,
                       std::span<const Waiting* const> reasons) {
  return std::ranges::count_if(queue, [&](const QueuedJob& job) {
    const std::int32_t its = class_priority(job.terms);
    const std::int32_t ours = class_priority(own.terms);
    return competes(job, reasons) && (its != ours ? its > ours : &job < &own);
  });
}

}  // namespace

Line place_in_line(const Inquiry& inquiry, std::size_t place,
                   std::span<const Waiting* const> reasons) {
  Scene scene(inquiry);
  const SubmitterId asker = submitter_named(scene.pool(), reasons[place]->submitter);
  if (asker == kNone) return {};
  const std::span<const QueuedJob> queue = queue_of(scene.pool(), asker);
  const auto own = std::ranges::find(queue, place, &QueuedJob::place);
  if (own == queue.end()) return {};

  charge_as_cycle_left(scene, inquiry.plan.cycle);
  return {submitters_ahead(scene, asker, *own, reasons), jobs_ahead(queue, *own, reasons)};
}

}  // namespace parley::negotiator::why
