#include "negotiator/search/job_queues.h"

namespace parley::negotiator {

// By then most of what matters in a job has been read, and the bulk of the splitting can be shared
// among threads.
constexpr std::size_t kSearchesBeforeRefiningAll = 8;

Pass deciding_pass(const Matching& matching, SubmitterId submitter) {
  const config::Group& group = matching.policy.groups[matching.pool.submitters[submitter].group];
  return group.autoregroup.value ? Pass::autoregroup : Pass::preemption;
}

JobQueues::JobQueues(Matching& matching, unsigned threads)
    : matching_(matching),
      threads_(threads),
      orders_(matching),
      free_room_(matching, orders_),
      claimed_room_(matching, orders_),
      queues_(matching.pool.submitters.size()) {}

std::optional<Choice> JobQueues::choose(SubmitterId submitter, Pass pass) {
  Queue& queue = queues_[submitter];
  if (matching_.shapes.refine(submitter)) queue.pass.reset();
  wake(submitter, pass);

  for (auto entry = queue.hopeful.begin(); entry != queue.hopeful.end();) {
    const auto [job, id] = *entry;
    Outcome outcome = search(id, pass);
    if (searches_ == kSearchesBeforeRefiningAll) {
      for (const SubmitterId changed : matching_.shapes.refine_all(threads_))
        queues_[changed].pass.reset();
    }
    if (matching_.shapes.refine(submitter) || !queue.pass) {
      // The search read something new, and what it found may not hold for this job.
      queue.pass.reset();
      wake(submitter, pass);
      entry = queue.hopeful.begin();
    } else if (outcome.offer) {
      queue.hopeful.erase(entry);
      ++matching_.shapes[id].matched;
      enqueue(queue, {&id, 1});
      evictions_ += outcome.offer->victims.size();
      return Choice{id, job, std::move(*outcome.offer)};
    } else {
      if (outcome.wait == Wait::for_eviction) queue.waiting_for_eviction.push_back(id);
      entry = outcome.wait == Wait::for_match ? std::next(entry) : queue.hopeful.erase(entry);
    }
  }
  return std::nullopt;
}

void JobQueues::wake(SubmitterId submitter, Pass pass) {
  Queue& queue = queues_[submitter];
  if (queue.pass != pass || queue.growths != matching_.states.growths()) {
    queue = {{}, {}, pass, matching_.states.growths(), evictions_};
    enqueue(queue, matching_.shapes.of(submitter));
  } else if (std::exchange(queue.evictions, evictions_) != evictions_) {
    enqueue(queue, std::exchange(queue.waiting_for_eviction, {}));
  }
}

void JobQueues::enqueue(Queue& queue, std::span<const ShapeId> shapes) {
  for (const ShapeId id : shapes) {
    const std::span<const JobIndex> waiting = matching_.shapes[id].waiting();
    if (!waiting.empty()) queue.hopeful.emplace_hint(queue.hopeful.end(), waiting.front(), id);
  }
}

Outcome JobQueues::search(ShapeId id, Pass pass) {
  ++searches_;
  Outcome outcome = free_room_.search(id, pass);
  claimed_room_.search(id, pass, outcome);
  Shape& shape = matching_.shapes[id];
  if (pass == deciding_pass(matching_, shape.submitter)) shape.obstacle = outcome.obstacle;
  return outcome;
}

void JobQueues::report(Work& work) const {
  work.searches = searches_;
  work.rank_orders = orders_.sorted_so_far();
}

}  // namespace parley::negotiator
