#pragma once

#include <vector>

#include "accountant/ledger/clock.h"
#include "accountant/ledger/sqlite.h"
#include "negotiator/reservations/holds.h"
#include "negotiator/reservations/plans.h"

// Reservations and holds in the ledger. Call these inside a transaction. A ledger of a format from
// before them reads as having none.
namespace parley::collector {

reservations::Plans read_plans(accountant::sql::Connection& ledger);
// Without the reservations, which may be many.
std::vector<reservations::PlanState> read_plan_states(accountant::sql::Connection& ledger);
void write_plans(accountant::sql::Connection& ledger, const reservations::PlanChange& change);
// Takes back the follower's erasures of what only the leap has ended, as the clock may return.
void spare_leapt_over(reservations::PlanChange& change, const reservations::Plans& plans,
                      accountant::Leap leap, std::int64_t now);

reservations::HoldAccount read_holds(accountant::sql::Connection& ledger);
void write_holds(accountant::sql::Connection& ledger, const reservations::HoldAccount& account);

}  // namespace parley::collector
