#pragma once

#include <optional>
#include <string>
#include <vector>

#include "negotiator/reservations/desk.h"

namespace parley::simulator {

// A request for a booking, to be put to the desk during a replay.
struct Order {
  reservations::Actor actor;
  reservations::Request request;
  std::optional<std::int64_t> made;  // by default, when the first job arrives
};

// A JSON array of definitions, each with "id", "group" and "user", and perhaps "made". Throws Error
// for the first fault.
std::vector<Order> read_orders(const std::string& path, Warnings& warnings);

// The reservations that a ledger still has, as they were asked for, the most senior first.
std::vector<Order> ledger_orders(const std::string& path);

}  // namespace parley::simulator
