#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "negotiator/placement/rule.h"
#include "negotiator/promised/tenants.h"

namespace parley::negotiator {

// Cpus, Memory, Disk and GPUs.
using Footprint = std::array<double, 4>;

// The containers of one span that the booking's running jobs do not fill.
struct BookedNeed {
  const Booking* booking = nullptr;
  config::GroupId group = config::kRootGroup;
  double start = 0;  // not before now
  double end = 0;
  double count = 0;
  Footprint container{};
  double weight = 0;  // of all its containers
};

// Settles on which machines each need will be met, so that a job elsewhere is not in its way.
class Pins {
 public:
  using EndOf = std::function<double(const Tenant&)>;

  Pins(Matching& matching, EndOf end_of);

  // Needs must come in the order of their starts, and outlive this.
  void pin(const BookedNeed& need);

  bool any_on(SlotId host) const { return !pins_[host].empty(); }

  // A need that would be short on the host, with the piece there until `end`. It looks past the
  // pins of `own`.
  const BookedNeed* spoilt(const Site& site, const Footprint& piece, double end,
                           const Booking* own);

 private:
  struct Pin {
    const BookedNeed* need = nullptr;
    double count = 0;
  };
  struct Place {
    SlotId host = kNone;
    Footprint free_now{};
    Footprint spare{};  // at the start, beside earlier pins
  };

  std::vector<Place> places_for(const BookedNeed& need);
  bool suits(SlotId host, const BookedNeed& need);
  Footprint free_at(SlotId host, double time, Victims gone = {});
  Footprint pinned_at(SlotId host, double time, const Booking* except = nullptr) const;
  Footprint size_on(SlotId host, const BookedNeed& need) const;

  Matching& matching_;
  EndOf end_of_;
  std::vector<Footprint> whole_;        // by host
  std::vector<std::vector<Pin>> pins_;  // by host
  std::map<std::string, classad::Expr, std::less<>> requirements_;
};

Footprint room_in(const Pool& pool, const Amounts& amounts);

}  // namespace parley::negotiator
