#include "negotiator/cycle/job_queues.h"

#include <utility>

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
      finder_(matching),
      queues_(matching.pool.submitters.size()),
      bids_end_(queues_.size()) {}

std::int32_t JobQueues::begin_with_top_class(SubmitterId submitter) {
  queues_[submitter].pass.reset();
  bids_end_[submitter] = matching_.pool.submitters[submitter].first_job;
  return add_next_class(submitter).value();
}

std::optional<std::int32_t> JobQueues::add_next_class(SubmitterId submitter) {
  JobIndex& end = bids_end_[submitter];
  const auto rest = std::span(matching_.pool.jobs)
                        .first(matching_.pool.submitters[submitter].end_job)
                        .subspan(end);
  if (rest.empty()) return std::nullopt;
  const std::int32_t priority = class_priority(rest.front().terms);
  const auto lower = std::ranges::partition_point(
      rest, [&](const QueuedJob& job) { return class_priority(job.terms) == priority; });
  end += static_cast<JobIndex>(lower - rest.begin());
  return priority;
}

std::optional<Choice> JobQueues::choose(SubmitterId submitter, const Round& round) {
  Queue& queue = queues_[submitter];
  refine_shapes(submitter);
  wake(submitter, round.pass);
  wake_for_neighbours();

  for (auto entry = queue.hopeful.begin();
       entry != queue.hopeful.end() && entry->first < bids_end_[submitter];) {
    const auto [job, id] = *entry;
    if (round.takes_part && !round.takes_part(id)) {
      entry = queue.hopeful.erase(entry);
      continue;
    }
    if (matching_.pool.any_terms && round.goes_as_gang(id)) return Choice{id, job};
    std::optional<Outcome> outcome = search(id, round.pass);
    if (!outcome) {
      wake(submitter, round.pass);
      entry = queue.hopeful.begin();
    } else if (outcome->offer) {
      return Choice{id, job, std::move(*outcome->offer)};
    } else {
      if (outcome->wait == Wait::for_eviction) queue.waiting_for_eviction.push_back(id);
      entry = outcome->wait == Wait::for_match ? std::next(entry) : queue.hopeful.erase(entry);
    }
  }
  return std::nullopt;
}

void JobQueues::take(const Choice& choice) {
  set_aside(choice.shape);
  Shape& shape = matching_.shapes[choice.shape];
  ++shape.matched;
  enqueue(queues_[shape.submitter], {&choice.shape, 1});
  if (!choice.offer.victims.empty()) finder_.note_eviction();
}

void JobQueues::set_aside(ShapeId shape) {
  const Shape& jobs = matching_.shapes[shape];
  if (!jobs.waiting().empty())
    queues_[jobs.submitter].hopeful.erase({jobs.waiting().front(), shape});
}

void JobQueues::wake_for_neighbours() {
  Neighbours* neighbours = matching_.placement.neighbours();
  if (neighbours == nullptr) return;
  for (const ShapeId shape : neighbours->take_woken()) {
    finder_.wake(shape);
    enqueue(queues_[matching_.shapes[shape].submitter], {&shape, 1});
  }
}

void JobQueues::wake(SubmitterId submitter, Pass pass) {
  Queue& queue = queues_[submitter];
  if (queue.pass != pass || queue.growths != matching_.states.growths()) {
    queue = {{}, {}, pass, matching_.states.growths(), finder_.evictions()};
    enqueue(queue, matching_.shapes.of(submitter));
  } else if (std::exchange(queue.evictions, finder_.evictions()) != finder_.evictions()) {
    enqueue(queue, std::exchange(queue.waiting_for_eviction, {}));
  }
}

void JobQueues::enqueue(Queue& queue, std::span<const ShapeId> shapes) {
  for (const ShapeId id : shapes) {
    const std::span<const JobIndex> waiting = matching_.shapes[id].waiting();
    if (!waiting.empty()) queue.hopeful.emplace_hint(queue.hopeful.end(), waiting.front(), id);
  }
}

std::optional<Outcome> JobQueues::search(ShapeId shape, Pass pass) {
  if (matching_.shapes[shape].sleep != Sleep::awake) return Outcome{};
  Outcome outcome = finder_.search(shape, pass);
  const SubmitterId submitter = matching_.shapes[shape].submitter;
  if (pass == deciding_pass(matching_, submitter))
    matching_.shapes[shape].obstacle = outcome.obstacle;

  bool split = false;
  if (++searches_ == kSearchesBeforeRefiningAll) {
    for (const SubmitterId changed : matching_.shapes.refine_all(threads_)) {
      queues_[changed].pass.reset();
      split = split || changed == submitter;
    }
  }
  if (refine_shapes(submitter) || split) return std::nullopt;
  return outcome;
}

bool JobQueues::refine_shapes(SubmitterId submitter) {
  if (!matching_.shapes.refine(submitter)) return false;
  queues_[submitter].pass.reset();
  return true;
}

void JobQueues::report(Work& work) const {
  work.searches = searches_;
  work.rank_orders = finder_.orders_sorted();
}

}  // namespace parley::negotiator
