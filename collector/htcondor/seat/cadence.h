#pragma once

#include <algorithm>
#include <chrono>

namespace parley::seat {

// When cycles begin, by condor_negotiator's knobs.
struct Cadence {
  using Time = std::chrono::steady_clock::time_point;

  std::chrono::seconds interval{60};       // NEGOTIATOR_INTERVAL, from start to start
  std::chrono::seconds least_interval{5};  // NEGOTIATOR_MIN_INTERVAL, likewise
  std::chrono::seconds rest{20};           // NEGOTIATOR_CYCLE_DELAY, from an end to a start

  Time next_start(Time began, Time ended, bool asked_for) const {
    const Time soonest = std::max(began + least_interval, ended + rest);
    return asked_for ? soonest : std::max(soonest, began + interval);
  }

  // After a cycle that left matches over until the startds have sent new claim ids, which takes
  // them a few seconds. It still rests for as long as it worked.
  Time next_round(Time began, Time ended) const {
    const Time::duration pause = std::max<Time::duration>(std::chrono::seconds(2), ended - began);
    return std::min(ended + pause, next_start(began, ended, true));
  }

  // After a cycle that handed out nothing, since it failed or stood aside.
  Time next_try(Time ended) const { return ended + std::min(interval, std::chrono::seconds(5)); }
};

}  // namespace parley::seat
