#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/reservations.h"
#include "negotiator/reservations/denial.h"
#include "negotiator/reservations/resources.h"

namespace parley::reservations {

inline constexpr std::size_t kMostStages = 100;
inline constexpr std::int64_t kMostContainers = 1'000'000;  // in one stage

enum class Mode { all, any, order, order_no_gap };

// "ORDER_NO_GAP" and so on.
std::string_view to_string(Mode mode);
// In any case and punctuation. Throws Error for another word.
Mode mode_named(std::string_view word);
inline bool is_ordered(Mode mode) { return mode == Mode::order || mode == Mode::order_no_gap; }

// count / gang pieces, each of `gang` containers that are held together for the duration.
struct Stage {
  std::int64_t count = 1;
  std::int64_t gang = 1;
  std::int64_t duration = 0;
  Resources container;

  std::int64_t pieces() const { return count / gang; }
  bool operator==(const Stage&) const = default;
};

// What a user asks for. What is left out is the time of the request, or the group's choice.
struct Definition {
  std::string name;
  std::optional<std::int64_t> arrival;
  std::int64_t deadline = 0;
  std::int64_t period = 0;
  Mode mode = Mode::all;
  std::optional<config::Agent> agent;
  std::optional<config::Direction> direction;
  std::string requirements;  // an expression on the machine; empty for any
  std::vector<Stage> stages;

  bool operator==(const Definition&) const = default;
};

// Throws a Denial for a definition that no plan under these rules could take.
void validate(const Definition& definition, const config::PlanRules& rules, std::int64_t now);

// Whole steps that have not passed. Its length may be 0 or less.
Interval usable_window(Interval asked, const config::PlanRules& rules, std::int64_t now);

// ISO 8601 in the local zone, for messages.
std::string time_in_words(std::int64_t time);

}  // namespace parley::reservations
