#include "negotiator/index/indexed_jobs.h"

#include <algorithm>
#include <utility>

namespace parley::negotiator {

std::size_t IndexedJobs::put(Job job) {
  remove(job.id);
  std::size_t place = jobs_.size();
  if (vacant_.empty()) {
    jobs_.emplace_back();
  } else {
    place = vacant_.back();
    vacant_.pop_back();
  }
  places_.emplace(key_of(job.id), place);
  jobs_[place] = std::move(job);
  unread_.push_back(place);
  return place;
}

void IndexedJobs::remove(const JobId& id) {
  const auto known = places_.find(key_of(id));
  if (known == places_.end()) return;
  jobs_[known->second] = {};
  removed_.push_back(known->second);
  places_.erase(known);
}

void IndexedJobs::forget_readings() {
  table_ = {};
  timed_.clear();
  unread_.clear();
  for (const auto& [key, place] : places_) unread_.push_back(place);
  std::ranges::sort(unread_);
}

const JobTable& IndexedJobs::read(const Reading& reading) {
  std::vector<bool> stale(jobs_.size());
  for (const std::size_t place : removed_) stale[place] = true;
  const auto is_removed = [&](std::size_t place) { return stale[place]; };
  std::erase_if(unread_, is_removed);
  std::erase_if(timed_, is_removed);

  std::vector<std::size_t> aged;
  if (std::exchange(read_at_, reading.now) != reading.now) aged.swap(timed_);

  table_.forget(removed_);
  table_.forget(aged);
  vacant_.insert(vacant_.end(), removed_.rbegin(), removed_.rend());
  removed_.clear();

  Warnings given_before;
  read_places(aged, {reading.policy, reading.now, reading.threads, given_before});
  read_places(std::exchange(unread_, {}), reading);
  return table_;
}

void IndexedJobs::read_places(const std::vector<std::size_t>& places, const Reading& reading) {
  const auto job_at = [&](std::size_t n) { return QueuedJob{&jobs_[places[n]], places[n]}; };
  const std::vector<std::size_t> timed = table_.read(places.size(), job_at, reading);
  timed_.insert(timed_.end(), timed.begin(), timed.end());
}

}  // namespace parley::negotiator
