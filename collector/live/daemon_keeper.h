#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "collector/live/lifecycle.h"
#include "collector/live/slots.h"

namespace parley::live {

// Keeps one job of each daemon template on each machine that is eligible.
class DaemonKeeper {
 public:
  // All three must outlive it.
  DaemonKeeper(const Queue& queue, const Slots& slots, const Settings& settings)
      : queue_(&queue), slots_(&slots), settings_(&settings) {}

  // Call it with each change before that is applied.
  void watch(const Change& change);
  void note_new_settings() { settled_at_.reset(); }
  void follow_clock(std::int64_t seconds);
  bool has_changed_jobs() const { return !clusters_.empty() && !settled_at_; }

  // The jobs to make and remove, if anything may have changed. Until it is applied, the next call
  // gives the same.
  Change plan(std::int64_t now, std::vector<std::string>& events);

 private:
  using Post = std::pair<JobKey, std::string>;  // a template, and a host in lower case

  struct BackOff {
    std::int64_t seconds = 0;
    std::int64_t until = 0;
  };

  static Post post_of(const classad::Ad& job);
  bool is_due(std::int64_t now) const;
  void note_end(const Departure& departure);
  bool must_wait(const Post& post, std::int64_t now);
  void add_job(const classad::Ad& wanted, Change& change, std::int64_t now) const;

  const Queue* queue_;
  const Slots* slots_;
  const Settings* settings_;
  std::set<std::int64_t> clusters_;  // that have had a template
  std::map<Post, BackOff> back_offs_;

  std::optional<std::int64_t> settled_at_;  // when nothing was to be done; empty if jobs changed
  std::uint64_t slots_version_ = 0;
  std::int64_t look_again_at_ = 0;
};

}  // namespace parley::live
