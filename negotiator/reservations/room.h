#pragma once

#include <map>
#include <span>
#include <vector>

#include "negotiator/reservations/site.h"

namespace parley::reservations {

// What others leave free for one reservation in a window. For one that recurs, that is the least
// over all its repeats.
class Room {
 public:
  // If `mirrored`, all its times are negated, so that an early agent works late. The site and the
  // reservation must outlive it.
  Room(const Site& site, const Reservation& wanted, Interval window, bool mirrored);

  // The group's load with the reservation's own blocks.
  ResourceCurve load_with(std::span<const Block> own) const;
  const ResourceCurve& load() const { return load_; }

  // How many containers of a stage fit beside its own blocks, under the limits up to `narrowest`.
  CountCurve containers(std::size_t stage, std::span<const Block> own,
                        Limit narrowest = Limit::instant) const;

 private:
  ResourceCurve worst(const Load& load, std::span<const Use> less = {}) const;
  ResourceCurve own_curve(std::span<const Block> own) const;
  CountCurve fitting(const Resources& limit, const ResourceCurve& taken,
                     const Resources& size) const;
  std::optional<CountCurve> places_left(const Resources& size, std::span<const Block> own) const;
  template <typename Takes>
  Load confined_load(Takes takes) const;

  const Site& site_;
  const Reservation& wanted_;
  const MachineSet& machines_;
  Interval window_;
  bool mirrored_;
  ResourceCurve load_;
  std::optional<ResourceCurve> user_load_;      // if the instant limit is below the capacity
  std::optional<ResourceCurve> machines_load_;  // if the requirements leave out some machines
};

}  // namespace parley::reservations
