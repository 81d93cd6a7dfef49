#pragma once

#include <optional>
#include <string>
#include <utility>

#include "classad/support/error.h"
#include "negotiator/reservations/curve.h"

namespace parley::reservations {

// What stood in a request's way.
enum class Limit {
  definition,  // it is invalid, whatever else is booked
  unknown,     // there is no such reservation
  rights,
  identity,  // its id is another reservation's
  size,      // planning it would take too much work
  // These three bound the room at each moment, from the widest to the narrowest.
  capacity,
  machines,
  instant,
  average,
  gaps,
  tiles,  // there is room, but not where the aligned agent looks
};

class Denial : public Error {
 public:
  Denial(Limit limit, std::string message, std::optional<Interval> earliest = {})
      : Error(std::move(message)), limit_(limit), earliest_(earliest) {}

  Limit limit() const { return limit_; }
  // The first time that the request would fit if its deadline were lifted. The message has it too.
  const std::optional<Interval>& earliest() const { return earliest_; }

 private:
  Limit limit_;
  std::optional<Interval> earliest_;
};

}  // namespace parley::reservations
