#pragma once

#include <span>
#include <string>

#include "classad/support/json.h"
#include "negotiator/plan.h"
#include "tools/cli/table.h"

// What a plan holds beyond the record: the waiting jobs, and where the cycle's time went.
namespace parley::cli {

struct Phase {
  std::string name;
  double seconds = 0;
};

Table dismissal_table(std::span<const negotiator::Dismissal> dismissals);
void print_plan(const negotiator::Plan& plan, const negotiator::Snapshot& snapshot);
void print_work(const negotiator::Work& work, std::span<const Phase> phases);

// These add the fields "waiting", "dismissals" and "holds", and "stats", to an open object.
void write_waiting(Json& json, const negotiator::Plan& plan, const negotiator::Snapshot& snapshot);
void write_work(Json& json, const negotiator::Work& work, std::span<const Phase> phases);

}  // namespace parley::cli
