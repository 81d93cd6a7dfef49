#pragma once

#include <cstdint>

#include "accountant/ledger/sqlite.h"

// What a ledger does about a clock that jumps. docs/ledger.md gives the rules.
namespace parley::accountant {

// For a server, which sees the jump: the seconds, forward or back, are charged to nobody. Move the
// standings' time by as much.
void skip_time(sql::Connection& connection, std::int64_t seconds);

// For a run that sees only its own time. Call it before reading the standings.
void follow_clock(sql::Connection& connection, std::int64_t now);

// Time that the pool did not live through, and that may prove never to have passed.
struct Leap {
  std::int64_t since = 0;
  std::int64_t until = 0;

  // Whether the deadline would still be ahead without it.
  bool passed_over(std::int64_t deadline, std::int64_t now) const {
    return now >= until && deadline > since && deadline <= until && now - until < deadline - since;
  }
};

// The last week or more before `now` in which the ledger was not charged; empty if there is none.
Leap last_leap(sql::Connection& connection, std::int64_t now);

}  // namespace parley::accountant
