#include "negotiator/pool/job_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "classad/support/parallel.h"

namespace parley::negotiator {
namespace {

constexpr std::size_t kJobsPerThread = 2048;

// Both are in queue order.
void merge_into(std::vector<IdleJob>& queue, std::vector<IdleJob>& more) {
  if (queue.empty()) return queue.swap(more);
  const auto seam = queue.insert(queue.end(), more.begin(), more.end());
  const auto first = std::upper_bound(queue.begin(), seam, more.front(), queues_before);
  std::inplace_merge(first, seam, queue.end(), queues_before);
}

}  // namespace

std::vector<std::size_t> JobTable::read(std::size_t count, const JobAt& job_at,
                                        const Reading& reading) {
  std::vector<JobBatch> batches(reading.threads);
  for_each_range(count, reading.threads, kJobsPerThread,
                 [&](unsigned worker, std::size_t begin, std::size_t end) {
                   batches[worker] = read_jobs(begin, end, job_at, jobs_read_, reading);
                 });
  jobs_read_ += count;

  std::vector<std::size_t> timed;
  for (JobBatch& batch : batches) {
    add(batch, count);
    reading.warnings.insert(reading.warnings.end(), batch.warnings.begin(), batch.warnings.end());
    timed.insert(timed.end(), batch.timed.begin(), batch.timed.end());
  }
  return timed;
}

// A table by place that is too short grows by `room_to_add`, so that it does so once in a reading.
void JobTable::add(JobBatch& batch, std::size_t room_to_add) {
  for (auto& [submitter, more] : batch.queues) {
    QueuesByName::value_type& queue = *queues_.try_emplace(submitter).first;
    for (const IdleJob& idle : more) {
      if (idle.queued.place >= queue_at_.size()) queue_at_.resize(idle.queued.place + room_to_add);
      queue_at_[idle.queued.place] = &queue;
    }
    merge_into(queue.second, more);
  }
  for (auto& [place, terms] : batch.terms) {
    if (place >= terms_at_.size()) terms_at_.resize(place + room_to_add);
    terms_at_[place] = std::move(terms);
  }
  for (RunningJob& job : batch.running) running_.add(std::move(job));
  names_.add(batch.names);
}

void JobTable::forget(std::span<const std::size_t> places) {
  std::set<QueuesByName::value_type*> shortened;
  for (const std::size_t place : places) {
    running_.forget(place);
    if (place < terms_at_.size()) terms_at_[place].reset();
    if (place < queue_at_.size()) shortened.insert(std::exchange(queue_at_[place], nullptr));
  }
  shortened.erase(nullptr);
  for (QueuesByName::value_type* queue : shortened) {
    std::erase_if(queue->second,
                  [&](const IdleJob& idle) { return !queue_at_[idle.queued.place]; });
    if (queue->second.empty()) queues_.erase(queues_.find(queue->first));
  }
}

}  // namespace parley::negotiator
