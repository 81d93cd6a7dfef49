#include "negotiator/reservations/definition.h"

#include <fmt/format.h>

#include "classad/times.h"

namespace parley::reservations {
namespace {

constexpr auto kModeWords =
    std::to_array<std::string_view>({"ALL R_ALL", "ANY R_ANY", "ORDER R_ORDER ORDERED",
                                     "ORDER_NO_GAP R_ORDER_NO_GAP ORDER_NO_GAPS"});

constexpr std::size_t kLongestName = 256;
constexpr std::size_t kLongestRequirements = 16'384;
// Far above any machine, and small enough to multiply by a count.
constexpr std::int64_t kMostUnits = 1'000'000'000'000;

template <typename... Arguments>
void demand(bool holds, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (holds) return;
  throw Denial(Limit::definition, fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

void validate_stage(const Stage& stage, std::size_t number) {
  demand(stage.count >= 1 && stage.count <= kMostContainers,
         "stage {}: the count is {}; give 1 to {}", number, stage.count, kMostContainers);
  demand(stage.gang >= 1, "stage {}: the gang is {}; give 1 or more", number, stage.gang);
  demand(stage.count % stage.gang == 0,
         "stage {}: a gang of {} does not divide the count of {}; change one of them", number,
         stage.gang, stage.count);
  demand(stage.duration >= 1 && stage.duration <= config::kLongestPlan,
         "stage {}: the duration is {} seconds; give 1 to {}", number, stage.duration,
         config::kLongestPlan);
  demand(stage.container[kCpus] > 0, "stage {}: a container needs more than 0 cpus", number);
  for (const Resource resource : kResources) {
    demand(stage.container[resource] >= 0 && stage.container[resource] <= kMostUnits,
           "stage {}: no machine has {}; ask for less", number,
           in_words(stage.container, resource));
  }
}

// The least time in which the stages can run.
std::int64_t shortest_span(const Definition& definition, std::int64_t step) {
  std::int64_t sum = 0;
  std::int64_t longest = 0;
  std::int64_t shortest = kNever;
  for (const Stage& stage : definition.stages) {
    const std::int64_t duration = round_up(stage.duration, step);
    sum += duration;
    longest = std::max(longest, duration);
    shortest = std::min(shortest, duration);
  }
  return is_ordered(definition.mode) ? sum : definition.mode == Mode::all ? longest : shortest;
}

void validate_window(const Definition& definition, const config::PlanRules& rules,
                     std::int64_t now) {
  const Interval asked{definition.arrival.value_or(now), definition.deadline};
  demand(asked.end > now, "the deadline, {}, has passed, as it is now {}; give a later one",
         time_in_words(asked.end), time_in_words(now));
  demand(asked.end - now <= config::kLongestPlan,
         "the deadline is over {} days ahead; give an earlier one, in seconds",
         config::kLongestPlan / 86'400);
  demand(asked.start >= 0 && asked.start < asked.end,
         "the arrival, {}, is not between 1970 and the deadline; correct it", asked.start);

  const Interval window = usable_window(asked, rules, now);
  const std::int64_t needed = shortest_span(definition, rules.step);
  demand(window.length() >= needed,
         "the duration is {} seconds, but from {} to the deadline there are only {}; give a "
         "deadline of {} or later",
         needed, asked.start < now ? "now" : "the arrival",
         std::max<std::int64_t>(window.length(), 0), time_in_words(window.start + needed));
}

void validate_period(const Definition& definition, const config::PlanRules& rules,
                     std::int64_t now) {
  const std::int64_t period = definition.period;
  if (period == 0) return;
  demand(period > 0, "the period is negative; give 0 to book once");
  const std::int64_t length = definition.deadline - definition.arrival.value_or(now);
  demand(period >= length,
         "the period, {} seconds, is below the {} from arrival to deadline, so repeats could "
         "overlap; bring those closer",
         period, length);
  demand(rules.max_period % period == 0,
         "the period, {} seconds, does not divide RESERVATION_MAX_PERIOD, which is {}; give one "
         "that does",
         period, rules.max_period);
  demand(
      period % rules.step == 0,
      "the period, {} seconds, is no multiple of RESERVATION_STEP, which is {}; give one that is",
      period, rules.step);
}

}  // namespace

std::string_view to_string(Mode mode) {
  const std::string_view words = kModeWords[static_cast<std::size_t>(mode)];
  return words.substr(0, words.find(' '));
}

Mode mode_named(std::string_view word) {
  return static_cast<Mode>(config::choice_named(word, kModeWords));
}

void validate(const Definition& definition, const config::PlanRules& rules, std::int64_t now) {
  demand(definition.name.size() <= kLongestName, "a name may have {} bytes; shorten it",
         kLongestName);
  demand(definition.requirements.size() <= kLongestRequirements,
         "requirements may have {} bytes; shorten them", kLongestRequirements);
  demand(!definition.stages.empty() && definition.stages.size() <= kMostStages,
         "there are {} stages; give 1 to {}", definition.stages.size(), kMostStages);
  for (std::size_t i = 0; i < definition.stages.size(); ++i) {
    validate_stage(definition.stages[i], i + 1);
  }
  validate_window(definition, rules, now);
  validate_period(definition, rules, now);
}

Interval usable_window(Interval asked, const config::PlanRules& rules, std::int64_t now) {
  return {round_up(std::max(asked.start, now), rules.step), round_down(asked.end, rules.step)};
}

std::string time_in_words(std::int64_t time) {
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  if (time < 0 || time >= kYear10000) return std::to_string(time);
  return classad::format_absolute_time(classad::in_local_zone(time));
}

}  // namespace parley::reservations
