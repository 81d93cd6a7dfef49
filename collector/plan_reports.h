#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/support/json.h"
#include "negotiator/reservations/holds.h"
#include "negotiator/reservations/plans.h"

// What commands and the server say about reservations and holds, as JSON. docs/http.md has the
// keys.
namespace parley::protocol {

using ReservationList = std::span<const reservations::Reservation* const>;

std::string encode_reservation(const reservations::Reservation& reservation, std::int64_t now);
// {"time", "reservations"}
std::string encode_reservations(ReservationList list, std::int64_t now);

// How the plans divide their groups' quotas just now, and what is held.
struct PlanSummary {
  std::vector<reservations::PlanState> plans;
  reservations::HoldAccount holds;
};

// Adds the fields "plans", "holds" and "idle_core_hours" to an open object.
void write_summary(Json& json, const PlanSummary& summary);
PlanSummary decode_summary(std::string_view json);

// A summary in which each plan also has its "load" over the window, and the "bookings" of those in
// the list. The window is cut short if recurring reservations would make it too large.
std::string encode_timelines(const reservations::Plans& plans, ReservationList list,
                             const reservations::HoldAccount& holds, reservations::Interval window,
                             std::int64_t now);

}  // namespace parley::protocol
