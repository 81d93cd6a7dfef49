#include "collector/htcondor/seat/settings.h"

#include <cmath>

#include "classad/support/text.h"
#include "collector/htcondor/impossible.h"
#include "collector/htcondor/seat/network.h"
#include "config/knob_reader.h"

namespace parley::seat {
namespace {

void read_seconds(config::KnobReader& knobs, std::string_view knob, config::Range range,
                  std::chrono::seconds& seconds) {
  constexpr double kLongest = 1e8;
  if (const std::optional<double> number = knobs.number(knob, range).value) {
    seconds = std::chrono::seconds(static_cast<int>(std::ceil(std::min(*number, kLongest))));
  }
}

// The knob's path, or else HTCondor's default for it, unless that folder is unknown.
std::string path_from(config::KnobReader& knobs, std::string_view knob, const std::string& folder,
                      const std::string& name) {
  std::string given = knobs.text(knob).value;
  if (!given.empty() && !equal_ignoring_case(given, "auto")) return given;
  return folder.empty() ? "" : folder + "/" + name;
}

}  // namespace

Cadence read_cadence(const config::Configuration& configuration) {
  using enum config::Range;
  config::KnobReader knobs(configuration.expander());
  Cadence cadence;
  read_seconds(knobs, "NEGOTIATOR_INTERVAL", positive, cadence.interval);
  read_seconds(knobs, "NEGOTIATOR_MIN_INTERVAL", non_negative, cadence.least_interval);
  read_seconds(knobs, "NEGOTIATOR_CYCLE_DELAY", non_negative, cadence.rest);
  return cadence;
}

std::string accountant_log_of(const config::Configuration& configuration) {
  config::KnobReader knobs(configuration.expander());
  const std::string spool = path_from(knobs, "SPOOL", knobs.text("LOCAL_DIR").value, "spool");
  return path_from(knobs, "ACCOUNTANT_DATABASE_FILE", spool, "Accountantnew.log");
}

Settings read_settings(const config::Configuration& configuration, Warnings& warnings) {
  using enum config::Range;
  Settings settings{live::read_settings(configuration, warnings),
                    htcondor::read_settings(configuration),
                    wire::read_settings(configuration, warnings), Authorisation(configuration),
                    read_cadence(configuration)};
  settings.server.policy = htcondor::possible_policy(std::move(settings.server.policy), warnings);
  config::KnobReader knobs(configuration.expander());
  read_seconds(knobs, "NEGOTIATOR_TIMEOUT", positive, settings.patience);
  read_seconds(knobs, "NEGOTIATOR_UPDATE_INTERVAL", positive, settings.update_interval);

  settings.host = knobs.text("NETWORK_HOSTNAME").value;
  if (settings.host.empty()) settings.host = knobs.text("FULL_HOSTNAME").value;
  const std::string interface = knobs.text("NETWORK_INTERFACE").value;
  if (interface.find_first_of("*/[") == std::string::npos && Network::parse(interface)) {
    settings.own_address = interface;
  }
  const std::string local = knobs.text("LOCAL_DIR").value;
  std::string lock = knobs.text("LOCK").value;
  if (lock.empty()) lock = path_from(knobs, "LOG", local, "log");
  settings.accountant_log = accountant_log_of(configuration);
  settings.shared_port_ad = path_from(knobs, "SHARED_PORT_DAEMON_AD_FILE", lock, "shared_port_ad");
  settings.socket_folder = path_from(knobs, "DAEMON_SOCKET_DIR", lock, "daemon_sock");
  return settings;
}

}  // namespace parley::seat
