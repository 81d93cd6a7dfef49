#pragma once

#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "collector/live/slot_ads.h"
#include "negotiator/index.h"
#include "tools/simulator/outcome.h"

namespace parley::simulator {

// A job's claim on a simulated machine.
struct Tenancy {
  HostNumber host = 0;
  int slot_number = 0;  // of its dynamic slot, if it has one
  live::Claim claim;
};

// The machines of a replay. It keeps their slots in the index as a server would show them.
class Hosts {
 public:
  // Both must outlive this.
  Hosts(std::span<const negotiator::Machine> machines, negotiator::Index& index, std::int64_t now);

  HostNumber number_of(std::string_view machine) const { return numbers_.at(machine); }
  const classad::Ad& ad(HostNumber host) const { return hosts_[host].machine.ad; }

  // A claim holds its slot from the match until it ends or is evicted. With no piece it takes the
  // whole machine.
  Tenancy claim(HostNumber host, classad::Ad piece);
  void show(const Tenancy& tenancy);
  void release(const Tenancy& tenancy);

  // A job occupies its room while it runs, and an evicted one may retire there for a while. Returns
  // false if such jobs are still in the way.
  bool move_in(const Tenancy& tenancy);
  void move_out(const Tenancy& tenancy);

  // Brings the index up to date for a cycle.
  void publish();

 private:
  struct Host {
    negotiator::Machine machine;
    live::Room unclaimed;
    live::Room unoccupied;
    std::vector<bool> numbers_taken;  // by dynamic slots, from 1
    std::int64_t dynamic_slots = 0;
    std::size_t occupants = 0;
    bool claimed_whole = false;
    bool stale = false;
  };

  void mark_stale(HostNumber host);

  negotiator::Index& index_;
  classad::Evaluator evaluator_;
  std::vector<Host> hosts_;
  boost::unordered_flat_map<std::string_view, HostNumber> numbers_;
  std::vector<HostNumber> stale_;
};

}  // namespace parley::simulator
