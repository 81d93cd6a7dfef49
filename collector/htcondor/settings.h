#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "classad/support/error.h"

namespace parley::config {
class Configuration;
}

namespace parley::htcondor {

// How Parley takes part in a pool. What it decides there is the Policy's business.
struct Settings {
  std::string collector;  // HOST:PORT
  std::string name = "parley";
  bool dry_run = false;  // Fetch no claim id, and plan as if every match could be handed out.
  bool once = false;     // No cycle follows, so nothing may be left for the next.
  unsigned threads = 1;

  std::chrono::milliseconds query_timeout = std::chrono::seconds(60);   // with the collector
  std::chrono::milliseconds schedd_timeout = std::chrono::seconds(30);  // for each single wait
  // How long the other schedds wait for a slow one.
  std::chrono::milliseconds schedd_patience = std::chrono::seconds(3);
  std::int64_t match_lapse = 20;       // seconds that a match counts, unless the collector shows it
  std::int64_t update_interval = 300;  // seconds between a startd's ads
  bool claims_leftovers = true;        // The schedds go on to claim the rest of a machine.
};

// Leaves the first five to the caller. Throws Error for a bad knob.
Settings read_settings(const config::Configuration& configuration);

}  // namespace parley::htcondor
