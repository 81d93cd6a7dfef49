#pragma once

#include <cstdint>

#include "accountant/ledger/sqlite.h"

namespace parley::accountant {

// Rolls old detail up into totals, as docs/ledger.md describes; with `retention_days` 0, only
// minutes and hours of usage. Age counts the days on which the ledger was charged, so a clock that
// leaps ahead ages it by one.
//
// Call it at every store. The work falls due once a day, and a call does a bounded part of it that
// outweighs the `rows_added` by that store.
void roll_up(sql::Connection& connection, std::int64_t charged_until, double retention_days,
             std::int64_t rows_added);

}  // namespace parley::accountant
