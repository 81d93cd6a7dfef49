#pragma once

#include <optional>
#include <vector>

#include "accountant/standings.h"
#include "negotiator/sleep/watch.h"

namespace parley::negotiator {

// Knows which of an index's jobs sleep, and wakes them at an event that could help.
class Sleepers {
 public:
  // Everybody wakes that often; with 0, nobody sleeps.
  void set_sweep_interval(std::int64_t seconds) { sweep_interval_ = seconds; }

  void note_new_job(std::size_t place);
  void note_replaced(const Machine& machine, classad::Ad before);
  void note_removed(const Machine& machine);
  void note_new_policy() { wake_all(State::newcomer); }

  // Call for every cycle. It wakes those whom the changes since the last may help.
  void catch_up(const Pool& pool, const Reading& reading);
  // Call after that for a cycle that may do without the sleepers. It lulls those who have waited in
  // vain, fills in Pool::sleep, and returns how many shapes it examined.
  std::size_t put_to_sleep(Pool& pool, const accountant::Standings& standings,
                           const Reading& reading);

 private:
  enum class State : std::uint8_t {
    newcomer,   // It has its ordinary turn first, as most jobs need no more.
    due,        // to be examined
    sleepless,  // It might fit an empty machine, and only less room could let it sleep.
    for_room,
    for_machine,
  };

  void wake_all(State state);
  void change_all(State from, State to);
  void take_in(PoolEvent event);
  std::size_t examine(Pool& pool, const accountant::Standings& standings, const Reading& reading);

  std::vector<State> states_;   // by place
  std::optional<Watch> watch_;  // since the first job was examined
  std::int64_t sweep_interval_ = 0;
  std::int64_t swept_at_ = 0;
  bool room_has_changed_ = false;  // since the sleepless were examined
  std::size_t turns_in_vain_ = 0;  // of those who are due
};

}  // namespace parley::negotiator
