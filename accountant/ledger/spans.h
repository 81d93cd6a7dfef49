#pragma once

#include <string>

#include "accountant/ledger/sqlite.h"
#include "accountant/usage_span.h"

// The stored spans of usage. They never overlap, and each has the unit that it was last merged by.
namespace parley::accountant {

// Adds a span that overlaps none. It is merged with the one before if both lie in one `unit`.
void add_span(sql::Connection& connection, const UsageSpan& span, TimeUnit unit);

// Merges spans of the next finer unit that ended by `time` into `unit`s, oldest first. Each stored
// row that is handled comes off the budget. Returns whether all were done.
bool coarsen_spans(sql::Connection& connection, TimeUnit unit, std::int64_t time,
                   std::int64_t& budget);

// Takes units off a submitter's newest spans, and their groups'. Returns what was not there.
double take_back(sql::Connection& connection, const std::string& submitter, double units);

}  // namespace parley::accountant
