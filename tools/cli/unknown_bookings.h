#pragma once

#include <map>
#include <set>
#include <string>

#include "negotiator/snapshot.h"

namespace parley::cli {

// Finds jobs whose Reservation names no booking. A live pool refuses them, but those of a file are
// negotiated as if they had none.
class UnknownBookings {
 public:
  explicit UnknownBookings(std::set<std::string> ids) : known_(std::move(ids)) {}

  void check(const negotiator::Job& job);
  // One warning for each id. `remedy` says where bookings come from.
  void report(std::string_view remedy, Warnings& warnings) const;

 private:
  struct Seekers {
    Location first;
    std::size_t count = 0;
  };

  std::set<std::string> known_;
  std::map<std::string, Seekers> unknown_;
};

void warn_of_unknown_bookings(const negotiator::Snapshot& snapshot, Warnings& warnings);

}  // namespace parley::cli
