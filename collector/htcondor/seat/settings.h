#pragma once

#include <string>

#include "collector/htcondor/seat/authorisation.h"
#include "collector/htcondor/seat/cadence.h"
#include "collector/htcondor/settings.h"
#include "collector/live/settings.h"

namespace parley::seat {

// All that a pool's configuration says to whoever sits in its negotiator's seat.
struct Settings {
  live::Settings server;  // with the policy
  htcondor::Settings pool;
  wire::Settings security;
  Authorisation authorisation;
  Cadence cadence;
  std::chrono::seconds patience{30};          // NEGOTIATOR_TIMEOUT
  std::chrono::seconds update_interval{300};  // NEGOTIATOR_UPDATE_INTERVAL

  std::string host;
  std::string own_address;     // NETWORK_INTERFACE, if that is one address
  std::string accountant_log;  // condor_negotiator's; empty without SPOOL
  std::string shared_port_ad;  // These two are empty without LOCK.
  std::string socket_folder;
};

// These throw Error for the first invalid knob.
Cadence read_cadence(const config::Configuration& configuration);
Settings read_settings(const config::Configuration& configuration, Warnings& warnings);

// Where condor_negotiator keeps its priorities. Empty if the configuration does not say.
std::string accountant_log_of(const config::Configuration& configuration);

}  // namespace parley::seat
