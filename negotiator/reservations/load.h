#pragma once

#include <span>
#include <vector>

#include "negotiator/reservations/reservation.h"

namespace parley::reservations {

inline constexpr std::int64_t kMostRepeats = 1'000'000;  // that one request has to look at

// The sum of many uses, over all time. One-off uses are kept as a curve, and the recurring ones are
// unrolled for the window that is asked about.
class Load {
 public:
  Load() = default;
  explicit Load(std::span<const Use> uses) { add(uses); }

  // Each takes one pass over the part of the curve that the uses span.
  void add(std::span<const Use> uses);
  void remove(std::span<const Use> uses);

  // Zero outside the window. `less` is what to leave out of it.
  ResourceCurve over(Interval window, std::span<const Use> less = {}) const;
  // At each time of the window, the most over all its repeats, however far ahead. With no period
  // this is `over`. Throws as check_size does.
  ResourceCurve worst(Interval window, std::int64_t period, std::span<const Use> less = {}) const;

  // Nothing new happens after this time to what recurs with that period from `from` on: the load
  // then only repeats itself.
  std::int64_t horizon(std::int64_t from, std::int64_t period) const;
  std::int64_t repeats_in(Interval window) const;
  // Throws a Denial if the window has more than kMostRepeats.
  void check_size(Interval window) const;

 private:
  ResourceCurve once_;
  std::vector<Use> recurring_;
};

}  // namespace parley::reservations
