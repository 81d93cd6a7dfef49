#pragma once

#include <span>
#include <string>

#include "collector/htcondor/seat/sighting.h"

// What a seat tells the collector of itself.
namespace parley::seat {

struct Identity {
  std::string host;
  std::string address;  // of the command port
  std::string ledger;   // a digest of its path, which tells two seats on one host apart
  std::int64_t started = 0;

  std::string name() const { return "parley@" + host; }
  // Also of an earlier run on the same ledger.
  bool published(const classad::Ad& negotiator) const;
};

// With the figures of the last three cycles, as `condor_status -negotiator` shows them.
classad::Ad negotiator_ad(const Identity& identity, const server::CycleLog& log,
                          const Sighting& last, std::chrono::seconds interval);

// Those of the groups, and of the submitters who wait or have held anything within a day.
std::vector<classad::Ad> ads_to_publish(const Identity& identity, const Balance& balance,
                                        const Sighting& last, std::chrono::seconds interval);

}  // namespace parley::seat
