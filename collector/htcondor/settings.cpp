#include "collector/htcondor/settings.h"

#include <algorithm>
#include <cmath>

#include "config/configuration.h"
#include "config/knob_reader.h"

namespace parley::htcondor {

Settings read_settings(const config::Configuration& configuration) {
  config::KnobReader knobs(configuration.expander());
  const auto seconds = [&](std::string_view knob) {
    constexpr double kYear = 365 * 86400;  // More could overflow a clock.
    std::optional<double> given = knobs.number(knob, config::Range::positive).value;
    return given ? std::optional(std::min(*given, kYear)) : given;
  };
  const auto read_wait = [&](std::string_view knob, std::chrono::milliseconds& wait) {
    if (const auto given = seconds(knob))
      wait = std::chrono::milliseconds(std::llround(*given * 1e3));
  };
  const auto read_whole = [&](std::string_view knob, std::int64_t& whole) {
    if (const auto given = seconds(knob)) whole = std::llround(std::ceil(*given));
  };

  Settings settings;
  read_wait("QUERY_TIMEOUT", settings.query_timeout);
  read_wait("NEGOTIATOR_TIMEOUT", settings.schedd_timeout);
  read_wait("NEGOTIATOR_SCHEDD_PATIENCE", settings.schedd_patience);
  read_whole("NEGOTIATOR_MATCH_LAPSE", settings.match_lapse);
  read_whole("UPDATE_INTERVAL", settings.update_interval);
  settings.claims_leftovers = knobs.boolean("CLAIM_PARTITIONABLE_LEFTOVERS").value.value_or(true);
  return settings;
}

}  // namespace parley::htcondor
