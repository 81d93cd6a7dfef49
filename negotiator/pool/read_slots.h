#pragma once

#include <array>
#include <span>

#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

enum class SlotKind : std::uint8_t { fixed, partitionable, dynamic };

// What one machine ad says, before it is related to any other.
struct SlotFacts {
  const Machine* machine = nullptr;
  SlotKind kind = SlotKind::fixed;
  Availability availability = Availability::free;
  bool vacating = false;
  bool may_be_outranked = false;
  bool in_pool = true;
  bool in_pool_size = true;
  bool depends_on_time = false;
  bool odd_weight = false;
  bool has_requirements = true;
  std::optional<classad::Name> circular;
  double weight = 0;
  double slot_number = 0;
  classad::Value host;
  classad::Value holder;
  classad::Value concurrency_limits;
  // For a member of a family, its Cpus, Memory, Disk and GPUs; most need no others.
  std::array<double, 4> usual_amounts{};
};

// Fills in the facts of each one's machine, and adds the names that the ads define.
void read_slots(std::span<SlotFacts* const> slots, const Reading& reading, NameSet& names);

// The names of SlotFacts::usual_amounts.
std::array<classad::Name, 4> usual_resources();
// The amount of a resource that the slot advertises.
double amount_of(AdCursor& slot, classad::Name resource);

// Whether it is withheld from every job because its own has retirement time left.
bool is_retiring(AdCursor& slot, const config::Policy& policy);

// How long the job in a claimed slot has run.
double run_seconds(classad::Evaluator& evaluator, const classad::Scope& slot, std::int64_t now);

}  // namespace parley::negotiator
